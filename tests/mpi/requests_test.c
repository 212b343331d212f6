/* Completing, cancelling and freeing requests, and generalised ones. */
// ranks: 2
#include "mpi_world.h"

#include <stdlib.h>

enum way { WAIT_ALL, TEST_ALL, WAIT_ANY, TEST_ANY, WAIT_SOME, TEST_SOME, WAYS };

struct calls {
    int queries, frees, cancels;
};

static struct world world;

/* Gives how many requests it completed, whose places are then in indices. */
static int complete(enum way way, int count, MPI_Request *requests, int *indices,
                    MPI_Status *statuses)
{
    int done = 1;

    if (way == WAIT_ALL)
        CHECK_MPI(MPI_Waitall(count, requests, statuses));
    else if (way == TEST_ALL)
        CHECK_MPI(MPI_Testall(count, requests, &done, statuses));
    else if (way == WAIT_ANY)
        CHECK_MPI(MPI_Waitany(count, requests, indices, statuses));
    else if (way == TEST_ANY)
        CHECK_MPI(MPI_Testany(count, requests, indices, &done, statuses));
    else
        CHECK_MPI((way == WAIT_SOME ? MPI_Waitsome : MPI_Testsome)(count, requests, &done, indices,
                                                                   statuses));
    if (way > TEST_ALL || !done)
        return done;
    for (int i = 0; i < count; i++)
        indices[i] = i;
    return count;
}

/* With quadratic completion, the full count would not finish in the time allowed. */
static void every_request_completes_once(enum way way, int count)
{
    MPI_Request *requests = calloc((size_t)count, sizeof *requests);
    MPI_Status *statuses = calloc((size_t)count, sizeof *statuses);
    int *values = calloc((size_t)count, sizeof *values);
    int *indices = calloc((size_t)count, sizeof *indices);

    CHECK(requests && statuses && values && indices);
    for (int i = 0; world.rank == 0 && i < count; i++)
        CHECK_MPI(MPI_Irecv(&values[i], 1, MPI_INT, 1, i, MPI_COMM_WORLD, &requests[i]));
    CHECK_MPI(MPI_Barrier(MPI_COMM_WORLD));
    for (int i = 0; world.rank == 1 && i < count; i++)
        CHECK_MPI(MPI_Send(&(int){i + 1}, 1, MPI_INT, 0, i, MPI_COMM_WORLD));
    for (int left = count; world.rank == 0 && left > 0;) {
        const int done = complete(way, count, requests, indices, statuses);
        for (int i = 0; i < done; i++) {
            check_received(&statuses[i], 1, indices[i], sizeof(int));
            CHECK_EQUAL(requests[indices[i]], MPI_REQUEST_NULL);
            CHECK_EQUAL(values[indices[i]], indices[i] + 1);
            values[indices[i]] = 0;
        }
        left -= done;
    }
    free(requests);
    free(statuses);
    free(values);
    free(indices);
}

static void null_and_inactive_requests_give_empty_answers(void)
{
    MPI_Request requests[2] = {MPI_REQUEST_NULL};
    MPI_Status statuses[2];
    int value, index, done, indices[2];

    CHECK_MPI(MPI_Recv_init(&value, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, &requests[1]));
    CHECK_MPI(MPI_Waitall(2, requests, statuses));
    check_received(&statuses[0], MPI_ANY_SOURCE, MPI_ANY_TAG, 0);
    check_received(&statuses[1], MPI_ANY_SOURCE, MPI_ANY_TAG, 0);
    CHECK_MPI(MPI_Testany(2, requests, &index, &done, statuses));
    CHECK(done && index == MPI_UNDEFINED);
    CHECK_MPI(MPI_Waitsome(2, requests, &done, indices, statuses));
    CHECK_EQUAL(done, MPI_UNDEFINED);
    CHECK_MPI(MPI_Request_free(&requests[1]));
}

static void asking_for_a_status_leaves_the_request(void)
{
    MPI_Request request;
    MPI_Status status;
    int value = 0, done, index;

    CHECK_MPI(MPI_Irecv(&value, 1, MPI_INT, 0, 3, MPI_COMM_SELF, &request));
    CHECK_MPI(MPI_Request_get_status_all(1, &request, &done, &status));
    CHECK(!done);
    CHECK_MPI(MPI_Send(&(int){7}, 1, MPI_INT, 0, 3, MPI_COMM_SELF));
    while (!done)
        CHECK_MPI(MPI_Request_get_status(request, &done, &status));
    CHECK_MPI(MPI_Request_get_status_any(1, &request, &index, &done, &status));
    CHECK(done && index == 0);
    CHECK_MPI(MPI_Request_get_status_some(1, &request, &done, &index, &status));
    CHECK(done == 1 && index == 0);
    CHECK_MPI(MPI_Wait(&request, &status));
    check_received(&status, 0, 3, sizeof value);
    CHECK_EQUAL(value, 7);
}

static bool was_cancelled(MPI_Request *request)
{
    MPI_Status status;
    int cancelled;

    CHECK_MPI(MPI_Wait(request, &status));
    CHECK_MPI(MPI_Test_cancelled(&status, &cancelled));
    return cancelled;
}

