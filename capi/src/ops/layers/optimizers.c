/* Each parameter's step is one elementwise program that writes the parameter and its state, unless
 * the CPU has a kernel for it. */
#include <rushlight/optimizers.h>

#include <math.h>

#include "core/extents.h"
#include "cpu/optimizers.h"
#include "ops/layers/checks.h"
#include "ops/layers/steps.h"

#define MOST_STATES 2

typedef struct optimizer_call {
    int32_t count;
    rush_tensor *const *parameters;
    const rush_tensor *const *gradients;
    int state_count;
    rush_tensor *const *states[MOST_STATES];
    const char *state_names[MOST_STATES];
    int64_t step;
    double learning_rate, weight_decay;
} optimizer_call;

static rush_status check_optimizer_entry(rush_context *ctx, const optimizer_call *call, int32_t i) {
    const rush_tensor *parameter = call->parameters[i], *gradient = call->gradients[i];
    const char *name = "the parameter";
    RUSH_TRY(rush_check_destination(ctx, parameter, name, RUSH_TYPES_FLOAT));
    RUSH_TRY(rush_check_input(ctx, gradient, "its gradient", RUSH_TYPES_FLOAT));
    RUSH_TRY(rush_check_same_dtype(ctx, parameter, name, gradient, "its gradient"));
    RUSH_TRY(rush_check_shape_for(ctx, gradient, "its gradient", parameter, name, parameter->rank,
                                  parameter->shape));
    for (int k = 0; k < call->state_count; k++) {
        const rush_tensor *state = call->states[k][i];
        RUSH_TRY(rush_check_destination(ctx, state, call->state_names[k], RUSH_TYPES_FLOAT));
        RUSH_TRY(rush_check_companion(ctx, state, call->state_names[k], parameter, name,
                                      parameter->rank, parameter->shape));
        if (rush_may_overlap(state, parameter) ||
            (k > 0 && rush_may_overlap(state, call->states[0][i])))
            return rush_fail(ctx, RUSH_ERR_ARGUMENT, "%s overlaps the parameter or its other state",
                             call->state_names[k]);
    }
    return RUSH_OK;
}

/* A tied weight that is listed twice would take two steps. */
static rush_status check_written_once(rush_context *ctx, const optimizer_call *call) {
    rush_byte_extent *starts; /* each with the number of its parameter as `end` */
    int64_t count = 0;
    RUSH_TRY(rush_host_scratch(ctx, (int64_t)call->count * (1 + call->state_count), sizeof *starts,
                               &starts));
    for (int32_t i = 0; i < call->count; i++)
        for (int k = -1; k < call->state_count && call->gradients[i]; k++) {
            const rush_tensor *t = k < 0 ? call->parameters[i] : call->states[k][i];
            if (t->count > 0)
                starts[count++] = (rush_byte_extent){(uintptr_t)t->data, (uint64_t)i, NULL};
        }
    rush_sort_extents(starts, count);
    for (int64_t i = 1; i < count; i++)
        if (starts[i].begin == starts[i - 1].begin)
            return rush_fail(ctx, RUSH_ERR_ARGUMENT,
                             "parameters[%d] and parameters[%d], or their state, share elements",
                             (int)starts[i - 1].end, (int)starts[i].end);
    return RUSH_OK;
}

static rush_status check_optimizer_call(rush_context *ctx, const optimizer_call *call) {
    if (call->count < 0)
        return rush_fail(ctx, RUSH_ERR_ARGUMENT, "count is %d", call->count);
    if (call->step < 1)
        return rush_fail(ctx, RUSH_ERR_ARGUMENT, "step is %lld, but the first step is 1",
                         (long long)call->step);
    RUSH_TRY(rush_check_amount(ctx, call->learning_rate, "learning_rate"));
    RUSH_TRY(rush_check_amount(ctx, call->weight_decay, "weight_decay"));
    bool complete = call->parameters && call->gradients;
    for (int k = 0; k < call->state_count; k++)
        complete = complete && call->states[k];
    if (call->count > 0 && !complete)
        return rush_fail(ctx, RUSH_ERR_ARGUMENT,
                         "the array of parameters, of gradients or of their state is NULL");
    for (int32_t i = 0; i < call->count; i++) {
        const rush_status status =
            call->gradients[i] ? check_optimizer_entry(ctx, call, i) : RUSH_OK;
        if (status != RUSH_OK) {
            const size_t length = strlen(ctx->message);
            rush_text text = rush_text_over(ctx->message + length, sizeof ctx->message - length);
            rush_text_add(&text, " (parameter %d)", i);
            return status;
        }
    }
    return call->count > 1 ? check_written_once(ctx, call) : RUSH_OK;
}

