#include "core/context.h"

void rush_set_message(rush_context *ctx, const char *format, ...) {
    /* Built aside, because an argument may be the old message. */
    char message[RUSH_MESSAGE_BYTES];
    rush_text text = rush_text_over(message, sizeof message);
    rush_text_add(&text, "%s: ", ctx->function);
    va_list arguments;
    va_start(arguments, format);
    rush_text_add_list(&text, format, arguments);
    va_end(arguments);
    memcpy(ctx->message, message, strlen(message) + 1);
}

bool rush_copy_options(void *options, size_t size, const void *given) {
    memset(options, 0, size);
    if (!given)
        return true;
    size_t given_size;
    memcpy(&given_size, given, sizeof given_size);
    /* The upper bound keeps an uninitialised size from sending the loop below through memory. */
    if (given_size < size || given_size % sizeof(int32_t) != 0 || given_size > 4096)
        return false;
    memcpy(options, given, size);
    for (size_t at = size; at < given_size; at++)
        if (((const char *)given)[at] != 0)
            return false;
    return true;
}

rush_status rush_read_options(rush_context *ctx, void *options, size_t size, const void *given) {
    if (rush_copy_options(options, size, given))
        return RUSH_OK;
    return rush_fail(
        ctx, RUSH_ERR_ARGUMENT,
        "options->size is %zu: it must be the struct's sizeof, and any fields past the "
        "%zu bytes that this version knows must be zero",
        *(const size_t *)given, size);
}
