/* The hosts that the command line names. */
#pragma once

#include "options.h"

struct hosts {
    struct words names;
    int *slots; /* Ranks that it takes before the next has its turn. */
    int total_slots;
};

/* Destroy them after a failure too. */
adv_result hosts_read(struct hosts *hosts, const struct options *options);
void hosts_destroy(struct hosts *hosts);

/* True for an empty list as well. */
bool hosts_are_local(const struct hosts *hosts);
