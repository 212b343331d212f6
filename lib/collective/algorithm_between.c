/* Collectives between two groups. Where it saves messages, each group's rank 0 speaks for it. */
#include "algorithm.h"

struct teams {
    struct team local, remote;
    bool speaks; /* This is rank 0. */
};

static enum algorithm local_algorithm(const struct builder *b, enum collective_kind kind,
                                      size_t bytes)
{
    return cheapest_algorithm(&b->model, kind, bytes);
}

static void bcast_locally(struct builder *b, const struct teams *sides, struct span data,
                          size_t bytes)
{
    build_bcast(b, local_algorithm(b, COLLECTIVE_BCAST, bytes), &sides->local, 0, data, bytes);
}

/* Returns where rank 0 has the sum of the inputs. */
static struct span reduce_locally(struct builder *b, const struct teams *sides, size_t bytes)
{
    const struct span input = span_of(bytes ? STREAM_INPUT : STREAM_SCRATCH);

    if (sides->local.size == 1)
        return input;

    const struct span sum = take_scratch(b, sides->speaks ? bytes : 0);
    build_reduce(b, local_algorithm(b, COLLECTIVE_REDUCE, bytes), &sides->local, 0, input, sum,
                 bytes);
    return sum;
}

static void swap(struct builder *b, const struct teams *sides, struct share ours,
                 struct share theirs)
{
    if (!sides->speaks)
        return;
    add_receive(b, &sides->remote, 0, theirs.span, theirs.bytes);
    add_send(b, &sides->remote, 0, ours.span, ours.bytes);
    add_wait(b);
}

static void act_as_root(struct builder *b, const struct team *remote)
{
    const struct collective_call *call = b->call;
    const bool variable = call->kind == COLLECTIVE_GATHERV || call->kind == COLLECTIVE_SCATTERV;
    const bool gathers = call->kind == COLLECTIVE_GATHER || call->kind == COLLECTIVE_GATHERV;
    const size_t *sizes = gathers ? call->received : call->sent;
    const struct pieces all = pieces_of_blocks(gathers ? STREAM_OUTPUT : STREAM_INPUT,
                                               variable ? sizes : NULL, call->bytes);

    if (call->kind == COLLECTIVE_BCAST)
        add_send(b, remote, 0, span_of(STREAM_OUTPUT), call->bytes);
    else if (call->kind == COLLECTIVE_REDUCE)
        add_receive(b, remote, 0, span_of(STREAM_OUTPUT), call->bytes);
    else
        for (int i = 0; i < remote->size; i++)
            (gathers ? add_receive : add_send)(b, remote, i, piece_span(&all, i),
                                               piece_bytes(&all, i));
}

static void serve_root(struct builder *b, const struct teams *sides)
{
    const struct collective_call *call = b->call;

    if (call->kind == COLLECTIVE_BCAST) {
        if (sides->speaks)
            add_receive(b, &sides->remote, call->root, span_of(STREAM_OUTPUT), call->bytes);
        add_wait(b);
        bcast_locally(b, sides, span_of(STREAM_OUTPUT), call->bytes);
    } else if (call->kind == COLLECTIVE_REDUCE) {
        const struct span sum = reduce_locally(b, sides, call->bytes);
        if (sides->speaks)
            add_send(b, &sides->remote, call->root, sum, call->bytes);
    } else if (call->kind == COLLECTIVE_GATHER || call->kind == COLLECTIVE_GATHERV) {
        add_send(b, &sides->remote, call->root, span_of(STREAM_INPUT), call->bytes);
    } else {
        add_receive(b, &sides->remote, call->root, span_of(STREAM_OUTPUT), call->bytes);
    }
}

static void allreduce_between(struct builder *b, const struct teams *sides, struct share result)
{
    swap(b, sides, (struct share){reduce_locally(b, sides, result.bytes), result.bytes}, result);
    bcast_locally(b, sides, result.span, result.bytes);
}

