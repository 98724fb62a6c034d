#include "watch/contexts.h"

#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>

#include "base/hot.h"

#define SEVERAL ((void *)1)

/* NULL, then the first context, then SEVERAL. */
SMW_HOT_DATA static void *_Atomic only;

void *smw_sole_context(void)
{
    void *context = atomic_load_explicit(&only, memory_order_acquire);
    return SMW_USUALLY((uintptr_t)context > (uintptr_t)SEVERAL) ? context : NULL;
}

void smw_context_born(void *context)
{
    void *first = NULL;
    if (!context || (!atomic_compare_exchange_strong(&only, &first, context) && first != context))
        only = SEVERAL;
}

void smw_context_seen(void *context)
{
    void *known = atomic_load_explicit(&only, memory_order_acquire);
    if (SMW_RARELY(known != SEVERAL && context && context != known))
        only = SEVERAL;
}
