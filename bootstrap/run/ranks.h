/* Starting the ranks' processes. */
#pragma once

#include "job.h"
#include "output.h"

/* On failure some ranks may be running. *output stays null if the ranks write to ours directly. */
adv_result spawn_ranks(struct job *job, struct output **output);
