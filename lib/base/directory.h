/* The job as the launcher presents it: who am I, and how do I find the others' addresses? */
#pragma once

#include "adverb/types.h"
#include "compiler.h"

/* Each part of the library publishes at most one card, before the job's only fence. */
enum card { CARD_VERBS, CARD_WATCH, CARD_KINDS };

enum { CARD_MAX = 192, SECRET_BYTES = 32, JOB_RANKS_MAX = 1 << 22 };

struct directory;

struct directory_ops {
    adv_result (*publish)(struct directory *directory, enum card card, const void *bytes,
                          size_t count);

    /* Returns when every rank has called it. Cards and the secret are readable afterwards. */
    adv_result (*fence)(struct directory *directory);

    /* Any thread. Fills CARD_MAX bytes; *count is 0 if that rank published no such card. */
    adv_result (*lookup)(struct directory *directory, int rank, enum card card, void *bytes,
                         size_t *count);

    /* Any thread. Ends every rank with the status, and does not return. When several ranks fail
     * at once, the job prints one message. */
    void (*fail)(struct directory *directory, int status, const char *message);
};

struct directory {
    const struct directory_ops *ops;
    int rank, size;
    int app;          /* Which program of an MPMD job this is. */
    uint64_t job_id;  /* The same on all ranks, and differs between jobs on a host. No secret. */
    uint64_t host_id; /* The same for ranks that can share memory and abstract Unix sockets. */
    char host_name[72];
    uint8_t secret[SECRET_BYTES]; /* Known only to the job's ranks. */
};

/* Ends the job with status 1 and "rank R on HOST: <text>". Any thread. */
ADV_COLD ADV_PRINTF(2, 3) _Noreturn void job_fail(struct directory *directory, const char *format,
                                                  ...);
