/* A plugin as it was written for version 1.0.0. It must go on working unchanged. */
#include <rushlight/plugin_sdk.h>

/* factor * x^2, with the factor as a parameter. */
static rush_status forward(void *user, rush_context *ctx, const rush_tensor *const *inputs,
                           const rush_scalar *parameters, rush_tensor **outputs) {
    (void)user;
    if (rush_tensor_rank(inputs[0]) != 1)
        return rush_context_fail(ctx, RUSH_ERR_SHAPE, "not a vector");
    rush_tensor *square;
    RUSH_PLUGIN_TRY(rush_multiply(ctx, inputs[0], inputs[0], &square));
    return rush_multiply_scalar(ctx, square, &parameters[0], &outputs[0]);
}

static rush_status backward(void *user, rush_context *ctx, const rush_tensor *const *inputs,
                            const rush_scalar *parameters, const rush_tensor *const *outputs,
                            const rush_tensor *const *output_gradients, const int32_t *needed,
                            rush_tensor **input_gradients) {
    (void)user, (void)outputs, (void)needed;
    const rush_scalar twice = {.real = 2 * parameters[0].real};
    rush_tensor *slope;
    RUSH_PLUGIN_TRY(rush_multiply_scalar(ctx, inputs[0], &twice, &slope));
    return rush_multiply(ctx, output_gradients[0], slope, &input_gradients[0]);
}

static rush_status start(rush_context *ctx, rush_plugin *plugin) {
    const rush_plugin_operation operation = {.size = sizeof operation,
                                             .name = "scaled_square",
                                             .cpu_forward = forward,
                                             .cpu_backward = backward,
                                             .input_count = 1,
                                             .parameter_count = 1,
                                             .output_count = 1};
    return rush_plugin_register(ctx, plugin, &operation);
}

RUSH_PLUGIN(start)
