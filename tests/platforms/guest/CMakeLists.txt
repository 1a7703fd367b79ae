# Rushlight for another platform or compiler, with the programs that test it there.
cmake_minimum_required(VERSION 3.19)
project(Guest LANGUAGES C)
get_filename_component(root ../../.. ABSOLUTE)
set(LUA ${KITS}/lua/src)
set(RUSHLIGHT_LUA_INCLUDE ${LUA} CACHE PATH "")
if(APPLE)
  # zig cannot link a bundle. dlopen takes a dynamic library just as well.
  set(CMAKE_SHARED_MODULE_CREATE_C_FLAGS -dynamiclib)
  # CMake learns of @rpath from the version of the Mac that it runs on.
  set(CMAKE_SHARED_LIBRARY_RUNTIME_C_FLAG -Wl,-rpath,)
endif()
add_subdirectory(${root} rushlight)
set(CMAKE_C_STANDARD 11)

set(unit ${root}/tests/unit)
# Not fork.c: QEMU 7.2 itself aborts when the child of a threaded process starts a thread.
add_executable(unit_tests runner.c ${unit}/context.c ${unit}/errors.c ${unit}/memory.c
               ${unit}/scope.c ${unit}/threads.c ${unit}/thread_pool.c)
target_include_directories(unit_tests PRIVATE . ${unit})
target_link_libraries(unit_tests PRIVATE Rushlight::rushlight m
                      $<IF:$<BOOL:${WIN32}>,-l:libwinpthread.a,pthread>)
# Windows looks for the DLL beside the program.
set_target_properties(unit_tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY rushlight)
if(CMAKE_SIZEOF_VOID_P EQUAL 4)
  target_sources(unit_tests PRIVATE address_space.c)
endif()

add_executable(internal_tests runner.c folders.c)
target_include_directories(internal_tests PRIVATE . ${root}/capi/src)
target_link_libraries(internal_tests PRIVATE Rushlight::static)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "i686")
  target_compile_options(internal_tests PRIVATE -msse2 -mfpmath=sse)
endif()

# The program and plugin of the first release, with its headers.
set(release ${root}/tests/abi/releases/1.0.0)
add_executable(released_program ${release}/program.c)
add_library(released_plugin MODULE ${release}/plugin.c)
target_link_libraries(released_program PRIVATE Rushlight::rushlight m)
target_include_directories(released_program PRIVATE ${release}/include)
target_include_directories(released_plugin PRIVATE ${release}/include)
set_target_properties(released_program PROPERTIES RUNTIME_OUTPUT_DIRECTORY rushlight)
set_target_properties(released_plugin PROPERTIES PREFIX "")

if(WITH_LUA)
  file(GLOB lua_sources ${LUA}/*.c)
  list(FILTER lua_sources EXCLUDE REGEX "/luac?\\.c$")
  add_library(lua54 SHARED ${lua_sources})
  target_compile_definitions(lua54 PUBLIC $<IF:$<BOOL:${WIN32}>,LUA_BUILD_AS_DLL,LUA_USE_LINUX>)
  target_compile_options(lua54 PRIVATE -O0)
  target_include_directories(lua54 PUBLIC ${LUA})
  target_link_libraries(lua54 PRIVATE m ${CMAKE_DL_LIBS})
  add_executable(lua ${LUA}/lua.c)
  add_library(scarce MODULE ${root}/bindings/lua/tests/scarce.c)
  target_link_libraries(lua PRIVATE lua54)
  target_link_libraries(scarce PRIVATE lua54)
  set_target_properties(scarce PROPERTIES PREFIX "")
endif()

if(WITH_AVX512_STAND_INS)
  file(GLOB_RECURSE kernels CONFIGURE_DEPENDS ${root}/capi/src/cpu/*.c)
  list(FILTER kernels EXCLUDE REGEX "/simd/level\\.c$")
  add_library(avx512 SHARED avx512_level.c ${kernels}
              $<FILTER:$<TARGET_OBJECTS:rushlight_objects>,EXCLUDE,/capi/src/cpu/>)
  target_include_directories(avx512 PRIVATE ${root}/capi/include ${root}/capi/src)
  target_compile_options(avx512 PRIVATE -include ${PROJECT_SOURCE_DIR}/avx512.h -O1
                         -Wno-psabi -Wno-pass-failed)
  target_link_libraries(avx512 PRIVATE m ${CMAKE_DL_LIBS} pthread)
  set_target_properties(avx512 PROPERTIES OUTPUT_NAME rushlight LIBRARY_OUTPUT_DIRECTORY avx512
                        C_VISIBILITY_PRESET hidden C_EXTENSIONS OFF)
endif()
