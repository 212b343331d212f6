/* The arguments of a send or receive, checked and put in the engine's terms. */
#pragma once

#include "datatype.h"
#include "pending_state.h"

_Static_assert(MPI_ANY_SOURCE == ADV_ANY_SOURCE && MPI_ANY_TAG == ADV_ANY_TAG,
               "wildcards pass through unchanged");

/* A ready send is a standard one: knowing that the receive is posted would save nothing. */
enum mode { MODE_STANDARD, MODE_SYNCHRONOUS, MODE_BUFFERED, MODE_RECEIVE };

struct posting {
    struct comm *comm;
    int job_rank; /* Or MPI_PROC_NULL, or MPI_ANY_SOURCE. */
    struct envelope envelope;
    struct cursor data;
};

ADV_COLD void explain_bad_peer(const struct comm *comm, int rank, bool receiving);

/* Everything but the data. */
ADV_INLINE int posting_address(struct posting *posting, enum mode mode, int rank, int tag,
                               MPI_Comm handle)
{
    const bool receiving = mode == MODE_RECEIVE;
    const int error = comm_get(handle, &posting->comm);

    if (unlikely(error))
        return error;
    const struct comm *comm = posting->comm;
    if (likely((unsigned)rank < (unsigned)comm->peers.size)) {
        posting->job_rank = members_job_rank(&comm->peers, rank);
    } else if (rank == MPI_PROC_NULL || (receiving && rank == MPI_ANY_SOURCE)) {
        posting->job_rank = rank;
    } else {
        explain_bad_peer(comm, rank, receiving);
        return MPI_ERR_RANK;
    }
    if (unlikely(tag < (receiving ? MPI_ANY_TAG : 0)))
        return refuse(MPI_ERR_TAG, "the tag is %d; it must not be negative", tag);
    posting->envelope = (struct envelope){
        .scope = comm->scope, .tag = tag, .source = receiving ? rank : comm->rank};
    return MPI_SUCCESS;
}

ADV_INLINE int posting_open(struct posting *posting, enum mode mode, const void *buffer,
                            MPI_Count count, MPI_Datatype type, int rank, int tag, MPI_Comm comm)
{
    return UNTIL_ERROR(posting_address(posting, mode, rank, tag, comm),
                       datatype_open(&posting->data, buffer, count, type));
}

/* posting_open() for the commonest case, with no call: one rank of the communicator, and a
 * predefined datatype. It says no to anything else, right or wrong. */
ADV_INLINE bool posting_is_plain(struct posting *posting, enum mode mode, const void *buffer,
                                 MPI_Count count, MPI_Datatype type, int rank, int tag,
                                 MPI_Comm handle)
{
    const bool receiving = mode == MODE_RECEIVE;
    struct comm *comm = handle_find(&comm_table, handle);

    if (unlikely(!comm || (unsigned)rank >= (unsigned)comm->peers.size ||
                 tag < (receiving ? MPI_ANY_TAG : 0) ||
                 !datatype_is_plain_buffer(buffer, count, type)))
        return false;
    *posting = (struct posting){
        .comm = comm,
        .job_rank = members_job_rank(&comm->peers, rank),
        .envelope = {.scope = comm->scope, .tag = tag, .source = receiving ? rank : comm->rank},
        .data = cursor_of_bytes(buffer, (unsigned)count * datatype_plain_size(type)),
    };
    return true;
}

/* Outside the engine: the short way for a plain posting. If it says no, nothing has happened. */
ADV_INLINE bool posting_receive_at_once(const struct posting *receive, const char *call,
                                        adv_status *found)
{
    struct engine *engine = process_engine();

    if (!gate_try_enter(&engine->gate, call) ||
        !message_try_recv(engine, receive->job_rank, receive->envelope, &receive->data, found))
        return false;
    gate_leave_alone(&engine->gate);
    return true;
}

ADV_INLINE unsigned flags_of(enum mode mode)
{
    return mode == MODE_SYNCHRONOUS ? SEND_SYNCHRONOUS : 0;
}

/* Inside the engine. Whether a standard send is over, with no need for a request. */
ADV_INLINE bool posting_try_send(const struct posting *send)
{
    return send->job_rank == MPI_PROC_NULL ||
           message_try_send(process_engine(), send->job_rank, send->envelope, &send->data);
}

/* Inside the engine. A blocking receive. */
ADV_INLINE int posting_receive(const struct posting *receive, MPI_Status *status)
{
    adv_status found;

    if (unlikely(receive->job_rank == MPI_PROC_NULL)) {
        status_store_from_nobody(status);
        return MPI_SUCCESS;
    }
    const adv_result result = message_recv(process_engine(), receive->job_rank, receive->envelope,
                                           &receive->data, &found);
    status_store(status, &found);
    return error_from(result);
}

/* Defines the int and large-count forms of a call whose body does not care. */
#define ENTRY_WITH_COUNT(name, parameters, body) \
    ENTRY(name, parameters(int))                 \
    {                                            \
        return body;                             \
    }                                            \
    ENTRY(name##_c, parameters(MPI_Count))       \
    {                                            \
        return body;                             \
    }

/* The same for the calls whose every instruction counts. The entry point holds only `shortcut`,
 * and leaves all else to `general` by a jump, so that it has next to no registers to save. */
#define ENTRY_WITH_SHORTCUT(name, parameters, shortcut, general, ...)    \
    SHORTCUT_FORM(name, parameters, int, shortcut, general, __VA_ARGS__) \
    SHORTCUT_FORM(name##_c, parameters, MPI_Count, shortcut, general, __VA_ARGS__)
#define SHORTCUT_FORM(name, parameters, count_type, shortcut, general, ...)                     \
    static ADV_NOINLINE int general_##name(parameters(count_type))                              \
    {                                                                                           \
        return general(#name, __VA_ARGS__);                                                     \
    }                                                                                           \
    ENTRY_FLATTENED(name, parameters(count_type))                                               \
    {                                                                                           \
        return likely(shortcut(CALL, __VA_ARGS__)) ? MPI_SUCCESS : general_##name(__VA_ARGS__); \
    }

#define SEND_PARAMETERS(count_type) \
    const void *buf, count_type count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm
#define RECEIVE_PARAMETERS(count_type) \
    void *buf, count_type count, MPI_Datatype datatype, int source, int tag, MPI_Comm comm
#define ISEND_PARAMETERS(count_type) SEND_PARAMETERS(count_type), MPI_Request *request
#define IRECV_PARAMETERS(count_type) RECEIVE_PARAMETERS(count_type), MPI_Request *request
