/*
 * The direct handshake: hellos as unreliable datagrams. It is symmetric, so it does not matter who
 * dials, or whether both do. A side joins on the first hello that it gets, answers any that asks,
 * and repeats its own until it hears that the other side has joined.
 */
#include "dial.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/epoll.h>

enum { GREETER_KEY = 0x41647662 }; /* Any queue key without the top bit. */

/* A hello on its way out, with the address handle that has to outlive it. */
struct outgoing {
    struct ibv_ah *path;
};

struct greeter {
    struct rail *rail;
    struct ibv_comp_channel *channel;
    struct ibv_cq *received, *sent;
    struct ibv_qp *qp;
    struct loop_source source;
    struct locked_block block; /* Greetings: first those to receive, then those to send. */
    uint32_t receive_count, send_count;
    uint64_t posted, completed; /* Sends, which use their greetings in turn. */
    struct outgoing outgoing[];
};

static struct greeting *greeting_at(const struct greeter *greeter, uint64_t index)
{
    return (struct greeting *)greeter->block.memory + index;
}

static int post_receive(const struct greeter *greeter, uint64_t index)
{
    struct ibv_sge buffer = {(uintptr_t)greeting_at(greeter, index), sizeof(struct greeting),
                             greeter->block.region->lkey};
    struct ibv_recv_wr request = {.wr_id = index, .sg_list = &buffer, .num_sge = 1};
    struct ibv_recv_wr *refused;

    return ibv_post_recv(greeter->qp, &request, &refused);
}

/* A failed send stops a datagram queue pair until it is told to go on. */
static void reap_sends(struct greeter *greeter)
{
    struct ibv_wc completion;

    while (ibv_poll_cq(greeter->sent, 1, &completion) > 0) {
        struct outgoing *outgoing = &greeter->outgoing[completion.wr_id];
        struct ibv_qp_attr attributes = {.qp_state = IBV_QPS_RTS};

        ibv_destroy_ah(outgoing->path);
        outgoing->path = NULL;
        greeter->completed++;
        if (completion.status != IBV_WC_SUCCESS)
            ibv_modify_qp(greeter->qp, &attributes, IBV_QP_STATE);
    }
}

/* A hello that finds no room is like one that is lost. */
void greeter_dial(struct lane *lane)
{
    struct greeter *greeter = lane->rail->greeter;
    struct ibv_ah_attr path = rail_path(lane->rail, &lane->address);
    const uint64_t slot = greeter->posted % greeter->send_count;
    struct outgoing *outgoing = &greeter->outgoing[slot];

    reap_sends(greeter);
    if (greeter->posted - greeter->completed == greeter->send_count)
        return;
    outgoing->path = ibv_create_ah(lane->rail->domain, &path);
    lane->dial.obstacle = outgoing->path ? NULL : "its address cannot be resolved";
    if (!outgoing->path)
        return;

    struct hello *hello = &greeting_at(greeter, greeter->receive_count + slot)->hello;
    struct ibv_sge buffer = {(uintptr_t)hello, sizeof *hello, greeter->block.region->lkey};
    struct ibv_send_wr request = {
        .wr_id = slot,
        .sg_list = &buffer,
        .num_sge = 1,
        .opcode = IBV_WR_SEND,
        .send_flags = IBV_SEND_SIGNALED,
        .wr.ud = {outgoing->path, lane->address.greeter_qp, GREETER_KEY},
    };
    struct ibv_send_wr *refused;

    *hello = lane_hello(lane);
    if (ibv_post_send(greeter->qp, &request, &refused) == 0) {
        greeter->posted++;
        return;
    }
    ibv_destroy_ah(outgoing->path);
    outgoing->path = NULL;
    lane->dial.obstacle = "the adapter refuses to send datagrams";
}

static void answer(const struct greeter *greeter, const struct hello *hello)
{
    struct lane *lane = dial_answer(greeter->rail->verbs, hello);

    if (!lane || !dial_join(lane, hello, rail_path(lane->rail, &lane->address),
                            lane->rail->port.pkey_index, IBV_MTU_4096))
        return;
    if (hello->flags & HELLO_JOINED)
        dial_finish(lane);
    if (hello->flags & HELLO_ASKS)
        greeter_dial(lane);
}

