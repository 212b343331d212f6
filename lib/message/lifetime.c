#include "lifetime.h"
#include "bootstrap.h"
#include "clock.h"
#include "protocol.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* About a microsecond: as long as a reply from the other end of a host takes. */
enum { DIRECT_LOOKS = 1024 };

/* Which ranks share the host is known only after the fence, so the adapter is opened in case. */
static adv_result open_verbs(struct engine *engine, struct transport **verbs)
{
    if (engine->settings.transport == CHOOSE_SHM ||
        (engine->size == 1 && engine->settings.transport == CHOOSE_AUTO))
        return ADV_OK;

    const adv_result result =
        verbs_open(engine->directory, engine->service.loop, &engine->settings, verbs);
    if (result != ADV_OK)
        *verbs = NULL;
    if (result != ADV_ERR_DEVICE)
        return result;
    engine->no_verbs = strdup(error_text());
    return ADV_OK;
}

static adv_result unreachable(const struct engine *engine)
{
    if (engine->settings.transport == CHOOSE_SHM)
        return error_set(ADV_ERR_DEVICE,
                         "%d of the job's %d ranks are on other hosts, which ADVERB_TRANSPORT=shm "
                         "cannot reach; unset it",
                         engine->size - engine->host_size, engine->size);
    return error_set(ADV_ERR_DEVICE,
                     "%s an RDMA adapter, but there is none to use (%s). Without RDMA hardware, "
                     "set up soft-RoCE as root on every host: modprobe rdma_rxe; rdma link add "
                     "rxe0 type rxe netdev eth0",
                     engine->host_size < engine->size ? "ranks on other hosts need"
                                                      : "ADVERB_TRANSPORT=verbs needs",
                     engine->no_verbs);
}

static adv_result start_verbs_if_needed(struct engine *engine)
{
    struct transport *verbs = engine->transports[TRANSPORT_VERBS];

    if (engine->host_size < engine->size || engine->settings.transport == CHOOSE_VERBS)
        return verbs ? verbs_start(verbs, engine->bell) : unreachable(engine);
    if (verbs)
        verbs->ops->close(verbs);
    engine->transports[TRANSPORT_VERBS] = NULL;
    return ADV_OK;
}

static adv_result join_job(struct engine *engine)
{
    struct directory *directory = engine->directory;
    adv_result result = shm_meet(directory, &engine->shm);

    engine->transports[TRANSPORT_SHM] = &engine->shm->transport;
    if (result == ADV_OK)
        result = open_verbs(engine, &engine->transports[TRANSPORT_VERBS]);
    if (result == ADV_OK)
        result = directory->ops->fence(directory);
    /* Watching comes first: joining waits for other ranks, which may die. */
    if (result == ADV_OK)
        result = bootstrap_watch(directory, &engine->service.source);
    if (result == ADV_OK)
        result = shm_join(engine->shm);
    if (result != ADV_OK)
        return result;

    engine->bell = &engine->shm->own->bell;
    engine->is_waiting = &engine->shm->own->is_waiting;
    engine->host_size = engine->shm->segment.roster->count;
    engine->crowded = engine->shm->segment.roster->crowded;
    engine->direct_looks = engine->crowded ? 0 : DIRECT_LOOKS;
    return start_verbs_if_needed(engine);
}

adv_result engine_open(struct engine *engine, const adv_options *options)
{
    struct loop *loop = NULL;

    memset(engine, 0, sizeof *engine);
    engine->started_ns = clock_ns();
    engine->threads = options->threads;
    gate_init(&engine->gate, options->threads);
    matcher_init(&engine->matcher);
    pool_init(&engine->messages, sizeof(struct message));
    list_init(&engine->busy_peers);
    list_init(&engine->tasks);
    list_init(&engine->contacted);
    list_init(&engine->arrivals);

    adv_result result = settings_read(&engine->settings, environ);
    if (result == ADV_OK)
        result = loop_open(&loop);
    service_open(engine, loop);
    if (result == ADV_OK)
        result = bootstrap_open(options, loop, &engine->settings, &engine->directory);
    if (result != ADV_OK)
        return result;

    engine->rank = engine->directory->rank;
    engine->size = engine->directory->size;
    engine->peers = must_calloc((size_t)engine->size, sizeof(struct peer *));
    credit_open(engine);
    return join_job(engine);
}

static void describe_leaving(const void *subject, char *text, size_t capacity)
{
    (void)subject;
    snprintf(text, capacity, "for the other ranks to finalize");
}

void engine_quiesce(struct engine *engine)
{
    struct waiter waiter = waiter_begin(engine, describe_leaving, NULL);

    while (!list_is_empty(&engine->busy_peers) || !engine_is_idle(engine))
        waiter_step(&waiter);
    bootstrap_leave(engine->directory, engine->bell);
    while (!bootstrap_all_left(engine->directory))
        waiter_step(&waiter);
    waiter_end(&waiter);
    while (engine_progress(engine))
        continue;
}

void engine_close(struct engine *engine, const char *call)
{
    struct loop *loop = engine->service.loop;

    if (loop)
        loop_timer_stop(loop, &engine->service.timer);
    receive_close(engine, call);
    list_for_each (node, &engine->contacted)
        peer_destroy(container_of(node, struct peer, node));
    if (engine->transports[TRANSPORT_VERBS])
        engine->transports[TRANSPORT_VERBS]->ops->close(engine->transports[TRANSPORT_VERBS]);
    if (engine->directory)
        bootstrap_close(engine->directory);
    if (engine->shm)
        engine->shm->transport.ops->close(&engine->shm->transport);
    if (loop)
        loop_close(loop);
    map_free_all(&engine->registered);
    matcher_destroy(&engine->matcher);
    pool_destroy(&engine->messages);
    free(engine->peers);
    free(engine->no_verbs);
}
