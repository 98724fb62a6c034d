/* What SMEMWATCH_FIX and SMEMWATCH_CARVEOUT do to a launch before the driver sees it. */
#pragma once

#include "watch/target.h"

/* Raises the kernel's limit if that is all that the launch lacks. Returns the limit before, or
 * SMW_UNKNOWN if it left it alone. The launch's context must be current. */
int32_t smw_raise_limit(const struct smw_target *target, const struct smw_event *event);

/* The percentage to launch with in place of the program's, or SMW_UNKNOWN. */
int32_t smw_choose_carveout(const struct smw_target *target, const struct smw_event *event);
/* For the end of the process: a mistyped glob would otherwise pass as "it made no difference". */
void smw_say_unused_carveouts(void);

void smw_remedies_after_fork(void);
