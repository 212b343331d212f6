/*
 * Composition by level. Each node of the topology has a leader: the root if it is there, and
 * otherwise the node's first rank. The leaders of a node's children form a team, which uses the
 * algorithm that is cheapest at its distance. So data crosses each boundary once.
 */
#include "algorithm.h"

/* One team that this rank is in. */
struct storey {
    struct team team;
    int leader;
    int lo, hi; /* The positions under the whole team. */
    int width;  /* The most ranks under a member. */
    struct model model;
};

/* This rank's teams, outermost first. It leads all but the first. */
struct tower {
    struct storey storeys[DISTANCES];
    int count;
    bool at_top; /* The first team spans the group. */
};

/* Which child of a tier holds a position. */
static int child_at(const struct topology *topology, int tier, int position)
{
    const int *starts = topology->starts[tier];
    int lo = 0;

    if (!starts)
        return position;
    for (int hi = topology->children[tier]; hi - lo > 1;) {
        const int middle = lo + (hi - lo) / 2;
        if (starts[middle] <= position)
            lo = middle;
        else
            hi = middle;
    }
    return lo;
}

static int position_of(const struct topology *topology, int rank)
{
    return topology->position ? topology->position[rank] : rank;
}

static void raise_tower(struct tower *tower, const struct builder *b, int root)
{
    const struct topology *topology = b->topology;
    const int here = position_of(topology, b->call->rank);
    const int there = root == NOBODY ? NOBODY : position_of(topology, root);

    for (int tier = 0, lo = 0, hi = topology->shape.ranks; tier < topology->shape.tiers; tier++) {
        const int *starts = topology->starts[tier];
        const int first = child_at(topology, tier, lo);
        const int mine = child_at(topology, tier, here);
        struct storey storey = {.lo = lo, .hi = hi, .width = topology->shape.tier[tier].width};

        storey.team =
            team_strided(child_at(topology, tier, hi - 1) - first + 1, mine - first, lo, 1);
        storey.team.starts = starts ? starts + first : NULL;
        storey.team.order = topology->order;
        if (there >= lo && there < hi)
            storey.leader = storey.team.deputy = child_at(topology, tier, there) - first;
        lo = starts ? starts[mine] : here;
        hi = starts ? starts[mine + 1] : here + 1;

        const bool leads = here == (there >= lo && there < hi ? there : lo);
        if (tier == 0)
            tower->at_top = leads;
        if (leads) {
            storey.model = model_of_tier(&b->model, tier, storey.team.size);
            tower->storeys[tower->count++] = storey;
        }
    }
}

static void bcast_down(struct builder *b, const struct tower *tower, int top, struct span data,
                       size_t bytes)
{
    for (int i = top; i < tower->count; i++) {
        const struct storey *s = &tower->storeys[i];
        build_bcast(b, cheapest_algorithm(&s->model, COLLECTIVE_BCAST, bytes), &s->team, s->leader,
                    data, bytes);
    }
}

/* Returns where this rank's partial result is. */
static struct span reduce_up(struct builder *b, const struct tower *tower, int top,
                             struct span from, struct span to, size_t bytes)
{
    for (int i = tower->count - 1; i >= top; i--) {
        const struct storey *s = &tower->storeys[i];
        const size_t taken = b->scratch;
        if (s->team.size == 1)
            continue;
        build_reduce(b, cheapest_algorithm(&s->model, COLLECTIVE_REDUCE, bytes), &s->team,
                     s->leader, from, to, bytes);
        b->scratch = taken;
        from = to;
    }
    return from;
}

static void levels_reduce(struct builder *b, const struct tower *tower)
{
    const struct collective_call *call = b->call;
    const struct span to = call->rank == call->root
                               ? span_of(STREAM_OUTPUT)
                               : take_scratch(b, tower->count > 1 ? call->bytes : 0);

    reduce_up(b, tower, 0, call_input(call), to, call->bytes);
}

static void levels_allreduce(struct builder *b, const struct tower *tower)
{
    const struct storey *top = &tower->storeys[0];
    const bool barrier = b->call->kind == COLLECTIVE_BARRIER;
    const size_t bytes = barrier ? 0 : b->call->bytes;
    const struct span to = span_of(barrier ? STREAM_SCRATCH : STREAM_OUTPUT);
    const struct span sum =
        reduce_up(b, tower, tower->at_top, barrier ? to : call_input(b->call), to, bytes);

    if (tower->at_top)
        build_allreduce(b, cheapest_algorithm(&top->model, b->call->kind, bytes), &top->team, sum,
                        to, bytes);
    bcast_down(b, tower, tower->at_top, to, bytes);
}

/* A storey's view of a buffer that has a block for each position. */
static struct pieces pieces_of_storey(const struct storey *s, const struct pieces *blocks)
{
    struct pieces pieces = *blocks;

    pieces.starts = s->team.starts;
    if (!pieces.starts)
        pieces.base = piece_span(blocks, s->lo);
    return pieces;
}

