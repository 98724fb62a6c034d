/* Notices that a kernel has faulted, which the driver tells only at some later call. */
#pragma once

#include "state/counters.h"
#include "state/loaded_kernel.h"

/* Call at a new shape. Only the first call does anything. */
void smw_watch_for_faults(void);
/* The driver can tell of one through no hook, so the callback does what a hook would. */
void smw_call_after_fault(void (*callback)(void));
/* For any result of the driver's. */
void smw_note_result(int result);
/* For the result of waiting for a launch that ran alone. If this returns true, that launch has the
 * process's first fault, and no other thread will report it: call the second function. */
bool smw_claim_own_fault(int result);
/* `figure` is NULL if the launch was not measured. */
void smw_report_own_fault(int result, const struct smw_loaded_kernel *loaded,
                          const struct smw_counter *counter, const struct smw_usage_figure *figure);
/* Asks the current context, without waiting. Call before it ends. */
void smw_look_for_fault(void);

void smw_faults_after_fork(void);
