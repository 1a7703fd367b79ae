add_library(mpi_nap MODULE nap.c)
add_library(mpi_spy MODULE spy.c)
target_link_libraries(mpi_spy PRIVATE Rushlight::mpi)

# For Open MPI: as root too, with more ranks than cores, and through shared memory alone.
set(mpi_settings OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
    OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe
    OMPI_MCA_hwloc_base_binding_policy=none OMPI_MCA_mpi_yield_when_idle=1 OMPI_MCA_pml=ob1
    OMPI_MCA_btl=self,vader OMPI_MCA_btl_vader_single_copy_mechanism=none OMPI_MCA_plm=isolated
    OMPI_MCA_oob_tcp_if_include=lo RUSHLIGHT_THREADS=1 OPENBLAS_NUM_THREADS=1)

# rushlight_mpi_test(<test name> <ranks> [NAME=value ...])
function(rushlight_mpi_test name ranks)
  add_test(NAME ${name} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
           COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${ranks}
                   env LD_PRELOAD=$<TARGET_FILE:mpi_nap> ${RUSHLIGHT_PYTHON} -m pytest
                   -x tests/mpi/test_ranks.py tests/mpi/test_training.py)
  set_tests_properties(${name} PROPERTIES TIMEOUT 300
                       ENVIRONMENT "RUSHLIGHT_BUILD=${PROJECT_BINARY_DIR};${mpi_settings};${ARGN}")
endfunction()

foreach(ranks 1 2 4)
  rushlight_mpi_test(mpi.cpu.${ranks} ${ranks})
endforeach()
if(RUSHLIGHT_CUDA_SIM)
  rushlight_mpi_test(mpi.simulator 2 ${on_simulator})
  set_tests_properties(mpi.simulator PROPERTIES DEPENDS conformance.simulator)
endif()

set(launching ${mpi_settings} "RUSHLIGHT_MPIEXEC=${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG}")
rushlight_pytest(mpi.consumers mpi/test_consumers.py ${launching} "PYTEST_ADDOPTS=-k 'not test_rust'")
rushlight_pytest(mpi.rust mpi/test_consumers.py::test_rust ${launching})
rushlight_pytest(abi.mpi abi/test_rust_and_go.py "PYTEST_ADDOPTS=-k rust-mpi")
set_tests_properties(mpi.rust abi.mpi PROPERTIES RESOURCE_LOCK cargo)
# The mpi crate compiles bindgen.
rushlight_long(mpi.rust abi.mpi)

rushlight_pytest(docs.mpi docs/test_blocks.py::test_mpi ${launching} RUSHLIGHT_MPICC=${MPI_C_COMPILER})
