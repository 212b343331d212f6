/* A context: the parts of the library wired together. The native and MPI calls both start here. */
#pragma once

#include "adverb.h"
#include "group.h"

/* More than any address space holds. */
#define BUFFER_BYTES_MAX (UINT64_C(1) << 55)

struct adv_context {
    struct engine engine;
    adv_group *world, *self;
    bool errors_return;
};

/* adv_init() and adv_finalize() in the caller's memory, without the error policy.
 * After a failure, only context_fail() or engine_close() may follow. */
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

/* engine_leave() and api_return(), under the name that the engine was entered with. */
static inline adv_result api_leave(struct engine *engine, adv_result result)
{
    const char *call = gate_call(&engine->gate);

    engine_leave(engine);
    return api_return(engine, call, result);
}

/* Checks for a native call's arguments; each sets error_text(). */

static inline adv_result api_check_pointer(const void *pointer, const char *name)
{
    return likely(pointer) ? ADV_OK : error_set(ADV_ERR_ARGUMENT, "'%s' is null", name);
}

/* Fails a call that has no handle to find a context by. */
static inline adv_result api_null_argument(const char *call, const char *name)
{
    return api_failed(NULL, call, api_check_pointer(NULL, name));
}

static inline adv_result api_check_group(const adv_group *group)
{
    return api_check_pointer(group, "group");
}

static inline adv_result api_check_rank(const adv_group *group, int rank)
{
    if (likely((unsigned)rank < (unsigned)group->size))
        return ADV_OK;
    return error_set(ADV_ERR_RANK, "there is no rank %d; the group has ranks 0 to %d", rank,
                     group->size - 1);
}

ADV_INLINE adv_result api_open_data(struct cursor *cursor, adv_data data)
{
    if (unlikely(!cursor_open(cursor, data) || cursor->bytes > BUFFER_BYTES_MAX))
        return error_set(ADV_ERR_ARGUMENT, "a count of %zu is too large; is it a negative number?",
                         data.count);
    if (unlikely(!cursor->base && !cursor->layout && cursor->bytes))
        return error_set(ADV_ERR_ARGUMENT, "the buffer is null, but has %zu bytes", cursor->bytes);
    return ADV_OK;
}
