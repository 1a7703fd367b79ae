/* Calls most of the library's functions, from the descriptions that tools/generate writes. */
#include "module.h"

typedef union slot {
    void *pointer;
    int32_t int32;
    int64_t int64;
    size_t size;
    double real;
} slot;

enum { MAX_SLOTS = 16, MAX_PARAMETERS = 24, MAX_SIZES = 2 * RUSH_MAX_RANK };

/* The arguments of one call. A parameter's `place` is an offset in this. */
typedef struct frame {
    slot slots[MAX_SLOTS];
    slot options[32];
} frame;

#define SLOT(index) (sizeof(slot) * (index))
#define FIELD(type, name) (offsetof(frame, options) + offsetof(type, name))

typedef enum kind {
    TENSOR,
    TENSORS,
    ACCUMULATOR,
    RESULT,
    SCALAR,
    SIZES,
    AXES,
    GENERATOR,
    OPTIONS,
    STRING,
    INT32,
    INT64,
    SIZE,
    REAL,
    FLAG,
    AXIS,
    POSITION,
    PAIR,
    CHOICE
} kind;

enum {
    OPTIONAL = 1,
    /* Given only in the table of options. */
    NAMED = 2,
    /* A tensor of positions, which count from 1 in Lua. */
    INDICES = 4,
    /* An option that is flagged at `other` if it is given, or has a `fallback`. */
    ANNOUNCED = 8,
    /* A scalar that is `fallback` when absent, not NULL. */
    DEFAULTED = 16,
    /* A bound that Lua includes and C does not. */
    INCLUSIVE = 32,
    /* A result that cannot be left out. */
    ALWAYS = 64
};

typedef struct choice {
    const char *name;
    int32_t value;
} choice;

typedef struct parameter {
    const char *name;
    kind kind;
    uint16_t place, traits;
    /* The place of a list's length or of a pair's second half; or the size of the options. */
    uint16_t other;
    double fallback;
    const choice *choices;
} parameter;

typedef void (*any_function)(void);

typedef struct operation {
    const char *name;
    any_function function;
    rush_status (*call)(any_function function, rush_context *ctx, slot *arguments);
    const parameter *parameters;
    /* Not 0 if an operand may be a number. */
    rush_binary_operation binary;
    /* It writes to an argument, so after a failure it may be partly done. */
    bool in_place;
} operation;

#include "operations.inc"

static int32_t check_choice(lua_State *L, int at, const char *name, const choice *choices) {
    const char *given = lua_type(L, at) == LUA_TSTRING ? lua_tostring(L, at) : "";
    for (const choice *c = choices; c->name; c++)
        if (strcmp(c->name, given) == 0)
            return c->value;
    lua_pushstring(L, choices->name);
    for (const choice *c = choices + 1; c->name; c++) {
        lua_pushfstring(L, ", %s", c->name);
        lua_concat(L, 2);
    }
    return luaL_error(L, "%s must be one of the strings %s", name, lua_tostring(L, -1));
}

rush_dtype check_dtype(lua_State *L, int at) {
    return check_choice(L, at, "dtype", rush_dtype_choices);
}

int32_t check_file_format(lua_State *L, int at) {
    return check_choice(L, at, "format", rush_file_format_choices);
}

/* A plain table with a key that is text, and so no list; nor a complex number. */
static bool is_options(lua_State *L, int at) {
    if (!lua_istable(L, at))
        return false;
    for (lua_pushnil(L); lua_next(L, at); lua_pop(L, 1))
        if (lua_type(L, -2) == LUA_TSTRING && strcmp(lua_tostring(L, -2), "re") != 0 &&
            strcmp(lua_tostring(L, -2), "im") != 0) {
            lua_pop(L, 2);
            return true;
        }
    return false;
}

/* Needed arguments go by position, so that the library's names for them are not part of Lua's API.
 */
static bool has_name(const parameter *p) {
    return p->traits & OPTIONAL && !(p->traits & ALWAYS);
}

static bool takes_list(const parameter *p) {
    return p->kind == SIZES || p->kind == AXES || p->kind == TENSORS || p->kind == TENSOR;
}

