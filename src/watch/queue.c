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

SMW_HOT_DATA static struct slot *ring;
/* On lines of their own, since different threads write them. */
SMW_HOT_DATA static struct {
    _Alignas(64) _Atomic uint64_t put;
    _Alignas(64) _Atomic uint64_t taken;
} position;

bool smw_queue_open(void)
{
    if (!ring) {
        void *memory =
            mmap(NULL, RING_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        ring = memory == MAP_FAILED ? NULL : memory;
    }
    return ring;
}

uint64_t smw_queue_put(const struct smw_entry *entry)
{
    uint64_t mine = atomic_load_explicit(&position.put, memory_order_relaxed);
    do {
        uint64_t taken = atomic_load_explicit(&position.taken, memory_order_acquire);
        if (SMW_RARELY(mine >= taken + SMW_QUEUE_LENGTH))
            return 0;
    } while (SMW_RARELY(!atomic_compare_exchange_weak(&position.put, &mine, mine + 1)));
    struct slot *slot = &ring[mine % SMW_QUEUE_LENGTH];
    slot->entry = smw_copy_entry(entry);
    atomic_store_explicit(&slot->filled, mine + 1, memory_order_release);
    /* The writer's core had the next line last. Fetch it while the driver works. */
    __builtin_prefetch(&ring[(mine + 1) % SMW_QUEUE_LENGTH], 1);
    return mine + 1;
}

uint64_t smw_queue_length(void)
{
    uint64_t taken = position.taken;
    return position.put - taken;
}

static bool is_filled(uint64_t index, bool patient)
{
    int64_t deadline = 0;
    while (atomic_load_explicit(&ring[index % SMW_QUEUE_LENGTH].filled, memory_order_acquire) !=
           index + 1) {
        if (!patient || smw_has_waited(&deadline, SMW_SECOND_NS / 2))
            return false;
        sched_yield();
    }
    return true;
}

void smw_queue_drain(void (*take)(const struct smw_entry *entry), bool patient)
{
    uint64_t end = position.put;
    uint64_t next = position.taken;
    for (; next < end; next++) {
        if (is_filled(next, patient))
            take(&ring[next % SMW_QUEUE_LENGTH].entry);
        else if (!patient)
            break;
        if (next % 1024 == 0)
            position.taken = next;
    }
    position.taken = next;
}

void smw_queue_after_fork(void)
{
    if (ring)
        munmap(ring, RING_BYTES);
    ring = NULL;
    position.put = position.taken = 0;
}
