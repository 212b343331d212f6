/* The calls of adverb/context.h. */
#include "clock.h"
#include "context.h"
#include "lifetime.h"

#include <stdlib.h>

static adv_result no_context(const char *call)
{
    return api_failed(NULL, call,
                      error_set(ADV_ERR_ARGUMENT, "the context is null; call adv_init() first"));
}

adv_result adv_init(const adv_options *options, adv_context **opened)
{
    adv_context *context = must_calloc(1, sizeof *context);
    adv_result result;

    context->errors_return = options && options->errors_return;
    if (!opened) {
        result = api_failed(&context->engine, __func__, api_check_pointer(opened, "context"));
    } else if ((result = context_open(context, options)) != ADV_OK) {
        api_failed(&context->engine, __func__, result);
        engine_close(&context->engine, __func__);
    } else {
        *opened = context;
        return ADV_OK;
    }
    free(context);
    return result;
}

adv_result adv_finalize(adv_context *context)
{
    if (!context)
        return no_context(__func__);
    context_close(context, __func__);
    free(context);
    return ADV_OK;
}

void adv_abort(adv_context *context, int status)
{
    error_format("the program ended the job with status %d", status);
    context_fail(context, __func__, status);
}

adv_group *adv_world(adv_context *context)
{
    return context ? context->world : NULL;
}

int adv_rank(const adv_group *group)
{
    return group ? group->rank : -1;
}

int adv_size(const adv_group *group)
{
    return group ? group->size : 0;
}

adv_result adv_alloc(adv_context *context, size_t bytes, void **memory)
{
    if (!context)
        return no_context(__func__);
    struct engine *engine = &context->engine;
    if (!memory)
        return api_failed(engine, __func__, api_check_pointer(memory, "memory"));

    engine_enter(engine, __func__);
    void *block = engine_alloc(engine, bytes);
    engine_leave(engine);
    if (!block)
        return api_failed(engine, __func__, ADV_ERR_MEMORY);
    *memory = block;
    return ADV_OK;
}

adv_result adv_free(adv_context *context, void *memory)
{
    if (!context)
        return no_context(__func__);
    engine_enter(&context->engine, __func__);
    return api_leave(&context->engine, memory ? engine_free(&context->engine, memory) : ADV_OK);
}

adv_result adv_register(adv_context *context, void *memory, size_t bytes)
{
    if (!context)
        return no_context(__func__);
    engine_enter(&context->engine, __func__);
    return api_leave(&context->engine, memory ? engine_register(&context->engine, memory, bytes)
                                              : api_check_pointer(memory, "memory"));
}

adv_result adv_deregister(adv_context *context, void *memory)
{
    if (!context)
        return no_context(__func__);
    engine_enter(&context->engine, __func__);
    return api_leave(&context->engine, engine_deregister(&context->engine, memory));
}

const char *adv_transport(const adv_group *group, int rank)
{
    if (!group || rank < 0 || rank >= group->size)
        return NULL;
    return group->engine->transports[engine_route(group->engine, group_job_rank(group, rank))]
        ->name;
}

size_t adv_counters(adv_context *context, adv_counter *counters, size_t capacity)
{
    struct counter_list list = {counters, counters ? capacity : 0, 0};

    if (!context)
        return 0;
    engine_enter(&context->engine, __func__);
    engine_count(&context->engine, &list);
    engine_leave(&context->engine);
    return list.count;
}

const char *adv_error_message(void)
{
    return error_text();
}

const char *adv_version(void)
{
    return ADVERB_VERSION;
}

double adv_time(void)
{
    return (double)clock_ns() / NS_PER_S;
}
