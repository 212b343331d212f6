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

    int count;                 /* Of a grid's dimensions, or a graph's nodes. */
    const int *dims, *periods; /* MPI_CART */
    const int *index, *edges;  /* MPI_GRAPH */
    const int *source_weights, *destination_weights; /* MPI_DIST_GRAPH; null if unweighted. */

    unsigned references; /* Duplicates share it. Changed inside the engine. */
    int storage[];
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

/* The rest is for the calls that make and free communicators, and for requests. */

/* Takes over the groups; `both` is null but for an intercommunicator. Inside the engine. */
struct comm *comm_new(adv_group *group, adv_group *both, int local_first);

/* Reads the groups again, once a non-blocking call has given them their scopes. */
void comm_bind(struct comm *comm);

/* Gives a handle, or MPI_COMM_NULL for null. Outside the engine. */
MPI_Comm comm_publish(struct comm *comm, MPI_Errhandler errhandler);

/* Keeps those of the hints that mean something for a communicator. */
void comm_take_hints(struct comm *comm, const struct info *hints);

/* Takes back the user's handle and reference. Outside the engine. */
void comm_withdraw(struct comm *comm, const char *call);

void comm_destroy(struct comm *comm);

/* Both inside the engine. */
ADV_INLINE void comm_retain(struct comm *comm)
{
    comm->references++;
}

ADV_INLINE void comm_release(struct comm *comm)
{
    if (unlikely(--comm->references == 0))
        comm_destroy(comm);
}

void comms_open(void);

/* After the engine has closed, and taken the groups with it. */
void comms_close(void);
