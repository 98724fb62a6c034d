/* Unpacks and reads a fatbin's entries. Nearly all of a scan's time goes here. */
#pragma once

#include "binaries/inventory.h"

struct entry {
    struct smw_fatbin_entry header;
    struct smw_fatbin_entry packing; /* the same, or that of the --concat entry that holds it */
    uint64_t offset;                 /* in the unpacked payload */
    const char *payload;
    const char *archs; /* of its fatbin */
    bool is_first;     /* in its fatbin */
};

/* On several threads if they are large. The kernels are added in the entries' order. */
bool read_entries(struct inventory *inventory, const struct entry *entries, size_t count);
