/* Broadcast, all-reduce and the averaging of gradients. */
#include <math.h>
#include <stdio.h>

#include "collective.h"

static size_t bytes_of(const rush_tensor *t) {
    return (size_t)rush_tensor_count(t) * rush_dtype_size(rush_tensor_dtype(t));
}

static rush_status end_with(rush_mpi_call *call, rush_tensor *result, rush_tensor **out) {
    const rush_status status = rush_mpi_end(call, 1, &result);
    if (out)
        *out = result;
    return status;
}

static rush_tensor *broadcast(rush_mpi_call *call, const rush_tensor *t, int32_t root) {
    const bool is_root = call->group->rank == root;
    struct {
        rush_dtype dtype;
        int32_t rank;
        int64_t shape[RUSH_MAX_RANK];
    } header = {0};
    rush_tensor *copy = NULL, *carried = NULL;
    rush_mpi_describe(call, RUSH_MPI_ARGUMENTS, " with root %d", root);
    if (root < 0 || root >= call->group->size)
        rush_mpi_fail(call, RUSH_ERR_ARGUMENT, "root is %d, but there are %d ranks", root,
                      call->group->size);
    if (is_root && rush_mpi_check_input(call, t, "t")) {
        header.dtype = rush_tensor_dtype(t);
        header.rank = rush_tensor_rank(t);
        for (int32_t axis = 0; axis < header.rank; axis++)
            header.shape[axis] = rush_tensor_shape(t)[axis];
        RUSH_MPI_STEP(call, rush_contiguous, t, &copy);
        carried = rush_mpi_to_wire(call, copy);
    }
    if (!rush_mpi_agree(call))
        return NULL;
    rush_mpi_move(call, RUSH_MPI_SPREAD, root, &header, sizeof header);
    if (t && rush_tensor_dtype(t) != header.dtype)
        rush_mpi_fail(call, RUSH_ERR_DTYPE, "t is %s, but the root's is %s",
                      rush_dtype_name(rush_tensor_dtype(t)), rush_dtype_name(header.dtype));
    if (t &&
        (rush_tensor_rank(t) != header.rank ||
         memcmp(rush_tensor_shape(t), header.shape, sizeof(int64_t) * (size_t)header.rank) != 0))
        rush_mpi_fail(call, RUSH_ERR_SHAPE, "t differs in shape from the root's");
    if (!is_root) {
        RUSH_MPI_STEP_ON(call, call->wire, rush_zeros, header.dtype, header.rank, header.shape,
                         &carried);
        rush_mpi_wait(call);
    }
    if (!rush_mpi_agree(call))
        return NULL;
    rush_mpi_move(call, RUSH_MPI_SPREAD, root, rush_tensor_data(carried), bytes_of(carried));
    return is_root ? copy : rush_mpi_from_wire(call, carried);
}

rush_status rush_mpi_broadcast(rush_context *ctx, rush_mpi_group *group, const rush_tensor *t,
                               int32_t root, rush_tensor **out) {
    rush_mpi_call call;
    const bool has_group = rush_mpi_begin(&call, __func__, ctx, group);
    if (!out)
        rush_mpi_fail(&call, RUSH_ERR_ARGUMENT, "out is NULL");
    return end_with(&call, has_group ? broadcast(&call, t, root) : NULL, out);
}

/* MPI has no half types, and Open MPI 4 saturates some sums of bytes while it wraps others. */
static rush_dtype carried_type(rush_dtype dtype) {
    if (dtype == RUSH_U8)
        return RUSH_I32;
    return dtype == RUSH_F16 || dtype == RUSH_BF16 ? RUSH_F32 : dtype;
}

/* The types that gradients are carried in. */
static const rush_dtype inexact_types[] = {RUSH_F32, RUSH_F64, RUSH_C64, RUSH_C128};
#define INEXACT_TYPES 4

/* The place of a type's carrier in inexact_types, or -1. */
static int inexact_index(rush_dtype dtype) {
    for (int i = 0; i < INEXACT_TYPES; i++)
        if (inexact_types[i] == carried_type(dtype))
            return i;
    return -1;
}

/* A complex number is summed as its two parts. */
static MPI_Datatype part_type(rush_dtype dtype) {
    switch (carried_type(dtype)) {
    case RUSH_I32:
        return MPI_INT32_T;
    case RUSH_I64:
        return MPI_INT64_T;
    case RUSH_F32:
    case RUSH_C64:
        return MPI_FLOAT;
    case RUSH_F64:
    case RUSH_C128:
        return MPI_DOUBLE;
    default:
        return MPI_DATATYPE_NULL;
    }
}

