#include "symbols/launch_path.h"

#include <stdlib.h>

#include "symbols/demangle.h"
#include "symbols/names.h"

/* The first identifier of a name: a lambda's is that of the function around it. */
static struct smw_word leading_identifier(const char *function)
{
    if (!smw_starts_with(function, "_Z"))
        return (struct smw_word){function, strcspn(function, "<.")};
    char *start;
    size_t length = strtoul(function + 2 + strspn(function + 2, "ZLNK"), &start, 10);
    return (struct smw_word){start, strnlen(start, length)};
}

static bool is_runtime_function(struct smw_word name)
{
    static const char *const prefixes[] = {
        "libcudart_static_",
        "__cuda",
        "cudart",
        "cudaDeviceSetCacheConfig",
        "cudaFuncSet",
        "cudaGraphAdd",
        "cudaGraphExec",
        "cudaGraphInstantiate",
        "cudaGraphKernelNode",
        "cudaGraphNodeSet",
        "cudaKernelSetAttribute",
        "cudaLaunchCooperativeKernel",
        "cudaLaunchKernel",
        "cudaOccupancy",
    };
    for (size_t i = 0; i < SMW_COUNT(prefixes); i++)
        if (smw_bytes_start_with(name.start, name.length, prefixes[i]))
            return true;
    return false;
}

/* nvcc gives the host a function of the kernel's own name, which calls the device stub. */
static bool is_host_stub(const struct smw_launch_path *path, const char *function)
{
    if (path->past_host_stub || !path->kernel_name)
        return false;
    struct smw_text name = {0};
    smw_add_demangled(&name, function);
    const char *clone = strstr(smw_text_string(&name), " [clone ");
    if (clone)
        smw_text_cut(&name, (size_t)(clone - name.data));
    /* Debug information gives an inlined function of internal linkage only its plain name. */
    struct smw_word plain = leading_identifier(function);
    bool is_stub =
        strcmp(smw_text_string(&name), path->kernel_name) == 0 ||
        (path->after_device_stub && !smw_starts_with(function, "_Z") &&
         strcmp(function, "main") != 0 &&
         memmem(path->kernel_name, strlen(path->kernel_name), plain.start, plain.length));
    smw_text_free(&name);
    return is_stub;
}

/* These libraries are compiled into the program, and launch on its behalf. An inlined function may
 * have only a plain name, such as "operator()", and is then known by its file. */
static bool is_in_template_library(const struct smw_source_place *place)
{
    static const char *const namespaces[] = {"cub", "cutlass", "thrust"};
    static const char *const files[] = {
        "/cuda_runtime.h", "/cccl/cub/",        "/cccl/thrust/",
        "/include/cub/",   "/include/cutlass/", "/include/thrust/",
    };
    bool is_nested =
        smw_starts_with(place->function, "_ZN") || smw_starts_with(place->function, "_ZZN");
    struct smw_word name = leading_identifier(place->function);
    for (size_t i = 0; is_nested && i < SMW_COUNT(namespaces); i++)
        if (name.length == strlen(namespaces[i]) && smw_starts_with(name.start, namespaces[i]))
            return true;
    for (size_t i = 0; place->file && i < SMW_COUNT(files); i++)
        if (strstr(place->file, files[i]))
            return true;
    return false;
}

bool smw_is_launch_path(struct smw_launch_path *path, const struct smw_source_place *place)
{
    const char *function = place->function;
    if (!function)
        return false;
    struct smw_word name = leading_identifier(function);
    if (strstr(function, "__device_stub_")) {
        path->after_device_stub = true;
        return true;
    }
    if (is_runtime_function(name))
        return true;
    bool is_stub = is_host_stub(path, function);
    path->past_host_stub = true;
    return is_stub || is_in_template_library(place);
}

void smw_add_function_name(struct smw_text *out, const char *mangled)
{
    struct smw_text function = {0};
    smw_add_demangled(&function, mangled);
    smw_add_short_name(out, smw_text_string(&function));
    smw_text_free(&function);
}

void smw_add_caller_name(struct smw_text *out, const struct smw_source_place *place,
                         const char *binary, uint64_t offset)
{
    if (place->function) {
        smw_add_function_name(out, place->function);
        smw_text_add(out, " (");
    }
    if (place->file)
        smw_text_addf(out, "%s:%d", smw_base_name(place->file), place->line);
    else
        smw_text_addf(out, "%s+0x%llx", binary ? smw_base_name(binary) : "",
                      (unsigned long long)offset);
    smw_text_add(out, place->function ? ")" : "");
}
