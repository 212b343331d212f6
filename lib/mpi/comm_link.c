/* Communicators whose ranks have no parent that they all call together. They agree by messages. */
#include "collective.h"
#include "errhandler.h"
#include "info.h"
#include "posting.h"

#include <limits.h>
#include <stdlib.h>

/* Where such messages travel. Their source is a job rank. */
struct venue {
    uint64_t scope;
    int tag;
};

/* What the leaders of two groups tell each other, and then their own ranks. */
struct introduction {
    uint64_t scope;
    int size;
    int leader; /* A job rank. The group whose leader is lower comes first, and gives the scope. */
    int error;  /* The leader's own arguments were bad. */
};

static struct venue venue_of(const struct comm *comm, int tag)
{
    return (struct venue){.scope = comm->scope - SCOPE_USER + SCOPE_SETUP, .tag = tag};
}

static struct venue venue_named(const char *name)
{
    return (struct venue){.scope = SCOPE_WORLD + SCOPE_SETUP,
                          .tag = (int)(hash_bytes(0, name, strlen(name)) & INT_MAX)};
}

static void tell(struct venue venue, int job_rank, const void *bytes, size_t count)
{
    const struct envelope envelope = {
        .scope = venue.scope, .tag = venue.tag, .source = process_engine()->rank};
    const struct cursor data = cursor_of_bytes(bytes, count);

    message_send(process_engine(), job_rank, envelope, &data, 0);
}

static void hear(struct venue venue, int job_rank, void *bytes, size_t count, const char *call)
{
    const struct envelope envelope = {.scope = venue.scope, .tag = venue.tag, .source = job_rank};
    const struct cursor data = cursor_of_bytes(bytes, count);
    adv_status status;

    if (message_recv(process_engine(), job_rank, envelope, &data, &status) == ADV_OK &&
        status.length == count)
        return;
    error_format("rank %d is making a different communicator with the same tag", job_rank);
    process_fail(call, 1);
}

static void swap(struct venue venue, int job_rank, const void *mine, size_t my_bytes, void *theirs,
                 size_t their_bytes, const char *call)
{
    const bool speaks_first = process_engine()->rank < job_rank;

    if (speaks_first)
        tell(venue, job_rank, mine, my_bytes);
    hear(venue, job_rank, theirs, their_bytes, call);
    if (!speaks_first)
        tell(venue, job_rank, mine, my_bytes);
}

/* The first member picks the scope, which goes down a binomial tree. */
static adv_group *assemble(struct venue venue, const struct members *members, int rank,
                           const char *call)
{
    const unsigned lowest_bit =
        rank ? 1U << __builtin_ctz((unsigned)rank) : 2U << floor_log2((uint64_t)members->size);
    uint64_t scope = 0;

    if (rank)
        hear(venue, members_job_rank(members, rank - (int)lowest_bit), &scope, sizeof scope, call);
    else
        scope = scope_fresh(process_engine());
    for (int step = (int)(lowest_bit / 2); step > 0; step /= 2)
        if (rank + step < members->size)
            tell(venue, members_job_rank(members, rank + step), &scope, sizeof scope);

    int *job_ranks = members_list(members);
    adv_group *group = group_new(process_engine(), scope, members->size, job_ranks, rank);
    free(job_ranks);
    return group;
}

static struct comm *create_alone(const char *call, struct venue venue,
                                 const struct members *members)
{
    const int rank = members_own_rank(members);

    if (rank == MPI_UNDEFINED)
        return NULL;
    engine_enter(process_engine(), call);
    struct comm *comm = comm_new(assemble(venue, members, rank, call), NULL, 0);
    engine_leave(process_engine());
    return comm;
}

static int check_disjoint(const struct members *local, const struct members *remote)
{
    int *ranks = must_calloc((size_t)remote->size, sizeof *ranks);
    int error = MPI_SUCCESS;

    members_translate(remote, local, ranks);
    for (int i = 0; i < remote->size && !error; i++)
        if (ranks[i] != MPI_UNDEFINED)
            error = refuse(MPI_ERR_COMM, "rank %d of MPI_COMM_WORLD is in both groups",
                           members_job_rank(remote, i));
    free(ranks);
    return error;
}

