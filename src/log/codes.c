#include "log/codes.h"

#include <string.h>

static const struct {
    const char *name;
    enum smw_severity severity;
    const char *meaning;
} codes[] = {
#define X(id, function, name, severity, when) {name, severity, when},
    SMW_CODE_TABLE(X)
#undef X
};

_Static_assert(SMW_CODE_COUNT < 8 * sizeof(smw_codes),
               "a set needs a bit for each code, and one for no-launch");

const char *smw_code_name(enum smw_code code)
{
    return codes[code].name;
}

smw_codes smw_code_bit(const char *name)
{
    for (int code = 0; code < SMW_CODE_COUNT; code++)
        if (strcmp(name, codes[code].name) == 0)
            return SMW_BIT(code);
    return 0;
}

const char *smw_code_meaning(enum smw_code code)
{
    return codes[code].meaning;
}

enum smw_severity smw_code_severity(enum smw_code code)
{
    return codes[code].severity;
}

const char *smw_severity_name(enum smw_severity severity)
{
    static const char *const names[] = {"note", "warning", "error"};
    return names[severity];
}

smw_codes smw_codes_of_severity(enum smw_severity severity)
{
    smw_codes set = 0;
    for (int code = 0; code < SMW_CODE_COUNT; code++)
        if (codes[code].severity == severity)
            set |= SMW_BIT(code);
    return set;
}
