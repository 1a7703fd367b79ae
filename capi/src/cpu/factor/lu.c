/* No matrix is scaled first: elimination squares nothing, and scaling could flush a small row to
 * zero. A zero pivot fills what follows it with NaN, which is of no concern: the matrix has failed.
 */
#include "cpu/factor/factor.h"

#include "cpu/blas.h"
#include "cpu/factor/panel.h"
#include "cpu/factor/screen.h"
#include "cpu/factor/small.h"
#include "cpu/factor/triangular.h"

/* The orders from which threads share a matrix, and from which LAPACK takes it. */
#define LU_SHARED_ORDER 320
#define LU_LAPACK_ORDER 1536
/* The columns at which recursion ends. */
#define LU_BASE 16
/* The largest order of a lone system that is solved without vectors. */
#define LU_SCALAR_ORDER 20

#define RUSH_TEMPLATE "cpu/factor/lu_lanes.inc"
#define RUSH_TEMPLATE_TYPES RUSH_TYPES_LINALG
#include "cpu/simd/instantiate.h"

#define RUSH_TEMPLATE "cpu/factor/lu.inc"
#define RUSH_TEMPLATE_TYPES RUSH_TYPES_LINALG
#include "cpu/simd/each_type.h"

static const rush_small_kernel lu_lane_kernels[][RUSH_SIMD_LEVELS] =
    RUSH_LINALG_SIMD_VARIANTS(lu_in_lanes);

static bool is_one_small_system(const rush_tensor *x) {
    return x->count == rush_rows(x) && x->count <= LU_SCALAR_ORDER;
}

bool rush_cpu_solves_at_once(const rush_tensor *x) {
    return is_one_small_system(x) ||
           rush_suits_lanes(x, rush_rows(x) * rush_max64(rush_rows(x), rush_columns(x)), 64, 1024);
}

rush_status rush_cpu_solve_at_once(rush_context *ctx, const rush_tensor *a, const rush_tensor *b,
                                   rush_tensor *x, rush_tensor *outcomes) {
    static int32_t (*const scalar[])(const rush_context *, const rush_submatrix *,
                                     const rush_submatrix *, void *) =
        RUSH_LINALG_VARIANTS(solve_one_small);
    if (b && is_one_small_system(x)) {
        const rush_submatrix matrix = rush_submatrix_in(a, 0), column = rush_submatrix_in(b, 0);
        *(int32_t *)outcomes->data =
            scalar[rush_linalg_index(a->dtype)](ctx, &matrix, &column, x->data);
        return RUSH_OK;
    }
    const int64_t n = rush_rows(x), width = n + rush_columns(x);
    const rush_small_job job = {.kernel = lu_lane_kernels[rush_linalg_index(a->dtype)][ctx->simd],
                                .inputs = {rush_small_matrices(ctx, a, 0, width, 1),
                                           rush_small_matrices(ctx, b, n, width, 1)},
                                .outputs = {rush_small_matrices(ctx, x, n, width, 1)},
                                .packs = n * width,
                                .rows = n,
                                .columns = n,
                                .other_columns = rush_columns(x),
                                .outcomes = (int32_t *)outcomes->data};
    return rush_small_run(ctx, &job);
}

static rush_status lu_of_small(rush_context *ctx, const rush_tensor *a, rush_tensor *lu,
                               rush_tensor *pivots, rush_tensor *outcomes) {
    const int64_t m = rush_rows(a), n = rush_columns(a);
    const rush_small_job job = {.kernel = lu_lane_kernels[rush_linalg_index(a->dtype)][ctx->simd],
                                .inputs = {rush_small_matrices(ctx, a, 0, n, 1)},
                                .outputs = {rush_small_matrices(ctx, lu, 0, n, 1)},
                                .packs = m * n,
                                .rows = m,
                                .columns = n,
                                .outcomes = (int32_t *)outcomes->data,
                                .pivots = (int32_t *)pivots->data};
    return rush_small_run(ctx, &job);
}

/* Factors `count` columns of `a` from (first, first) on, recursively (Toledo, 1997). Rows are
 * adjacent in memory, so each exchange is made at once across the whole matrix. */
