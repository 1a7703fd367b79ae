# Only compiled, for the warnings and the linter: the script builds its own with clang.
add_library(fuzz_target OBJECT fuzz.c)
target_link_libraries(fuzz_target PRIVATE Rushlight::rushlight)

add_test(NAME fuzz.brief COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run 2)
add_test(NAME fuzz.long COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run 20)
set_tests_properties(fuzz.brief fuzz.long PROPERTIES RESOURCE_LOCK fuzzer
                     ENVIRONMENT "RUSHLIGHT_BUILD=${PROJECT_BINARY_DIR};RUSHLIGHT_PYTHON=${RUSHLIGHT_PYTHON}")
set_tests_properties(fuzz.brief PROPERTIES COST 40)
rushlight_long(fuzz.long)
