#include "measure/toolkit.h"

#include <glob.h>
#include <stdlib.h>

#include "base/text.h"
#include "base/words.h"
#include "host/loader.h"

/* From version 13.4 on, pip has the Sanitizer API in a folder of its own, as a toolkit does. */
#define LIBRARY_FOLDERS "{lib,compute-sanitizer}/"
#define IN_SITE_PACKAGES "python3*/*-packages/nvidia/*/" LIBRARY_FOLDERS

/* `subfolders` is a glob, and the first `length` bytes of `folder` are not. */
static void *load_from(const char *folder, size_t length, const char *subfolders, const char *name)
{
    struct smw_text pattern = {0};
    for (size_t i = 0; i < length; i++)
        smw_text_addf(&pattern, strchr("*?[{\\", folder[i]) ? "\\%c" : "%c", folder[i]);
    smw_text_addf(&pattern, "%s%s", subfolders, name);
    glob_t found = {0};
    void *library = NULL;
    if (glob(smw_text_string(&pattern), GLOB_BRACE, NULL, &found) == 0)
        for (size_t i = 0; i < found.gl_pathc && !library; i++)
            library = smw_load(found.gl_pathv[i]);
    globfree(&found);
    smw_text_free(&pattern);
    return library;
}

static void *load_beside(const struct smw_object *object, const char *subfolders, const char *name)
{
    return load_from(object->path, (size_t)(smw_base_name(object->path) - object->path), subfolders,
                     name);
}

void *smw_load_from_toolkit(const char *name)
{
    void *library = smw_load(name);
    struct smw_object object;
    if (!library && smw_object_named("libcudart", 0, &object))
        library = load_beside(&object, "{,../../*/" LIBRARY_FOLDERS "}", name);
    /* A wheel puts us in lib/smemwatch of its environment. */
    if (!library && smw_object_at((const void *)smw_load_from_toolkit, &object))
        library = load_beside(&object, "../" IN_SITE_PACKAGES, name);
    const char *environment = getenv("VIRTUAL_ENV");
    if (!library && environment)
        library = load_from(environment, strlen(environment), "/lib/" IN_SITE_PACKAGES, name);
    /* A toolkit that the user names is the only one to try. */
    const char *toolkit = getenv("CUDA_HOME") ? getenv("CUDA_HOME") : getenv("CUDA_PATH");
    toolkit = toolkit ? toolkit : "/usr/local/cuda";
    return library ? library
                   : load_from(toolkit, strlen(toolkit),
                               "/{lib64,lib,extras/CUPTI/lib64,compute-sanitizer}/", name);
}
