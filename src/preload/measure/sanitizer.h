/* NVIDIA's Compute Sanitizer API: has one launch call our patches at each shared access. */
#pragma once

#include "base/text.h"

/* Call the first before the driver starts. Both add to `why` what failed. */
bool smw_sanitizer_start(struct smw_text *why);
bool smw_add_patches(void *context, struct smw_text *why);

/* See image/instructions.h. It is also true where the code cannot be read. */
bool smw_kernel_reads_own_size(void *function, const char *name, int major);

struct smw_patching {
    unsigned long long data; /* the device address that the patches are to be given */
    void *module;            /* once it has been patched */
    bool has_data;           /* the launch was given that address */
    bool misses_a_kind;      /* the library is too old to patch some kind of instruction */
};

/* These need the GPU alone, since patches change the function's whole module. */
bool smw_patch(struct smw_patching *patching, void *function);
/* This thread's launches get the data, until a call with NULL. */
void smw_await_launch(struct smw_patching *patching);
/* Whether another thread has started a memset, a copy or a kernel since smw_patch(). */
bool smw_saw_other_work(void);
/* Call once the GPU is idle, even if smw_patch() failed. */
void smw_unpatch(const struct smw_patching *patching);
