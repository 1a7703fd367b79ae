#include "io/zlib.h"

#include "core/loader.h"

enum { ZLIB_OK = 0, ZLIB_STREAM_END = 1, ZLIB_MEMORY_ERROR = -4, ZLIB_NO_PROGRESS = -5 };
enum { ZLIB_FINISH = 4, ZLIB_DEFLATED = 8, ZLIB_DEFAULT_LEVEL = -1, ZLIB_MEMORY_LEVEL = 8 };
/* The largest window, negated for a stream with no header. */
#define ZLIB_RAW_WINDOW (-15)

typedef struct zlib_functions {
    int (*inflate_init)(rush_zlib_stream *, int window, const char *version, int stream_bytes);
    int (*deflate_init)(rush_zlib_stream *, int level, int method, int window, int memory_level,
                        int strategy, const char *version, int stream_bytes);
    /* Each for inflating, then for deflating. */
    int (*reset[2])(rush_zlib_stream *);
    int (*run[2])(rush_zlib_stream *, int flush);
} zlib_functions;

static zlib_functions zlib_table;
static bool zlib_is_open;
static char zlib_tried[512];

static void open_zlib(void) {
    static const rush_symbol symbols[] = {
        {"inflateInit2_", offsetof(zlib_functions, inflate_init), false},
        {"deflateInit2_", offsetof(zlib_functions, deflate_init), false},
        {"inflateReset", offsetof(zlib_functions, reset[0]), false},
        {"deflateReset", offsetof(zlib_functions, reset[1]), false},
        {"inflate", offsetof(zlib_functions, run[0]), false},
        {"deflate", offsetof(zlib_functions, run[1]), false}};
#if defined(_WIN32)
    static const char *const usual[] = {"zlib1.dll", "zlib.dll", "z.dll"};
#elif defined(__APPLE__)
    static const char *const usual[] = {"libz.1.dylib"};
#else
    static const char *const usual[] = {"libz.so.1", "libz.so"};
#endif
    const char *chosen = rush_environment("RUSHLIGHT_ZLIB");
    rush_text tried = rush_text_over(zlib_tried, sizeof zlib_tried);
    for (int i = 0; i < (chosen ? 1 : RUSH_LENGTH(usual)) && !zlib_is_open; i++)
        zlib_is_open = rush_library_load(chosen ? chosen : usual[i], "", "", symbols,
                                         RUSH_LENGTH(symbols), &zlib_table, &tried) != NULL;
}

static void *allocate_for_zlib(void *ctx, unsigned count, unsigned size) {
    void *memory;
    return rush_host_scratch(ctx, count, size, &memory) == RUSH_OK ? memory : NULL;
}

static void leave_to_frame(void *ctx, void *memory) {
    (void)ctx;
    (void)memory;
}

rush_status rush_zlib_begin(rush_context *ctx, bool compressing, rush_zlib_stream **stream) {
    static rush_once once = RUSH_ONCE_INIT;
    rush_run_once(&once, open_zlib);
    if (!zlib_is_open)
        return rush_fail(ctx, RUSH_ERR_NO_LIBRARY,
                         "compression needs zlib: install it, or set RUSHLIGHT_ZLIB. Tried:\n%s",
                         zlib_tried);
    int code;
    if (*stream) {
        (*stream)->avail_in = 0;
        (*stream)->ended = false;
        code = zlib_table.reset[compressing](*stream);
    } else {
        RUSH_TRY(rush_host_scratch(ctx, 1, sizeof **stream, stream));
        rush_zlib_stream *fresh = memset(*stream, 0, offsetof(rush_zlib_stream, buffer));
        fresh->allocate = allocate_for_zlib;
        fresh->deallocate = leave_to_frame;
        fresh->ctx = ctx;
        fresh->compressing = compressing;
        const int bytes = offsetof(rush_zlib_stream, compressing);
        code = compressing
                   ? zlib_table.deflate_init(fresh, ZLIB_DEFAULT_LEVEL, ZLIB_DEFLATED,
                                             ZLIB_RAW_WINDOW, ZLIB_MEMORY_LEVEL, 0, "1", bytes)
                   : zlib_table.inflate_init(fresh, ZLIB_RAW_WINDOW, "1", bytes);
    }
    if (code == ZLIB_MEMORY_ERROR)
        return rush_fail(ctx, RUSH_ERR_NO_MEMORY, "out of memory for zlib");
    return code == ZLIB_OK ? RUSH_OK
                           : rush_fail(ctx, RUSH_ERR_NO_LIBRARY, "zlib failed with code %d", code);
}

rush_status rush_zlib_run(rush_zlib_stream *stream, bool last) {
    const int code = zlib_table.run[stream->compressing](stream, last ? ZLIB_FINISH : 0);
    stream->ended = code == ZLIB_STREAM_END;
    if (code == ZLIB_OK || code == ZLIB_NO_PROGRESS || stream->ended)
        return RUSH_OK;
    if (code == ZLIB_MEMORY_ERROR)
        return rush_fail(stream->ctx, RUSH_ERR_NO_MEMORY, "out of memory for zlib");
    return rush_fail(stream->ctx, RUSH_ERR_FORMAT, "compressed data is damaged: %s",
                     stream->message ? stream->message : "zlib gives no reason");
}
