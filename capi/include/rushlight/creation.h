/* Making tensors of constants and sequences. */
#ifndef RUSHLIGHT_CREATION_H
#define RUSHLIGHT_CREATION_H

#include "base.h"

#ifdef __cplusplus
extern "C" {
#endif

/** A tensor of zeros. */
RUSH_API rush_status rush_zeros(rush_context *ctx, rush_dtype dtype, int32_t rank,
                                const int64_t *shape, rush_tensor **out);

/** A tensor of ones. */
RUSH_API rush_status rush_ones(rush_context *ctx, rush_dtype dtype, int32_t rank,
                               const int64_t *shape, rush_tensor **out);

/** A tensor with `value` in every element. */
RUSH_API rush_status rush_full(rush_context *ctx, rush_dtype dtype, int32_t rank,
                               const int64_t *shape, const rush_scalar *value, rush_tensor **out);

/** A matrix with ones at [i, i + offset] and zeros elsewhere. */
RUSH_API rush_status rush_eye(rush_context *ctx, rush_dtype dtype, int64_t rows, int64_t columns,
                              int64_t offset, rush_tensor **out);

/** The vector start, start + step, ... of ceil((stop - start) / step) values. Only rounding can
 * bring in `stop`. For u8, i32 and i64 the arguments must be whole and every value must fit. For
 * real floating-point types they must be finite, and each value is computed in f64 and then
 * rounded. */
RUSH_API rush_status rush_arange(rush_context *ctx, rush_dtype dtype, const rush_scalar *start,
                                 const rush_scalar *stop, const rush_scalar *step,
                                 rush_tensor **out);

/** A vector of `count` evenly spaced values from `start`. The last is exactly `stop` if `endpoint`
 * is non-zero, and one step short of it otherwise; a lone value is `start`. Floating-point and
 * complex types. */
RUSH_API rush_status rush_linspace(rush_context *ctx, rush_dtype dtype, const rush_scalar *start,
                                   const rush_scalar *stop, int64_t count, int32_t endpoint,
                                   rush_tensor **out);

#ifdef __cplusplus
}
#endif

#endif
