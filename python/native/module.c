/* Calls a plan on NumPy's arrays. Python has checked one call in full and made a *form* of it; any later call that
 * fits the form exactly needs no more checks. Arrays are reached through the buffer protocol. */
#define Py_LIMITED_API 0x030B0000
#include <Python.h>

#include "python/native/run.h"

#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

/* The members of a form. An input is (format, shape), or a handle that must be equal; an output is (shape, dtype). */
enum { FORM_ADDRESS, FORM_INPUTS, FORM_OUTPUTS, FORM_SIZES, FORM_MEMBERS };

static PyObject *ndarray, *empty, *derivative_error;

/* An operand's view has no object if it is a Python float, which `number` then holds. */
typedef struct {
    Py_buffer view;
    union {
        double wide;
        float narrow;
    } number;
} Operand;

static bool has_shape(const Py_buffer *view, PyObject *shape) {
    bool has = view->ndim == PyTuple_Size(shape);
    for (int axis = 0; has && axis < view->ndim; axis++)
        has = view->shape[axis] == PyLong_AsSsize_t(PyTuple_GetItem(shape, axis));
    return has;
}

static bool take_input(PyObject *value, PyObject *wanted, Operand *operand) {
    const char *format = PyBytes_AsString(PyTuple_GetItem(wanted, 0));
    PyObject *shape = PyTuple_GetItem(wanted, 1);
    if (PyFloat_Check(value) && !PyTuple_Size(shape) && (*format == 'd' || *format == 'f')) {
        if (*format == 'd')
            operand->number.wide = PyFloat_AsDouble(value);
        else
            operand->number.narrow = (float)PyFloat_AsDouble(value);
        operand->view.buf = &operand->number;
        return true;
    }
    if ((PyObject *)Py_TYPE(value) != ndarray)
        return false;
    if (PyObject_GetBuffer(value, &operand->view, PyBUF_C_CONTIGUOUS | PyBUF_FORMAT)) {
        PyErr_Clear();
        return false;
    }
    return strcmp(operand->view.format, format) == 0 && has_shape(&operand->view, shape);
}

static bool take_inputs(PyObject *values, PyObject *form, Operand *next) {
    bool fits = PyTuple_Size(values) == PyTuple_Size(form);
    for (Py_ssize_t i = 0; fits && i < PyTuple_Size(form); i++) {
        PyObject *value = PyTuple_GetItem(values, i), *wanted = PyTuple_GetItem(form, i);
        fits = PyTuple_Check(wanted) ? take_input(value, wanted, next++)
                                     : Py_TYPE(value) == Py_TYPE(wanted) &&
                                           PyObject_RichCompareBool(value, wanted, Py_EQ) == 1;
    }
    return fits;
}

static bool has_sizes(PyObject *sizes, PyObject *wanted) {
    PyObject *name = NULL, *size = NULL;
    bool has = PyDict_Size(sizes) == PyDict_Size(wanted);
    for (Py_ssize_t at = 0; has && PyDict_Next(sizes, &at, &name, &size);) {
        PyObject *other = PyDict_GetItem(wanted, name);
        has = other && PyLong_CheckExact(size) && PyObject_RichCompareBool(size, other, Py_EQ) == 1;
    }
    return has;
}

static PyObject *make_outputs(PyObject *form, Operand *operands) {
    PyObject *outputs = PyTuple_New(PyTuple_Size(form));
    for (Py_ssize_t i = 0; outputs && i < PyTuple_Size(form); i++) {
        PyObject *array = PyObject_CallObject(empty, PyTuple_GetItem(form, i));
        if (!array || PyTuple_SetItem(outputs, i, array) ||
            PyObject_GetBuffer(array, &operands[i].view, PyBUF_WRITABLE))
            Py_CLEAR(outputs);
    }
    return outputs;
}

static PyObject *run(const Plan *plan, PyObject *form, Operand *operands) {
    PyObject *outputs = make_outputs(form, operands + plan->inputs);
    char *starts[plan->operands + 1];
    if (!outputs)
        return NULL;
    for (int64_t i = 0; i < plan->operands; i++)
        starts[i] = operands[i].view.buf;
    PyThreadState *state = PyEval_SaveThread();
    const char *error = run_plan(plan, starts);
    PyEval_RestoreThread(state);
    if (!error)
        return outputs;
    Py_DECREF(outputs);
    return PyErr_Format(derivative_error, "%s", error);
}

static PyObject *call(PyObject *module, PyObject *const *arguments, Py_ssize_t count) {
    (void)module;
    if (count != 3 || !PyTuple_Check(arguments[0]) || PyTuple_Size(arguments[0]) < FORM_MEMBERS)
        Py_RETURN_NONE;
    PyObject *form = arguments[0], *outputs = NULL;
    const Plan *plan = PyLong_AsVoidPtr(PyTuple_GetItem(form, FORM_ADDRESS));
    int64_t room = plan->operands + 1;
    Operand operands[room];
    memset(operands, 0, sizeof operands);
    if (has_sizes(arguments[2], PyTuple_GetItem(form, FORM_SIZES)) &&
        take_inputs(arguments[1], PyTuple_GetItem(form, FORM_INPUTS), operands))
        outputs = run(plan, PyTuple_GetItem(form, FORM_OUTPUTS), operands);
    else
        outputs = Py_NewRef(Py_None);
    for (int64_t i = 0; i < room; i++)
        PyBuffer_Release(&operands[i].view);
    return outputs;
}

static PyObject *new_lock(PyObject *module, PyObject *nothing) {
    (void)module, (void)nothing;
    pthread_mutex_t *lock = malloc(sizeof(pthread_mutex_t));
    if (lock && !pthread_mutex_init(lock, NULL))
        return PyLong_FromVoidPtr(lock);
    free(lock);
    return PyErr_NoMemory();
}

static PyMethodDef methods[] = {
    {"call", (PyCFunction)(void (*)(void))call, METH_FASTCALL,
     "call(form, inputs, sizes): the outputs, or None if the arguments do not fit the form."},
    {"new_lock", new_lock, METH_NOARGS, "The address of a mutex that lasts."},
    {0}};

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "libad._native", .m_size = -1,
                                 .m_methods = methods};

__attribute__((visibility("default"))) PyObject *PyInit__native(void) {
    PyObject *numpy = PyImport_ImportModule("numpy");
    ndarray = numpy ? PyObject_GetAttrString(numpy, "ndarray") : NULL;
    empty = ndarray ? PyObject_GetAttrString(numpy, "empty") : NULL;
    Py_XDECREF(numpy);
    derivative_error = empty ? PyErr_NewExceptionWithDoc("libad.DerivativeError",
                                                         "An error that only run time can tell.",
                                                         PyExc_RuntimeError, NULL)
                             : NULL;
    PyObject *module = derivative_error ? PyModule_Create(&definition) : NULL;
    if (module && (PyModule_AddObjectRef(module, "DerivativeError", derivative_error) ||
                   PyModule_AddIntConstant(module, "run_address", (long)run_plan)))
        Py_CLEAR(module);
    return module;
}
