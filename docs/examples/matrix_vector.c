/* y = A x in two ways: with A split by rows, and into 2-D blocks with row and column groups.
 *
 *   adverb-run -n 4 ./matrix_vector
 */
#include <adverb.h>

enum { N = 840 }; /* Any number of ranks up to 8 divides it. */

static double x[N], y[N];

static double a(int i, int j)
{
    return i + 2 * j;
}

static adv_data doubles(double *first, int count)
{
    return adv_array(first, (size_t)count, ADV_DOUBLE);
}

/* Multiplies one block of A by the part of x that it spans. */
static void multiply(int top, int rows, int left, int columns)
{
    for (int i = top; i < top + rows; i++) {
        y[i] = 0;
        for (int j = left; j < left + columns; j++)
            y[i] += a(i, j) * x[j];
    }
}

/* With x[j] = j, the sums have a closed form. */
static bool is_right(int top, int rows)
{
    for (int i = top; i < top + rows; i++)
        if (y[i] != i * (N - 1.0) * N / 2 + (N - 1.0) * N * (2 * N - 1) / 3)
            return false;
    return true;
}

static void set_x(int first, int count)
{
    for (int j = 0; j < N; j++)
        x[j] = j >= first && j < first + count ? j : 0;
}

/* Each rank starts with its part of x, and needs all of it. */
static bool by_rows(adv_group *world)
{
    const int rows = N / adv_size(world), top = adv_rank(world) * rows;

    set_x(top, rows);
    adv_allgather(world, adv_in_place(), doubles(x, N));
    multiply(top, rows, 0, N);
    return is_right(top, rows);
}

/* The first row of ranks starts with x. Parts of x go down the columns, and sums along the rows. */
static bool by_blocks(adv_group *world)
{
    const int size = adv_size(world), width = size % 2 ? 1 : 2;
    const int row = adv_rank(world) / width, column = adv_rank(world) % width;
    const int rows = N / (size / width), columns = N / width;
    const int top = row * rows, left = column * columns;
    adv_group *my_row, *my_column;

    adv_group_split(world, row, column, &my_row);
    adv_group_split(world, column, row, &my_column);
    set_x(left, row == 0 ? columns : 0);
    adv_bcast(my_column, doubles(&x[left], columns), 0);
    multiply(top, rows, left, columns);
    adv_allreduce(my_row, adv_in_place(), doubles(&y[top], rows), ADV_SUM);
    adv_group_free(&my_row);
    adv_group_free(&my_column);
    return is_right(top, rows);
}

int main(void)
{
    adv_context *context;
    adv_init(NULL, &context);
    adv_group *world = adv_world(context);

    const bool rows_right = by_rows(world), blocks_right = by_blocks(world);
    adv_printf(world, "By rows: %s. By blocks: %s.\n", rows_right ? "right" : "wrong",
               blocks_right ? "right" : "wrong");

    adv_finalize(context);
    return rows_right && blocks_right ? 0 : 1;
}
