#include "credit.h"

enum { FIRST_GRANT = 256 * KIB };

static int64_t half_the_cap(const struct engine *engine)
{
    return (int64_t)(engine->settings.unexpected_bytes / 2);
}

/* Credit goes back in portions of a quarter of the window. */
static int64_t threshold(const struct peer *peer)
{
    return peer->window / 4;
}

void credit_open(struct engine *engine)
{
    engine->spare_credit = half_the_cap(engine);
}

void credit_first_contact(struct peer *peer)
{
    peer->window = peer->credit = peer->credited = half_the_cap(peer->engine) / peer->engine->size;
    peer->unreturned = -threshold(peer);
}

static void give(struct peer *peer, int64_t grant)
{
    const int64_t amount = peer->unreturned + threshold(peer) + grant;

    peer->window += grant;
    peer->unreturned = -threshold(peer);
    if (amount > 0)
        engine_send_packet(peer->engine, peer, PACKET_CREDIT,
                           (struct header){.label = (uint64_t)amount}, NULL, 0, NULL, 0, 0);
}

ADV_COLD void credit_return(struct peer *peer)
{
    give(peer, 0);
}

void credit_widen(struct peer *peer)
{
    struct engine *engine = peer->engine;
    const int64_t grant = (int64_t)min_size(max_size((size_t)peer->window, FIRST_GRANT),
                                            (size_t)engine->spare_credit / 2);

    engine->spare_credit -= grant;
    give(peer, grant);
}

void credit_receive(struct peer *peer, const struct packet *packet)
{
    peer->credit += (int64_t)packet->header.label;
    peer->credited += (int64_t)packet->header.label;
}
