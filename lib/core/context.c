#include "context.h"
#include "lifetime.h"
#include "window.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* For calls that fail without a valid handle to find a context by. */
static adv_context *_Atomic latest_context;
static atomic_bool latest_errors_return;

adv_result context_open(adv_context *context, const adv_options *options)
{
    static const adv_options defaults;

    options = options ? options : &defaults;
    context->errors_return = options->errors_return;
    latest_errors_return = options->errors_return;

    adv_result result = engine_open(&context->engine, options);
    if (result == ADV_OK)
        result = collectives_open(&context->engine, &context->world, &context->self);
    if (result == ADV_OK)
        latest_context = context;
    return result;
}

/* One write, so that the ranks' reports do not mix. */
static void print_stats(struct engine *engine)
{
    enum { COUNTERS_MAX = 128, LINE_MAX_BYTES = 100 };
    adv_counter counters[COUNTERS_MAX];
    struct counter_list list = {counters, COUNTERS_MAX, 0};
    char text[COUNTERS_MAX * LINE_MAX_BYTES];
    size_t used = 0;

    engine_count(engine, &list);
    for (size_t i = 0; i < min_size(list.count, COUNTERS_MAX); i++)
        if (counters[i].value || strncmp(counters[i].name, "time.", 5) == 0)
            used += (size_t)snprintf(text + used, LINE_MAX_BYTES, "adverb: rank %d: %.47s %ju\n",
                                     engine->rank, counters[i].name, (uintmax_t)counters[i].value);
    fwrite(text, 1, used, stderr);
}

void context_close(adv_context *context, const char *call)
{
    struct engine *engine = &context->engine;
    adv_context *expected = context;

    engine_enter(engine, call);
    engine_quiesce(engine);
    if (engine->settings.stats)
        print_stats(engine);
    atomic_compare_exchange_strong(&latest_context, &expected, NULL);
    windows_close(engine);
    collectives_close(engine);
    engine_close(engine, call);
}

void context_fail(adv_context *context, const char *call, int status)
{
    struct directory *directory = context ? context->engine.directory : NULL;

    if (directory) {
        error_format("rank %d on %s: %s: %s", directory->rank, directory->host_name, call,
                     error_text());
        directory->ops->fail(directory, status, error_text());
    } else {
        fprintf(stderr, "adverb: %s: %s\n", call, error_text());
        fflush(NULL);
    }
    _exit(status);
}

adv_result api_failed(struct engine *engine, const char *call, adv_result result)
{
    adv_context *context = engine ? container_of(engine, adv_context, engine) : latest_context;

    if (!(context ? context->errors_return : latest_errors_return))
        context_fail(context, call, 1);
    if (context && context->engine.directory)
        return error_set(result, "rank %d: %s: %s", context->engine.rank, call, error_text());
    return error_set(result, "%s: %s", call, error_text());
}
