/* MPI's sends and receives, in every mode and form, short and long. */
// ranks: 1 2 4
#include "mpi_world.h"

#include <limits.h>
#include <string.h>

enum { LONG = 200000, TAG = 5 };
enum { STANDARD, READY, SYNCHRONOUS, BUFFERED, MODES };
enum { BLOCKING, IMMEDIATE, PERSISTENT, FORMS };

typedef int send_fn(const void *, int, MPI_Datatype, int, int, MPI_Comm);
typedef int start_fn(const void *, int, MPI_Datatype, int, int, MPI_Comm, MPI_Request *);

static struct world world;
static char out[LONG], in[LONG], space[2 * (LONG + MPI_BSEND_OVERHEAD)];
static uint64_t round_number;

static void fill(int bytes)
{
    round_number++;
    pattern_fill(out, (size_t)bytes, round_number * 100 + (uint64_t)world.rank);
}

static void check_from_previous(const MPI_Status *status, const char *data, int bytes)
{
    check_received(status, world.previous, TAG, bytes);
    CHECK(pattern_matches(data, (size_t)bytes, round_number * 100 + (uint64_t)world.previous));
}

static void detach(void)
{
    void *address;
    int size;

    CHECK_MPI(MPI_Buffer_detach(&address, &size));
}

static void a_send_arrives(int mode, int form, int bytes)
{
    send_fn *const blocking[] = {MPI_Send, MPI_Rsend, MPI_Ssend, MPI_Bsend};
    start_fn *const immediate[] = {MPI_Isend, MPI_Irsend, MPI_Issend, MPI_Ibsend};
    start_fn *const persistent[] = {MPI_Send_init, MPI_Rsend_init, MPI_Ssend_init, MPI_Bsend_init};
    MPI_Request requests[2] = {MPI_REQUEST_NULL, MPI_REQUEST_NULL};
    MPI_Status statuses[2];

    CHECK_MPI(MPI_Buffer_attach(space, sizeof space));
    CHECK_MPI(MPI_Recv_init(in, LONG, MPI_BYTE, world.previous, TAG, MPI_COMM_WORLD, &requests[0]));
    if (form == PERSISTENT)
        CHECK_MPI(
            persistent[mode](out, bytes, MPI_BYTE, world.next, TAG, MPI_COMM_WORLD, &requests[1]));
    for (int repeat = 0; repeat < 2; repeat++) {
        fill(bytes);
        CHECK_MPI(MPI_Start(&requests[0]));
        CHECK_MPI(MPI_Barrier(MPI_COMM_WORLD));
        if (form == BLOCKING)
            CHECK_MPI(blocking[mode](out, bytes, MPI_BYTE, world.next, TAG, MPI_COMM_WORLD));
        else if (form == IMMEDIATE)
            CHECK_MPI(immediate[mode](out, bytes, MPI_BYTE, world.next, TAG, MPI_COMM_WORLD,
                                      &requests[1]));
        else
            CHECK_MPI(MPI_Start(&requests[1]));
        CHECK_MPI(MPI_Waitall(2, requests, statuses));
        check_from_previous(&statuses[0], in, bytes);
    }
    CHECK_MPI(MPI_Request_free(&requests[0]));
    if (form == PERSISTENT)
        CHECK_MPI(MPI_Request_free(&requests[1]));
    detach();
}

static void an_exchange_goes_round_the_ring(int bytes)
{
    MPI_Request request;
    MPI_Status status;

    fill(bytes);
    CHECK_MPI(MPI_Sendrecv(out, bytes, MPI_BYTE, world.next, TAG, in, LONG, MPI_BYTE,
                           world.previous, MPI_ANY_TAG, MPI_COMM_WORLD, &status));
    check_from_previous(&status, in, bytes);
    fill(bytes);
    CHECK_MPI(MPI_Isendrecv_c(out, bytes, MPI_BYTE, world.next, TAG, in, LONG, MPI_BYTE,
                              MPI_ANY_SOURCE, TAG, MPI_COMM_WORLD, &request));
    CHECK_MPI(MPI_Wait(&request, &status));
    check_from_previous(&status, in, bytes);
    fill(bytes);
    CHECK_MPI(MPI_Sendrecv_replace(out, bytes, MPI_BYTE, world.next, TAG, world.previous, TAG,
                                   MPI_COMM_WORLD, &status));
    check_from_previous(&status, out, bytes);
    fill(bytes);
    CHECK_MPI(MPI_Isendrecv_replace(out, bytes, MPI_BYTE, world.next, TAG, world.previous, TAG,
                                    MPI_COMM_WORLD, &request));
    CHECK_MPI(MPI_Wait(&request, &status));
    check_from_previous(&status, out, bytes);
}

