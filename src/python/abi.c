#include "python/abi.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "base/text.h"
#include "host/loader.h"

struct smw_python smw_py;
static atomic_int minor_version;

static bool find_functions(struct smw_python *python)
{
#define X(result, name, parameters)                                                                \
    if (!(python->name = (__typeof__(python->name))smw_symbol(RTLD_DEFAULT, #name, NULL)))         \
        return false;
    SMW_PYTHON_FUNCTIONS(X)
#undef X
    python->none = smw_symbol(RTLD_DEFAULT, "_Py_NoneStruct", NULL);
    return python->none;
}

int smw_find_python(void)
{
    if (minor_version)
        return minor_version;
    /* A miss is not remembered, since the program can still load a Python. */
    const char *(*get_version)(void) = smw_symbol(RTLD_DEFAULT, "Py_GetVersion", NULL);
    const char *version = get_version ? get_version() : "";
    if (smw_starts_with(version, "3.") && find_functions(&smw_py))
        minor_version = (int)strtol(version + strlen("3."), NULL, 10);
    return minor_version;
}
