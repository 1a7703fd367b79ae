/* The entry points that read: they tell the format from a file's first bytes. */
#include "io/formats.h"
#include "ops/check.h"

/* What a file's structure may take: see docs/files.md. */
static int64_t budget_of_file(int64_t bytes) {
    bytes = rush_min64(bytes, INT64_MAX >> 9);
    return rush_min64((128 << 20) + 128 * bytes, ((int64_t)4 << 30) + 4 * bytes);
}

static rush_status read_archive(rush_reader *reader) {
    rush_names entries;
    RUSH_TRY(rush_read_zip(reader, &entries));
    for (int64_t i = 0; i < entries.count; i++) {
        const char *slash = strchr(entries.entries[i].name, '/');
        if (slash && strcmp(slash, "/data.pkl") == 0)
            return rush_read_pytorch_zip(reader, &entries, entries.entries[i].value);
    }
    return rush_read_npz(reader, &entries);
}

/* Files that people take for weights. */
static const char *advice_on_file(char *start) {
    if (rush_starts_with(start, "version https://git-lfs"))
        return "it is a git-lfs pointer, not the file itself; fetch that with `git lfs pull`";
    if (rush_starts_with(start + 257, "ustar"))
        return "it is a tar archive; unpack it or, if an early PyTorch wrote it, load it in "
               "PyTorch and save it again";
    if (rush_starts_with(start, "\x1f\x8b"))
        return "it is compressed with gzip; unpack it first";
    if (rush_scan_word(&start, "<!") || rush_scan_word(&start, "<html"))
        return "it is a web page; download the file that the page links to";
    if (rush_scan_word(&start, "{"))
        return "it is JSON, such as a model's configuration or its index of shards; load the "
               "files of weights beside it";
    return "it is not a safetensors, npy, npz or PyTorch file, or is truncated";
}

static rush_status read_any_format(rush_reader *reader) {
    char start[264] = {0};
    rush_stream stream = rush_stream_at(reader, 0);
    if (stream.left == 0)
        return rush_bad_file(reader, "it is empty");
    RUSH_TRY(rush_stream_read(&stream, start, rush_min64(stream.left, sizeof start - 1)));
    /* This comes first, since the length with which it starts can look like any signature. */
    if (rush_get_number(start + 4, 4) == 0 && start[8] && strchr("{ \t\r\n", start[8]))
        return rush_read_safetensors(reader);
    if (rush_starts_with(start, "\x93NUMPY")) {
        stream = rush_stream_at(reader, 0);
        return rush_read_npy(&stream, "");
    }
    if (rush_starts_with(start, "PK\3\4") || rush_starts_with(start, "PK\5\6"))
        return read_archive(reader);
    if (start[0] == '\x80' && start[1] >= 2 && start[1] <= 5)
        return rush_read_pytorch_legacy(reader);
    return rush_bad_file(reader, "%s", advice_on_file(start));
}

static rush_status fill_dict(rush_reader *reader, const rush_load_options *given) {
    rush_context *ctx = reader->ctx;
    rush_load_options options;
    RUSH_TRY(rush_read_options(ctx, &options, sizeof options, given));
    if (options.reserved)
        return rush_fail(ctx, RUSH_ERR_ARGUMENT, "options->reserved is not 0");
    reader->prefix = options.prefix ? options.prefix : "";
    reader->skip_unsupported = options.skip_unsupported;
    reader->budget = budget_of_file(reader->file.bytes);
    RUSH_TRY(rush_dict_new(ctx, &reader->dict));
    RUSH_TRY(read_any_format(reader));
    if (*reader->prefix && rush_dict_count(reader->dict) == 0)
        return rush_fail(ctx, RUSH_ERR_KEY, "no tensor's name begins with \"%s\"", reader->prefix);
    return RUSH_OK;
}

/* Messages quote the file, and may be cut anywhere, but bindings expect them to be text. */
static void make_message_text(char *message) {
    if (!rush_is_text(message, strlen(message)))
        for (; *message; message++)
            *message = (char)(*message & 0x80 ? '?' : *message);
}

/* Puts the path, unless it is NULL, before the reason for a failure. */
static rush_status load_dict(rush_reader *reader, const char *path,
                             const rush_load_options *options, rush_dict **out) {
    const rush_status status = fill_dict(reader, options);
    if (status == RUSH_OK) {
        *out = reader->dict;
        return RUSH_OK;
    }
    rush_dict_release(reader->dict);
    rush_context *ctx = reader->ctx;
    char message[RUSH_MESSAGE_BYTES];
    memcpy(message, ctx->message, sizeof message);
    const char *reason = strstr(message, ": ");
    rush_set_message(ctx, "%s: %s", path ? path : "data", reason ? reason + 2 : message);
    make_message_text(ctx->message);
    return status;
}

static rush_status load_path(rush_context *ctx, const char *path, const rush_load_options *options,
                             rush_dict **out) {
    RUSH_REQUIRE(ctx, out);
    RUSH_REQUIRE(ctx, path);
    rush_reader reader = {.ctx = ctx};
    const int error = rush_file_open(path, &reader.file);
    if (error)
        return rush_fail(ctx, rush_file_is_absent(error) ? RUSH_ERR_NO_FILE : RUSH_ERR_IO,
                         "%s: cannot read: %s", path, rush_file_error_text(error).text);
    const rush_status status = load_dict(&reader, path, options, out);
    rush_file_close(&reader.file);
    return status;
}

rush_status rush_load(rush_context *ctx, const char *path, const rush_load_options *options,
                      rush_dict **out) {
    if (out)
        *out = NULL;
    RUSH_RETURN(ctx, load_path(ctx, path, options, out));
}

static rush_status load_memory(rush_context *ctx, const void *data, size_t bytes,
                               const rush_load_options *options, rush_dict **out) {
    RUSH_REQUIRE(ctx, out);
    if (bytes > 0)
        RUSH_REQUIRE(ctx, data);
    if (bytes > PTRDIFF_MAX)
        return rush_fail(ctx, RUSH_ERR_ARGUMENT, "bytes is %zu, more than memory holds", bytes);
    rush_reader reader = {.ctx = ctx, .memory = data, .file.bytes = (int64_t)bytes};
    return load_dict(&reader, NULL, options, out);
}

rush_status rush_load_memory(rush_context *ctx, const void *data, size_t bytes,
                             const rush_load_options *options, rush_dict **out) {
    if (out)
        *out = NULL;
    RUSH_RETURN(ctx, load_memory(ctx, data, bytes, options, out));
}

static rush_status load_one_tensor(rush_context *ctx, const char *path,
                                   const rush_load_options *options, rush_tensor **out) {
    rush_dict *dict = NULL;
    RUSH_TRY(load_path(ctx, path, options, &dict));
    const int64_t count = rush_dict_count(dict);
    /* The tensor is still a temporary of this call. */
    *out = rush_dict_tensor(dict, 0);
    rush_dict_release(dict);
    if (count != 1)
        return rush_fail(ctx, RUSH_ERR_KEY, "%s: it holds %lld tensors, not one", path,
                         (long long)count);
    return RUSH_OK;
}

rush_status rush_load_tensor(rush_context *ctx, const char *path, const rush_load_options *options,
                             rush_tensor **out) {
    RUSH_RETURN_TENSOR(ctx, out, load_one_tensor(ctx, path, options, out));
}
