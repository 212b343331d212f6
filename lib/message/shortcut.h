/*
 * The short way for short messages: no lock, system call, allocation or request. It is inline, so
 * that the native and the MPI calls share it. Include message.h rather than this file.
 */
#pragma once

#include "credit.h"
#include "route.h"

ADV_INLINE struct header header_of(struct envelope envelope)
{
    return (struct header){envelope.scope, label_of(envelope.source, envelope.tag)};
}

ADV_INLINE void status_fill(adv_status *status, uint64_t label, size_t length)
{
    *status = (adv_status){label_source(label), label_tag(label), length, false};
}

ADV_INLINE void copy_payload(char *to, const char *from, size_t bytes)
{
    if (likely(bytes <= COPY_SHORT_MAX))
        copy_short(to, from, bytes);
    else
        memcpy(to, from, bytes);
}

ADV_INLINE bool send_if_short(struct engine *engine, int rank, struct envelope envelope,
                              const struct cursor *data, bool is_reply)
{
    struct peer *peer = engine->peers[rank];
    const size_t bytes = data->bytes;

    /* Passing the backlog would reorder messages. */
    if (unlikely(!peer || data->layout || bytes > peer->eager_max ||
                 credit_cost(bytes) > peer->credit || peer_has_backlog(peer)))
        return false;
    if (unlikely(!peer_send(peer, PACKET_EAGER, is_reply, header_of(envelope), data->base, bytes)))
        return false;
    peer->credit -= credit_cost(bytes);
    peer->eager_sent++;
    return true;
}

ADV_INLINE bool message_try_send(struct engine *engine, int rank, struct envelope envelope,
                                 const struct cursor *data)
{
    return send_if_short(engine, rank, envelope, data, false);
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

ADV_INLINE bool message_try_recv(struct engine *engine, int rank, struct envelope envelope,
                                 const struct cursor *data, adv_status *status)
{
    /* With nothing posted and nothing early, the link's next packet is the only candidate. */
    if (unlikely(rank < 0 || engine->matcher.count || data->layout || !engine->peers[rank]))
        return false;

    struct peer *peer = engine->peers[rank];
    if (peer->route == TRANSPORT_VERBS) {
        struct packet packet;
        return verbs_peek(peer->link, &packet) &&
               take_if_awaited(peer, TRANSPORT_VERBS, &packet, header_of(envelope), data, status);
    }

    struct packet packet;
    for (unsigned looks = 0; !shm_peek(peer->link, &packet); looks++)
        if (looks >= engine->direct_looks)
            return false;
    return take_if_awaited(peer, TRANSPORT_SHM, &packet, header_of(envelope), data, status);
}

ADV_INLINE void message_send(struct engine *engine, int rank, struct envelope envelope,
                             const struct cursor *data, unsigned flags)
{
    /* With a receive posted, this is more likely half of an exchange than a reply. */
    if (!(flags & SEND_SYNCHRONOUS) &&
        likely(send_if_short(engine, rank, envelope, data, !engine->matcher.count)))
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
