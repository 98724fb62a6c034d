/* Finds which library of the new side is which of the old. */
#pragma once

#include "comparing/snapshot.h"

/* Sets their counterparts. Two are paired only where neither has another candidate. */
void pair_libraries(struct snapshot *before, struct snapshot *after);
