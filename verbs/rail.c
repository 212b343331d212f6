#include "clock.h"
#include "dial.h"
#include "errors.h"

#include <fcntl.h>
#include <sys/epoll.h>

enum {
    QUEUE_DEPTH = 64,
    SEND_PLACES = 4096,
    OWN_RECEIVE_PLACES_MAX = 1 << 18,
    HOP_LIMIT = 64,
};

void set_nonblocking(int fd)
{
    fcntl(fd, F_SETFL, fcntl(fd, F_GETFL) | O_NONBLOCK);
}

struct ibv_comp_channel *rail_open_channel(const struct rail *rail)
{
    struct ibv_comp_channel *channel = ibv_create_comp_channel(rail->port.context);

    if (channel)
        set_nonblocking(channel->fd);
    return channel;
}

void drain_channel(struct ibv_comp_channel *channel)
{
    struct ibv_cq *queue;
    void *ignored;

    while (ibv_get_cq_event(channel, &queue, &ignored) == 0)
        ibv_ack_cq_events(queue, 1);
}

struct ibv_ah_attr rail_path(const struct rail *rail, const struct rail_address *to)
{
    const struct settings *settings = rail->verbs->settings;
    const struct rail_address *from = &rail->port.address;
    struct ibv_ah_attr path = {
        .dlid = to->lid,
        .sl = (uint8_t)settings->service_level,
        .port_num = rail->port.number,
        .is_global =
            from->needs_route_header || to->needs_route_header || from->network != to->network,
        .grh = {.sgid_index = rail->port.gid_index,
                .hop_limit = HOP_LIMIT,
                .traffic_class = (uint8_t)settings->traffic_class},
    };

    memcpy(path.grh.dgid.raw, to->gid, sizeof to->gid);
    return path;
}

static void wake_rank(struct loop_source *source, uint32_t events)
{
    struct rail *rail = container_of(source, struct rail, wakeup_source);

    (void)events;
    drain_channel(rail->wakeups);
    bell_wake(rail->verbs->bell);
}

static void handle_event(struct rail *rail, const struct ibv_async_event *event)
{
    const char *cause = ibv_event_type_str(event->event_type);

    switch (event->event_type) {
    case IBV_EVENT_PORT_ERR:
    case IBV_EVENT_PORT_ACTIVE:
        if (event->element.port_num == rail->port.number)
            atomic_store_explicit(&rail->down_since_ns,
                                  event->event_type == IBV_EVENT_PORT_ERR ? clock_ns() : 0,
                                  memory_order_relaxed);
        break;
    case IBV_EVENT_COMM_EST:
        if (event->element.qp->qp_context)
            cm_notice_traffic(event->element.qp->qp_context);
        break;
    case IBV_EVENT_QP_FATAL:
    case IBV_EVENT_QP_REQ_ERR:
    case IBV_EVENT_QP_ACCESS_ERR:
        if (event->element.qp->qp_context) {
            lane_fail(event->element.qp->qp_context, cause);
            break;
        }
        __attribute__((fallthrough));
    case IBV_EVENT_CQ_ERR:
    case IBV_EVENT_SRQ_ERR:
    case IBV_EVENT_DEVICE_FATAL:
        verbs_fail(rail->verbs, "%s has failed: %s; see the kernel's log", rail->port.report.name,
                   cause);
        break;
    default:
        break;
    }
}

static void take_events(struct loop_source *source, uint32_t events)
{
    struct rail *rail = container_of(source, struct rail, event_source);
    struct ibv_async_event event;

    (void)events;
    while (ibv_get_async_event(rail->port.context, &event) == 0) {
        handle_event(rail, &event);
        ibv_ack_async_event(&event);
    }
}

adv_result rail_open(struct rail *rail, struct verbs *verbs, unsigned index, struct port *port)
{
    *rail = (struct rail){.verbs = verbs, .index = index, .port = *port};
    port->context = NULL;
    rail->queue_depth = (uint32_t)min_size((size_t)port->limits.max_qp_wr, QUEUE_DEPTH);
    rail->batch = rail->queue_depth / 4;
    rail->domain = ibv_alloc_pd(rail->port.context);
    return rail->domain ? ADV_OK : adapter_refused("allocate a protection domain");
}

