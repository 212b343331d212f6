/* Tagged messages: matching, and the eager and rendezvous protocols. Calls are made inside the
 * engine. `rank` is a job rank; an envelope's source is a rank in its group. */
#pragma once

#include "request.h"

#include "message_state.h"

/*
 * A scope keeps a group's traffic apart from all other. Its low bits say what the traffic is for.
 * In a receive, source may be ADV_ANY_SOURCE (and then rank is too) and tag ADV_ANY_TAG.
 */
struct envelope {
    uint64_t scope;
    int tag, source;
};

enum scope_use { SCOPE_USER, SCOPE_COLLECTIVE, SCOPE_WINDOW, SCOPE_SETUP, SCOPE_USES };
enum { SCOPE_WORLD = 0, SCOPE_SELF = SCOPE_USES };

/* A multiple of SCOPE_USES that no rank of the job has used or will be given again. */
uint64_t scope_fresh(struct engine *engine);

/* "world", "self", or "3.17": the 17th scope made by rank 3. */
enum { SCOPE_NAME_MAX = 32 };
const char *scope_name(uint64_t scope, char name[SCOPE_NAME_MAX]);

enum send_flags {
    SEND_SYNCHRONOUS = 1, /* Done only when matched. */
    SEND_BY_WRITE = 2,    /* Over verbs, a long message moves by RDMA write rather than read. */
};

/* Send or receive at once and without a request, if the message is short and nothing is in its
 * way. False: nothing has happened. */
ADV_INLINE bool message_try_send(struct engine *engine, int rank, struct envelope envelope,
                                 const struct cursor *data);
ADV_INLINE bool message_try_recv(struct engine *engine, int rank, struct envelope envelope,
                                 const struct cursor *data, adv_status *status);

/* Outside the engine: the shortest way of all, for a few bytes and a lone thread. After false, the
 * caller must go on to enter the engine. */
ADV_INLINE bool message_send_at_once(struct engine *engine, const char *call, int rank,
                                     struct envelope envelope, const struct cursor *data);

/* The blocking forms. They try the above, and then the _waiting forms. status may be null. */
ADV_INLINE void message_send(struct engine *engine, int rank, struct envelope envelope,
                             const struct cursor *data, unsigned flags);
ADV_INLINE adv_result message_recv(struct engine *engine, int rank, struct envelope envelope,
                                   const struct cursor *data, adv_status *status);
void message_send_waiting(struct engine *engine, int rank, struct envelope envelope,
                          const struct cursor *data, unsigned flags);
adv_result message_recv_waiting(struct engine *engine, int rank, struct envelope envelope,
                                const struct cursor *data, adv_status *status);

extern const struct request_ops message_ops;

/* A message from the engine's pool, which request.ops->destroy gives back. */
ADV_INLINE struct message *message_new(struct engine *engine);

/* Readies a message that lives in the caller's memory. It needs no destroying. */
ADV_INLINE void message_init(struct message *message, struct engine *engine);

/*
 * Start a message that is new or done; it may be done on return, on_done called. Set on_done and
 * owner before. The cursor is copied and its layout retained until then.
 * A send's `signature`, if not 0, travels with it and is stored in the receive's.
 */
void message_start_send(struct message *message, int rank, struct envelope envelope,
                        const struct cursor *data, unsigned flags);
ADV_INLINE void message_start_recv(struct message *message, int rank, struct envelope envelope,
                                   const struct cursor *data);

/* The message that a receive would match now, or null. Moves no traffic. */
struct arrival *message_probe(struct engine *engine, struct envelope envelope);

/* Waits until message_probe() finds one. */
struct arrival *message_await(struct engine *engine, int rank, struct envelope envelope);

adv_status arrival_status(const struct arrival *arrival);
uint64_t arrival_signature(const struct arrival *arrival);

/* Takes an arrival out of matching, so that only message_start_claimed() can receive it. */
void message_claim(struct engine *engine, struct arrival *arrival);
void message_start_claimed(struct message *message, struct arrival *arrival,
                           const struct cursor *data);

#include "shortcut.h"
