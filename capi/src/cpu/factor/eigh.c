#include "cpu/factor/factor.h"

#include "cpu/blas.h"
#include "cpu/copy.h"
#include "cpu/factor/small.h"
#include "cpu/factor/tridiagonal.h"
#include "cpu/factor/wy.h"
#include "cpu/matrices.h"

#define EIGH_LAPACK_ORDER 1536
/* Convergence is quadratic, and takes about six sweeps. */
#define EIGH_JACOBI_SWEEPS 40

#define RUSH_TEMPLATE "cpu/factor/eigh_lanes.inc"
#define RUSH_TEMPLATE_TYPES RUSH_TYPES_LINALG
#include "cpu/simd/instantiate.h"

static rush_status eigh_of_small(rush_context *ctx, const rush_tensor *a, bool upper,
                                 rush_tensor *values, rush_tensor *vectors, rush_tensor *outcomes) {
    static const rush_small_kernel kernels[][RUSH_SIMD_LEVELS] =
        RUSH_LINALG_SIMD_VARIANTS(eigh_in_lanes);
    const int64_t n = rush_rows(a);
    const rush_small_job job = {
        .kernel = kernels[rush_linalg_index(a->dtype)][ctx->simd],
        .inputs = {rush_small_matrices(ctx, a, 0, upper ? n : 1, upper ? 1 : n)},
        .outputs = {{rush_lane_map_of(ctx, values, 1, 1, 0), n * n},
                    rush_small_matrices(ctx, vectors, n * n + n, 1, n)},
        .packs = n * n + n + (vectors ? n * n : 0),
        .rows = n,
        .conjugate = !upper,
        .outcomes = (int32_t *)outcomes->data};
    return rush_small_run(ctx, &job);
}

typedef struct eigh_job {
    const rush_tensor *a, *values, *vectors, *scales;
    int32_t *outcomes;
    bool upper;
    const rush_blas *blas;
} eigh_job;

/* The work space of heevd with vectors, in elements, real numbers and integers. LAPACK's own query
 * answers in a float, which rounds down past 2^24. */
typedef struct heevd_sizes {
    int64_t work, reals, integers;
} heevd_sizes;

static heevd_sizes heevd_sizes_for(rush_dtype dtype, int64_t n) {
    /* Beyond the minimum, this is room for it to work in blocks. */
    const int64_t blocks = 64 * (n + 128), merging = 2 * n * n + 6 * n + 1;
    if (rush_dtype_is_complex(dtype))
        return (heevd_sizes){n * n + 2 * n + blocks, merging, 5 * n + 3};
    return (heevd_sizes){merging + blocks, 0, 5 * n + 3};
}

static int64_t heevd_scratch_bytes(rush_dtype dtype, int64_t n) {
    const heevd_sizes sizes = heevd_sizes_for(dtype, n);
    return rush_carved_bytes(dtype, 1, sizes.work) +
           rush_carved_bytes(rush_dtype_real(dtype), 1, sizes.reals) +
           rush_carved_bytes(RUSH_I32, 1, sizes.integers);
}

/* Divide and conquer. `lines` is as for rush_tridiagonalize, and its rows become the vectors. */
static bool eigh_by_lapack(const rush_blas *blas, rush_submatrix lines, void *values,
                           char *scratch) {
    const rush_dtype dtype = lines.dtype;
    const heevd_sizes sizes = heevd_sizes_for(dtype, lines.rows);
    void *work = rush_carve(&scratch, dtype, 1, sizes.work).data;
    void *reals = rush_carve(&scratch, rush_dtype_real(dtype), 1, sizes.reals).data;
    void *integers = scratch;
    const rush_blas_int n = (rush_blas_int)lines.rows, stride = (rush_blas_int)lines.row_stride;
    const rush_blas_int work_size = (rush_blas_int)sizes.work;
    const rush_blas_int real_count = (rush_blas_int)sizes.reals;
    const rush_blas_int integer_count = (rush_blas_int)sizes.integers;
    const rush_lapack *lapack = rush_lapack_for(blas, dtype);
    rush_blas_int info = 0;
    rush_blas_enter();
    if (rush_dtype_is_complex(dtype))
        lapack->heevd.in_complex("V", "U", &n, lines.data, &stride, values, work, &work_size, reals,
                                 &real_count, integers, &integer_count, &info, 1, 1);
    else
        lapack->heevd.in_real("V", "U", &n, lines.data, &stride, values, work, &work_size, integers,
                              &integer_count, &info, 1, 1);
    rush_blas_leave();
    return info == 0;
}

static int64_t own_eigh_scratch_bytes(const rush_context *ctx, int threads, rush_dtype dtype,
                                      int64_t n, bool wants_vectors) {
    const int64_t largest_stage = rush_max64(
        rush_max64(rush_tridiagonalize_scratch_bytes(dtype, n),
                   rush_tridiagonal_scratch_bytes(ctx, threads, dtype, n, wants_vectors)),
        wants_vectors ? rush_wy_apply_scratch_bytes(dtype, n, n) : 0);
    return 2 * rush_carved_bytes(RUSH_F64, 1, n) + rush_carved_bytes(dtype, 1, n) + largest_stage;
}

