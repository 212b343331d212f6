/*
 * The protocol engine: one rank's peers, packets and progress. Collectives and windows build on it.
 * Ranks here are job ranks. Unless noted, calls are made between engine_enter() and engine_leave(),
 * which do not nest. Callbacks run inside the engine: they may send and start things, but not wait.
 */
#pragma once

#include "cursor.h"
#include "errors.h"
#include "gate.h"
#include "loop.h"
#include "map.h"
#include "place.h"
#include "pool.h"
#include "settings.h"
#include "transport.h"

#include "engine_state.h"

/* call names the public function, for error and deadlock reports. */
ADV_INLINE void engine_enter(struct engine *engine, const char *call)
{
    gate_enter(&engine->gate, call);
}

ADV_INLINE void engine_leave(struct engine *engine)
{
    gate_leave(&engine->gate);
}

/* Moves traffic once, without blocking. Returns whether anything happened. */
bool engine_progress(struct engine *engine);

/* engine_progress() for a test or probe call that has found nothing: also lets other ranks on this
 * core run, and lets a stall report say that the rank is polling. */
void engine_poll(struct engine *engine);

/* Makes first contact. A rank that no transport can reach ends the job. */
ADV_COLD struct peer *engine_contact(struct engine *engine, int rank);

/* A rank is its own peer through shared memory. */
ADV_INLINE struct peer *engine_peer(struct engine *engine, int rank)
{
    struct peer *peer = engine->peers[rank];

    return likely(peer) ? peer : engine_contact(engine, rank);
}

/* Which transport serves a rank. Makes no contact. Any thread, also outside the engine. */
enum transport_kind engine_route(const struct engine *engine, int rank);

/* Sends a packet of at most peer->link->packet_max, after everything sent to the peer before.
 * The payload is `head` followed by body's bytes [offset, offset + bytes); body may be null.
 * Never waits: what finds no room is copied into the peer's backlog. */
void peer_send_packet(struct peer *peer, enum packet_kind kind, struct header header,
                      const void *head, size_t head_bytes, const struct cursor *body, size_t offset,
                      size_t bytes);

static inline bool peer_has_backlog(const struct peer *peer)
{
    return !list_is_empty(&peer->backlog);
}

/* Hands all packets of a kind to a handler. */
void engine_set_handler(struct engine *engine, enum packet_kind kind, struct handler *handler);

/* Runs a task on every round of progress until it is removed; it may remove itself. */
void engine_add_task(struct engine *engine, struct task *task);
void engine_remove_task(struct task *task);

/* While the sum of changes is positive, the service thread moves traffic whenever the application
 * has stayed outside the library for some milliseconds. */
void engine_serve(struct engine *engine, int change);

/* Memory as from adv_alloc(): mapped by local peers, and registered where the limits allow.
 * Null, with error_text() set, on failure. It is not cleared. */
void *engine_alloc(struct engine *engine, size_t bytes);
adv_result engine_free(struct engine *engine, void *memory);

/* Names a place in engine_alloc() memory for the other ranks of this host; 0 for other memory. */
uint64_t engine_share(const struct engine *engine, const void *memory, size_t bytes);

/* Where this rank sees what a rank on its host shared; it lasts until finalize. No contact. */
void *engine_map(struct engine *engine, uint64_t shared);

/* For a rank on this host: the bell to ring after storing something that it may be waiting for,
 * and the one CPU that it is bound to or else -1. Null and -1 for other ranks. No contact. */
struct bell *engine_bell(const struct engine *engine, int rank);
int engine_cpu(const struct engine *engine, int rank);

/* What this rank holds of the trays that it shares with a peer in shared memory; see trays.h. */
struct trays *engine_trays(struct engine *engine, int rank);

/* Where this rank sits. The first call may read the machine's topology. */
const struct place *engine_place(struct engine *engine);
