/* Which algorithm runs for which shape; docs/svd.md gives the reasons. */
#include "cpu/svd/svd.h"

#include "core/call.h"
#include "cpu/copy.h"
#include "cpu/householder.h"
#include "cpu/lanes.h"
#include "cpu/matrices.h"

/* Jacobi takes a matrix within this short side and these elements even alone, so its result is the
 * same, to the bit, in a batch of any size. */
#define SVD_ALWAYS_JACOBI_SIDE 4
#define SVD_ALWAYS_JACOBI_ELEMENTS 4096
/* The short sides from which divide and conquer replaces QR iteration, and LAPACK our own code. */
#define SVD_DIVIDE_SIDE 16
#define SVD_LAPACK_SIDE 1500
/* QR comes first from this many elements on, if one side is at least three times the other. */
#define SVD_QR_FIRST_ELEMENTS 32768
#define SVD_THIN_SIDE 8

static bool jacobi_is_fastest(const rush_context *ctx, const rush_svd_problem *problem) {
    const int64_t elements = rush_svd_long_elements(problem);
    if (rush_short_side(problem->a) <= SVD_ALWAYS_JACOBI_SIDE)
        return elements <= SVD_ALWAYS_JACOBI_ELEMENTS;
    /* It does several times the arithmetic of the others, and more as the matrices grow. */
    const int64_t busy_lanes =
        rush_min64(problem->outcomes->count, rush_lane_count(ctx, problem->a->dtype));
    const int64_t side = rush_min64(4 * busy_lanes, 2 * busy_lanes + 8);
    return elements <= side * side;
}

static bool qr_comes_first(const rush_svd_problem *problem) {
    const int64_t k = rush_short_side(problem->a);
    /* QR takes one matrix at a time, so a batch that threads could share out holds off longer. */
    const bool batch = problem->outcomes->count >= 8 && k >= SVD_DIVIDE_SIDE;
    /* The other methods follow rows with vectors, and these are too short. */
    const bool thin = problem->outcomes->count < 8 && k <= SVD_THIN_SIDE;
    return rush_long_side(problem->a) / 3 >= k &&
           rush_svd_long_elements(problem) >=
               (thin ? SVD_ALWAYS_JACOBI_ELEMENTS + 1 : SVD_QR_FIRST_ELEMENTS * (batch ? 8 : 1));
}

static bool lapack_can_run(const rush_svd_problem *problem) {
    return rush_cpu_svd_fits_lapack(problem) && rush_blas_get();
}

static bool lapack_is_fastest(const rush_svd_problem *problem) {
    return rush_short_side(problem->a) >= SVD_LAPACK_SIDE && lapack_can_run(problem);
}

/* For one long matrix B, which is A or its transpose: B = Q R, and R = L S Zᵀ gives B = (Q L) S Zᵀ
 * (Chan, ACM TOMS 8(1), 1982). */
static rush_status svd_through_qr(rush_context *ctx, const rush_svd_problem *problem,
                                  rush_svd_algorithm algorithm) {
    const rush_tensor *a = problem->a;
    const bool wide = rush_rows(a) < rush_columns(a);
    const int64_t length = rush_long_side(a), k = rush_short_side(a);
    const int64_t vectors = rush_svd_long_vectors(problem);
    rush_tensor *long_factor = wide ? problem->vh : problem->u, *scales, *r;

    RUSH_TRY(rush_new_numbers(ctx, a, problem->s->dtype, &scales));
    RUSH_TRY(rush_cpu_scan_matrices(ctx, a, RUSH_PART_ALL, problem->outcomes, scales));
    const int32_t *outcome = (const int32_t *)problem->outcomes->data;
    if (*outcome != RUSH_OK)
        return RUSH_OK;
    rush_implicit_q *q = NULL;
    RUSH_TRY(rush_new_matrices(ctx, a, a->dtype, k, k, &r));
    RUSH_TRY(rush_cpu_householder_qr(ctx, a->dtype, length, k, a->data, a->strides[wide],
                                     a->strides[!wide],
                                     rush_element_to_scalar(scales->dtype, scales->data).real,
                                     r->data, long_factor ? &q : NULL));

    rush_svd_problem core = {r, NULL, problem->s, problem->vh, problem->outcomes};
    if (long_factor)
        RUSH_TRY(rush_new_matrices(ctx, a, a->dtype, k, k, &core.u));
    if (long_factor && wide)
        RUSH_TRY(rush_new_matrices(ctx, a, a->dtype, k, k, &core.vh));
    RUSH_TRY(rush_cpu_svd(ctx, &core, algorithm));
    RUSH_TRY(rush_cpu_unscale(ctx, problem->s, scales, false));
    if (!long_factor || *outcome != RUSH_OK)
        return RUSH_OK;
    if (!wide)
        return rush_cpu_multiply_q(ctx, q, core.u->data, k, vectors - k, long_factor->data);

    rush_tensor *product, *transposed;
    RUSH_TRY(rush_new_matrices(ctx, a, a->dtype, length, vectors, &product));
    RUSH_TRY(rush_cpu_multiply_q(ctx, q, core.u->data, k, vectors - k, product->data));
    RUSH_TRY(rush_transposed_matrices(ctx, product, &transposed));
    RUSH_TRY(rush_cpu_copy(ctx, problem->vh, transposed));
    if (problem->u) {
        RUSH_TRY(rush_transposed_matrices(ctx, core.vh, &transposed));
        RUSH_TRY(rush_cpu_copy(ctx, problem->u, transposed));
    }
    return rush_cpu_fix_signs(ctx, problem->vh, problem->u);
}

