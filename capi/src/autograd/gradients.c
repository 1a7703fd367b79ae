/* The backward pass: one walk forward to find what depends on the sources, one back to check that
 * gradients can pass, and one back to compute them. None recurses. */
#include <rushlight/elementwise.h>
#include <rushlight/reduce.h>

#include "autograd/tape.h"
#include "ops/check.h"
#include "ops/copy.h"

static rush_status (*const backward_functions[])(rush_context *, const rush_backward *) = {
    NULL,
#define RUSH_DERIVATIVE(name) rush_backward_##name,
#include "autograd/derivatives.def"
};

static bool is_private_gradient(const rush_tensor *t) {
    return rush_tensor_is_unique(t) && rush_is_dense(t) && !t->read_only &&
           !rush_tensor_owner(t)->wrapped;
}

static void set_gradient(rush_tape_value *value, const rush_tensor *t) {
    rush_tensor *old = value->gradient;
    value->gradient = t ? rush_tensor_hold(t) : NULL;
    rush_tensor_drop(old);
}

/* Gives the value a gradient that nobody else holds. */
static rush_status own_gradient(rush_context *ctx, rush_tape_value *value) {
    static const rush_element zero;
    if (value->gradient && is_private_gradient(value->gradient))
        return RUSH_OK;
    const rush_mark mark = rush_mark_now(ctx);
    rush_tensor *t;
    RUSH_TRY(rush_tensor_new(ctx, value->dtype, value->rank, value->shape, &t));
    RUSH_TRY(value->gradient ? rush_copy_into(ctx, t, value->gradient)
                             : rush_fill_with(ctx, t, &zero));
    set_gradient(value, t);
    rush_release_since(ctx, mark, 0, NULL);
    return RUSH_OK;
}

rush_status rush_gradient_sum(rush_context *ctx, const rush_backward *b, int input,
                              rush_tensor **sum) {
    RUSH_TRY(own_gradient(ctx, b->node->inputs[input]));
    *sum = b->node->inputs[input]->gradient;
    return RUSH_OK;
}

static rush_status add_gradient(rush_context *ctx, rush_tape_value *value, rush_tensor *term) {
    int32_t axes[RUSH_MAX_RANK], count = 0;
    const int32_t added = term->rank - value->rank;
    for (int32_t axis = 0; axis < term->rank; axis++)
        if (axis < added || term->shape[axis] != value->shape[axis - added])
            axes[count++] = axis;
    if (count > 0) {
        rush_tensor *sums;
        RUSH_TRY(rush_sum(ctx, term, count, axes, 1, &sums));
        RUSH_TRY(rush_tensor_new_view(ctx, sums, value->rank, value->shape, NULL, 0, &term));
    }
    if (term->dtype != value->dtype) {
        const rush_tensor *uncast = term;
        RUSH_TRY(rush_cast(ctx, uncast, value->dtype, &term));
    }
    if (value->gradient && is_private_gradient(value->gradient))
        return rush_axpy(ctx, value->gradient, term, &(rush_scalar){.integer = 1});
    rush_tensor *sum = term;
    if (value->gradient)
        RUSH_TRY(rush_add(ctx, value->gradient, term, &sum));
    set_gradient(value, sum);
    return RUSH_OK;
}

static rush_status check_passable(rush_context *ctx, const rush_node *node) {
    static const char *const reasons[] = {
        [RUSH_OBSTACLE_NO_DERIVATIVE] = "has no derivative for these arguments",
        [RUSH_OBSTACLE_WRITE] = "wrote a tracked value into memory that was then read, and that "
                                "write has no derivative",
        [RUSH_OBSTACLE_STALE] = "read a tracked tensor that had been overwritten; watch it again "
                                "after writing to it",
        [RUSH_OBSTACLE_SPENT] = "has released its saved tensors; set options->keep to pass it "
                                "more than once"};
    if (node->obstacle)
        return rush_fail(ctx,
                         node->obstacle == RUSH_OBSTACLE_STALE ? RUSH_ERR_OVERWRITTEN
                                                               : RUSH_ERR_NO_GRADIENT,
                         "%s %s", node->function, reasons[node->obstacle]);
    for (int i = 0; i < node->saved_count; i++)
        if (node->saved[i] && rush_tensor_version(node->saved[i]) != node->versions[i])
            return rush_fail(ctx, RUSH_ERR_OVERWRITTEN,
                             "%s saved a tensor of shape %s, which has since been overwritten",
                             node->function, rush_shape_text(node->saved[i]).text);
    return RUSH_OK;
}

static bool is_reached_value(const rush_tape_value *value, uint64_t pass) {
    return value && value->is_reached == pass;
}

static bool has_reached_input(const rush_node *node, uint64_t pass) {
    for (int i = 0; i < node->input_count; i++)
        if (is_reached_value(node->inputs[i], pass))
            return true;
    return false;
}

static bool is_on_path(const rush_node *node, uint64_t pass) {
    for (int i = 0; i < node->output_count; i++)
        if (node->outputs[i].is_needed == pass)
            return has_reached_input(node, pass);
    return false;
}