static void a_matched_probe_takes_the_message_out_of_matching(int bytes)
{
    MPI_Request send;
    MPI_Message message;
    MPI_Status status;
    int found;

    fill(bytes);
    CHECK_MPI(MPI_Isend(out, bytes, MPI_BYTE, world.next, TAG, MPI_COMM_WORLD, &send));
    CHECK_MPI(MPI_Probe(MPI_ANY_SOURCE, TAG, MPI_COMM_WORLD, &status));
    check_received(&status, world.previous, TAG, bytes);
    CHECK_MPI(MPI_Improbe(world.previous, TAG, MPI_COMM_WORLD, &found, &message, &status));
    CHECK(found);
    CHECK_MPI(MPI_Iprobe(world.previous, TAG, MPI_COMM_WORLD, &found, &status));
    CHECK(!found);
    CHECK_MPI(MPI_Mrecv(in, LONG, MPI_BYTE, &message, &status));
    CHECK_EQUAL(message, MPI_MESSAGE_NULL);
    check_from_previous(&status, in, bytes);
    CHECK_MPI(MPI_Wait(&send, MPI_STATUS_IGNORE));
    CHECK_MPI(MPI_Barrier(MPI_COMM_WORLD));
}

static void a_buffered_send_holds_its_space_until_it_is_received(void)
{
    MPI_Request flush;
    MPI_Status status;
    int done;

    fill(LONG);
    CHECK_MPI(MPI_Comm_attach_buffer(MPI_COMM_WORLD, space, LONG + MPI_BSEND_OVERHEAD));
    CHECK_MPI(MPI_Bsend(out, LONG, MPI_BYTE, world.next, TAG, MPI_COMM_WORLD));
    memset(out, 0, LONG);
    CHECK_EQUAL(MPI_Bsend(out, LONG, MPI_BYTE, world.next, TAG, MPI_COMM_WORLD), MPI_ERR_BUFFER);
    CHECK_MPI(MPI_Comm_iflush_buffer(MPI_COMM_WORLD, &flush));
    CHECK_MPI(MPI_Test(&flush, &done, MPI_STATUS_IGNORE));
    CHECK(!done);
    CHECK_MPI(MPI_Barrier(MPI_COMM_WORLD));
    CHECK_MPI(MPI_Recv(in, LONG, MPI_BYTE, world.previous, TAG, MPI_COMM_WORLD, &status));
    check_from_previous(&status, in, LONG);
    CHECK_MPI(MPI_Wait(&flush, MPI_STATUS_IGNORE));

    void *address;
    MPI_Count size;
    CHECK_MPI(MPI_Comm_detach_buffer_c(MPI_COMM_WORLD, &address, &size));
    CHECK(address == space && size == LONG + MPI_BSEND_OVERHEAD);
}

static void an_automatic_buffer_has_no_limit(void)
{
    MPI_Status status;

    fill(LONG);
    CHECK_MPI(MPI_Buffer_attach(MPI_BUFFER_AUTOMATIC, 0));
    for (int i = 0; i < 4; i++)
        CHECK_MPI(MPI_Bsend(out, LONG, MPI_BYTE, world.next, TAG, MPI_COMM_WORLD));
    for (int i = 0; i < 4; i++) {
        CHECK_MPI(MPI_Recv(in, LONG, MPI_BYTE, world.previous, TAG, MPI_COMM_WORLD, &status));
        check_from_previous(&status, in, LONG);
    }
    detach();
}

