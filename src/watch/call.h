/* What the hooks know of the call that this thread is in. */
#pragma once

#include "host/thread.h"

enum smw_call_kind {
    SMW_LAUNCH_CALL,
    SMW_ATTRIBUTE_CALL,
    SMW_GRAPH_CALL,
};

/* A call into a shared runtime. Its hook records nothing: it leaves this for the driver's hook. */
struct smw_runtime_call {
    const char *api;
    enum smw_call_kind kind;
    uint64_t dynamic_bytes; /* of a launch, before the runtime cuts them to 32 bits */
    bool recorded;
};

struct smw_thread_calls {
    struct smw_runtime_call *runtime; /* NULL outside one */
    bool in_driver_hook;
    bool by_pointer; /* the driver's entry point came from dlsym or cuGetProcAddress */
};

extern SMW_THREAD_LOCAL struct smw_thread_calls smw_calls;

/* The runtime call that a driver call of this kind is part of, or NULL. */
static inline struct smw_runtime_call *smw_runtime_call(enum smw_call_kind kind)
{
    struct smw_runtime_call *call = smw_calls.runtime;
    return call && call->kind == kind ? call : NULL;
}

/* The API to put in the record that is about to be made. */
static inline const char *smw_claim_api(enum smw_call_kind kind, const char *driver_api)
{
    struct smw_runtime_call *call = smw_runtime_call(kind);
    if (!call)
        return driver_api;
    call->recorded = true;
    return call->api;
}

/* The runtime tries a call before it has a context, and tries again once it has made one. Such a
 * first try is no call of the program's. */
bool smw_is_runtime_first_try(int result);
