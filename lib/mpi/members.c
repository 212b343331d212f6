/* Groups. All of their calls are local, and none is quadratic. */
#include "members.h"

#include <stdlib.h>

struct stored_members {
    struct members members;
    int job_ranks[];
};

/* Answers "which member is this job rank?" */
struct finder {
    const struct members *members;
    int *slots; /* For members with a table: open addressing, each a rank plus one. */
    size_t mask;
};

enum selection { INCLUDE, EXCLUDE };
enum combination { UNION, INTERSECTION, DIFFERENCE };

static struct handle_table groups = {.first = FIRST_GROUP};

static size_t slot_of(const struct finder *finder, int job_rank)
{
    size_t slot = ((uint64_t)job_rank * 0x9e3779b97f4a7c15U >> 32) & finder->mask;

    while (finder->slots[slot] && finder->members->job_ranks[finder->slots[slot] - 1] != job_rank)
        slot = (slot + 1) & finder->mask;
    return slot;
}

/* A few questions are answered sooner by scanning the table than by indexing it. */
static struct finder finder_open(const struct members *members, int questions)
{
    struct finder finder = {.members = members};

    if (members->job_ranks && members->size && questions > 8) {
        finder.mask = ((size_t)4 << floor_log2((uint64_t)members->size)) - 1;
        finder.slots = must_calloc(finder.mask + 1, sizeof *finder.slots);
        for (int i = 0; i < members->size; i++)
            finder.slots[slot_of(&finder, members->job_ranks[i])] = i + 1;
    }
    return finder;
}

static int finder_rank(const struct finder *finder, int job_rank)
{
    const struct members *members = finder->members;
    int rank = 0;

    if (finder->slots)
        rank = finder->slots[slot_of(finder, job_rank)] - 1;
    else if (members->job_ranks)
        while (rank < members->size && members->job_ranks[rank] != job_rank)
            rank++;
    else if (members->stride)
        rank = (job_rank - members->first) / members->stride;
    const bool found =
        rank >= 0 && rank < members->size && members_job_rank(members, rank) == job_rank;
    return found ? rank : MPI_UNDEFINED;
}

int members_own_rank(const struct members *members)
{
    return finder_rank(&(struct finder){.members = members}, process_engine()->rank);
}

void members_translate(const struct members *from, const struct members *to, int *ranks)
{
    const struct finder finder = finder_open(to, from->size);

    for (int i = 0; i < from->size; i++)
        ranks[i] = finder_rank(&finder, members_job_rank(from, i));
    free(finder.slots);
}

int members_ranks_in(const struct members *members, const adv_group *group, int **ranks)
{
    const struct members whole = members_of(group);

    *ranks = must_calloc((size_t)members->size, sizeof **ranks);
    members_translate(members, &whole, *ranks);
    for (int i = 0; i < members->size; i++)
        if ((*ranks)[i] == MPI_UNDEFINED) {
            free(*ranks);
            return refuse(MPI_ERR_GROUP, "rank %d of the group is not in the communicator", i);
        }
    return MPI_SUCCESS;
}

int *members_list(const struct members *members)
{
    int *job_ranks = must_calloc((size_t)members->size, sizeof *job_ranks);

    for (int i = 0; i < members->size; i++)
        job_ranks[i] = members_job_rank(members, i);
    return job_ranks;
}

int members_compare(const struct members *a, const struct members *b)
{
    if (a->size != b->size)
        return MPI_UNEQUAL;

    const struct finder finder = finder_open(b, a->size);
    int result = MPI_IDENT;
    for (int i = 0; i < a->size && result != MPI_UNEQUAL; i++) {
        const int rank = finder_rank(&finder, members_job_rank(a, i));
        if (rank != i)
            result = rank == MPI_UNDEFINED ? MPI_UNEQUAL : MPI_SIMILAR;
    }
    free(finder.slots);
    return result;
}

int members_get(MPI_Group handle, const struct members **members)
{
    *members = handle_find(&groups, handle);
    if (*members)
        return MPI_SUCCESS;
    explain_bad_handle("group", handle, MPI_GROUP_NULL);
    return MPI_ERR_GROUP;
}

