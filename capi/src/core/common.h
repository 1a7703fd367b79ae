/* Small definitions that all of the library uses. */
#ifndef RUSH_CORE_COMMON_H
#define RUSH_CORE_COMMON_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <rushlight/base.h>

/* To MinGW's gcc, plain `printf` means Microsoft's old dialect, which its C11 mode does not use. */
#if defined(__MINGW32__) && !defined(__clang__)
#define RUSH_PRINTF(index) __attribute__((format(gnu_printf, index, (index) + 1)))
#else
#define RUSH_PRINTF(index) __attribute__((format(printf, index, (index) + 1)))
#endif
#define RUSH_LIKELY(condition) __builtin_expect(!!(condition), 1)
#define RUSH_UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define RUSH_LENGTH(array) ((int)(sizeof(array) / sizeof((array)[0])))

/* Joins two tokens after expanding them. */
#define RUSH_JOIN(a, b) RUSH_JOIN_EXPANDED(a, b)
#define RUSH_JOIN_EXPANDED(a, b) a##b

/* Returns from the function if `call` fails. No clean-up is needed: see core/call.h. */
#define RUSH_TRY(call)                                                                             \
    do {                                                                                           \
        const rush_status tried_status = (call);                                                   \
        if (RUSH_UNLIKELY(tried_status != RUSH_OK))                                                \
            return tried_status;                                                                   \
    } while (0)

static inline int64_t rush_min64(int64_t a, int64_t b) {
    return a < b ? a : b;
}
static inline int64_t rush_max64(int64_t a, int64_t b) {
    return a > b ? a : b;
}
static inline int64_t rush_abs64(int64_t a) {
    return a < 0 ? -a : a;
}

/* For a >= 0 and b > 0. */
static inline int64_t rush_divide_up(int64_t a, int64_t b) {
    return a / b + (a % b != 0);
}
static inline int64_t rush_round_up(int64_t a, int64_t b) {
    return rush_divide_up(a, b) * b;
}

/* The x87 unit keeps excess precision, which defeats compensated sums and rounding by addition. */
#if defined(__i386__) && !defined(__SSE2_MATH__)
#error "On 32-bit x86, compile Rushlight with -msse2 -mfpmath=sse"
#endif

/* Unlike gcc, clang fuses a * b + c even in C11 mode, which would make the values of a seeded
 * generator depend on the compiler and the processor. */
#ifdef __clang__
#pragma STDC FP_CONTRACT OFF
#endif

#endif
