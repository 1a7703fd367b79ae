/* Joining, padding and masking, as copies between views. */
#include <rushlight/shape.h>

#include "autograd/arguments.h"
#include "cpu/generate.h"
#include "cuda/generate.h"
#include "ops/check.h"
#include "ops/copy.h"

/* Checks that the tensors have one type and rank, and the same sizes except along `free_axis`. */
static rush_status check_parts(rush_context *ctx, int32_t count, const rush_tensor *const *tensors,
                               int32_t free_axis) {
    const rush_tensor *first = tensors[0];
    for (int32_t i = 1; i < count; i++) {
        const rush_tensor *part = tensors[i];
        bool fits = part && part->dtype == first->dtype && part->rank == first->rank &&
                    rush_tensor_home(part)->device == ctx->device;
        for (int32_t axis = 0; fits && axis < first->rank; axis++)
            fits = axis == free_axis || part->shape[axis] == first->shape[axis];
        if (fits) {
            RUSH_TRY(rush_check_input(ctx, part, "", RUSH_TYPES_ALL));
            continue;
        }
        char name[32];
        rush_text text = rush_text_over(name, sizeof name);
        rush_text_add(&text, "tensors[%d]", i);
        RUSH_TRY(rush_check_input(ctx, part, name, RUSH_TYPES_ALL));
        RUSH_TRY(rush_check_same_dtype(ctx, first, "tensors[0]", part, name));
        return rush_fail(ctx, RUSH_ERR_SHAPE, "tensors[0] has shape %s but %s has shape %s",
                         rush_shape_text(first).text, name, rush_shape_text(part).text);
    }
    return RUSH_OK;
}

static rush_status record_join(rush_context *ctx, int32_t count, const rush_tensor *const *tensors,
                               int32_t axis, bool stacks, const rush_tensor *joined) {
    rush_join_arguments *join;
    const size_t bytes = sizeof *join + ((size_t)count + 1) * sizeof join->starts[0];
    RUSH_TRY(rush_host_scratch(ctx, 1, (int64_t)bytes, &join));
    join->axis = axis;
    join->stacks = stacks;
    join->starts[0] = 0;
    for (int32_t i = 0; i < count; i++)
        join->starts[i + 1] = join->starts[i] + (stacks ? 1 : tensors[i]->shape[axis]);
    return RUSH_RECORD(ctx, join, .input_count = count, .inputs = tensors, RUSH_OUTPUTS(joined),
                       .arguments = join, .argument_bytes = bytes);
}

/* Concatenates, or with `stacks` first gives each part a new axis. */
static rush_status join_tensors(rush_context *ctx, int32_t count, const rush_tensor *const *tensors,
                                int32_t axis, bool stacks, rush_tensor **out) {
    RUSH_REQUIRE(ctx, out);
    if (count < 1)
        return rush_fail(ctx, RUSH_ERR_ARGUMENT, "count is %d, but at least one tensor is needed",
                         count);
    RUSH_REQUIRE(ctx, tensors);
    const rush_tensor *first = tensors[0];
    RUSH_TRY(rush_check_input(ctx, first, "tensors[0]", RUSH_TYPES_ALL));
    const int32_t rank = first->rank + stacks;
    RUSH_TRY(rush_check_axis(ctx, &axis, "axis", rank));
    RUSH_TRY(check_parts(ctx, count, tensors, stacks ? -1 : axis));

    int64_t shape[RUSH_MAX_RANK + 1] = {0}, strides[RUSH_MAX_RANK];
    for (int32_t own = 0; own < first->rank; own++)
        shape[own + (stacks && own >= axis)] = first->shape[own];
    shape[axis] = 0;
    for (int32_t i = 0; i < count; i++)
        if (__builtin_add_overflow(shape[axis], stacks ? 1 : tensors[i]->shape[axis], &shape[axis]))
            return rush_fail(ctx, RUSH_ERR_SHAPE, "the joined size of axis %d overflows", axis);
    RUSH_TRY(rush_tensor_new(ctx, first->dtype, rank, shape, out));
    for (int32_t own = 0; own < first->rank; own++)
        strides[own] = (*out)->strides[own + (stacks && own >= axis)];

    const rush_mark mark = rush_mark_now(ctx);
    for (int64_t i = 0, at = 0; i < count; i++) {
        rush_tensor *place;
        RUSH_TRY(rush_tensor_new_view(ctx, *out, first->rank, tensors[i]->shape, strides,
                                      at * (*out)->strides[axis], &place));
        RUSH_TRY(rush_copy_into(ctx, place, tensors[i]));
        rush_release_since(ctx, mark, 0, NULL);
        at += stacks ? 1 : tensors[i]->shape[axis];
    }
    return rush_is_recording(ctx) ? record_join(ctx, count, tensors, axis, stacks, *out) : RUSH_OK;
}

