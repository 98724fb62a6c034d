/* Walks fatbins, and picks the entries to read: the cubins, or the PTX where there is none. */
#include <stdlib.h>

#include "binaries/entries.h"

typedef LIST_OF(struct entry) entry_list;

static bool pick_entries(struct inventory *inventory, const char *next, size_t left, int kind,
                         entry_list *picked)
{
    while (left) {
        struct smw_fatbin_entry entry = {0};
        if (left >= SMW_ENTRY_HEADER_BYTES)
            entry = smw_fatbin_entry(next);
        if (entry.header_bytes < SMW_ENTRY_HEADER_BYTES || entry.header_bytes > left ||
            entry.padded_bytes > left - entry.header_bytes)
            return refuse(inventory,
                          "a fatbin is corrupt: an entry does not fit the %s bytes that are left",
                          SMW_N(left));
        if (entry.kind == kind)
            APPEND(*picked, (struct entry){entry, next + entry.header_bytes});
        next += entry.header_bytes + entry.padded_bytes;
        left -= entry.header_bytes + entry.padded_bytes;
    }
    return true;
}

static bool walk_fatbins(struct inventory *inventory, const char *bytes, size_t size,
                         entry_list *picked)
{
    for (size_t at = 0; at < size;) {
        if (!bytes[at]) { /* a linker may pad between them */
            at++;
            continue;
        }
        size_t left = size - at;
        if (left < SMW_FATBIN_HEADER_BYTES || memcmp(bytes + at, SMW_FATBIN_MAGIC, 4) != 0)
            return refuse(
                inventory,
                "it is cut off or corrupt: there is no fatbin at byte %s of its device code",
                SMW_N(at));
        uint64_t header = smw_fatbin_header_bytes(bytes + at);
        uint64_t entries = smw_fatbin_entries_bytes(bytes + at);
        if (header < SMW_FATBIN_HEADER_BYTES || header > left || entries > left - header)
            return refuse(inventory,
                          "it is cut off or corrupt: a fatbin claims %llu bytes, and %s are left",
                          (unsigned long long)entries, SMW_N(left));
        size_t before = picked->count;
        if (!pick_entries(inventory, bytes + at + header, entries, SMW_ENTRY_CUBIN, picked))
            return false;
        if (picked->count == before)
            pick_entries(inventory, bytes + at + header, entries, SMW_ENTRY_PTX, picked);
        inventory->unread_fatbins += entries && picked->count == before;
        at += header + entries;
    }
    return true;
}

bool read_fatbins(struct inventory *inventory, const char *bytes, size_t size)
{
    entry_list picked = {0};
    bool is_read = walk_fatbins(inventory, bytes, size, &picked) &&
                   read_entries(inventory, picked.items, picked.count);
    free(picked.items);
    return is_read;
}
