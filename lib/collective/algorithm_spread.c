/* Allgather and broadcast: everybody ends up with the same data. */
#include "algorithm.h"

/* In each of these the first send reads the caller's block, whose copy overlaps the transfer. */

static void linear_allgather(struct builder *b, const struct team *team, struct span own,
                             const struct pieces *all)
{
    const size_t bytes = piece_bytes(all, team->me);

    for (int d = 1; d < team->size; d++) {
        const int source = team_around(team, team->me, -d);
        add_receive(b, team, source, piece_span(all, source), piece_bytes(all, source));
        add_send(b, team, team_around(team, team->me, d), own, bytes);
    }
    add_copy(b, piece_span(all, team->me), own, bytes);
    add_wait(b);
}

static void ring_allgather(struct builder *b, const struct team *team, struct span own,
                           const struct pieces *all)
{
    const int previous = team_around(team, team->me, -1);
    const int next = team_around(team, team->me, 1);

    for (int d = 0; d < team->size - 1; d++) {
        const int leaving = team_around(team, team->me, -d);
        const int coming = team_around(team, leaving, -1);
        add_receive(b, team, previous, piece_span(all, coming), piece_bytes(all, coming));
        add_send(b, team, next, d ? piece_span(all, leaving) : own, piece_bytes(all, leaving));
        if (!d)
            add_copy(b, piece_span(all, team->me), own, piece_bytes(all, team->me));
        add_wait(b);
    }
}

/* A run of pieces that wraps round is two messages, which spares Bruck's final rotation. */
static void move_run(struct builder *b, const struct team *team, enum step_kind kind, int member,
                     const struct pieces *all, int first, int count)
{
    for (int run; count > 0; count -= run, first = 0) {
        run = count < team->size - first ? count : team->size - first;
        (kind == STEP_SEND ? add_send : add_receive)(b, team, member, piece_span(all, first),
                                                     pieces_bytes(all, first, first + run));
    }
}

static void bruck_allgather(struct builder *b, const struct team *team, struct span own,
                            const struct pieces *all)
{
    for (int held = 1; held < team->size; held *= 2) {
        const int count = held < team->size - held ? held : team->size - held;
        const int source = team_around(team, team->me, held);
        const int target = team_around(team, team->me, -held);

        move_run(b, team, STEP_RECEIVE, source, all, source, count);
        if (held > 1) {
            move_run(b, team, STEP_SEND, target, all, team->me, count);
        } else {
            add_send(b, team, target, own, piece_bytes(all, team->me));
            add_copy(b, piece_span(all, team->me), own, piece_bytes(all, team->me));
        }
        add_wait(b);
    }
}

static void tree_allgather(struct builder *b, const struct team *team, struct span own,
                           const struct pieces *all)
{
    const struct share place = share_in(all, team->me);

    add_copy(b, place.span, own, place.bytes);
    build_gather(b, ALGORITHM_BINOMIAL, team, 0, place, all);
    build_tree_bcast(b, ALGORITHM_BINOMIAL, team, 0, piece_span(all, 0),
                     pieces_bytes(all, 0, team->size));
}

void build_allgather(struct builder *b, enum algorithm algorithm, const struct team *team,
                     struct span own, const struct pieces *all)
{
    if (algorithm == ALGORITHM_LINEAR || team->size == 1)
        linear_allgather(b, team, own, all);
    else if (algorithm == ALGORITHM_RING)
        ring_allgather(b, team, own, all);
    else if (algorithm == ALGORITHM_BRUCK)
        bruck_allgather(b, team, own, all);
    else if (algorithm == ALGORITHM_DOUBLING)
        build_doubling_allgather(b, team, own, all);
    else
        tree_allgather(b, team, own, all);
}

void build_bcast(struct builder *b, enum algorithm algorithm, const struct team *team, int root,
                 struct span data, size_t bytes)
{
    if (algorithm != ALGORITHM_SCATTER_ALLGATHER) {
        build_tree_bcast(b, algorithm, team, root, data, bytes);
        return;
    }
    const struct pieces all = pieces_split(b, data, bytes, team->size);
    struct team gatherers = *team;

    gatherers.sated = root; /* Its buffer may be read-only. */
    build_scatter(b, ALGORITHM_BINOMIAL, team, root, &all, share_in(&all, team->me));
    build_allgather(b, allgather_after_scatter(team->size, bytes), &gatherers,
                    piece_span(&all, team->me), &all);
}
