/* The loops around the kernels: see plan.h. */
#include "cpu/gemm/move.h"
#include "cpu/gemm/plan.h"

/* A block of b of this size keeps a grain of rows busy for some ten microseconds. */
#define LEAST_TURN_BYTES (128 << 10)
/* What a thread must be able to expect of a block of b, to be worth its joining in. */
#define LEAST_SHARED_ROWS 48
/* Before a waiting thread gives up its core. */
#define MOST_SPINS 2000

/* A block of b as the kernels read it. */
typedef struct block_of_b {
    const char *data;
    /* As b_stride and b_panel_stride in a rush_gemm_block. */
    int64_t stride, panel_bytes;
} block_of_b;

static rush_operand transposed_operand(rush_operand x) {
    return (rush_operand){x.data, x.column_stride, x.row_stride, x.conjugate};
}

/* Each column becomes a row; in a complex type two, whose dot products with a row of a are the
 * real and the imaginary part. */
static block_of_b prepare_columns(const rush_gemm_plan *plan, const rush_product *p, char *space) {
    const int64_t size = rush_element_size(p->dtype);
    if (!plan->pack_b)
        return (block_of_b){p->b.data, p->b.column_stride * size, 0};
    const bool is_complex = rush_dtype_is_complex(p->dtype);
    const int64_t stride = rush_gemm_padded_row(p->k * size);
    rush_gemm_pack(plan->kernels, p->dtype, space, stride << is_complex, transposed_operand(p->b),
                   p->n, p->k);
    if (is_complex) {
        const int a_sign = p->a.conjugate ? -1 : 1, b_sign = p->b.conjugate ? -1 : 1;
        plan->kernels->add_swapped_rows(space, stride, p->n,
                                        (const int[]){1, -a_sign * b_sign, b_sign, a_sign});
    }
    return (block_of_b){space, stride, 0};
}

/* Each tile's columns become one contiguous panel. */
static block_of_b prepare_panels(const rush_gemm_plan *plan, const rush_product *p, char *space) {
    const int64_t size = rush_element_size(p->dtype);
    const int64_t tile = rush_gemm_tile_columns(plan->kernels, p->dtype);
    if (!plan->pack_b)
        return (block_of_b){p->b.data, p->b.row_stride * size, 0};
    const bool is_complex = rush_dtype_is_complex(p->dtype);
    const int64_t stride = rush_min64(tile * size, rush_round_up(p->n * size, 64));
    const int64_t row_bytes = stride << is_complex, panel_bytes = p->k * row_bytes;
    /* A few rows at a time go to all the panels, so that contiguous rows are read in order. */
    const bool has_rows = p->b.column_stride == 1;
    const int64_t band = has_rows ? RUSH_COPY_ROWS_AHEAD : p->k, whole = has_rows ? p->n / tile : 0;
    for (int64_t top = 0; top < p->k; top += band) {
        const int64_t rows = rush_min64(band, p->k - top);
        char *to = space + top * row_bytes;
        if (whole > 0)
            plan->kernels->copy_panels(to, row_bytes, panel_bytes,
                                       rush_operand_from(p->b, size, top, 0).data,
                                       p->b.row_stride * size, rows, whole);
        for (int64_t panel = is_complex ? 0 : whole; panel * tile < p->n; panel++) {
            if (panel >= whole)
                rush_gemm_pack(plan->kernels, p->dtype, to + panel * panel_bytes, row_bytes,
                               rush_operand_from(p->b, size, top, panel * tile), rows,
                               rush_min64(tile, p->n - panel * tile));
            if (is_complex)
                rush_gemm_expand_rows(plan->kernels, p, to + panel * panel_bytes, stride, rows);
        }
    }
    return (block_of_b){space, stride, panel_bytes};
}

static block_of_b prepare_b(const rush_gemm_plan *plan, const rush_product *p, char *workspace) {
    return (plan->dots ? prepare_columns : prepare_panels)(plan, p, workspace);
}

