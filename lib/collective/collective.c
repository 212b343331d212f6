/* Checks a collective, gives it its number, and hands it to the shared slots or to a run. */
#include "flat.h"
#include "run.h"
#include "signature.h"

#include <stdio.h>

static ADV_COLD adv_result sizes_differ(size_t sent, size_t received)
{
    return error_set(sent > received ? ADV_ERR_TRUNCATED : ADV_ERR_ARGUMENT,
                     "the send arguments describe %zu bytes where the receive arguments describe "
                     "%zu; the two must match",
                     sent, received);
}

/* In place, only one of the two is given. */
static adv_result check_sizes(const struct collective *collective, size_t sent, size_t received)
{
    return likely(sent == received || collective->in_place) ? ADV_OK : sizes_differ(sent, received);
}

/* Gives the length of one rank's block of a buffer that holds one for each. */
static adv_result divide(const struct cursor *all, int ranks, size_t *block)
{
    *block = all->bytes / (size_t)ranks;
    if (likely(*block * (size_t)ranks == all->bytes))
        return ADV_OK;
    return error_set(ADV_ERR_ARGUMENT, "a buffer of %zu bytes cannot be %d equal blocks",
                     all->bytes, ranks);
}

static size_t sum_blocks(const struct cursor *blocks, int count)
{
    size_t sum = 0;

    for (int i = 0; i < count; i++)
        sum += blocks[i].bytes;
    return sum;
}

static adv_result measure_reduce_scatter(const struct collective *collective, int ranks,
                                         size_t *bytes)
{
    const adv_result result =
        divide(collective->in_place ? &collective->output : &collective->input, ranks, bytes);

    if (!result && *bytes % collective->reduction->unit)
        return error_set(ADV_ERR_ARGUMENT, "%zu elements cannot be %d equal blocks",
                         *bytes * (size_t)ranks / collective->reduction->unit, ranks);
    return result ? result : check_sizes(collective, *bytes, collective->output.bytes);
}

static adv_result measure_reduce_scatterv(const struct collective *collective, int rank, int ranks,
                                          size_t *bytes)
{
    *bytes = sum_blocks(collective->outputs, ranks);
    const size_t result = collective->in_place ? *bytes : collective->outputs[rank].bytes;

    if (result != collective->output.bytes)
        return sizes_differ(result, collective->output.bytes);
    return check_sizes(collective, collective->input.bytes, *bytes);
}

/* Finds struct call's bytes, and checks that this rank's arguments agree with each other. */
ADV_INLINE adv_result measure(const adv_group *group, const struct collective *c, size_t *bytes)
{
    const size_t sent = c->input.bytes, received = c->output.bytes;
    const int rank = group->rank;
    adv_result result = ADV_OK;

    *bytes = max_size(sent, received);
    if (kind_has(c->kind, HAS_ROOT) && c->root != rank)
        return ADV_OK;
    switch (c->kind) {
    case COLLECTIVE_GATHER:
    case COLLECTIVE_ALLGATHER:
        result = divide(&c->output, group->size, bytes);
        return result ? result : check_sizes(c, sent, *bytes);
    case COLLECTIVE_SCATTER:
        result = divide(&c->input, group->size, bytes);
        return result ? result : check_sizes(c, *bytes, received);
    case COLLECTIVE_ALLTOALL:
        result = divide(&c->output, group->size, bytes);
        return result ? result : check_sizes(c, sent, received);
    case COLLECTIVE_GATHERV:
        *bytes = c->outputs[rank].bytes;
        return check_sizes(c, sent, *bytes);
    case COLLECTIVE_SCATTERV:
        *bytes = c->inputs[rank].bytes;
        return check_sizes(c, *bytes, received);
    case COLLECTIVE_ALLGATHERV:
        *bytes = sum_blocks(c->outputs, group->size);
        return check_sizes(c, sent, c->outputs[rank].bytes);
    case COLLECTIVE_ALLTOALLV:
        return c->in_place ? ADV_OK : check_sizes(c, c->inputs[rank].bytes, c->outputs[rank].bytes);
    case COLLECTIVE_REDUCE_SCATTER:
        return measure_reduce_scatter(c, group->size, bytes);
    case COLLECTIVE_REDUCE_SCATTERV:
        return measure_reduce_scatterv(c, rank, group->size, bytes);
    case COLLECTIVE_EXSCAN:
        return rank == 0 ? ADV_OK : check_sizes(c, sent, received);
    case COLLECTIVE_REDUCE:
    case COLLECTIVE_ALLREDUCE:
    case COLLECTIVE_SCAN:
        return check_sizes(c, sent, received);
    default:
        return ADV_OK;
    }
}

/* Between two groups, nothing that a rank sends is also received by it. */
static size_t measure_between(const struct collective *c)
{
    const size_t sent = c->input.bytes, received = c->output.bytes;
    const size_t remote_size = (size_t)c->sides->remote_size;

    switch (c->kind) {
    case COLLECTIVE_GATHER:
        return c->root == ROOT_SELF ? received / remote_size : sent;
    case COLLECTIVE_SCATTER:
        return c->root == ROOT_SELF ? sent / remote_size : received;
    case COLLECTIVE_ALLTOALL:
        return sent / remote_size;
    case COLLECTIVE_ALLGATHER:
        return sent;
    case COLLECTIVE_REDUCE_SCATTER:
        return received;
    default:
        return max_size(sent, received);
    }
}

