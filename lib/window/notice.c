/* A context's share in windows: their packets, and the work that they do in the background. */
#include "command.h"

#include <stdlib.h>

void window_send(const adv_window *window, int rank, unsigned kind, uint32_t number,
                 const void *payload, size_t bytes)
{
    struct engine *engine = window->engine;
    const adv_group *group = window->group;
    const struct header header = {group->scope, (uint64_t)number << 32 | (uint32_t)group->rank};

    peer_send_packet(engine_peer(engine, group_job_rank(group, rank)), (enum packet_kind)kind,
                     header, payload, bytes, NULL, 0, 0);
}

static void take_notice(adv_window *window, int rank, enum notice notice, const char *payload)
{
    uint64_t value;

    memcpy(&value, payload, sizeof value);
    switch (notice) {
    case NOTICE_POST:
        window_target(window, rank)->posts++;
        break;
    case NOTICE_COMPLETE:
        window_target(window, rank)->completions++;
        break;
    case NOTICE_LOCK:
        lock_take_request(window, rank, (enum lock_mode)value);
        break;
    case NOTICE_UNLOCK:
        lock_take_release(window, (enum lock_mode)value);
        break;
    case NOTICE_GRANT:
        window_target(window, rank)->lock.stage = LOCK_HELD;
        window_target(window, rank)->lock.overtook = value;
        break;
    case NOTICE_QUESTION:
        area_take_question(window, rank, value);
        break;
    case NOTICE_ANSWER:
        area_take_answer(window_target(window, rank), payload);
        break;
    case NOTICE_FORGET:
        window_target(window, rank)->known.count = 0;
        window_notify(window, rank, NOTICE_FORGOTTEN, 0);
        break;
    case NOTICE_FORGOTTEN:
        window->forgetting--;
        break;
    }
}

static void take_packet(struct handler *handler, struct peer *peer, const struct packet *packet)
{
    const struct windows *windows = container_of(handler, struct windows, handler);
    struct map_node *id =
        map_find(&windows->by_scope, (struct map_key){.low = packet->header.scope});
    const int rank = (int)(uint32_t)packet->header.label;
    const uint32_t number = (uint32_t)(packet->header.label >> 32);

    (void)peer;
    if (!id)
        return; /* Nobody waits for an unlock or a revoked batch, so they can outlive the window. */

    adv_window *window = container_of(id, adv_window, id);
    if (packet->kind == PACKET_BATCH)
        batch_serve(window, rank, number, packet);
    else if (packet->kind == PACKET_BATCH_REPLY)
        batch_take_reply(window_target(window, rank), number, packet->payload);
    else
        take_notice(window, rank, (enum notice)number, packet->payload);
}

static bool advance(struct task *task)
{
    struct windows *windows = container_of(task, struct windows, task);
    const bool moved = batches_advance(windows);
    const bool granted = locks_advance(windows);

    if (list_is_empty(&windows->batching) && list_is_empty(&windows->proxying)) {
        engine_remove_task(task);
        windows->task_runs = false;
    }
    return moved || granted;
}

void windows_activate(struct windows *windows)
{
    if (!windows->task_runs)
        engine_add_task(windows->engine, &windows->task);
    windows->task_runs = true;
}

struct windows *windows_of(struct engine *engine)
{
    if (engine->windows)
        return engine->windows;

    struct windows *windows = must_alloc(sizeof *windows);
    *windows = (struct windows){.engine = engine,
                                .handler = {take_packet},
                                .task = {.advance = advance},
                                .inbox = must_alloc(BATCH_BYTES),
                                .reply = must_alloc(BATCH_BYTES),
                                .scratch = must_alloc(GUARDED_MAX)};
    list_init(&windows->batching);
    list_init(&windows->proxying);
    pool_init(&windows->batches, batch_bytes());
    pool_init(&windows->moves, move_bytes());
    pool_init(&windows->requests, sizeof(struct access_request));
    pool_init(&windows->remote_attempts, lock_attempt_bytes());
    for (unsigned kind = PACKET_BATCH; kind <= PACKET_NOTICE; kind++)
        engine_set_handler(engine, (enum packet_kind)kind, &windows->handler);
    engine->windows = windows;
    return windows;
}

void windows_close(struct engine *engine)
{
    struct windows *windows = engine->windows;

    if (!windows)
        return;
    for (struct map_node *id = map_next(&windows->by_scope, NULL), *next; id; id = next) {
        next = map_next(&windows->by_scope, id);
        window_destroy(container_of(id, adv_window, id));
    }
    if (windows->task_runs)
        engine_remove_task(&windows->task);
    while (windows->idle_staging_count)
        engine_free(engine, windows->idle_staging[--windows->idle_staging_count]);
    map_destroy(&windows->by_scope);
    pool_destroy(&windows->batches);
    pool_destroy(&windows->moves);
    pool_destroy(&windows->requests);
    pool_destroy(&windows->remote_attempts);
    free(windows->inbox);
    free(windows->reply);
    free(windows->scratch);
    free(windows);
    engine->windows = NULL;
}
