#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "collective.h"

/* False if the size is impossible, or fields that this version lacks are set. */
static bool copy_options(rush_mpi_options *options, const rush_mpi_options *given) {
    if (!given)
        return true;
    if (given->size < sizeof *options || given->size % sizeof(int32_t) != 0 || given->size > 4096)
        return false;
    memcpy(options, given, sizeof *options);
    for (size_t at = sizeof *options; at < given->size; at++)
        if (((const char *)given)[at] != 0)
            return false;
    return true;
}

static void read_options(rush_mpi_call *call, const rush_mpi_options *given) {
    rush_mpi_options *options = &call->group->options;
    if (!copy_options(options, given))
        rush_mpi_fail(call, RUSH_ERR_ARGUMENT,
                      "options->size must be the struct's sizeof, and unknown fields zero");
    if (options->message_bytes == 0)
        options->message_bytes = (size_t)1 << 30;
    if (options->message_bytes < sizeof(double) || options->message_bytes > INT_MAX)
        rush_mpi_fail(call, RUSH_ERR_ARGUMENT, "options->message_bytes is %zu, outside 8 to %d",
                      options->message_bytes, INT_MAX);
    rush_mpi_describe(call, RUSH_MPI_ARGUMENTS, " with message_bytes %zu", options->message_bytes);
}

/* These faults leave no way to tell the other ranks. */
static bool duplicate_communicator(rush_mpi_call *call, MPI_Comm communicator) {
    rush_mpi_group *group = call->group;
    int inter = 0;
    if (call->over)
        return false;
    if (communicator == MPI_COMM_NULL || MPI_Comm_test_inter(communicator, &inter) != MPI_SUCCESS ||
        inter) {
        rush_mpi_fail(call, RUSH_ERR_ARGUMENT, "communicator is null or an intercommunicator");
        call->over = true;
        return false;
    }
    if (!rush_mpi_succeeded(call, MPI_Comm_dup(communicator, &group->communicator)))
        return false;
    MPI_Comm_set_errhandler(group->communicator, MPI_ERRORS_RETURN);
    MPI_Comm_rank(group->communicator, &group->rank);
    MPI_Comm_size(group->communicator, &group->size);
    return true;
}

/* An agreement needs `reports`, so the ranks first find out by other means that all have them. */
static void allocate_parts(rush_mpi_call *call, bool has_handle) {
    rush_mpi_group *group = call->group;
    group->reports = calloc((size_t)group->size, sizeof *group->reports);
    const bool allocated =
        has_handle && group->reports && rush_context_new("cpu", NULL, &group->host) == RUSH_OK;
    int first_without = allocated ? INT_MAX : group->rank;
    if (rush_mpi_succeeded(call, MPI_Allreduce(MPI_IN_PLACE, &first_without, 1, MPI_INT, MPI_MIN,
                                               group->communicator)) &&
        first_without != INT_MAX) {
        call->report.status = RUSH_OK;
        rush_mpi_fail(call, RUSH_ERR_NO_MEMORY, "on rank %d: out of memory", first_without);
        call->over = true;
    }
}

static void release_parts(rush_mpi_group *group) {
    if (group->communicator != MPI_COMM_NULL && rush_mpi_is_running())
        MPI_Comm_free(&group->communicator);
    rush_context_release(group->host);
    free(group->reports);
}

rush_status rush_mpi_group_new(rush_context *ctx, MPI_Comm communicator,
                               const rush_mpi_options *options, rush_mpi_group **out) {
    rush_mpi_group parts = {.communicator = MPI_COMM_NULL};
    rush_mpi_call call;
    (void)rush_mpi_begin(&call, __func__, ctx, &parts);
    read_options(&call, options);
    if (out)
        *out = NULL;
    else
        rush_mpi_fail(&call, RUSH_ERR_ARGUMENT, "out is NULL");

    rush_mpi_group *group = malloc(sizeof *group);
    if (duplicate_communicator(&call, communicator))
        allocate_parts(&call, group != NULL);
    const rush_status status = rush_mpi_end(&call, 0, NULL);
    if (status == RUSH_OK && group && out) {
        *group = parts;
        *out = group;
    } else {
        release_parts(&parts);
        free(group);
    }
    return status;
}

void rush_mpi_group_release(rush_mpi_group *group) {
    if (group)
        release_parts(group);
    free(group);
}
