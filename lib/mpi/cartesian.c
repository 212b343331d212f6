/* Cartesian topologies. The last dimension varies fastest. */
#include "neighbors.h"

#include <stdlib.h>

/* The distance in ranks between neighbours along a dimension. */
static int stride_of(const struct comm_topology *grid, int dimension)
{
    int stride = 1;

    for (int i = dimension + 1; i < grid->count; i++)
        stride *= grid->dims[i];
    return stride;
}

static long wrap(long coordinate, long extent)
{
    return (coordinate % extent + extent) % extent;
}

static int shifted(const struct comm_topology *grid, int rank, int dimension, int stride,
                   long distance)
{
    const int extent = grid->dims[dimension];
    const int from = rank / stride % extent;
    const long to = from + distance;

    if (!grid->periods[dimension] && (to < 0 || to >= extent))
        return MPI_PROC_NULL;
    return rank + ((int)wrap(to, extent) - from) * stride;
}

static struct comm_topology *grid_new(int count, const int *dims, const int *periods, int rank)
{
    struct comm_topology *grid = comm_topology_new(MPI_CART, 4 * (size_t)count);
    int *next = grid->storage;

    grid->count = count;
    grid->dims = comm_topology_keep(&next, dims, count);
    grid->periods = next;
    for (int i = 0; i < count; i++)
        *next++ = periods[i] != 0;
    grid->sources = grid->destinations = next;
    grid->source_count = grid->destination_count = 2 * count;
    for (int i = count - 1, stride = 1; i >= 0; stride *= dims[i--]) {
        next[2 * i] = shifted(grid, rank, i, stride, -1);
        next[2 * i + 1] = shifted(grid, rank, i, stride, 1);
    }
    return grid;
}

/* Gives this rank's place in a new grid, or MPI_UNDEFINED. */
static int place_in_grid(const struct comm *comm, int count, const int *dims, const int *periods,
                         int *rank)
{
    long size = 1;

    if (count < 0)
        return refuse(MPI_ERR_DIMS, "ndims is %d; it must not be negative", count);
    const int error =
        UNTIL_ERROR(check_array(dims, count, "dims"), check_array(periods, count, "periods"));
    if (error)
        return error;
    for (int i = 0; i < count; i++) {
        if (dims[i] <= 0)
            return refuse(MPI_ERR_DIMS, "dims[%d] is %d; it must be positive", i, dims[i]);
        size *= dims[i];
        if (size > comm->group->size)
            return refuse(MPI_ERR_ARG, "the grid has more places than the communicator's %d ranks",
                          comm->group->size);
    }
    return answer(rank, "newrank", comm->rank < size ? comm->rank : MPI_UNDEFINED);
}

static int subgrid(const char *call, const struct comm *comm, const int *remains, MPI_Comm *result)
{
    const struct comm_topology *grid = comm->topology;
    const int error = UNTIL_ERROR(check_array(remains, grid->count, "remain_dims"),
                                  check_pointer(result, "newcomm"));

    if (error)
        return error;
    int *dims = must_calloc(2 * (size_t)grid->count, sizeof *dims);
    int *periods = dims + grid->count;
    int count = 0, colour = 0, rank = 0;
    for (int i = 0, stride = comm->group->size; i < grid->count; i++) {
        stride /= grid->dims[i];
        int *number = remains[i] ? &rank : &colour;
        *number = *number * grid->dims[i] + comm->rank / stride % grid->dims[i];
        if (remains[i]) {
            dims[count] = grid->dims[i];
            periods[count++] = grid->periods[i];
        }
    }
    *result = comm_with_topology(call, comm, colour, grid_new(count, dims, periods, rank));
    free(dims);
    return MPI_SUCCESS;
}

static int coordinates_of(const struct comm *comm, int rank, int capacity, int *coords)
{
    const struct comm_topology *grid = comm->topology;
    const int error = UNTIL_ERROR(check_rank_below(rank, comm->group->size, "rank"),
                                  check_array(coords, grid->count, "coords"));

    if (error)
        return error;
    if (capacity < grid->count)
        return refuse(MPI_ERR_ARG, "maxdims is %d, but the grid has %d dimensions", capacity,
                      grid->count);
    for (int i = grid->count - 1; i >= 0; rank /= grid->dims[i--])
        coords[i] = rank % grid->dims[i];
    return MPI_SUCCESS;
}

