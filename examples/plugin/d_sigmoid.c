/* A plugin with one operation, the derivative of the sigmoid, which can itself be differentiated.
 * It runs on the CPU and on a GPU, and links nothing:
 *
 *     cc -shared -fPIC -I capi/include examples/plugin/d_sigmoid.c -o d_sigmoid.so
 */
#include <rushlight/plugin_sdk.h>

static rush_status forward(void *formula, rush_context *ctx, const rush_tensor *const *inputs,
                           const rush_scalar *parameters, rush_tensor **outputs) {
    return rush_formula_apply(ctx, formula, 1, inputs, 0, parameters, 1, outputs);
}

/* The output's derivative is output * (1 - 2 sigmoid(z)), which is output * tanh(-z / 2). */
static rush_status backward(void *formula, rush_context *ctx, const rush_tensor *const *inputs,
                            const rush_scalar *parameters, const rush_tensor *const *outputs,
                            const rush_tensor *const *output_gradients, const int32_t *needed,
                            rush_tensor **input_gradients) {
    (void)formula, (void)parameters, (void)needed;
    rush_tensor *half, *factor, *slope;
    RUSH_PLUGIN_TRY(rush_multiply_scalar(ctx, inputs[0], &(rush_scalar){.real = -0.5}, &half));
    RUSH_PLUGIN_TRY(rush_tanh(ctx, half, &factor));
    RUSH_PLUGIN_TRY(rush_multiply(ctx, outputs[0], factor, &slope));
    return rush_multiply(ctx, output_gradients[0], slope, &input_gradients[0]);
}

static void release(void *formula) {
    rush_formula_release(formula);
}

static rush_status start(rush_context *ctx, rush_plugin *plugin) {
    rush_formula *formula;
    RUSH_PLUGIN_TRY(
        rush_formula_new(ctx, "s = sigmoid(z); out = (1 - s) * s", "z", NULL, "out", &formula));
    const rush_plugin_operation d_sigmoid = {
        .size = sizeof d_sigmoid,
        .name = "d_sigmoid",
        .input_count = 1,
        .output_count = 1,
        .cpu_forward = forward,
        .cuda_forward = forward,
        .cpu_backward = backward,
        .cuda_backward = backward,
        .user = formula,
        .release = release,
    };
    return rush_plugin_register(ctx, plugin, &d_sigmoid);
}

RUSH_PLUGIN(start)
