/*
 * The entry points of MPI's collectives. Each row below names a collective's blocking, non-blocking
 * and persistent calls, their parameters before the communicator, and the body that they share.
 * It defines those three, and their large-count twins that end in _c.
 */
#include "collective_body.h"

#define THREE_FORMS(blocking, nonblocking, persistent, body, ...)                        \
    ENTRY(blocking, __VA_ARGS__)                                                         \
    {                                                                                    \
        const struct form form = {CALL, FORM_BLOCKING, comm, MPI_INFO_NULL, NULL};       \
        return body;                                                                     \
    }                                                                                    \
    ENTRY(nonblocking, __VA_ARGS__, MPI_Request *request)                                \
    {                                                                                    \
        const struct form form = {CALL, FORM_NONBLOCKING, comm, MPI_INFO_NULL, request}; \
        return body;                                                                     \
    }                                                                                    \
    ENTRY(persistent, __VA_ARGS__, MPI_Info info, MPI_Request *request)                  \
    {                                                                                    \
        const struct form form = {CALL, FORM_PERSISTENT, comm, info, request};           \
        return body;                                                                     \
    }

/* parameters is a macro that takes the types of counts and of displacements. */
#define SIX_FORMS(blocking, nonblocking, persistent, parameters, body)                        \
    THREE_FORMS(blocking, nonblocking, persistent, body, parameters(int, int), MPI_Comm comm) \
    THREE_FORMS(blocking##_c, nonblocking##_c, persistent##_c, body,                          \
                parameters(MPI_Count, MPI_Aint), MPI_Comm comm)

/* The parameters of one direction: one count, a count for each rank, or a type for each as well. */
#define SEND(Count) const void *sendbuf, Count sendcount, MPI_Datatype sendtype
#define RECV(Count) void *recvbuf, Count recvcount, MPI_Datatype recvtype
#define SENDV(Count, Displ) \
    const void *sendbuf, const Count sendcounts[], const Displ sdispls[], MPI_Datatype sendtype
#define RECVV(Count, Displ) \
    void *recvbuf, const Count recvcounts[], const Displ rdispls[], MPI_Datatype recvtype
#define SENDW(Count, Displ)                                               \
    const void *sendbuf, const Count sendcounts[], const Displ sdispls[], \
        const MPI_Datatype sendtypes[]
#define RECVW(Count, Displ) \
    void *recvbuf, const Count recvcounts[], const Displ rdispls[], const MPI_Datatype recvtypes[]

/* The same, as arguments of a body. */
#define PLAIN(base, count, type) (&(const struct plain_buffer){base, count, type})
#define SENT PLAIN(sendbuf, sendcount, sendtype)
#define RECEIVED PLAIN(recvbuf, recvcount, recvtype)
#define ANY(...) (&(const struct any_buffer){__VA_ARGS__})
#define SENT_EQUAL ANY(.plain = {sendbuf, sendcount, sendtype})
#define RECEIVED_EQUAL ANY(.plain = {recvbuf, recvcount, recvtype})
#define SENT_V ANY({sendbuf, 0, sendtype}, NUMBERS(sendcounts), NUMBERS(sdispls), false, NULL)
#define RECEIVED_V ANY({recvbuf, 0, recvtype}, NUMBERS(recvcounts), NUMBERS(rdispls), false, NULL)
#define SENT_W ANY({sendbuf, 0, 0}, NUMBERS(sendcounts), NUMBERS(sdispls), true, sendtypes)
#define RECEIVED_W ANY({recvbuf, 0, 0}, NUMBERS(recvcounts), NUMBERS(rdispls), true, recvtypes)

#define BCAST(Count, Displ) void *buffer, Count count, MPI_Datatype datatype, int root
#define EQUAL(Count, Displ) SEND(Count), RECV(Count)
#define EQUAL_ROOTED(Count, Displ) SEND(Count), RECV(Count), int root
#define GATHERV(Count, Displ) SEND(Count), RECVV(Count, Displ), int root
#define SCATTERV(Count, Displ) SENDV(Count, Displ), RECV(Count), int root
#define ALLGATHERV(Count, Displ) SEND(Count), RECVV(Count, Displ)
#define ALLTOALLV(Count, Displ) SENDV(Count, Displ), RECVV(Count, Displ)
#define ALLTOALLW(Count, Displ) SENDW(Count, Displ), RECVW(Count, Displ)
#define NEIGHBOR_ALLTOALLW(Count, Displ) ALLTOALLW(Count, MPI_Aint)
#define REDUCTION(Count, Displ) \
    const void *sendbuf, void *recvbuf, Count count, MPI_Datatype datatype, MPI_Op op
#define REDUCE(Count, Displ) REDUCTION(Count, Displ), int root
#define REDUCE_SCATTER(Count, Displ) \
    const void *sendbuf, void *recvbuf, const Count recvcounts[], MPI_Datatype datatype, MPI_Op op

#define REDUCING(kind, root)                                                                     \
    plain_body(kind, PLAIN(sendbuf, count, datatype), PLAIN(recvbuf, count, datatype), op, root, \
               &form)

