/* The receiver's side of a message up to its match: posted receives, early arrivals and probes. */
#include "protocol.h"

#include <stdio.h>
#include <stdlib.h>

static struct arrival *arrival_of(struct match_item *item)
{
    return item ? container_of(item, struct arrival, item) : NULL;
}

/* Returns how many bytes the receive takes. */
ADV_INLINE size_t record_match(struct message *message, uint64_t label, size_t bytes)
{
    message->full_bytes = bytes;
    if (unlikely(bytes > message->data.bytes)) {
        message->request.result = ADV_ERR_TRUNCATED;
        bytes = message->data.bytes;
    }
    status_fill(&message->request.status, label, bytes);
    return bytes;
}

ADV_INLINE void deliver_eager(struct message *message, struct peer *peer, uint64_t label,
                              const char *payload, size_t bytes)
{
    const size_t taken = record_match(message, label, bytes);

    if (likely(!message->data.layout))
        copy_payload(message->data.base, payload, taken);
    else
        layout_unpack_shared(&message->data, 0, payload, taken);
    credit_earn(peer, bytes);
    message_finish(message);
}

static void deliver(struct message *message, const struct notice *notice, const char *payload)
{
    message->signature = notice->signature;
    if (notice->is_eager) {
        if (notice->sender)
            peer_send_signal(notice->peer, PACKET_RECEIVED, notice->sender);
        deliver_eager(message, notice->peer, notice->header.label, payload, notice->bytes);
    } else {
        message->bytes = record_match(message, notice->header.label, notice->bytes);
        rendezvous_accept(message, notice);
    }
}

static size_t held_bytes(const struct notice *notice)
{
    return notice->is_eager ? notice->bytes : 0;
}

static struct map_key sender_key(const struct peer *peer, uint64_t sender)
{
    return (struct map_key){(uint64_t)peer->link->rank, sender};
}

static void hold(struct engine *engine, const struct notice *notice, const char *payload)
{
    struct arrival *arrival = must_alloc(sizeof *arrival + held_bytes(notice));

    arrival->notice = *notice;
    arrival->item.header = notice->header;
    copy_payload(arrival->payload, payload, held_bytes(notice));
    match_add(&engine->matcher, &engine->matcher.early, &arrival->item);
    list_append(&engine->arrivals, &arrival->node);
    if (notice->sender) {
        arrival->by_sender.key = sender_key(notice->peer, notice->sender);
        map_insert(&engine->announced, &arrival->by_sender);
    }
    engine->early_bytes += held_bytes(notice);
    engine->early_bytes_peak = max_size(engine->early_bytes_peak, engine->early_bytes);
}

static void forget(struct engine *engine, struct arrival *arrival)
{
    engine->early_bytes -= held_bytes(&arrival->notice);
    list_remove(&arrival->node);
    free(arrival);
}

/* Returns where an eager payload starts. */
static const char *read_notice(struct notice *notice, struct peer *peer,
                               const struct packet *packet)
{
    *notice = (struct notice){.peer = peer, .header = packet->header};
    if (packet->kind == PACKET_ANNOUNCE) {
        const struct announce *announce = (const struct announce *)packet->payload;
        notice->bytes = announce->bytes_and_flags >> ANNOUNCE_FLAG_BITS;
        notice->flags = (uint8_t)announce->bytes_and_flags;
        notice->sender = announce->sender;
        notice->key = announce->key;
        notice->signature = packet->bytes == sizeof *announce ? announce->signature : 0;
        return NULL;
    }

    const struct prefix *prefix = (const struct prefix *)packet->payload;
    const size_t prefix_bytes = packet->kind == PACKET_EAGER_PREFIXED ? sizeof *prefix : 0;
    notice->is_eager = true;
    notice->bytes = packet->bytes - prefix_bytes;
    if (prefix_bytes) {
        notice->signature = prefix->signature;
        notice->sender = prefix->sender;
    }
    return packet->payload + prefix_bytes;
}

static ADV_NOINLINE bool take_notice(struct peer *peer, const struct packet *packet,
                                     struct match_item *posted)
{
    struct notice notice;
    const char *payload = read_notice(&notice, peer, packet);

    if (posted)
        deliver(container_of(posted, struct message, item), &notice, payload);
    else
        hold(peer->engine, &notice, payload);
    return posted != NULL;
}

bool receive_on_notice(struct peer *peer, const struct packet *packet)
{
    struct match_item *posted = match_take_posted(&peer->engine->matcher, packet->header);

    if (unlikely(!posted || packet->kind != PACKET_EAGER))
        return take_notice(peer, packet, posted);
    deliver_eager(container_of(posted, struct message, item), peer, packet->header.label,
                  packet->payload, packet->bytes);
    return true;
}

