/* Hands the tree's events to those they concern, and holds the barrier of finalize. */
#include "watch.h"
#include "clock.h"

#include <unistd.h>

enum { FAREWELL_MS = 2000 };

static struct watch *watch_of(struct tree *tree)
{
    return container_of(tree, struct watch, tree);
}

static void release_all(struct watch *watch)
{
    tree_send(&watch->tree, tree_children(&watch->tree), FRAME_ALL_LEFT, NULL, 0);
    atomic_store_explicit(&watch->leaving.is_over, true, memory_order_release);
    bell_wake(watch->leaving.bell);
}

static void report_leaving(struct watch *watch)
{
    if (!watch->leaving.bell || watch->leaving.is_reported ||
        watch->leaving.children != tree_children(&watch->tree))
        return;
    if (watch_rank(watch) == 0)
        release_all(watch);
    else
        watch->leaving.is_reported =
            tree_send(&watch->tree, neighbour_bit(PARENT), FRAME_LEAVING, NULL, 0);
}

void watch_leave(struct watch *watch, struct bell *bell)
{
    watch->leaving.bell = bell;
    report_leaving(watch);
}

static void attached(struct tree *tree, int neighbour)
{
    struct watch *watch = watch_of(tree);
    const int witness = watch_rank(watch) == 0 ? FIRST_CHILD : PARENT;

    /* Hydra looks for dead ranks whenever one of these closes, and would kill the witness before
     * it could name this rank. */
    if (neighbour == witness && watch->launcher->tripwire)
        wire_lend(tree->attached[witness],
                  &(struct loan){3, {watch->launcher->tripwire, STDOUT_FILENO, STDERR_FILENO}});
    if (watch->ending.has_begun)
        ending_on_attached(watch, neighbour);
    else
        report_leaving(watch);
}

static void received(struct tree *tree, int neighbour, const struct frame *frame)
{
    struct watch *watch = watch_of(tree);

    if (frame->kind >= FRAME_COMPLAINT) {
        ending_on_frame(watch, neighbour, frame);
    } else if (watch->ending.has_begun || watch->leaving.is_over) {
        return;
    } else if (frame->kind >= FRAME_STALLED) {
        census_on_frame(watch, neighbour, frame);
    } else if (frame->kind >= FRAME_WAVE) {
        deadlock_on_frame(watch, neighbour, frame);
    } else if (frame->kind == FRAME_ALL_LEFT) {
        release_all(watch);
    } else if (frame->kind == FRAME_LEAVING) {
        watch->leaving.children |= neighbour_bit(neighbour);
        report_leaving(watch);
    }
}

static void lost(struct tree *tree, int neighbour, int cause)
{
    struct watch *watch = watch_of(tree);

    if (!watch->leaving.is_over || watch->ending.has_begun)
        ending_on_lost(watch, neighbour, cause);
}

/* Nobody is left to print to, or to end the other ranks but they themselves. */
static void launcher_gone(struct launcher_listener *listener)
{
    (void)listener;
    _exit(1);
}

static void report_wanted(struct launcher_listener *listener)
{
    census_request(container_of(listener, struct watch, listener), false);
}

adv_result watch_open(struct watch *watch, struct launcher *launcher, struct directory *directory,
                      struct loop *loop)
{
    static const struct tree_ops ops = {attached, received, lost};

    watch->launcher = launcher;
    watch->listener = (struct launcher_listener){launcher_gone, report_wanted};
    return tree_open(&watch->tree, &ops, directory, loop);
}

adv_result watch_start(struct watch *watch, struct activity_source *activity)
{
    struct launcher *launcher = watch->launcher;

    watch->activity = activity;
    adv_result result = tree_join(&watch->tree);
    if (result == ADV_OK && launcher->ops->listen)
        result = launcher->ops->listen(launcher, &watch->listener);
    deadlock_start(watch);
    census_start(watch);
    return result;
}

static bool has_distant_children(const struct tree *tree)
{
    for (int child = FIRST_CHILD; child < tree->count; child++)
        if (tree->attached[child] && tree->attached[child]->is_tcp)
            return true;
    return false;
}

void watch_close(struct watch *watch)
{
    const uint64_t deadline_ns = clock_ns() + FAREWELL_MS * NS_PER_MS;

    /* Closing a TCP socket that holds unread bytes would drop those that are still to be sent. */
    while (watch->leaving.is_over && has_distant_children(&watch->tree) && clock_ns() < deadline_ns)
        tree_serve(&watch->tree, FAREWELL_MS / 10);
    loop_timer_stop(watch->tree.loop, &watch->waves.timer);
    census_stop(watch);
    if (watch->activity && watch->launcher->ops->listen)
        watch->launcher->ops->listen(watch->launcher, NULL);
    tree_close(&watch->tree);
}
