#include "hook/python_wrappers.h"

#include "python/abi.h"

/* Each wrapper is a built-in function, whose `self` is the tuple of arguments that it was made
 * with. */

static void *call_both(void *made_with, void *arguments, void *keywords)
{
    void *function, *follower;
    if (!smw_py.PyArg_ParseTuple(made_with, "OO", &function, &follower))
        return NULL;
    void *result = smw_py.PyObject_Call(function, arguments, keywords);
    void *followed = result ? smw_py.PyObject_Call(follower, arguments, keywords) : NULL;
    if (!followed) {
        smw_py.Py_DecRef(result);
        return NULL;
    }
    smw_py.Py_DecRef(followed);
    return result;
}

void *smw_python_call_after(void *module, void *arguments)
{
    static const struct smw_py_method method = {"smemwatch_call_after", call_both,
                                                SMW_PY_VARARGS | SMW_PY_KEYWORDS, NULL};
    (void)module;
    return smw_py.PyCFunction_NewEx(&method, arguments, NULL);
}

static void *call_either(void *made_with, void *arguments, void *keywords)
{
    void *attribute, *before, *after;
    if (!smw_py.PyArg_ParseTuple(made_with, "OOO", &attribute, &before, &after))
        return NULL;
    void *self = smw_py.PyTuple_GetItem(arguments, 0);
    /* This passes by the class's own __getattribute__, which is slow in Triton 3.2. */
    void *value = self ? smw_py.PyObject_GenericGetAttr(self, attribute) : NULL;
    if (!value)
        smw_py.PyErr_Clear();
    void *chosen = !value || value == smw_py.none ? before : after;
    smw_py.Py_DecRef(value);
    return smw_py.PyObject_Call(chosen, arguments, keywords);
}

void *smw_python_call_until_set(void *module, void *arguments)
{
    static const struct smw_py_method method = {"smemwatch_call_until_set", call_either,
                                                SMW_PY_VARARGS | SMW_PY_KEYWORDS, NULL};
    (void)module;
    return smw_py.PyCFunction_NewEx(&method, arguments, NULL);
}
