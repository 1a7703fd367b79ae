#include "cpu/factor/factor.h"

#include "core/call.h"
#include "cpu/factor/panel.h"
#include "cpu/factor/screen.h"
#include "cpu/factor/small.h"
#include "cpu/factor/wy.h"
#include "cpu/householder.h"
#include "cpu/matrices.h"

/* Each reflector scales its own column, so a matrix need only be moved away from overflow. Moving
 * it further could make its small columns underflow. */
#define QR_LEAST_SCALE 0x1p-32

#define RUSH_TEMPLATE "cpu/factor/qr_lanes.inc"
#define RUSH_TEMPLATE_TYPES RUSH_TYPES_LINALG
#include "cpu/simd/instantiate.h"

static rush_status qr_of_small(rush_context *ctx, const rush_tensor *a, rush_tensor *q,
                               rush_tensor *r, rush_tensor *outcomes) {
    static const rush_small_kernel kernels[][RUSH_SIMD_LEVELS] =
        RUSH_LINALG_SIMD_VARIANTS(qr_in_lanes);
    const int64_t m = rush_rows(a), n = rush_columns(a), q_columns = q ? rush_columns(q) : 0;
    const int64_t r_offset = m * n + 2 * rush_min64(m, n), q_offset = r_offset + m * n;
    const rush_small_job job = {.kernel = kernels[rush_linalg_index(a->dtype)][ctx->simd],
                                .inputs = {rush_small_matrices(ctx, a, 0, 1, m)},
                                .outputs = {rush_small_matrices(ctx, r, r_offset, 1, m),
                                            rush_small_matrices(ctx, q, q_offset, 1, m)},
                                .packs = q_offset + m * q_columns,
                                .rows = m,
                                .columns = n,
                                .other_columns = q_columns,
                                .outcomes = (int32_t *)outcomes->data};
    return rush_small_run(ctx, &job);
}

typedef struct qr_job {
    const rush_tensor *a, *q, *r, *scales;
    int32_t *outcomes;
    int64_t order, block_width;
} qr_job;

static double tempered_scale(double scale) {
    return scale < QR_LEAST_SCALE ? QR_LEAST_SCALE : scale > 1 / QR_LEAST_SCALE ? scale : 1;
}

static double qr_scale(const qr_job *job, int64_t index) {
    return tempered_scale(rush_get_real(job->a->dtype, job->scales->data, index));
}

static void qr_without_blocks(void *user, int64_t index, rush_crew *crew) {
    const qr_job *job = user;
    const rush_submatrix turned = rush_transpose_of(rush_submatrix_in(job->a, index));
    const rush_dtype dtype = turned.dtype;
    const int64_t stride = rush_padded_line_length(dtype, turned.columns);
    const double largest =
        rush_screened_copy(crew->ctx, crew->scratch, stride, &turned, RUSH_PART_ALL);
    job->outcomes[index] = isfinite(largest) ? RUSH_OK : RUSH_ERR_NOT_FINITE;
    if (!isfinite(largest))
        return;
    const rush_submatrix a = {crew->scratch, turned.columns, turned.rows, 1, stride, dtype, false};
    double unit = 1;
    if (largest < QR_LEAST_SCALE || largest > 1 / QR_LEAST_SCALE) {
        const double scale = tempered_scale(rush_cpu_scale_for(dtype, largest));
        rush_submatrix_copy(a, a, scale);
        unit = 1 / scale;
    }
    const rush_submatrix none = rush_submatrix_of(dtype, NULL, 0, 0);
    const rush_submatrix q = job->q ? rush_submatrix_in(job->q, index) : none;
    const rush_submatrix r = job->r ? rush_submatrix_in(job->r, index) : none;
    rush_qr_unblocked(crew, &a, unit, &q, &r);
}

/* Given its first rows, scaled. */
static void finish_r(const qr_job *job, rush_submatrix r, double scale) {
    const rush_submatrix top = rush_rows_of(r, 0, job->order);
    if (scale != 1)
        rush_submatrix_copy(top, top, 1 / scale);
    rush_submatrix_zero(rush_part_from(r, job->order, 0));
}

static void qr_of_one(void *user, int64_t index, rush_crew *crew) {
    const qr_job *job = user;
    if (job->outcomes[index] != RUSH_OK)
        return;
    const rush_submatrix a = rush_submatrix_in(job->a, index), r = rush_submatrix_in(job->r, index);
    const int64_t k = job->order;
    const double scale = qr_scale(job, index);
    char *scratch = crew->scratch;
    rush_wy wy;
    wy.v = rush_carve(&scratch, a.dtype, a.rows, a.columns);
    wy.t = rush_carve(&scratch, a.dtype, job->block_width, k);
    wy.negated = (bool *)rush_carve(&scratch, RUSH_BOOL, 1, k).data;

    rush_submatrix_copy(wy.v, a, scale);
    rush_wy_factor(crew, &wy, rush_rows_of(r, 0, k), job->q != NULL, scratch);
    finish_r(job, r, scale);
    if (job->q)
        rush_wy_multiply(crew, &wy, rush_submatrix_of(a.dtype, NULL, k, k), k,
                         rush_submatrix_in(job->q, index), scratch);
}

