# rushlight-mpi, which uses only the public API of the core library.
file(GLOB mpi_sources CONFIGURE_DEPENDS src/*.c)
add_library(rushlight_mpi SHARED ${mpi_sources})
add_library(Rushlight::mpi ALIAS rushlight_mpi)
target_include_directories(rushlight_mpi PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_compile_options(rushlight_mpi PRIVATE -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla)
target_link_libraries(rushlight_mpi PUBLIC rushlight MPI::MPI_C)
# mpi.h would otherwise ask a C++ program to link MPI's obsolete C++ library.
target_compile_definitions(rushlight_mpi INTERFACE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
set_target_properties(rushlight_mpi PROPERTIES OUTPUT_NAME rushlight-mpi EXPORT_NAME mpi
                      C_VISIBILITY_PRESET hidden LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}
                      INSTALL_RPATH "$<IF:$<PLATFORM_ID:Darwin>,@loader_path,$ORIGIN>")
rushlight_freeze(rushlight_mpi)

install(TARGETS rushlight_mpi EXPORT RushlightMPI)
install(DIRECTORY include/rushlight TYPE INCLUDE)
install(EXPORT RushlightMPI NAMESPACE Rushlight:: DESTINATION ${package_folder})

list(TRANSFORM MPI_C_INCLUDE_DIRS PREPEND -I OUTPUT_VARIABLE mpi_cflags)
string(JOIN " " mpi_cflags ${mpi_cflags} ${MPI_C_COMPILE_OPTIONS})
string(JOIN " " mpi_libs ${MPI_C_LINK_FLAGS} ${MPI_C_LIBRARIES})
configure_file(rushlight-mpi.pc.in rushlight-mpi.pc @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/rushlight-mpi.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
