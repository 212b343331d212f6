/*
 * The handshake through rdma_cm, which finds the route, service level and partition as the site has
 * configured them. The queue pairs stay ours, with our own timers, and outlive a failed call.
 * When two ranks call each other at once, the lower rank's call stands.
 */
#include "dial.h"

#include <errno.h>
#include <rdma/rdma_cma.h>
#include <sys/epoll.h>

enum { RESOLVE_TIMEOUT_MS = 2000, BACKLOG = 1024 };

/* InfiniBand's reason code for a call to a port where nobody listens. */
enum { REJECTED_NO_LISTENER = 8 };

union socket_address {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
};

static union socket_address socket_address(const struct in6_addr *ip, uint16_t port)
{
    union socket_address address = {
        .v6 = {.sin6_family = AF_INET6, .sin6_port = port, .sin6_addr = *ip}};

    if (IN6_IS_ADDR_V4MAPPED(ip)) {
        address.v4 = (struct sockaddr_in){.sin_family = AF_INET, .sin_port = port};
        memcpy(&address.v4.sin_addr, &ip->s6_addr[12], sizeof address.v4.sin_addr);
    }
    return address;
}

/* An address that several ports share may lead rdma_cm to another one. */
static bool is_on_rail(const struct rdma_cm_id *id, const struct rail *rail)
{
    return id->verbs && id->port_num == rail->port.number &&
           strcmp(ibv_get_device_name(id->verbs->device),
                  ibv_get_device_name(rail->port.context->device)) == 0;
}

adv_result cm_listen(struct rail *rail)
{
    struct verbs *verbs = rail->verbs;
    union socket_address address = socket_address(&rail->port.address.ip, 0);

    if (IN6_IS_ADDR_UNSPECIFIED(&rail->port.address.ip))
        return error_set(ADV_ERR_DEVICE, "it has no IP address");
    if (!verbs->cm_events)
        verbs->cm_events = rdma_create_event_channel();
    if (!verbs->cm_events)
        return error_system("open /dev/infiniband/rdma_cm, which the rdma_ucm module provides");
    if (rdma_create_id(verbs->cm_events, &rail->listener, NULL, RDMA_PS_TCP) != 0 ||
        rdma_bind_addr(rail->listener, &address.any) != 0)
        return error_system("bind to its IP address");
    if (!is_on_rail(rail->listener, rail))
        return error_set(ADV_ERR_DEVICE, "its IP address leads to another port");
    if (rdma_listen(rail->listener, BACKLOG) != 0)
        return error_system("listen on its IP address");
    rail->port.address.cm_port = rdma_get_src_port(rail->listener);
    return ADV_OK;
}

void cm_hang_up(struct lane *lane)
{
    if (lane->dial.call)
        rdma_destroy_id(lane->dial.call);
    lane->dial.call = NULL;
}

/* The lane's timer calls again. A null obstacle is mere silence, or a call that lost the tie. */
static void fail_call(struct lane *lane, const char *obstacle)
{
    lane->dial.obstacle = obstacle;
    cm_hang_up(lane);
}

void cm_dial(struct lane *lane)
{
    const struct verbs *verbs = lane->rail->verbs;
    union socket_address from = socket_address(&lane->rail->port.address.ip, 0);
    union socket_address to = socket_address(&lane->address.ip, lane->address.cm_port);
    uint8_t traffic_class = (uint8_t)verbs->settings->traffic_class;

    if (lane->dial.call)
        return; /* rdma_cm repeats what gets lost, and reports the outcome. */
    lane->dial.is_caller = true;
    if (rdma_create_id(verbs->cm_events, &lane->dial.call, lane, RDMA_PS_TCP) != 0 ||
        (traffic_class && rdma_set_option(lane->dial.call, RDMA_OPTION_ID, RDMA_OPTION_ID_TOS,
                                          &traffic_class, sizeof traffic_class) != 0) ||
        rdma_resolve_addr(lane->dial.call, &from.any, &to.any, RESOLVE_TIMEOUT_MS) != 0)
        fail_call(lane, "rdma_cm cannot start a call");
}

void cm_notice_traffic(const struct lane *lane)
{
    if (lane->dial.call && lane->dial.state == DIAL_UNDER_WAY)
        rdma_notify(lane->dial.call, IBV_EVENT_COMM_EST);
}

static struct rdma_conn_param parameters_of(const struct lane *lane, const struct hello *hello)
{
    return (struct rdma_conn_param){
        .private_data = hello,
        .private_data_len = sizeof *hello,
        .srq = lane->qp->srq != NULL,
        .qp_num = lane->qp->qp_num,
    };
}

static bool join_by_call(struct lane *lane, const struct hello *theirs)
{
    const struct settings *settings = lane->rail->verbs->settings;
    struct ibv_qp_attr port = {.qp_state = IBV_QPS_INIT};
    struct ibv_qp_attr route = {.qp_state = IBV_QPS_RTR};
    int mask;

    if (rdma_init_qp_attr(lane->dial.call, &port, &mask) != 0 ||
        rdma_init_qp_attr(lane->dial.call, &route, &mask) != 0)
        return false;
    if (settings->service_level)
        route.ah_attr.sl = (uint8_t)settings->service_level;
    if (settings->traffic_class)
        route.ah_attr.grh.traffic_class = (uint8_t)settings->traffic_class;
    return dial_join(lane, theirs, route.ah_attr, port.pkey_index, route.path_mtu);
}

