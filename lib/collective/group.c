/* The life of a group on one rank. */
#include "board.h"
#include "run.h"
#include "signature.h"

#include <stdlib.h>

static adv_group *group_alloc(struct engine *engine, uint64_t scope, int size, int rank,
                              size_t table_bytes)
{
    adv_group *group = must_alloc(sizeof *group + table_bytes);

    *group = (adv_group){
        .engine = engine, .scope = scope, .rank = rank, .size = size, .stride = 1, .references = 1};
    list_append(&engine->collectives->groups, &group->node);
    return group;
}

static bool is_evenly_spaced(int size, const int *job_ranks)
{
    for (int i = 2; i < size; i++) {
        if (job_ranks[i] - job_ranks[i - 1] != job_ranks[1] - job_ranks[0])
            return false;
    }
    return true;
}

adv_group *group_new(struct engine *engine, uint64_t scope, int size, const int *job_ranks,
                     int rank)
{
    const size_t table_bytes = is_evenly_spaced(size, job_ranks) ? 0 : (size_t)size * sizeof(int);
    adv_group *group = group_alloc(engine, scope, size, rank, table_bytes);

    group->first = job_ranks[0];
    if (table_bytes)
        group->job_ranks = memcpy(group + 1, job_ranks, table_bytes);
    else if (size > 1)
        group->stride = job_ranks[1] - job_ranks[0];
    return group;
}

adv_group *group_copy(const adv_group *group, uint64_t scope)
{
    if (group->job_ranks)
        return group_new(group->engine, scope, group->size, group->job_ranks, group->rank);
    adv_group *copy = group_alloc(group->engine, scope, group->size, group->rank, 0);

    copy->first = group->first;
    copy->stride = group->stride;
    return copy;
}

int group_rank_of(const adv_group *group, int job_rank)
{
    if (!group->job_ranks) {
        const int rank = (job_rank - group->first) / group->stride;

        return rank >= 0 && rank < group->size && group_job_rank(group, rank) == job_rank ? rank
                                                                                          : -1;
    }
    for (int rank = 0; rank < group->size; rank++) {
        if (group->job_ranks[rank] == job_rank)
            return rank;
    }
    return -1;
}

/* Ranks that both took themselves for the root have sent what nobody receives. */
static void check_for_strays(const adv_group *group)
{
    const struct group_state *state = group->state;
    const struct envelope any = {group->scope + SCOPE_COLLECTIVE, ADV_ANY_TAG, ADV_ANY_SOURCE};
    const struct arrival *stray = message_probe(group->engine, any);

    if (!stray)
        return;
    const adv_status status = arrival_status(stray);
    const uint64_t theirs = arrival_signature(stray);

    for (uint64_t number = state->calls; number && state->calls - number < RECENT_CALLS; number--) {
        if (tag_of_call(number, false) == status.tag)
            report_mismatch(group, number, state->recent[number % RECENT_CALLS], status.source,
                            theirs);
    }
    if (tag_of_call(state->calls + 1, false) == status.tag)
        report_mismatch(group, state->calls + 1, 0, status.source, theirs);
    report_mismatch(group, 0, SIGNATURE_UNKNOWN, status.source, theirs);
}

static void group_destroy(adv_group *group)
{
    struct group_state *state = group->state;

    if (state) {
        if (group->references <= 1)
            check_for_strays(group);
        if (state->board)
            board_leave(state->board);
        topology_free(&state->topology);
        free(state->places);
        free(state);
    }
    list_remove(&group->node);
    free(group);
}

void group_retain(adv_group *group)
{
    group->references++;
}

void group_release(adv_group *group)
{
    if (--group->references == 0)
        group_destroy(group);
}

adv_result collectives_open(struct engine *engine, adv_group **world, adv_group **self)
{
    struct tuning tuning;
    const adv_result result = tuning_load(&tuning, &engine->settings);

    if (result)
        return result;
    struct collectives *all = must_calloc(1, sizeof *all);

    all->tuning = tuning;
    list_init(&all->groups);
    list_init(&all->idle_runs);
    list_init(&all->closing_boards);
    list_init(&all->outboxes);
    engine->collectives = all;
    *world = group_alloc(engine, SCOPE_WORLD, engine->size, engine->rank, 0);
    *self = group_new(engine, SCOPE_SELF, 1, &engine->rank, 0);
    return ADV_OK;
}

void collectives_close(struct engine *engine)
{
    list_for_each (node, &engine->collectives->groups)
        group_destroy(container_of(node, adv_group, node));
    boards_close(engine);
    runs_close(engine);
    free(engine->collectives);
    engine->collectives = NULL;
}