static void check_names(lua_State *L, const operation *op, int options) {
    bool has_tensor = false;
    for (const parameter *p = op->parameters; p->name; p++)
        has_tensor |= p->kind <= ACCUMULATOR;
    for (lua_pushnil(L); lua_next(L, options); lua_pop(L, 1)) {
        const char *key = lua_type(L, -2) == LUA_TSTRING ? lua_tostring(L, -2) : "?";
        const parameter *p = op->parameters;
        while (p->name && !(has_name(p) && strcmp(p->name, key) == 0))
            p++;
        if (!p->name && (has_tensor || strcmp(key, "device") != 0))
            luaL_error(L, "%s has no option '%s'", op->name, key);
    }
}

/* Pushes one value for each parameter, and gives the index of the table of options, or 0. */
static int push_arguments(lua_State *L, const operation *op) {
    int given = lua_gettop(L), next = 1, positional = 0;
    for (const parameter *p = op->parameters; p->name; p++)
        positional += !(p->traits & NAMED);
    int options = given && is_options(L, given) ? given-- : 0;
    if (options) {
        check_names(L, op, options);
    } else if (given && lua_istable(L, given) && has_only_positions(L, given, 0)) {
        /* A final empty table is a list only where one is needed. */
        const parameter *due = given > positional ? NULL : &op->parameters[given - 1];
        if (!due || due->traits & OPTIONAL || !takes_list(due))
            options = given--;
    }
    while (given > positional && lua_isnil(L, given))
        given--;
    if (given > positional)
        luaL_error(L, "%s takes at most %d arguments and a table of options", op->name, positional);
    luaL_checkstack(L, 3 * MAX_PARAMETERS, NULL);
    for (const parameter *p = op->parameters; p->name; p++, next++) {
        if (next > given || lua_isnil(L, next)) {
            push_option(L, options, p->name);
        } else {
            if (push_option(L, options, p->name) != LUA_TNIL)
                luaL_error(L, "%s was given %s twice", op->name, p->name);
            lua_pop(L, 1);
            lua_pushvalue(L, next);
        }
        if (lua_isnil(L, -1) && !(p->traits & OPTIONAL) && p->kind != OPTIONS)
            luaL_error(L, "%s needs the argument %s", op->name, p->name);
    }
    return options;
}

/* That of the first tensor, else the option `device`, else the default. */
static device *choose_device(lua_State *L, const operation *op, int first, int options) {
    for (const parameter *p = op->parameters; p->name; p++, first++) {
        if (p->kind == TENSORS && lua_istable(L, first))
            lua_rawgeti(L, first, 1);
        else
            lua_pushvalue(L, first);
        const box *b =
            luaL_testudata(L, -1, p->kind == ACCUMULATOR ? ACCUMULATOR_CLASS : TENSOR_CLASS);
        lua_pop(L, 1);
        if (b)
            return b->home;
    }
    return device_option(L, options);
}

/* What a slot may point to. */
typedef union storage {
    rush_scalar scalar;
    int64_t sizes[MAX_SIZES];
    int32_t axes[RUSH_MAX_RANK];
} storage;

static void put(frame *f, size_t place, const void *value, size_t bytes) {
    memcpy((char *)f + place, value, bytes);
}

static int32_t read_axes(lua_State *L, int at, const char *name, int32_t *axes) {
    int64_t sizes[RUSH_MAX_RANK];
    const int32_t count = check_sizes(L, at, name, sizes, RUSH_MAX_RANK);
    for (int32_t i = 0; i < count; i++) {
        push_integer(L, sizes[i]);
        axes[i] = check_axis(L, -1, name);
        lua_pop(L, 1);
    }
    return count;
}

