/* Sends in every mode, blocking and not. */
#include "send_buffer.h"

void explain_bad_peer(const struct comm *comm, int rank, bool receiving)
{
    error_format("the %s is rank %d, but the %s has ranks 0 to %d",
                 receiving ? "source" : "destination", rank,
                 comm_is_inter(comm) ? "remote group" : "communicator", comm->peers.size - 1);
}

ADV_INLINE int send_now(const char *call, enum mode mode, SEND_PARAMETERS(MPI_Count))
{
    struct posting send;
    int error = posting_open(&send, mode, buf, count, datatype, dest, tag, comm);

    if (likely(!error && dest != MPI_PROC_NULL)) {
        engine_enter(process_engine(), call);
        if (mode == MODE_BUFFERED)
            error = send_buffered(&send);
        else
            message_send(process_engine(), send.job_rank, send.envelope, &send.data,
                         flags_of(mode));
        engine_leave(process_engine());
    }
    return comm_return(comm, call, error);
}

ADV_INLINE int send_start(const char *call, enum mode mode, ISEND_PARAMETERS(MPI_Count))
{
    struct posting send;
    int error = UNTIL_ERROR(posting_open(&send, mode, buf, count, datatype, dest, tag, comm),
                            check_pointer(request, "request"));

    if (unlikely(error))
        return comm_raise(comm, call, error);
    *request = REQUEST_FINISHED;
    if (unlikely(dest == MPI_PROC_NULL))
        return MPI_SUCCESS;
    engine_enter(process_engine(), call);
    if (mode == MODE_BUFFERED) {
        error = send_buffered(&send);
    } else if (mode == MODE_SYNCHRONOUS || !posting_try_send(&send)) {
        struct pending *pending = pending_for_message(send.comm);
        *request = pending->handle;
        message_start_send(&pending->message, send.job_rank, send.envelope, &send.data,
                           flags_of(mode));
    }
    engine_leave(process_engine());
    return comm_return(comm, call, error);
}

ADV_INLINE bool start_short(const char *call, ISEND_PARAMETERS(MPI_Count))
{
    struct posting send;

    if (unlikely(!request))
        return false;
    *request = REQUEST_FINISHED;
    return posting_is_plain(&send, MODE_STANDARD, buf, count, datatype, dest, tag, comm) &&
           message_send_at_once(process_engine(), call, send.job_rank, send.envelope, &send.data);
}

static ADV_NOINLINE int send_checked(const void *buf, size_t bytes, uint64_t scope, int job_rank,
                                     int tag, int source)
{
    const struct cursor data = cursor_of_bytes(buf, bytes);

    engine_enter(process_engine(), "MPI_Send");
    message_send(process_engine(), job_rank, (struct envelope){scope, tag, source}, &data, 0);
    engine_leave(process_engine());
    return MPI_SUCCESS;
}

static ADV_NOINLINE int send_unchecked(SEND_PARAMETERS(int))
{
    return send_now("MPI_Send", MODE_STANDARD, buf, count, datatype, dest, tag, comm);
}

ADV_INLINE int start_standard(const char *call, ISEND_PARAMETERS(MPI_Count))
{
    return send_start(call, MODE_STANDARD, buf, count, datatype, dest, tag, comm, request);
}

/* The less common modes share one copy of each body. */
static ADV_NOINLINE int send_in_mode(const char *call, enum mode mode, SEND_PARAMETERS(MPI_Count))
{
    return send_now(call, mode, buf, count, datatype, dest, tag, comm);
}

static ADV_NOINLINE int start_in_mode(const char *call, enum mode mode, ISEND_PARAMETERS(MPI_Count))
{
    return send_start(call, mode, buf, count, datatype, dest, tag, comm, request);
}

#define ARGUMENTS buf, count, datatype, dest, tag, comm

/* Every miss is a jump that takes along just what is known by then, so few registers are saved. */
ENTRY_FLATTENED(MPI_Send, SEND_PARAMETERS(int))
{
    struct posting send;

    if (!posting_is_plain(&send, MODE_STANDARD, ARGUMENTS))
        return send_unchecked(ARGUMENTS);
    if (message_send_at_once(process_engine(), CALL, send.job_rank, send.envelope, &send.data))
        return MPI_SUCCESS;
    return send_checked(buf, send.data.bytes, send.envelope.scope, send.job_rank, tag,
                        send.envelope.source);
}

ENTRY(MPI_Send_c, SEND_PARAMETERS(MPI_Count))
{
    return send_now(CALL, MODE_STANDARD, ARGUMENTS);
}

ENTRY_WITH_COUNT(MPI_Rsend, SEND_PARAMETERS, send_in_mode(CALL, MODE_STANDARD, ARGUMENTS))
ENTRY_WITH_COUNT(MPI_Ssend, SEND_PARAMETERS, send_in_mode(CALL, MODE_SYNCHRONOUS, ARGUMENTS))
ENTRY_WITH_COUNT(MPI_Bsend, SEND_PARAMETERS, send_in_mode(CALL, MODE_BUFFERED, ARGUMENTS))

ENTRY_WITH_SHORTCUT(MPI_Isend, ISEND_PARAMETERS, start_short, start_standard, ARGUMENTS, request)
ENTRY_WITH_COUNT(MPI_Irsend, ISEND_PARAMETERS,
                 start_in_mode(CALL, MODE_STANDARD, ARGUMENTS, request))
ENTRY_WITH_COUNT(MPI_Issend, ISEND_PARAMETERS,
                 start_in_mode(CALL, MODE_SYNCHRONOUS, ARGUMENTS, request))
ENTRY_WITH_COUNT(MPI_Ibsend, ISEND_PARAMETERS,
                 start_in_mode(CALL, MODE_BUFFERED, ARGUMENTS, request))
