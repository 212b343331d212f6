/*
 * Runs collectives. Calls are made inside the engine. Arguments that contradict each other on this
 * rank give an error and start nothing; ranks that disagree with each other end the job.
 */
#pragma once

#include "group.h"
#include "reduce.h"
#include "traits.h"

/* A neighbour collective's peers: block i goes to destinations[i], or comes from sources[i]. */
struct neighborhood {
    const int *sources, *destinations; /* A negative rank is skipped. */
    int source_count, destination_count;
    bool cartesian; /* What is sent as block i arrives as block i ^ 1. */
};

/* Makes a collective one between two parts of its group. */
struct sides {
    int local_first, local_size, remote_first, remote_size;
};

/*
 * One rank's arguments. schedule.h says what each kind's input and output hold, which of them are
 * by block, and what "in place" means. What a kind or rank does not use is zero.
 */
struct collective {
    enum collective_kind kind;
    int root;
    bool in_place;
    struct cursor input, output;
    const struct cursor *inputs, *outputs; /* By block. reduce_scatterv reads outputs[i].bytes. */
    const struct reduction *reduction;
    union {
        const struct neighborhood *neighbors; /* COLLECTIVE_NEIGHBOR */
        const struct sides *sides;            /* Any other kind; null within one group. */
    };
};

/* One of the errors: data would be overwritten before it has been sent. */
static inline bool collective_buffers_alias(const struct collective *collective)
{
    const struct cursor *input = &collective->input, *output = &collective->output;

    return input->base == output->base && input->layout == output->layout && input->bytes &&
           output->bytes;
}

adv_result collective_run(adv_group *group, const struct collective *collective);

/*
 * Starts a collective without waiting, or prepares a persistent one, which may wait for the other
 * ranks to do so. Only the buffers need to outlive the call.
 */
adv_result collective_request(adv_group *group, const struct collective *collective,
                              bool persistent, adv_request **request);

/* For the library's own use, on plain bytes. */
void collective_barrier(adv_group *group);
void collective_bcast(adv_group *group, void *data, size_t bytes, int root);
void collective_allgather(adv_group *group, const void *mine, void *all, size_t bytes);
void collective_alltoall(adv_group *group, const void *send, void *receive, size_t block_bytes);

/* Replaces count values by their reduction over all ranks. */
void collective_allreduce(adv_group *group, int64_t *values, size_t count, adv_op_kind op);