/* Where a rank keeps the blocks that pass through it. */
struct store {
    struct pieces by_rank;     /* The caller's buffer of all blocks. */
    struct pieces by_position; /* That, or scratch. */
    bool whole;                /* There is room for all, and not only for what the rank leads. */
    struct share own;
};

static struct store open_store(struct builder *b, const struct tower *tower, enum stream all,
                               enum stream own)
{
    const struct collective_call *call = b->call;
    struct store store = {.by_rank = pieces_equal(span_of(all), call->bytes),
                          .whole = call->kind == COLLECTIVE_ALLGATHER || call->rank == call->root};

    store.own = call_share(call, &store.by_rank, own);
    store.by_position = store.by_rank;
    if (store.whole && b->topology->order)
        store.by_position = pieces_in_scratch(b, &store.by_rank, 0, b->topology->shape.ranks);
    else if (!store.whole && tower->count > 1)
        store.by_position =
            pieces_in_scratch(b, &store.by_rank, tower->storeys[1].lo, tower->storeys[1].hi);
    return store;
}

static struct share share_at(const struct tower *tower, int i, const struct store *store,
                             const struct pieces *all)
{
    return i == tower->count - 1 ? store->own : share_in(all, tower->storeys[i].team.me);
}

/* The gather or scatter of one storey. */
static void move_blocks(struct builder *b, const struct tower *tower, int i,
                        enum collective_kind kind, const struct store *store)
{
    const struct storey *s = &tower->storeys[i];
    const enum algorithm algorithm =
        cheapest_algorithm(&s->model, kind, (size_t)s->width * b->call->bytes);
    struct pieces all = pieces_of_storey(s, &store->by_position);

    all.absent = i == 0 && !store->whole;
    if (kind == COLLECTIVE_GATHER)
        build_gather(b, algorithm, &s->team, s->leader, share_at(tower, i, store, &all), &all);
    else
        build_scatter(b, algorithm, &s->team, s->leader, &all, share_at(tower, i, store, &all));
}

/* Copies the blocks from the order of positions into rank order, or back. */
static void reorder(struct builder *b, const struct store *store, bool into_rank_order)
{
    const int *order = b->topology->order;

    for (int i = 0; store->whole && order && i < b->topology->shape.ranks; i++) {
        const struct span ranked = piece_span(&store->by_rank, order[i]);
        const struct span placed = piece_span(&store->by_position, i);
        add_copy(b, into_rank_order ? ranked : placed, into_rank_order ? placed : ranked,
                 b->call->bytes);
    }
}

static void levels_gather(struct builder *b, const struct tower *tower)
{
    const struct store store = open_store(b, tower, STREAM_OUTPUT, STREAM_INPUT);

    for (int i = tower->count - 1; i >= 0; i--)
        move_blocks(b, tower, i, COLLECTIVE_GATHER, &store);
    reorder(b, &store, true);
}

static void levels_scatter(struct builder *b, const struct tower *tower)
{
    struct store store = open_store(b, tower, STREAM_INPUT, STREAM_OUTPUT);

    if (b->call->in_place)
        store.own = share_in(&store.by_position, position_of(b->topology, b->call->rank));
    reorder(b, &store, false);
    for (int i = 0; i < tower->count; i++)
        move_blocks(b, tower, i, COLLECTIVE_SCATTER, &store);
}

static void levels_allgather(struct builder *b, const struct tower *tower)
{
    const struct store store = open_store(b, tower, STREAM_OUTPUT, STREAM_INPUT);
    const struct storey *top = &tower->storeys[0];

    for (int i = tower->count - 1; i >= tower->at_top; i--)
        move_blocks(b, tower, i, COLLECTIVE_GATHER, &store);
    if (tower->at_top) {
        const struct pieces all = pieces_of_storey(top, &store.by_position);
        const size_t each = (size_t)top->width * b->call->bytes;
        build_allgather(b, cheapest_algorithm(&top->model, COLLECTIVE_ALLGATHER, each), &top->team,
                        share_at(tower, 0, &store, &all).span, &all);
    }
    bcast_down(b, tower, tower->at_top, store.by_position.base,
               (size_t)b->topology->shape.ranks * b->call->bytes);
    reorder(b, &store, true);
}

void build_by_levels(struct builder *b)
{
    const enum collective_kind kind = b->call->kind;
    struct tower tower = {0};

    raise_tower(&tower, b, kind_has(kind, HAS_ROOT) ? b->call->root : NOBODY);
    if (kind == COLLECTIVE_BCAST)
        bcast_down(b, &tower, 0, span_of(STREAM_OUTPUT), b->call->bytes);
    else if (kind == COLLECTIVE_GATHER)
        levels_gather(b, &tower);
    else if (kind == COLLECTIVE_SCATTER)
        levels_scatter(b, &tower);
    else if (kind == COLLECTIVE_ALLGATHER)
        levels_allgather(b, &tower);
    else if (kind == COLLECTIVE_REDUCE)
        levels_reduce(b, &tower);
    else
        levels_allreduce(b, &tower);
}