static void take_greetings(struct loop_source *source, uint32_t events)
{
    struct greeter *greeter = container_of(source, struct greeter, source);
    struct ibv_wc completion;

    (void)events;
    drain_channel(greeter->channel);
    ibv_req_notify_cq(greeter->received, 0);
    while (ibv_poll_cq(greeter->received, 1, &completion) > 0) {
        if (completion.status == IBV_WC_WR_FLUSH_ERR)
            continue;
        const struct hello hello = greeting_at(greeter, completion.wr_id)->hello;

        post_receive(greeter, completion.wr_id);
        if (completion.status == IBV_WC_SUCCESS && completion.byte_len == sizeof(struct greeting))
            answer(greeter, &hello);
    }
}

static bool create_queues(struct greeter *greeter)
{
    const struct rail *rail = greeter->rail;
    struct ibv_context *context = rail->port.context;

    greeter->channel = rail_open_channel(rail);
    if (!greeter->channel)
        return false;
    greeter->received =
        ibv_create_cq(context, (int)greeter->receive_count, NULL, greeter->channel, 0);
    if (!greeter->received)
        return false;
    greeter->sent = ibv_create_cq(context, (int)greeter->send_count, NULL, NULL, 0);
    if (!greeter->sent)
        return false;

    struct ibv_qp_init_attr shape = {
        .send_cq = greeter->sent,
        .recv_cq = greeter->received,
        .cap = {.max_send_wr = greeter->send_count,
                .max_recv_wr = greeter->receive_count,
                .max_send_sge = 1,
                .max_recv_sge = 1},
        .qp_type = IBV_QPT_UD,
    };
    greeter->qp = ibv_create_qp(rail->domain, &shape);
    return greeter->qp != NULL;
}

/* Returns an errno value. */
static int make_ready(const struct greeter *greeter)
{
    const struct port *port = &greeter->rail->port;
    struct ibv_qp_attr attributes = {.qp_state = IBV_QPS_INIT,
                                     .pkey_index = port->pkey_index,
                                     .port_num = port->number,
                                     .qkey = GREETER_KEY};
    int failure = ibv_modify_qp(greeter->qp, &attributes,
                                IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_QKEY);

    for (uint32_t i = 0; i < greeter->receive_count && !failure; i++)
        failure = post_receive(greeter, i);
    attributes.qp_state = IBV_QPS_RTR;
    if (!failure)
        failure = ibv_modify_qp(greeter->qp, &attributes, IBV_QP_STATE);
    attributes.qp_state = IBV_QPS_RTS;
    if (!failure)
        failure = ibv_modify_qp(greeter->qp, &attributes, IBV_QP_STATE | IBV_QP_SQ_PSN);
    return failure ? failure : ibv_req_notify_cq(greeter->received, 0);
}

adv_result greeter_open(struct rail *rail)
{
    const size_t count =
        min_size(rail->verbs->budget.pools.greetings, (size_t)rail->port.limits.max_qp_wr);
    const size_t sends = max_size(count / 4, 1);
    struct greeter *greeter = must_calloc(1, sizeof *greeter + sends * sizeof(struct outgoing));

    rail->greeter = greeter;
    greeter->rail = rail;
    greeter->send_count = (uint32_t)sends;
    greeter->receive_count = (uint32_t)(count - sends);
    const adv_result result = locked_block_open(
        &greeter->block, rail->domain, count * sizeof(struct greeting), IBV_ACCESS_LOCAL_WRITE);
    if (result != ADV_OK)
        return result;
    if (!create_queues(greeter) || (errno = make_ready(greeter)) != 0)
        return adapter_refused("set up a datagram queue pair");
    rail->port.address.greeter_qp = greeter->qp->qp_num & 0xffffffU;
    return ADV_OK;
}

adv_result greeter_start(struct rail *rail)
{
    struct greeter *greeter = rail->greeter;

    greeter->source = (struct loop_source){greeter->channel->fd, take_greetings};
    return loop_add(rail->verbs->loop, &greeter->source, EPOLLIN);
}

void greeter_close(struct rail *rail)
{
    struct greeter *greeter = rail->greeter;

    if (!greeter)
        return;
    if (greeter->source.ready)
        loop_remove(rail->verbs->loop, &greeter->source);
    if (greeter->qp)
        ibv_destroy_qp(greeter->qp);
    for (uint32_t i = 0; i < greeter->send_count; i++)
        if (greeter->outgoing[i].path)
            ibv_destroy_ah(greeter->outgoing[i].path);
    if (greeter->sent)
        ibv_destroy_cq(greeter->sent);
    if (greeter->received)
        ibv_destroy_cq(greeter->received);
    if (greeter->channel)
        ibv_destroy_comp_channel(greeter->channel);
    locked_block_close(&greeter->block);
    free(greeter);
}
