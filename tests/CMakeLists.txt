# The unit tests (Criterion) and the conformance suite (pytest, against NumPy), each run in every
# configuration that this build has.
find_package(PkgConfig REQUIRED)
pkg_check_modules(criterion REQUIRED IMPORTED_TARGET criterion)
set(RUSHLIGHT_PYTHON python3 CACHE STRING "A Python that has the packages in tests/requirements.txt")

file(GLOB unit_sources CONFIGURE_DEPENDS unit/*.c)
add_executable(unit_tests ${unit_sources})
target_link_libraries(unit_tests PRIVATE Rushlight::rushlight PkgConfig::criterion Threads::Threads m)

set(on_simulator RUSHLIGHT_TEST_DEVICE=cuda RUSHLIGHT_TEST_SIMULATED=1
    RUSHLIGHT_CUDA_PATH=${PROJECT_BINARY_DIR}/cudasim RUSHLIGHT_CACHE=${PROJECT_BINARY_DIR}/kernel-cache)

# Idle threads of OpenBLAS and PyTorch spin, which slows the test beside them. Rust compiles sooner
# with nothing kept for a debugger or for a next build.
set(thrifty OPENBLAS_NUM_THREADS=1 OMP_NUM_THREADS=1 CARGO_PROFILE_DEV_DEBUG=false
    CARGO_INCREMENTAL=0)

# rushlight_pytest(<test name> <folder under tests/> [NAME=value ...])
function(rushlight_pytest name folder)
  add_test(NAME ${name} COMMAND ${RUSHLIGHT_PYTHON} -m pytest tests/${folder}
           WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77
                       ENVIRONMENT "RUSHLIGHT_BUILD=${PROJECT_BINARY_DIR};${thrifty};${ARGN}")
  if(RUSHLIGHT_TEST_SIMULATED=1 IN_LIST ARGN)
    set_property(GLOBAL APPEND PROPERTY simulated_tests ${name})
  endif()
endfunction()

# rushlight_long(<test name>...): only `make test-all` runs these.
function(rushlight_long)
  set_tests_properties(${ARGN} PROPERTIES LABELS long TIMEOUT 7200)
endfunction()

# rushlight_conformance(<configuration> [NAME=value ...]): every test in its main types, and a long
# run of the other types.
function(rushlight_conformance configuration)
  set(name conformance.${configuration})
  rushlight_pytest(${name} conformance RUSHLIGHT_TEST_TYPES=main ${ARGN})
  rushlight_pytest(${name}.other_types conformance RUSHLIGHT_TEST_TYPES=other ${ARGN})
  rushlight_long(${name}.other_types)
endfunction()

add_executable(unload package/unload.c)
target_include_directories(unload PRIVATE ${PROJECT_SOURCE_DIR}/capi/include)
target_link_libraries(unload PRIVATE ${CMAKE_DL_LIBS})
rushlight_pytest(package package)
rushlight_pytest(abi.c abi/test_c.py)
rushlight_pytest(abi.scripts abi/test_python_and_lua.py)
rushlight_pytest(abi.packages abi/test_rust_and_go.py "PYTEST_ADDOPTS=-k 'not conversions and not rust-mpi'")
rushlight_pytest(abi.conversions abi/test_rust_and_go.py "PYTEST_ADDOPTS=-k conversions")
set_tests_properties(abi.packages abi.conversions PROPERTIES RESOURCE_LOCK cargo)
rushlight_long(abi.conversions)
# What was written for earlier releases also compiles with today's headers.
file(GLOB released_sources abi/releases/*/*.c)
add_library(released_sources OBJECT ${released_sources})
target_link_libraries(released_sources PRIVATE Rushlight::rushlight)

add_executable(processors container/processors.c)
target_link_libraries(processors PRIVATE Rushlight::static)
target_link_options(processors PRIVATE LINKER:--wrap=open,--wrap=open64,--wrap=sched_getaffinity)
rushlight_pytest(container container)
add_test(NAME threads.soak COMMAND unit_tests --filter threads/sixty_four*)
set_tests_properties(threads.soak PROPERTIES ENVIRONMENT RUSHLIGHT_TEST_REQUESTS=100000)
rushlight_long(threads.soak)

