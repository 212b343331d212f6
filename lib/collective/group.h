/* A group: an ordered set of ranks with a scope of its own. */
#pragma once

#include "message.h"

struct adv_group {
    struct engine *engine;
    uint64_t scope;
    int rank, size;
    int first, stride;    /* Member i is job rank first + i * stride, */
    const int *job_ranks; /* unless this table is there. */
};

static inline int group_job_rank(const adv_group *group, int rank)
{
    return group->job_ranks ? group->job_ranks[rank] : group->first + rank * group->stride;
}

/* Sets up engine->collectives, and the groups of all ranks and of this one. No communication. */
adv_result collectives_open(struct engine *engine, adv_group **world, adv_group **self);

/* Frees those, after every rank has stopped communicating. */
void collectives_close(struct engine *engine);
