/* The SVD of many small matrices, one in each SIMD lane, by one-sided Jacobi (Hestenes, J. SIAM
 * 6(1), 1958). B, which is A or its transpose, is tall. Rotations R make its columns orthogonal:
 * B R = L S, so B = L S Zᵀ with Z the conjugate of R. L and Z are U and (Vᴴ)ᵀ, in either order. */
#include "core/threads.h"
#include "cpu/lanes.h"
#include "cpu/svd/svd.h"

/* A rotation waits long for its square roots, so a sweep takes turns among up to this many groups
 * of lanes: as many as fit the first-level cache. */
#define JACOBI_MOST_GROUPS 16
#define JACOBI_CACHE_BYTES (24 << 10)
/* An angle is begun this many rotations before it is applied. */
#define JACOBI_ANGLES_AHEAD 4
/* The largest JACOBI_LENGTH: see jacobi_steps.inc. */
#define JACOBI_LONGEST_UNROLLED 4

/* A group's column holds `length` elements of B, and below them those of R if Z is needed. After
 * those `rotated` elements comes a zero, as rotations go two elements at a time. */
typedef struct jacobi_job {
    int64_t count, length, columns, left_columns, rotated, pitch;
    int groups;
    bool wide, wants_left, wants_right;
    rush_lane_map a, left, s, right;
    int32_t *outcomes;
    char *scratch;
    int64_t worker_bytes;
} jacobi_job;

/* The most vectors in the description of one rotation. */
#define JACOBI_ROTATION_VECTORS 5

#define RUSH_TEMPLATE "cpu/svd/jacobi.inc"
#define RUSH_TEMPLATE_TYPES RUSH_TYPES_LINALG
#include "cpu/simd/instantiate.h"

rush_status rush_cpu_svd_jacobi(rush_context *ctx, const rush_svd_problem *problem) {
    static const rush_range_fn kernels[][RUSH_SIMD_LEVELS] = RUSH_LINALG_SIMD_VARIANTS(jacobi_svd);
    const rush_tensor *a = problem->a;
    const bool wide = rush_rows(a) < rush_columns(a);
    const rush_tensor *left = wide ? problem->vh : problem->u;
    const rush_tensor *right = wide ? problem->u : problem->vh;
    jacobi_job job = {.count = problem->outcomes->count,
                      .length = rush_long_side(a),
                      .columns = rush_short_side(a),
                      .left_columns = rush_svd_long_vectors(problem),
                      .wide = wide,
                      .wants_left = left,
                      .wants_right = right,
                      .outcomes = (int32_t *)problem->outcomes->data};
    job.rotated = job.length + (right ? job.columns : 0);
    /* An odd pitch spreads the columns over the sets of the cache. */
    job.pitch = (job.length <= JACOBI_LONGEST_UNROLLED ? 2 * job.length : job.rotated + 1) | 1;
    const int64_t row_step = wide ? job.pitch : 1, column_step = wide ? 1 : job.pitch;
    job.a = rush_lane_map_of(ctx, a, 2, row_step, column_step);
    job.s = rush_lane_map_of(ctx, problem->s, 1, 1, 0);
    if (left)
        job.left = rush_lane_map_of(ctx, left, 2, row_step, column_step);
    if (right)
        job.right = rush_lane_map_of(ctx, right, 2, wide ? 1 : job.pitch, wide ? job.pitch : 1);
    job.a.pack_group_step = job.left_columns * job.pitch;
    job.left.pack_group_step = job.right.pack_group_step = job.a.pack_group_step;
    job.s.pack_group_step = job.columns;

    const int64_t lanes = job.a.lanes, group_count = rush_divide_up(job.count, lanes);
    const int64_t matrix_bytes = job.a.pack_group_step * lanes * rush_element_size(a->dtype);
    job.groups = (int)rush_max64(
        1,
        rush_min64(rush_min64(JACOBI_CACHE_BYTES / matrix_bytes, JACOBI_MOST_GROUPS), group_count));
    const int64_t rotation_bytes =
        JACOBI_ROTATION_VECTORS * lanes * rush_element_size(job.s.t->dtype);
    const int64_t grain = job.groups * (1 + 32 / (job.length * job.columns * job.columns));
    const int workers = (int)rush_max64(1, rush_min64(ctx->threads, group_count / grain));
    job.worker_bytes =
        rush_lane_worker_bytes(job.groups * (matrix_bytes + job.columns * rotation_bytes), workers);
    RUSH_TRY(rush_scratch(ctx, workers, job.worker_bytes, &job.scratch));
    const rush_range_fn kernel = kernels[rush_linalg_index(a->dtype)][ctx->simd];
    if (workers > 1)
        rush_parallel_run(workers, group_count, grain, kernel, &job);
    else
        kernel(&job, 0, group_count, 0);
    return RUSH_OK;
}
