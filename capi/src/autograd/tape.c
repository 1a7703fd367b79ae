/* Opening, pausing and closing a tape; its memory, and its table of tensors. */
#include "autograd/tape.h"

#include "ops/check.h"

#define TAPE_FIRST_CHUNK_BYTES ((size_t)1 << 14)
#define TAPE_LARGEST_CHUNK_BYTES ((size_t)1 << 20)

static rush_status take_tape_room(rush_context *ctx, rush_tape *tape, size_t bytes, void *pointer) {
    bytes = (bytes + 15) & ~(size_t)15;
    if (bytes > tape->room_bytes) {
        const size_t size =
            bytes > tape->chunk_bytes || !ctx->pool->caching ? bytes : tape->chunk_bytes;
        rush_block *chunk;
        RUSH_TRY(rush_pool_take(ctx, size, false, &chunk));
        chunk->next_cached = tape->chunks;
        tape->chunks = chunk;
        tape->room = chunk->memory;
        tape->room_bytes = size;
        tape->chunk_bytes *= tape->chunk_bytes < TAPE_LARGEST_CHUNK_BYTES ? 2 : 1;
    }
    memset(tape->room, 0, bytes);
    memcpy(pointer, &tape->room, sizeof tape->room);
    tape->room += bytes;
    tape->room_bytes -= bytes;
    return RUSH_OK;
}

rush_status rush_tape_allocate(rush_context *ctx, size_t bytes, void *pointer) {
    return take_tape_room(ctx, ctx->tape, bytes, pointer);
}

rush_status rush_tape_add_node(rush_context *ctx, rush_obstacle obstacle, int input_count,
                               int output_count, rush_node **out) {
    rush_tape *tape = ctx->tape;
    rush_node *node;
    RUSH_TRY(rush_tape_allocate(ctx, sizeof *node, &node));
    RUSH_TRY(rush_tape_allocate(ctx, (size_t)input_count * sizeof(void *), &node->inputs));
    RUSH_TRY(rush_tape_allocate(ctx, (size_t)output_count * sizeof *node->outputs, &node->outputs));
    node->function = ctx->function;
    node->obstacle = obstacle;
    node->input_count = input_count;
    node->output_count = output_count;
    for (int i = 0; i < output_count; i++)
        node->outputs[i].node = node;
    node->previous = tape->last;
    *(tape->last ? &tape->last->next : &tape->first) = node;
    tape->last = *out = node;
    return RUSH_OK;
}

void rush_node_release(rush_node *node) {
    for (; node->saved_count > 0; node->saved_count--)
        rush_tensor_drop(node->saved[node->saved_count - 1]);
    if (node->release)
        node->release(node->release_user);
    node->release = NULL;
}

/* The entry for an address, or the empty one where it belongs. */
static rush_tape_entry *tape_slot(const rush_tape *tape, const rush_tensor *t) {
    size_t at = (size_t)((uint64_t)(uintptr_t)t * 0x9e3779b97f4a7c15U >> 32);
    for (;; at++) {
        rush_tape_entry *entry = &tape->entries[at & (tape->entry_capacity - 1)];
        if (!entry->tensor || entry->tensor == t)
            return entry;
    }
}

rush_tape_entry *rush_tape_find(const rush_tape *tape, const rush_tensor *t) {
    rush_tape_entry *entry = tape->entries ? tape_slot(tape, t) : NULL;
    return entry && entry->tensor && entry->serial == t->serial ? entry : NULL;
}

rush_status rush_tape_enter(rush_context *ctx, const rush_tensor *t, rush_tape_entry **out) {
    rush_tape *tape = ctx->tape;
    if (2 * tape->entry_count >= tape->entry_capacity) {
        const rush_tape_entry *old = tape->entries;
        const size_t old_capacity = tape->entry_capacity, capacity = old ? 2 * old_capacity : 128;
        RUSH_TRY(rush_tape_allocate(ctx, capacity * sizeof *old, &tape->entries));
        tape->entry_capacity = capacity;
        for (size_t i = 0; old && i < old_capacity; i++)
            if (old[i].tensor)
                *tape_slot(tape, old[i].tensor) = old[i];
    }
    rush_tape_entry *entry = *out = tape_slot(tape, t);
    tape->entry_count += !entry->tensor;
    /* Another number means that the address was reused. */
    if (!entry->tensor || entry->serial != t->serial)
        *entry = (rush_tape_entry){.tensor = t, .serial = t->serial};
    return RUSH_OK;
}

rush_status rush_tape_bind(rush_context *ctx, const rush_tensor *t, rush_tape_value *value) {
    if (value) {
        int64_t *shape;
        RUSH_TRY(rush_tape_allocate(ctx, (size_t)t->rank * sizeof *shape, &shape));
        value->shape = memcpy(shape, t->shape, (size_t)t->rank * sizeof *shape);
        value->rank = t->rank;
        value->dtype = t->dtype;
    }
    rush_tape_entry *entry;
    RUSH_TRY(rush_tape_enter(ctx, t, &entry));
    entry->known = true;
    entry->version = rush_tensor_version(t);
    entry->value = value;
    return RUSH_OK;
}

static bool is_current_entry(const rush_tape_entry *entry, const rush_tensor *t) {
    return entry && entry->known && entry->version == rush_tensor_version(t);
}

