/* The program's modules, CUfunctions and CUkernels from birth to death, with what the driver
 * cannot be asked about them. The driver reuses addresses, so an entry dies with its handle. */
#pragma once

#include "callsite/caller.h"
#include "state/kernels.h"

#define SMW_ANY_DEVICE (-1)
#define SMW_NOT_SET (-1)

struct smw_opt_in {
    bool succeeded;
    bool refused; /* the latest one was */
    int32_t bytes;
    int32_t earlier_bytes;
    int32_t refused_bytes;
    int32_t device;
    const char *api;
    struct smw_short_stack stack;
};

/* A CUkernel has an entry of its own, and one for each device on which it was given a value. */
struct smw_handle {
    struct smw_link link;
    void *pointer;
    int device;
    bool is_kernel;
    bool born;   /* we saw the call that returned it */
    void *owner; /* its module or library, or the CUkernel that a CUfunction stands for */
    /* The entries that it owns, as a list. */
    struct smw_handle *first_child, *next_sibling, **place_among_siblings;
    void *context;          /* of a CUfunction */
    char *name;             /* kept only where the driver cannot name it */
    struct smw_build build; /* of a module or library */

    struct smw_kernel *kernel;
    smw_epoch identified;
    int32_t max_threads;

    int cache_config;
    struct smw_opt_in *opt_in;
    struct smw_dim3 legacy_block; /* for cuLaunchGrid and its like */
    uint32_t legacy_dynamic_bytes;
};

/* Hold the lock for these three, and for as long as you use the entry. */
struct smw_handle *smw_find_handle(const void *pointer, int device);
/* Finds or adds; NULL if memory ran out. */
struct smw_handle *smw_handle(void *pointer, int device);
void smw_visit_handles(void (*visit)(void *handle, void *data), void *data);
/* Drops what was set on it. */
void smw_clear_handle(struct smw_handle *handle);

/* `name` may be NULL. */
void smw_function_born(void *function, void *module, const char *name);
void smw_kernel_born(void *kernel, void *library, const char *name);
void smw_owner_born(void *module_or_library, struct smw_build build); /* copies its texts */
void smw_module_born(void *module, void *library);
void smw_function_of_kernel_born(void *function, void *kernel);
void smw_primary_context_born(void *context, int device);

/* That of the module or library that a function or kernel comes from. */
struct smw_build smw_build_of(const void *pointer);

/* NULL if it is not known. */
void *smw_context_of_function(const void *function);

/* Keeps whichever is not NULL; and gives back what was kept, leaving the rest as it is. */
void smw_keep_legacy_launch(void *function, const struct smw_dim3 *block, const unsigned *bytes);
void smw_recall_legacy_launch(const void *function, struct smw_dim3 *block, uint64_t *bytes);

/* Call before the driver frees them: afterwards another thread can be given the same address. */
void smw_owner_dies(void *module_or_library);
void smw_context_dies(void *context);
void smw_primary_context_dies(int device);

void smw_handles_after_fork(void);
