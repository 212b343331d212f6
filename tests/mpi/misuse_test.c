/* Bad ranks, tags, counts, handles and call order each give the right error, and change nothing. */
// ranks: 2
// stages: shm asan
#include "mpi_world.h"

#include <string.h>

#define WORLD MPI_COMM_WORLD
#define IGNORE MPI_STATUS_IGNORE

typedef int start_fn(const void *, int, MPI_Datatype, int, int, MPI_Comm, MPI_Request *);

static struct world world;
static int value;

#define BLOCKING(name, call)                                                          \
    static int name(const void *buf, int count, MPI_Datatype type, int rank, int tag, \
                    MPI_Comm comm, MPI_Request *request)                              \
    {                                                                                 \
        void *writable = buf ? &value : NULL;                                         \
        (void)request, (void)writable;                                                \
        return call;                                                                  \
    }

BLOCKING(by_send, MPI_Send(buf, count, type, rank, tag, comm))
BLOCKING(by_ssend, MPI_Ssend_c(buf, count, type, rank, tag, comm))
BLOCKING(by_bsend, MPI_Bsend(buf, count, type, rank, tag, comm))
BLOCKING(by_rsend, MPI_Rsend(buf, count, type, rank, tag, comm))
BLOCKING(by_recv, MPI_Recv(writable, count, type, rank, tag, comm, IGNORE))
BLOCKING(by_irecv, MPI_Irecv(writable, count, type, rank, tag, comm, request))
BLOCKING(by_recv_init, MPI_Recv_init(writable, count, type, rank, tag, comm, request))
BLOCKING(by_send_half,
         MPI_Sendrecv(buf, count, type, rank, tag, NULL, 0, MPI_INT, 0, 0, comm, IGNORE))
BLOCKING(by_receive_half,
         MPI_Sendrecv(NULL, 0, MPI_INT, 0, 0, writable, count, type, rank, tag, comm, IGNORE))
BLOCKING(by_replace, MPI_Isendrecv_replace(writable, count, type, rank, tag, 0, 0, comm, request))

static MPI_Comm freed_comm(void)
{
    MPI_Comm comm;

    CHECK_MPI(MPI_Comm_dup(WORLD, &comm));
    const MPI_Comm stale = comm;
    CHECK_MPI(MPI_Comm_free(&comm));
    return stale;
}

static void a_message_call_checks_each_argument(start_fn *call)
{
    MPI_Request request;

    CHECK_EQUAL(call(NULL, 1, MPI_INT, 0, 0, WORLD, &request), MPI_ERR_BUFFER);
    CHECK_EQUAL(call(&value, -1, MPI_INT, 0, 0, WORLD, &request), MPI_ERR_COUNT);
    CHECK_EQUAL(call(&value, 1, MPI_DATATYPE_NULL, 0, 0, WORLD, &request), MPI_ERR_TYPE);
    CHECK_EQUAL(call(&value, 1, 0, 0, 0, WORLD, &request), MPI_ERR_TYPE);
    CHECK_EQUAL(call(&value, 1, WORLD, 0, 0, WORLD, &request), MPI_ERR_TYPE);
    CHECK_EQUAL(call(&value, 1, MPI_INT, world.size, 0, WORLD, &request), MPI_ERR_RANK);
    CHECK_EQUAL(call(&value, 1, MPI_INT, MPI_ROOT, 0, WORLD, &request), MPI_ERR_RANK);
    CHECK_EQUAL(call(&value, 1, MPI_INT, 0, -2, WORLD, &request), MPI_ERR_TAG);
    CHECK_EQUAL(call(&value, 1, MPI_INT, 0, 0, MPI_COMM_NULL, &request), MPI_ERR_COMM);
    CHECK_EQUAL(call(&value, 1, MPI_INT, 0, 0, MPI_INT, &request), MPI_ERR_COMM);
    CHECK_EQUAL(call(&value, 1, MPI_INT, 0, 0, freed_comm(), &request), MPI_ERR_COMM);
}

