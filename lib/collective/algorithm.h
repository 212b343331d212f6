/*
 * What algorithms are made of. Each build_ function adds one rank's steps for an operation within
 * a team, and ends with a wait, so that they can follow one another. Where one takes `from` and
 * `to`, the two are the same span or do not overlap.
 */
#pragma once

#include "cost.h"
#include "schedule.h"

struct builder {
    struct schedule *schedule;
    const struct collective_call *call;
    const struct topology *topology;
    struct model model;
    size_t unit;      /* Data is cut only at multiples of this. */
    size_t scratch;   /* How much is taken. Lowering it reuses the rest. */
    size_t transfers; /* Started since the last wait. */
    bool wait;        /* The next step waits. */
    size_t *offsets;  /* For pieces_of_sizes(). */
};

enum { NOBODY = -1 };

/* Some ranks of the group, numbered from 0. */
struct team {
    int size, me;
    int first, stride; /* Member i sits at position first + i * stride, */
    const int *starts; /* or at starts[i]. */
    const int *order;  /* From positions to ranks; null if they are the same. */
    int deputy;        /* This member, if any, is the call's root instead. */
    int sated;         /* This member, if any, has the data already: nothing is sent to it. */
};

/* A buffer cut into one piece per member. */
struct pieces {
    struct span base;
    size_t unit, units;    /* Each has this many units, */
    int longer;            /* and the first few have one more; */
    const int *starts;     /* or piece i starts at unit starts[i]; */
    const size_t *offsets; /* or at byte offsets[i]; */
    const size_t *sizes;   /* or it is block i of base's stream, and cannot be joined to others. */
    bool absent;           /* This rank knows the cuts, but has no such buffer. */
};

static inline struct team team_strided(int size, int me, int first, int stride)
{
    return (struct team){size, me, first, stride, .deputy = NOBODY, .sated = NOBODY};
}

/* Flat and mesh algorithms number the ranks in the topology's order if the call allows it. */
static inline int seat_of(const struct builder *b, int rank)
{
    return b->topology->order && b->model.shape.in_order ? b->topology->position[rank] : rank;
}

static inline struct team team_of_seats(const struct builder *b, int size, int me, int first,
                                        int stride)
{
    struct team team = team_strided(size, me, first, stride);

    team.order = b->model.shape.in_order ? b->topology->order : NULL;
    return team;
}

/* The member `distance` further round the ring; distance is from -size to size. */
static inline int team_around(const struct team *team, int member, int distance)
{
    const int sum = member + distance;

    return sum < 0 ? sum + team->size : sum >= team->size ? sum - team->size : sum;
}

static inline struct span span_of(enum stream stream)
{
    return (struct span){stream, WHOLE_STREAM, 0};
}

static inline struct span span_plus(struct span span, size_t offset)
{
    span.offset += offset;
    return span;
}

static inline bool span_same(struct span a, struct span b)
{
    return a.stream == b.stream && a.block == b.block && a.offset == b.offset;
}

static inline struct pieces pieces_equal(struct span base, size_t bytes_each)
{
    return (struct pieces){.base = base, .unit = bytes_each, .units = 1};
}

/* Blocks of the given sizes, each a stream of its own; or of bytes_each, if sizes is null. */
static inline struct pieces pieces_of_blocks(enum stream stream, const size_t *sizes,
                                             size_t bytes_each)
{
    return (struct pieces){.base = span_of(stream), .unit = bytes_each, .units = 1, .sizes = sizes};
}

static inline size_t piece_offset(const struct pieces *pieces, int i)
{
    if (pieces->offsets)
        return pieces->offsets[i];
    if (pieces->starts)
        return (size_t)pieces->starts[i] * pieces->unit;
    return ((size_t)i * pieces->units + (size_t)(i < pieces->longer ? i : pieces->longer)) *
           pieces->unit;
}

static inline struct span piece_span(const struct pieces *pieces, int i)
{
    if (pieces->sizes)
        return (struct span){pieces->base.stream, i, 0};
    return span_plus(pieces->base, piece_offset(pieces, i));
}

/* The length of pieces [lo, hi). */
static inline size_t pieces_bytes(const struct pieces *pieces, int lo, int hi)
{
    return pieces->sizes ? pieces->sizes[lo] : piece_offset(pieces, hi) - piece_offset(pieces, lo);
}

static inline size_t piece_bytes(const struct pieces *pieces, int i)
{
    return pieces_bytes(pieces, i, i + 1);
}

/* algorithm.c: single steps. Copies and reductions of nothing are left out. */

void add_send(struct builder *b, const struct team *team, int member, struct span from,
              size_t bytes);
void add_receive(struct builder *b, const struct team *team, int member, struct span to,
                 size_t bytes);
void add_copy(struct builder *b, struct span to, struct span from, size_t bytes);
void add_reduce(struct builder *b, struct span to, struct span left, struct span right,
                size_t bytes);
