/* Making and planning runs. The last few are kept, so a repeated call allocates nothing. */
#include "run.h"
#include "signature.h"

#include <stdlib.h>

enum {
    IDLE_RUNS_MAX = 8,
    SCRATCH_KEPT_MAX = 16 * KIB, /* By each idle run. */
    SCRATCH_SPARE_MAX = 64 * MIB,
    FAVOURED_MAX = 32, /* A schedule with more transfers at once is an all-to-all. */
};

static void scratch_free(struct engine *engine, char *scratch)
{
    if (scratch)
        engine_free(engine, scratch);
}

/* Leaves long scratch memory to the next run that needs any. */
static void scratch_return(struct engine *engine, struct cursor *scratch)
{
    struct collectives *all = engine->collectives;

    if (scratch->bytes > all->spare_scratch_bytes && scratch->bytes <= SCRATCH_SPARE_MAX) {
        scratch_free(engine, all->spare_scratch);
        all->spare_scratch = scratch->base;
        all->spare_scratch_bytes = scratch->bytes;
    } else {
        scratch_free(engine, scratch->base);
    }
    *scratch = (struct cursor){0};
}

static void scratch_grow(struct engine *engine, struct cursor *scratch, size_t bytes)
{
    struct collectives *all = engine->collectives;

    scratch_free(engine, scratch->base);
    if (bytes > SCRATCH_KEPT_MAX && bytes <= all->spare_scratch_bytes) {
        *scratch = cursor_of_bytes(all->spare_scratch, all->spare_scratch_bytes);
        all->spare_scratch = NULL;
        all->spare_scratch_bytes = 0;
        return;
    }
    *scratch = cursor_of_bytes(engine_alloc(engine, bytes), bytes);
    /* The other ranks are in the collective already, so no caller could recover. */
    if (!scratch->base)
        job_fail(engine->directory, "no scratch memory for a collective: %s", error_text());
}

static void run_free(struct engine *engine, struct run *run)
{
    scratch_free(engine, run->streams[STREAM_SCRATCH].base);
    schedule_free(&run->schedule);
    free(run->blocks);
    free(run->lengths);
    free(run->legs);
    free(run);
}

static struct run *take_idle(struct collectives *all, struct list *node)
{
    list_remove(node);
    all->idle_run_count--;
    return container_of(node, struct run, node);
}

void runs_close(struct engine *engine)
{
    struct collectives *all = engine->collectives;

    list_for_each (node, &all->idle_runs)
        run_free(engine, take_idle(all, node));
    scratch_free(engine, all->spare_scratch);
}

static void for_each_layout(const struct run *run, void (*visit)(const adv_layout *layout))
{
    visit(run->streams[STREAM_INPUT].layout);
    visit(run->streams[STREAM_OUTPUT].layout);
    visit(run->reduction.layout);
    for (size_t i = 0; i < run->all_blocks; i++)
        visit(run->blocks[i].layout);
}

static void run_destroy(adv_request *request)
{
    struct run *run = container_of(request, struct run, request);
    struct engine *engine = request->engine;
    struct collectives *all = engine->collectives;

    for_each_layout(run, layout_release);
    group_release(run->group);
    if (run->streams[STREAM_SCRATCH].bytes > SCRATCH_KEPT_MAX)
        scratch_return(engine, &run->streams[STREAM_SCRATCH]);
    list_append(&all->idle_runs, &run->node);
    if (++all->idle_run_count > IDLE_RUNS_MAX)
        run_free(engine, take_idle(all, all->idle_runs.next));
}

static adv_result run_restart(adv_request *request)
{
    run_start(container_of(request, struct run, request));
    return ADV_OK;
}

static const struct request_ops single_ops = {.describe = run_describe, .destroy = run_destroy};
static const struct request_ops persistent_ops = {
    .describe = run_describe, .destroy = run_destroy, .start = run_restart};

static struct plan_key key_of(const struct call *call)
{
    const struct collective *collective = call->collective;
    const struct reduction *reduction = collective->reduction;

    if (collective->inputs || collective->outputs || collective->sides)
        return (struct plan_key){0};
    return (struct plan_key){.scope = call->group->scope,
                             .signature = call->signature,
                             .bytes = call->bytes,
                             .unit = reduction ? reduction->unit : 1,
                             .in_place = collective->in_place,
                             .commutative = reduction && reduction->op.commutative};
}

static bool keys_match(const struct plan_key *a, const struct plan_key *b)
{
    return a->signature == b->signature && a->scope == b->scope && a->bytes == b->bytes &&
           a->unit == b->unit && a->in_place == b->in_place && a->commutative == b->commutative;
}

/* An idle run with this key if there is one, and otherwise the oldest or a new one. */
static struct run *run_for_key(struct collectives *all, const struct plan_key *key)
{
    for (struct list *node = all->idle_runs.prev; node != &all->idle_runs; node = node->prev) {
        if (keys_match(&container_of(node, struct run, node)->key, key)) {
            struct run *run = take_idle(all, node);

            run->planned &= key->signature != 0;
            return run;
        }
    }
    struct run *run = all->idle_run_count == IDLE_RUNS_MAX ? take_idle(all, all->idle_runs.next)
                                                           : must_calloc(1, sizeof *run);
    run->key = *key;
    run->planned = false;
    return run;
}

