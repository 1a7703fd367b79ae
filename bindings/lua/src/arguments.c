/* Reading plain arguments and options. */
#include "module.h"

static bool to_integer(lua_State *L, int at, int64_t *value) {
    if (lua_type(L, at) != LUA_TNUMBER)
        return false;
#if LUA_VERSION_NUM > 501
    int exact;
    *value = lua_tointegerx(L, at, &exact);
    return exact;
#else
    const double real = lua_tonumber(L, at);
    *value = real >= -0x1p63 && real < 0x1p63 ? (int64_t)real : 0;
    return (double)*value == real;
#endif
}

int64_t check_integer(lua_State *L, int at, const char *name) {
    int64_t value = 0;
    if (!to_integer(L, at, &value))
        luaL_error(L, "%s must be an integer, got %s", name, luaL_typename(L, at));
    return value;
}

rush_scalar check_scalar(lua_State *L, int at, const char *name) {
    rush_scalar value = {0};
    if (lua_type(L, at) == LUA_TBOOLEAN) {
        value.integer = lua_toboolean(L, at);
    } else if (lua_type(L, at) == LUA_TNUMBER) {
        /* Zero stays real, for its sign. */
        if (!to_integer(L, at, &value.integer) || value.integer == 0)
            value = (rush_scalar){.real = lua_tonumber(L, at)};
    } else {
        at = at < 0 ? lua_gettop(L) + at + 1 : at;
        const int real = push_option(L, at, "re"), imaginary = push_option(L, at, "im");
        if (real != LUA_TNUMBER || imaginary != LUA_TNUMBER)
            luaL_error(L, "%s must be a number or {re =, im =}, got %s", name,
                       luaL_typename(L, at));
        value = (rush_scalar){.real = lua_tonumber(L, -2), .imag = lua_tonumber(L, -1)};
        lua_pop(L, 2);
    }
    return value;
}

/* Whether the table has no keys but 1 to `most`. */
bool has_only_positions(lua_State *L, int at, size_t most) {
    at = at < 0 ? lua_gettop(L) + at + 1 : at;
    for (lua_pushnil(L); lua_next(L, at); lua_pop(L, 1)) {
        int64_t key;
        if (!to_integer(L, -2, &key) || key < 1 || (uint64_t)key > most) {
            lua_pop(L, 2);
            return false;
        }
    }
    return true;
}

/* The length of a table that holds nothing beyond it. */
size_t check_list(lua_State *L, int at, const char *name) {
    if (!lua_istable(L, at) || !has_only_positions(L, at, lua_rawlen(L, at)))
        luaL_error(L, "%s must be a list, with no other keys", name);
    return lua_rawlen(L, at);
}

/* One integer, or a list of them. */
int32_t check_sizes(lua_State *L, int at, const char *name, int64_t *sizes, int32_t capacity) {
    if (!lua_istable(L, at)) {
        sizes[0] = check_integer(L, at, name);
        return 1;
    }
    if (check_list(L, at, name) > (size_t)capacity)
        luaL_error(L, "%s has more than %d entries", name, (int)capacity);
    const int32_t count = (int32_t)lua_rawlen(L, at);
    for (int32_t i = 0; i < count; i++) {
        lua_rawgeti(L, at, i + 1);
        sizes[i] = check_integer(L, -1, name);
        lua_pop(L, 1);
    }
    return count;
}

/* Pushes a field, or nil if there is no table, and gives its type. */
int push_option(lua_State *L, int options, const char *name) {
    if (options && lua_istable(L, options))
        lua_getfield(L, options, name);
    else
        lua_pushnil(L);
    return lua_type(L, -1);
}

const char *check_text(lua_State *L, int at, const char *name) {
    if (lua_type(L, at) != LUA_TSTRING || strlen(lua_tostring(L, at)) != lua_rawlen(L, at))
        luaL_error(L, "%s must be a string without zero bytes", name);
    return lua_tostring(L, at);
}

bool check_flag(lua_State *L, int at, const char *name) {
    if (!lua_isboolean(L, at))
        luaL_error(L, "%s must be true or false", name);
    return lua_toboolean(L, at);
}

/* Leaves the option on the stack, which keeps the text alive. */
const char *text_option(lua_State *L, int options, const char *name, const char *fallback) {
    return push_option(L, options, name) == LUA_TNIL ? fallback : check_text(L, -1, name);
}

bool flag_option(lua_State *L, int options, const char *name) {
    const bool value = push_option(L, options, name) != LUA_TNIL && check_flag(L, -1, name);
    lua_pop(L, 1);
    return value;
}

/* 0 if it is absent. */
int64_t integer_option(lua_State *L, int options, const char *name, int64_t least, int64_t most) {
    const int64_t value =
        push_option(L, options, name) == LUA_TNIL ? 0 : check_integer(L, -1, name);
    if (value < least || value > most)
        luaL_error(L, "%s is out of range", name);
    lua_pop(L, 1);
    return value;
}

/* Leaves `count` arguments on the stack and, unless `options` is NULL, nil or a table whose keys
 * are all among them, written as " a b ". Anything more is an error, so that it can get a meaning.
 */
void take_arguments(lua_State *L, int count, const char *options) {
    const int most = count + (options != NULL);
    for (int at = lua_gettop(L); at > most; at--)
        if (!lua_isnil(L, at))
            luaL_error(L, "the function takes at most %d arguments%s", count,
                       options ? " and a table of options" : "");
    lua_settop(L, most);
    if (!options || lua_isnil(L, most))
        return;
    luaL_checktype(L, most, LUA_TTABLE);
    for (lua_pushnil(L); lua_next(L, most); lua_pop(L, 2)) {
        const char *key = lua_type(L, -2) == LUA_TSTRING ? lua_tostring(L, -2) : "?";
        if (!strstr(options, lua_pushfstring(L, " %s ", key)) || strchr(key, ' '))
            luaL_error(L, "there is no option '%s', only:%s", key, options);
    }
}
