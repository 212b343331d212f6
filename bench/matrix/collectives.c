/* Collective patterns. The root moves on with every step, so that steps cannot run ahead. */
#include "matrix.h"

#define WORLD MPI_COMM_WORLD

/* Persistent collectives came with MPI 4. */
#if MPI_VERSION >= 4
#define FORMS (NONBLOCKING | PERSISTENT)
#else
#define FORMS NONBLOCKING
#endif

static bool is_blocking(const struct trial *t)
{
    return !(t->variants & (NONBLOCKING | PERSISTENT));
}

/* Starts a persistent request, and finishes either kind. */
static void finish(struct trial *t, int request)
{
    if (t->variants & PERSISTENT)
        MPI_Start(&t->requests[request]);
    if (!is_blocking(t))
        MPI_Wait(&t->requests[request], MPI_STATUS_IGNORE);
}

static double *bcast_buffer(const struct trial *t, int root)
{
    return t->rank == root ? t->send : t->receive;
}

static void barrier(struct trial *t)
{
    if (is_blocking(t))
        MPI_Barrier(WORLD);
    else if (t->variants & NONBLOCKING)
        MPI_Ibarrier(WORLD, t->requests);
    finish(t, 0);
}

static void bcast(struct trial *t)
{
    rewrite(t, t->rank == t->root);
    if (is_blocking(t))
        MPI_Bcast(bcast_buffer(t, t->root), t->bytes, MPI_BYTE, t->root, WORLD);
    else if (t->variants & NONBLOCKING)
        MPI_Ibcast(bcast_buffer(t, t->root), t->bytes, MPI_BYTE, t->root, WORLD,
                   &t->requests[t->root]);
    finish(t, t->root);
}

static void allreduce(struct trial *t)
{
    rewrite(t, 1);
    if (is_blocking(t))
        MPI_Allreduce(t->send, t->receive, t->count, MPI_DOUBLE, MPI_SUM, WORLD);
    else if (t->variants & NONBLOCKING)
        MPI_Iallreduce(t->send, t->receive, t->count, MPI_DOUBLE, MPI_SUM, WORLD, t->requests);
    finish(t, 0);
}

static void allgather(struct trial *t)
{
    rewrite(t, 1);
    if (is_blocking(t))
        MPI_Allgather(t->send, t->bytes, MPI_BYTE, t->receive, t->bytes, MPI_BYTE, WORLD);
    else if (t->variants & NONBLOCKING)
        MPI_Iallgather(t->send, t->bytes, MPI_BYTE, t->receive, t->bytes, MPI_BYTE, WORLD,
                       t->requests);
    finish(t, 0);
}

static void alltoall(struct trial *t)
{
    rewrite(t, t->size);
    if (is_blocking(t))
        MPI_Alltoall(t->send, t->bytes, MPI_BYTE, t->receive, t->bytes, MPI_BYTE, WORLD);
    else if (t->variants & NONBLOCKING)
        MPI_Ialltoall(t->send, t->bytes, MPI_BYTE, t->receive, t->bytes, MPI_BYTE, WORLD,
                      t->requests);
    finish(t, 0);
}

static int persistent_count(const struct trial *t)
{
    return !(t->variants & PERSISTENT) ? 0 : t->pattern->step == bcast ? t->size : 1;
}

static void open_persistent(struct trial *t)
{
#if MPI_VERSION >= 4
    void (*const step)(struct trial *) = t->pattern->step;

    for (int i = 0; i < persistent_count(t); i++) {
        MPI_Request *request = &t->requests[i];
        if (step == barrier)
            MPI_Barrier_init(WORLD, MPI_INFO_NULL, request);
        else if (step == bcast)
            MPI_Bcast_init(bcast_buffer(t, i), t->bytes, MPI_BYTE, i, WORLD, MPI_INFO_NULL,
                           request);
        else if (step == allreduce)
            MPI_Allreduce_init(t->send, t->receive, t->count, MPI_DOUBLE, MPI_SUM, WORLD,
                               MPI_INFO_NULL, request);
        else
            (step == allgather ? MPI_Allgather_init : MPI_Alltoall_init)(
                t->send, t->bytes, MPI_BYTE, t->receive, t->bytes, MPI_BYTE, WORLD, MPI_INFO_NULL,
                request);
    }
#else
    (void)t;
#endif
}

static void close_persistent(struct trial *t)
{
    for (int i = 0; i < persistent_count(t); i++)
        MPI_Request_free(&t->requests[i]);
}

static void reduce(struct trial *t)
{
    MPI_Reduce(t->send, t->receive, t->count, MPI_DOUBLE, MPI_SUM, t->root, WORLD);
}

static void gather(struct trial *t)
{
    MPI_Gather(t->send, t->bytes, MPI_BYTE, t->receive, t->bytes, MPI_BYTE, t->root, WORLD);
}

