#include "core/call.h"

#include "core/recorder.h"
#include "core/scope.h"

static bool is_kept(const rush_tensor *t, int keep_count, rush_tensor **const *keep) {
    for (int i = 0; i < keep_count; i++)
        if (keep[i] && *keep[i] == t)
            return true;
    return false;
}

void rush_release_since(rush_context *ctx, rush_mark mark, int keep_count,
                        rush_tensor **const *keep) {
    rush_tensor **link = &ctx->temporaries;
    while (*link && (*link)->serial > mark) {
        rush_tensor *t = *link;
        if (is_kept(t, keep_count, keep)) {
            link = &t->next_temporary;
        } else {
            *link = t->next_temporary;
            rush_tensor_drop(t);
        }
    }
}

rush_status rush_call_end(rush_context *ctx, rush_mark mark, rush_status status, int result_count,
                          rush_tensor **const *results) {
    if (RUSH_UNLIKELY(ctx->recorder))
        status = ctx->recorder->end(ctx, status, result_count, results);
    if (RUSH_UNLIKELY(status != RUSH_OK))
        for (int i = 0; i < result_count; i++)
            if (results[i])
                *results[i] = NULL;
    rush_release_since(ctx, mark, result_count, results);
    if (--ctx->call_depth > 0)
        return status;

    /* What is left are the results, which now pass to the caller. */
    if (ctx->scope_depth > ctx->scope_floor)
        for (rush_tensor *t = ctx->temporaries; t; t = t->next_temporary)
            rush_scope_capture(ctx, t);
    ctx->temporaries = NULL;
    if (ctx->device)
        ctx->device->leave(ctx);
    return status;
}

bool rush_results_coincide(int count, rush_tensor **const *results) {
    for (int i = 1; i < count; i++)
        for (int earlier = 0; results[i] && earlier < i; earlier++)
            if (results[earlier] == results[i])
                return true;
    return false;
}

static bool lies_in_array(const void *address, const void *array, int count) {
    return count > 0 && ((uintptr_t)address - (uintptr_t)array) / sizeof(void *) < (size_t)count;
}

rush_status rush_call_begin_with_arrays(rush_context *ctx, const char *function, rush_mark *mark,
                                        int input_count, const rush_tensor *const **inputs,
                                        int result_count, rush_tensor **results) {
    rush_status status = rush_call_begin(ctx, function, mark);
    if (status == RUSH_OK && *inputs && input_count > 0 && results &&
        (lies_in_array(results, *inputs, input_count) ||
         lies_in_array(*inputs, results, result_count))) {
        void *copy;
        status = rush_host_scratch(ctx, input_count, sizeof(void *), &copy);
        if (status == RUSH_OK)
            *inputs = memcpy(copy, (const void *)*inputs, (size_t)input_count * sizeof(void *));
        else
            status = rush_call_end(ctx, *mark, status, 0, NULL);
    }
    for (int i = 0; results && i < result_count; i++)
        results[i] = NULL;
    return status;
}

rush_status rush_call_end_with_array(rush_context *ctx, rush_mark mark, rush_status status,
                                     int count, rush_tensor **results) {
    rush_tensor ***places = NULL;
    if (status == RUSH_OK)
        status = rush_host_scratch(ctx, count, sizeof(void *), &places);
    for (int i = 0; status == RUSH_OK && i < count; i++)
        places[i] = &results[i];
    /* The list must outlive the other temporaries. */
    rush_tensor *list = status == RUSH_OK ? rush_tensor_hold(ctx->temporaries) : NULL;
    status = rush_call_end(ctx, mark, status, list ? count : 0, places);
    rush_tensor_drop(list);
    for (int i = 0; status != RUSH_OK && results && i < count; i++)
        results[i] = NULL;
    return status;
}
