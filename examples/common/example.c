#define _POSIX_C_SOURCE 200809L /* NOLINT(bugprone-reserved-identifier): for clock_gettime */
#include "example.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

/* Its scope holds every tensor, so releasing it frees them all. */
static rush_context *opened;

void fail(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fflush(stdout);
    fputs("error: ", stderr);
    /* NOLINTNEXTLINE(clang-analyzer-valist.Uninitialized): it errs on a file that is built twice */
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    rush_context_release(opened);
    exit(EXIT_FAILURE);
}

rush_context *open_context(const char *device) {
    char reason[1024];
    const rush_context_options options = {
        .size = sizeof options, .error = reason, .error_capacity = sizeof reason};
    rush_context *ctx;
    if (rush_context_new(device, &options, &ctx) != RUSH_OK)
        fail("%s", reason);
    opened = ctx;
    CHECK(rush_scope_begin(ctx));
    printf("Device: %s\n", rush_context_device(ctx));
    return ctx;
}

double number(rush_context *ctx, const rush_tensor *t) {
    rush_scalar value;
    CHECK(rush_item(ctx, t, &value));
    return (double)value.integer + value.real;
}

int64_t parse_count(const char *text, const char *what) {
    char *end;
    errno = 0;
    const long long count = strtoll(text, &end, 10);
    if (errno || *end || count < 1)
        fail("%s must be a whole number of at least 1, not \"%s\"", what, text);
    return count;
}

double seconds_when_done(rush_context *ctx) {
    CHECK(rush_synchronize(ctx));
#ifdef _WIN32
    /* There, this is the time on the wall. */
    return (double)clock() / CLOCKS_PER_SEC;
#else
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
#endif
}
