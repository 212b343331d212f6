/*
 * The lock on a member's part. It lies in the control block, where neighbours work it with CPU
 * atomics; the owner works it on behalf of members on other hosts, who just wait for a grant.
 *
 * `holders` gives the exclusion: it counts readers and has a bit for a writer. A reader counts
 * itself in first, which keeps further writers out, and then waits for the present one to leave.
 * Tickets give the fairness: once anyone queues, everyone does.
 *
 * All operations are sequentially consistent: a watcher sets its bit and then looks at the lock,
 * and whoever changes the lock then looks at the bits, so one of them sees the other.
 */
#include "window_inside.h"

static const uint32_t WRITER = UINT32_C(1) << 31;

/* Another host's attempt on this rank's lock. */
struct remote_attempt {
    struct list node;
    struct lock_attempt attempt;
    int rank;
};

size_t lock_attempt_bytes(void)
{
    return sizeof(struct remote_attempt);
}

static uint64_t watcher_bit(int job_rank)
{
    return UINT64_C(1) << job_rank % 64;
}

static ADV_NOINLINE void wake_watchers(const adv_window *window, struct fair_lock *lock)
{
    const uint64_t watchers = atomic_exchange_explicit(&lock->watchers, 0, memory_order_seq_cst);

    for (int i = 0; i < window->neighbour_count; i++) {
        const int job_rank = group_job_rank(window->group, window->neighbours[i].rank);

        if (watchers & watcher_bit(job_rank))
            bell_ring(engine_bell(window->engine, job_rank));
    }
}

static uint32_t look(const _Atomic uint32_t *word)
{
    return atomic_load_explicit(word, memory_order_seq_cst);
}

static uint32_t add(_Atomic uint32_t *word, uint32_t amount)
{
    return atomic_fetch_add_explicit(word, amount, memory_order_seq_cst);
}

/* Changes a word in a way that may let a watcher go on. */
static void add_and_wake(const adv_window *window, struct fair_lock *lock, _Atomic uint32_t *word,
                         uint32_t amount)
{
    add(word, amount);
    if (unlikely(atomic_load_explicit(&lock->watchers, memory_order_seq_cst)))
        wake_watchers(window, lock);
}

/* Gets as far in as a rank whose turn it is can. False if that is nowhere. */
static bool enter(struct fair_lock *lock, struct lock_attempt *attempt)
{
    uint32_t nobody = 0;

    if (attempt->mode != LOCK_EXCLUSIVE) {
        attempt->stage = add(&lock->holders, 1) & WRITER ? LOCK_COUNTED : LOCK_HELD;
        return true;
    }
    if (look(&lock->holders) ||
        !atomic_compare_exchange_strong_explicit(&lock->holders, &nobody, WRITER,
                                                 memory_order_seq_cst, memory_order_seq_cst))
        return false;
    attempt->stage = LOCK_HELD;
    return true;
}

static void begin(struct fair_lock *lock, struct lock_attempt *attempt)
{
    const bool others_queue = look(&lock->serving) != look(&lock->next_ticket);

    attempt->overtook = others_queue && attempt->mode == LOCK_OVERTAKING;
    if ((!others_queue || attempt->overtook) && enter(lock, attempt))
        return;
    attempt->ticket = add(&lock->next_ticket, 1);
    attempt->stage = LOCK_QUEUED;
}

/* Returns whether the lock is held. If not, this rank's bell rings when it is worth
 * trying again. */
static bool retry(const adv_window *window, struct fair_lock *lock, struct lock_attempt *attempt)
{
    const uint64_t bit = watcher_bit(window->engine->rank);

    if (attempt->stage == LOCK_HELD)
        return true;
    if (!(atomic_load_explicit(&lock->watchers, memory_order_seq_cst) & bit))
        atomic_fetch_or_explicit(&lock->watchers, bit, memory_order_seq_cst);
    if (attempt->stage == LOCK_QUEUED && look(&lock->serving) == attempt->ticket &&
        enter(lock, attempt))
        add_and_wake(window, lock, &lock->serving, 1);
    if (attempt->stage == LOCK_COUNTED && !(look(&lock->holders) & WRITER))
        attempt->stage = LOCK_HELD;
    return attempt->stage == LOCK_HELD;
}

