/* Positions count from 1 in Lua, and from 0 in the library. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "module.h"

int64_t check_position(lua_State *L, int at, const char *name) {
    const int64_t value = check_integer(L, at, name);
    return value == 0 ? POSITION_ZERO : value - (value > 0);
}

int32_t check_axis(lua_State *L, int at, const char *name) {
    const int64_t axis = check_position(L, at, name);
    if (axis < -INT32_MAX || axis > INT32_MAX)
        luaL_error(L, "%s is out of range: axes count from 1, or back from -1", name);
    return (int32_t)axis;
}

static rush_status count_from_zero(rush_context *ctx, const rush_tensor *t, bool pivots,
                                   rush_tensor **steps, rush_tensor **out) {
    const rush_scalar zero = {0}, one = {.integer = 1}, invalid = {.integer = POSITION_ZERO};
    rush_status status = rush_cast(ctx, t, RUSH_I64, &steps[0]);
    if (!status)
        status = rush_clamp(ctx, steps[0], &zero, &one, &steps[1]);
    if (!status)
        status = rush_subtract(ctx, steps[0], steps[1], &steps[2]);
    if (!status)
        status = rush_apply_scalar_right(ctx, steps[0], RUSH_BINARY_EQUAL, &zero, &steps[3]);
    if (!status)
        status = rush_full(ctx, RUSH_I64, 0, NULL, &invalid, &steps[4]);
    if (!status)
        status = rush_where(ctx, steps[3], steps[4], steps[2], &steps[5]);
    /* Pivots must stay i32, where the cast would wrap the invalid position to a valid 0. */
    if (!status && pivots && rush_tensor_dtype(t) == RUSH_I32) {
        status = rush_clamp(ctx, steps[5], &(rush_scalar){.integer = INT32_MIN}, NULL, &steps[6]);
        return status ? status : rush_cast(ctx, steps[6], RUSH_I32, out);
    }
    *out = rush_tensor_retain(steps[5]);
    return status;
}

/* Pushes a tensor or table of Lua's positions as the library's. Other types pass unchanged. */
void push_indices(lua_State *L, int at, device *d, bool pivots) {
    if (lua_istable(L, at)) {
        push_from_table(L, at, d, pivots ? RUSH_I32 : RUSH_I64);
        at = lua_gettop(L);
    }
    box *result = push_tensor(L, d);
    const rush_tensor *t = check_tensor(L, at);
    const rush_dtype dtype = rush_tensor_dtype(t);
    if (dtype != RUSH_U8 && dtype != RUSH_I32 && dtype != RUSH_I64) {
        result->handle = rush_tensor_retain(t);
        return;
    }
    rush_tensor *steps[7] = {0};
    const rush_status status = count_from_zero(d->ctx, t, pivots, steps, TENSOR_OUT(result));
    for (int i = 0; i < 7; i++)
        rush_tensor_release(steps[i]);
    check_status(L, d, status);
    account(L, d, result->handle);
}

static bool ends_with(const char *text, size_t length, const char *end) {
    return length >= strlen(end) && memcmp(text + length - strlen(end), end, strlen(end)) == 0;
}

/* The library's messages count positions from 0. What they quote is the user's own text. */
void count_from_one(const char *from, char *to, size_t capacity) {
    static const char *const words[] = {
        " axis ",      " axis0 ",     " axis1 ",  " index ",  " pivot ",  " entry ",    " class ",
        "(parameter ", " for input ", "tensors[", "sources[", "results[", "parameters["};
    size_t length = 0;
    bool in_batch = false, quoted = false;
    while (*from && length + 24 < capacity) {
        in_batch = (in_batch && *from != ']') || ends_with(to, length, "batch index [");
        bool position = in_batch && *from != ' ';
        for (size_t i = 0; i < sizeof words / sizeof *words; i++)
            position = position || ends_with(to, length, words[i]);
        quoted ^= *from == '"';
        position = position && !quoted;
        char *end = NULL;
        const int64_t value = position ? strtoll(from, &end, 10) : 0;
        if (position && end != from) {
            const int64_t shown =
                value == POSITION_ZERO ? 0 : value + (value >= 0 && value < INT64_MAX);
            length += (size_t)snprintf(to + length, 24, "%" PRId64, shown);
            from = end;
        } else {
            to[length++] = *from++;
        }
    }
    to[length] = '\0';
}