static ADV_COLD struct group_state *open_state(adv_group *group)
{
    group->state = must_calloc(1, sizeof *group->state);
    list_init(&group->state->deferred);
    return group->state;
}

ADV_INLINE adv_result open_call(adv_group *group, const struct collective *collective,
                                struct call *call)
{
    adv_result result = ADV_OK;

    if (unlikely(collective_buffers_alias(collective)))
        return error_set(ADV_ERR_ARGUMENT,
                         "the send and receive buffers are the same; use the in-place form");
    if (unlikely(sides_of(collective)))
        call->bytes = measure_between(collective);
    else
        result = measure(group, collective, &call->bytes);
    if (unlikely(result))
        return result;
    struct group_state *state = likely(group->state) ? group->state : open_state(group);

    call->group = group;
    call->collective = collective;
    call->number = ++state->calls;
    call->signature = signature_of(collective, call->bytes);
    state->recent[call->number % RECENT_CALLS] = call->signature;
    return ADV_OK;
}

/* The others have one schedule on any machine, and should not make a whole group meet. */
static bool needs_survey(const struct collective *collective)
{
    return collective->kind != COLLECTIVE_NEIGHBOR && !collective->sides;
}

static ADV_COLD void survey(adv_group *group, const struct call *call, bool waits)
{
    if (!group->state->surveyor)
        survey_start(group, call->number, call->signature);
    if (waits)
        survey_wait(group);
}

static adv_request *make_request(const struct call *call, bool persistent)
{
    struct group_state *state = call->group->state;
    struct run *run = run_new(call, persistent);

    if (!needs_survey(call->collective)) {
        run_plan_anywhere(run);
    } else if (state->surveyed) {
        run_plan(run, &state->topology, &state->terms.tuning);
    } else {
        list_append(&state->deferred, &run->node);
        return &run->request;
    }
    if (!persistent)
        run_start(run);
    return &run->request;
}

ADV_INLINE adv_result run_blocking(adv_group *group, const struct collective *collective)
{
    struct call call;
    const adv_result result = open_call(group, collective, &call);

    if (unlikely(result))
        return result;
    if (likely(needs_survey(collective))) {
        const struct group_state *state = group->state;

        if (unlikely(!state->surveyed))
            survey(group, &call, true);
        if (state->board && tuning_allows_shared(&state->terms.tuning, collective->kind) &&
            flat_run(state->board, &call))
            return ADV_OK;
    }
    run_finish(make_request(&call, false));
    return ADV_OK;
}

static void describe_turn(const void *subject, char *text, size_t capacity)
{
    const adv_group *group = subject;
    char name[SCOPE_NAME_MAX];

    snprintf(text, capacity, "for another thread's collective in group %s",
             scope_name(group->scope, name));
}

/* MPI forbids threads to call collectives on one group at once. Some programs do, with calls that
 * are all alike, and taking turns gives them what they expect. */
static ADV_NOINLINE adv_result run_in_turn(adv_group *group, const struct collective *collective)
{
    struct group_state *state = group->state ? group->state : open_state(group);
    struct waiter waiter = waiter_begin(group->engine, describe_turn, group);

    while (state->is_occupied)
        waiter_step(&waiter);
    waiter_end(&waiter);
    state->is_occupied = true;
    const adv_result result = run_blocking(group, collective);
    state->is_occupied = false;
    bell_ring(group->engine->bell);
    return result;
}

adv_result collective_run(adv_group *group, const struct collective *collective)
{
    return unlikely(group->engine->threads) ? run_in_turn(group, collective)
                                            : run_blocking(group, collective);
}

adv_result collective_request(adv_group *group, const struct collective *collective,
                              bool persistent, adv_request **request)
{
    struct call call;
    const adv_result result = open_call(group, collective, &call);

    if (unlikely(result))
        return result;
    if (unlikely(!group->state->surveyed) && needs_survey(collective))
        survey(group, &call, persistent);
    *request = make_request(&call, persistent);
    return ADV_OK;
}

void collective_barrier(adv_group *group)
{
    static const struct collective barrier = {.kind = COLLECTIVE_BARRIER};

    collective_run(group, &barrier);
}

void collective_bcast(adv_group *group, void *data, size_t bytes, int root)
{
    collective_run(group, &(struct collective){.kind = COLLECTIVE_BCAST,
                                               .root = root,
                                               .output = cursor_of_bytes(data, bytes)});
}

void collective_allgather(adv_group *group, const void *mine, void *all, size_t bytes)
{
    collective_run(
        group, &(struct collective){.kind = COLLECTIVE_ALLGATHER,
                                    .input = cursor_of_bytes(mine, bytes),
                                    .output = cursor_of_bytes(all, (size_t)group->size * bytes)});
}

void collective_alltoall(adv_group *group, const void *send, void *receive, size_t block_bytes)
{
    const size_t bytes = (size_t)group->size * block_bytes;

    collective_run(group, &(struct collective){.kind = COLLECTIVE_ALLTOALL,
                                               .input = cursor_of_bytes(send, bytes),
                                               .output = cursor_of_bytes(receive, bytes)});
}

void collective_allreduce(adv_group *group, int64_t *values, size_t count, adv_op_kind op)
{
    struct reduction reduction;

    reduction_open(&reduction, op_of(op), layout_of(ADV_ELEMENT_INT64));
    collective_run(group,
                   &(struct collective){.kind = COLLECTIVE_ALLREDUCE,
                                        .in_place = true,
                                        .output = cursor_of_bytes(values, count * sizeof *values),
                                        .reduction = &reduction});
}
