/* The frame around every public call, which makes clean-up automatic.
 *
 * Each tensor, view or scratch buffer made during a call is a temporary of that call. When the call
 * ends, all are released except its results; if it failed, those are too, and the outputs are NULL.
 * So the code inside never releases anything, and returns at the first error with RUSH_TRY:
 *
 *     static rush_status negate(rush_context *ctx, const rush_tensor *t, rush_tensor **out) {
 *         RUSH_TRY(rush_check_input(ctx, t, "t", RUSH_TYPES_NUMBER));
 *         RUSH_TRY(rush_tensor_new(ctx, t->dtype, t->rank, t->shape, out));
 *         return RUSH_ON_DEVICE(ctx, rush_cpu_negate(ctx, t, *out), rush_cuda_negate(ctx, t,
 * *out));
 *     }
 *     rush_status rush_negate(rush_context *ctx, const rush_tensor *t, rush_tensor **out) {
 *         RUSH_RETURN_TENSOR(ctx, out, negate(ctx, t, out));
 *     }
 *
 * Public calls nest. The results of an inner call are temporaries of the outer one, no scope sees
 * them, and messages name the outermost function. Results must be distinct tensors made during the
 * call: to return an input, make a view of it. */
#ifndef RUSH_CORE_CALL_H
#define RUSH_CORE_CALL_H

#include "core/tensor.h"

/* A point in the making of temporaries. */
typedef uint64_t rush_mark;

static inline rush_mark rush_mark_now(const rush_context *ctx) {
    return ctx->tensors_made;
}

/* Releases the temporaries made since `mark`, so that a loop's memory stays flat, except those that
 * the `keep_count` variables in `keep` point to. An entry of `keep`, or its variable, may be NULL.
 */
void rush_release_since(rush_context *ctx, rush_mark mark, int keep_count,
                        rush_tensor **const *keep);

/* If this succeeds, rush_call_end must follow. */
static inline rush_status rush_call_begin(rush_context *ctx, const char *function,
                                          rush_mark *mark) {
    if (RUSH_UNLIKELY(!ctx))
        return RUSH_ERR_ARGUMENT;
    if (ctx->call_depth == 0) {
        ctx->function = function;
        if (ctx->device)
            RUSH_TRY(ctx->device->enter(ctx));
    }
    ctx->call_depth++;
    *mark = rush_mark_now(ctx);
    return RUSH_OK;
}

/* Gives `status` back. An entry of `results` may be NULL. */
rush_status rush_call_end(rush_context *ctx, rush_mark mark, rush_status status, int result_count,
                          rush_tensor **const *results);

/* rush_call_begin for a call from one array of tensors to another. It clears `results`, and first
 * copies `*inputs` if the two share memory, as in f(ctx, 1, &x, 1, &x). Either may be NULL. */
rush_status rush_call_begin_with_arrays(rush_context *ctx, const char *function, rush_mark *mark,
                                        int input_count, const rush_tensor *const **inputs,
                                        int result_count, rush_tensor **results);

/* Whether two results would be stored in one variable, and so be taken for each other. */
bool rush_results_coincide(int count, rush_tensor **const *results);

/* rush_call_end for `count` results in an array, which may be NULL if the call failed. */
rush_status rush_call_end_with_array(rush_context *ctx, rush_mark mark, rush_status status,
                                     int count, rush_tensor **results);

/* The body of a public function whose results are not tensors. */
#define RUSH_RETURN(ctx, work)                                                                     \
    do {                                                                                           \
        rush_mark call_mark;                                                                       \
        RUSH_TRY(rush_call_begin(ctx, __func__, &call_mark));                                      \
        return rush_call_end(ctx, call_mark, (work), 0, NULL);                                     \
    } while (0)

/* The body of one with several tensor results. Any of them may be NULL, for not wanted. */
#define RUSH_RETURN_TENSORS(ctx, work, ...)                                                        \
    do {                                                                                           \
        rush_tensor **const call_results[] = {__VA_ARGS__};                                        \
        for (int result = 0; result < RUSH_LENGTH(call_results); result++)                         \
            if (call_results[result])                                                              \
                *call_results[result] = NULL;                                                      \
        rush_mark call_mark;                                                                       \
        RUSH_TRY(rush_call_begin(ctx, __func__, &call_mark));                                      \
        const int call_count = RUSH_LENGTH(call_results);                                          \
        return rush_call_end(                                                                      \
            ctx, call_mark,                                                                        \
            call_count > 1 && rush_results_coincide(call_count, call_results)                      \
                ? rush_fail(ctx, RUSH_ERR_ARGUMENT, "two outputs are the same variable")           \
                : (work),                                                                          \
            call_count, call_results);                                                             \
    } while (0)

/* The body of one with a single tensor result, which is required. */
#define RUSH_RETURN_TENSOR(ctx, out, work)                                                         \
    RUSH_RETURN_TENSORS(ctx, (out) ? (work) : rush_fail(ctx, RUSH_ERR_ARGUMENT, #out " is NULL"),  \
                        out)

#endif