static bool eigh_by_own_code(rush_crew *crew, rush_submatrix lines, void *values,
                             rush_submatrix vectors, char *scratch) {
    const int64_t n = lines.rows;
    double *d = (double *)rush_carve(&scratch, RUSH_F64, 1, n).data;
    double *e = (double *)rush_carve(&scratch, RUSH_F64, 1, n).data;
    void *tau = rush_carve(&scratch, lines.dtype, 1, n).data;
    rush_tridiagonalize(crew, lines, d, e, tau, scratch);
    if (!rush_tridiagonal_eigen(crew, d, e, vectors, scratch))
        return false;
    for (int64_t i = 0; i < n; i++)
        rush_set_real(lines.dtype, values, i, d[i]);
    /* Read from the far corner, the reflectors lie as those of a QR factorization do. */
    if (vectors.data) {
        const rush_submatrix by_step = rush_rows_reversed(rush_part(lines, 1, 0, n - 1, n - 1));
        rush_wy_apply(crew, rush_rows_reversed(rush_transpose_of(by_step)), tau,
                      rush_rows_reversed(rush_rows_of(vectors, 0, n - 1)), scratch);
    }
    return true;
}

/* Copies the triangle that is given, scaled, to the lower triangle of `lines`. The rest of each row
 * is set to zero, as kernels read past the diagonal. */
static void load_eigh_lines(const eigh_job *job, int64_t index, rush_submatrix lines) {
    const double scale = rush_get_real(lines.dtype, job->scales->data, index);
    const rush_submatrix a = rush_submatrix_in(job->a, index);
    rush_submatrix_copy(lines, rush_transpose_of(job->upper ? a : rush_adjoint_of(a)), scale);
    for (int64_t i = 0; i < lines.rows; i++) {
        rush_submatrix_set(lines, i, i, (rush_c128){rush_submatrix_get(lines, i, i).re, 0});
        rush_submatrix_zero(rush_part(lines, i, i + 1, 1, lines.row_stride - i - 1));
    }
}

static void eigh_of_one(void *user, int64_t index, rush_crew *crew) {
    const eigh_job *job = user;
    const rush_dtype dtype = job->a->dtype;
    const int64_t n = rush_rows(job->a);
    char *scratch = crew->scratch;
    void *values = job->values->data + index * n * rush_element_size(job->values->dtype);
    const rush_submatrix vectors =
        rush_submatrix_of(dtype, job->vectors ? rush_matrix_at(job->vectors, index) : NULL, n, n);
    const rush_submatrix lines =
        rush_columns_of(rush_carve(&scratch, dtype, n, rush_padded_stride(dtype, n)), 0, n);
    if (job->outcomes[index] != RUSH_OK)
        return;

    if (job->blas) {
        load_eigh_lines(job, index, lines);
        if (eigh_by_lapack(job->blas, lines, values, scratch)) {
            rush_submatrix_copy(vectors, rush_transpose_of(lines), 1);
            return;
        }
    }
    load_eigh_lines(job, index, lines);
    if (!eigh_by_own_code(crew, lines, values, vectors, scratch))
        job->outcomes[index] = RUSH_ERR_NO_CONVERGENCE;
}

static rush_status eigh_of_large(rush_context *ctx, const rush_tensor *a, bool upper,
                                 rush_tensor *values, rush_tensor *vectors, rush_tensor *outcomes) {
    const rush_dtype dtype = a->dtype;
    const int64_t n = rush_rows(a);
    rush_tensor *scales;
    RUSH_TRY(rush_new_numbers(ctx, a, values->dtype, &scales));
    RUSH_TRY(rush_cpu_scan_matrices(
        ctx, a, upper ? RUSH_PART_HERMITIAN_UPPER : RUSH_PART_HERMITIAN_LOWER, outcomes, scales));

    /* Its blocked reduction wins once the matrix has left the cache. */
    const bool large = vectors && n >= EIGH_LAPACK_ORDER && rush_blas_fits(2 * n + 256, n);
    eigh_job job = {a,
                    values,
                    vectors,
                    scales,
                    (int32_t *)outcomes->data,
                    upper,
                    large ? rush_blas_get() : NULL};
    const int threads = !job.blas && rush_occupies_threads(ctx, outcomes->count) ? 1 : ctx->threads;
    const rush_crew_plan plan = {
        .count = outcomes->count,
        .dtype = dtype,
        .extent = n,
        .cost = (double)n * (double)n * (double)(n + 100),
        .scratch_bytes = rush_carved_bytes(dtype, n, rush_padded_stride(dtype, n)) +
                         rush_max64(own_eigh_scratch_bytes(ctx, threads, dtype, n, vectors != NULL),
                                    job.blas ? heevd_scratch_bytes(dtype, n) : 0),
        .caller_only = job.blas != NULL};
    RUSH_TRY(rush_crew_run(ctx, &plan, eigh_of_one, &job));
    return rush_cpu_unscale(ctx, values, scales, false);
}

static rush_status fix_eigenvector_signs(rush_context *ctx, rush_tensor *vectors) {
    rush_tensor *as_rows, *dense;
    RUSH_TRY(rush_transposed_matrices(ctx, vectors, &as_rows));
    if (rush_rows(vectors) < 256)
        return rush_cpu_fix_signs(ctx, as_rows, NULL);
    /* Walking down long columns takes longer than transposing twice. */
    RUSH_TRY(rush_tensor_new(ctx, vectors->dtype, vectors->rank, vectors->shape, &dense));
    RUSH_TRY(rush_cpu_copy(ctx, dense, as_rows));
    RUSH_TRY(rush_cpu_fix_signs(ctx, dense, NULL));
    return rush_cpu_copy(ctx, as_rows, dense);
}

rush_status rush_cpu_eigh(rush_context *ctx, const rush_tensor *a, bool upper, rush_tensor *values,
                          rush_tensor *vectors, rush_tensor *outcomes) {
    const int64_t n = rush_rows(a);
    RUSH_TRY(rush_suits_lanes(a, n * n, 16, 256)
                 ? eigh_of_small(ctx, a, upper, values, vectors, outcomes)
                 : eigh_of_large(ctx, a, upper, values, vectors, outcomes));
    return vectors ? fix_eigenvector_signs(ctx, vectors) : RUSH_OK;
}
