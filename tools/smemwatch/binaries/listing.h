/* Prints the verdicts on an inventory. */
#pragma once

#include "binaries/verdict.h"

void print_listing(const struct verdict *verdicts, size_t count);
/* As JSON or CSV. */
void print_listing_data(const struct verdict *verdicts, size_t count, smw_gpu_set targets,
                        bool as_csv);
