/* A job without a launcher: over the caller's allgather, or of one rank. */
#include "errors.h"
#include "identity.h"
#include "launcher.h"

#include <stdlib.h>
#include <string.h>

/* The allgather may be called only during init, so every rank's record is kept. */
struct gather {
    struct launcher launcher;
    adv_allgather_fn *allgather;
    void *user;
    uint8_t *records;
    size_t stride; /* The longest record; the others are padded with zeros. */
};

static struct gather *gather_of(struct launcher *launcher)
{
    return container_of(launcher, struct gather, launcher);
}

static int gather_alone(const void *mine, void *all, size_t bytes, void *user)
{
    (void)user;
    memcpy(all, mine, bytes);
    return 0;
}

static adv_result gather_all(const struct gather *gather, const void *mine, void *all, size_t bytes)
{
    const int code = gather->allgather(mine, all, bytes, gather->user);

    return code ? error_set(ADV_ERR_LAUNCHER, "the caller's allgather returned %d", code) : ADV_OK;
}

static adv_result agree_on_largest(const struct gather *gather, uint64_t mine, uint64_t *largest)
{
    uint64_t *all = must_calloc((size_t)gather->launcher.size, sizeof *all);
    adv_result result = gather_all(gather, &mine, all, sizeof mine);

    if (result == ADV_OK && all[gather->launcher.rank] != mine)
        result = error_set(ADV_ERR_ARGUMENT,
                           "the caller's allgather did not store this rank's bytes at position %d",
                           gather->launcher.rank);
    *largest = mine;
    for (int rank = 0; rank < gather->launcher.size; rank++)
        if (all[rank] > *largest)
            *largest = all[rank];
    free(all);
    return result;
}

static adv_result exchange(struct launcher *launcher, const struct record *mine)
{
    struct gather *gather = gather_of(launcher);
    uint8_t padded[RECORD_MAX] = {0};
    uint64_t longest;
    const adv_result result = agree_on_largest(gather, mine->count, &longest);

    if (result != ADV_OK)
        return result;
    gather->stride = min_size(longest, RECORD_MAX);
    gather->records = must_calloc((size_t)launcher->size, gather->stride);
    memcpy(padded, mine->bytes, mine->count);
    return gather_all(gather, padded, gather->records, gather->stride);
}

static adv_result fetch(struct launcher *launcher, int rank, struct record *record)
{
    const struct gather *gather = gather_of(launcher);

    record->count = gather->stride;
    memcpy(record->bytes, gather->records + (size_t)rank * gather->stride, gather->stride);
    return ADV_OK;
}

static void gather_close(struct launcher *launcher)
{
    free(gather_of(launcher)->records);
    free(gather_of(launcher));
}

adv_result gather_open(const adv_options *options, struct launcher **launcher)
{
    static const struct launcher_ops ops = {
        .exchange = exchange, .fetch = fetch, .close = gather_close};
    static const adv_options alone = {.allgather = gather_alone, .size = 1};
    uint64_t proposed_id;

    if (!options)
        options = &alone;
    if (options->size > JOB_RANKS_MAX || options->rank < 0 || options->rank >= options->size)
        return error_set(ADV_ERR_ARGUMENT,
                         "the options give rank %d of %d; a job has 1 to %d ranks, counted from 0",
                         options->rank, options->size, JOB_RANKS_MAX);

    struct gather *gather = must_alloc(sizeof *gather);
    *gather = (struct gather){
        .launcher = {.ops = &ops, .rank = options->rank, .size = options->size},
        .allgather = options->allgather,
        .user = options->user,
    };
    adv_result result = random_fill(&proposed_id, sizeof proposed_id);
    if (result == ADV_OK)
        result = agree_on_largest(gather, proposed_id, &gather->launcher.job_id);
    if (result == ADV_OK)
        *launcher = &gather->launcher;
    else
        free(gather);
    return result;
}
