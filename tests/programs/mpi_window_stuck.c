/* Two ranks that misuse a window in the way that the argument names. */
#include "windows.h"

int main(int argc, char **argv)
{
    const struct world world = world_join(MPI_THREAD_SINGLE);
    const char *mode = argc > 1 ? argv[1] : "";
    struct exposed window = expose(CREATED, 16);
    MPI_Group all;

    CHECK_MPI(MPI_Win_get_group(window.win, &all));
    if (strcmp(mode, "locks") == 0) {
        CHECK_MPI(MPI_Win_lock(MPI_LOCK_EXCLUSIVE, world.rank, 0, window.win));
        CHECK_MPI(MPI_Barrier(MPI_COMM_WORLD));
        CHECK_MPI(MPI_Win_lock(MPI_LOCK_EXCLUSIVE, world.next, 0, window.win));
    } else if (strcmp(mode, "posts") == 0 && world.rank == 0) {
        CHECK_MPI(MPI_Win_post(all, 0, window.win));
        CHECK_MPI(MPI_Win_wait(window.win));
    } else if (strcmp(mode, "posts") == 0) {
        CHECK_MPI(MPI_Win_start(all, 0, window.win));
        CHECK_MPI(MPI_Win_complete(window.win));
    } else if (world.rank == 0) {
        CHECK_MPI(MPI_Win_lock(MPI_LOCK_SHARED, 1, 0, window.win));
        CHECK_MPI(MPI_Put(&world.rank, 1, MPI_INT, 1, 14, 1, MPI_INT, window.win));
    }
    withdraw(&window);
    CHECK_MPI(MPI_Finalize());
    return 0;
}