add_subdirectory(fuzz)
add_executable(parse limits/parse.c)
target_link_libraries(parse PRIVATE Rushlight::rushlight)
rushlight_pytest(limits.brief limits "PYTEST_ADDOPTS=-k 'not at_scale'")
rushlight_pytest(limits.long limits "PYTEST_ADDOPTS=-k at_scale")
rushlight_long(limits.long)

# These make their own builds. Here their sources are only compiled, for the warnings and the linter.
add_library(sanitizer_aids OBJECT sanitizers/planted.c sanitizers/spread.c sanitizers/plain_runner/runner.c)
target_include_directories(sanitizer_aids PRIVATE ../capi/include ../capi/src)
target_compile_definitions(sanitizer_aids PRIVATE _GNU_SOURCE)
rushlight_pytest(sanitizers.address sanitizers/test_address.py)
rushlight_pytest(sanitizers.thread sanitizers/test_thread.py)
rushlight_long(sanitizers.address sanitizers.thread)
if(RUSHLIGHT_CUDA_SIM)
  # So that it finds its kernels in the cache.
  set_tests_properties(sanitizers.address PROPERTIES DEPENDS conformance.simulator)
endif()

add_test(NAME unit.cpu COMMAND unit_tests)
# Here OpenBLAS has threads, but they sleep as soon as they are idle.
rushlight_pytest(conformance.cpu conformance OPENBLAS_NUM_THREADS=2 OPENBLAS_THREAD_TIMEOUT=4)
rushlight_pytest(pytorch.cpu pytorch)

if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64|i.86")
  set(simd_levels plain avx2 avx512)
  include(CheckCSourceRuns)
  foreach(feature avx2 avx512f)
    check_c_source_runs("int main(void) { return !__builtin_cpu_supports(\"${feature}\"); }"
                        has_${feature})
    if(has_${feature})
      string(REGEX REPLACE "f$" "" best_level ${feature})
    endif()
  endforeach()
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64|arm64")
  set(simd_levels plain neon)
  set(best_level neon)
else()
  set(simd_levels plain)
endif()
foreach(level ${simd_levels})
  rushlight_conformance(no_blas.${level} RUSHLIGHT_BLAS=none RUSHLIGHT_SIMD=${level})
endforeach()
if(best_level)
  # conformance.cpu runs this level's kernels, and the plain level what stands in for OpenBLAS.
  rushlight_long(conformance.no_blas.${best_level})
endif()

if(RUSHLIGHT_CUDA_SIM)
  add_test(NAME unit.simulator COMMAND unit_tests)
  set_tests_properties(unit.simulator PROPERTIES ENVIRONMENT "${on_simulator}")
  rushlight_conformance(simulator ${on_simulator})
  rushlight_pytest(pytorch.simulator pytorch ${on_simulator})
  # The real NVRTC compiles the programs that the runs above leave in the kernel cache.
  rushlight_pytest(toolkit toolkit RUSHLIGHT_CACHE=${PROJECT_BINARY_DIR}/kernel-cache)
  set_tests_properties(conformance.simulator pytorch.simulator PROPERTIES FIXTURES_SETUP kernel_cache)
  set_tests_properties(toolkit PROPERTIES FIXTURES_REQUIRED kernel_cache)
  # So that two runs do not compile the same kernels side by side.
  set_tests_properties(conformance.simulator.other_types pytorch.simulator PROPERTIES
                       DEPENDS conformance.simulator)
  rushlight_pytest(planted_faults planted_faults)
  rushlight_long(planted_faults)
  add_subdirectory(probes)
endif()

