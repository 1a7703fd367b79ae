/* Criterion maps its memory where ThreadSanitizer allows none, and so cannot start under it. This
 * is as much of it as the tests of threads use. runner.c runs them. */
#ifndef PLAIN_RUNNER_CRITERION_H
#define PLAIN_RUNNER_CRITERION_H

#include <string.h>

void register_test(const char *name, void (*test)(void));
void check_that(int holds, const char *what, const char *file, int line);

#define Test(suite, name, ...)                                                                     \
    static void suite##_##name(void);                                                              \
    __attribute__((constructor)) static void register_##suite##_##name(void) {                     \
        register_test(#suite "/" #name, suite##_##name);                                           \
    }                                                                                              \
    static void suite##_##name(void)

#define cr_assert(condition, ...) check_that(!!(condition), #condition, __FILE__, __LINE__)
#define cr_assert_eq(a, b, ...) cr_assert((a) == (b))
#define cr_assert_lt(a, b, ...) cr_assert((a) < (b))
#define cr_assert_gt(a, b, ...) cr_assert((a) > (b))
#define cr_assert_geq(a, b, ...) cr_assert((a) >= (b))
#define cr_expect_geq cr_assert_geq
#define cr_assert_not_null(pointer, ...) cr_assert(pointer)
#define cr_assert_arr_eq(a, b, bytes, ...) cr_assert(memcmp(a, b, bytes) == 0)

#endif
