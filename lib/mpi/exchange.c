/* A send and a receive in one call, into another buffer or the same. */
#include "compound.h"

#include <stdlib.h>

/* The receive is the first part. */
struct exchange {
    struct compound compound;
    char *copy; /* Of what is sent, if the receive replaces it. */
};

struct halves {
    struct posting send, receive;
    bool replaces;
};

static void destroy(adv_request *request)
{
    struct exchange *exchange = container_of(request, struct exchange, compound.request);

    free(exchange->copy);
    free(exchange);
}

static const struct request_ops exchange_ops = {
    .describe = compound_describe, .destroy = destroy, .cancel = compound_cancel};

/* send is null if it is over. */
static int exchange_start(struct exchange *exchange, const struct posting *send,
                          const struct posting *receive, bool replaces)
{
    struct compound *compound = &exchange->compound;
    struct posting from_copy;

    exchange->copy = NULL;
    if (send && replaces && receive->job_rank != MPI_PROC_NULL) {
        exchange->copy = malloc(max_size(send->data.bytes, 1));
        if (!exchange->copy)
            return refuse(MPI_ERR_NO_MEM, "cannot allocate %zu bytes for a copy of the buffer",
                          send->data.bytes);
        cursor_pack(&send->data, 0, exchange->copy, send->data.bytes);
        from_copy = *send;
        from_copy.data = cursor_of_bytes(exchange->copy, send->data.bytes);
        send = &from_copy;
    }
    compound_init(compound, &exchange_ops);
    compound_hold(compound);
    /* The send goes first, so that the peer can get on with it while this rank copies. */
    if (send)
        compound_start(compound, &compound->second, MODE_STANDARD, send);
    compound_start(compound, &compound->first, MODE_RECEIVE, receive);
    compound_let_go(compound);
    return MPI_SUCCESS;
}

/* It takes a copy, so that the caller's can stay in registers. */
static ADV_NOINLINE int exchange_long(struct halves halves, MPI_Status *status)
{
    struct exchange exchange;
    adv_request *request = &exchange.compound.request;
    const int error = exchange_start(&exchange, &halves.send, &halves.receive, halves.replaces);

    if (error)
        return error;
    request_wait(request);
    free(exchange.copy);
    status_store(status, &request->status);
    return request->result == ADV_OK ? MPI_SUCCESS
                                     : error_from(request_result(&exchange.compound.first.request));
}

ADV_INLINE int exchange_now(const char *call, const struct halves *halves, MPI_Status *status)
{
    engine_enter(process_engine(), call);
    const int error = posting_try_send(&halves->send) ? posting_receive(&halves->receive, status)
                                                      : exchange_long(*halves, status);
    engine_leave(process_engine());
    return error;
}

static int exchange_later(const char *call, const struct halves *halves, MPI_Request *request)
{
    struct exchange *exchange = must_alloc(sizeof *exchange);

    engine_enter(process_engine(), call);
    const struct posting *send = posting_try_send(&halves->send) ? NULL : &halves->send;
    const int error = exchange_start(exchange, send, &halves->receive, halves->replaces);
    if (error)
        free(exchange);
    else
        *request =
            pending_for(PENDING_COMPOUND, halves->send.comm, &exchange->compound.request)->handle;
    engine_leave(process_engine());
    return error;
}

#define TWO_BUFFERS(count_type)                                                              \
    const void *sendbuf, count_type sendcount, MPI_Datatype sendtype, int dest, int sendtag, \
        void *recvbuf, count_type recvcount, MPI_Datatype recvtype, int source, int recvtag, \
        MPI_Comm comm
#define ONE_BUFFER(count_type)                                                             \
    void *buf, count_type count, MPI_Datatype datatype, int dest, int sendtag, int source, \
        int recvtag, MPI_Comm comm
#define FROM_TWO                                                                              \
    false, sendbuf, sendcount, sendtype, dest, sendtag, recvbuf, recvcount, recvtype, source, \
        recvtag, comm
#define FROM_ONE \
    true, buf, count, datatype, dest, sendtag, buf, count, datatype, source, recvtag, comm

/* It waits if request is null. */
ADV_INLINE int exchange(const char *call, bool replaces, TWO_BUFFERS(MPI_Count), MPI_Status *status,
                        MPI_Request *request)
{
    struct halves halves;
    const int error = UNTIL_ERROR(posting_open(&halves.send, MODE_STANDARD, sendbuf, sendcount,
                                               sendtype, dest, sendtag, comm),
                                  posting_open(&halves.receive, MODE_RECEIVE, recvbuf, recvcount,
                                               recvtype, source, recvtag, comm),
                                  check_status_or_ignore(status));

    if (unlikely(error))
        return error;
    halves.replaces = replaces;
    return request ? exchange_later(call, &halves, request) : exchange_now(call, &halves, status);
}

ADV_INLINE int blocking(const char *call, bool replaces, TWO_BUFFERS(MPI_Count), MPI_Status *status)
{
    return comm_return(comm, call,
                       exchange(call, replaces, sendbuf, sendcount, sendtype, dest, sendtag,
                                recvbuf, recvcount, recvtype, source, recvtag, comm, status, NULL));
}

static ADV_NOINLINE int immediate(const char *call, bool replaces, TWO_BUFFERS(MPI_Count),
                                  MPI_Request *request)
{
    return comm_return(comm, call,
                       UNTIL_ERROR(check_pointer(request, "request"),
                                   exchange(call, replaces, sendbuf, sendcount, sendtype, dest,
                                            sendtag, recvbuf, recvcount, recvtype, source, recvtag,
                                            comm, MPI_STATUS_IGNORE, request)));
}

#define SENDRECV(count_type) TWO_BUFFERS(count_type), MPI_Status *status
#define ISENDRECV(count_type) TWO_BUFFERS(count_type), MPI_Request *request
#define REPLACE(count_type) ONE_BUFFER(count_type), MPI_Status *status
#define IREPLACE(count_type) ONE_BUFFER(count_type), MPI_Request *request

ENTRY_WITH_COUNT(MPI_Sendrecv, SENDRECV, blocking(CALL, FROM_TWO, status))
ENTRY_WITH_COUNT(MPI_Isendrecv, ISENDRECV, immediate(CALL, FROM_TWO, request))
ENTRY_WITH_COUNT(MPI_Sendrecv_replace, REPLACE, blocking(CALL, FROM_ONE, status))
ENTRY_WITH_COUNT(MPI_Isendrecv_replace, IREPLACE, immediate(CALL, FROM_ONE, request))