static void messages(void)
{
    start_fn *const calls[] = {by_send,         by_ssend,      by_bsend,      by_rsend,
                               by_recv,         by_irecv,      by_recv_init,  by_send_half,
                               by_receive_half, by_replace,    MPI_Isend,     MPI_Issend,
                               MPI_Ibsend,      MPI_Irsend,    MPI_Send_init, MPI_Ssend_init,
                               MPI_Bsend_init,  MPI_Rsend_init};
    MPI_Message message = MPI_MESSAGE_NULL;
    int found;

    for (size_t i = 0; i < sizeof calls / sizeof *calls; i++)
        a_message_call_checks_each_argument(calls[i]);
    CHECK_EQUAL(MPI_Send(&value, 1, MPI_INT, MPI_ANY_SOURCE, 0, WORLD), MPI_ERR_RANK);
    CHECK_EQUAL(MPI_Send(&value, 1, MPI_INT, 0, MPI_ANY_TAG, WORLD), MPI_ERR_TAG);
    CHECK_EQUAL(MPI_Isend(&value, 1, MPI_INT, 0, 0, WORLD, NULL), MPI_ERR_ARG);
    CHECK_EQUAL(MPI_Irecv(&value, 1, MPI_INT, 0, 0, WORLD, NULL), MPI_ERR_ARG);
    CHECK_EQUAL(MPI_Recv(&value, 1, MPI_INT, 0, 0, WORLD, NULL), MPI_ERR_ARG);
    CHECK_EQUAL(MPI_Probe(world.size, 0, WORLD, IGNORE), MPI_ERR_RANK);
    CHECK_EQUAL(MPI_Iprobe(0, 0, WORLD, NULL, IGNORE), MPI_ERR_ARG);
    CHECK_EQUAL(MPI_Mrecv(&value, 1, MPI_INT, &message, IGNORE), MPI_ERR_REQUEST);
    CHECK_EQUAL(MPI_Bsend(&value, 1, MPI_INT, 0, 0, WORLD), MPI_ERR_BUFFER);
    CHECK_EQUAL(MPI_Buffer_attach(&value, -1), MPI_ERR_ARG);
    CHECK_MPI(MPI_Barrier(WORLD));
    CHECK_MPI(MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &found, IGNORE));
    CHECK(!found);
}

static void requests(void)
{
    MPI_Request null = MPI_REQUEST_NULL, request, stale;
    int done;

    CHECK_EQUAL(MPI_Start(&null), MPI_ERR_REQUEST);
    CHECK_EQUAL(MPI_Cancel(&null), MPI_ERR_REQUEST);
    CHECK_EQUAL(MPI_Request_free(&null), MPI_ERR_REQUEST);
    CHECK_EQUAL(MPI_Wait(NULL, IGNORE), MPI_ERR_ARG);
    CHECK_EQUAL(MPI_Waitall(-1, &null, IGNORE), MPI_ERR_COUNT);
    CHECK_EQUAL(MPI_Waitall(1, &(int){0}, IGNORE), MPI_ERR_REQUEST);
    CHECK_EQUAL(MPI_Test(&null, NULL, IGNORE), MPI_ERR_ARG);

    CHECK_MPI(MPI_Recv_init(&value, 1, MPI_INT, 0, 0, WORLD, &request));
    CHECK_EQUAL(MPI_Cancel(&request), MPI_ERR_REQUEST);
    CHECK_MPI(MPI_Start(&request));
    CHECK_EQUAL(MPI_Start(&request), MPI_ERR_REQUEST);
    CHECK_EQUAL(MPI_Grequest_complete(request), MPI_ERR_REQUEST);
    CHECK_MPI(MPI_Cancel(&request));
    stale = request;
    CHECK_MPI(MPI_Request_free(&request));
    CHECK_EQUAL(MPI_Wait(&stale, IGNORE), MPI_ERR_REQUEST);
    CHECK_EQUAL(MPI_Testany(1, &stale, &value, &done, IGNORE), MPI_ERR_REQUEST);
    CHECK_EQUAL(MPI_Testsome(1, &stale, &done, &value, IGNORE), MPI_ERR_REQUEST);
}

static void groups_and_communicators(void)
{
    MPI_Group all, group;
    MPI_Comm comm = WORLD;

    CHECK_MPI(MPI_Comm_group(WORLD, &all));
    CHECK_EQUAL(MPI_Group_size(MPI_GROUP_NULL, &value), MPI_ERR_GROUP);
    CHECK_EQUAL(MPI_Group_incl(all, 2, (int[]){1, 1}, &group), MPI_ERR_RANK);
    CHECK_EQUAL(MPI_Group_excl(all, 1, &world.size, &group), MPI_ERR_RANK);
    CHECK_EQUAL(MPI_Group_incl(all, -1, &value, &group), MPI_ERR_ARG);
    CHECK_EQUAL(MPI_Group_range_incl(all, 1, (int[][3]){{0, 1, 0}}, &group), MPI_ERR_ARG);
    CHECK_EQUAL(MPI_Group_translate_ranks(all, 1, &world.size, all, &value), MPI_ERR_RANK);
    CHECK_EQUAL(MPI_Comm_free(&comm), MPI_ERR_COMM);
    CHECK_EQUAL(MPI_Comm_rank(WORLD, NULL), MPI_ERR_ARG);
    CHECK_EQUAL(MPI_Comm_split(WORLD, -5, 0, &comm), MPI_ERR_ARG);
    CHECK_EQUAL(MPI_Comm_split_type(WORLD, 99, 0, MPI_INFO_NULL, &comm), MPI_ERR_ARG);
    CHECK_EQUAL(MPI_Comm_create(MPI_COMM_SELF, all, &comm), MPI_ERR_GROUP);
    CHECK_EQUAL(MPI_Comm_create_group(WORLD, all, MPI_ANY_TAG, &comm), MPI_ERR_TAG);
    CHECK_EQUAL(MPI_Comm_remote_size(WORLD, &value), MPI_ERR_COMM);
    CHECK_EQUAL(MPI_Intercomm_merge(WORLD, 0, &comm), MPI_ERR_COMM);
    CHECK_EQUAL(MPI_Intercomm_create(WORLD, 0, WORLD, 1, 0, &comm), MPI_ERR_RANK);
    CHECK_MPI(MPI_Group_free(&all));
}

