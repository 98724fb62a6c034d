#include "check/goals.h"

smw_codes smw_codes_judged_otherwise(const struct smw_goals *goals, const struct smw_goals *theirs)
{
    bool has_other_budget =
        goals->has_budget && (!theirs->has_budget || theirs->budget_bytes != goals->budget_bytes);
    bool has_other_blocks = goals->min_blocks && theirs->min_blocks != goals->min_blocks;
    return (goals->targets & ~theirs->targets ? SMW_TARGET_CODES : 0) |
           (has_other_budget ? SMW_BIT(SMW_OVER_BUDGET) : 0) |
           (has_other_blocks ? SMW_BIT(SMW_LOW_OCCUPANCY) : 0);
}