static void allgather_between(struct builder *b, const struct teams *sides)
{
    const size_t block = b->call->bytes;
    const size_t total = (size_t)sides->local.size * block;
    const struct share result = {span_of(STREAM_OUTPUT),
                                 (size_t)sides->remote.size * b->call->remote_bytes};
    struct pieces ours = pieces_equal(take_scratch(b, sides->speaks ? total : 0), block);

    ours.absent = !sides->speaks;
    build_gather(b, local_algorithm(b, COLLECTIVE_GATHER, block), &sides->local, 0,
                 (struct share){span_of(STREAM_INPUT), block}, &ours);
    swap(b, sides, (struct share){ours.base, total}, result);
    bcast_locally(b, sides, result.span, result.bytes);
}

static void reduce_scatter_between(struct builder *b, const struct teams *sides)
{
    const struct collective_call *call = b->call;
    const int size = sides->local.size;
    struct pieces theirs = call->kind == COLLECTIVE_REDUCE_SCATTERV
                               ? pieces_of_sizes(b, span_of(STREAM_SCRATCH), call->received, size)
                               : pieces_equal(span_of(STREAM_SCRATCH), call->bytes);
    const size_t total = pieces_bytes(&theirs, 0, size);

    theirs.base = take_scratch(b, sides->speaks ? total : 0);
    theirs.absent = !sides->speaks;
    swap(b, sides, (struct share){reduce_locally(b, sides, total), total},
         (struct share){theirs.base, total});
    build_scatter(b, local_algorithm(b, COLLECTIVE_SCATTER, total / (size_t)size), &sides->local, 0,
                  &theirs,
                  (struct share){span_of(STREAM_OUTPUT), piece_bytes(&theirs, call->rank)});
}

/* Alltoall, alltoallv and allgatherv: every rank deals with every remote one. */
static void exchange_with_all(struct builder *b, const struct team *remote)
{
    const struct collective_call *call = b->call;
    const bool variable = call->kind != COLLECTIVE_ALLTOALL;
    const struct pieces to =
        pieces_of_blocks(STREAM_OUTPUT, variable ? call->received : NULL, call->remote_bytes);
    const struct pieces from =
        pieces_of_blocks(STREAM_INPUT, variable ? call->sent : NULL, call->bytes);

    for (int turn = 0; turn < remote->size; turn++) {
        const int i = (call->rank + turn) % remote->size;
        const struct share leaving = call->kind == COLLECTIVE_ALLGATHERV
                                         ? (struct share){span_of(STREAM_INPUT), call->bytes}
                                         : share_in(&from, i);
        add_receive(b, remote, i, piece_span(&to, i), piece_bytes(&to, i));
        add_send(b, remote, i, leaving.span, leaving.bytes);
    }
}

void build_between_groups(struct builder *b)
{
    const struct collective_call *call = b->call;
    const int size = b->topology->shape.ranks;
    const struct teams sides = {team_strided(size, call->rank, 0, 1),
                                team_strided(call->remote_size, NOBODY, size, 1), call->rank == 0};

    b->model.nested = true;
    if (kind_has(call->kind, HAS_ROOT)) {
        if (call->root == ROOT_SELF)
            act_as_root(b, &sides.remote);
        else if (call->root != ROOT_OTHER)
            serve_root(b, &sides);
    } else if (call->kind == COLLECTIVE_BARRIER) {
        allreduce_between(b, &sides, (struct share){span_of(STREAM_SCRATCH), 0});
    } else if (call->kind == COLLECTIVE_ALLREDUCE) {
        allreduce_between(b, &sides, (struct share){span_of(STREAM_OUTPUT), call->bytes});
    } else if (call->kind == COLLECTIVE_ALLGATHER) {
        allgather_between(b, &sides);
    } else if (kind_has(call->kind, HAS_OP)) {
        reduce_scatter_between(b, &sides);
    } else {
        exchange_with_all(b, &sides.remote);
    }
}
