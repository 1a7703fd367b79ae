#include "core/pool.h"

#include "core/tensor.h"

/* AddressSanitizer would otherwise take a cached block, and the slack around the memory of a live
 * one, as valid. */
#if defined(__has_feature)
#if __has_feature(address_sanitizer)
#define POOL_SANITIZED
#endif
#endif
#if defined(__SANITIZE_ADDRESS__) || defined(POOL_SANITIZED)
#include <sanitizer/asan_interface.h>

static void mark_range(const void *start, size_t usable, size_t bytes) {
    __asan_poison_memory_region(start, bytes);
    __asan_unpoison_memory_region(start, usable);
}

static void mark_usable(const rush_block *block, size_t header_bytes, size_t bytes) {
    mark_range(block, header_bytes, RUSH_BLOCK_HEADER_BYTES);
    if (!block->on_gpu)
        mark_range(block->memory, bytes, block->capacity);
}
#else
static void mark_usable(const rush_block *block, size_t header_bytes, size_t bytes) {
    (void)block;
    (void)header_bytes;
    (void)bytes;
}
#endif

/* Smaller blocks are rounded up to the top of their class, so any block of the class will do.
 * Larger ones keep their size, since an eighth of a large tensor is too much to waste. */
#define POOL_LARGE_BYTES ((size_t)1 << 20)

/* Classes are 64 bytes wide up to 1 KiB, and an eighth of a doubling wide from there. */
static int size_class_of(size_t bytes, size_t *class_top) {
    const int top_bit = 63 - __builtin_clzll((unsigned long long)(bytes ? bytes - 1 : 0) | 512U);
    const int shift = top_bit - 3;
    const size_t steps = (bytes + ((size_t)1 << shift) - 1) >> shift;
    *class_top = steps << shift;
    return (top_bit - 9) * 8 + (int)steps;
}

static size_t host_bytes_of(size_t capacity, bool on_gpu) {
    return RUSH_BLOCK_HEADER_BYTES + (on_gpu ? 0 : capacity);
}

static rush_pool_side *device_side(rush_pool *pool) {
    return &pool->sides[pool->device != NULL];
}

void *rush_pool_allocate_object(rush_pool *pool, size_t bytes) {
    void *object = pool->allocate(pool->allocator_user, bytes, RUSH_ALIGNMENT);
    return object ? memset(object, 0, bytes) : NULL;
}

void rush_pool_free_object(rush_pool *pool, void *object, size_t bytes) {
    if (object)
        pool->deallocate(pool->allocator_user, object, bytes);
}

rush_pool *rush_pool_new(const rush_context_options *options) {
    const rush_allocate_fn allocate = options->allocate ? options->allocate : rush_system_allocate;
    rush_pool *pool = allocate(options->allocator_user, sizeof *pool, RUSH_ALIGNMENT);
    if (!pool)
        return NULL;
    *pool = (rush_pool){
        .allocate = allocate,
        .deallocate = options->deallocate ? options->deallocate : rush_system_deallocate,
        .allocator_user = options->allocator_user,
        .device_name = "cpu",
        .caching = !options->disable_cache,
        .context_alive = true,
    };
    return pool;
}

static void free_block(rush_block *block) {
    rush_pool *pool = block->pool;
    mark_usable(block, RUSH_BLOCK_HEADER_BYTES, block->capacity);
    if (block->on_gpu)
        pool->device->deallocate(pool->device, block->memory);
    rush_pool_free_object(pool, block, host_bytes_of(block->capacity, block->on_gpu));
}

/* Frees cached blocks, largest first, until live and cached bytes are at most `target`. A target
 * of 0 frees the bare headers too. */
