/* The life of a group on one rank. */
#include "group.h"

#include <stdlib.h>

struct collectives {
    struct list groups;
};

static adv_group *group_alloc(struct engine *engine, uint64_t scope, int size, int rank,
                              size_t table_size)
{
    adv_group *group = must_alloc(sizeof *group + table_size * sizeof(int));

    *group = (adv_group){
        .engine = engine, .scope = scope, .rank = rank, .size = size, .stride = 1, .references = 1};
    list_append(&engine->collectives->groups, &group->node);
    return group;
}

adv_result collectives_open(struct engine *engine, adv_group **world, adv_group **self)
{
    engine->collectives = must_calloc(1, sizeof *engine->collectives);
    list_init(&engine->collectives->groups);
    *world = group_alloc(engine, SCOPE_WORLD, engine->size, engine->rank, 0);
    *self = group_alloc(engine, SCOPE_SELF, 1, 0, 0);
    (*self)->first = engine->rank;
    return ADV_OK;
}

void collectives_close(struct engine *engine)
{
    list_for_each (node, &engine->collectives->groups)
        free(container_of(node, adv_group, node));
    free(engine->collectives);
}
