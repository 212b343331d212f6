/*
 * Epochs: when a rank may access whom. Each has a new number, and a target is cleared for access
 * when it is first used in one. So opening an epoch costs nothing per member, and a rank waits for
 * a post or a lock only where it needs one.
 */
#include "collective.h"
#include "window_inside.h"

static void enter_epoch(adv_window *window, enum epoch_kind kind)
{
    const uint64_t passive = kind == EPOCH_LOCKS || kind == EPOCH_LOCK_ALL ? EPOCH_PASSIVE : 0;

    atomic_store_explicit(&window->epoch, (window_epoch(window) | EPOCH_PASSIVE) + 1 + passive,
                          memory_order_relaxed);
    window->epoch_kind = kind;
    window->fence_used = false;
}

/* Says what the current epoch is, after what is wrong with the call. */
static ADV_COLD adv_result refuse_in_epoch(const adv_window *window, const char *complaint)
{
    static const char *const states[] = {
        [EPOCH_NONE] = "no access epoch is open; open one with a fence, a start or a lock",
        [EPOCH_FENCE] = "the window is in a fence epoch, which the next fence ends",
        [EPOCH_START] = "the window is in an epoch opened by start, which complete ends",
        [EPOCH_LOCKS] = "this rank holds locks on single ranks, which unlock releases",
        [EPOCH_LOCK_ALL] = "this rank holds the lock on all ranks, which unlock_all releases",
    };

    return error_set(ADV_ERR_STATE, "%s: %s", complaint, states[window->epoch_kind]);
}

/* A fence opens an epoch only if accesses follow it. */
static adv_result check_no_epoch(const adv_window *window)
{
    if (likely(window->epoch_kind == EPOCH_NONE ||
               (window->epoch_kind == EPOCH_FENCE && !window->fence_used)))
        return ADV_OK;
    return refuse_in_epoch(window, "an access epoch is still open");
}

static adv_result check_not_exposed(const adv_window *window)
{
    if (likely(!window->exposed))
        return ADV_OK;
    return error_set(ADV_ERR_STATE, "an exposure epoch is still open: end the last post with wait");
}

adv_result window_check_idle(const adv_window *window)
{
    const adv_result result = check_no_epoch(window);

    return result != ADV_OK ? result : check_not_exposed(window);
}

void window_poll_if_due(adv_window *window)
{
    if (likely(window_skip_poll(window)))
        return;
    atomic_store_explicit(&window->unpolled, 0, memory_order_relaxed);
    engine_poll(window->engine);
}

static void await_notice(const struct target *target, const unsigned *count, const char *what)
{
    const struct awaited awaited = {target->window, what, target->rank};
    struct waiter waiter = awaiting(&awaited);

    while (!*count)
        waiter_step(&waiter);
    waiter_end(&waiter);
}

static void clear_for_access(struct target *target)
{
    const adv_window *window = target->window;

    target->admitted_epoch = window_epoch(window);
    if (target->memory && !window->adapter_atomics)
        atomic_store_explicit(&target->direct_epoch, window_epoch(window), memory_order_release);
}

/* Takes one of the locks that window_lock_all() stands for. Another thread may be at it too. */
static void lock_among_all(struct target *target, enum lock_mode mode)
{
    adv_window *window = target->window;

    if (target->lock.mode == LOCK_NONE) {
        target->lock.mode = mode;
        target->next_locked = window->locked;
        window->locked = target;
    }
    lock_acquire(target);
}

adv_result epoch_admit(struct target *target)
{
    adv_window *window = target->window;

    switch (window->epoch_kind) {
    case EPOCH_NONE:
        return refuse_in_epoch(window, "the window cannot be accessed now");
    case EPOCH_FENCE:
        window->fence_used = true;
        break;
    case EPOCH_START:
        if (target->started_epoch != window_epoch(window))
            return error_set(ADV_ERR_STATE, "rank %d is not in the group that was given to start",
                             target->rank);
        if (!window->unchecked)
            await_notice(target, &target->posts, "a post from");
        break;
    case EPOCH_LOCKS:
        if (target->lock.mode == LOCK_NONE)
            return error_set(ADV_ERR_STATE, "this rank has not locked rank %d", target->rank);
        lock_acquire(target);
        break;
    case EPOCH_LOCK_ALL:
        /* Ranks come to these locks in any order, holding others: queueing could deadlock. */
        if (!window->unchecked)
            lock_among_all(target, LOCK_OVERTAKING);
        break;
    }
    clear_for_access(target);
    return ADV_OK;
}

