/* Choosing how to do a product, and doing it on one thread.
 *
 * The blocking is that of Goto and van de Geijn ("Anatomy of High-Performance Matrix
 * Multiplication", 2008) for a row-major c: a block of b stays in the second-level cache while
 * strips of a pass over it. The kernels take strides, so an operand is copied only where that pays.
 *
 * Complex products use the real kernels, by Van Zee's 1m method ("Implementing High-Performance
 * Complex Matrix Multiplication via the 1m Method", 2020): a and c are read as real matrices twice
 * as wide, and each x + iy of b is packed as the block [x y; -y x]. */
#ifndef RUSH_CPU_GEMM_PLAN_H
#define RUSH_CPU_GEMM_PLAN_H

#include "core/context.h"
#include "core/product.h"
#include "cpu/gemm/kernels.h"

/* Cutting c at multiples of these rows, and of a tile's columns, changes no rounding. */
#define RUSH_GEMM_ROW_GRAIN 12

/* A long k under a small c is cut into slices, summed apart. */
#define RUSH_GEMM_MOST_SLICED_ELEMENTS 16384
#define RUSH_GEMM_MOST_SLICES 64

typedef struct rush_gemm_plan {
    const rush_gemm_kernels *kernels;
    /* Whether it is a plan for the transposed product. */
    bool transposed;
    /* Dot kernels, for a narrow c; else tile kernels, or with `one_row` the row kernel. */
    bool dots, one_row;
    bool pack_a, pack_b;
    /* Whether sums gather in work space, because the kernels cannot write this c. */
    bool staged;
    /* Each complex row of a acts as two real rows, so that b needs no packing. */
    bool split_a;
    /* The most elements of a block along m, n and k, and the rows of a packed at once. */
    int64_t height, width, depth, packed_height;
    /* Where the packed a and the stage begin in the work space, after the packed b. */
    int64_t a_offset, stage_offset, workspace_bytes;
    /* Roughly, in cycles. */
    double cost;
} rush_gemm_plan;

/* The elements in a row of a full tile. */
static inline int64_t rush_gemm_tile_columns(const rush_gemm_kernels *kernels, rush_dtype dtype) {
    return ((int64_t)kernels->vectors << kernels->lane_shift) >> rush_dtype_is_complex(dtype);
}

/* The bytes between packed rows of `bytes`. The extra cache line spreads them over the sets. */
static inline int64_t rush_gemm_padded_row(int64_t bytes) {
    return ((bytes + 63) & ~(int64_t)63) | 64;
}

/* No size of `p` is 0. It is rewritten to suit the plan, which may transpose it. The plan does not
 * depend on the number of threads. */
void rush_gemm_make_plan(const rush_context *ctx, rush_product *p, rush_gemm_plan *plan);

/* `p` is the product that was planned, a part of it, or one like it at other addresses. */
void rush_gemm_run_plan(const rush_gemm_plan *plan, const rush_product *p, char *workspace);

/* How far the threads that share a product have come. It starts as zeros. */
typedef struct rush_gemm_progress {
    _Alignas(64) _Atomic int64_t taken;
    _Atomic int64_t done, threads;
} rush_gemm_progress;

/* The same, for a plan that is not staged. Any number of threads may call it at any time, each with
 * its own work space, and the product is done when all have returned. */
void rush_gemm_share_plan(const rush_gemm_plan *plan, const rush_product *p, char *workspace,
                          rush_gemm_progress *progress);

#endif
