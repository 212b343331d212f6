#include "collective_model.h"
#include "job.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#define UNTOUCHED UINT64_C(0xdeadbeefdeadbeef)

/* Elements lie `spacing` words apart, and a guard word follows them. */
struct buffer {
    uint64_t *words;
    size_t count, spacing;
    const adv_layout *element, *triple;
};

struct attempt {
    struct trial trial;
    int rank, size;
    struct buffer send, recv;
    adv_data *send_each, *recv_each;
    size_t *counts;
    const adv_op *op;
    adv_request *request;
};

static uint64_t mix(const struct trial *trial, uint64_t a, uint64_t b, uint64_t c)
{
    uint64_t state = trial->seed * 0x100000001b3 + (a << 48) + (b << 32) + c;

    return random_next(&state);
}

static bool is_either(const struct trial *trial, adv_collective_kind a, adv_collective_kind b)
{
    return trial->kind == a || trial->kind == b;
}

static bool scatters(const struct trial *trial)
{
    return is_either(trial, ADV_SCATTER, ADV_SCATTERV);
}

static bool is_all_to_all(const struct trial *trial)
{
    return is_either(trial, ADV_ALLTOALL, ADV_ALLTOALLV);
}

static bool reduces(const struct trial *trial)
{
    return trial->kind >= ADV_REDUCE;
}

/* Whether a sender has a block for each rank, and whether a receiver keeps one from each. */
static bool is_personal(const struct trial *trial)
{
    return scatters(trial) || is_all_to_all(trial) ||
           is_either(trial, ADV_REDUCE_SCATTER, ADV_REDUCE_SCATTERV);
}

static bool collects(const struct trial *trial)
{
    return is_either(trial, ADV_GATHER, ADV_GATHERV) ||
           is_either(trial, ADV_ALLGATHER, ADV_ALLGATHERV) || is_all_to_all(trial);
}

static bool sends(const struct trial *trial, int rank)
{
    return rank == trial->root || !(scatters(trial) || trial->kind == ADV_BCAST);
}

static bool receives(const struct trial *trial, int rank)
{
    return rank == trial->root ||
           !(is_either(trial, ADV_GATHER, ADV_GATHERV) || trial->kind == ADV_REDUCE);
}

static size_t block_count(const struct trial *trial, int from, int to)
{
    uint64_t key = 0;

    if (is_either(trial, ADV_GATHERV, ADV_ALLGATHERV))
        key = (uint64_t)from;
    else if (is_either(trial, ADV_SCATTERV, ADV_REDUCE_SCATTERV))
        key = (uint64_t)to;
    else if (trial->kind == ADV_ALLTOALLV) /* In place, a pair exchanges equal amounts. */
        key = (uint64_t)(from + to) + (uint64_t)(trial->in_place ? from * to : from) * 1000;
    else
        return trial->count;
    const uint64_t drawn = mix(trial, 1000, 0, key);

    return drawn % 4 ? (size_t)(drawn >> 8) % (trial->count + 1) : 0;
}

static uint64_t value(const struct trial *trial, int from, int to, size_t index)
{
    return mix(trial, (uint64_t)from, is_personal(trial) ? (uint64_t)to : 0, index) | UINT64_C(1)
                                                                                          << 32;
}

/* An element is the map x -> high * x + low. Composing those is associative, but
 * not commutative. */
static uint64_t compose(uint64_t left, uint64_t right)
{
    const uint32_t scale = (uint32_t)(right >> 32);

    return (uint64_t)((uint32_t)(left >> 32) * scale) << 32 |
           (uint32_t)((uint32_t)left * scale + (uint32_t)right);
}

static void compose_all(const void *left, void *right, size_t count, void *argument)
{
    const size_t spacing = *(const size_t *)argument;

    for (size_t i = 0; i < count * spacing; i += spacing)
        ((uint64_t *)right)[i] = compose(((const uint64_t *)left)[i], ((uint64_t *)right)[i]);
}

