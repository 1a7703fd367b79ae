/* Turns what a call reads, writes and records into nodes. Whatever tracked data it touches and does
 * not account for gets a node that stops gradients with an error. */
#include "autograd/tape.h"

static bool is_inexact_tensor(const rush_tensor *t) {
    return t && rush_dtype_in(t->dtype, RUSH_TYPES_FLOAT | RUSH_TYPES_COMPLEX);
}

static rush_status add_access(rush_context *ctx, rush_tape_access access) {
    rush_tape *tape = ctx->tape;
    if (tape->access_count == tape->access_capacity) {
        const rush_tape_access *old = tape->accesses;
        const int capacity = 2 * tape->access_capacity + 16;
        RUSH_TRY(rush_tape_allocate(ctx, (size_t)capacity * sizeof access, &tape->accesses));
        if (old)
            memcpy(tape->accesses, old, (size_t)tape->access_count * sizeof access);
        tape->access_capacity = capacity;
    }
    tape->accesses[tape->access_count++] = access;
    return RUSH_OK;
}

static rush_status note_read(rush_context *ctx, const rush_tensor *t) {
    if (ctx->call_depth != ctx->tape->depth || !is_inexact_tensor(t))
        return RUSH_OK;
    rush_tape_value *value;
    RUSH_TRY(rush_tape_resolve(ctx, t, &value));
    if (!value)
        return RUSH_OK;
    ctx->tracked_depth = ctx->call_depth;
    return add_access(ctx, (rush_tape_access){t, value, false});
}

static rush_status note_write(rush_context *ctx, const rush_tensor *t) {
    rush_tape *tape = ctx->tape;
    if (ctx->call_depth != tape->depth || !is_inexact_tensor(t))
        return RUSH_OK;
    if (tape->access_count == 0 || tape->accesses[tape->access_count - 1].tensor != t)
        return add_access(ctx, (rush_tape_access){t, NULL, true});
    tape->accesses[tape->access_count - 1].writes = true;
    return RUSH_OK;
}

/* The call's write to `t`, or with `any_view` to its memory; or NULL. */
static const rush_tape_access *find_write(const rush_tape *tape, const rush_tensor *t,
                                          bool any_view) {
    for (int i = 0; i < tape->access_count; i++) {
        const rush_tensor *written = tape->accesses[i].tensor;
        if (tape->accesses[i].writes &&
            (any_view ? rush_tensor_owner(written) == rush_tensor_owner(t) : written == t))
            return &tape->accesses[i];
    }
    return NULL;
}

static bool has_complex_tensor(int count, const rush_tensor *const *tensors) {
    for (int i = 0; i < count; i++)
        if (tensors[i] && rush_dtype_is_complex(tensors[i]->dtype))
            return true;
    return false;
}

static rush_status save_in_node(rush_context *ctx, rush_node *node, const rush_record *record) {
    const size_t count = (size_t)record->saved_count;
    RUSH_TRY(rush_tape_allocate(ctx, record->argument_bytes, &node->arguments));
    if (record->argument_bytes > 0)
        memcpy(node->arguments, record->arguments, record->argument_bytes);
    RUSH_TRY(rush_tape_allocate(ctx, count * sizeof(void *), &node->saved));
    RUSH_TRY(rush_tape_allocate(ctx, count * sizeof(uint64_t), &node->versions));
    node->saved_count = record->saved_count;
    for (size_t i = 0; i < count; i++) {
        const rush_tensor *t = record->saved[i];
        if (!t)
            continue;
        node->saved[i] = rush_tensor_hold(t);
        /* What this very call wrote to is already not what it read. */
        node->versions[i] = rush_tensor_version(t) - (find_write(ctx->tape, t, true) != NULL);
    }
    return RUSH_OK;
}

static bool call_writes(const rush_tape *tape) {
    for (int i = 0; i < tape->access_count; i++)
        if (tape->accesses[i].writes)
            return true;
    return false;
}

/* A write can be neither undone nor safely repeated. So if there is no memory to record one, the
 * call succeeds, and it is the gradients that fail. */
static rush_status excuse_writer(rush_tape *tape, rush_status recording) {
    if (recording == RUSH_OK || !call_writes(tape))
        return recording;
    tape->broken = true;
    return RUSH_OK;
}