/* `t` is dense and on the wire. */
static void reduce_in_place(rush_mpi_call *call, rush_tensor *t, MPI_Op operation) {
    const rush_dtype dtype = rush_tensor_dtype(t);
    const size_t part = rush_dtype_size(dtype) / (rush_mpi_is_complex(dtype) ? 2 : 1);
    const size_t total = bytes_of(t) / part, most = call->group->options.message_bytes / part;
    for (size_t done = 0; done < total && !call->over; done += most)
        (void)rush_mpi_succeeded(
            call, MPI_Allreduce(MPI_IN_PLACE, (char *)rush_tensor_data(t) + done * part,
                                (int)(total - done < most ? total - done : most), part_type(dtype),
                                operation, call->group->communicator));
}

static rush_tensor *as_type(rush_mpi_call *call, rush_tensor *t, rush_dtype dtype) {
    if (rush_tensor_dtype(t) != dtype)
        RUSH_MPI_STEP(call, rush_cast, t, dtype, &t);
    return t;
}

static void check_finite(rush_mpi_call *call, const rush_tensor *t, const char *name) {
    if (call->group->options.allow_non_finite)
        return;
    rush_tensor *found = NULL;
    rush_scalar sum = {0}, finite = {0};
    /* The sum is the quickest test, and is enough unless it overflows. */
    RUSH_MPI_STEP(call, rush_sum, t, 0, NULL, 0, &found);
    RUSH_MPI_STEP(call, rush_item, found, &sum);
    if (isfinite(sum.real) && isfinite(sum.imag))
        return;
    RUSH_MPI_STEP(call, rush_isfinite, t, &found);
    RUSH_MPI_STEP(call, rush_all, found, 0, NULL, 0, &found);
    RUSH_MPI_STEP(call, rush_item, found, &finite);
    if (!finite.integer)
        rush_mpi_fail(call, RUSH_ERR_NOT_FINITE, "%s holds a NaN or an infinity", name);
}

static rush_tensor *all_reduce(rush_mpi_call *call, const rush_tensor *t,
                               rush_mpi_reduction reduction) {
    const rush_dtype dtype = rush_tensor_dtype(t);
    rush_tensor *carried = NULL;
    if (reduction < RUSH_MPI_SUM || reduction > RUSH_MPI_MAX)
        rush_mpi_fail(call, RUSH_ERR_ARGUMENT, "reduction is %d, which is no rush_mpi_reduction",
                      reduction);
    (void)rush_mpi_check_input(call, t, "t");
    if (part_type(dtype) == MPI_DATATYPE_NULL ||
        (rush_mpi_is_complex(dtype) && reduction != RUSH_MPI_SUM))
        rush_mpi_fail(call, RUSH_ERR_DTYPE, "t is %s, which this reduction does not take",
                      rush_dtype_name(dtype));
    rush_mpi_describe(call, RUSH_MPI_ARGUMENTS, " with reduction %d on", reduction);
    rush_mpi_describe_tensor(call, t);
    RUSH_MPI_STEP(call, rush_cast, t, carried_type(dtype), &carried);
    if (inexact_index(dtype) >= 0)
        check_finite(call, carried, "t");
    carried = rush_mpi_to_wire(call, carried);
    if (!rush_mpi_agree(call))
        return NULL;
    MPI_Op operations[] = {MPI_SUM, MPI_MIN, MPI_MAX};
    reduce_in_place(call, carried, operations[reduction]);
    return as_type(call, rush_mpi_from_wire(call, carried), dtype);
}

rush_status rush_mpi_all_reduce(rush_context *ctx, rush_mpi_group *group, const rush_tensor *t,
                                rush_mpi_reduction reduction, rush_tensor **out) {
    rush_mpi_call call;
    const bool has_group = rush_mpi_begin(&call, __func__, ctx, group);
    if (!out)
        rush_mpi_fail(&call, RUSH_ERR_ARGUMENT, "out is NULL");
    return end_with(&call, has_group ? all_reduce(&call, t, reduction) : NULL, out);
}

/* The gradients of one carried type, end to end. */
typedef struct bucket {
    rush_tensor *elements;
    int64_t length, used;
} bucket;

/* The next part of a bucket, in the shape of `like`. */
static rush_tensor *next_part(rush_mpi_call *call, bucket *buckets, const rush_tensor *like) {
    bucket *from = &buckets[inexact_index(rush_tensor_dtype(like))];
    const int64_t start = from->used;
    from->used += rush_tensor_count(like);
    rush_tensor *part = NULL;
    RUSH_MPI_STEP(call, rush_slice, from->elements, 0, start, from->used, 1, &part);
    RUSH_MPI_STEP(call, rush_view, part, rush_tensor_rank(like), rush_tensor_shape(like), &part);
    return part;
}

