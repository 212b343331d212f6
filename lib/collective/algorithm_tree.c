/*
 * Broadcast, reduce, gather and scatter along a tree.
 *
 * Every subtree is a range of members, wherever the root is. So a reduction keeps rank order and a
 * gather needs no rotation. The k-nomial trees are minimum spanning trees: a range is cut into k
 * parts, and its leader hands each other part to that part's first member.
 */
#include "algorithm.h"

enum { BRANCHES_MAX = 16 * (KNOMIAL_RADIX - 1) };

struct branch {
    int member;
    int lo, hi; /* The members under it. */
    int stage;  /* The branches of one stage finish at about the same time. */
};

/* One member's view. Taken last to first, each branch adjoins the range that it joins. */
struct tree {
    int parent;
    int me, lo, hi;
    int count;
    bool star; /* All other members are branches, and not listed. */
    struct branch branches[BRANCHES_MAX];
};

/* Where part i of a range starts. The longer parts come first. */
static int part_start(int lo, int hi, int parts, int i)
{
    if (i <= 0 || i >= parts)
        return i <= 0 ? lo : hi;
    return lo + (int)(((int64_t)(hi - lo) * i + parts - 1) / parts);
}

static int part_holding(int lo, int hi, int parts, int member)
{
    int part = 0;

    while (part_start(lo, hi, parts, part + 1) <= member)
        part++;
    return part;
}

static void add_branch(struct tree *tree, int lo, int hi, int parts, int i, int stage)
{
    const int start = part_start(lo, hi, parts, i);

    tree->branches[tree->count++] =
        (struct branch){start, start, part_start(lo, hi, parts, i + 1), stage};
}

/* Steps from the leader of a range down to the part that holds this member. */
static int enter_part(struct tree *tree, int leader, int *lo, int *hi, int parts)
{
    const int part = part_holding(*lo, *hi, parts, tree->me);
    const int start = part_start(*lo, *hi, parts, part);

    *hi = part_start(*lo, *hi, parts, part + 1);
    *lo = start;
    if (leader >= *lo && leader < *hi)
        return leader;
    tree->parent = leader;
    tree->lo = *lo;
    tree->hi = *hi;
    return start;
}

static void grow_knomial(struct tree *tree, int leader, int radix)
{
    for (int lo = tree->lo, hi = tree->hi, stage = 0; hi - lo > 1; stage++) {
        const int parts = min_int(radix, hi - lo);
        if (leader == tree->me) {
            const int mine = part_holding(lo, hi, parts, leader);
            for (int i = 0; i < mine; i++)
                add_branch(tree, lo, hi, parts, i, stage);
            for (int i = parts - 1; i > mine; i--)
                add_branch(tree, lo, hi, parts, i, stage);
        }
        leader = enter_part(tree, leader, &lo, &hi, parts);
    }
}

/* A leader has up to fan_out branches on each side. Only the root can have a lower side. */
static void grow_kary(struct tree *tree, int leader, int fan_out)
{
    while (leader != tree->me) {
        int lo = tree->me < leader ? tree->lo : leader + 1;
        int hi = tree->me < leader ? leader : tree->hi;
        leader = enter_part(tree, leader, &lo, &hi, min_int(fan_out, hi - lo));
    }
    const int lower = min_int(fan_out, leader - tree->lo);
    const int upper = min_int(fan_out, tree->hi - leader - 1);
    for (int i = 0; i < lower; i++)
        add_branch(tree, tree->lo, leader, lower, i, 0);
    for (int i = upper - 1; i >= 0; i--)
        add_branch(tree, leader + 1, tree->hi, upper, i, 0);
}

static void grow_star(struct tree *tree, int root)
{
    if (tree->me == root) {
        tree->star = true;
        tree->count = tree->hi - 1;
    } else {
        tree->parent = root;
        tree->lo = tree->me;
        tree->hi = tree->me + 1;
    }
}

