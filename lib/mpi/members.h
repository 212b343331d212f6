/* An MPI_Group: an ordered set of job ranks, with no traffic of its own. */
#pragma once

#include "handle.h"

struct members {
    int size;
    int first, stride;    /* Member i is job rank first + i * stride, */
    const int *job_ranks; /* unless this table is there. */
};

ADV_INLINE int members_job_rank(const struct members *members, int rank)
{
    return unlikely(members->job_ranks) ? members->job_ranks[rank]
                                        : members->first + rank * members->stride;
}

/* The members [first, first + size) of a group. It borrows the group's table. */
static inline struct members members_within(const adv_group *group, int first, int size)
{
    return (struct members){.size = size,
                            .first = group->first + first * group->stride,
                            .stride = group->stride,
                            .job_ranks = group->job_ranks ? group->job_ranks + first : NULL};
}

static inline struct members members_of(const adv_group *group)
{
    return members_within(group, 0, group->size);
}

/* MPI_ERR_RANK unless 0 <= rank < size. name is the argument's. */
ADV_INLINE int check_rank_below(int rank, int size, const char *name)
{
    if (likely(rank >= 0 && rank < size))
        return MPI_SUCCESS;
    return refuse(MPI_ERR_RANK, "%s is %d, but the ranks are 0 to %d", name, rank, size - 1);
}

/* MPI_ERR_GROUP if the handle is not valid. */
int members_get(MPI_Group handle, const struct members **members);

/* A new handle, to a copy. */
MPI_Group members_publish(const struct members *members);

/* Stores the rank in `to` of each member of `from`, or MPI_UNDEFINED. Not quadratic. */
void members_translate(const struct members *from, const struct members *to, int *ranks);

/* The members' ranks in a group, for the caller to free; MPI_ERR_GROUP unless it has them all. */
int members_ranks_in(const struct members *members, const adv_group *group, int **ranks);

/* This rank's place among the members, or MPI_UNDEFINED. */
int members_own_rank(const struct members *members);

/* The job ranks as an array, for the caller to free. */
int *members_list(const struct members *members);

/* MPI_IDENT, MPI_SIMILAR or MPI_UNEQUAL. */
int members_compare(const struct members *a, const struct members *b);

void members_open(void);
void members_close(void);
