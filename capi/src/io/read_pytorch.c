/* The two containers of torch.save(), and the tensors in them. A storage is read when the first
 * tensor that uses it is wanted. */
#include "core/layout.h"
#include "io/checkpoint.h"

#define STORAGE_KEY_BYTES 128
/* A value takes a byte of the pickle or more, so only one that is shared can be met more often.
 * Unlike the reader's budget, this does not grow with the weights beside the pickle. */
#define CHECKPOINT_FREE_VISITS (1 << 18)
#define CHECKPOINT_VISITS_PER_BYTE 2

/* One reading of a storage. Only tensors that differ in type or in sign need another. */
typedef struct storage_reading {
    struct storage_reading *next;
    rush_tensor *elements;
    int stored;
} storage_reading;

typedef struct torch_storage {
    int64_t element_bytes, bytes;
    /* Where it is. In the old format this is made up, once its place is known. */
    const rush_zip_entry *entry;
    storage_reading *readings;
} torch_storage;

/* What the pickle says of one: ("storage", class, key, device, elements[, view]). */
typedef struct storage_reference {
    const char *class_name, *key;
    /* 0 for a quantized type. */
    rush_dtype dtype;
    int64_t element_bytes, bytes;
} storage_reference;

static bool parse_storage_reference(const rush_pickled *persistent, storage_reference *out) {
    const rush_pickled *parts = persistent ? persistent->arguments : NULL;
    const rush_pickled *class_name = rush_pickled_item(parts, 1, RUSH_PICKLED_GLOBAL);
    const rush_pickled *key = rush_pickled_item(parts, 2, RUSH_PICKLED_TEXT);
    const rush_pickled *count = rush_pickled_item(parts, 4, RUSH_PICKLED_INTEGER);
    if (!class_name || !key || key->count >= STORAGE_KEY_BYTES || !count || count->integer < 0)
        return false;
    /* The module is torch or torch.cuda. */
    out->class_name = strrchr(class_name->text, '.') + 1;
    out->key = key->text;
    out->dtype = strcmp(out->class_name, "UntypedStorage") == 0
                     ? RUSH_U8
                     : rush_file_type(RUSH_NAMING_TORCH_STORAGE, out->class_name);
    out->element_bytes = out->dtype ? rush_element_size(out->dtype)
                         : strcmp(out->class_name, "QInt32Storage") == 0 ? 4
                                                                         : 1;
    return !__builtin_mul_overflow(count->integer, out->element_bytes, &out->bytes);
}

/* Reads the pickle that has the tensors, and lists the storages that it refers to. */
static rush_status read_checkpoint_pickle(rush_checkpoint *checkpoint, rush_stream *stream,
                                          rush_pickled **root) {
    rush_reader *reader = checkpoint->reader;
    rush_pickled references = {.kind = RUSH_PICKLED_LIST};
    RUSH_TRY(rush_reader_allocate(reader, RUSH_CHECKPOINT_NAME_BYTES, 1, &checkpoint->name));
    const int64_t start = stream->at;
    RUSH_TRY(rush_unpickle(stream, &references, root));
    checkpoint->visits_left =
        CHECKPOINT_FREE_VISITS + CHECKPOINT_VISITS_PER_BYTE * (stream->at - start);
    RUSH_TRY(rush_reader_names(reader, references.count, &checkpoint->storages));
    for (int64_t i = 0; i < references.count; i++) {
        storage_reference reference;
        if (!parse_storage_reference(references.items[i], &reference) ||
            rush_names_find(&checkpoint->storages, reference.key))
            continue;
        torch_storage *storage;
        RUSH_TRY(rush_reader_allocate(reader, 1, sizeof *storage, &storage));
        *storage = (torch_storage){reference.element_bytes, .bytes = reference.bytes};
        rush_names_add(&checkpoint->storages, reference.key, storage);
    }
    return RUSH_OK;
}

static rush_status read_storage(rush_reader *reader, torch_storage *storage, rush_dtype dtype,
                                int stored, rush_tensor **elements) {
    storage_reading *reading = storage->readings;
    while (reading && (reading->elements->dtype != dtype || reading->stored != stored))
        reading = reading->next;
    if (!reading) {
        RUSH_TRY(rush_reader_charge(reader, storage->readings ? storage->bytes : 0));
        RUSH_TRY(rush_reader_allocate(reader, 1, sizeof *reading, &reading));
        *reading = (storage_reading){storage->readings, .stored = stored};
        const rush_shape shape = {1, {storage->bytes / rush_element_size(dtype)}};
        rush_stream stream;
        RUSH_TRY(rush_open_zip_entry(reader, storage->entry, &stream));
        RUSH_TRY(rush_stream_tensor(&stream, dtype, &shape, stored, &reading->elements));
        storage->readings = reading;
    }
    *elements = reading->elements;
    return RUSH_OK;
}

