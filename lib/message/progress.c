/* One round of progress: packets that have arrived, packets that waited for room, and tasks. */
#include "protocol.h"

/* Bounds a round, so that a flood on one link delays nothing else for long. */
enum { PACKETS_PER_ROUND = 128, PACKETS_PER_BURST = 64 };

static ADV_NOINLINE void handle_other(struct engine *engine, struct peer *peer,
                                      const struct packet *packet)
{
    switch (packet->kind) {
    case PACKET_INVITE:
        rendezvous_on_invite(packet);
        break;
    case PACKET_DATA:
        stream_on_data(packet);
        break;
    case PACKET_WRITTEN:
    case PACKET_RECEIVED:
        rendezvous_finish(message_named(packet->header.scope));
        break;
    case PACKET_CANCEL:
        receive_on_cancel(peer, packet);
        break;
    case PACKET_CANCELLED:
        send_on_cancelled(packet);
        break;
    case PACKET_CREDIT:
        credit_on_credit(peer, packet);
        break;
    case PACKET_ASK_CREDIT:
        credit_on_ask(peer, packet);
        break;
    default:
        if (!engine->handlers[packet->kind])
            job_fail(engine->directory, "rank %d accessed a window that does not exist here",
                     peer->link->rank);
        engine->handlers[packet->kind]->receive(engine->handlers[packet->kind], peer, packet);
    }
}

/* Returns whether to go on. After the last posted receive, the next message is better left in its
 * ring, where the next receive takes it with one copy less. And in an exchange, each piece that is
 * read should be answered with one. */
ADV_INLINE bool handle(struct engine *engine, enum transport_kind route,
                       const struct packet *packet)
{
    struct peer *peer = packet->link->peer;
    bool go_on = true;

    if (unlikely(!peer))
        peer = engine_contact(engine, packet->link->rank);
    if (likely(packet->kind <= PACKET_ANNOUNCE)) {
        go_on = !receive_on_notice(peer, packet) || !match_side_is_empty(&engine->matcher.posted);
    } else {
        handle_other(engine, peer, packet);
        if (packet->kind == PACKET_RECEIVED)
            go_on = !match_side_is_empty(&engine->matcher.posted);
        else if (packet->kind == PACKET_DATA)
            go_on = list_is_empty(&peer->streams);
    }
    peer_release(peer, route, packet);
    return go_on;
}

/* Takes more short messages from a link that has just had one, which is cheaper than polling. */
ADV_INLINE bool handle_burst(struct engine *engine, struct link *link, size_t *count)
{
    struct packet packet;
    size_t fetched = 0;

    ++*count;
    for (size_t taken = 0; taken < PACKETS_PER_BURST; taken++, ++*count) {
        if (!shm_peek(link, &packet) || packet.kind >= PACKET_ANNOUNCE)
            break;
        shm_read_ahead(link, taken, engine->matcher.count, &fetched);
        if (!handle(engine, TRANSPORT_SHM, &packet))
            return false;
    }
    return true;
}

ADV_INLINE bool poll_shm(struct engine *engine)
{
    struct transport *transport = engine->transports[TRANSPORT_SHM];
    const uint64_t events = transport->events;
    struct packet packet;
    size_t count = 0;

    while (count < PACKETS_PER_ROUND && shm_poll(transport, &packet))
        if (!handle(engine, TRANSPORT_SHM, &packet) || !handle_burst(engine, packet.link, &count))
            return true;
    return count || transport->events != events;
}

static ADV_NOINLINE bool poll_verbs(struct engine *engine)
{
    struct transport *transport = engine->transports[TRANSPORT_VERBS];
    const uint64_t events = transport->events;
    struct packet packet;
    unsigned count = 0;

    for (; count < PACKETS_PER_ROUND && transport->ops->poll(transport, &packet); count++)
        if (!handle(engine, TRANSPORT_VERBS, &packet))
            return true;
    return count || transport->events != events;
}

static ADV_NOINLINE bool run_tasks(struct engine *engine)
{
    struct list done;
    bool moved = false;

    /* By way of a second list, since a task may remove any other. */
    list_init(&done);
    while (!list_is_empty(&engine->tasks)) {
        struct task *task = container_of(engine->tasks.next, struct task, node);
        list_remove(&task->node);
        list_append(&done, &task->node);
        moved |= task->advance(task);
    }
    list_append(&done, &engine->tasks);
    list_remove(&done);
    return moved;
}

__attribute__((flatten)) bool progress_round(struct engine *engine)
{
    bool moved = poll_shm(engine);

    if (engine->transports[TRANSPORT_VERBS])
        moved |= poll_verbs(engine);
    if (unlikely(!list_is_empty(&engine->busy_peers)))
        moved |= backlog_flush(engine);
    if (unlikely(!list_is_empty(&engine->tasks)))
        moved |= run_tasks(engine);
    if (unlikely(engine->threads) && moved)
        bell_ring(engine->bell); /* It may have been what a sleeping thread waits for. */
    return moved;
}

bool engine_progress(struct engine *engine)
{
    const uint64_t rounds = atomic_load_explicit(&engine->rounds, memory_order_relaxed);

    atomic_store_explicit(&engine->rounds, rounds + 1, memory_order_relaxed);
    return progress_round(engine);
}

void engine_set_handler(struct engine *engine, enum packet_kind kind, struct handler *handler)
{
    engine->handlers[kind] = handler;
}

void engine_add_task(struct engine *engine, struct task *task)
{
    list_append(&engine->tasks, &task->node);
}

void engine_remove_task(struct task *task)
{
    list_remove(&task->node);
}
