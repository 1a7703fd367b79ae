/* As much of Criterion as the unit tests use. The real one starts each test by running its own
 * program again, which an emulator's guest cannot do. See ../runner.c. */
#ifndef GUEST_CRITERION_H
#define GUEST_CRITERION_H

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A suite's own entry has an empty name, and nothing to run. */
typedef struct test_entry {
    const char *suite, *name;
    void (*run)(void), (*init)(void);
    double timeout;
    struct test_entry *next;
} test_entry;

extern test_entry *all_tests;

#define ADD_ENTRY(id, ...)                                                                         \
    __attribute__((constructor)) static void add_##id(void) {                                      \
        static test_entry entry = {__VA_ARGS__};                                                   \
        entry.next = all_tests;                                                                    \
        all_tests = &entry;                                                                        \
    }
#define TestSuite(of, ...)                                                                         \
    ADD_ENTRY(of, .suite = #of, .name = "", __VA_ARGS__) extern test_entry *all_tests
#define Test(of, called, ...)                                                                      \
    static void of##_##called(void);                                                               \
    ADD_ENTRY(of##_##called, .suite = #of, .name = #called, .run = of##_##called, __VA_ARGS__)     \
    static void of##_##called(void)

#define cr_assert(condition, ...)                                                                  \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            printf("%s:%d: %s\n", __FILE__, __LINE__, #condition);                                 \
            printf(" " __VA_ARGS__);                                                               \
            exit(EXIT_FAILURE);                                                                    \
        }                                                                                          \
    } while (0)
#define cr_assert_not(a, ...) cr_assert(!(a), __VA_ARGS__)
#define cr_assert_null(a, ...) cr_assert((a) == NULL, __VA_ARGS__)
#define cr_assert_not_null(a, ...) cr_assert((a) != NULL, __VA_ARGS__)
#define cr_assert_eq(a, b, ...) cr_assert((a) == (b), __VA_ARGS__)
#define cr_assert_neq(a, b, ...) cr_assert((a) != (b), __VA_ARGS__)
#define cr_assert_lt(a, b, ...) cr_assert((a) < (b), __VA_ARGS__)
#define cr_assert_gt(a, b, ...) cr_assert((a) > (b), __VA_ARGS__)
#define cr_assert_leq(a, b, ...) cr_assert((a) <= (b), __VA_ARGS__)
#define cr_assert_geq(a, b, ...) cr_assert((a) >= (b), __VA_ARGS__)
#define cr_assert_str_eq(a, b, ...) cr_assert(strcmp(a, b) == 0, __VA_ARGS__)
#define cr_assert_arr_eq(a, b, bytes, ...) cr_assert(memcmp(a, b, bytes) == 0, __VA_ARGS__)
#define cr_expect_geq cr_assert_geq

#ifdef _WIN32
/* What the tests use, and the C library of Windows lacks. */
#include <malloc.h>
#define setenv(name, value, replace) _putenv_s(name, value)
#define aligned_alloc(alignment, bytes) _aligned_malloc(bytes, alignment)
#define posix_memalign(memory, alignment, bytes) !(*(memory) = _aligned_malloc(bytes, alignment))
#define free _aligned_free
#endif

#endif
