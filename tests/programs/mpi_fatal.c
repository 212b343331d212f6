/* Makes the mistake that its argument names, on the last rank, with the default error handler. */
#include <mpi.h>
#include <stdio.h>
#include <string.h>

int main(int argc, char **argv)
{
    const char *mistake = argc > 1 ? argv[1] : "";
    int rank, size, values[2] = {0};
    MPI_Request request;
    MPI_File file;

    if (strcmp(mistake, "early") == 0)
        MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (rank < size - 1) {
        mistake = "";
    } else if (strcmp(mistake, "rank") == 0) {
        MPI_Send(values, 1, MPI_INT, size, 0, MPI_COMM_WORLD);
    } else if (strcmp(mistake, "truncate") == 0) {
        MPI_Irecv(&values[0], 1, MPI_CHAR, 0, 0, MPI_COMM_SELF, &request);
        MPI_Send(&values[1], 1, MPI_INT, 0, 0, MPI_COMM_SELF);
        MPI_Waitall(1, &request, MPI_STATUSES_IGNORE);
    } else if (strcmp(mistake, "file") == 0) {
        MPI_File_open(MPI_COMM_SELF, "out", MPI_MODE_WRONLY, MPI_INFO_NULL, &file);
    } else if (strcmp(mistake, "abort") == 0) {
        printf("last words");
        MPI_Abort(MPI_COMM_WORLD, 42);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Finalize();
    if (strcmp(mistake, "late") == 0)
        MPI_Wait(&(MPI_Request){MPI_REQUEST_NULL}, MPI_STATUS_IGNORE);
    return 0;
}
