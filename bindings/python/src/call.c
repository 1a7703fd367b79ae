/* Calls any C function by its description in api.def. */
#include "native.h"

/* Memory that lasts for one call. It may pin an object, so that no other thread can free what the
 * C function is reading. */
typedef struct block {
    struct block *next;
    PyObject *held;
    Py_buffer view;
    max_align_t data[];
} block;

typedef struct call {
    block *blocks;
    context_object *given[2];
    /* Of the tensors and handles among the arguments. */
    context_object *implied;
    /* The length of the current lists; -1 before the first. */
    Py_ssize_t count;
    slot *count_slot;
    slot arguments[MAX_PARAMETERS];
    PyObject *objects[MAX_PARAMETERS];
    union {
        slot value;
        rush_scalar scalar;
    } outputs[MAX_PARAMETERS];
    /* The parameters that give the results, in the order that they were asked for. */
    int wanted[MAX_PARAMETERS];
    int wanted_count;
} call;

/* Zeroed. It takes over `held`, even if it fails. */
static void *allocate(call *c, size_t bytes, PyObject *held) {
    block *b = PyMem_Calloc(1, sizeof *b + bytes);
    if (!b) {
        Py_XDECREF(held);
        return PyErr_NoMemory();
    }
    b->next = c->blocks;
    b->held = held;
    c->blocks = b;
    return b->data;
}

static bool refuse(const variable *v, const char *expected, PyObject *object) {
    PyErr_Format(PyExc_TypeError, "%s must be %s, not %R", v->name, expected, Py_TYPE(object));
    return false;
}

static size_t size_of(const variable *v) {
    switch (v->kind) {
    case K_I32:
    case K_U32:
    case K_DTYPE:
        return 4;
    case K_I64:
    case K_U64:
    case K_F64:
        return 8;
    case K_NUMBER:
        return sizeof(rush_scalar);
    case K_STRUCT:
        return v->type->size;
    default:
        return sizeof(void *);
    }
}

static bool read_integer(const variable *v, PyObject *object, slot *value) {
    PyObject *index = PyNumber_Index(object);
    if (!index)
        return false;
    const size_t size = size_of(v);
    bool fits;
    if (v->kind == K_I32 || v->kind == K_I64) {
        const int64_t whole = PyLong_AsLongLong(index);
        fits = size == 8 || (whole >= INT32_MIN && whole <= INT32_MAX);
        *value = size == 8 ? (slot){.i64 = whole} : (slot){.i32 = (int32_t)whole};
    } else {
        const uint64_t whole = PyLong_AsUnsignedLongLong(index);
        fits = size == 8 || whole <= UINT32_MAX;
        *value = size == 8 ? (slot){.u64 = whole} : (slot){.u32 = (uint32_t)whole};
    }
    Py_DECREF(index);
    if (fits && !PyErr_Occurred())
        return true;
    PyErr_Clear();
    PyErr_Format(PyExc_OverflowError, "%s is %R, which is out of range", v->name, object);
    return false;
}

/* A number has no gradient, so a tensor that is being differentiated must not pass for one. */
static bool check_constant(const variable *v, PyObject *object) {
    if (!PyObject_TypeCheck(object, tensor_base_type))
        return true;
    const handle_object *t = (handle_object *)object;
    if (!t->context->has_tape)
        return true;
    section s;
    enter_section(&s, t->context, NULL);
    const bool tracked =
        rush_tape_is_recording(t->context->ctx) && rush_tape_tracks(t->context->ctx, t->handle);
    leave_section(&s, RUSH_OK);
    if (tracked)
        PyErr_Format(PyExc_TypeError,
                     "%s takes a number, so a tensor that the tape tracks would lose its gradient: "
                     "use operations on tensors, or see detach",
                     v->name);
    return !tracked;
}

