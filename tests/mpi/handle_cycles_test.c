/* Creating and freeing a handle, again and again, leaves memory and descriptors flat. */
// ranks: 2
// stages: shm asan
#include "mpi_world.h"

#include <malloc.h>

enum { WARM_UP = 300, SLACK_BYTES = 64 << 10 };

static struct world world;

static void ignore_error(MPI_Comm *comm, int *code, ...)
{
    (void)comm, (void)code;
}

static void communicator(void)
{
    MPI_Comm half, copy, inter, grid;
    MPI_Request request;

    CHECK_MPI(MPI_Comm_split(MPI_COMM_WORLD, world.rank, 0, &half));
    CHECK_MPI(MPI_Intercomm_create(half, 0, MPI_COMM_WORLD, world.next, 0, &inter));
    CHECK_MPI(MPI_Cart_create(half, 1, (int[]){1}, (int[]){1}, 0, &grid));
    CHECK_MPI(MPI_Comm_idup(grid, &copy, &request));
    CHECK_MPI(MPI_Wait(&request, MPI_STATUS_IGNORE));
    CHECK_MPI(MPI_Comm_set_name(copy, "copy"));
    CHECK_MPI(MPI_Comm_free(&half));
    CHECK_MPI(MPI_Comm_free(&inter));
    CHECK_MPI(MPI_Comm_free(&grid));
    CHECK_MPI(MPI_Comm_free(&copy));
}

static void group(void)
{
    MPI_Group all, one;

    CHECK_MPI(MPI_Comm_group(MPI_COMM_WORLD, &all));
    CHECK_MPI(MPI_Group_incl(all, 1, &world.next, &one));
    CHECK_MPI(MPI_Group_free(&all));
    CHECK_MPI(MPI_Group_free(&one));
}

static void request_and_message(void)
{
    MPI_Request send, user;
    MPI_Message message;
    int value = -1;

    CHECK_MPI(MPI_Ssend_init(&world.rank, 1, MPI_INT, 0, 0, MPI_COMM_SELF, &send));
    CHECK_MPI(MPI_Start(&send));
    CHECK_MPI(MPI_Request_free(&send));
    CHECK_MPI(MPI_Mprobe(0, 0, MPI_COMM_SELF, &message, MPI_STATUS_IGNORE));
    CHECK_MPI(MPI_Mrecv(&value, 1, MPI_INT, &message, MPI_STATUS_IGNORE));
    CHECK_EQUAL(value, world.rank);
    CHECK_MPI(MPI_Grequest_start(NULL, NULL, NULL, NULL, &user));
    CHECK_MPI(MPI_Grequest_complete(user));
    CHECK_MPI(MPI_Wait(&user, MPI_STATUS_IGNORE));
}

static void info_and_memory(void)
{
    MPI_Info info;
    void *memory;

    CHECK_MPI(MPI_Info_create(&info));
    CHECK_MPI(MPI_Info_set(info, "key", "value"));
    CHECK_MPI(MPI_Alloc_mem(100, info, &memory));
    CHECK_MPI(MPI_Free_mem(memory));
    CHECK_MPI(MPI_Info_free(&info));
}

static void key_and_error_handler(void)
{
    MPI_Errhandler handler;
    int key;

    CHECK_MPI(MPI_Comm_create_keyval(NULL, NULL, &key, NULL));
    CHECK_MPI(MPI_Comm_set_attr(MPI_COMM_SELF, key, &world));
    CHECK_MPI(MPI_Comm_delete_attr(MPI_COMM_SELF, key));
    CHECK_MPI(MPI_Comm_free_keyval(&key));
    CHECK_MPI(MPI_Comm_create_errhandler(ignore_error, &handler));
    CHECK_MPI(MPI_Comm_set_errhandler(MPI_COMM_SELF, handler));
    CHECK_MPI(MPI_Errhandler_free(&handler));
}

static size_t heap_bytes(void)
{
    const struct mallinfo2 heap = mallinfo2();

    return heap.uordblks + heap.hblkhd;
}

static void stays_flat(void (*cycle)(void))
{
    for (int i = 0; i < WARM_UP; i++)
        cycle();
    const int descriptors = descriptor_count();
    const size_t bytes = heap_bytes();
    for (size_t i = test_effort(500, 10000, 1000000); i > 0; i--)
        cycle();
    CHECK(heap_bytes() <= bytes + SLACK_BYTES);
    CHECK(descriptor_count() <= descriptors);
}

int main(void)
{
    world = world_join(MPI_THREAD_SINGLE);
    stays_flat(communicator);
    stays_flat(group);
    stays_flat(request_and_message);
    stays_flat(info_and_memory);
    stays_flat(key_and_error_handler);
    return MPI_Finalize();
}
