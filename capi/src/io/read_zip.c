/* Reading a zip archive, with the zip64 extensions. */
#include "io/formats.h"
#include "io/zip.h"
#include "io/zlib.h"

static rush_status bad_zip_directory(rush_reader *reader) {
    return rush_bad_file(reader, "its zip directory is damaged");
}

static rush_status read_zip_record(rush_stream *stream, uint32_t signature, uint8_t *record,
                                   int64_t bytes) {
    const bool fits = bytes <= stream->left;
    if (fits)
        RUSH_TRY(rush_stream_read(stream, record, bytes));
    if (!fits || rush_get_number(record, 4) != signature)
        return bad_zip_directory(stream->reader);
    return RUSH_OK;
}

static rush_stream zip_stream_at(rush_reader *reader, uint64_t offset) {
    const int64_t end = reader->file.bytes;
    return rush_stream_at(reader, offset < (uint64_t)end ? (int64_t)offset : end);
}

/* The end record is last, but for a comment of up to 65535 bytes. */
static rush_status find_zip_directory(rush_reader *reader, rush_stream *directory,
                                      int64_t *entry_count) {
    const int64_t tail_bytes =
        rush_min64(reader->file.bytes, RUSH_ZIP_LOCATOR_BYTES + RUSH_ZIP_END_BYTES + 0xffff);
    rush_stream stream = rush_stream_at(reader, reader->file.bytes - tail_bytes);
    char *tail;
    RUSH_TRY(rush_stream_text(&stream, (uint64_t)tail_bytes, &tail));
    int64_t at = tail_bytes - RUSH_ZIP_END_BYTES;
    while (at >= 0 &&
           (rush_get_number(tail + at, 4) != RUSH_ZIP_END ||
            (int64_t)rush_get_number(tail + at + 20, 2) > tail_bytes - at - RUSH_ZIP_END_BYTES))
        at--;
    if (at < 0)
        return rush_bad_file(reader, "it is truncated: the directory that ends a zip is missing");
    uint64_t count = rush_get_number(tail + at + 10, 2), bytes = rush_get_number(tail + at + 12, 4);
    uint64_t offset = rush_get_number(tail + at + 16, 4);

    at -= RUSH_ZIP_LOCATOR_BYTES;
    if (at >= 0 && rush_get_number(tail + at, 4) == RUSH_ZIP_LOCATOR) {
        uint8_t record[RUSH_ZIP_END64_BYTES];
        stream = zip_stream_at(reader, rush_get_number(tail + at + 8, 8));
        RUSH_TRY(read_zip_record(&stream, RUSH_ZIP_END64, record, sizeof record));
        count = rush_get_number(record + 32, 8);
        bytes = rush_get_number(record + 40, 8);
        offset = rush_get_number(record + 48, 8);
    }
    *directory = zip_stream_at(reader, offset);
    if (bytes > (uint64_t)directory->left || count > bytes / RUSH_ZIP_CENTRAL_BYTES)
        return bad_zip_directory(reader);
    directory->left = (int64_t)bytes;
    *entry_count = (int64_t)count;
    return RUSH_OK;
}

/* Replaces those of the three fields that overflowed. False if one is then impossible. */
static bool widen_zip_fields(const char *extra, int64_t bytes, int64_t *const fields[3]) {
    while (bytes >= 4) {
        const bool is_wide = rush_get_number(extra, 2) == RUSH_ZIP_EXTRA64;
        const int64_t end = rush_min64(4 + (int64_t)rush_get_number(extra + 2, 2), bytes);
        for (int64_t i = 0, at = 4; is_wide && i < 3 && at + 8 <= end; i++) {
            if (*fields[i] != RUSH_ZIP_OVERFLOW)
                continue;
            const uint64_t value = rush_get_number(extra + at, 8);
            if (value > INT64_MAX / 4)
                return false;
            *fields[i] = (int64_t)value;
            at += 8;
        }
        extra += end;
        bytes -= end;
    }
    return true;
}

