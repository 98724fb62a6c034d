#include "state/opt_ins.h"

#include <stdlib.h>

#include "symbols/names.h"

static struct smw_opt_in *opt_in_of(const struct smw_loaded_kernel *loaded, bool on_function)
{
    const struct smw_handle *handle =
        on_function ? smw_find_handle(loaded->function, SMW_ANY_DEVICE)
                    : smw_find_handle(loaded->parent, smw_ordinal_of(loaded->device));
    return handle ? handle->opt_in : NULL;
}

void smw_note_opt_in(const struct smw_loaded_kernel *loaded, bool on_function, const char *api,
                     const struct smw_change *change, int32_t earlier_bytes)
{
    void *pointer = on_function ? loaded->function : loaded->parent;
    if (!pointer || (change->result != SMW_SUCCESS && change->result != SMW_INVALID_VALUE))
        return;
    smw_lock();
    const struct smw_opt_in *last = opt_in_of(loaded, on_function);
    bool repeats = last && last->succeeded && last->bytes == change->requested;
    smw_unlock();
    bool is_news = change->result == SMW_SUCCESS && !repeats;
    struct smw_stack stack = {0};
    if (is_news && !loaded->kernel->record.prebuilt)
        stack = smw_capture_stack();

    smw_lock();
    struct smw_handle *handle = smw_handle(pointer, on_function ? SMW_ANY_DEVICE : change->device);
    if (handle && !handle->opt_in)
        handle->opt_in = calloc(1, sizeof *handle->opt_in);
    struct smw_opt_in *opt_in = handle ? handle->opt_in : NULL;
    if (opt_in && is_news)
        *opt_in = (struct smw_opt_in){.succeeded = true,
                                      .bytes = change->requested,
                                      .earlier_bytes = earlier_bytes,
                                      .device = change->device,
                                      .api = api,
                                      .stack = smw_shorten_stack(&stack)};
    if (opt_in) {
        opt_in->refused = change->result != SMW_SUCCESS;
        opt_in->refused_bytes = change->requested;
        if (!handle->kernel)
            handle->kernel = loaded->kernel;
    }
    smw_unlock();
}

void smw_note_switched_opt_in(const void *pointer, int device, int32_t bytes)
{
    smw_lock();
    const struct smw_handle *handle = smw_find_handle(pointer, device);
    struct smw_opt_in *opt_in = handle ? handle->opt_in : NULL;
    if (opt_in) {
        opt_in->earlier_bytes = opt_in->bytes;
        opt_in->bytes = bytes;
        opt_in->refused = false;
        opt_in->stack.count = 0; /* a backtrace takes longer than a launch */
    }
    smw_unlock();
}

/* The opt-in that gave the kernel its limit, or NULL. Call with the lock held. */
static const struct smw_opt_in *in_force(const struct smw_loaded_kernel *loaded, int32_t limit)
{
    for (int on_function = 1; on_function >= 0; on_function--) {
        const struct smw_opt_in *opt_in = opt_in_of(loaded, on_function);
        if (opt_in && opt_in->succeeded && (limit == SMW_UNKNOWN || opt_in->bytes == limit))
            return opt_in;
    }
    return NULL;
}

void smw_recall_opt_in(const struct smw_loaded_kernel *loaded, struct smw_event *event)
{
    smw_lock();
    event->opt_in.succeeded = in_force(loaded, event->shape.dynamic_limit);
    smw_unlock();
}

static void look_for_stray(void *entry, void *data)
{
    const struct smw_handle *handle = entry;
    struct smw_event *event = data;
    if (!handle->opt_in || !handle->opt_in->succeeded || !handle->kernel->record.name)
        return;
    const struct smw_kernel_record *other = &handle->kernel->record;
    enum smw_stray_opt_in stray = SMW_NO_STRAY;
    if (strcmp(other->mangled, event->kernel->mangled) == 0)
        stray = handle->opt_in->device == event->shape.device ? SMW_OTHER_COPY : SMW_OTHER_DEVICE;
    else if (smw_are_sibling_instances(event->kernel->name, other->name))
        stray = SMW_OTHER_INSTANCE;
    /* The kinds are in order of how likely each is to be the mistake. */
    if (stray != SMW_NO_STRAY && (!event->opt_in.stray || stray < event->opt_in.stray)) {
        event->opt_in.stray = stray;
        event->opt_in.stray_device = handle->opt_in->device;
        event->opt_in.stray_kernel = other;
    }
}

bool smw_add_opt_in_history(const struct smw_loaded_kernel *loaded, struct smw_event *event,
                            bool in_depth, struct smw_text *caller)
{
    struct smw_opt_in_history *history = &event->opt_in;
    smw_lock();
    const struct smw_opt_in *ruling = in_force(loaded, event->shape.dynamic_limit);
    const struct smw_opt_in *on_kernel = opt_in_of(loaded, false);
    struct smw_opt_in copy = ruling ? *ruling : (struct smw_opt_in){0};
    bool on_function = ruling && ruling != on_kernel;
    if (on_function && on_kernel && on_kernel->succeeded && on_kernel->bytes > ruling->bytes)
        history->overruled_bytes = on_kernel->bytes;
    for (int level = 0; level < 2; level++) {
        const struct smw_opt_in *opt_in = opt_in_of(loaded, level);
        if (opt_in && opt_in->refused) {
            history->refused = true;
            history->refused_bytes = opt_in->refused_bytes;
        }
    }
    if (!ruling && event->kernel->name && in_depth)
        smw_visit_handles(look_for_stray, event);
    smw_unlock();

    history->succeeded = copy.succeeded;
    if (!copy.succeeded)
        return false;
    struct smw_caller setter;
    struct smw_stack stack = smw_restore_stack(&copy.stack);
    smw_find_caller(&setter, &stack, NULL, in_depth);
    *caller = setter.name;
    history->bytes = copy.bytes;
    history->earlier_bytes = copy.earlier_bytes;
    history->api = setter.through_runtime && !smw_starts_with(copy.api, "cuda")
                       ? "cudaFuncSetAttribute"
                       : copy.api;
    history->caller = caller->length ? caller->data : NULL;
    return on_function && loaded->parent && !setter.through_runtime;
}
