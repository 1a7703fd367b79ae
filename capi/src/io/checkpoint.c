/* Flattening a pickled checkpoint. The few functions that make tensors, arrays and numbers are
 * known by name. Any other object stands for its items, or else its attributes or arguments. */
#include "io/checkpoint.h"

#define CHECKPOINT_MOST_DEPTH 200
/* What a visit costs the budget, since a compressed pickle is larger than its file. */
#define CHECKPOINT_VISIT_BYTES 16

static const char *maker_name(const rush_pickled *value) {
    const bool named =
        value->kind == RUSH_PICKLED_OBJECT && value->maker->kind == RUSH_PICKLED_GLOBAL;
    return named ? value->maker->text : "";
}

static rush_status bad_checkpoint_value(const rush_checkpoint *checkpoint) {
    return rush_bad_file(checkpoint->reader, "\"%s\" is malformed", checkpoint->name);
}

/* Protocol 2 has no bytes: it writes a call that encodes text as Latin-1, or for none, bytes(). */
static rush_status open_pickled_bytes(rush_checkpoint *checkpoint, const rush_pickled *value,
                                      rush_stream *stream) {
    rush_reader *reader = checkpoint->reader;
    if (value->kind == RUSH_PICKLED_BYTES || value->kind == RUSH_PICKLED_TEXT) {
        *stream = rush_stream_over(reader, value->text, value->count);
        return rush_reader_charge(reader, value->count);
    }
    *stream = rush_stream_over(reader, "", 0);
    if (strcmp(maker_name(value), "_codecs.encode") != 0)
        return RUSH_OK;
    const rush_pickled *text = rush_pickled_item(value->arguments, 0, RUSH_PICKLED_TEXT);
    if (!text)
        return bad_checkpoint_value(checkpoint);
    uint8_t *bytes;
    RUSH_TRY(rush_reader_allocate(reader, text->count, 1, &bytes));
    stream->memory = bytes;
    for (int64_t at = 0; at < text->count; at++) {
        const uint8_t first = (uint8_t)text->text[at];
        bytes[stream->left++] = first < 0x80 ? first : first << 6 | (text->text[++at] & 0x3f);
    }
    return RUSH_OK;
}

/* Sets `*plain` to the string or integer that NumPy's scalar holds, if it holds one. */
static rush_status read_numpy_key(rush_checkpoint *checkpoint, const rush_pickled *dtype,
                                  const rush_pickled *data, rush_pickled *plain) {
    const rush_pickled *code = rush_pickled_item(dtype->arguments, 0, RUSH_PICKLED_TEXT);
    const rush_pickled *order = rush_pickled_item(dtype->state, 1, RUSH_PICKLED_TEXT);
    if (!code || !order)
        return RUSH_OK;
    rush_stream stream;
    char *bytes;
    RUSH_TRY(open_pickled_bytes(checkpoint, data, &stream));
    const int64_t count = stream.left;
    RUSH_TRY(rush_stream_text(&stream, (uint64_t)count, &bytes));
    const char kind = code->text[0];
    const bool big_endian = order->text[0] == '>';
    if (kind == 'U' && count % 4 == 0) {
        if (big_endian)
            rush_swap_bytes(RUSH_U32, bytes, count);
        char *end = bytes;
        for (int64_t at = 0; at < count; at += 4)
            end = rush_put_utf8(end, (uint32_t)rush_get_number(bytes + at, 4));
        *end = '\0';
        *plain = (rush_pickled){RUSH_PICKLED_TEXT, .count = end - bytes, .text = bytes};
    } else if ((kind == 'i' || kind == 'u' || kind == 'b') && count >= 1 && count <= 8) {
        uint64_t value = 0;
        for (int64_t i = 0; i < count; i++) {
            const uint8_t byte = (uint8_t)bytes[big_endian ? i : count - 1 - i];
            value = (i == 0 && kind == 'i' && byte >= 0x80 ? UINT64_MAX : value) << 8 | byte;
        }
        if (kind == 'i' || value <= INT64_MAX)
            *plain = (rush_pickled){RUSH_PICKLED_INTEGER, .integer = (int64_t)value};
    }
    return RUSH_OK;
}

