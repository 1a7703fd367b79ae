#include <rushlight/elementwise.h>
#include <rushlight/indexing.h>

#include "cpu/indexing.h"
#include "cuda/indexing.h"
#include "ops/check.h"
#include "ops/copy.h"

#define INDEXING_TYPES (RUSH_TYPE(RUSH_I32) | RUSH_TYPE(RUSH_I64))

/* `listed` and `indices` broadcast to `shape`. Axis `axis` of `table` stands for as many axes of
 * the shape as make the ranks equal. */
static rush_status plan_indexing(rush_context *ctx, const rush_shape *shape,
                                 const rush_tensor *listed, const rush_tensor *indices,
                                 const rush_tensor *table, int32_t axis, rush_indexing *indexing) {
    int64_t strides[RUSH_MAX_RANK] = {0};
    for (int32_t own = 0; own < table->rank; own++)
        if (own != axis && table->shape[own] > 1)
            strides[own < axis ? own : own + shape->rank - table->rank] = table->strides[own];
    rush_tensor *order, *start;
    RUSH_TRY(rush_tensor_new_header(ctx, RUSH_U8, shape->rank, shape->sizes, NULL, listed->data,
                                    &order));
    RUSH_TRY(rush_tensor_new_header(ctx, table->dtype, shape->rank, shape->sizes, strides,
                                    table->data, &start));
    rush_iterator_init(&indexing->walk, 4, (const rush_tensor *[]){order, listed, indices, start});
    indexing->dtype = table->dtype;
    indexing->index_dtype = indices->dtype;
    indexing->size = indexing->wrap = table->shape[axis];
    indexing->stride =
        indexing->size > 1 ? table->strides[axis] * rush_element_size(table->dtype) : 0;
    return RUSH_OK;
}

static rush_status gather_shaped(rush_context *ctx, const rush_tensor *t,
                                 const rush_tensor *indices, int32_t axis, const rush_shape *shape,
                                 rush_tensor **out) {
    RUSH_TRY(rush_tensor_new(ctx, t->dtype, shape->rank, shape->sizes, out));
    if ((*out)->count == 0)
        return RUSH_OK;
    rush_indexing indexing;
    RUSH_TRY(plan_indexing(ctx, shape, *out, indices, t, axis, &indexing));
    return RUSH_ON_DEVICE(ctx, rush_cpu_gather(ctx, &indexing), rush_cuda_gather(ctx, &indexing));
}

/* The shape of `t` with `size` along `axis`. */
static rush_shape shape_with_size(const rush_tensor *t, int32_t axis, int64_t size) {
    rush_shape shape = {.rank = t->rank};
    memcpy(shape.sizes, t->shape, (size_t)t->rank * sizeof *t->shape);
    shape.sizes[axis] = size;
    return shape;
}

static rush_status check_indices_along(rush_context *ctx, const rush_tensor *t, const char *name,
                                       const rush_tensor *indices, int32_t *axis) {
    RUSH_TRY(rush_check_input(ctx, indices, "indices", INDEXING_TYPES));
    RUSH_TRY(rush_check_axis(ctx, axis, "axis", t->rank));
    if (indices->rank == t->rank)
        return RUSH_OK;
    return rush_fail(ctx, RUSH_ERR_SHAPE, "%s has shape %s and indices %s, whose ranks differ",
                     name, rush_shape_text(t).text, rush_shape_text(indices).text);
}

static rush_status gather_along(rush_context *ctx, const rush_tensor *t, const rush_tensor *indices,
                                int32_t axis, rush_tensor **out) {
    RUSH_TRY(rush_check_input(ctx, t, "t", RUSH_TYPES_ALL));
    RUSH_TRY(check_indices_along(ctx, t, "t", indices, &axis));
    rush_shape shape = shape_with_size(t, axis, 1);
    if (!rush_broadcast_shape(&shape, indices->rank, indices->shape))
        return rush_fail(ctx, RUSH_ERR_SHAPE,
                         "t has shape %s and indices %s, which do not broadcast outside axis %d",
                         rush_shape_text(t).text, rush_shape_text(indices).text, axis);
    RUSH_TRY(gather_shaped(ctx, t, indices, axis, &shape, out));
    return RUSH_RECORD(ctx, gather, RUSH_INPUTS(t), RUSH_OUTPUTS(*out), RUSH_SAVED(indices),
                       RUSH_ARGUMENTS(axis));
}

rush_status rush_gather(rush_context *ctx, const rush_tensor *t, const rush_tensor *indices,
                        int32_t axis, rush_tensor **out) {
    RUSH_RETURN_TENSOR(ctx, out, gather_along(ctx, t, indices, axis, out));
}

