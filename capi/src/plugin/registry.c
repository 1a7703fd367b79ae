/* The operations of a plugin: adding, finding and releasing them. */
#include "ops/check.h"
#include "plugin/plugin.h"

static bool is_operation_name(const char *name) {
    static const char allowed[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789";
    const size_t length = strspn(name, allowed);
    return length > 0 && length <= RUSH_PLUGIN_MAX_NAME && !name[length] && name[0] > '9';
}

static rush_status check_operation_count(rush_context *ctx, const char *name, const char *field,
                                         int32_t count, int32_t least) {
    if (count < least || count > RUSH_PLUGIN_MAX_COUNT)
        return rush_fail(ctx, RUSH_ERR_ARGUMENT, "%s of %s is %d, outside %d to %d", field, name,
                         count, least, RUSH_PLUGIN_MAX_COUNT);
    return RUSH_OK;
}

static rush_status check_operation(rush_context *ctx, const rush_plugin_operation *operation) {
    RUSH_REQUIRE(ctx, operation->name);
    const char *name = operation->name;
    if (!is_operation_name(name))
        return rush_fail(ctx, RUSH_ERR_ARGUMENT,
                         "the name \"%.80s\" is not 1 to %d letters, digits and underscores that "
                         "start with no digit",
                         name, RUSH_PLUGIN_MAX_NAME);
    if (!operation->cpu_forward && !operation->cuda_forward)
        return rush_fail(ctx, RUSH_ERR_ARGUMENT, "%s has no forward function", name);
    if (operation->reserved)
        return rush_fail(ctx, RUSH_ERR_ARGUMENT, "reserved of %s is not 0", name);
    RUSH_TRY(check_operation_count(ctx, name, "input_count", operation->input_count, 0));
    RUSH_TRY(check_operation_count(ctx, name, "parameter_count", operation->parameter_count, 0));
    return check_operation_count(ctx, name, "output_count", operation->output_count, 1);
}

/* `operation` is a copy of `given`, as far as that could be read. */
static rush_status register_operation(rush_context *ctx, rush_plugin *plugin,
                                      const rush_plugin_operation *given,
                                      rush_plugin_operation *operation) {
    if (!given)
        return rush_fail(ctx, RUSH_ERR_ARGUMENT, "operation is NULL");
    if (!rush_copy_options(operation, sizeof *operation, given))
        return rush_fail(ctx, RUSH_ERR_ARGUMENT,
                         "operation->size is %zu, but must be sizeof(rush_plugin_operation)",
                         given->size);
    RUSH_REQUIRE(ctx, plugin);
    if (!plugin->refusal)
        return rush_fail(ctx, RUSH_ERR_ARGUMENT, "the plugin's start function has returned");
    RUSH_TRY(check_operation(ctx, operation));

    rush_registered **end = &plugin->operations;
    for (; *end; end = &(*end)->next)
        if (strcmp((*end)->name, operation->name) == 0)
            return rush_fail(ctx, RUSH_ERR_ARGUMENT, "the name %s is registered twice",
                             operation->name);
    rush_registered *added =
        plugin->allocate(plugin->allocator_user, sizeof *added, RUSH_ALIGNMENT);
    if (!added)
        return rush_fail(ctx, RUSH_ERR_NO_MEMORY, "out of memory on the host");
    *added = (rush_registered){.operation = *operation};
    added->operation.size = sizeof *operation;
    added->operation.name = memcpy(added->name, operation->name, strlen(operation->name));
    *end = added;
    return RUSH_OK;
}

rush_status rush_plugin_register(rush_context *ctx, rush_plugin *plugin,
                                 const rush_plugin_operation *operation) {
    rush_plugin_operation copy;
    rush_copy_options(&copy, sizeof copy, operation);
    rush_mark mark;
    rush_status status = rush_call_begin(ctx, __func__, &mark);
    if (status == RUSH_OK)
        status =
            rush_call_end(ctx, mark, register_operation(ctx, plugin, operation, &copy), 0, NULL);
    if (status == RUSH_OK)
        return RUSH_OK;

    rush_plugin_refusal *refusal = plugin ? plugin->refusal : NULL;
    if (refusal && refusal->status == RUSH_OK) {
        refusal->status = status;
        rush_text text = rush_text_over(refusal->message, sizeof refusal->message);
        rush_text_add(&text, "%s", ctx ? ctx->message : "rush_plugin_register: ctx is NULL");
    }
    if (copy.release)
        copy.release(copy.user);
    return status;
}

void rush_plugin_release(rush_plugin *plugin) {
    if (!plugin || atomic_fetch_sub_explicit(&plugin->references, 1, memory_order_acq_rel) != 1)
        return;
    for (rush_registered *entry = plugin->operations, *next; entry; entry = next) {
        next = entry->next;
        if (entry->operation.release)
            entry->operation.release(entry->operation.user);
        plugin->deallocate(plugin->allocator_user, entry, sizeof *entry);
    }
    plugin->deallocate(plugin->allocator_user, plugin, sizeof *plugin);
}

static const rush_registered *first_registered(const rush_plugin *plugin) {
    return plugin ? plugin->operations : NULL;
}

int32_t rush_plugin_operation_count(const rush_plugin *plugin) {
    int32_t count = 0;
    for (const rush_registered *entry = first_registered(plugin); entry; entry = entry->next)
        count++;
    return count;
}

const rush_plugin_operation *rush_plugin_operation_at(const rush_plugin *plugin, int32_t index) {
    int32_t at = 0;
    for (const rush_registered *entry = first_registered(plugin); entry; entry = entry->next)
        if (at++ == index)
            return &entry->operation;
    return NULL;
}

const rush_plugin_operation *rush_plugin_find(const rush_plugin *plugin, const char *name) {
    for (const rush_registered *entry = first_registered(plugin); name && entry;
         entry = entry->next)
        if (strcmp(entry->name, name) == 0)
            return &entry->operation;
    return NULL;
}