static void a_cancelled_persistent_receive_can_start_again(void)
{
    MPI_Request request;
    int value = 0;

    CHECK_MPI(MPI_Recv_init(&value, 1, MPI_INT, 0, 0, MPI_COMM_SELF, &request));
    CHECK_MPI(MPI_Start(&request));
    CHECK_MPI(MPI_Cancel(&request));
    CHECK(was_cancelled(&request));
    CHECK_MPI(MPI_Start(&request));
    CHECK_MPI(MPI_Send(&(int){9}, 1, MPI_INT, 0, 0, MPI_COMM_SELF));
    CHECK(!was_cancelled(&request) && value == 9);
    CHECK_MPI(MPI_Request_free(&request));
}

static void a_freed_send_still_arrives(void)
{
    static char out[100000], in[sizeof out];
    MPI_Request request;

    pattern_fill(out, sizeof out, (uint64_t)world.rank);
    CHECK_MPI(MPI_Isend(out, sizeof out, MPI_BYTE, world.next, 0, MPI_COMM_WORLD, &request));
    CHECK_MPI(MPI_Request_free(&request));
    CHECK_MPI(
        MPI_Recv(in, sizeof in, MPI_BYTE, world.previous, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE));
    CHECK(pattern_matches(in, sizeof in, (uint64_t)world.previous));
}

static void a_failure_among_many_is_in_its_status(void)
{
    MPI_Request requests[3];
    MPI_Status statuses[3];
    int values[4] = {0};

    for (int i = 0; i < 3; i++)
        CHECK_MPI(MPI_Irecv(&values[i], 1, MPI_INT, world.rank, i, MPI_COMM_WORLD, &requests[i]));
    CHECK_MPI(MPI_Send((int[]){5}, 1, MPI_INT, world.rank, 0, MPI_COMM_WORLD));
    CHECK_MPI(MPI_Send((int[]){6, 7}, 2, MPI_INT, world.rank, 1, MPI_COMM_WORLD));
    CHECK_EQUAL(MPI_Waitall(3, requests, statuses), MPI_ERR_IN_STATUS);
    CHECK_EQUAL(statuses[0].MPI_ERROR, MPI_SUCCESS);
    CHECK_EQUAL(statuses[1].MPI_ERROR, MPI_ERR_TRUNCATE);
    CHECK_EQUAL(statuses[2].MPI_ERROR, MPI_ERR_PENDING);
    CHECK(values[0] == 5 && values[1] == 6 && values[2] == 0);
    CHECK_MPI(MPI_Cancel(&requests[2]));
    CHECK(was_cancelled(&requests[2]));
}

/* Each calls MPI, which works only outside the engine. */
static int on_query(void *state, MPI_Status *status)
{
    int found;

    ((struct calls *)state)->queries++;
    status->MPI_SOURCE = 4;
    status->MPI_TAG = 2;
    CHECK_MPI(MPI_Status_set_elements(status, MPI_BYTE, 17));
    return MPI_Iprobe(0, 0, MPI_COMM_SELF, &found, MPI_STATUS_IGNORE);
}

static int on_free(void *state)
{
    ((struct calls *)state)->frees++;
    return MPI_Barrier(MPI_COMM_SELF);
}

static int on_cancel(void *state, int is_complete)
{
    ((struct calls *)state)->cancels += !is_complete;
    return MPI_Barrier(MPI_COMM_SELF);
}

static void a_generalised_request_calls_the_user(void)
{
    struct calls calls = {0};
    MPI_Request request;
    MPI_Status status;
    int done;

    CHECK_MPI(MPI_Grequest_start(on_query, on_free, on_cancel, &calls, &request));
    CHECK_MPI(MPI_Test(&request, &done, &status));
    CHECK(!done);
    CHECK_MPI(MPI_Cancel(&request));
    CHECK_MPI(MPI_Grequest_complete(request));
    CHECK_MPI(MPI_Wait(&request, &status));
    check_received(&status, 4, 2, 17);
    CHECK(calls.queries == 1 && calls.frees == 1 && calls.cancels == 1);
}

static void a_freed_generalised_request_lasts_until_it_is_complete(void)
{
    struct calls calls = {0};
    MPI_Request request;

    CHECK_MPI(MPI_Grequest_start(on_query, on_free, on_cancel, &calls, &request));
    const MPI_Request copy = request;
    CHECK_MPI(MPI_Request_free(&request));
    CHECK_EQUAL(calls.frees, 0);
    CHECK_MPI(MPI_Grequest_complete(copy));
    CHECK(calls.queries == 0 && calls.frees == 1);
}

int main(void)
{
    world = world_join(MPI_THREAD_SINGLE);
    for (enum way way = WAIT_ALL; way < WAYS; way++)
        every_request_completes_once(way, (int)test_effort(300, 20000, 100000));
    null_and_inactive_requests_give_empty_answers();
    asking_for_a_status_leaves_the_request();
    a_cancelled_persistent_receive_can_start_again();
    a_freed_send_still_arrives();
    a_failure_among_many_is_in_its_status();
    a_generalised_request_calls_the_user();
    a_freed_generalised_request_lasts_until_it_is_complete();
    return MPI_Finalize();
}
