# Installs the libraries, headers and rushlight-info, with CMake and pkg-config descriptions that
# stay right if the installed tree is moved.
include(CMakePackageConfigHelpers)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/Rushlight)

install(TARGETS rushlight rushlight_static EXPORT Rushlight)
install(TARGETS rushlight-info)
install(DIRECTORY capi/include/rushlight TYPE INCLUDE)
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DATAROOTDIR}/doc/rushlight)

install(EXPORT Rushlight NAMESPACE Rushlight:: FILE RushlightTargets.cmake
        DESTINATION ${package_folder})
install(FILES cmake/RushlightConfig.cmake cmake/RushlightPlugin.cmake DESTINATION ${package_folder})
# The ABI never breaks, so any later version serves.
write_basic_package_version_file(RushlightConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/RushlightConfigVersion.cmake DESTINATION ${package_folder})

set(pkgconfig_folder ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig)
file(RELATIVE_PATH pkgconfig_to_include ${pkgconfig_folder} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
list(TRANSFORM system_libraries REPLACE "^([^-].*)" "-l\\1" OUTPUT_VARIABLE pkgconfig_private)
list(JOIN pkgconfig_private " " pkgconfig_private)
configure_file(cmake/rushlight.pc.in rushlight.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/rushlight.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
