# The timing loops that run.py calls. It compiles those in libtorch/ itself, against the PyTorch
# that it runs with.
file(GLOB loop_sources CONFIGURE_DEPENDS loops/*.c)
add_library(bench_loops MODULE ${loop_sources})
target_link_libraries(bench_loops PRIVATE Rushlight::rushlight)
# The networks are timed as the examples define them.
set(examples ${PROJECT_SOURCE_DIR}/examples)
target_sources(bench_loops PRIVATE ${examples}/common/example.c ${examples}/mnist/network.c
                                   ${examples}/mnist/training.c)
target_include_directories(bench_loops PRIVATE ${examples}/common ${examples}/mnist)

if(RUSHLIGHT_TESTS)
  add_test(NAME bench.check COMMAND ${RUSHLIGHT_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/run.py --check)
  set_tests_properties(bench.check PROPERTIES ENVIRONMENT RUSHLIGHT_BUILD=${PROJECT_BINARY_DIR})
  rushlight_long(bench.check)
endif()
