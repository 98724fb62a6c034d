/* Wrappers that src/python puts around the program's functions. They are written in C so that they
 * add no frame, which a traceback or a warning's stacklevel would show. src/python/library.pyi
 * describes them. */
#pragma once

void *smw_python_call_after(void *module, void *arguments);
void *smw_python_call_until_set(void *module, void *arguments);
