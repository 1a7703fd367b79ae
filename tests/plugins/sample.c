/* A plugin with sound and faulty operations. SAMPLE_START in the environment spoils its start. */
#include <stdlib.h>
#include <string.h>

#include <rushlight/plugin_sdk.h>

RUSH_PLUGIN_EXPORTED int live_operations;

#define FORWARD(name)                                                                              \
    static rush_status name(void *user, rush_context *ctx, const rush_tensor *const *in,           \
                            const rush_scalar *parameters, rush_tensor **out)
#define BACKWARD(name)                                                                             \
    static rush_status name(void *user, rush_context *ctx, const rush_tensor *const *in,           \
                            const rush_scalar *parameters, const rush_tensor *const *out,          \
                            const rush_tensor *const *g, const int32_t *needed,                    \
                            rush_tensor **gradients)
#pragma GCC diagnostic ignored "-Wunused-parameter"
/* NOLINTBEGIN(misc-unused-parameters): the callbacks have fixed signatures */

/* k * a * b, and a itself. */
FORWARD(product) {
    rush_tensor *unscaled;
    RUSH_PLUGIN_TRY(rush_multiply(ctx, in[0], in[1], &unscaled));
    RUSH_PLUGIN_TRY(rush_multiply_scalar(ctx, unscaled, &parameters[0], &out[0]));
    rush_tensor_release(unscaled);
    out[1] = (rush_tensor *)in[0];
    return RUSH_OK;
}

BACKWARD(product_backward) {
    rush_tensor *scaled, *part;
    RUSH_PLUGIN_TRY(rush_multiply_scalar(ctx, g[0], &parameters[0], &scaled));
    if (needed[1])
        RUSH_PLUGIN_TRY(rush_multiply(ctx, scaled, in[0], &gradients[1]));
    RUSH_PLUGIN_TRY(rush_multiply(ctx, scaled, in[1], &part));
    return rush_add(ctx, part, g[1], &gradients[0]);
}

FORWARD(forgetful) {
    return rush_add(ctx, in[0], in[1], &out[0]);
}

FORWARD(failing) {
    RUSH_PLUGIN_TRY(rush_add(ctx, in[0], in[1], &out[0]));
    return parameters[0].integer ? rush_context_fail(ctx, RUSH_ERR_SHAPE, "too wide")
                                 : RUSH_ERR_INDEX;
}

BACKWARD(forgetful_backward) {
    return RUSH_OK;
}

static void release(void *user) {
    live_operations--;
}

/* NOLINTEND(misc-unused-parameters) */

static rush_status add(rush_context *ctx, rush_plugin *plugin, const char *name,
                       rush_plugin_forward_fn forward, rush_plugin_backward_fn backward) {
    const rush_plugin_operation operation = {.size = sizeof operation,
                                             .name = name,
                                             .cpu_forward = forward,
                                             .cuda_forward =
                                                 strcmp(name, "cpu_only") ? forward : NULL,
                                             .cpu_backward = backward,
                                             .cuda_backward = backward,
                                             .release = release,
                                             .input_count = 2,
                                             .parameter_count = 1,
                                             .output_count = 2};
    live_operations++;
    return rush_plugin_register(ctx, plugin, &operation);
}

static rush_status start(rush_context *ctx, rush_plugin *plugin) {
    RUSH_PLUGIN_TRY(add(ctx, plugin, "product", product, product_backward));
    RUSH_PLUGIN_TRY(add(ctx, plugin, "cpu_only", product, NULL));
    RUSH_PLUGIN_TRY(add(ctx, plugin, "no_backward", product, NULL));
    RUSH_PLUGIN_TRY(add(ctx, plugin, "no_gradient", product, forgetful_backward));
    RUSH_PLUGIN_TRY(add(ctx, plugin, "forgetful", forgetful, NULL));
    RUSH_PLUGIN_TRY(add(ctx, plugin, "failing", failing, NULL));

    const char *fault = getenv("SAMPLE_START");
    if (!fault)
        return RUSH_OK;
    rush_tensor *left_behind;
    RUSH_PLUGIN_TRY(rush_zeros(ctx, RUSH_F32, 0, NULL, &left_behind));
    if (strcmp(fault, "fails silently") == 0)
        return RUSH_ERR_SINGULAR;
    if (strcmp(fault, "fails a call") == 0)
        return rush_add(ctx, left_behind, NULL, &left_behind);
    /* Anything else is a name to register, with the status ignored. */
    add(ctx, plugin, fault, strcmp(fault, "empty") ? product : NULL, NULL);
    return RUSH_OK;
}

RUSH_PLUGIN(start)
