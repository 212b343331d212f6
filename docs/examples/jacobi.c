/* Jacobi sweeps on a grid that is split by rows. The halo rows travel while the inner rows are
 * computed.
 *
 *   adverb-run -n 4 ./jacobi
 */
#include <adverb.h>
#include <math.h>

enum { ROWS = 32, COLUMNS = 64, SWEEPS = 20, TAG = 0 };

/* Rows 1 to ROWS are this rank's. The two outside are a neighbour's, or the boundary, and zero. */
typedef double row[COLUMNS + 2];
static row grids[2][ROWS + 2];

static void relax(row *from, row *to, int first, int last)
{
    for (int i = first; i <= last; i++)
        for (int j = 1; j <= COLUMNS; j++)
            to[i][j] = (from[i - 1][j] + from[i + 1][j] + from[i][j - 1] + from[i][j + 1]) / 4;
}

static void exchange(adv_group *world, int neighbour, row edge, row halo, adv_request **requests)
{
    if (neighbour < 0 || neighbour == adv_size(world))
        return;
    adv_irecv(world, adv_bytes(halo, sizeof(row)), neighbour, TAG, &requests[0]);
    adv_isend(world, adv_bytes(edge, sizeof(row)), neighbour, TAG, &requests[1]);
}

static void sweep(adv_group *world, row *from, row *to)
{
    adv_request *requests[4] = {NULL};

    exchange(world, adv_rank(world) - 1, from[1], from[0], &requests[0]);
    exchange(world, adv_rank(world) + 1, from[ROWS], from[ROWS + 1], &requests[2]);
    relax(from, to, 2, ROWS - 1);
    adv_wait_all(requests, 4, NULL);
    relax(from, to, 1, 1);
    relax(from, to, ROWS, ROWS);
}

int main(void)
{
    adv_context *context;
    adv_init(NULL, &context);
    adv_group *world = adv_world(context);

    /* A sweep only shrinks this product of sines, by a known factor. */
    const double down = acos(-1) / (ROWS * adv_size(world) + 1), across = acos(-1) / (COLUMNS + 1);
    const double shrink = pow((cos(down) + cos(across)) / 2, SWEEPS);
    const int above = ROWS * adv_rank(world);
    for (int i = 1; i <= ROWS; i++)
        for (int j = 1; j <= COLUMNS; j++)
            grids[0][i][j] = sin((above + i) * down) * sin(j * across);

    for (int n = 0; n < SWEEPS; n++)
        sweep(world, grids[n % 2], grids[(n + 1) % 2]);

    double error = 0;
    for (int i = 1; i <= ROWS; i++)
        for (int j = 1; j <= COLUMNS; j++)
            error +=
                fabs(grids[SWEEPS % 2][i][j] - shrink * sin((above + i) * down) * sin(j * across));
    adv_allreduce(world, adv_in_place(), adv_array(&error, 1, ADV_DOUBLE), ADV_SUM);
    adv_printf(world, "The error after %d sweeps is %.1e\n", SWEEPS, error);

    adv_finalize(context);
    return error < 1e-8 ? 0 : 1;
}