/* Reads all but the handles, which fetch_handles() reads once nothing more will allocate. */
static void read_argument(lua_State *L, const parameter *p, int at, device *d, frame *f,
                          storage *room) {
    const bool absent = lua_isnil(L, at);
    slot value = {0};
    size_t bytes = sizeof(void *);
    int32_t count = 0;
    switch (p->kind) {
    case TENSOR:
        if (!absent && p->traits & INDICES) {
            push_indices(L, at, d, strcmp(p->name, "pivots") == 0);
            lua_replace(L, at);
        }
        return;
    case ACCUMULATOR:
        return;
    case TENSORS:
        if (absent)
            return;
        if (!lua_istable(L, at))
            luaL_error(L, "%s must be a list of tensors", p->name);
        count = (int32_t)check_list(L, at, p->name);
        if (f->slots[p->other / sizeof(slot)].size &&
            f->slots[p->other / sizeof(slot)].int32 != count)
            luaL_error(L, "%s differs in length from the list before it", p->name);
        if (!count)
            luaL_error(L, "%s is empty", p->name);
        put(f, p->other, &count, sizeof count);
        value.pointer = lua_newuserdata(L, (size_t)count * sizeof(void *));
        break;
    case RESULT:
        if (absent ? p->fallback != 0 : check_flag(L, at, p->name))
            value.pointer = TENSOR_OUT(push_tensor(L, d));
        else
            lua_pushnil(L);
        lua_replace(L, at);
        break;
    case SCALAR:
        room->scalar = absent ? (rush_scalar){.real = p->fallback} : check_scalar(L, at, p->name);
        value.pointer = absent && !(p->traits & DEFAULTED) ? NULL : room;
        break;
    case SIZES:
    case AXES:
        if (absent)
            return;
        count = p->kind == AXES ? read_axes(L, at, p->name, room->axes)
                                : check_sizes(L, at, p->name, room->sizes, MAX_SIZES);
        put(f, p->other, &count, sizeof count);
        value.pointer = room;
        break;
    case GENERATOR:
        if (absent) {
            lua_getfield(L, LUA_REGISTRYINDEX, DEFAULT_GENERATOR);
            lua_replace(L, at);
        }
        if (!(value.pointer = luaL_testudata(L, at, GENERATOR_CLASS)))
            luaL_error(L, "generator must come from rushlight.generator");
        break;
    case OPTIONS:
        f->options[0].size = p->other;
        value.pointer = f->options;
        break;
    case STRING:
        value.pointer = absent ? NULL : (void *)check_text(L, at, p->name);
        break;
    case REAL:
        if (!absent && lua_type(L, at) != LUA_TNUMBER)
            luaL_error(L, "%s must be a number, got %s", p->name, luaL_typename(L, at));
        value.real = absent ? p->fallback : lua_tonumber(L, at);
        bytes = sizeof(double);
        break;
    case PAIR:
        if (absent)
            return;
        count = check_sizes(L, at, p->name, room->sizes, 2);
        if (!count)
            luaL_error(L, "%s must be a number or {height, width}", p->name);
        put(f, p->other, &room->sizes[count - 1], bytes = sizeof(int64_t));
        value.int64 = room->sizes[0];
        break;
    case POSITION:
    case INT64:
        value.int64 = absent                ? (int64_t)p->fallback
                      : p->kind == POSITION ? check_position(L, at, p->name)
                                            : check_integer(L, at, p->name);
        value.int64 += p->traits & INCLUSIVE && value.int64 < INT64_MAX;
        bytes = sizeof(int64_t);
        break;
    case SIZE:
    case INT32: {
        const int64_t wide = absent ? (int64_t)p->fallback : check_integer(L, at, p->name);
        if (wide < 0 || wide > (p->kind == SIZE ? PTRDIFF_MAX : INT32_MAX))
            luaL_error(L, "%s is out of range", p->name);
        value = p->kind == SIZE ? (slot){.size = (size_t)wide} : (slot){.int32 = (int32_t)wide};
        bytes = p->kind == SIZE ? sizeof(size_t) : sizeof(int32_t);
        break;
    }
    case FLAG:
    case AXIS:
    case CHOICE:
        value.int32 = absent            ? (int32_t)p->fallback
                      : p->kind == FLAG ? check_flag(L, at, p->name)
                      : p->kind == AXIS ? check_axis(L, at, p->name)
                                        : check_choice(L, at, p->name, p->choices);
        bytes = sizeof(int32_t);
        break;
    }
    put(f, p->place, &value, bytes);
    if ((!absent || p->fallback != 0) && p->traits & ANNOUNCED)
        put(f, p->other, &(int32_t){1}, sizeof(int32_t));
}