static void leave(const adv_window *window, struct fair_lock *lock, enum lock_mode mode)
{
    add_and_wake(window, lock, &lock->holders, mode == LOCK_EXCLUSIVE ? -WRITER : -UINT32_C(1));
}

static ADV_NOINLINE void await_lock(struct target *target)
{
    struct lock_attempt *attempt = &target->lock;
    const struct awaited awaited = {target->window,
                                    attempt->mode == LOCK_EXCLUSIVE ? "an exclusive lock on"
                                                                    : "a shared lock on",
                                    target->rank};
    struct waiter waiter = awaiting(&awaited);

    while (target->control ? !retry(target->window, &target->control->lock, attempt)
                           : attempt->stage != LOCK_HELD)
        waiter_step(&waiter);
    waiter_end(&waiter);
}

void lock_acquire(struct target *target)
{
    struct lock_attempt *attempt = &target->lock;

    if (attempt->mode == LOCK_ASSUMED)
        return;
    if (attempt->stage == LOCK_WANTED && target->control) {
        begin(&target->control->lock, attempt);
    } else if (attempt->stage == LOCK_WANTED) {
        attempt->stage = LOCK_QUEUED;
        window_notify(target->window, target->rank, NOTICE_LOCK, attempt->mode);
    }
    if (attempt->stage != LOCK_HELD)
        await_lock(target);
}

void lock_release(struct target *target)
{
    const enum lock_mode mode = target->lock.mode;

    target->lock = (struct lock_attempt){.mode = LOCK_NONE};
    if (mode == LOCK_ASSUMED)
        direct_complete(COMPLETE_THERE);
    else if (target->control)
        leave(target->window, &target->control->lock, mode);
    else
        window_notify(target->window, target->rank, NOTICE_UNLOCK, mode);
}

/* Grants a remote attempt, or files it under what it waits for. */
static void settle(adv_window *window, struct remote_attempt *remote)
{
    struct windows *windows = window->engine->windows;

    if (remote->attempt.stage == LOCK_HELD) {
        window_notify(window, remote->rank, NOTICE_GRANT, remote->attempt.overtook);
        pool_put(&windows->remote_attempts, remote);
        return;
    }
    list_append(remote->attempt.stage == LOCK_QUEUED ? &window->remote_queue
                                                     : &window->remote_counted,
                &remote->node);
    if (list_is_empty(&window->proxying))
        list_append(&windows->proxying, &window->proxying);
    windows_activate(windows);
}

void lock_take_request(adv_window *window, int rank, enum lock_mode mode)
{
    struct remote_attempt *remote = pool_get(&window->engine->windows->remote_attempts);

    *remote = (struct remote_attempt){.attempt = {.mode = mode}, .rank = rank};
    begin(&window->control->lock, &remote->attempt);
    settle(window, remote);
}

void lock_take_release(adv_window *window, enum lock_mode mode)
{
    leave(window, &window->control->lock, mode);
}

/* Where the first attempt of a list cannot go on, none can. */
static bool advance_list(adv_window *window, struct list *attempts)
{
    bool moved = false;

    while (!list_is_empty(attempts)) {
        struct remote_attempt *remote = container_of(attempts->next, struct remote_attempt, node);
        const enum lock_stage stage = remote->attempt.stage;

        retry(window, &window->control->lock, &remote->attempt);
        if (remote->attempt.stage == stage)
            break;
        list_remove(&remote->node);
        settle(window, remote);
        moved = true;
    }
    return moved;
}

bool locks_advance(struct windows *windows)
{
    bool moved = false;

    list_for_each (node, &windows->proxying) {
        adv_window *window = container_of(node, adv_window, proxying);

        moved |= advance_list(window, &window->remote_queue);
        moved |= advance_list(window, &window->remote_counted);
        if (list_is_empty(&window->remote_queue) && list_is_empty(&window->remote_counted)) {
            list_remove(node);
            list_init(node);
        }
    }
    return moved;
}