static void nobody_sends_nothing(void)
{
    MPI_Request request;
    MPI_Message message;
    MPI_Status statuses[6];

    CHECK_MPI(MPI_Ssend(out, 1, MPI_BYTE, MPI_PROC_NULL, TAG, MPI_COMM_WORLD));
    CHECK_MPI(MPI_Bsend(out, 1, MPI_BYTE, MPI_PROC_NULL, TAG, MPI_COMM_WORLD));
    CHECK_MPI(MPI_Recv(in, 1, MPI_BYTE, MPI_PROC_NULL, TAG, MPI_COMM_WORLD, &statuses[0]));
    CHECK_MPI(MPI_Irecv(NULL, 0, MPI_DATATYPE_NULL, MPI_PROC_NULL, TAG, MPI_COMM_WORLD, &request));
    CHECK_MPI(MPI_Wait(&request, &statuses[1]));
    CHECK_MPI(MPI_Recv_init(in, 1, MPI_BYTE, MPI_PROC_NULL, TAG, MPI_COMM_WORLD, &request));
    CHECK_MPI(MPI_Start(&request));
    CHECK_MPI(MPI_Wait(&request, &statuses[2]));
    CHECK_MPI(MPI_Request_free(&request));
    CHECK_MPI(MPI_Mprobe(MPI_PROC_NULL, TAG, MPI_COMM_WORLD, &message, &statuses[3]));
    CHECK_EQUAL(message, MPI_MESSAGE_NO_PROC);
    CHECK_MPI(MPI_Mrecv(in, 1, MPI_BYTE, &message, &statuses[4]));
    CHECK_MPI(MPI_Sendrecv_replace(in, 1, MPI_BYTE, MPI_PROC_NULL, TAG, MPI_PROC_NULL, TAG,
                                   MPI_COMM_WORLD, &statuses[5]));
    for (int i = 0; i < 6; i++)
        check_received(&statuses[i], MPI_PROC_NULL, MPI_ANY_TAG, 0);
}

static void tags_use_all_31_bits(void)
{
    MPI_Status status = {.MPI_ERROR = 12345};
    int *limit, found, value = world.rank;

    CHECK_MPI(MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_TAG_UB, &limit, &found));
    CHECK(found && *limit == INT_MAX);
    CHECK_MPI(MPI_Sendrecv_replace(&value, 1, MPI_INT, world.next, INT_MAX, world.previous,
                                   MPI_ANY_TAG, MPI_COMM_WORLD, &status));
    check_received(&status, world.previous, INT_MAX, sizeof value);
    CHECK_EQUAL(value, world.previous);
    CHECK_EQUAL(status.MPI_ERROR, 12345);
}

static void a_persistent_send_outlives_its_datatype_and_communicator(void)
{
    const int spread[] = {1, -1, 2, -1, 3};
    int packed[3];
    MPI_Datatype type;
    MPI_Comm comm;
    MPI_Request requests[2];

    CHECK_MPI(MPI_Comm_dup(MPI_COMM_WORLD, &comm));
    CHECK_MPI(MPI_Type_vector(3, 1, 2, MPI_INT, &type));
    CHECK_MPI(MPI_Type_commit(&type));
    CHECK_MPI(MPI_Send_init(spread, 1, type, world.next, TAG, comm, &requests[0]));
    CHECK_MPI(MPI_Recv_init(packed, 3, MPI_INT, world.previous, TAG, comm, &requests[1]));
    CHECK_MPI(MPI_Type_free(&type));
    CHECK_MPI(MPI_Comm_free(&comm));
    CHECK_MPI(MPI_Startall(2, requests));
    CHECK_MPI(MPI_Waitall(2, requests, MPI_STATUSES_IGNORE));
    CHECK(packed[0] == 1 && packed[1] == 2 && packed[2] == 3);
    CHECK_MPI(MPI_Request_free(&requests[0]));
    CHECK_MPI(MPI_Request_free(&requests[1]));
}

int main(void)
{
    const int sizes[] = {0, 8, 3000, LONG};

    world = world_join(MPI_THREAD_SINGLE);
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) {
        for (int kind = 0; kind < MODES * FORMS; kind++)
            a_send_arrives(kind % MODES, kind / MODES, sizes[i]);
        an_exchange_goes_round_the_ring(sizes[i]);
        a_matched_probe_takes_the_message_out_of_matching(sizes[i]);
    }
    a_buffered_send_holds_its_space_until_it_is_received();
    an_automatic_buffer_has_no_limit();
    nobody_sends_nothing();
    tags_use_all_31_bits();
    a_persistent_send_outlives_its_datatype_and_communicator();
    return MPI_Finalize();
}