/* With any_order, a k-ary tree counts its ranges from the root, which halves the root's work. */
static void grow(struct tree *tree, enum algorithm algorithm, const struct team *team, int root,
                 size_t bytes, bool any_order)
{
    const bool kary = algorithm == ALGORITHM_KARY || algorithm == ALGORITHM_CHAIN;
    const int turn = kary && any_order ? root : 0;

    tree->parent = NOBODY;
    tree->me = team_around(team, team->me, -turn);
    tree->lo = tree->count = 0;
    tree->hi = team->size;
    tree->star = false;
    if (algorithm == ALGORITHM_LINEAR)
        grow_star(tree, root);
    else if (kary)
        grow_kary(tree, root - turn, kary_fan_out(algorithm, bytes));
    else
        grow_knomial(tree, root, algorithm == ALGORITHM_BINOMIAL ? 2 : KNOMIAL_RADIX);

    for (int i = 0; turn && i < tree->count; i++)
        tree->branches[i].member = team_around(team, tree->branches[i].member, turn);
    if (tree->parent != NOBODY)
        tree->parent = team_around(team, tree->parent, turn);
}

static struct branch branch_of(const struct tree *tree, int i)
{
    if (!tree->star)
        return tree->branches[i];

    const int member = i < tree->me ? i : tree->count - (i - tree->me);
    return (struct branch){member, member, member + 1, (tree->count - 1 - i) / LINEAR_WINDOW};
}

void build_tree_bcast(struct builder *b, enum algorithm algorithm, const struct team *team,
                      int root, struct span data, size_t bytes)
{
    const bool pipelined = algorithm == ALGORITHM_KARY || algorithm == ALGORITHM_CHAIN;
    const struct segments cut =
        pipelined ? segments_of(b, bytes) : (struct segments){1, bytes, bytes};
    struct tree tree;

    grow(&tree, algorithm, team, root, bytes, true);

    /* Segment s arrives while segment s - 1 is passed on. */
    for (size_t s = 0; s <= cut.count; s++) {
        if (s < cut.count && tree.parent != NOBODY)
            add_receive(b, team, tree.parent, span_plus(data, s * cut.length),
                        segment_bytes(&cut, s));
        for (int i = 0; s > 0 && i < tree.count; i++)
            add_send(b, team, branch_of(&tree, i).member, span_plus(data, (s - 1) * cut.length),
                     segment_bytes(&cut, s - 1));
        add_wait(b);
    }
}

/* What a reduction receives in one round: one segment from the branches (stop, start]. */
struct batch {
    size_t segment;
    int start, stop;
    struct span slots;
};

struct tree_reduction {
    const struct team *team;
    struct tree tree;
    struct segments cut;
    struct span from, to; /* Below the root, `to` is one segment of scratch. */
};

static int stage_stop(const struct tree *tree, int start)
{
    int stop = start - 1;

    while (stop >= 0 && branch_of(tree, stop).stage == branch_of(tree, start).stage)
        stop--;
    return stop;
}

static int widest_stage(const struct tree *tree)
{
    int widest = 0;

    for (int start = tree->count - 1, stop; start >= 0; start = stop) {
        stop = stage_stop(tree, start);
        widest = start - stop > widest ? start - stop : widest;
    }
    return widest;
}

static struct span batch_slot(const struct tree_reduction *r, const struct batch *batch, int i)
{
    return span_plus(batch->slots, (size_t)(batch->start - i) * r->cut.length);
}

static void receive_batch(struct builder *b, const struct tree_reduction *r,
                          const struct batch *batch)
{
    for (int i = batch->start; i > batch->stop; i--)
        add_receive(b, r->team, branch_of(&r->tree, i).member, batch_slot(r, batch, i),
                    segment_bytes(&r->cut, batch->segment));
}

static void combine_batch(struct builder *b, const struct tree_reduction *r,
                          const struct batch *batch)
{
    const struct tree *tree = &r->tree;
    const size_t offset = batch->segment * r->cut.length;
    const size_t bytes = segment_bytes(&r->cut, batch->segment);
    const struct span sum = span_plus(r->to, tree->parent == NOBODY ? offset : 0);

    for (int i = batch->start; i > batch->stop; i--)
        add_combine(b, sum, i == tree->count - 1 ? span_plus(r->from, offset) : sum,
                    batch_slot(r, batch, i), branch_of(tree, i).lo < tree->me, bytes);
    if (batch->stop < 0 && tree->parent != NOBODY)
        add_send(b, r->team, tree->parent, sum, bytes);
}