/* The key, or the plain value for which it stands: as NumPy's scalars and members of enums do. */
static rush_status read_plain_key(rush_checkpoint *checkpoint, const rush_pickled *key,
                                  rush_pickled *plain) {
    *plain = *key;
    if (key->kind != RUSH_PICKLED_OBJECT)
        return RUSH_OK;
    const char *maker = maker_name(key);
    const rush_pickled *arguments = key->arguments;
    const rush_pickled *dtype = rush_pickled_item(arguments, 0, RUSH_PICKLED_OBJECT);
    if (rush_starts_with(maker, "numpy.") && rush_ends_with(maker, ".scalar") && dtype &&
        arguments->count == 2)
        return read_numpy_key(checkpoint, dtype, arguments->items[1], plain);
    if (arguments->count == 1 && key->count == 0 && !key->state)
        *plain = *arguments->items[0];
    return RUSH_OK;
}

/* Walks `value` as the member that `key` names, or, lacking a key that can, as number `index`. */
static rush_status walk_member(rush_checkpoint *checkpoint, const rush_pickled *key, int64_t index,
                               rush_pickled *value) {
    rush_pickled plain;
    if (key) {
        RUSH_TRY(read_plain_key(checkpoint, key, &plain));
        key = &plain;
    }
    const size_t length = checkpoint->name_length;
    const char *dot = length > 0 ? "." : "";
    rush_text name = rush_text_over(checkpoint->name + length, RUSH_CHECKPOINT_NAME_BYTES - length);
    if (!key || key->kind == RUSH_PICKLED_INTEGER || key->kind == RUSH_PICKLED_BOOL)
        rush_text_add(&name, "%s%lld", dot, (long long)(key ? key->integer : index));
    else if (key->kind == RUSH_PICKLED_TEXT && rush_is_text(key->text, (size_t)key->count))
        rush_text_add(&name, "%s%.*s", dot, RUSH_CHECKPOINT_NAME_BYTES, key->text);
    else
        rush_text_add(&name, "%s#%lld", dot, (long long)index);
    if (name.length >= name.capacity)
        return rush_fail(checkpoint->reader->ctx, RUSH_ERR_UNSUPPORTED,
                         "the name \"%.80s...\" is longer than %d bytes", checkpoint->name,
                         RUSH_CHECKPOINT_NAME_BYTES - 1);
    RUSH_TRY(rush_reader_charge(checkpoint->reader, key ? key->count : 0));
    checkpoint->name_length += name.length;
    RUSH_TRY(rush_walk_checkpoint(checkpoint, value));
    checkpoint->name[checkpoint->name_length = length] = '\0';
    return RUSH_OK;
}

/* The narrowest of bool, i64 and f64 that holds them all, or 0 if they are not all numbers. */
static rush_dtype type_of_numbers(rush_pickled *const *values, int64_t count) {
    rush_dtype dtype = RUSH_BOOL;
    for (int64_t i = 0; i < count; i++) {
        if (values[i]->kind == RUSH_PICKLED_REAL)
            dtype = RUSH_F64;
        else if (values[i]->kind == RUSH_PICKLED_INTEGER)
            dtype = dtype == RUSH_F64 ? RUSH_F64 : RUSH_I64;
        else if (values[i]->kind != RUSH_PICKLED_BOOL)
            return 0;
    }
    return dtype;
}

