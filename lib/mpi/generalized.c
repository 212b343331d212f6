/* Generalised requests: operations that the user carries out and declares complete. */
#include "pending_state.h"

#include <stdio.h>
#include <stdlib.h>

struct generalized {
    adv_request request;
    MPI_Grequest_query_function *query;
    MPI_Grequest_free_function *free;
    MPI_Grequest_cancel_function *cancel;
    void *extra_state;
};

static struct generalized *generalized_of(adv_request *operation)
{
    return container_of(operation, struct generalized, request);
}

static void describe(const void *subject, char *text, size_t capacity)
{
    (void)subject;
    snprintf(text, capacity, "for MPI_Grequest_complete");
}

static void destroy(adv_request *operation)
{
    free(generalized_of(operation));
}

static const struct request_ops generalized_ops = {.describe = describe, .destroy = destroy};

static int come_back(const char *call, const char *function, int code)
{
    engine_enter(process_engine(), call);
    if (code == MPI_SUCCESS)
        return MPI_SUCCESS;
    return refuse(code, "a generalised request's %s function returned %d", function, code);
}

int generalized_query(adv_request *operation, MPI_Status *status, const char *call)
{
    const struct generalized *user = generalized_of(operation);
    MPI_Status found;

    status_store_empty(&found);
    engine_leave(process_engine());
    const int error = come_back(call, "query",
                                user->query ? user->query(user->extra_state, &found) : MPI_SUCCESS);
    if (status != MPI_STATUS_IGNORE) {
        found.MPI_ERROR = status->MPI_ERROR;
        *status = found;
    }
    return error;
}

int generalized_cancel(adv_request *operation, const char *call)
{
    const struct generalized user = *generalized_of(operation);

    engine_leave(process_engine());
    return come_back(call, "cancel",
                     user.cancel ? user.cancel(user.extra_state, user.request.done) : MPI_SUCCESS);
}

int generalized_free(struct pending *pending, const char *call)
{
    const struct generalized user = *generalized_of(pending->operation);

    if (!user.request.done) {
        pending->state = PENDING_UNUSED; /* MPI_Grequest_complete comes back here. */
        return MPI_SUCCESS;
    }
    pending_release(pending);
    engine_leave(process_engine());
    return come_back(call, "free", user.free ? user.free(user.extra_state) : MPI_SUCCESS);
}

static int complete(MPI_Request handle, const char *call)
{
    struct pending *pending = handle_find(&pendings.table, handle);

    if (!pending || pending->kind != PENDING_GENERALIZED || pending->operation->done)
        return refuse(MPI_ERR_REQUEST,
                      "the request 0x%x is not an unfinished one from MPI_Grequest_start",
                      (unsigned)handle);
    request_complete(pending->operation);
    return pending->state == PENDING_UNUSED ? generalized_free(pending, call) : MPI_SUCCESS;
}

ENTRY(MPI_Grequest_start, MPI_Grequest_query_function *query_fn,
      MPI_Grequest_free_function *free_fn, MPI_Grequest_cancel_function *cancel_fn,
      void *extra_state, MPI_Request *request)
{
    const int error = UNTIL_ERROR(check_running(), check_pointer(request, "request"));

    if (error)
        return self_return(CALL, error);
    struct generalized *user = must_alloc(sizeof *user);
    *user = (struct generalized){.request = {.ops = &generalized_ops, .engine = process_engine()},
                                 .query = query_fn,
                                 .free = free_fn,
                                 .cancel = cancel_fn,
                                 .extra_state = extra_state};
    engine_enter(process_engine(), CALL);
    *request = pending_for(PENDING_GENERALIZED, NULL, &user->request)->handle;
    engine_leave(process_engine());
    return MPI_SUCCESS;
}

ENTRY(MPI_Grequest_complete, MPI_Request request)
{
    int error = check_running();

    if (!error) {
        engine_enter(process_engine(), CALL);
        error = complete(request, CALL);
        engine_leave(process_engine());
    }
    return self_return(CALL, error);
}