adv_result window_fence(adv_window *window, bool first, bool last)
{
    const adv_result result =
        window->epoch_kind == EPOCH_FENCE ? check_not_exposed(window) : window_check_idle(window);

    if (unlikely(result != ADV_OK))
        return result;
    operations_await(window, NULL, COMPLETE_THERE);
    if (!first || !last)
        collective_barrier(window->group);
    enter_epoch(window, last ? EPOCH_NONE : EPOCH_FENCE);
    return ADV_OK;
}

static adv_result fill_set(adv_window *window, struct target_set *set, const int *ranks,
                           size_t count)
{
    if (count > (size_t)window->size)
        return error_set(ADV_ERR_ARGUMENT, "%zu ranks are listed, but the window has only %d",
                         count, window->size);
    if (count > set->capacity) {
        set->items = must_realloc(set->items, count, sizeof(struct target *));
        set->capacity = count;
    }
    set->count = 0;
    for (size_t i = 0; i < count; i++) {
        const adv_result result = window_check_rank(window, ranks[i]);

        if (result != ADV_OK)
            return result;
        set->items[i] = window_target(window, ranks[i]);
    }
    set->count = count;
    return ADV_OK;
}

adv_result window_post(adv_window *window, const int *origins, size_t count, bool unchecked)
{
    adv_result result = check_not_exposed(window);

    if (result == ADV_OK)
        result = fill_set(window, &window->posted, origins, count);
    if (result != ADV_OK)
        return result;
    window->exposed = true;
    for (size_t i = 0; i < count && !unchecked; i++)
        window_notify(window, origins[i], NOTICE_POST, 0);
    return ADV_OK;
}

adv_result window_start(adv_window *window, const int *targets, size_t count, bool unchecked)
{
    adv_result result = check_no_epoch(window);

    if (result == ADV_OK)
        result = fill_set(window, &window->started, targets, count);
    if (result != ADV_OK)
        return result;
    enter_epoch(window, EPOCH_START);
    window->unchecked = unchecked;
    for (size_t i = 0; i < count; i++)
        window->started.items[i]->started_epoch = window_epoch(window);
    return ADV_OK;
}

adv_result window_complete(adv_window *window)
{
    if (window->epoch_kind != EPOCH_START)
        return refuse_in_epoch(window, "there is no start to complete");
    batches_send(window, NULL);
    for (size_t i = 0; i < window->started.count; i++) {
        struct target *target = window->started.items[i];

        if (!window->unchecked) {
            await_notice(target, &target->posts, "a post from");
            target->posts--;
        }
        operations_await(window, target, COMPLETE_THERE);
        window_notify(window, target->rank, NOTICE_COMPLETE, 0);
    }
    enter_epoch(window, EPOCH_NONE);
    return ADV_OK;
}

/* Takes the origins that have completed off the end of the set. Returns whether that was all. */
static bool collect_completions(adv_window *window)
{
    struct target_set *posted = &window->posted;

    while (posted->count && posted->items[posted->count - 1]->completions)
        posted->items[--posted->count]->completions--;
    window->exposed = posted->count > 0;
    return !window->exposed;
}

static adv_result check_exposed(const adv_window *window)
{
    if (likely(window->exposed))
        return ADV_OK;
    return error_set(ADV_ERR_STATE, "no exposure epoch is open; post opens one");
}

adv_result window_wait(adv_window *window)
{
    const adv_result result = check_exposed(window);

    while (result == ADV_OK && !collect_completions(window)) {
        const struct target *origin = window->posted.items[window->posted.count - 1];

        await_notice(origin, &origin->completions, "a complete from");
    }
    return result;
}

adv_result window_test(adv_window *window, bool *done)
{
    const adv_result result = check_exposed(window);

    if (result != ADV_OK)
        return result;
    if (!collect_completions(window))
        engine_poll(window->engine);
    *done = collect_completions(window);
    return ADV_OK;
}

adv_result window_lock(adv_window *window, int rank, bool exclusive, bool unchecked)
{
    adv_result result = window_check_rank(window, rank);

    if (likely(result == ADV_OK) && window->epoch_kind != EPOCH_LOCKS)
        result = check_no_epoch(window);
    if (unlikely(result != ADV_OK))
        return result;

    struct target *target = window_target(window, rank);
    if (unlikely(target->lock.mode != LOCK_NONE))
        return error_set(ADV_ERR_STATE, "this rank has locked rank %d already", rank);
    if (!window->lock_count++)
        enter_epoch(window, EPOCH_LOCKS);
    target->lock.mode = unchecked ? LOCK_ASSUMED : exclusive ? LOCK_EXCLUSIVE : LOCK_SHARED;
    lock_acquire(target);
    clear_for_access(target);
    return ADV_OK;
}

