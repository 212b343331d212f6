/* What a rank keeps for its collectives. Only lib/collective includes this. */
#pragma once

#include "collective.h"
#include "topology.h"
#include "tuning.h"

/* engine->collectives */
struct collectives {
    struct list groups;
    struct tuning tuning; /* This rank's own; it counts in the groups where this is rank 0. */

    /* run.c: finished runs, oldest first, and the memory that the last long one needed. */
    struct list idle_runs;
    size_t idle_run_count;
    char *spare_scratch;
    size_t spare_scratch_bytes;

    /* board.c and outbox.c */
    size_t seats_owned;
    struct list closing_boards;
    struct list outboxes;
    size_t outbox_count;
};

/* What rank 0 decides for a group, so that ranks with different settings still agree. */
struct terms {
    struct tuning tuning;
    int cores;         /* As for topology_build(). */
    bool needs_places; /* Otherwise all ranks count as equally far apart. */
    uint64_t board;    /* From board_create(), or 0. */
};

enum { RECENT_CALLS = 8 };

struct group_state {
    uint64_t calls;                /* Collectives so far; the first is number 1. */
    uint64_t recent[RECENT_CALLS]; /* The last ones' signatures, by number. */
    struct board *board;           /* Null if the group has no shared slots. */
    bool surveyed;                 /* The terms and topology are known. */
    bool is_occupied;              /* A thread is inside a blocking collective. */
    struct terms terms;
    struct topology topology;

    /* While the survey is under way. */
    struct run *surveyor;
    struct place *places;
    struct list deferred; /* Runs that wait for it. */
};

/*
 * A collective's messages carry a tag made from its number. A persistent one keeps its tag for all
 * its runs, so those have a range of their own. Tags wrap early, so that every test covers that.
 */
enum { TAG_RANGE = 1 << 29, CALLS_BEFORE_WRAP = 100, TAG_SURVEY = 2 * TAG_RANGE };

static inline int tag_of_call(uint64_t number, bool persistent)
{
    return (int)((number - CALLS_BEFORE_WRAP) % TAG_RANGE) + (persistent ? TAG_RANGE : 0);
}

/*
 * Starts the exchange by which a group's ranks learn its terms and topology. It carries the
 * number and signature of the first collective, so that a mismatch there is reported like any
 * other.
 */
void survey_start(adv_group *group, uint64_t number, uint64_t signature);
void survey_wait(adv_group *group);
