#include "cpu/factor/factor.h"

#include "core/threads.h"
#include "cpu/factor/small.h"
#include "cpu/factor/triangular.h"

typedef struct system_check {
    const rush_system *system;
    int32_t *outcomes;
} system_check;

static void check_systems(void *user, int64_t begin, int64_t end, int worker) {
    const system_check *check = user;
    const rush_tensor *factors = check->system->factors, *pivots = check->system->pivots;
    const int64_t n = rush_rows(factors);
    (void)worker;
    for (int64_t index = begin; index < end; index++) {
        const rush_submatrix a = rush_submatrix_in(factors, index);
        const int32_t *list = pivots ? (const int32_t *)rush_matrix_at(pivots, index) : NULL;
        int32_t *outcome = &check->outcomes[index];
        for (int64_t i = 0; i < n && *outcome == RUSH_OK; i++) {
            const int32_t pivot = list ? list[i * rush_row_stride(pivots)] : 0;
            if (rush_is_zero_pivot(a, i))
                *outcome = rush_outcome(RUSH_ERR_SINGULAR, i);
            else if (pivot < 0 || pivot >= n)
                *outcome = rush_outcome(RUSH_ERR_INDEX, i);
        }
    }
}

rush_status rush_cpu_check_system(rush_context *ctx, const rush_system *system,
                                  rush_tensor *outcomes) {
    system_check check = {system, (int32_t *)outcomes->data};
    rush_parallel_for(ctx, outcomes->count, 4096 / rush_rows(system->factors) + 1, check_systems,
                      &check);
    return RUSH_OK;
}

static void find_pivot_lists(const rush_tensor *pivots, int64_t first, int count,
                             const int32_t **lists) {
    int64_t stride;
    const bool regular = rush_matrix_stride(pivots, &stride);
    for (int i = 0; i < count; i++)
        lists[i] = regular ? (const int32_t *)pivots->data + (first + i) * stride
                           : (const int32_t *)rush_matrix_at(pivots, first + i);
}

#define RUSH_TEMPLATE "cpu/factor/solve_lanes.inc"
#define RUSH_TEMPLATE_TYPES RUSH_TYPES_LINALG
#include "cpu/simd/instantiate.h"

static rush_status substitute_small(rush_context *ctx, const rush_system *system,
                                    const rush_tensor *b, rush_tensor *x) {
    static const rush_small_kernel kernels[][RUSH_SIMD_LEVELS] =
        RUSH_LINALG_SIMD_VARIANTS(solve_in_lanes);
    const int64_t n = rush_rows(x), k = rush_columns(x);
    const rush_small_job job = {.kernel = kernels[rush_linalg_index(x->dtype)][ctx->simd],
                                .inputs = {rush_small_matrices(ctx, system->factors, 0, n, 1),
                                           rush_small_matrices(ctx, b, n * n, k, 1)},
                                .outputs = {rush_small_matrices(ctx, x, n * n, k, 1)},
                                .packs = n * (n + k),
                                .rows = n,
                                .columns = k,
                                .system = system};
    return rush_small_run(ctx, &job);
}

static void apply_exchanges(const rush_system *system, int64_t index, rush_submatrix x) {
    const int32_t *pivots = (const int32_t *)rush_matrix_at(system->pivots, index);
    for (int64_t done = 0; done < x.rows; done++) {
        const int64_t i = system->exchanges_last ? x.rows - 1 - done : done;
        const int32_t pivot = pivots[i * rush_row_stride(system->pivots)];
        if (pivot >= 0 && pivot < x.rows)
            rush_exchange_rows(x, i, pivot);
    }
}

static void apply_sweep(rush_crew *crew, rush_submatrix a, rush_sweep sweep, bool upper,
                        rush_submatrix x) {
    if (sweep.present)
        rush_solve_triangle(crew, sweep.adjoint ? rush_adjoint_of(a) : a, upper, sweep.unit, x);
}

/* Columns are independent, so an item is a slice of those of one system. */
typedef struct substitution_job {
    const rush_system *system;
    const rush_tensor *b, *x;
    int64_t slices, slice_width;
    /* Whether a slice is solved in scratch space. */
    bool apart;
} substitution_job;

static void substitute_slice(void *user, int64_t item, rush_crew *crew) {
    const substitution_job *job = user;
    const rush_system *system = job->system;
    const int64_t index = item / job->slices, first = item % job->slices * job->slice_width;
    const int64_t width = rush_min64(job->slice_width, rush_columns(job->x) - first);
    const rush_submatrix a = rush_submatrix_in(system->factors, index);
    const rush_submatrix result = rush_columns_of(rush_submatrix_in(job->x, index), first, width);
    /* Threads that worked on parts of the same rows would keep fetching each other's. */
    const rush_submatrix x =
        job->apart ? rush_submatrix_of(result.dtype, crew->scratch + RUSH_TRIANGLE_SCRATCH_BYTES,
                                       result.rows, width)
                   : result;
    if (job->b) {
        rush_submatrix_copy(x, rush_columns_of(rush_submatrix_in(job->b, index), first, width), 1);
    } else {
        rush_submatrix_zero(rush_rows_of(x, 0, first));
        rush_submatrix_identity(rush_part_from(x, first, 0));
    }
    if (system->pivots && !system->exchanges_last)
        apply_exchanges(system, index, x);
    apply_sweep(crew, a, system->lower, false, x);
    apply_sweep(crew, a, system->upper, true, x);
    if (system->pivots && system->exchanges_last)
        apply_exchanges(system, index, x);
    if (job->apart)
        rush_submatrix_copy(result, x, 1);
}

rush_status rush_cpu_substitute(rush_context *ctx, const rush_system *system, const rush_tensor *b,
                                rush_tensor *x) {
    const int64_t n = rush_rows(x), k = rush_columns(x);
    if (rush_suits_lanes(x, n * rush_max64(n, k), 16, 256))
        return substitute_small(ctx, system, b, x);

    /* Equal slices of up to 256 columns, and one for each thread if they are worth it. */
    const int64_t count = rush_matrix_count(x);
    const int64_t for_threads =
        n >= 32 ? rush_min64(rush_divide_up(ctx->threads, count), k / 32) : 1;
    const int64_t slices = rush_max64(rush_divide_up(k, 256), for_threads);
    substitution_job job = {system, b, x,
                            .slice_width = rush_round_up(rush_divide_up(k, slices), 16)};
    job.slices = rush_divide_up(k, job.slice_width);
    job.apart = job.slices > 1 && n >= 32;
    const rush_crew_plan plan = {
        .count = count * job.slices,
        .dtype = x->dtype,
        .extent = rush_max64(n, rush_min64(k, job.slice_width)),
        .cost = (double)n * (double)n * (double)rush_min64(k + 8, job.slice_width),
        .scratch_bytes = RUSH_TRIANGLE_SCRATCH_BYTES +
                         (job.apart ? rush_carved_bytes(x->dtype, n, job.slice_width) : 0)};
    return rush_crew_run(ctx, &plan, substitute_slice, &job);
}
