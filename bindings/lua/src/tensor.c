/* The tensor's properties, indexing and operators. */
#include "module.h"

static void push_item(lua_State *L, device *d, const rush_tensor *t) {
    rush_scalar value;
    check_status(L, d, rush_item(d->ctx, t, &value));
    push_scalar(L, rush_tensor_dtype(t), &value);
}

static int item(lua_State *L) {
    take_arguments(L, 1, NULL);
    push_item(L, home_of(L, 1), check_tensor(L, 1));
    return 1;
}

/* Replaces the box's tensor by `next`, the result of a call on it. */
static void advance(lua_State *L, box *view, rush_status status, rush_tensor *const *next) {
    check_status(L, view->home, status);
    close_box(view);
    view->handle = *next;
}

/* Narrows `view` to first, last and step, from stack index `at`. As in string.sub, both ends are
 * included, and are clamped. */
static void narrow(lua_State *L, box *view, int32_t axis, int at) {
    const int64_t step = lua_isnil(L, at + 2) ? 1 : check_integer(L, at + 2, "step");
    const int64_t before = INT64_MIN, after = INT64_MAX;
    int64_t start = step > 0 ? before : after, stop = step > 0 ? after : before;
    if (!lua_isnil(L, at))
        start = check_position(L, at, "first");
    if (!lua_isnil(L, at + 1)) {
        const int64_t last = check_position(L, at + 1, "last");
        if (step > 0)
            stop = last == -1 ? after : last + 1;
        else
            stop = last == 0 || last == before ? before : last - 1;
    }
    rush_tensor *next;
    advance(L, view, rush_slice(view->home->ctx, view->handle, axis, start, stop, step, &next),
            &next);
}

static box *push_alias(lua_State *L) {
    box *view = push_tensor(L, home_of(L, 1));
    view->handle = rush_tensor_retain(check_tensor(L, 1));
    return view;
}

static int slice(lua_State *L) {
    take_arguments(L, 5, NULL);
    narrow(L, push_alias(L), check_axis(L, 2, "axis"), 3);
    return 1;
}

/* Pushes the view that the key names: a position, or a list of positions and ranges. */
static box *push_view(lua_State *L) {
    if (lua_istable(L, 2) && !has_only_positions(L, 2, lua_rawlen(L, 2)))
        luaL_error(L, "an index is a list of positions and ranges");
    box *view = push_alias(L);
    const int top = lua_gettop(L), count = lua_istable(L, 2) ? (int)lua_rawlen(L, 2) : 1;
    for (int32_t i = 1, axis = 0; i <= count; i++, lua_settop(L, top)) {
        if (lua_istable(L, 2))
            lua_rawgeti(L, 2, i);
        else
            lua_pushvalue(L, 2);
        if (lua_istable(L, -1)) {
            if (!has_only_positions(L, top + 1, 3))
                luaL_error(L, "a range is {first, last, step}");
            for (int part = 1; part <= 3; part++)
                lua_rawgeti(L, top + 1, part);
            narrow(L, view, axis++, top + 2);
        } else {
            rush_tensor *next;
            const int64_t position = check_position(L, -1, "an index");
            advance(L, view, rush_select(view->home->ctx, view->handle, axis, position, &next),
                    &next);
        }
    }
    return view;
}

static void push_sizes(lua_State *L, const int64_t *(*sizes)(const rush_tensor *)) {
    lua_createtable(L, rush_tensor_rank(check_tensor(L, 1)), 0);
    const rush_tensor *t = check_tensor(L, 1);
    for (int i = 0; i < rush_tensor_rank(t); i++) {
        push_integer(L, sizes(t)[i]);
        lua_rawseti(L, -2, i + 1);
    }
}

static int property(lua_State *L, const char *name) {
    const rush_tensor *t = check_tensor(L, 1);
    if (strcmp(name, "shape") == 0)
        push_sizes(L, rush_tensor_shape);
    else if (strcmp(name, "strides") == 0)
        push_sizes(L, rush_tensor_strides);
    else if (strcmp(name, "dtype") == 0)
        lua_pushstring(L, rush_dtype_name(rush_tensor_dtype(t)));
    else if (strcmp(name, "device") == 0)
        push_device(L, home_of(L, 1));
    else if (strcmp(name, "rank") == 0)
        push_integer(L, rush_tensor_rank(t));
    else if (strcmp(name, "count") == 0)
        push_integer(L, rush_tensor_count(t));
    else if (strcmp(name, "data") == 0)
        lua_pushlightuserdata(L, rush_tensor_data(t));
    else if (strcmp(name, "is_contiguous") == 0)
        lua_pushboolean(L, rush_tensor_is_contiguous(t));
    else if (strcmp(name, "is_read_only") == 0)
        lua_pushboolean(L, rush_tensor_is_read_only(t));
    else if (strcmp(name, "is_tracked") == 0)
        lua_pushboolean(L, rush_tape_tracks(home_of(L, 1)->ctx, t));
    else
        lua_pushnil(L);
    return 1;
}

