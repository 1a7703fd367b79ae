/* Gradients, and operations whose forward and backward are Lua functions. */
#include "module.h"

enum { MAX_TENSORS = 16 };

static const char gradient_options[] = " seed keep unconnected ";

/* Pushes the table of the custom calls that the device's tape may still run. */
static void push_pending(lua_State *L, device *d) {
    push_anchor(L, d);
    lua_rawgeti(L, -1, ANCHOR_PENDING);
    lua_replace(L, -2);
}

/* Pops its new value. */
static void set_pending(lua_State *L, device *d) {
    push_anchor(L, d);
    lua_insert(L, -2);
    lua_rawseti(L, -2, ANCHOR_PENDING);
    lua_pop(L, 1);
}

static void end_tape(lua_State *L, device *d) {
    check_status(L, d, rush_tape_end(d->ctx));
    if (d->callback_depth == 0) {
        lua_pushnil(L);
        set_pending(L, d);
    }
}

static int tape_end(lua_State *L) {
    take_arguments(L, 0, " device ");
    end_tape(L, device_option(L, 1));
    return 0;
}

/* Raises what a callback left on top of the stack, or else the library's error. */
static void check_after_callbacks(lua_State *L, device *d, lua_State *outer, rush_status status) {
    const bool raised = d->raised;
    d->running = outer;
    d->raised = false;
    if (raised)
        lua_error(L);
    check_status(L, d, status);
}

/* tape_gradients(result, sources, options) */
static int tape_gradients(lua_State *L) {
    take_arguments(L, 2, gradient_options);
    device *d = home_of(L, 1);
    luaL_checktype(L, 2, LUA_TTABLE);
    const bool seeded = push_option(L, 3, "seed") != LUA_TNIL;
    rush_gradients_options options = {.size = sizeof options};
    options.keep = flag_option(L, 3, "keep");
    push_option(L, 3, "unconnected");
    options.unconnected =
        luaL_checkoption(L, 5, "error", (const char *const[]){"error", "zeros", "none", NULL});
    const int count = (int)check_list(L, 2, "sources");
    /* The sources, the result, the seed, and then the gradients. */
    rush_tensor **held = lua_newuserdata(L, (2 * (size_t)count + 2) * sizeof(void *));
    lua_createtable(L, count, 0);
    for (int i = 1; i <= count; i++) {
        push_tensor(L, d);
        lua_rawseti(L, -2, i);
    }
    for (int i = 0; i < count; i++) {
        lua_rawgeti(L, 2, i + 1);
        held[i] = check_tensor(L, -1);
        lua_pop(L, 1);
    }
    held[count] = check_tensor(L, 1);
    held[count + 1] = seeded ? check_tensor(L, 4) : NULL;

    /* A callback may close any of them. */
    for (int i = 0; i < count + 2; i++)
        rush_tensor_retain(held[i]);
    lua_State *outer = d->running;
    d->running = L;
    rush_tensor **gradients = held + count + 2;
    const rush_status status =
        rush_tape_gradients(d->ctx, held[count], held[count + 1], count,
                            (const rush_tensor *const *)held, &options, gradients);
    for (int i = 0; i < count + 2; i++)
        rush_tensor_release(held[i]);
    check_after_callbacks(L, d, outer, status);
    for (int i = 0; i < count; i++) {
        lua_rawgeti(L, -1, i + 1);
        ((box *)lua_touserdata(L, -1))->handle = gradients[i];
        lua_pop(L, 1);
        if (!gradients[i]) {
            lua_pushboolean(L, false);
            lua_rawseti(L, -2, i + 1);
        }
    }
    for (int i = 0; i < count; i++)
        account(L, d, gradients[i]);
    return 1;
}

