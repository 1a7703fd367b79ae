/* Moving blocks into the layouts that the kernels need, and results back out. */
#ifndef RUSH_CPU_GEMM_MOVE_H
#define RUSH_CPU_GEMM_MOVE_H

#include "core/product.h"
#include "cpu/gemm/kernels.h"

/* Copies a block of `from` into contiguous rows that are `row_bytes` apart. It does not conjugate.
 */
void rush_gemm_pack(const rush_gemm_kernels *kernels, rush_dtype dtype, char *to, int64_t row_bytes,
                    rush_operand from, int64_t rows, int64_t columns);

/* The part of that which needs no kernel, for elements of `size` bytes: quick for a transposed
 * block, and right for any. */
void rush_gemm_gather(char *to, int64_t row_bytes, rush_operand from, int64_t rows, int64_t columns,
                      int64_t size);

/* Turns `rows` packed complex rows of b, which lie `2 * row_bytes` apart, into the two real rows
 * each that tiles multiply by: see plan.h. Both conjugate flags of `p` take effect here. */
static inline void rush_gemm_expand_rows(const rush_gemm_kernels *kernels, const rush_product *p,
                                         char *packed, int64_t row_bytes, int64_t rows) {
    const int a_sign = p->a.conjugate ? -1 : 1, b_sign = p->b.conjugate ? -1 : 1;
    kernels->add_swapped_rows(packed, row_bytes, rows,
                              (const int[]){1, b_sign, -a_sign * b_sign, a_sign});
}

/* c = alpha sums + beta c, as in `p`, where the rows of `sums` are `row_bytes` apart. */
void rush_gemm_merge(const rush_product *p, const char *sums, int64_t row_bytes);

/* `sums` has two rows for each of a complex a: its real and its imaginary parts, each times b.
 * Combines them into the first of the two. */
void rush_gemm_join_parts(const rush_product *p, char *sums, int64_t row_bytes);

#endif
