/* Square linear systems, inverses and determinants.
 *
 * Types, batch axes, NULL outputs and `info` are as in factorizations.h.
 *
 * In a solve, the matrix is [..., n, n] and `b`, of the same type, is [..., n, k], or one vector
 * [n]. Their batch axes broadcast, and `x` and `info` have the broadcast batch shape. A NaN or an
 * infinity in `b` is no failure: it spreads through its own column of `x`. Only an exactly singular
 * matrix is reported; a nearly singular one gives a large `x`, which may overflow. */
#ifndef RUSHLIGHT_SOLVE_H
#define RUSHLIGHT_SOLVE_H

#include "base.h"

#ifdef __cplusplus
extern "C" {
#endif

/** Options of the four solves. */
typedef struct rush_solve_options {
    /** sizeof(rush_solve_options). */
    size_t size;
    /** Non-zero: solve Aᴴ X = B. */
    int32_t adjoint;
    /** Non-zero: `b` and `x` are batches of vectors, [..., n], whatever their rank. */
    int32_t vectors;
} rush_solve_options;

/** Solves A X = B, by LU with partial pivoting. A zero pivot gives RUSH_ERR_SINGULAR. */
RUSH_API rush_status rush_solve(rush_context *ctx, const rush_tensor *a, const rush_tensor *b,
                                const rush_solve_options *options, rush_tensor **x,
                                rush_tensor **info);

/** Solves A X = B, given the results of rush_lu() for A. `pivots` has the shape of `lu` without its
 * last axis. A matrix with a pivot outside 0 to n - 1 fails with RUSH_ERR_INDEX, and one with a
 * zero on its diagonal with RUSH_ERR_SINGULAR. */
RUSH_API rush_status rush_lu_solve(rush_context *ctx, const rush_tensor *lu,
                                   const rush_tensor *pivots, const rush_tensor *b,
                                   const rush_solve_options *options, rush_tensor **x,
                                   rush_tensor **info);

/** Solves A X = B, given the result of rush_cholesky() for A and the same `upper`. Only that
 * triangle of `factor` is read. A zero on its diagonal gives RUSH_ERR_SINGULAR. */
RUSH_API rush_status rush_cholesky_solve(rush_context *ctx, const rush_tensor *factor,
                                         const rush_tensor *b, int32_t upper,
                                         const rush_solve_options *options, rush_tensor **x,
                                         rush_tensor **info);

/** Solves A X = B, where A is the lower triangle of `a`, or with `upper` the upper. The rest is not
 * read. With `unit_diagonal`, nor is the diagonal, which is taken as ones; otherwise a zero on it
 * gives RUSH_ERR_SINGULAR. */
RUSH_API rush_status rush_triangular_solve(rush_context *ctx, const rush_tensor *a,
                                           const rush_tensor *b, int32_t upper,
                                           int32_t unit_diagonal, const rush_solve_options *options,
                                           rush_tensor **x, rush_tensor **info);

/** The inverse of `a`, [..., n, n]. A zero pivot gives RUSH_ERR_SINGULAR. */
RUSH_API rush_status rush_inverse(rush_context *ctx, const rush_tensor *a, rush_tensor **inverse,
                                  rush_tensor **info);

/** The determinant of each matrix of `a`, [..., n, n]: 0 if it is singular, and 1 if n is 0. The
 * product of the pivots overflows or underflows only if the result does. */
RUSH_API rush_status rush_det(rush_context *ctx, const rush_tensor *a, rush_tensor **det,
                              rush_tensor **info);

/** The determinant as sign * exp(log_abs). `sign` has the type of `a` and magnitude 1; `log_abs` is
 * real. A singular matrix gives 0 and -infinity. */
RUSH_API rush_status rush_slogdet(rush_context *ctx, const rush_tensor *a, rush_tensor **sign,
                                  rush_tensor **log_abs, rush_tensor **info);

#ifdef __cplusplus
}
#endif

#endif
