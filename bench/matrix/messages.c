/* Point-to-point patterns. */
#include "matrix.h"

#include <pthread.h>
#include <stdlib.h>

#define WORLD MPI_COMM_WORLD

void check_from_peer(struct trial *t)
{
    expect_block(t, 0, t->peer, 0);
}

void check_at_rank_1(struct trial *t)
{
    for (int block = 0; t->rank == 1 && (size_t)block * (size_t)t->count < t->doubles; block++)
        expect_block(t, block, 0, block);
}

static void there_and_back(struct trial *t, int lane)
{
    const size_t at = (size_t)lane * (size_t)t->count;

    if (t->rank == 1)
        MPI_Recv(t->receive + at, t->bytes, MPI_BYTE, 0, lane, WORLD, MPI_STATUS_IGNORE);
    rewrite(t, 1);
    MPI_Send(t->send + at, t->bytes, MPI_BYTE, t->peer, lane, WORLD);
    if (t->rank == 0)
        MPI_Recv(t->receive + at, t->bytes, MPI_BYTE, 1, lane, WORLD, MPI_STATUS_IGNORE);
}

static void pingpong(struct trial *t)
{
    there_and_back(t, 0);
}

static void acknowledge(const struct trial *t, int from)
{
    if (t->rank == from)
        MPI_Send(NULL, 0, MPI_BYTE, t->peer, POSTED, WORLD);
    else
        MPI_Recv(NULL, 0, MPI_BYTE, t->peer, POSTED, WORLD, MPI_STATUS_IGNORE);
}

static void wait_for(struct trial *t, int count)
{
    MPI_Status *volatile ignored = MPI_STATUSES_IGNORE; /* gcc takes the constant for an array. */

    MPI_Waitall(count, t->requests, ignored);
}

/* As OSU's bandwidth test, all through one buffer; or, with a block each, as a program would. */
static void stream(struct trial *t)
{
    const size_t stride = t->pattern->blocks ? (size_t)t->count : 0;

    if (t->rank == 0) {
        rewrite(t, stride ? WINDOW : 1);
        for (size_t i = 0; i < WINDOW; i++)
            MPI_Isend(t->send + i * stride, t->bytes, MPI_BYTE, 1, 0, WORLD, &t->requests[i]);
    } else {
        for (size_t i = 0; i < WINDOW; i++)
            MPI_Irecv(t->receive + i * stride, t->bytes, MPI_BYTE, 0, 0, WORLD, &t->requests[i]);
    }
    wait_for(t, WINDOW);
    acknowledge(t, 1);
}

static int next_rank(const struct trial *t)
{
    return t->rank + 1 < t->size ? t->rank + 1 : 0;
}

static int previous_rank(const struct trial *t)
{
    return (t->rank ? t->rank : t->size) - 1;
}

/* Round a ring, which at two ranks is an exchange. */
static void sendrecv(struct trial *t)
{
    rewrite(t, 1);
    if (t->variants & PERSISTENT) {
        MPI_Startall(2, t->requests);
        wait_for(t, 2);
    } else if (t->variants & NONBLOCKING) {
        MPI_Irecv(t->receive, t->bytes, MPI_BYTE, previous_rank(t), 0, WORLD, &t->requests[0]);
        MPI_Isend(t->send, t->bytes, MPI_BYTE, next_rank(t), 0, WORLD, &t->requests[1]);
        wait_for(t, 2);
    } else {
        MPI_Sendrecv(t->send, t->bytes, MPI_BYTE, next_rank(t), 0, t->receive, t->bytes, MPI_BYTE,
                     previous_rank(t), 0, WORLD, MPI_STATUS_IGNORE);
    }
}

static void open_sendrecv(struct trial *t)
{
    if (!(t->variants & PERSISTENT))
        return;
    MPI_Recv_init(t->receive, t->bytes, MPI_BYTE, previous_rank(t), 0, WORLD, &t->requests[0]);
    MPI_Send_init(t->send, t->bytes, MPI_BYTE, next_rank(t), 0, WORLD, &t->requests[1]);
}

static void close_sendrecv(struct trial *t)
{
    for (int i = 0; i < 2 && t->variants & PERSISTENT; i++)
        MPI_Request_free(&t->requests[i]);
}

static void check_sendrecv(struct trial *t)
{
    expect_block(t, 0, previous_rank(t), 0);
}

/* Deep queues: the receives are all posted, and then matched last first. */
static void match(struct trial *t)
{
    const size_t count = (size_t)t->count;

    for (int i = 0; t->rank == 1 && i < POSTED; i++)
        MPI_Irecv(t->receive + (size_t)i * count, t->bytes, MPI_BYTE, 0, i, WORLD, &t->requests[i]);
    acknowledge(t, 1);
    for (int i = POSTED - 1; t->rank == 0 && i >= 0; i--)
        MPI_Send(t->send + (size_t)i * count, t->bytes, MPI_BYTE, 1, i, WORLD);
    if (t->rank == 1)
        wait_for(t, POSTED);
}

struct lane {
    struct trial *trial;
    long steps;
    int number;
};

static void *run_lane(void *argument)
{
    const struct lane *lane = argument;

    for (long i = 0; i < lane->steps; i++)
        there_and_back(lane->trial, lane->number);
    return NULL;
}

