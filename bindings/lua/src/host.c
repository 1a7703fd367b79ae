/* Finds Lua's functions in the host. Elsewhere the dynamic linker does that, but a Windows DLL must
 * name the file that it imports from, and a host's Lua may be in any DLL or in the program itself.
 * So the module defines the pointers that an import library would, and fills them in. */
#include "module.h"

#ifdef _WIN32
#include <windows.h>

#include <psapi.h>

/* clang-format off */
#define COMMON_FUNCTIONS(X) \
    X(luaL_argerror) X(luaL_checklstring) X(luaL_checknumber) \
    X(luaL_checkoption) X(luaL_checkstack) X(luaL_checktype) X(luaL_checkudata) X(luaL_error) \
    X(luaL_newmetatable) X(luaL_setfuncs) X(luaL_setmetatable) \
    X(luaL_testudata) X(lua_concat) X(lua_createtable) X(lua_error) X(lua_gc) X(lua_getfield) \
    X(lua_gettop) X(lua_isuserdata) X(lua_next) X(lua_pushboolean) X(lua_pushcclosure) \
    X(lua_pushfstring) X(lua_pushlightuserdata) X(lua_pushlstring) X(lua_pushnil) \
    X(lua_pushnumber) X(lua_pushstring) X(lua_pushvalue) X(lua_rawget) X(lua_rawgeti) \
    X(lua_rawset) X(lua_rawseti) X(lua_setfield) X(lua_setmetatable) X(lua_settop) \
    X(lua_toboolean) X(lua_tolstring) X(lua_touserdata) X(lua_type) X(lua_typename)
#if LUA_VERSION_NUM > 501
#define FUNCTIONS(X) COMMON_FUNCTIONS(X) \
    X(lua_callk) X(lua_copy) X(lua_newuserdatauv) X(lua_pcallk) X(lua_pushinteger) X(lua_rawlen) \
    X(lua_rotate) X(lua_setiuservalue) X(lua_tointegerx) X(lua_tonumberx)
#else
#define FUNCTIONS(X) COMMON_FUNCTIONS(X) \
    X(lua_call) X(lua_cpcall) X(lua_insert) X(lua_newuserdata) X(lua_objlen) X(lua_pcall) \
    X(lua_replace) X(lua_setfenv) X(lua_tonumber)
#endif
/* clang-format on */

#define QUOTED(text) #text
#define IMPORT_NAME(prefix, name) "__imp_" QUOTED(prefix) #name
#define DEFINE_POINTER(name) FARPROC host_##name __asm__(IMPORT_NAME(__USER_LABEL_PREFIX__, name));
FUNCTIONS(DEFINE_POINTER)

#define ENTRY(name) {#name, &host_##name},
static const struct {
    const char *name;
    FARPROC *pointer;
} imports[] = {FUNCTIONS(ENTRY)};

/* All or nothing, so that two Luas in one process are never mixed. */
static bool import_from(HMODULE module) {
    const size_t count = sizeof imports / sizeof *imports;
    for (size_t i = 0; i < count; i++)
        if (!GetProcAddress(module, imports[i].name))
            return false;
    for (size_t i = 0; i < count; i++)
        *imports[i].pointer = GetProcAddress(module, imports[i].name);
    return true;
}

bool find_host_functions(const void *caller) {
    HMODULE modules[1024];
    const DWORD by_address =
        GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_UNCHANGED_REFCOUNT;
    if (GetModuleHandleExA(by_address, caller, modules) && import_from(modules[0]))
        return true;
    DWORD bytes;
    if (!K32EnumProcessModules(GetCurrentProcess(), modules, sizeof modules, &bytes))
        return false;
    for (size_t i = 0; i < (bytes < sizeof modules ? bytes : sizeof modules) / sizeof *modules; i++)
        if (import_from(modules[i]))
            return true;
    return false;
}
#else
bool find_host_functions(const void *caller) {
    (void)caller;
    return true;
}
#endif
