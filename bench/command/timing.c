/* Timing within a budget, and buffers. */
#include "benchmark.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { BATCHES = 5, PAGE = 4096 };

static double time_batch(adv_group *group, struct workload *workload, size_t steps)
{
    adv_barrier(group);

    double seconds = -adv_time();
    for (size_t i = 0; i < steps; i++)
        workload->step(workload);
    seconds += adv_time();
    adv_allreduce(group, adv_in_place(), adv_array(&seconds, 1, ADV_DOUBLE), ADV_MAX);
    return seconds;
}

static int compare_doubles(const void *left, const void *right)
{
    const double *a = left;
    const double *b = right;

    return (*a > *b) - (*a < *b);
}

double median_of(double *values, size_t count)
{
    qsort(values, count, sizeof *values, compare_doubles);
    return values[(count - 1) / 2];
}

double seconds_per_step(adv_group *group, double seconds, struct workload *workload)
{
    const double aim = seconds / (BATCHES + 1);
    double times[BATCHES];
    double spent = 0;
    double taken;
    size_t steps = 1;
    size_t count = 0;

    (workload->checked_step ? workload->checked_step : workload->step)(workload);
    /* A batch that seems long enough is timed again: it may have paid some cost of first use. */
    while (time_batch(group, workload, steps) < aim / 4 ||
           (taken = time_batch(group, workload, steps)) < aim / 4)
        steps *= 4;
    steps = (size_t)((double)steps * aim / taken) + 1;
    do {
        taken = time_batch(group, workload, steps);
        times[count++] = taken / (double)steps;
        spent += taken;
    } while (count < BATCHES && spent < 4 * seconds);
    if (workload->checked_step)
        workload->checked_step(workload);
    return median_of(times, count);
}

void *buffer_get(const struct bench *bench, size_t bytes)
{
    void *buffer = NULL;

    bytes = round_up(bytes + 1, PAGE);
    if (bench->options->alloc)
        adv_alloc(bench->context, bytes, &buffer);
    else
        buffer = aligned_alloc(PAGE, bytes);
    if (!buffer) {
        fprintf(stderr, "adverb-bench: rank %d has no memory for %zu bytes; lower --sizes\n",
                bench->rank, bytes);
        adv_abort(bench->context, EXIT_FAILURE);
    }
    return memset(buffer, 0, bytes);
}

void buffer_put(const struct bench *bench, void *buffer)
{
    if (bench->options->alloc)
        adv_free(bench->context, buffer);
    else
        free(buffer);
}

void wrong_payload(const struct bench *bench, const char *test, size_t bytes, size_t index)
{
    fprintf(stderr, "adverb-bench: %s of %zu bytes gave rank %d a wrong value at byte %zu\n", test,
            bytes, bench->rank, index);
    adv_abort(bench->context, EXIT_FAILURE);
}
