/* Memory that two ranks share behind their MPI library's back. */
#pragma once

#include "sample.h"

#include <fcntl.h>
#include <mpi.h>
#include <sys/mman.h>
#include <unistd.h>

struct board {
    struct line bounced, arrived[2];
};

/* Collective. Null unless the job is two ranks on one host. */
static inline struct board *board_open(int rank, int size)
{
    char name[64];
    void *board = MAP_FAILED;
    int file = -1;

    if (size != 2)
        return NULL;
    snprintf(name, sizeof name, "/adverb-compare-%ld-%.0f", (long)getpid(), now_us());
    if (rank == 0)
        file = shm_open(name, O_RDWR | O_CREAT | O_EXCL, 0600);
    if (file >= 0 && posix_fallocate(file, 0, sizeof(struct board)) != 0)
        shm_unlink(name);
    MPI_Bcast(name, sizeof name, MPI_CHAR, 0, MPI_COMM_WORLD);
    if (rank == 1)
        file = shm_open(name, O_RDWR, 0);
    if (file >= 0) {
        board = mmap(NULL, sizeof(struct board), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
        close(file);
    }
    const int here = board != MAP_FAILED;
    int both;
    MPI_Allreduce(&here, &both, 1, MPI_INT, MPI_LAND, MPI_COMM_WORLD);
    if (rank == 0)
        shm_unlink(name);
    return both ? board : NULL;
}

/* Says that this rank is here, and returns the turn that the other must reach. */
static inline uint64_t board_arrive(struct board *board, int rank)
{
    const uint64_t turn = line_turn(&board->arrived[rank]) + 1;

    line_post(&board->arrived[rank], turn);
    return turn;
}
