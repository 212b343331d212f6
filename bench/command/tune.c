/* Measures the model's costs at each distance that the job spans, as seen from rank 0's host. */
#include "benchmark.h"
#include "reduce.h"
#include "tuning.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

enum { LONG_BYTES = 1 * MIB };

static uint32_t as_cost(double value)
{
    return value < 1 ? 1 : value > 1e9 ? 1000000000 : (uint32_t)(value + 0.5);
}

/* Pairs up to `most` ranks of the first host with ranks that far away; gives this
 * rank's partner. */
static int find_pairs(const struct bench *bench, const struct place *places, enum distance distance,
                      int most, int *pairs)
{
    bool *taken = must_calloc((size_t)bench->size, sizeof *taken);
    int partner = -1;

    *pairs = 0;
    for (int a = 0; a < bench->size && *pairs < most; a++) {
        if (distance_between(&places[0], &places[a]) < DISTANCE_HOST)
            continue;
        for (int b = a + 1; b < bench->size && !taken[a]; b++) {
            if (taken[b] || distance_between(&places[a], &places[b]) != distance)
                continue;
            taken[a] = taken[b] = true;
            ++*pairs;
            partner = a == bench->rank ? b : b == bench->rank ? a : partner;
        }
    }
    free(taken);
    return partner;
}

/* Seconds for a message, on all ranks. */
static double time_among(const struct bench *bench, int partner, enum pair_test test, size_t bytes)
{
    struct pairing pairing = pair_up(bench, partner, false);
    double seconds = pairing.group ? time_pairs(bench, pairing, test, bytes, true) : 0;

    if (pairing.group)
        adv_group_free(&pairing.group);
    adv_allreduce(bench->world, adv_in_place(), adv_array(&seconds, 1, ADV_DOUBLE), ADV_MAX);
    return seconds;
}

/* In most rounds of a collective a rank both sends and receives, so that is what is timed. */
static bool tune_link(const struct bench *bench, const struct place *places, enum distance distance,
                      struct link_tuning *link)
{
    int pairs;
    int partner = find_pairs(bench, places, distance, 1, &pairs);

    if (!pairs)
        return false;

    const double alone = time_among(bench, partner, BIBANDWIDTH, LONG_BYTES);
    link->latency_ns = as_cost(1e9 * time_among(bench, partner, LATENCY, sizeof(double)));
    link->gap_ns = as_cost(1e9 * time_among(bench, partner, BIBANDWIDTH, sizeof(double)));
    link->bandwidth_mb_s = as_cost(LONG_BYTES / alone / 1e6);

    /* Within a host both ranks of a pair are streams. Unsaturated, the count is only a floor. */
    partner = find_pairs(bench, places, distance, bench->size, &pairs);
    const double senders = distance >= DISTANCE_HOST ? 2 * pairs : pairs;
    const double pace = pairs > 1 ? alone / time_among(bench, partner, BIBANDWIDTH, LONG_BYTES) : 1;
    if (pace < 0.8 || senders > link->streams)
        link->streams = as_cost(senders * (pace < 0.8 ? pace : 1));
    return true;
}

struct local_work {
    struct workload workload;
    struct reduction sum;
    char *to, *from;
};

static void copy_step(struct workload *workload)
{
    const struct local_work *work = container_of(workload, struct local_work, workload);

    memcpy(work->to, work->from, LONG_BYTES);
}

static void reduce_step(struct workload *workload)
{
    const struct local_work *work = container_of(workload, struct local_work, workload);

    reduce(&work->sum, work->to, work->from, work->to, LONG_BYTES);
}

static void yield_step(struct workload *workload)
{
    (void)workload;
    sched_yield();
}

static void *keep_yielding(void *stop)
{
    while (!atomic_load_explicit((atomic_bool *)stop, memory_order_relaxed))
        sched_yield();
    return NULL;
}

/* Two threads on one CPU hand it to and fro. */
static void tune_yield(const struct bench *bench, adv_group *self, struct tuning *tuning)
{
    struct workload workload = {yield_step, NULL};
    atomic_bool stop = false;
    cpu_set_t before;
    cpu_set_t one;
    pthread_t other;

    CPU_ZERO(&one);
    CPU_SET((size_t)sched_getcpu(), &one);
    if (sched_getaffinity(0, sizeof before, &before) || sched_setaffinity(0, sizeof one, &one))
        return;
    if (pthread_create(&other, NULL, keep_yielding, &stop) == 0) {
        tuning->yield_ns =
            as_cost(1e9 * seconds_per_step(self, bench->options->seconds, &workload) / 2);
        atomic_store_explicit(&stop, true, memory_order_relaxed);
        pthread_join(other, NULL);
    }
    sched_setaffinity(0, sizeof before, &before);
}

static void tune_local_work(const struct bench *bench, adv_group *self, struct tuning *tuning)
{
    const double seconds = bench->options->seconds;
    struct local_work work = {.workload.step = copy_step,
                              .to = buffer_get(bench, LONG_BYTES),
                              .from = buffer_get(bench, LONG_BYTES)};

    tuning->copy_mb_s = as_cost(LONG_BYTES / seconds_per_step(self, seconds, &work.workload) / 1e6);

    /* The handles of the library that runs the job mean nothing to the copy that is linked in. */
    reduction_open(&work.sum, op_of(ADV_OP_SUM), layout_of(ADV_ELEMENT_DOUBLE));
    work.workload.step = reduce_step;
    tuning->reduce_mb_s =
        as_cost(LONG_BYTES / seconds_per_step(self, seconds, &work.workload) / 1e6);
    buffer_put(bench, work.to);
    buffer_put(bench, work.from);
    tune_yield(bench, self, tuning);
}

static adv_result write_tuning(const struct bench *bench, const struct tuning *tuning,
                               const bool measured[DISTANCES])
{
    const char *path = bench->options->output;
    FILE *file = path ? fopen(path, "we") : stdout;

    if (!file)
        return error_system("create the file of --output");
    fprintf(file, "# From 'adverb-bench tune' on %d ranks. Name this file in ADVERB_TUNING_FILE.\n",
            bench->size);
    for (enum distance distance = 0; distance < DISTANCES; distance++)
        if (!measured[distance])
            fprintf(file, "# %s: the defaults, as no two ranks were that far apart.\n",
                    distance_name(distance));
    tuning_print(tuning, file);
    return (path ? fclose(file) : fflush(file)) ? error_system("write the tuning file") : ADV_OK;
}

adv_result run_tune(const struct bench *bench)
{
    const struct machine machine = survey_machine(bench);
    const bool crowded = machine.shape.cores < machine.shape.host_ranks;
    struct tuning tuning = tuning_defaults;
    bool measured[DISTANCES];
    adv_group *self;

    for (enum distance distance = 0; distance < DISTANCES && !crowded; distance++)
        measured[distance] = tune_link(bench, machine.places, distance, &tuning.link[distance]);
    free(machine.places);
    if (crowded)
        return error_set(ADV_ERR_STATE, "tune needs a CPU for each rank, and a host has %d for %d",
                         machine.shape.cores, machine.shape.host_ranks);

    adv_group_split(bench->world, bench->rank ? -1 : 0, 0, &self);
    if (!self)
        return ADV_OK;
    tune_local_work(bench, self, &tuning);
    adv_group_free(&self);
    return write_tuning(bench, &tuning, measured);
}
