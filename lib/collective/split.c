/* Groups that are made from a parent. */
#include "collective.h"

#include <stdlib.h>

/* What each rank of the parent tells the others. The first of a new group names it. */
struct wish {
    uint64_t scope;
    int64_t colour;
    int key, rank;
};

static int compare_wishes(const void *a, const void *b)
{
    const struct wish *left = a, *right = b;

    if (left->key != right->key)
        return left->key < right->key ? -1 : 1;
    return left->rank - right->rank;
}

/* Moves the wishes of one colour to the front, in their new order, and counts them. */
static int select_colour(struct wish *wishes, int count, int64_t colour)
{
    bool sorted = true;
    int size = 0;

    for (int i = 0; i < count; i++) {
        if (wishes[i].colour == colour) {
            sorted &= size == 0 || wishes[size - 1].key <= wishes[i].key;
            wishes[size++] = wishes[i];
        }
    }
    if (!sorted)
        qsort(wishes, (size_t)size, sizeof *wishes, compare_wishes);
    return size;
}

static adv_group *split(adv_group *parent, int64_t colour, int key)
{
    const struct wish mine = {scope_fresh(parent->engine), colour, key, parent->rank};
    struct wish *wishes = must_alloc((size_t)parent->size * (sizeof *wishes + sizeof(int)));
    int *job_ranks = (int *)(wishes + parent->size);
    adv_group *group = NULL;

    collective_allgather(parent, &mine, wishes, sizeof mine);
    if (colour >= 0) {
        const int size = select_colour(wishes, parent->size, colour);
        int rank = 0;

        for (int i = 0; i < size; i++) {
            job_ranks[i] = group_job_rank(parent, wishes[i].rank);
            if (wishes[i].rank == parent->rank)
                rank = i;
        }
        group = group_new(parent->engine, wishes[0].scope, size, job_ranks, rank);
    }
    free(wishes);
    return group;
}

adv_group *group_split(adv_group *parent, int colour, int key)
{
    return split(parent, colour, key);
}

/* A host's id is exact and unique in the job. Those of its parts are unique only within it. */
static int64_t colour_of_place(const struct place *place, enum level level)
{
    const uint32_t *id = place->id;

    if (level <= LEVEL_HOST)
        return id[level];
    const size_t bytes = (size_t)(level - LEVEL_HOST) * sizeof *id;

    return (int64_t)id[LEVEL_HOST] << 32 | (uint32_t)hash_bytes(0, &id[LEVEL_HOST + 1], bytes);
}

adv_group *group_split_by_level(adv_group *parent, enum level level, bool takes_part, int key)
{
    return split(parent, takes_part ? colour_of_place(engine_place(parent->engine), level) : -1,
                 key);
}

static uint64_t scope_if_first(const adv_group *parent)
{
    return parent->rank == 0 ? scope_fresh(parent->engine) : 0;
}

static uint64_t agree_on_scope(adv_group *parent)
{
    uint64_t scope = scope_if_first(parent);

    collective_bcast(parent, &scope, sizeof scope, 0);
    return scope;
}

adv_group *group_duplicate(adv_group *parent)
{
    return group_copy(parent, agree_on_scope(parent));
}

adv_request *group_duplicate_start(adv_group *parent, adv_group **copy)
{
    adv_request *request = NULL;

    *copy = group_copy(parent, scope_if_first(parent));
    const struct collective bcast = {.kind = COLLECTIVE_BCAST,
                                     .output = cursor_of_bytes(&(*copy)->scope, sizeof(uint64_t))};

    collective_request(parent, &bcast, false, &request);
    return request;
}

/* Groups without a rank in common can share a scope. */
adv_group *group_subset(adv_group *parent, int size, const int *ranks)
{
    const uint64_t scope = agree_on_scope(parent);
    int rank = 0;

    while (rank < size && ranks[rank] != parent->rank)
        rank++;
    if (rank == size)
        return NULL;
    int *job_ranks = must_alloc((size_t)size * sizeof *job_ranks);

    for (int i = 0; i < size; i++)
        job_ranks[i] = group_job_rank(parent, ranks[i]);
    adv_group *group = group_new(parent->engine, scope, size, job_ranks, rank);

    free(job_ranks);
    return group;
}
