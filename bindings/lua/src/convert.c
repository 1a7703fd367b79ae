/* Tensors to and from Lua's tables, numbers and strings. */
#include <math.h>

#include "module.h"

void push_integer(lua_State *L, int64_t value) {
#if LUA_VERSION_NUM > 501
    lua_pushinteger(L, value);
#else
    lua_pushnumber(L, (double)value);
#endif
}

void push_scalar(lua_State *L, rush_dtype dtype, const rush_scalar *value) {
    if (dtype == RUSH_BOOL) {
        lua_pushboolean(L, value->integer != 0);
    } else if (dtype == RUSH_C64 || dtype == RUSH_C128) {
        lua_createtable(L, 0, 2);
        lua_pushnumber(L, value->real);
        lua_setfield(L, -2, "re");
        lua_pushnumber(L, value->imag);
        lua_setfield(L, -2, "im");
    } else if (dtype >= RUSH_F16) {
        lua_pushnumber(L, value->real);
    } else if (value->real != 0) {
        lua_pushnumber(L, (double)value->integer + value->real);
    } else {
        push_integer(L, value->integer);
    }
}

/* The widest type of the same sort, through which values pass. */
static rush_dtype carrier(rush_dtype dtype) {
    return dtype >= RUSH_C64 ? RUSH_C128 : dtype >= RUSH_F16 ? RUSH_F64 : RUSH_I64;
}

static bool is_list(lua_State *L, int at) {
    if (!lua_istable(L, at))
        return false;
    const bool complex = push_option(L, at, "re") != LUA_TNIL;
    lua_pop(L, 1);
    return !complex;
}

static bool fits(rush_dtype dtype, int64_t value) {
    const int bits = dtype == RUSH_BOOL ? 1 : 8 * (int)rush_dtype_size(dtype);
    if (dtype <= RUSH_U64)
        return value >= 0 && (bits == 64 || value >> bits == 0);
    return bits == 64 || (value >= -(INT64_C(1) << (bits - 1)) && value < INT64_C(1) << (bits - 1));
}

/* Writes the value on top of the stack from `to` on, pops it, and gives the end. */
static char *flatten(lua_State *L, rush_dtype dtype, int32_t rank, const int64_t *shape, char *to) {
    if (is_list(L, lua_gettop(L)) != (rank > 0) ||
        (rank && (int64_t)check_list(L, -1, "a table of elements") != *shape))
        luaL_error(L, "the rows of the table differ in length or depth");
    for (int64_t i = 0; rank && i < *shape; i++) {
        lua_rawgeti(L, -1, (int)i + 1);
        to = flatten(L, dtype, rank - 1, shape + 1, to);
    }
    if (!rank) {
        const rush_scalar value = check_scalar(L, -1, "an element");
        const double parts[] = {value.integer ? (double)value.integer : value.real, value.imag};
        const bool whole = carrier(dtype) == RUSH_I64;
        if ((dtype < RUSH_C64 && value.imag != 0) ||
            (whole && (value.real != 0 || !fits(dtype, value.integer))))
            luaL_error(L, "an element does not fit %s", rush_dtype_name(dtype));
        memcpy(to, whole ? (const void *)&value.integer : parts, rush_dtype_size(carrier(dtype)));
        to += rush_dtype_size(carrier(dtype));
    }
    lua_pop(L, 1);
    return to;
}

