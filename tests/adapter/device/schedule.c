/* Which work request moves when: in the least convenient order that the specification allows. */
#include "adapter_device.h"

void qp_wake(struct qp *qp)
{
    if (!qp->is_busy)
        list_append(&qp->object.context->fabric->busy, &qp->busy_node);
    qp->is_busy = true;
}

void qp_rest(struct qp *qp)
{
    const struct context *context = qp->object.context;

    if (qp->is_busy)
        list_remove(&qp->busy_node);
    qp->is_busy = false;
    if (context->fabric->in_atomic[context->rail] == qp)
        context->fabric->in_atomic[context->rail] = NULL;
}

/* Most steps follow at once. The pauses let a process see a half-done transfer, on a busy
 * CPU too. */
static void maybe_pause(struct fabric *fabric, struct flight *flight)
{
    const size_t draw = random_below(&fabric->random, 1024);
    const uint64_t longest_ns = draw == 0 ? NS_PER_MS : draw < 48 ? 64 * NS_PER_US : 0;

    if (longest_ns && flight->not_before_ns <= fabric->now_ns)
        flight->not_before_ns = fabric->now_ns + random_below(&fabric->random, longest_ns);
}

static struct flight *flight_at(struct qp *qp, uint64_t index)
{
    return &qp->flights[index % FLIGHTS_MAX];
}

static bool may_overtake(const struct work *later, const struct flight *earlier)
{
    if (earlier->phase == DELIVERED)
        return true;
    if (earlier->phase == QUEUED || earlier->phase == FAILED)
        return false;
    if (earlier->work.opcode == IBV_WR_RDMA_READ)
        return (is_send(later) || is_write(later)) && !(later->flags & IBV_SEND_FENCE);
    /* A plain write may be seen before an earlier completion, or before relaxed bytes. */
    return later->opcode == IBV_WR_RDMA_WRITE && (earlier->phase == PLACED || earlier->is_relaxed);
}

static bool may_move(struct qp *qp, uint64_t index)
{
    const struct flight *flight = flight_at(qp, index);

    if (flight->phase >= DELIVERED)
        return index == qp->completed;
    for (uint64_t earlier = qp->completed; flight->phase == QUEUED && earlier < index; earlier++)
        if (!may_overtake(&flight->work, flight_at(qp, earlier)))
            return false;
    return true;
}

static void fetch(struct fabric *fabric, struct qp *qp)
{
    struct queue *queue = qp->object.queue;

    for (; qp->fetched != queue->produced && qp->fetched - qp->completed < FLIGHTS_MAX;
         qp->fetched++) {
        struct flight *flight = flight_at(qp, qp->fetched);
        *flight = (struct flight){.work = *(struct work *)queue_entry(queue, qp->fetched)};
        maybe_pause(fabric, flight);
    }
}

static uint64_t qp_turn(struct fabric *fabric, struct qp *qp)
{
    uint64_t due_ns = UINT64_MAX;

    qp->object.queue->wish = WISH_NOTHING;
    fetch(fabric, qp);
    for (uint64_t index = qp->completed; index < qp->fetched; index++) {
        struct flight *flight = flight_at(qp, index);
        if (!may_move(qp, index))
            continue;
        due_ns = min_size(due_ns, flight->not_before_ns);
        if (flight->not_before_ns > fabric->now_ns)
            continue;
        if (flight->phase < DELIVERED) {
            flight_advance(qp, flight);
            maybe_pause(fabric, flight);
            continue;
        }
        send_complete(qp, flight->status);
        if (flight->phase == FAILED) {
            qp_fail(qp);
            return 0;
        }
    }
    if (due_ns <= fabric->now_ns || qp->fetched - qp->completed == FLIGHTS_MAX)
        return due_ns;
    /* Nothing can move now, and new work could: ask for a doorbell. */
    qp->object.queue->wish = WISH_ANY;
    return qp->fetched == qp->object.queue->produced ? due_ns : 0;
}

uint64_t fabric_turn(struct fabric *fabric)
{
    uint64_t next_ns = UINT64_MAX;

    fabric->now_ns = clock_ns();
    list_for_each (node, &fabric->busy) {
        struct qp *qp = container_of(node, struct qp, busy_node);
        uint64_t due_ns = UINT64_MAX;
        if (qp->attributes.qp_state == IBV_QPS_ERR)
            qp_flush(qp);
        else
            due_ns = qp_turn(fabric, qp);
        if (due_ns == UINT64_MAX)
            qp_rest(qp);
        next_ns = min_size(next_ns, due_ns);
    }
    return next_ns;
}
