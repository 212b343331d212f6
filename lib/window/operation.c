/* Keeps count of a window's batches and transfers, for flushes, requests and back-pressure. */
#include "window_inside.h"

/* Bounds the memory that a window's unfinished accesses hold. */
enum { OPERATIONS_MAX = 256 };

void operations_make_room(adv_window *window)
{
    const struct awaited awaited = {window, "earlier accesses to", -1};
    struct waiter waiter = awaiting(&awaited);

    while (window->operation_count >= OPERATIONS_MAX)
        waiter_step(&waiter);
    waiter_end(&waiter);
}

void operation_begin(struct operation *operation, struct target *target)
{
    adv_window *window = target->window;

    *operation = (struct operation){.target = target, .serial = ++window->last_serial};
    list_append(&window->operations, &operation->node);
    window->operation_count++;
}

void operation_end(struct operation *operation)
{
    list_remove(&operation->node);
    operation->target->window->operation_count--;
}

/* The oldest operation, up to a serial number, that is short of the completion; or null. */
static const struct operation *first_unfinished(const adv_window *window,
                                                const struct target *target, uint64_t last,
                                                enum completion completion)
{
    list_for_each (node, &window->operations) {
        const struct operation *operation = container_of(node, struct operation, node);

        if (operation->serial > last)
            break;
        if ((!target || operation->target == target) &&
            (completion == COMPLETE_THERE || operation->borrows))
            return operation;
    }
    return NULL;
}

void operations_await_any(adv_window *window, struct target *target, enum completion completion)
{
    /* What other threads begin meanwhile is not waited for. */
    const uint64_t last = window->last_serial;
    struct awaited awaited = {window, "accesses to", -1};
    struct waiter waiter = awaiting(&awaited);
    uint64_t serial = 0;

    batches_send(window, target);
    for (const struct operation *operation;
         (operation = first_unfinished(window, target, last, completion));) {
        if (operation->serial != serial)
            waiter_end(&waiter);
        serial = operation->serial;
        awaited.rank = operation->target->rank;
        waiter_step(&waiter);
    }
    waiter_end(&waiter);
}

static void describe_request(const void *request, char *text, size_t capacity)
{
    describe_awaited(&((const struct access_request *)request)->awaited, text, capacity);
}

static void destroy_request(adv_request *request)
{
    pool_put(&request->engine->windows->requests, request);
}

static const struct request_ops request_ops = {.describe = describe_request,
                                               .destroy = destroy_request};

struct access_request *access_request_new(const struct target *target)
{
    struct engine *engine = target->window->engine;
    struct access_request *request = pool_get(&engine->windows->requests);

    *request = (struct access_request){.request = {.ops = &request_ops, .engine = engine},
                                       .pending = 1,
                                       .awaited = {target->window, "an access to", target->rank}};
    return request;
}

void access_request_hold(struct access_request *request)
{
    if (request)
        request->pending++;
}

void access_request_drop(struct access_request *request)
{
    if (request && !--request->pending)
        request_complete(&request->request);
}