MPI_Group members_publish(const struct members *members)
{
    if (!members->size)
        return MPI_GROUP_EMPTY;

    const int first = members_job_rank(members, 0);
    const int stride = members->size > 1 ? members_job_rank(members, 1) - first : 1;
    size_t table_size = 0;
    for (int i = 2; members->job_ranks && i < members->size && !table_size; i++)
        if (members->job_ranks[i] - members->job_ranks[i - 1] != stride)
            table_size = (size_t)members->size;

    struct stored_members *stored = must_alloc(sizeof *stored + table_size * sizeof(int));
    stored->members = (struct members){.size = members->size, .first = first, .stride = stride};
    if (table_size)
        stored->members.job_ranks =
            memcpy(stored->job_ranks, members->job_ranks, table_size * sizeof(int));
    return handle_add(&groups, stored);
}

void members_open(void)
{
    handle_add(&groups, must_calloc(1, sizeof(struct stored_members))); /* MPI_GROUP_EMPTY */
}

void members_close(void)
{
    handle_clear(&groups, free);
}

/* A choice among a group's ranks, in the making. */
struct choice {
    const struct members *from;
    bool *taken;
    int *job_ranks; /* Of those taken, in order. */
    int count;
};

static int take(struct choice *choice, long rank)
{
    if (rank < 0 || rank >= choice->from->size)
        return refuse(MPI_ERR_RANK, "rank %ld is listed, but the group's ranks are 0 to %d", rank,
                      choice->from->size - 1);
    if (choice->taken[rank])
        return refuse(MPI_ERR_RANK, "rank %ld is listed twice", rank);
    choice->taken[rank] = true;
    choice->job_ranks[choice->count++] = members_job_rank(choice->from, (int)rank);
    return MPI_SUCCESS;
}

static int take_range(struct choice *choice, const int range[3])
{
    const long first = range[0], last = range[1], stride = range[2];
    int error = MPI_SUCCESS;

    if (!stride || (last - first) * stride < 0)
        return refuse(MPI_ERR_ARG, "steps of %ld do not lead from rank %ld to %ld", stride, first,
                      last);
    for (long i = 0; i <= (last - first) / stride && !error; i++)
        error = take(choice, first + i * stride);
    return error;
}

/* Either ranks or ranges is given. */
static int choose(MPI_Group group, enum selection selection, int n, const int *ranks,
                  int (*ranges)[3], MPI_Group *result)
{
    struct choice choice = {0};
    int error =
        UNTIL_ERROR(members_get(group, &choice.from), check_pointer(result, "newgroup"),
                    check_array(ranks ? (const void *)ranks : ranges, n, "the list of ranks"));

    if (error)
        return error;
    const int size = choice.from->size;
    choice.taken = must_calloc((size_t)size, sizeof *choice.taken);
    choice.job_ranks = must_calloc((size_t)size, sizeof *choice.job_ranks);
    for (int i = 0; i < n && !error; i++)
        error = ranks ? take(&choice, ranks[i]) : take_range(&choice, ranges[i]);
    if (selection == EXCLUDE) {
        choice.count = 0;
        for (int i = 0; i < size; i++)
            if (!choice.taken[i])
                choice.job_ranks[choice.count++] = members_job_rank(choice.from, i);
    }
    if (!error)
        *result =
            members_publish(&(struct members){.size = choice.count, .job_ranks = choice.job_ranks});
    free(choice.taken);
    free(choice.job_ranks);
    return error;
}

/* Appends those of `from` that are in `other`, or those that are not, and gives how many. */
static int filter(int *job_ranks, const struct members *from, const struct members *other,
                  bool in_other)
{
    const struct finder finder = finder_open(other, from->size);
    int count = 0;

    for (int i = 0; i < from->size; i++) {
        const int job_rank = members_job_rank(from, i);
        if ((finder_rank(&finder, job_rank) != MPI_UNDEFINED) == in_other)
            job_ranks[count++] = job_rank;
    }
    free(finder.slots);
    return count;
}

static int combine(enum combination combination, MPI_Group group1, MPI_Group group2,
                   MPI_Group *result)
{
    const struct members *a, *b;
    const int error = UNTIL_ERROR(members_get(group1, &a), members_get(group2, &b),
                                  check_pointer(result, "newgroup"));

    if (error)
        return error;
    int *job_ranks = must_realloc(members_list(a), (size_t)a->size + (size_t)b->size, sizeof(int));
    const int size = combination == UNION ? a->size + filter(job_ranks + a->size, b, a, false)
                                          : filter(job_ranks, a, b, combination == INTERSECTION);
    *result = members_publish(&(struct members){.size = size, .job_ranks = job_ranks});
    free(job_ranks);
    return MPI_SUCCESS;
}

