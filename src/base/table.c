#include "base/table.h"

#include <stdlib.h>
#include <string.h>

uint64_t smw_hash_bytes(uint64_t hash, const void *bytes, size_t length)
{
    const char *next = bytes;
    uint64_t word;
    for (; length >= sizeof word; length -= sizeof word, next += sizeof word) {
        memcpy(&word, next, sizeof word);
        hash = smw_hash_word(hash, word);
    }
    word = 0;
    memcpy(&word, next, length);
    return smw_hash_word(hash, word);
}

static struct smw_link **bucket_of(const struct smw_table *table, uint64_t hash)
{
    return &table->buckets[hash & (table->bucket_count - 1)];
}

void *smw_table_next(const struct smw_table *table, uint64_t hash, const void *entry)
{
    if (!table->buckets)
        return NULL;
    struct smw_link *link =
        entry ? ((const struct smw_link *)entry)->next : *bucket_of(table, hash);
    while (link && link->hash != hash)
        link = link->next;
    return link;
}

static void push(void *entry, void *table)
{
    struct smw_link *link = entry;
    struct smw_link **bucket = bucket_of(table, link->hash);
    link->next = *bucket;
    *bucket = link;
}

static void grow(struct smw_table *table)
{
    struct smw_table larger = *table;
    larger.bucket_count = table->bucket_count ? 2 * table->bucket_count : 64;
    larger.buckets = calloc(larger.bucket_count, sizeof(struct smw_link *));
    if (!larger.buckets)
        return;
    smw_table_visit(table, push, &larger);
    free(table->buckets);
    *table = larger;
}

bool smw_table_add(struct smw_table *table, struct smw_link *link, uint64_t hash)
{
    if (table->count >= table->bucket_count)
        grow(table);
    if (!table->buckets)
        return false;
    link->hash = hash;
    push(link, table);
    table->count++;
    return true;
}

void smw_table_remove(struct smw_table *table, struct smw_link *link)
{
    struct smw_link **place = bucket_of(table, link->hash);
    while (*place != link)
        place = &(*place)->next;
    *place = link->next;
    table->count--;
}

void smw_table_visit(struct smw_table *table, void (*visit)(void *entry, void *data), void *data)
{
    for (size_t i = 0; i < table->bucket_count; i++) {
        struct smw_link *next;
        for (struct smw_link *link = table->buckets[i]; link; link = next) {
            next = link->next;
            visit(link, data);
        }
    }
}