static rush_status read_zip_entry(rush_stream *directory, rush_zip_entry *entry) {
    rush_reader *reader = directory->reader;
    uint8_t record[RUSH_ZIP_CENTRAL_BYTES];
    RUSH_TRY(read_zip_record(directory, RUSH_ZIP_CENTRAL, record, sizeof record));
    const uint64_t name_bytes = rush_get_number(record + 28, 2);
    const uint64_t extra_bytes = rush_get_number(record + 30, 2);
    char *name, *extra, *local_name;
    RUSH_TRY(rush_stream_text(directory, name_bytes, &name));
    RUSH_TRY(rush_stream_text(directory, extra_bytes + rush_get_number(record + 32, 2), &extra));
    *entry = (rush_zip_entry){.name = name,
                              .flags = (uint16_t)rush_get_number(record + 8, 2),
                              .method = (uint16_t)rush_get_number(record + 10, 2),
                              .crc = (uint32_t)rush_get_number(record + 16, 4),
                              .packed_bytes = (int64_t)rush_get_number(record + 20, 4),
                              .bytes = (int64_t)rush_get_number(record + 24, 4),
                              .header_offset = (int64_t)rush_get_number(record + 42, 4)};
    int64_t *const fields[] = {&entry->bytes, &entry->packed_bytes, &entry->header_offset};
    if (strlen(name) != name_bytes || !widen_zip_fields(extra, (int64_t)extra_bytes, fields))
        return bad_zip_directory(reader);

    rush_stream local = rush_stream_at(reader, entry->header_offset);
    RUSH_TRY(read_zip_record(&local, RUSH_ZIP_LOCAL, record, RUSH_ZIP_LOCAL_BYTES));
    RUSH_TRY(rush_stream_text(&local, rush_get_number(record + 26, 2), &local_name));
    entry->data_offset = local.at + (int64_t)rush_get_number(record + 28, 2);
    if (strcmp(name, local_name) != 0 ||
        entry->packed_bytes > reader->file.bytes - entry->data_offset ||
        (entry->method == RUSH_ZIP_STORED && !(entry->flags & RUSH_ZIP_ENCRYPTED) &&
         entry->bytes != entry->packed_bytes))
        return rush_bad_file(reader, "\"%s\" does not match the zip directory", name);
    return RUSH_OK;
}

rush_status rush_read_zip(rush_reader *reader, rush_names *entries) {
    rush_stream directory;
    int64_t count;
    rush_zip_entry *list;
    rush_byte_extent *extents;
    RUSH_TRY(find_zip_directory(reader, &directory, &count));
    RUSH_TRY(rush_reader_names(reader, count, entries));
    RUSH_TRY(rush_reader_allocate(reader, count, sizeof *list, &list));
    RUSH_TRY(rush_reader_allocate(reader, count, sizeof *extents, &extents));
    for (int64_t i = 0; i < count; i++) {
        rush_zip_entry *entry = &list[i];
        RUSH_TRY(read_zip_entry(&directory, entry));
        if (rush_names_find(entries, entry->name))
            return rush_bad_file(reader, "two entries are called \"%s\"", entry->name);
        rush_names_add(entries, entry->name, entry);
        extents[i] =
            (rush_byte_extent){(uint64_t)entry->header_offset,
                               (uint64_t)(entry->data_offset + entry->packed_bytes), entry->name};
    }
    if (directory.left > 0)
        return bad_zip_directory(reader);
    return rush_reader_check_extents(reader, extents, count);
}

rush_status rush_open_zip_entry(rush_reader *reader, const rush_zip_entry *entry,
                                rush_stream *stream) {
    *stream = rush_stream_at(reader, entry->data_offset);
    stream->left = entry->bytes;
    const bool compressed = entry->method == RUSH_ZIP_DEFLATED;
    stream->unpacked_bytes = entry->bytes;
    stream->packed_start = entry->data_offset;
    stream->packed_end = entry->data_offset + entry->packed_bytes;
    stream->expected_crc = entry->crc;
    /* PyTorch can be told to leave the checksums zero. */
    stream->checked = entry->crc != 0 || compressed ? entry->name : NULL;
    if (entry->flags & RUSH_ZIP_ENCRYPTED || (entry->method != RUSH_ZIP_STORED && !compressed))
        return rush_fail(reader->ctx, RUSH_ERR_UNSUPPORTED,
                         "\"%s\" is encrypted, or compressed by another method than deflate",
                         entry->name);
    if (!compressed)
        return RUSH_OK;
    RUSH_TRY(rush_zlib_begin(reader->ctx, false, &reader->inflater));
    stream->inflater = reader->inflater;
    return RUSH_OK;
}
