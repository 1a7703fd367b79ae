#include "ops/factorizations.h"

#include <rushlight/creation.h>
#include <rushlight/factorizations.h>

#include "cpu/factor/factor.h"
#include "cuda/factor.h"
#include "ops/check.h"
#include "ops/copy.h"
#include "ops/matrices.h"

rush_status rush_new_outcomes(rush_context *ctx, const rush_tensor *a, rush_tensor **outcomes) {
    RUSH_TRY(rush_new_numbers(ctx, a, RUSH_I32, outcomes));
    return a->count > 0 ? RUSH_OK : rush_fill_with(ctx, *outcomes, &(rush_element){.i32 = RUSH_OK});
}

static rush_status checked_qr(rush_context *ctx, const rush_tensor *a, const rush_qr_options *given,
                              rush_tensor **q, rush_tensor **r, rush_tensor **info) {
    rush_qr_options options;
    RUSH_TRY(rush_check_matrices(ctx, a, "a"));
    RUSH_TRY(rush_read_options(ctx, &options, sizeof options, given));
    if (options.reserved != 0)
        return rush_fail(ctx, RUSH_ERR_ARGUMENT, "options.reserved is %d, but must be 0",
                         options.reserved);

    const int64_t m = rush_rows(a), n = rush_columns(a);
    const int64_t inner = options.full_matrices ? m : rush_min64(m, n);
    rush_tensor *outcomes, *identity, *for_derivative[2];
    if (rush_is_recording(ctx)) {
        q = q ? q : &for_derivative[0];
        r = r ? r : &for_derivative[1];
    }
    rush_outcome_room room;
    RUSH_TRY(rush_outcomes_in(ctx, a, info != NULL, &room, &outcomes));
    if (q)
        RUSH_TRY(rush_new_matrices(ctx, a, a->dtype, m, inner, q));
    if (r)
        RUSH_TRY(rush_new_matrices(ctx, a, a->dtype, inner, n, r));
    rush_tensor *const results[] = {q ? *q : NULL, r ? *r : NULL};
    /* Columns of Q past the nth are arbitrary, and so have no derivative. */
    RUSH_TRY(RUSH_RECORD(ctx, qr, RUSH_INPUTS(a),
                         RUSH_OUTPUTS(inner > n ? NULL : results[0], results[1]),
                         RUSH_SAVED(results[0], results[1])));

    if (a->count > 0) {
        RUSH_TRY(RUSH_ON_DEVICE(ctx, rush_cpu_qr(ctx, a, results[0], results[1], outcomes),
                                rush_cuda_screened_qr(ctx, a, results[0], results[1], outcomes)));
    } else if (q && (*q)->count > 0) {
        RUSH_TRY(rush_eye(ctx, a->dtype, m, m, 0, &identity));
        RUSH_TRY(rush_copy_into(ctx, *q, identity));
    }
    return rush_report_outcomes(ctx, outcomes, "a", 2, results, info);
}

rush_status rush_qr(rush_context *ctx, const rush_tensor *a, const rush_qr_options *options,
                    rush_tensor **q, rush_tensor **r, rush_tensor **info) {
    RUSH_RETURN_TENSORS(ctx, checked_qr(ctx, a, options, q, r, info), q, r, info);
}

static rush_status checked_cholesky(rush_context *ctx, const rush_tensor *a, bool upper,
                                    rush_tensor **factor, rush_tensor **info) {
    rush_tensor *outcomes, *unwanted;
    factor = factor ? factor : &unwanted;
    RUSH_TRY(rush_check_square_matrices(ctx, a, "a"));
    rush_outcome_room room;
    RUSH_TRY(rush_outcomes_in(ctx, a, info != NULL, &room, &outcomes));
    RUSH_TRY(rush_tensor_new(ctx, a->dtype, a->rank, a->shape, factor));
    RUSH_TRY(RUSH_RECORD(ctx, cholesky, RUSH_INPUTS(a), RUSH_OUTPUTS(*factor), RUSH_SAVED(*factor),
                         RUSH_ARGUMENTS(upper)));
    if (a->count > 0)
        RUSH_TRY(RUSH_ON_DEVICE(ctx, rush_cpu_cholesky(ctx, a, upper, *factor, outcomes),
                                rush_cuda_cholesky(ctx, a, upper, *factor, outcomes)));
    return rush_report_outcomes(ctx, outcomes, "a", 1, factor, info);
}

