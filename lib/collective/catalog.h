/* The collectives and their algorithms, by name. */
#pragma once

#include <stdbool.h>

enum collective_kind {
    COLLECTIVE_BARRIER,
    COLLECTIVE_BCAST,
    COLLECTIVE_GATHER,
    COLLECTIVE_GATHERV,
    COLLECTIVE_SCATTER,
    COLLECTIVE_SCATTERV,
    COLLECTIVE_ALLGATHER,
    COLLECTIVE_ALLGATHERV,
    COLLECTIVE_ALLTOALL,
    COLLECTIVE_ALLTOALLV,
    COLLECTIVE_REDUCE,
    COLLECTIVE_ALLREDUCE,
    COLLECTIVE_REDUCE_SCATTER,
    COLLECTIVE_REDUCE_SCATTERV,
    COLLECTIVE_SCAN,
    COLLECTIVE_EXSCAN,
    COLLECTIVE_NEIGHBOR,
    COLLECTIVE_KINDS
};

enum algorithm {
    ALGORITHM_AUTO,   /* Not forced. */
    ALGORITHM_SHARED, /* Flat reads and writes of shared slots. It has no schedule. */
    ALGORITHM_LINEAR,
    ALGORITHM_BINOMIAL,
    ALGORITHM_KNOMIAL,
    ALGORITHM_KARY,
    ALGORITHM_CHAIN,
    ALGORITHM_DISSEMINATION,
    ALGORITHM_DOUBLING,
    ALGORITHM_HALVING,
    ALGORITHM_BRUCK,
    ALGORITHM_RING,
    ALGORITHM_PAIRWISE,
    ALGORITHM_SCATTER_ALLGATHER,
    ALGORITHM_MESH,
    ALGORITHM_LEVELS,
    ALGORITHMS
};

/* "allreduce", "ring": the words of ADVERB_ALGORITHM. */
const char *collective_name(enum collective_kind kind);
const char *algorithm_name(enum algorithm algorithm);

/* Whether the collective has a schedule of that name. */
bool algorithm_exists(enum collective_kind kind, enum algorithm algorithm);

/* Each ignores case and takes '-' for '_'. On failure they return -1 and set error_text(). */
int collective_find(const char *name);
int algorithm_find(const char *name);