static bool read_number(PyObject *object, rush_scalar *scalar) {
    if (PyLong_Check(object)) {
        int overflow;
        scalar->integer = PyLong_AsLongLongAndOverflow(object, &overflow);
        if (overflow) {
            /* The real part takes the upper bits, so that any u64 is exact. */
            scalar->integer = (int64_t)(PyLong_AsUnsignedLongLongMask(object) & 2047);
            PyObject *low = PyLong_FromLongLong(scalar->integer);
            PyObject *high = low ? PyNumber_Subtract(object, low) : NULL;
            scalar->real = high ? PyLong_AsDouble(high) : 0;
            Py_XDECREF(low);
            Py_XDECREF(high);
        }
    } else if (PyComplex_Check(object)) {
        scalar->real = PyComplex_RealAsDouble(object);
        scalar->imag = PyComplex_ImagAsDouble(object);
    } else if (!PyFloat_Check(object) && PyObject_HasAttrString(object, "item")) {
        /* NumPy's numbers, and tensors of one element. */
        PyObject *item = PyObject_CallMethod(object, "item", NULL);
        if (item && PyObject_HasAttrString(item, "item"))
            scalar->real = PyFloat_AsDouble(item);
        else if (item)
            read_number(item, scalar);
        Py_XDECREF(item);
    } else {
        scalar->real = PyFloat_AsDouble(object);
    }
    return !PyErr_Occurred();
}

static bool read_text(const variable *v, PyObject *object, slot *value) {
    Py_ssize_t length = PyBytes_Check(object) ? PyBytes_Size(object) : 0;
    if (PyBytes_Check(object))
        value->pointer = PyBytes_AsString(object);
    else if (PyUnicode_Check(object))
        value->pointer = (void *)PyUnicode_AsUTF8AndSize(object, &length);
    else
        return object == Py_None || refuse(v, "a str", object);
    if (value->pointer && strlen(value->pointer) != (size_t)length)
        PyErr_Format(PyExc_ValueError, "%s holds a null character", v->name);
    return !PyErr_Occurred();
}

/* A tape must see the call, whichever operand it tracks. */
static void imply_context(call *c, PyObject *object) {
    context_object *context = ((handle_object *)object)->context;
    if (!c->implied || (context->has_tape && !c->implied->has_tape))
        c->implied = context;
}

static bool store(call *c, const variable *v, PyObject *object, void *target);

static bool store_struct(call *c, const variable *v, PyObject *object, char *target) {
    if (!PyDict_Check(object))
        return refuse(v, "a dict", object);
    if (v->type->starts_with_size)
        memcpy(target, &v->type->size, sizeof(size_t));
    for (const variable *field = v->type->fields; field->name; field++) {
        PyObject *item = PyDict_GetItemString(object, field->name);
        if (!item)
            continue;
        if (!allocate(c, 0, Py_NewRef(item)) || !store(c, field, item, target + field->offset))
            return false;
        if (field->role == BUFFER)
            memcpy(target + field[1].offset, &c->blocks->view.len, sizeof(size_t));
    }
    return true;
}

static bool read_value(call *c, const variable *v, PyObject *object, slot *value) {
    switch (v->kind) {
    case K_F64:
        value->f64 = PyFloat_AsDouble(object);
        return !PyErr_Occurred();
    case K_DTYPE: {
        PyObject *code = PyObject_GetAttrString(object, "_value_");
        const bool valid = code && read_integer(v, code, value);
        Py_XDECREF(code);
        return valid || refuse(v, "one of rushlight's, such as rushlight.float32", object);
    }
    case K_TEXT:
        return read_text(v, object, value);
    case K_SCALAR:
        return object == Py_None || ((value->pointer = allocate(c, sizeof(rush_scalar), NULL)) &&
                                     read_number(object, value->pointer));
    case K_RECORD:
        return (value->pointer = allocate(c, v->type->size, NULL)) &&
               store_struct(c, v, object, value->pointer);
    case K_BYTES:
    case K_ROOM:
        if (!allocate(c, 0, NULL) ||
            PyObject_GetBuffer(object, &c->blocks->view,
                               v->kind == K_ROOM ? PyBUF_WRITABLE : PyBUF_SIMPLE) < 0)
            return false;
        value->pointer = c->blocks->view.len ? c->blocks->view.buf : NULL;
        return true;
    case K_CONTEXT:
        if (!PyObject_TypeCheck(object, context_type))
            return refuse(v, "a Context", object);
        c->given[c->given[0] != NULL] = (context_object *)object;
        value->pointer = ((context_object *)object)->ctx;
        return true;
    case K_TENSOR: {
        rush_tensor *t;
        const bool valid = read_tensor(object, v->name, &t);
        value->pointer = t;
        if (t)
            imply_context(c, object);
        return valid;
    }
    case K_HANDLE:
        if (!PyObject_TypeCheck(object, handle_type) || ((handle_object *)object)->type != v->type)
            return refuse(v, "a handle of its kind", object);
        value->pointer = ((handle_object *)object)->handle;
        return true;
    default:
        return read_integer(v, object, value);
    }
}

