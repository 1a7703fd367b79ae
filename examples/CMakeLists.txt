# Each example is built into <build>/examples/. hello/CMakeLists.txt is for building that one alone,
# against an installed Rushlight.
add_library(example_common STATIC common/example.c)
target_include_directories(example_common PUBLIC common)
target_link_libraries(example_common PUBLIC Rushlight::static m)

add_executable(hello hello/hello.c)
target_link_libraries(hello PRIVATE Rushlight::static)
add_executable(gemm_svd gemm_svd.c)
target_link_libraries(gemm_svd PRIVATE Rushlight::static)

find_package(ZLIB QUIET)
find_package(PNG QUIET)
if(ZLIB_FOUND AND PNG_FOUND)
  add_executable(pca pca/pca.c pca/sheet.c common/idx.c)
  target_link_libraries(pca PRIVATE example_common ZLIB::ZLIB PNG::PNG)
else()
  message(STATUS "Not building examples/pca, which needs zlib and libpng")
endif()

if(ZLIB_FOUND AND NOT MSVC)
  add_executable(mnist mnist/mnist.c mnist/dataset.c mnist/network.c mnist/training.c common/idx.c)
  target_link_libraries(mnist PRIVATE example_common ZLIB::ZLIB)
else()
  message(STATUS "Not building examples/mnist, which needs zlib and <unistd.h>")
endif()
add_executable(mnist_infer mnist/mnist_infer.c mnist/network.c common/idx.c)
target_compile_definitions(mnist_infer PRIVATE IDX_WITHOUT_ZLIB)
# So that the linker drops what network.c has for training.
target_compile_options(mnist_infer PRIVATE ${separate_functions})
target_link_libraries(mnist_infer PRIVATE example_common)

foreach(example kabsch tensor_network transducers)
  add_executable(${example} ${example}.c)
  target_link_libraries(${example} PRIVATE example_common)
endforeach()

rushlight_add_plugin(d_sigmoid plugin/d_sigmoid.c)
add_executable(call_plugin plugin/call_plugin.c)
target_link_libraries(call_plugin PRIVATE Rushlight::static)

if(TARGET Rushlight::mpi)
  add_executable(distributed_svd distributed_svd.c)
  target_link_libraries(distributed_svd PRIVATE Rushlight::mpi)
endif()