static void gatherv(struct trial *t)
{
    MPI_Gatherv(t->send, t->count, MPI_DOUBLE, t->receive, t->counts, t->offsets, MPI_DOUBLE,
                t->root, WORLD);
}

static void scatter(struct trial *t)
{
    MPI_Scatter(t->send, t->bytes, MPI_BYTE, t->receive, t->bytes, MPI_BYTE, t->root, WORLD);
}

static void scatterv(struct trial *t)
{
    MPI_Scatterv(t->send, t->counts, t->offsets, MPI_DOUBLE, t->receive, t->count, MPI_DOUBLE,
                 t->root, WORLD);
}

static void allgatherv(struct trial *t)
{
    MPI_Allgatherv(t->send, t->count, MPI_DOUBLE, t->receive, t->counts, t->offsets, MPI_DOUBLE,
                   WORLD);
}

static void alltoallv(struct trial *t)
{
    MPI_Alltoallv(t->send, t->counts, t->offsets, MPI_DOUBLE, t->receive, t->counts, t->offsets,
                  MPI_DOUBLE, WORLD);
}

static void reduce_scatter(struct trial *t)
{
    MPI_Reduce_scatter_block(t->send, t->receive, t->count, MPI_DOUBLE, MPI_SUM, WORLD);
}

static void reduce_scatterv(struct trial *t)
{
    MPI_Reduce_scatter(t->send, t->receive, t->counts, MPI_DOUBLE, MPI_SUM, WORLD);
}

static void scan(struct trial *t)
{
    MPI_Scan(t->send, t->receive, t->count, MPI_DOUBLE, MPI_SUM, WORLD);
}

static void exscan(struct trial *t)
{
    MPI_Exscan(t->send, t->receive, t->count, MPI_DOUBLE, MPI_SUM, WORLD);
}

static void split(struct trial *t)
{
    MPI_Comm half;
    int rank;

    MPI_Comm_split(WORLD, t->rank % 2, t->rank, &half);
    MPI_Comm_rank(half, &rank);
    expect(t, 0, 2 * rank, t->rank - t->rank % 2);
    MPI_Comm_free(&half);
}

static void check_bcast(struct trial *t)
{
    if (t->rank != t->root)
        expect_block(t, 0, t->root, 0);
}

void check_allreduce(struct trial *t)
{
    expect_sum(t, 0, 0, t->size, 0);
}

static void check_reduce(struct trial *t)
{
    if (t->rank == t->root)
        check_allreduce(t);
}

static void check_allgather(struct trial *t)
{
    for (int rank = 0; rank < t->size; rank++)
        expect_block(t, rank, rank, 0);
}

static void check_gather(struct trial *t)
{
    if (t->rank == t->root)
        check_allgather(t);
}

static void check_scatter(struct trial *t)
{
    expect_block(t, 0, t->root, t->rank);
}

static void check_alltoall(struct trial *t)
{
    for (int rank = 0; rank < t->size; rank++)
        expect_block(t, rank, rank, t->rank);
}

static void check_reduce_scatter(struct trial *t)
{
    expect_sum(t, 0, 0, t->size, t->rank);
}

static void check_scan(struct trial *t)
{
    expect_sum(t, 0, 0, t->rank + 1, 0);
}

static void check_exscan(struct trial *t)
{
    if (t->rank > 0)
        expect_sum(t, 0, 0, t->rank, 0);
}

#define EVERY_FORM FRESH | FORMS, .open = open_persistent, .close = close_persistent

const struct pattern collective_patterns[] = {
    {"barrier", barrier, NULL, EVERY_FORM},
    {"bcast", bcast, check_bcast, EVERY_FORM},
    {"allreduce", allreduce, check_allreduce, EVERY_FORM},
    {"allgather", allgather, check_allgather, EVERY_FORM, .blocks = BLOCK_PER_RANK},
    {"alltoall", alltoall, check_alltoall, EVERY_FORM, .blocks = BLOCK_PER_RANK},
    {"reduce", reduce, check_reduce, .blocks = 1},
    {"gather", gather, check_gather, .blocks = BLOCK_PER_RANK},
    {"gatherv", gatherv, check_gather, .blocks = BLOCK_PER_RANK},
    {"scatter", scatter, check_scatter, .blocks = BLOCK_PER_RANK},
    {"scatterv", scatterv, check_scatter, .blocks = BLOCK_PER_RANK},
    {"allgatherv", allgatherv, check_allgather, .blocks = BLOCK_PER_RANK},
    {"alltoallv", alltoallv, check_alltoall, .blocks = BLOCK_PER_RANK},
    {"reduce_scatter", reduce_scatter, check_reduce_scatter, .blocks = BLOCK_PER_RANK},
    {"reduce_scatterv", reduce_scatterv, check_reduce_scatter, .blocks = BLOCK_PER_RANK},
    {"scan", scan, check_scan, .blocks = 1},
    {"exscan", exscan, check_exscan, .blocks = 1},
    {"split", split, NULL, .blocks = 1},
    {0},
};
