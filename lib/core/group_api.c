/* The calls of adverb/collective.h that make and free groups. */
#include "context.h"

#include <stdlib.h>

static adv_result check_arguments(const adv_group *parent, adv_group **group)
{
    const adv_result result = api_check_pointer(parent, "parent");

    return result ? result : api_check_pointer(group, "group");
}

/* Enters the engine if the arguments are good, and otherwise fails the call. */
static adv_result enter(const adv_group *parent, adv_result checked, const char *call)
{
    if (checked) {
        api_failed(parent ? parent->engine : NULL, call, checked);
        return checked;
    }
    engine_enter(parent->engine, call);
    return ADV_OK;
}

adv_result adv_group_split(adv_group *parent, int colour, int key, adv_group **group)
{
    const adv_result result = enter(parent, check_arguments(parent, group), __func__);

    if (result)
        return result;
    *group = group_split(parent, colour, key);
    return api_leave(parent->engine, ADV_OK);
}

adv_result adv_group_split_host(adv_group *parent, adv_group **group)
{
    const adv_result result = enter(parent, check_arguments(parent, group), __func__);

    if (result)
        return result;
    *group = group_split_by_level(parent, LEVEL_HOST, true, 0);
    return api_leave(parent->engine, ADV_OK);
}

adv_result adv_group_duplicate(adv_group *parent, adv_group **group)
{
    const adv_result result = enter(parent, check_arguments(parent, group), __func__);

    if (result)
        return result;
    *group = group_duplicate(parent);
    return api_leave(parent->engine, ADV_OK);
}

static adv_result check_ranks(const adv_group *parent, const int *ranks, int count)
{
    if (count < 0)
        return error_set(ADV_ERR_ARGUMENT, "the count is %d; it must not be negative", count);
    adv_result result = count ? api_check_pointer(ranks, "ranks") : ADV_OK;
    bool *listed = must_calloc((size_t)parent->size, sizeof *listed);

    for (int i = 0; i < count && !result; i++) {
        result = api_check_rank(parent, ranks[i]);
        if (!result && listed[ranks[i]])
            result = error_set(ADV_ERR_RANK, "rank %d is listed twice", ranks[i]);
        if (!result)
            listed[ranks[i]] = true;
    }
    free(listed);
    return result;
}

adv_result adv_group_subset(adv_group *parent, const int *ranks, int count, adv_group **group)
{
    adv_result result = check_arguments(parent, group);

    result = enter(parent, result ? result : check_ranks(parent, ranks, count), __func__);
    if (result)
        return result;
    *group = group_subset(parent, count, ranks);
    return api_leave(parent->engine, ADV_OK);
}

adv_result adv_group_free(adv_group **group)
{
    if (!group)
        return api_null_argument(__func__, "group");
    if (!*group)
        return ADV_OK;
    struct engine *engine = (*group)->engine;

    if (*group == container_of(engine, adv_context, engine)->world)
        return api_failed(engine, __func__,
                          error_set(ADV_ERR_ARGUMENT, "adv_finalize() frees the world group"));
    engine_enter(engine, __func__);
    group_release(*group);
    *group = NULL;
    return api_leave(engine, ADV_OK);
}
