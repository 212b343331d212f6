/* The life of a request: its record, starting, cancelling and freeing. */
#include "pending_state.h"

struct pendings pendings = {.table.first = FIRST_REQUEST};

void pendings_grow(void)
{
    struct pending *pending = pool_get(&pendings.records);

    *pending = (struct pending){.operation = &pending->message.request, .next_free = pendings.free};
    message_init(&pending->message, process_engine());
    pending->handle = handle_add(&pendings.table, pending);
    pendings.free = pending;
}

struct pending *pending_for(enum pending_kind kind, struct comm *comm, adv_request *operation)
{
    if (!pendings.free)
        pendings_grow();
    struct pending *pending = pendings.free;
    pendings.free = pending->next_free;
    pending->operation = operation;
    pending->kind = (uint8_t)kind;
    pending->state = operation->ops->start ? PENDING_INACTIVE : PENDING_ACTIVE;
    pending->comm = comm;
    if (comm)
        comm_retain(comm);
    return pending;
}

MPI_Request request_publish(struct comm *comm, adv_request *operation)
{
    if (!operation)
        return REQUEST_FINISHED;
    engine_enter(process_engine(), "MPI");
    const MPI_Request handle = pending_for(PENDING_OTHER, comm, operation)->handle;
    engine_leave(process_engine());
    return handle;
}

void pending_release(struct pending *pending)
{
    if (pending->kind != PENDING_MESSAGE)
        pending->operation->ops->destroy(pending->operation);
    if (pending->comm)
        comm_release(pending->comm);
    pending->operation = &pending->message.request;
    pending->operation->on_done = NULL;
    pending->kind = PENDING_MESSAGE;
    pending->state = PENDING_UNUSED;
    pending->next_free = pendings.free;
    pendings.free = pending;
}

int pending_raise(struct comm *culprit, const char *call, int error)
{
    object_raise(culprit ? &culprit->object : NULL, call, error);
    if (culprit) {
        engine_enter(process_engine(), call);
        comm_release(culprit);
        engine_leave(process_engine());
    }
    return error;
}

static void add_shared(adv_status status)
{
    pendings_grow();
    struct pending *pending = pendings.free;
    pendings.free = NULL;
    pending->kind = PENDING_SHARED;
    pending->state = PENDING_ACTIVE;
    pending->operation->status = status;
    pending->operation->result = ADV_OK;
    pending->operation->done = true;
}

void pendings_open(void)
{
    pool_init(&pendings.records, sizeof(struct pending));
    add_shared((adv_status){.source = MPI_ANY_SOURCE, .tag = MPI_ANY_TAG}); /* REQUEST_FINISHED */
    add_shared(status_from_nobody());
}

void pendings_finalize(const char *call)
{
    struct pending *pending;

    engine_enter(process_engine(), call);
    for (int handle = REQUEST_FROM_NOBODY + 1; (pending = handle_find(&pendings.table, handle));
         handle++)
        if (pending->state != PENDING_UNUSED && pending->operation->done)
            pending_release(pending);
    engine_leave(process_engine());
}

/* What is left never finished, and the engine that it would be destroyed in is gone. */
static void abandon(void *record)
{
    const struct pending *pending = record;
    const bool in_use = pending->state != PENDING_UNUSED || pending->operation->on_done;

    if (in_use && pending->comm)
        comm_release(pending->comm);
}

void pendings_close(void)
{
    handle_clear(&pendings.table, abandon);
    pool_destroy(&pendings.records);
    pendings.free = NULL;
}

/* Applies an action to each of some requests in turn, and raises the first failure. */
static int act(const char *call, int count, MPI_Request *handles,
               int (*action)(struct pending *pending, const char *call))
{
    struct comm *culprit = NULL;
    int error = UNTIL_ERROR(check_running(), check_array(handles, count, "the request"));

    if (error)
        return self_return(call, error);
    engine_enter(process_engine(), call);
    for (int i = 0; i < count && !error; i++) {
        struct pending *pending;
        error = pending_get(handles[i], &pending);
        if (error)
            break;
        culprit = pending->comm;
        error = action(pending, call);
        if (error && culprit)
            comm_retain(culprit);
        else
            culprit = NULL;
    }
    engine_leave(process_engine());
    return error ? pending_raise(culprit, call, error) : MPI_SUCCESS;
}

static int start(struct pending *pending, const char *call)
{
    adv_request *operation = pending->operation;

    (void)call;
    if (pending->state != PENDING_INACTIVE)
        return refuse(MPI_ERR_REQUEST, "the request is %s",
                      operation->ops->start ? "active; complete it first" : "not persistent");
    const adv_result result = operation->ops->start(operation);
    if (result == ADV_OK) {
        pending->state = PENDING_ACTIVE;
        return MPI_SUCCESS;
    }
    /* Among messages, only a buffered send can fail to start. */
    return pending->kind == PENDING_COMPOUND ? MPI_ERR_BUFFER : error_from(result);
}

static int cancel(struct pending *pending, const char *call)
{
    adv_request *operation = pending->operation;

    if (pending->kind == PENDING_GENERALIZED)
        return generalized_cancel(operation, call);
    if (pending->state == PENDING_INACTIVE)
        return refuse(MPI_ERR_REQUEST, "the request has not been started");
    if (pending->kind == PENDING_OTHER)
        return refuse(MPI_ERR_REQUEST, "only sends and receives can be cancelled");
    if (!operation->done && operation->ops->cancel)
        operation->ops->cancel(operation);
    return MPI_SUCCESS;
}

static void release_owner(adv_request *operation)
{
    pending_release(operation->owner);
}

static int let_go(struct pending *pending, const char *call)
{
    adv_request *operation = pending->operation;

    if (pending->kind == PENDING_SHARED)
        return MPI_SUCCESS;
    if (pending->kind == PENDING_GENERALIZED)
        return generalized_free(pending, call);
    if (operation->done) {
        pending_release(pending);
        return MPI_SUCCESS;
    }
    pending->state = PENDING_UNUSED;
    operation->owner = pending;
    operation->on_done = release_owner;
    return MPI_SUCCESS;
}

ENTRY(MPI_Start, MPI_Request *request)
{
    return act(CALL, 1, request, start);
}

ENTRY(MPI_Startall, int count, MPI_Request requests[])
{
    return act(CALL, count, requests, start);
}

ENTRY(MPI_Cancel, MPI_Request *request)
{
    return act(CALL, 1, request, cancel);
}

ENTRY(MPI_Request_free, MPI_Request *request)
{
    const int error = act(CALL, 1, request, let_go);

    if (!error)
        *request = MPI_REQUEST_NULL;
    return error;
}
