/* MPI's collectives between two groups, and between neighbours. */
// ranks: 2 5
#include "mpi_world.h"

enum { RANKS_MAX = 8, UNTOUCHED = -1 };

static struct world world;
static int sent[2 * RANKS_MAX], received[2 * RANKS_MAX];
static const int ones[RANKS_MAX] = {1, 1, 1, 1, 1, 1, 1, 1};
static const int even_places[RANKS_MAX] = {0, 2, 4, 6, 8, 10, 12, 14};

/* The even ranks of the world face the odd ones. */
static MPI_Comm inter;
static int side, rank, remote_size;

static int value(int world_rank, int index)
{
    return 100 * world_rank + index;
}

static int remote_value(int remote_rank, int index)
{
    return value(2 * remote_rank + !side, index);
}

static int remote_sum(int index)
{
    int sum = 0;

    for (int i = 0; i < remote_size; i++)
        sum += remote_value(i, index);
    return sum;
}

static void expect(int index, int expected)
{
    CHECK_EQUAL(received[index], expected);
    received[index] = UNTOUCHED;
}

/* The root is the last rank of its side. */
static void rooted_calls_cross_over(int root_side)
{
    const int last = (side == root_side ? size_of(inter) : remote_size) - 1;
    const int root = side != root_side ? last : rank == last ? MPI_ROOT : MPI_PROC_NULL;
    const bool is_root = root == MPI_ROOT;

    CHECK_MPI(MPI_Bcast(is_root ? sent : received, 1, MPI_INT, root, inter));
    expect(0, root >= 0 ? remote_value(root, 0) : UNTOUCHED);
    CHECK_MPI(MPI_Scatter(sent, 1, MPI_INT, received, 1, MPI_INT, root, inter));
    expect(0, root >= 0 ? remote_value(root, rank) : UNTOUCHED);
    CHECK_MPI(MPI_Scatterv(sent, ones, even_places, MPI_INT, received, 1, MPI_INT, root, inter));
    expect(0, root >= 0 ? remote_value(root, 2 * rank) : UNTOUCHED);
    CHECK_MPI(MPI_Reduce(sent, received, 1, MPI_INT, MPI_SUM, root, inter));
    expect(0, is_root ? remote_sum(0) : UNTOUCHED);
    CHECK_MPI(MPI_Gather(sent, 1, MPI_INT, received, 1, MPI_INT, root, inter));
    for (int i = 0; i < remote_size; i++)
        expect(i, is_root ? remote_value(i, 0) : UNTOUCHED);
    CHECK_MPI(MPI_Gatherv(sent, 1, MPI_INT, received, ones, even_places, MPI_INT, root, inter));
    for (int i = 0; i < remote_size; i++)
        expect(2 * i, is_root ? remote_value(i, 0) : UNTOUCHED);
}

static void each_side_gets_the_other_sides_data(void)
{
    MPI_Request request;

    CHECK_MPI(MPI_Barrier(inter));
    CHECK_MPI(MPI_Allgather(sent, 1 + side, MPI_INT, received, 1 + !side, MPI_INT, inter));
    for (int i = 0; i < remote_size * (1 + !side); i++)
        expect(i, remote_value(i / (1 + !side), i % (1 + !side)));
    CHECK_MPI(MPI_Allgatherv(sent, 1, MPI_INT, received, ones, even_places, MPI_INT, inter));
    for (int i = 0; i < remote_size; i++)
        expect(2 * i, remote_value(i, 0));
    CHECK_MPI(MPI_Alltoall(sent, 1, MPI_INT, received, 1, MPI_INT, inter));
    for (int i = 0; i < remote_size; i++)
        expect(i, remote_value(i, rank));
    CHECK_MPI(MPI_Alltoallv(sent, ones, even_places, MPI_INT, received, ones, even_places, MPI_INT,
                            inter));
    for (int i = 0; i < remote_size; i++)
        expect(2 * i, remote_value(i, 2 * rank));
    CHECK_MPI(MPI_Iallreduce(sent, received, 1, MPI_INT, MPI_SUM, inter, &request));
    CHECK_MPI(MPI_Wait(&request, MPI_STATUS_IGNORE));
    expect(0, remote_sum(0));
    CHECK_MPI(MPI_Reduce_scatter_block(sent, received, remote_size, MPI_INT, MPI_SUM, inter));
    for (int i = 0; i < remote_size; i++)
        expect(i, remote_sum(rank * remote_size + i));
    CHECK(MPI_Scan(sent, received, 1, MPI_INT, MPI_SUM, inter) != MPI_SUCCESS);
    CHECK(MPI_Allreduce(MPI_IN_PLACE, received, 1, MPI_INT, MPI_SUM, inter) != MPI_SUCCESS);
}

