/* Classes, the boxes that own the library's handles, and raising its errors. */
#include <stdio.h>

#include "module.h"

void close_box(box *b) {
    void *handle = b->handle;
    b->handle = NULL;
    if (handle)
        b->release(handle);
}

static int close_method(lua_State *L) {
    close_box(luaL_checkudata(L, 1, lua_tostring(L, lua_upvalueindex(1))));
    return 0;
}

/* A class's methods are apart from its metatable, so that neither shows the other. */
void push_methods(lua_State *L, const char *class) {
    const char *key = lua_pushfstring(L, "%s.methods", class);
    if (push_option(L, LUA_REGISTRYINDEX, key) == LUA_TNIL) {
        lua_pop(L, 1);
        lua_newtable(L);
        lua_pushvalue(L, -1);
        lua_setfield(L, LUA_REGISTRYINDEX, key);
    }
    lua_replace(L, -2);
}

/* Pops a function. */
void set_method(lua_State *L, const char *class, const char *name) {
    push_methods(L, class);
    lua_insert(L, -2);
    lua_setfield(L, -2, name);
    lua_pop(L, 1);
}

/* Into the module, which is on top of the stack, and as methods too. */
void add_tensor_functions(lua_State *L, const luaL_Reg *functions) {
    for (; functions->name; functions++) {
        lua_pushcfunction(L, functions->func);
        lua_pushvalue(L, -1);
        lua_setfield(L, -3, functions->name);
        set_method(L, TENSOR_CLASS, functions->name);
    }
}

/* Pushes the metatable. getmetatable() gives the name in its place. Each metamethod gets the table
 * of methods as its upvalue. */
void push_new_class(lua_State *L, const char *class, const luaL_Reg *metamethods) {
    luaL_newmetatable(L, class);
    lua_pushstring(L, class);
    lua_setfield(L, -2, "__metatable");
    push_methods(L, class);
    lua_setfield(L, -2, "__index");
    if (metamethods) {
        push_methods(L, class);
        luaL_setfuncs(L, metamethods, 1);
    }
}

void define_box_class(lua_State *L, const char *class, const luaL_Reg *metamethods) {
    push_new_class(L, class, metamethods);
    lua_pushstring(L, class);
    lua_pushcclosure(L, close_method, 1);
    lua_pushvalue(L, -1);
    lua_setfield(L, -3, "__gc");
    lua_pushvalue(L, -1);
    lua_setfield(L, -3, "__close");
    set_method(L, class, "close");
    lua_pop(L, 1);
}

box *push_box(lua_State *L, const char *class, device *home, void (*release)(void *)) {
    luaL_checkstack(L, 8, NULL);
    box *b = lua_newuserdata(L, sizeof *b);
    *b = (box){NULL, release, home};
    luaL_setmetatable(L, class);
    push_anchor(L, home);
    lua_setuservalue(L, -2);
    return b;
}

static void release_tensor(void *t) {
    rush_tensor_release(t);
}

box *push_tensor(lua_State *L, device *home) {
    return push_box(L, TENSOR_CLASS, home, release_tensor);
}

void *live_handle(lua_State *L, int at, const char *class) {
    const box *b = luaL_checkudata(L, at, class);
    if (!b->handle)
        luaL_error(L, "attempt to use a closed %s", class);
    return b->handle;
}

rush_tensor *check_tensor(lua_State *L, int at) {
    return live_handle(L, at, TENSOR_CLASS);
}

device *home_of(lua_State *L, int at) {
    return ((box *)luaL_checkudata(L, at, TENSOR_CLASS))->home;
}

/* These messages hold no positions, but may hold a path, a key or source code. */
static bool is_about_text(rush_status status) {
    return status == RUSH_ERR_NO_FILE || status == RUSH_ERR_IO || status == RUSH_ERR_FORMAT ||
           status == RUSH_ERR_KEY || status == RUSH_ERR_UNSUPPORTED ||
           status == RUSH_ERR_NO_LIBRARY || status == RUSH_ERR_COMPILE;
}

void check_status(lua_State *L, device *d, rush_status status) {
    if (status == RUSH_OK)
        return;
    char message[4200];
    const char *text = rush_context_error(d->ctx);
    text += strncmp(text, "rush_", 5) == 0 ? 5 : 0;
    if (is_about_text(status))
        snprintf(message, sizeof message, "%s", text);
    else
        count_from_one(text, message, sizeof message);
    luaL_error(L, "%s [%s]", message, rush_status_name(status));
}
