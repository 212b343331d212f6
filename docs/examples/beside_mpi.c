/* The native API inside a program that runs on another MPI, which lends Adverb its allgather.
 *
 *   mpicc.openmpi -o beside_mpi beside_mpi.c $(pkg-config --cflags --libs adverb)
 *   mpirun.openmpi -n 2 ./beside_mpi
 */
#include <adverb.h>
#include <mpi.h>

static int allgather(const void *mine, void *all, size_t bytes, void *user)
{
    (void)user;
    return MPI_Allgather(mine, (int)bytes, MPI_BYTE, all, (int)bytes, MPI_BYTE, MPI_COMM_WORLD);
}

int main(int argc, char **argv)
{
    adv_options options = {.allgather = allgather};
    adv_context *context;
    char name[MPI_MAX_LIBRARY_VERSION_STRING];
    int length, ours = 0, theirs;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &options.rank);
    MPI_Comm_size(MPI_COMM_WORLD, &options.size);
    adv_init(&options, &context);
    adv_group *world = adv_world(context);

    adv_allreduce(world, adv_array(&options.rank, 1, ADV_INT), adv_array(&ours, 1, ADV_INT),
                  ADV_SUM);
    MPI_Allreduce(&options.rank, &theirs, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    MPI_Get_library_version(name, &length);
    adv_printf(world, "Adverb says %d, and %.8s says %d\n", ours, name, theirs);

    adv_finalize(context);
    MPI_Finalize();
    return ours == theirs ? 0 : 1;
}
