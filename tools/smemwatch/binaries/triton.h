/* What the readers of Triton's JSON files share. */
#pragma once

#include <yajl/yajl_tree.h>

#include "binaries/inventory.h"

/* NULL if it is not JSON, or has far more brackets than Triton writes. */
yajl_val parse_triton_json(const char *json);
/* "num_warps=4, num_stages=3", from a kernel's metadata or from an autotuner's config. */
const char *options_in(struct inventory *inventory, yajl_val object);
