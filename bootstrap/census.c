/* Collecting up the tree who waits for whom, for a deadlock's message or a stall report. */
#include "clock.h"
#include "errors.h"
#include "watch.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { PATIENCE_PER_LEVEL_MS = 300, STALL_CHECK_MS = 500 };

static void print(struct watch *watch)
{
    char text[ENDING_TEXT_MAX - 256];

    waiters_format(watch->census.waiters, text, sizeof text);
    if (watch->census.ends_job)
        ending_begin(watch, 1, NO_RANK,
                     "deadlock: every rank is blocked and nothing is in flight%s", text);
    dprintf(STDERR_FILENO, "adverb: who waits for whom:%s\n", text);
    watch->census.printed_ns = clock_ns();
}

static void close_census(struct watch *watch)
{
    loop_timer_stop(watch->tree.loop, &watch->census.patience);
    free(watch->census.waiters);
    watch->census.waiters = NULL;
}

static void conclude(struct watch *watch)
{
    struct tree *tree = &watch->tree;
    struct waiters *waiters = watch->census.waiters;

    for (int child = FIRST_CHILD; child < tree->count; child++)
        if (watch->census.unanswered & neighbour_bit(child))
            waiters_add(waiters, tree->ranks[child], tree_end(tree, tree->ranks[child]),
                        "no answer; the first of these may be stopped");
    if (watch_rank(watch) == 0)
        print(watch);
    else
        tree_send(tree, neighbour_bit(PARENT), FRAME_WAITERS, waiters, sizeof *waiters);
    close_census(watch);
}

static void lose_patience(struct loop_timer *timer)
{
    conclude(container_of(timer, struct watch, census.patience));
}

static void take(struct watch *watch, uint64_t number)
{
    struct tree *tree = &watch->tree;
    const int rank = watch_rank(watch);
    const struct activity activity = watch_activity(watch);

    close_census(watch);
    watch->census.waiters = must_calloc(1, sizeof(struct waiters));
    watch->census.waiters->census = watch->census.number = number;
    watch->census.waiters->size = tree->directory->size;
    waiters_add(watch->census.waiters, rank, rank + 1,
                activity.waiting ? activity.text : "running");
    watch->census.unanswered = tree_children(tree);
    if (!tree_send(tree, tree_children(tree), FRAME_CENSUS, &number, sizeof number)) {
        conclude(watch);
        return;
    }
    /* Longer than any child waits for its own children. */
    const unsigned levels = 1 + floor_log2((uint64_t)(tree_end(tree, rank) - rank - 1)) / 3;
    loop_timer_start(tree->loop, &watch->census.patience,
                     levels * PATIENCE_PER_LEVEL_MS * NS_PER_MS);
}

void census_request(struct watch *watch, bool ends_job)
{
    if (watch_rank(watch) != 0) {
        tree_send(&watch->tree, neighbour_bit(PARENT), FRAME_STALLED, NULL, 0);
    } else if (ends_job || !watch->census.waiters) {
        watch->census.ends_job = ends_job;
        take(watch, watch->census.number + 1);
    }
}

/* Many ranks notice the same stall; one report, or one request to the parent, does for them all. */
static void on_stall(struct watch *watch)
{
    const uint64_t now = clock_ns();

    if (watch->census.printed_ns && now - watch->census.printed_ns < watch->census.stall_ns)
        return;
    watch->census.printed_ns = now;
    census_request(watch, false);
}

void census_on_frame(struct watch *watch, int neighbour, const struct frame *frame)
{
    if (frame->kind == FRAME_STALLED) {
        on_stall(watch);
    } else if (frame->kind == FRAME_CENSUS) {
        uint64_t number;
        frame_read(frame, &number, sizeof number);
        take(watch, number);
    } else if (watch->census.waiters) {
        struct waiters below;
        frame_read(frame, &below, sizeof below);
        if (below.census != watch->census.number)
            return;
        waiters_merge(watch->census.waiters, &below);
        watch->census.unanswered &= ~neighbour_bit(neighbour);
        if (!watch->census.unanswered)
            conclude(watch);
    }
}

static void check_for_stall(struct loop_timer *timer)
{
    struct watch *watch = container_of(timer, struct watch, census.stall_timer);
    const struct activity activity = watch_activity(watch);

    if (activity.waited_ns >= watch->census.stall_ns &&
        activity.epoch != watch->census.stalled_epoch) {
        watch->census.stalled_epoch = activity.epoch;
        on_stall(watch);
    }
    loop_timer_start(watch->tree.loop, timer, STALL_CHECK_MS * NS_PER_MS);
}

void census_start(struct watch *watch)
{
    watch->census.patience.fire = lose_patience;
    watch->census.stall_timer.fire = check_for_stall;
    if (watch->census.stall_ns)
        check_for_stall(&watch->census.stall_timer);
}

void census_stop(struct watch *watch)
{
    loop_timer_stop(watch->tree.loop, &watch->census.stall_timer);
    close_census(watch);
}
