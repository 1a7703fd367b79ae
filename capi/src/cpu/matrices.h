/* What surrounds a factorization on the CPU: screening and scaling its input, the sign rule, and
 * failed matrices. Matrices have any strides; `outcomes` and `scales` are dense, with the shape of
 * the batch. */
#ifndef RUSH_CPU_MATRICES_H
#define RUSH_CPU_MATRICES_H

#include <stdatomic.h>

#include "core/matrices.h"

/* The largest real or imaginary part among `count` adjacent elements, or NaN if any is not finite.
 */
double rush_cpu_largest_in_run(int simd, rush_dtype dtype, const void *x, int64_t count);

/* The largest magnitude that any thread has found, from 0. Its bits order as magnitudes do, with
 * NaN highest. */
typedef _Atomic uint64_t rush_shared_largest;

static inline void rush_share_largest(rush_shared_largest *shared, double found) {
    uint64_t bits, seen = atomic_load_explicit(shared, memory_order_relaxed);
    memcpy(&bits, &found, sizeof bits);
    while (seen < bits && !atomic_compare_exchange_weak(shared, &seen, bits))
        continue;
}

static inline double rush_largest_shared(rush_shared_largest *shared) {
    const uint64_t bits = atomic_load(shared);
    double largest;
    memcpy(&largest, &bits, sizeof largest);
    return largest;
}

/* The scale that rush_cpu_scan_matrices gives a matrix with this largest part. */
double rush_cpu_scale_for(rush_dtype dtype, double largest);

/* Sets each outcome to RUSH_ERR_NOT_FINITE or RUSH_OK, by `part` of its matrix.
 *
 * Unless `scales` is NULL, it gets, in the real type of `a`, the power of 4 that brings the largest
 * real or imaginary part to between 1 and 4; 1 for a zero or bad matrix. A scale and its inverse
 * are normal numbers, so a subnormal matrix stays below 1. */
rush_status rush_cpu_scan_matrices(rush_context *ctx, const rush_tensor *a, rush_matrix_part part,
                                   rush_tensor *outcomes, rush_tensor *scales);

/* Writes every element of `copy`, which has the shape and type of `a` and the strides that a driver
 * wants: `a` as `part` describes it, times `scales` unless that is NULL. A matrix that has failed
 * becomes the identity. For column-major, pass rush_transposed_matrices of a new tensor. */
rush_status rush_cpu_working_copy(rush_context *ctx, const rush_tensor *a, rush_matrix_part part,
                                  const rush_tensor *outcomes, const rush_tensor *scales,
                                  rush_tensor *copy);

/* Divides each item of `t`, which is dense and begins with the batch dimensions, by its scale, or
 * with `square_root` by the root of that. */
rush_status rush_cpu_unscale(rush_context *ctx, rush_tensor *t, const rush_tensor *scales,
                             bool square_root);

/* The sign rule. Each row of `vectors`, a unit vector, is multiplied by the phase that makes its
 * lead real and positive: see RUSH_LEAD_SHARE. If `partners` is not NULL and has a column of the
 * same number, that is multiplied by the conjugate phase. For vectors in columns, pass a transposed
 * view. */
rush_status rush_cpu_fix_signs(rush_context *ctx, rush_tensor *vectors, rush_tensor *partners);

/* The steps of rush_report_outcomes. If none failed, `*outcome` is RUSH_OK. */
rush_status rush_cpu_first_failure(const rush_tensor *outcomes, int64_t *index, int32_t *outcome);
rush_status rush_cpu_fill_failures(const rush_tensor *outcomes, rush_tensor *result,
                                   const rush_element *filler);
rush_status rush_cpu_drop_pivots(rush_tensor *outcomes);

#endif