static bool view_fits_storage(const rush_shape *shape, const rush_shape *strides, int64_t offset,
                              int64_t count) {
    for (int32_t axis = 0; axis < shape->rank; axis++)
        if (shape->sizes[axis] == 0)
            return true;
    int64_t last = offset, reach;
    for (int32_t axis = 0; axis < shape->rank; axis++)
        if (strides->sizes[axis] < 0 ||
            __builtin_mul_overflow(shape->sizes[axis] - 1, strides->sizes[axis], &reach) ||
            __builtin_add_overflow(last, reach, &last))
            return false;
    return offset >= 0 && last < count;
}

static bool has_tensor_flag(const rush_pickled *flags, const char *name) {
    const rush_pickled *flag = rush_pickled_member(flags, name);
    return flag && flag->kind == RUSH_PICKLED_BOOL && flag->integer;
}

/* The arguments: storage, offset, shape, strides[, requires_grad, hooks[, type][, flags]]. */
rush_status rush_read_checkpoint_tensor(rush_checkpoint *checkpoint, const rush_pickled *arguments,
                                        bool names_type) {
    rush_reader *reader = checkpoint->reader;
    const char *name = checkpoint->name;
    if (!rush_reader_wants(reader, name))
        return RUSH_OK;
    const rush_pickled *persistent = rush_pickled_item(arguments, 0, RUSH_PICKLED_PERSISTENT);
    const rush_pickled *start = rush_pickled_item(arguments, 1, RUSH_PICKLED_INTEGER);
    const rush_pickled *type = rush_pickled_item(arguments, 6, RUSH_PICKLED_GLOBAL);
    const rush_pickled *flags = rush_pickled_item(arguments, 6 + names_type, RUSH_PICKLED_DICT);
    storage_reference reference;
    rush_shape shape, strides;
    if (!parse_storage_reference(persistent, &reference) || !start || (names_type && !type) ||
        !rush_pickled_sizes(rush_pickled_item(arguments, 2, RUSH_PICKLED_LIST), &shape) ||
        !rush_pickled_sizes(rush_pickled_item(arguments, 3, RUSH_PICKLED_LIST), &strides) ||
        shape.rank != strides.rank)
        return rush_bad_file(reader, "the tensor \"%s\" is malformed", name);

    const char *type_name = names_type ? strrchr(type->text, '.') + 1 : reference.class_name;
    const rush_dtype dtype =
        names_type ? rush_file_type(RUSH_NAMING_TORCH, type_name) : reference.dtype;
    if (!dtype)
        return rush_reader_unsupported(reader, name, "has the type ", type_name);
    if (shape.rank > RUSH_MAX_RANK)
        return rush_reader_excess_rank(reader, name);
    RUSH_TRY(rush_reader_charge(reader, flags ? flags->count : 0));
    int stored = checkpoint->big_endian ? RUSH_STORED_BIG_ENDIAN : 0;
    if (has_tensor_flag(flags, "conj") && rush_dtype_is_complex(dtype))
        stored |= RUSH_STORED_CONJUGATED;
    if (has_tensor_flag(flags, "neg"))
        stored |= RUSH_STORED_NEGATED;
    if (stored & RUSH_STORED_NEGATED &&
        !rush_dtype_in(dtype, RUSH_TYPES_FLOAT | RUSH_TYPES_COMPLEX))
        return rush_reader_unsupported(reader, name, "is a negated view of ", type_name);

    /* Before version 0.4, a storage could be a part of another: (key, offset, elements). */
    const rush_pickled *part = rush_pickled_item(
        rush_pickled_item(persistent->arguments, 5, RUSH_PICKLED_LIST), 1, RUSH_PICKLED_INTEGER);
    torch_storage *storage = rush_names_find(&checkpoint->storages, reference.key)->value;
    int64_t offset;
    RUSH_TRY(rush_reader_check_shape(reader, name, &shape, rush_element_size(dtype), -1));
    if (!storage->entry || storage->entry->bytes != storage->bytes)
        return rush_bad_file(reader, "the storage of \"%s\" is missing, or has another size", name);
    if (__builtin_add_overflow(start->integer, part ? part->integer : 0, &offset) ||
        !view_fits_storage(&shape, &strides, offset, storage->bytes / rush_element_size(dtype)))
        return rush_bad_file(reader, "\"%s\" reaches outside its storage", name);

    rush_tensor *elements, *t;
    RUSH_TRY(read_storage(reader, storage, dtype, stored, &elements));
    RUSH_TRY(rush_tensor_new_view(reader->ctx, elements, shape.rank, shape.sizes, strides.sizes,
                                  offset, &t));
    t->read_only = rush_may_repeat_elements(t);
    return rush_reader_add_tensor(reader, name, t);
}

typedef struct torch_archive {
    const rush_names *entries;
    /* The folder that holds everything, with its slash, and room for a name within it. */
    char *path;
    size_t folder_length;
} torch_archive;

static const rush_zip_entry *find_torch_record(const torch_archive *archive, const char *start,
                                               const char *end) {
    rush_text name = rush_text_over(archive->path + archive->folder_length, 2 * STORAGE_KEY_BYTES);
    rush_text_add(&name, "%s%s", start, end);
    const rush_named *found = rush_names_find(archive->entries, archive->path);
    return found ? found->value : NULL;
}

