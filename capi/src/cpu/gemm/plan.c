#include "cpu/gemm/plan.h"

#include "cpu/gemm.h"

/* Real terms summed in registers before they join c. Short chains also keep long sums accurate. */
#define TILE_DEPTH 256
#define DOT_DEPTH_PER_LANE 128
/* When b is read in place, the processor can prefetch only so many of its rows at once. From this
 * size on it is not in the caches, and even fewer are best. */
#define STREAMED_DEPTH 32
#define FAR_BYTES (8.0 * (1 << 20))
/* The row kernel needs this many tiles' columns to hide the start of its loops. */
#define LEAST_ROW_TILES 8
#define MOST_SPLIT_ROWS (RUSH_GEMM_ROW_GRAIN / 2)

/* Half of the second-level cache that goes with AVX-512; other levels use half of this. */
#define MOST_PACKED_B_BYTES ((int64_t)512 << 10)
#define MOST_PACKED_A_BYTES ((int64_t)128 << 10)
#define MOST_STAGE_BYTES ((int64_t)512 << 10)
#define MOST_BLOCK_ROW_BYTES 8192
/* A block that spans no more than this is cached well enough where it lies. */
#define COMPACT_SPAN_BYTES ((int64_t)120 << 10)

/* In cycles: an element moved by a contiguous copy, by a transposing one, and out of the stage. */
#define COPY_COST 0.15
#define TURN_COST 0.6
#define MERGE_COST 1.5

static bool is_compact(int64_t lines, int64_t stride, int64_t size) {
    return rush_min64(lines, TILE_DEPTH) * rush_min64(rush_abs64(stride), COMPACT_SPAN_BYTES) *
               size <=
           COMPACT_SPAN_BYTES;
}

/* Decides what to copy for one form of kernel, and what the product then costs. */
static void weigh_form(const rush_product *p, rush_gemm_plan *plan) {
    const bool is_complex = rush_dtype_is_complex(p->dtype);
    const int64_t size = rush_element_size(p->dtype), parts = is_complex ? 2 : 1;
    const int shift = plan->kernels->lane_shift;
    const double m = (double)p->m, n = (double)p->n, k = (double)p->k;
    const bool a_has_rows = p->a.column_stride == 1 || p->k == 1;
    bool b_has_lines;
    plan->staged = p->alpha.im != 0 || p->beta.im != 0;
    if (plan->dots) {
        b_has_lines = p->b.row_stride == 1 || p->k == 1;
        plan->pack_a = !a_has_rows;
        plan->pack_b = is_complex || !b_has_lines;
        const int64_t vectors = ((p->k * parts - 1) >> shift) + 1;
        plan->cost = m * n * (double)parts * (0.8 * (double)vectors + 5);
    } else {
        b_has_lines = p->b.column_stride == 1 || p->n == 1;
        const bool spread = !is_compact(p->k, p->b.row_stride, size);
        plan->split_a = is_complex && b_has_lines && p->m <= (spread ? MOST_SPLIT_ROWS : 1);
        plan->one_row = plan->kernels->row && !is_complex && b_has_lines && p->m == 1 &&
                        p->k >= RUSH_GEMM_STREAMS &&
                        p->n >= LEAST_ROW_TILES * rush_gemm_tile_columns(plan->kernels, p->dtype);
        plan->staged |= plan->split_a || (p->c.column_stride != 1 && p->n > 1);
        plan->pack_a = plan->split_a ? p->m > 1 && p->a.row_stride != 1
                                     : !a_has_rows && (is_complex ||
                                                       !is_compact(p->k, p->a.column_stride, size));
        const bool reused = p->m > RUSH_GEMM_ROW_GRAIN && spread;
        plan->pack_b = !plan->split_a && (is_complex || !b_has_lines || reused);
        /* Two multiply-adds a cycle, given enough loads and independent sums. */
        const int64_t vectors = ((p->n * parts - 1) >> shift) + 1;
        const double step = 0.5 * (m + 0.5) * ((double)vectors + 0.25);
        plan->cost = k * (double)parts * (step < 4 ? 4 : step);
    }
    if (plan->pack_a)
        plan->cost += m * k * TURN_COST * (double)parts;
    if (plan->pack_b)
        plan->cost += k * n * (b_has_lines ? COPY_COST : TURN_COST) * (double)(parts * parts);
    if (plan->staged)
        plan->cost += m * n * MERGE_COST * (double)parts;
}

/* Cuts `length` into equal blocks of at most `most`, which is a multiple of `grain`. */
static int64_t even_block(int64_t length, int64_t most, int64_t grain) {
    if (length <= most)
        return length;
    return rush_round_up(rush_divide_up(length, rush_divide_up(length, most)), grain);
}

/* As many of `rows` as fit in `bytes`. */
static int64_t rows_within(int64_t rows, int64_t row_bytes, int64_t bytes) {
    const int64_t grains = rush_max64(bytes / (row_bytes * RUSH_GEMM_ROW_GRAIN), 1);
    return rush_min64(rows, grains * RUSH_GEMM_ROW_GRAIN);
}

/* The terms in a block of a b that few rows read where it lies. */
static int64_t streamed_depth(const rush_product *p, const rush_gemm_plan *plan) {
    const double b_bytes = (double)p->k * (double)p->n * (double)rush_element_size(p->dtype);
    /* With next to no sums to load and store again, fewer streams pay sooner. */
    if (b_bytes < FAR_BYTES)
        return p->m << plan->split_a <= 2 && b_bytes >= FAR_BYTES / 4 ? STREAMED_DEPTH / 2
                                                                      : STREAMED_DEPTH;
    /* For accuracy, no more blocks than a full tile has terms should be added one after another. */
    const int64_t terms =
        p->m * p->n <= RUSH_GEMM_MOST_SLICED_ELEMENTS ? p->k / RUSH_GEMM_MOST_SLICES : p->k;
    return rush_min64(rush_round_up(rush_max64(terms / TILE_DEPTH, RUSH_GEMM_STREAMS), 4),
                      STREAMED_DEPTH);
}

