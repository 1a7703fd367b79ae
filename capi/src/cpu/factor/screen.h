/* The first step of a factorization of one matrix: one pass over it, to copy and screen it. */
#ifndef RUSH_CPU_FACTOR_SCREEN_H
#define RUSH_CPU_FACTOR_SCREEN_H

#include "cpu/factor/submatrix.h"
#include "cpu/simd/vector.h"

/* Copies `part` of `from` to rows that start `stride` elements apart, and fills the rest of each
 * stride with zeros. `part` is all of it, or a Hermitian triangle, whose diagonal becomes real but
 * which is not mirrored.
 *
 * Gives the largest real or imaginary part, which is not finite if any is not. It may use the
 * context's threads, and a worker may call it. */
double rush_screened_copy(const rush_context *ctx, void *to, int64_t stride,
                          const rush_submatrix *from, rush_matrix_part part);

/* rush_screen_elements_f32 and so on do the same for a small matrix, where a call would show. */
#define RUSH_TEMPLATE "cpu/factor/screen.inc"
#define RUSH_TEMPLATE_TYPES RUSH_TYPES_LINALG
#include "cpu/simd/each_type.h"

#endif
