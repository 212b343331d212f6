/* Which collectives of a group on one host go through its shared slots. A pure function. */
#pragma once

#include "catalog.h"
#include "compiler.h"

enum {
    FLAT_RANKS_MAX = 512,
    FLAT_UNIT_MAX = 256,         /* A reduction's element; each rank's share must hold one. */
    FLAT_SERIAL_MAX = 128 * KIB, /* What one rank may copy or reduce on behalf of all. */
    FLAT_VARYING_MAX = 64 * KIB, /* A longer block of a v form goes by message. */
    FLAT_SERIAL_RANKS_MAX = 4,   /* With this few, that is never much. */
};

/* bytes is the size that schedule_choose() goes by. Only blocking calls take the slots. */
static inline bool flat_serves(enum collective_kind kind, int ranks, bool crowded, size_t bytes,
                               size_t unit)
{
    if (ranks < 2 || ranks > FLAT_RANKS_MAX || unit > FLAT_UNIT_MAX)
        return false;
    const bool is_short =
        ranks <= FLAT_SERIAL_RANKS_MAX || bytes <= FLAT_SERIAL_MAX / (unsigned)ranks;

    switch (kind) {
    case COLLECTIVE_BARRIER:
    case COLLECTIVE_BCAST:
    case COLLECTIVE_ALLGATHER:
    case COLLECTIVE_ALLTOALL:
    case COLLECTIVE_REDUCE:
    case COLLECTIVE_ALLREDUCE:
    case COLLECTIVE_REDUCE_SCATTER:
    case COLLECTIVE_GATHERV:
    case COLLECTIVE_SCATTERV:
    case COLLECTIVE_ALLTOALLV:
        return true;
    case COLLECTIVE_ALLGATHERV:
        return bytes <= (size_t)ranks * FLAT_VARYING_MAX;
    case COLLECTIVE_REDUCE_SCATTERV:
        return bytes <= FLAT_SERIAL_MAX;
    case COLLECTIVE_GATHER:
    case COLLECTIVE_SCATTER:
        return is_short || crowded;
    case COLLECTIVE_SCAN:
    case COLLECTIVE_EXSCAN:
        return is_short;
    default:
        return false;
    }
}
