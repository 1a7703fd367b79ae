/* Sorting along one axis, for every computing type but the complex ones.
 *
 * Sorting is stable in both directions: equal elements keep their order. -0 equals +0, and all NaNs
 * are equal and come last, also in descending order. So every device gives the same result. */
#ifndef RUSHLIGHT_SORT_H
#define RUSHLIGHT_SORT_H

#include "base.h"

#ifdef __cplusplus
extern "C" {
#endif

/** The elements of `t` in ascending order along `axis`, or descending if `descending` is not 0. */
RUSH_API rush_status rush_sort(rush_context *ctx, const rush_tensor *t, int32_t axis,
                               int32_t descending, rush_tensor **out);

/** The i64 positions along `axis` from which rush_sort() takes its elements. rush_gather() applies
 * them. */
RUSH_API rush_status rush_argsort(rush_context *ctx, const rush_tensor *t, int32_t axis,
                                  int32_t descending, rush_tensor **out);

/** The `k` largest elements along `axis` in descending order, or the smallest in ascending order if
 * `largest` is 0, and their i64 positions: the first `k` results of rush_sort() and rush_argsort().
 * So a NaN is chosen only when the numbers run out. `k` is from 0 to the size of the axis. One of
 * `values` and `indices` may be NULL. */
RUSH_API rush_status rush_top_k(rush_context *ctx, const rush_tensor *t, int64_t k, int32_t axis,
                                int32_t largest, rush_tensor **values, rush_tensor **indices);

#ifdef __cplusplus
}
#endif

#endif
