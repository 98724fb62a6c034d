/* Tells the files of Triton's cache from others of their kinds. A Triton kernel's size is its
 * dynamic bytes, which only its metadata has, so its cubin must not be judged alone. */
#pragma once

#include "binaries/item.h"

/* Reads a JSON file, with the cubin beside it or NULL. Any other JSON than Triton's adds nothing.
 */
bool read_metadata(struct inventory *inventory, const struct item *metadata,
                   const struct item *cubin);
/* Whether Triton's metadata is beside this item, and so speaks for it. */
bool has_triton_metadata(struct inventory *inventory, const struct item *item);
/* For a file that was read without metadata, and whose kernels are the inventory's from `first` on.
 * If Triton compiled them, it marks their sizes as unknown, and counts the file as skipped. */
void skip_if_from_triton(struct inventory *inventory, const struct item *item,
                         const struct contents *contents, size_t first);
