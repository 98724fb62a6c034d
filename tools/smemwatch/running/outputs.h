/* Refuses, before anything runs, a log or a report that would replace a file of the user's. */
#pragma once

#include "settings/settings.h"

/* `argv` is the program with its arguments. `report` is the path of --output, or NULL. */
void check_outputs(char *const *argv, const struct smw_settings *settings, const char *report);
