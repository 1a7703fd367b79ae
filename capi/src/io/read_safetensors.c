/* safetensors: the length of a JSON header, the header, and the tensors' bytes with no gaps. */
#include "io/formats.h"

#define JSON_MOST_DEPTH 128

static bool scan_json_code_unit(char **at, uint32_t *unit) {
    *unit = 0;
    for (int i = 0; i < 4; i++, ++*at) {
        const int letter = **at | 0x20;
        const bool is_digit = **at >= '0' && **at <= '9';
        if (!is_digit && (letter < 'a' || letter > 'f'))
            return false;
        *unit = *unit << 4 | (uint32_t)(is_digit ? letter - '0' : letter - 'a' + 10);
    }
    return true;
}

/* What follows a backslash. */
static bool scan_json_escape(char **at, uint32_t *code) {
    static const char letters[] = "\"\\/bfnrt", meanings[] = "\"\\/\b\f\n\r\t";
    const char *simple = **at ? strchr(letters, **at) : NULL;
    if (!simple && **at != 'u')
        return false;
    ++*at;
    if (simple) {
        *code = (uint8_t)meanings[simple - letters];
        return true;
    }
    if (!scan_json_code_unit(at, code))
        return false;
    if (*code >> 10 != 0xd800 >> 10 || !rush_starts_with(*at, "\\u"))
        return true;
    uint32_t low;
    *at += 2;
    if (!scan_json_code_unit(at, &low) || low >> 10 != 0xdc00 >> 10)
        return false;
    *code = 0x10000 + ((*code & 0x3ff) << 10 | (low & 0x3ff));
    return true;
}

/* Decodes a string where it stands, which only shortens it. It may hold NULs. */
static bool scan_json_string(char **at, char **text, size_t *length) {
    if (!rush_scan_word(at, "\""))
        return false;
    char *to = *text = *at;
    while (**at != '"') {
        uint32_t code;
        if ((uint8_t) * *at < 0x20)
            return false;
        const char letter = *(*at)++;
        if (letter != '\\')
            *to++ = letter;
        else if (scan_json_escape(at, &code))
            to = rush_put_utf8(to, code);
        else
            return false;
    }
    ++*at;
    *to = '\0';
    *length = (size_t)(to - *text);
    return true;
}

static bool scan_json_key(char **at, char **key) {
    size_t length;
    return scan_json_string(at, key, &length) && rush_is_text(*key, length) &&
           rush_scan_word(at, ":");
}

/* For fields that a later version of the format may add. */
static bool skip_json_value(char **at, int depth) {
    char *text;
    size_t length;
    const bool is_object = rush_scan_word(at, "{");
    if (!is_object && !rush_scan_word(at, "[")) {
        length = strspn(*at, "0123456789+-.Eaeflnrstu");
        *at += length;
        return length > 0 || scan_json_string(at, &text, &length);
    }
    const char *end = is_object ? "}" : "]";
    if (rush_scan_word(at, end))
        return true;
    do {
        if (depth == JSON_MOST_DEPTH || (is_object && !scan_json_key(at, &text)) ||
            !skip_json_value(at, depth + 1))
            return false;
    } while (rush_scan_word(at, ","));
    return rush_scan_word(at, end);
}

static bool scan_json_sizes(char **at, rush_shape *sizes) {
    sizes->rank = 0;
    if (!rush_scan_word(at, "["))
        return false;
    if (rush_scan_word(at, "]"))
        return true;
    do {
        int64_t size;
        if (!rush_scan_size(at, &size))
            return false;
        rush_shape_append(sizes, size);
    } while (rush_scan_word(at, ","));
    return rush_scan_word(at, "]");
}

typedef struct safetensors_entry {
    struct safetensors_entry *next;
    rush_byte_extent extent;
    char *type;
    rush_shape shape;
} safetensors_entry;

typedef struct safetensors_header {
    rush_reader *reader;
    char *start, *at;
    safetensors_entry *first, **link;
    int64_t count;
} safetensors_header;

static rush_status bad_safetensors_header(const safetensors_header *header) {
    return rush_bad_file(header->reader,
                         "its safetensors header is malformed, or nests more than %d deep, at byte "
                         "%lld",
                         JSON_MOST_DEPTH, (long long)(header->at - header->start + 8));
}

static bool scan_safetensors_entry(char **at, safetensors_entry *entry) {
    rush_shape offsets = {0};
    entry->shape.rank = -1;
    if (!rush_scan_word(at, "{"))
        return false;
    do {
        char *key;
        size_t length;
        if (!scan_json_key(at, &key) ||
            !(strcmp(key, "dtype") == 0          ? scan_json_string(at, &entry->type, &length)
              : strcmp(key, "shape") == 0        ? scan_json_sizes(at, &entry->shape)
              : strcmp(key, "data_offsets") == 0 ? scan_json_sizes(at, &offsets)
                                                 : skip_json_value(at, 0)))
            return false;
    } while (rush_scan_word(at, ","));
    entry->extent.begin = (uint64_t)offsets.sizes[0];
    entry->extent.end = (uint64_t)offsets.sizes[1];
    return entry->type && entry->shape.rank >= 0 && offsets.rank == 2 &&
           entry->extent.begin <= entry->extent.end && rush_scan_word(at, "}");
}

