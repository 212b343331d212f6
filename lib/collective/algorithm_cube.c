/* The hypercube algorithms, for any number of members: recursive doubling and halving. */
#include "algorithm.h"

enum { DIMENSIONS_MAX = 32 };

/* A range of members cut in two. The lower half may have one more. */
struct halves {
    int lo, middle, hi;
};

/* The ranges that hold this member, from the whole team down. */
static int find_halves(const struct team *team, struct halves path[DIMENSIONS_MAX])
{
    int depth = 0;

    for (int lo = 0, hi = team->size; hi - lo > 1; depth++) {
        const int middle = hi - (hi - lo) / 2;
        path[depth] = (struct halves){lo, middle, hi};
        if (team->me < middle)
            hi = middle;
        else
            lo = middle;
    }
    return depth;
}

/* Every member learns what the other half holds. The last serves the odd one out as well. */
static void swap_halves(struct builder *b, const struct team *team, struct halves h,
                        struct share mine, struct share theirs)
{
    const int reach = h.middle - h.lo;
    const int partner = team->me < h.middle ? team->me + reach : team->me - reach;

    add_receive(b, team, partner < h.hi ? partner : h.hi - 1, theirs.span, theirs.bytes);
    if (partner < h.hi)
        add_send(b, team, partner, mine.span, mine.bytes);
    if (team->me == h.hi - 1 && (h.hi - h.lo) % 2)
        add_send(b, team, h.middle - 1, mine.span, mine.bytes);
}

void build_doubling_allgather(struct builder *b, const struct team *team, struct span own,
                              const struct pieces *all)
{
    struct halves path[DIMENSIONS_MAX];
    const int depth = find_halves(team, path);

    for (int d = depth - 1; d >= 0; d--) {
        const struct halves h = path[d];
        const struct share lower = {piece_span(all, h.lo), pieces_bytes(all, h.lo, h.middle)};
        const struct share upper = {piece_span(all, h.middle), pieces_bytes(all, h.middle, h.hi)};
        struct share mine = team->me < h.middle ? lower : upper;

        if (d == depth - 1)
            mine.span = own;
        swap_halves(b, team, h, mine, team->me < h.middle ? upper : lower);
        if (d == depth - 1)
            add_copy(b, piece_span(all, team->me), own, mine.bytes);
        add_wait(b);
    }
}

void build_doubling_allreduce(struct builder *b, const struct team *team, struct span from,
                              struct span to, size_t bytes)
{
    struct halves path[DIMENSIONS_MAX];
    const int depth = find_halves(team, path);
    const struct span spare = take_scratch(b, depth > 1 || span_same(from, to) ? bytes : 0);

    for (int d = depth - 1; d >= 0; d--, from = to) {
        const struct span theirs = span_same(from, to) ? spare : to;
        swap_halves(b, team, path[d], (struct share){from, bytes}, (struct share){theirs, bytes});
        add_wait(b);
        add_combine(b, to, from, theirs, team->me >= path[d].middle, bytes);
    }
}

/* Halving needs a power of two, so the first members pair up, and one of each pair is a corner. */
struct cube {
    const struct team *team;
    int corners, dimensions, pairs;
    int root;   /* This member is a corner, even as the second of a pair. */
    int corner; /* Of this member, or of its pair. */
    int mate;   /* The other of this member's pair, or NOBODY. */

    /* The byte ranges of each round. */
    struct extent {
        size_t offset, bytes;
    } kept[DIMENSIONS_MAX], given[DIMENSIONS_MAX];
};

static int corner_of(const struct cube *cube, int member)
{
    return member < 2 * cube->pairs ? member / 2 : member - cube->pairs;
}

static int first_member(const struct cube *cube, int corner)
{
    return corner < cube->pairs ? 2 * corner : corner + cube->pairs;
}

static int corner_member(const struct cube *cube, int corner)
{
    const bool has_root = cube->root != NOBODY && corner_of(cube, cube->root) == corner;

    return has_root ? cube->root : first_member(cube, corner);
}

static void cube_init(struct cube *cube, const struct team *team, int root)
{
    cube->team = team;
    cube->root = root;
    cube->dimensions = (int)floor_log2((uint64_t)team->size);
    cube->corners = 1 << cube->dimensions;
    cube->pairs = team->size - cube->corners;
    cube->corner = corner_of(cube, team->me);
    cube->mate = team->me < 2 * cube->pairs ? team->me ^ 1 : NOBODY;
}

static bool is_corner(const struct cube *cube)
{
    return corner_member(cube, cube->corner) == cube->team->me;
}

/* Receives part of a member's vector, and combines it with this one's into `work`. */
static void take_in(struct builder *b, const struct team *team, int member, struct span from,
                    struct span work, struct extent part)
{
    const size_t taken = b->scratch;
    const struct span to = span_plus(work, part.offset);
    const struct span theirs = span_same(from, work) ? take_scratch(b, part.bytes) : to;

