/* The functions that src/python calls. src/python/library.pyi describes them. */
#pragma once

#include "python/abi.h"

extern const struct smw_py_method smw_python_library[];
