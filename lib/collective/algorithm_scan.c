/* Prefix reductions. An exclusive one leaves the first member's output alone. */
#include "algorithm.h"

static void doubling_scan(struct builder *b, const struct team *team, struct span from,
                          struct span to, size_t bytes)
{
    const bool needs_spare = team->me > 1 || (team->me == 1 && span_same(from, to));
    const struct span spare = take_scratch(b, needs_spare ? bytes : 0);

    if (team->size == 1)
        add_copy(b, to, from, bytes);
    for (int d = 1; d < team->size; d *= 2, from = to) {
        const struct span theirs = span_same(from, to) ? spare : to;
        if (team->me >= d)
            add_receive(b, team, team->me - d, theirs, bytes);
        if (team->me < team->size - d)
            add_send(b, team, team->me + d, from, bytes);
        if (team->me == 0)
            add_copy(b, to, from, bytes);
        add_wait(b);
        if (team->me >= d)
            add_reduce(b, to, theirs, from, bytes);
    }
}

/* Everybody hands its vector to the next member, and those do an inclusive scan. */
static void doubling_exscan(struct builder *b, const struct team *team, struct span from,
                            struct span to, size_t bytes)
{
    const bool sends = team->me < team->size - 1;
    const struct team rest =
        team_strided(team->size - 1, team->me - 1, team->first + team->stride, team->stride);
    const struct span theirs =
        team->me > 0 && sends && span_same(from, to) ? take_scratch(b, bytes) : to;

    if (team->me > 0)
        add_receive(b, team, team->me - 1, theirs, bytes);
    if (sends)
        add_send(b, team, team->me + 1, from, bytes);
    add_wait(b);
    if (team->me > 0)
        doubling_scan(b, &rest, theirs, to, bytes);
}

struct chain {
    const struct team *team;
    bool exclusive;
    struct segments cut;
    struct span from, to;
    struct span spares; /* In place: two segments for what arrives. */
    struct span sum;    /* Exclusive: one for what leaves. */
};

static struct span arrival(const struct chain *chain, size_t s)
{
    if (span_same(chain->from, chain->to))
        return span_plus(chain->spares, s % 2 * chain->cut.length);
    return span_plus(chain->to, s * chain->cut.length);
}

static void pass_on(struct builder *b, const struct chain *chain, size_t s)
{
    const struct team *team = chain->team;
    const bool sends = team->me < team->size - 1;
    const size_t bytes = segment_bytes(&chain->cut, s);
    const struct span own = span_plus(chain->from, s * chain->cut.length);
    const struct span result = span_plus(chain->to, s * chain->cut.length);
    const struct span sum = team->me == 0 ? own : chain->exclusive ? chain->sum : result;

    if (team->me > 0 && (sends || !chain->exclusive))
        add_reduce(b, sum, arrival(chain, s), own, bytes);
    if (sends)
        add_send(b, team, team->me + 1, sum, bytes);
    if (team->me > 0 && chain->exclusive)
        add_copy(b, result, arrival(chain, s), bytes);
    if (team->me == 0 && !chain->exclusive)
        add_copy(b, result, own, bytes);
}

static void chain_scan(struct builder *b, const struct team *team, bool exclusive, struct span from,
                       struct span to, size_t bytes)
{
    struct chain chain = {team, exclusive, segments_of(b, bytes), .from = from, .to = to};

    chain.spares = take_scratch(b, team->me > 0 && span_same(from, to) ? 2 * chain.cut.length : 0);
    chain.sum = take_scratch(b, team->me > 0 && exclusive ? chain.cut.length : 0);
    for (size_t s = 0; s <= chain.cut.count; s++) {
        if (s < chain.cut.count && team->me > 0)
            add_receive(b, team, team->me - 1, arrival(&chain, s), segment_bytes(&chain.cut, s));
        if (s > 0)
            pass_on(b, &chain, s - 1);
        add_wait(b);
    }
}

void build_scan(struct builder *b, enum algorithm algorithm, const struct team *team,
                bool exclusive, struct span from, struct span to, size_t bytes)
{
    if (algorithm == ALGORITHM_CHAIN)
        chain_scan(b, team, exclusive, from, to, bytes);
    else if (exclusive)
        doubling_exscan(b, team, from, to, bytes);
    else
        doubling_scan(b, team, from, to, bytes);
}
