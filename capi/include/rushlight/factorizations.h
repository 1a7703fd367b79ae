/* QR, Cholesky, LU and the Hermitian eigenproblem.
 *
 * Each takes f32, f64, c64 or c128 matrices in the last two axes, and any batch axes before them. A
 * NULL output is not computed. With `info` (i32, one status a matrix), a matrix that fails gets NaN
 * results and the call succeeds; without it, any failure fails the call, and the message names the
 * first such matrix. A NaN or an infinity that is read gives RUSH_ERR_NOT_FINITE. */
#ifndef RUSHLIGHT_FACTORIZATIONS_H
#define RUSHLIGHT_FACTORIZATIONS_H

#include "base.h"

#ifdef __cplusplus
extern "C" {
#endif

/** Options of rush_qr(). */
typedef struct rush_qr_options {
    /** sizeof(rush_qr_options). */
    size_t size;
    /** Non-zero: `q` is [..., m, m] and `r` is [..., m, n]. */
    int32_t full_matrices;
    /** Must be 0. */
    int32_t reserved;
} rush_qr_options;

/** A = Q R, for `a` of [..., m, n] and any rank. With k = min(m, n), `q` is [..., m, k] with
 * orthonormal columns, and `r` is [..., k, n], zero below a real, non-negative diagonal. */
RUSH_API rush_status rush_qr(rush_context *ctx, const rush_tensor *a,
                             const rush_qr_options *options, rush_tensor **q, rush_tensor **r,
                             rush_tensor **info);

/** A = L Lᴴ, or with `upper` A = Uᴴ U, for Hermitian positive definite `a` of [..., n, n].
 *
 * Only the lower triangle of `a` is read, or with `upper` the upper, and the imaginary parts of its
 * diagonal are taken as zero. `factor` has a real, positive diagonal and zeros in the other
 * triangle. A pivot that is not positive gives RUSH_ERR_NOT_POSITIVE_DEFINITE. */
RUSH_API rush_status rush_cholesky(rush_context *ctx, const rush_tensor *a, int32_t upper,
                                   rush_tensor **factor, rush_tensor **info);

/** P A = L U with partial pivoting, for `a` of [..., m, n].
 *
 * `lu` has the shape of `a`: U on and above the diagonal, and below it L, whose diagonal of ones is
 * not stored. `pivots` is i32 of [..., min(m, n)] and counts from 0: P exchanges row i with row
 * pivots[i], for i = 0, 1, ... in turn. A pivot of exactly zero gives RUSH_ERR_SINGULAR. A matrix
 * that fails has pivots of 0. */
RUSH_API rush_status rush_lu(rush_context *ctx, const rush_tensor *a, rush_tensor **lu,
                             rush_tensor **pivots, rush_tensor **info);

/** A = V diag(values) Vᴴ, for Hermitian `a` of [..., n, n], read as rush_cholesky() reads it.
 *
 * `values` is real, [..., n] and ascending. The columns of `vectors`, [..., n, n], are orthonormal.
 * In each, the first component of at least 1 - 2^-10 times the largest magnitude is real and
 * positive. */
RUSH_API rush_status rush_eigh(rush_context *ctx, const rush_tensor *a, int32_t upper,
                               rush_tensor **values, rush_tensor **vectors, rush_tensor **info);

#ifdef __cplusplus
}
#endif

#endif
