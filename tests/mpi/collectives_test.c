/* MPI's collectives within one group: that each argument of each call reaches the right place. */
// ranks: 1 3 4
#include "mpi_world.h"

#include <string.h>

enum { RANKS_MAX = 8, ROOM = 64, UNTOUCHED = -1 };
enum form { BLOCKING, NONBLOCKING, PERSISTENT, LARGE, LARGE_NONBLOCKING, LARGE_PERSISTENT, FORMS };

static struct world world;
static enum form form;
static int sent[ROOM], received[ROOM];
static MPI_Datatype spaced; /* An int, and a gap. */

/* Rank r's block has r % 3 elements. The blocks lie in reverse order, three elements apart. */
static int counts[RANKS_MAX], places[RANKS_MAX];
static MPI_Count counts_c[RANKS_MAX];
static MPI_Aint places_c[RANKS_MAX];

/* Makes the call in the current form. The macro `arguments` gets the suffix of its arrays. */
#define RUN(blocking, nonblocking, arguments)                                                     \
    do {                                                                                          \
        MPI_Request request = MPI_REQUEST_NULL;                                                   \
        if (form == BLOCKING)                                                                     \
            CHECK_MPI(blocking(arguments(), MPI_COMM_WORLD));                                     \
        else if (form == NONBLOCKING)                                                             \
            CHECK_MPI(nonblocking(arguments(), MPI_COMM_WORLD, &request));                        \
        else if (form == PERSISTENT)                                                              \
            CHECK_MPI(blocking##_init(arguments(), MPI_COMM_WORLD, MPI_INFO_NULL, &request));     \
        else if (form == LARGE)                                                                   \
            CHECK_MPI(blocking##_c(arguments(_c), MPI_COMM_WORLD));                               \
        else if (form == LARGE_NONBLOCKING)                                                       \
            CHECK_MPI(nonblocking##_c(arguments(_c), MPI_COMM_WORLD, &request));                  \
        else                                                                                      \
            CHECK_MPI(blocking##_init_c(arguments(_c), MPI_COMM_WORLD, MPI_INFO_NULL, &request)); \
        finish(&request);                                                                         \
    } while (0)

static void finish(MPI_Request *request)
{
    const bool persistent = form == PERSISTENT || form == LARGE_PERSISTENT;

    if (persistent)
        CHECK_MPI(MPI_Start(request));
    CHECK_MPI(MPI_Wait(request, MPI_STATUS_IGNORE));
    if (persistent)
        CHECK_MPI(MPI_Request_free(request));
}

static int value(int rank, int index)
{
    return 100 * rank + index;
}

/* The sum of an element over ranks 0 to ranks - 1. */
static int sum(int ranks, int index)
{
    return 50 * ranks * (ranks - 1) + ranks * index;
}

static void expect(int index, int expected)
{
    CHECK_EQUAL(received[index], expected);
    received[index] = UNTOUCHED;
}

/* Nothing is left that a case has not expected. */
static void expect_no_more(void)
{
    for (int i = 0; i < ROOM; i++) {
        CHECK_EQUAL(received[i], UNTOUCHED);
        CHECK_EQUAL(sent[i], value(world.rank, i));
    }
}

static void broadcast(int root)
{
    if (world.rank == root)
        memcpy(received, sent, 2 * sizeof *sent);
#define BCAST(c) received, 2, world.rank == root ? MPI_INT : spaced, root
    RUN(MPI_Bcast, MPI_Ibcast, BCAST);
    expect(0, value(root, 0));
    expect(world.rank == root ? 1 : 2, value(root, 1));
}

static void expect_blocks(int first_index)
{
    for (int i = 0; i < 2 * world.size; i++)
        expect(2 * i, value(i / 2, first_index + i % 2));
}

static void expect_varying_blocks(int first_index)
{
    for (int rank = 0; rank < world.size; rank++)
        for (int i = 0; i < counts[rank]; i++)
            expect(2 * (places[rank] + i), value(rank, first_index + i));
}

/* What only the root uses may be anything on the other ranks. */
static void gather(int root)
{
    const bool is_root = world.rank == root;

#define GATHER(c) \
    sent, 2, MPI_INT, is_root ? received : NULL, is_root ? 2 : -1, is_root ? spaced : 0, root
    RUN(MPI_Gather, MPI_Igather, GATHER);
    if (is_root)
        expect_blocks(0);
#define GATHERV(c) \
    sent, counts[world.rank], MPI_INT, received, is_root ? counts##c : NULL, places##c, spaced, root
    RUN(MPI_Gatherv, MPI_Igatherv, GATHERV);
    if (is_root)
        expect_varying_blocks(0);
}

static void scatter(int root)
{
    const bool is_root = world.rank == root;

#define SCATTER(c) is_root ? sent : NULL, 1, spaced, received, 1, MPI_INT, root
    RUN(MPI_Scatter, MPI_Iscatter, SCATTER);
    expect(0, value(root, 2 * world.rank));
#define SCATTERV(c)                                                                             \
    sent, counts##c, places##c, MPI_INT, is_root ? MPI_IN_PLACE : received, counts[world.rank], \
        MPI_INT, root
    RUN(MPI_Scatterv, MPI_Iscatterv, SCATTERV);
    for (int i = 0; !is_root && i < counts[world.rank]; i++)
        expect(i, value(root, places[world.rank] + i));
}

static void allgather(void)
{
#define ALLGATHER(c) sent, 2, MPI_INT, received, 2, spaced
    RUN(MPI_Allgather, MPI_Iallgather, ALLGATHER);
    expect_blocks(0);
    for (int i = 0; i < counts[world.rank]; i++)
        received[2 * (places[world.rank] + i)] = sent[i];
#define ALLGATHERV(c) MPI_IN_PLACE, -1, MPI_DATATYPE_NULL, received, counts##c, places##c, spaced
    RUN(MPI_Allgatherv, MPI_Iallgatherv, ALLGATHERV);
    expect_varying_blocks(0);
}

static void alltoall(void)
{
    int own[RANKS_MAX], offsets[RANKS_MAX];
    MPI_Count own_c[RANKS_MAX];
    MPI_Aint offsets_c[RANKS_MAX];
    MPI_Datatype send_types[RANKS_MAX], receive_types[RANKS_MAX];

#define ALLTOALL(c) sent, 2, MPI_INT, received, 2, spaced
    RUN(MPI_Alltoall, MPI_Ialltoall, ALLTOALL);
    expect_blocks(2 * world.rank);
    for (int rank = 0; rank < world.size; rank++) {
        own_c[rank] = own[rank] = counts[world.rank];
        offsets_c[rank] = offsets[rank] = 2 * places[rank] * (int)sizeof(int);
        send_types[rank] = own[rank] ? MPI_INT : MPI_DATATYPE_NULL;
        receive_types[rank] = spaced;
    }
#define ALLTOALLV(c) sent, own##c, places##c, MPI_INT, received, counts##c, places##c, spaced
    RUN(MPI_Alltoallv, MPI_Ialltoallv, ALLTOALLV);
    expect_varying_blocks(places[world.rank]);
#define ALLTOALLW(c) \
    sent, own##c, offsets##c, send_types, received, counts##c, offsets##c, receive_types
    RUN(MPI_Alltoallw, MPI_Ialltoallw, ALLTOALLW);
    expect_varying_blocks(2 * places[world.rank]);
}

static void reduce(int root)
{
#define SUM_OF_ONE(c) sent, received, 1, MPI_INT, MPI_SUM
#define REDUCE(c) SUM_OF_ONE(c), root
    RUN(MPI_Reduce, MPI_Ireduce, REDUCE);
    expect(0, world.rank == root ? sum(world.size, 0) : UNTOUCHED);
    RUN(MPI_Scan, MPI_Iscan, SUM_OF_ONE);
    expect(0, sum(world.rank + 1, 0));
#define EXSCAN(c) sent, world.rank ? received : NULL, 1, MPI_INT, MPI_SUM
    RUN(MPI_Exscan, MPI_Iexscan, EXSCAN);
    expect(0, world.rank ? sum(world.rank, 0) : UNTOUCHED);

    received[0] = world.rank == root ? -5 : 7;
    received[1] = world.rank;
#define ALLREDUCE(c) MPI_IN_PLACE, received, 1, MPI_2INT, MPI_MINLOC
    RUN(MPI_Allreduce, MPI_Iallreduce, ALLREDUCE);
    expect(0, -5);
    expect(1, root);
}

static void reduce_scatter(void)
{
    int first = 0;

    RUN(MPI_Reduce_scatter_block, MPI_Ireduce_scatter_block, SUM_OF_ONE);
    expect(0, sum(world.size, world.rank));
#define REDUCE_SCATTER(c) sent, received, counts##c, MPI_INT, MPI_SUM
    RUN(MPI_Reduce_scatter, MPI_Ireduce_scatter, REDUCE_SCATTER);
    for (int rank = 0; rank < world.rank; rank++)
        first += counts[rank];
    for (int i = 0; i < counts[world.rank]; i++)
        expect(i, sum(world.size, first + i));
}

static void check_class(int code, int expected)
{
    int error_class;

    CHECK_MPI(MPI_Error_class(code, &error_class));
    CHECK_EQUAL(error_class, expected);
}

static void bad_arguments_are_refused(void)
{
    const MPI_Comm comm = MPI_COMM_WORLD;
    const int negative[RANKS_MAX] = {-1};
    MPI_Request request;

    check_class(MPI_Bcast(sent, 1, MPI_INT, world.size, comm), MPI_ERR_ROOT);
    check_class(MPI_Bcast(sent, 1, MPI_INT, MPI_ROOT, comm), MPI_ERR_ROOT);
    check_class(MPI_Bcast(sent, -1, MPI_INT, 0, comm), MPI_ERR_COUNT);
    check_class(MPI_Bcast(sent, 1, MPI_DATATYPE_NULL, 0, comm), MPI_ERR_TYPE);
    check_class(MPI_Bcast(MPI_IN_PLACE, 1, MPI_INT, 0, comm), MPI_ERR_BUFFER);
    check_class(MPI_Allreduce(sent, received, 1, MPI_INT, MPI_OP_NULL, comm), MPI_ERR_OP);
    check_class(MPI_Allreduce(sent, received, 1, MPI_FLOAT, MPI_BAND, comm), MPI_ERR_OP);
    check_class(MPI_Allreduce(sent, sent, 1, MPI_INT, MPI_SUM, comm), MPI_ERR_BUFFER);
    check_class(MPI_Allgather(sent, 2, MPI_INT, received, 1, MPI_INT, comm), MPI_ERR_TRUNCATE);
    check_class(MPI_Allgatherv(sent, 0, MPI_INT, received, NULL, places, MPI_INT, comm),
                MPI_ERR_ARG);
    check_class(MPI_Reduce_scatter(sent, received, negative, MPI_INT, MPI_SUM, comm),
                MPI_ERR_COUNT);
    check_class(MPI_Alltoall_c(sent, INT64_MAX, MPI_INT, received, 1, MPI_INT, comm),
                MPI_ERR_COUNT);
    check_class(MPI_Neighbor_allgather(sent, 1, MPI_INT, received, 1, MPI_INT, comm),
                MPI_ERR_TOPOLOGY);
    check_class(MPI_Ibarrier(comm, NULL), MPI_ERR_ARG);
    check_class(MPI_Barrier_init(comm, (MPI_Info)MPI_INT, &request), MPI_ERR_INFO);
}

int main(void)
{
    world = world_join(MPI_THREAD_SINGLE);
    CHECK(world.size <= RANKS_MAX);
    CHECK_MPI(MPI_Type_create_resized(MPI_INT, 0, 2 * sizeof(int), &spaced));
    CHECK_MPI(MPI_Type_commit(&spaced));
    for (int i = 0; i < ROOM; i++) {
        sent[i] = value(world.rank, i);
        received[i] = UNTOUCHED;
    }
    for (int rank = 0; rank < world.size; rank++) {
        counts_c[rank] = counts[rank] = rank % 3;
        places_c[rank] = places[rank] = 3 * (world.size - 1 - rank);
    }
    if (world.rank == 0)
        bad_arguments_are_refused();
    for (form = 0; form < FORMS; form++) {
        const int root = (int)form % world.size;

        broadcast(root);
        gather(root);
        scatter(root);
        allgather();
        alltoall();
        reduce(root);
        reduce_scatter();
        expect_no_more();
    }
    CHECK_MPI(MPI_Type_free(&spaced));
    CHECK_MPI(MPI_Finalize());
    return 0;
}
