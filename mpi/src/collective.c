#include "collective.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void rush_mpi_fail(rush_mpi_call *call, rush_status status, const char *format, ...) {
    if (!rush_mpi_well(call))
        return;
    call->report.status = status;
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(call->message, RUSH_MPI_TEXT_BYTES, format, arguments);
    va_end(arguments);
}

void rush_mpi_note(rush_mpi_call *call, const rush_context *context, rush_status status) {
    if (status != RUSH_OK)
        rush_mpi_fail(call, status, "%s", rush_context_error(context));
}

bool rush_mpi_succeeded(rush_mpi_call *call, int code) {
    if (code == MPI_SUCCESS)
        return true;
    char reason[MPI_MAX_ERROR_STRING] = "";
    int length;
    MPI_Error_string(code, reason, &length);
    call->report.status = RUSH_OK;
    rush_mpi_fail(call, RUSH_ERR_IO, "MPI failed: %s", reason);
    call->over = true;
    return false;
}

void rush_mpi_describe(rush_mpi_call *call, rush_mpi_aspect aspect, const char *format, ...) {
    char text[128];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    /* The hash covers what the description has no room for. It multiplies by FNV's prime. */
    uint64_t *hash = &call->report.hashes[aspect];
    for (const char *at = text; *at; at++)
        *hash = (*hash ^ (unsigned char)*at) * 0x100000001b3U;
    const size_t used = strlen(call->description);
    (void)snprintf(call->description + used, sizeof call->description - used, "%s", text);
}

void rush_mpi_describe_tensor(rush_mpi_call *call, const rush_tensor *t) {
    rush_mpi_describe(call, RUSH_MPI_TYPES, " %s", rush_dtype_name(rush_tensor_dtype(t)));
    rush_mpi_describe(call, RUSH_MPI_SHAPES, " [");
    for (int32_t axis = 0; axis < rush_tensor_rank(t); axis++)
        rush_mpi_describe(call, RUSH_MPI_SHAPES, "%s%lld", axis ? ", " : "",
                          (long long)rush_tensor_shape(t)[axis]);
    rush_mpi_describe(call, RUSH_MPI_SHAPES, "]");
}

/* Gives every rank the text of one. */
static bool share_text(rush_mpi_call *call, int rank, const char *own, char *shared) {
    memcpy(shared, own, RUSH_MPI_TEXT_BYTES);
    return rush_mpi_succeeded(
        call, MPI_Bcast(shared, RUSH_MPI_TEXT_BYTES, MPI_CHAR, rank, call->group->communicator));
}

static void share_failure(rush_mpi_call *call, int rank) {
    char cause[RUSH_MPI_TEXT_BYTES];
    if (!share_text(call, rank, call->message, cause))
        return;
    call->report.status = call->group->reports[rank].status;
    (void)snprintf(call->message, sizeof call->message, "on rank %d: %s", rank, cause);
}

static void share_mismatch(rush_mpi_call *call, int rank, int aspect) {
    static const rush_status statuses[] = {RUSH_ERR_ARGUMENT, RUSH_ERR_DTYPE, RUSH_ERR_SHAPE};
    char first[RUSH_MPI_TEXT_BYTES], other[RUSH_MPI_TEXT_BYTES];
    if (!share_text(call, 0, call->description, first) ||
        !share_text(call, rank, call->description, other))
        return;
    call->report.status = statuses[aspect];
    (void)snprintf(call->message, sizeof call->message, "rank %d calls %s, but rank 0 calls %s",
                   rank, other, first);
}

bool rush_mpi_agree(rush_mpi_call *call) {
    if (call->over)
        return false;
    const rush_mpi_group *group = call->group;
    rush_mpi_report *reports = group->reports;
    if (!rush_mpi_succeeded(call, MPI_Allgather(&call->report, sizeof *reports, MPI_BYTE, reports,
                                                sizeof *reports, MPI_BYTE, group->communicator)))
        return false;
    for (int rank = 0; rank < group->size && !call->over; rank++)
        if (reports[rank].status != RUSH_OK) {
            share_failure(call, rank);
            call->over = true;
        }
    for (int aspect = 0; aspect < RUSH_MPI_ASPECTS; aspect++)
        for (int rank = 1; rank < group->size && !call->over; rank++)
            if (reports[rank].hashes[aspect] != reports[0].hashes[aspect]) {
                share_mismatch(call, rank, aspect);
                call->over = true;
            }
    return !call->over;
}

