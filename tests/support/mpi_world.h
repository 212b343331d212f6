/* What the MPI tests share. Errors return, so that a case can check them. */
#pragma once

#include "check.h"

#include <mpi.h>

#define CHECK_MPI(call) CHECK_EQUAL(call, MPI_SUCCESS)

struct world {
    int rank, size;
    int next, previous; /* In a ring. */
};

static inline struct world world_join(int thread_level)
{
    struct world world;
    int provided;

    CHECK_MPI(MPI_Init_thread(NULL, NULL, thread_level, &provided));
    CHECK_EQUAL(provided, thread_level);
    CHECK_MPI(MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN));
    CHECK_MPI(MPI_Comm_rank(MPI_COMM_WORLD, &world.rank));
    CHECK_MPI(MPI_Comm_size(MPI_COMM_WORLD, &world.size));
    world.next = (world.rank + 1) % world.size;
    world.previous = (world.rank + world.size - 1) % world.size;
    return world;
}

static inline int rank_in(MPI_Comm comm)
{
    int rank;

    CHECK_MPI(MPI_Comm_rank(comm, &rank));
    return rank;
}

static inline int size_of(MPI_Comm comm)
{
    int size;

    CHECK_MPI(MPI_Comm_size(comm, &size));
    return size;
}

static inline void check_received(const MPI_Status *status, int source, int tag, int bytes)
{
    int count;

    CHECK_MPI(MPI_Get_count(status, MPI_BYTE, &count));
    CHECK_EQUAL(status->MPI_SOURCE, source);
    CHECK_EQUAL(status->MPI_TAG, tag);
    CHECK_EQUAL(count, bytes);
}