static int rank_at(const struct comm_topology *grid, const int *coords, int *result)
{
    const int error = check_array(coords, grid->count, "coords");
    int rank = 0;

    if (error)
        return error;
    for (int i = 0; i < grid->count; i++) {
        if (!grid->periods[i] && (coords[i] < 0 || coords[i] >= grid->dims[i]))
            return refuse(
                MPI_ERR_ARG,
                "coords[%d] is %d, but that dimension runs from 0 to %d and is not periodic", i,
                coords[i], grid->dims[i] - 1);
        rank = rank * grid->dims[i] + (int)wrap(coords[i], grid->dims[i]);
    }
    return answer(result, "rank", rank);
}

static int shift(const struct comm *comm, int dimension, long distance, int *source,
                 int *destination)
{
    const struct comm_topology *grid = comm->topology;

    if (dimension < 0 || dimension >= grid->count)
        return refuse(MPI_ERR_ARG, "direction is %d, but the grid has %d dimensions", dimension,
                      grid->count);
    const int stride = stride_of(grid, dimension);
    return UNTIL_ERROR(
        answer(source, "rank_source", shifted(grid, comm->rank, dimension, stride, -distance)),
        answer(destination, "rank_dest", shifted(grid, comm->rank, dimension, stride, distance)));
}

ENTRY(MPI_Cart_create, MPI_Comm comm, int ndims, const int dims[], const int periods[], int reorder,
      MPI_Comm *comm_cart)
{
    struct comm *parent;
    int rank;
    const int error =
        UNTIL_ERROR(comm_get_intra(comm, &parent), answer(comm_cart, "comm_cart", MPI_COMM_NULL),
                    place_in_grid(parent, ndims, dims, periods, &rank));

    (void)reorder;
    if (!error)
        *comm_cart = comm_with_topology(
            CALL, parent, 0, rank == MPI_UNDEFINED ? NULL : grid_new(ndims, dims, periods, rank));
    return comm_return(comm, CALL, error);
}

ENTRY(MPI_Cart_map, MPI_Comm comm, int ndims, const int dims[], const int periods[], int *newrank)
{
    struct comm *found;

    return comm_return(comm, CALL,
                       UNTIL_ERROR(comm_get_intra(comm, &found),
                                   place_in_grid(found, ndims, dims, periods, newrank)));
}

ENTRY(MPI_Cart_sub, MPI_Comm comm, const int remain_dims[], MPI_Comm *newcomm)
{
    struct comm *found;

    return comm_return(comm, CALL,
                       UNTIL_ERROR(comm_get_topology(comm, MPI_CART, &found),
                                   subgrid(CALL, found, remain_dims, newcomm)));
}

ENTRY(MPI_Cartdim_get, MPI_Comm comm, int *ndims)
{
    struct comm *found;

    return comm_return(comm, CALL,
                       UNTIL_ERROR(comm_get_topology(comm, MPI_CART, &found),
                                   answer(ndims, "ndims", found->topology->count)));
}

ENTRY(MPI_Cart_get, MPI_Comm comm, int maxdims, int dims[], int periods[], int coords[])
{
    struct comm *found;
    const int error = UNTIL_ERROR(
        comm_get_topology(comm, MPI_CART, &found),
        coordinates_of(found, found->rank, maxdims, coords),
        answer_list(dims, maxdims, "dims", found->topology->dims, found->topology->count),
        answer_list(periods, maxdims, "periods", found->topology->periods, found->topology->count));

    return comm_return(comm, CALL, error);
}

ENTRY(MPI_Cart_rank, MPI_Comm comm, const int coords[], int *rank)
{
    struct comm *found;

    return comm_return(comm, CALL,
                       UNTIL_ERROR(comm_get_topology(comm, MPI_CART, &found),
                                   rank_at(found->topology, coords, rank)));
}

ENTRY(MPI_Cart_coords, MPI_Comm comm, int rank, int maxdims, int coords[])
{
    struct comm *found;

    return comm_return(comm, CALL,
                       UNTIL_ERROR(comm_get_topology(comm, MPI_CART, &found),
                                   coordinates_of(found, rank, maxdims, coords)));
}

ENTRY(MPI_Cart_shift, MPI_Comm comm, int direction, int disp, int *rank_source, int *rank_dest)
{
    struct comm *found;

    return comm_return(comm, CALL,
                       UNTIL_ERROR(comm_get_topology(comm, MPI_CART, &found),
                                   shift(found, direction, disp, rank_source, rank_dest)));
}