static rush_status read_torch_record(rush_reader *reader, const rush_zip_entry *entry,
                                     char **text) {
    rush_stream stream;
    RUSH_TRY(rush_open_zip_entry(reader, entry, &stream));
    return rush_stream_text(&stream, (uint64_t)entry->bytes, text);
}

rush_status rush_read_pytorch_zip(rush_reader *reader, const rush_names *entries,
                                  const rush_zip_entry *pickle) {
    torch_archive archive = {entries, .folder_length = strcspn(pickle->name, "/") + 1};
    RUSH_TRY(rush_reader_allocate(reader, (int64_t)archive.folder_length + 2 * STORAGE_KEY_BYTES, 1,
                                  &archive.path));
    memcpy(archive.path, pickle->name, archive.folder_length);
    if (find_torch_record(&archive, "constants.pkl", ""))
        return rush_bad_file(reader, "it is a TorchScript program; save its weights instead, with "
                                     "torch.save(torch.jit.load(path).state_dict(), new_path)");
    rush_checkpoint checkpoint = {.reader = reader};
    char *text;
    const rush_zip_entry *order = find_torch_record(&archive, "byteorder", "");
    if (order) {
        RUSH_TRY(read_torch_record(reader, order, &text));
        checkpoint.big_endian = strcmp(text, "big") == 0;
        if (!checkpoint.big_endian && strcmp(text, "little") != 0)
            return rush_bad_file(reader, "its byte order is \"%.20s\"", text);
    }
    RUSH_TRY(read_torch_record(reader, pickle, &text));
    rush_stream stream = rush_stream_over(reader, text, pickle->bytes);
    rush_pickled *root;
    RUSH_TRY(read_checkpoint_pickle(&checkpoint, &stream, &root));
    for (int64_t i = 0; i < checkpoint.storages.count; i++) {
        const rush_named *storage = &checkpoint.storages.entries[i];
        RUSH_TRY(rush_reader_charge(reader, (int64_t)archive.folder_length));
        ((torch_storage *)storage->value)->entry =
            find_torch_record(&archive, "data/", storage->name);
    }
    return rush_walk_checkpoint(&checkpoint, root);
}

/* The storages follow in the order of `keys`, each after its number of elements. */
static rush_status place_legacy_storages(rush_checkpoint *checkpoint, rush_stream *stream,
                                         const rush_pickled *keys) {
    rush_reader *reader = checkpoint->reader;
    for (int64_t i = 0; keys->kind == RUSH_PICKLED_LIST && i < keys->count; i++) {
        const rush_pickled *key = rush_pickled_item(keys, i, RUSH_PICKLED_TEXT);
        const rush_named *found = key ? rush_names_find(&checkpoint->storages, key->text) : NULL;
        torch_storage *storage = found ? found->value : NULL;
        uint64_t count;
        RUSH_TRY(rush_stream_number(stream, 8, &count));
        if (!storage || count != (uint64_t)(storage->bytes / storage->element_bytes))
            return rush_bad_file(reader, "storage %lld does not match its pickle", (long long)i);
        RUSH_TRY(rush_stream_expect(stream, (uint64_t)storage->bytes));
        rush_zip_entry *entry;
        RUSH_TRY(rush_reader_allocate(reader, 1, sizeof *entry, &entry));
        *entry = (rush_zip_entry){found->name, .data_offset = stream->at, .bytes = storage->bytes};
        storage->entry = entry;
        *stream = rush_stream_at(reader, stream->at + storage->bytes);
    }
    return RUSH_OK;
}

/* Five pickles: a signature, a version, facts about the machine, the object, its storages' keys. */
rush_status rush_read_pytorch_legacy(rush_reader *reader) {
    rush_stream stream = rush_stream_at(reader, 0);
    rush_pickled *value, *root;
    RUSH_TRY(rush_unpickle(&stream, NULL, &value));
    if (value->kind != RUSH_PICKLED_TEXT || strcmp(value->text, "0x1950a86a20f9469cfc6c") != 0)
        return rush_bad_file(reader, "it is a plain Python pickle; save the tensors with "
                                     "torch.save() or numpy.savez() instead");
    RUSH_TRY(rush_unpickle(&stream, NULL, &value));
    if (value->kind != RUSH_PICKLED_INTEGER || value->integer != 1001)
        return rush_bad_file(reader, "its version of PyTorch's format is unknown");
    /* The storages are little-endian, whatever this says. */
    RUSH_TRY(rush_unpickle(&stream, NULL, &value));
    rush_checkpoint checkpoint = {.reader = reader};
    RUSH_TRY(read_checkpoint_pickle(&checkpoint, &stream, &root));
    RUSH_TRY(rush_unpickle(&stream, NULL, &value));
    RUSH_TRY(place_legacy_storages(&checkpoint, &stream, value));
    return rush_walk_checkpoint(&checkpoint, root);
}