/* Marks the values that lie between the sources and the result. */
static rush_status find_path(rush_context *ctx, rush_tape_value *result, uint64_t pass) {
    for (const rush_node *node = ctx->tape->first; node; node = node->next)
        if (has_reached_input(node, pass))
            for (int i = 0; i < node->output_count; i++)
                node->outputs[i].is_reached = pass;
    result->is_needed = pass;
    for (const rush_node *node = result->node; node; node = node->previous) {
        if (!is_on_path(node, pass))
            continue;
        RUSH_TRY(check_passable(ctx, node));
        for (int i = 0; i < node->input_count; i++)
            if (is_reached_value(node->inputs[i], pass))
                node->inputs[i]->is_needed = pass;
    }
    return RUSH_OK;
}

static rush_status pass_node(rush_context *ctx, rush_node *node, uint64_t pass) {
    /* A callback may have written to a saved tensor since the first check. */
    RUSH_TRY(check_passable(ctx, node));
    rush_backward_input *inputs;
    rush_tensor **gradients;
    RUSH_TRY(rush_host_scratch(ctx, node->input_count, sizeof *inputs, &inputs));
    RUSH_TRY(rush_host_scratch(ctx, (int64_t)node->input_count + node->output_count, sizeof(void *),
                               &gradients));
    rush_tensor **output_gradients = gradients + node->input_count;
    bool any = false;
    for (int i = 0; i < node->output_count; i++) {
        output_gradients[i] = node->outputs[i].gradient;
        any |= output_gradients[i] != NULL;
    }
    if (!any)
        return RUSH_OK;
    for (int i = 0; i < node->input_count; i++) {
        const rush_tape_value *value = node->inputs[i];
        gradients[i] = NULL;
        inputs[i] = is_reached_value(value, pass)
                        ? (rush_backward_input){true, value->dtype, value->rank, value->shape}
                        : (rush_backward_input){.needed = false};
    }
    const rush_backward b = {.input_count = node->input_count,
                             .output_count = node->output_count,
                             .inputs = inputs,
                             .saved = (const rush_tensor *const *)node->saved,
                             .arguments = node->arguments,
                             .output_gradients = (const rush_tensor *const *)output_gradients,
                             .may_overwrite = node->outputs[0].is_source != pass &&
                                              node->outputs[0].gradient &&
                                              is_private_gradient(node->outputs[0].gradient),
                             .gradients = gradients,
                             .node = node};
    RUSH_TRY(backward_functions[node->derivative](ctx, &b));
    for (int i = 0; i < node->input_count; i++)
        if (inputs[i].needed && gradients[i])
            RUSH_TRY(add_gradient(ctx, node->inputs[i], gradients[i]));
    return RUSH_OK;
}

static rush_status pass_back(rush_context *ctx, rush_node *last, uint64_t pass, bool keep) {
    const rush_mark mark = rush_mark_now(ctx);
    for (rush_node *node = last; node; node = node->previous) {
        if (!is_on_path(node, pass))
            continue;
        RUSH_TRY(pass_node(ctx, node, pass));
        rush_release_since(ctx, mark, 0, NULL);
        for (int i = 0; i < node->output_count; i++)
            if (node->outputs[i].is_source != pass)
                set_gradient(&node->outputs[i], NULL);
        if (!keep && (node->saved_count > 0 || node->release)) {
            rush_node_release(node);
            node->obstacle = RUSH_OBSTACLE_SPENT;
        }
    }
    return RUSH_OK;
}

/* One call of rush_tape_gradients. */
typedef struct gradients_call {
    const rush_tensor *result, *seed;
    int32_t count;
    const rush_tensor *const *sources;
    rush_gradients_options options;
    rush_tensor **gradients;
    rush_tape_value *result_value, **source_values;
    uint64_t pass;
} gradients_call;

static rush_status check_result_and_seed(rush_context *ctx, gradients_call *call) {
    const rush_tensor *result = call->result, *seed = call->seed;
    RUSH_TRY(rush_check_input(ctx, result, "result", RUSH_TYPES_FLOAT));
    RUSH_TRY(rush_tape_resolve(ctx, result, &call->result_value));
    if (!seed && result->count != 1)
        return rush_fail(ctx, RUSH_ERR_SHAPE,
                         "result has shape %s, so it needs a seed; or reduce it to one element",
                         rush_shape_text(result).text);
    if (!seed)
        return RUSH_OK;
    RUSH_TRY(rush_check_input(ctx, seed, "seed", RUSH_TYPES_FLOAT));
    RUSH_TRY(rush_check_same_dtype(ctx, result, "result", seed, "seed"));
    if (!rush_same_shape(result, seed))
        return rush_fail(ctx, RUSH_ERR_SHAPE, "result has shape %s, but seed has shape %s",
                         rush_shape_text(result).text, rush_shape_text(seed).text);
    return RUSH_OK;
}

