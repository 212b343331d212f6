/* Receives, probes, and receives of what a matched probe has claimed. */
#include "posting.h"

#include <stdlib.h>

/* An MPI_Message. It holds a reference to the communicator. */
struct claim {
    struct arrival *arrival;
    struct comm *comm;
};

static struct handle_table claims = {.first = FIRST_MESSAGE};

ADV_INLINE int receive_now(const char *call, RECEIVE_PARAMETERS(MPI_Count), MPI_Status *status)
{
    struct posting receive;
    int error =
        UNTIL_ERROR(posting_open(&receive, MODE_RECEIVE, buf, count, datatype, source, tag, comm),
                    check_status_or_ignore(status));

    if (likely(!error)) {
        engine_enter(process_engine(), call);
        error = posting_receive(&receive, status);
        engine_leave(process_engine());
    }
    return comm_return(comm, call, error);
}

ADV_INLINE bool receive_short(const char *call, RECEIVE_PARAMETERS(MPI_Count), MPI_Status *status)
{
    struct posting receive;
    adv_status found;

    if (unlikely(
            !status ||
            !posting_is_plain(&receive, MODE_RECEIVE, buf, count, datatype, source, tag, comm) ||
            !posting_receive_at_once(&receive, call, &found)))
        return false;
    /* What comes in one packet is neither cancelled nor long, so half of the count is known. */
    status_store(status, &(adv_status){found.source, found.tag, (uint32_t)found.length, false});
    return true;
}

ADV_INLINE void post(const char *call, const struct posting *receive, MPI_Request *request)
{
    engine_enter(process_engine(), call);
    struct pending *pending = pending_for_message(receive->comm);
    *request = pending->handle;
    message_start_recv(&pending->message, receive->job_rank, receive->envelope, &receive->data);
    engine_leave(process_engine());
}

ADV_INLINE bool post_plain(const char *call, IRECV_PARAMETERS(MPI_Count))
{
    struct posting receive;

    if (unlikely(!request || !posting_is_plain(&receive, MODE_RECEIVE, buf, count, datatype, source,
                                               tag, comm)))
        return false;
    post(call, &receive, request);
    return true;
}

ADV_INLINE int receive_start(const char *call, IRECV_PARAMETERS(MPI_Count))
{
    struct posting receive;
    const int error =
        UNTIL_ERROR(posting_open(&receive, MODE_RECEIVE, buf, count, datatype, source, tag, comm),
                    check_pointer(request, "request"));

    if (unlikely(error))
        return comm_raise(comm, call, error);
    if (source == MPI_PROC_NULL)
        *request = REQUEST_FROM_NOBODY;
    else
        post(call, &receive, request);
    return MPI_SUCCESS;
}

static struct arrival *find_arrival(const struct posting *wanted, bool waits)
{
    struct engine *engine = process_engine();

    if (waits)
        return message_await(engine, wanted->job_rank, wanted->envelope);
    struct arrival *arrival = message_probe(engine, wanted->envelope);
    if (arrival)
        return arrival;
    engine_poll(engine);
    return message_probe(engine, wanted->envelope);
}

static MPI_Message claim_arrival(struct comm *comm, struct arrival *arrival)
{
    struct claim *claim = must_alloc(sizeof *claim);

    *claim = (struct claim){.arrival = arrival, .comm = comm};
    comm_retain(comm);
    message_claim(process_engine(), arrival);
    return handle_add(&claims, claim);
}

/* It waits if flag is null, and claims what it finds unless message is. */
static int probe(const char *call, int source, int tag, MPI_Comm comm, int *flag,
                 MPI_Message *message, MPI_Status *status)
{
    struct posting wanted;
    MPI_Message found = MPI_MESSAGE_NO_PROC;
    const int error = UNTIL_ERROR(posting_address(&wanted, MODE_RECEIVE, source, tag, comm),
                                  check_status_or_ignore(status));

    if (error)
        return error;
    if (source == MPI_PROC_NULL) {
        status_store_from_nobody(status);
    } else {
        engine_enter(process_engine(), call);
        struct arrival *arrival = find_arrival(&wanted, !flag);
        if (arrival) {
            const adv_status described = arrival_status(arrival);
            status_store(status, &described);
        }
        if (!arrival)
            found = MPI_MESSAGE_NULL;
        else if (message)
            found = claim_arrival(wanted.comm, arrival);
        engine_leave(process_engine());
    }
    if (flag)
        *flag = found != MPI_MESSAGE_NULL;
    if (message)
        *message = found;
    return MPI_SUCCESS;
}