static uint64_t reduced(const struct trial *trial, int ranks, int to, size_t index)
{
    uint64_t result = value(trial, 0, to, index);

    for (int from = 1; from < ranks; from++) {
        const uint64_t next = value(trial, from, to, index);

        result = trial->ordered ? compose(result, next) : result + next;
    }
    return result;
}

static void buffer_open(struct buffer *buffer, size_t count, size_t spacing)
{
    const ptrdiff_t extent = (ptrdiff_t)(spacing * sizeof(uint64_t));

    *buffer = (struct buffer){malloc((count * spacing + 1) * sizeof(uint64_t)), count, spacing,
                              NULL, NULL};
    CHECK(buffer->words);
    for (size_t i = 0; i <= count * spacing; i++)
        buffer->words[i] = UNTOUCHED;
    CHECK_OK(adv_layout_record(1, &(adv_field){0, 1, ADV_UINT64}, extent, &buffer->element));
    CHECK_OK(
        adv_layout_record(1, &(adv_field){0, 3, buffer->element}, 3 * extent, &buffer->triple));
}

static void buffer_close(struct buffer *buffer)
{
    for (size_t i = 0; i <= buffer->count * buffer->spacing; i++)
        CHECK(buffer->words[i] == UNTOUCHED ||
              (i % buffer->spacing == 0 && i / buffer->spacing < buffer->count));
    CHECK_OK(adv_layout_free(&buffer->element));
    free(buffer->words);
}

/* Triples make the algorithms cut inside a layout's element. */
static adv_data piece(const struct attempt *attempt, const struct buffer *buffer, size_t start,
                      size_t count)
{
    const struct trial *trial = &attempt->trial;
    const uint64_t *base = buffer->words + start * buffer->spacing;

    if (trial->gaps && count % 3 == 0 && !trial->ordered && trial->kind != ADV_REDUCE_SCATTERV)
        return adv_array(base, count / 3, buffer->triple);
    return adv_array(base, count, buffer->element);
}

/* Where the block for a rank starts among those sent, or the one from it among those received. */
static size_t send_start(const struct attempt *attempt, int to)
{
    size_t start = 0;

    for (int rank = 0; rank < to; rank++)
        start += block_count(&attempt->trial, attempt->rank, rank);
    return start;
}

static size_t recv_start(const struct attempt *attempt, int from)
{
    size_t start = 0;

    for (int rank = 0; rank < from; rank++)
        start += block_count(&attempt->trial, rank, attempt->rank);
    return start;
}

static bool is_in_place(const struct attempt *attempt)
{
    const struct trial *trial = &attempt->trial;

    return trial->in_place && sends(trial, attempt->rank) && receives(trial, attempt->rank);
}

static bool input_is_in_output(const struct attempt *attempt)
{
    return attempt->trial.kind == ADV_BCAST || (is_in_place(attempt) && !scatters(&attempt->trial));
}

static void open_buffers(struct attempt *attempt)
{
    const struct trial *trial = &attempt->trial;
    const int me = attempt->rank;
    const uint64_t choice = trial->gaps ? mix(trial, 1001, 0, (uint64_t)me) : 0;
    const size_t sent = send_start(attempt, is_personal(trial) ? attempt->size : 1);
    const size_t received = recv_start(attempt, collects(trial) ? attempt->size : 1);

    buffer_open(&attempt->send, sent, 1 + choice % 2);
    buffer_open(&attempt->recv, reduces(trial) && is_in_place(attempt) ? sent : received,
                1 + choice / 2 % 2);
}

static void fill_input(const struct attempt *attempt)
{
    const struct trial *trial = &attempt->trial;
    const struct buffer *buffer = input_is_in_output(attempt) ? &attempt->recv : &attempt->send;
    const int me = attempt->rank;
    const bool among_others = input_is_in_output(attempt) && collects(trial) && !is_personal(trial);
    size_t at = among_others ? recv_start(attempt, me) : 0;

    for (int to = 0; sends(trial, me) && to < (is_personal(trial) ? attempt->size : 1); to++) {
        for (size_t i = 0; i < block_count(trial, me, to); i++)
            buffer->words[at++ * buffer->spacing] = value(trial, me, to, i);
    }
}