static rush_status plan_gradients(rush_context *ctx, gradients_call *call) {
    RUSH_TRY(rush_check_tape(ctx));
    if (ctx->tape->broken)
        return rush_fail(ctx, RUSH_ERR_NO_MEMORY, "memory ran out while the tape was recording");
    const rush_unconnected unconnected = call->options.unconnected;
    if (unconnected < RUSH_UNCONNECTED_ERROR || unconnected > RUSH_UNCONNECTED_NULL)
        return rush_fail(ctx, RUSH_ERR_ARGUMENT, "options->unconnected is %d", unconnected);
    if (call->count < 0)
        return rush_fail(ctx, RUSH_ERR_ARGUMENT, "source_count is %d", call->count);
    if (call->count > 0 && (!call->sources || !call->gradients))
        return rush_fail(ctx, RUSH_ERR_ARGUMENT, "%s is NULL",
                         call->sources ? "gradients" : "sources");
    RUSH_TRY(check_result_and_seed(ctx, call));
    RUSH_TRY(rush_host_scratch(ctx, call->count, sizeof(void *), &call->source_values));
    call->pass = ++ctx->tape->passes;
    for (int32_t i = 0; i < call->count; i++) {
        const rush_tensor *t = call->sources[i];
        if (!t)
            return rush_fail(ctx, RUSH_ERR_ARGUMENT, "sources[%d] is NULL", i);
        const rush_tape_entry *entry = rush_tape_find(ctx->tape, t);
        rush_tape_value *value = !entry ? NULL : entry->watched ? entry->watched : entry->value;
        if (!value || !rush_dtype_in(t->dtype, RUSH_TYPES_FLOAT))
            return rush_fail(ctx, RUSH_ERR_NO_GRADIENT,
                             "sources[%d] is not a real tensor that the tape tracks; watch it "
                             "before computing with it",
                             i);
        value->is_source = value->is_reached = call->pass;
        call->source_values[i] = value;
    }
    if (call->result_value)
        RUSH_TRY(find_path(ctx, call->result_value, call->pass));
    for (int32_t i = 0; i < call->count && unconnected == RUSH_UNCONNECTED_ERROR; i++)
        if (call->source_values[i]->is_needed != call->pass)
            return rush_fail(ctx, RUSH_ERR_NO_GRADIENT,
                             "the tape did not record how result depends on sources[%d]; if it "
                             "does not, set options->unconnected",
                             i);
    return RUSH_OK;
}

static rush_status compute_gradients(rush_context *ctx, const gradients_call *call) {
    rush_tape_value *result = call->result_value;
    if (is_reached_value(result, call->pass)) {
        const rush_mark mark = rush_mark_now(ctx);
        rush_tensor *one = NULL;
        if (!call->seed) {
            rush_element element;
            rush_element_from_scalar(result->dtype, &(rush_scalar){.integer = 1}, &element);
            RUSH_TRY(rush_tensor_new(ctx, result->dtype, result->rank, result->shape, &one));
            RUSH_TRY(rush_fill_with(ctx, one, &element));
        }
        set_gradient(result, one ? one : call->seed);
        rush_release_since(ctx, mark, 0, NULL);
        RUSH_TRY(pass_back(ctx, result->node, call->pass, call->options.keep));
    }
    for (int32_t i = 0; i < call->count; i++) {
        rush_tape_value *value = call->source_values[i];
        if (value->is_needed != call->pass && call->options.unconnected == RUSH_UNCONNECTED_NULL)
            continue;
        RUSH_TRY(own_gradient(ctx, value));
        RUSH_TRY(rush_tensor_new_view(ctx, value->gradient, value->rank, value->shape, NULL, 0,
                                      &call->gradients[i]));
    }
    return RUSH_OK;
}

static rush_status run_gradients(rush_context *ctx, gradients_call *call,
                                 const rush_gradients_options *options) {
    RUSH_TRY(rush_read_options(ctx, &call->options, sizeof call->options, options));
    RUSH_TRY(plan_gradients(ctx, call));
    const rush_recorder *recorder = ctx->recorder;
    const int tracked_depth = ctx->tracked_depth;
    ctx->recorder = NULL;
    ctx->tracked_depth = 0;
    const rush_status status = compute_gradients(ctx, call);
    ctx->recorder = recorder;
    ctx->tracked_depth = tracked_depth;
    for (int32_t i = 0; i < call->count; i++)
        set_gradient(call->source_values[i], NULL);
    for (rush_node *node = ctx->tape->first; node && status != RUSH_OK; node = node->next)
        for (int i = 0; i < node->output_count; i++)
            set_gradient(&node->outputs[i], NULL);
    return status;
}

rush_status rush_tape_gradients(rush_context *ctx, const rush_tensor *result,
                                const rush_tensor *seed, int32_t source_count,
                                const rush_tensor *const *sources,
                                const rush_gradients_options *options, rush_tensor **gradients) {
    rush_mark mark;
    RUSH_TRY(rush_call_begin_with_arrays(ctx, __func__, &mark, source_count, &sources, source_count,
                                         gradients));
    gradients_call call = {result, seed, source_count, sources, .gradients = gradients};
    return rush_call_end_with_array(ctx, mark, run_gradients(ctx, &call, options), source_count,
                                    gradients);
}