/* Finds a target that the current epoch lets this rank flush. */
static adv_result find_locked(adv_window *window, int rank, struct target **target)
{
    const adv_result result = window_check_rank(window, rank);

    if (unlikely(result != ADV_OK))
        return result;
    *target = window_target(window, rank);
    if (likely(window->epoch_kind == EPOCH_LOCK_ALL || (*target)->lock.mode != LOCK_NONE))
        return ADV_OK;
    return error_set(ADV_ERR_STATE, "this rank has not locked rank %d", rank);
}

adv_result window_unlock(adv_window *window, int rank)
{
    struct target *target;
    const adv_result result = find_locked(window, rank, &target);

    if (unlikely(result != ADV_OK))
        return result;
    if (unlikely(window->epoch_kind != EPOCH_LOCKS))
        return refuse_in_epoch(window, "a single rank cannot be unlocked");
    operations_await(window, target, COMPLETE_THERE);
    target->admitted_epoch = 0;
    atomic_store_explicit(&target->direct_epoch, 0, memory_order_relaxed);
    lock_release(target);
    if (!--window->lock_count)
        enter_epoch(window, EPOCH_NONE);
    window_poll_if_due(window);
    return ADV_OK;
}

/* Queues once wherever the last window_lock_all() overtook. This rank holds nothing now, so that is
 * safe; and it means that no rank overtakes the same waiter twice. */
static void let_overtaken_pass(adv_window *window)
{
    for (; window->overtaken; window->overtaken = window->overtaken->next_locked) {
        window->overtaken->lock.mode = LOCK_SHARED;
        lock_acquire(window->overtaken);
        lock_release(window->overtaken);
    }
}

/* Loads and stores give no warning, so what they can reach is locked at once. */
static void lock_visible_parts(adv_window *window)
{
    if (!window->parts_visible) {
        lock_among_all(window_target(window, window->group->rank), LOCK_SHARED);
        return;
    }
    for (int i = 0; i < window->neighbour_count; i++)
        lock_among_all(window_target(window, window->neighbours[i].rank), LOCK_SHARED);
}

adv_result window_lock_all(adv_window *window, bool unchecked)
{
    const adv_result result = check_no_epoch(window);

    if (unlikely(result != ADV_OK))
        return result;
    enter_epoch(window, EPOCH_LOCK_ALL);
    window->unchecked = unchecked;
    if (!unchecked) {
        let_overtaken_pass(window);
        lock_visible_parts(window);
    }
    return ADV_OK;
}

adv_result window_unlock_all(adv_window *window)
{
    if (unlikely(window->epoch_kind != EPOCH_LOCK_ALL))
        return refuse_in_epoch(window, "there is no lock_all to end");
    operations_await(window, NULL, COMPLETE_THERE);
    if (window->unchecked)
        direct_complete(COMPLETE_THERE);
    while (window->locked) {
        struct target *target = window->locked;

        window->locked = target->next_locked;
        if (target->lock.overtook) {
            target->next_locked = window->overtaken;
            window->overtaken = target;
        }
        lock_release(target);
    }
    enter_epoch(window, EPOCH_NONE);
    window_poll_if_due(window);
    return ADV_OK;
}

static void flush(adv_window *window, struct target *target, enum completion completion)
{
    operations_await(window, target, completion);
    direct_complete(completion);
    window_poll_if_due(window);
}

adv_result window_flush(adv_window *window, int rank, enum completion completion)
{
    struct target *target;
    const adv_result result = find_locked(window, rank, &target);

    if (likely(result == ADV_OK))
        flush(window, target, completion);
    return result;
}

adv_result window_flush_all(adv_window *window, enum completion completion)
{
    if (unlikely(!(window_epoch(window) & EPOCH_PASSIVE)))
        return refuse_in_epoch(window, "a flush needs a lock");
    flush(window, NULL, completion);
    return ADV_OK;
}

adv_result window_sync(adv_window *window)
{
    window_poll_if_due(window);
    direct_complete(COMPLETE_THERE);
    return ADV_OK;
}
