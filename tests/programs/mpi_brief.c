/*
 * mpi_brief [MICROSECONDS]: the shortest job, with random delays of up to that length.
 * With TEST_DESCRIBE set, each rank prints who it is and which library it runs on.
 */
#include "check.h"

#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void dawdle(uint64_t *random, size_t longest_us)
{
    if (longest_us && random_below(random, 2))
        usleep((useconds_t)random_below(random, longest_us));
}

static void describe(int rank, int size)
{
    char library[MPI_MAX_LIBRARY_VERSION_STRING];
    int *program;
    int found;
    int length;

    MPI_Get_library_version(library, &length);
    MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_APPNUM, &program, &found);
    printf("rank %d of %d, program %d, on %.*s\n", rank, size, found ? *program : -1,
           (int)strcspn(library, " \n"), library);
}

int main(int argc, char **argv)
{
    const size_t longest_us = argc > 1 ? strtoul(argv[1], NULL, 10) : 0;
    const char *rank_text = getenv("PMI_RANK");
    uint64_t random = test_seed() << 20 | (rank_text ? strtoul(rank_text, NULL, 10) : 0);
    int rank;
    int size;
    int sum;

    dawdle(&random, longest_us);
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    dawdle(&random, longest_us);
    MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    CHECK_EQUAL(sum, size * (size - 1) / 2);
    if (getenv("TEST_DESCRIBE"))
        describe(rank, size);
    dawdle(&random, longest_us);
    MPI_Finalize();
    return 0;
}
