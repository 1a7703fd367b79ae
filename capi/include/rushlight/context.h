/* Contexts: choosing a device, reading errors, and controlling memory. */
#ifndef RUSHLIGHT_CONTEXT_H
#define RUSHLIGHT_CONTEXT_H

#include "base.h"

#ifdef __cplusplus
extern "C" {
#endif

/** Returns `bytes` of host memory aligned to `alignment`, or NULL. The alignment is always 64.
 * `bytes` need not be a multiple of it, so round it up for C's aligned_alloc(). */
typedef void *(*rush_allocate_fn)(void *user, size_t bytes, size_t alignment);

/** Takes back what the matching rush_allocate_fn returned for the same `bytes`. */
typedef void (*rush_deallocate_fn)(void *user, void *memory, size_t bytes);

/** Options of rush_context_new(). */
typedef struct rush_context_options {
    /** sizeof(rush_context_options). */
    size_t size;
    /** The most bytes, live and cached together, to hold on the device. 0: no limit. */
    size_t memory_limit;
    /** The source of the context's and its tensors' host memory, though not of CUDA modules'. Give
     * both or neither. They may run on any thread, until the context and its tensors are gone. */
    rush_allocate_fn allocate;
    rush_deallocate_fn deallocate;
    void *allocator_user;
    /** If creation fails, the reason is written here, NUL-terminated and cut to fit. */
    char *error;
    size_t error_capacity;
    /** With `adopt_stream`, the cudaStream_t to queue work on. It stays the caller's, and must
     * outlive the context and its tensors. */
    void *stream;
    /** Non-zero: use `stream`, which may be NULL for the default stream. An error on the CPU. */
    int32_t adopt_stream;
    /** The most threads for Rushlight's own CPU kernels, the caller's included. 0: the value of
     * RUSHLIGHT_THREADS, else every processor that the process may use. */
    int32_t threads;
    /** Non-zero: a GPU may round the inputs of f32 and c64 matrix products to TF32.
     * Factorizations, solves and least squares keep their accuracy. */
    int32_t allow_tf32;
    /** Non-zero: allocate exact sizes and free at once. Slow; it lets memory checkers see errors.
     */
    int32_t disable_cache;
} rush_context_options;

/** Creates a context. `device` is "cpu", "cuda" (GPU 0), "cuda:N", or "auto" (the first usable GPU,
 * else the CPU). A GPU that is absent or unusable gives RUSH_ERR_NO_DEVICE. */
RUSH_API rush_status rush_context_new(const char *device, const rush_context_options *options,
                                      rush_context **out);

/** Ends the context's open scopes and releases it. Its tensors stay valid until they are released,
 * but no other context can compute with a GPU's, or transfer them. Takes NULL, cannot fail, and may
 * run on any thread. */
RUSH_API void rush_context_release(rush_context *ctx);

/** Just after a call has failed, its message, which names the function and the cause. At other
 * times it is "" or an earlier message. It is valid until the next call that takes this context. */
RUSH_API const char *rush_context_error(const rush_context *ctx);

/** For a callback, plugin or library of your own that fails for its own reason: makes a copy of
 * `message` the context's message, and returns `status`, or RUSH_ERR_CALLBACK if that is RUSH_OK.
 */
RUSH_API rush_status rush_context_fail(rush_context *ctx, rush_status status, const char *message);

/** The context's device, "cpu" or "cuda:N", valid as long as the context. "" for NULL. */
RUSH_API const char *rush_context_device(const rush_context *ctx);

/** Waits for all queued work, and reports any fault that it met. On the CPU, work is never queued.
 */
RUSH_API rush_status rush_synchronize(rush_context *ctx);

/** What a context holds on its device. Sizes are as rounded up by the cache, by at most an eighth
 * or 64 bytes, and include work space, but not the tables of the FFT. */
typedef struct rush_memory_stats {
    /** Set to sizeof(rush_memory_stats) before the call. */
    size_t size;
    /** Bytes of tensors that are alive. Wrapped memory is not counted. */
    size_t live_bytes;
    /** Bytes kept for reuse. */
    size_t cached_bytes;
    /** The highest that live_bytes has been. */
    size_t peak_bytes;
    /** Tensors made by this context that are alive, views included; and blocks of work space, such
     * as a tape's. */
    size_t live_tensors;
    /** How often the cache has asked the system for host or device memory. */
    size_t system_allocations;
} rush_memory_stats;

/** Fills `stats`, whose `size` the caller has set. */
RUSH_API rush_status rush_memory_query(rush_context *ctx, rush_memory_stats *stats);

/** Returns all cached memory to the system. Left alone, live and cached bytes together stay near
 * twice peak_bytes at most. */
RUSH_API rush_status rush_memory_trim(rush_context *ctx);

/** Changes the limit on live and cached bytes; 0 removes it. Live tensors are not affected. */
RUSH_API rush_status rush_memory_set_limit(rush_context *ctx, size_t bytes);

#ifdef __cplusplus
}
#endif

#endif
