/* What this rank knows of each member of a window, and the ways to a neighbour's memory. */
#include "window_inside.h"

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>

int neighbour_index(const adv_window *window, int rank)
{
    int low = 0, high = window->neighbour_count;

    while (low < high) {
        const int middle = low + (high - low) / 2;

        if (window->neighbours[middle].rank < rank)
            low = middle + 1;
        else
            high = middle;
    }
    return low < window->neighbour_count && window->neighbours[low].rank == rank ? low : -1;
}

bool neighbour_copy(const struct target *target, enum transfer_kind kind, void *local,
                    uint64_t address, size_t bytes)
{
    struct link *link = target_peer(target)->link;
    struct transfer transfer = {
        .kind = kind, .local = local, .bytes = bytes, .remote = {.address = address}};

    /* Shared memory needs no pins, and without help from the peer it finishes at once. */
    return link->transport->ops->transfer(link, &transfer) == TRANSFER_DONE;
}

static void meet_neighbour(struct target *target, const struct neighbour *neighbour)
{
    const adv_window *window = target->window;

    target->control = engine_map(window->engine, neighbour->control);
    target->part = target->control->part;
    target->unit = target->control->unit;
    if (target->rank == window->group->rank)
        target->memory = window->memory;
    else if (target->part.shared)
        target->memory = engine_map(window->engine, target->part.shared);
}

struct target *target_new(adv_window *window, int rank)
{
    struct target *target = must_calloc(1, sizeof *target);
    const int index = neighbour_index(window, rank);

    target->window = window;
    target->rank = rank;
    target->job_rank = group_job_rank(window->group, rank);
    list_init(&target->questions);
    list_init(&target->sent_batches);
    list_init(&target->batching);
    list_append(&window->known_targets, &target->node);
    if (index >= 0)
        meet_neighbour(target, &window->neighbours[index]);
    /* Publishes the target to direct_target(). */
    atomic_store_explicit(&window->targets[rank], target, memory_order_release);
    return target;
}

void target_free(struct target *target)
{
    list_remove(&target->batching);
    list_remove(&target->node);
    free(target->known.items);
    free(target);
}

adv_result window_part(adv_window *window, int rank, struct window_part *part)
{
    const adv_result result = window_check_rank(window, rank);

    if (result != ADV_OK)
        return result;

    struct target *target = window_target(window, rank);
    *part = (struct window_part){.memory = target->memory,
                                 .bytes = target->memory ? target->part.bytes : 0,
                                 .unit = max_size(target->unit, 1)};
    if (target->memory && rank != window->group->rank)
        window->parts_visible = true;
    return ADV_OK;
}

void guard_await(struct window_control *control)
{
    /* The holder is not waiting for anything, but it may have lost its core to this rank. */
    enum { SPINS = 200 };

    for (unsigned spins = 0;; spins++) {
        if (!atomic_load_explicit(&control->guard, memory_order_relaxed) &&
            !atomic_exchange_explicit(&control->guard, true, memory_order_acquire))
            return;
        if (spins < SPINS)
            cpu_relax();
        else
            sched_yield();
    }
}

void describe_awaited(const void *subject, char *text, size_t capacity)
{
    const struct awaited *awaited = subject;
    char buffer[SCOPE_NAME_MAX];
    const char *name = scope_name(awaited->window->group->scope, buffer);

    if (awaited->rank < 0)
        snprintf(text, capacity, "for %s window %s", awaited->what, name);
    else
        snprintf(text, capacity, "for %s rank %d of window %s", awaited->what, awaited->rank, name);
}
