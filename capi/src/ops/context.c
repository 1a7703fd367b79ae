/* Making and releasing contexts, and their memory controls. */
#include <rushlight/scope.h>
#include <rushlight/system.h>

#include "core/tables.h"
#include "core/threads.h"
#include "cpu/simd/level.h"
#include "cuda/device.h"
#include "ops/check.h"

static rush_status open_gpu(rush_context *ctx, int ordinal, const rush_context_options *options) {
#ifdef RUSH_NO_CUDA
    (void)ordinal;
    (void)options;
    return rush_fail(ctx, RUSH_ERR_NO_DEVICE, "this build of Rushlight leaves CUDA out");
#else
    return rush_cuda_open(ctx, ordinal, options);
#endif
}

static rush_status open_named_device(rush_context *ctx, const char *device,
                                     const rush_context_options *options) {
    RUSH_REQUIRE(ctx, device);
    const bool automatic = strcmp(device, "auto") == 0;
    if (automatic || strcmp(device, "cpu") == 0) {
        if (options->adopt_stream)
            return rush_fail(ctx, RUSH_ERR_ARGUMENT,
                             "adopt_stream needs the stream's GPU by name, not \"%s\"", device);
        /* Running out of memory says nothing about the GPU, and must not hide it. */
        if (automatic && open_gpu(ctx, RUSH_CUDA_ANY, options) == RUSH_ERR_NO_MEMORY)
            return RUSH_ERR_NO_MEMORY;
        ctx->message[0] = '\0';
        return RUSH_OK;
    }
    int ordinal = 0;
    if (strcmp(device, "cuda") == 0 ||
        (strncmp(device, "cuda:", 5) == 0 && rush_parse_count(device + 5, 9999, &ordinal)))
        return open_gpu(ctx, ordinal, options);
    return rush_fail(ctx, RUSH_ERR_ARGUMENT,
                     "device \"%.64s\" is not \"cpu\", \"cuda\", \"cuda:N\" or \"auto\"", device);
}

static rush_status configure_context(rush_context *ctx, const char *device,
                                     const rush_context_options *options) {
    if (options->threads < 0)
        return rush_fail(ctx, RUSH_ERR_ARGUMENT, "options->threads is %d", options->threads);
    if (options->stream && !options->adopt_stream)
        return rush_fail(ctx, RUSH_ERR_ARGUMENT, "options->stream is set, but adopt_stream is not");
    ctx->threads = (int)rush_min64(options->threads, RUSH_MAX_THREADS);
    if (ctx->threads == 0 && !rush_default_threads(&ctx->threads))
        return rush_fail(ctx, RUSH_ERR_ARGUMENT, "RUSHLIGHT_THREADS must be a number from 1 to %d",
                         RUSH_MAX_THREADS);
    if (!rush_simd_choose(&ctx->simd))
        return rush_fail(ctx, RUSH_ERR_ARGUMENT,
                         "RUSHLIGHT_SIMD must name a level from \"%s\" to \"%s\"",
                         rush_simd_name(0), rush_simd_name(RUSH_SIMD_LEVELS - 1));
    ctx->allow_tf32 = options->allow_tf32 != 0;
    RUSH_TRY(open_named_device(ctx, device, options));
    rush_pool_set_limit(ctx->pool, options->memory_limit);
    return RUSH_OK;
}

static rush_status refuse_context(const rush_context_options *options, rush_status status,
                                  const char *message) {
    rush_text text = rush_text_over(options->error, options->error ? options->error_capacity : 0);
    rush_text_add(&text, "%s", message);
    return status;
}

