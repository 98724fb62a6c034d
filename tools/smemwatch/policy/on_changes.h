/* Decides a policy on what `diff` has compared. */
#pragma once

#include "comparing/comparison.h"
#include "policy/decision.h"

/* Marks each change that fails. */
struct decision decide_on_changes(const struct policy *policy, struct comparisons *comparisons);
