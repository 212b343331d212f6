/* Communicators that all ranks of a parent make together: by colour, by group or by hardware. */
#include "collective.h"
#include "comm.h"
#include "info.h"

#include <stdlib.h>
#include <strings.h>

/* What a split by hardware may be guided by, beyond the levels. */
enum { GUIDE_NONE = -1, GUIDE_JOB = LEVELS, GUIDE_RANK, GUIDE_ANY };

static const struct resource {
    char name[24];
    int guide;
} resources[] = {
    {"hwloc://Machine", LEVEL_HOST},  {"hwloc://NUMANode", LEVEL_NUMA},
    {"hwloc://L3Cache", LEVEL_CACHE}, {"mpi_shared_memory", LEVEL_HOST},
    {"mpi://WORLD", GUIDE_JOB},       {"mpi://SELF", GUIDE_RANK},
};

static struct comm *comm_of(adv_group *group)
{
    return group ? comm_new(group, NULL, 0) : NULL;
}

/* Inside the engine. A negative colour takes no part. */
static struct comm *split(const struct comm *parent, int colour, int key)
{
    adv_group *group = group_split(parent->group, colour, key);

    if (!comm_is_inter(parent))
        return comm_of(group);

    /* These keys keep the two sides apart and in their old order. */
    adv_group *both =
        group_split(parent->both, colour, group ? parent->local_first + group->rank : 0);
    if (!group)
        return NULL;
    if (both->size > group->size)
        return comm_new(group, both, parent->local_first ? both->size - group->size : 0);
    group_release(group);
    group_release(both);
    return NULL;
}

static int split_by_colour(const char *call, MPI_Comm handle, int colour, int key, MPI_Comm *result)
{
    struct comm *parent;
    const int error = UNTIL_ERROR(comm_get(handle, &parent), check_pointer(result, "newcomm"));

    if (error)
        return error;
    if (colour < 0 && colour != MPI_UNDEFINED)
        return refuse(MPI_ERR_ARG, "color is %d; it must be MPI_UNDEFINED or not negative", colour);
    engine_enter(process_engine(), call);
    struct comm *comm = split(parent, colour, key);
    engine_leave(process_engine());
    *result = comm_publish(comm, parent->object.errhandler);
    return MPI_SUCCESS;
}

static int create(const char *call, MPI_Comm handle, MPI_Group group, MPI_Comm *result)
{
    struct comm *parent;
    const struct members *members;
    int *ranks;
    const int error = UNTIL_ERROR(comm_get(handle, &parent), members_get(group, &members),
                                  check_pointer(result, "newcomm"),
                                  members_ranks_in(members, parent->group, &ranks));

    if (error)
        return error;
    const int rank = members_own_rank(members);
    engine_enter(process_engine(), call);
    struct comm *comm = comm_is_inter(parent)
                            ? split(parent, rank == MPI_UNDEFINED ? -1 : 0, rank)
                            : comm_of(group_subset(parent->group, members->size, ranks));
    engine_leave(process_engine());
    free(ranks);
    *result = comm_publish(comm, parent->object.errhandler);
    return MPI_SUCCESS;
}

static int merge(const char *call, MPI_Comm handle, bool high, MPI_Comm *result)
{
    struct comm *parent;
    const int error =
        UNTIL_ERROR(comm_get_inter(handle, &parent), check_pointer(result, "newintracomm"));

    if (error)
        return error;
    engine_enter(process_engine(), call);
    struct comm *comm = comm_of(group_split(parent->both, 0, high));
    engine_leave(process_engine());
    *result = comm_publish(comm, parent->object.errhandler);
    return MPI_SUCCESS;
}

/* A name may leave out its "hwloc://". */
static int guide_named(const char *name)
{
    for (size_t i = 0; name && i < count_of(resources); i++) {
        const char *known = resources[i].name;
        const char *bare = strrchr(known, '/');
        if (strcasecmp(name, known) == 0 || (bare && strcasecmp(name, bare + 1) == 0))
            return resources[i].guide;
    }
    return GUIDE_NONE;
}

static int choose_guide(int type, const struct info *hints, int *guide)
{
    const char *name = info_value(hints, "mpi_hw_resource_type");

    if (type == MPI_COMM_TYPE_SHARED)
        *guide = LEVEL_HOST;
    else if (type == MPI_COMM_TYPE_HW_GUIDED)
        *guide = guide_named(name);
    else if (type == MPI_COMM_TYPE_RESOURCE_GUIDED)
        *guide = guide_named(name ? name : info_value(hints, "mpi_pset_name"));
    else if (type == MPI_COMM_TYPE_HW_UNGUIDED)
        *guide = GUIDE_ANY;
    else if (type == MPI_UNDEFINED)
        *guide = GUIDE_NONE;
    else
        return refuse(MPI_ERR_ARG, "split_type is %d, which is no MPI_COMM_TYPE_ value", type);
    return MPI_SUCCESS;
}

