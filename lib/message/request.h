/* What every operation in progress starts with, be it a message, a collective or a
 * remote access. */
#pragma once

#include "waiter.h"

struct request_ops {
    describe_fn *describe;                     /* Its subject is the request. */
    void (*destroy)(adv_request *request);     /* Frees one that is done. */
    void (*cancel)(adv_request *request);      /* Null: it cannot be cancelled. */
    adv_result (*start)(adv_request *request); /* Not null: it is persistent. */
};

struct adv_request {
    const struct request_ops *ops;
    struct engine *engine;
    void (*on_done)(adv_request *request); /* Optional; it may destroy the request. */
    void *owner;                           /* For on_done. */
    adv_status status;
    adv_result result;
    bool done; /* A persistent request that is not running is done. */
};

static inline void request_complete(adv_request *request)
{
    request->done = true;
    if (unlikely(request->engine->threads))
        bell_ring(request->engine->bell); /* Another thread may be asleep waiting for it. */
    if (request->on_done)
        request->on_done(request);
}

static inline void request_wait(adv_request *request)
{
    struct waiter waiter = waiter_begin(request->engine, request->ops->describe, request);

    while (!request->done)
        waiter_step(&waiter);
    waiter_end(&waiter);
}

/* The result of a request that is done, with error_text() set if it failed. */
adv_result request_result(const adv_request *request);
