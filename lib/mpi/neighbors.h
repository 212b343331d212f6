/* What the three kinds of MPI topology share. Ranks are never reordered. */
#pragma once

#include "comm.h"

/* With room for `ints` numbers in its storage. */
struct comm_topology *comm_topology_new(int kind, size_t ints);

/* Copies numbers to *next in a topology's storage, moves that on, and gives where they are. */
const int *comm_topology_keep(int **next, const int *numbers, int count);

/* A collective on the parent that gives the ranks of each colour a communicator with the topology,
 * in their old order. A rank with a null topology gets MPI_COMM_NULL. */
MPI_Comm comm_with_topology(const char *call, const struct comm *parent, int colour,
                            struct comm_topology *topology);

/* MPI_ERR_TOPOLOGY unless the communicator has a topology of this kind. */
int comm_get_topology(MPI_Comm handle, int kind, struct comm **comm);

/* Copies as many of `count` numbers as the user has room for. name is the argument's. */
int answer_list(int *to, int capacity, const char *name, const int *numbers, int count);
