/* Reduce-scatter, allreduce and reduce. */
#include "algorithm.h"

static struct span slot_of(const struct team *team, struct span slots, int member, size_t bytes)
{
    return span_plus(slots, (size_t)(member - (member > team->me)) * bytes);
}

/* In one round everybody sends member i its piece i, or the whole of `all` if `whole`. Each then
 * folds what it got from the left, so that equal inputs give equal bits. */
static void linear_exchange(struct builder *b, const struct team *team, const struct pieces *all,
                            bool whole, struct span to)
{
    const struct share own = share_in(all, whole ? 0 : team->me);
    const struct span slots = take_scratch(b, (size_t)(team->size - 1) * own.bytes);

    for (int d = 1; d < team->size; d++) {
        const int source = team_around(team, team->me, -d);
        const int target = team_around(team, team->me, d);
        const struct share piece = whole ? own : share_in(all, target);
        add_receive(b, team, source, slot_of(team, slots, source, own.bytes), own.bytes);
        add_send(b, team, target, piece.span, piece.bytes);
    }
    add_wait(b);

    struct span sum = team->me == 0 ? own.span : slots;
    for (int i = 1; i < team->size; i++) {
        const struct span next = i == team->size - 1 ? to : slots;
        add_reduce(b, next, sum, i == team->me ? own.span : slot_of(team, slots, i, own.bytes),
                   own.bytes);
        sum = next;
    }
}

/* Pieces come from me - 1 down to 0, and then from size - 1 down to me + 1: two sums, in order. */
static void pairwise_reduce_scatter(struct builder *b, const struct team *team,
                                    const struct pieces *all, struct span to)
{
    const struct share own = share_in(all, team->me);
    const bool to_is_free = !span_same(to, own.span);
    const bool has_upper = team->me < team->size - 1;
    const struct span spare = take_scratch(b, team->size > 2 || !to_is_free ? own.bytes : 0);
    const struct span upper =
        team->me == 0 && to_is_free ? to : take_scratch(b, has_upper ? own.bytes : 0);
    struct span lower = own.span;

    for (int d = 1; d < team->size; d++) {
        const int source = team_around(team, team->me, -d);
        const int target = team_around(team, team->me, d);
        const bool starts_upper = d == team->me + 1;
        const struct span theirs = starts_upper ? upper : d == 1 && to_is_free ? to : spare;

        add_receive(b, team, source, theirs, own.bytes);
        add_send(b, team, target, piece_span(all, target), piece_bytes(all, target));
        add_wait(b);
        if (source < team->me) {
            add_reduce(b, to, theirs, lower, own.bytes);
            lower = to;
        } else if (!starts_upper) {
            add_reduce(b, upper, theirs, upper, own.bytes);
        }
    }
    if (has_upper)
        add_reduce(b, to, lower, upper, own.bytes);
}

/* Each piece starts after its owner and goes round, so the operation must be commutative. */
static void ring_reduce_scatter(struct builder *b, const struct team *team,
                                const struct pieces *all, struct span to)
{
    const int previous = team_around(team, team->me, -1);
    const int next = team_around(team, team->me, 1);
    const bool to_is_free = !span_same(to, piece_span(all, team->me));
    struct share leaving = share_in(all, previous);
    size_t longest = 0;

    for (int i = 0; i < team->size; i++)
        longest = max_size(longest, piece_bytes(all, i));
    const struct span spares[2] = {take_scratch(b, team->size > 2 || !to_is_free ? longest : 0),
                                   take_scratch(b, team->size > 2 ? longest : 0)};

    for (int d = 2; d <= team->size; d++) {
        const bool last = d == team->size;
        const struct share mine = share_in(all, team_around(team, team->me, -d));
        const struct span theirs = last && to_is_free ? to : spares[d % 2];

        add_receive(b, team, previous, theirs, mine.bytes);
        add_send(b, team, next, leaving.span, leaving.bytes);
        add_wait(b);
        add_combine(b, last ? to : theirs, mine.span, theirs, previous < team->me, mine.bytes);
        leaving = (struct share){theirs, mine.bytes};
    }
}

