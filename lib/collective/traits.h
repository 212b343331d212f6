/* What each kind of collective takes. */
#pragma once

#include "catalog.h"
#include "compiler.h"

enum trait {
    FROM_ROOT = 1 << 0, /* Only the root has an input. */
    TO_ROOT = 1 << 1,   /* Only the root has an output. */
    HAS_ROOT = FROM_ROOT | TO_ROOT,
    NO_INPUT = 1 << 2,
    HAS_OP = 1 << 3,
    HAS_SIZE = 1 << 4,      /* One number of bytes is the same on all ranks. */
    INPUT_FOR_ALL = 1 << 5, /* One buffer of equal blocks, one for each rank. */
    OUTPUT_FOR_ALL = 1 << 6,
    INPUT_BY_BLOCK = 1 << 7, /* A buffer for each rank. */
    OUTPUT_BY_BLOCK = 1 << 8,
};

/* Whether it has any of the traits. */
ADV_INLINE bool kind_has(enum collective_kind kind, enum trait traits)
{
    static const uint16_t table[COLLECTIVE_KINDS] = {
        [COLLECTIVE_BARRIER] = NO_INPUT,
        [COLLECTIVE_BCAST] = FROM_ROOT | NO_INPUT | HAS_SIZE,
        [COLLECTIVE_GATHER] = TO_ROOT | HAS_SIZE | OUTPUT_FOR_ALL,
        [COLLECTIVE_GATHERV] = TO_ROOT | OUTPUT_BY_BLOCK,
        [COLLECTIVE_SCATTER] = FROM_ROOT | HAS_SIZE | INPUT_FOR_ALL,
        [COLLECTIVE_SCATTERV] = FROM_ROOT | INPUT_BY_BLOCK,
        [COLLECTIVE_ALLGATHER] = HAS_SIZE | OUTPUT_FOR_ALL,
        [COLLECTIVE_ALLGATHERV] = HAS_SIZE | OUTPUT_BY_BLOCK,
        [COLLECTIVE_ALLTOALL] = HAS_SIZE | INPUT_FOR_ALL | OUTPUT_FOR_ALL,
        [COLLECTIVE_ALLTOALLV] = INPUT_BY_BLOCK | OUTPUT_BY_BLOCK,
        [COLLECTIVE_REDUCE] = TO_ROOT | HAS_OP | HAS_SIZE,
        [COLLECTIVE_ALLREDUCE] = HAS_OP | HAS_SIZE,
        [COLLECTIVE_REDUCE_SCATTER] = HAS_OP | HAS_SIZE | INPUT_FOR_ALL,
        [COLLECTIVE_REDUCE_SCATTERV] = HAS_OP | HAS_SIZE,
        [COLLECTIVE_SCAN] = HAS_OP | HAS_SIZE,
        [COLLECTIVE_EXSCAN] = HAS_OP | HAS_SIZE,
        [COLLECTIVE_NEIGHBOR] = INPUT_BY_BLOCK | OUTPUT_BY_BLOCK,
    };

    return table[kind] & traits;
}

/* Whether its blocks may differ in length. */
ADV_INLINE bool kind_varies(enum collective_kind kind)
{
    return kind_has(kind, INPUT_BY_BLOCK | OUTPUT_BY_BLOCK) || kind == COLLECTIVE_REDUCE_SCATTERV;
}

/* Which of its buffers a rank uses. is_root is true for all ranks of a kind without a root. */
ADV_INLINE bool kind_reads_input(enum collective_kind kind, bool is_root)
{
    return !kind_has(kind, NO_INPUT) && (is_root || !kind_has(kind, FROM_ROOT));
}

ADV_INLINE bool kind_writes_output(enum collective_kind kind, bool is_root)
{
    return kind != COLLECTIVE_BARRIER && (is_root || !kind_has(kind, TO_ROOT));
}