static rush_status call_join(rush_context *ctx, const char *function, int32_t count,
                             const rush_tensor *const *tensors, int32_t axis, bool stacks,
                             rush_tensor **out) {
    rush_mark mark;
    RUSH_TRY(rush_call_begin_with_arrays(ctx, function, &mark, count, &tensors, 1, out));
    return rush_call_end(ctx, mark, join_tensors(ctx, count, tensors, axis, stacks, out), 1, &out);
}

rush_status rush_concatenate(rush_context *ctx, int32_t count, const rush_tensor *const *tensors,
                             int32_t axis, rush_tensor **out) {
    return call_join(ctx, __func__, count, tensors, axis, false, out);
}

rush_status rush_stack(rush_context *ctx, int32_t count, const rush_tensor *const *tensors,
                       int32_t axis, rush_tensor **out) {
    return call_join(ctx, __func__, count, tensors, axis, true, out);
}

/* The part of a padded tensor that is filled so far, and the axis along which it is growing. */
typedef struct padding {
    rush_tensor *whole;
    int64_t begin[RUSH_MAX_RANK], sizes[RUSH_MAX_RANK];
    int32_t axis;
} padding;

/* The filled part, but with `length` positions `step` apart from `first` along the axis. */
static rush_status padding_slab(rush_context *ctx, const padding *pad, int64_t first,
                                int64_t length, int64_t step, rush_tensor **out) {
    int64_t shape[RUSH_MAX_RANK], strides[RUSH_MAX_RANK], offset = 0;
    for (int32_t axis = 0; axis < pad->whole->rank; axis++) {
        const bool along = axis == pad->axis;
        shape[axis] = along ? length : pad->sizes[axis];
        strides[axis] = pad->whole->strides[axis] * (along ? step : 1);
        offset += pad->whole->strides[axis] * (along ? first : pad->begin[axis]);
    }
    return rush_tensor_new_view(ctx, pad->whole, pad->whole->rank, shape, strides, offset, out);
}

/* Grows the filled part to one end of the axis: `direction` is -1 or 1. `size` is the axis's size
 * before padding. */
static rush_status pad_one_end(rush_context *ctx, padding *pad, int64_t direction, int64_t size,
                               rush_pad_mode mode, const rush_element *value) {
    int64_t *begin = &pad->begin[pad->axis], *filled = &pad->sizes[pad->axis];
    const int64_t skipped = mode == RUSH_PAD_REFLECT;
    const int64_t period = mode == RUSH_PAD_WRAP ? size : 2 * (size - skipped);
    for (bool mirrors = mode != RUSH_PAD_WRAP;; mirrors = false) {
        const int64_t edge = direction < 0 ? *begin : *begin + *filled - 1;
        int64_t length = direction < 0 ? edge : pad->whole->shape[pad->axis] - 1 - edge;
        if (length == 0)
            return RUSH_OK;
        /* Going outward from the edge, the new positions copy those from `source` on. */
        int64_t source = edge, step = 0;
        if (mode > RUSH_PAD_EDGE && size > 1) {
            /* After one mirror image the values repeat, so whole periods can be doubled. */
            const int64_t reach = mirrors ? size - skipped : *filled / period * period;
            length = rush_min64(length, reach);
            source = edge - direction * (mirrors ? skipped : reach - 1);
            step = mirrors ? -direction : direction;
        }
        rush_tensor *to, *from;
        const int64_t lowest = direction < 0 ? length - 1 : 0;
        RUSH_TRY(padding_slab(ctx, pad, edge + direction * (1 + lowest), length, 1, &to));
        RUSH_TRY(padding_slab(ctx, pad, source + step * lowest, length, step * direction, &from));
        RUSH_TRY(mode == RUSH_PAD_CONSTANT ? rush_fill_with(ctx, to, value)
                                           : rush_copy_into(ctx, to, from));
        *begin -= direction < 0 ? length : 0;
        *filled += length;
    }
}

