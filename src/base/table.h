/* A hash table of structs that begin with a link. The caller compares keys, allocates and locks. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct smw_link {
    struct smw_link *next;
    uint64_t hash;
};

/* All zeros is an empty table. */
struct smw_table {
    struct smw_link **buckets;
    size_t bucket_count;
    size_t count;
};

#define SMW_HASH_FACTOR 0x9e3779b97f4a7c15U

static inline uint64_t smw_hash_word(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * SMW_HASH_FACTOR;
    return hash ^ hash >> 32;
}

static inline uint64_t smw_hash_pointer(const void *pointer)
{
    return smw_hash_word(0, (uintptr_t)pointer);
}

uint64_t smw_hash_bytes(uint64_t hash, const void *bytes, size_t length);

/* The next entry with this hash after `entry`, or the first if that is NULL. */
void *smw_table_next(const struct smw_table *table, uint64_t hash, const void *entry);

#define SMW_TABLE_FOR_HASH(entry, table, hash)                                                     \
    for ((entry) = smw_table_next(table, hash, NULL); (entry);                                     \
         (entry) = smw_table_next(table, hash, entry))

/* False when memory ran out. */
bool smw_table_add(struct smw_table *table, struct smw_link *link, uint64_t hash);
void smw_table_remove(struct smw_table *table, struct smw_link *link);
/* Visits every entry. The visitor may remove and free the one that it is given, and no other. */
void smw_table_visit(struct smw_table *table, void (*visit)(void *entry, void *data), void *data);
