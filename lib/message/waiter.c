#include "clock.h"
#include "protocol.h"

#include <sched.h>

enum {
    STEPS_PER_CLOCK = 64, /* While spinning. A wait this short is not timed either. */
    SPIN_NS = 30 * 1000,
    YIELD_NS = 2 * 1000 * 1000,
    FIRST_SLEEP_NS = 100 * 1000, /* Short, for the ring that bell_ring() can miss. */
    LONGEST_SLEEP_NS = 50 * 1000 * 1000,
    SWITCH_NS = 2500, /* A yield that takes longer has let something else run. */
    QUICK_YIELDS = 4, /* In a row, and the core counts as ours again. */
    SWITCHES_PER_SLEEP = 16,
    FUTILE_YIELDS = 64,
    HASTY_SLEEPS = 500,
    POLLS_PER_YIELD = 256,
    POLLS_PER_NOTE = 4096,
};

/* A lone application thread stays inside, as the service thread has nothing to add to its work. */
static const char *step_outside(struct engine *engine)
{
    const char *call = gate_call(&engine->gate);

    if (engine->threads)
        engine_leave(engine);
    return call;
}

static void step_inside(struct engine *engine, const char *call)
{
    if (engine->threads)
        engine_enter(engine, call);
}

static void yield(struct engine *engine)
{
    const char *call = step_outside(engine);

    sched_yield();
    step_inside(engine, call);
}

static uint64_t arm_transports(struct engine *engine)
{
    uint64_t longest_ns = LONGEST_SLEEP_NS;

    for (unsigned kind = 0; kind < TRANSPORT_KINDS; kind++) {
        struct transport *transport = engine->transports[kind];
        if (transport)
            longest_ns = min_size(longest_ns, transport->ops->arm(transport));
    }
    return longest_ns;
}

/* The kernel yields only within a control group, and some launchers give each rank its own. The
 * sign of that is many yields in vain, and then a ring from this very core once it is left. */
static void judge_yields(const struct waiter *waiter)
{
    struct engine *engine = waiter->engine;

    if (engine->crowded && waiter->yields >= FUTILE_YIELDS &&
        atomic_load_explicit(&engine->bell->ringer_cpu, memory_order_relaxed) == sched_getcpu())
        engine->hasty_sleeps = HASTY_SLEEPS;
}

/* Arming and sleeping are separate steps, so the caller's condition is checked between them. */
static ADV_COLD void doze(struct waiter *waiter)
{
    struct engine *engine = waiter->engine;

    if (waiter->sleep_ns) {
        service_note_waiting(engine, waiter);
        engine->sleeps++;

        const char *call = step_outside(engine);
        const bool rung = bell_sleep(engine->bell, waiter->sleep_ns);
        step_inside(engine, call);
        if (rung)
            judge_yields(waiter);
        waiter->sleep_ns = rung ? 0 : min_size(2 * waiter->sleep_ns, arm_transports(engine));
        return;
    }
    bell_arm(engine->bell);
    waiter->has_dozed = true;
    waiter->sleep_ns = min_size(FIRST_SLEEP_NS, arm_transports(engine));
}

void waiter_finish(struct waiter *waiter)
{
    struct engine *engine = waiter->engine;

    engine->waiting_ns += waiter->until_ns - waiter->since_ns;
    if (waiter->has_dozed) {
        engine->waiting_ns += clock_ns() - waiter->until_ns;
        engine->hasty_sleeps -= engine->hasty_sleeps > 0;
        bell_disarm(engine->bell);
        service_note_running(engine);
    }
    waiter->since_ns = waiter->sleep_ns = 0;
    waiter->yields = 0;
    waiter->has_dozed = false;
}

/* Ranks that are not bound, or two jobs, can share a core on a host that is not crowded. */
static void yield_and_learn(struct waiter *waiter)
{
    struct engine *engine = waiter->engine;

    waiter->yields++;
    yield(engine);
    if (engine->crowded)
        return;
    const uint64_t before_ns = waiter->until_ns;
    waiter->until_ns = clock_ns();
    if (waiter->until_ns - before_ns <= SWITCH_NS) {
        engine->yield_first -= engine->yield_first > 0;
        return;
    }
    engine->yield_first = QUICK_YIELDS;
    /* The kernel looks for an idle core when it wakes a thread, but not when one yields. */
    if (++engine->switches % SWITCHES_PER_SLEEP == 0 && engine->shm->own->identity.cpu < 0)
        engine->hasty_sleeps = 1;
}

static ADV_NOINLINE void linger(struct waiter *waiter, bool must_yield)
{
    waiter->until_ns = clock_ns();
    if (!waiter->since_ns)
        waiter->since_ns = waiter->until_ns;

    const uint64_t waited_ns = waiter->until_ns - waiter->since_ns;
    waiter->is_past_spinning = waited_ns >= SPIN_NS;
    if (waited_ns >= YIELD_NS || waiter->has_dozed ||
        (waiter->engine->hasty_sleeps && (waiter->yields > 0 || !waiter->engine->crowded)))
        doze(waiter);
    else if (must_yield || waiter->is_past_spinning || waiter->engine->yield_first)
        yield_and_learn(waiter);
}

void waiter_step(struct waiter *waiter)
{
    struct engine *engine = waiter->engine;
    const bool is_wanted = atomic_load_explicit(&engine->gate.queued, memory_order_relaxed);

    atomic_store_explicit(engine->is_waiting, true, memory_order_relaxed);
    if (unlikely(is_wanted))
        yield(engine);
    if (engine_progress(engine)) {
        waiter_restart(waiter);
        return;
    }

    const bool must_yield = engine->crowded && !waiter->awaits_other_core;
    if (must_yield && waiter->idle_steps++ == 0)
        yield(engine); /* Mostly once is enough, and needs no clock. */
    else if (must_yield || (waiter->since_ns && waiter->is_past_spinning) || waiter->has_dozed ||
             ++waiter->idle_steps % STEPS_PER_CLOCK == 0)
        linger(waiter, must_yield);
    else
        cpu_relax();
}

void engine_poll(struct engine *engine)
{
    if (engine_progress(engine)) {
        engine->idle_polls = 0;
        return;
    }
    engine->idle_polls++;
    if (engine->idle_polls % POLLS_PER_NOTE == 0)
        service_note_polling(engine, engine->idle_polls == POLLS_PER_NOTE);
    if (engine->crowded || engine->idle_polls % POLLS_PER_YIELD == 0 ||
        atomic_load_explicit(&engine->gate.queued, memory_order_relaxed))
        yield(engine);
}