static bool wins_tie(const struct lane *lane)
{
    return lane->dial.call && lane->dial.is_caller && lane->dial.state != DIAL_DONE &&
           lane->rail->verbs->directory->rank < lane->connection->link.rank;
}

static void accept_call(struct verbs *verbs, struct rdma_cm_id *call, const struct hello *theirs)
{
    struct lane *lane = dial_answer(verbs, theirs);

    /* A lane that is done keeps a call that still stands; the new one is the tie's loser, late. */
    if (!lane || wins_tie(lane) || (lane->dial.state == DIAL_DONE && lane->dial.call)) {
        rdma_reject(call, NULL, 0);
        rdma_destroy_id(call);
        return;
    }
    cm_hang_up(lane);
    call->context = lane;
    lane->dial.call = call;
    lane->dial.is_caller = false;
    lane->dial.obstacle = NULL;

    const struct hello mine = lane_hello(lane);
    struct rdma_conn_param parameters = parameters_of(lane, &mine);
    if (!is_on_rail(call, lane->rail) || !join_by_call(lane, theirs) ||
        rdma_accept(call, &parameters) != 0)
        fail_call(lane, "rdma_cm cannot accept its call; try ADVERB_CONNECT=direct");
}

static void place_call(struct lane *lane)
{
    const struct hello mine = lane_hello(lane);
    struct rdma_conn_param parameters = parameters_of(lane, &mine);

    lane->dial.obstacle = NULL;
    if (!is_on_rail(lane->dial.call, lane->rail) || rdma_connect(lane->dial.call, &parameters) != 0)
        fail_call(lane, "rdma_cm cannot call from this port; try ADVERB_CONNECT=direct");
}

static void conclude_call(struct lane *lane, const struct hello *theirs)
{
    if (dial_answer(lane->rail->verbs, theirs) == lane && join_by_call(lane, theirs) &&
        rdma_establish(lane->dial.call) == 0)
        dial_finish(lane);
    else
        fail_call(lane, "rdma_cm cannot conclude the call; try ADVERB_CONNECT=direct");
}

static void advance_call(struct lane *lane, const struct rdma_cm_event *event,
                         const struct hello *theirs)
{
    switch (event->event) {
    case RDMA_CM_EVENT_ADDR_RESOLVED:
        if (rdma_resolve_route(lane->dial.call, RESOLVE_TIMEOUT_MS) != 0)
            fail_call(lane, "rdma_cm finds no route there");
        break;
    case RDMA_CM_EVENT_ROUTE_RESOLVED:
        place_call(lane);
        break;
    case RDMA_CM_EVENT_CONNECT_RESPONSE:
        conclude_call(lane, theirs);
        break;
    case RDMA_CM_EVENT_ESTABLISHED:
        dial_finish(lane);
        break;
    case RDMA_CM_EVENT_ADDR_ERROR:
        fail_call(lane, "its address cannot be resolved");
        break;
    case RDMA_CM_EVENT_ROUTE_ERROR:
        /* A subnet administrator that a whole job asks at once is slow, which is no obstacle. */
        fail_call(lane, event->status == -ETIMEDOUT ? NULL : "rdma_cm finds no route there");
        break;
    case RDMA_CM_EVENT_REJECTED:
        fail_call(lane, event->status == REJECTED_NO_LISTENER ? "it does not listen there" : NULL);
        break;
    case RDMA_CM_EVENT_CONNECT_ERROR:
    case RDMA_CM_EVENT_UNREACHABLE:
    case RDMA_CM_EVENT_DISCONNECTED:
    case RDMA_CM_EVENT_DEVICE_REMOVAL:
        fail_call(lane, NULL);
        break;
    default:
        break;
    }
}

static void take_event(struct loop_source *source, uint32_t events)
{
    struct verbs *verbs = container_of(source, struct verbs, cm_source);
    struct rdma_cm_event *lent;
    struct hello hello = {.rank = -1};

    (void)events;
    if (rdma_get_cm_event(verbs->cm_events, &lent) != 0)
        return;
    const struct rdma_cm_event event = *lent;
    if (event.param.conn.private_data && event.param.conn.private_data_len >= sizeof hello)
        memcpy(&hello, event.param.conn.private_data, sizeof hello);
    rdma_ack_cm_event(lent); /* First, or destroying its id would block. */

    if (event.event == RDMA_CM_EVENT_CONNECT_REQUEST)
        accept_call(verbs, event.id, &hello);
    else if (event.id->context)
        advance_call(event.id->context, &event, &hello);
}

adv_result cm_start(struct verbs *verbs)
{
    if (!verbs->cm_events)
        return ADV_OK;
    set_nonblocking(verbs->cm_events->fd);
    verbs->cm_source = (struct loop_source){verbs->cm_events->fd, take_event};
    return loop_add(verbs->loop, &verbs->cm_source, EPOLLIN);
}

void cm_close(struct verbs *verbs)
{
    if (verbs->cm_source.ready)
        loop_remove(verbs->loop, &verbs->cm_source);
    for (unsigned i = 0; i < verbs->card.rail_count; i++)
        if (verbs->rails[i].listener)
            rdma_destroy_id(verbs->rails[i].listener);
    if (verbs->cm_events)
        rdma_destroy_event_channel(verbs->cm_events);
}