/* The upvalue is the table of methods. */
static int get_index(lua_State *L) {
    if (lua_type(L, 2) == LUA_TSTRING) {
        const char *name = lua_tostring(L, 2);
        if (push_option(L, lua_upvalueindex(1), name) != LUA_TNIL)
            return 1;
        return property(L, name);
    }
    if (lua_isuserdata(L, 2)) {
        lua_getfield(L, lua_upvalueindex(1), "index_select");
        lua_insert(L, 1);
        lua_call(L, 2, 1);
        return 1;
    }
    box *view = push_view(L);
    if (rush_tensor_rank(view->handle) == 0) {
        push_item(L, view->home, view->handle);
        close_box(view);
    }
    return 1;
}

static int set_index(lua_State *L) {
    box *view = push_view(L);
    device *d = view->home;
    if (lua_istable(L, 3)) {
        push_from_table(L, 3, d, rush_tensor_dtype(view->handle));
        lua_replace(L, 3);
    }
    if (lua_isuserdata(L, 3)) {
        check_status(L, d, rush_copy(d->ctx, view->handle, check_tensor(L, 3)));
    } else {
        const rush_scalar value = check_scalar(L, 3, "the value");
        check_status(L, d, rush_fill(d->ctx, view->handle, &value));
    }
    close_box(view);
    return 0;
}

static int length(lua_State *L) {
    const rush_tensor *t = check_tensor(L, 1);
    if (rush_tensor_rank(t) == 0)
        luaL_error(L, "a tensor of rank 0 has no length");
    push_integer(L, rush_tensor_shape(t)[0]);
    return 1;
}

/* Either choice may be a number, which takes the type of the other, or f32. */
static int where(lua_State *L) {
    take_arguments(L, 3, NULL);
    device *d = home_of(L, 1);
    for (int at = 2; at <= 3; at++) {
        if (lua_isuserdata(L, at))
            continue;
        const rush_scalar value = check_scalar(L, at, "a choice");
        box *b = push_tensor(L, d);
        const rush_dtype dtype =
            lua_isuserdata(L, 5 - at) ? rush_tensor_dtype(check_tensor(L, 5 - at)) : RUSH_F32;
        check_status(L, d, rush_full(d->ctx, dtype, 0, NULL, &value, TENSOR_OUT(b)));
        lua_replace(L, at);
    }
    box *b = push_tensor(L, d);
    check_status(L, d,
                 rush_where(d->ctx, check_tensor(L, 1), check_tensor(L, 2), check_tensor(L, 3),
                            TENSOR_OUT(b)));
    account(L, d, b->handle);
    return 1;
}

/* Lua passes the operand of a unary operator twice. */
static int unary(lua_State *L) {
    lua_pushvalue(L, lua_upvalueindex(1));
    lua_pushvalue(L, 1);
    lua_call(L, 1, 1);
    return 1;
}

void open_tensors(lua_State *L) {
    static const luaL_Reg functions[] = {{"item", item}, {"slice", slice}, {"where", where}, {0}};
    static const luaL_Reg metamethods[] = {
        {"__index", get_index}, {"__newindex", set_index}, {"__len", length}, {0}};
    static const char *const operators[][2] = {
        {"__unm", "negative"},      {"__bnot", "logical_not"}, {"__add", "add"},
        {"__sub", "subtract"},      {"__mul", "multiply"},     {"__div", "divide"},
        {"__idiv", "floor_divide"}, {"__mod", "remainder"},    {"__pow", "pow"},
        {"__band", "logical_and"},  {"__bor", "logical_or"},   {"__bxor", "logical_xor"},
        {"__tostring", "format"}};
    add_tensor_functions(L, functions);
    define_box_class(L, TENSOR_CLASS, metamethods);
    luaL_getmetatable(L, TENSOR_CLASS);
    for (size_t i = 0; i < sizeof operators / sizeof *operators; i++) {
        lua_getfield(L, -2, operators[i][1]);
        if (i < 2)
            lua_pushcclosure(L, unary, 1);
        lua_setfield(L, -2, operators[i][0]);
    }
    lua_pop(L, 1);
}