static rush_status index_select(rush_context *ctx, const rush_tensor *t, const rush_tensor *indices,
                                int32_t axis, rush_tensor **out) {
    RUSH_TRY(rush_check_input(ctx, t, "t", RUSH_TYPES_ALL));
    RUSH_TRY(rush_check_input(ctx, indices, "indices", INDEXING_TYPES));
    RUSH_TRY(rush_check_axis(ctx, &axis, "axis", t->rank));
    rush_shape shape = {.rank = t->rank - 1 + indices->rank};
    if (shape.rank > RUSH_MAX_RANK)
        return rush_fail(ctx, RUSH_ERR_SHAPE,
                         "t has shape %s and indices %s, so the result's rank would be over %d",
                         rush_shape_text(t).text, rush_shape_text(indices).text, RUSH_MAX_RANK);
    int64_t strides[RUSH_MAX_RANK] = {0};
    for (int32_t i = 0; i < shape.rank; i++) {
        const bool indexed = i >= axis && i < axis + indices->rank;
        shape.sizes[i] =
            indexed ? indices->shape[i - axis] : t->shape[i < axis ? i : i + 1 - indices->rank];
        strides[i] = indexed ? indices->strides[i - axis] : 0;
    }
    rush_tensor *spread;
    RUSH_TRY(rush_tensor_new_view(ctx, indices, shape.rank, shape.sizes, strides, 0, &spread));
    RUSH_TRY(gather_shaped(ctx, t, spread, axis, &shape, out));
    return RUSH_RECORD(ctx, index_select, RUSH_INPUTS(t), RUSH_OUTPUTS(*out), RUSH_SAVED(indices),
                       RUSH_ARGUMENTS(axis));
}

rush_status rush_index_select(rush_context *ctx, const rush_tensor *t, const rush_tensor *indices,
                              int32_t axis, rush_tensor **out) {
    RUSH_RETURN_TENSOR(ctx, out, index_select(ctx, t, indices, axis, out));
}

static rush_status scatter_shaped(rush_context *ctx, rush_tensor *destination,
                                  const rush_tensor *indices, const rush_tensor *source,
                                  int32_t axis, const rush_shape *shape) {
    RUSH_TRY(rush_make_separate(ctx, &indices, destination));
    RUSH_TRY(rush_make_separate(ctx, &source, destination));
    rush_indexing indexing;
    RUSH_TRY(plan_indexing(ctx, shape, source, indices, destination, axis, &indexing));
    return RUSH_ON_DEVICE(ctx, rush_cpu_scatter_add(ctx, &indexing),
                          rush_cuda_scatter_add(ctx, &indexing));
}

/* Half types would stall, and a GPU has no atomic addition of bytes. */
static rush_status scatter_widened(rush_context *ctx, rush_tensor *destination,
                                   const rush_tensor *indices, const rush_tensor *source,
                                   int32_t axis, const rush_shape *shape) {
    const rush_dtype dtype = destination->dtype == RUSH_U8 ? RUSH_I32 : RUSH_F32;
    rush_tensor *sums, *terms, *narrowed;
    RUSH_TRY(rush_cast(ctx, destination, dtype, &sums));
    RUSH_TRY(rush_cast(ctx, source, dtype, &terms));
    const rush_status status = scatter_shaped(ctx, sums, indices, terms, axis, shape);
    if (status != RUSH_OK && status != RUSH_ERR_INDEX)
        return status;
    RUSH_TRY(rush_cast(ctx, sums, destination->dtype, &narrowed));
    RUSH_TRY(rush_copy_into(ctx, destination, narrowed));
    return status;
}

static rush_status scatter_add(rush_context *ctx, rush_tensor *destination,
                               const rush_tensor *indices, const rush_tensor *source,
                               int32_t axis) {
    RUSH_TRY(rush_check_destination(ctx, destination, "destination", RUSH_TYPES_NUMBER));
    RUSH_TRY(check_indices_along(ctx, destination, "destination", indices, &axis));
    RUSH_TRY(rush_check_input(ctx, source, "source", RUSH_TYPES_NUMBER));
    RUSH_TRY(rush_check_same_dtype(ctx, destination, "destination", source, "source"));
    rush_shape shape = shape_with_size(destination, axis, indices->shape[axis]);
    const int32_t source_axis = axis - (shape.rank - source->rank);
    if (shape.sizes[axis] == 1 && source_axis >= 0)
        shape.sizes[axis] = source->shape[source_axis];
    RUSH_TRY(rush_check_broadcasts_to(ctx, indices, "indices", shape.rank, shape.sizes));
    RUSH_TRY(rush_check_broadcasts_to(ctx, source, "source", shape.rank, shape.sizes));
    int64_t count;
    RUSH_TRY(rush_count_elements(ctx, source->dtype, shape.rank, shape.sizes, &count));
    const bool widens =
        rush_dtype_in(source->dtype, RUSH_TYPES_HALF) || (source->dtype == RUSH_U8 && ctx->device);
    if (count > 0)
        RUSH_TRY((widens ? scatter_widened : scatter_shaped)(ctx, destination, indices, source,
                                                             axis, &shape));
    return RUSH_RECORD(ctx, scatter_add, RUSH_INPUTS(destination, source),
                       RUSH_OUTPUTS(destination), RUSH_SAVED(indices), RUSH_ARGUMENTS(axis));
}

rush_status rush_scatter_add(rush_context *ctx, rush_tensor *destination,
                             const rush_tensor *indices, const rush_tensor *source, int32_t axis) {
    RUSH_RETURN(ctx, scatter_add(ctx, destination, indices, source, axis));
}
