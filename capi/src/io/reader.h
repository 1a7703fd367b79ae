/* What the readers of all formats share: a file's bytes, bounded work space, and the result.
 *
 * Nothing in a file is trusted. A tensor is allocated only once its bytes are known to be there,
 * and all other memory and work is charged to a budget in proportion to the file's size. */
#ifndef RUSH_IO_READER_H
#define RUSH_IO_READER_H

#include "core/extents.h"
#include "core/files.h"
#include "core/tensor.h"
#include "io/dict.h"
#include "io/encoding.h"

typedef struct rush_reader {
    rush_context *ctx;
    /* The file is in `memory`, unless that is NULL. Either way, it has `file.bytes`. */
    const uint8_t *memory;
    rush_file file;
    const char *prefix;
    bool skip_unsupported;
    rush_dict *dict;

    int64_t budget;
    /* What is left of the latest block of work space. */
    char *spare;
    int64_t spare_bytes;
    /* The rest is made on first need. The window serves small reads of a file. */
    uint8_t *window;
    int64_t window_start, window_end;
    struct rush_zlib_stream *inflater, *trial_inflater;
    /* For elements on their way to a GPU. */
    void *staging;
    int64_t staging_bytes;
} rush_reader;

#define rush_bad_file(reader, ...) rush_fail((reader)->ctx, RUSH_ERR_FORMAT, __VA_ARGS__)

rush_status rush_reader_charge(rush_reader *reader, int64_t bytes);

/* Zeroed work space, charged to the budget, until the call ends. */
rush_status rush_reader_allocate(rush_reader *reader, int64_t count, int64_t item_bytes,
                                 void *pointer);

/* An empty table with room for `capacity` names. */
rush_status rush_reader_names(rush_reader *reader, int64_t capacity, rush_names *names);

/* Sorts the extents, and fails if two overlap. */
rush_status rush_reader_check_extents(rush_reader *reader, rush_byte_extent *extents,
                                      int64_t count);

/* Whether a tensor of this name is to be loaded. */
static inline bool rush_reader_wants(const rush_reader *reader, const char *name) {
    return rush_starts_with(name, reader->prefix);
}

/* The tensor must be wanted. */
rush_status rush_reader_add_tensor(rush_reader *reader, const char *name, const rush_tensor *t);

/* `text` has a NUL after its `bytes`. */
rush_status rush_reader_add_text(rush_reader *reader, const char *key, const char *text,
                                 int64_t bytes);

/* Meets an array that no tensor can hold, of which `what` and `detail` say why. It succeeds if that
 * is unwanted or may be skipped. */
rush_status rush_reader_unsupported(rush_reader *reader, const char *name, const char *what,
                                    const char *detail);

/* A shape as a file states it, which may have more dimensions than are kept. */
static inline void rush_shape_append(rush_shape *shape, int64_t size) {
    if (shape->rank < RUSH_MAX_RANK)
        shape->sizes[shape->rank] = size;
    shape->rank += shape->rank <= RUSH_MAX_RANK;
}

static inline rush_status rush_reader_excess_rank(rush_reader *reader, const char *name) {
    return rush_reader_unsupported(reader, name, "has more than 16 dimensions", "");
}

/* Fails unless the array's bytes can be counted and, if `bytes` is not negative, are that many. */
rush_status rush_reader_check_shape(rush_reader *reader, const char *name, const rush_shape *shape,
                                    int64_t element_bytes, int64_t bytes);

/* Bytes that are read in order: part of the file, or other memory. */
typedef struct rush_stream {
    rush_reader *reader;
    /* NULL for the reader's open file. */
    const uint8_t *memory;
    /* The next byte there, and how many the stream has yet to give. */
    int64_t at, left;
    /* NULL unless the bytes are compressed. Then they lie from `packed_start` to `packed_end`, and
     * claim to give `unpacked_bytes`. One such stream is read at a time. */
    struct rush_zlib_stream *inflater;
    int64_t packed_start, packed_end, unpacked_bytes;
    /* The zip entry's name, if its checksum is to be compared when the last byte is read. */
    const char *checked;
    uint32_t crc, expected_crc;
} rush_stream;

/* From `offset`, which is not negative, to the end of the file. */
static inline rush_stream rush_stream_at(rush_reader *reader, int64_t offset) {
    return (rush_stream){reader, reader->memory, offset,
                         .left = rush_max64(reader->file.bytes - offset, 0)};
}

static inline rush_stream rush_stream_over(rush_reader *reader, const void *data, int64_t bytes) {
    return (rush_stream){reader, data, .left = bytes};
}

/* Fails unless so many bytes are left. */
rush_status rush_stream_expect(const rush_stream *stream, uint64_t bytes);

rush_status rush_stream_read(rush_stream *stream, void *data, int64_t bytes);

/* An unsigned, little-endian number of up to 8 bytes. */
rush_status rush_stream_number(rush_stream *stream, int bytes, uint64_t *value);

/* Reads into new work space, and adds a NUL. */
rush_status rush_stream_text(rush_stream *stream, uint64_t bytes, char **text);

/* How stored elements differ from a tensor's. Only floating-point types can be negated. */
enum { RUSH_STORED_BIG_ENDIAN = 1, RUSH_STORED_NEGATED = 2, RUSH_STORED_CONJUGATED = 4 };
#define RUSH_STORED_NATIVE (RUSH_HOST_IS_BIG_ENDIAN ? RUSH_STORED_BIG_ENDIAN : 0)

/* Reads a dense tensor onto the context's device. The caller has seen that the stream holds it. */
rush_status rush_stream_tensor(rush_stream *stream, rush_dtype dtype, const rush_shape *shape,
                               int stored, rush_tensor **out);

/* A place in text that ends with a NUL, for the headers of npy and safetensors. Each function
 * first skips white space, and is false if what it wants does not come next. */
bool rush_scan_word(char **at, const char *word);
bool rush_scan_size(char **at, int64_t *size);

#endif