/* A tensor of rank 1, or else of rank 0. A c128 takes two numbers. */
static rush_status add_numbers(rush_checkpoint *checkpoint, rush_pickled *const *values,
                               int64_t count, rush_dtype dtype, bool is_list) {
    rush_reader *reader = checkpoint->reader;
    if (checkpoint->module_end || !rush_reader_wants(reader, checkpoint->name))
        return RUSH_OK;
    const int64_t size = rush_element_size(rush_dtype_real(dtype));
    char *data;
    RUSH_TRY(rush_reader_allocate(reader, count, size, &data));
    for (int64_t i = 0; i < count; i++) {
        rush_element element = {.i64 = values[i]->integer};
        if (dtype == RUSH_BOOL)
            element.u8 = (uint8_t)values[i]->integer;
        else if (dtype != RUSH_I64 && values[i]->kind != RUSH_PICKLED_REAL)
            element.f64 = (double)values[i]->integer;
        memcpy(data + i * size, &element, (size_t)size);
    }
    rush_stream stream = rush_stream_over(reader, data, count * size);
    const rush_shape shape = {is_list, {count}};
    rush_tensor *t;
    RUSH_TRY(rush_stream_tensor(&stream, dtype, &shape, RUSH_STORED_NATIVE, &t));
    return rush_reader_add_tensor(reader, checkpoint->name, t);
}

static rush_status walk_items(rush_checkpoint *checkpoint, const rush_pickled *value) {
    const rush_dtype dtype = value->keyed ? 0 : type_of_numbers(value->items, value->count);
    RUSH_TRY(rush_reader_charge(checkpoint->reader, value->count));
    if (dtype && value->count > 0)
        return add_numbers(checkpoint, value->items, value->count, dtype, true);
    for (int64_t i = 0; i < value->count; i += 1 + value->keyed)
        RUSH_TRY(value->keyed ? walk_member(checkpoint, value->items[i], i / 2, value->items[i + 1])
                              : walk_member(checkpoint, NULL, i, value->items[i]));
    return RUSH_OK;
}

/* Python 2 passed an OrderedDict its items as a list of pairs. */
static rush_status walk_ordered_dict(rush_checkpoint *checkpoint, const rush_pickled *dict) {
    const rush_pickled *pairs = rush_pickled_item(dict->arguments, 0, RUSH_PICKLED_LIST);
    for (int64_t i = 0; pairs && i < pairs->count; i++) {
        const rush_pickled *pair = rush_pickled_item(pairs, i, RUSH_PICKLED_LIST);
        if (!pair || pair->count != 2)
            return bad_checkpoint_value(checkpoint);
        RUSH_TRY(walk_member(checkpoint, pair->items[0], i, pair->items[1]));
    }
    return walk_items(checkpoint, dict);
}

/* `sizes` is NULL for a scalar. */
static rush_status add_numpy_array(rush_checkpoint *checkpoint, const rush_pickled *dtype,
                                   const rush_pickled *data, const rush_pickled *sizes,
                                   bool fortran_order) {
    const rush_pickled *code = NULL, *order = NULL;
    if (dtype->kind == RUSH_PICKLED_OBJECT) {
        code = rush_pickled_item(dtype->arguments, 0, RUSH_PICKLED_TEXT);
        order = rush_pickled_item(dtype->state, 1, RUSH_PICKLED_TEXT);
    }
    rush_shape shape = {0};
    if (sizes && !rush_pickled_sizes(sizes, &shape))
        return bad_checkpoint_value(checkpoint);
    char type[32];
    rush_text text = rush_text_over(type, sizeof type);
    rush_text_add(&text, "%.1s%.30s", order ? order->text : "", code ? code->text : "?");
    rush_stream stream;
    RUSH_TRY(open_pickled_bytes(checkpoint, data, &stream));
    return rush_read_numpy_array(&stream, checkpoint->name, type, shape, fortran_order);
}

/* `function` is the last part of a name in NumPy, whose modules have moved between versions. */
static rush_status add_numpy_object(rush_checkpoint *checkpoint, const char *function,
                                    const rush_pickled *object) {
    const rush_pickled *arguments = object->arguments, *state = object->state;
    rush_pickled *const *given = arguments->items;
    if (strcmp(function, "scalar") == 0 && arguments->count == 2)
        return add_numpy_array(checkpoint, given[0], given[1], NULL, false);
    const rush_pickled *order = rush_pickled_item(arguments, 3, RUSH_PICKLED_TEXT);
    if (strcmp(function, "_frombuffer") == 0 && order && order->text[0] != 'K')
        return add_numpy_array(checkpoint, given[1], given[0], given[2], order->text[0] == 'F');
    order = rush_pickled_item(state, 3, RUSH_PICKLED_BOOL);
    if (strcmp(function, "_reconstruct") == 0 && order && state->count == 5)
        return add_numpy_array(checkpoint, state->items[2], state->items[4], state->items[1],
                               order->integer);
    return rush_reader_unsupported(checkpoint->reader, checkpoint->name, "is made by ",
                                   maker_name(object));
}

