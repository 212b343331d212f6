/* What the service thread does with the engine: it moves traffic while the application computes,
 * and reads what the application waits for. */
#include "bootstrap.h"
#include "clock.h"
#include "protocol.h"
#include "thread.h"

#include <stdio.h>

enum {
    TICK_NS = 1000 * 1000,
    SLOWEST_TICK_NS = 16 * TICK_NS, /* While the application does the work itself, or none comes. */
    LINGER_NS = 50 * 1000,          /* After some work, as more tends to follow. */
    POLLING_LAPSE_NS = 2000 * 1000 * 1000,
};

static bool has_pressing_work(const struct engine *engine)
{
    return engine->service.is_serving || !list_is_empty(&engine->busy_peers);
}

static bool has_work(const struct engine *engine)
{
    return has_pressing_work(engine) || engine->service.announced;
}

/* Stops as soon as the application wants the engine, or other callbacks have waited a tick. */
static bool work(struct engine *engine)
{
    const uint64_t start = clock_ns();
    uint64_t until = start;
    uint64_t now;

    do {
        const bool moved = progress_round(engine);
        now = clock_ns();
        if (moved) {
            until = now + LINGER_NS;
            service_note_running(engine); /* A sleeping thread's counts are out of date. */
        }
    } while (now < until && now < start + TICK_NS && !gate_call(&engine->gate) &&
             !atomic_load_explicit(&engine->gate.queued, memory_order_relaxed));
    return now < until;
}

static void tick(struct loop_timer *timer)
{
    struct engine *engine = container_of(timer, struct engine, service.timer);
    struct service *service = &engine->service;
    const uint64_t rounds = atomic_load_explicit(&engine->rounds, memory_order_relaxed);
    const bool application_works = rounds != service->rounds_seen;

    service->rounds_seen = rounds;
    if (application_works || !gate_try_borrow(&engine->gate)) {
        /* Others may be waiting for a rank that serves windows, unless it is asleep in here. */
        const bool is_awaited = service->is_serving && !engine->bell->armed;
        service->tick_ns =
            min_size(2 * service->tick_ns, is_awaited ? 2 * TICK_NS : SLOWEST_TICK_NS);
        loop_timer_start(service->loop, timer, service->tick_ns);
        return;
    }
    engine->is_borrowed = true;
    const bool more = has_work(engine) && work(engine);
    engine->is_borrowed = false;
    /* A receive may be long in coming, and each tick interrupts the application. */
    service->tick_ns = more || has_pressing_work(engine)
                           ? TICK_NS
                           : min_size(2 * service->tick_ns, SLOWEST_TICK_NS);
    service->is_ticking = has_work(engine);
    if (service->is_ticking)
        loop_timer_start(service->loop, timer, more ? 0 : service->tick_ns);
    gate_return(&engine->gate);
}

void service_wanted(struct engine *engine)
{
    if (engine->service.is_ticking)
        return;
    engine->service.is_ticking = true;
    engine->service.tick_ns = TICK_NS;
    loop_timer_start(engine->service.loop, &engine->service.timer, TICK_NS);
}

void engine_serve(struct engine *engine, int change)
{
    engine->service.requests += change;
    engine->service.is_serving = engine->service.requests > 0;
    if (engine->service.is_serving)
        service_wanted(engine);
}

/* Any thread that is not the library's might still send. */
static bool is_only_application_thread(const struct engine *engine)
{
    const struct transport *verbs = engine->transports[TRANSPORT_VERBS];
    const int ours =
        1 + bootstrap_thread_count(engine->directory) + (verbs ? verbs_thread_count(verbs) : 0);

    return process_thread_count() == ours + 1;
}

static void begin_note(struct engine *engine, const struct waiter *waiter)
{
    struct activity *activity = &engine->service.activity;
    char subject[ACTIVITY_TEXT_MAX - 64] = "in a polling loop";

    if (waiter)
        waiter->describe(waiter->subject, subject, sizeof subject);
    snprintf(activity->text, sizeof activity->text, "%.62s %s", gate_call(&engine->gate), subject);
    activity->waiting = true;
    activity->epoch++;
    activity->sent = activity->received = 0;
    list_for_each (node, &engine->contacted) {
        const struct peer *peer = container_of(node, struct peer, node);
        activity->sent += peer->eager_sent + peer->others_sent;
        activity->received += peer->received;
    }
    engine->service.is_polling = !waiter;
    engine->service.since_ns = waiter ? waiter->since_ns : clock_ns();
}

void service_note_waiting(struct engine *engine, const struct waiter *waiter)
{
    struct service *service = &engine->service;
    const bool stuck =
        engine_is_idle(engine) && (!engine->threads || is_only_application_thread(engine));

    pthread_mutex_lock(&service->lock);
    if (!service->activity.waiting || service->is_polling || stuck != service->activity.stuck)
        begin_note(engine, waiter);
    service->activity.stuck = stuck;
    service->activity.looks++;
    pthread_mutex_unlock(&service->lock);
}

void service_note_polling(struct engine *engine, bool is_first)
{
    struct service *service = &engine->service;

    pthread_mutex_lock(&service->lock);
    if (!service->activity.waiting || (service->is_polling && is_first))
        begin_note(engine, NULL);
    service->noted_ns = clock_ns();
    pthread_mutex_unlock(&service->lock);
}

void service_note_running(struct engine *engine)
{
    struct service *service = &engine->service;

    pthread_mutex_lock(&service->lock);
    service->activity.waiting = service->activity.stuck = false;
    service->activity.epoch++;
    pthread_mutex_unlock(&service->lock);
}

static void read_activity(struct activity_source *source, struct activity *activity)
{
    struct service *service = container_of(source, struct service, source);

    pthread_mutex_lock(&service->lock);
    const uint64_t now = clock_ns();
    /* Nothing marks the end of a polling loop. */
    if (service->is_polling && now - service->noted_ns > POLLING_LAPSE_NS)
        service->activity.waiting = false;
    *activity = service->activity;
    activity->waited_ns = activity->waiting ? now - service->since_ns : 0;
    pthread_mutex_unlock(&service->lock);
}

void service_open(struct engine *engine, struct loop *loop)
{
    engine->service = (struct service){
        .loop = loop,
        .timer.fire = tick,
        .tick_ns = TICK_NS,
        .source.read = read_activity,
        .lock = PTHREAD_MUTEX_INITIALIZER,
    };
}
