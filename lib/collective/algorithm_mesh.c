/*
 * Row-then-column forms. Ranks fill a grid row by row; where it can, a row is a host, so that
 * all its ranks drive the network at once, each with a share of the data.
 */
#include "algorithm.h"

struct grid {
    struct team row, column;
    struct mesh_model model;
};

static void mesh_bcast(struct builder *b, struct grid *grid)
{
    const struct collective_call *call = b->call;
    const int root_row = seat_of(b, call->root) / grid->row.size;
    const int root_column = seat_of(b, call->root) % grid->row.size;
    const struct pieces all = pieces_split(b, span_of(STREAM_OUTPUT), call->bytes, grid->row.size);
    const struct share own = share_in(&all, grid->row.me);
    const size_t each = call->bytes / (size_t)grid->row.size;

    if (grid->column.me == root_row) {
        build_scatter(b, ALGORITHM_BINOMIAL, &grid->row, root_column, &all, own);
        grid->row.sated = root_column;
    }
    build_bcast(b, cheapest_algorithm(&grid->model.column, COLLECTIVE_BCAST, each), &grid->column,
                root_row, own.span, own.bytes);
    build_allgather(b, allgather_after_scatter(grid->row.size, call->bytes), &grid->row, own.span,
                    &all);
}

static void mesh_allgather(struct builder *b, const struct grid *grid)
{
    const size_t block = b->call->bytes;
    const size_t row_bytes = (size_t)grid->row.size * block;
    const struct pieces rows = pieces_equal(span_of(STREAM_OUTPUT), row_bytes);
    const struct pieces row = pieces_equal(piece_span(&rows, grid->column.me), block);

    build_allgather(
        b, cheapest_algorithm(&grid->model.row, COLLECTIVE_ALLGATHER, block), &grid->row,
        b->call->in_place ? piece_span(&row, grid->row.me) : span_of(STREAM_INPUT), &row);
    build_allgather(b, cheapest_algorithm(&grid->model.column, COLLECTIVE_ALLGATHER, row_bytes),
                    &grid->column, row.base, &rows);
}

static void mesh_allreduce(struct builder *b, const struct grid *grid)
{
    const size_t bytes = b->call->bytes;
    const size_t each = bytes / (size_t)grid->row.size;
    const struct pieces inputs = pieces_split(b, call_input(b->call), bytes, grid->row.size);
    const struct pieces sums = pieces_split(b, span_of(STREAM_OUTPUT), bytes, grid->row.size);
    const struct share own = share_in(&sums, grid->row.me);

    build_reduce_scatter(b, cheapest_algorithm(&grid->model.row, COLLECTIVE_REDUCE_SCATTER, each),
                         &grid->row, &inputs, own.span);
    build_allreduce(b, cheapest_algorithm(&grid->model.column, COLLECTIVE_ALLREDUCE, each),
                    &grid->column, own.span, own.span, own.bytes);
    build_allgather(b, cheapest_algorithm(&grid->model.row, COLLECTIVE_ALLGATHER, each), &grid->row,
                    own.span, &sums);
}

static void transpose(struct builder *b, struct span to, struct span from, int rows, int columns)
{
    const size_t block = b->call->bytes;

    for (int column = 0; column < columns; column++)
        for (int row = 0; row < rows; row++, to.offset += block)
            add_copy(b, to, span_plus(from, (size_t)(row * columns + column) * block), block);
}

/* Each block goes along its row to its target's column, and then along that. */
static void mesh_alltoall(struct builder *b, const struct grid *grid)
{
    const size_t column_bytes = (size_t)grid->column.size * b->call->bytes;
    const size_t row_bytes = (size_t)grid->row.size * b->call->bytes;
    const struct span packed = take_scratch(b, (size_t)grid->row.size * column_bytes);
    const struct span output = span_of(STREAM_OUTPUT);
    const struct pieces by_column[] = {pieces_equal(packed, column_bytes),
                                       pieces_equal(output, column_bytes)};
    const struct pieces by_row[] = {pieces_equal(packed, row_bytes),
                                    pieces_equal(output, row_bytes)};

    transpose(b, packed, call_input(b->call), grid->column.size, grid->row.size);
    build_alltoall(b, ALGORITHM_LINEAR, &grid->row, &by_column[0], &by_column[1]);
    transpose(b, packed, output, grid->row.size, grid->column.size);
    build_alltoall(b, ALGORITHM_LINEAR, &grid->column, &by_row[0], &by_row[1]);
}

void build_by_mesh(struct builder *b)
{
    struct grid grid = {.model = model_of_mesh(&b->model)};
    const int seat = seat_of(b, b->call->rank);
    const int columns = grid.model.row.shape.ranks;

    grid.row = team_of_seats(b, columns, seat % columns, seat - seat % columns, 1);
    grid.column =
        team_of_seats(b, grid.model.column.shape.ranks, seat / columns, seat % columns, columns);
    if (b->call->kind == COLLECTIVE_BCAST)
        mesh_bcast(b, &grid);
    else if (b->call->kind == COLLECTIVE_ALLGATHER)
        mesh_allgather(b, &grid);
    else if (b->call->kind == COLLECTIVE_ALLREDUCE)
        mesh_allreduce(b, &grid);
    else
        mesh_alltoall(b, &grid);
}
