/* A run is one collective on its way through a schedule: blocking, non-blocking or persistent. */
#pragma once

#include "group_state.h"
#include "schedule.h"

/* A collective whose arguments have been checked, and which has its place in the group's order. */
struct call {
    adv_group *group;
    const struct collective *collective;
    size_t bytes; /* As in schedule.h, and the sum of the blocks where all ranks know that. */
    uint64_t number, signature;
};

/* One transfer of a schedule. */
struct leg {
    struct message message;
    const struct step *step;
    char *bounce; /* Holds the bytes, if they start inside an element of a layout. */
};

/* Equal keys give equal schedules. */
struct plan_key {
    uint64_t scope, signature;
    size_t bytes, unit;
    bool in_place, commutative;
};

struct run {
    adv_request request;
    adv_group *group;
    struct list node; /* Among the idle runs, or its group's deferred ones. */
    uint64_t number, signature;
    int tag;

    /* The run's own copy of its arguments. */
    struct collective_call arguments;
    struct reduction reduction;
    int local_first, local_size, remote_first;
    struct cursor streams[STREAM_SCRATCH + 1];
    struct cursor *blocks; /* The input's, and then the output's. */
    size_t *lengths;       /* Theirs. */
    size_t input_blocks, all_blocks, block_capacity;

    struct schedule schedule;
    struct plan_key key; /* What the schedule was built for; all zero if nothing else may use it. */
    bool planned;

    struct task resumption; /* While it waits for the application's thread. */
    size_t next_step, pending;
    struct leg *legs;
    size_t legs_used, leg_capacity;
};

/* The rank in the run's group that a transfer is with. */
static inline int run_peer(const struct run *run, const struct step *step)
{
    if (likely(step->peer < run->local_size))
        return run->local_first + step->peer;
    return run->remote_first + step->peer - run->local_size;
}

/* Holds a reference to the group and the layouts, until request.ops->destroy. */
struct run *run_new(const struct call *call, bool persistent);

/* Builds the schedule, unless the run has the right one from an earlier life. */
void run_plan(struct run *run, const struct topology *topology, const struct tuning *tuning);

/* The same for a run that has one schedule on any machine: between neighbours or two groups. */
void run_plan_anywhere(struct run *run);

/* Starts a run that has been planned. It may be done on return. */
void run_start(struct run *run);

/* Waits for a run that is under way, and destroys it. */
static inline void run_finish(adv_request *request)
{
    request_wait(request);
    request->ops->destroy(request);
}

/* For a stall report; the subject is the run. */
describe_fn run_describe;

void runs_close(struct engine *engine);