THREE_FORMS(MPI_Barrier, MPI_Ibarrier, MPI_Barrier_init, barrier_body(&form), MPI_Comm comm)

SIX_FORMS(MPI_Bcast, MPI_Ibcast, MPI_Bcast_init, BCAST,
          plain_body(COLLECTIVE_BCAST, PLAIN(NULL, 0, 0), PLAIN(buffer, count, datatype),
                     MPI_OP_NULL, root, &form))

SIX_FORMS(MPI_Gather, MPI_Igather, MPI_Gather_init, EQUAL_ROOTED,
          plain_body(COLLECTIVE_GATHER, SENT, RECEIVED, MPI_OP_NULL, root, &form))

SIX_FORMS(MPI_Gatherv, MPI_Igatherv, MPI_Gatherv_init, GATHERV,
          varying_body(COLLECTIVE_GATHERV, SENT_EQUAL, RECEIVED_V, root, &form))

SIX_FORMS(MPI_Scatter, MPI_Iscatter, MPI_Scatter_init, EQUAL_ROOTED,
          plain_body(COLLECTIVE_SCATTER, SENT, RECEIVED, MPI_OP_NULL, root, &form))

SIX_FORMS(MPI_Scatterv, MPI_Iscatterv, MPI_Scatterv_init, SCATTERV,
          varying_body(COLLECTIVE_SCATTERV, SENT_V, RECEIVED_EQUAL, root, &form))

SIX_FORMS(MPI_Allgather, MPI_Iallgather, MPI_Allgather_init, EQUAL,
          plain_body(COLLECTIVE_ALLGATHER, SENT, RECEIVED, MPI_OP_NULL, 0, &form))

SIX_FORMS(MPI_Allgatherv, MPI_Iallgatherv, MPI_Allgatherv_init, ALLGATHERV,
          varying_body(COLLECTIVE_ALLGATHERV, SENT_EQUAL, RECEIVED_V, 0, &form))

SIX_FORMS(MPI_Alltoall, MPI_Ialltoall, MPI_Alltoall_init, EQUAL,
          plain_body(COLLECTIVE_ALLTOALL, SENT, RECEIVED, MPI_OP_NULL, 0, &form))

SIX_FORMS(MPI_Alltoallv, MPI_Ialltoallv, MPI_Alltoallv_init, ALLTOALLV,
          varying_body(COLLECTIVE_ALLTOALLV, SENT_V, RECEIVED_V, 0, &form))

SIX_FORMS(MPI_Alltoallw, MPI_Ialltoallw, MPI_Alltoallw_init, ALLTOALLW,
          varying_body(COLLECTIVE_ALLTOALLV, SENT_W, RECEIVED_W, 0, &form))

SIX_FORMS(MPI_Reduce, MPI_Ireduce, MPI_Reduce_init, REDUCE, REDUCING(COLLECTIVE_REDUCE, root))

SIX_FORMS(MPI_Allreduce, MPI_Iallreduce, MPI_Allreduce_init, REDUCTION,
          REDUCING(COLLECTIVE_ALLREDUCE, 0))

SIX_FORMS(MPI_Scan, MPI_Iscan, MPI_Scan_init, REDUCTION, REDUCING(COLLECTIVE_SCAN, 0))

SIX_FORMS(MPI_Exscan, MPI_Iexscan, MPI_Exscan_init, REDUCTION, REDUCING(COLLECTIVE_EXSCAN, 0))

SIX_FORMS(MPI_Reduce_scatter_block, MPI_Ireduce_scatter_block, MPI_Reduce_scatter_block_init,
          REDUCTION, REDUCING(COLLECTIVE_REDUCE_SCATTER, 0))

SIX_FORMS(MPI_Reduce_scatter, MPI_Ireduce_scatter, MPI_Reduce_scatter_init, REDUCE_SCATTER,
          reduce_scatter_body(sendbuf, recvbuf, NUMBERS(recvcounts), datatype, op, &form))

SIX_FORMS(MPI_Neighbor_allgather, MPI_Ineighbor_allgather, MPI_Neighbor_allgather_init, EQUAL,
          neighbor_body(SENT_EQUAL, true, RECEIVED_EQUAL, &form))

SIX_FORMS(MPI_Neighbor_allgatherv, MPI_Ineighbor_allgatherv, MPI_Neighbor_allgatherv_init,
          ALLGATHERV, neighbor_body(SENT_EQUAL, true, RECEIVED_V, &form))

SIX_FORMS(MPI_Neighbor_alltoall, MPI_Ineighbor_alltoall, MPI_Neighbor_alltoall_init, EQUAL,
          neighbor_body(SENT_EQUAL, false, RECEIVED_EQUAL, &form))

SIX_FORMS(MPI_Neighbor_alltoallv, MPI_Ineighbor_alltoallv, MPI_Neighbor_alltoallv_init, ALLTOALLV,
          neighbor_body(SENT_V, false, RECEIVED_V, &form))

SIX_FORMS(MPI_Neighbor_alltoallw, MPI_Ineighbor_alltoallw, MPI_Neighbor_alltoallw_init,
          NEIGHBOR_ALLTOALLW, neighbor_body(SENT_W, false, RECEIVED_W, &form))
