/* Turning a process into a rank's program, on Adverb's libraries. */
#pragma once

#include "options.h"

#include <limits.h>

/* Returns only on failure: a shell's status for it, with the cause in error_text(). */
int program_exec(const struct options *options, int rank);

adv_result own_path(char path[PATH_MAX]);
void set_variable(const char *name, int value);
void put_variables(const struct words *environment);