static adv_collective describe(struct attempt *attempt)
{
    const struct trial *trial = &attempt->trial;
    const int me = attempt->rank;
    adv_collective call = {.kind = trial->kind,
                           .send = piece(attempt, &attempt->send, 0, attempt->send.count),
                           .recv = piece(attempt, &attempt->recv, 0, attempt->recv.count),
                           .send_each = attempt->send_each,
                           .recv_each = attempt->recv_each,
                           .counts = attempt->counts,
                           .op = trial->ordered ? attempt->op : ADV_SUM,
                           .root = trial->root};

    for (int rank = 0; rank < attempt->size; rank++) {
        attempt->counts[rank] = block_count(trial, me, rank);
        if (is_personal(trial))
            attempt->send_each[rank] =
                piece(attempt, &attempt->send, send_start(attempt, rank), attempt->counts[rank]);
        if (collects(trial))
            attempt->recv_each[rank] = piece(attempt, &attempt->recv, recv_start(attempt, rank),
                                             block_count(trial, rank, me));
    }
    if (is_in_place(attempt) && trial->kind != ADV_BCAST)
        *(scatters(trial) ? &call.recv : &call.send) = adv_in_place();
    if (is_in_place(attempt) && trial->kind == ADV_ALLTOALLV)
        call.send_each = NULL;
    return call;
}

static adv_result call_blocking(adv_group *group, const adv_collective *c)
{
    switch (c->kind) {
    case ADV_BARRIER:
        return adv_barrier(group);
    case ADV_BCAST:
        return adv_bcast(group, c->recv, c->root);
    case ADV_GATHER:
        return adv_gather(group, c->send, c->recv, c->root);
    case ADV_GATHERV:
        return adv_gatherv(group, c->send, c->recv_each, c->root);
    case ADV_SCATTER:
        return adv_scatter(group, c->send, c->recv, c->root);
    case ADV_SCATTERV:
        return adv_scatterv(group, c->send_each, c->recv, c->root);
    case ADV_ALLGATHER:
        return adv_allgather(group, c->send, c->recv);
    case ADV_ALLGATHERV:
        return adv_allgatherv(group, c->send, c->recv_each);
    case ADV_ALLTOALL:
        return adv_alltoall(group, c->send, c->recv);
    case ADV_ALLTOALLV:
        return adv_alltoallv(group, c->send_each, c->recv_each);
    case ADV_REDUCE:
        return adv_reduce(group, c->send, c->recv, c->op, c->root);
    case ADV_ALLREDUCE:
        return adv_allreduce(group, c->send, c->recv, c->op);
    case ADV_REDUCE_SCATTER:
        return adv_reduce_scatter(group, c->send, c->recv, c->op);
    case ADV_REDUCE_SCATTERV:
        return adv_reduce_scatterv(group, c->send, c->recv, c->counts, c->op);
    case ADV_SCAN:
        return adv_scan(group, c->send, c->recv, c->op);
    default:
        return adv_exscan(group, c->send, c->recv, c->op);
    }
}

static void expect(const struct attempt *attempt, size_t at, uint64_t expected)
{
    const struct trial *t = &attempt->trial;
    const uint64_t found = attempt->recv.words[at * attempt->recv.spacing];

    if (found != expected)
        fprintf(stderr,
                "rank %d of %d, element %zu: kind %d, form %d, count %zu, root %d, in place %d, "
                "gaps %d, ordered %d, seed %" PRIu64 "\n",
                attempt->rank, attempt->size, at, t->kind, t->form, t->count, t->root, t->in_place,
                t->gaps, t->ordered, t->seed);
    CHECK_EQUAL(found, expected);
}

