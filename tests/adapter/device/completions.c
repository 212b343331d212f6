/* What the device reports: completions and events. */
#include <unistd.h>

#include "adapter_device.h"

/* An event for a process that has gone is lost. */
static void raise_event(int pipe, const struct object *subject, enum ibv_event_type type)
{
    const struct ibv_async_event event = {.element.cq = subject->handle, .event_type = type};

    if (pipe >= 0)
        require(write(pipe, &event, sizeof event) > 0 || errno == EPIPE, "raise an event");
}

static void push(struct object *cq, struct completion completion, bool is_solicited)
{
    struct queue *queue = cq->queue;

    if (queue->produced - queue->consumed == queue->capacity) {
        violation(cq->context, "a CQ of %u entries overran", queue->capacity);
        return;
    }
    *(struct completion *)queue_entry(queue, queue->produced) = completion;
    queue->produced++;
    const unsigned wish = queue->wish;
    if (wish == WISH_ANY || (wish == WISH_SOLICITED && is_solicited)) {
        queue->wish = WISH_NOTHING;
        raise_event(cq->events, cq, 0);
    }
}

/* The fields that the caller does not set are not valid, and hold noise. */
static struct ibv_wc entry_for(const struct qp *qp, uint64_t id, enum ibv_wc_status status)
{
    struct ibv_wc wc;

    pattern_fill(&wc, sizeof wc, random_next(&qp->object.context->fabric->random));
    wc.wr_id = id;
    wc.status = status;
    wc.qp_num = qp->object.id;
    wc.vendor_err = 0;
    return wc;
}

bool receive_take(struct qp *qp)
{
    struct object *receives = qp->receives;
    struct queue *queue = receives->queue;

    if (queue->consumed == queue->produced)
        return false;
    qp->receive = *(struct work *)queue_entry(queue, queue->consumed++);
    qp->has_receive = true;
    if (queue->produced - queue->consumed < receives->limit) {
        receives->limit = 0;
        raise_event(receives->context->events, receives, IBV_EVENT_SRQ_LIMIT_REACHED);
    }
    return true;
}

static void receive_report(struct qp *qp, struct ibv_wc wc, bool is_solicited)
{
    qp->has_receive = false;
    push(qp->receive_cq, (struct completion){wc, qp->receives->slots, 1}, is_solicited);
}

void receive_complete(struct qp *qp, const struct qp *sender, const struct work *work)
{
    struct ibv_wc wc = entry_for(qp, qp->receive.id, IBV_WC_SUCCESS);

    wc.opcode = is_send(work) ? IBV_WC_RECV : IBV_WC_RECV_RDMA_WITH_IMM;
    wc.byte_len = (uint32_t)work->bytes;
    wc.wc_flags = 0;
    if (work->opcode != IBV_WR_SEND) {
        wc.wc_flags |= IBV_WC_WITH_IMM;
        wc.imm_data = work->immediate;
    }
    if (qp->shape.type == IBV_QPT_UD) {
        wc.byte_len += GRH_BYTES;
        wc.wc_flags |= work->path.is_global ? IBV_WC_GRH : 0;
        wc.src_qp = sender->object.id;
        wc.slid = sender->object.context->description.port.lid;
        wc.sl = work->path.sl;
        wc.dlid_path_bits = 0;
    }
    receive_report(qp, wc, work->flags & IBV_SEND_SOLICITED);
}

static enum ibv_wc_opcode opcode_of(const struct work *work)
{
    if (is_atomic(work))
        return work->opcode == IBV_WR_ATOMIC_CMP_AND_SWP ? IBV_WC_COMP_SWAP : IBV_WC_FETCH_ADD;
    return is_send(work) ? IBV_WC_SEND : is_write(work) ? IBV_WC_RDMA_WRITE : IBV_WC_RDMA_READ;
}

void send_complete(struct qp *qp, enum ibv_wc_status status)
{
    const struct work *work = queue_entry(qp->object.queue, qp->completed++);
    const bool failed = status != IBV_WC_SUCCESS;

    if (!failed && !(work->flags & IBV_SEND_SIGNALED))
        return;
    struct ibv_wc wc = entry_for(qp, work->id, status);
    if (!failed) {
        wc.opcode = opcode_of(work);
        wc.wc_flags = 0;
        if (!is_send(work) && !is_write(work))
            wc.byte_len = (uint32_t)work->bytes;
    }
    push(qp->send_cq, (struct completion){wc, qp->object.slots, qp->completed - qp->reported},
         failed);
    qp->reported = qp->completed;
}

void qp_fail(struct qp *qp)
{
    if (qp->attributes.qp_state == IBV_QPS_ERR)
        return;
    qp->attributes.qp_state = IBV_QPS_ERR;
    if (qp->shape.shares_receives)
        raise_event(qp->object.context->events, &qp->object, IBV_EVENT_QP_LAST_WQE_REACHED);
    qp_wake(qp);
}

void qp_flush(struct qp *qp)
{
    const bool owns_receives = !qp->shape.shares_receives;

    qp->object.queue->wish = WISH_ANY;
    while (qp->completed != qp->object.queue->produced)
        send_complete(qp, IBV_WC_WR_FLUSH_ERR);
    if (owns_receives)
        qp->receives->queue->wish = WISH_ANY;
    while (qp->has_receive || (owns_receives && receive_take(qp)))
        receive_report(qp, entry_for(qp, qp->receive.id, IBV_WC_WR_FLUSH_ERR), true);
}
