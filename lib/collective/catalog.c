#include "catalog.h"
#include "errors.h"
#include "settings.h"

#include <ctype.h>

static const char *const collective_names[COLLECTIVE_KINDS] = {
    [COLLECTIVE_BARRIER] = "barrier",
    [COLLECTIVE_BCAST] = "bcast",
    [COLLECTIVE_GATHER] = "gather",
    [COLLECTIVE_GATHERV] = "gatherv",
    [COLLECTIVE_SCATTER] = "scatter",
    [COLLECTIVE_SCATTERV] = "scatterv",
    [COLLECTIVE_ALLGATHER] = "allgather",
    [COLLECTIVE_ALLGATHERV] = "allgatherv",
    [COLLECTIVE_ALLTOALL] = "alltoall",
    [COLLECTIVE_ALLTOALLV] = "alltoallv",
    [COLLECTIVE_REDUCE] = "reduce",
    [COLLECTIVE_ALLREDUCE] = "allreduce",
    [COLLECTIVE_REDUCE_SCATTER] = "reduce_scatter",
    [COLLECTIVE_REDUCE_SCATTERV] = "reduce_scatterv",
    [COLLECTIVE_SCAN] = "scan",
    [COLLECTIVE_EXSCAN] = "exscan",
    [COLLECTIVE_NEIGHBOR] = "neighbor",
};

static const char *const algorithm_names[ALGORITHMS] = {
    [ALGORITHM_AUTO] = "auto",         [ALGORITHM_SHARED] = "shared",
    [ALGORITHM_LINEAR] = "linear",     [ALGORITHM_BINOMIAL] = "binomial",
    [ALGORITHM_KNOMIAL] = "knomial",   [ALGORITHM_KARY] = "kary",
    [ALGORITHM_CHAIN] = "chain",       [ALGORITHM_DISSEMINATION] = "dissemination",
    [ALGORITHM_DOUBLING] = "doubling", [ALGORITHM_HALVING] = "halving",
    [ALGORITHM_BRUCK] = "bruck",       [ALGORITHM_RING] = "ring",
    [ALGORITHM_PAIRWISE] = "pairwise", [ALGORITHM_SCATTER_ALLGATHER] = "scatter_allgather",
    [ALGORITHM_MESH] = "mesh",         [ALGORITHM_LEVELS] = "levels",
};

#define BY(name) (1U << ALGORITHM_##name)
#define BY_TREES (BY(LINEAR) | BY(BINOMIAL) | BY(KNOMIAL) | BY(LEVELS))
#define BY_ALLGATHERS (BY(LINEAR) | BY(DOUBLING) | BY(BRUCK) | BY(RING))
#define BY_REDUCE_SCATTERS (BY(LINEAR) | BY(BINOMIAL) | BY(HALVING) | BY(RING) | BY(PAIRWISE))

static const unsigned algorithms_of[COLLECTIVE_KINDS] = {
    [COLLECTIVE_BARRIER] = BY_TREES | BY(DISSEMINATION) | BY(DOUBLING),
    [COLLECTIVE_BCAST] = BY_TREES | BY(KARY) | BY(CHAIN) | BY(SCATTER_ALLGATHER) | BY(MESH),
    [COLLECTIVE_GATHER] = BY_TREES,
    [COLLECTIVE_GATHERV] = BY(LINEAR),
    [COLLECTIVE_SCATTER] = BY_TREES,
    [COLLECTIVE_SCATTERV] = BY(LINEAR),
    [COLLECTIVE_ALLGATHER] = BY_ALLGATHERS | BY(BINOMIAL) | BY(MESH) | BY(LEVELS),
    [COLLECTIVE_ALLGATHERV] = BY_ALLGATHERS,
    [COLLECTIVE_ALLTOALL] = BY(LINEAR) | BY(PAIRWISE) | BY(BRUCK) | BY(MESH),
    [COLLECTIVE_ALLTOALLV] = BY(LINEAR) | BY(PAIRWISE),
    [COLLECTIVE_REDUCE] = BY_TREES | BY(KARY) | BY(CHAIN) | BY(HALVING),
    [COLLECTIVE_ALLREDUCE] =
        BY_TREES | BY(HALVING) | BY(RING) | BY(PAIRWISE) | BY(KARY) | BY(DOUBLING) | BY(MESH),
    [COLLECTIVE_REDUCE_SCATTER] = BY_REDUCE_SCATTERS,
    [COLLECTIVE_REDUCE_SCATTERV] = BY_REDUCE_SCATTERS,
    [COLLECTIVE_SCAN] = BY(CHAIN) | BY(DOUBLING),
    [COLLECTIVE_EXSCAN] = BY(CHAIN) | BY(DOUBLING),
    [COLLECTIVE_NEIGHBOR] = BY(LINEAR),
};

const char *collective_name(enum collective_kind kind)
{
    return collective_names[kind];
}

const char *algorithm_name(enum algorithm algorithm)
{
    return algorithm_names[algorithm];
}

bool algorithm_exists(enum collective_kind kind, enum algorithm algorithm)
{
    return algorithms_of[kind] >> algorithm & 1;
}

static bool is_spelling_of(const char *typed, const char *name)
{
    for (; *name; typed++, name++)
        if ((*typed == '-' ? '_' : tolower((unsigned char)*typed)) != *name)
            return false;
    return !*typed;
}

static int find(const char *typed, const char *const *names, int count, const char *what)
{
    const char *nearest = names[0];

    for (int i = 0; i < count; i++)
        if (is_spelling_of(typed, names[i]))
            return i;
    for (int i = 1; i < count; i++)
        if (edit_distance(typed, names[i]) < edit_distance(typed, nearest))
            nearest = names[i];
    error_format("'%.64s' is not %s; did you mean %s?", typed, what, nearest);
    return -1;
}

int collective_find(const char *name)
{
    return find(name, collective_names, COLLECTIVE_KINDS, "a collective");
}

int algorithm_find(const char *name)
{
    return find(name, algorithm_names, ALGORITHMS, "an algorithm");
}
