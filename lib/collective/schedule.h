/*
 * A collective as a list of steps. Building one is a pure function: it communicates nothing and
 * reads no user data.
 *
 * Running one. Take the steps in order. A copy or reduction is done on the spot; a send or receive
 * is only started. Before a step marked `wait`, and at the end, every transfer started so far must
 * finish. Messages between two ranks match in the order they were started, with equal lengths, and
 * nothing deadlocks if sends are synchronous.
 */
#pragma once

#include "tuning.h"

/* Each is a packed stream of bytes. The input is never written, nor used by a call in place. */
enum stream { STREAM_INPUT, STREAM_OUTPUT, STREAM_SCRATCH };

enum { WHOLE_STREAM = -1 };

/* Where a step's bytes start. */
struct span {
    enum stream stream;
    int block; /* WHOLE_STREAM, or which block's own stream: see struct collective_call. */
    size_t offset;
};

enum step_kind {
    STEP_SEND,    /* from, to the peer */
    STEP_RECEIVE, /* to, from the peer */
    STEP_COPY,    /* to = from; they do not overlap */
    STEP_REDUCE,  /* to = from (op) right, in whole units; to is one of them, or overlaps neither */
};

struct step {
    uint8_t kind; /* enum step_kind */
    bool wait;
    int peer;     /* A rank of the group. Remote rank r of two groups is the group's size + r. */
    size_t bytes; /* A transfer may be empty. */
    struct span to, from, right;
};

/* All zero is an empty one. Building reuses its memory. */
struct schedule {
    struct step *steps;
    size_t count, capacity;
    size_t scratch_bytes;
    size_t transfers_max; /* The most that are under way at once. */
};

/* The root of a call between two groups, as the root's own group names it. */
enum { ROOT_SELF = -3, ROOT_OTHER = -1 };

/*
 * One rank's part in a collective. All lengths are of packed bytes.
 *
 *   kind             bytes        input                output
 *   bcast            the data     -                    the data, at the root too
 *   gather           a block      a block              root: every block
 *   scatter          a block      root: every block    a block
 *   allgather        a block      a block              every block
 *   alltoall         a block      every block          every block
 *   reductions       the vector   the vector           the vector (reduce: at the root only)
 *   reduce_scatter   a block      every block          a block
 *   gatherv          own block    a block              root: received[], by block
 *   scatterv         own block    root: sent[], by block    a block
 *   allgatherv       own block    a block              received[], by block
 *   alltoallv        -            sent[], by block     received[], by block
 *   reduce_scatterv  -            all of received[]    received[rank] bytes
 *   neighbor         -            sent[], by block     received[], by block
 *
 * "By block" means that every block is a stream of its own, which spans name by its index. All
 * other spans are of the WHOLE_STREAM.
 *
 * In place, the input lies in the output: a gather's or allgather's block at its own position, and
 * a reduce_scatter's whole vector, whose result goes to the start. A scatter in place leaves the
 * root's block in the input, which it does use.
 */
struct collective_call {
    enum collective_kind kind;
    int rank, root;
    bool in_place;
    bool commutative; /* The operation is; only reductions ask. */
    size_t unit;      /* A reduction's element. Others ignore it. */
    size_t bytes;
    const size_t *sent, *received;

    /* Between two groups, remote_size is not 0, blocks are counted over the remote group (except
     * a reduce_scatter's), and root is a remote rank, ROOT_SELF or ROOT_OTHER. For allgather and
     * alltoall, bytes is a block that is sent and remote_bytes one that is received. */
    int remote_size;
    size_t remote_bytes;

    /* Neighbours: block i goes to destinations[i] or comes from sources[i]. A negative rank is
     * skipped, and the caller's own gets a message. */
    const int *sources, *destinations;
    int source_count, destination_count;
    bool cartesian; /* What is sent as block i arrives as block i ^ 1. */
};

/*
 * The forced algorithm if it can do this call, and otherwise the cheapest. Never ALGORITHM_AUTO or
 * ALGORITHM_SHARED. It depends only on what is equal on all ranks: the kind, commutative, and bytes
 * (the sum of received[] for allgatherv and reduce_scatterv; nothing for the other v forms).
 */
enum algorithm schedule_choose(const struct collective_call *call, const struct shape *shape,
                               const struct tuning *tuning);

/* algorithm is what schedule_choose() gave. The schedule keeps no pointer to the arguments. */
void schedule_build(struct schedule *schedule, enum algorithm algorithm,
                    const struct collective_call *call, const struct topology *topology,
                    const struct tuning *tuning);

void schedule_free(struct schedule *schedule);