static bool store(call *c, const variable *v, PyObject *object, void *target) {
    const bool is_number = v->kind == K_NUMBER || v->kind == K_SCALAR || v->kind == K_F64;
    if (is_number && !check_constant(v, object))
        return false;
    if (v->kind == K_NUMBER)
        return read_number(object, target);
    if (v->kind == K_STRUCT)
        return store_struct(c, v, object, target);
    slot value = {.u64 = 0};
    if (!read_value(c, v, object, &value))
        return false;
    memcpy(target, &value, size_of(v));
    return true;
}

static bool store_list(call *c, const variable *v, PyObject *object, slot *target) {
    if (object == Py_None)
        return true;
    PyObject *items = PyUnicode_Check(object) ? PyTuple_Pack(1, object) : PySequence_Tuple(object);
    if (!items)
        return false;
    const Py_ssize_t count = PyTuple_Size(items);
    char *array = target->pointer = allocate(c, (size_t)count * size_of(v), items);
    if (!array)
        return false;
    if (!c->count_slot || count > INT32_MAX || (c->count >= 0 && count != c->count)) {
        PyErr_Format(PyExc_ValueError, "%s has %zd items, not %zd", v->name, count, c->count);
        return false;
    }
    c->count = count;
    c->count_slot->i32 = (int32_t)count;
    for (Py_ssize_t i = 0; i < count; i++)
        if (!store(c, v, PyTuple_GetItem(items, i), array + (size_t)i * size_of(v)))
            return false;
    return true;
}

static bool read_wanted(call *c, const variable *parameters, PyObject *object) {
    const char *names = PyUnicode_AsUTF8AndSize(object, NULL);
    while (names && *(names += strspn(names, " "))) {
        const size_t length = strcspn(names, " ");
        int i = 0;
        while (parameters[i].name &&
               (parameters[i].role != WANTED || strlen(parameters[i].name) != length ||
                strncmp(parameters[i].name, names, length) != 0))
            i++;
        if (!parameters[i].name || c->arguments[i].pointer) {
            PyErr_Format(PyExc_ValueError, "%R does not name distinct results", object);
            return false;
        }
        c->arguments[i].pointer = &c->outputs[i];
        c->wanted[c->wanted_count++] = i;
        names += length;
    }
    return names != NULL;
}

static bool is_passed(const variable *v) {
    return v->role == IN || v->role == IN_OUT || v->role == LIST || v->role == BUFFER;
}

static bool read_argument(call *c, const variable *v, int i) {
    slot *target = &c->arguments[i];
    switch (v->role) {
    case COUNT:
        c->count_slot = target;
        c->count = -1;
        return true;
    case LIST:
        return store_list(c, v, c->objects[i], target);
    case LENGTH:
        target->size = c->blocks ? (size_t)c->blocks->view.len : 0;
        return true;
    case OUT:
        target->pointer = &c->outputs[i];
        return true;
    case OUT_LIST:
        if (v[-1].kind == K_I32)
            c->count = target[-1].i32;
        c->count = c->count < 0 ? 0 : c->count;
        target->pointer = allocate(c, (size_t)c->count * sizeof(void *), NULL);
        return target->pointer != NULL;
    default:
        return !is_passed(v) || store(c, v, c->objects[i], target);
    }
}

static bool read_arguments(call *c, const function_info *function, PyObject *const *objects,
                           Py_ssize_t given) {
    const variable *parameters = function->variables + 1;
    Py_ssize_t needed = 0;
    bool chooses = false;
    for (int i = 0; parameters[i].name; i++) {
        chooses |= parameters[i].role == WANTED;
        if (is_passed(&parameters[i]) && needed++ < given)
            c->objects[i] = objects[needed - 1];
    }
    if (given != needed + chooses) {
        PyErr_Format(PyExc_TypeError, "%s takes %zd arguments", function->method.ml_name,
                     needed + chooses);
        return false;
    }
    for (int i = 0; parameters[i].name; i++)
        if (!read_argument(c, &parameters[i], i))
            return false;
    if (parameters[0].role == IMPLIED) {
        if (!c->implied) {
            PyErr_Format(PyExc_ValueError, "%s needs a tensor", function->method.ml_name);
            return false;
        }
        c->given[0] = c->implied;
        c->arguments[0].pointer = c->implied->ctx;
    }
    return !chooses || read_wanted(c, parameters, objects[needed]);
}

