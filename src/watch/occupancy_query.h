/* Explains an occupancy query that was answered with 0. */
#pragma once

#include "watch/launch.h"

void smw_examine_empty_answer(const char *api, const struct smw_launch_request *request);
