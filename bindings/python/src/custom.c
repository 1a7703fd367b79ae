/* Operations whose forward and backward are Python functions. */
#include "native.h"

/* The callbacks' user data is the tuple of custom_apply()'s context and two functions. */
enum { USER_CONTEXT, USER_FORWARD, USER_BACKWARD };

static PyObject *borrowed_tensors(context_object *context, int32_t count,
                                  const rush_tensor *const *tensors) {
    for (int32_t i = 0; i < count; i++)
        rush_tensor_retain(tensors[i]);
    return new_tensors(context, count, (rush_tensor *const *)tensors);
}

static PyObject *call_python(PyObject *user, const rush_custom_call *call) {
    context_object *context = (context_object *)PyTuple_GetItem(user, USER_CONTEXT);
    PyObject *inputs = borrowed_tensors(context, call->input_count, call->inputs);
    if (!inputs)
        return NULL;
    if (!call->outputs)
        return PyObject_CallFunction(PyTuple_GetItem(user, USER_FORWARD), "(N)", inputs);
    return PyObject_CallFunction(
        PyTuple_GetItem(user, USER_BACKWARD), "NNN", inputs,
        borrowed_tensors(context, call->output_count, call->outputs),
        borrowed_tensors(context, call->output_count, call->output_gradients));
}

/* It runs on the thread that called into C, so an exception can stay set until that call returns.
 */
static rush_status run_callback(void *user, rush_context *ctx, const rush_custom_call *call) {
    const PyGILState_STATE state = PyGILState_Ensure();
    const Py_ssize_t count = call->outputs ? call->input_count : call->output_count;
    PyObject *results = call_python(user, call);
    bool valid = results != NULL;
    if (valid && (!PyTuple_Check(results) || PyTuple_Size(results) != count)) {
        PyErr_Format(PyExc_ValueError, "%s must return %zd tensors",
                     call->outputs ? "backward" : "forward", count);
        valid = false;
    }
    for (Py_ssize_t i = 0; valid && i < count; i++) {
        rush_tensor *t;
        valid = read_tensor(PyTuple_GetItem(results, i), "a result", &t);
        call->results[i] = rush_tensor_retain(t);
    }
    Py_XDECREF(results);
    PyGILState_Release(state);
    return valid ? RUSH_OK : rush_context_fail(ctx, RUSH_ERR_CALLBACK, "a Python exception");
}

PyObject *custom_apply(PyObject *module, PyObject *arguments) {
    (void)module;
    context_object *context;
    rush_custom_operation operation = {
        .size = sizeof operation, .forward = run_callback, .release = drop_object};
    PyObject *forward, *backward, *inputs, *results = NULL;
    int32_t output_count;
    if (!PyArg_ParseTuple(arguments, "O!sOOO!i", context_type, &context, &operation.name, &forward,
                          &backward, &PyTuple_Type, &inputs, &output_count))
        return NULL;
    operation.backward = backward == Py_None ? NULL : run_callback;
    const int32_t count = (int32_t)PyTuple_Size(inputs);
    rush_tensor **tensors =
        PyMem_Calloc((size_t)count + (uint32_t)output_count + 1, sizeof(void *));
    if (!tensors)
        return PyErr_NoMemory();
    bool valid = true;
    for (int32_t i = 0; valid && i < count; i++)
        valid = read_tensor(PyTuple_GetItem(inputs, i), "an input", &tensors[i]);
    operation.user = valid ? PyTuple_Pack(3, context, forward, backward) : NULL;
    if (operation.user) {
        section s;
        enter_section(&s, context, NULL);
        if (leave_section(&s, rush_custom_apply(context->ctx, &operation, count,
                                                (const rush_tensor *const *)tensors, output_count,
                                                tensors + count)))
            results = new_tensors(context, output_count, tensors + count);
    }
    PyMem_Free(tensors);
    return results;
}
