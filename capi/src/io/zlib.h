/* Raw deflate streams, through the system's zlib, which is opened on first need. */
#ifndef RUSH_IO_ZLIB_H
#define RUSH_IO_ZLIB_H

#include "core/tensor.h"

#define RUSH_ZLIB_BUFFER_BYTES 65536

/* The fields up to `reserved` are zlib's z_stream. */
typedef struct rush_zlib_stream {
    const uint8_t *next_in;
    unsigned avail_in;
    unsigned long total_in;
    uint8_t *next_out;
    unsigned avail_out;
    unsigned long total_out;
    const char *message;
    void *state;
    void *(*allocate)(void *ctx, unsigned count, unsigned size);
    void (*deallocate)(void *ctx, void *memory);
    void *ctx;
    int data_type;
    unsigned long adler, reserved;

    /* Past the padding that a z_stream ends in where `long` is narrow. */
    _Alignas(void *) bool compressing;
    /* Whether the stream's last block is done. */
    bool ended;
    /* For the compressed side. */
    uint8_t buffer[RUSH_ZLIB_BUFFER_BYTES];
} rush_zlib_stream;

/* Starts a stream, reusing `*stream` unless it is NULL. All its memory is the call's work space. */
rush_status rush_zlib_begin(rush_context *ctx, bool compressing, rush_zlib_stream **stream);

/* Goes on until the input or the room is used up. `last` says that no more input will come. */
rush_status rush_zlib_run(rush_zlib_stream *stream, bool last);

#endif
