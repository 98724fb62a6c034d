/* The little of Python's C API that we use. The functions are the host's own, and every Python
 * from 3.6 on has them. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    SMW_PY_VARARGS = 1,
    SMW_PY_KEYWORDS = 2,
    SMW_PY_FILE_INPUT = 257,
};

/* An object is a void pointer. */
struct smw_py_method {
    const char *name;
    void *call; /* takes an object and the arguments; with SMW_PY_KEYWORDS, also the keywords */
    int flags;
    const char *doc;
};

/* clang-format off */
#define SMW_PYTHON_FUNCTIONS(X) \
    X(int,          PyArg_ParseTuple,              (void *, const char *, ...)) \
    X(void *,       Py_BuildValue,                 (const char *, ...)) \
    X(void *,       PyCFunction_NewEx,             (const struct smw_py_method *, void *, void *)) \
    X(void *,       Py_CompileString,              (const char *, const char *, int)) \
    X(void,         Py_DecRef,                     (void *)) \
    X(int,          PyErr_CheckSignals,            (void)) \
    X(void,         PyErr_Clear,                   (void)) \
    X(int,          PyErr_ExceptionMatches,        (void *)) \
    X(void *,       PyErr_SetImportError,          (void *, void *, void *)) \
    X(void *,       PyEval_EvalCode,               (void *, void *, void *)) \
    X(void *,       PyEval_GetBuiltins,            (void)) \
    X(void,         PyEval_RestoreThread,          (void *)) \
    X(void *,       PyEval_SaveThread,             (void)) \
    X(int,          PyGILState_Ensure,             (void)) \
    X(void *,       PyGILState_GetThisThreadState, (void)) \
    X(void,         PyGILState_Release,            (int)) \
    X(void *,       PyImport_ImportModule,         (const char *)) \
    X(int,          Py_IsInitialized,              (void)) \
    X(int,          PyList_Append,                 (void *, void *)) \
    X(void *,       PyList_GetItem,                (void *, ptrdiff_t)) \
    X(ptrdiff_t,    PyList_Size,                   (void *)) \
    X(long,         PyLong_AsLong,                 (void *)) \
    X(int,          PyModule_AddFunctions,         (void *, const struct smw_py_method *)) \
    X(void *,       PyModule_New,                  (const char *)) \
    X(void *,       PyObject_Call,                 (void *, void *, void *)) \
    X(void *,       PyObject_CallMethod,           (void *, const char *, const char *, ...)) \
    X(void *,       PyObject_GenericGetAttr,       (void *, void *)) \
    X(void *,       PyObject_GetAttrString,        (void *, const char *)) \
    X(void *,       PyObject_Type,                 (void *)) \
    X(void *,       PySys_GetObject,               (const char *)) \
    X(void *,       PyTuple_GetItem,               (void *, ptrdiff_t)) \
    X(int,          PyType_IsSubtype,              (void *, void *)) \
    X(ptrdiff_t,    PyUnicode_GetLength,           (const void *)) \
    X(uint32_t,     PyUnicode_ReadChar,            (const void *, ptrdiff_t))
/* clang-format on */

struct smw_python {
/* NOLINTNEXTLINE(bugprone-macro-parentheses): it is a declaration */
#define X(result, name, parameters) result(*name) parameters;
    SMW_PYTHON_FUNCTIONS(X)
#undef X
    void *none;
};

extern struct smw_python smw_py;

/* Fills in smw_py, and returns the minor version: 12 for Python 3.12. Returns 0, and smw_py must
 * not be used, if the host has no Python 3 with all of those functions. */
int smw_find_python(void);