static void shrink_side(rush_pool *pool, rush_pool_side *side, size_t target) {
    rush_block *doomed = NULL;
    rush_spinlock_lock(&pool->lock);
    for (int size_class = RUSH_SIZE_CLASSES - 1; size_class >= 0;) {
        rush_block *block = side->cached[size_class];
        if (target > 0 &&
            (side->cached_bytes == 0 || side->live_bytes + side->cached_bytes <= target))
            break;
        if (!block) {
            size_class--;
            continue;
        }
        side->cached[size_class] = block->next_cached;
        side->cached_bytes -= block->capacity;
        block->next_cached = doomed;
        doomed = block;
    }
    rush_spinlock_unlock(&pool->lock);
    while (doomed) {
        rush_block *next = doomed->next_cached;
        free_block(doomed);
        doomed = next;
    }
}

void rush_pool_trim(rush_pool *pool) {
    for (int side = 0; side < RUSH_LENGTH(pool->sides); side++)
        shrink_side(pool, &pool->sides[side], 0);
}

void rush_pool_set_limit(rush_pool *pool, size_t bytes) {
    /* The thread that uses the context is the only writer, so it alone may read without the lock.
     */
    rush_spinlock_lock(&pool->lock);
    device_side(pool)->limit = bytes;
    rush_spinlock_unlock(&pool->lock);
    if (bytes)
        shrink_side(pool, device_side(pool), bytes);
}

rush_memory_stats rush_pool_stats(rush_pool *pool) {
    const rush_pool_side *side = device_side(pool);
    rush_spinlock_lock(&pool->lock);
    const rush_memory_stats stats = {sizeof stats,     side->live_bytes,  side->cached_bytes,
                                     side->peak_bytes, pool->live_blocks, pool->system_allocations};
    rush_spinlock_unlock(&pool->lock);
    return stats;
}

/* Unlocks the pool, and destroys it if nothing is left that uses it. */
static void unlock_or_destroy(rush_pool *pool) {
    const bool unused = !pool->context_alive && pool->live_blocks == 0;
    rush_spinlock_unlock(&pool->lock);
    if (!unused)
        return;
    if (pool->device)
        pool->device->destroy(pool->device);
    rush_pool_free_object(pool, pool, sizeof *pool);
}

void rush_pool_close(rush_pool *pool) {
    rush_spinlock_lock(&pool->lock);
    pool->caching = false;
    rush_spinlock_unlock(&pool->lock);
    rush_pool_trim(pool);
    rush_spinlock_lock(&pool->lock);
    pool->context_alive = false;
    unlock_or_destroy(pool);
}

static void count_live(rush_pool *pool, rush_pool_side *side, size_t capacity) {
    pool->live_blocks++;
    side->live_bytes += capacity;
    if (side->live_bytes > side->peak_bytes)
        side->peak_bytes = side->live_bytes;
}

static rush_status allocate_block(rush_context *ctx, rush_block model, rush_block **out) {
    rush_pool *pool = model.pool;
    const size_t host_bytes = host_bytes_of(model.capacity, model.on_gpu);
    rush_block *block = pool->allocate(pool->allocator_user, host_bytes, RUSH_ALIGNMENT);
    if (!block)
        return RUSH_ERR_NO_MEMORY;
    if (model.on_gpu) {
        const rush_status status = pool->device->allocate(ctx, model.capacity, &model.memory);
        if (status != RUSH_OK) {
            rush_pool_free_object(pool, block, host_bytes);
            return status;
        }
    } else if (model.capacity > 0) {
        model.memory = (char *)block + RUSH_BLOCK_HEADER_BYTES;
    }
    *block = model;
    *out = block;
    return RUSH_OK;
}

