/* What the operations composed from the SVD share. They work on matrices scaled by powers of 4, so
 * that no singular value, nor its square or reciprocal, leaves the type's range needlessly. */
#ifndef RUSH_OPS_SPECTRAL_SPECTRUM_H
#define RUSH_OPS_SPECTRAL_SPECTRUM_H

#include <float.h>

#include <rushlight/rushlight.h>

#include "ops/check.h"
#include "ops/copy.h"
#include "ops/matrices.h"

typedef struct rush_spectrum {
    /* What each matrix is multiplied by, as [..., 1], and how it has fared. */
    rush_tensor *scales, *outcomes;
    /* The SVD of the scaled matrices, in which one that failed the scan is the identity. */
    rush_tensor *u, *s, *vh;
} rush_spectrum;

/* Sets `scales` and `outcomes`, and the rest to NULL. */
rush_status rush_spectrum_scan(rush_context *ctx, const rush_tensor *a, rush_spectrum *spectrum);

/* A dense copy of the scaled matrices. */
rush_status rush_spectrum_scaled(rush_context *ctx, const rush_tensor *a,
                                 const rush_spectrum *spectrum, rush_tensor **scaled);

/* Sets `s`, and the vectors that are wanted, by a thin SVD of `scaled`. A GPU does not wait. */
rush_status rush_spectrum_factor(rush_context *ctx, const rush_tensor *scaled, bool want_u,
                                 bool want_vh, rush_spectrum *spectrum);

/* Whether each value of `s` is above both cut-offs. `absolute` is in the units of `a`. */
rush_status rush_spectrum_above(rush_context *ctx, const rush_spectrum *spectrum, double relative,
                                double absolute, rush_tensor **above);

/* Aᴴ B, for matrices whose types and shapes are known to fit. */
rush_status rush_adjoint_product(rush_context *ctx, const rush_tensor *a, const rush_tensor *b,
                                 rush_tensor **out);

/* The conjugate transpose of each matrix, with any strides. */
rush_status rush_adjoint_matrices(rush_context *ctx, const rush_tensor *t, rush_tensor **out);

/* `value` is finite and not negative. */
rush_status rush_check_magnitude(rush_context *ctx, double value, const char *name);

/* operation(t, value). */
static inline rush_status rush_apply_real(rush_context *ctx, const rush_tensor *t,
                                          rush_binary_operation operation, double value,
                                          rush_tensor **out) {
    return rush_apply_scalar_right(ctx, t, operation, &(rush_scalar){.real = value}, out);
}

/* A norm along the last axis, which is removed. */
static inline rush_status rush_norm_of_vectors(rush_context *ctx, const rush_tensor *t,
                                               double order, rush_tensor **out) {
    return rush_vector_norm(ctx, t, 1, (int32_t[]){-1}, 0, order, out);
}

static inline double rush_epsilon(rush_dtype dtype) {
    return rush_dtype_real(dtype) == RUSH_F32 ? FLT_EPSILON : DBL_EPSILON;
}

#endif