static void *named_handle(lua_State *L, int at, const char *name, const char *class) {
    if (!luaL_testudata(L, at, class))
        luaL_error(L, "%s must be a %s, got %s", name, class, luaL_typename(L, at));
    return live_handle(L, at, class);
}

static void fetch_handles(lua_State *L, const operation *op, int at, frame *f) {
    for (const parameter *p = op->parameters; p->name; p++, at++) {
        if (p->kind > ACCUMULATOR || lua_isnil(L, at))
            continue;
        slot *s = &f->slots[p->place / sizeof(slot)];
        if (p->kind != TENSORS)
            s->pointer =
                named_handle(L, at, p->name, p->kind == TENSOR ? TENSOR_CLASS : ACCUMULATOR_CLASS);
        for (int i = 0; p->kind == TENSORS && i < f->slots[p->other / sizeof(slot)].int32; i++) {
            lua_rawgeti(L, at, i + 1);
            ((void **)s->pointer)[i] =
                lua_toboolean(L, -1) ? named_handle(L, -1, p->name, TENSOR_CLASS) : NULL;
            lua_pop(L, 1);
        }
    }
}

static int push_results(lua_State *L, const operation *op, int at, device *d) {
    int count = 0;
    for (const parameter *p = op->parameters; p->name; p++, at++) {
        if (p->kind != RESULT || (lua_isnil(L, at) && p->fallback == 0))
            continue;
        box *b = lua_touserdata(L, at);
        if (b && p->traits & INDICES) {
            rush_tensor *shifted;
            check_status(
                L, d, rush_add_scalar(d->ctx, b->handle, &(rush_scalar){.integer = 1}, &shifted));
            close_box(b);
            b->handle = shifted;
        }
        if (b)
            account(L, d, b->handle);
        lua_pushvalue(L, at);
        count++;
    }
    return count;
}

static int call_with_number(lua_State *L, const operation *op, int tensor) {
    const rush_scalar number = check_scalar(L, 3 - tensor, "an operand");
    device *d = home_of(L, tensor);
    box *b = push_tensor(L, d);
    rush_status status;
    int tries = 0;
    do
        status = (tensor == 1 ? rush_apply_scalar_right : rush_apply_scalar_left)(
            d->ctx, check_tensor(L, tensor), op->binary, &number, TENSOR_OUT(b));
    while (!tries++ && made_room(L, status));
    check_status(L, d, status);
    account(L, d, b->handle);
    return 1;
}

static int call_operation(lua_State *L) {
    const operation *op = lua_touserdata(L, lua_upvalueindex(1));
    if (op->binary && lua_gettop(L) == 2 && lua_isuserdata(L, 1) != lua_isuserdata(L, 2))
        return call_with_number(L, op, lua_isuserdata(L, 1) ? 1 : 2);
    const int first = lua_gettop(L) + 1, options = push_arguments(L, op);
    device *d = choose_device(L, op, first, options);
    frame f = {0};
    storage rooms[MAX_PARAMETERS];
    for (int i = 0; op->parameters[i].name; i++)
        read_argument(L, &op->parameters[i], first + i, d, &f, &rooms[i]);
    rush_status status;
    int tries = 0;
    do {
        fetch_handles(L, op, first, &f);
        status = op->call(op->function, d->ctx, f.slots);
    } while (!tries++ && !op->in_place && made_room(L, status));
    check_status(L, d, status);
    return push_results(L, op, first, d);
}

void open_operations(lua_State *L) {
    for (const operation *op = operations; op->name; op++) {
        lua_pushlightuserdata(L, (void *)op);
        lua_pushcclosure(L, call_operation, 1);
        const kind first = op->parameters->name ? op->parameters->kind : OPTIONS;
        if (first == ACCUMULATOR) {
            set_method(L, ACCUMULATOR_CLASS, op->name + strlen("svd_accumulator_"));
            continue;
        }
        if (first == TENSOR) {
            lua_pushvalue(L, -1);
            set_method(L, TENSOR_CLASS, op->name);
        }
        lua_setfield(L, -2, op->name);
    }
}
