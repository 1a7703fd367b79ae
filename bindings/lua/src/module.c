/* The module's entry point, and what describes the library. */
#include "module.h"

static int system_report(lua_State *L) {
    take_arguments(L, 0, NULL);
    size_t length = 0;
    rush_system_report(NULL, 0, &length);
    char *text = lua_newuserdata(L, length + 1);
    const rush_status status = rush_system_report(text, length + 1, NULL);
    if (status != RUSH_OK)
        luaL_error(L, "system_report failed [%s]", rush_status_name(status));
    lua_pushstring(L, text);
    return 1;
}

static int status_name(lua_State *L) {
    take_arguments(L, 1, NULL);
    lua_pushstring(L, rush_status_name((rush_status)check_integer(L, 1, "status")));
    return 1;
}

#ifdef _WIN32
__declspec(dllexport)
#else
__attribute__((visibility("default")))
#endif
    int luaopen_rushlight(lua_State *L) {
    /* Without the host's functions, not even an error can be raised. */
    if (!find_host_functions(__builtin_return_address(0)))
        return 0;
    lua_newtable(L);
    lua_pushstring(L, rush_version_string());
    lua_setfield(L, -2, "version");
    static const luaL_Reg functions[] = {
        {"system_report", system_report}, {"status_name", status_name}, {0}};
    luaL_setfuncs(L, functions, 0);
    open_devices(L);
    open_operations(L);
    open_conversions(L);
    open_tape(L);
    open_kernels(L);
    open_accumulators(L);
    open_files(L);
    open_generators(L);
    open_tensors(L);
    return 1;
}
