/* Loading weights into a model. All that can fail is done before the first write. */
#include <rushlight/elementwise.h>

#include "core/extents.h"
#include "cpu/cast.h"
#include "io/dict.h"
#include "ops/check.h"
#include "ops/copy.h"

/* In the order of their statuses' precedence. */
enum { KEY_MISSING, KEY_UNEXPECTED, KEY_MISSHAPEN, KEY_MISTYPED, KEY_MISMATCHES };

/* Each list leaves room for the others in one message. */
#define KEY_LIST_BYTES (RUSH_MESSAGE_BYTES / KEY_MISMATCHES - 100)

typedef struct key_list {
    char text[KEY_LIST_BYTES];
    int64_t count, shown;
} key_list;

/* `from` and `to`, if not NULL, are how the source and the destination differ. */
static void list_key(key_list *list, const char *name, const char *from, const char *to) {
    const size_t length = strlen(list->text);
    rush_text text = rush_text_over(list->text + length, sizeof list->text - length);
    rush_text_add(&text, "%s\"%s\"", length ? ", " : "", name);
    if (from)
        rush_text_add(&text, " (source %s, destination %s)", from, to);
    if (list->count++ == list->shown && text.length < text.capacity)
        list->shown++;
    else
        list->text[length] = '\0';
}

static rush_status report_keys(rush_context *ctx, const key_list lists[KEY_MISMATCHES]) {
    static const char titles[][20] = {"missing keys", "unexpected keys", "different shapes",
                                      "different types"};
    static const rush_status statuses[] = {RUSH_ERR_KEY, RUSH_ERR_KEY, RUSH_ERR_SHAPE,
                                           RUSH_ERR_DTYPE};
    char message[RUSH_MESSAGE_BYTES];
    rush_text text = rush_text_over(message, sizeof message);
    rush_status status = RUSH_OK;
    for (int kind = 0; kind < KEY_MISMATCHES; kind++) {
        const key_list *list = &lists[kind];
        if (list->count == 0)
            continue;
        rush_text_add(&text, "%s%s: %s", status ? "; " : "", titles[kind], list->text);
        if (list->shown < list->count)
            rush_text_add(&text, " and %lld more", (long long)(list->count - list->shown));
        status = status ? status : statuses[kind];
    }
    return status ? rush_fail(ctx, status, "%s", message) : RUSH_OK;
}

/* Sets sources[i] to what belongs in tensor i of the destination, or to NULL. */
static rush_status match_keys(rush_context *ctx, const rush_names *destination,
                              const rush_names *source, const rush_dict_copy_options *options,
                              const rush_tensor **sources) {
    key_list lists[KEY_MISMATCHES] = {0};
    const char *prefix = options->prefix ? options->prefix : "";
    for (int64_t i = 0; i < destination->count; i++)
        sources[i] = NULL;
    bool prefix_seen = !*prefix;
    for (int64_t i = 0; i < source->count; i++) {
        const char *name = source->entries[i].name;
        if (!rush_starts_with(name, prefix))
            continue;
        prefix_seen = true;
        const rush_named *match = rush_names_find(destination, name + strlen(prefix));
        if (!match) {
            if (!options->allow_unexpected)
                list_key(&lists[KEY_UNEXPECTED], name, NULL, NULL);
            continue;
        }
        const rush_tensor *from = source->entries[i].value, *to = match->value;
        sources[match - destination->entries] = from;
        const bool castable =
            options->cast && (!rush_dtype_is_complex(from->dtype) ||
                              rush_dtype_is_complex(to->dtype) || to->dtype == RUSH_BOOL);
        if (!rush_same_shape(from, to))
            list_key(&lists[KEY_MISSHAPEN], name, rush_shape_text(from).text,
                     rush_shape_text(to).text);
        if (from->dtype != to->dtype && !castable)
            list_key(&lists[KEY_MISTYPED], name, rush_dtype_name(from->dtype),
                     rush_dtype_name(to->dtype));
    }
    if (!prefix_seen)
        return rush_fail(ctx, RUSH_ERR_KEY, "no tensor's name begins with \"%s\"", prefix);
    for (int64_t i = 0; i < destination->count && !options->allow_missing; i++)
        if (!sources[i])
            list_key(&lists[KEY_MISSING], destination->entries[i].name, NULL, NULL);
    return report_keys(ctx, lists);
}

