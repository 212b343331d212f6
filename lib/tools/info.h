/* The parts of adverb-info. */
#pragma once

#include "tuning.h"

/* info_host.c */

void print_topology(void);
adv_result print_devices(const struct settings *settings);
void print_limits(void);

/* This host, in cores. */
struct host_size {
    int cores, per_numa, per_cache;
};

struct host_size measure_host(void);

/* info_choice.c. Each takes the arguments from its own name on. */

adv_result explain(const struct tuning *tuning, int argc, char **argv);
adv_result predict(const struct tuning *tuning, int argc, char **argv);
