/* What adverb-bench's tests share. A failing library call ends the job, so none is checked. */
#pragma once

#include "errors.h"
#include "options.h"
#include "table.h"
#include "topology.h"

struct bench {
    const struct options *options;
    adv_context *context;
    adv_group *world;
    int rank, size;
};

/* The tests. An error is the same on all ranks, or on rank 0 only; rank 0 has its text. */

enum pair_test { LATENCY, BANDWIDTH, BIBANDWIDTH, RATE, PAIR_TESTS };

extern const char *const pair_test_names[PAIR_TESTS];

adv_result run_pair_test(const struct bench *bench, enum pair_test test);

/* kind is an enum collective_kind, or -1 for all. */
adv_result run_collectives(const struct bench *bench, int kind);
adv_result run_tune(const struct bench *bench);
adv_result run_fabric(const struct bench *bench);
adv_result run_scaling(const struct options *options);

/* timing.c */

struct workload {
    void (*step)(struct workload *self);
    void (*checked_step)(struct workload *self); /* Or null. */
};

/* The median over some batches of the slowest rank's time for a step. A collective. */
double seconds_per_step(adv_group *group, double seconds, struct workload *workload);

/* Sorts the values. */
double median_of(double *values, size_t count);

/* Touched already. Ends the job if there is no memory. */
void *buffer_get(const struct bench *bench, size_t bytes);
void buffer_put(const struct bench *bench, void *buffer);

_Noreturn void wrong_payload(const struct bench *bench, const char *test, size_t bytes,
                             size_t index);

/* pair.c */

/* Every rank of the group has a partner; one of the two leads. */
struct pairing {
    adv_group *group;
    int partner;
    bool leads;
};

/* The group of all that name a partner in the world, paired likewise; null for the others. With
 * `apart`, each pair has its own. A collective. */
struct pairing pair_up(const struct bench *bench, int partner, bool apart);

/* Seconds for each message, or for each exchange of two. */
double time_pairs(const struct bench *bench, struct pairing pairing, enum pair_test test,
                  size_t bytes, bool check);

/* machine.c */

struct machine {
    struct place *places; /* By rank. The caller frees it. */
    struct shape shape;
};

/* The job as the library's choice of algorithms sees it. A collective. */
struct machine survey_machine(const struct bench *bench);
