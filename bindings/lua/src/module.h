/* What the files of the Lua module share.
 *
 * Any Lua call that allocates may raise an error, or run a finalizer that closes a tensor. So each
 * function first pushes an empty box for everything that it will own, then fetches the pointers of
 * its arguments, and then calls the library, which writes straight into the boxes. */
#ifndef RUSH_LUA_MODULE_H
#define RUSH_LUA_MODULE_H

#ifdef _WIN32
/* Calls go through the pointers in host.c. */
#define LUA_BUILD_AS_DLL
#endif
#include <lauxlib.h>
#include <lua.h>
#include <rushlight/rushlight.h>
#include <stdbool.h>
#include <string.h>

#if LUA_VERSION_NUM == 501
#define lua_rawlen lua_objlen
#define lua_setuservalue lua_setfenv
#elif LUA_VERSION_NUM != 504
#error "The module is for Lua 5.4 and LuaJIT 2.1."
#endif

#define TENSOR_CLASS "rushlight.Tensor"
#define DEVICE_CLASS "rushlight.Device"
#define GENERATOR_CLASS "rushlight.Generator"
#define ACCUMULATOR_CLASS "rushlight.SvdAccumulator"
#define DEFAULT_GENERATOR "rushlight.default_generator"

/* What a position of 0 becomes, so that the library finds it out of range. */
#define POSITION_ZERO INT64_MIN

/* A context. Its userdata and each of its boxes refer to one table, its anchor, so it lives as long
 * as any of them. */
typedef struct device {
    rush_context *ctx;
    /* The thread on which callbacks run, how many are running, and whether one left an error. */
    lua_State *running;
    int callback_depth;
    bool raised;
    /* For pacing the collector: see account(). */
    size_t unreported, last_live, collect_above;
} device;

/* An anchor holds the device, and the custom calls that its tape may still run. */
enum { ANCHOR_DEVICE = 1, ANCHOR_PENDING };

/* A userdata that owns one of the library's handles, or NULL. */
typedef struct box {
    void *handle;
    void (*release)(void *handle);
    device *home;
} box;

#define TENSOR_OUT(b) ((rush_tensor **)&(b)->handle)

/* objects.c */
void push_methods(lua_State *L, const char *class);
void set_method(lua_State *L, const char *class, const char *name);
void add_tensor_functions(lua_State *L, const luaL_Reg *functions);
void push_new_class(lua_State *L, const char *class, const luaL_Reg *metamethods);
void define_box_class(lua_State *L, const char *class, const luaL_Reg *metamethods);
box *push_box(lua_State *L, const char *class, device *home, void (*release)(void *));
box *push_tensor(lua_State *L, device *home);
void close_box(box *b);
void *live_handle(lua_State *L, int at, const char *class);
device *home_of(lua_State *L, int at);
rush_tensor *check_tensor(lua_State *L, int at);
void check_status(lua_State *L, device *d, rush_status status);

/* collector.c */
bool made_room(lua_State *L, rush_status status);
void account(lua_State *L, device *d, const rush_tensor *made);

/* arguments.c */
void take_arguments(lua_State *L, int count, const char *options);
int64_t check_integer(lua_State *L, int at, const char *name);
rush_scalar check_scalar(lua_State *L, int at, const char *name);
bool has_only_positions(lua_State *L, int at, size_t most);
size_t check_list(lua_State *L, int at, const char *name);
int32_t check_sizes(lua_State *L, int at, const char *name, int64_t *sizes, int32_t capacity);
const char *check_text(lua_State *L, int at, const char *name);
bool check_flag(lua_State *L, int at, const char *name);
int push_option(lua_State *L, int options, const char *name);
const char *text_option(lua_State *L, int options, const char *name, const char *fallback);
bool flag_option(lua_State *L, int options, const char *name);
int64_t integer_option(lua_State *L, int options, const char *name, int64_t least, int64_t most);

/* positions.c */
int64_t check_position(lua_State *L, int at, const char *name);
int32_t check_axis(lua_State *L, int at, const char *name);
void push_indices(lua_State *L, int at, device *d, bool pivots);
void count_from_one(const char *from, char *to, size_t capacity);

/* device.c */
device *check_device(lua_State *L, int at);
device *device_option(lua_State *L, int options);
void push_anchor(lua_State *L, device *d);
void push_device(lua_State *L, device *d);

/* dispatch.c */
rush_dtype check_dtype(lua_State *L, int at);
int32_t check_file_format(lua_State *L, int at);

/* convert.c */
void push_integer(lua_State *L, int64_t value);
void push_scalar(lua_State *L, rush_dtype dtype, const rush_scalar *value);
device *read_placement(lua_State *L, int at, rush_dtype *dtype);
box *push_from_table(lua_State *L, int at, device *d, rush_dtype dtype);

/* Each adds its functions to the module's table, which is on top of the stack. */
void open_devices(lua_State *L);
void open_operations(lua_State *L);
void open_conversions(lua_State *L);
void open_tensors(lua_State *L);
void open_tape(lua_State *L);
void open_kernels(lua_State *L);
void open_accumulators(lua_State *L);
void open_files(lua_State *L);
void open_generators(lua_State *L);

/* host.c: whether the process has every Lua function that the module calls. `caller` is an address
 * in the code that opened the module. */
bool find_host_functions(const void *caller);

#endif