static int run_on_tape(lua_State *L) {
    for (int i = 1; i <= (int)lua_rawlen(L, 2); i++) {
        lua_rawgeti(L, 2, i);
        device *d = home_of(L, -1);
        check_status(L, d, rush_tape_watch(d->ctx, check_tensor(L, -1)));
        lua_pop(L, 1);
    }
    lua_pushcfunction(L, tape_gradients);
    lua_pushvalue(L, 1);
    lua_call(L, 0, 1);
    if (!luaL_testudata(L, -1, TENSOR_CLASS))
        luaL_error(L, "the function must return a tensor, got %s", luaL_typename(L, -1));
    lua_pushvalue(L, -1);
    lua_replace(L, 1);
    lua_pushvalue(L, 2);
    lua_pushvalue(L, 3);
    lua_call(L, 3, 1);
    lua_pushvalue(L, 1);
    return 2;
}

/* gradients(function, sources, options): the gradients and the result, on a tape of their own. */
static int gradients(lua_State *L) {
    take_arguments(L, 2, gradient_options);
    luaL_checktype(L, 2, LUA_TTABLE);
    lua_rawgeti(L, 2, 1);
    if (!luaL_testudata(L, -1, TENSOR_CLASS))
        luaL_error(L, "sources must be a list of tensors");
    device *d = home_of(L, -1);
    /* That source stays below the call, to keep the device alive. */
    lua_insert(L, 1);
    lua_pushcfunction(L, run_on_tape);
    lua_insert(L, 2);
    check_status(L, d, rush_tape_begin(d->ctx));
    const bool failed = lua_pcall(L, 3, 2, 0) != 0;
    if (rush_tape_is_open(d->ctx))
        end_tape(L, d);
    return failed ? lua_error(L) : 2;
}

/* One call of a custom operation. The pending table maps its address to {itself, the functions}. */
typedef struct custom {
    device *home;
    const rush_custom_call *call;
} custom;

static void push_borrowed(lua_State *L, device *d, const rush_tensor *const *tensors, int count,
                          bool as_list) {
    if (as_list)
        lua_createtable(L, count, 0);
    for (int i = 0; i < count; i++) {
        if (tensors[i])
            push_tensor(L, d)->handle = rush_tensor_retain(tensors[i]);
        else
            lua_pushboolean(L, false);
        if (as_list)
            lua_rawseti(L, -2, i + 1);
    }
}

static int run_callback(lua_State *L) {
    const custom *c = lua_touserdata(L, 1);
    const rush_custom_call *call = c->call;
    luaL_checkstack(L, 3 * MAX_TENSORS, NULL);
    push_pending(L, c->home);
    lua_pushvalue(L, 1);
    lua_rawget(L, -2);
    lua_rawgeti(L, -1, call->needed ? 3 : 2);
    const int first = lua_gettop(L), count = call->needed ? call->input_count : call->output_count;
    push_borrowed(L, c->home, call->inputs, call->input_count, call->needed);
    if (call->needed) {
        push_borrowed(L, c->home, call->outputs, call->output_count, true);
        push_borrowed(L, c->home, call->output_gradients, call->output_count, true);
    }
    lua_call(L, lua_gettop(L) - first, count);
    for (int i = 0; i < count; i++) {
        if (call->needed && (!call->needed[i] || !lua_toboolean(L, first + i)))
            continue;
        if (!luaL_testudata(L, first + i, TENSOR_CLASS))
            luaL_error(L, "result %d of a custom operation must be a tensor", i + 1);
        call->results[i] = rush_tensor_retain(check_tensor(L, first + i));
    }
    return 0;
}

/* Everything that can raise or yield runs protected, so nothing jumps across the library. */
static rush_status callback(void *user, rush_context *ctx, const rush_custom_call *call) {
    custom *c = user;
    device *d = c->home;
    lua_State *L = d->running;
    c->call = call;
    d->callback_depth++;
#if LUA_VERSION_NUM > 501
    lua_pushcfunction(L, run_callback);
    lua_pushlightuserdata(L, c);
    d->raised = lua_pcall(L, 1, 0, 0) != 0;
#else
    d->raised = lua_cpcall(L, run_callback, c) != 0;
#endif
    d->callback_depth--;
    return d->raised ? rush_context_fail(ctx, RUSH_OK, "a Lua function failed") : RUSH_OK;
}

