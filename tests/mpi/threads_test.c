/* MPI_THREAD_MULTIPLE: threads that communicate, and make and free handles, all at once. */
// ranks: 2
// stages: shm asan tsan strict rxe
#include "mpi_world.h"

#include <pthread.h>

enum { THREADS = 3, BYTES_MAX = 40000, GROUPS = 40 };

struct worker {
    pthread_t thread;
    int number;
    MPI_Comm comm;
    char out[BYTES_MAX], in[BYTES_MAX];
};

static struct world world;

/* The handle tables grow while other threads read them. */
static void use_handles(MPI_Comm comm)
{
    MPI_Group groups[GROUPS];
    int key, found, rank;
    void *value;

    CHECK_MPI(MPI_Comm_create_keyval(MPI_COMM_DUP_FN, NULL, &key, NULL));
    CHECK_MPI(MPI_Comm_set_attr(MPI_COMM_WORLD, key, groups));
    for (int i = 0; i < GROUPS; i++)
        CHECK_MPI(MPI_Comm_group(comm, &groups[i]));
    for (int i = 0; i < GROUPS; i++) {
        CHECK_MPI(MPI_Group_rank(groups[i], &rank));
        CHECK_EQUAL(rank, world.rank);
        CHECK_MPI(MPI_Group_free(&groups[i]));
    }
    CHECK_MPI(MPI_Comm_get_attr(MPI_COMM_WORLD, key, &value, &found));
    CHECK(found && value == groups);
    CHECK_MPI(MPI_Comm_delete_attr(MPI_COMM_WORLD, key));
    CHECK_MPI(MPI_Comm_free_keyval(&key));
}

static void exchange(struct worker *worker, MPI_Comm comm, int bytes, uint64_t seed)
{
    MPI_Request requests[2];
    int index;

    pattern_fill(worker->out, (size_t)bytes, seed + (uint64_t)world.rank);
    CHECK_MPI(
        MPI_Irecv(worker->in, bytes, MPI_BYTE, world.previous, worker->number, comm, &requests[0]));
    CHECK_MPI(
        MPI_Isend(worker->out, bytes, MPI_BYTE, world.next, worker->number, comm, &requests[1]));
    CHECK_MPI(MPI_Waitany(2, requests, &index, MPI_STATUS_IGNORE));
    CHECK_MPI(MPI_Waitall(2, requests, MPI_STATUSES_IGNORE));
    CHECK(pattern_matches(worker->in, (size_t)bytes, seed + (uint64_t)world.previous));
}

static void *work(void *argument)
{
    struct worker *worker = argument;
    uint64_t state = test_seed() + (uint64_t)worker->number;
    int is_main;

    CHECK_MPI(MPI_Is_thread_main(&is_main));
    CHECK(!is_main);
    for (size_t round = test_effort(5, 100, 5000); round > 0; round--) {
        MPI_Comm copy;
        CHECK_MPI(MPI_Comm_dup(worker->comm, &copy));
        use_handles(copy);
        exchange(worker, copy, (int)random_below(&state, BYTES_MAX), round);
        exchange(worker, MPI_COMM_WORLD, 8, random_next(&state));
        CHECK_MPI(MPI_Comm_free(&copy));
    }
    return NULL;
}

static void threads_work_side_by_side(void)
{
    static struct worker workers[THREADS];

    for (int i = 0; i < THREADS; i++) {
        workers[i].number = i;
        CHECK_MPI(MPI_Comm_dup(MPI_COMM_WORLD, &workers[i].comm));
    }
    for (int i = 0; i < THREADS; i++)
        CHECK(pthread_create(&workers[i].thread, NULL, work, &workers[i]) == 0);
    for (int i = 0; i < THREADS; i++) {
        CHECK(pthread_join(workers[i].thread, NULL) == 0);
        CHECK_MPI(MPI_Comm_free(&workers[i].comm));
    }
}

static void *complete_later(void *request)
{
    nanosleep(&(struct timespec){.tv_nsec = 50000000}, NULL);
    CHECK_MPI(MPI_Grequest_complete(*(const MPI_Request *)request));
    return NULL;
}

static void another_thread_ends_the_wait_for_a_generalised_request(void)
{
    MPI_Request request;
    pthread_t thread;

    CHECK_MPI(MPI_Grequest_start(NULL, NULL, NULL, NULL, &request));
    MPI_Request copy = request;
    CHECK(pthread_create(&thread, NULL, complete_later, &copy) == 0);
    CHECK_MPI(MPI_Wait(&request, MPI_STATUS_IGNORE));
    CHECK_EQUAL(request, MPI_REQUEST_NULL);
    CHECK(pthread_join(thread, NULL) == 0);
}

int main(void)
{
    world = world_join(MPI_THREAD_MULTIPLE);
    threads_work_side_by_side();
    another_thread_ends_the_wait_for_a_generalised_request();
    return MPI_Finalize();
}