set(at_length RUSHLIGHT_TEST_LONG=1)
rushlight_pytest(properties.cpu properties)
rushlight_pytest(properties.cpu.long properties ${at_length})
rushlight_pytest(huge.cpu huge)
rushlight_long(properties.cpu.long huge.cpu)
if(RUSHLIGHT_CUDA_SIM)
  rushlight_pytest(properties.simulator properties ${on_simulator})
  rushlight_pytest(properties.simulator.long properties ${on_simulator} ${at_length})
  rushlight_pytest(huge.simulator huge ${on_simulator})
  rushlight_long(properties.simulator.long huge.simulator)
  # So that it finds most of its kernels in the cache.
  set_tests_properties(properties.simulator PROPERTIES DEPENDS conformance.simulator)
endif()

# These load the sample plugin, which is built with the examples.
if(RUSHLIGHT_EXAMPLES)
  add_library(failing_memory MODULE faults/failing_memory.c)
  set_target_properties(failing_memory PROPERTIES PREFIX "")
  target_link_libraries(failing_memory PRIVATE -Wl,--no-as-needed Rushlight::rushlight)
  rushlight_pytest(faults.cpu faults "PYTEST_ADDOPTS=-k 'not other_types'")
  rushlight_pytest(faults.cpu.long faults ${at_length}
                   "PYTEST_ADDOPTS=-k 'other_types or on_a_tape or surroundings'")
  rushlight_long(faults.cpu.long)
  if(RUSHLIGHT_CUDA_SIM)
    set(stateful "context or host or transfer or dlpack or cuda_l or formula or gemm or rfftn or eigh")
    set(brief "dense and (${stateful}) or first_use or odd_place")
    rushlight_pytest(faults.simulator faults ${on_simulator} "PYTEST_ADDOPTS=-k '${brief}'")
    rushlight_pytest(faults.simulator.long faults ${on_simulator} "PYTEST_ADDOPTS=-k 'not (${brief})'")
    rushlight_long(faults.simulator.long)
    set_tests_properties(faults.simulator PROPERTIES DEPENDS conformance.simulator)
  endif()
endif()

# The Rust tests share a target folder, which Cargo locks.
rushlight_pytest(bindings.coverage bindings/test_coverage.py)
rushlight_pytest(bindings.manuals bindings/test_manuals.py)
rushlight_pytest(rust.cpu bindings/test_rust.py)
rushlight_pytest(rust.builds bindings/test_rust_builds.py)
rushlight_pytest(rust.networks bindings/test_rust_networks.py)
rushlight_pytest(rust.conversions.cpu bindings/test_rust_conversions.py)
set_tests_properties(rust.cpu rust.builds rust.networks rust.conversions.cpu PROPERTIES
                     RESOURCE_LOCK cargo)
rushlight_long(rust.builds rust.networks rust.conversions.cpu)
if(RUSHLIGHT_CUDA_SIM)
  rushlight_pytest(rust.simulator bindings/test_rust.py ${on_simulator})
  rushlight_pytest(rust.conversions.simulator bindings/test_rust_conversions.py ${on_simulator})
  set_tests_properties(rust.simulator rust.conversions.simulator PROPERTIES RESOURCE_LOCK cargo)
  rushlight_long(rust.conversions.simulator)
endif()

set(generate ${PROJECT_SOURCE_DIR}/tools/generate --check)
add_test(NAME bindings.generated COMMAND ${generate} lua plugin_table python go-sources)
# The Rust declarations too, for which bindgen has to be compiled. tools/lint also checks those.
add_test(NAME bindings.generated.all COMMAND ${generate})
set_tests_properties(bindings.generated.all PROPERTIES RESOURCE_LOCK cargo
                     ENVIRONMENT CARGO_TARGET_DIR=${PROJECT_BINARY_DIR}/cargo)
rushlight_long(bindings.generated.all)

if(TARGET Rushlight::mpi)
  add_subdirectory(mpi)
elseif(RUSHLIGHT_MPI)
  message(SEND_ERROR "The tests need MPI. Install it, or leave it out with -DRUSHLIGHT_MPI=OFF.")
