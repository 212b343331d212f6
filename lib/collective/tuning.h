/* What the choice of algorithms rests on: a machine's costs, and what the user forces. */
#pragma once

#include "catalog.h"
#include "settings.h"
#include "topology.h"

#include <stdio.h>

struct link_tuning {
    uint32_t latency_ns;     /* Alpha: from a send to the end of its receive. */
    uint32_t gap_ns;         /* What each further message adds at one rank. */
    uint32_t bandwidth_mb_s; /* 1 / beta. */
    uint32_t streams;        /* How many transfers a host runs at once at that bandwidth. */
};

/* Plain bytes of a fixed size. All ranks of a group must use one rank's copy. */
struct tuning {
    struct link_tuning link[DISTANCES];
    uint32_t copy_mb_s, reduce_mb_s;
    uint32_t yield_ns;                /* Handing a core to another rank. */
    uint8_t forced[COLLECTIVE_KINDS]; /* enum algorithm */
};

/* The built-in costs, with nothing forced. */
extern const struct tuning tuning_defaults;

/* The defaults, overridden by ADVERB_TUNING_FILE and ADVERB_ALGORITHM. ADV_ERR_SETTING. */
adv_result tuning_load(struct tuning *tuning, const struct settings *settings);

/* Overrides what a tuning file's text gives. name is for messages. An error changes nothing. */
adv_result tuning_parse(struct tuning *tuning, const char *name, const char *text, size_t bytes);

/* Applies "allreduce=ring,bcast=binomial", or "ring" for every collective that has one. */
adv_result tuning_force(struct tuning *tuning, const char *text);

/* Writes a tuning file. */
void tuning_print(const struct tuning *tuning, FILE *file);

/* Whether to take the shared slots where they can serve: forcing a schedule turns them off. */
static inline bool tuning_allows_shared(const struct tuning *tuning, enum collective_kind kind)
{
    return tuning->forced[kind] <= ALGORITHM_SHARED;
}