static rush_status pad_tensor(rush_context *ctx, const rush_tensor *t, int32_t width_count,
                              const int64_t *widths, rush_pad_mode mode, const rush_scalar *value,
                              rush_tensor **out) {
    RUSH_TRY(rush_check_input(ctx, t, "t", RUSH_TYPES_ALL));
    if (width_count < 0 || width_count % 2 != 0 || width_count > 2 * t->rank)
        return rush_fail(ctx, RUSH_ERR_SHAPE,
                         "width_count is %d, but must be two for each padded axis of shape %s",
                         width_count, rush_shape_text(t).text);
    if (width_count > 0)
        RUSH_REQUIRE(ctx, widths);
    if (mode < RUSH_PAD_CONSTANT || mode > RUSH_PAD_WRAP)
        return rush_fail(ctx, RUSH_ERR_ARGUMENT, "mode is %d, which is no rush_pad_mode", mode);
    if (value && mode != RUSH_PAD_CONSTANT)
        return rush_fail(ctx, RUSH_ERR_ARGUMENT, "value is only for RUSH_PAD_CONSTANT");
    rush_element element;
    RUSH_TRY(rush_check_scalar(ctx, value ? value : &(rush_scalar){.integer = 0}, "value", t->dtype,
                               &element));

    padding pad = {.axis = -1};
    int64_t shape[RUSH_MAX_RANK];
    for (int32_t axis = 0; axis < t->rank; axis++) {
        const int32_t pair = width_count - 2 * (t->rank - axis);
        const int64_t before = pair < 0 ? 0 : widths[pair], after = pair < 0 ? 0 : widths[pair + 1];
        if (before < 0 || after < 0 ||
            __builtin_add_overflow(t->shape[axis], before, &shape[axis]) ||
            __builtin_add_overflow(shape[axis], after, &shape[axis]))
            return rush_fail(ctx, RUSH_ERR_SHAPE,
                             "the widths of axis %d, %lld and %lld, are negative or overflow", axis,
                             (long long)before, (long long)after);
        if (mode != RUSH_PAD_CONSTANT && t->shape[axis] == 0 && shape[axis] > 0)
            return rush_fail(ctx, RUSH_ERR_SHAPE, "axis %d of shape %s has no values to pad with",
                             axis, rush_shape_text(t).text);
        pad.begin[axis] = before;
        pad.sizes[axis] = t->shape[axis];
    }
    RUSH_TRY(rush_tensor_new(ctx, t->dtype, t->rank, shape, out));
    rush_pad_arguments arguments = {.mode = mode};
    memcpy(arguments.before, pad.begin, sizeof pad.begin);
    pad.whole = *out;
    rush_tensor *inside;
    RUSH_TRY(padding_slab(ctx, &pad, 0, 0, 0, &inside));
    RUSH_TRY(rush_copy_into(ctx, inside, t));
    for (pad.axis = t->rank - 1; pad.axis >= 0 && (*out)->count > 0; pad.axis--) {
        RUSH_TRY(pad_one_end(ctx, &pad, -1, t->shape[pad.axis], mode, &element));
        RUSH_TRY(pad_one_end(ctx, &pad, 1, t->shape[pad.axis], mode, &element));
    }
    return RUSH_RECORD(ctx, pad, RUSH_INPUTS(t), RUSH_OUTPUTS(*out), RUSH_ARGUMENTS(arguments));
}

rush_status rush_pad(rush_context *ctx, const rush_tensor *t, int32_t width_count,
                     const int64_t *widths, rush_pad_mode mode, const rush_scalar *value,
                     rush_tensor **out) {
    RUSH_RETURN_TENSOR(ctx, out, pad_tensor(ctx, t, width_count, widths, mode, value, out));
}

static rush_status copy_triangle_band(rush_context *ctx, const rush_tensor *t, int64_t lowest,
                                      int64_t highest, rush_tensor **out) {
    RUSH_TRY(rush_check_input(ctx, t, "t", RUSH_TYPES_ALL));
    if (t->rank < 2)
        return rush_fail(ctx, RUSH_ERR_SHAPE, "t has shape %s, but must be [..., m, n]",
                         rush_shape_text(t).text);
    RUSH_TRY(rush_dense_copy(ctx, t, out));
    const int64_t band[] = {lowest, highest};
    RUSH_TRY(RUSH_RECORD(ctx, band, RUSH_INPUTS(t), RUSH_OUTPUTS(*out), RUSH_ARGUMENTS(band)));
    if (t->count == 0)
        return RUSH_OK;
    const int64_t rows = t->shape[t->rank - 2], columns = t->shape[t->rank - 1];
    lowest = rush_max64(rush_min64(lowest, columns), -rows);
    highest = rush_max64(rush_min64(highest, columns), -rows);
    return RUSH_ON_DEVICE(ctx, rush_cpu_keep_band(ctx, *out, lowest, highest),
                          rush_cuda_keep_band(ctx, *out, lowest, highest));
}

rush_status rush_tril(rush_context *ctx, const rush_tensor *t, int64_t offset, rush_tensor **out) {
    RUSH_RETURN_TENSOR(ctx, out, copy_triangle_band(ctx, t, INT64_MIN, offset, out));
}

rush_status rush_triu(rush_context *ctx, const rush_tensor *t, int64_t offset, rush_tensor **out) {
    RUSH_RETURN_TENSOR(ctx, out, copy_triangle_band(ctx, t, offset, INT64_MAX, out));
}