/* The ways that take one matrix at a time. */
typedef enum svd_way { SVD_THROUGH_QR, SVD_BY_LAPACK, SVD_RETRY } svd_way;

static rush_status svd_of_each(rush_context *ctx, const rush_svd_problem *problem, svd_way way,
                               rush_svd_algorithm algorithm) {
    const int32_t *outcomes = (const int32_t *)problem->outcomes->data;
    for (int64_t index = 0; index < problem->outcomes->count; index++) {
        if (way == SVD_RETRY && outcomes[index] != RUSH_ERR_NO_CONVERGENCE)
            continue;
        const rush_mark mark = rush_mark_now(ctx);
        rush_svd_problem one;
        RUSH_TRY(rush_svd_problem_at(ctx, problem, index, &one));
        RUSH_TRY(way == SVD_THROUGH_QR  ? svd_through_qr(ctx, &one, algorithm)
                 : way == SVD_BY_LAPACK ? rush_cpu_svd_lapack(ctx, rush_blas_get(), &one)
                                        : rush_cpu_svd_golub_kahan(ctx, &one, false));
        rush_release_since(ctx, mark, 0, NULL);
    }
    return RUSH_OK;
}

rush_status rush_cpu_svd(rush_context *ctx, const rush_svd_problem *problem,
                         rush_svd_algorithm algorithm) {
    const int64_t k = rush_short_side(problem->a);
    const bool automatic = algorithm == RUSH_SVD_AUTO;
    const bool divide = algorithm == RUSH_SVD_DIVIDE_AND_CONQUER;
    if (algorithm == RUSH_SVD_POLAR)
        return rush_fail(ctx, RUSH_ERR_UNSUPPORTED, "RUSH_SVD_POLAR needs a GPU");
    if (qr_comes_first(problem))
        return svd_of_each(ctx, problem, SVD_THROUGH_QR, algorithm);

    if (algorithm == RUSH_SVD_JACOBI && rush_svd_long_elements(problem) > RUSH_JACOBI_MOST_ELEMENTS)
        return rush_svd_too_large(ctx, problem, "RUSH_SVD_JACOBI");

    if (algorithm == RUSH_SVD_JACOBI || (automatic && jacobi_is_fastest(ctx, problem)))
        RUSH_TRY(rush_cpu_svd_jacobi(ctx, problem));
    else if (automatic ? lapack_is_fastest(problem) : divide && lapack_can_run(problem))
        RUSH_TRY(svd_of_each(ctx, problem, SVD_BY_LAPACK, algorithm));
    else
        return rush_cpu_svd_golub_kahan(ctx, problem, automatic ? k >= SVD_DIVIDE_SIDE : divide);
    int64_t index;
    int32_t failure;
    RUSH_TRY(rush_cpu_first_failure(problem->outcomes, &index, &failure));
    return failure == RUSH_OK ? RUSH_OK : svd_of_each(ctx, problem, SVD_RETRY, algorithm);
}
