/* Duplicating a communicator, blocking and not. */
#include "info.h"
#include "pending.h"

#include <stdlib.h>

/* An intercommunicator has two groups to duplicate. */
struct duplication {
    adv_request request;
    adv_request *parts[2];
    unsigned running;
    struct comm *comm; /* Retained. */
};

static void describe(const void *subject, char *text, size_t capacity)
{
    const struct duplication *duplication = subject;
    const adv_request *part = duplication->parts[duplication->parts[0]->done];

    part->ops->describe(part, text, capacity);
}

static void destroy(adv_request *request)
{
    struct duplication *duplication = container_of(request, struct duplication, request);

    for (size_t i = 0; i < count_of(duplication->parts) && duplication->parts[i]; i++)
        duplication->parts[i]->ops->destroy(duplication->parts[i]);
    comm_release(duplication->comm);
    free(duplication);
}

static const struct request_ops duplication_ops = {.describe = describe, .destroy = destroy};

static void count_down(struct duplication *duplication)
{
    if (--duplication->running == 0) {
        comm_bind(duplication->comm);
        request_complete(&duplication->request);
    }
}

static void part_done(adv_request *part)
{
    count_down(part->owner);
}

static adv_group *start_part(struct duplication *duplication, int index, adv_group *parent)
{
    adv_group *copy;
    adv_request *part = duplication->parts[index] = group_duplicate_start(parent, &copy);

    if (!part->done) {
        part->owner = duplication;
        part->on_done = part_done;
        duplication->running++;
    }
    return copy;
}

static struct comm *duplicate_later(const struct comm *parent, adv_request **request)
{
    struct duplication *duplication = must_alloc(sizeof *duplication);

    *duplication = (struct duplication){
        .request = {.ops = &duplication_ops, .engine = process_engine()}, .running = 1};
    adv_group *group = start_part(duplication, 0, parent->group);
    adv_group *both = parent->both ? start_part(duplication, 1, parent->both) : NULL;
    duplication->comm = comm_new(group, both, parent->local_first);
    comm_retain(duplication->comm);
    count_down(duplication);
    *request = &duplication->request;
    return duplication->comm;
}

static struct comm *duplicate_now(const struct comm *parent)
{
    adv_group *group = group_duplicate(parent->group);

    return comm_new(group, parent->both ? group_duplicate(parent->both) : NULL,
                    parent->local_first);
}

/* It waits if request is null. */
static int duplicate(const char *call, MPI_Comm handle, MPI_Info info, MPI_Comm *result,
                     MPI_Request *request)
{
    struct comm *parent;
    const struct info *hints;
    adv_request *operation = NULL;
    int error = UNTIL_ERROR(comm_get(handle, &parent), info_get(info, &hints),
                            check_pointer(result, "newcomm"));

    if (error)
        return error;
    engine_enter(process_engine(), call);
    struct comm *copy = request ? duplicate_later(parent, &operation) : duplicate_now(parent);
    copy->topology = parent->topology;
    if (copy->topology)
        copy->topology->references++;
    engine_leave(process_engine());

    *result = comm_publish(copy, parent->object.errhandler);
    comm_take_hints(copy, hints);
    if (request)
        *request = request_publish(parent, operation);
    error = attributes_copy(&parent->object, &copy->object);
    if (error) {
        if (request)
            PMPI_Request_free(request);
        comm_withdraw(copy, call);
        *result = MPI_COMM_NULL;
    }
    return error;
}

ENTRY(MPI_Comm_dup, MPI_Comm comm, MPI_Comm *newcomm)
{
    return comm_return(comm, CALL, duplicate(CALL, comm, MPI_INFO_NULL, newcomm, NULL));
}

ENTRY(MPI_Comm_dup_with_info, MPI_Comm comm, MPI_Info info, MPI_Comm *newcomm)
{
    return comm_return(comm, CALL, duplicate(CALL, comm, info, newcomm, NULL));
}

ENTRY(MPI_Comm_idup, MPI_Comm comm, MPI_Comm *newcomm, MPI_Request *request)
{
    return comm_return(comm, CALL,
                       UNTIL_ERROR(check_pointer(request, "request"),
                                   duplicate(CALL, comm, MPI_INFO_NULL, newcomm, request)));
}

ENTRY(MPI_Comm_idup_with_info, MPI_Comm comm, MPI_Info info, MPI_Comm *newcomm,
      MPI_Request *request)
{
    return comm_return(comm, CALL,
                       UNTIL_ERROR(check_pointer(request, "request"),
                                   duplicate(CALL, comm, info, newcomm, request)));
}
