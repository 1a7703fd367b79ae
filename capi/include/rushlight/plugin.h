/* Plugins: shared libraries that add named operations, and link nothing of Rushlight's. To write
 * one, include plugin_sdk.h. See docs/plugins.md.
 *
 *     rush_plugin_load(ctx, "./d_sigmoid.so", &plugin);
 *     rush_plugin_call(ctx, plugin, "d_sigmoid", 1, inputs, 0, NULL, 1, &out);
 */
#ifndef RUSHLIGHT_PLUGIN_H
#define RUSHLIGHT_PLUGIN_H

#include "tensor.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Limits. A later version may accept more, but keeps these constants. */

/** The most characters in an operation's name. */
#define RUSH_PLUGIN_MAX_NAME 63
/** The most inputs of an operation; also the most parameters, and the most outputs. */
#define RUSH_PLUGIN_MAX_COUNT 16

/** The operations of one loaded plugin. Once loaded it never changes and belongs to no context, so
 * any number of threads can call it at once. Names are its own: two plugins never clash. */
typedef struct rush_plugin rush_plugin;

/** Computes an operation, and sets each of `outputs`. The inputs are on the context's device, with
 * any type, shape and strides, and must not be written.
 *
 * It runs in a scope of its own, with nothing recorded on the tape. Outputs are borrowed, so it
 * need keep and release nothing, and may return at its first error. An output may be an input. */
typedef rush_status (*rush_plugin_forward_fn)(void *user, rush_context *ctx,
                                              const rush_tensor *const *inputs,
                                              const rush_scalar *parameters, rush_tensor **outputs);

/** Sets `input_gradients[i]`, of the type and shape of `inputs[i]`, wherever `needed[i]` is not 0.
 * Others may be left NULL. It gets the arguments and outputs of the forward call, and a gradient
 * for each floating-point output. It runs in a scope as the forward function does. */
typedef rush_status (*rush_plugin_backward_fn)(
    void *user, rush_context *ctx, const rush_tensor *const *inputs, const rush_scalar *parameters,
    const rush_tensor *const *outputs, const rush_tensor *const *output_gradients,
    const int32_t *needed, rush_tensor **input_gradients);

/** An operation of a plugin. Code that only calls this library suits both devices: give the same
 * function for each. */
typedef struct rush_plugin_operation {
    /** sizeof(rush_plugin_operation). */
    size_t size;
    /** ASCII letters, digits and underscores, not starting with a digit. It is copied. */
    const char *name;
    /** At least one is required. A call on a device that has none gives RUSH_ERR_UNSUPPORTED. */
    rush_plugin_forward_fn cpu_forward;
    rush_plugin_forward_fn cuda_forward;
    /** Without one, asking for a gradient through the operation on that device is an error. */
    rush_plugin_backward_fn cpu_backward;
    rush_plugin_backward_fn cuda_backward;
    /** Passed to each function, on many threads at once. */
    void *user;
    /** If not NULL, runs once with `user`, on any thread, when the operation can be called no more,
     * or when its registration or the loading fails. */
    rush_release_fn release;
    /** The number of tensors that it takes. */
    int32_t input_count;
    /** The number of scalars that it takes. */
    int32_t parameter_count;
    /** The number of tensors that it gives, at least 1. */
    int32_t output_count;
    /** Must be 0. */
    int32_t reserved;
} rush_plugin_operation;

/** Opens the shared library at `path`, which is never searched for, and runs its start function.
 * That is native code with the rights of the process: load only what you trust.
 *
 * A file that is missing or is no plugin gives RUSH_ERR_NO_LIBRARY; one built for a newer
 * Rushlight, RUSH_ERR_UNSUPPORTED; a failed start or registration, its own status. Then `*out` is
 * NULL and nothing is registered. Loading a file again starts it again, and gives an independent
 * handle.
 *
 * The context's host allocator must outlast the plugin. No scope holds the result. The code of a
 * plugin that has started stays in memory, so its tensors may outlive the handle. */
RUSH_API rush_status rush_plugin_load(rush_context *ctx, const char *path, rush_plugin **out);

/** Takes NULL, and may run on any thread, before or after the context is released. A tape keeps
 * alive the operations that it has recorded. */
RUSH_API void rush_plugin_release(rush_plugin *plugin);

/** The number of the plugin's operations; 0 for NULL. */
RUSH_API int32_t rush_plugin_operation_count(const rush_plugin *plugin);

/** An operation, by the order of registration, valid as long as the plugin; NULL if there is none.
 */
RUSH_API const rush_plugin_operation *rush_plugin_operation_at(const rush_plugin *plugin,
                                                               int32_t index);

/** The same, by name. */
RUSH_API const rush_plugin_operation *rush_plugin_find(const rush_plugin *plugin, const char *name);

/** Calls the operation `name`. `outputs` has room for `output_count` results, which may be views.
 * Each count must be the operation's own. A tape records the call as one step.
 *
 * An operation that fails passes on its status and message. One that leaves an output NULL, or
 * gives one on another device, fails with RUSH_ERR_ARGUMENT or RUSH_ERR_WRONG_DEVICE. */
RUSH_API rush_status rush_plugin_call(rush_context *ctx, const rush_plugin *plugin,
                                      const char *name, int32_t input_count,
                                      const rush_tensor *const *inputs, int32_t parameter_count,
                                      const rush_scalar *parameters, int32_t output_count,
                                      rush_tensor **outputs);

/** For a plugin's start function, with the context and plugin that it was given: adds an
 * operation. A failure, as for a name that is taken, also fails the loading. */
RUSH_API rush_status rush_plugin_register(rush_context *ctx, rush_plugin *plugin,
                                          const rush_plugin_operation *operation);

#ifdef __cplusplus
}
#endif

#endif