static void tree_reduce_scatter(struct builder *b, const struct team *team,
                                const struct pieces *all, struct span to)
{
    const size_t total = pieces_bytes(all, 0, team->size);
    struct pieces sums = *all;

    sums.base = take_scratch(b, team->me == 0 ? total : 0);
    sums.absent = team->me != 0;
    build_tree_reduce(b, ALGORITHM_BINOMIAL, team, 0, all->base, sums.base, total);
    build_scatter(b, ALGORITHM_BINOMIAL, team, 0, &sums,
                  (struct share){to, piece_bytes(all, team->me)});
}

void build_reduce_scatter(struct builder *b, enum algorithm algorithm, const struct team *team,
                          const struct pieces *all, struct span to)
{
    if (team->size == 1)
        add_copy(b, to, all->base, piece_bytes(all, 0));
    else if (algorithm == ALGORITHM_LINEAR)
        linear_exchange(b, team, all, false, to);
    else if (algorithm == ALGORITHM_PAIRWISE)
        pairwise_reduce_scatter(b, team, all, to);
    else if (algorithm == ALGORITHM_RING)
        ring_reduce_scatter(b, team, all, to);
    else if (algorithm == ALGORITHM_HALVING)
        build_halving_reduce_scatter(b, team, all, to);
    else
        tree_reduce_scatter(b, team, all, to);
}

static void dissemination_barrier(struct builder *b, const struct team *team)
{
    for (int d = 1; d < team->size; d *= 2) {
        add_receive(b, team, team_around(team, team->me, -d), span_of(STREAM_SCRATCH), 0);
        add_send(b, team, team_around(team, team->me, d), span_of(STREAM_SCRATCH), 0);
        add_wait(b);
    }
}

static void scatter_then_gather(struct builder *b, enum algorithm algorithm,
                                const struct team *team, struct span from, struct span to,
                                size_t bytes)
{
    const struct pieces inputs = pieces_split(b, from, bytes, team->size);
    const struct pieces sums = pieces_split(b, to, bytes, team->size);

    build_reduce_scatter(b, algorithm, team, &inputs, piece_span(&sums, team->me));
    build_allgather(b, ALGORITHM_RING, team, piece_span(&sums, team->me), &sums);
}

void build_allreduce(struct builder *b, enum algorithm algorithm, const struct team *team,
                     struct span from, struct span to, size_t bytes)
{
    if (team->size == 1) {
        add_copy(b, to, from, bytes);
    } else if (algorithm == ALGORITHM_LINEAR) {
        const struct pieces whole = pieces_equal(from, bytes);
        linear_exchange(b, team, &whole, true, to);
    } else if (algorithm == ALGORITHM_DISSEMINATION) {
        dissemination_barrier(b, team);
    } else if (algorithm == ALGORITHM_DOUBLING) {
        build_doubling_allreduce(b, team, from, to, bytes);
    } else if (algorithm == ALGORITHM_HALVING) {
        build_halving_reduce(b, team, NOBODY, from, to, bytes);
    } else if (algorithm == ALGORITHM_RING || algorithm == ALGORITHM_PAIRWISE) {
        scatter_then_gather(b, algorithm, team, from, to, bytes);
    } else {
        build_tree_reduce(b, algorithm, team, 0, from, to, bytes);
        build_tree_bcast(b, algorithm, team, 0, to, bytes);
    }
}

void build_reduce(struct builder *b, enum algorithm algorithm, const struct team *team, int root,
                  struct span from, struct span to, size_t bytes)
{
    if (team->size == 1)
        add_copy(b, to, from, bytes);
    else if (algorithm == ALGORITHM_HALVING)
        build_halving_reduce(b, team, root, from, to, bytes);
    else
        build_tree_reduce(b, algorithm, team, root, from, to, bytes);
}