static rush_status step_sgd(rush_context *ctx, optimizer_call call, const rush_sgd_options *given) {
    rush_sgd_options options;
    RUSH_TRY(rush_read_options(ctx, &options, sizeof options, given));
    if (options.reserved != 0)
        return rush_fail(ctx, RUSH_ERR_ARGUMENT, "options.reserved must be 0");
    RUSH_TRY(rush_check_amount(ctx, options.momentum, "momentum"));
    RUSH_TRY(rush_check_share(ctx, options.dampening, "dampening"));
    if (options.nesterov && (options.momentum == 0 || options.dampening != 0))
        return rush_fail(ctx, RUSH_ERR_ARGUMENT, "nesterov needs momentum, and no dampening");
    call.state_count = options.momentum != 0;
    RUSH_TRY(check_optimizer_call(ctx, &call));
    const bool dampens = options.dampening != 0 && call.step > 1;
    const rush_sgd_rule rule = {(float)call.learning_rate, (float)call.weight_decay,
                                (float)options.momentum,
                                dampens ? (float)(1 - options.dampening) : 1, options.nesterov};

    for (int32_t i = 0; i < call.count; i++) {
        if (!call.gradients[i])
            continue;
        rush_tensor *written[] = {call.parameters[i], call.state_count ? call.states[0][i] : NULL};
        if (rush_cpu_can_optimize(ctx, 1 + call.state_count, written, call.gradients[i])) {
            rush_cpu_sgd_step(ctx, written, call.gradients[i], &rule);
            continue;
        }
        enum { PARAMETER, VELOCITY, GRADIENT, MINUS_RATE, DECAY, MOMENTUM, UNDAMPENED };
        rush_steps s;
        RUSH_STEPS_BEGIN(&s, written[0]->dtype, {written[0], 0}, {written[1], 0},
                         {call.gradients[i], 0}, {NULL, -call.learning_rate},
                         {NULL, call.weight_decay}, {NULL, options.momentum},
                         {NULL, 1 - options.dampening});
        const int g =
            call.weight_decay != 0 ? RUSH_STEP(&s, axpy, GRADIENT, DECAY, PARAMETER) : GRADIENT;
        int velocity = g;
        if (options.momentum != 0) {
            const int push = dampens ? RUSH_STEP(&s, multiply, g, UNDAMPENED) : g;
            velocity = RUSH_STEP(&s, axpy, push, MOMENTUM, VELOCITY);
        }
        const int move = options.nesterov ? RUSH_STEP(&s, axpy, g, MOMENTUM, velocity) : velocity;
        const int moved = RUSH_STEP(&s, axpy, PARAMETER, MINUS_RATE, move);
        RUSH_TRY(
            rush_steps_store(ctx, &s, 1 + call.state_count, written, (int[]){moved, velocity}));
    }
    return RUSH_OK;
}

rush_status rush_sgd_step(rush_context *ctx, int32_t count, rush_tensor *const *parameters,
                          const rush_tensor *const *gradients, rush_tensor *const *velocities,
                          int64_t step, double learning_rate, double weight_decay,
                          const rush_sgd_options *options) {
    const optimizer_call call = {count, parameters,    gradients,
                                 1,     {velocities},  {"its velocity"},
                                 step,  learning_rate, weight_decay};
    RUSH_RETURN(ctx, step_sgd(ctx, call, options));
}

static rush_status read_adam_options(rush_context *ctx, rush_adam_options *options,
                                     const rush_adam_options *given) {
    RUSH_TRY(rush_read_options(ctx, options, sizeof *options, given));
    if (!options->has_betas && (options->beta1 != 0 || options->beta2 != 0))
        return rush_fail(ctx, RUSH_ERR_ARGUMENT, "a beta is set, but has_betas is not");
    if (!options->has_epsilon && options->epsilon != 0)
        return rush_fail(ctx, RUSH_ERR_ARGUMENT, "epsilon is set, but has_epsilon is not");
    if (!options->has_betas) {
        options->beta1 = 0.9;
        options->beta2 = 0.999;
    }
    if (!options->has_epsilon)
        options->epsilon = 1e-8;
    if (!(options->beta1 >= 0 && options->beta1 < 1 && options->beta2 >= 0 && options->beta2 < 1))
        return rush_fail(ctx, RUSH_ERR_ARGUMENT,
                         "beta1 is %s and beta2 is %s, but both must be at least 0 and below 1",
                         rush_real_text(options->beta1, 15).text,
                         rush_real_text(options->beta2, 15).text);
    return rush_check_amount(ctx, options->epsilon, "epsilon");
}

