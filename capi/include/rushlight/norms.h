/* Numbers that describe each matrix of a batch: norms, condition numbers and the trace.
 *
 * Where there is an `info`, it, the types and NULL outputs are those of rush_svd(). */
#ifndef RUSHLIGHT_NORMS_H
#define RUSHLIGHT_NORMS_H

#include "base.h"

#ifdef __cplusplus
extern "C" {
#endif

/** A matrix norm. */
typedef int32_t rush_norm_kind;

/** The square root of the sum of the squared magnitudes. */
#define RUSH_NORM_FROBENIUS 0
/** The largest sum of magnitudes in a column. */
#define RUSH_NORM_ONE 1
/** The largest singular value. */
#define RUSH_NORM_TWO 2
/** The largest sum of magnitudes in a row. */
#define RUSH_NORM_INFINITY 3
/** The sum of the singular values. */
#define RUSH_NORM_NUCLEAR 4

/** The norm of each matrix of `a`, [..., m, n]. It is real, 0 for an empty matrix, and overflows or
 * underflows only if the true norm does. rush_vector_norm() lets a NaN pass instead of failing. */
RUSH_API rush_status rush_matrix_norm(rush_context *ctx, const rush_tensor *a, rush_norm_kind norm,
                                      rush_tensor **out, rush_tensor **info);

/** The condition number of each matrix: its norm times that of its inverse. It is real, and huge or
 * infinite for a singular matrix. RUSH_NORM_ONE and RUSH_NORM_INFINITY need square matrices; the
 * others take any that are not empty, with the reciprocals of the singular values as the inverse.
 */
RUSH_API rush_status rush_cond(rush_context *ctx, const rush_tensor *a, rush_norm_kind norm,
                               rush_tensor **out, rush_tensor **info);

/** The sum of the elements [i, i + offset] of each matrix, with the types of rush_sum(). */
RUSH_API rush_status rush_trace(rush_context *ctx, const rush_tensor *a, int64_t offset,
                                rush_tensor **out);

#ifdef __cplusplus
}
#endif

#endif
