/* Lists the kernels of PTX text. */
#include <ctype.h>
#include <stdlib.h>

#include "binaries/inventory.h"

/* Past a comment or a string, if one starts here; else past one character. */
static const char *step_over(const char *text)
{
    const char *closer = smw_starts_with(text, "//")   ? "\n"
                         : smw_starts_with(text, "/*") ? "*/"
                         : *text == '"'                ? "\""
                                                       : NULL;
    if (!closer)
        return text + 1;
    const char *end = strstr(text + 1, closer);
    return end ? end + strlen(closer) : text + strlen(text);
}

bool read_ptx(struct inventory *inventory, const char *text)
{
    struct smw_arch arch = smw_ptx_arch(text);
    if (!arch.number)
        return refuse(inventory, "its PTX is corrupt: it has no .target");
    for (; *(text += strcspn(text, "./\"")); text = step_over(text)) {
        if (!smw_starts_with(text, ".entry") || !isspace((unsigned char)text[strlen(".entry")]))
            continue;
        const char *name = text + strlen(".entry");
        name += strspn(name, " \t\r\n");
        char *copy = must_have(strndup(name, strcspn(name, " \t\r\n(;{")));
        add_kernel(inventory, copy, PTX_ONLY, arch);
        free(copy);
    }
    return true;
}