static rush_status step_adam(rush_context *ctx, const optimizer_call *call,
                             const rush_adam_options *given, bool decoupled) {
    rush_adam_options options;
    RUSH_TRY(read_adam_options(ctx, &options, given));
    RUSH_TRY(check_optimizer_call(ctx, call));
    /* The averages start at zero. Undoing that bias is folded into the rate and epsilon. */
    const double root = sqrt(1 - pow(options.beta2, (double)call->step));
    const double rate = call->learning_rate * root / (1 - pow(options.beta1, (double)call->step));
    const double decay = decoupled ? -call->learning_rate * call->weight_decay : call->weight_decay;
    const rush_adam_rule rule = {.rate = (float)rate,
                                 .decay = (float)decay,
                                 .mean_share = (float)(1 - options.beta1),
                                 .square_share = (float)(1 - options.beta2),
                                 .epsilon = (float)(options.epsilon * root),
                                 .decoupled = decoupled};

    for (int32_t i = 0; i < call->count; i++) {
        if (!call->gradients[i])
            continue;
        rush_tensor *written[] = {call->parameters[i], call->states[0][i], call->states[1][i]};
        if (rush_cpu_can_optimize(ctx, 3, written, call->gradients[i])) {
            rush_cpu_adam_step(ctx, written, call->gradients[i], &rule);
            continue;
        }
        enum { PARAMETER, MEAN, SQUARE, GRADIENT, MINUS_RATE, DECAY, NEW1, NEW2, EPSILON };
        rush_steps s;
        RUSH_STEPS_BEGIN(&s, written[0]->dtype, {written[0], 0}, {written[1], 0}, {written[2], 0},
                         {call->gradients[i], 0}, {NULL, -rate}, {NULL, decay},
                         {NULL, 1 - options.beta1}, {NULL, 1 - options.beta2},
                         {NULL, options.epsilon * root});
        int parameter = PARAMETER, g = GRADIENT;
        if (decay != 0 && decoupled)
            parameter = RUSH_STEP(&s, axpy, PARAMETER, DECAY, PARAMETER);
        else if (decay != 0)
            g = RUSH_STEP(&s, axpy, GRADIENT, DECAY, PARAMETER);
        const int mean = RUSH_STEP(&s, blend, MEAN, g, NEW1);
        const int square = RUSH_STEP(&s, blend_square, SQUARE, g, NEW2);
        const int move = RUSH_STEP(&s, over_root, mean, square, EPSILON);
        const int moved = RUSH_STEP(&s, axpy, parameter, MINUS_RATE, move);
        RUSH_TRY(rush_steps_store(ctx, &s, 3, written, (int[]){moved, mean, square}));
    }
    return RUSH_OK;
}

static optimizer_call adam_call(int32_t count, rush_tensor *const *parameters,
                                const rush_tensor *const *gradients, rush_tensor *const *means,
                                rush_tensor *const *mean_squares, int64_t step,
                                double learning_rate, double weight_decay) {
    return (optimizer_call){.count = count,
                            .parameters = parameters,
                            .gradients = gradients,
                            .state_count = 2,
                            .states = {means, mean_squares},
                            .state_names = {"its mean", "its mean square"},
                            .step = step,
                            .learning_rate = learning_rate,
                            .weight_decay = weight_decay};
}

rush_status rush_adam_step(rush_context *ctx, int32_t count, rush_tensor *const *parameters,
                           const rush_tensor *const *gradients, rush_tensor *const *means,
                           rush_tensor *const *mean_squares, int64_t step, double learning_rate,
                           double weight_decay, const rush_adam_options *options) {
    const optimizer_call call = adam_call(count, parameters, gradients, means, mean_squares, step,
                                          learning_rate, weight_decay);
    RUSH_RETURN(ctx, step_adam(ctx, &call, options, false));
}

rush_status rush_adamw_step(rush_context *ctx, int32_t count, rush_tensor *const *parameters,
                            const rush_tensor *const *gradients, rush_tensor *const *means,
                            rush_tensor *const *mean_squares, int64_t step, double learning_rate,
                            double weight_decay, const rush_adam_options *options) {
    const optimizer_call call = adam_call(count, parameters, gradients, means, mean_squares, step,
                                          learning_rate, weight_decay);
    RUSH_RETURN(ctx, step_adam(ctx, &call, options, true));
}