rush_status rush_tape_resolve(rush_context *ctx, const rush_tensor *t, rush_tape_value **out) {
    const rush_tape_entry *entry = rush_tape_find(ctx->tape, t);
    *out = entry ? entry->value : NULL;
    if (is_current_entry(entry, t))
        return RUSH_OK;
    const rush_tape_entry *owner = t->base ? rush_tape_find(ctx->tape, t->base) : entry;
    rush_tape_value *written = owner ? owner->written : NULL;
    if (!*out && !written)
        return RUSH_OK;
    rush_node *node;
    RUSH_TRY(
        rush_tape_add_node(ctx, *out ? RUSH_OBSTACLE_STALE : RUSH_OBSTACLE_WRITE, 2, 1, &node));
    if (!*out)
        node->function = written->node->function;
    node->inputs[0] = *out;
    node->inputs[1] = written;
    *out = node->outputs;
    return rush_tape_bind(ctx, t, *out);
}

static void close_tape(rush_context *ctx) {
    for (rush_node *node = ctx->tape->first; node; node = node->next)
        rush_node_release(node);
    for (rush_block *chunk = ctx->tape->chunks, *next; chunk; chunk = next) {
        next = chunk->next_cached;
        rush_pool_give_back(chunk);
    }
    ctx->tape = NULL;
    ctx->recorder = NULL;
}

/* These four do not enter the device, so that a tape still closes after a GPU has failed. */

rush_status rush_tape_begin(rush_context *ctx) {
    if (!ctx)
        return RUSH_ERR_ARGUMENT;
    ctx->function = __func__;
    if (ctx->tape)
        return rush_fail(ctx, RUSH_ERR_ARGUMENT, "a tape is open already; tapes do not nest");
    rush_tape start = {.chunk_bytes = TAPE_FIRST_CHUNK_BYTES, .depth = 1}, *tape;
    RUSH_TRY(take_tape_room(ctx, &start, sizeof start, &tape));
    *tape = start;
    ctx->tape = tape;
    ctx->close_tape = close_tape;
    ctx->recorder = ctx->pauses == 0 ? &rush_tape_recorder : NULL;
    return RUSH_OK;
}

rush_status rush_tape_end(rush_context *ctx) {
    if (!ctx)
        return RUSH_ERR_ARGUMENT;
    ctx->function = __func__;
    RUSH_TRY(rush_check_tape(ctx));
    close_tape(ctx);
    return RUSH_OK;
}

rush_status rush_tape_pause(rush_context *ctx) {
    if (!ctx)
        return RUSH_ERR_ARGUMENT;
    ctx->function = __func__;
    if (ctx->pauses == INT32_MAX)
        return rush_fail(ctx, RUSH_ERR_ARGUMENT, "too many pauses are open");
    ctx->pauses++;
    ctx->recorder = NULL;
    return RUSH_OK;
}

rush_status rush_tape_resume(rush_context *ctx) {
    if (!ctx)
        return RUSH_ERR_ARGUMENT;
    ctx->function = __func__;
    if (ctx->pauses == 0)
        return rush_fail(ctx, RUSH_ERR_ARGUMENT, "recording is not paused");
    if (--ctx->pauses == 0 && ctx->tape)
        ctx->recorder = &rush_tape_recorder;
    return RUSH_OK;
}

static rush_status watch_tensor(rush_context *ctx, const rush_tensor *t) {
    RUSH_TRY(rush_check_tape(ctx));
    rush_tape_entry *entry = t ? rush_tape_find(ctx->tape, t) : NULL;
    if (is_current_entry(entry, t) && entry->value &&
        entry->value->node->obstacle != RUSH_OBSTACLE_STALE &&
        rush_dtype_in(t->dtype, RUSH_TYPES_FLOAT))
        return RUSH_OK;
    RUSH_TRY(rush_check_input(ctx, t, "t", RUSH_TYPES_FLOAT));
    rush_node *node;
    RUSH_TRY(rush_tape_add_node(ctx, RUSH_OBSTACLE_NONE, 0, 1, &node));
    RUSH_TRY(rush_tape_bind(ctx, t, node->outputs));
    RUSH_TRY(rush_tape_enter(ctx, t, &entry));
    entry->watched = node->outputs;
    return RUSH_OK;
}

rush_status rush_tape_watch(rush_context *ctx, const rush_tensor *t) {
    RUSH_RETURN(ctx, watch_tensor(ctx, t));
}

int32_t rush_tape_is_open(const rush_context *ctx) {
    return ctx && ctx->tape;
}

int32_t rush_tape_is_recording(const rush_context *ctx) {
    return ctx && ctx->recorder;
}

int32_t rush_tape_tracks(const rush_context *ctx, const rush_tensor *t) {
    if (!ctx || !ctx->tape || !t)
        return 0;
    const rush_tape_entry *entry = rush_tape_find(ctx->tape, t);
    const rush_tape_entry *owner = rush_tape_find(ctx->tape, rush_tensor_owner(t));
    return (entry && entry->value) || (!is_current_entry(entry, t) && owner && owner->written);
}

static rush_status detach_tensor(rush_context *ctx, const rush_tensor *t, rush_tensor **out) {
    const rush_recorder *recorder = ctx->recorder;
    ctx->recorder = NULL;
    const rush_status status = rush_check_input(ctx, t, "t", RUSH_TYPES_ALL);
    ctx->recorder = recorder;
    RUSH_TRY(status);
    RUSH_TRY(rush_tensor_new_view(ctx, t, t->rank, t->shape, t->strides, 0, out));
    return ctx->tape ? rush_tape_bind(ctx, *out, NULL) : RUSH_OK;
}

rush_status rush_detach(rush_context *ctx, const rush_tensor *t, rush_tensor **out) {
    RUSH_RETURN_TENSOR(ctx, out, detach_tensor(ctx, t, out));
}
