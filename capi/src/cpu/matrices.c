#include "cpu/matrices.h"

#include "core/threads.h"
#include "cpu/copy.h"
#include "cpu/simd/vector.h"

/* The elements that are worth a thread. */
#define MATRICES_GRAIN 32768
/* A transposing copy works on this many lines at once. */
#define MATRICES_BAND 16

/* One matrix as `lines` of `length` elements, where a line is a row or a column, whichever is
 * denser in memory. Steps count elements. */
typedef struct matrix_lines {
    char *data;
    int64_t lines, length, line_step, step;
} matrix_lines;

static bool columns_are_denser(const rush_tensor *t) {
    return rush_columns(t) == 1 ||
           (rush_rows(t) > 1 && rush_abs64(rush_row_stride(t)) < rush_abs64(rush_column_stride(t)));
}

static matrix_lines lines_of(const rush_tensor *t, int64_t index, bool by_columns) {
    const int32_t across = t->rank - 2 + by_columns, along = t->rank - 1 - by_columns;
    return (matrix_lines){rush_matrix_at(t, index), t->shape[across], t->shape[along],
                          t->strides[across], t->strides[along]};
}

/* One of the jobs below, on a batch and then on one of its matrices. */
typedef struct matrices_job {
    const rush_context *ctx;
    const rush_tensor *a, *copy;
    int32_t *outcomes;
    void *scales;
    bool by_columns;
    /* Whether a line is read before its diagonal element, and after it. */
    bool before, after;
    bool hermitian;

    matrix_lines from, to;
    double scale;
    rush_shared_largest largest;
} matrices_job;

static void choose_lines(matrices_job *job, const rush_tensor *t, rush_matrix_part part) {
    const bool lower = part == RUSH_PART_LOWER || part == RUSH_PART_HERMITIAN_LOWER;
    job->by_columns = columns_are_denser(t);
    job->before = part == RUSH_PART_ALL || lower != job->by_columns;
    job->after = part == RUSH_PART_ALL || lower == job->by_columns;
    job->hermitian = part == RUSH_PART_HERMITIAN_LOWER || part == RUSH_PART_HERMITIAN_UPPER;
}

static int64_t matrices_grain(int64_t elements_each) {
    return MATRICES_GRAIN / (elements_each + 16) + 1;
}

typedef struct signs_job {
    const rush_context *ctx;
    const rush_tensor *vectors, *partners;
    void *phases;
} signs_job;

/* Multiplies each line of a matrix, or each place in its lines, by one of `phases`. */
typedef struct phases_job {
    matrix_lines matrix;
    void *phases;
    bool one_a_line;
} phases_job;

typedef struct unscale_job {
    rush_tensor *t;
    const rush_tensor *scales;
    int64_t numbers_each;
    bool square_root;
} unscale_job;

#define RUSH_TEMPLATE "cpu/matrices_runs.inc"
#define RUSH_TEMPLATE_TYPES RUSH_TYPES_F32_F64
#include "cpu/simd/instantiate.h"

double rush_cpu_largest_in_run(int simd, rush_dtype dtype, const void *x, int64_t count) {
    static float (*const in_f32[])(const float *, int64_t) = RUSH_SIMD_VARIANTS(largest_in_run_f32);
    static double (*const in_f64[])(const double *, int64_t) =
        RUSH_SIMD_VARIANTS(largest_in_run_f64);
    count *= rush_dtype_is_complex(dtype) ? 2 : 1;
    return rush_dtype_real(dtype) == RUSH_F32 ? in_f32[simd](x, count) : in_f64[simd](x, count);
}

double rush_cpu_scale_for(rush_dtype dtype, double largest) {
    if (!isfinite(largest) || largest == 0)
        return 1;
    const int exponent =
        ilogb(fmax(largest, rush_dtype_real(dtype) == RUSH_F32 ? FLT_MIN : DBL_MIN));
    return ldexp(1, -(exponent - (exponent & 1)));
}

#define RUSH_TEMPLATE "cpu/matrices.inc"
#define RUSH_TEMPLATE_TYPES RUSH_TYPES_LINALG
#include "cpu/simd/each_type.h"

