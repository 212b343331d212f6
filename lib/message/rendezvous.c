/* Long messages: announced first, and moved once their receive is known. See protocol.h. */
#include "protocol.h"

static bool pin(struct message *message, size_t bytes, enum pin_access access)
{
    struct transport *transport = message->peer->link->transport;

    if (!message->is_pinned && !message->data.layout &&
        transport->ops->pin(transport, message->data.base, bytes, access, &message->pin)) {
        message->is_pinned = true;
        message->peer->announced += message->is_send;
    }
    return message->is_pinned;
}

void rendezvous_finish(struct message *message)
{
    struct transport *transport = message->peer->link->transport;

    if (message->is_pinned) {
        transport->ops->unpin(transport, &message->pin);
        message->peer->announced -= message->is_send;
    }
    message->peer->engine->service.announced -= message->is_announced;
    if (message->peer->strategies)
        strategy_learn(message);
    message_finish(message);
}

void rendezvous_tally(const struct message *message, enum protocol protocol)
{
    struct tally *tally = &message->peer->engine->tallies[message->peer->route][protocol];

    tally->messages++;
    tally->bytes += message->bytes;
}

bool rendezvous_announce(struct message *message, bool is_short)
{
    struct peer *peer = message->peer;
    struct announce announce = {.bytes_and_flags = message->data.bytes << ANNOUNCE_FLAG_BITS,
                                .sender = message_name(message),
                                .signature = message->signature};

    if (!is_short && pin(message, message->data.bytes, PIN_READ)) {
        announce.bytes_and_flags |=
            ANNOUNCE_KEY | ANNOUNCE_STRATEGY * strategy_next(peer, message->data.bytes);
        announce.key = message->pin.key;
        if (message->flags & SEND_BY_WRITE && peer->route == TRANSPORT_VERBS)
            announce.bytes_and_flags |= ANNOUNCE_BY_WRITE;
    }
    if (!peer_try_packet(peer, PACKET_ANNOUNCE, message->item.header, &announce,
                         announce.signature ? sizeof announce
                                            : offsetof(struct announce, signature),
                         NULL, 0, 0))
        return false;
    peer->others_sent++;
    message->stage = STAGE_ANNOUNCED;
    /* The receiver may need this rank's help, and the application may be computing by then. */
    message->is_announced = true;
    peer->engine->service.announced++;
    service_wanted(peer->engine);
    return true;
}

static void transferred(struct transfer *transfer)
{
    struct message *message = container_of(transfer, struct message, transfer);

    rendezvous_tally(message, message->is_send ? PROTOCOL_WRITE : PROTOCOL_READ);
    peer_send_signal(message->peer, message->is_send ? PACKET_WRITTEN : PACKET_RECEIVED,
                     message->partner);
    rendezvous_finish(message);
}

/* A sender writes and a receiver reads. False if the transport cannot. */
static bool start_transfer(struct message *message, const struct remote_key *remote)
{
    struct link *link = message->peer->link;

    message->transfer = (struct transfer){
        .kind = message->is_send ? TRANSFER_WRITE : TRANSFER_READ,
        .peer_waits = !message->peer->announced, /* Or else it has copying of its own to do. */
        .local = message->data.base,
        .bytes = message->bytes,
        .pin = &message->pin,
        .remote = *remote,
        .done = transferred,
    };
    const enum transfer_state state = link->transport->ops->transfer(link, &message->transfer);
    if (state == TRANSFER_DONE)
        transferred(&message->transfer);
    return state != TRANSFER_REFUSED;
}

static void invite(struct message *message)
{
    struct invite invite = {.bytes = message->bytes, .strategy = message->strategy};

    if (message->strategy == STRATEGY_DIRECT)
        invite.key = message->pin.key;
    else
        message->peer->invited++;
    peer_send_packet(message->peer, PACKET_INVITE,
                     (struct header){message->partner, message_name(message)}, &invite,
                     sizeof invite, NULL, 0, 0);
}

static enum strategy choose(struct message *message, const struct notice *notice)
{
    const struct peer *peer = message->peer;

    if (!(notice->flags & ANNOUNCE_KEY) || !pin(message, message->bytes, PIN_WRITE))
        return STRATEGY_STREAM;
    /* Only a copy through the kernel can be slower than two copies. */
    if (peer->route == TRANSPORT_VERBS || shm_key_is_shared(&notice->key) ||
        peer->link->rank == peer->engine->rank)
        return STRATEGY_DIRECT;
    return strategy_choose(message, notice->flags / ANNOUNCE_STRATEGY);
}

void rendezvous_accept(struct message *message, const struct notice *notice)
{
    message->stage = STAGE_MOVING;
    message->peer = notice->peer;
    message->partner = notice->sender;
    message->is_pinned = message->is_announced = false;
    message->moved = message->matched_ns = 0;
    if (!message->bytes) {
        peer_send_signal(message->peer, PACKET_RECEIVED, message->partner);
        rendezvous_finish(message);
        return;
    }

    message->strategy = choose(message, notice);
    if (message->strategy == STRATEGY_DIRECT && !(notice->flags & ANNOUNCE_BY_WRITE)) {
        if (start_transfer(message, &notice->key))
            return;
        message->strategy = STRATEGY_STREAM;
    }
    invite(message);
}

void rendezvous_on_invite(const struct packet *packet)
{
    const struct invite *invite = (const struct invite *)packet->payload;
    struct message *message = message_named(packet->header.scope);

    message->stage = STAGE_MOVING;
    message->partner = packet->header.label;
    message->bytes = invite->bytes;
    message->moved = 0;
    message->strategy = (enum strategy)invite->strategy;
    if (message->strategy != STRATEGY_DIRECT || !start_transfer(message, &invite->key))
        stream_start(message);
}
