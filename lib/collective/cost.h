/*
 * What each algorithm costs, in closed form. A round in which a rank moves m messages of n bytes in
 * all takes latency + (m - 1) gap + n / bandwidth, at the distance that the messages travel. Ranks
 * that share an adapter, a memory system or a core divide its rate between them.
 */
#pragma once

#include "traits.h"
#include "tuning.h"

/* The constants that the steps and their costs share. */
enum {
    KNOMIAL_RADIX = 4,
    LINEAR_WINDOW = 32, /* A linear alltoall or reduce deals with this many ranks at a time. */
    SEGMENT_BYTES = 128 * KIB,
    SEGMENTS_MAX = 256,
};

static inline size_t segment_count(size_t bytes)
{
    return bytes ? min_size((bytes - 1) / SEGMENT_BYTES + 1, SEGMENTS_MAX) : 1;
}

/* A pipeline is as fast as its busiest rank, so long messages take a narrower tree. */
static inline int kary_fan_out(enum algorithm algorithm, size_t bytes)
{
    return algorithm == ALGORITHM_CHAIN ? 1 : bytes > SEGMENT_BYTES ? 2 : 4;
}

/* Once the pieces are long, a ring's many rounds cost less than doubling's uneven ones. */
static inline enum algorithm allgather_after_scatter(int ranks, size_t bytes)
{
    return bytes / (size_t)ranks >= SEGMENT_BYTES / 4 ? ALGORITHM_RING : ALGORITHM_DOUBLING;
}

struct model {
    struct shape shape;
    const struct tuning *tuning;
    int rivals;       /* How many teams like this one run on a host beside it. */
    bool commutative; /* Or there is no operation. */
    bool nested;      /* One team of a composed algorithm, which cannot be composed again. */
};

/* Where the order of the ranks does not matter to a call, it sees every placement as in order. */
struct model model_of_call(enum collective_kind kind, bool commutative, const struct shape *shape,
                           const struct tuning *tuning);

/* Whether the algorithm gives the right result here. */
bool algorithm_can(const struct model *model, enum collective_kind kind, enum algorithm algorithm);

/* For one that can. bytes is as in struct collective_call; for the v forms, the mean block. */
double algorithm_cost_ns(const struct model *model, enum collective_kind kind,
                         enum algorithm algorithm, size_t bytes);

enum algorithm cheapest_algorithm(const struct model *model, enum collective_kind kind,
                                  size_t bytes);

/* alpha log P + beta n, where n is what some rank or host cannot avoid sending or receiving. */
double lower_bound_ns(const struct model *model, enum collective_kind kind, size_t bytes);

/* A team of `members` leaders in one tier of the machine. */
struct model model_of_tier(const struct model *model, int tier, int members);

struct mesh_model {
    struct model row, column;
};

struct mesh_model model_of_mesh(const struct model *model);