bool rush_mpi_begin(rush_mpi_call *call, const char *function, rush_context *ctx,
                    rush_mpi_group *group) {
    *call = (rush_mpi_call){.function = function, .group = group, .ctx = ctx, .wire = ctx};
    rush_mpi_describe(call, RUSH_MPI_ARGUMENTS, "%s", function);
    if (!ctx)
        rush_mpi_fail(call, RUSH_ERR_ARGUMENT, "ctx is NULL");
    if (!group || !rush_mpi_is_running()) {
        rush_mpi_fail(call, RUSH_ERR_ARGUMENT, "%s",
                      group ? "MPI is not initialised, or is finalised" : "group is NULL");
        call->over = true;
    } else if (ctx && group->host && !group->options.cuda_aware && !rush_mpi_is_cpu(ctx)) {
        call->wire = group->host;
        (void)rush_scope_begin(call->wire);
    }
    (void)rush_scope_begin(ctx);
    return group != NULL;
}

rush_status rush_mpi_end(rush_mpi_call *call, int32_t count, rush_tensor **results) {
    const bool well = rush_mpi_agree(call);
    for (int32_t i = 0; i < count; i++) {
        if (!well)
            results[i] = NULL;
        else if (results[i])
            (void)rush_scope_keep(call->ctx, results[i]);
    }
    (void)rush_scope_end(call->ctx);
    if (call->wire != call->ctx)
        (void)rush_scope_end(call->wire);
    if (well || !call->ctx)
        return call->report.status;
    char message[sizeof call->message + 64];
    (void)snprintf(message, sizeof message, "%s: %s", call->function, call->message);
    return rush_context_fail(call->ctx, call->report.status, message);
}

bool rush_mpi_check_input(rush_mpi_call *call, const rush_tensor *t, const char *name) {
    if (!t)
        rush_mpi_fail(call, RUSH_ERR_ARGUMENT, "%s is NULL", name);
    if (!rush_mpi_well(call))
        return false;
    if (strcmp(rush_tensor_device(t), rush_context_device(call->ctx)) != 0)
        rush_mpi_fail(call, RUSH_ERR_WRONG_DEVICE, "%s is on %s, but the context is on %s", name,
                      rush_tensor_device(t), rush_context_device(call->ctx));
    if (rush_tape_is_recording(call->ctx) && rush_tape_tracks(call->ctx, t))
        rush_mpi_fail(call, RUSH_ERR_NO_GRADIENT,
                      "the tape tracks %s, but there is no derivative; detach it", name);
    return rush_mpi_well(call);
}

void rush_mpi_wait(rush_mpi_call *call) {
    if (rush_mpi_well(call))
        rush_mpi_note(call, call->ctx, rush_synchronize(call->ctx));
}

rush_tensor *rush_mpi_to_wire(rush_mpi_call *call, rush_tensor *t) {
    if (call->wire != call->ctx)
        RUSH_MPI_STEP_ON(call, call->wire, rush_transfer, call->ctx, t, &t);
    rush_mpi_wait(call);
    return t;
}

rush_tensor *rush_mpi_from_wire(rush_mpi_call *call, rush_tensor *t) {
    if (call->wire != call->ctx)
        RUSH_MPI_STEP(call, rush_transfer, NULL, t, &t);
    rush_mpi_wait(call);
    return t;
}

void rush_mpi_move(rush_mpi_call *call, rush_mpi_motion motion, int peer, void *data,
                   size_t bytes) {
    MPI_Comm communicator = call->group->communicator;
    const size_t most = call->group->options.message_bytes;
    for (size_t done = 0; done < bytes && !call->over; done += most) {
        char *piece = (char *)data + done;
        const int count = (int)(bytes - done < most ? bytes - done : most);
        int code;
        if (motion == RUSH_MPI_SEND)
            code = MPI_Send(piece, count, MPI_BYTE, peer, 0, communicator);
        else if (motion == RUSH_MPI_RECEIVE)
            code = MPI_Recv(piece, count, MPI_BYTE, peer, 0, communicator, MPI_STATUS_IGNORE);
        else
            code = MPI_Bcast(piece, count, MPI_BYTE, peer, communicator);
        (void)rush_mpi_succeeded(call, code);
    }
}
