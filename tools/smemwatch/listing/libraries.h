/* The table that opens a scan: for each library and GPU, whether the GPU has code to run. */
#pragma once

#include "binaries/assessment.h"

/* The length of the folder that every library is in. The text leaves it out of their names. */
size_t shared_folder_length(const struct assessments *all);
void print_libraries(const struct assessments *all, bool shows_all);
