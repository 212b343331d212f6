/* The sender's side of a message up to its first packet. */
#include "protocol.h"

static bool send_eager(struct message *message, struct peer *peer, size_t prefix_bytes)
{
    const bool waits = message->flags & SEND_SYNCHRONOUS;
    const struct prefix prefix = {message->signature, waits ? message_name(message) : 0};
    const size_t bytes = message->data.bytes;

    if (!peer_try_packet(peer, prefix_bytes ? PACKET_EAGER_PREFIXED : PACKET_EAGER,
                         message->item.header, &prefix, prefix_bytes, &message->data, 0, bytes))
        return false;
    count_eager(peer, bytes);
    message->stage = STAGE_ANNOUNCED;
    if (!waits)
        message_finish(message);
    return true;
}

/* Beyond one piece, a handshake pays if packing can overlap unpacking, or the peer maps
 * the data. */
static bool is_quicker_announced(const struct peer *peer, const struct cursor *data)
{
    return data->bytes > peer->eager_max &&
           (data->layout || engine_share(peer->engine, data->base, data->bytes));
}

/* The protocol is chosen only now, when it is known how much credit there is. */
static bool push_first_packet(struct parcel *parcel, struct peer *peer)
{
    struct message *message = container_of(parcel, struct message, parcel);
    const size_t prefix_bytes =
        message->signature || message->flags & SEND_SYNCHRONOUS ? sizeof(struct prefix) : 0;
    const bool is_short = message->data.bytes + prefix_bytes <= peer->link->packet_max &&
                          !is_quicker_announced(peer, &message->data);

    if (is_short && has_credit(peer, message->data.bytes))
        return send_eager(message, peer, prefix_bytes);
    if (is_short && credit_is_coming(peer, message->data.bytes))
        return false;
    return rendezvous_announce(message, is_short);
}

void message_start_send(struct message *message, int rank, struct envelope envelope,
                        const struct cursor *data, unsigned flags)
{
    struct peer *peer = engine_peer(message->request.engine, rank);

    message_begin(message, rank, header_of(envelope), data);
    status_fill(&message->request.status, message->item.header.label, data->bytes);
    message->is_send = true;
    message->is_pinned = message->is_announced = false;
    message->matched_ns = 0;
    message->stage = STAGE_QUEUED;
    message->flags = flags;
    message->peer = peer;
    message->parcel.push = push_first_packet;
    if (peer_has_backlog(peer) || !push_first_packet(&message->parcel, peer))
        peer_queue(peer, &peer->backlog, &message->parcel);
}

ADV_NOINLINE void message_send_waiting(struct engine *engine, int rank, struct envelope envelope,
                                       const struct cursor *data, unsigned flags)
{
    struct message message;

    message_init(&message, engine);
    message_start_send(&message, rank, envelope, data, flags);
    request_wait(&message.request);
}

static void finish_cancelled(struct message *message)
{
    message->request.status.cancelled = true;
    rendezvous_finish(message);
}

void send_cancel(struct message *message)
{
    if (message->stage == STAGE_QUEUED) {
        list_remove(&message->parcel.node);
        finish_cancelled(message);
    } else if (message->stage == STAGE_ANNOUNCED) {
        /* If a receive has matched it by now, that receive's answer completes it instead. */
        message->stage = STAGE_MOVING;
        peer_send_signal(message->peer, PACKET_CANCEL, message_name(message));
    }
}

void send_on_cancelled(const struct packet *packet)
{
    finish_cancelled(message_named(packet->header.scope));
}
