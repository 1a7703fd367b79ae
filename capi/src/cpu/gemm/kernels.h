/* The innermost loops of a matrix product, for one real type and SIMD level. Strides are in bytes.
 */
#ifndef RUSH_CPU_GEMM_KERNELS_H
#define RUSH_CPU_GEMM_KERNELS_H

#include "core/context.h"
#include "core/dtype.h"
#include "cpu/simd/level.h"

/* The rows of a matrix in far memory that the processor reads best at once. */
#define RUSH_GEMM_STREAMS 8
/* The most that the row kernel takes of a row of b. It keeps as many bytes of sums on the stack. */
#define RUSH_GEMM_ROW_BYTES (16 << 10)
/* The dot kernels take this many rows of a at once. */
#define RUSH_DOT_ROWS 4

/* A copy asks the cache for the rows this far below those that it copies. */
#define RUSH_COPY_ROWS_AHEAD 8

/* One block of a product, in real values. No size is 0. */
typedef struct rush_gemm_block {
    int64_t m, n, k;
    int64_t a_row_stride, a_column_stride;
    /* For tiles, between the rows of b; for dot products, between its columns. */
    int64_t b_stride;
    int64_t c_row_stride;
    double alpha, beta;
    /* For tiles: from one tile's columns of b to the next's, if b is packed; else 0. */
    int64_t b_panel_stride;
    /* If b is packed: how much of each row of the next strip of a to prefetch during a tile. */
    int64_t a_ahead_bytes;
    /* For dot products: from an even column of c to the next column, and to the next even one. */
    int64_t c_column_stride, c_pair_stride;
} rush_gemm_block;

/* c = alpha a b + beta c. */
typedef void (*rush_gemm_block_fn)(const rush_gemm_block *block, const char *a, const char *b,
                                   char *c);

typedef struct rush_gemm_kernels {
    /* Covers c with tiles that are summed in registers. The rows of b and c are contiguous. */
    rush_gemm_block_fn tiles;
    /* The same for one row of c and a b that is not packed, which it reads in long runs. NULL at
     * the plain level. */
    rush_gemm_block_fn row;
    /* Takes each element as a dot product. The rows of a and the columns of b are contiguous. */
    rush_gemm_block_fn dots;
    /* A vector has 1 << lane_shift lanes. */
    int lane_shift;
    /* In a row of a full tile. */
    int vectors;
    /* Copies `rows` rows of `columns` contiguous values, and zeros up to a whole vector. */
    void (*copy_rows)(char *to, int64_t to_stride, const char *from, int64_t from_stride,
                      int64_t rows, int64_t columns);
    /* Copies `rows` rows of `panels` full tiles, each tile's to a panel of its own. */
    void (*copy_panels)(char *to, int64_t to_stride, int64_t panel_stride, const char *from,
                        int64_t from_stride, int64_t rows, int64_t panels);
    /* Rows 0, 2, 4, ... of `block` hold pairs (x, y). Writes (y, x) into the row after each, then
     * multiplies those four values by `signs`. A row is a whole number of vectors. */
    void (*add_swapped_rows)(char *block, int64_t row_bytes, int64_t pairs_of_rows,
                             const int *signs);
} rush_gemm_kernels;

/* For f32 and f64, by ctx->simd. */
extern const rush_gemm_kernels *const rush_gemm_kernel_sets[2][RUSH_SIMD_LEVELS];

static inline const rush_gemm_kernels *rush_gemm_kernels_for(const rush_context *ctx,
                                                             rush_dtype dtype) {
    return rush_gemm_kernel_sets[dtype == RUSH_F64 || dtype == RUSH_C128][ctx->simd];
}

#endif
