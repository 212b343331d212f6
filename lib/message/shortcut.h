/*
 * The short way for short messages: no lock, system call, allocation or request. It is inline, so
 * that the native and the MPI calls share it. Include message.h rather than this file.
 */
#pragma once

#include "credit.h"
#include "route.h"

/* Then a receive takes the long way, so that a busy sender cannot keep all other traffic still. */
enum { SHORTCUTS_IN_A_ROW = 256 };

ADV_INLINE struct header header_of(struct envelope envelope)
{
    return (struct header){envelope.scope, label_of(envelope.source, envelope.tag)};
}

ADV_INLINE void status_fill(adv_status *status, uint64_t label, size_t length)
{
    *status = (adv_status){label_source(label), label_tag(label), length, false};
}

/* These two spell credit_cost() out, which leaves a short send one more free register. */
ADV_INLINE bool has_credit(const struct peer *peer, size_t bytes)
{
    return peer->credit - (int64_t)bytes >= CREDIT_PER_MESSAGE;
}

ADV_INLINE void count_eager(struct peer *peer, size_t bytes)
{
    peer->credit -= (int64_t)bytes;
    peer->credit -= CREDIT_PER_MESSAGE;
    peer->eager_sent++;
}

/* It asks before it acts, so nothing has to be kept across a call. */
ADV_INLINE bool message_send_at_once(struct engine *engine, const char *call, int rank,
                                     struct envelope envelope, const struct cursor *data)
{
    if (!gate_try_enter(&engine->gate, call))
        return false;

    struct peer *peer = engine->peers[(unsigned)rank];
    const size_t bytes = data->bytes;
    if (unlikely(!peer || data->layout))
        return false;
    if (likely(peer->open_route == TRANSPORT_SHM)) {
        if (unlikely(!shm_can_send_short(peer->link, bytes) || !has_credit(peer, bytes)))
            return false;
        count_eager(peer, bytes);
        shm_send_short(peer->link, PACKET_EAGER, header_of(envelope), data->base, bytes);
    } else {
        if (unlikely(peer->open_route != TRANSPORT_VERBS ||
                     !verbs_can_send_short(peer->link, bytes) || !has_credit(peer, bytes)))
            return false;
        count_eager(peer, bytes);
        verbs_send_short(peer->link, PACKET_EAGER, header_of(envelope), data->base, bytes);
    }
    gate_leave_alone(&engine->gate);
    return true;
}

ADV_INLINE bool message_try_send(struct engine *engine, int rank, struct envelope envelope,
                                 const struct cursor *data)
{
    struct peer *peer = engine->peers[rank];

    /* Passing the backlog would reorder messages. */
    if (unlikely(!peer || data->layout || data->bytes > peer->eager_max ||
                 !has_credit(peer, data->bytes) || peer_has_backlog(peer) ||
                 !peer_send(peer, PACKET_EAGER, header_of(envelope), data->base, data->bytes)))
        return false;
    count_eager(peer, data->bytes);
    return true;
}

ADV_INLINE bool take_if_awaited(struct peer *peer, enum transport_kind route,
                                const struct packet *packet, struct header pattern,
                                const struct cursor *data, adv_status *status)
{
    if (unlikely(packet->kind != PACKET_EAGER || !header_admits(pattern, packet->header) ||
                 packet->bytes > data->bytes))
        return false;
    copy_payload(data->base, packet->payload, packet->bytes);
    status_fill(status, packet->header.label, packet->bytes);
    peer_release(peer, route, packet);
    credit_earn(peer, packet->bytes);
    return true;
}

/* For a long payload, or one from the adapter. */
bool message_take_next(struct peer *peer, struct header pattern, char *buffer, size_t bytes,
                       adv_status *status);

ADV_INLINE bool message_try_recv(struct engine *engine, int rank, struct envelope envelope,
                                 const struct cursor *data, adv_status *status)
{
    /* With nothing posted and nothing early, the link's next packet is the only candidate. */
    if (unlikely(envelope.source < 0 || engine->matcher.count || data->layout))
        return false;
    struct peer *peer = engine->peers[(unsigned)rank];
    if (unlikely(!peer || peer->received % SHORTCUTS_IN_A_ROW == 0))
        return false;

    if (likely(peer->route == TRANSPORT_SHM)) {
        struct packet packet;
        for (unsigned looks = 0; !shm_peek(peer->link, &packet); looks++) {
            if (unlikely(looks >= engine->direct_looks))
                return false;
        }
        if (likely(packet.bytes <= SLOT_PAYLOAD))
            return take_if_awaited(peer, TRANSPORT_SHM, &packet, header_of(envelope), data, status);
    }

    adv_status found; /* Lets the caller's stay in registers. */
    if (!message_take_next(peer, header_of(envelope), data->base, data->bytes, &found))
        return false;
    *status = found;
    return true;
}

ADV_INLINE void message_send(struct engine *engine, int rank, struct envelope envelope,
                             const struct cursor *data, unsigned flags)
{
    if (!(flags & SEND_SYNCHRONOUS) && likely(message_try_send(engine, rank, envelope, data)))
        return;
    const struct cursor copy = *data; /* Lets the caller's stay in registers. */
    message_send_waiting(engine, rank, envelope, &copy, flags);
}

ADV_INLINE adv_result message_recv(struct engine *engine, int rank, struct envelope envelope,
                                   const struct cursor *data, adv_status *status)
{
    adv_status found;
    adv_result result = ADV_OK;

    if (unlikely(!message_try_recv(engine, rank, envelope, data, &found))) {
        const struct cursor copy = *data;
        adv_status late;
        result = message_recv_waiting(engine, rank, envelope, &copy, &late);
        found = late;
    }
    if (status)
        *status = found;
    return result;
}

ADV_INLINE void message_init(struct message *message, struct engine *engine)
{
    message->request.ops = &message_ops;
    message->request.engine = engine;
    message->request.on_done = NULL;
    message->request.done = true;
    message->signature = 0;
}

ADV_INLINE struct message *message_new(struct engine *engine)
{
    struct message *message = pool_get(&engine->messages);

    message_init(message, engine);
    return message;
}

ADV_INLINE void message_begin(struct message *message, int rank, struct header header,
                              const struct cursor *data)
{
    message->request.done = false;
    message->request.result = ADV_OK;
    message->item.header = header;
    message->rank = rank;
    message->data = *data;
    if (unlikely(data->layout))
        layout_retain(data->layout);
}

ADV_INLINE void message_begin_recv(struct message *message, int rank, struct header pattern,
                                   const struct cursor *data)
{
    message_begin(message, rank, pattern, data);
    message->is_send = false;
    message->stage = STAGE_POSTED;
    message->signature = 0;
}

void message_match_or_post(struct engine *engine, struct message *message);

ADV_INLINE void message_start_recv(struct message *message, int rank, struct envelope envelope,
                                   const struct cursor *data)
{
    struct engine *engine = message->request.engine;

    message_begin_recv(message, rank, header_of(envelope), data);
    if (likely(list_is_empty(&engine->arrivals)))
        match_add(&engine->matcher, &engine->matcher.posted, &message->item);
    else
        message_match_or_post(engine, message);
}
