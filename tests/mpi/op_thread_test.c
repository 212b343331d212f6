/* A user's operation runs only on a thread of the application, whoever moves the traffic. */
// ranks: 2
// stages: shm asan strict
#include "check.h"

#include <mpi.h>
#include <unistd.h>

enum { BACKLOG = 1000 };

static void add(void *in, void *inout, int *count, MPI_Datatype *type)
{
    CHECK(gettid() == getpid() && *count == 1 && *type == MPI_INT);
    *(int *)inout += *(const int *)in;
}

int main(void)
{
    static MPI_Request requests[BACKLOG + 1];
    const int one = 1;
    int rank, sum = 0;
    MPI_Op op;

    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Op_create(add, 1, &op);
    MPI_Barrier(MPI_COMM_WORLD);

    /* Rank 0 leaves the library with a backlog, so its service thread takes rank 1's operand. */
    usleep(rank ? 100000 : 0);
    MPI_Iallreduce(&one, &sum, 1, MPI_INT, op, MPI_COMM_WORLD, &requests[BACKLOG]);
    usleep(rank ? 100000 : 0);
    for (int i = 0; i < BACKLOG; i++) {
        if (rank == 0)
            MPI_Isend(NULL, 0, MPI_INT, 1, 0, MPI_COMM_WORLD, &requests[i]);
        else
            MPI_Irecv(NULL, 0, MPI_INT, 0, 0, MPI_COMM_WORLD, &requests[i]);
    }
    usleep(rank ? 0 : 300000);
    MPI_Waitall(BACKLOG + 1, requests, MPI_STATUSES_IGNORE);
    CHECK_EQUAL(sum, 2);
    MPI_Op_free(&op);
    return MPI_Finalize();
}
