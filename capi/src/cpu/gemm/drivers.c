/* Shares products among threads, or hands them to OpenBLAS. */
#include "core/call.h"
#include "core/threads.h"
#include "cpu/blas.h"
#include "cpu/gemm.h"
#include "cpu/gemm/move.h"
#include "cpu/gemm/plan.h"
#include "cpu/gemm/small.h"

/* The least work, in cycles, that is worth a thread. */
#define GEMM_TASK_COST 12000.0

/* The slices of plan.h. */
#define LEAST_SLICE_DEPTH 1024
/* This many rows of dot products are enough to share out, so they keep longer runs of memory. */
#define MANY_DOT_ROWS 256
#define LEAST_DOT_SLICE_DEPTH 16384

/* OpenBLAS is considered from these sizes on. */
#define LEAST_BLAS_SIDE 128
#define LEAST_BLAS_VOLUME (512.0 * 512.0 * 512.0)

/* Where there is nothing to add to c, adds one term that is zero. False if c is empty. */
static bool ensure_some_terms(rush_product *p) {
    static const rush_c128 zero;
    if (p->k == 0 || (p->alpha.re == 0 && p->alpha.im == 0)) {
        p->a = p->b = (rush_operand){&zero, 0, 0, false};
        p->k = 1;
        p->alpha = (rush_c128){1, 0};
    }
    return p->m > 0 && p->n > 0;
}

void rush_cpu_gemm_serial(const rush_context *ctx, const rush_product *product, void *workspace) {
    rush_product p = *product;
    if (!ensure_some_terms(&p))
        return;
    if (rush_gemm_is_small(&p)) {
        rush_gemm_small(ctx, &p, NULL, 1);
        return;
    }
    rush_gemm_plan plan;
    rush_gemm_make_plan(ctx, &p, &plan);
    rush_gemm_run_plan(&plan, &p, workspace);
}

/* How CBLAS reads a matrix under the row-major layout. False if it cannot. */
static bool describe_for_blas(rush_operand x, bool is_complex, int64_t rows, int64_t columns,
                              int *operation, int64_t *leading) {
    const bool conjugate = is_complex && x.conjugate;
    *leading = rush_leading_dimension(rows, columns, x.row_stride, x.column_stride);
    if (*leading > 0) {
        *operation = conjugate ? RUSH_BLAS_CONJUGATE : RUSH_BLAS_AS_IS;
        return rush_blas_fits(*leading, rows);
    }
    /* NOLINTNEXTLINE(readability-suspicious-call-argument): this is the transpose */
    *leading = rush_leading_dimension(columns, rows, x.column_stride, x.row_stride);
    *operation = conjugate ? RUSH_BLAS_ADJOINT : RUSH_BLAS_TRANSPOSE;
    return *leading > 0 && rush_blas_fits(*leading, columns);
}

/* OpenBLAS if it is likely to be faster, else NULL. With vectors as wide and as many threads, it
 * is taken to be ahead of our kernels, except those for AVX2 and AVX-512. */
static const rush_blas *faster_blas(const rush_context *ctx, const rush_product *p) {
    const int our_bytes = 4 << rush_gemm_kernels_for(ctx, RUSH_F32)->lane_shift;
    if (our_bytes >= 32 || rush_min64(rush_min64(p->m, p->n), p->k) < LEAST_BLAS_SIDE ||
        (double)p->m * (double)p->n * (double)p->k < LEAST_BLAS_VOLUME)
        return NULL;
    const rush_blas *blas = rush_blas_get();
    if (!blas)
        return NULL;
    const int threads = rush_blas_threads(blas);
    const bool as_strong = threads * rush_blas_vector_bytes(blas) >= ctx->threads * our_bytes;
    return as_strong && threads <= ctx->threads ? blas : NULL;
}

/* False if the product is left to our own kernels. */
static bool multiply_with_blas(const rush_context *ctx, rush_product p) {
    const rush_blas *blas = faster_blas(ctx, &p);
    if (!blas)
        return false;
    if (p.c.column_stride != 1)
        rush_product_transpose(&p);
    const bool is_complex = rush_dtype_is_complex(p.dtype);
    const int64_t ldc = rush_leading_dimension(p.m, p.n, p.c.row_stride, p.c.column_stride);
    int a_operation, b_operation;
    int64_t lda, ldb;
    if (ldc == 0 || !rush_blas_fits(ldc, p.m) ||
        !describe_for_blas(p.a, is_complex, p.m, p.k, &a_operation, &lda) ||
        !describe_for_blas(p.b, is_complex, p.k, p.n, &b_operation, &ldb))
        return false;
    rush_blas_enter();
    rush_blas_gemm(blas, p.dtype, RUSH_BLAS_ROW_MAJOR, a_operation, b_operation, p.m, p.n, p.k,
                   p.alpha, p.a.data, lda, p.b.data, ldb, p.beta, p.c.data, ldc);
    rush_blas_leave();
    return true;
}

