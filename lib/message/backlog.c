/* Sending packets, and holding in order those that find no room. */
#include "protocol.h"

#include <stdlib.h>

struct held_packet {
    struct parcel parcel;
    enum packet_kind kind;
    struct header header;
    size_t bytes;
    char payload[];
};

static void gather(char *to, const void *head, size_t head_bytes, const struct cursor *body,
                   size_t offset, size_t bytes)
{
    copy_payload(to, head, head_bytes);
    if (bytes)
        cursor_pack_shared(body, offset, to + head_bytes, bytes);
}

bool peer_try_packet(struct peer *peer, enum packet_kind kind, struct header header,
                     const void *head, size_t head_bytes, const struct cursor *body, size_t offset,
                     size_t bytes)
{
    if (!bytes || (!head_bytes && !body->layout))
        return peer_send(peer, kind, header, bytes ? body->base + offset : head,
                         head_bytes + bytes);

    const struct transport_ops *ops = peer->link->transport->ops;
    char *room = ops->reserve(peer->link, head_bytes + bytes);
    if (!room)
        return false;
    gather(room, head, head_bytes, body, offset, bytes);
    ops->commit(peer->link, kind, header, head_bytes + bytes);
    return true;
}

static bool push_held(struct parcel *parcel, struct peer *peer)
{
    struct held_packet *held = container_of(parcel, struct held_packet, parcel);

    if (!peer_try_packet(peer, held->kind, held->header, held->payload, held->bytes, NULL, 0, 0))
        return false;
    free(held);
    return true;
}

static bool is_held(struct list *node)
{
    return container_of(node, struct parcel, node)->push == push_held;
}

static struct held_packet *held_at(struct list *node)
{
    return container_of(node, struct held_packet, parcel.node);
}

static struct parcel *hold(enum packet_kind kind, struct header header, const void *head,
                           size_t head_bytes, const struct cursor *body, size_t offset,
                           size_t bytes)
{
    struct held_packet *held = must_alloc(sizeof *held + head_bytes + bytes);

    *held = (struct held_packet){{.push = push_held}, kind, header, head_bytes + bytes};
    gather(held->payload, head, head_bytes, body, offset, bytes);
    return &held->parcel;
}

void peer_send_packet(struct peer *peer, enum packet_kind kind, struct header header,
                      const void *head, size_t head_bytes, const struct cursor *body, size_t offset,
                      size_t bytes)
{
    peer->others_sent++;
    if (unlikely(peer_has_backlog(peer) ||
                 !peer_try_packet(peer, kind, header, head, head_bytes, body, offset, bytes)))
        peer_queue(peer, &peer->backlog, hold(kind, header, head, head_bytes, body, offset, bytes));
}

void peer_send_urgent(struct peer *peer, enum packet_kind kind, struct header header)
{
    struct list *first = peer->backlog.next;

    /* Behind the urgent ones that wait already. */
    while (first != &peer->backlog && is_held(first) && held_at(first)->kind == kind)
        first = first->next;
    peer->others_sent++;
    if (first != peer->backlog.next || !peer_try_packet(peer, kind, header, NULL, 0, NULL, 0, 0))
        peer_queue(peer, first, hold(kind, header, NULL, 0, NULL, 0, 0));
}

void peer_send_signal(struct peer *peer, enum packet_kind kind, uint64_t message)
{
    peer_send_packet(peer, kind, (struct header){.scope = message}, NULL, 0, NULL, 0, 0);
}

void peer_queue(struct peer *peer, struct list *queue, struct parcel *parcel)
{
    list_append(queue, &parcel->node);
    if (peer->open_route != peer->route)
        return;
    peer->open_route = TRANSPORT_KINDS;
    list_append(&peer->engine->busy_peers, &peer->busy);
    service_wanted(peer->engine);
}

/* A parcel is off the queue while it is pushed, since its completion may free it or send more. */
static bool drain(struct peer *peer, struct list *queue, bool *moved)
{
    while (!list_is_empty(queue)) {
        struct parcel *parcel = container_of(queue->next, struct parcel, node);

        list_remove(&parcel->node);
        if (!parcel->push(parcel, peer)) {
            list_append(queue->next, &parcel->node);
            return false;
        }
        *moved = true;
    }
    return true;
}

ADV_NOINLINE bool backlog_flush(struct engine *engine)
{
    bool moved = false;

    list_for_each (node, &engine->busy_peers) {
        struct peer *peer = container_of(node, struct peer, busy);
        const uint64_t sent = peer->others_sent;

        if (drain(peer, &peer->backlog, &moved) && drain(peer, &peer->streams, &moved) &&
            !peer_has_backlog(peer)) {
            list_remove(node);
            peer->open_route = (uint8_t)peer->route;
        }
        moved |= peer->others_sent != sent;
    }
    return moved;
}

void backlog_discard(struct peer *peer)
{
    list_for_each (node, &peer->backlog)
        if (is_held(node))
            free(held_at(node));
}