static rush_status qr_of_tall(rush_context *ctx, const qr_job *job, int64_t index) {
    const rush_submatrix a = rush_submatrix_in(job->a, index), r = rush_submatrix_in(job->r, index);
    const double scale = qr_scale(job, index);
    const rush_mark mark = rush_mark_now(ctx);
    rush_implicit_q *q = NULL;
    RUSH_TRY(rush_cpu_householder_qr(ctx, a.dtype, a.rows, a.columns, a.data, a.row_stride,
                                     a.column_stride, scale, r.data, job->q ? &q : NULL));
    finish_r(job, r, scale);
    if (job->q)
        RUSH_TRY(rush_cpu_multiply_q(ctx, q, NULL, a.columns, rush_columns(job->q) - a.columns,
                                     rush_matrix_at(job->q, index)));
    rush_release_since(ctx, mark, 0, NULL);
    return RUSH_OK;
}

/* Blocks repay their set-up with more than a few columns, and sooner in a real type, whose products
 * need no packing. Beyond the cache, blocks of rows win unless there are very few columns. */
static bool suits_no_blocks(rush_dtype dtype, int64_t rows, int64_t columns) {
    if (columns > RUSH_QR_UNBLOCKED_ORDER)
        return false;
    const int64_t most_bytes = (columns == 1 ? 4096 : columns <= 3 ? 2048 : 256) << 10;
    const int64_t side = rush_dtype_is_complex(dtype) ? RUSH_QR_UNBLOCKED_ORDER : 48;
    return rows * columns * rush_element_size(dtype) <= most_bytes &&
           (columns <= 8 || rows * columns * rush_min64(rows, columns) <= side * side * side);
}

rush_status rush_cpu_qr(rush_context *ctx, const rush_tensor *a, rush_tensor *q, rush_tensor *r,
                        rush_tensor *outcomes) {
    const int64_t m = rush_rows(a), n = rush_columns(a), k = rush_min64(m, n);
    const int64_t widest = rush_max64(n, q ? rush_columns(q) : 0);
    if (rush_suits_lanes(a, m * widest, 0, 1024))
        return qr_of_small(ctx, a, q, r, outcomes);

    const double cost = (double)m * (double)widest * (double)k;
    if (suits_no_blocks(a->dtype, m, widest)) {
        qr_job job = {a, q, r, NULL, (int32_t *)outcomes->data, k, 0};
        const rush_crew_plan plan = {.count = outcomes->count,
                                     .dtype = a->dtype,
                                     .cost = 4 * cost,
                                     .scratch_bytes = widest * rush_padded_line_bytes(a->dtype, m)};
        return rush_crew_run(ctx, &plan, qr_without_blocks, &job);
    }

    rush_tensor *scales;
    RUSH_TRY(rush_new_numbers(ctx, a, rush_dtype_real(a->dtype), &scales));
    RUSH_TRY(rush_cpu_scan_matrices(ctx, a, RUSH_PART_ALL, outcomes, scales));
    if (!r)
        RUSH_TRY(rush_new_matrices(ctx, a, a->dtype, k, n, &r));
    qr_job job = {
        a, q, r, scales, (int32_t *)outcomes->data, k, rush_wy_block_width(m, n, q != NULL)};

    if (rush_cpu_qr_leaves(a->dtype, m, n) > 1) {
        for (int64_t index = 0; index < outcomes->count; index++)
            if (job.outcomes[index] == RUSH_OK)
                RUSH_TRY(qr_of_tall(ctx, &job, index));
        return RUSH_OK;
    }
    const rush_crew_plan plan = {.count = outcomes->count,
                                 .dtype = a->dtype,
                                 .extent = rush_max64(m, n),
                                 .cost = cost,
                                 .scratch_bytes =
                                     rush_carved_bytes(a->dtype, m, n) +
                                     rush_carved_bytes(a->dtype, job.block_width, k) +
                                     rush_carved_bytes(RUSH_BOOL, 1, k) +
                                     rush_wy_scratch_bytes(a->dtype, m, widest, job.block_width)};
    return rush_crew_run(ctx, &plan, qr_of_one, &job);
}