/* The leader's arguments of an intercommunicator in the making. */
struct meeting {
    struct venue venue;
    int remote_leader; /* A job rank. */
    int error;
};

/* Inside the engine. Takes over `group`. */
static int link_groups(const char *call, adv_group *group, int leader, struct meeting meeting,
                       struct comm **comm)
{
    const bool leads = group->rank == leader;
    const struct members local = members_of(group);
    struct introduction ours = {.scope = scope_fresh(process_engine()),
                                .size = group->size,
                                .leader = group_job_rank(group, leader)};
    struct introduction theirs = {.error = meeting.error};

    if (leads && !meeting.error) {
        swap(meeting.venue, meeting.remote_leader, &ours, sizeof ours, &theirs, sizeof theirs,
             call);
        if (ours.leader < theirs.leader)
            theirs.scope = ours.scope;
    }
    collective_bcast(group, &theirs, sizeof theirs, leader);
    if (theirs.error) {
        group_release(group);
        return leads ? theirs.error
                     : refuse(theirs.error, "the local leader's arguments are not valid");
    }

    const int local_first = ours.leader < theirs.leader ? 0 : theirs.size;
    int *job_ranks = must_calloc((size_t)ours.size + (size_t)theirs.size, sizeof *job_ranks);
    int *remote_ranks = job_ranks + (local_first ? 0 : ours.size);
    const size_t remote_bytes = (size_t)theirs.size * sizeof *job_ranks;
    for (int i = 0; i < ours.size; i++)
        job_ranks[local_first + i] = group_job_rank(group, i);
    if (leads)
        swap(meeting.venue, meeting.remote_leader, job_ranks + local_first,
             (size_t)ours.size * sizeof *job_ranks, remote_ranks, remote_bytes, call);
    collective_bcast(group, remote_ranks, remote_bytes, leader);

    const int error =
        check_disjoint(&local, &(struct members){.size = theirs.size, .job_ranks = remote_ranks});
    if (error)
        group_release(group);
    else
        *comm = comm_new(group,
                         group_new(process_engine(), theirs.scope, ours.size + theirs.size,
                                   job_ranks, local_first + group->rank),
                         local_first);
    free(job_ranks);
    return error;
}

static int check_tag(int tag)
{
    return tag >= 0 ? MPI_SUCCESS
                    : refuse(MPI_ERR_TAG, "the tag is %d; it must not be negative", tag);
}

static int check_name(const char *name)
{
    if (name && strnlen(name, MPI_MAX_STRINGTAG_LEN + 1) > MPI_MAX_STRINGTAG_LEN)
        return refuse(MPI_ERR_ARG, "stringtag is longer than %d characters", MPI_MAX_STRINGTAG_LEN);
    return check_pointer(name, "stringtag");
}

static struct meeting arrange(const struct comm *local, MPI_Comm peer_comm, int remote_leader,
                              int tag)
{
    struct comm *peers;
    struct meeting meeting = {
        .error = UNTIL_ERROR(comm_get(peer_comm, &peers), check_tag(tag),
                             check_rank_below(remote_leader, peers->peers.size, "remote_leader"))};

    if (meeting.error)
        return meeting;
    meeting.venue = venue_of(peers, tag);
    meeting.remote_leader = members_job_rank(&peers->peers, remote_leader);
    if (group_rank_of(local->group, meeting.remote_leader) >= 0)
        meeting.error = refuse(MPI_ERR_RANK, "the remote leader, rank %d, is in the local group",
                               remote_leader);
    return meeting;
}

ENTRY(MPI_Intercomm_create, MPI_Comm local_comm, int local_leader, MPI_Comm peer_comm,
      int remote_leader, int tag, MPI_Comm *newintercomm)
{
    struct comm *local, *comm;
    struct meeting meeting = {0};
    int error =
        UNTIL_ERROR(comm_get_intra(local_comm, &local), check_pointer(newintercomm, "newintercomm"),
                    check_rank_below(local_leader, local->group->size, "local_leader"));

    if (error)
        return comm_raise(local_comm, CALL, error);
    if (local->rank == local_leader)
        meeting = arrange(local, peer_comm, remote_leader, tag);
    engine_enter(process_engine(), CALL);
    adv_group *group = group_duplicate(local->group);
    error = link_groups(CALL, group, local_leader, meeting, &comm);
    engine_leave(process_engine());
    *newintercomm = error ? MPI_COMM_NULL : comm_publish(comm, local->object.errhandler);
    return comm_return(local_comm, CALL, error);
}

