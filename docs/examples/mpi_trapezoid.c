/* The trapezoidal rule, in MPI: the integral of 4 / (1 + x^2) from 0 to 1 is pi.
 *
 *   mpicc -o mpi_trapezoid mpi_trapezoid.c -lm
 *   adverb-run -n 4 ./mpi_trapezoid
 */
#include <math.h>
#include <mpi.h>
#include <stdio.h>

enum { INTERVALS = 100000 };

static double f(double x)
{
    return 4 / (1 + x * x);
}

int main(int argc, char **argv)
{
    int rank, size;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);

    const double width = 1.0 / INTERVALS;
    double mine = 0, integral;
    for (int i = rank; i < INTERVALS; i += size)
        mine += (f(i * width) + f((i + 1) * width)) / 2 * width;
    MPI_Allreduce(&mine, &integral, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);

    if (rank == 0)
        printf("The integral is %.9f\n", integral);
    MPI_Finalize();
    return fabs(integral - acos(-1)) < 1e-9 ? 0 : 1;
}
