#include "watch/streams.h"

#include <stdatomic.h>

#include "base/hot.h"
#include "base/table.h"
#include "host/thread.h"
#include "watch/driver.h"

enum {
    STREAMS_PER_THREAD = 4,
};

SMW_HOT_DATA static atomic_int open_captures;
SMW_HOT_DATA static _Atomic uint64_t deaths;

static SMW_THREAD_LOCAL struct known_stream {
    void *stream;
    void *context;
    uint64_t deaths;
} known[STREAMS_PER_THREAD];

void smw_count_open_captures(int change)
{
    open_captures += change;
}

bool smw_has_open_captures(void)
{
    return atomic_load_explicit(&open_captures, memory_order_relaxed);
}

void smw_streams_die(void)
{
    deaths++;
}

bool smw_is_default_stream(const void *stream)
{
    return (uintptr_t)stream <= (uintptr_t)SMW_STREAM_PER_THREAD;
}

bool smw_is_captured(void *stream)
{
    int status = 0;
    return smw_has_open_captures() && (uintptr_t)stream >= (uintptr_t)SMW_STREAM_PER_THREAD &&
           SMW_ASK(cuStreamIsCapturing, stream, &status) && status;
}

SMW_COLD static void *ask_driver(struct known_stream *entry, struct known_stream fresh,
                                 bool is_captured)
{
    if (is_captured || !SMW_ASK(cuStreamGetCtx, fresh.stream, &fresh.context))
        return smw_current_context();
    smw_context_seen(fresh.context);
    *entry = fresh;
    return fresh.context;
}

void *smw_context_of_stream(void *stream, bool is_captured)
{
    /* Asking about the legacy stream would spoil a capture on any other. */
    if (SMW_USUALLY(smw_is_default_stream(stream)))
        return smw_current_context();
    struct known_stream *entry = &known[smw_hash_pointer(stream) % STREAMS_PER_THREAD];
    struct known_stream fresh = {stream, NULL, atomic_load_explicit(&deaths, memory_order_acquire)};
    if (entry->stream == stream && entry->deaths == fresh.deaths)
        return entry->context;
    return ask_driver(entry, fresh, is_captured);
}