static rush_status refuse_pickled_model(const rush_checkpoint *checkpoint) {
    if (checkpoint->module_end == 1)
        return rush_bad_file(checkpoint->reader,
                             "it is a whole pickled model, which only Python can run; save its "
                             "weights instead, with torch.save(model.state_dict(), path)");
    if (checkpoint->reader->skip_unsupported ||
        !rush_reader_wants(checkpoint->reader, checkpoint->name))
        return RUSH_OK;
    return rush_bad_file(checkpoint->reader,
                         "\"%.*s\" is a whole pickled model, which only Python can run; save "
                         "model.state_dict() instead, or set skip_unsupported",
                         (int)checkpoint->module_end - 1, checkpoint->name);
}

/* `function` is what follows "_rebuild_" in the name of one of PyTorch's. */
static rush_status add_rebuilt(rush_checkpoint *checkpoint, const char *function,
                               const rush_pickled *arguments) {
    const bool is_parameter = rush_starts_with(function, "parameter");
    /* A module with no parameters, such as a loss, is merely left out. */
    if (checkpoint->module_end)
        return is_parameter ? refuse_pickled_model(checkpoint) : RUSH_OK;
    if (strcmp(function, "tensor") == 0 || strcmp(function, "tensor_v2") == 0 ||
        strcmp(function, "tensor_v3") == 0)
        return rush_read_checkpoint_tensor(checkpoint, arguments, rush_ends_with(function, "3"));
    if (arguments->count > 0 && (is_parameter || rush_starts_with(function, "device_tensor")))
        return rush_walk_checkpoint(checkpoint, arguments->items[0]);
    /* A subclass of Tensor, or one with attributes: a function, the class, and the arguments. */
    rush_pickled call = {RUSH_PICKLED_OBJECT,
                         .maker = rush_pickled_item(arguments, 0, RUSH_PICKLED_GLOBAL),
                         .arguments = rush_pickled_item(arguments, 2, RUSH_PICKLED_LIST)};
    if (rush_starts_with(function, "from_type") && call.maker && call.arguments)
        return rush_walk_checkpoint(checkpoint, &call);
    return rush_reader_unsupported(checkpoint->reader, checkpoint->name, "is a ", function);
}

static rush_status walk_attributes(rush_checkpoint *checkpoint, rush_pickled *state) {
    /* A class with __slots__ has its attributes in a pair of dicts. */
    if (rush_pickled_item(state, 1, RUSH_PICKLED_DICT) && state->count == 2) {
        RUSH_TRY(rush_walk_checkpoint(checkpoint, state->items[0]));
        return rush_walk_checkpoint(checkpoint, state->items[1]);
    }
    RUSH_TRY(rush_reader_charge(checkpoint->reader, state->count));
    if (checkpoint->module_end || !rush_pickled_member(state, "_parameters") ||
        !rush_pickled_member(state, "_modules"))
        return rush_walk_checkpoint(checkpoint, state);
    checkpoint->module_end = checkpoint->name_length + 1;
    if (checkpoint->name_length == 0)
        return refuse_pickled_model(checkpoint);
    RUSH_TRY(rush_walk_checkpoint(checkpoint, state));
    checkpoint->module_end = 0;
    return RUSH_OK;
}