endif()

set(on_path PYTHONPATH=${PROJECT_BINARY_DIR}/python)
rushlight_pytest(python.cpu python ${on_path})
rushlight_pytest(python.builds bindings/test_python_builds.py ${on_path})
rushlight_long(python.builds)
if(RUSHLIGHT_CUDA_SIM)
  rushlight_pytest(python.simulator python/test_package.py ${on_path} ${on_simulator})
endif()

rushlight_pytest(go.cpu bindings/test_go.py)
rushlight_pytest(go.builds bindings/test_go_builds.py)
rushlight_long(go.builds)
if(RUSHLIGHT_CUDA_SIM)
  rushlight_pytest(go.simulator bindings/test_go.py::test_packages ${on_simulator})
  rushlight_pytest(go.examples.simulator bindings/test_go.py::test_examples ${on_simulator})
  rushlight_long(go.examples.simulator)
  # So that they find the same build in Go's cache.
  set_tests_properties(go.simulator go.examples.simulator PROPERTIES DEPENDS go.cpu)
endif()

if(RUSHLIGHT_EXAMPLES)
  rushlight_pytest(examples.cpu examples)
  rushlight_pytest(lua.cpu bindings/test_lua.py)
  rushlight_add_plugin(sample plugins/sample.c)
  rushlight_pytest(plugins.cpu plugins)
  if(RUSHLIGHT_CUDA_SIM)
    rushlight_pytest(lua.simulator bindings/test_lua.py ${on_simulator})
    # So that it finds the plugin's kernels in the cache.
    set_tests_properties(lua.simulator PROPERTIES DEPENDS plugins.simulator)
    rushlight_pytest(plugins.simulator plugins ${on_simulator})
    rushlight_pytest(examples.simulator examples ${on_simulator})
    rushlight_pytest(gpu_check gpu_check RUSHLIGHT_CACHE=${PROJECT_BINARY_DIR}/rehearsal-cache)
    rushlight_long(gpu_check)
  endif()
endif()

# The manual. Its MPI examples are in mpi/.
add_library(docs_frame OBJECT docs/frame.c)
target_link_libraries(docs_frame PRIVATE Rushlight::rushlight)
rushlight_pytest(docs.text docs/test_text.py)
rushlight_pytest(docs.cpu docs/test_blocks.py::TestCpu)
rushlight_pytest(docs.rust docs/test_blocks.py::test_rust)
rushlight_pytest(docs.go docs/test_blocks.py::test_go)
# So that they find the builds of those tests.
set_tests_properties(docs.rust PROPERTIES DEPENDS rust.cpu RESOURCE_LOCK cargo)
set_tests_properties(docs.go PROPERTIES DEPENDS go.cpu)
if(RUSHLIGHT_CUDA_SIM)
  rushlight_pytest(docs.simulator docs/test_blocks.py::test_simulator ${on_simulator})
endif()

add_subdirectory(platforms)

if(RUSHLIGHT_CUDA_SIM)
  # After all that add to the cache, so that its sample of the cache does not depend on timing.
  get_property(simulated_tests GLOBAL PROPERTY simulated_tests)
  set_tests_properties(toolkit PROPERTIES DEPENDS "${simulated_tests};unit.simulator;mpi.simulator")
endif()

# CTest starts the costliest first, so that short tests fill the end. These are rough seconds.
set_tests_properties(rust.cpu PROPERTIES COST 100)
set_tests_properties(conformance.cpu go.cpu PROPERTIES COST 60)
set_tests_properties(conformance.no_blas.plain pytorch.cpu package PROPERTIES COST 40)
set_tests_properties(rust.builds go.builds PROPERTIES COST 200)
if(RUSHLIGHT_CUDA_SIM)
  set_tests_properties(conformance.simulator conformance.simulator.other_types PROPERTIES COST 150)
  set_tests_properties(pytorch.simulator toolkit go.simulator PROPERTIES COST 30)
endif()