/* A rank that is not bound within one object of a level belongs to none. */
static bool sits_in(int level)
{
    return level == LEVEL_HOST || engine_place(process_engine())->id[level] != 0;
}

/* The outermost level that parts the ranks; *level says which it was. */
static struct comm *split_unguided(const struct comm *parent, bool takes_part, int key, int *level)
{
    int64_t size = takes_part;

    collective_allreduce(parent->group, &size, 1, ADV_OP_SUM);
    for (*level = LEVEL_HOST; *level < LEVELS; ++*level) {
        adv_group *group = group_split_by_level(parent->group, (enum level)(*level),
                                                takes_part && sits_in(*level), key);
        int64_t parted = group && group->size < size;
        collective_allreduce(parent->group, &parted, 1, ADV_OP_MAX);
        if (parted)
            return comm_of(group);
        if (group)
            group_release(group);
    }
    return NULL;
}

/* Inside the engine. A rank that takes no part learns from the others what they split by. */
static struct comm *split_guided(const struct comm *parent, int *guide, int key)
{
    struct engine *engine = process_engine();
    const bool takes_part = *guide != GUIDE_NONE;
    int64_t agreed = *guide;

    collective_allreduce(parent->both ? parent->both : parent->group, &agreed, 1, ADV_OP_MAX);
    if (agreed == GUIDE_JOB || agreed == GUIDE_RANK)
        return split(parent, !takes_part ? -1 : agreed == GUIDE_RANK ? engine->rank : 0, key);
    if (agreed == LEVEL_HOST && comm_is_inter(parent))
        return split(parent, takes_part ? (int)engine_place(engine)->id[LEVEL_HOST] : -1, key);
    if (agreed == GUIDE_NONE || comm_is_inter(parent))
        return NULL;
    if (agreed == GUIDE_ANY)
        return split_unguided(parent, takes_part, key, guide);
    return comm_of(group_split_by_level(parent->group, (enum level)agreed,
                                        takes_part && sits_in((int)agreed), key));
}

static const char *name_of_level(int level)
{
    return resources[level - LEVEL_HOST].name;
}

static int split_by_type(const char *call, MPI_Comm handle, int type, int key, MPI_Info info,
                         MPI_Comm *result)
{
    struct comm *parent;
    const struct info *hints;
    int guide;
    const int error =
        UNTIL_ERROR(comm_get(handle, &parent), info_get(info, &hints),
                    check_pointer(result, "newcomm"), choose_guide(type, hints, &guide));

    if (error)
        return error;
    engine_enter(process_engine(), call);
    struct comm *comm = split_guided(parent, &guide, key);
    engine_leave(process_engine());
    if (comm && type != MPI_COMM_TYPE_SHARED && guide < LEVELS) {
        const char *asked =
            type == MPI_COMM_TYPE_HW_UNGUIDED ? NULL : info_value(hints, "mpi_hw_resource_type");
        comm->hints = info_copy(NULL);
        info_put(comm->hints, "mpi_hw_resource_type", asked ? asked : name_of_level(guide));
    }
    if (comm)
        comm_take_hints(comm, hints);
    *result = comm_publish(comm, parent->object.errhandler);
    return MPI_SUCCESS;
}

ENTRY(MPI_Comm_split, MPI_Comm comm, int color, int key, MPI_Comm *newcomm)
{
    return comm_return(comm, CALL, split_by_colour(CALL, comm, color, key, newcomm));
}

ENTRY(MPI_Comm_split_type, MPI_Comm comm, int split_type, int key, MPI_Info info, MPI_Comm *newcomm)
{
    return comm_return(comm, CALL, split_by_type(CALL, comm, split_type, key, info, newcomm));
}

ENTRY(MPI_Comm_create, MPI_Comm comm, MPI_Group group, MPI_Comm *newcomm)
{
    return comm_return(comm, CALL, create(CALL, comm, group, newcomm));
}

ENTRY(MPI_Intercomm_merge, MPI_Comm intercomm, int high, MPI_Comm *newintracomm)
{
    return comm_return(intercomm, CALL, merge(CALL, intercomm, high, newintracomm));
}

ENTRY(MPI_Get_hw_resource_info, MPI_Info *hw_info)
{
    const int error = UNTIL_ERROR(check_running(), check_pointer(hw_info, "hw_info"));

    if (error)
        return self_return(CALL, error);
    struct info *info = info_copy(NULL);
    engine_enter(process_engine(), CALL);
    for (int level = LEVEL_HOST; level < LEVELS; level++)
        info_put(info, name_of_level(level), sits_in(level) ? "true" : "false");
    engine_leave(process_engine());
    *hw_info = info_publish(info);
    return MPI_SUCCESS;
}