/* The upvalues are forward, backward, the number of outputs and the name. */
static int apply_custom(lua_State *L) {
    const int count = lua_gettop(L), output_count = (int)lua_tonumber(L, lua_upvalueindex(3));
    device *d = home_of(L, 1);
    luaL_argcheck(L, count <= MAX_TENSORS, count, "too many inputs");
    rush_tensor *inputs[MAX_TENSORS], *outputs[MAX_TENSORS] = {0};
    box *boxes[MAX_TENSORS];
    for (int i = 0; i < output_count; i++)
        boxes[i] = push_tensor(L, d);
    push_pending(L, d);
    if (lua_isnil(L, -1)) {
        lua_newtable(L);
        set_pending(L, d);
        push_pending(L, d);
    }
    const int pending = lua_gettop(L);
    lua_createtable(L, 3, 0);
    custom *c = lua_newuserdata(L, sizeof *c);
    *c = (custom){d, NULL};
    lua_rawseti(L, -2, 1);
    for (int i = 1; i <= 2; i++) {
        lua_pushvalue(L, lua_upvalueindex(i));
        lua_rawseti(L, -2, i + 1);
    }
    for (int i = 0; i < count; i++)
        inputs[i] = check_tensor(L, i + 1);
    lua_pushlightuserdata(L, c);
    lua_pushvalue(L, -2);
    lua_rawset(L, pending);

    const rush_custom_operation operation = {
        .size = sizeof operation,
        .name = lua_tostring(L, lua_upvalueindex(4)),
        .forward = callback,
        .backward = lua_isnil(L, lua_upvalueindex(2)) ? NULL : callback,
        .user = c};
    for (int i = 0; i < count; i++)
        rush_tensor_retain(inputs[i]);
    lua_State *outer = d->running;
    d->running = L;
    const rush_status status = rush_custom_apply(
        d->ctx, &operation, count, (const rush_tensor *const *)inputs, output_count, outputs);
    for (int i = 0; i < count; i++)
        rush_tensor_release(inputs[i]);
    for (int i = 0; i < output_count; i++)
        boxes[i]->handle = outputs[i];
    if (!rush_tape_is_recording(d->ctx)) {
        lua_pushlightuserdata(L, c);
        lua_pushnil(L);
        lua_rawset(L, pending);
    }
    check_after_callbacks(L, d, outer, status);
    lua_settop(L, count + output_count);
    for (int i = 0; i < output_count; i++)
        account(L, d, boxes[i]->handle);
    return output_count;
}

static int new_custom(lua_State *L) {
    take_arguments(L, 0, " forward backward outputs name ");
    luaL_argcheck(L, push_option(L, 1, "forward") == LUA_TFUNCTION, 1,
                  "forward must be a function");
    const int backward = push_option(L, 1, "backward");
    luaL_argcheck(L, backward == LUA_TNIL || backward == LUA_TFUNCTION, 1,
                  "backward must be a function");
    const int64_t outputs =
        push_option(L, 1, "outputs") == LUA_TNIL ? 1 : check_integer(L, -1, "outputs");
    luaL_argcheck(L, outputs >= 1 && outputs <= MAX_TENSORS, 1, "outputs must be from 1 to 16");
    lua_pop(L, 1);
    push_integer(L, outputs);
    text_option(L, 1, "name", NULL);
    lua_pushcclosure(L, apply_custom, 4);
    return 1;
}

void open_tape(lua_State *L) {
    static const luaL_Reg functions[] = {
        {"tape_end", tape_end}, {"gradients", gradients}, {"custom_function", new_custom}, {0}};
    luaL_setfuncs(L, functions, 0);
    add_tensor_functions(L, (const luaL_Reg[]){{"tape_gradients", tape_gradients}, {0}});
}