/* The cache has no block like `model`: make room for one, and ask the system. */
static rush_status take_from_system(rush_context *ctx, rush_block model, rush_block **out) {
    rush_pool *pool = model.pool;
    rush_pool_side *side = &pool->sides[model.on_gpu];
    rush_spinlock_lock(&pool->lock);
    const uint64_t live = side->live_bytes, peak = side->peak_bytes;
    rush_spinlock_unlock(&pool->lock);

    const uint64_t needed = live + model.capacity;
    if (side->limit && model.capacity && needed > side->limit)
        return rush_fail(
            ctx, RUSH_ERR_NO_MEMORY,
            "out of memory: %zu bytes are needed and %llu are in use, past the limit of %zu",
            model.capacity, (unsigned long long)live, side->limit);
    /* Without a bound, a program whose sizes keep changing would fill every class. */
    uint64_t bound = 2 * (needed > peak ? needed : peak) + POOL_LARGE_BYTES;
    if (side->limit && side->limit < bound)
        bound = side->limit;
    if (bound <= SIZE_MAX)
        shrink_side(pool, side, (size_t)bound - model.capacity);

    rush_status status = allocate_block(ctx, model, out);
    if (status == RUSH_ERR_NO_MEMORY) {
        rush_pool_trim(pool);
        status = allocate_block(ctx, model, out);
    }
    if (status == RUSH_ERR_NO_MEMORY)
        return rush_fail(ctx, status,
                         "out of memory: could not allocate %zu bytes on %s, with %llu in use",
                         model.capacity, model.on_gpu ? pool->device_name : "the host",
                         (unsigned long long)live);
    RUSH_TRY(status);
    rush_spinlock_lock(&pool->lock);
    pool->system_allocations++;
    count_live(pool, side, model.capacity);
    rush_spinlock_unlock(&pool->lock);
    return RUSH_OK;
}

rush_status rush_pool_take(rush_context *ctx, size_t bytes, bool on_gpu, rush_block **block) {
    if (RUSH_UNLIKELY(bytes > (size_t)PTRDIFF_MAX / 2))
        return rush_fail(ctx, RUSH_ERR_NO_MEMORY, "out of memory: %zu bytes are needed", bytes);
    rush_pool *pool = ctx->pool;
    rush_pool_side *side = &pool->sides[on_gpu];
    size_t class_top;
    const int size_class = size_class_of(bytes, &class_top);

    rush_spinlock_lock(&pool->lock);
    rush_block **link = &side->cached[size_class];
    while (*link && (*link)->capacity < bytes)
        link = &(*link)->next_cached;
    *block = *link;
    if (RUSH_LIKELY(*block)) {
        *link = (*block)->next_cached;
        side->cached_bytes -= (*block)->capacity;
        count_live(pool, side, (*block)->capacity);
    }
    const bool rounded = pool->caching && bytes < POOL_LARGE_BYTES;
    rush_spinlock_unlock(&pool->lock);

    if (RUSH_UNLIKELY(!*block)) {
        const rush_block model = {.pool = pool,
                                  .capacity = rounded ? class_top : bytes,
                                  .size_class = (int16_t)size_class,
                                  .on_gpu = on_gpu};
        RUSH_TRY(take_from_system(ctx, model, block));
    }
    mark_usable(*block, sizeof(rush_tensor), bytes);
    return RUSH_OK;
}

void rush_pool_give_back(rush_block *block) {
    rush_pool *pool = block->pool;
    rush_pool_side *side = &pool->sides[block->on_gpu];
    mark_usable(block, sizeof *block, 0);
    rush_spinlock_lock(&pool->lock);
    /* A limit can be lowered below what is live. */
    const bool over_limit = side->limit && side->live_bytes + side->cached_bytes > side->limit;
    side->live_bytes -= block->capacity;
    if (RUSH_LIKELY(pool->caching && !over_limit)) {
        side->cached_bytes += block->capacity;
        block->next_cached = side->cached[block->size_class];
        side->cached[block->size_class] = block;
    } else {
        /* The block still counts as live, which keeps the pool alive while it is unlocked. */
        rush_spinlock_unlock(&pool->lock);
        free_block(block);
        rush_spinlock_lock(&pool->lock);
    }
    pool->live_blocks--;
    unlock_or_destroy(pool);
}
