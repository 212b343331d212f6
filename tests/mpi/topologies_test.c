/* Grids, graphs and distributed graphs. */
// ranks: 4 5
// stages: shm asan
#include "mpi_world.h"

#include <limits.h>

static struct world world;

/* The least spread of three factors, by trying them all. */
static int least_spread(int number)
{
    int least = INT_MAX;

    for (int a = 1; a * a * a <= number; a++)
        for (int b = a; a * b * b <= number; b++)
            if (number % (a * b) == 0 && number / (a * b) - a < least)
                least = number / (a * b) - a;
    return least;
}

static void dimensions_lie_as_close_as_they_can(void)
{
    for (int number = 1; number <= 2000; number++) {
        int dims[3] = {0};
        CHECK_MPI(MPI_Dims_create(number, 3, dims));
        CHECK(dims[0] >= dims[1] && dims[1] >= dims[2]);
        CHECK_EQUAL(dims[0] * dims[1] * dims[2], number);
        CHECK_EQUAL(dims[0] - dims[2], least_spread(number));
    }
}

static void dimensions_keep_what_is_given(void)
{
    int dims[3] = {0, 5, 0};

    CHECK_MPI(MPI_Dims_create(60, 3, dims));
    CHECK(dims[0] == 4 && dims[1] == 5 && dims[2] == 3);
}

static void dimensions_break_ties_as_mpich_does(void)
{
    int dims[3] = {0};

    CHECK_MPI(MPI_Dims_create(5040, 3, dims));
    CHECK(dims[0] == 21 && dims[1] == 16 && dims[2] == 15);

    int five[5] = {0};
    CHECK_MPI(MPI_Dims_create(98784, 5, five));
    CHECK(five[0] == 14 && five[1] == 14 && five[2] == 9 && five[3] == 8);
}

static void dimensions_of_extreme_numbers_come_quickly(void)
{
    const int numbers[] = {INT_MAX, 2095133040, 1 << 30, 2 * 1073741789, 20160 * 104729};

    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++)
        for (int count = 1; count <= 40; count += 3) {
            int dims[40] = {0}, product = 1;
            CHECK_MPI(MPI_Dims_create(numbers[i], count, dims));
            for (int k = 0; k < count; k++)
                product *= dims[k];
            CHECK_EQUAL(product, numbers[i]);
        }
}

static void a_grid_wraps_only_where_it_is_periodic(void)
{
    MPI_Comm grid, copy, column;
    int dims[2], periods[2], coords[2], rank, source, destination;

    CHECK_MPI(MPI_Cart_create(MPI_COMM_WORLD, 2, (int[]){2, 2}, (int[]){7, 0}, 1, &grid));
    CHECK_EQUAL(grid == MPI_COMM_NULL, world.rank >= 4);
    if (grid == MPI_COMM_NULL)
        return;
    CHECK_MPI(MPI_Comm_dup(grid, &copy));
    CHECK_MPI(MPI_Comm_free(&grid));
    CHECK_MPI(MPI_Cart_get(copy, 2, dims, periods, coords));
    CHECK(dims[0] == 2 && periods[0] == 1 && periods[1] == 0);
    CHECK(coords[0] == world.rank / 2 && coords[1] == world.rank % 2);
    CHECK_MPI(MPI_Cart_rank(copy, (int[]){-3, 1}, &rank));
    CHECK_EQUAL(rank, 3);
    CHECK_EQUAL(MPI_Cart_rank(copy, (int[]){0, 2}, &rank), MPI_ERR_ARG);
    CHECK_MPI(MPI_Cart_shift(copy, 0, INT_MAX, &source, &destination));
    CHECK(source == (world.rank ^ 2) && destination == source);
    CHECK_MPI(MPI_Cart_shift(copy, 1, 1, &source, &destination));
    CHECK_EQUAL(source, coords[1] ? world.rank - 1 : MPI_PROC_NULL);
    CHECK_EQUAL(destination, coords[1] ? MPI_PROC_NULL : world.rank + 1);

    CHECK_MPI(MPI_Cart_sub(copy, (int[]){1, 0}, &column));
    CHECK(size_of(column) == 2 && rank_in(column) == coords[0]);
    CHECK_MPI(MPI_Cart_get(column, 1, dims, periods, coords));
    CHECK(dims[0] == 2 && periods[0] == 1);
    CHECK_MPI(MPI_Comm_free(&column));
    CHECK_MPI(MPI_Comm_free(&copy));
}

static void a_graph_gives_back_its_edges(void)
{
    MPI_Comm graph;
    int count, nodes, neighbors[2];

    CHECK_MPI(
        MPI_Graph_create(MPI_COMM_WORLD, 3, (int[]){1, 3, 4}, (int[]){1, 2, 0, 1}, 0, &graph));
    CHECK_EQUAL(graph == MPI_COMM_NULL, world.rank >= 3);
    if (graph == MPI_COMM_NULL)
        return;
    CHECK_MPI(MPI_Graphdims_get(graph, &nodes, &count));
    CHECK(nodes == 3 && count == 4);
    CHECK_MPI(MPI_Graph_neighbors_count(graph, 1, &count));
    CHECK_MPI(MPI_Graph_neighbors(graph, 1, 2, neighbors));
    CHECK(count == 2 && neighbors[0] == 2 && neighbors[1] == 0);
    CHECK_MPI(MPI_Comm_free(&graph));
}

/* Each edge's weight is its source plus 10. */
static void check_and_free_ring(MPI_Comm ring)
{
    int in, out, weighted, source, source_weight, destination, destination_weight, heard;

    CHECK_MPI(MPI_Dist_graph_neighbors_count(ring, &in, &out, &weighted));
    CHECK(in == 1 && out == 1 && weighted);
    CHECK_MPI(MPI_Dist_graph_neighbors(ring, 1, &source, &source_weight, 1, &destination,
                                       &destination_weight));
    CHECK(source == world.previous && source_weight == world.previous + 10);
    CHECK(destination == world.next && destination_weight == world.rank + 10);
    CHECK_MPI(MPI_Neighbor_allgather(&world.rank, 1, MPI_INT, &heard, 1, MPI_INT, ring));
    CHECK_EQUAL(heard, world.previous);
    CHECK_MPI(MPI_Comm_free(&ring));
}

static void a_distributed_graph_reaches_both_ends_of_each_edge(void)
{
    const int beyond = (world.next + 1) % world.size;
    MPI_Comm ring;

    CHECK_MPI(MPI_Dist_graph_create(MPI_COMM_WORLD, 1, &world.next, (int[]){1}, &beyond,
                                    (int[]){world.next + 10}, MPI_INFO_NULL, 0, &ring));
    check_and_free_ring(ring);
    CHECK_MPI(MPI_Dist_graph_create_adjacent(MPI_COMM_WORLD, 1, &world.previous,
                                             (int[]){world.previous + 10}, 1, &world.next,
                                             (int[]){world.rank + 10}, MPI_INFO_NULL, 0, &ring));
    check_and_free_ring(ring);
}

int main(void)
{
    world = world_join(MPI_THREAD_SINGLE);
    if (world.rank == 0) {
        dimensions_lie_as_close_as_they_can();
        dimensions_keep_what_is_given();
        dimensions_break_ties_as_mpich_does();
        dimensions_of_extreme_numbers_come_quickly();
    }
    a_grid_wraps_only_where_it_is_periodic();
    a_graph_gives_back_its_edges();
    a_distributed_graph_reaches_both_ends_of_each_edge();
    return MPI_Finalize();
}
