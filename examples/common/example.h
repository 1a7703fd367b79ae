/* What the longer examples share. They are programs, so on an error they print it and exit. */
#ifndef EXAMPLE_H
#define EXAMPLE_H

#include <rushlight/rushlight.h>

/* Prints the message to standard error, releases the context, and exits with a failure. */
#if defined(__MINGW32__) && !defined(__clang__)
__attribute__((format(gnu_printf, 1, 2)))
#else
__attribute__((format(printf, 1, 2)))
#endif
_Noreturn void fail(const char *format, ...);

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
