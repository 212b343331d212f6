/*
 * The tree of service threads: the only connections that a job makes at start-up.
 *
 * A rank's parent is its number with the lowest non-zero octal digit cleared. So a subtree is a
 * range of ranks, most wires stay within a host, and 100,000 ranks are six levels deep.
 *
 * Everything here runs with the loop's lock held.
 */
#pragma once

#include "door.h"
#include "wire.h"

enum { TREE_RADIX = 8, TREE_LEVELS_MAX = 8, NEIGHBOURS_MAX = 1 + 7 * TREE_LEVELS_MAX };

/* Neighbours are numbered: the parent, and then the children in rank order. */
enum { PARENT, FIRST_CHILD };

/* One bit for each neighbour. */
typedef uint64_t neighbour_set;

struct tree;

struct tree_ops {
    void (*attached)(struct tree *tree, int neighbour);
    void (*received)(struct tree *tree, int neighbour, const struct frame *frame);

    /* The neighbour is dead or out of reach. cause is an errno, or 0 for an orderly close. */
    void (*lost)(struct tree *tree, int neighbour, int cause);
};

struct tree {
    const struct tree_ops *ops;
    struct directory *directory;
    struct loop *loop;
    int count; /* Of neighbours, with the parent's place even at the root. */
    int ranks[NEIGHBOURS_MAX];
    char host_names[NEIGHBOURS_MAX][HOST_NAME_BYTES]; /* Known before one can be lost. */
    struct wire *attached[NEIGHBOURS_MAX];
    neighbour_set missing;     /* Neither attached yet, nor lost. */
    struct list wires;         /* Attached or not, oldest first. */
    struct loan kept_for_lost; /* What a lost neighbour had lent. */
    struct door_card card;
    struct door {
        struct loop_source source;
        struct tree *tree;
    } doors[DOOR_KINDS];
    struct loop_timer latecomers;
};

static inline neighbour_set neighbour_bit(int neighbour)
{
    return UINT64_C(1) << neighbour;
}

/* Before the fence: opens the doors and publishes them. */
adv_result tree_open(struct tree *tree, const struct tree_ops *ops, struct directory *directory,
                     struct loop *loop);

/* After the fence. Does not wait. */
adv_result tree_join(struct tree *tree);
void tree_close(struct tree *tree);

/* In a forked child: lets go of the sockets, which would hide the rank's death. */
void tree_disown(struct tree *tree);

neighbour_set tree_children(const struct tree *tree);

/* One past the last rank of the subtree under a rank. */
int tree_end(const struct tree *tree, int rank);

/* Sends to those of the set that are attached, and returns them. */
neighbour_set tree_send(struct tree *tree, neighbour_set to, enum frame_kind kind,
                        const void *bytes, size_t count);

/* Waits for the sockets and serves one, for a thread that will never give the lock back. */
void tree_serve(struct tree *tree, int timeout_ms);
