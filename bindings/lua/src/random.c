/* Random generators. */
#include "module.h"

static int generator(lua_State *L) {
    take_arguments(L, 1, " stream position ");
    const rush_generator state = {
        .seed = (uint64_t)check_integer(L, 1, "seed"),
        .stream = (uint64_t)integer_option(L, 2, "stream", INT64_MIN, INT64_MAX),
        .position = (uint64_t)integer_option(L, 2, "position", INT64_MIN, INT64_MAX)};
    *(rush_generator *)lua_newuserdata(L, sizeof state) = state;
    luaL_setmetatable(L, GENERATOR_CLASS);
    return 1;
}

static int seed(lua_State *L) {
    generator(L);
    lua_setfield(L, LUA_REGISTRYINDEX, DEFAULT_GENERATOR);
    return 0;
}

void open_generators(lua_State *L) {
    static const luaL_Reg functions[] = {{"generator", generator}, {"seed", seed}, {0}};
    luaL_setfuncs(L, functions, 0);
    push_new_class(L, GENERATOR_CLASS, NULL);
    if (push_option(L, LUA_REGISTRYINDEX, DEFAULT_GENERATOR) == LUA_TNIL) {
        lua_pushcfunction(L, seed);
        push_integer(L, 0);
        lua_call(L, 1, 0);
    }
    lua_pop(L, 2);
}
