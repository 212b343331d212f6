/*
 * The exchange that precedes a group's first collective: rank 0 broadcasts its terms, and where the
 * machine's shape matters all ranks then gather each other's places.
 */
#include "board.h"
#include "flat_rule.h"
#include "run.h"

#include <sched.h>
#include <stdlib.h>

static bool is_on_one_host(const adv_group *group)
{
    if (group->size > group->engine->host_size)
        return false;
    for (int i = 0; i < group->size; i++) {
        if (engine_route(group->engine, group_job_rank(group, i)) != TRANSPORT_SHM)
            return false;
    }
    return true;
}

/* The CPUs that the group's ranks on this host are bound to, and those that this one may use. */
static int count_cores(const adv_group *group)
{
    cpu_set_t cpus;

    if (sched_getaffinity(0, sizeof cpus, &cpus))
        return 0;
    for (int i = 0; i < group->size; i++) {
        const int cpu = engine_cpu(group->engine, group_job_rank(group, i));

        if (cpu >= 0)
            CPU_SET((size_t)cpu, &cpus);
    }
    return CPU_COUNT(&cpus);
}

static bool forces_levels(const struct tuning *tuning)
{
    return memchr(tuning->forced, ALGORITHM_LEVELS, sizeof tuning->forced);
}

static void decide_terms(const adv_group *group, struct terms *terms)
{
    struct engine *engine = group->engine;
    const bool one_host = is_on_one_host(group);

    terms->tuning = engine->collectives->tuning;
    terms->cores = engine->crowded ? count_cores(group) : 0;
    /* Reading the machine's topology is slow, and of no use to a pair or to ranks that
     * take turns. */
    terms->needs_places =
        !one_host || (group->size > 2 && !engine->crowded) || forces_levels(&terms->tuning);
    terms->board =
        one_host && group->size <= FLAT_RANKS_MAX ? board_create(engine, group->size) : 0;
}

static void start_stage(const struct call *call, void (*then)(adv_request *))
{
    adv_group *group = call->group;
    struct run *run = run_new(call, false);
    struct tuning tuning = tuning_defaults;
    struct topology flat;

    /* These make few contacts and few steps, at any size. */
    tuning.forced[COLLECTIVE_BCAST] = ALGORITHM_BINOMIAL;
    tuning.forced[COLLECTIVE_ALLGATHER] = ALGORITHM_BRUCK;
    topology_flat(&flat, group->size, DISTANCE_FABRIC, 0);

    /* The signature is not this schedule's own, so it cannot serve as a key. */
    run->key = (struct plan_key){0};
    run->planned = false;
    run->tag = TAG_SURVEY;
    run->request.on_done = then;
    group->state->surveyor = run;
    run_plan(run, &flat, &tuning);
    run_start(run);
}

static void finish(adv_group *group)
{
    struct group_state *state = group->state;

    if (state->places)
        topology_build(&state->topology, group->size, state->places, state->terms.cores);
    else
        topology_flat(&state->topology, group->size, DISTANCE_CACHE, state->terms.cores);
    free(state->places);
    state->places = NULL;
    if (state->terms.board)
        state->board = board_join(group, state->terms.board);
    state->surveyor = NULL;
    state->surveyed = true;

    list_for_each (node, &state->deferred) {
        struct run *run = container_of(node, struct run, node);

        list_remove(node);
        run_plan(run, &state->topology, &state->terms.tuning);
        run_start(run);
    }
}

static void last_stage_done(adv_request *request)
{
    finish(container_of(request, struct run, request)->group);
    request->ops->destroy(request);
}

static void gather_places(const struct run *previous)
{
    adv_group *group = previous->group;
    const size_t bytes = (size_t)group->size * sizeof(struct place);
    struct place *places = must_alloc(bytes);
    const struct collective allgather = {
        .kind = COLLECTIVE_ALLGATHER, .in_place = true, .output = cursor_of_bytes(places, bytes)};

    places[group->rank] = *engine_place(group->engine);
    group->state->places = places;
    start_stage(
        &(struct call){group, &allgather, sizeof *places, previous->number, previous->signature},
        last_stage_done);
}

static void terms_arrived(adv_request *request)
{
    const struct run *run = container_of(request, struct run, request);

    if (run->group->state->terms.needs_places)
        gather_places(run);
    else
        finish(run->group);
    request->ops->destroy(request);
}

void survey_start(adv_group *group, uint64_t number, uint64_t signature)
{
    struct terms *terms = &group->state->terms;
    const struct collective bcast = {.kind = COLLECTIVE_BCAST,
                                     .output = cursor_of_bytes(terms, sizeof *terms)};

    if (group->size == 1) {
        terms->tuning = tuning_defaults;
        finish(group);
        return;
    }
    if (group->rank == 0)
        decide_terms(group, terms);
    start_stage(&(struct call){group, &bcast, sizeof *terms, number, signature}, terms_arrived);
}

static void describe_survey(const void *subject, char *text, size_t capacity)
{
    const struct group_state *state = subject;

    if (state->surveyor)
        run_describe(state->surveyor, text, capacity);
}

void survey_wait(adv_group *group)
{
    struct waiter waiter = waiter_begin(group->engine, describe_survey, group->state);

    while (!group->state->surveyed)
        waiter_step(&waiter);
    waiter_end(&waiter);
}