/* A product within the plan's width and depth, with real alpha and beta. */
static void multiply_block(const rush_gemm_plan *plan, const rush_product *p, block_of_b b,
                           char *workspace) {
    const bool is_complex = rush_dtype_is_complex(p->dtype);
    const int64_t size = rush_element_size(p->dtype), real_size = size >> is_complex;
    rush_gemm_block block = {.n = p->n << is_complex,
                             .k = p->k << is_complex,
                             .a_row_stride = p->a.row_stride * size,
                             .a_column_stride = is_complex ? real_size : p->a.column_stride * size,
                             .b_stride = b.stride,
                             .b_panel_stride = b.panel_bytes,
                             .c_row_stride = p->c.row_stride * size,
                             .c_column_stride = is_complex ? real_size : p->c.column_stride * size,
                             .c_pair_stride = 2 * p->c.column_stride * real_size,
                             .alpha = p->alpha.re,
                             .beta = p->beta.re};
    if (plan->split_a) {
        block.k = p->k;
        block.a_row_stride = real_size;
        block.a_column_stride = (plan->pack_a ? p->m : p->a.column_stride) * size;
    } else if (plan->pack_a) {
        block.a_row_stride = rush_gemm_padded_row(p->k * size);
        block.a_column_stride = real_size;
    }
    if (b.panel_bytes > 0 && !plan->pack_a && block.a_column_stride == real_size) {
        const int64_t tile = rush_gemm_tile_columns(plan->kernels, p->dtype);
        block.a_ahead_bytes = rush_divide_up(p->k * size, rush_max64(p->n / tile, 1));
    }
    const rush_gemm_block_fn multiply = plan->dots      ? plan->kernels->dots
                                        : plan->one_row ? plan->kernels->row
                                                        : plan->kernels->tiles;
    for (int64_t top = 0; top < p->m; top += plan->packed_height) {
        const int64_t rows = rush_min64(plan->packed_height, p->m - top);
        rush_operand a = rush_operand_from(p->a, size, top, 0);
        if (plan->pack_a) {
            char *packed = workspace + plan->a_offset;
            if (plan->split_a)
                rush_gemm_gather(packed, block.a_column_stride, transposed_operand(a), p->k, rows,
                                 size);
            else
                rush_gemm_pack(plan->kernels, p->dtype, packed, block.a_row_stride, a, rows, p->k);
            a.data = packed;
        }
        block.m = rows << plan->split_a;
        multiply(&block, a.data, b.data, (char *)p->c.data + top * block.c_row_stride);
    }
}

/* The block of terms from `begin` on, which adds to those before it. */
static rush_product terms_from(const rush_gemm_plan *plan, const rush_product *p, int64_t begin) {
    rush_product block = rush_product_terms(p, begin, plan->depth);
    if (begin > 0)
        block.beta.re = 1;
    return block;
}

static void multiply_along_k(const rush_gemm_plan *plan, const rush_product *p, char *workspace) {
    for (int64_t begin = 0; begin < p->k; begin += plan->depth) {
        const rush_product block = terms_from(plan, p, begin);
        multiply_block(plan, &block, prepare_b(plan, &block, workspace), workspace);
    }
}

static void multiply_through_stage(const rush_gemm_plan *plan, const rush_product *p,
                                   char *workspace) {
    const int64_t size = rush_element_size(p->dtype), row_bytes = rush_gemm_padded_row(p->n * size);
    char *stage = workspace + plan->stage_offset;
    rush_product sums = *p;
    sums.alpha = (rush_c128){1, 0};
    sums.beta = (rush_c128){0, 0};
    sums.c = (rush_destination){stage, row_bytes / size, 1};
    multiply_along_k(plan, &sums, workspace);
    if (plan->split_a)
        rush_gemm_join_parts(p, stage, row_bytes);
    rush_gemm_merge(p, stage, row_bytes << plan->split_a);
}

void rush_gemm_run_plan(const rush_gemm_plan *plan, const rush_product *p, char *workspace) {
    for (int64_t left = 0; left < p->n; left += plan->width) {
        for (int64_t top = 0; top < p->m; top += plan->height) {
            const rush_product block = rush_product_block(p, top, plan->height, left, plan->width);
            (plan->staged ? multiply_through_stage : multiply_along_k)(plan, &block, workspace);
        }
    }
}

/* A turn is one band of rows against one block of b. They are taken in the order of the loops
 * above, so a turn waits only for earlier ones, which running threads hold. */
void rush_gemm_share_plan(const rush_gemm_plan *plan, const rush_product *p, char *workspace,
                          rush_gemm_progress *progress) {
    const int64_t size = rush_element_size(p->dtype);
    const int64_t b_bytes = rush_min64(plan->width, p->n) * plan->depth * size;
    const int64_t band = plan->pack_a
                             ? plan->packed_height
                             : rush_divide_up(LEAST_TURN_BYTES, b_bytes) * RUSH_GEMM_ROW_GRAIN;
    const int64_t bands = rush_divide_up(p->m, band), layers = rush_divide_up(p->k, plan->depth);
    const int64_t turns = rush_divide_up(p->n, plan->width) * layers * bands;
    /* Each thread packs b for itself, which must pay. */
    const int64_t others = atomic_fetch_add(&progress->threads, 1);
    if (others > 0 && rush_min64((turns - atomic_load(&progress->taken)) * band, p->m) <
                          others * LEAST_SHARED_ROWS)
        return;
    rush_product block = *p;
    block_of_b b = {0};
    for (int64_t turn, first = -bands; (turn = atomic_fetch_add(&progress->taken, 1)) < turns;) {
        if (turn >= first + bands) {
            const int64_t step = turn / bands;
            first = step * bands;
            block = rush_product_block(p, 0, p->m, step / layers * plan->width, plan->width);
            block = terms_from(plan, &block, step % layers * plan->depth);
            b = prepare_b(plan, &block, workspace);
            for (int spins = 0; atomic_load(&progress->done) < first; spins += spins < MOST_SPINS) {
                if (spins < MOST_SPINS)
                    rush_spin_pause();
                else
                    rush_thread_yield();
            }
        }
        const rush_product rows =
            rush_product_block(&block, (turn - first) * band, band, 0, block.n);
        multiply_block(plan, &rows, b, workspace);
        atomic_fetch_add(&progress->done, 1);
    }
}
