/* The bytes of a long message, sent in pieces through packets rather than by a transfer. */
#include "clock.h"
#include "protocol.h"

enum { TRAY_WAIT_NS = 50 * 1000 };

/* Two local ranks that stream to each other hand trays back and forth. */
static bool is_exchange(const struct peer *peer)
{
    return peer->invited && peer->route == TRANSPORT_SHM && !peer->engine->crowded;
}

/* The peer's next piece brings one, and it is worth that wait. But the wait is bounded: the peer
 * may be computing, or the trays may hold a collective's data. */
static bool awaits_tray(struct peer *peer)
{
    if (channel_trays(peer->link)->count) {
        peer->without_tray_ns = 0;
        return false;
    }
    const uint64_t now = clock_ns();
    if (!peer->without_tray_ns)
        peer->without_tray_ns = now;
    return now - peer->without_tray_ns < TRAY_WAIT_NS;
}

/* In an exchange both cores are busy anyway, so a long message is quicker in long pieces. */
static size_t piece_max(const struct message *message)
{
    const struct peer *peer = message->peer;
    const bool is_long = message->bytes >= TRAYS * peer->link->packet_max;

    return is_exchange(peer) && is_long && !message->data.layout ? peer->link->packet_max
                                                                 : peer->eager_max;
}

static bool send_piece(const struct message *message, size_t bytes)
{
    struct peer *peer = message->peer;
    const struct header header = {.scope = message->partner};
    const bool is_uncached = message->strategy == STRATEGY_UNCACHED_STREAM;
    const bool has_tray = peer->route == TRANSPORT_SHM && channel_trays(peer->link)->count;

    if (!is_uncached && !(has_tray && message->data.layout))
        return peer_try_packet(peer, PACKET_DATA, header, NULL, 0, &message->data, message->moved,
                               bytes);

    char *room = channel_reserve(peer->link, bytes);
    if (!room)
        return false;
    if (is_uncached)
        copy_streaming(room, message->data.base + message->moved, bytes);
    else /* A tray's lines are here already, so packing needs no stage. */
        cursor_pack(&message->data, message->moved, room, bytes);
    channel_commit(peer->link, PACKET_DATA, header, bytes);
    return true;
}

static bool push_pieces(struct parcel *parcel, struct peer *peer)
{
    struct message *message = container_of(parcel, struct message, parcel);

    while (message->moved < message->bytes) {
        const size_t bytes = min_size(piece_max(message), message->bytes - message->moved);

        if ((is_exchange(peer) && awaits_tray(peer)) || !send_piece(message, bytes))
            return false;
        peer->others_sent++;
        message->moved += bytes;
    }
    rendezvous_tally(message, PROTOCOL_STREAM);
    rendezvous_finish(message);
    return true;
}

void stream_start(struct message *message)
{
    struct peer *peer = message->peer;

    message->parcel.push = push_pieces;
    if (!list_is_empty(&peer->streams) || !push_pieces(&message->parcel, peer))
        peer_queue(peer, &peer->streams, &message->parcel);
}

void stream_on_data(const struct packet *packet)
{
    struct message *message = message_named(packet->header.scope);

    cursor_unpack_shared(&message->data, message->moved, packet->payload, packet->bytes);
    message->moved += packet->bytes;
    if (message->moved < message->bytes)
        return;
    message->peer->invited -= message->strategy != STRATEGY_DIRECT;
    rendezvous_finish(message);
}
