/* Reading a file's bytes, straight into the tensors that they belong to. */
#include "core/threads.h"
#include "cuda/device.h"
#include "io/reader.h"
#include "io/zlib.h"
#include "ops/check.h"

#define STREAM_WINDOW_BYTES 8192
/* A piece is still in the processor's cache when its checksum is taken. */
#define STREAM_PIECE_BYTES (256 << 10)
#define STREAM_UPLOAD_BYTES (8 << 20)
/* A tensor that claims to grow more than this is unpacked once for trial, before it gets memory. */
#define STREAM_TRUSTED_RATIO 8

rush_status rush_stream_expect(const rush_stream *stream, uint64_t bytes) {
    if (bytes <= (uint64_t)stream->left)
        return RUSH_OK;
    return rush_bad_file(stream->reader,
                         "it is truncated: %llu bytes are needed, but %lld are left",
                         (unsigned long long)bytes, (long long)stream->left);
}

static rush_status check_file_read(rush_reader *reader, int error) {
    if (!error)
        return RUSH_OK;
    return rush_fail(reader->ctx, RUSH_ERR_IO, "cannot read: %s", rush_file_error_text(error).text);
}

static rush_status read_through_window(rush_reader *reader, int64_t at, void *data, int64_t bytes) {
    if (!reader->window)
        RUSH_TRY(rush_host_scratch(reader->ctx, STREAM_WINDOW_BYTES, 1, &reader->window));
    if (at < reader->window_start || at + bytes > reader->window_end) {
        reader->window_start = at;
        reader->window_end = rush_min64(at + STREAM_WINDOW_BYTES, reader->file.bytes);
        RUSH_TRY(check_file_read(reader, rush_file_read_at(&reader->file, at, reader->window,
                                                           (size_t)(reader->window_end - at))));
    }
    memcpy(data, reader->window + (at - reader->window_start), (size_t)bytes);
    return RUSH_OK;
}

typedef struct bulk_read {
    const rush_stream *stream;
    uint8_t *data;
    int64_t bytes;
    _Atomic uint32_t crc;
    _Atomic int error;
} bulk_read;

static void read_bulk_range(void *user, int64_t begin, int64_t end, int worker) {
    (void)worker;
    bulk_read *job = user;
    const rush_stream *stream = job->stream;
    uint32_t crc = 0;
    for (int64_t at = begin; at < end; at += STREAM_PIECE_BYTES) {
        const size_t bytes = (size_t)rush_min64(end - at, STREAM_PIECE_BYTES);
        int error = 0;
        if (stream->memory)
            memcpy(job->data + at, stream->memory + stream->at + at, bytes);
        else
            error =
                rush_file_read_at(&stream->reader->file, stream->at + at, job->data + at, bytes);
        if (error) {
            atomic_store(&job->error, error);
            return;
        }
        if (stream->checked)
            crc = rush_crc32(crc, job->data + at, bytes);
    }
    atomic_fetch_xor(&job->crc, rush_crc32_shift(crc, job->bytes - end));
}

static rush_status read_stored(rush_stream *stream, void *data, int64_t bytes) {
    if (bytes > STREAM_WINDOW_BYTES) {
        bulk_read job = {stream, data, bytes, rush_crc32_shift(stream->crc, bytes), 0};
        rush_parallel_for(stream->reader->ctx, bytes, STREAM_PIECE_BYTES, read_bulk_range, &job);
        RUSH_TRY(check_file_read(stream->reader, atomic_load(&job.error)));
        stream->crc = atomic_load(&job.crc);
    } else {
        if (stream->memory)
            memcpy(data, stream->memory + stream->at, (size_t)bytes);
        else
            RUSH_TRY(read_through_window(stream->reader, stream->at, data, bytes));
        if (stream->checked)
            stream->crc = rush_crc32(stream->crc, data, (size_t)bytes);
    }
    stream->at += bytes;
    return RUSH_OK;
}

static rush_status read_compressed(rush_stream *stream, uint8_t *data, int64_t bytes) {
    rush_zlib_stream *zlib = stream->inflater;
    while (bytes > 0) {
        if (zlib->avail_in == 0 && stream->at < stream->packed_end) {
            const int64_t packed = rush_min64(stream->packed_end - stream->at, sizeof zlib->buffer);
            rush_stream source = rush_stream_at(stream->reader, stream->at);
            RUSH_TRY(read_stored(&source, zlib->buffer, packed));
            stream->at = source.at;
            zlib->next_in = zlib->buffer;
            zlib->avail_in = (unsigned)packed;
        }
        const bool starved = zlib->avail_in == 0 || zlib->ended;
        zlib->next_out = data;
        zlib->avail_out = (unsigned)rush_min64(bytes, STREAM_PIECE_BYTES);
        RUSH_TRY(rush_zlib_run(zlib, false));
        const int64_t made = zlib->next_out - data;
        if (made == 0 && starved)
            return rush_bad_file(stream->reader, "compressed data is shorter than its stated size");
        stream->crc = rush_crc32(stream->crc, data, (size_t)made);
        data += made;
        bytes -= made;
    }
    return RUSH_OK;
}

