#include "watch/queue.h"

#include <sched.h>
#include <sys/mman.h>

#include "base/hot.h"
#include "host/clock.h"

struct slot {
    _Alignas(64) _Atomic uint64_t filled; /* its position in the sequence, plus one */
    struct smw_entry entry;
};

_Static_assert(sizeof(struct slot) == 64, "one cache line");

#define RING_BYTES (SMW_QUEUE_LENGTH * sizeof(struct slot))

/* All that a thread needs to put an entry in. The draining thread touches it only now and then. */
SMW_HOT_DATA static struct {
    _Alignas(64) struct slot *ring;
    _Atomic uint64_t put;
    _Atomic uint64_t room_until;
} queue;
static _Atomic uint64_t taken;
static _Atomic uint64_t room;

bool smw_queue_open(void)
{
    if (!queue.ring) {
        void *memory =
            mmap(NULL, RING_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        queue.ring = memory == MAP_FAILED ? NULL : memory;
    }
    return queue.ring;
}

void smw_queue_set_room(uint64_t entries)
{
    room = entries;
    queue.room_until = taken + entries;
}

uint64_t smw_queue_put(const struct smw_entry *entry)
{
    uint64_t mine = atomic_load_explicit(&queue.put, memory_order_relaxed);
    do {
        if (SMW_RARELY(mine >= atomic_load_explicit(&queue.room_until, memory_order_acquire)))
            return 0;
    } while (SMW_RARELY(!atomic_compare_exchange_weak(&queue.put, &mine, mine + 1)));
    struct slot *slot = &queue.ring[mine % SMW_QUEUE_LENGTH];
    smw_copy_entry(&slot->entry, entry);
    atomic_store_explicit(&slot->filled, mine + 1, memory_order_release);
    /* The writer's core had the next line last. Fetch it while the driver works. */
    __builtin_prefetch(slot + 1, 1);
    return mine + 1;
}

uint64_t smw_queue_length(void)
{
    uint64_t start = taken;
    return queue.put - start;
}

static bool is_filled(const struct slot *slot, uint64_t index, bool patient)
{
    int64_t deadline = 0;
    while (atomic_load_explicit(&slot->filled, memory_order_acquire) != index + 1) {
        if (!patient || smw_has_waited(&deadline, SMW_SECOND_NS / 2))
            return false;
        sched_yield();
    }
    return true;
}

bool smw_queue_drain(void (*take)(const struct smw_entry *entry), bool patient)
{
    bool is_whole = true;
    uint64_t end = queue.put;
    const struct slot *ring = end ? queue.ring : NULL;
    for (uint64_t next = taken; next < end; next++) {
        const struct slot *slot = &ring[next % SMW_QUEUE_LENGTH];
        const struct smw_entry *entry = &slot->entry;
        bool filled = is_filled(slot, next, patient);
        if (!filled && !patient)
            break;
        is_whole &= filled;
        /* First, since the process can end inside `take`, and then counts what is left. */
        atomic_store_explicit(&taken, next + 1, memory_order_relaxed);
        if (filled && entry->tally)
            atomic_fetch_add_explicit(smw_counter_for(entry), 1, memory_order_relaxed);
        if (filled && take)
            take(entry);
        if (next % 1024 == 0)
            queue.room_until = next + room;
    }
    queue.room_until = taken + room;
    return is_whole;
}

void smw_queue_after_fork(void)
{
    if (queue.ring)
        munmap(queue.ring, RING_BYTES);
    queue.ring = NULL;
    queue.put = queue.room_until = taken = room = 0;
}
