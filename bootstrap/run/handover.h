/* Jobs on other hosts, which srun or Hydra starts. Each calls adverb-run back as the rank. */
#pragma once

#include "hosts.h"

bool handover_is_needed(const struct hosts *hosts);

/* How many ranks a lone program gets without -n. */
int handover_slots(const struct options *options, const struct hosts *hosts);

/* Becomes the other launcher; returns only on failure. arguments is our own command line. */
adv_result handover(const struct options *options, const struct hosts *hosts,
                    char *const *arguments);