static void lu_of_columns(rush_crew *crew, rush_submatrix a, int64_t first, int64_t count,
                          int32_t *pivots) {
    static void (*const factorers[])(const rush_panel_kernels *, const rush_submatrix *,
                                     int32_t *) = RUSH_LINALG_VARIANTS(lu_of_panel);
    const rush_submatrix block = rush_part(a, first, first, a.rows - first, count);
    if (count <= LU_BASE) {
        const rush_submatrix panel = rush_pack_columns(block, crew->scratch);
        factorers[rush_linalg_index(a.dtype)](rush_panel_kernels_for(crew, a.dtype), &panel,
                                              pivots + first);
        for (int64_t i = first; i < first + count; i++) {
            pivots[i] += (int32_t)first;
            if (a.columns > count)
                rush_exchange_rows(a, i, pivots[i]);
        }
        rush_submatrix_copy(block, panel, 1);
        return;
    }
    const int64_t cut = rush_triangle_cut(count);
    const rush_submatrix side = rush_part(block, 0, cut, cut, count - cut);
    lu_of_columns(crew, a, first, cut, pivots);
    rush_solve_triangle(crew, rush_part(block, 0, 0, cut, cut), false, true, side);
    rush_crew_multiply(crew, -1, rush_part(block, cut, 0, block.rows - cut, cut), side, 1,
                       rush_part_from(block, cut, cut));
    lu_of_columns(crew, a, first + cut, count - cut, pivots);
}

static int64_t lu_scratch_bytes(rush_submatrix a) {
    return rush_max64(rush_min64(a.columns, LU_BASE) * rush_padded_line_bytes(a.dtype, a.rows),
                      RUSH_TRIANGLE_SCRATCH_BYTES);
}

/* Bringing the rest of a matrix up to date with a panel of `width` columns that has been factored.
 * `next_width` is that of the next panel, which may be 0. */
typedef struct lu_step {
    rush_submatrix a;
    int32_t *pivots;
    int64_t first, width, next_width, slice_width;
} lu_step;

/* Its exchanges reach only its own columns. */
static void lu_of_lone_panel(rush_crew *crew, const lu_step *step, int64_t first, int64_t width) {
    lu_of_columns(crew, rush_part(step->a, first, first, step->a.rows - first, width), 0, width,
                  step->pivots + first);
    for (int64_t i = first; i < first + width; i++)
        step->pivots[i] += (int32_t)first;
}

/* Each task has a slice of columns. The first has the next panel, and goes on to factor it while
 * other threads work on the rest. The second has those on the left, which only exchange rows. */
static void lu_task(void *user, int64_t task, rush_crew *crew) {
    const lu_step *step = user;
    const rush_submatrix a = step->a;
    const int64_t first = step->first, next = first + step->width;
    const int64_t column = task == 0   ? next
                           : task == 1 ? 0
                                       : next + step->next_width + (task - 2) * step->slice_width;
    const int64_t width = task == 0   ? step->next_width
                          : task == 1 ? first
                                      : rush_min64(step->slice_width, a.columns - column);
    if (width == 0)
        return;
    const rush_submatrix slice = rush_columns_of(a, column, width);
    for (int64_t i = first; i < next; i++)
        rush_exchange_rows(slice, i, step->pivots[i]);
    if (task == 1)
        return;
    const rush_submatrix side = rush_rows_of(slice, first, step->width);
    rush_solve_triangle(crew, rush_part(a, first, first, step->width, step->width), false, true,
                        side);
    rush_crew_multiply(crew, -1, rush_part(a, next, first, a.rows - next, step->width), side, 1,
                       rush_part_from(slice, next, 0));
    if (task == 0)
        lu_of_lone_panel(crew, step, next, width);
}

/* For several threads, which recursion would leave idle during each panel. */
static void lu_in_steps(rush_crew *crew, rush_submatrix a, int32_t *pivots) {
    const int64_t k = rush_min64(a.rows, a.columns), block = k < 512 ? 32 : k < 1500 ? 64 : 128;
    lu_step step = {a, pivots, 0, block, 0, 0};
    rush_crew_plan plan = {.dtype = a.dtype,
                           .extent = rush_max64(a.rows, a.columns),
                           .scratch_bytes = lu_scratch_bytes(a)};
    lu_of_lone_panel(crew, &step, 0, block);
    for (; step.width > 0; step.first += step.width, step.width = step.next_width) {
        step.next_width = rush_min64(block, k - step.first - step.width);
        const int64_t rest = a.columns - step.first - step.width - step.next_width;
        step.slice_width = rush_crew_slice_width(crew, rest);
        plan.count = 2 + rush_divide_up(rest, step.slice_width);
        rush_crew_share(crew, &plan, lu_task, &step);
    }
}

/* False if `a` is not finite, or a pivot is zero or subnormal. OpenBLAS multiplies by reciprocals,
 * which then overflow. */