ENTRY(MPI_Comm_create_group, MPI_Comm comm, MPI_Group group, int tag, MPI_Comm *newcomm)
{
    struct comm *parent;
    const struct members *members;
    int *ranks;
    const int error = UNTIL_ERROR(comm_get_intra(comm, &parent), members_get(group, &members),
                                  check_tag(tag), check_pointer(newcomm, "newcomm"),
                                  members_ranks_in(members, parent->group, &ranks));

    if (error)
        return comm_raise(comm, CALL, error);
    free(ranks);
    *newcomm =
        comm_publish(create_alone(CALL, venue_of(parent, tag), members), parent->object.errhandler);
    return MPI_SUCCESS;
}

/* A call that is given an error handler raises its own errors on that. */
static int raise_with(MPI_Errhandler errhandler, const char *call, int error)
{
    const struct object stand_in = {
        .kind = OBJECT_COMM, .handle = MPI_COMM_NULL, .errhandler = errhandler};

    return object_raise(error == MPI_ERR_ERRHANDLER ? NULL : &stand_in, call, error);
}

static MPI_Comm publish_with(struct comm *comm, const struct info *hints, MPI_Errhandler errhandler)
{
    if (comm)
        comm_take_hints(comm, hints);
    return comm_publish(comm, errhandler);
}

ENTRY(MPI_Comm_create_from_group, MPI_Group group, const char *stringtag, MPI_Info info,
      MPI_Errhandler errhandler, MPI_Comm *newcomm)
{
    const struct members *members;
    const struct info *hints;
    const int error = UNTIL_ERROR(errhandler_check_for_comm(errhandler),
                                  members_get(group, &members), check_name(stringtag),
                                  info_get(info, &hints), check_pointer(newcomm, "newcomm"));

    if (error)
        return raise_with(errhandler, CALL, error);
    *newcomm = publish_with(create_alone(CALL, venue_named(stringtag), members), hints, errhandler);
    return MPI_SUCCESS;
}

static int link_members(const char *call, const struct members *local, int local_leader,
                        const struct members *remote, int remote_leader, struct venue venue,
                        struct comm **comm)
{
    const int rank = members_own_rank(local);

    *comm = NULL;
    if (rank == MPI_UNDEFINED || !remote->size)
        return MPI_SUCCESS;
    int error = UNTIL_ERROR(check_rank_below(local_leader, local->size, "local_leader"),
                            check_rank_below(remote_leader, remote->size, "remote_leader"),
                            check_disjoint(local, remote));
    if (error)
        return error;
    const struct meeting meeting = {.venue = venue,
                                    .remote_leader = members_job_rank(remote, remote_leader)};
    engine_enter(process_engine(), call);
    adv_group *group = assemble(venue, local, rank, call);
    error = link_groups(call, group, local_leader, meeting, comm);
    engine_leave(process_engine());
    return error;
}

ENTRY(MPI_Intercomm_create_from_groups, MPI_Group local_group, int local_leader,
      MPI_Group remote_group, int remote_leader, const char *stringtag, MPI_Info info,
      MPI_Errhandler errhandler, MPI_Comm *newintercomm)
{
    const struct members *local, *remote;
    const struct info *hints;
    struct comm *comm;
    const int error =
        UNTIL_ERROR(errhandler_check_for_comm(errhandler), members_get(local_group, &local),
                    members_get(remote_group, &remote), check_name(stringtag),
                    info_get(info, &hints), check_pointer(newintercomm, "newintercomm"),
                    link_members(CALL, local, local_leader, remote, remote_leader,
                                 venue_named(stringtag), &comm));

    if (error)
        return raise_with(errhandler, CALL, error);
    *newintercomm = publish_with(comm, hints, errhandler);
    return MPI_SUCCESS;
}
