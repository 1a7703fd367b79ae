/* Devices. */
#include "module.h"

#define DEVICES "rushlight.devices"
/* A weak table from each device's address to its anchor. */
#define ANCHORS "rushlight.anchors"

void push_anchor(lua_State *L, device *d) {
    lua_getfield(L, LUA_REGISTRYINDEX, ANCHORS);
    lua_pushlightuserdata(L, d);
    lua_rawget(L, -2);
    lua_replace(L, -2);
    /* Only a finalizer can still hold one of its tensors. */
    if (lua_isnil(L, -1))
        luaL_error(L, "attempt to use a device that has been collected");
}

void push_device(lua_State *L, device *d) {
    push_anchor(L, d);
    lua_rawgeti(L, -1, ANCHOR_DEVICE);
    lua_replace(L, -2);
}

static device *push_new_device(lua_State *L, const char *name, rush_context_options options) {
    luaL_checkstack(L, 8, NULL);
    device *d = lua_newuserdata(L, sizeof *d);
    *d = (device){0};
    luaL_setmetatable(L, DEVICE_CLASS);
    char reason[1024];
    options.size = sizeof options;
    options.error = reason;
    options.error_capacity = sizeof reason;
    const rush_status status = rush_context_new(name, &options, &d->ctx);
    if (status != RUSH_OK)
        luaL_error(L, "%s [%s]", reason, rush_status_name(status));
    lua_createtable(L, 2, 0);
    lua_pushvalue(L, -2);
    lua_rawseti(L, -2, ANCHOR_DEVICE);
    lua_getfield(L, LUA_REGISTRYINDEX, ANCHORS);
    lua_pushlightuserdata(L, d);
    lua_pushvalue(L, -3);
    lua_rawset(L, -3);
    lua_pop(L, 1);
    lua_setuservalue(L, -2);
    return d;
}

/* A device, the shared one of a name, or for nil the default. */
device *check_device(lua_State *L, int at) {
    if (!lua_isnoneornil(L, at) && lua_type(L, at) != LUA_TSTRING)
        return luaL_checkudata(L, at, DEVICE_CLASS);
    const char *name = lua_isnoneornil(L, at) ? NULL : check_text(L, at, "the device");
    lua_getfield(L, LUA_REGISTRYINDEX, DEVICES);
    const int devices = lua_gettop(L);
    lua_rawgeti(L, devices, 1);
    if (name || lua_isnil(L, -1))
        lua_getfield(L, devices, name = name ? name : "cpu");
    if (!lua_isuserdata(L, -1)) {
        /* "auto", "cuda" and "cuda:0" may all be one GPU, whose tensors must mix. */
        device *fresh = push_new_device(L, name, (rush_context_options){0});
        if (push_option(L, devices, rush_context_device(fresh->ctx)) == LUA_TNIL) {
            lua_pushvalue(L, -2);
            lua_setfield(L, devices, rush_context_device(fresh->ctx));
            lua_pop(L, 1);
        } else {
            rush_context_release(fresh->ctx);
            fresh->ctx = NULL;
        }
        lua_pushvalue(L, -1);
        lua_setfield(L, devices, name);
    }
    device *d = lua_touserdata(L, -1);
    lua_settop(L, devices - 1);
    return d;
}

device *device_option(lua_State *L, int options) {
    push_option(L, options, "device");
    device *d = check_device(L, lua_gettop(L));
    lua_pop(L, 1);
    return d;
}

static int get_device(lua_State *L) {
    take_arguments(L, 1, NULL);
    push_device(L, check_device(L, 1));
    return 1;
}

static int new_device(lua_State *L) {
    take_arguments(L, 1, " threads memory_limit allow_tf32 disable_cache ");
    const rush_context_options options = {
        .threads = (int32_t)integer_option(L, 2, "threads", 0, INT32_MAX),
        .memory_limit = (size_t)integer_option(L, 2, "memory_limit", 0, PTRDIFF_MAX),
        .allow_tf32 = flag_option(L, 2, "allow_tf32"),
        .disable_cache = flag_option(L, 2, "disable_cache")};
    /* The collector cannot see the threads and cached memory of the devices before this one. */
    if (lua_gc(L, LUA_GCISRUNNING, 0) == 1)
        lua_gc(L, LUA_GCCOLLECT, 0);
    push_new_device(L, check_text(L, 1, "the device"), options);
    return 1;
}

static int set_default_device(lua_State *L) {
    take_arguments(L, 1, NULL);
    luaL_argcheck(L, !lua_isnil(L, 1), 1, "a device or its name expected");
    device *d = check_device(L, 1);
    lua_getfield(L, LUA_REGISTRYINDEX, DEVICES);
    push_device(L, d);
    lua_rawseti(L, -2, 1);
    return 0;
}

static int collect_device(lua_State *L) {
    device *d = luaL_checkudata(L, 1, DEVICE_CLASS);
    rush_context_release(d->ctx);
    d->ctx = NULL;
    return 0;
}

static int device_name(lua_State *L) {
    lua_pushstring(L, rush_context_device(check_device(L, 1)->ctx));
    return 1;
}

static int memory_query(lua_State *L) {
    take_arguments(L, 0, " device ");
    device *d = device_option(L, 1);
    rush_memory_stats stats = {.size = sizeof stats};
    check_status(L, d, rush_memory_query(d->ctx, &stats));
    const char *const names[] = {"live_bytes", "cached_bytes", "peak_bytes", "live_tensors",
                                 "system_allocations"};
    const size_t values[] = {stats.live_bytes, stats.cached_bytes, stats.peak_bytes,
                             stats.live_tensors, stats.system_allocations};
    lua_createtable(L, 0, 5);
    for (int i = 0; i < 5; i++) {
        push_integer(L, (int64_t)values[i]);
        lua_setfield(L, -2, names[i]);
    }
    return 1;
}

void open_devices(lua_State *L) {
    static const luaL_Reg metamethods[] = {
        {"__gc", collect_device}, {"__tostring", device_name}, {0}};
    static const luaL_Reg functions[] = {{"device", get_device},
                                         {"new_device", new_device},
                                         {"set_default_device", set_default_device},
                                         {"memory_query", memory_query},
                                         {0}};
    luaL_setfuncs(L, functions, 0);
    push_new_class(L, DEVICE_CLASS, metamethods);
    luaL_newmetatable(L, DEVICES);
    luaL_newmetatable(L, ANCHORS);
    lua_pushliteral(L, "v");
    lua_setfield(L, -2, "__mode");
    lua_pushvalue(L, -1);
    lua_setmetatable(L, -2);
    lua_pop(L, 3);
}
