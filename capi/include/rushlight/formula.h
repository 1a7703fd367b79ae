/* Formula kernels: write an elementwise computation once, and run it on either device in one pass
 * over memory. docs/kernels.md describes the language.
 *
 *     rush_formula_new(ctx, "s = sigmoid(z); out = (1 - s) * s", "z", NULL, "out", &formula);
 *     rush_formula_apply(ctx, formula, 1, (const rush_tensor *[]){z}, 0, NULL, 1, &out);
 */
#ifndef RUSHLIGHT_FORMULA_H
#define RUSHLIGHT_FORMULA_H

#include "base.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Limits. A later version may accept more, but keeps these constants. */

/** The most bytes in a formula's text. */
#define RUSH_FORMULA_MAX_TEXT 16384
/** The most characters in a name. */
#define RUSH_FORMULA_MAX_NAME 63
/** The deepest nesting of parentheses, calls, signs and powers. */
#define RUSH_FORMULA_MAX_DEPTH 32
/** The most inputs and outputs, together. */
#define RUSH_FORMULA_MAX_TENSORS 16
/** The most parameters and distinct numbers, together. */
#define RUSH_FORMULA_MAX_CONSTANTS 64
/** The most inputs, constants and distinct operations, together; and the most names. */
#define RUSH_FORMULA_MAX_TERMS 256

/** A parsed formula. It never changes and belongs to no context, so any number of threads can
 * apply it at once, on any device and to any of its types. */
typedef struct rush_formula rush_formula;

/** Parses `text`, in UTF-8. `inputs`, `parameters` and `outputs` are lists of names with commas
 * between, in the order that rush_formula_apply() takes them. `parameters` may be NULL. A parameter
 * is real, unless written as in "k, complex c". A name may be both an input and an output.
 *
 * A mistake gives RUSH_ERR_COMPILE and a message with its line and column. The context supplies
 * only that message and its host allocator, which must outlast the formula. No scope holds the
 * result. On failure `*out` is NULL. */
RUSH_API rush_status rush_formula_new(rush_context *ctx, const char *text, const char *inputs,
                                      const char *parameters, const char *outputs,
                                      rush_formula **out);

/** Takes NULL, and may run on any thread, before or after the context is released. Work that is
 * already queued is not affected. */
RUSH_API void rush_formula_release(rush_formula *formula);

/** The number of the formula's inputs; 0 for NULL. */
RUSH_API int32_t rush_formula_input_count(const rush_formula *formula);

/** The number of its parameters; 0 for NULL. */
RUSH_API int32_t rush_formula_parameter_count(const rush_formula *formula);

/** The number of its outputs; 0 for NULL. */
RUSH_API int32_t rush_formula_output_count(const rush_formula *formula);

/** Computes the formula into new tensors, of the shape that the inputs broadcast to. `outputs` has
 * room for `output_count` results. Each count must be the formula's own.
 *
 * Inputs are bool, or real or complex of one precision. Each output is bool, real or complex of
 * that precision, as its expression makes it. Half types are computed in f32, parameters included.
 * An operation that does not take the types it meets gives RUSH_ERR_DTYPE, with its line and
 * column.
 */
RUSH_API rush_status rush_formula_apply(rush_context *ctx, const rush_formula *formula,
                                        int32_t input_count, const rush_tensor *const *inputs,
                                        int32_t parameter_count, const rush_scalar *parameters,
                                        int32_t output_count, rush_tensor **outputs);

/** The same, written into existing tensors, which may be inputs too. They have the outputs' types,
 * and one shape to which the inputs broadcast. Where destinations overlap, the last one wins. */
RUSH_API rush_status rush_formula_apply_into(rush_context *ctx, const rush_formula *formula,
                                             int32_t input_count, const rush_tensor *const *inputs,
                                             int32_t parameter_count, const rush_scalar *parameters,
                                             int32_t destination_count,
                                             rush_tensor *const *destinations);

#ifdef __cplusplus
}
#endif

#endif