rush_status rush_cpu_scan_matrices(rush_context *ctx, const rush_tensor *a, rush_matrix_part part,
                                   rush_tensor *outcomes, rush_tensor *scales) {
    static const rush_range_fn scan[] = RUSH_LINALG_VARIANTS(scan_matrices);
    matrices_job job = {.ctx = ctx,
                        .a = a,
                        .outcomes = (int32_t *)outcomes->data,
                        .scales = scales ? scales->data : NULL};
    choose_lines(&job, a, part);
    rush_parallel_for(ctx, outcomes->count, matrices_grain(rush_rows(a) * rush_columns(a)),
                      scan[rush_linalg_index(a->dtype)], &job);
    return RUSH_OK;
}

rush_status rush_cpu_working_copy(rush_context *ctx, const rush_tensor *a, rush_matrix_part part,
                                  const rush_tensor *outcomes, const rush_tensor *scales,
                                  rush_tensor *copy) {
    static const rush_range_fn copy_all[] = RUSH_LINALG_VARIANTS(copy_matrices);
    if (a->count == 0)
        return RUSH_OK;
    matrices_job job = {.ctx = ctx,
                        .a = a,
                        .copy = copy,
                        .outcomes = (int32_t *)outcomes->data,
                        .scales = scales ? scales->data : NULL};
    choose_lines(&job, copy, part);
    rush_parallel_for(ctx, outcomes->count, matrices_grain(rush_rows(a) * rush_columns(a)),
                      copy_all[rush_linalg_index(a->dtype)], &job);
    return RUSH_OK;
}

rush_status rush_cpu_unscale(rush_context *ctx, rush_tensor *t, const rush_tensor *scales,
                             bool square_root) {
    if (t->count == 0)
        return RUSH_OK;
    const int64_t parts = rush_dtype_is_complex(t->dtype) ? 2 : 1;
    unscale_job job = {t, scales, t->count / scales->count * parts, square_root};
    rush_parallel_for(ctx, scales->count, matrices_grain(job.numbers_each),
                      scales->dtype == RUSH_F32 ? unscale_items_f32 : unscale_items_f64, &job);
    return RUSH_OK;
}

rush_status rush_cpu_fix_signs(rush_context *ctx, rush_tensor *vectors, rush_tensor *partners) {
    static const rush_range_fn fix[] = RUSH_LINALG_VARIANTS(fix_signs);
    if (vectors->count == 0)
        return RUSH_OK;
    signs_job job = {ctx, vectors, partners && partners->count ? partners : NULL, NULL};
    const int64_t count = rush_matrix_count(vectors);
    if (job.partners)
        RUSH_TRY(rush_scratch(ctx, rush_min64(count, ctx->threads) > 1 ? ctx->threads : 1,
                              rush_rows(vectors) * rush_element_size(vectors->dtype), &job.phases));
    rush_parallel_for(ctx, count, matrices_grain(vectors->count / count * 4),
                      fix[rush_linalg_index(vectors->dtype)], &job);
    return RUSH_OK;
}

rush_status rush_cpu_first_failure(const rush_tensor *outcomes, int64_t *index, int32_t *outcome) {
    const int32_t *all = (const int32_t *)outcomes->data;
    /* Threads fall asleep during a slow search of a long batch, so memcmp rules failures out. */
    const bool all_alike =
        outcomes->count > 1 && !memcmp(all, all + 1, (size_t)(outcomes->count - 1) * sizeof *all);
    int64_t first = all_alike && all[0] == RUSH_OK ? outcomes->count : 0;
    while (first < outcomes->count && all[first] == RUSH_OK)
        first++;
    *index = first;
    *outcome = first < outcomes->count ? all[first] : RUSH_OK;
    return RUSH_OK;
}

rush_status rush_cpu_fill_failures(const rush_tensor *outcomes, rush_tensor *result,
                                   const rush_element *filler) {
    const int64_t each = result->count / outcomes->count, size = rush_element_size(result->dtype);
    for (int64_t index = 0; index < outcomes->count; index++)
        if (((const int32_t *)outcomes->data)[index] != RUSH_OK)
            rush_cpu_copy_row(result->data + index * each * size, size, (const char *)filler, 0,
                              each, size);
    return RUSH_OK;
}

rush_status rush_cpu_drop_pivots(rush_tensor *outcomes) {
    int32_t *all = (int32_t *)outcomes->data;
    for (int64_t index = 0; index < outcomes->count; index++)
        all[index] = rush_outcome_status(all[index]);
    return RUSH_OK;
}