static PyObject *load(context_object *context, const variable *v, const void *source);

static bool load_fields(const type_info *type, const char *source, PyObject *dict) {
    for (const variable *field = type->fields; field->name; field++) {
        PyObject *item = load(NULL, field, source + field->offset);
        const bool stored = item && PyDict_SetItemString(dict, field->name, item) == 0;
        Py_XDECREF(item);
        if (!stored)
            return false;
    }
    return true;
}

/* It takes over a tensor or a handle. */
static PyObject *load(context_object *context, const variable *v, const void *source) {
    if (v->kind == K_NUMBER) {
        const rush_scalar *scalar = source;
        return Py_BuildValue("Ldd", (long long)scalar->integer, scalar->real, scalar->imag);
    }
    slot value = {.u64 = 0};
    memcpy(&value, source, size_of(v));
    switch (v->kind) {
    case K_I32:
    case K_DTYPE:
        return PyLong_FromLong(value.i32);
    case K_U32:
        return PyLong_FromUnsignedLong(value.u32);
    case K_I64:
        return PyLong_FromLongLong(value.i64);
    case K_U64:
        return PyLong_FromUnsignedLongLong(value.u64);
    case K_SIZE:
        return PyLong_FromSize_t(value.size);
    case K_F64:
        return PyFloat_FromDouble(value.f64);
    case K_TEXT:
        return Py_BuildValue("z", value.pointer);
    case K_TENSOR:
        return new_tensor(context, value.pointer);
    case K_HANDLE:
        return new_handle(context, v->type, value.pointer);
    case K_RECORD: {
        PyObject *dict = value.pointer ? PyDict_New() : Py_NewRef(Py_None);
        if (dict && value.pointer && !load_fields(v->type, value.pointer, dict))
            Py_CLEAR(dict);
        return dict;
    }
    default:
        return PyLong_FromVoidPtr(value.pointer);
    }
}

static PyObject *load_outputs(call *c, const variable *parameters) {
    PyObject *result = NULL;
    if (c->wanted_count) {
        rush_tensor *tensors[MAX_PARAMETERS];
        for (int i = 0; i < c->wanted_count; i++)
            tensors[i] = c->outputs[c->wanted[i]].value.pointer;
        result = new_tensors(c->given[0], c->wanted_count, tensors);
    }
    for (int i = 0; parameters[i].name; i++)
        if (parameters[i].role == OUT)
            result = load(c->given[0], &parameters[i], &c->outputs[i]);
        else if (parameters[i].role == OUT_LIST)
            result = new_tensors(c->given[0], c->count, c->arguments[i].pointer);
    for (int i = 0; parameters[i].name && !PyErr_Occurred(); i++)
        if (parameters[i].role == IN_OUT &&
            !load_fields(parameters[i].type, c->arguments[i].pointer, c->objects[i]))
            Py_CLEAR(result);
    return result || PyErr_Occurred() ? result : Py_NewRef(Py_None);
}

static PyObject *run(call *c, const function_info *function) {
    const variable *returned = function->variables;
    slot result = {.u64 = 0};
    /* Reading what never changes needs no lock, and is too quick to give up the GIL for. */
    if (returned->kind == K_STATUS || (c->given[0] && returned->kind != K_TEXT)) {
        section s;
        enter_section(&s, c->given[0], c->given[1]);
        function->invoke(c->arguments, &result);
        if (!leave_section(&s, returned->kind == K_STATUS ? result.i32 : RUSH_OK))
            return NULL;
    } else {
        function->invoke(c->arguments, &result);
    }
    if (returned->kind == K_STATUS)
        return load_outputs(c, returned + 1);
    if (returned->kind != K_TENSOR)
        return load(NULL, returned, &result);
    /* It is borrowed from the handle that is the first argument. */
    const handle_object *owner = (handle_object *)c->objects[0];
    return new_tensor(owner ? owner->context : NULL, rush_tensor_retain(result.pointer));
}

PyObject *call_function(const function_info *function, PyObject *const *arguments,
                        Py_ssize_t count) {
    call c = {0};
    PyObject *result = read_arguments(&c, function, arguments, count) ? run(&c, function) : NULL;
    while (c.blocks) {
        block *b = c.blocks;
        c.blocks = b->next;
        PyBuffer_Release(&b->view);
        Py_XDECREF(b->held);
        PyMem_Free(b);
    }
    return result;
}
