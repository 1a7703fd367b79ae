/* Loading and saving tables of named tensors. */
#include <stdlib.h>

#include "module.h"

#define DICT_CLASS "rushlight.Dict"

static void release_dict(void *dict) {
    rush_dict_release(dict);
}

static int load_from(lua_State *L, bool memory) {
    take_arguments(L, 1, " device prefix skip_unsupported metadata ");
    const bool with_metadata = flag_option(L, 2, "metadata");
    const char *source = memory ? luaL_checkstring(L, 1) : check_text(L, 1, "the path");
    rush_load_options options = {.size = sizeof options,
                                 .prefix = text_option(L, 2, "prefix", NULL)};
    options.skip_unsupported = flag_option(L, 2, "skip_unsupported");
    device *d = device_option(L, 2);
    box *b = push_box(L, DICT_CLASS, d, release_dict);
    rush_dict **dict = (rush_dict **)&b->handle;
    check_status(L, d,
                 memory ? rush_load_memory(d->ctx, source, lua_rawlen(L, 1), &options, dict)
                        : rush_load(d->ctx, source, &options, dict));
    lua_newtable(L);
    for (int64_t i = 0; i < rush_dict_count(*dict); i++) {
        box *t = push_tensor(L, d);
        t->handle = rush_tensor_retain(rush_dict_tensor(*dict, i));
        account(L, d, t->handle);
        lua_setfield(L, -2, rush_dict_name(*dict, i));
    }
    /* Only on request: in dict_copy(model, load(path)) it would be taken for the options. */
    if (with_metadata)
        lua_newtable(L);
    for (int64_t i = 0; with_metadata && i < rush_dict_metadata_count(*dict); i++) {
        const char *key = rush_dict_metadata_key(*dict, i);
        lua_pushstring(L, rush_dict_metadata(*dict, key));
        lua_setfield(L, -2, key);
    }
    close_box(b);
    return 1 + with_metadata;
}

static int load(lua_State *L) {
    return load_from(L, false);
}

static int load_bytes(lua_State *L) {
    return load_from(L, true);
}

static int compare_keys(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* The table's keys in order and then NULL, since lua_next's order changes from run to run. Pushes
 * two values, which keep them alive. */
static const char **push_sorted_keys(lua_State *L, int table, const char *what) {
    int count = 0;
    lua_newtable(L);
    for (lua_pushnil(L); lua_next(L, table);) {
        lua_pop(L, 1);
        check_text(L, -1, what);
        lua_pushvalue(L, -1);
        lua_rawseti(L, -3, ++count);
    }
    const char **keys = lua_newuserdata(L, ((size_t)count + 1) * sizeof *keys);
    for (int i = 0; i < count; i++) {
        lua_rawgeti(L, -2, i + 1);
        keys[i] = lua_tostring(L, -1);
        lua_pop(L, 1);
    }
    qsort(keys, (size_t)count, sizeof *keys, compare_keys);
    keys[count] = NULL;
    return keys;
}

/* Pushes a dict of the table's tensors, at home where they are. */
static box *push_dict(lua_State *L, int table) {
    luaL_checktype(L, table, LUA_TTABLE);
    box *b = push_box(L, DICT_CLASS, device_option(L, 0), release_dict);
    check_status(L, b->home, rush_dict_new(b->home->ctx, (rush_dict **)&b->handle));
    for (const char **key = push_sorted_keys(L, table, "the name of a tensor"); *key; key++) {
        const char *name = *key;
        push_option(L, table, name);
        if (!luaL_testudata(L, -1, TENSOR_CLASS))
            luaL_error(L, "'%s' is a %s, not a tensor", name, luaL_typename(L, -1));
        b->home = home_of(L, -1);
        check_status(L, b->home, rush_dict_set(b->home->ctx, b->handle, name, check_tensor(L, -1)));
        lua_pop(L, 1);
    }
    lua_pop(L, 2);
    return b;
}

/* The tensors are the first argument, and the options follow the argument `at`. */
static box *push_saved(lua_State *L, int at, rush_save_options *options) {
    take_arguments(L, at, " format compress metadata ");
    *options = (rush_save_options){.size = sizeof *options,
                                   .compress = flag_option(L, at + 1, "compress")};
    if (push_option(L, at + 1, "format") != LUA_TNIL)
        options->format = check_file_format(L, -1);
    box *b = push_dict(L, 1);
    if (push_option(L, at + 1, "metadata") == LUA_TNIL)
        return b;
    luaL_argcheck(L, lua_istable(L, -1), at + 1, "metadata must be a table");
    const int metadata = lua_gettop(L);
    for (const char **key = push_sorted_keys(L, metadata, "a key of metadata"); *key; key++) {
        push_option(L, metadata, *key);
        const char *value = check_text(L, -1, "metadata");
        check_status(L, b->home, rush_dict_set_metadata(b->home->ctx, b->handle, *key, value));
        lua_pop(L, 1);
    }
    return b;
}

static int save(lua_State *L) {
    rush_save_options options;
    box *b = push_saved(L, 2, &options);
    const char *path = check_text(L, 2, "the path");
    check_status(L, b->home, rush_save(b->home->ctx, b->handle, path, &options));
    close_box(b);
    return 0;
}

static int save_bytes(lua_State *L) {
    rush_save_options options;
    box *b = push_saved(L, 1, &options);
    size_t bytes;
    check_status(L, b->home, rush_save_memory(b->home->ctx, b->handle, &options, NULL, 0, &bytes));
    char *data = lua_newuserdata(L, bytes);
    check_status(L, b->home,
                 rush_save_memory(b->home->ctx, b->handle, &options, data, bytes, &bytes));
    close_box(b);
    lua_pushlstring(L, data, bytes);
    return 1;
}

static int dict_copy(lua_State *L) {
    take_arguments(L, 2, " prefix allow_missing allow_unexpected cast ");
    rush_dict_copy_options options = {.size = sizeof options,
                                      .prefix = text_option(L, 3, "prefix", NULL)};
    options.allow_missing = flag_option(L, 3, "allow_missing");
    options.allow_unexpected = flag_option(L, 3, "allow_unexpected");
    options.cast = flag_option(L, 3, "cast");
    box *to = push_dict(L, 1), *from = push_dict(L, 2);
    check_status(L, to->home, rush_dict_copy(to->home->ctx, to->handle, from->handle, &options));
    close_box(to);
    close_box(from);
    return 0;
}

void open_files(lua_State *L) {
    static const luaL_Reg functions[] = {{"load", load},           {"load_bytes", load_bytes},
                                         {"save", save},           {"save_bytes", save_bytes},
                                         {"dict_copy", dict_copy}, {0}};
    luaL_setfuncs(L, functions, 0);
    define_box_class(L, DICT_CLASS, NULL);
}