/* This rank's share of the ranks' weight, once they agree on the gradients. */
static double agree_on_gradients(rush_mpi_call *call, int32_t count,
                                 const rush_tensor *const *gradients, double weight,
                                 bucket *buckets) {
    if (!(weight >= 0 && isfinite(weight)))
        rush_mpi_fail(call, RUSH_ERR_ARGUMENT, "weight is %s",
                      weight < 0 ? "negative" : "not finite");
    call->report.weight = weight;
    rush_mpi_describe(call, RUSH_MPI_ARGUMENTS, " on %d tensors:", count);
    for (int32_t i = 0; i < count && rush_mpi_well(call); i++) {
        char name[32];
        (void)snprintf(name, sizeof name, "gradients[%d]", i);
        const rush_dtype dtype = rush_tensor_dtype(gradients[i]);
        const int index = inexact_index(dtype);
        if (weight > 0 || !gradients[i])
            (void)rush_mpi_check_input(call, gradients[i], name);
        if (index < 0)
            rush_mpi_fail(call, RUSH_ERR_DTYPE, "%s is %s, not floating-point or complex", name,
                          rush_dtype_name(dtype));
        else if (__builtin_add_overflow(buckets[index].length, rush_tensor_count(gradients[i]),
                                        &buckets[index].length))
            rush_mpi_fail(call, RUSH_ERR_SHAPE, "with %s, the count of elements overflows", name);
        rush_mpi_describe_tensor(call, gradients[i]);
    }
    if (!rush_mpi_agree(call))
        return 0;
    double total = 0;
    for (int rank = 0; rank < call->group->size; rank++)
        total += call->group->reports[rank].weight;
    if (total > 0 && isfinite(total))
        return weight / total;
    rush_mpi_fail(call, RUSH_ERR_ARGUMENT, "the weights of all ranks add up to %g", total);
    return 0;
}

static void average(rush_mpi_call *call, int32_t count, const rush_tensor *const *gradients,
                    double weight, rush_tensor **averages) {
    bucket buckets[INEXACT_TYPES] = {0}, *const end = buckets + INEXACT_TYPES;
    const double share = agree_on_gradients(call, count, gradients, weight, buckets);
    for (int32_t i = 0; i < count && rush_mpi_well(call); i++) {
        bucket *into = &buckets[inexact_index(rush_tensor_dtype(gradients[i]))];
        const rush_dtype carrier = inexact_types[into - buckets];
        if (!into->elements)
            RUSH_MPI_STEP(call, rush_zeros, carrier, 1, &into->length, &into->elements);
        rush_tensor *part = next_part(call, buckets, gradients[i]);
        if (weight > 0)
            RUSH_MPI_STEP(call, rush_axpy, part,
                          as_type(call, (rush_tensor *)gradients[i], carrier),
                          &(rush_scalar){.real = share});
    }
    for (bucket *each = buckets; each < end; each++)
        if (each->elements) {
            check_finite(call, each->elements, "a gradient");
            each->elements = rush_mpi_to_wire(call, each->elements);
        }
    if (!rush_mpi_agree(call))
        return;

    for (bucket *each = buckets; each < end; each++)
        if (each->elements) {
            reduce_in_place(call, each->elements, MPI_SUM);
            *each = (bucket){.elements = rush_mpi_from_wire(call, each->elements)};
        }
    for (int32_t i = 0; i < count && rush_mpi_well(call); i++)
        averages[i] =
            as_type(call, next_part(call, buckets, gradients[i]), rush_tensor_dtype(gradients[i]));
}

rush_status rush_mpi_average_gradients(rush_context *ctx, rush_mpi_group *group, int32_t count,
                                       const rush_tensor *const *gradients, double weight,
                                       rush_tensor **averages) {
    rush_mpi_call call;
    const bool has_group = rush_mpi_begin(&call, __func__, ctx, group);
    if (count < 0)
        rush_mpi_fail(&call, RUSH_ERR_ARGUMENT, "count is %d, which is negative", count);
    else if (count > 0 && (!gradients || !averages))
        rush_mpi_fail(&call, RUSH_ERR_ARGUMENT, "%s is NULL", gradients ? "averages" : "gradients");
    else if (has_group)
        average(&call, count, gradients, weight, averages);
    return rush_mpi_end(&call, averages ? count : 0, averages);
}
