/* Two coupled solvers as one MPMD job. Each has its own communicator, and their leaders swap mean
 * temperatures after every step. They could as well be two programs.
 *
 *   adverb-run -n 2 ./mpi_coupled ocean 10 : -n 3 ./mpi_coupled air 30
 */
#include <math.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { STEPS = 30, TAG = 0 };

static double mean(double mine, MPI_Comm solver)
{
    int size;
    MPI_Comm_size(solver, &size);
    MPI_Allreduce(MPI_IN_PLACE, &mine, 1, MPI_DOUBLE, MPI_SUM, solver);
    return mine / size;
}

/* The other solver's value, on all of this solver's ranks. */
static double swap(double ours, MPI_Comm solver, int rank, int other_leader)
{
    double theirs;
    if (rank == 0)
        MPI_Sendrecv(&ours, 1, MPI_DOUBLE, other_leader, TAG, &theirs, 1, MPI_DOUBLE, other_leader,
                     TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Bcast(&theirs, 1, MPI_DOUBLE, 0, solver);
    return theirs;
}

int main(int argc, char **argv)
{
    int *part, found, rank, size;
    MPI_Comm solver;

    MPI_Init(&argc, &argv);
    MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_APPNUM, &part, &found);
    if (!found || argc != 3)
        return MPI_Abort(MPI_COMM_WORLD, 2);
    MPI_Comm_split(MPI_COMM_WORLD, *part, 0, &solver);
    MPI_Comm_rank(solver, &rank);
    MPI_Comm_size(solver, &size);
    const int other_leader = *part == 0 ? size : 0;

    /* Each rank holds one cell. Heat is conserved, so all must meet in the middle. */
    double temperature = strtod(argv[2], NULL) + rank - (size - 1) / 2.0;
    const double start = mean(temperature, solver);
    const double expected = (start + swap(start, solver, rank, other_leader)) / 2;
    for (int step = 0; step < STEPS; step++) {
        const double ours = mean(temperature, solver);
        const double theirs = swap(ours, solver, rank, other_leader);
        temperature = (temperature + 2 * ours + theirs) / 4;
    }

    if (rank == 0)
        printf("The %s settles at %.3f\n", argv[1], temperature);
    MPI_Comm_free(&solver);
    MPI_Finalize();
    return fabs(temperature - expected) < 1e-6 ? 0 : 1;
}
