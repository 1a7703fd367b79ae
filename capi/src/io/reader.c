#include "io/reader.h"

#define READER_BLOCK_BYTES 32768

rush_status rush_reader_charge(rush_reader *reader, int64_t bytes) {
    if (bytes > reader->budget)
        return rush_bad_file(reader, "its structure is out of all proportion to its %lld bytes",
                             (long long)reader->file.bytes);
    reader->budget -= bytes;
    return RUSH_OK;
}

rush_status rush_reader_allocate(rush_reader *reader, int64_t count, int64_t item_bytes,
                                 void *pointer) {
    int64_t bytes;
    if (__builtin_mul_overflow(count, item_bytes, &bytes))
        bytes = INT64_MAX;
    RUSH_TRY(rush_reader_charge(reader, bytes));
    const int64_t taken = rush_round_up(bytes + !bytes, 8);
    char *memory;
    /* A context that does not cache is there to let a memory checker see each piece. */
    if (taken > READER_BLOCK_BYTES / 8 || !reader->ctx->pool->caching) {
        RUSH_TRY(rush_host_scratch(reader->ctx, bytes, 1, &memory));
    } else {
        if (taken > reader->spare_bytes) {
            RUSH_TRY(rush_host_scratch(reader->ctx, READER_BLOCK_BYTES, 1, &reader->spare));
            reader->spare_bytes = READER_BLOCK_BYTES;
        }
        memory = reader->spare;
        reader->spare += taken;
        reader->spare_bytes -= taken;
    }
    memset(memory, 0, (size_t)bytes);
    memcpy(pointer, &memory, sizeof memory);
    return RUSH_OK;
}

rush_status rush_reader_names(rush_reader *reader, int64_t capacity, rush_names *names) {
    void *memory;
    RUSH_TRY(rush_reader_allocate(reader, capacity, rush_names_bytes(1), &memory));
    *names = (rush_names){0};
    rush_names_move(names, memory, capacity);
    return RUSH_OK;
}

rush_status rush_reader_check_extents(rush_reader *reader, rush_byte_extent *extents,
                                      int64_t count) {
    rush_sort_extents(extents, count);
    for (int64_t i = 1; i < count; i++)
        if (extents[i].begin < extents[i - 1].end)
            return rush_bad_file(reader, "\"%s\" overlaps \"%s\"", extents[i].name,
                                 extents[i - 1].name);
    return RUSH_OK;
}

/* Charges for an entry of the dict, whose name must be new. */
static rush_status admit_name(rush_reader *reader, const rush_names *names, const char *name,
                              int64_t bytes) {
    const size_t length = strlen(name);
    if (!rush_is_text(name, length))
        return rush_bad_file(reader, "the name of an entry is not UTF-8");
    if (rush_names_find(names, name))
        return rush_bad_file(reader, "two entries are called \"%s\"", name);
    /* The name and the value are each aligned, and the table grows by doubling. */
    return rush_reader_charge(reader, bytes + (int64_t)length + 4 * RUSH_ALIGNMENT);
}

rush_status rush_reader_add_tensor(rush_reader *reader, const char *name, const rush_tensor *t) {
    name += strlen(reader->prefix);
    RUSH_TRY(admit_name(reader, &reader->dict->tensors, name, RUSH_BLOCK_HEADER_BYTES));
    return rush_dict_set(reader->ctx, reader->dict, name, t);
}

rush_status rush_reader_add_text(rush_reader *reader, const char *key, const char *text,
                                 int64_t bytes) {
    RUSH_TRY(admit_name(reader, &reader->dict->metadata, key, bytes));
    /* Such a string is binary data, which is no reason to refuse the tensors beside it. */
    if (!rush_is_text(text, (size_t)bytes))
        return RUSH_OK;
    return rush_dict_set_metadata(reader->ctx, reader->dict, key, text);
}

rush_status rush_reader_unsupported(rush_reader *reader, const char *name, const char *what,
                                    const char *detail) {
    if (reader->skip_unsupported || !rush_reader_wants(reader, name))
        return RUSH_OK;
    return rush_fail(reader->ctx, RUSH_ERR_UNSUPPORTED,
                     "\"%s\" %s%.80s, which is not supported; convert it, or set skip_unsupported",
                     name, what, detail);
}

rush_status rush_reader_check_shape(rush_reader *reader, const char *name, const rush_shape *shape,
                                    int64_t element_bytes, int64_t bytes) {
    /* In 64 bits, so that a 32-bit program can load the rest of a file with one huge tensor. */
    int64_t reach = element_bytes, needed = element_bytes;
    for (int32_t axis = 0; axis < shape->rank; axis++) {
        const int64_t size = shape->sizes[axis];
        if (size < 0 || __builtin_mul_overflow(reach, rush_max64(size, 1), &reach))
            return rush_bad_file(reader, "\"%s\" has the impossible shape %s", name,
                                 rush_sizes_text(shape->rank, shape->sizes).text);
        needed *= size;
    }
    if (bytes < 0 || bytes == needed)
        return RUSH_OK;
    return rush_bad_file(reader, "\"%s\" %s: shape %s takes %lld bytes, but it has %lld", name,
                         bytes < needed ? "is truncated" : "has data left over",
                         rush_sizes_text(shape->rank, shape->sizes).text, (long long)needed,
                         (long long)bytes);
}

bool rush_scan_word(char **at, const char *word) {
    *at += strspn(*at, " \t\r\n");
    const bool found = rush_starts_with(*at, word);
    *at += found ? strlen(word) : 0;
    return found;
}

bool rush_scan_size(char **at, int64_t *size) {
    rush_scan_word(at, "");
    const char *start = *at;
    for (*size = 0; **at >= '0' && **at <= '9'; ++*at)
        if (__builtin_mul_overflow(*size, 10, size) ||
            __builtin_add_overflow(*size, **at - '0', size))
            return false;
    return *at > start;
}