/* With a `dtype` of 0, the first element decides: bool, c64 or f32. */
box *push_from_table(lua_State *L, int at, device *d, rush_dtype dtype) {
    box *result = push_tensor(L, d), *wide = push_tensor(L, d);
    const int top = lua_gettop(L);
    luaL_checkstack(L, 2 * RUSH_MAX_RANK, NULL);
    int64_t shape[RUSH_MAX_RANK];
    int32_t rank = 0;
    double count = 1;
    for (lua_pushvalue(L, at); is_list(L, lua_gettop(L)); lua_rawgeti(L, -1, 1)) {
        if (rank == RUSH_MAX_RANK)
            luaL_error(L, "the table is nested more than %d deep", RUSH_MAX_RANK);
        count *= (double)(shape[rank++] = (int64_t)lua_rawlen(L, -1));
    }
    if (!dtype)
        dtype = lua_isboolean(L, -1) ? RUSH_BOOL : lua_istable(L, -1) ? RUSH_C64 : RUSH_F32;
    lua_settop(L, top);
    if (count > (double)(PTRDIFF_MAX / 32))
        luaL_error(L, "the table is too large");
    const size_t bytes = (size_t)count * rush_dtype_size(carrier(dtype));
    char *data = lua_newuserdata(L, bytes);
    lua_pushvalue(L, at);
    flatten(L, dtype, rank, shape, data);
    check_status(
        L, d, rush_from_host(d->ctx, carrier(dtype), rank, shape, data, bytes, TENSOR_OUT(wide)));
    check_status(L, d, rush_cast(d->ctx, wide->handle, dtype, TENSOR_OUT(result)));
    close_box(wide);
    lua_settop(L, top - 1);
    account(L, d, result->handle);
    return result;
}

/* Reads the argument `at`, a type or a table of options, and those after it. */
device *read_placement(lua_State *L, int at, rush_dtype *dtype) {
    const int options = lua_istable(L, at) && lua_isnoneornil(L, at + 1) ? at : at + 1;
    take_arguments(L, options - 1, " dtype device ");
    const bool positional = options != at && !lua_isnil(L, at);
    const bool named = push_option(L, options, "dtype") != LUA_TNIL;
    if (named && positional)
        luaL_error(L, "dtype was given twice");
    if (named || positional)
        *dtype = check_dtype(L, named ? -1 : at);
    return device_option(L, options);
}

static int tensor(lua_State *L) {
    rush_dtype dtype = 0;
    device *d = read_placement(L, 2, &dtype);
    push_from_table(L, 1, d, dtype);
    return 1;
}

static int from_bytes(lua_State *L) {
    rush_dtype dtype = RUSH_F32;
    device *d = read_placement(L, 3, &dtype);
    size_t bytes;
    const char *data = luaL_checklstring(L, 1, &bytes);
    int64_t shape[RUSH_MAX_RANK];
    const int32_t rank = check_sizes(L, 2, "shape", shape, RUSH_MAX_RANK);
    box *b = push_tensor(L, d);
    check_status(L, d, rush_from_host(d->ctx, dtype, rank, shape, data, bytes, TENSOR_OUT(b)));
    account(L, d, b->handle);
    return 1;
}

/* The values of `for i = first, last, step`. */
static int range(lua_State *L) {
    const bool stepped = lua_type(L, 3) != LUA_TSTRING && !lua_istable(L, 3);
    rush_dtype dtype = RUSH_F32;
    device *d = read_placement(L, 3 + stepped, &dtype);
    const double first = luaL_checknumber(L, 1), last = luaL_checknumber(L, 2);
    const rush_scalar start = {.real = first},
                      step = {.real = stepped && !lua_isnil(L, 3) ? luaL_checknumber(L, 3) : 1};
    const double steps = floor((last - first) / step.real + 1e-9);
    const rush_scalar stop = {.real = first + (steps + (dtype >= RUSH_F16 ? 0.5 : 1)) * step.real};
    box *b = push_tensor(L, d);
    check_status(L, d, rush_arange(d->ctx, dtype, &start, &stop, &step, TENSOR_OUT(b)));
    account(L, d, b->handle);
    return 1;
}

static size_t bytes_of(const rush_tensor *t) {
    return (size_t)rush_tensor_count(t) * rush_dtype_size(rush_tensor_dtype(t));
}