static int translate(MPI_Group group1, int n, const int *ranks1, MPI_Group group2, int *ranks2)
{
    const struct members *from, *to;
    int error = UNTIL_ERROR(members_get(group1, &from), members_get(group2, &to),
                            check_array(ranks1, n, "ranks1"), check_array(ranks2, n, "ranks2"));

    for (int i = 0; i < n && !error; i++)
        if (ranks1[i] != MPI_PROC_NULL)
            error = check_rank_below(ranks1[i], from->size, "an entry of ranks1");
    if (error)
        return error;
    const struct finder finder = finder_open(to, n);
    for (int i = 0; i < n; i++)
        ranks2[i] = ranks1[i] == MPI_PROC_NULL
                        ? MPI_PROC_NULL
                        : finder_rank(&finder, members_job_rank(from, ranks1[i]));
    free(finder.slots);
    return MPI_SUCCESS;
}

ENTRY(MPI_Group_size, MPI_Group group, int *size)
{
    const struct members *members;

    return self_return(
        CALL, UNTIL_ERROR(members_get(group, &members), answer(size, "size", members->size)));
}

ENTRY(MPI_Group_rank, MPI_Group group, int *rank)
{
    const struct members *members;

    return self_return(CALL, UNTIL_ERROR(members_get(group, &members),
                                         answer(rank, "rank", members_own_rank(members))));
}

ENTRY(MPI_Group_compare, MPI_Group group1, MPI_Group group2, int *result)
{
    const struct members *a, *b;

    return self_return(CALL, UNTIL_ERROR(members_get(group1, &a), members_get(group2, &b),
                                         answer(result, "result", members_compare(a, b))));
}

ENTRY(MPI_Group_translate_ranks, MPI_Group group1, int n, const int ranks1[], MPI_Group group2,
      int ranks2[])
{
    return self_return(CALL, translate(group1, n, ranks1, group2, ranks2));
}

ENTRY(MPI_Group_union, MPI_Group group1, MPI_Group group2, MPI_Group *newgroup)
{
    return self_return(CALL, combine(UNION, group1, group2, newgroup));
}

ENTRY(MPI_Group_intersection, MPI_Group group1, MPI_Group group2, MPI_Group *newgroup)
{
    return self_return(CALL, combine(INTERSECTION, group1, group2, newgroup));
}

ENTRY(MPI_Group_difference, MPI_Group group1, MPI_Group group2, MPI_Group *newgroup)
{
    return self_return(CALL, combine(DIFFERENCE, group1, group2, newgroup));
}

ENTRY(MPI_Group_incl, MPI_Group group, int n, const int ranks[], MPI_Group *newgroup)
{
    return self_return(CALL, choose(group, INCLUDE, n, ranks, NULL, newgroup));
}

ENTRY(MPI_Group_excl, MPI_Group group, int n, const int ranks[], MPI_Group *newgroup)
{
    return self_return(CALL, choose(group, EXCLUDE, n, ranks, NULL, newgroup));
}

ENTRY(MPI_Group_range_incl, MPI_Group group, int n, int ranges[][3], MPI_Group *newgroup)
{
    return self_return(CALL, choose(group, INCLUDE, n, NULL, ranges, newgroup));
}

ENTRY(MPI_Group_range_excl, MPI_Group group, int n, int ranges[][3], MPI_Group *newgroup)
{
    return self_return(CALL, choose(group, EXCLUDE, n, NULL, ranges, newgroup));
}

ENTRY(MPI_Group_free, MPI_Group *group)
{
    const struct members *members;
    const int error = UNTIL_ERROR(check_pointer(group, "group"), members_get(*group, &members));

    if (error)
        return self_return(CALL, error);
    if (*group != MPI_GROUP_EMPTY) {
        struct stored_members *stored = handle_find(&groups, *group);
        handle_remove(&groups, *group);
        free(stored);
    }
    *group = MPI_GROUP_NULL;
    return MPI_SUCCESS;
}
