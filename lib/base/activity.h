/* What the service threads need to know of a rank in order to prove a deadlock. */
#pragma once

#include "compiler.h"

enum { ACTIVITY_TEXT_MAX = 256 };

/*
 * A job is deadlocked if, over successive waves, every rank stays `stuck` with the same `epoch`,
 * the sums of `sent` and `received` are equal, and every rank's `looks` grows by two after a wave
 * that all have answered. The last covers plain stores to shared memory, which nobody counts.
 */
struct activity {
    bool waiting;            /* Asleep inside a call, or polling without success; see `text`. */
    bool stuck;              /* Waiting, and only another rank can end that. */
    uint64_t epoch;          /* Changes whenever the rank has done anything. */
    uint64_t looks;          /* Fruitless checks of everything it waits for; ten a second. */
    uint64_t sent, received; /* Packets. */
    uint64_t waited_ns;      /* How long this wait has lasted. */
    char text[ACTIVITY_TEXT_MAX]; /* "MPI_Recv for rank 1, tag 7, group world" */
};

/* Called on the service thread. */
struct activity_source {
    void (*read)(struct activity_source *source, struct activity *activity);
};
