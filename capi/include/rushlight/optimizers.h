/* Optimizer steps, with PyTorch's meaning. Each writes into the parameters and their state, in one
 * pass over memory.
 *
 * The arrays have `count` entries. A parameter is f16, bf16, f32 or f64, and its gradient has its
 * shape and type; a NULL gradient leaves that parameter and its state as they are. The caller owns
 * the state, which starts as zeros in the parameter's shape and type. For a half type it may be
 * f32, which Adam's small squares need. A tensor that is written must share no element with
 * another that is, nor with another parameter's gradient. So give a tied weight once, with its
 * whole gradient: two that start at the same element give RUSH_ERR_ARGUMENT.
 *
 * `step` is 1 in the first call, and one more in each that follows. `learning_rate` and
 * `weight_decay` are not negative. All arguments are checked before anything is written. The
 * parameters are then updated in order, so if memory runs out, only the first ones have been. */
#ifndef RUSHLIGHT_OPTIMIZERS_H
#define RUSHLIGHT_OPTIMIZERS_H

#include "base.h"

#ifdef __cplusplus
extern "C" {
#endif

/** Options of rush_sgd_step(). */
typedef struct rush_sgd_options {
    /** sizeof(rush_sgd_options). */
    size_t size;
    /** Non-zero: Nesterov's method, which needs momentum and no dampening. */
    int32_t nesterov;
    /** Must be 0. */
    int32_t reserved;
    /** Not negative. */
    double momentum;
    /** From 0 to 1. */
    double dampening;
} rush_sgd_options;

/** Stochastic gradient descent. With g = gradient + weight_decay * parameter, the velocity becomes
 * momentum * velocity + (1 - dampening) * g, undampened in step 1. The parameter then loses
 * `learning_rate` times the velocity, or with Nesterov's method times g + momentum * velocity.
 * Without momentum it loses `learning_rate` times g, and `velocities` may be NULL. */
RUSH_API rush_status rush_sgd_step(rush_context *ctx, int32_t count, rush_tensor *const *parameters,
                                   const rush_tensor *const *gradients,
                                   rush_tensor *const *velocities, int64_t step,
                                   double learning_rate, double weight_decay,
                                   const rush_sgd_options *options);

/** Options of rush_adam_step() and rush_adamw_step(). */
typedef struct rush_adam_options {
    /** sizeof(rush_adam_options). */
    size_t size;
    /** Non-zero: `beta1` and `beta2` are set. Otherwise they are 0.9 and 0.999. */
    int32_t has_betas;
    /** Non-zero: `epsilon` is set. Otherwise it is 1e-8. */
    int32_t has_epsilon;
    /** How much of the mean and of the mean square each step keeps: at least 0, and below 1. */
    double beta1;
    double beta2;
    /** Added to the root of the mean square. Not negative. */
    double epsilon;
} rush_adam_options;

/** Adam (Kingma and Ba, 2015), on the gradient plus `weight_decay` times the parameter. `means` and
 * `mean_squares` are PyTorch's exp_avg and exp_avg_sq. */
RUSH_API rush_status rush_adam_step(rush_context *ctx, int32_t count,
                                    rush_tensor *const *parameters,
                                    const rush_tensor *const *gradients, rush_tensor *const *means,
                                    rush_tensor *const *mean_squares, int64_t step,
                                    double learning_rate, double weight_decay,
                                    const rush_adam_options *options);

/** AdamW (Loshchilov and Hutter, 2019): scales the parameter by 1 - learning_rate * weight_decay,
 * and takes Adam's step on the plain gradient. PyTorch's `weight_decay` is 0.01 here. */
RUSH_API rush_status rush_adamw_step(rush_context *ctx, int32_t count,
                                     rush_tensor *const *parameters,
                                     const rush_tensor *const *gradients, rush_tensor *const *means,
                                     rush_tensor *const *mean_squares, int64_t step,
                                     double learning_rate, double weight_decay,
                                     const rush_adam_options *options);

#ifdef __cplusplus
}
#endif

#endif