static rush_status add_call_node(rush_context *ctx, const rush_record *record) {
    rush_tape *tape = ctx->tape;
    if (has_complex_tensor(record->input_count, record->inputs) ||
        has_complex_tensor(record->output_count, record->outputs))
        return RUSH_OK;
    const bool writes = call_writes(tape);
    bool tracked = false;

    /* Resolving can add nodes, which must come before this one. */
    rush_tape_value **inputs;
    RUSH_TRY(rush_tape_allocate(ctx, (size_t)record->input_count * sizeof(void *), &inputs));
    for (int i = 0; i < record->input_count; i++) {
        const rush_tensor *t = record->inputs[i];
        const rush_tape_access *write = t && writes ? find_write(tape, t, false) : NULL;
        if (write)
            inputs[i] = write->value;
        else if (is_inexact_tensor(t))
            RUSH_TRY(rush_tape_resolve(ctx, t, &inputs[i]));
        tracked |= inputs[i] != NULL;
    }
    rush_node *node;
    RUSH_TRY(rush_tape_add_node(ctx, RUSH_OBSTACLE_NONE, 0, record->output_count, &node));
    node->derivative = record->derivative;
    node->inputs = inputs;
    node->input_count = record->input_count;
    for (int i = 0; i < node->input_count; i++)
        if (inputs[i])
            inputs[i]->listed_by = node;
    RUSH_TRY(save_in_node(ctx, node, record));
    for (int i = 0; i < record->output_count; i++) {
        const rush_tensor *t = record->outputs[i];
        const rush_tape_entry *entry = t && writes ? rush_tape_find(tape, t) : NULL;
        /* A watched tensor keeps its place as a source, and so goes stale. */
        if (is_inexact_tensor(t) && !(entry && entry->watched))
            RUSH_TRY(rush_tape_bind(ctx, t, tracked ? &node->outputs[i] : NULL));
        const rush_tape_access *write = t && writes ? find_write(tape, t, false) : NULL;
        if (write && tracked)
            tape->accesses[write - tape->accesses].value = &node->outputs[i];
    }
    tape->recorded = node;
    return RUSH_OK;
}

static rush_status record_call(rush_context *ctx, const rush_record *record) {
    return excuse_writer(ctx->tape, add_call_node(ctx, record));
}

/* A node whose one output depends on all that the call read, and on `other`. */
static rush_status add_obstacle(rush_context *ctx, rush_obstacle obstacle, rush_tape_value *other,
                                rush_tape_value **value) {
    const rush_tape *tape = ctx->tape;
    rush_node *node;
    RUSH_TRY(rush_tape_add_node(ctx, obstacle, tape->access_count + 1, 1, &node));
    for (int i = 0; i < tape->access_count; i++)
        node->inputs[i] = tape->accesses[i].value;
    node->inputs[tape->access_count] = other;
    *value = node->outputs;
    return RUSH_OK;
}

/* Any view of memory that tracked data went into may hold some of it. */
static rush_status mark_writes(rush_context *ctx) {
    const rush_tape *tape = ctx->tape;
    for (int i = 0; i < tape->access_count; i++) {
        const rush_tape_access *access = &tape->accesses[i];
        if (!access->writes ||
            (tape->recorded && !(access->value && access->value->node == tape->recorded)))
            continue;
        rush_tape_entry *owner;
        RUSH_TRY(rush_tape_enter(ctx, rush_tensor_owner(access->tensor), &owner));
        RUSH_TRY(add_obstacle(ctx, RUSH_OBSTACLE_WRITE, owner->written, &owner->written));
    }
    return RUSH_OK;
}

static rush_status mark_results(rush_context *ctx, int count, rush_tensor **const *results) {
    const rush_tape *tape = ctx->tape;
    bool complete = tape->recorded != NULL;
    for (int i = 0; complete && i < tape->access_count; i++)
        complete = tape->accesses[i].writes || tape->accesses[i].value->listed_by == tape->recorded;
    for (int i = 0; i < count; i++) {
        const rush_tensor *t = results[i] ? *results[i] : NULL;
        if (!is_inexact_tensor(t) || (complete && rush_tape_find(tape, t)))
            continue;
        rush_tape_value *value;
        RUSH_TRY(add_obstacle(ctx, RUSH_OBSTACLE_NO_DERIVATIVE, NULL, &value));
        RUSH_TRY(rush_tape_bind(ctx, t, value));
    }
    return RUSH_OK;
}

static void forget_call(rush_context *ctx) {
    ctx->tracked_depth = ctx->tape->access_count = 0;
    ctx->tape->recorded = NULL;
}

static void record_parts(rush_context *ctx) {
    if (ctx->call_depth == ctx->tape->depth) {
        forget_call(ctx);
        ctx->tape->depth++;
    }
}

static rush_status finish_call(rush_context *ctx, rush_status status, int result_count,
                               rush_tensor **const *results) {
    rush_tape *tape = ctx->tape;
    if (ctx->call_depth > tape->depth)
        return status;
    tape->depth = ctx->call_depth;
    if (rush_is_recording(ctx)) {
        /* A call that failed may have written all the same, or have recorded a write that it never
         * made. */
        if (status != RUSH_OK && tape->recorded && call_writes(tape))
            tape->recorded->obstacle = RUSH_OBSTACLE_WRITE;
        tape->broken |= mark_writes(ctx) != RUSH_OK;
        if (status == RUSH_OK)
            status = excuse_writer(tape, mark_results(ctx, result_count, results));
    }
    forget_call(ctx);
    return status;
}

const rush_recorder rush_tape_recorder = {note_read, note_write, record_call, record_parts,
                                          finish_call};