static void copy_blocks(struct run *run, const struct collective *collective, size_t input_count,
                        size_t output_count)
{
    run->input_blocks = collective->inputs ? input_count : 0;
    run->all_blocks = run->input_blocks + (collective->outputs ? output_count : 0);
    if (run->all_blocks > run->block_capacity) {
        run->block_capacity = run->all_blocks;
        run->blocks = must_realloc(run->blocks, run->all_blocks, sizeof *run->blocks);
        run->lengths = must_realloc(run->lengths, run->all_blocks, sizeof *run->lengths);
    }
    for (size_t i = 0; i < run->all_blocks; i++) {
        run->blocks[i] = i < run->input_blocks ? collective->inputs[i]
                                               : collective->outputs[i - run->input_blocks];
        run->lengths[i] = run->blocks[i].bytes;
    }
    if (run->input_blocks)
        run->arguments.sent = run->lengths;
    if (run->all_blocks > run->input_blocks)
        run->arguments.received = run->lengths + run->input_blocks;
}

static void copy_sides(struct run *run, const struct collective *collective)
{
    const struct sides *sides = collective->sides;
    const size_t remote_size = (size_t)sides->remote_size;
    const bool local_blocks = collective->kind == COLLECTIVE_REDUCE_SCATTERV;

    run->local_first = sides->local_first;
    run->local_size = sides->local_size;
    run->remote_first = sides->remote_first;
    run->arguments.rank -= sides->local_first;
    run->arguments.remote_size = sides->remote_size;
    run->arguments.remote_bytes = collective->output.bytes / remote_size;
    copy_blocks(run, collective, remote_size,
                local_blocks ? (size_t)sides->local_size : remote_size);
}

/* The lists themselves are needed only until run_plan(), which follows at once. */
static void copy_neighbors(struct run *run, const struct collective *collective)
{
    const struct neighborhood *neighbors = collective->neighbors;

    run->arguments.sources = neighbors->sources;
    run->arguments.destinations = neighbors->destinations;
    run->arguments.source_count = neighbors->source_count;
    run->arguments.destination_count = neighbors->destination_count;
    run->arguments.cartesian = neighbors->cartesian;
    copy_blocks(run, collective, (size_t)neighbors->destination_count,
                (size_t)neighbors->source_count);
}

static void copy_arguments(struct run *run, const struct call *call)
{
    const struct collective *collective = call->collective;
    const adv_group *group = run->group;

    if (collective->reduction)
        run->reduction = *collective->reduction;
    else
        run->reduction = (struct reduction){.unit = 1};
    run->arguments = (struct collective_call){.kind = collective->kind,
                                              .rank = group->rank,
                                              .root = collective->root,
                                              .in_place = collective->in_place,
                                              .commutative = run->reduction.op.commutative,
                                              .unit = run->reduction.unit,
                                              .bytes = call->bytes};
    run->streams[STREAM_INPUT] = collective->input;
    run->streams[STREAM_OUTPUT] = collective->output;
    run->local_first = 0;
    run->local_size = group->size;
    if (collective->kind == COLLECTIVE_NEIGHBOR)
        copy_neighbors(run, collective);
    else if (collective->sides)
        copy_sides(run, collective);
    else
        copy_blocks(run, collective, (size_t)group->size, (size_t)group->size);
    if (collective->kind == COLLECTIVE_ALLGATHERV && !collective->sides)
        run->arguments.bytes = collective->outputs[group->rank].bytes;
}

struct run *run_new(const struct call *call, bool persistent)
{
    adv_group *group = call->group;
    const struct plan_key key = key_of(call);
    struct run *run = run_for_key(group->engine->collectives, &key);

    run->request = (adv_request){.ops = persistent ? &persistent_ops : &single_ops,
                                 .engine = group->engine,
                                 .done = persistent};
    run->group = group;
    run->number = call->number;
    run->signature = call->signature;
    run->tag = tag_of_call(call->number, persistent);
    run->legs_used = 0;
    copy_arguments(run, call);
    group_retain(group);
    for_each_layout(run, layout_retain);
    return run;
}

/* Asks for the fastest channel to each peer: between hosts, a ring that is filled by RDMA write. */
static void favour_peers(const struct run *run)
{
    struct engine *engine = run->request.engine;

    if (!engine->transports[TRANSPORT_VERBS] || run->schedule.transfers_max > FAVOURED_MAX)
        return;
    for (size_t i = 0; i < run->schedule.count; i++) {
        const struct step *step = &run->schedule.steps[i];

        if (step->kind == STEP_SEND || step->kind == STEP_RECEIVE) {
            const int rank = group_job_rank(run->group, run_peer(run, step));
            struct link *link = engine_peer(engine, rank)->link;

            link->transport->ops->favour(link);
        }
    }
}

void run_plan(struct run *run, const struct topology *topology, const struct tuning *tuning)
{
    struct schedule *schedule = &run->schedule;

    if (!run->planned) {
        const enum algorithm algorithm = schedule_choose(&run->arguments, &topology->shape, tuning);

        schedule_build(schedule, algorithm, &run->arguments, topology, tuning);
        if (schedule->transfers_max > run->leg_capacity) {
            run->leg_capacity = schedule->transfers_max;
            run->legs = must_realloc(run->legs, run->leg_capacity, sizeof *run->legs);
        }
        if (run->tag != TAG_SURVEY)
            favour_peers(run);
        run->planned = true;
    }
    if (schedule->scratch_bytes > run->streams[STREAM_SCRATCH].bytes)
        scratch_grow(run->request.engine, &run->streams[STREAM_SCRATCH], schedule->scratch_bytes);
}

void run_plan_anywhere(struct run *run)
{
    struct topology flat;

    topology_flat(&flat, run->local_size, DISTANCE_FABRIC, 0);
    run_plan(run, &flat, &tuning_defaults);
}
