/* What the longer examples share. They are programs, so on an error they print it and exit. */
#ifndef EXAMPLE_H
#define EXAMPLE_H

#include <rushlight/rushlight.h>

/* To MinGW's gcc, plain `printf` means Microsoft's old dialect. */
#if defined(__MINGW32__) && !defined(__clang__)
#define PRINTF_DIALECT gnu_printf
#else
#define PRINTF_DIALECT printf
#endif

/* Prints the message to standard error, releases the context, and exits with a failure. */
_Noreturn void fail(const char *format, ...) __attribute__((format(PRINTF_DIALECT, 1, 2)));

/* A context on `device`, with a scope open. Prints which device it is. */
rush_context *open_context(const char *device);

/* Exits with the context's message unless `call` succeeds. It uses the variable `ctx`. */
#define CHECK(call) ((call) == RUSH_OK ? (void)0 : fail("%s", rush_context_error(ctx)))

/* The value of a real tensor of one element. */
double number(rush_context *ctx, const rush_tensor *t);

/* `text` as a whole number of at least 1. `what` names it in the message if it is not. */
int64_t parse_count(const char *text, const char *what);

/* Seconds on a steady clock, once the context's queued work is done. */
double seconds_when_done(rush_context *ctx);

#endif
