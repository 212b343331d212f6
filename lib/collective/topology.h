/* A group's ranks as a tree: switches hold hosts, hosts hold NUMA nodes, and those hold caches. */
#pragma once

#include "compiler.h"
#include "place.h"

/* The innermost thing that two ranks share, farthest first. */
enum distance {
    DISTANCE_FABRIC,
    DISTANCE_SWITCH,
    DISTANCE_HOST,
    DISTANCE_NUMA,
    DISTANCE_CACHE,
    DISTANCES
};

/* One generation of the tree. Levels that divide nothing in this group have no tier. */
struct tier {
    enum distance distance; /* Between the children of one node. */
    int fan_out;            /* The most children of one node. */
    int width;              /* The most ranks under one child. */
};

/* What the costs need to know about a machine, real or imagined. The same on all its ranks. */
struct shape {
    int ranks;
    int host_ranks; /* The most on one host. */
    int cores;      /* How many of a host's ranks can run at once. */
    bool in_order;  /* Every node holds consecutive ranks. */
    bool even;      /* Every host holds host_ranks. */
    int tiers;      /* At least 1. The last one's children are ranks. */
    struct tier tier[DISTANCES];
};

/* The same on all ranks of a group. */
struct topology {
    struct shape shape;
    int *order;    /* The ranks, node by node; null if shape.in_order. */
    int *position; /* Where each rank is in that order; null likewise. */

    /* Where each child of a tier starts in that order, and the end. The last tier needs none. */
    int *starts[DISTANCES];
    int children[DISTANCES];
};

/*
 * places[i] is where the group's rank i sits. cores is the number of CPUs that the job has on a
 * host, or 0 for one per rank; it must be the same on all ranks.
 */
void topology_build(struct topology *topology, int ranks, const struct place *places, int cores);

/* Ranks that are all equally far apart. Allocates nothing. */
void topology_flat(struct topology *topology, int ranks, enum distance distance, int cores);

void topology_free(struct topology *topology);

/* The shape of that. */
struct shape shape_flat(int ranks, enum distance distance, int cores);

/* An imagined machine, filled in rank order: ranks_in[level] under each object, 0 if unknown. */
struct shape shape_imagine(int ranks, const int ranks_in[LEVELS], int cores);

enum distance distance_between(const struct place *a, const struct place *b);

/* "fabric", "switch", "host", "numa" or "cache". */
const char *distance_name(enum distance distance);
