/* Takes a judged call the rest of the way: counts it, logs it, prints its findings, and lets the
 * policy act. */
#pragma once

#include "watch/journal.h"
#include "watch/target.h"

/* An event with what the target and the result say filled in. */
struct smw_event smw_event_for(enum smw_action action, const char *api,
                               const struct smw_target *target, int result);

/* Judges a launch, node or attribute call, and finds its tally: a remembered one, or `draft`. */
struct smw_tally *smw_tally_event(struct smw_event *event, const struct smw_target *target,
                                  struct smw_tally *draft);
/* Counts one call and logs it. The occasion's thread is filled in here, and its time if it is 0. */
void smw_record_call(struct smw_tally *tally, struct smw_occasion occasion);
/* The same, faster, for a remembered tally of a call that the driver accepted. */
void smw_record_accepted(struct smw_tally *tally, struct smw_occasion occasion);
/* Reports those of the tally's findings that are new for its kernel. Might not return. */
void smw_report_tally(struct smw_event *event, const struct smw_target *target,
                      const struct smw_tally *tally);
/* All of that, for an event that is no record of its own. */
void smw_report_event(struct smw_event *event, const struct smw_target *target);

void smw_report_after_fork(void);