/* The terms in a block otherwise. An a that is packed is packed again for each block across b. So
 * if it comes from far and c stays near, blocks are half as deep and twice as wide, where that is
 * no less accurate. */
static int64_t tile_depth(const rush_product *p, const rush_gemm_plan *plan, int64_t b_budget) {
    const int64_t size = rush_element_size(p->dtype);
    const int64_t depth = TILE_DEPTH >> rush_dtype_is_complex(p->dtype);
    const bool halves = plan->pack_a && p->m * p->n <= 2 * b_budget / size &&
                        p->n > b_budget / (TILE_DEPTH * size) && p->k <= depth * TILE_DEPTH / 2 &&
                        (double)p->m * (double)(p->k * size) >= FAR_BYTES;
    return halves ? depth / 2 : depth;
}

static void choose_blocks(const rush_product *p, rush_gemm_plan *plan) {
    const int64_t size = rush_element_size(p->dtype);
    const int64_t parts = rush_dtype_is_complex(p->dtype) ? 2 : 1;
    const int64_t lanes = (int64_t)1 << plan->kernels->lane_shift;
    const int64_t b_budget = MOST_PACKED_B_BYTES / (lanes * size == 64 * parts ? 1 : 2);
    int64_t b_bytes;
    if (plan->dots) {
        plan->depth = even_block(p->k, DOT_DEPTH_PER_LANE * lanes / parts, lanes);
        const int64_t column_bytes = rush_gemm_padded_row(plan->depth * size) * parts;
        const int64_t most = rush_min64(b_budget / column_bytes, MOST_BLOCK_ROW_BYTES / size);
        plan->width = even_block(p->n, most / 2 * 2, 2);
        b_bytes = plan->width * column_bytes;
    } else {
        const int64_t tile = rush_gemm_tile_columns(plan->kernels, p->dtype);
        const bool streamed =
            !plan->pack_b && !plan->one_row && !is_compact(p->k, p->b.row_stride, size);
        /* Threads that went over neighbouring parts of c so often would fight for cache lines. */
        plan->staged |= streamed && p->m > 1 && p->k >= TILE_DEPTH;
        plan->depth =
            even_block(p->k, streamed ? streamed_depth(p, plan) : tile_depth(p, plan, b_budget),
                       plan->one_row ? RUSH_GEMM_STREAMS : 4);
        const int64_t row_bytes =
            plan->one_row ? RUSH_GEMM_ROW_BYTES
                          : rush_min64(b_budget / (plan->depth * parts), MOST_BLOCK_ROW_BYTES);
        plan->width = even_block(p->n, row_bytes / (tile * size) * tile, tile);
        b_bytes = plan->depth * parts * rush_round_up(plan->width, tile) * size;
    }

    plan->height = plan->packed_height = p->m;
    /* Against a few columns, rows of a are best read to their ends, as long streams. */
    if (plan->dots && !plan->pack_a && !plan->pack_b && p->k > plan->depth && p->n <= 2)
        plan->height = RUSH_DOT_ROWS;
    plan->a_offset = plan->pack_b ? rush_round_up(b_bytes, 64) : 0;
    plan->stage_offset = plan->a_offset;
    if (plan->pack_a) {
        const int64_t row_bytes = rush_gemm_padded_row(plan->depth * size);
        plan->packed_height = rows_within(p->m, row_bytes, MOST_PACKED_A_BYTES);
        plan->stage_offset += plan->packed_height * row_bytes;
    }
    plan->workspace_bytes = plan->stage_offset;
    if (plan->staged) {
        const int64_t row_bytes = rush_gemm_padded_row(plan->width * size);
        plan->height = rows_within(p->m, row_bytes, MOST_STAGE_BYTES);
        plan->workspace_bytes += (plan->height << plan->split_a) * row_bytes;
    }
}

void rush_gemm_make_plan(const rush_context *ctx, rush_product *p, rush_gemm_plan *plan) {
    const rush_gemm_kernels *kernels = rush_gemm_kernels_for(ctx, p->dtype);
    rush_product turned = *p;
    rush_product_transpose(&turned);
    for (int form = 0; form < 4; form++) {
        rush_gemm_plan tried = {.kernels = kernels, .transposed = form % 2, .dots = form / 2};
        weigh_form(tried.transposed ? &turned : p, &tried);
        if (form == 0 || tried.cost < plan->cost)
            *plan = tried;
    }
    if (plan->transposed)
        *p = turned;
    choose_blocks(p, plan);
}

int64_t rush_cpu_gemm_workspace(rush_dtype dtype, int64_t m, int64_t n, int64_t k) {
    /* Either of m and n may become the other, and a row is padded by at most a tile. */
    const int64_t size = rush_element_size(dtype), padding = 256;
    const int64_t side = rush_min64(rush_max64(m, n), MOST_PACKED_B_BYTES);
    const int64_t depth = rush_min64(k, MOST_PACKED_B_BYTES);
    const int64_t operand = side * depth * size + rush_max64(side, depth) * padding;
    const int64_t stage = (side + MOST_SPLIT_ROWS) * (side * size + padding);
    return rush_round_up(rush_min64(2 * operand, MOST_PACKED_B_BYTES) +
                             rush_min64(operand, MOST_PACKED_A_BYTES) +
                             rush_min64(stage, MOST_STAGE_BYTES),
                         64);
}
