/* The SVD accumulator. Its methods come from dispatch.c. */
#include "module.h"

static void release_accumulator(void *accumulator) {
    rush_svd_accumulator_release(accumulator);
}

static int new_accumulator(lua_State *L) {
    rush_dtype dtype = RUSH_F32;
    device *d = read_placement(L, 2, &dtype);
    const int64_t columns = check_integer(L, 1, "columns");
    box *b = push_box(L, ACCUMULATOR_CLASS, d, release_accumulator);
    check_status(
        L, d,
        rush_svd_accumulator_new(d->ctx, dtype, columns, (rush_svd_accumulator **)&b->handle));
    return 1;
}

/* The upvalue is the table of methods. */
static int get_field(lua_State *L) {
    const char *name = check_text(L, 2, "a field");
    if (push_option(L, lua_upvalueindex(1), name) != LUA_TNIL)
        return 1;
    const rush_svd_accumulator *accumulator = live_handle(L, 1, ACCUMULATOR_CLASS);
    if (strcmp(name, "rows") == 0)
        push_integer(L, rush_svd_accumulator_rows(accumulator));
    else if (strcmp(name, "columns") == 0)
        push_integer(L, rush_svd_accumulator_columns(accumulator));
    else if (strcmp(name, "dtype") == 0)
        lua_pushstring(L, rush_dtype_name(rush_svd_accumulator_dtype(accumulator)));
    return 1;
}

void open_accumulators(lua_State *L) {
    lua_pushcfunction(L, new_accumulator);
    lua_setfield(L, -2, "svd_accumulator");
    define_box_class(L, ACCUMULATOR_CLASS, (const luaL_Reg[]){{"__index", get_field}, {0}});
}