static uint32_t shared_receives(const struct rail *rail)
{
    return (uint32_t)min_size(rail->verbs->budget.pools.receives,
                              (size_t)rail->port.limits.max_srq_wr);
}

/* Overrunning a completion queue is fatal, so every request that can be posted has a place. */
static adv_result open_completions(struct rail *rail)
{
    const struct verbs *verbs = rail->verbs;
    const size_t ranks = (size_t)verbs->directory->size;
    const size_t places = (size_t)rail->port.limits.max_cqe;
    const size_t receives = rail->port.limits.max_srq > 0
                                ? shared_receives(rail)
                                : min_size(min_size(ranks * verbs->budget.own_receives, places / 2),
                                           OWN_RECEIVE_PLACES_MAX);
    const size_t sends = min_size(min_size(ranks * rail->queue_depth, SEND_PLACES),
                                  places - min_size(receives, places / 2));

    rail->receive_room = (uint32_t)receives;
    rail->room = (uint32_t)sends;
    rail->batches_left = rail->batch > 1 ? rail->room / 2 / rail->batch : 0;
    rail->wakeups = rail_open_channel(rail);
    if (rail->wakeups)
        rail->completions =
            ibv_create_cq(rail->port.context, (int)(receives + sends), NULL, rail->wakeups, 0);
    return rail->completions ? ADV_OK : adapter_refused("create a completion queue");
}

adv_result rail_start(struct rail *rail)
{
    adv_result result = open_completions(rail);

    if (result == ADV_OK && rail->verbs->card.rail_count > 1)
        result = locked_block_open(&rail->sink, rail->domain, 1, IBV_ACCESS_LOCAL_WRITE);
    if (result != ADV_OK)
        return result;
    set_nonblocking(rail->port.context->async_fd);
    rail->wakeup_source = (struct loop_source){rail->wakeups->fd, wake_rank};
    rail->event_source = (struct loop_source){rail->port.context->async_fd, take_events};
    result = loop_add(rail->verbs->loop, &rail->wakeup_source, EPOLLIN);
    return result == ADV_OK ? loop_add(rail->verbs->loop, &rail->event_source, EPOLLIN) : result;
}

static adv_result open_shared_inbox(struct rail *rail, size_t buffer_bytes)
{
    struct ibv_srq_init_attr shape = {.attr = {.max_wr = shared_receives(rail), .max_sge = 1}};
    const adv_result result =
        inbox_open(&rail->inbox, rail->domain, shape.attr.max_wr, buffer_bytes);

    if (result != ADV_OK)
        return result;
    rail->inbox.shared = ibv_create_srq(rail->domain, &shape);
    return rail->inbox.shared ? inbox_refill(&rail->inbox)
                              : adapter_refused("create a shared receive queue");
}

adv_result rail_equip(struct rail *rail)
{
    const struct pool_sizes *pools = &rail->verbs->budget.pools;
    const size_t buffer_bytes = budget_buffer_bytes(pools);

    if (rail->staging.memory)
        return ADV_OK;
    const adv_result result = locked_block_open(
        &rail->staging, rail->domain, pools->stages * buffer_bytes, IBV_ACCESS_LOCAL_WRITE);
    if (result != ADV_OK)
        return result;
    rail->stages_free = pools->stages;
    for (size_t i = pools->stages; i-- > 0;)
        pool_put(&rail->stages, rail->staging.memory + i * buffer_bytes);
    return rail->port.limits.max_srq > 0 ? open_shared_inbox(rail, buffer_bytes) : ADV_OK;
}

void rail_stop(struct rail *rail)
{
    if (!rail->wakeup_source.ready)
        return;
    loop_remove(rail->verbs->loop, &rail->wakeup_source);
    loop_remove(rail->verbs->loop, &rail->event_source);
}

void rail_close(struct rail *rail)
{
    inbox_close(&rail->inbox);
    locked_block_close(&rail->staging);
    locked_block_close(&rail->sink);
    map_destroy(&rail->lanes);
    if (rail->completions)
        ibv_destroy_cq(rail->completions);
    if (rail->wakeups)
        ibv_destroy_comp_channel(rail->wakeups);
    if (rail->domain)
        ibv_dealloc_pd(rail->domain);
    ibv_close_device(rail->port.context);
}