/* One product as tasks: a grid over c, for each slice of k. Each thread packs blocks for
 * itself. */
typedef struct shared_product {
    const rush_gemm_plan *plan;
    const rush_product *product;
    int64_t height, width, depth;
    int64_t across, per_slice;
    /* With several slices, a dense m x n matrix for each. */
    char *slice_sums;
    char *workspaces;
    /* If not NULL, one for each piece: a thread that is done with its own helps with the others. */
    rush_gemm_progress *progress;
} shared_product;

/* It depends on the sizes alone, so that the number of threads does not change the rounding. */
static int64_t count_slices(const rush_gemm_plan *plan, const rush_product *p) {
    const int64_t least_depth =
        plan->dots && p->m >= MANY_DOT_ROWS ? LEAST_DOT_SLICE_DEPTH : LEAST_SLICE_DEPTH;
    int64_t slices = 1;
    while (p->m * p->n <= RUSH_GEMM_MOST_SLICED_ELEMENTS && slices < RUSH_GEMM_MOST_SLICES &&
           p->k >= 2 * slices * least_depth && plan->cost >= (double)(2 * slices) * GEMM_TASK_COST)
        slices *= 2;
    return slices;
}

/* Cuts c into at most `pieces`, so that the largest is quickest. */
static void choose_grid(shared_product *shared, int64_t pieces) {
    const rush_product *p = shared->product;
    const int64_t tile = rush_gemm_tile_columns(shared->plan->kernels, p->dtype);
    int64_t least = INT64_MAX;
    shared->height = p->m;
    shared->width = p->n;
    for (int64_t down = 1; down <= pieces; down++) {
        const int64_t height =
            rush_min64(rush_round_up(rush_divide_up(p->m, down), RUSH_GEMM_ROW_GRAIN), p->m);
        const int64_t width =
            rush_min64(rush_round_up(rush_divide_up(p->n, pieces / down), tile), p->n);
        /* Fetching its share of b costs a piece about as much as 32 more rows would. */
        const int64_t cost = (height + (shared->plan->pack_b ? 32 : 4)) * (width + tile / 2);
        if (cost < least) {
            least = cost;
            shared->height = height;
            shared->width = width;
        }
    }
    shared->across = rush_divide_up(p->n, shared->width);
    shared->per_slice = shared->across * rush_divide_up(p->m, shared->height);
}

/* The product that puts the plain sums of one slice into its own matrix. */
static rush_product slice_of(const shared_product *shared, int64_t slice) {
    rush_product p = rush_product_terms(shared->product, slice * shared->depth, shared->depth);
    p.alpha = (rush_c128){1, 0};
    p.beta = (rush_c128){0, 0};
    p.c = (rush_destination){shared->slice_sums + slice * p.m * p.n * rush_element_size(p.dtype),
                             p.n, 1};
    return p;
}

static char *workspace_of(const rush_gemm_plan *plan, char *workspaces, int worker) {
    return workspaces ? workspaces + worker * plan->workspace_bytes : NULL;
}

static void multiply_pieces(void *user, int64_t begin, int64_t end, int worker) {
    const shared_product *shared = user;
    char *workspace = workspace_of(shared->plan, shared->workspaces, worker);
    if (shared->progress)
        end = begin + shared->per_slice;
    for (int64_t task = begin; task < end; task++) {
        const int64_t piece = task % shared->per_slice;
        const rush_product whole =
            shared->slice_sums ? slice_of(shared, task / shared->per_slice) : *shared->product;
        const rush_product part =
            rush_product_block(&whole, piece / shared->across * shared->height, shared->height,
                               piece % shared->across * shared->width, shared->width);
        if (shared->progress)
            rush_gemm_share_plan(shared->plan, &part, workspace, &shared->progress[piece]);
        else
            rush_gemm_run_plan(shared->plan, &part, workspace);
    }
}

static void add_up_slices(const shared_product *shared, int64_t slices) {
    const int64_t row_bytes = shared->product->n * rush_element_size(shared->product->dtype);
    rush_product total = slice_of(shared, 0);
    total.beta.re = 1;
    for (int64_t slice = 1; slice < slices; slice++)
        rush_gemm_merge(&total, shared->slice_sums + slice * total.m * row_bytes, row_bytes);
    rush_gemm_merge(shared->product, shared->slice_sums, row_bytes);
}

static rush_status take_workspaces(rush_context *ctx, const rush_gemm_plan *plan, int64_t tasks,
                                   char **workspaces) {
    *workspaces = NULL;
    if (plan->workspace_bytes == 0)
        return RUSH_OK;
    return rush_host_scratch(ctx, rush_min64(tasks, ctx->threads), plan->workspace_bytes,
                             workspaces);
}

