/* From a call's streams to the spans and pieces that the algorithms work on. */
#include "algorithm.h"

#include <stdlib.h>

/* The length that all ranks agree on: for the v forms, the mean block or nothing. */
static size_t common_bytes(const struct collective_call *call, int ranks)
{
    size_t total = 0;

    if (call->kind == COLLECTIVE_BARRIER || call->kind == COLLECTIVE_ALLTOALLV)
        return 0;
    if (call->kind != COLLECTIVE_ALLGATHERV && call->kind != COLLECTIVE_REDUCE_SCATTERV)
        return call->bytes;
    for (int i = 0; i < ranks; i++)
        total += call->received[i];
    return total / (size_t)ranks;
}

enum algorithm schedule_choose(const struct collective_call *call, const struct shape *shape,
                               const struct tuning *tuning)
{
    const struct model model = model_of_call(call->kind, call->commutative, shape, tuning);
    const enum algorithm forced = tuning->forced[call->kind];

    if (call->remote_size)
        return ALGORITHM_LINEAR;
    if (algorithm_can(&model, call->kind, forced))
        return forced;
    return cheapest_algorithm(&model, call->kind, common_bytes(call, shape->ranks));
}

static void gather_or_scatter(struct builder *b, enum algorithm algorithm, const struct team *team)
{
    const struct collective_call *call = b->call;
    const bool gathers = call->kind == COLLECTIVE_GATHER || call->kind == COLLECTIVE_GATHERV;
    const bool variable = call->kind == COLLECTIVE_GATHERV || call->kind == COLLECTIVE_SCATTERV;
    const size_t *sizes = gathers ? call->received : call->sent;
    struct pieces all = pieces_of_blocks(gathers ? STREAM_OUTPUT : STREAM_INPUT,
                                         variable ? sizes : NULL, call->bytes);

    all.absent = call->rank != call->root;
    if (gathers)
        build_gather(b, algorithm, team, call->root, call_share(call, &all, STREAM_INPUT), &all);
    else
        build_scatter(b, algorithm, team, call->root, &all, call_share(call, &all, STREAM_OUTPUT));
}

static void allgather(struct builder *b, enum algorithm algorithm, const struct team *team)
{
    const struct collective_call *call = b->call;
    const size_t *sizes = call->kind == COLLECTIVE_ALLGATHERV ? call->received : NULL;
    const struct pieces all = pieces_of_blocks(STREAM_OUTPUT, sizes, call->bytes);
    const struct span own = call_share(call, &all, STREAM_INPUT).span;

    if (!sizes || algorithm == ALGORITHM_LINEAR || algorithm == ALGORITHM_RING) {
        build_allgather(b, algorithm, team, own, &all);
        return;
    }
    /* The others send several blocks as one message. */
    const struct pieces cuts = pieces_of_sizes(b, all.base, sizes, team->size);
    const struct pieces joined = pieces_in_scratch(b, &cuts, 0, team->size);
    build_allgather(b, algorithm, team, own, &joined);
    for (int i = 0; i < team->size; i++)
        add_copy(b, piece_span(&all, i), i == team->me ? own : piece_span(&joined, i), sizes[i]);
}

static void alltoall(struct builder *b, enum algorithm algorithm, const struct team *team)
{
    const struct collective_call *call = b->call;
    const bool variable = call->kind == COLLECTIVE_ALLTOALLV;
    const struct pieces to =
        pieces_of_blocks(STREAM_OUTPUT, variable ? call->received : NULL, call->bytes);
    const struct pieces from =
        pieces_of_blocks(STREAM_INPUT, variable ? call->sent : NULL, call->bytes);

    build_alltoall(b, algorithm, team, call->in_place ? &to : &from, &to);
}

static void reduce_scatter(struct builder *b, enum algorithm algorithm, const struct team *team)
{
    const struct collective_call *call = b->call;
    const struct pieces all = call->kind == COLLECTIVE_REDUCE_SCATTERV
                                  ? pieces_of_sizes(b, call_input(call), call->received, team->size)
                                  : pieces_equal(call_input(call), call->bytes);
    const struct share own = share_in(&all, team->me);
    struct span result = span_of(STREAM_OUTPUT);

    /* In place, the start of the buffer is input until the end. */
    if (call->in_place && own.span.offset)
        result = own.span.offset < own.bytes ? take_scratch(b, own.bytes) : own.span;
    build_reduce_scatter(b, algorithm, team, &all, result);
    add_copy(b, span_of(STREAM_OUTPUT), result, own.bytes);
}

static void build_in_one_team(struct builder *b, enum algorithm algorithm)
{
    const struct collective_call *call = b->call;
    const struct team team =
        team_of_seats(b, b->topology->shape.ranks, seat_of(b, call->rank), 0, 1);
    const struct span output = span_of(STREAM_OUTPUT);

    switch (call->kind) {
    case COLLECTIVE_BARRIER:
        build_allreduce(b, algorithm, &team, span_of(STREAM_SCRATCH), span_of(STREAM_SCRATCH), 0);
        break;
    case COLLECTIVE_BCAST:
        build_bcast(b, algorithm, &team, seat_of(b, call->root), output, call->bytes);
        break;
    case COLLECTIVE_ALLGATHER:
    case COLLECTIVE_ALLGATHERV:
        allgather(b, algorithm, &team);
        break;
    case COLLECTIVE_ALLTOALL:
    case COLLECTIVE_ALLTOALLV:
        alltoall(b, algorithm, &team);
        break;
    case COLLECTIVE_REDUCE:
        build_reduce(b, algorithm, &team, seat_of(b, call->root), call_input(call), output,
                     call->bytes);
        break;
    case COLLECTIVE_ALLREDUCE:
        build_allreduce(b, algorithm, &team, call_input(call), output, call->bytes);
        break;
    case COLLECTIVE_REDUCE_SCATTER:
    case COLLECTIVE_REDUCE_SCATTERV:
        reduce_scatter(b, algorithm, &team);
        break;
    case COLLECTIVE_SCAN:
    case COLLECTIVE_EXSCAN:
        build_scan(b, algorithm, &team, call->kind == COLLECTIVE_EXSCAN, call_input(call), output,
                   call->bytes);
        break;
    case COLLECTIVE_NEIGHBOR:
        build_neighbors(b, &team);
        break;
    default:
        gather_or_scatter(b, algorithm, &team);
    }
}

void schedule_build(struct schedule *schedule, enum algorithm algorithm,
                    const struct collective_call *call, const struct topology *topology,
                    const struct tuning *tuning)
{
    struct builder builder = {
        .schedule = schedule,
        .call = call,
        .topology = topology,
        .model = model_of_call(call->kind, call->commutative, &topology->shape, tuning),
        .unit = kind_has(call->kind, HAS_OP) ? max_size(call->unit, 1) : 1};

    schedule->count = schedule->scratch_bytes = schedule->transfers_max = 0;
    if (call->remote_size)
        build_between_groups(&builder);
    else if (algorithm == ALGORITHM_MESH)
        build_by_mesh(&builder);
    else if (algorithm == ALGORITHM_LEVELS)
        build_by_levels(&builder);
    else
        build_in_one_team(&builder, algorithm);
    free(builder.offsets);
}

void schedule_free(struct schedule *schedule)
{
    free(schedule->steps);
    *schedule = (struct schedule){0};
}