    add_receive(b, team, member, theirs, part.bytes);
    add_wait(b);
    add_combine(b, to, span_plus(from, part.offset), theirs, member < team->me, part.bytes);
    b->scratch = taken;
}

/*
 * Leaves each corner with one reduced part in `work`. Starting with the nearest partner keeps rank
 * order, but shuffles the parts. With `owned` the pieces are the members', and each gets its own.
 */
static void halve(struct builder *b, struct cube *cube, const struct pieces *pieces, bool owned,
                  struct span work)
{
    const struct team *team = cube->team;
    struct span from = pieces->base;

    if (cube->mate != NOBODY) {
        const size_t bytes = pieces_bytes(pieces, 0, owned ? team->size : cube->corners);
        take_in(b, team, cube->mate, from, work, (struct extent){0, bytes});
        from = work;
    }
    for (int d = 0, lo = 0; d < cube->dimensions; d++, from = work) {
        const int half = cube->corners >> (d + 1);
        const int bit = owned ? half : 1 << d;
        const int partner = corner_member(cube, cube->corner ^ bit);
        const bool upper = cube->corner & bit;
        size_t cuts[3];

        for (int i = 0; i < 3; i++)
            cuts[i] =
                piece_offset(pieces, owned ? first_member(cube, lo + i * half) : lo + i * half);
        cube->kept[d] = (struct extent){cuts[upper], cuts[upper + 1] - cuts[upper]};
        cube->given[d] = (struct extent){cuts[!upper], cuts[!upper + 1] - cuts[!upper]};
        add_send(b, team, partner, span_plus(from, cube->given[d].offset), cube->given[d].bytes);
        take_in(b, team, partner, from, work, cube->kept[d]);
        lo += upper ? half : 0;
    }
}

/* Undoes the halving: towards the root, or towards every corner if there is none. */
static void rejoin(struct builder *b, const struct cube *cube, struct span work)
{
    const bool to_all = cube->root == NOBODY;
    const int astray = to_all ? 0 : cube->corner ^ corner_of(cube, cube->root);

    for (int d = cube->dimensions - 1; d >= 0; d--) {
        const int partner = corner_member(cube, cube->corner ^ 1 << d);
        const bool done = astray >> d & 1;
        if (!done)
            add_receive(b, cube->team, partner, span_plus(work, cube->given[d].offset),
                        cube->given[d].bytes);
        if (done || to_all)
            add_send(b, cube->team, partner, span_plus(work, cube->kept[d].offset),
                     cube->kept[d].bytes);
        add_wait(b);
        if (done)
            return;
    }
}

/* All that the other of a pair does. It gets `result` back, unless that is null. */
static void leave_to_mate(struct builder *b, const struct cube *cube, struct share vector,
                          const struct share *result)
{
    add_send(b, cube->team, cube->mate, vector.span, vector.bytes);
    add_wait(b);
    if (result)
        add_receive(b, cube->team, cube->mate, result->span, result->bytes);
    add_wait(b);
}

void build_halving_reduce(struct builder *b, const struct team *team, int root, struct span from,
                          struct span to, size_t bytes)
{
    struct cube cube;

    cube_init(&cube, team, root);
    if (!is_corner(&cube)) {
        const struct share result = {to, bytes};
        leave_to_mate(b, &cube, (struct share){from, bytes}, root == NOBODY ? &result : NULL);
        return;
    }
    const struct pieces parts = pieces_split(b, from, bytes, cube.corners);
    const struct span work = root == NOBODY || root == team->me ? to : take_scratch(b, bytes);
    halve(b, &cube, &parts, false, work);
    rejoin(b, &cube, work);
    if (root == NOBODY && cube.mate != NOBODY)
        add_send(b, team, cube.mate, to, bytes);
    add_wait(b);
}

void build_halving_reduce_scatter(struct builder *b, const struct team *team,
                                  const struct pieces *all, struct span to)
{
    const struct share result = {to, piece_bytes(all, team->me)};
    struct cube cube;

    cube_init(&cube, team, NOBODY);
    if (!is_corner(&cube)) {
        leave_to_mate(b, &cube, (struct share){all->base, pieces_bytes(all, 0, team->size)},
                      &result);
        return;
    }
    const struct pieces work = pieces_in_scratch(b, all, 0, team->size);
    halve(b, &cube, all, true, work.base);
    if (cube.mate != NOBODY)
        add_send(b, team, cube.mate, piece_span(&work, cube.mate), piece_bytes(&work, cube.mate));
    add_copy(b, to, piece_span(&work, team->me), result.bytes);
    add_wait(b);
}
