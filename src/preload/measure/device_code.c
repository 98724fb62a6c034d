#include "measure/device_code.h"

#include <stddef.h>

#ifdef PATCHES_FILE
#include "base/embed.h"

SMW_EMBED(patches_fatbin, PATCHES_FILE);
SMW_EMBED(paint_fatbin, PAINT_FILE);
#else
static const char *const patches_fatbin = NULL;
static const char *const paint_fatbin = NULL;
#endif

const void *smw_patches_code(void)
{
    return patches_fatbin;
}

const void *smw_paint_code(void)
{
    return paint_fatbin;
}
