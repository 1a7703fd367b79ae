#include "ops/matrices.h"

#include <math.h>

#include "cpu/matrices.h"
#include "cuda/matrices.h"
#include "ops/check.h"

static __attribute__((cold, noinline)) rush_status
refuse_matrices(rush_context *ctx, const rush_tensor *t, const char *name, const char *reason) {
    return rush_fail(ctx, RUSH_ERR_SHAPE, "%s has shape %s, but %s", name, rush_shape_text(t).text,
                     reason);
}

rush_status rush_check_matrices(rush_context *ctx, const rush_tensor *t, const char *name) {
    RUSH_TRY(rush_check_input(ctx, t, name, RUSH_TYPES_LINALG));
    return t->rank >= 2 ? RUSH_OK : refuse_matrices(ctx, t, name, "needs at least 2 dimensions");
}

rush_status rush_check_square_matrices(rush_context *ctx, const rush_tensor *t, const char *name) {
    RUSH_TRY(rush_check_matrices(ctx, t, name));
    return rush_rows(t) == rush_columns(t)
               ? RUSH_OK
               : refuse_matrices(ctx, t, name, "its matrices must be square");
}

static rush_status describe_outcome(rush_context *ctx, const rush_tensor *outcomes,
                                    const char *name, int64_t index, int32_t outcome) {
    int64_t position[RUSH_MAX_RANK] = {0};
    for (int32_t axis = outcomes->rank - 1; axis >= 0; axis--) {
        position[axis] = index % outcomes->shape[axis];
        index /= outcomes->shape[axis];
    }
    char subject[sizeof(rush_phrase) + 64];
    rush_text text = rush_text_over(subject, sizeof subject);
    rush_text_add(&text, "%s", name);
    if (outcomes->rank > 0)
        rush_text_add(&text, " at batch index %s", rush_sizes_text(outcomes->rank, position).text);

    const rush_status status = rush_outcome_status(outcome);
    const int pivot = outcome >> RUSH_OUTCOME_PIVOT_SHIFT;
    switch (status) {
    case RUSH_ERR_NOT_FINITE:
        return rush_fail(ctx, status, "%s holds a NaN or an infinity", subject);
    case RUSH_ERR_SINGULAR:
        return rush_fail(ctx, status, "%s is singular: pivot %d is zero", subject, pivot);
    case RUSH_ERR_NOT_POSITIVE_DEFINITE:
        return rush_fail(ctx, status, "%s is not positive definite: pivot %d is not positive",
                         subject, pivot);
    case RUSH_ERR_INDEX:
        return rush_fail(ctx, status, "entry %d of the pivots of %s is out of range", pivot,
                         subject);
    case RUSH_ERR_NO_CONVERGENCE:
        return rush_fail(ctx, status, "the iteration on %s did not converge", subject);
    default:
        return rush_fail(ctx, status, "%s failed with %s", subject, rush_status_name(status));
    }
}

/* What stands in the results of a failed matrix. */
static rush_element failure_filler(rush_dtype dtype) {
    rush_element filler = {.c128 = {0, 0}};
    if (rush_dtype_real(dtype) == RUSH_F32)
        filler.c64 = (rush_c64){NAN, NAN};
    if (rush_dtype_real(dtype) == RUSH_F64)
        filler.c128 = (rush_c128){NAN, NAN};
    return filler;
}

static __attribute__((noinline)) rush_status
report_each_outcome(rush_context *ctx, rush_tensor *outcomes, const char *name, int result_count,
                    rush_tensor *const *results, rush_tensor **info) {
    if (!info || !ctx->device) {
        int64_t index = 0;
        int32_t outcome = RUSH_OK;
        RUSH_TRY(RUSH_ON_DEVICE(ctx, rush_cpu_first_failure(outcomes, &index, &outcome),
                                rush_cuda_first_failure(ctx, outcomes, &index, &outcome)));
        if (outcome == RUSH_OK)
            return RUSH_OK;
        if (!info)
            return describe_outcome(ctx, outcomes, name, index, outcome);
    }
    for (int i = 0; i < result_count; i++) {
        rush_tensor *result = results[i];
        if (!result || result->count == 0)
            continue;
        const rush_element filler = failure_filler(result->dtype);
        RUSH_TRY(RUSH_ON_DEVICE(ctx, rush_cpu_fill_failures(outcomes, result, &filler),
                                rush_cuda_fill_failures(ctx, outcomes, result, &filler)));
    }
    return RUSH_ON_DEVICE(ctx, rush_cpu_drop_pivots(outcomes),
                          rush_cuda_drop_pivots(ctx, outcomes));
}

rush_status rush_report_outcomes(rush_context *ctx, rush_tensor *outcomes, const char *name,
                                 int result_count, rush_tensor *const *results,
                                 rush_tensor **info) {
    if (info)
        *info = outcomes;
    const bool one_success =
        !ctx->device && outcomes->count == 1 && *(const int32_t *)outcomes->data == RUSH_OK;
    if (outcomes->count == 0 || one_success)
        return RUSH_OK;
    return report_each_outcome(ctx, outcomes, name, result_count, results, info);
}
