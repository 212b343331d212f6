/*
 * The packets of a message, and what the files that handle them call in each other.
 *
 *   eager       EAGER, or EAGER_PREFIXED, which RECEIVED answers if it is synchronous
 *   by read     ANNOUNCE; the receiver reads; RECEIVED
 *   by write    ANNOUNCE; INVITE with a key; the sender writes; WRITTEN
 *   by stream   ANNOUNCE; INVITE; DATA until it is all there
 *
 * The first packet's header is the envelope. Later ones name their message by its address at its
 * owner, in `scope`. CANCEL withdraws a send that is unmatched, and then CANCELLED answers.
 * ASK_CREDIT and CREDIT are credit.c's.
 */
#pragma once

#include "message.h"

/* A stream's pieces are long enough to copy at full speed, and short enough to overlap. */
enum { PIECE_MAX = 32 * KIB };

struct prefix {
    uint64_t signature;
    uint64_t sender; /* Not 0: it waits for RECEIVED. */
};

enum announce_flags {
    ANNOUNCE_KEY = 1,
    ANNOUNCE_BY_WRITE = 2,
    ANNOUNCE_STRATEGY = 4, /* Times the strategy that the sender would pick as a receiver. */
    ANNOUNCE_FLAG_BITS = 8,
};

/* An unsigned message leaves the signature off, and so fits one cache line. */
struct announce {
    uint64_t bytes_and_flags;
    uint64_t sender;
    struct remote_key key;
    uint64_t signature;
};

/* The header's label holds the receiver's message. */
struct invite {
    uint64_t bytes;
    uint64_t strategy;
    struct remote_key key; /* For STRATEGY_DIRECT. */
};

/* What the first packet of a message says. */
struct notice {
    struct peer *peer;
    struct header header;
    size_t bytes;
    uint64_t signature, sender;
    bool is_eager;
    unsigned flags;
    struct remote_key key;
};

struct arrival {
    struct match_item item;
    struct list node;          /* Among all of the engine's, claimed ones too. */
    struct map_node by_sender; /* While it has a sender that waits, and is not claimed. */
    struct notice notice;
    char payload[];
};

static inline uint64_t message_name(const struct message *message)
{
    return (uintptr_t)message;
}

static inline struct message *message_named(uint64_t name)
{
    return (struct message *)(uintptr_t)name;
}

ADV_INLINE void message_finish(struct message *message)
{
    if (unlikely(message->data.layout))
        layout_release(message->data.layout);
    request_complete(&message->request);
}

/* backlog.c */

/* Sends now or not at all, whatever the backlog holds. The arguments are peer_send_packet()'s. */
bool peer_try_packet(struct peer *peer, enum packet_kind kind, struct header header,
                     const void *head, size_t head_bytes, const struct cursor *body, size_t offset,
                     size_t bytes);
void peer_send_signal(struct peer *peer, enum packet_kind kind, uint64_t message);

/* Passes all in the backlog but packets of the same kind. */
void peer_send_urgent(struct peer *peer, enum packet_kind kind, struct header header);

/* Before `queue`: at the end of one, if that is its head. */
void peer_queue(struct peer *peer, struct list *queue, struct parcel *parcel);
bool backlog_flush(struct engine *engine);
void backlog_discard(struct peer *peer);

/* peer.c */
void peer_destroy(struct peer *peer);

/* Has all that was sent on any link arrived, with no transfer under way? */
bool engine_is_idle(struct engine *engine);

/* message.c */
void describe_notice(const struct notice *notice, char *text, size_t capacity);

/* send.c */
void send_cancel(struct message *message);
void send_on_cancelled(const struct packet *packet);

/* receive.c */

/* Takes the first packet of a message, and returns whether it matched a receive. */
bool receive_on_notice(struct peer *peer, const struct packet *packet);
void receive_on_cancel(struct peer *peer, const struct packet *packet);
void receive_cancel(struct message *message);

/* Reports and frees the messages that nobody has received. */
void receive_close(struct engine *engine, const char *call);

/* rendezvous.c */
bool rendezvous_announce(struct message *message, bool is_short);
void rendezvous_accept(struct message *message, const struct notice *notice);
void rendezvous_on_invite(const struct packet *packet);
void rendezvous_tally(const struct message *message, enum protocol protocol);

/* Ends a message that may hold a pin. */
void rendezvous_finish(struct message *message);

/* stream.c */
void stream_start(struct message *message);
void stream_on_data(const struct packet *packet);

/* strategy.c */
enum strategy strategy_next(const struct peer *peer, size_t bytes);
enum strategy strategy_choose(struct message *message, enum strategy senders);
void strategy_learn(const struct message *message);

/* service.c */
void service_open(struct engine *engine, struct loop *loop);

/* The service thread may have work now. */
void service_wanted(struct engine *engine);

/* Tell the service thread that this rank has looked in vain once more, or has stopped waiting. */
void service_note_waiting(struct engine *engine, const struct waiter *waiter);
void service_note_polling(struct engine *engine, bool is_first);
void service_note_running(struct engine *engine);

/* progress.c */

/* engine_progress() without counting as a sign that the application is in the library. */
bool progress_round(struct engine *engine);