static int claim_get(MPI_Message handle, struct claim **claim)
{
    *claim = handle_find(&claims, handle);
    if (*claim || handle == MPI_MESSAGE_NO_PROC)
        return MPI_SUCCESS;
    explain_bad_handle("message", handle, MPI_MESSAGE_NULL);
    return MPI_ERR_REQUEST;
}

#define CLAIMED_PARAMETERS(count_type) \
    void *buf, count_type count, MPI_Datatype datatype, MPI_Message *message

static int start_claimed(const char *call, CLAIMED_PARAMETERS(MPI_Count), MPI_Request *request,
                         int error)
{
    struct claim *claim = NULL;
    struct cursor data;

    error =
        UNTIL_ERROR(check_running(), check_pointer(message, "message"), claim_get(*message, &claim),
                    error, datatype_open(&data, buf, count, datatype));
    if (error)
        return object_raise(claim ? &claim->comm->object : NULL, call, error);
    *request = REQUEST_FROM_NOBODY;
    if (claim) {
        engine_enter(process_engine(), call);
        struct pending *pending = pending_for_message(claim->comm);
        *request = pending->handle;
        message_start_claimed(&pending->message, claim->arrival, &data);
        comm_release(claim->comm);
        engine_leave(process_engine());
        handle_remove(&claims, *message);
        free(claim);
    }
    *message = MPI_MESSAGE_NULL;
    return MPI_SUCCESS;
}

static int receive_claimed(const char *call, CLAIMED_PARAMETERS(MPI_Count), MPI_Status *status)
{
    MPI_Request request = MPI_REQUEST_NULL;

    return UNTIL_ERROR(start_claimed(call, buf, count, datatype, message, &request,
                                     check_status_or_ignore(status)),
                       request_await(call, &request, status));
}

#define RECV_PARAMETERS(count_type) RECEIVE_PARAMETERS(count_type), MPI_Status *status
#define MRECV_PARAMETERS(count_type) CLAIMED_PARAMETERS(count_type), MPI_Status *status
#define IMRECV_PARAMETERS(count_type) CLAIMED_PARAMETERS(count_type), MPI_Request *request

#define ARGUMENTS buf, count, datatype, source, tag, comm

ENTRY_WITH_SHORTCUT(MPI_Recv, RECV_PARAMETERS, receive_short, receive_now, ARGUMENTS, status)
ENTRY_WITH_SHORTCUT(MPI_Irecv, IRECV_PARAMETERS, post_plain, receive_start, ARGUMENTS, request)
ENTRY_WITH_COUNT(MPI_Mrecv, MRECV_PARAMETERS,
                 receive_claimed(CALL, buf, count, datatype, message, status))
ENTRY_WITH_COUNT(MPI_Imrecv, IMRECV_PARAMETERS,
                 start_claimed(CALL, buf, count, datatype, message, request,
                               check_pointer(request, "request")))

ENTRY(MPI_Probe, int source, int tag, MPI_Comm comm, MPI_Status *status)
{
    return comm_return(comm, CALL, probe(CALL, source, tag, comm, NULL, NULL, status));
}

ENTRY(MPI_Iprobe, int source, int tag, MPI_Comm comm, int *flag, MPI_Status *status)
{
    return comm_return(comm, CALL,
                       UNTIL_ERROR(check_pointer(flag, "flag"),
                                   probe(CALL, source, tag, comm, flag, NULL, status)));
}

ENTRY(MPI_Mprobe, int source, int tag, MPI_Comm comm, MPI_Message *message, MPI_Status *status)
{
    return comm_return(comm, CALL,
                       UNTIL_ERROR(check_pointer(message, "message"),
                                   probe(CALL, source, tag, comm, NULL, message, status)));
}

ENTRY(MPI_Improbe, int source, int tag, MPI_Comm comm, int *flag, MPI_Message *message,
      MPI_Status *status)
{
    return comm_return(comm, CALL,
                       UNTIL_ERROR(check_pointer(flag, "flag"), check_pointer(message, "message"),
                                   probe(CALL, source, tag, comm, flag, message, status)));
}
