/*
 * A group: an ordered set of ranks with a scope of its own. Unless noted, calls are made inside the
 * engine, and one that takes a parent is a collective on it.
 */
#pragma once

#include "message.h"

struct group_state;

struct adv_group {
    struct engine *engine;
    uint64_t scope;
    int rank, size;
    int first, stride;    /* Member i is job rank first + i * stride, */
    const int *job_ranks; /* unless this table is there. */

    unsigned references;
    struct group_state *state; /* Null until the first collective. */
    struct list node;          /* Among all of this rank's groups. */
};

static inline int group_job_rank(const adv_group *group, int rank)
{
    return group->job_ranks ? group->job_ranks[rank] : group->first + rank * group->stride;
}

/* The group's rank for a job rank, or -1. It scans the table, if there is one. Any thread. */
int group_rank_of(const adv_group *group, int job_rank);

/* Sets up engine->collectives, and the groups of all ranks and of this one. No communication. */
adv_result collectives_open(struct engine *engine, adv_group **world, adv_group **self);

/* Frees every group, after every rank has stopped communicating and before the engine closes. */
void collectives_close(struct engine *engine);

/* No communication: all members give the same scope and job ranks, which are copied. */
adv_group *group_new(struct engine *engine, uint64_t scope, int size, const int *job_ranks,
                     int rank);

/* Likewise, with the members of another group. */
adv_group *group_copy(const adv_group *group, uint64_t scope);

/* A new group has one reference, and each unfinished collective holds another. Both are local. */
void group_retain(adv_group *group);
void group_release(adv_group *group);

/* Ranks of one colour form a group, ordered by key and then by rank. A negative one gets null. */
adv_group *group_split(adv_group *parent, int colour, int key);

/* The same, with a colour for each host or other object of a level. Null for one that opts out. */
adv_group *group_split_by_level(adv_group *parent, enum level level, bool takes_part, int key);

adv_group *group_duplicate(adv_group *parent);

/* The copy's scope is set, and it can be used, once the request is done. */
adv_request *group_duplicate_start(adv_group *parent, adv_group **copy);

/* The parent's ranks that are listed, in that order; null for the others. Disjoint sets of ranks
 * may give different lists. */
adv_group *group_subset(adv_group *parent, int size, const int *ranks);
