/* The life of a communicator, and what can be asked of it. */
#include "errhandler.h"
#include "info.h"
#include "send_buffer.h"

#include <stdlib.h>

struct handle_table comm_table = {.first = FIRST_COMM};

/* Promises that a program may make. Adverb is no faster for them, but reports them back. */
static const char assertions[][56] = {
    "mpi_assert_no_any_tag",
    "mpi_assert_no_any_source",
    "mpi_assert_exact_length",
    "mpi_assert_allow_overtaking",
    "mpi_assert_strict_persistent_collective_ordering",
};

int comm_get_intra(MPI_Comm handle, struct comm **comm)
{
    const int error = comm_get(handle, comm);

    if (!error && comm_is_inter(*comm))
        return refuse(MPI_ERR_COMM, "this call does not take an intercommunicator");
    return error;
}

int comm_get_inter(MPI_Comm handle, struct comm **comm)
{
    const int error = comm_get(handle, comm);

    if (!error && !comm_is_inter(*comm))
        return refuse(MPI_ERR_COMM, "this call takes only an intercommunicator");
    return error;
}

void comm_bind(struct comm *comm)
{
    const adv_group *group = comm->group;
    const adv_group *both = comm->both;

    comm->rank = group->rank;
    comm->scope = (both ? both : group)->scope + SCOPE_USER;
    comm->peers = both ? members_within(both, comm->remote_first, both->size - group->size)
                       : members_of(group);
}

struct comm *comm_new(adv_group *group, adv_group *both, int local_first)
{
    struct comm *comm = must_alloc(sizeof *comm);

    *comm = (struct comm){.object.kind = OBJECT_COMM,
                          .group = group,
                          .both = both,
                          .local_first = local_first,
                          .remote_first = both && !local_first ? group->size : 0,
                          .references = 1};
    comm_bind(comm);
    return comm;
}

MPI_Comm comm_publish(struct comm *comm, MPI_Errhandler errhandler)
{
    if (!comm)
        return MPI_COMM_NULL;
    errhandler_retain(errhandler);
    comm->object.errhandler = errhandler;
    comm->object.handle = handle_add(&comm_table, comm);
    return comm->object.handle;
}

void comm_destroy(struct comm *comm)
{
    /* Later than that, the context frees all groups itself. */
    if (atomic_load_explicit(&process.phase, memory_order_relaxed) == PHASE_RUNNING) {
        group_release(comm->group);
        if (comm->both)
            group_release(comm->both);
    }
    if (comm->topology && --comm->topology->references == 0)
        free(comm->topology);
    send_buffer_free(comm->send_buffer);
    info_free(comm->hints);
    object_destroy(&comm->object);
    free(comm);
}

void comm_withdraw(struct comm *comm, const char *call)
{
    handle_remove(&comm_table, comm->object.handle);
    engine_enter(process_engine(), call);
    comm_release(comm);
    engine_leave(process_engine());
}

static void add_predefined(adv_group *group, const char *name)
{
    struct comm *comm = comm_new(group, NULL, 0);

    object_set_name(&comm->object, name);
    comm_publish(comm, 0);
}

void comms_open(void)
{
    add_predefined(process.context.world, "MPI_COMM_WORLD");
    add_predefined(process.context.self, "MPI_COMM_SELF");
}

static void destroy(void *comm)
{
    comm_destroy(comm);
}

void comms_close(void)
{
    handle_clear(&comm_table, destroy);
}

void comm_take_hints(struct comm *comm, const struct info *hints)
{
    for (size_t i = 0; hints && i < count_of(assertions); i++) {
        if (!info_value(hints, assertions[i]))
            continue;
        process_lock();
        if (!comm->hints)
            comm->hints = info_copy(NULL);
        info_put(comm->hints, assertions[i], info_is_true(hints, assertions[i]) ? "true" : "false");
        process_unlock();
    }
}

static MPI_Info hints_in_use(const struct comm *comm)
{
    process_lock();
    struct info *hints = info_copy(comm->hints);
    process_unlock();
    for (size_t i = 0; i < count_of(assertions); i++)
        if (!info_value(hints, assertions[i]))
            info_put(hints, assertions[i], "false");
    info_put(hints, "mpi_memory_alloc_kinds", "mpi,system");
    return info_publish(hints);
}