/* Calls `read_value` on each member of an object, to read what follows the key. */
static rush_status read_json_object(safetensors_header *header,
                                    rush_status (*read_value)(safetensors_header *, const char *)) {
    if (!rush_scan_word(&header->at, "{"))
        return bad_safetensors_header(header);
    if (rush_scan_word(&header->at, "}"))
        return RUSH_OK;
    do {
        char *key;
        if (!scan_json_key(&header->at, &key))
            return bad_safetensors_header(header);
        RUSH_TRY(read_value(header, key));
    } while (rush_scan_word(&header->at, ","));
    return rush_scan_word(&header->at, "}") ? RUSH_OK : bad_safetensors_header(header);
}

static rush_status read_safetensors_metadata(safetensors_header *header, const char *key) {
    char *value;
    size_t length;
    if (!scan_json_string(&header->at, &value, &length))
        return bad_safetensors_header(header);
    return rush_reader_add_text(header->reader, key, value, (int64_t)length);
}

static rush_status read_safetensors_member(safetensors_header *header, const char *key) {
    if (strcmp(key, "__metadata__") == 0)
        return rush_scan_word(&header->at, "null")
                   ? RUSH_OK
                   : read_json_object(header, read_safetensors_metadata);
    safetensors_entry *entry;
    RUSH_TRY(rush_reader_allocate(header->reader, 1, sizeof *entry, &entry));
    entry->extent.name = key;
    *header->link = entry;
    header->link = &entry->next;
    header->count++;
    return scan_safetensors_entry(&header->at, entry) ? RUSH_OK : bad_safetensors_header(header);
}

/* That the tensors cover the `bytes` after the header, each of them once. */
static rush_status check_safetensors_layout(const safetensors_header *header, int64_t bytes) {
    rush_byte_extent *extents;
    RUSH_TRY(rush_reader_allocate(header->reader, header->count, sizeof *extents, &extents));
    uint64_t covered = 0, end = 0;
    int64_t count = 0;
    for (const safetensors_entry *entry = header->first; entry; entry = entry->next) {
        extents[count++] = entry->extent;
        covered += entry->extent.end - entry->extent.begin;
        end = entry->extent.end > end ? entry->extent.end : end;
    }
    RUSH_TRY(rush_reader_check_extents(header->reader, extents, count));
    if (end > (uint64_t)bytes)
        return rush_bad_file(header->reader,
                             "it is truncated: its tensors take %llu bytes, but it has %lld",
                             (unsigned long long)end, (long long)bytes);
    if (covered != (uint64_t)bytes)
        return rush_bad_file(header->reader, "%llu of its bytes belong to no tensor",
                             (unsigned long long)((uint64_t)bytes - covered));
    return RUSH_OK;
}

static rush_status read_safetensors_tensor(rush_reader *reader, const safetensors_entry *entry,
                                           int64_t data_offset) {
    const char *name = entry->extent.name;
    const rush_dtype dtype = rush_file_type(RUSH_NAMING_SAFETENSORS, entry->type);
    if (!dtype)
        return rush_reader_unsupported(reader, name, "has the type ", entry->type);
    if (entry->shape.rank > RUSH_MAX_RANK)
        return rush_reader_excess_rank(reader, name);
    RUSH_TRY(rush_reader_check_shape(reader, name, &entry->shape, rush_element_size(dtype),
                                     (int64_t)(entry->extent.end - entry->extent.begin)));
    rush_stream stream = rush_stream_at(reader, data_offset + (int64_t)entry->extent.begin);
    rush_tensor *t;
    RUSH_TRY(rush_stream_tensor(&stream, dtype, &entry->shape, 0, &t));
    return rush_reader_add_tensor(reader, name, t);
}

rush_status rush_read_safetensors(rush_reader *reader) {
    rush_stream stream = rush_stream_at(reader, 0);
    safetensors_header header = {.reader = reader, .link = &header.first};
    uint64_t length;
    RUSH_TRY(rush_stream_number(&stream, 8, &length));
    RUSH_TRY(rush_stream_text(&stream, length, &header.start));
    header.at = header.start;
    RUSH_TRY(read_json_object(&header, read_safetensors_member));
    rush_scan_word(&header.at, "");
    if (header.at != header.start + length)
        return bad_safetensors_header(&header);
    RUSH_TRY(check_safetensors_layout(&header, stream.left));
    for (const safetensors_entry *entry = header.first; entry; entry = entry->next)
        if (rush_reader_wants(reader, entry->extent.name))
            RUSH_TRY(read_safetensors_tensor(reader, entry, stream.at));
    return RUSH_OK;
}
