#include <rushlight/sort.h>
#include <rushlight/views.h>

#include "cpu/sort.h"
#include "cuda/sort.h"
#include "ops/check.h"
#include "ops/copy.h"

static void describe_keys(rush_sorting *sorting, rush_dtype dtype, bool descending) {
    static const uint64_t infinities[RUSH_DTYPE_END] = {[RUSH_F16] = 0x7c00,
                                                        [RUSH_BF16] = 0x7f80,
                                                        [RUSH_F32] = 0x7f800000,
                                                        [RUSH_F64] = 0x7ff0000000000000};
    sorting->element_size = rush_element_size(dtype);
    const uint64_t top_bit = (uint64_t)1 << (8 * sorting->element_size - 1);
    sorting->sign = dtype == RUSH_BOOL || dtype == RUSH_U8 ? 0 : top_bit;
    sorting->infinity = infinities[dtype];
    sorting->flip = descending ? 2 * top_bit - 1 : 0;
}

/* NULL `k` means the whole axis. */
static rush_status sort_along(rush_context *ctx, const rush_tensor *t, int32_t axis,
                              const int64_t *k, bool descending, rush_tensor **values,
                              rush_tensor **indices) {
    RUSH_TRY(rush_check_input(ctx, t, "t", RUSH_TYPES_COMPUTE & ~RUSH_TYPES_COMPLEX));
    RUSH_TRY(rush_check_axis(ctx, &axis, "axis", t->rank));
    if (!values && !indices)
        return rush_fail(ctx, RUSH_ERR_ARGUMENT, "values and indices are both NULL");
    rush_sorting sorting = {.length = t->shape[axis], .keep = k ? *k : t->shape[axis]};
    if (sorting.keep < 0 || sorting.keep > sorting.length)
        return rush_fail(ctx, sorting.keep < 0 ? RUSH_ERR_ARGUMENT : RUSH_ERR_SHAPE,
                         "k is %lld, but must be from 0 to the size of axis %d of %s",
                         (long long)sorting.keep, axis, rush_shape_text(t).text);

    rush_tensor *exchanged, *positions;
    if (!indices && rush_is_recording(ctx))
        indices = &positions;
    RUSH_TRY(rush_transpose(ctx, t, axis, -1, &exchanged));
    const rush_tensor *rows = exchanged;
    RUSH_TRY(rush_make_dense(ctx, &rows));
    int64_t shape[RUSH_MAX_RANK];
    memcpy(shape, rows->shape, (size_t)t->rank * sizeof *shape);
    shape[t->rank - 1] = sorting.keep;
    rush_tensor **const results[] = {values, indices};
    for (int i = 0; i < 2; i++)
        if (results[i])
            RUSH_TRY(
                rush_tensor_new(ctx, i == 0 ? t->dtype : RUSH_I64, t->rank, shape, results[i]));
    if (t->count > 0 && sorting.keep > 0) {
        describe_keys(&sorting, t->dtype, descending);
        sorting.rows = t->count / sorting.length;
        sorting.data = rows->data;
        sorting.values = values ? (*values)->data : NULL;
        sorting.indices = indices ? (int64_t *)(*indices)->data : NULL;
        RUSH_TRY(RUSH_ON_DEVICE(ctx, rush_cpu_sort(ctx, &sorting), rush_cuda_sort(ctx, &sorting)));
    }
    for (int i = 0; i < 2 && axis != t->rank - 1; i++) {
        if (!results[i])
            continue;
        RUSH_TRY(rush_transpose(ctx, *results[i], axis, -1, &exchanged));
        RUSH_TRY(rush_dense_copy(ctx, exchanged, results[i]));
    }
    if (!values || !indices)
        return RUSH_OK;
    return RUSH_RECORD(ctx, gather, RUSH_INPUTS(t), RUSH_OUTPUTS(*values), RUSH_SAVED(*indices),
                       RUSH_ARGUMENTS(axis));
}

rush_status rush_sort(rush_context *ctx, const rush_tensor *t, int32_t axis, int32_t descending,
                      rush_tensor **out) {
    RUSH_RETURN_TENSOR(ctx, out, sort_along(ctx, t, axis, NULL, descending, out, NULL));
}

rush_status rush_argsort(rush_context *ctx, const rush_tensor *t, int32_t axis, int32_t descending,
                         rush_tensor **out) {
    RUSH_RETURN_TENSOR(ctx, out, sort_along(ctx, t, axis, NULL, descending, NULL, out));
}

rush_status rush_top_k(rush_context *ctx, const rush_tensor *t, int64_t k, int32_t axis,
                       int32_t largest, rush_tensor **values, rush_tensor **indices) {
    RUSH_RETURN_TENSORS(ctx, sort_along(ctx, t, axis, &k, largest, values, indices), values,
                        indices);
}
