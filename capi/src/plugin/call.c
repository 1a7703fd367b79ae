/* Calling a plugin's operation, as a custom operation of the tape. */
#include "ops/check.h"
#include "plugin/plugin.h"

/* One call, which lasts until the tape has no more use for it. */
typedef struct plugin_call {
    rush_block *block;
    rush_plugin *plugin;
    const rush_plugin_operation *operation;
    rush_scalar parameters[];
} plugin_call;

static void end_plugin_call(void *user) {
    const plugin_call *call = user;
    rush_plugin_release(call->plugin);
    rush_pool_give_back(call->block);
}

static rush_plugin_forward_fn plugin_forward_of(const rush_context *ctx,
                                                const rush_plugin_operation *operation) {
    return ctx->device ? operation->cuda_forward : operation->cpu_forward;
}

static rush_plugin_backward_fn plugin_backward_of(const rush_context *ctx,
                                                  const rush_plugin_operation *operation) {
    return ctx->device ? operation->cuda_backward : operation->cpu_backward;
}

/* The scope that this and the next function open is closed when they return: see rush_custom_fn.
 * The plugin lends its results, and they hand them over. */
static rush_status run_plugin_forward(void *user, rush_context *ctx, const rush_custom_call *step) {
    const plugin_call *call = user;
    const rush_plugin_operation *operation = call->operation;
    rush_tensor *outputs[RUSH_PLUGIN_MAX_COUNT] = {0};
    RUSH_TRY(rush_scope_begin(ctx));
    RUSH_TRY(plugin_forward_of(ctx, operation)(operation->user, ctx, step->inputs, call->parameters,
                                               outputs));
    for (int32_t i = 0; i < step->output_count; i++)
        step->results[i] = rush_tensor_retain(outputs[i]);
    return RUSH_OK;
}

static rush_status run_plugin_backward(void *user, rush_context *ctx,
                                       const rush_custom_call *step) {
    const plugin_call *call = user;
    const rush_plugin_operation *operation = call->operation;
    rush_tensor *gradients[RUSH_PLUGIN_MAX_COUNT] = {0};
    RUSH_TRY(rush_scope_begin(ctx));
    RUSH_TRY(plugin_backward_of(ctx, operation)(operation->user, ctx, step->inputs,
                                                call->parameters, step->outputs,
                                                step->output_gradients, step->needed, gradients));
    for (int32_t i = 0; i < step->input_count; i++) {
        if (step->needed[i] && !gradients[i]) {
            char message[64];
            rush_text text = rush_text_over(message, sizeof message);
            rush_text_add(&text, "it gave no gradient for input %d", i);
            return rush_context_fail(ctx, RUSH_ERR_NO_GRADIENT, message);
        }
        step->results[i] = step->needed[i] ? rush_tensor_retain(gradients[i]) : NULL;
    }
    return RUSH_OK;
}

static rush_status refuse_operation_name(rush_context *ctx, const rush_plugin *plugin,
                                         const char *name) {
    char names[512];
    rush_text text = rush_text_over(names, sizeof names);
    for (const rush_registered *entry = plugin->operations; entry; entry = entry->next)
        rush_text_add(&text, "%s%s", text.length ? ", " : "", entry->name);
    return rush_fail(ctx, RUSH_ERR_ARGUMENT, "the plugin has no operation \"%.80s\"; it has %s%s",
                     name, text.length ? names : "none", text.length < sizeof names ? "" : "...");
}

static rush_status check_plugin_count(rush_context *ctx, const char *name, const char *noun,
                                      int32_t expected, int32_t count, const void *items) {
    if (count != expected)
        return rush_fail(ctx, RUSH_ERR_ARGUMENT, "%s has %d %s%s, not %d", name, expected, noun,
                         expected == 1 ? "" : "s", count);
    if (count > 0 && !items)
        return rush_fail(ctx, RUSH_ERR_ARGUMENT, "%ss is NULL", noun);
    return RUSH_OK;
}

static rush_status call_plugin(rush_context *ctx, const rush_plugin *plugin, const char *name,
                               int32_t input_count, const rush_tensor *const *inputs,
                               int32_t parameter_count, const rush_scalar *parameters,
                               int32_t output_count, rush_tensor **outputs) {
    RUSH_REQUIRE(ctx, plugin);
    RUSH_REQUIRE(ctx, name);
    const rush_plugin_operation *operation = rush_plugin_find(plugin, name);
    if (!operation)
        return refuse_operation_name(ctx, plugin, name);
    RUSH_TRY(check_plugin_count(ctx, name, "input", operation->input_count, input_count, inputs));
    RUSH_TRY(check_plugin_count(ctx, name, "parameter", operation->parameter_count, parameter_count,
                                parameters));
    RUSH_TRY(
        check_plugin_count(ctx, name, "output", operation->output_count, output_count, outputs));
    if (!plugin_forward_of(ctx, operation))
        return rush_fail(ctx, RUSH_ERR_UNSUPPORTED, "%s has no forward function for %s", name,
                         ctx->pool->device_name);

    rush_block *block;
    const size_t parameter_bytes = (size_t)parameter_count * sizeof *parameters;
    RUSH_TRY(rush_pool_take(ctx, sizeof(plugin_call) + parameter_bytes, false, &block));
    plugin_call *call = block->memory;
    *call = (plugin_call){block, (rush_plugin *)plugin, operation};
    atomic_fetch_add_explicit(&call->plugin->references, 1, memory_order_relaxed);
    if (parameter_count > 0)
        memcpy(call->parameters, parameters, parameter_bytes);

    const rush_custom_operation custom = {
        .size = sizeof custom,
        .name = operation->name,
        .forward = run_plugin_forward,
        .backward = plugin_backward_of(ctx, operation) ? run_plugin_backward : NULL,
        .release = end_plugin_call,
        .user = call};
    rush_record_parts(ctx);
    return rush_custom_apply(ctx, &custom, input_count, inputs, output_count, outputs);
}

rush_status rush_plugin_call(rush_context *ctx, const rush_plugin *plugin, const char *name,
                             int32_t input_count, const rush_tensor *const *inputs,
                             int32_t parameter_count, const rush_scalar *parameters,
                             int32_t output_count, rush_tensor **outputs) {
    rush_mark mark;
    RUSH_TRY(rush_call_begin_with_arrays(ctx, __func__, &mark, input_count, &inputs, output_count,
                                         outputs));
    const rush_status status = call_plugin(ctx, plugin, name, input_count, inputs, parameter_count,
                                           parameters, output_count, outputs);
    return rush_call_end_with_array(ctx, mark, status, output_count, outputs);
}