/* Two ping-pongs side by side, each between a thread of either rank. */
static void two_threads(struct trial *t, long steps)
{
    struct lane lanes[2] = {{t, steps, 0}, {t, steps, 1}};
    pthread_t second;

    if (pthread_create(&second, NULL, run_lane, &lanes[1]) != 0)
        MPI_Abort(WORLD, 1);
    run_lane(&lanes[0]);
    pthread_join(second, NULL);
}

static void check_lanes(struct trial *t)
{
    expect_block(t, 0, t->peer, 0);
    expect_block(t, 1, t->peer, 1);
}

/* Derived datatypes: each picks `count` doubles out of SPREAD times as many. */
enum { SPREAD = 4, ROW = 64 };

static size_t strided_at(size_t i)
{
    return SPREAD * i;
}

static size_t rows_at(size_t i)
{
    return i / ROW * ROW * SPREAD + i % ROW;
}

/* Runs of 1, 3 and 4 in turn, so that no stride describes them. */
static size_t indexed_at(size_t i)
{
    static const size_t within[8] = {0, 5, 6, 7, 13, 14, 15, 16};

    return i / 8 * 8 * SPREAD + within[i % 8] + i / 8 % 5;
}

static size_t records_at(size_t i)
{
    static const size_t within[4] = {0, 1, 2, 5};

    return i / 4 * 8 + within[i % 4];
}

static void open_strided(struct trial *t)
{
    MPI_Type_vector(t->count, 1, SPREAD, MPI_DOUBLE, &t->type);
    MPI_Type_commit(&t->type);
}

static void open_rows(struct trial *t)
{
    const int whole[2] = {t->count / ROW, ROW * SPREAD};
    const int part[2] = {t->count / ROW, ROW};
    const int corner[2] = {0, 0};

    MPI_Type_create_subarray(2, whole, part, corner, MPI_ORDER_C, MPI_DOUBLE, &t->type);
    MPI_Type_commit(&t->type);
}

static void open_indexed(struct trial *t)
{
    int *starts = calloc(2 * (size_t)t->count + 1, sizeof(int));
    int runs = 0;

    if (!starts)
        abort();

    int *lengths = starts + t->count;
    for (size_t i = 0; i < (size_t)t->count; i++) {
        if (i == 0 || indexed_at(i) != indexed_at(i - 1) + 1)
            starts[runs++] = (int)indexed_at(i);
        lengths[runs - 1]++;
    }
    MPI_Type_indexed(runs, lengths, starts, MPI_DOUBLE, &t->type);
    MPI_Type_commit(&t->type);
    free(starts);
}

static void open_records(struct trial *t)
{
    const int lengths[2] = {3, 1};
    const MPI_Aint offsets[2] = {0, 5 * sizeof(double)};
    const MPI_Datatype types[2] = {MPI_DOUBLE, MPI_INT64_T};
    MPI_Datatype fields;
    MPI_Datatype record;

    MPI_Type_create_struct(2, lengths, offsets, types, &fields);
    MPI_Type_create_resized(fields, 0, 8 * sizeof(double), &record);
    MPI_Type_contiguous(t->count / 4, record, &t->type);
    MPI_Type_commit(&t->type);
    MPI_Type_free(&fields);
    MPI_Type_free(&record);
}

static void close_type(struct trial *t)
{
    MPI_Type_free(&t->type);
}

static void exchange_typed(struct trial *t)
{
    MPI_Sendrecv(t->send, 1, t->type, t->peer, 0, t->receive, 1, t->type, t->peer, 0, WORLD,
                 MPI_STATUS_IGNORE);
}

/* The gaps must be untouched too. */
static void check_typed(const struct trial *t, size_t (*at)(size_t))
{
    for (size_t index = 0, i = 0; index < t->doubles; index++) {
        const bool picked = i < (size_t)t->count && at(i) == index;
        expect(t, index, t->receive[index], picked ? payload(t, t->peer, index) : -1);
        i += picked;
    }
}

static void check_strided(struct trial *t)
{
    check_typed(t, strided_at);
}

static void check_rows(struct trial *t)
{
    check_typed(t, rows_at);
}

static void check_indexed(struct trial *t)
{
    check_typed(t, indexed_at);
}

static void check_records(struct trial *t)
{
    check_typed(t, records_at);
}

#define TYPED(shape)                                                                     \
    {                                                                                    \
#shape, exchange_typed, check_##shape, .blocks = SPREAD, .pair = true,           \
                                               .open = open_##shape, .close = close_type \
    }

const struct pattern message_patterns[] = {
    {"pingpong", pingpong, check_from_peer, FRESH, .share = 2, .pair = true},
    {"stream", stream, check_at_rank_1, FRESH, .share = WINDOW, .pair = true},
    {"stream_apart", stream, check_at_rank_1, FRESH, .blocks = WINDOW, .share = WINDOW,
     .pair = true},
    {"sendrecv", sendrecv, check_sendrecv, FRESH | NONBLOCKING | PERSISTENT, .open = open_sendrecv,
     .close = close_sendrecv},
    {"match", match, check_at_rank_1, .blocks = POSTED, .share = POSTED, .pair = true},
    {"two_threads", NULL, check_lanes, .required = THREADED, .blocks = 2, .share = 4, .pair = true,
     .repeat = two_threads},
    TYPED(strided),
    TYPED(rows),
    TYPED(indexed),
    TYPED(records),
    {0},
};
