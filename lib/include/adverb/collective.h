/*
 * Groups, collectives and distributed arrays. Include <adverb.h> rather than this file.
 *
 * All ranks of a group make the same collective calls in the same order, with the same root,
 * operation and number of bytes; their layouts may differ. Ranks that disagree end the job with a
 * report that names both calls. Reductions combine in a fixed order, so the same job on the same
 * placement gives the same bits on every rank and in every run.
 *
 * Ownership: buffers and arrays are yours again on return, unless a call says otherwise.
 * Threads: one at a time in the collective calls of one group.
 */
#ifndef ADVERB_COLLECTIVE_H
#define ADVERB_COLLECTIVE_H

#include "layout.h"
#include "types.h"

/* Groups. Making one is a collective on the parent. Ownership: yours until adv_group_free(). */

/** Ranks of one colour form a group, ordered by key, then by rank. A negative colour gets null. */
ADV_API adv_result adv_group_split(adv_group *parent, int colour, int key, adv_group **group);

/** The ranks on the caller's host, in the parent's order. */
ADV_API adv_result adv_group_split_host(adv_group *parent, adv_group **group);

/** The same ranks, with traffic of their own. */
ADV_API adv_result adv_group_duplicate(adv_group *parent, adv_group **group);

/** The listed ranks of the parent, in that order. The others get null. */
ADV_API adv_result adv_group_subset(adv_group *parent, const int *ranks, int count,
                                    adv_group **group);

/** Waits for nobody. Ownership: clears *group; requests on it are not disturbed. */
ADV_API adv_result adv_group_free(adv_group **group);

/*
 * Collectives. A buffer named `all` is one equal block for each rank, in rank order, and an array
 * named `each` is one buffer for each rank. What only the root uses is ignored on the other ranks.
 */

/** In place of `mine`: the rank's own data lies, or stays, in the other buffer. */
static inline adv_data adv_in_place(void)
{
    return adv_bytes(NULL, SIZE_MAX);
}

ADV_API adv_result adv_barrier(adv_group *group);
ADV_API adv_result adv_bcast(adv_group *group, adv_data data, int root);

/** Only the root may be in place. */
ADV_API adv_result adv_gather(adv_group *group, adv_data mine, adv_data all, int root);
ADV_API adv_result adv_gatherv(adv_group *group, adv_data mine, const adv_data *each, int root);
ADV_API adv_result adv_scatter(adv_group *group, adv_data all, adv_data mine, int root);
ADV_API adv_result adv_scatterv(adv_group *group, const adv_data *each, adv_data mine, int root);

ADV_API adv_result adv_allgather(adv_group *group, adv_data mine, adv_data all);
ADV_API adv_result adv_allgatherv(adv_group *group, adv_data mine, const adv_data *each);

/** Block i of mine goes to rank i. For adv_alltoallv(), in place is a null send_each. */
ADV_API adv_result adv_alltoall(adv_group *group, adv_data mine, adv_data all);
ADV_API adv_result adv_alltoallv(adv_group *group, const adv_data *send_each,
                                 const adv_data *recv_each);

/** Element by element, in rank order unless op commutes. The operation works on the layout of mine.
 */
ADV_API adv_result adv_reduce(adv_group *group, adv_data mine, adv_data result, const adv_op *op,
                              int root);
ADV_API adv_result adv_allreduce(adv_group *group, adv_data mine, adv_data result,
                                 const adv_op *op);

/** The reduction over ranks 0 to the caller, or (exscan) those before it: nothing on rank 0. */
ADV_API adv_result adv_scan(adv_group *group, adv_data mine, adv_data result, const adv_op *op);
ADV_API adv_result adv_exscan(adv_group *group, adv_data mine, adv_data result, const adv_op *op);

/**
 * Reduce, and give rank i block i: an equal share, or counts[i] elements. In place, result holds
 * the whole vector, and the block goes to its start.
 */
ADV_API adv_result adv_reduce_scatter(adv_group *group, adv_data mine, adv_data result,
                                      const adv_op *op);
ADV_API adv_result adv_reduce_scatterv(adv_group *group, adv_data mine, adv_data result,
                                       const size_t *counts, const adv_op *op);

/* Non-blocking and persistent collectives. They match each other, but not the blocking calls. */

typedef enum adv_collective_kind {
    ADV_BARRIER,
    ADV_BCAST,
    ADV_GATHER,
    ADV_GATHERV,
    ADV_SCATTER,
    ADV_SCATTERV,
    ADV_ALLGATHER,
    ADV_ALLGATHERV,
    ADV_ALLTOALL,
    ADV_ALLTOALLV,
    ADV_REDUCE,
    ADV_ALLREDUCE,
    ADV_REDUCE_SCATTER,
    ADV_REDUCE_SCATTERV,
    ADV_SCAN,
    ADV_EXSCAN,
} adv_collective_kind;

/** The arguments of the blocking call of that kind. A broadcast's data is recv on every rank. */
typedef struct adv_collective {
    adv_collective_kind kind;
    adv_data send, recv;
    const adv_data *send_each, *recv_each;
    const size_t *counts;
    const adv_op *op;
    int root;
} adv_collective;

/**
 * Start a collective; it moves on inside any call that waits or tests.
 * Ownership: the buffers are lent until adv_test() or adv_wait() completes the request.
 */
ADV_API adv_result adv_collective_start(adv_group *group, const adv_collective *collective,
                                        adv_request **request);

/**
 * Prepare a collective for adv_start(). Ranks prepare in the same order, and may start in any.
 * Ownership: free the request with adv_request_free().
 */
ADV_API adv_result adv_collective_prepare(adv_group *group, const adv_collective *collective,
                                          adv_request **request);

/**
 * A collective printf. Rank 0 writes each distinct text once to its standard output, after the
 * ranks that gave it: "0-3: Hello". Where the format has %N, the ranks go there instead: "[0,2]".
 */
ADV_API adv_result adv_printf(adv_group *group, const char *format, ...);

/* Distributions. The index maps are pure functions, for any thread; bad arguments give -1. */

/** Deals indices 0 to length - 1 to `ranks` ranks in turn, `block` at a time. */
typedef struct adv_distribution {
    int64_t length;
    int64_t block; /**< 1 is cyclic. 0 is one block for each rank, as even as can be. */
    int ranks;
} adv_distribution;

ADV_API int adv_index_owner(adv_distribution distribution, int64_t global);
ADV_API int64_t adv_index_local(adv_distribution distribution, int64_t global);
ADV_API int64_t adv_index_global(adv_distribution distribution, int rank, int64_t local);
ADV_API int64_t adv_index_count(adv_distribution distribution, int rank);

/**
 * A row-major array on a grid of ranks. The rank in grid row r and column c is
 * r * columns.ranks + c, and its part is row-major too. A vector is adv_vector() of its indices.
 */
typedef struct adv_grid {
    adv_distribution rows, columns;
} adv_grid;

static inline adv_grid adv_vector(adv_distribution distribution)
{
    const adv_grid grid = {{1, 0, 1}, distribution};
    return grid;
}

/** Deal the root's whole array of elements out to all ranks' parts, or collect it from them. */
ADV_API adv_result adv_scatter_array(adv_group *group, adv_grid grid, const adv_layout *element,
                                     const void *whole, void *part, int root);
ADV_API adv_result adv_gather_array(adv_group *group, adv_grid grid, const adv_layout *element,
                                    const void *part, void *whole, int root);

#endif
