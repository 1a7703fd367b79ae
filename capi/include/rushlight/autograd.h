/* Gradients, by a tape that records the calls on a context. docs/autograd.md has the rules.
 *
 *     rush_tape_begin(ctx);
 *     rush_tape_watch(ctx, w);
 *     ... compute `loss` from w ...
 *     rush_tape_gradients(ctx, loss, NULL, 1, (const rush_tensor *[]){w}, NULL, &dw);
 *     rush_tape_end(ctx);
 *
 * The tape tracks the tensors that it watches, and the floating-point results computed from them
 * while it records. All others are constants. It knows a tensor by its handle, and keeps nothing in
 * it, so the tapes of many contexts can watch the same weights at once. */
#ifndef RUSHLIGHT_AUTOGRAD_H
#define RUSHLIGHT_AUTOGRAD_H

#include "tensor.h"

#ifdef __cplusplus
extern "C" {
#endif

/** Opens the context's tape. Fails with RUSH_ERR_ARGUMENT if one is open already. */
RUSH_API rush_status rush_tape_begin(rush_context *ctx);

/** Closes the tape and releases all that it saved. Fails only if none is open. Releasing the
 * context also closes it. */
RUSH_API rush_status rush_tape_end(rush_context *ctx);

/** Tracks `t`, which is f16, bf16, f32 or f64, from now on; a view made earlier stays a constant.
 * Watching it again does nothing, unless it was overwritten: then it starts afresh. */
RUSH_API rush_status rush_tape_watch(rush_context *ctx, const rush_tensor *t);

/** Stops recording until the matching rush_tape_resume(), so that results are constants. Pauses
 * nest, and belong to the context: they need no tape, and outlast one. */
RUSH_API rush_status rush_tape_pause(rush_context *ctx);

/** Undoes one rush_tape_pause(). Fails only if there is none. */
RUSH_API rush_status rush_tape_resume(rush_context *ctx);

/** 1 if a tape is open, paused or not, else 0. */
RUSH_API int32_t rush_tape_is_open(const rush_context *ctx);

/** 1 if a tape is open and not paused, else 0. */
RUSH_API int32_t rush_tape_is_recording(const rush_context *ctx);

/** 1 if a tape is open and tracks `t`, else 0. */
RUSH_API int32_t rush_tape_tracks(const rush_context *ctx, const rush_tensor *t);

/** A view of all of `t` that is a constant to the tape. */
RUSH_API rush_status rush_detach(rush_context *ctx, const rush_tensor *t, rush_tensor **out);

/** What rush_tape_gradients() does with a source that the result was not computed from. */
typedef int32_t rush_unconnected;

/** Fails with RUSH_ERR_NO_GRADIENT. */
#define RUSH_UNCONNECTED_ERROR 0
/** Gives zeros. */
#define RUSH_UNCONNECTED_ZEROS 1
/** Gives NULL. */
#define RUSH_UNCONNECTED_NULL 2

/** Options of rush_tape_gradients(). */
typedef struct rush_gradients_options {
    /** sizeof(rush_gradients_options). */
    size_t size;
    rush_unconnected unconnected;
    /** Non-zero: keep the saved tensors, so that gradients can pass through the same calls again.
     * By default each is released as soon as it has been used. */
    int32_t keep;
} rush_gradients_options;

/** The gradient of sum(result * seed) with respect to each of `sources`, which the tape tracks.
 * `gradients` has room for `source_count` results, each with its source's shape and type. `seed`
 * has the shape and type of `result`; NULL means 1, for a result of one element. The tape stays
 * open, and the call does not wait for a GPU.
 *
 * RUSH_ERR_NO_GRADIENT names a call between a source and the result that has no derivative, as this
 * one has none. RUSH_ERR_OVERWRITTEN names one whose tensors were written to since. Neither changes
 * the tape. */
RUSH_API rush_status rush_tape_gradients(rush_context *ctx, const rush_tensor *result,
                                         const rush_tensor *seed, int32_t source_count,
                                         const rush_tensor *const *sources,
                                         const rush_gradients_options *options,
                                         rush_tensor **gradients);

/** The arguments of a custom operation's callback. Later versions may add fields at the end. */
typedef struct rush_custom_call {
    /** The library's sizeof(rush_custom_call). */
    size_t size;
    int32_t input_count;
    int32_t output_count;
    const rush_tensor *const *inputs;
    /** In backward: the outputs. NULL in forward. */
    const rush_tensor *const *outputs;
    /** In backward: the gradient of each output, with any strides. It is zeros for an output that
     * was not used, and NULL for one that is not floating-point. NULL in forward. */
    const rush_tensor *const *output_gradients;
    /** In backward: for each input, 1 if its gradient is needed, else 0. NULL in forward. */
    const int32_t *needed;
    /** To fill in; all are NULL at first. Forward stores every output. Backward stores each needed
     * gradient, of its input's type and shape, or of a shape that the input broadcasts to, which is
     * then summed; NULL means zero. Each entry hands over one reference, even if the callback
     * fails, so retain a tensor that you only borrow. */
    rush_tensor **results;
} rush_custom_call;

/** Computes with public calls on `ctx`, on the caller's thread, and must not release `ctx`. It sees
 * no scope, tape or pause of its caller, and may open its own. Those that it leaves open are closed
 * once its results have been taken. Any status but RUSH_OK becomes that of the call, and
 * rush_context_fail() gives it a message. */
typedef rush_status (*rush_custom_fn)(void *user, rush_context *ctx, const rush_custom_call *call);

/** An operation with its own derivative, for rush_custom_apply(), which copies it. */
typedef struct rush_custom_operation {
    /** sizeof(rush_custom_operation). */
    size_t size;
    /** For messages. May be NULL. */
    const char *name;
    rush_custom_fn forward;
    /** NULL: it has no derivative. */
    rush_custom_fn backward;
    /** May be NULL. Runs once for each rush_custom_apply(), even one that fails, as soon as neither
     * callback can run again. It may release tensors, and must call nothing else of the library. */
    rush_release_fn release;
    /** Passed to all three. */
    void *user;
} rush_custom_operation;

/** Runs `forward`, and gives views of its results in `outputs`, which has room for `output_count`.
 * If the tape tracks an input, it saves the inputs and outputs for `backward`. Whatever else that
 * needs can be a further output, or be kept in `user`. */
RUSH_API rush_status rush_custom_apply(rush_context *ctx, const rush_custom_operation *operation,
                                       int32_t input_count, const rush_tensor *const *inputs,
                                       int32_t output_count, rush_tensor **outputs);

#ifdef __cplusplus
}
#endif

#endif
