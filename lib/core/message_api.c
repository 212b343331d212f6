/* The sends, receives and probes of adverb/message.h. */
#include "context.h"

ADV_INLINE adv_result check_address(const adv_group *group, int rank, int tag, bool wildcards)
{
    adv_result result = api_check_group(group);

    if (result == ADV_OK && !(wildcards && rank == ADV_ANY_SOURCE))
        result = api_check_rank(group, rank);
    if (result == ADV_OK && unlikely(tag < 0 && !(wildcards && tag == ADV_ANY_TAG)))
        result = error_set(ADV_ERR_TAG, "tag %d is negative; use 0 to INT_MAX", tag);
    return result;
}

ADV_INLINE adv_result check_message(const adv_group *group, adv_data data, int rank, int tag,
                                    bool wildcards, struct cursor *cursor)
{
    const adv_result result = check_address(group, rank, tag, wildcards);

    return result == ADV_OK ? api_open_data(cursor, data) : result;
}

static ADV_COLD adv_result refused(const adv_group *group, const char *call, adv_result result)
{
    api_failed(group ? group->engine : NULL, call, result);
    return result;
}

static int source_job_rank(const adv_group *group, int rank)
{
    return rank == ADV_ANY_SOURCE ? rank : group_job_rank(group, rank);
}

ADV_INLINE adv_result send(adv_group *group, adv_data data, int rank, int tag, unsigned flags,
                           const char *call)
{
    struct cursor cursor;
    const adv_result result = check_message(group, data, rank, tag, false, &cursor);

    if (unlikely(result != ADV_OK))
        return refused(group, call, result);

    struct engine *engine = group->engine;
    const struct envelope envelope = {group->scope, tag, group->rank};
    const int job_rank = group_job_rank(group, rank);
    if (!flags && likely(message_send_at_once(engine, call, job_rank, envelope, &cursor)))
        return ADV_OK;
    engine_enter(engine, call);
    message_send(engine, job_rank, envelope, &cursor, flags);
    engine_leave(engine);
    return ADV_OK;
}

adv_result adv_send(adv_group *group, adv_data data, int rank, int tag)
{
    return send(group, data, rank, tag, 0, __func__);
}

adv_result adv_ssend(adv_group *group, adv_data data, int rank, int tag)
{
    return send(group, data, rank, tag, SEND_SYNCHRONOUS, __func__);
}

adv_result adv_recv(adv_group *group, adv_data data, int rank, int tag, adv_status *status)
{
    struct cursor cursor;
    adv_result result = check_message(group, data, rank, tag, true, &cursor);

    if (unlikely(result != ADV_OK))
        return refused(group, __func__, result);
    struct engine *engine = group->engine;
    engine_enter(engine, __func__);
    result = message_recv(engine, source_job_rank(group, rank),
                          (struct envelope){group->scope, tag, rank}, &cursor, status);
    engine_leave(engine);
    return api_return(engine, __func__, result);
}

ADV_INLINE adv_result start_send(adv_group *group, adv_data data, int rank, int tag, unsigned flags,
                                 adv_request **request, const char *call)
{
    struct cursor cursor;
    adv_result result = check_message(group, data, rank, tag, false, &cursor);

    if (result == ADV_OK)
        result = api_check_pointer(request, "request");
    if (unlikely(result != ADV_OK))
        return refused(group, call, result);

    struct engine *engine = group->engine;
    const struct envelope envelope = {group->scope, tag, group->rank};
    const int job_rank = group_job_rank(group, rank);
    *request = NULL;
    if (!flags && likely(message_send_at_once(engine, call, job_rank, envelope, &cursor)))
        return ADV_OK;
    engine_enter(engine, call);
    if (flags || !message_try_send(engine, job_rank, envelope, &cursor)) {
        const struct cursor copy = cursor;
        struct message *message = message_new(engine);
        message_start_send(message, job_rank, envelope, &copy, flags);
        *request = &message->request;
    }
    engine_leave(engine);
    return ADV_OK;
}

adv_result adv_isend(adv_group *group, adv_data data, int rank, int tag, adv_request **request)
{
    return start_send(group, data, rank, tag, 0, request, __func__);
}

adv_result adv_issend(adv_group *group, adv_data data, int rank, int tag, adv_request **request)
{
    return start_send(group, data, rank, tag, SEND_SYNCHRONOUS, request, __func__);
}

adv_result adv_irecv(adv_group *group, adv_data data, int rank, int tag, adv_request **request)
{
    struct cursor cursor;
    adv_result result = check_message(group, data, rank, tag, true, &cursor);

    if (result == ADV_OK)
        result = api_check_pointer(request, "request");
    if (unlikely(result != ADV_OK))
        return refused(group, __func__, result);

    struct engine *engine = group->engine;
    engine_enter(engine, __func__);
    struct message *message = message_new(engine);
    message_start_recv(message, source_job_rank(group, rank),
                       (struct envelope){group->scope, tag, rank}, &cursor);
    engine_leave(engine);
    *request = &message->request;
    return ADV_OK;
}

adv_result adv_probe(adv_group *group, int rank, int tag, adv_status *status)
{
    const adv_result result = check_address(group, rank, tag, true);

    if (result != ADV_OK)
        return refused(group, __func__, result);
    engine_enter(group->engine, __func__);
    const struct arrival *arrival = message_await(group->engine, source_job_rank(group, rank),
                                                  (struct envelope){group->scope, tag, rank});
    if (status)
        *status = arrival_status(arrival);
    return api_leave(group->engine, ADV_OK);
}

adv_result adv_iprobe(adv_group *group, int rank, int tag, bool *found, adv_status *status)
{
    adv_result result = check_address(group, rank, tag, true);

    if (result == ADV_OK)
        result = api_check_pointer(found, "found");
    if (result != ADV_OK)
        return refused(group, __func__, result);

    struct engine *engine = group->engine;
    const struct envelope envelope = {group->scope, tag, rank};
    engine_enter(engine, __func__);
    if (!message_probe(engine, envelope))
        engine_poll(engine);
    const struct arrival *arrival = message_probe(engine, envelope);
    *found = arrival != NULL;
    if (arrival && status)
        *status = arrival_status(arrival);
    return api_leave(engine, ADV_OK);
}
