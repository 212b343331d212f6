/* Personal exchanges: with every member, or with a list of neighbours. */
#include "algorithm.h"

/* In place, a window closes early rather than stage much more than this. */
enum { STAGED_BYTES = 1 * MIB };

/* A pairing: in each turn, the partner's partner is this member. One turn gives itself. */
static int partner_in_turn(const struct team *team, int turn)
{
    const bool power_of_two = (team->size & (team->size - 1)) == 0;

    return power_of_two ? team->me ^ turn : team_around(team, turn, -team->me);
}

static void exchange(struct builder *b, const struct team *team, int partner,
                     const struct pieces *from, const struct pieces *to, bool in_place)
{
    const struct share coming = share_in(to, partner);
    struct share leaving = share_in(from, partner);

    if (in_place) {
        leaving.span = take_scratch(b, leaving.bytes);
        add_copy(b, leaving.span, coming.span, leaving.bytes);
    }
    /* Ranks that have nothing for each other never make contact. */
    if (coming.bytes || !to->sizes)
        add_receive(b, team, partner, coming.span, coming.bytes);
    if (leaving.bytes || !from->sizes)
        add_send(b, team, partner, leaving.span, leaving.bytes);
}

/* All members take the turns in the same order, so their windows need not agree. */
static void windowed_alltoall(struct builder *b, const struct team *team, const struct pieces *from,
                              const struct pieces *to, int window)
{
    const bool in_place = span_same(from->base, to->base);
    const size_t taken = b->scratch;
    size_t own = min_size(piece_bytes(from, team->me), piece_bytes(to, team->me));
    int open = 0;

    for (int turn = 0; turn < team->size; turn++) {
        const int partner = partner_in_turn(team, turn);
        if (partner != team->me) {
            exchange(b, team, partner, from, to, in_place);
            open++;
        }
        if (open == window || b->scratch - taken >= STAGED_BYTES || turn == team->size - 1) {
            add_copy(b, piece_span(to, team->me), piece_span(from, team->me), own);
            add_wait(b);
            b->scratch = taken;
            own = 0;
            open = 0;
        }
    }
}

/* Where the block that goes `distance` members on lies once the rounds below `bit` are over. */
static struct span bruck_place(const struct team *team, const struct pieces *from,
                               const struct span *arrivals, int distance, int bit)
{
    const int hops = distance & (bit - 1);

    if (!hops)
        return piece_span(from, team_around(team, team->me, distance));

    const unsigned last = floor_log2((uint64_t)hops);
    const int index = distance >> (last + 1) << last | (distance & ((1 << last) - 1));
    return span_plus(arrivals[last], (size_t)index * piece_bytes(from, 0));
}

/* Round r moves the blocks whose distance has bit r. They stay where they arrive until needed. */
static void bruck_alltoall(struct builder *b, const struct team *team, const struct pieces *from,
                           const struct pieces *to)
{
    const size_t block = piece_bytes(from, 0);
    const struct span packed = take_scratch(b, (size_t)(team->size / 2) * block);
    struct span arrivals[32];
    int bit = 1;

    for (int round = 0; bit < team->size; round++, bit *= 2) {
        size_t bytes = 0;
        for (int distance = bit; distance < team->size; distance = (distance + 1) | bit) {
            add_copy(b, span_plus(packed, bytes), bruck_place(team, from, arrivals, distance, bit),
                     block);
            bytes += block;
        }
        arrivals[round] = take_scratch(b, bytes);
        add_receive(b, team, team_around(team, team->me, -bit), arrivals[round], bytes);
        add_send(b, team, team_around(team, team->me, bit), packed, bytes);
        add_wait(b);
    }
    for (int distance = 0; distance < team->size; distance++)
        add_copy(b, piece_span(to, team_around(team, team->me, -distance)),
                 bruck_place(team, from, arrivals, distance, bit), block);
}

void build_alltoall(struct builder *b, enum algorithm algorithm, const struct team *team,
                    const struct pieces *from, const struct pieces *to)
{
    if (algorithm == ALGORITHM_BRUCK)
        bruck_alltoall(b, team, from, to);
    else
        windowed_alltoall(b, team, from, to, algorithm == ALGORITHM_LINEAR ? LINEAR_WINDOW : 1);
}

void build_neighbors(struct builder *b, const struct team *team)
{
    const struct collective_call *call = b->call;
    const struct pieces from = pieces_of_blocks(STREAM_INPUT, call->sent, 0);
    const struct pieces to = pieces_of_blocks(STREAM_OUTPUT, call->received, 0);

    /* On a torus of width 1 or 2 both neighbours are one rank, and only order tells them apart. */
    for (int turn = 0; turn < call->source_count; turn++) {
        const int i = call->cartesian ? turn ^ 1 : turn;
        if (call->sources[i] >= 0)
            add_receive(b, team, call->sources[i], piece_span(&to, i), call->received[i]);
    }
    for (int i = 0; i < call->destination_count; i++)
        if (call->destinations[i] >= 0)
            add_send(b, team, call->destinations[i], piece_span(&from, i), call->sent[i]);
    add_wait(b);
}