static void between_two_groups(void)
{
    MPI_Comm half;

    side = world.rank % 2;
    rank = world.rank / 2;
    CHECK_MPI(MPI_Comm_split(MPI_COMM_WORLD, side, 0, &half));
    CHECK_MPI(MPI_Intercomm_create(half, 0, MPI_COMM_WORLD, !side, 0, &inter));
    CHECK_MPI(MPI_Comm_set_errhandler(inter, MPI_ERRORS_RETURN));
    CHECK_MPI(MPI_Comm_remote_size(inter, &remote_size));
    rooted_calls_cross_over(0);
    rooted_calls_cross_over(1);
    each_side_gets_the_other_sides_data();
    CHECK_MPI(MPI_Comm_free(&inter));
    CHECK_MPI(MPI_Comm_free(&half));
}

/* A ring, a periodic dimension of one in which a rank is its own neighbour, and an open one. */
static void blocks_arrive_from_the_opposite_direction(void)
{
    const int sizes[] = {world.size, 1, 1}, periodic[] = {1, 1, 0};
    const int sources[] = {world.previous, world.next, world.rank, world.rank};
    MPI_Comm grid;

    CHECK_MPI(MPI_Cart_create(MPI_COMM_WORLD, 3, sizes, periodic, 0, &grid));
    CHECK_MPI(MPI_Neighbor_alltoall(sent, 1, MPI_INT, received, 1, MPI_INT, grid));
    for (int i = 0; i < 4; i++)
        expect(i, value(sources[i], i ^ 1));
    CHECK_MPI(MPI_Neighbor_alltoallv(sent, ones, even_places, MPI_INT, received, ones, even_places,
                                     MPI_INT, grid));
    for (int i = 0; i < 4; i++)
        expect(2 * i, value(sources[i], 2 * (i ^ 1)));
    CHECK_MPI(
        MPI_Neighbor_allgatherv(sent, 1, MPI_INT, received, ones, even_places, MPI_INT, grid));
    for (int i = 0; i < 4; i++)
        expect(2 * i, value(sources[i], 0));
    CHECK_MPI(MPI_Comm_free(&grid));
}

/* The request outlives the communicator and its lists of neighbours. */
static void a_directed_ring_sends_one_way(void)
{
    const MPI_Aint offset = sizeof(int);
    const MPI_Datatype type = MPI_INT;
    MPI_Request request;
    MPI_Comm ring;

    CHECK_MPI(MPI_Dist_graph_create_adjacent(MPI_COMM_WORLD, 1, &world.previous, ones, 1,
                                             &world.next, ones, MPI_INFO_NULL, 0, &ring));
    CHECK_MPI(
        MPI_Neighbor_alltoallw(sent, ones, &offset, &type, received, ones, &offset, &type, ring));
    expect(1, value(world.previous, 1));
    CHECK_MPI(MPI_Neighbor_allgather_init(sent, 1, MPI_INT, received, 1, MPI_INT, ring,
                                          MPI_INFO_NULL, &request));
    CHECK_MPI(MPI_Comm_free(&ring));
    for (int i = 0; i < 2; i++) {
        CHECK_MPI(MPI_Start(&request));
        CHECK_MPI(MPI_Wait(&request, MPI_STATUS_IGNORE));
        expect(0, value(world.previous, 0));
    }
    CHECK_MPI(MPI_Request_free(&request));
}

int main(void)
{
    world = world_join(MPI_THREAD_SINGLE);
    CHECK(world.size <= RANKS_MAX);
    for (int i = 0; i < 2 * RANKS_MAX; i++) {
        sent[i] = value(world.rank, i);
        received[i] = UNTOUCHED;
    }
    between_two_groups();
    blocks_arrive_from_the_opposite_direction();
    a_directed_ring_sends_one_way();
    for (int i = 0; i < 2 * RANKS_MAX; i++)
        CHECK_EQUAL(received[i], UNTOUCHED);
    CHECK_MPI(MPI_Finalize());
    return 0;
}