rush_status rush_stream_read(rush_stream *stream, void *data, int64_t bytes) {
    RUSH_TRY(rush_stream_expect(stream, (uint64_t)bytes));
    if (bytes == 0)
        return RUSH_OK;
    RUSH_TRY(stream->inflater ? read_compressed(stream, data, bytes)
                              : read_stored(stream, data, bytes));
    stream->left -= bytes;
    if (stream->left == 0 && stream->checked && stream->crc != stream->expected_crc)
        return rush_bad_file(stream->reader, "\"%s\" is damaged: its checksum is wrong",
                             stream->checked);
    return RUSH_OK;
}

rush_status rush_stream_number(rush_stream *stream, int bytes, uint64_t *value) {
    uint8_t stored[8] = {0};
    const rush_status status = rush_stream_read(stream, stored, bytes);
    *value = rush_get_number(stored, 8);
    return status;
}

rush_status rush_stream_text(rush_stream *stream, uint64_t bytes, char **text) {
    RUSH_TRY(rush_stream_expect(stream, bytes));
    RUSH_TRY(rush_reader_allocate(stream->reader, (int64_t)bytes + 1, 1, text));
    return rush_stream_read(stream, *text, (int64_t)bytes);
}

static rush_status read_elements(rush_stream *stream, rush_dtype dtype, int stored, void *elements,
                                 int64_t bytes) {
    uint8_t *data = elements;
    RUSH_TRY(rush_stream_read(stream, data, bytes));
    if ((stored & RUSH_STORED_BIG_ENDIAN) != RUSH_STORED_NATIVE)
        rush_swap_bytes(dtype, data, bytes);
    /* NumPy and PyTorch take any other byte for true, but our kernels do not. */
    for (int64_t at = 0; dtype == RUSH_BOOL && at < bytes; at++)
        data[at] = data[at] != 0;

    const int64_t part = rush_element_size(rush_dtype_real(dtype));
    const int64_t sign = RUSH_HOST_IS_BIG_ENDIAN ? 0 : part - 1;
    for (int64_t at = sign; stored & RUSH_STORED_NEGATED && at < bytes; at += part)
        data[at] ^= 0x80;
    for (int64_t at = part + sign; stored & RUSH_STORED_CONJUGATED && at < bytes; at += 2 * part)
        data[at] ^= 0x80;
    return RUSH_OK;
}

/* That a compressed stream really has the `bytes` of its tensor. */
static rush_status try_unpacking(rush_stream trial, int64_t bytes) {
    rush_reader *reader = trial.reader;
    /* What passes the context's limit is about to be refused, and must not cost time first. */
    const size_t limit = reader->ctx->pool->sides[reader->ctx->device != NULL].limit;
    if (bytes / STREAM_TRUSTED_RATIO <= trial.packed_end - trial.packed_start ||
        (limit && (uint64_t)bytes > limit))
        return RUSH_OK;
    RUSH_TRY(rush_zlib_begin(reader->ctx, false, &reader->trial_inflater));
    trial.inflater = reader->trial_inflater;
    trial.at = trial.packed_start;
    trial.left = trial.unpacked_bytes;
    trial.crc = 0;
    uint8_t discarded[8192];
    while (trial.left > 0)
        RUSH_TRY(rush_stream_read(&trial, discarded, rush_min64(trial.left, sizeof discarded)));
    return RUSH_OK;
}

rush_status rush_stream_tensor(rush_stream *stream, rush_dtype dtype, const rush_shape *shape,
                               int stored, rush_tensor **out) {
    rush_context *ctx = stream->reader->ctx;
    int64_t count;
    RUSH_TRY(rush_count_elements(ctx, dtype, shape->rank, shape->sizes, &count));
    const int64_t bytes = count * rush_element_size(dtype);
    if (stream->inflater)
        RUSH_TRY(try_unpacking(*stream, bytes));
    RUSH_TRY(rush_tensor_new(ctx, dtype, shape->rank, shape->sizes, out));
    if (!ctx->device)
        return read_elements(stream, dtype, stored, (*out)->data, bytes);

    rush_reader *reader = stream->reader;
    for (int64_t at = 0; at < bytes; at += STREAM_UPLOAD_BYTES) {
        const int64_t piece = rush_min64(bytes - at, STREAM_UPLOAD_BYTES);
        if (piece > reader->staging_bytes) {
            reader->staging_bytes = rush_max64(piece, 2 * reader->staging_bytes);
            RUSH_TRY(rush_host_scratch(ctx, reader->staging_bytes, 1, &reader->staging));
        }
        RUSH_TRY(read_elements(stream, dtype, stored, reader->staging, piece));
        RUSH_TRY(RUSH_ON_DEVICE(
            ctx, RUSH_OK,
            rush_cuda_upload(ctx, (*out)->data + at, reader->staging, (size_t)piece)));
    }
    return RUSH_OK;
}
