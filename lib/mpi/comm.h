/* Communicators. */
#pragma once

#include "members.h"
#include "object.h"

/* Who a rank exchanges with in a neighbourhood collective, in the standard's order. A Cartesian
 * topology has MPI_PROC_NULL at its open ends, and may name one rank twice. */
struct comm_topology {
    int kind; /* MPI_CART, MPI_GRAPH or MPI_DIST_GRAPH. */
    int source_count, destination_count;
    const int *sources, *destinations;
};

struct comm {
    struct object object;

    /* All that a message needs. */
    uint64_t scope;
    int rank;             /* This rank, in the local group. */
    struct members peers; /* Whom a message's rank refers to: the remote group, if there is one. */

    adv_group *group; /* The local group. */

    /* Null unless this is an intercommunicator: the two groups as one. The local group's rank i is
     * rank local_first + i in it, and likewise for the remote group; one of the two is 0. */
    adv_group *both;
    int local_first, remote_first;

    struct comm_topology *topology; /* Null if it has none. */
    struct info *hints;
    struct send_buffer *send_buffer;
    unsigned references; /* The user's, and its requests'. Changed inside the engine. */
};

extern ADV_HIDDEN struct handle_table comm_table;

ADV_INLINE int comm_get(MPI_Comm handle, struct comm **comm)
{
    *comm = handle_find(&comm_table, handle);
    if (likely(*comm))
        return MPI_SUCCESS;
    explain_bad_handle("communicator", handle, MPI_COMM_NULL);
    return MPI_ERR_COMM;
}

/* The same, for a call that takes only one kind. */
int comm_get_intra(MPI_Comm handle, struct comm **comm);
int comm_get_inter(MPI_Comm handle, struct comm **comm);

static inline bool comm_is_inter(const struct comm *comm)
{
    return comm->both != NULL;
}