static int compare(const struct comm *a, const struct comm *b)
{
    if (a == b)
        return MPI_IDENT;
    if (comm_is_inter(a) != comm_is_inter(b))
        return MPI_UNEQUAL;

    const struct members local_a = members_of(a->group), local_b = members_of(b->group);
    const int local = members_compare(&local_a, &local_b);
    const int remote = comm_is_inter(a) ? members_compare(&a->peers, &b->peers) : MPI_IDENT;
    const int worse = local > remote ? local : remote;
    return worse == MPI_IDENT ? MPI_CONGRUENT : worse;
}

static MPI_Group local_group(const struct comm *comm)
{
    const struct members members = members_of(comm->group);

    return members_publish(&members);
}

static int free_comm(const char *call, MPI_Comm *handle)
{
    struct comm *comm;

    if (!handle)
        return self_return(call, check_pointer(handle, "comm"));
    int error = comm_get(*handle, &comm);
    if (!error && (*handle == MPI_COMM_WORLD || *handle == MPI_COMM_SELF))
        error = refuse(MPI_ERR_COMM, "a predefined communicator cannot be freed");
    error = UNTIL_ERROR(error, attributes_delete_all(&comm->object));
    if (error)
        return comm_raise(*handle, call, error);
    comm_withdraw(comm, call);
    *handle = MPI_COMM_NULL;
    return MPI_SUCCESS;
}

ENTRY(MPI_Comm_free, MPI_Comm *comm)
{
    return free_comm(CALL, comm);
}

/* All ranks belong to one job, so there is no connection to end. */
ENTRY(MPI_Comm_disconnect, MPI_Comm *comm)
{
    return free_comm(CALL, comm);
}

ENTRY(MPI_Comm_get_parent, MPI_Comm *parent)
{
    return self_return(CALL, UNTIL_ERROR(check_running(), answer(parent, "parent", MPI_COMM_NULL)));
}

ENTRY(MPI_Comm_size, MPI_Comm comm, int *size)
{
    struct comm *found;

    return comm_return(
        comm, CALL, UNTIL_ERROR(comm_get(comm, &found), answer(size, "size", found->group->size)));
}

ENTRY(MPI_Comm_rank, MPI_Comm comm, int *rank)
{
    struct comm *found;

    return comm_return(comm, CALL,
                       UNTIL_ERROR(comm_get(comm, &found), answer(rank, "rank", found->rank)));
}

ENTRY(MPI_Comm_group, MPI_Comm comm, MPI_Group *group)
{
    struct comm *found;

    return comm_return(comm, CALL,
                       UNTIL_ERROR(comm_get(comm, &found), check_pointer(group, "group"),
                                   answer(group, "group", local_group(found))));
}

ENTRY(MPI_Comm_compare, MPI_Comm comm1, MPI_Comm comm2, int *result)
{
    struct comm *a, *b;

    return comm_return(comm1, CALL,
                       UNTIL_ERROR(comm_get(comm1, &a), comm_get(comm2, &b),
                                   answer(result, "result", compare(a, b))));
}

ENTRY(MPI_Comm_test_inter, MPI_Comm comm, int *flag)
{
    struct comm *found;

    return comm_return(
        comm, CALL,
        UNTIL_ERROR(comm_get(comm, &found), answer(flag, "flag", comm_is_inter(found))));
}

ENTRY(MPI_Comm_remote_size, MPI_Comm comm, int *size)
{
    struct comm *found;

    return comm_return(
        comm, CALL,
        UNTIL_ERROR(comm_get_inter(comm, &found), answer(size, "size", found->peers.size)));
}

ENTRY(MPI_Comm_remote_group, MPI_Comm comm, MPI_Group *group)
{
    struct comm *found;

    return comm_return(comm, CALL,
                       UNTIL_ERROR(comm_get_inter(comm, &found), check_pointer(group, "group"),
                                   answer(group, "group", members_publish(&found->peers))));
}

ENTRY(MPI_Comm_set_info, MPI_Comm comm, MPI_Info info)
{
    struct comm *found;
    const struct info *hints;
    const int error = UNTIL_ERROR(comm_get(comm, &found), info_get(info, &hints));

    if (!error)
        comm_take_hints(found, hints);
    return comm_return(comm, CALL, error);
}

ENTRY(MPI_Comm_get_info, MPI_Comm comm, MPI_Info *info_used)
{
    struct comm *found;

    return comm_return(comm, CALL,
                       UNTIL_ERROR(comm_get(comm, &found), check_pointer(info_used, "info_used"),
                                   answer(info_used, "info_used", hints_in_use(found))));
}