static void topologies(void)
{
    MPI_Comm comm;

    CHECK_EQUAL(MPI_Dims_create(7, 2, (int[]){2, 0}), MPI_ERR_DIMS);
    CHECK_EQUAL(MPI_Cart_create(WORLD, 1, (int[]){3}, (int[]){0}, 0, &comm), MPI_ERR_ARG);
    CHECK_EQUAL(comm, MPI_COMM_NULL);
    CHECK_EQUAL(MPI_Cart_create(WORLD, 1, (int[]){0}, (int[]){0}, 0, &comm), MPI_ERR_DIMS);
    CHECK_EQUAL(MPI_Cart_shift(WORLD, 0, 1, &value, &value), MPI_ERR_TOPOLOGY);
    CHECK_EQUAL(MPI_Graph_create(WORLD, 1, (int[]){1}, (int[]){1}, 0, &comm), MPI_ERR_RANK);
    CHECK_EQUAL(MPI_Dist_graph_create_adjacent(WORLD, 1, &world.size, MPI_UNWEIGHTED, 0, NULL,
                                               MPI_UNWEIGHTED, MPI_INFO_NULL, 0, &comm),
                MPI_ERR_RANK);
}

static void keys_and_hints(void)
{
    char long_key[MPI_MAX_INFO_KEY + 2] = "";
    MPI_Info info;
    int key;

    CHECK_MPI(MPI_Type_create_keyval(MPI_TYPE_NULL_COPY_FN, MPI_TYPE_NULL_DELETE_FN, &key, NULL));
    CHECK_EQUAL(MPI_Comm_set_attr(WORLD, key, NULL), MPI_ERR_KEYVAL);
    CHECK_MPI(MPI_Type_free_keyval(&key));
    CHECK_EQUAL(MPI_Type_free_keyval(&key), MPI_ERR_KEYVAL);
    CHECK_EQUAL(MPI_Comm_delete_attr(WORLD, MPI_TAG_UB), MPI_ERR_KEYVAL);

    memset(long_key, 'k', sizeof long_key - 1);
    CHECK_MPI(MPI_Info_create(&info));
    CHECK_EQUAL(MPI_Info_set(info, long_key, "v"), MPI_ERR_INFO_KEY);
    CHECK_EQUAL(MPI_Info_delete(info, "absent"), MPI_ERR_INFO_NOKEY);
    CHECK_EQUAL(MPI_Info_get_nthkey(info, 0, long_key), MPI_ERR_ARG);
    CHECK_MPI(MPI_Info_free(&info));
    CHECK_EQUAL(MPI_Info_set(info, "k", "v"), MPI_ERR_INFO);
}

static void environment(void)
{
    void *memory;

    CHECK_EQUAL(MPI_Init(NULL, NULL), MPI_ERR_OTHER);
    CHECK_EQUAL(MPI_Comm_set_errhandler(WORLD, MPI_ERRHANDLER_NULL), MPI_ERR_ERRHANDLER);
    CHECK_EQUAL(MPI_Error_class(-1, &value), MPI_ERR_ARG);
    CHECK_EQUAL(MPI_Alloc_mem(-1, MPI_INFO_NULL, &memory), MPI_ERR_ARG);
    CHECK_EQUAL(MPI_Alloc_mem(INT64_MAX, MPI_INFO_NULL, &memory), MPI_ERR_NO_MEM);
    CHECK_EQUAL(MPI_Free_mem(&value), MPI_ERR_BASE);
}

int main(void)
{
    world = world_join(MPI_THREAD_SERIALIZED);
    CHECK_MPI(MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN));
    messages();
    requests();
    groups_and_communicators();
    topologies();
    keys_and_hints();
    environment();
    return MPI_Finalize();
}