/* Each batch arrives while the one before is combined. Segments also bound the scratch. */
static void reduce_branches(struct builder *b, const struct tree_reduction *r)
{
    const size_t slots_bytes = (size_t)widest_stage(&r->tree) * r->cut.length;
    struct batch arrived = {.start = NOBODY};
    struct span spare = take_scratch(b, slots_bytes);

    for (size_t segment = 0; segment < r->cut.count; segment++)
        for (int start = r->tree.count - 1; start >= 0; start = arrived.stop) {
            const struct batch next = {segment, start, stage_stop(&r->tree, start), spare};
            receive_batch(b, r, &next);
            if (arrived.start != NOBODY)
                combine_batch(b, r, &arrived);
            add_wait(b);
            if (arrived.start != NOBODY)
                spare = arrived.slots;
            else if (next.stop >= 0 || r->cut.count > 1)
                spare = take_scratch(b, slots_bytes);
            arrived = next;
        }
    combine_batch(b, r, &arrived);
}

void build_tree_reduce(struct builder *b, enum algorithm algorithm, const struct team *team,
                       int root, struct span from, struct span to, size_t bytes)
{
    struct tree_reduction r;

    r.team = team;
    r.cut = segments_of(b, bytes);
    r.from = from;
    grow(&r.tree, algorithm, team, root, bytes, b->model.commutative);
    if (r.tree.count) {
        r.to = r.tree.parent == NOBODY ? to : take_scratch(b, r.cut.length);
        reduce_branches(b, &r);
    } else if (r.tree.parent == NOBODY) {
        add_copy(b, to, from, bytes);
    } else {
        for (size_t s = 0; s < r.cut.count; s++)
            add_send(b, team, r.tree.parent, span_plus(from, s * r.cut.length),
                     segment_bytes(&r.cut, s));
    }
    add_wait(b);
}

/* Where a member with branches keeps its subtree's pieces. */
static struct pieces subtree_room(struct builder *b, const struct tree *tree,
                                  const struct pieces *all)
{
    return all->absent ? pieces_in_scratch(b, all, tree->lo, tree->hi) : *all;
}

void build_gather(struct builder *b, enum algorithm algorithm, const struct team *team, int root,
                  struct share own, const struct pieces *all)
{
    struct tree tree;

    grow(&tree, algorithm, team, root, 0, false);
    if (tree.count || tree.parent == NOBODY) {
        const struct pieces room = subtree_room(b, &tree, all);
        for (int i = tree.count - 1; i >= 0; i--) {
            const struct branch branch = branch_of(&tree, i);
            add_receive(b, team, branch.member, piece_span(&room, branch.lo),
                        pieces_bytes(&room, branch.lo, branch.hi));
        }
        add_copy(b, piece_span(&room, tree.me), own.span,
                 min_size(own.bytes, piece_bytes(&room, tree.me)));
        add_wait(b);
        own = (struct share){piece_span(&room, tree.lo), pieces_bytes(&room, tree.lo, tree.hi)};
    }
    if (tree.parent != NOBODY)
        add_send(b, team, tree.parent, own.span, own.bytes);
    add_wait(b);
}

void build_scatter(struct builder *b, enum algorithm algorithm, const struct team *team, int root,
                   const struct pieces *all, struct share own)
{
    struct tree tree;

    grow(&tree, algorithm, team, root, 0, false);
    if (!tree.count && tree.parent != NOBODY) {
        add_receive(b, team, tree.parent, own.span, own.bytes);
        add_wait(b);
        return;
    }
    const struct pieces room = subtree_room(b, &tree, all);
    if (tree.parent != NOBODY)
        add_receive(b, team, tree.parent, piece_span(&room, tree.lo),
                    pieces_bytes(&room, tree.lo, tree.hi));
    add_wait(b);
    for (int i = 0; i < tree.count; i++) {
        const struct branch branch = branch_of(&tree, i);
        add_send(b, team, branch.member, piece_span(&room, branch.lo),
                 pieces_bytes(&room, branch.lo, branch.hi));
    }
    add_copy(b, own.span, piece_span(&room, tree.me),
             min_size(own.bytes, piece_bytes(&room, tree.me)));
    add_wait(b);
}
