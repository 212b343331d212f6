/* Where a rank sits in the machine. */
#pragma once

#include <stdint.h>

/* Outermost first. */
enum level { LEVEL_SWITCH, LEVEL_HOST, LEVEL_NUMA, LEVEL_CACHE, LEVELS };

/*
 * Two ranks share a level's object when their ids agree at that level and at all outer ones.
 * The host's id is its lowest job rank, and exact. The others are hints, and 0 if unknown.
 */
struct place {
    uint32_t id[LEVELS];
};
