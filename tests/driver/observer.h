/* What the stand-in driver offers beside CUDA: a way for the stand-in CUPTI and sanitizer to see
 * kernels run, and counters for tests. */
#pragma once

#include <stdbool.h>

struct standin_kernel_run {
    unsigned correlation;
    const char *name;
    int device, carveout_percent;
    unsigned block[3], dynamic_bytes;
};

struct standin_observer {
    void (*call)(unsigned correlation);
    void (*kernel)(const struct standin_kernel_run *run);
};

struct standin_accesses {
    void *module, *function;
    unsigned end; /* the offset after the launch's highest shared access, or 0 */
    bool by_tma;  /* of which the patches see only that it uses an mbarrier */
};

void standin_observe(const struct standin_observer *observer);
void standin_trace(void (*tracer)(const struct standin_accesses *accesses));
bool standin_reads_own_size(void *module, const char *name);
bool standin_has_started(void);
long standin_failed_calls(void);
long standin_attribute_reads(void);
long standin_context_reads(void); /* by this thread */
