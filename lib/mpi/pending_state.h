/* What an MPI_Request stands for. Everything here is used inside the engine. */
#pragma once

#include "pending.h"
#include "status.h"

/* Operations that finish in the call that starts them share these, and need no record. */
enum {
    REQUEST_FINISHED = FIRST_REQUEST,
    REQUEST_FROM_NOBODY, /* A receive from MPI_PROC_NULL. */
};

enum pending_kind {
    PENDING_MESSAGE,     /* The operation is the record's own message. */
    PENDING_COMPOUND,    /* A struct compound. */
    PENDING_OTHER,       /* A collective, a remote access or the like, which has no status. */
    PENDING_GENERALIZED, /* The user's. */
    PENDING_SHARED,      /* REQUEST_FINISHED or REQUEST_FROM_NOBODY. */
};

enum pending_state {
    PENDING_UNUSED, /* The user has no handle to it, though its operation may still run. */
    PENDING_INACTIVE,
    PENDING_ACTIVE,
};

/* A record keeps its handle for life, and waits in a free list between uses. */
struct pending {
    adv_request *operation;
    struct comm *comm; /* Whose error handler is called; may be null. */
    struct pending *next_free;
    MPI_Request handle;
    uint8_t kind, state;
    struct message message;
};

struct pendings {
    struct handle_table table;
    struct pending *free;
    struct pool records;
};

extern ADV_HIDDEN struct pendings pendings;

ADV_COLD void pendings_grow(void);

/* An active request of the kind PENDING_MESSAGE, whose message is ready to be started. */
ADV_INLINE struct pending *pending_for_message(struct comm *comm)
{
    if (unlikely(!pendings.free))
        pendings_grow();
    struct pending *pending = pendings.free;
    pendings.free = pending->next_free;
    pending->state = PENDING_ACTIVE;
    pending->comm = comm;
    comm_retain(comm);
    return pending;
}

/* The same for any other kind. It is inactive if the operation is persistent. */
struct pending *pending_for(enum pending_kind kind, struct comm *comm, adv_request *operation);

/* Gives back a record of the kind PENDING_MESSAGE. */
ADV_INLINE void pending_recycle(struct pending *pending)
{
    pending->state = PENDING_UNUSED;
    pending->next_free = pendings.free;
    pendings.free = pending;
    comm_release(pending->comm);
}

/* Destroys an operation that is done, of any kind but the shared one, and gives back the record. */
void pending_release(struct pending *pending);

ADV_INLINE int pending_get(MPI_Request handle, struct pending **pending)
{
    *pending = handle_find(&pendings.table, handle);
    if (likely(*pending && (*pending)->state != PENDING_UNUSED))
        return MPI_SUCCESS;
    explain_bad_handle("request", handle, MPI_REQUEST_NULL);
    return MPI_ERR_REQUEST;
}

/* These call the user's functions of a generalised request, and leave the engine meanwhile. */
int generalized_query(adv_request *operation, MPI_Status *status, const char *call);
int generalized_cancel(adv_request *operation, const char *call);

/* The user lets go of the handle. The free function is called now if the request is complete. */
int generalized_free(struct pending *pending, const char *call);

/* Outside the engine: raises a request's error on its communicator, which may be null, and drops
 * the reference that the caller took to it. */
ADV_COLD int pending_raise(struct comm *culprit, const char *call, int error);
