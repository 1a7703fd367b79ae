/* Each kind of bad input gives a status and a message, leaks nothing, and spoils no later call. */
#include <math.h>

#include "support.h"

static rush_context *ctx;
/* A 2x3 f64 tensor, and an output that every failure must set to NULL. */
static rush_tensor *a, *out;
static const double values[6] = {1, 2, 3, 4, 5, 6};

#define REFUSED(call, status, words)                                                               \
    do {                                                                                           \
        out = a;                                                                                   \
        FAILS(call, status, words);                                                                \
        cr_assert_null(out);                                                                       \
    } while (0)

static void set_up(void) {
    ctx = open_test_context();
    OK(rush_from_host(ctx, RUSH_F64, SHAPE(2, 3), values, sizeof values, &a));
}

static void check_still_usable(void) {
    double sums[6];
    OK(rush_add(ctx, a, a, &out));
    OK(rush_to_host(ctx, out, sums, sizeof sums));
    cr_assert_eq(sums[5], 12);
    rush_tensor_release(out);
    rush_tensor_release(a);
    close_empty(ctx);
}

TestSuite(errors, .init = set_up);

Test(errors, null_handles) {
    out = a;
    cr_assert_eq(rush_add(NULL, a, a, &out), RUSH_ERR_ARGUMENT);
    cr_assert_null(out);
    REFUSED(rush_add(ctx, a, NULL, &out), RUSH_ERR_ARGUMENT, "rush_add: b is NULL");
    REFUSED(rush_matmul(ctx, NULL, a, &out), RUSH_ERR_ARGUMENT, "rush_matmul: a is NULL");
    REFUSED(rush_svd(ctx, NULL, NULL, NULL, &out, NULL, NULL), RUSH_ERR_ARGUMENT, "a is NULL");
    REFUSED(rush_from_host(ctx, RUSH_F64, SHAPE(6), NULL, sizeof values, &out), RUSH_ERR_ARGUMENT,
            "data is NULL");
    FAILS(rush_add(ctx, a, a, NULL), RUSH_ERR_ARGUMENT, "out is NULL");
    rush_tensor_release(NULL);
    rush_context_release(NULL);
    cr_assert(!rush_tensor_retain(NULL) && !rush_tensor_shape(NULL) && !rush_tensor_data(NULL));
    check_still_usable();
}

Test(errors, mismatched_shapes_and_types) {
    rush_tensor *longer, *single;
    OK(rush_zeros(ctx, RUSH_F64, SHAPE(4), &longer));
    OK(rush_zeros(ctx, RUSH_F32, SHAPE(3, 3), &single));
    REFUSED(rush_add(ctx, a, longer, &out), RUSH_ERR_SHAPE, "[2, 3]");
    REFUSED(rush_matmul(ctx, a, a, &out), RUSH_ERR_SHAPE, "[2, 3]");
    REFUSED(rush_svd(ctx, longer, NULL, NULL, &out, NULL, NULL), RUSH_ERR_SHAPE, "[4]");
    REFUSED(rush_matmul(ctx, a, single, &out), RUSH_ERR_DTYPE, "f32");
    REFUSED(rush_zeros(ctx, 99, SHAPE(1), &out), RUSH_ERR_DTYPE, "99");
    rush_tensor_release(longer);
    rush_tensor_release(single);
    check_still_usable();
}

Test(errors, wrong_byte_counts) {
    double read[7];
    REFUSED(rush_from_host(ctx, RUSH_F32, SHAPE(2, 3), values, sizeof values, &out), RUSH_ERR_SHAPE,
            "bytes is 48, but shape [2, 3] in f32 takes 24");
    FAILS(rush_to_host(ctx, a, read, sizeof read), RUSH_ERR_SHAPE, "bytes is 56");
    REFUSED(rush_from_host(ctx, RUSH_BOOL, SHAPE(2), "\1\2", 2, &out), RUSH_ERR_ARGUMENT,
            "element 1 of data is 2");
    check_still_usable();
}

Test(errors, sizes_that_overflow) {
    const int64_t half = (int64_t)1 << 32;
    REFUSED(rush_from_host(ctx, RUSH_F64, SHAPE(half, half), values, 0, &out), RUSH_ERR_SHAPE,
            "overflows");
    REFUSED(rush_zeros(ctx, RUSH_F64, SHAPE(0, half, half), &out), RUSH_ERR_SHAPE, "overflows");
    REFUSED(rush_zeros(ctx, RUSH_C128, SHAPE(INT64_MAX / 8), &out), RUSH_ERR_SHAPE, "overflows");
    check_still_usable();
}

Test(errors, exhausted_memory) {
    /* A 32-bit program can have that much. */
    if (sizeof(void *) > 4)
        REFUSED(rush_zeros(ctx, RUSH_U8, SHAPE(PTRDIFF_MAX / 2), &out), RUSH_ERR_NO_MEMORY,
                "out of memory");
    REFUSED(rush_zeros(ctx, RUSH_U8, SHAPE(PTRDIFF_MAX), &out), RUSH_ERR_NO_MEMORY,
            "out of memory");
    check_still_usable();
}

Test(errors, non_finite_svd_input, .timeout = 120) {
    const double spoilers[] = {-INFINITY, NAN};
    for (int i = 0; i < 2; i++) {
        rush_tensor *spoiled, *u = a, *vh = a;
        OK(rush_from_host(ctx, RUSH_F64, SHAPE(2, 2), (double[]){1, 2, spoilers[i], 4},
                          4 * sizeof(double), &spoiled));
        REFUSED(rush_svd(ctx, spoiled, NULL, &u, &out, &vh, NULL), RUSH_ERR_NOT_FINITE, "NaN");
        cr_assert(!u && !vh);
        rush_tensor_release(spoiled);
    }
    check_still_usable();
}
