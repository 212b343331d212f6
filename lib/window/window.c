/*
 * Making and freeing a window. A member learns where its neighbours' control blocks are, and agrees
 * with all members on a few facts. Of a member on another host it learns nothing until it is used.
 */
#include "collective.h"
#include "verbs.h"
#include "window_inside.h"

#include <stdlib.h>

/* A window whose parts are all this small holds counters and locks, not arrays. */
enum { COUNTERS_MAX = 64 };

/* What the members agree on, each as the maximum of their values. */
enum {
    FACT_FAILED_RANK, /* Plus one. */
    FACT_FLAVOUR,
    FACT_FLAVOUR_NEGATED,
    FACT_NO_ADAPTER_ATOMICS,
    FACT_COUNT
};

static bool any_member(const adv_window *window, bool mine)
{
    int64_t value = mine;

    collective_allreduce(window->group, &value, 1, ADV_OP_MAX);
    return value;
}

static adv_result check_one_host(const adv_group *group)
{
    for (int rank = 0; rank < group->size; rank++)
        if (!engine_bell(group->engine, group_job_rank(group, rank)))
            return error_set(ADV_ERR_UNSUPPORTED,
                             "a shared window needs all its ranks on one host, and rank %d is on "
                             "another; split the group by host first",
                             rank);
    return ADV_OK;
}

/* Returns whether any packets go through the adapter. */
static bool find_neighbours(adv_window *window)
{
    const adv_group *group = window->group;
    bool uses_adapter = false;

    window->neighbours = must_calloc(
        min_size((size_t)group->size, (size_t)window->engine->host_size), sizeof(struct neighbour));
    for (int rank = 0; rank < group->size; rank++) {
        const bool near =
            rank == group->rank ||
            engine_route(window->engine, group_job_rank(group, rank)) == TRANSPORT_SHM;

        if (rank == group->rank)
            window->own_index = window->neighbour_count;
        if (near || window->flavour == WINDOW_SHARED)
            window->neighbours[window->neighbour_count++].rank = rank;
        uses_adapter |= !near;
    }
    return uses_adapter;
}

static void serve(adv_window *window)
{
    if (!window->serves)
        engine_serve(window->engine, +1);
    window->serves = true;
}

static adv_window *window_new(adv_group *parent, enum window_flavour flavour)
{
    adv_window *window = must_calloc(1, sizeof *window);

    window->engine = parent->engine;
    window->group = group_duplicate(parent);
    window->size = parent->size;
    window->flavour = flavour;
    window->parts_visible = flavour == WINDOW_SHARED;
    window->targets = must_calloc((size_t)parent->size, sizeof *window->targets);
    atomic_init(&window->epoch, 2 * EPOCH_PASSIVE); /* Not 0, which a new target has. */
    list_init(&window->known_targets);
    list_init(&window->remote_queue);
    list_init(&window->remote_counted);
    list_init(&window->proxying);
    list_init(&window->operations);
    window->id.key.low = window->group->scope;
    map_insert(&windows_of(window->engine)->by_scope, &window->id);
    if (find_neighbours(window))
        serve(window);
    return window;
}

static adv_result allocate(adv_window *window, size_t bytes)
{
    if (bytes)
        window->block = window->memory = engine_alloc(window->engine, bytes);
    return window->block || !bytes ? ADV_OK : ADV_ERR_MEMORY;
}

/* Rank 0 allocates for all. *shared names this rank's part. */
static adv_result allocate_row(adv_window *window, size_t bytes, uint64_t *shared)
{
    adv_group *group = window->group;
    size_t *sizes = must_calloc((size_t)group->size, sizeof *sizes);
    size_t offset = 0, total = 0;
    adv_result result = ADV_OK;

    collective_allgather(group, &bytes, sizes, sizeof bytes);
    for (int rank = 0; rank < group->size; rank++) {
        if (rank == group->rank)
            offset = total;
        if (__builtin_add_overflow(total, sizes[rank], &total))
            total = SIZE_MAX;
    }
    free(sizes);

    /* One byte more gives an empty last part an address within the block. */
    if (group->rank == 0 && total)
        result = allocate(window, total + (total < SIZE_MAX));
    *shared = window->block ? engine_share(window->engine, window->block, total) : 0;
    collective_bcast(group, shared, sizeof *shared, 0);
    if (*shared) {
        *shared += offset;
        window->memory = engine_map(window->engine, *shared);
    }
    return result;
}