rush_status rush_context_new(const char *device, const rush_context_options *given,
                             rush_context **out) {
    if (out)
        *out = NULL;
    rush_context_options options;
    if (!rush_copy_options(&options, sizeof options, given))
        return refuse_context(
            &options, RUSH_ERR_ARGUMENT,
            "rush_context_new: options->size is wrong, or fields unknown to this version are set");
    if (!out)
        return refuse_context(&options, RUSH_ERR_ARGUMENT, "rush_context_new: out is NULL");
    if (!options.allocate != !options.deallocate)
        return refuse_context(&options, RUSH_ERR_ARGUMENT,
                              "rush_context_new: give both allocate and deallocate, or neither");

    rush_pool *pool = rush_pool_new(&options);
    rush_context *ctx = pool ? rush_pool_allocate_object(pool, sizeof *ctx) : NULL;
    if (!ctx) {
        if (pool)
            rush_pool_close(pool);
        return refuse_context(&options, RUSH_ERR_NO_MEMORY, "rush_context_new: out of memory");
    }
    ctx->pool = pool;
    /* A tape knows a tensor by its address and number, so contexts count from far apart. */
    static _Atomic uint32_t contexts_made;
    ctx->tensors_made = (uint64_t)(atomic_fetch_add(&contexts_made, 1) % (1U << 23)) << 40;
    ctx->function = __func__;
    const rush_status status = configure_context(ctx, device, &options);
    if (status != RUSH_OK) {
        refuse_context(&options, status, ctx->message);
        rush_context_release(ctx);
        return status;
    }
    *out = ctx;
    return RUSH_OK;
}

void rush_context_release(rush_context *ctx) {
    if (!ctx)
        return;
    while (ctx->scope_depth > 0)
        rush_scope_end(ctx);
    if (ctx->tape)
        ctx->close_tape(ctx);
    rush_tables_clear(ctx);
    rush_pool *pool = ctx->pool;
    rush_pool_free_object(pool, ctx, sizeof *ctx);
    rush_pool_close(pool);
}

const char *rush_context_error(const rush_context *ctx) {
    return ctx ? ctx->message : "the context is NULL";
}
rush_status rush_context_fail(rush_context *ctx, rush_status status, const char *message) {
    if (ctx) {
        char copy[RUSH_MESSAGE_BYTES];
        rush_text text = rush_text_over(copy, sizeof copy);
        rush_text_add(&text, "%s", message ? message : "");
        memcpy(ctx->message, copy, strlen(copy) + 1);
    }
    return status == RUSH_OK ? RUSH_ERR_CALLBACK : status;
}

const char *rush_context_device(const rush_context *ctx) {
    return ctx ? ctx->pool->device_name : "";
}
const char *rush_context_simd(const rush_context *ctx) {
    return ctx ? rush_simd_name(ctx->simd) : "";
}

rush_status rush_synchronize(rush_context *ctx) {
    RUSH_RETURN(ctx, RUSH_ON_DEVICE(ctx, RUSH_OK, rush_cuda_synchronize(ctx)));
}

/* These three do not enter the device, so that they still work after a GPU has failed. */

rush_status rush_memory_query(rush_context *ctx, rush_memory_stats *stats) {
    if (!ctx)
        return RUSH_ERR_ARGUMENT;
    ctx->function = __func__;
    RUSH_REQUIRE(ctx, stats);
    const size_t size = stats->size;
    if (size < sizeof *stats || size % sizeof(size_t) != 0 || size > 4096)
        return rush_fail(ctx, RUSH_ERR_ARGUMENT,
                         "stats->size is %zu: it must be the struct's sizeof", size);
    rush_memory_stats known = rush_pool_stats(ctx->pool);
    known.size = size;
    memset(stats, 0, size);
    memcpy(stats, &known, sizeof known);
    return RUSH_OK;
}

rush_status rush_memory_trim(rush_context *ctx) {
    if (!ctx)
        return RUSH_ERR_ARGUMENT;
    rush_tables_clear(ctx);
    rush_pool_trim(ctx->pool);
    return RUSH_OK;
}

rush_status rush_memory_set_limit(rush_context *ctx, size_t bytes) {
    if (!ctx)
        return RUSH_ERR_ARGUMENT;
    rush_tables_clear(ctx);
    rush_pool_set_limit(ctx->pool, bytes);
    return RUSH_OK;
}
