/* Everything here finds an upper factor. The lower one is the transpose of the upper factor of the
 * transpose, which takes only an exchange of strides. */
#include "cpu/factor/factor.h"

#include "cpu/blas.h"
#include "cpu/factor/panel.h"
#include "cpu/factor/screen.h"
#include "cpu/factor/small.h"
#include "cpu/factor/triangular.h"

/* The largest order that is factored on scalars. */
#define CHOLESKY_SCALAR_ORDER 16
/* The order from which LAPACK takes a matrix. */
#define CHOLESKY_LAPACK_ORDER 1536

/* Each method gives the number of pivots that were positive, or this. */
#define CHOLESKY_NOT_FINITE (-1)

static rush_matrix_part cholesky_part(bool upper) {
    return upper ? RUSH_PART_HERMITIAN_UPPER : RUSH_PART_HERMITIAN_LOWER;
}

/* The largest order that is factored without blocks. */
static int64_t cholesky_unblocked_order(rush_dtype dtype) {
    return dtype == RUSH_F32 ? 128 : 80;
}

/* The order from which threads share a matrix: sooner where an element costs more. */
static int64_t cholesky_shared_order(rush_dtype dtype) {
    return dtype == RUSH_F32 ? 224 : dtype == RUSH_C128 ? 128 : 160;
}

#define RUSH_TEMPLATE "cpu/factor/cholesky.inc"
#define RUSH_TEMPLATE_TYPES RUSH_TYPES_LINALG
#include "cpu/simd/each_type.h"

#define RUSH_TEMPLATE "cpu/factor/cholesky_lanes.inc"
#define RUSH_TEMPLATE_TYPES RUSH_TYPES_LINALG
#include "cpu/simd/instantiate.h"

static rush_status cholesky_of_small(rush_context *ctx, const rush_tensor *a, bool upper,
                                     rush_tensor *factor, rush_tensor *outcomes) {
    static const rush_small_kernel kernels[][RUSH_SIMD_LEVELS] =
        RUSH_LINALG_SIMD_VARIANTS(cholesky_in_lanes);
    const int64_t n = rush_rows(a), row_step = upper ? n : 1, column_step = upper ? 1 : n;
    const rush_small_job job = {
        .kernel = kernels[rush_linalg_index(a->dtype)][ctx->simd],
        .inputs = {rush_small_matrices(ctx, a, 0, row_step, column_step)},
        .outputs = {rush_small_matrices(ctx, factor, 0, row_step, column_step)},
        .packs = n * n,
        .rows = n,
        .outcomes = (int32_t *)outcomes->data};
    return rush_small_run(ctx, &job);
}

static int32_t cholesky_outcome(int64_t positive, int64_t n) {
    return positive == n ? RUSH_OK
           : positive == CHOLESKY_NOT_FINITE
               ? RUSH_ERR_NOT_FINITE
               : rush_outcome(RUSH_ERR_NOT_POSITIVE_DEFINITE, positive);
}

/* Reads the upper triangle of `a`, and writes all of `factor`. In place, `a` is a block of a matrix
 * that has been screened, so a number that is not finite came from a bad pivot. */
static int64_t cholesky_unblocked(const rush_crew *crew, rush_submatrix a, rush_submatrix factor) {
    static int64_t (*const typed[])(const rush_panel_kernels *, void *, int64_t, int64_t) =
        RUSH_LINALG_VARIANTS(cholesky_of_rows);
    const int64_t n = a.rows, stride = rush_padded_line_length(a.dtype, n);
    const double largest =
        rush_screened_copy(crew->ctx, crew->scratch, stride, &a, RUSH_PART_HERMITIAN_UPPER);
    if (!isfinite(largest) && a.data != factor.data)
        return CHOLESKY_NOT_FINITE;
    const int64_t positive = typed[rush_linalg_index(a.dtype)](
        rush_panel_kernels_for(crew, a.dtype), crew->scratch, n, stride);
    rush_submatrix_copy(factor, (rush_submatrix){crew->scratch, n, n, stride, 1, a.dtype, false},
                        1);
    return positive;
}

/* One block row, which starts at (first, first) with a corner that has been factored. */
typedef struct cholesky_step {
    rush_submatrix u;
    int64_t first, block, slice_width;
    /* In the next corner. */
    int64_t positive;
} cholesky_step;

/* Takes from a block of `u` the products of the rows above it. */
static void subtract_rows_above(rush_crew *crew, rush_submatrix u, int64_t above, int64_t row,
                                int64_t column, int64_t rows, int64_t columns) {
    if (above > 0)
        rush_crew_multiply(crew, -1, rush_adjoint_of(rush_part(u, 0, row, above, rows)),
                           rush_part(u, 0, column, above, columns), 1,
                           rush_part(u, row, column, rows, columns));
}

/* Each task finishes a slice of the block row. The first has the columns of the next corner, and
 * goes on to factor that while other threads work on the rest. */
static void cholesky_task(void *user, int64_t task, rush_crew *crew) {
    cholesky_step *step = user;
    const rush_submatrix u = step->u;
    const int64_t first = step->first, block = step->block, next = first + block;
    const int64_t column = task == 0 ? next : next + block + (task - 1) * step->slice_width;
    const int64_t width = rush_min64(task == 0 ? block : step->slice_width, u.columns - column);
    subtract_rows_above(crew, u, first, first, column, block, width);
    rush_solve_triangle(crew, rush_adjoint_of(rush_part(u, first, first, block, block)), false,
                        false, rush_part(u, first, column, block, width));
    if (task > 0)
        return;
    /* In two bands, to skip much of what is below the diagonal. */
    const int64_t top = rush_min64(width, block / 2), bottom = width - top;
    subtract_rows_above(crew, u, next, next, next, top, width);
    subtract_rows_above(crew, u, next, next + top, next + top, bottom, bottom);
    const rush_submatrix corner = rush_part(u, next, next, width, width);
    step->positive = next + cholesky_unblocked(crew, corner, corner);
}

