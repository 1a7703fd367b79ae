/* Operations whose forward and backward are the user's callbacks. */
#include <rushlight/creation.h>

#include "autograd/tape.h"
#include "core/callback.h"
#include "ops/check.h"

typedef struct custom_arguments {
    rush_custom_fn backward;
    void *user;
    char name[64];
} custom_arguments;

static rush_status run_custom_callback(rush_context *ctx, const custom_arguments *custom,
                                       rush_custom_fn callback, const rush_custom_call *call) {
    const int count = call->outputs ? call->input_count : call->output_count;
    rush_suspended_call suspended;
    ctx->message[0] = '\0';
    rush_call_suspend(ctx, &suspended);
    rush_status status = callback(custom->user, ctx, call);
    status = rush_call_resume(ctx, &suspended, status, count, call->results);
    if (status != RUSH_OK)
        return rush_fail(ctx, status, "the %s of %s failed: %s",
                         call->outputs ? "backward" : "forward", custom->name,
                         ctx->message[0] ? ctx->message : rush_status_name(status));
    for (int i = 0; i < count; i++) {
        if (call->outputs && !call->results[i])
            continue;
        char name[96];
        rush_text text = rush_text_over(name, sizeof name);
        rush_text_add(&text, "results[%d] of %s", i, custom->name);
        RUSH_TRY(rush_check_input(ctx, call->results[i], name, RUSH_TYPES_ALL));
        if (!call->outputs || !call->needed[i])
            continue;
        const rush_tensor *input = call->inputs[i], *gradient = call->results[i];
        RUSH_TRY(rush_check_same_dtype(ctx, gradient, name, input, "its input"));
        if (rush_check_broadcasts_to(ctx, input, "", gradient->rank, gradient->shape) != RUSH_OK)
            return rush_fail(ctx, RUSH_ERR_SHAPE, "%s has shape %s, but its input has shape %s",
                             name, rush_shape_text(gradient).text, rush_shape_text(input).text);
    }
    return RUSH_OK;
}

rush_status rush_backward_custom(rush_context *ctx, const rush_backward *b) {
    const custom_arguments *custom = b->arguments;
    const rush_tensor *const *outputs = b->saved + b->input_count;
    int32_t *needed;
    rush_tensor **given;
    RUSH_TRY(rush_host_scratch(ctx, b->input_count, sizeof *needed, &needed));
    RUSH_TRY(rush_host_scratch(ctx, b->output_count, sizeof(void *), &given));
    for (int i = 0; i < b->input_count; i++)
        needed[i] = b->inputs[i].needed;
    for (int i = 0; i < b->output_count; i++) {
        const rush_tensor *g = b->output_gradients[i], *t = outputs[i];
        given[i] = NULL;
        if (!rush_dtype_in(t->dtype, RUSH_TYPES_FLOAT))
            continue;
        RUSH_TRY(g ? rush_tensor_new_view(ctx, g, g->rank, g->shape, g->strides, 0, &given[i])
                   : rush_zeros(ctx, t->dtype, t->rank, t->shape, &given[i]));
        /* It may be the caller's seed, or another value's gradient too. */
        given[i]->read_only = true;
    }
    const rush_custom_call call = {sizeof call, b->input_count, b->output_count,
                                   b->saved,    outputs,        (const rush_tensor *const *)given,
                                   needed,      b->gradients};
    return run_custom_callback(ctx, custom, custom->backward, &call);
}

/* Clears `operation->release` if the tape takes it over. */
static rush_status apply_custom(rush_context *ctx, rush_custom_operation *operation,
                                const rush_custom_call *call) {
    RUSH_REQUIRE(ctx, operation->forward);
    const int input_count = call->input_count, output_count = call->output_count;
    if (input_count < 0 || output_count < 1 || input_count > INT32_MAX - output_count)
        return rush_fail(ctx, RUSH_ERR_ARGUMENT, "input_count is %d and output_count is %d",
                         input_count, output_count);
    if (!call->results || (input_count > 0 && !call->inputs))
        return rush_fail(ctx, RUSH_ERR_ARGUMENT, "%s is NULL",
                         call->results ? "inputs" : "outputs");
    for (int i = 0; i < input_count; i++)
        RUSH_TRY(rush_check_input(ctx, call->inputs[i], "an input", RUSH_TYPES_ALL));
    custom_arguments custom = {operation->backward, operation->user, ""};
    rush_text text = rush_text_over(custom.name, sizeof custom.name);
    rush_text_add(&text, "%s", operation->name ? operation->name : "a custom operation");
    RUSH_TRY(run_custom_callback(ctx, &custom, operation->forward, call));
    if (!rush_is_recording(ctx))
        return RUSH_OK;

    const rush_tensor **saved;
    RUSH_TRY(rush_host_scratch(ctx, input_count + output_count, sizeof(void *), &saved));
    for (int i = 0; i < input_count + output_count; i++)
        saved[i] = i < input_count ? call->inputs[i] : call->results[i - input_count];
    RUSH_TRY(RUSH_RECORD(ctx, custom, input_count, output_count, input_count + output_count, saved,
                         saved + input_count, saved, RUSH_ARGUMENTS(custom)));
    rush_node *node = ctx->tape->recorded;
    if (!node)
        return RUSH_OK;
    if (!custom.backward) {
        node->obstacle = RUSH_OBSTACLE_NO_DERIVATIVE;
        node->function = ((const custom_arguments *)node->arguments)->name;
        rush_node_release(node);
        return RUSH_OK;
    }
    node->release = operation->release;
    node->release_user = operation->user;
    operation->release = NULL;
    return RUSH_OK;
}

rush_status rush_custom_apply(rush_context *ctx, const rush_custom_operation *operation,
                              int32_t input_count, const rush_tensor *const *inputs,
                              int32_t output_count, rush_tensor **outputs) {
    rush_custom_operation own;
    const bool readable = rush_copy_options(&own, sizeof own, operation);
    rush_mark mark;
    rush_status status = rush_call_begin_with_arrays(ctx, __func__, &mark, input_count, &inputs,
                                                     output_count, outputs);
    if (status == RUSH_OK) {
        const rush_custom_call call = {sizeof call, input_count, output_count, inputs,
                                       .results = outputs};
        status = !operation ? rush_fail(ctx, RUSH_ERR_ARGUMENT, "operation is NULL")
                 : readable ? apply_custom(ctx, &own, &call)
                            : rush_read_options(ctx, &own, sizeof own, operation);
        status = rush_call_end_with_array(ctx, mark, status, output_count, outputs);
    }
    if (own.release)
        own.release(own.user);
    return status;
}
