#include "protocol.h"

/* A window below SMALL_WINDOW may draw on the last quarter of the spare credit. */
enum { MESSAGES_PER_GRANT = 8, SMALL_WINDOW = 64 * KIB };

/* In a CREDIT packet's scope. Its label is the amount. */
enum answer { ANSWER_NONE, ANSWER_TRY_AGAIN, ANSWER_NO };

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
    peer->window = half_the_cap(peer->engine) / peer->engine->size;
    peer->credit = peer->credited = peer->given = peer->window;
    peer->unreturned = -threshold(peer);
}

/* It passes the backlog, where this rank's own messages may be waiting for credit. */
static void give(struct peer *peer, int64_t grant, enum answer answer)
{
    const int64_t amount = peer->unreturned + threshold(peer) + grant;

    peer->window += grant;
    peer->given += amount;
    peer->unreturned = -threshold(peer);
    peer_send_urgent(peer, PACKET_CREDIT, (struct header){answer, (uint64_t)amount});
}

ADV_COLD void credit_return(struct peer *peer)
{
    give(peer, 0, ANSWER_NONE);
}

bool credit_is_coming(struct peer *peer, size_t bytes)
{
    const struct header ask = {(uint64_t)credit_cost(bytes), (uint64_t)peer->credited};

    if (peer->credit_request == CREDIT_NOT_ASKED &&
        peer_try_packet(peer, PACKET_ASK_CREDIT, ask, NULL, 0, NULL, 0, 0)) {
        peer->credit_request = CREDIT_ASKED;
        peer->others_sent++;
    }
    return peer->credit_request != CREDIT_REFUSED;
}

void credit_on_ask(struct peer *peer, const struct packet *packet)
{
    struct engine *engine = peer->engine;
    const int64_t cost = (int64_t)packet->header.scope;

    /* The peer has not read all that it was given, or enough is owed to it. */
    if ((int64_t)packet->header.label != peer->given ||
        peer->unreturned + threshold(peer) >= cost) {
        give(peer, 0, ANSWER_TRY_AGAIN);
        return;
    }
    const int64_t kept = peer->window < SMALL_WINDOW ? 0 : half_the_cap(engine) / 4;
    const size_t wanted = max_size((size_t)peer->window, MESSAGES_PER_GRANT * (size_t)cost);
    const int64_t grant = engine->spare_credit > kept
                              ? (int64_t)min_size(wanted, (size_t)(engine->spare_credit - kept))
                              : 0;

    engine->spare_credit -= grant;
    give(peer, grant, grant ? ANSWER_TRY_AGAIN : ANSWER_NO);
}

void credit_on_credit(struct peer *peer, const struct packet *packet)
{
    peer->credit += (int64_t)packet->header.label;
    peer->credited += (int64_t)packet->header.label;
    if (packet->header.scope == ANSWER_NO)
        peer->credit_request = CREDIT_REFUSED;
    else if (packet->header.scope == ANSWER_TRY_AGAIN || peer->credit_request == CREDIT_REFUSED)
        peer->credit_request = CREDIT_NOT_ASKED;
}
