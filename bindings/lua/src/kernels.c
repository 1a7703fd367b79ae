/* Formula kernels and plugins. */
#include "module.h"

#define FORMULA_CLASS "rushlight.Formula"
#define PLUGIN_CLASS "rushlight.Plugin"

/* A call with tensors, then numbers, as its arguments. */
typedef struct kernel_call {
    device *home;
    const rush_tensor *inputs[RUSH_FORMULA_MAX_TENSORS];
    rush_scalar parameters[RUSH_FORMULA_MAX_CONSTANTS];
    rush_tensor *outputs[RUSH_FORMULA_MAX_TENSORS];
    box *boxes[RUSH_FORMULA_MAX_TENSORS];
} kernel_call;

_Static_assert(RUSH_PLUGIN_MAX_COUNT <= RUSH_FORMULA_MAX_TENSORS, "a plugin's call must fit");

static void prepare(lua_State *L, kernel_call *call, int first, int inputs, int parameters,
                    int outputs) {
    if (lua_gettop(L) != first - 1 + inputs + parameters)
        luaL_error(L, "the kernel takes %d tensors and then %d numbers", inputs, parameters);
    call->home = inputs ? home_of(L, first) : device_option(L, 0);
    for (int i = 0; i < parameters; i++)
        call->parameters[i] = check_scalar(L, first + inputs + i, "a parameter");
    for (int i = 0; i < outputs; i++)
        call->boxes[i] = push_tensor(L, call->home);
    for (int i = 0; i < inputs; i++)
        call->inputs[i] = check_tensor(L, first + i);
}

static int finish(lua_State *L, kernel_call *call, int outputs, rush_status status) {
    check_status(L, call->home, status);
    for (int i = 0; i < outputs; i++)
        call->boxes[i]->handle = call->outputs[i];
    for (int i = 0; i < outputs; i++)
        account(L, call->home, call->outputs[i]);
    return outputs;
}

static void release_formula(void *formula) {
    rush_formula_release(formula);
}

static int new_formula(lua_State *L) {
    take_arguments(L, 2, " parameters outputs ");
    const char *text = check_text(L, 1, "the text");
    const char *inputs = check_text(L, 2, "the inputs, such as \"x, y\",");
    const char *parameters = text_option(L, 3, "parameters", NULL);
    const char *outputs = text_option(L, 3, "outputs", "out");
    device *d = device_option(L, 0);
    box *b = push_box(L, FORMULA_CLASS, d, release_formula);
    check_status(
        L, d,
        rush_formula_new(d->ctx, text, inputs, parameters, outputs, (rush_formula **)&b->handle));
    return 1;
}

/* formula(inputs..., parameters...), or formula:into(destinations, inputs..., parameters...) */
static int run_formula(lua_State *L, bool into) {
    const rush_formula *formula = live_handle(L, 1, FORMULA_CLASS);
    const int inputs = rush_formula_input_count(formula),
              outputs = rush_formula_output_count(formula),
              parameters = rush_formula_parameter_count(formula);
    kernel_call call = {0};
    prepare(L, &call, 2 + into, inputs, parameters, into ? 0 : outputs);
    formula = live_handle(L, 1, FORMULA_CLASS);
    if (!into)
        return finish(L, &call, outputs,
                      rush_formula_apply(call.home->ctx, formula, inputs, call.inputs, parameters,
                                         call.parameters, outputs, call.outputs));
    luaL_argcheck(L, lua_istable(L, 2) && (int)check_list(L, 2, "destinations") == outputs, 2,
                  "a list with a tensor for each output expected");
    for (int i = 0; i < outputs; i++) {
        lua_rawgeti(L, 2, i + 1);
        call.outputs[i] = check_tensor(L, -1);
        lua_pop(L, 1);
    }
    return finish(L, &call, 0,
                  rush_formula_apply_into(call.home->ctx, formula, inputs, call.inputs, parameters,
                                          call.parameters, outputs, call.outputs));
}

static int apply_formula(lua_State *L) {
    return run_formula(L, false);
}

static int apply_formula_into(lua_State *L) {
    return run_formula(L, true);
}

static void release_plugin(void *plugin) {
    rush_plugin_release(plugin);
}

/* The upvalues are the plugin, which nothing else can reach, and its operation. */
static int call_plugin(lua_State *L) {
    const rush_plugin *plugin = live_handle(L, lua_upvalueindex(1), PLUGIN_CLASS);
    const rush_plugin_operation *op = lua_touserdata(L, lua_upvalueindex(2));
    kernel_call call = {0};
    prepare(L, &call, 1, op->input_count, op->parameter_count, op->output_count);
    return finish(L, &call, op->output_count,
                  rush_plugin_call(call.home->ctx, plugin, op->name, op->input_count, call.inputs,
                                   op->parameter_count, call.parameters, op->output_count,
                                   call.outputs));
}

static int load_plugin(lua_State *L) {
    take_arguments(L, 1, NULL);
    const char *path = check_text(L, 1, "the path");
    device *d = device_option(L, 0);
    box *b = push_box(L, PLUGIN_CLASS, d, release_plugin);
    check_status(L, d, rush_plugin_load(d->ctx, path, (rush_plugin **)&b->handle));
    lua_newtable(L);
    for (int32_t i = 0; i < rush_plugin_operation_count(b->handle); i++) {
        const rush_plugin_operation *op = rush_plugin_operation_at(b->handle, i);
        lua_pushvalue(L, -2);
        lua_pushlightuserdata(L, (void *)op);
        lua_pushcclosure(L, call_plugin, 2);
        lua_setfield(L, -2, op->name);
    }
    return 1;
}

void open_kernels(lua_State *L) {
    static const luaL_Reg functions[] = {
        {"formula", new_formula}, {"load_plugin", load_plugin}, {0}};
    luaL_setfuncs(L, functions, 0);
    define_box_class(L, FORMULA_CLASS, (const luaL_Reg[]){{"__call", apply_formula}, {0}});
    lua_pushcfunction(L, apply_formula_into);
    set_method(L, FORMULA_CLASS, "into");
    define_box_class(L, PLUGIN_CLASS, NULL);
}