void add_wait(struct builder *b);
struct span take_scratch(struct builder *b, size_t bytes);

/* to = theirs (op) mine if theirs comes from lower ranks, and otherwise mine (op) theirs. */
static inline void add_combine(struct builder *b, struct span to, struct span mine,
                               struct span theirs, bool theirs_is_lower, size_t bytes)
{
    add_reduce(b, to, theirs_is_lower ? theirs : mine, theirs_is_lower ? mine : theirs, bytes);
}

/* `count` pieces that are as equal as whole units allow. */
struct pieces pieces_split(const struct builder *b, struct span base, size_t bytes, int count);

/* Adjoining pieces of the given sizes. Once per schedule. */
struct pieces pieces_of_sizes(struct builder *b, struct span base, const size_t *sizes, int count);

/* The same cuts in fresh scratch that holds pieces [lo, hi) only. */
struct pieces pieces_in_scratch(struct builder *b, const struct pieces *pieces, int lo, int hi);

/* How a pipeline cuts its data: at least one segment, of which only the last may be short. */
struct segments {
    size_t count, length, total;
};

struct segments segments_of(const struct builder *b, size_t bytes);

static inline size_t segment_bytes(const struct segments *segments, size_t i)
{
    return min_size(segments->length, segments->total - i * segments->length);
}

/* algorithm_tree.c: linear, binomial, knomial, kary and chain. */

void build_tree_bcast(struct builder *b, enum algorithm algorithm, const struct team *team,
                      int root, struct span data, size_t bytes);
void build_tree_reduce(struct builder *b, enum algorithm algorithm, const struct team *team,
                       int root, struct span from, struct span to, size_t bytes);

/* One rank's piece. */
struct share {
    struct span span;
    size_t bytes;
};

static inline struct share share_in(const struct pieces *all, int me)
{
    return (struct share){piece_span(all, me), piece_bytes(all, me)};
}

/* Linear, binomial or knomial. Below the root, `all` may be absent. */
void build_gather(struct builder *b, enum algorithm algorithm, const struct team *team, int root,
                  struct share own, const struct pieces *all);
void build_scatter(struct builder *b, enum algorithm algorithm, const struct team *team, int root,
                   const struct pieces *all, struct share own);

/* algorithm_cube.c: recursive doubling and halving. */

void build_doubling_allgather(struct builder *b, const struct team *team, struct span own,
                              const struct pieces *all);
void build_doubling_allreduce(struct builder *b, const struct team *team, struct span from,
                              struct span to, size_t bytes);

/* root is NOBODY for an allreduce. */
void build_halving_reduce(struct builder *b, const struct team *team, int root, struct span from,
                          struct span to, size_t bytes);
void build_halving_reduce_scatter(struct builder *b, const struct team *team,
                                  const struct pieces *all, struct span to);

/* algorithm_spread.c and algorithm_reduce.c: any algorithm but mesh and levels. */

void build_bcast(struct builder *b, enum algorithm algorithm, const struct team *team, int root,
                 struct span data, size_t bytes);
void build_allgather(struct builder *b, enum algorithm algorithm, const struct team *team,
                     struct span own, const struct pieces *all);
void build_reduce(struct builder *b, enum algorithm algorithm, const struct team *team, int root,
                  struct span from, struct span to, size_t bytes);

/* A barrier is one of no bytes. */
void build_allreduce(struct builder *b, enum algorithm algorithm, const struct team *team,
                     struct span from, struct span to, size_t bytes);

/* `to` is the rank's own piece of `all`, or outside it. */
void build_reduce_scatter(struct builder *b, enum algorithm algorithm, const struct team *team,
                          const struct pieces *all, struct span to);

/* algorithm_scan.c */

void build_scan(struct builder *b, enum algorithm algorithm, const struct team *team,
                bool exclusive, struct span from, struct span to, size_t bytes);

/* algorithm_alltoall.c */

void build_alltoall(struct builder *b, enum algorithm algorithm, const struct team *team,
                    const struct pieces *from, const struct pieces *to);
void build_neighbors(struct builder *b, const struct team *team);

/* The whole call, composed from smaller teams: algorithm_mesh.c, _levels.c and _between.c. */

void build_by_mesh(struct builder *b);
void build_by_levels(struct builder *b);
void build_between_groups(struct builder *b);

/* Where the call's input lies. */
static inline struct span call_input(const struct collective_call *call)
{
    return span_of(call->in_place ? STREAM_OUTPUT : STREAM_INPUT);
}

/* The rank's own block of a gather, scatter or allgather: in `all` if in place, else
 * in `stream`. */
static inline struct share call_share(const struct collective_call *call, const struct pieces *all,
                                      enum stream stream)
{
    return call->in_place ? share_in(all, call->rank)
                          : (struct share){span_of(stream), call->bytes};
}
