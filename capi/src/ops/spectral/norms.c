/* Matrix norms, condition numbers and the trace. */
#include <math.h>

#include "ops/spectral/spectrum.h"

static rush_status check_norm(rush_context *ctx, rush_norm_kind norm) {
    if (norm < RUSH_NORM_FROBENIUS || norm > RUSH_NORM_NUCLEAR)
        return rush_fail(ctx, RUSH_ERR_ARGUMENT, "norm is %d, which is no rush_norm_kind", norm);
    return RUSH_OK;
}

static bool is_norm_of_sums(rush_norm_kind norm) {
    return norm == RUSH_NORM_ONE || norm == RUSH_NORM_INFINITY;
}

static rush_status norm_of_sums(rush_context *ctx, const rush_tensor *a, rush_norm_kind norm,
                                rush_tensor **out) {
    const int32_t summed = norm == RUSH_NORM_ONE ? -2 : -1;
    RUSH_TRY(rush_vector_norm(ctx, a, 1, &summed, 0, 1, out));
    return rush_norm_of_vectors(ctx, *out, INFINITY, out);
}

/* Each of the other norms is a vector norm of the singular values. */
static rush_status norm_of_values(rush_context *ctx, const rush_tensor *s, rush_norm_kind norm,
                                  rush_tensor **out) {
    const double order = norm == RUSH_NORM_TWO ? INFINITY : norm == RUSH_NORM_NUCLEAR ? 1 : 2;
    return rush_norm_of_vectors(ctx, s, order, out);
}

static rush_status matrix_norm(rush_context *ctx, const rush_tensor *a, rush_norm_kind norm,
                               rush_tensor **out, rush_tensor **info) {
    RUSH_TRY(rush_check_matrices(ctx, a, "a"));
    RUSH_TRY(check_norm(ctx, norm));
    rush_record_parts(ctx);
    rush_tensor *norms;
    if (norm == RUSH_NORM_TWO || norm == RUSH_NORM_NUCLEAR) {
        RUSH_TRY(rush_svd(ctx, a, NULL, NULL, &norms, NULL, info));
        if (!out)
            return RUSH_OK;
        return norm_of_values(ctx, norms, norm, out);
    }
    rush_spectrum scan;
    RUSH_TRY(rush_spectrum_scan(ctx, a, &scan));
    if (is_norm_of_sums(norm))
        RUSH_TRY(norm_of_sums(ctx, a, norm, &norms));
    else
        RUSH_TRY(rush_vector_norm(ctx, a, 2, (int32_t[]){-2, -1}, 0, 2, &norms));
    if (out)
        *out = norms;
    return rush_report_outcomes(ctx, scan.outcomes, "a", 1, &norms, info);
}

rush_status rush_matrix_norm(rush_context *ctx, const rush_tensor *a, rush_norm_kind norm,
                             rush_tensor **out, rush_tensor **info) {
    RUSH_RETURN_TENSORS(ctx, matrix_norm(ctx, a, norm, out, info), out, info);
}

static rush_status condition_number(rush_context *ctx, const rush_tensor *a, rush_norm_kind norm,
                                    rush_tensor **out, rush_tensor **info) {
    RUSH_TRY(check_norm(ctx, norm));
    RUSH_TRY(is_norm_of_sums(norm) ? rush_check_square_matrices(ctx, a, "a")
                                   : rush_check_matrices(ctx, a, "a"));
    if (rush_rows(a) == 0 || rush_columns(a) == 0)
        return rush_fail(ctx, RUSH_ERR_SHAPE, "a has shape %s, but its matrices must not be empty",
                         rush_shape_text(a).text);

    /* Scaling does not change a condition number, and keeps the inverse in range. */
    rush_spectrum spectrum;
    rush_tensor *scaled, *inverse, *norms, *inverse_norms;
    RUSH_TRY(rush_spectrum_scan(ctx, a, &spectrum));
    RUSH_TRY(rush_spectrum_scaled(ctx, a, &spectrum, &scaled));
    if (is_norm_of_sums(norm)) {
        rush_tensor *unused;
        RUSH_TRY(rush_inverse(ctx, scaled, &inverse, &unused));
        RUSH_TRY(norm_of_sums(ctx, scaled, norm, &norms));
        RUSH_TRY(norm_of_sums(ctx, inverse, norm, &inverse_norms));
    } else {
        RUSH_TRY(rush_spectrum_factor(ctx, scaled, false, false, &spectrum));
        RUSH_TRY(rush_apply_scalar_left(ctx, spectrum.s, RUSH_BINARY_DIVIDE,
                                        &(rush_scalar){.real = 1}, &inverse));
        RUSH_TRY(norm_of_values(ctx, spectrum.s, norm, &norms));
        RUSH_TRY(norm_of_values(ctx, inverse, norm, &inverse_norms));
    }

    /* A NaN here comes from an inverse that failed, or from 0 times infinity. */
    rush_tensor *singular, *infinity;
    RUSH_TRY(rush_multiply(ctx, norms, inverse_norms, &norms));
    RUSH_TRY(rush_isnan(ctx, norms, &singular));
    RUSH_TRY(rush_full(ctx, norms->dtype, 0, NULL, &(rush_scalar){.real = INFINITY}, &infinity));
    RUSH_TRY(rush_where(ctx, singular, infinity, norms, &norms));
    if (out)
        *out = norms;
    return rush_report_outcomes(ctx, spectrum.outcomes, "a", 1, &norms, info);
}

rush_status rush_cond(rush_context *ctx, const rush_tensor *a, rush_norm_kind norm,
                      rush_tensor **out, rush_tensor **info) {
    RUSH_RETURN_TENSORS(ctx, condition_number(ctx, a, norm, out, info), out, info);
}

static rush_status sum_diagonals(rush_context *ctx, const rush_tensor *a, int64_t offset,
                                 rush_tensor **out) {
    RUSH_TRY(rush_check_input(ctx, a, "a", RUSH_TYPES_COMPUTE));
    if (a->rank < 2)
        return rush_fail(ctx, RUSH_ERR_SHAPE, "a has shape %s, which holds no matrix",
                         rush_shape_text(a).text);
    rush_record_parts(ctx);
    rush_tensor *diagonals;
    RUSH_TRY(rush_diagonal(ctx, a, offset, -2, -1, &diagonals));
    return rush_sum(ctx, diagonals, 1, (int32_t[]){-1}, 0, out);
}

rush_status rush_trace(rush_context *ctx, const rush_tensor *a, int64_t offset, rush_tensor **out) {
    RUSH_RETURN_TENSOR(ctx, out, sum_diagonals(ctx, a, offset, out));
}