static rush_byte_extent extent_of_tensor(const rush_tensor *t) {
    const rush_address_range range = t->count ? rush_address_range_of(t) : (rush_address_range){0};
    return (rush_byte_extent){range.begin, range.end, NULL};
}

/* The memory of all the tensors, sorted, with each end raised to the highest before it. */
static rush_status memory_of_tensors(rush_context *ctx, const rush_names *tensors,
                                     rush_byte_extent **out) {
    RUSH_TRY(rush_host_scratch(ctx, tensors->count, sizeof **out, out));
    rush_byte_extent *extents = *out;
    for (int64_t i = 0; i < tensors->count; i++)
        extents[i] = extent_of_tensor(tensors->entries[i].value);
    rush_sort_extents(extents, tensors->count);
    for (int64_t i = 1; i < tensors->count; i++)
        if (extents[i].end < extents[i - 1].end)
            extents[i].end = extents[i - 1].end;
    return RUSH_OK;
}

static bool meets_memory(const rush_tensor *t, const rush_byte_extent *memory, int64_t count) {
    const rush_byte_extent extent = extent_of_tensor(t);
    int64_t before = 0;
    while (before < count) {
        const int64_t middle = (before + count) / 2;
        if (memory[middle].begin < extent.end)
            before = middle + 1;
        else
            count = middle;
    }
    return before > 0 && memory[before - 1].end > extent.begin;
}

/* Unlike rush_cast(), this does not link every elementwise kernel into a small program. */
static rush_status cast_weights_on_cpu(rush_context *ctx, const rush_tensor *t, rush_dtype dtype,
                                       rush_tensor **out) {
    RUSH_TRY(rush_make_dense(ctx, &t));
    RUSH_TRY(rush_tensor_new(ctx, dtype, t->rank, t->shape, out));
    rush_cpu_cast_dense(ctx->simd, dtype, (*out)->data, t->dtype, t->data, t->count);
    return RUSH_OK;
}

/* Gives `*from` the type of `to`, and memory that no write will change. */
static rush_status prepare_weights(rush_context *ctx, const rush_tensor *to,
                                   const rush_tensor **from, const rush_byte_extent *written,
                                   int64_t written_count) {
    rush_tensor *copy;
    if ((*from)->dtype != to->dtype)
        RUSH_TRY(RUSH_ON_DEVICE(ctx, cast_weights_on_cpu(ctx, *from, to->dtype, &copy),
                                rush_cast(ctx, *from, to->dtype, &copy)));
    else if (meets_memory(*from, written, written_count))
        RUSH_TRY(rush_dense_copy(ctx, *from, &copy));
    else
        return RUSH_OK;
    *from = copy;
    return RUSH_OK;
}

static rush_status copy_dict(rush_context *ctx, const rush_dict *destination,
                             const rush_dict *source, const rush_dict_copy_options *given) {
    rush_dict_copy_options options;
    RUSH_TRY(rush_read_options(ctx, &options, sizeof options, given));
    if (options.reserved)
        return rush_fail(ctx, RUSH_ERR_ARGUMENT, "options->reserved is not 0");
    RUSH_REQUIRE(ctx, destination);
    RUSH_REQUIRE(ctx, source);
    const rush_named *targets = destination->tensors.entries;
    const int64_t count = destination->tensors.count;
    const rush_tensor **sources;
    rush_byte_extent *written;
    RUSH_TRY(rush_host_scratch(ctx, count, sizeof(void *), &sources));
    RUSH_TRY(match_keys(ctx, &destination->tensors, &source->tensors, &options, sources));
    RUSH_TRY(memory_of_tensors(ctx, &destination->tensors, &written));
    for (int64_t i = 0; i < count; i++) {
        if (!sources[i])
            continue;
        RUSH_TRY(rush_check_input(ctx, sources[i], targets[i].name, RUSH_TYPES_ALL));
        RUSH_TRY(rush_check_destination(ctx, targets[i].value, targets[i].name, RUSH_TYPES_ALL));
        RUSH_TRY(prepare_weights(ctx, targets[i].value, &sources[i], written, count));
    }
    for (int64_t i = 0; i < count; i++)
        if (sources[i])
            RUSH_TRY(rush_copy_into(ctx, targets[i].value, sources[i]));
    return RUSH_OK;
}

rush_status rush_dict_copy(rush_context *ctx, const rush_dict *destination, const rush_dict *source,
                           const rush_dict_copy_options *options) {
    RUSH_RETURN(ctx, copy_dict(ctx, destination, source, options));
}