static int64_t cholesky_scratch_bytes(rush_dtype dtype, int64_t n) {
    const int64_t order = rush_min64(n, cholesky_unblocked_order(dtype));
    return rush_max64(n > order ? RUSH_TRIANGLE_SCRATCH_BYTES : 0,
                      order * rush_padded_line_bytes(dtype, order));
}

/* A block row at a time, each from all those above it, so that products are long and write little.
 */
static int64_t cholesky_blocked(rush_crew *crew, rush_submatrix u) {
    const int64_t n = u.rows, block = n < 512 ? 32 : 64;
    const rush_submatrix corner = rush_part(u, 0, 0, block, block);
    cholesky_step step = {u, 0, block, 0, cholesky_unblocked(crew, corner, corner)};
    rush_crew_plan plan = {
        .dtype = u.dtype, .extent = n, .scratch_bytes = cholesky_scratch_bytes(u.dtype, n)};
    for (; step.positive == step.first + block && step.positive < n; step.first += block) {
        const int64_t rest = rush_max64(n - step.first - 2 * block, 0);
        step.slice_width = rush_crew_slice_width(crew, rest);
        plan.count = 1 + rush_divide_up(rest, step.slice_width);
        rush_crew_share(crew, &plan, cholesky_task, &step);
    }
    return step.positive;
}

static int64_t cholesky_by_lapack(const rush_blas *blas, rush_submatrix a, bool upper) {
    const rush_blas_int n = (rush_blas_int)a.rows;
    rush_blas_int info = 0;
    rush_blas_enter();
    rush_lapack_for(blas, a.dtype)->potrf(upper ? "L" : "U", &n, a.data, &n, &info, 1);
    rush_blas_leave();
    /* OpenBLAS lets a NaN pivot pass, which overflow in an indefinite matrix can make. */
    const int64_t accepted = info > 0 ? info - 1 : n;
    int64_t positive = 0;
    while (positive < accepted && rush_submatrix_get(a, positive, positive).re > 0)
        positive++;
    return positive;
}

typedef struct cholesky_job {
    const rush_tensor *a, *factor;
    int32_t *outcomes;
    bool upper;
    const rush_blas *blas;
} cholesky_job;

static int64_t cholesky_on_scalars(const rush_submatrix *a, bool upper, void *factor) {
    static int64_t (*const typed[])(const rush_submatrix *, bool, void *) =
        RUSH_LINALG_VARIANTS(cholesky_of_scalars);
    return typed[rush_linalg_index(a->dtype)](a, upper, factor);
}

static void cholesky_of_one(void *user, int64_t index, rush_crew *crew) {
    const cholesky_job *job = user;
    const rush_submatrix a = rush_submatrix_in(job->a, index);
    const rush_submatrix factor = rush_submatrix_in(job->factor, index);
    const rush_submatrix u = job->upper ? factor : rush_transpose_of(factor);
    int64_t positive = CHOLESKY_NOT_FINITE;
    if (a.rows <= CHOLESKY_SCALAR_ORDER)
        positive = cholesky_on_scalars(&a, job->upper, factor.data);
    else if (a.rows <= cholesky_unblocked_order(a.dtype))
        positive = cholesky_unblocked(crew, job->upper ? a : rush_transpose_of(a), u);
    else if (isfinite(
                 rush_screened_copy(crew->ctx, factor.data, a.rows, &a, cholesky_part(job->upper))))
        positive = job->blas ? cholesky_by_lapack(job->blas, factor, job->upper)
                             : cholesky_blocked(crew, u);
    job->outcomes[index] = cholesky_outcome(positive, a.rows);
}

static __attribute__((noinline)) rush_status cholesky_of_batch(rush_context *ctx,
                                                               const rush_tensor *a, bool upper,
                                                               rush_tensor *factor,
                                                               rush_tensor *outcomes) {
    const int64_t n = rush_rows(a);
    if (rush_suits_lanes(a, n * n, 0, 1024))
        return cholesky_of_small(ctx, a, upper, factor, outcomes);

    const bool shared = n >= cholesky_shared_order(a->dtype) && outcomes->count < ctx->threads;
    const bool large = n >= CHOLESKY_LAPACK_ORDER && rush_blas_fits(n, n) &&
                       !rush_occupies_threads(ctx, outcomes->count);
    cholesky_job job = {a, factor, (int32_t *)outcomes->data, upper,
                        large ? rush_blas_get() : NULL};
    const rush_crew_plan plan = {.count = outcomes->count,
                                 .dtype = a->dtype,
                                 .extent = n > cholesky_unblocked_order(a->dtype) ? n : 0,
                                 .cost = (double)n * (double)n * (double)n / 6,
                                 .scratch_bytes = cholesky_scratch_bytes(a->dtype, n),
                                 .caller_only = shared || job.blas,
                                 .workers_only = true};
    return rush_crew_run(ctx, &plan, cholesky_of_one, &job);
}

rush_status rush_cpu_cholesky(rush_context *ctx, const rush_tensor *a, bool upper,
                              rush_tensor *factor, rush_tensor *outcomes) {
    if (a->rank > 2 || rush_rows(a) > CHOLESKY_SCALAR_ORDER)
        return cholesky_of_batch(ctx, a, upper, factor, outcomes);
    const rush_submatrix only = rush_submatrix_in(a, 0);
    *(int32_t *)outcomes->data =
        cholesky_outcome(cholesky_on_scalars(&only, upper, factor->data), only.rows);
    return RUSH_OK;
}