static const char *push_host_copy(lua_State *L, int at) {
    const size_t bytes = bytes_of(check_tensor(L, at));
    char *data = lua_newuserdata(L, bytes);
    device *d = home_of(L, at);
    check_status(L, d, rush_to_host(d->ctx, check_tensor(L, at), data, bytes));
    return data;
}

static int to_bytes(lua_State *L) {
    take_arguments(L, 1, NULL);
    const char *data = push_host_copy(L, 1);
    lua_pushlstring(L, data, lua_rawlen(L, -1));
    return 1;
}

static const char *push_nested(lua_State *L, rush_dtype dtype, int32_t rank, const int64_t *shape,
                               const char *from) {
    if (rank) {
        if (*shape > INT32_MAX)
            luaL_error(L, "the tensor is too long for a table");
        lua_createtable(L, (int)*shape, 0);
        for (int i = 0; i < *shape; i++) {
            from = push_nested(L, dtype, rank - 1, shape + 1, from);
            lua_rawseti(L, -2, i + 1);
        }
        return from;
    }
    rush_scalar value = {0};
    memcpy(carrier(dtype) == RUSH_I64 ? (void *)&value.integer : &value.real, from, 8);
    if (carrier(dtype) == RUSH_C128)
        memcpy(&value.imag, from + 8, 8);
    if (dtype == RUSH_U64 && value.integer < 0)
        value.real = 0x1p64;
    push_scalar(L, dtype, &value);
    return from + rush_dtype_size(carrier(dtype));
}

static int to_table(lua_State *L) {
    take_arguments(L, 1, NULL);
    device *d = home_of(L, 1);
    box *wide = push_tensor(L, d);
    const rush_dtype dtype = rush_tensor_dtype(check_tensor(L, 1));
    check_status(L, d, rush_cast(d->ctx, check_tensor(L, 1), carrier(dtype), TENSOR_OUT(wide)));
    const char *data = push_host_copy(L, lua_gettop(L));
    luaL_checkstack(L, 2 * RUSH_MAX_RANK, NULL);
    push_nested(L, dtype, rush_tensor_rank(wide->handle), rush_tensor_shape(wide->handle), data);
    close_box(wide);
    return 1;
}

static int format(lua_State *L) {
    take_arguments(L, 1, " digits summarize_above ");
    device *d = home_of(L, 1);
    const rush_format_options options = {
        .size = sizeof options,
        .digits = (int32_t)integer_option(L, 2, "digits", 0, INT32_MAX),
        .summarize_above = (int32_t)integer_option(L, 2, "summarize_above", -1, INT32_MAX)};
    size_t length;
    check_status(L, d, rush_format(d->ctx, check_tensor(L, 1), &options, NULL, 0, &length));
    char *text = lua_newuserdata(L, length + 1);
    check_status(L, d, rush_format(d->ctx, check_tensor(L, 1), &options, text, length + 1, NULL));
    lua_pushstring(L, text);
    return 1;
}

static int to_device(lua_State *L) {
    take_arguments(L, 2, NULL);
    luaL_argcheck(L, !lua_isnil(L, 2), 2, "a device or its name expected");
    device *from = home_of(L, 1), *d = check_device(L, 2);
    lua_settop(L, 1);
    if (from != d) {
        box *b = push_tensor(L, d);
        check_status(L, d, rush_transfer(d->ctx, from->ctx, check_tensor(L, 1), TENSOR_OUT(b)));
        account(L, d, b->handle);
    }
    return 1;
}

void open_conversions(lua_State *L) {
    static const luaL_Reg functions[] = {
        {"tensor", tensor}, {"from_bytes", from_bytes}, {"range", range}, {0}};
    static const luaL_Reg methods[] = {{"to_bytes", to_bytes},
                                       {"to_table", to_table},
                                       {"to_device", to_device},
                                       {"format", format},
                                       {0}};
    luaL_setfuncs(L, functions, 0);
    add_tensor_functions(L, methods);
}
