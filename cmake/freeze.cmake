# rushlight_freeze(<shared library>): gives it the soname that never changes, since the ABI never
# breaks, and keeps all but the public functions out of its exports.
function(rushlight_freeze library)
  set_target_properties(${library} PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 1)
  if(UNIX AND NOT APPLE)
    set(script ${PROJECT_SOURCE_DIR}/cmake/exports.map)
    target_link_options(${library} PRIVATE LINKER:--version-script=${script})
    set_property(TARGET ${library} APPEND PROPERTY LINK_DEPENDS ${script})
  endif()
endfunction()