static rush_status walk_object(rush_checkpoint *checkpoint, const rush_pickled *object) {
    const char *maker = maker_name(object), *dot = strrchr(maker, '.');
    const char *function = dot ? dot + 1 : "";
    rush_pickled *arguments = object->arguments;
    if (rush_starts_with(maker, "torch.") && rush_starts_with(function, "_rebuild_"))
        return add_rebuilt(checkpoint, function + strlen("_rebuild_"), arguments);
    if (strcmp(maker, "torch.nn.parameter.Parameter") == 0)
        return add_rebuilt(checkpoint, "parameter", arguments);
    /* Their arguments would pass for small tensors. */
    if (!checkpoint->module_end && (rush_starts_with(maker, "numpy.ma.") ||
                                    rush_starts_with(maker, "torch.nn.parameter.Uninitialized")))
        return rush_reader_unsupported(checkpoint->reader, checkpoint->name, "is made by ", maker);
    if (rush_starts_with(maker, "numpy.core.") || rush_starts_with(maker, "numpy._core."))
        return checkpoint->module_end ? RUSH_OK : add_numpy_object(checkpoint, function, object);
    if (strcmp(maker, "_codecs.encode") == 0 || strcmp(maker, "numpy.dtype") == 0)
        return RUSH_OK;
    if (strcmp(function, "complex") == 0 && arguments->count == 2 &&
        type_of_numbers(arguments->items, 2))
        return add_numbers(checkpoint, arguments->items, 2, RUSH_C128, false);
    /* The attributes of a state_dict are only the versions of its modules. */
    if (strcmp(maker, "collections.OrderedDict") == 0)
        return walk_ordered_dict(checkpoint, object);
    if (object->count > 0)
        return walk_items(checkpoint, object);
    if (object->state)
        return walk_attributes(checkpoint, object->state);
    return rush_walk_checkpoint(checkpoint,
                                arguments->count == 1 ? arguments->items[0] : arguments);
}

static rush_status walk_value(rush_checkpoint *checkpoint, rush_pickled *value) {
    switch (value->kind) {
    case RUSH_PICKLED_BOOL:
    case RUSH_PICKLED_INTEGER:
    case RUSH_PICKLED_REAL:
        return add_numbers(checkpoint, &value, 1, type_of_numbers(&value, 1), false);
    case RUSH_PICKLED_TEXT:
        if (checkpoint->module_end)
            return RUSH_OK;
        return rush_reader_add_text(checkpoint->reader, checkpoint->name, value->text,
                                    value->count);
    case RUSH_PICKLED_LIST:
    case RUSH_PICKLED_DICT:
        return walk_items(checkpoint, value);
    case RUSH_PICKLED_OBJECT:
        return walk_object(checkpoint, value);
    case RUSH_PICKLED_PERSISTENT:
        /* The old format also stores the source code of a module's class in this way. */
        if (checkpoint->module_end || !rush_pickled_item(value->arguments, 4, RUSH_PICKLED_INTEGER))
            return RUSH_OK;
        return rush_reader_unsupported(checkpoint->reader, checkpoint->name,
                                       "is a storage without a tensor", "");
    default:
        return RUSH_OK;
    }
}

rush_status rush_walk_checkpoint(rush_checkpoint *checkpoint, rush_pickled *value) {
    RUSH_TRY(rush_reader_charge(checkpoint->reader, CHECKPOINT_VISIT_BYTES));
    if (checkpoint->visits_left-- == 0)
        return rush_bad_file(checkpoint->reader,
                             "it repeats its values out of all proportion to its pickle's size");
    /* A link back to a parent, as configuration objects have, holds nothing new. */
    if (value->visiting)
        return RUSH_OK;
    if (checkpoint->depth == CHECKPOINT_MOST_DEPTH)
        return rush_fail(checkpoint->reader->ctx, RUSH_ERR_UNSUPPORTED,
                         "\"%.80s\" is nested more than %d deep", checkpoint->name,
                         CHECKPOINT_MOST_DEPTH);
    value->visiting = true;
    checkpoint->depth++;
    const rush_status status = walk_value(checkpoint, value);
    checkpoint->depth--;
    value->visiting = false;
    return status;
}
