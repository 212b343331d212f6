/* A context: the parts of the library wired together. The native and MPI calls both start here. */
#pragma once

#include "adverb.h"
#include "group.h"

struct adv_context {
    struct engine engine;
    adv_group *world, *self;
    bool errors_return;
};

/* adv_init() and adv_finalize() in the caller's memory, without the error policy. */
adv_result context_open(adv_context *context, const adv_options *options);
void context_close(adv_context *context, const char *call);

/* Ends the job with the status and "rank R on HOST: <call>: <error_text()>". Any thread. */
ADV_COLD _Noreturn void context_fail(adv_context *context, const char *call, int status);

/*
 * How a native call returns a failure whose cause is in error_text(), outside the engine: names
 * the rank and call, and ends the job unless errors return. engine is null if the call had no valid
 * handle; then the policy of the process's latest context holds.
 */
ADV_COLD adv_result api_failed(struct engine *engine, const char *call, adv_result result);

static inline adv_result api_return(struct engine *engine, const char *call, adv_result result)
{
    return likely(result == ADV_OK) ? ADV_OK : api_failed(engine, call, result);
}

/* Checks for a native call's arguments; each sets error_text(). */
adv_result api_check_group(const adv_group *group);
adv_result api_check_rank(const adv_group *group, int rank);
adv_result api_open_data(struct cursor *cursor, adv_data data);
