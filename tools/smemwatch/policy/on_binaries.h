/* Decides a policy on the kernels that `scan` has found. */
#pragma once

#include "binaries/assessment.h"
#include "policy/decision.h"

struct decision decide_on_binaries(const struct policy *policy, const struct inventory *inventory,
                                   const struct assessments *all);
