/* The calls of adverb/message.h that complete requests of any kind. */
#include "context.h"

static const adv_status no_status = {ADV_ANY_SOURCE, ADV_ANY_TAG, 0, false};

/* Inside the engine, for a request that is done. */
ADV_INLINE adv_result collect(adv_request **handle, adv_status *status)
{
    adv_request *request = *handle;
    const adv_result result = likely(request->result == ADV_OK) ? ADV_OK : request_result(request);

    if (status)
        *status = request->status;
    if (!request->ops->start) {
        request->ops->destroy(request);
        *handle = NULL;
    }
    return result;
}

ADV_INLINE adv_result wait_for(adv_request **request, adv_status *status, const char *call)
{
    if (!*request) {
        if (status)
            *status = no_status;
        return ADV_OK;
    }
    struct engine *engine = (*request)->engine;
    engine_enter(engine, call);
    if (!(*request)->done)
        request_wait(*request);
    return api_leave(engine, collect(request, status));
}

adv_result adv_wait(adv_request **request, adv_status *status)
{
    return request ? wait_for(request, status, __func__) : api_null_argument(__func__, "request");
}

adv_result adv_wait_all(adv_request **requests, size_t count, adv_status *statuses)
{
    char first_text[ERROR_TEXT_MAX];
    adv_result first = ADV_OK;

    if (count && !requests)
        return api_null_argument(__func__, "requests");
    for (size_t i = 0; i < count; i++) {
        const adv_result result = wait_for(&requests[i], statuses ? &statuses[i] : NULL, __func__);
        if (unlikely(result != ADV_OK) && first == ADV_OK) {
            first = result;
            memcpy(first_text, error_text(), sizeof first_text);
        }
    }
    return first == ADV_OK ? ADV_OK : error_set(first, "%s", first_text);
}

adv_result adv_test(adv_request **request, bool *done, adv_status *status)
{
    if (!request || !done)
        return api_null_argument(__func__, request ? "done" : "request");
    if (!*request) {
        *done = true;
        return wait_for(request, status, __func__);
    }
    struct engine *engine = (*request)->engine;
    engine_enter(engine, __func__);
    if (!(*request)->done)
        engine_poll(engine);
    *done = (*request)->done;
    return api_leave(engine, *done ? collect(request, status) : ADV_OK);
}

adv_result adv_cancel(adv_request *request)
{
    adv_result result = ADV_OK;

    if (!request) /* A send that finished at once. */
        return ADV_OK;
    engine_enter(request->engine, __func__);
    if (request->ops->cancel)
        request->ops->cancel(request);
    else
        result = error_set(ADV_ERR_UNSUPPORTED, "only sends and receives can be cancelled");
    return api_leave(request->engine, result);
}

static adv_result check_resting(const adv_request *request)
{
    if (!request->ops->start)
        return error_set(ADV_ERR_ARGUMENT, "the request is not persistent; adv_wait() ends it");
    if (!request->done)
        return error_set(ADV_ERR_STATE, "the request is still running; adv_wait() for it first");
    return ADV_OK;
}

adv_result adv_start(adv_request *request)
{
    if (!request)
        return api_null_argument(__func__, "request");
    engine_enter(request->engine, __func__);
    const adv_result result = check_resting(request);
    return api_leave(request->engine, result == ADV_OK ? request->ops->start(request) : result);
}

adv_result adv_request_free(adv_request **request)
{
    if (!request)
        return api_null_argument(__func__, "request");
    if (!*request)
        return ADV_OK;
    struct engine *engine = (*request)->engine;
    engine_enter(engine, __func__);
    const adv_result result = check_resting(*request);
    if (result == ADV_OK) {
        (*request)->ops->destroy(*request);
        *request = NULL;
    }
    return api_leave(engine, result);
}