static rush_status multiply_planned(rush_context *ctx, const rush_gemm_plan *plan,
                                    const rush_product *p) {
    shared_product shared = {.plan = plan, .product = p};
    const double worthwhile = plan->cost / GEMM_TASK_COST;
    if (worthwhile < 2) {
        RUSH_TRY(take_workspaces(ctx, plan, 1, &shared.workspaces));
        rush_gemm_run_plan(plan, p, shared.workspaces);
        return RUSH_OK;
    }
    if (multiply_with_blas(ctx, *p))
        return RUSH_OK;

    int64_t slices = count_slices(plan, p);
    if (slices > 1) {
        shared.depth = rush_round_up(rush_divide_up(p->k, slices), 16);
        slices = rush_divide_up(p->k, shared.depth);
        RUSH_TRY(rush_host_scratch(ctx, slices * p->m * p->n, rush_element_size(p->dtype),
                                   &shared.slice_sums));
    }
    int64_t pieces =
        rush_divide_up(worthwhile < ctx->threads ? (int64_t)worthwhile : ctx->threads, slices);
    /* A fast core helps a slow one: within its piece, or else with spare pieces, where they are
     * still large enough to be cheap. */
    const bool helps = slices == 1 && pieces > 1 && plan->pack_b && !plan->staged;
    for (int doubled = 0; !helps && doubled < 3 && pieces > 1 && p->m * p->n / pieces >= 1 << 19;
         doubled++)
        pieces *= 2;
    choose_grid(&shared, pieces);
    if (helps) {
        RUSH_TRY(
            rush_host_scratch(ctx, shared.per_slice, sizeof *shared.progress, &shared.progress));
        memset(shared.progress, 0, (size_t)shared.per_slice * sizeof *shared.progress);
    }
    RUSH_TRY(take_workspaces(ctx, plan, slices * shared.per_slice, &shared.workspaces));
    rush_parallel_for(ctx, slices * shared.per_slice, 1, multiply_pieces, &shared);
    if (slices > 1)
        add_up_slices(&shared, slices);
    return RUSH_OK;
}

rush_status rush_cpu_gemm(rush_context *ctx, const rush_product *product) {
    rush_product p = *product;
    if (!ensure_some_terms(&p))
        return RUSH_OK;
    if (rush_gemm_is_small(&p)) {
        rush_gemm_small(ctx, &p, NULL, 1);
        return RUSH_OK;
    }
    rush_gemm_plan plan;
    rush_gemm_make_plan(ctx, &p, &plan);
    const rush_mark mark = rush_mark_now(ctx);
    const rush_status status = multiply_planned(ctx, &plan, &p);
    rush_release_since(ctx, mark, 0, NULL);
    return status;
}

typedef struct shared_batch {
    const rush_context *ctx;
    const rush_product_batch *batch;
    /* NULL if the products are small. */
    const rush_gemm_plan *plan;
    char *workspaces;
} shared_batch;

static void multiply_items(void *user, int64_t begin, int64_t end, int worker) {
    const shared_batch *shared = user;
    const rush_batch_axis *inner = &shared->batch->axes[0];
    while (begin < end) {
        rush_product p = rush_product_at(shared->batch, begin);
        if (shared->plan) {
            if (shared->plan->transposed)
                rush_product_transpose(&p);
            rush_gemm_run_plan(shared->plan, &p,
                               workspace_of(shared->plan, shared->workspaces, worker));
            begin++;
        } else {
            const int64_t run = rush_min64(inner->size - begin % inner->size, end - begin);
            rush_gemm_small(shared->ctx, &p, inner, run);
            begin += run;
        }
    }
}

static rush_status multiply_several(rush_context *ctx, const rush_product_batch *batch) {
    rush_product first = batch->first;
    rush_gemm_plan plan;
    rush_gemm_make_plan(ctx, &first, &plan);
    const bool few_and_large =
        batch->count < 4 * (int64_t)ctx->threads && plan.cost >= 8 * GEMM_TASK_COST;
    if (few_and_large || count_slices(&plan, &first) > 1) {
        for (int64_t i = 0; i < batch->count; i++) {
            const rush_product p = rush_product_at(batch, i);
            RUSH_TRY(rush_cpu_gemm(ctx, &p));
        }
        return RUSH_OK;
    }
    shared_batch shared = {ctx, batch, rush_gemm_is_small(&batch->first) ? NULL : &plan, NULL};
    const int64_t grain = (int64_t)(GEMM_TASK_COST / (plan.cost + 20)) + 1;
    if (shared.plan)
        RUSH_TRY(
            take_workspaces(ctx, &plan, rush_divide_up(batch->count, grain), &shared.workspaces));
    rush_parallel_for(ctx, batch->count, grain, multiply_items, &shared);
    return RUSH_OK;
}

rush_status rush_cpu_gemm_batch(rush_context *ctx, const rush_product_batch *batch) {
    return batch->count > 1 ? multiply_several(ctx, batch) : rush_cpu_gemm(ctx, &batch->first);
}
