/* Contexts, their locks, and turning a status into an exception. */
#include "native.h"

#include <structmember.h>

#define MESSAGE_BYTES 4096

static bool take_lock(context_object *context, int wait) {
    const unsigned long me = PyThread_get_thread_ident();
    if (atomic_load(&context->owner) != me) {
        if (!PyThread_acquire_lock(context->lock, wait))
            return false;
        atomic_store(&context->owner, me);
    }
    context->depth++;
    return true;
}

static void give_locks(context_object *const *contexts, Py_ssize_t count) {
    for (Py_ssize_t i = 0; i < count; i++)
        if (--contexts[i]->depth == 0) {
            atomic_store(&contexts[i]->owner, 0);
            PyThread_release_lock(contexts[i]->lock);
        }
}

/* Holds none while it waits for another, so the order does not matter. */
static void take_locks(context_object *const *contexts, Py_ssize_t count) {
    for (Py_ssize_t taken = 0; taken < count;) {
        if (take_lock(contexts[taken], taken == 0)) {
            taken++;
            continue;
        }
        give_locks(contexts, taken);
        take_lock(contexts[taken], WAIT_LOCK);
        give_locks(&contexts[taken], 1);
        taken = 0;
    }
}

static void raise_status(rush_status status, const char *message) {
    PyObject *text = PyUnicode_DecodeUTF8(message, (Py_ssize_t)strlen(message), "replace");
    PyObject *error = text ? PyObject_CallFunction(make_error, "iO", status, text) : NULL;
    if (error)
        PyErr_SetObject((PyObject *)Py_TYPE(error), error);
    Py_XDECREF(error);
    Py_XDECREF(text);
}

void enter_section(section *s, context_object *first, context_object *second) {
    *s = (section){{first, second}, (first != NULL) + (second != NULL), PyEval_SaveThread()};
    take_locks(s->contexts, s->count);
}

bool leave_section(section *s, rush_status status) {
    char message[MESSAGE_BYTES];
    if (status != RUSH_OK)
        snprintf(message, sizeof message, "%s",
                 s->count ? rush_context_error(s->contexts[0]->ctx) : rush_status_name(status));
    /* First, because at shutdown a daemon thread never returns from taking the GIL. */
    give_locks(s->contexts, s->count);
    PyEval_RestoreThread(s->thread);
    /* A callback's own exception is still set, and says more than the message. */
    if (status != RUSH_OK && !PyErr_Occurred())
        raise_status(status, message);
    return status == RUSH_OK;
}

static PyObject *change_locks(PyObject *sequence, bool lock) {
    PyObject *items = PySequence_Tuple(sequence);
    if (!items)
        return NULL;
    const Py_ssize_t count = PyTuple_Size(items);
    context_object **contexts = PyMem_Calloc((size_t)count + 1, sizeof(void *));
    bool valid = contexts != NULL;
    for (Py_ssize_t i = 0; valid && i < count; i++) {
        contexts[i] = (context_object *)PyTuple_GetItem(items, i);
        valid = PyObject_TypeCheck(&contexts[i]->base, context_type) &&
                (lock || atomic_load(&contexts[i]->owner) == PyThread_get_thread_ident());
    }
    if (!valid) {
        PyErr_SetString(PyExc_RuntimeError, "these contexts cannot be locked or unlocked");
    } else if (lock) {
        PyThreadState *thread = PyEval_SaveThread();
        take_locks(contexts, count);
        PyEval_RestoreThread(thread);
    } else {
        give_locks(contexts, count);
    }
    PyMem_Free(contexts);
    Py_DECREF(items);
    return valid ? Py_NewRef(Py_None) : NULL;
}

PyObject *lock_contexts(PyObject *module, PyObject *contexts) {
    (void)module;
    return change_locks(contexts, true);
}

PyObject *unlock_contexts(PyObject *module, PyObject *contexts) {
    (void)module;
    return change_locks(contexts, false);
}

static PyObject *new_context(PyTypeObject *type, PyObject *arguments, PyObject *keywords) {
    (void)keywords;
    char message[MESSAGE_BYTES] = "";
    rush_context_options options = {
        .size = sizeof options, .error = message, .error_capacity = sizeof message};
    const char *device;
    Py_ssize_t limit;
    PyObject *stream;
    if (!PyArg_ParseTuple(arguments, "sinOpp:Context", &device, &options.threads, &limit, &stream,
                          &options.allow_tf32, &options.disable_cache))
        return NULL;
    options.memory_limit = (size_t)limit;
    options.adopt_stream = stream != Py_None;
    options.stream = options.adopt_stream ? PyLong_AsVoidPtr(stream) : NULL;
    context_object *self = PyErr_Occurred() ? NULL : (context_object *)PyType_GenericAlloc(type, 0);
    if (!self)
        return NULL;
    self->lock = PyThread_allocate_lock();
    PyThreadState *thread = PyEval_SaveThread();
    const rush_status status =
        self->lock ? rush_context_new(device, &options, &self->ctx) : RUSH_ERR_NO_MEMORY;
    PyEval_RestoreThread(thread);
    if (status == RUSH_OK)
        return &self->base;
    Py_DECREF(&self->base);
    raise_status(status, message);
    return NULL;
}

static void free_context(PyObject *object) {
    context_object *self = (context_object *)object;
    rush_context_release(self->ctx);
    if (self->lock)
        PyThread_free_lock(self->lock);
    free_object(object);
}

static PyMemberDef context_members[] = {
    {"_has_tape", T_BOOL, offsetof(context_object, has_tape), 0, NULL}, {0}};

static PyType_Slot context_slots[] = {
    {Py_tp_new, new_context}, {Py_tp_dealloc, free_context}, {Py_tp_members, context_members}, {0}};

PyType_Spec context_spec = {"rushlight._native.Context", sizeof(context_object), 0,
                            Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE, context_slots};
