/* One MPI program for all libraries. A case is named PATTERN[.VARIANT...]/BYTES. */
#pragma once

#include <mpi.h>
#include <stdbool.h>
#include <stddef.h>
#include <string.h>

enum variant {
    FRESH = 1 << 0,       /* The source is rewritten before every send, as applications do. */
    ALLOC = 1 << 1,       /* Buffers come from MPI_Alloc_mem. */
    NONBLOCKING = 1 << 2, /* Started, then waited for. */
    PERSISTENT = 1 << 3,
    CREATED = 1 << 4,  /* A window over the program's own memory. */
    THREADED = 1 << 5, /* Under MPI_THREAD_MULTIPLE. */
    NATIVE = 1 << 6,   /* Through adverb.h. */
    FORTRAN = 1 << 7,
};

enum { WINDOW = 64, POSTED = 2000 };

struct trial {
    const struct pattern *pattern;
    const char *name;
    unsigned variants;
    int rank, size, peer;
    int bytes, count;       /* Of one block, and in doubles. */
    double *send, *receive; /* pattern->blocks blocks each. */
    size_t doubles;         /* In each of those. */
    long calls;             /* Steps so far. */
    int root;               /* Moves on with every step. */
    bool checking;          /* This step's result will be checked. */
    unsigned seed;
    int *counts, *offsets; /* A block for each rank. */
    MPI_Request requests[POSTED];
    MPI_Datatype type;
    MPI_Win window;
    double *exposed;
};

enum { BLOCK_PER_RANK = -1 };

struct pattern {
    const char *name;
    void (*step)(struct trial *t);
    void (*check)(struct trial *t); /* After one step on fresh payloads. May communicate. */
    unsigned variants;              /* Those it has, besides ALLOC and THREADED. */
    unsigned required;              /* Those it is written for. */
    int blocks;                     /* 0 means 1. */
    int share;                      /* A step is this many operations; 0 means 1. */
    bool pair;                      /* For two ranks only. */
    void (*open)(struct trial *t), (*close)(struct trial *t);
    void (*prepare)(struct trial *t);            /* Before a step that will be checked. */
    void (*repeat)(struct trial *t, long steps); /* In place of a loop over step. */
};

/* Each ends with a null name. */
extern const struct pattern message_patterns[], collective_patterns[], window_patterns[];
extern const struct pattern native_patterns[], fortran_patterns[];

/* Ends the native context, if a case opened one. */
void native_close(void);

/* What a rank's send buffer holds at an index. Whole numbers, so that sums are exact. */
static inline double payload(const struct trial *t, int rank, size_t index)
{
    return (double)((((unsigned)index + t->seed + 7919U * (unsigned)rank) * 2654435761U) >> 12);
}

_Noreturn void wrong_result(const struct trial *t, size_t index, double found, double expected);

static inline void expect(const struct trial *t, size_t index, double found, double expected)
{
    if (found != expected)
        wrong_result(t, index, found, expected);
}

/* Block `to` of the receive buffer is the sum of block `from` over ranks [first, end). */
void expect_sum(const struct trial *t, int to, int first, int end, int from);

static inline void expect_block(const struct trial *t, int to, int source, int from)
{
    expect_sum(t, to, source, source + 1, from);
}

void check_from_peer(struct trial *t);
void check_at_rank_1(struct trial *t);
void check_allreduce(struct trial *t);

static inline void rewrite(struct trial *t, int blocks)
{
    if (t->variants & FRESH && !t->checking)
        memset(t->send, (int)(t->calls & 0x1f) + 0x20, (size_t)blocks * (size_t)t->bytes);
}
