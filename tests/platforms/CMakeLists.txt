# Compiled here too, so that they stay right and are linted.
file(GLOB guest_sources CONFIGURE_DEPENDS guest/*.c)
add_library(guest_sources OBJECT ${guest_sources})
target_include_directories(guest_sources PRIVATE guest ../unit ${PROJECT_SOURCE_DIR}/capi/src)
target_link_libraries(guest_sources PRIVATE Rushlight::rushlight)

# Each builds the library anew under <build>/platforms/. See docs/platforms.md.
if(CMAKE_SYSTEM_NAME STREQUAL "Linux" AND CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  foreach(platform aarch64 clang i686 macos windows)
    rushlight_pytest(platforms.${platform} platforms/test_${platform}.py)
    rushlight_long(platforms.${platform})
    set_tests_properties(platforms.${platform} PROPERTIES COST 300)
  endforeach()
endif()