static bool lu_by_lapack(const rush_blas *blas, const rush_crew *crew, rush_submatrix a,
                         rush_submatrix lu, int32_t *pivots) {
    char *scratch = crew->scratch;
    const rush_submatrix turned = rush_transpose_of(a);
    const rush_submatrix by_columns =
        rush_transpose_of(rush_submatrix_of(a.dtype, scratch, a.columns, a.rows));
    const rush_blas_int m = (rush_blas_int)a.rows, n = (rush_blas_int)a.columns;
    rush_blas_int info = 0;
    if (!isfinite(rush_screened_copy(crew->ctx, scratch, m, &turned, RUSH_PART_ALL)))
        return false;
    rush_blas_enter();
    rush_lapack_for(blas, a.dtype)->getrf(&m, &n, scratch, &m, pivots, &info);
    rush_blas_leave();

    const double least = rush_dtype_real(a.dtype) == RUSH_F32 ? FLT_MIN : DBL_MIN;
    for (int64_t i = 0; i < rush_min64(m, n); i++) {
        const double size = rush_c128_abs(rush_submatrix_get(by_columns, i, i));
        if (!(size >= least && size <= 1 / least))
            return false;
        pivots[i]--;
    }
    rush_submatrix_copy(lu, by_columns, 1);
    return true;
}

typedef struct lu_job {
    const rush_tensor *a, *lu;
    int32_t *pivots, *outcomes;
    const rush_blas *blas;
    bool shared;
} lu_job;

static void lu_of_one(void *user, int64_t index, rush_crew *crew) {
    const lu_job *job = user;
    const rush_submatrix a = rush_submatrix_in(job->a, index);
    const rush_submatrix lu = rush_submatrix_in(job->lu, index);
    const int64_t k = rush_min64(a.rows, a.columns);
    int32_t *pivots = job->pivots + index * k;
    job->outcomes[index] = RUSH_OK;
    if (job->blas && lu_by_lapack(job->blas, crew, a, lu, pivots))
        return;
    if (!isfinite(rush_screened_copy(crew->ctx, lu.data, a.columns, &a, RUSH_PART_ALL))) {
        job->outcomes[index] = RUSH_ERR_NOT_FINITE;
        rush_submatrix_identity(lu);
        memset(pivots, 0, (size_t)k * sizeof *pivots);
        return;
    }

    if (job->shared) {
        lu_in_steps(crew, lu, pivots);
    } else {
        lu_of_columns(crew, lu, 0, k, pivots);
        if (a.columns > k)
            rush_solve_triangle(crew, rush_columns_of(lu, 0, k), false, true,
                                rush_part_from(lu, 0, k));
    }
    for (int64_t i = 0; i < k && job->outcomes[index] == RUSH_OK; i++)
        if (rush_is_zero_pivot(lu, i))
            job->outcomes[index] = rush_outcome(RUSH_ERR_SINGULAR, i);
}

rush_status rush_cpu_lu(rush_context *ctx, const rush_tensor *a, rush_tensor *lu,
                        rush_tensor *pivots, rush_tensor *outcomes) {
    const int64_t m = rush_rows(a), n = rush_columns(a), k = rush_min64(m, n);
    if (rush_suits_lanes(a, m * n, 64, 1024))
        return lu_of_small(ctx, a, lu, pivots, outcomes);

    const bool large = k >= LU_LAPACK_ORDER && rush_blas_fits(m, n) &&
                       !rush_occupies_threads(ctx, outcomes->count);
    lu_job job = {a,
                  lu,
                  (int32_t *)pivots->data,
                  (int32_t *)outcomes->data,
                  large ? rush_blas_get() : NULL,
                  k >= LU_SHARED_ORDER && outcomes->count < ctx->threads};
    const rush_crew_plan plan = {.count = outcomes->count,
                                 .dtype = a->dtype,
                                 .extent = rush_max64(m, n),
                                 .cost = (double)m * (double)n * (double)k / 3,
                                 .scratch_bytes =
                                     rush_max64(lu_scratch_bytes(rush_submatrix_in(a, 0)),
                                                job.blas ? rush_carved_bytes(a->dtype, m, n) : 0),
                                 .caller_only = job.shared || job.blas,
                                 /* The products of a long matrix are worth sharing even so. */
                                 .workers_only = rush_max64(m, n) < LU_SHARED_ORDER};
    return rush_crew_run(ctx, &plan, lu_of_one, &job);
}
