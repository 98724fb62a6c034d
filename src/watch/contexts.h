/* Whether the process has only ever had one context, as a rank of a job does. Then a launch that
 * succeeds ran in that one, and the driver need not be asked. */
#pragma once

/* NULL before the first context, and for good from the second on. */
void *smw_sole_context(void);

/* Call before the program has the context. NULL stands for one that is never the sole one. */
void smw_context_born(void *context);
/* For every context that the driver names, since its birth may have passed our hooks by. */
void smw_context_seen(void *context);