rush_status rush_cholesky(rush_context *ctx, const rush_tensor *a, int32_t upper,
                          rush_tensor **factor, rush_tensor **info) {
    RUSH_RETURN_TENSORS(ctx, checked_cholesky(ctx, a, upper, factor, info), factor, info);
}

rush_status rush_factor_lu(rush_context *ctx, const rush_tensor *a, rush_tensor **lu,
                           rush_tensor **pivots, rush_tensor **outcomes) {
    if (a->count > 0 && rush_rows(a) > INT32_MAX)
        return rush_fail(ctx, RUSH_ERR_UNSUPPORTED,
                         "a has shape %s, with more rows than an i32 pivot can name",
                         rush_shape_text(a).text);
    RUSH_TRY(rush_new_outcomes(ctx, a, outcomes));
    RUSH_TRY(rush_tensor_new(ctx, a->dtype, a->rank, a->shape, lu));
    RUSH_TRY(rush_new_vectors(ctx, a, RUSH_I32, rush_min64(rush_rows(a), rush_columns(a)), pivots));
    if (a->count == 0)
        return RUSH_OK;
    return RUSH_ON_DEVICE(ctx, rush_cpu_lu(ctx, a, *lu, *pivots, *outcomes),
                          rush_cuda_lu(ctx, a, *lu, *pivots, *outcomes));
}

static rush_status checked_lu(rush_context *ctx, const rush_tensor *a, rush_tensor **lu,
                              rush_tensor **pivots, rush_tensor **info) {
    rush_tensor *outcomes, *results[2];
    RUSH_TRY(rush_check_matrices(ctx, a, "a"));
    RUSH_TRY(rush_factor_lu(ctx, a, &results[0], &results[1], &outcomes));
    if (lu)
        *lu = results[0];
    if (pivots)
        *pivots = results[1];
    return rush_report_outcomes(ctx, outcomes, "a", 2, results, info);
}

rush_status rush_lu(rush_context *ctx, const rush_tensor *a, rush_tensor **lu, rush_tensor **pivots,
                    rush_tensor **info) {
    RUSH_RETURN_TENSORS(ctx, checked_lu(ctx, a, lu, pivots, info), lu, pivots, info);
}

static rush_status checked_eigh(rush_context *ctx, const rush_tensor *a, bool upper,
                                rush_tensor **values, rush_tensor **vectors, rush_tensor **info) {
    rush_tensor *outcomes, *unwanted, *for_derivative;
    values = values ? values : &unwanted;
    RUSH_TRY(rush_check_square_matrices(ctx, a, "a"));
    rush_outcome_room room;
    RUSH_TRY(rush_outcomes_in(ctx, a, info != NULL, &room, &outcomes));
    RUSH_TRY(rush_new_vectors(ctx, a, rush_dtype_real(a->dtype), rush_rows(a), values));
    if (!vectors && rush_is_recording(ctx))
        vectors = &for_derivative;
    if (vectors)
        RUSH_TRY(rush_tensor_new(ctx, a->dtype, a->rank, a->shape, vectors));
    rush_tensor *const results[] = {*values, vectors ? *vectors : NULL};
    RUSH_TRY(RUSH_RECORD(ctx, eigh, RUSH_INPUTS(a), RUSH_OUTPUTS(results[0], results[1]),
                         RUSH_SAVED(results[0], results[1])));
    if (a->count > 0)
        RUSH_TRY(RUSH_ON_DEVICE(ctx, rush_cpu_eigh(ctx, a, upper, results[0], results[1], outcomes),
                                rush_cuda_eigh(ctx, a, upper, results[0], results[1], outcomes)));
    return rush_report_outcomes(ctx, outcomes, "a", 2, results, info);
}

rush_status rush_eigh(rush_context *ctx, const rush_tensor *a, int32_t upper, rush_tensor **values,
                      rush_tensor **vectors, rush_tensor **info) {
    RUSH_RETURN_TENSORS(ctx, checked_eigh(ctx, a, upper, values, vectors, info), values, vectors,
                        info);
}