/* Finds or makes this rank's memory, and describes it in a new control block. */
static adv_result expose(adv_window *window, const struct window_plan *plan)
{
    const size_t control_bytes =
        sizeof(struct window_control) +
        (size_t)window->neighbour_count * sizeof window->control->claims[0];
    uint64_t shared = 0;
    adv_result result = ADV_OK;

    if (plan->flavour == WINDOW_CREATED)
        window->memory = plan->memory;
    else if (plan->flavour == WINDOW_SHARED && any_member(window, !plan->apart))
        result = allocate_row(window, plan->bytes, &shared);
    else
        result = allocate(window, plan->bytes);
    if (result != ADV_OK)
        return result;

    struct window_control *control = engine_alloc(window->engine, control_bytes);
    if (!control)
        return ADV_ERR_MEMORY;
    memset(control, 0, control_bytes);
    control->part = area_expose(window, window->memory, plan->bytes, &window->pin);
    if (shared)
        control->part.shared = shared;
    control->unit = plan->unit;
    control->probe = (uintptr_t)&window->probe;
    window->control = control;
    return ADV_OK;
}

static void exchange_controls(adv_window *window)
{
    const uint64_t mine = engine_share(window->engine, window->control, sizeof *window->control);
    uint64_t *all = must_calloc((size_t)window->size, sizeof *all);

    collective_allgather(window->group, &mine, all, sizeof mine);
    for (int i = 0; i < window->neighbour_count; i++)
        window->neighbours[i].control = all[window->neighbours[i].rank];
    free(all);
}

/* Each member tries its next neighbour, so one that may not copy, or be copied from, is found. */
static bool can_copy(adv_window *window)
{
    const int next = window->neighbours[(window->own_index + 1) % window->neighbour_count].rank;
    uint64_t word = 0;

    if (next == window->group->rank || window->flavour == WINDOW_ALLOCATED ||
        window->flavour == WINDOW_SHARED)
        return true;

    const struct target *target = window_target(window, next);
    return neighbour_copy(target, TRANSFER_WRITE, &word, target->control->probe, sizeof word);
}

/* The adapter takes a round trip for each word, which would be ruinous for an array. */
static bool suits_adapter_atomics(const adv_window *window, const struct window_plan *plan)
{
    return window->neighbour_count < window->size && plan->flavour != WINDOW_DYNAMIC &&
           (plan->bytes <= COUNTERS_MAX || plan->word_atomics) &&
           (!plan->bytes || window->control->part.pinned) &&
           verbs_has_atomics(window->engine->transports[TRANSPORT_VERBS]);
}

static adv_result agree(adv_window *window, const struct window_plan *plan, adv_result result)
{
    int64_t facts[FACT_COUNT] = {
        [FACT_FAILED_RANK] = result == ADV_OK ? 0 : window->group->rank + 1,
        [FACT_FLAVOUR] = plan->flavour,
        [FACT_FLAVOUR_NEGATED] = -(int64_t)plan->flavour,
        [FACT_NO_ADAPTER_ATOMICS] = result != ADV_OK || !suits_adapter_atomics(window, plan),
    };

    collective_allreduce(window->group, facts, FACT_COUNT, ADV_OP_MAX);
    if (result != ADV_OK)
        return result;
    if (facts[FACT_FAILED_RANK])
        return error_set(ADV_ERR_MEMORY, "rank %d could not allocate its part of the window",
                         (int)facts[FACT_FAILED_RANK] - 1);
    if (facts[FACT_FLAVOUR] != -facts[FACT_FLAVOUR_NEGATED])
        return error_set(ADV_ERR_ARGUMENT, "the ranks are making different kinds of window; all "
                                           "must make the same call");
    window->adapter_atomics = !facts[FACT_NO_ADAPTER_ATOMICS];
    return ADV_OK;
}

adv_result window_open(adv_group *group, const struct window_plan *plan, adv_window **opened)
{
    adv_result result = plan->flavour == WINDOW_SHARED ? check_one_host(group) : ADV_OK;

    if (result != ADV_OK)
        return result;

    adv_window *window = window_new(group, plan->flavour);
    result = agree(window, plan, expose(window, plan));
    if (result != ADV_OK) {
        window_destroy(window);
        return result;
    }
    exchange_controls(window);

    /* This is also the barrier after which packets for the window may come. */
    window->copies = !any_member(window, !can_copy(window));
    if (!window->copies && window->neighbour_count > 1 &&
        (plan->flavour == WINDOW_DYNAMIC || (plan->bytes && !window->control->part.shared)))
        serve(window);
    *opened = window;
    return ADV_OK;
}

void window_free(adv_window *window)
{
    operations_await(window, NULL, COMPLETE_THERE);
    collective_barrier(window->group);
    window_destroy(window);
}

void window_destroy(adv_window *window)
{
    struct engine *engine = window->engine;

    map_remove(&engine->windows->by_scope, &window->id);
    list_remove(&window->proxying);
    list_for_each (node, &window->known_targets)
        target_free(container_of(node, struct target, node));
    if (window->control) {
        areas_detach_all(window);
        area_withdraw(window, &window->control->part, &window->pin);
        engine_free(engine, window->control);
    }
    if (window->block)
        engine_free(engine, window->block);
    if (window->serves)
        engine_serve(engine, -1);
    group_release(window->group);
    free(window->started.items);
    free(window->posted.items);
    free(window->neighbours);
    free(window->targets);
    free(window);
}