void message_claim(struct engine *engine, struct arrival *arrival)
{
    match_remove_early(&engine->matcher, &arrival->item);
    if (arrival->notice.sender)
        map_remove(&engine->announced, &arrival->by_sender);
}

static void receive_arrival(struct message *message, struct arrival *arrival)
{
    struct engine *engine = message->request.engine;

    deliver(message, &arrival->notice, arrival->payload);
    forget(engine, arrival);
}

void message_start_claimed(struct message *message, struct arrival *arrival,
                           const struct cursor *data)
{
    message_begin_recv(message, arrival->notice.peer->link->rank, arrival->notice.header, data);
    receive_arrival(message, arrival);
}

ADV_NOINLINE void message_match_or_post(struct engine *engine, struct message *message)
{
    struct arrival *arrival = arrival_of(match_find_early(&engine->matcher, message->item.header));

    if (arrival) {
        message_claim(engine, arrival);
        receive_arrival(message, arrival);
    } else {
        match_add(&engine->matcher, &engine->matcher.posted, &message->item);
    }
}

ADV_NOINLINE bool message_take_next(struct peer *peer, struct header pattern, char *buffer,
                                    size_t bytes, adv_status *status)
{
    const struct cursor data = cursor_of_bytes(buffer, bytes);
    struct packet packet;

    return (peer->route == TRANSPORT_SHM
                ? shm_peek(peer->link, &packet)
                : verbs_await(peer->link, &packet, peer->engine->direct_looks)) &&
           take_if_awaited(peer, peer->route, &packet, pattern, &data, status);
}

ADV_NOINLINE adv_result message_recv_waiting(struct engine *engine, int rank,
                                             struct envelope envelope, const struct cursor *data,
                                             adv_status *status)
{
    struct message message;

    message_init(&message, engine);
    message_start_recv(&message, rank, envelope, data);
    request_wait(&message.request);
    *status = message.request.status;
    return likely(message.request.result == ADV_OK) ? ADV_OK : request_result(&message.request);
}

void receive_cancel(struct message *message)
{
    if (message->stage != STAGE_POSTED)
        return;
    match_remove_posted(&message->request.engine->matcher, &message->item);
    message->request.status = (adv_status){ADV_ANY_SOURCE, ADV_ANY_TAG, 0, true};
    message_finish(message);
}

void receive_on_cancel(struct peer *peer, const struct packet *packet)
{
    struct engine *engine = peer->engine;
    struct map_node *node = map_find(&engine->announced, sender_key(peer, packet->header.scope));

    if (!node)
        return;
    struct arrival *arrival = container_of(node, struct arrival, by_sender);
    message_claim(engine, arrival);
    if (arrival->notice.is_eager)
        credit_earn(peer, arrival->notice.bytes);
    forget(engine, arrival);
    peer_send_signal(peer, PACKET_CANCELLED, packet->header.scope);
}

struct arrival *message_probe(struct engine *engine, struct envelope envelope)
{
    return arrival_of(match_find_early(&engine->matcher, header_of(envelope)));
}

struct arrival *message_await(struct engine *engine, int rank, struct envelope envelope)
{
    const struct message probe = {.item.header = header_of(envelope), .rank = rank};
    struct waiter waiter = waiter_begin(engine, message_ops.describe, &probe.request);
    struct arrival *arrival;

    while (!(arrival = message_probe(engine, envelope)))
        waiter_step(&waiter);
    waiter_end(&waiter);
    return arrival;
}

adv_status arrival_status(const struct arrival *arrival)
{
    adv_status status;

    status_fill(&status, arrival->notice.header.label, arrival->notice.bytes);
    return status;
}

uint64_t arrival_signature(const struct arrival *arrival)
{
    return arrival->notice.signature;
}

void receive_close(struct engine *engine, const char *call)
{
    char first[ACTIVITY_TEXT_MAX] = "";
    size_t count = 0;

    list_for_each (node, &engine->arrivals) {
        struct arrival *arrival = container_of(node, struct arrival, node);
        if (count++ == 0)
            describe_notice(&arrival->notice, first, sizeof first);
        free(arrival);
    }
    if (count)
        fprintf(stderr, "adverb: rank %d on %s: %s: %zu %s never received%s %s\n", engine->rank,
                engine->directory->host_name, call, count,
                count == 1 ? "message was" : "messages were",
                count == 1 ? ":" : "; the first:", first);
    map_destroy(&engine->announced);
}
