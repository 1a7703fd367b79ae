/* The context, and how errors are reported on it. */
#ifndef RUSH_CORE_CONTEXT_H
#define RUSH_CORE_CONTEXT_H

#include "core/pool.h"
#include "core/text.h"

/* Room for a compiler's log. */
#define RUSH_MESSAGE_BYTES 4096

struct rush_context {
    rush_pool *pool;
    /* The pool's device; NULL on the CPU. */
    rush_device *device;
    /* An index into tables made by RUSH_SIMD_VARIANTS. */
    int simd;
    int threads;
    bool allow_tf32;

    /* The calls in progress: see core/call.h. */
    const char *function;
    int call_depth;
    rush_tensor *temporaries;
    uint64_t tensors_made;

    /* Most recently used first: see core/tables.h. */
    struct rush_table *tables;

    /* The open tape or NULL, and the same tape's hooks unless it is paused: see core/recorder.h. */
    struct rush_tape *tape;
    const struct rush_recorder *recorder;
    void (*close_tape)(rush_context *ctx);
    int32_t pauses;
    /* The depth of the call in progress that has read a tracked tensor, or 0. */
    int tracked_depth;

    /* Scopes up to the floor are hidden from the callback that is running. */
    int32_t scope_depth, scope_floor;
    char message[RUSH_MESSAGE_BYTES];
};

/* Sets the context's message: the name of the public function in progress, then the text. */
void rush_set_message(rush_context *ctx, const char *format, ...) RUSH_PRINTF(2)
    __attribute__((cold));

/* Sets the message and gives `status`. A macro, so that compilers and analysers see the status. */
#define rush_fail(ctx, status, ...) (rush_set_message(ctx, __VA_ARGS__), (rush_status)(status))

/* Copies the caller's options struct, which may be NULL or longer, into `options`. False if its
 * size is impossible, or it sets fields that are unknown. No struct has grown since its first
 * release, so a shorter one is a mistake. One that grows must also be taken at each earlier size.
 */
bool rush_copy_options(void *options, size_t size, const void *given);

/* The same, failing with a message. */
rush_status rush_read_options(rush_context *ctx, void *options, size_t size, const void *given);

#endif