static void check_output(const struct attempt *attempt)
{
    const struct trial *trial = &attempt->trial;
    const int me = attempt->rank;
    const int operands =
        is_either(trial, ADV_SCAN, ADV_EXSCAN) ? me + (trial->kind == ADV_SCAN) : attempt->size;
    const int first = collects(trial) ? 0 : trial->root;
    size_t at = 0;

    if (!receives(trial, me) || (scatters(trial) && is_in_place(attempt)) ||
        (!operands && !is_in_place(attempt))) {
        for (; at < attempt->recv.count; at++)
            expect(attempt, at, UNTOUCHED);
        return;
    }
    for (int from = first; from < (collects(trial) ? attempt->size : first + 1); from++) {
        for (size_t i = 0; i < block_count(trial, from, me); i++)
            expect(attempt, at++,
                   reduces(trial) ? reduced(trial, operands, me, i) : value(trial, from, me, i));
    }
}

/* A persistent request runs twice. */
static void start_persistent(adv_group *group, struct attempt *attempt, const adv_collective *call)
{
    CHECK_OK(adv_collective_prepare(group, call, &attempt->request));
    CHECK_OK(adv_start(attempt->request));
    CHECK_OK(adv_wait(&attempt->request, NULL));
    check_output(attempt);
    for (size_t i = 0; i < attempt->recv.count; i++)
        attempt->recv.words[i * attempt->recv.spacing] = UNTOUCHED;
    fill_input(attempt);
    CHECK_OK(adv_start(attempt->request));
}

struct attempt *trial_start(adv_group *group, const struct trial *trial)
{
    struct attempt *attempt = malloc(sizeof *attempt);
    const size_t size = (size_t)adv_size(group);

    CHECK(attempt);
    *attempt = (struct attempt){.trial = *trial,
                                .rank = adv_rank(group),
                                .size = adv_size(group),
                                .send_each = calloc(size, sizeof(adv_data)),
                                .recv_each = calloc(size, sizeof(adv_data)),
                                .counts = calloc(size, sizeof(size_t))};
    CHECK(attempt->send_each && attempt->recv_each && attempt->counts);
    if (trial->kind == ADV_BARRIER)
        attempt->trial.count = 0;
    open_buffers(attempt);
    fill_input(attempt);
    CHECK_OK(adv_op_create(compose_all,
                           is_in_place(attempt) ? &attempt->recv.spacing : &attempt->send.spacing,
                           false, &attempt->op));
    const adv_collective call = describe(attempt);

    if (trial->form == TRIAL_BLOCKING)
        CHECK_OK(call_blocking(group, &call));
    else if (trial->form == TRIAL_NONBLOCKING)
        CHECK_OK(adv_collective_start(group, &call, &attempt->request));
    else
        start_persistent(group, attempt, &call);

    /* Only the buffers are lent. */
    CHECK_OK(adv_op_free(&attempt->op));
    CHECK_OK(adv_layout_free(&attempt->send.triple));
    CHECK_OK(adv_layout_free(&attempt->recv.triple));
    free(attempt->send_each);
    free(attempt->recv_each);
    free(attempt->counts);
    return attempt;
}

void trial_finish(struct attempt *attempt)
{
    CHECK_OK(adv_wait(&attempt->request, NULL));
    CHECK_OK(adv_request_free(&attempt->request));
    check_output(attempt);
    buffer_close(&attempt->send);
    buffer_close(&attempt->recv);
    free(attempt);
}

void trial_run(adv_group *group, const struct trial *trial)
{
    trial_finish(trial_start(group, trial));
}

struct trial trial_draw(uint64_t *state, adv_collective_kind kind, size_t count, int ranks)
{
    const uint64_t bits = random_next(state);

    return (struct trial){.kind = kind,
                          .form = bits & 1 ? TRIAL_BLOCKING : TRIAL_NONBLOCKING + (bits >> 1 & 1),
                          .count = count,
                          .root = (int)random_below(state, (size_t)ranks),
                          .in_place = bits & 4,
                          .gaps = bits & 8,
                          .ordered = (bits & 48) == 48,
                          .seed = bits >> 32};
}
