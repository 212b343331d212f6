/* Peers: which transport reaches a rank, and first contact with it. */
#include "bootstrap.h"
#include "protocol.h"

#include <stdlib.h>

static struct member *member_of(const struct engine *engine, int rank)
{
    const struct segment *segment = &engine->shm->segment;
    const int index = engine->host_size == engine->size ? rank : segment_find(segment, rank);

    return index < 0 ? NULL : &segment->roster->members[index];
}

enum transport_kind engine_route(const struct engine *engine, int rank)
{
    if (rank == engine->rank)
        return TRANSPORT_SHM;
    return engine->settings.transport != CHOOSE_VERBS && member_of(engine, rank) ? TRANSPORT_SHM
                                                                                 : TRANSPORT_VERBS;
}

static struct link *connect_by(struct engine *engine, enum transport_kind route, int rank)
{
    struct transport *transport = engine->transports[route];
    struct link *link;

    if (transport->ops->connect(transport, rank, &link) != ADV_OK)
        job_fail(engine->directory, "cannot reach rank %d: %s", rank, error_text());
    return link;
}

struct peer *engine_contact(struct engine *engine, int rank)
{
    if (engine->peers[rank])
        job_fail(engine->directory,
                 "rank %d uses another transport; give all ranks the same ADVERB_TRANSPORT", rank);

    const enum transport_kind route = engine_route(engine, rank);
    struct peer *peer = must_alloc(sizeof *peer);

    *peer =
        (struct peer){.link = connect_by(engine, route, rank), .route = route, .engine = engine};
    peer->eager_max = (uint32_t)min_size(peer->link->packet_max, PIECE_MAX);
    peer->open_route = (uint8_t)route;
    peer->link->peer = peer;
    list_init(&peer->backlog);
    list_init(&peer->streams);
    list_append(&engine->contacted, &peer->node);
    credit_first_contact(peer);
    engine->peers[rank] = peer;
    return peer;
}

void peer_destroy(struct peer *peer)
{
    backlog_discard(peer);
    free(peer->strategies);
    free(peer);
}

bool engine_is_idle(struct engine *engine)
{
    for (unsigned kind = 0; kind < TRANSPORT_KINDS; kind++) {
        struct transport *transport = engine->transports[kind];
        if (transport && !transport->ops->is_idle(transport))
            return false;
    }
    return true;
}

struct bell *engine_bell(const struct engine *engine, int rank)
{
    struct member *member = member_of(engine, rank);

    return member ? &member->bell : NULL;
}

int engine_cpu(const struct engine *engine, int rank)
{
    const struct member *member = member_of(engine, rank);

    return member ? member->identity.cpu : -1;
}

struct trays *engine_trays(struct engine *engine, int rank)
{
    return channel_trays(engine_peer(engine, rank)->link);
}

const struct place *engine_place(struct engine *engine)
{
    /* Two ranks form the same levels wherever they sit. */
    if (!engine->knows_place)
        bootstrap_place(&engine->place, engine->host_size > 2);
    engine->place.id[LEVEL_HOST] = (uint32_t)engine->shm->segment.roster->members[0].identity.rank;
    engine->knows_place = true;
    return &engine->place;
}
