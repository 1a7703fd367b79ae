/* Products so small that planning them would take a noticeable part of the time. */
#ifndef RUSH_CPU_GEMM_SMALL_H
#define RUSH_CPU_GEMM_SMALL_H

#include "core/product.h"
#include "cpu/gemm/kernels.h"

#define RUSH_SMALL_GEMM_SIZE 64

/* No size is 0 or large, and c is not so narrow that dot products would be better. */
static inline bool rush_gemm_has_small_sizes(int64_t m, int64_t n, int64_t k) {
    return (uint64_t)((m - 1) | (n - 1) | (k - 1)) < RUSH_SMALL_GEMM_SIZE &&
           (k <= 4 * n || m * k <= 512);
}

/* All of a product as one block, counting elements of `size` bytes as real. It names every field,
 * because gcc clears the rest with a slow string instruction. */
static inline rush_gemm_block rush_gemm_whole_block(const rush_product *p, int64_t size) {
    return (rush_gemm_block){.m = p->m,
                             .n = p->n,
                             .k = p->k,
                             .a_row_stride = p->a.row_stride * size,
                             .a_column_stride = p->a.column_stride * size,
                             .b_stride = p->b.row_stride * size,
                             .c_row_stride = p->c.row_stride * size,
                             .alpha = p->alpha.re,
                             .beta = p->beta.re,
                             .b_panel_stride = 0,
                             .a_ahead_bytes = 0,
                             .c_column_stride = size,
                             .c_pair_stride = 0};
}

/* Whether rush_gemm_small takes the product. */
bool rush_gemm_is_small(const rush_product *p);

/* Does `count` products, each one step along `axis` from the one before. It needs no work space.
 * `axis` may be NULL for one product. */
void rush_gemm_small(const rush_context *ctx, const rush_product *p, const rush_batch_axis *axis,
                     int64_t count);

#endif
