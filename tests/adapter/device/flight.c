/* The life of one work request: checked, moved piece by piece, and reported to the receiver. */
#include "adapter_device.h"

enum { PSN_MASK = 0xffffff, RNR_FOR_EVER = 7, MTU_MAX = 4096 };

static bool takes_receive(const struct work *work)
{
    return is_send(work) || work->opcode == IBV_WR_RDMA_WRITE_WITH_IMM;
}

static void fail(const struct qp *qp, struct flight *flight, enum ibv_wc_status status,
                 uint64_t delay_ns)
{
    flight->phase = FAILED;
    flight->status = status;
    flight->not_before_ns = qp->object.context->fabric->now_ns + delay_ns;
}

static bool leads_to(const struct context *from, const struct ibv_ah_attr *path,
                     const struct context *to)
{
    const struct description *target = &to->description;
    const union ibv_gid *gid = &target->gids[target->routable_gid].gid;

    return from->rail == to->rail && (!target->port.lid || path->dlid == target->port.lid) &&
           (!path->is_global || memcmp(&path->grh.dgid, gid, sizeof *gid) == 0);
}

static bool check_connection(const struct qp *qp, const struct qp *peer, const struct work *work)
{
    struct context *context = qp->object.context;
    const struct ibv_qp_attr *ours = &qp->attributes;
    const struct ibv_qp_attr *theirs = &peer->attributes;

    if (!leads_to(context, &ours->ah_attr, peer->object.context))
        return violation(context, "a QP's path does not lead to its peer");
    if (theirs->qp_state < IBV_QPS_RTR)
        return violation(context, "sent before the peer was ready to receive");
    if (theirs->dest_qp_num != qp->object.id ||
        !leads_to(peer->object.context, &theirs->ah_attr, context))
        return violation(context, "the peer is connected to another QP");
    if ((ours->sq_psn ^ theirs->rq_psn) & PSN_MASK)
        return violation(context, "the two ends disagree on the first packet number");
    if (ours->path_mtu != theirs->path_mtu)
        return violation(context, "the two ends disagree on the path MTU");
    if (!is_send(work) && !is_write(work) &&
        (ours->max_rd_atomic == 0 || ours->max_rd_atomic > theirs->max_dest_rd_atomic))
        return violation(context, "max_rd_atomic is %u, and the peer's max_dest_rd_atomic %u",
                         ours->max_rd_atomic, theirs->max_dest_rd_atomic);
    return true;
}

static uint64_t common_divisor(uint64_t a, uint64_t b)
{
    while (b) {
        const uint64_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

/* Pieces end at aligned words of the destination: nothing larger than those lands as a whole. */
static void plan_pieces(struct flight *flight, uint64_t destination, uint64_t *random)
{
    flight->skew = destination % 8;
    const uint64_t span = flight->skew + flight->work.bytes;
    const uint64_t wanted = 1 + random_below(random, random_below(random, 8) ? 4 : 32);

    flight->piece_bytes = min_size(round_up(span / wanted + 1, 8), PIECE_MAX);
    flight->left = flight->pieces = (span + flight->piece_bytes - 1) / flight->piece_bytes;
    flight->next = random_below(random, flight->pieces);
    flight->stride = 1 + random_below(random, flight->pieces);
    while (common_divisor(flight->stride, flight->pieces) != 1)
        flight->stride++;
}

/* False: the receiver is not ready, and the flight waits or has failed. */
static bool claim_receive(const struct qp *qp, struct qp *peer, struct flight *flight)
{
    if (receive_take(peer))
        return true;
    if (qp->attributes.rnr_retry != RNR_FOR_EVER && flight->refusals++ >= qp->attributes.rnr_retry)
        fail(qp, flight, IBV_WC_RNR_RETRY_EXC_ERR, 0);
    else
        flight->not_before_ns = qp->object.context->fabric->now_ns + 500 * NS_PER_US;
    return false;
}

static bool fits_receive(const struct qp *qp, const struct qp *peer, uint64_t bytes)
{
    return bytes <= peer->receive.bytes ||
           violation(qp->object.context, "sent %ju bytes to a receive of %ju", (uintmax_t)bytes,
                     (uintmax_t)peer->receive.bytes);
}

static bool start(const struct qp *qp, struct qp *peer, struct flight *flight)
{
    struct fabric *fabric = qp->object.context->fabric;
    const struct work *work = &flight->work;
    uint64_t destination = work->remote_address;

    if (!check_connection(qp, peer, work))
        return false;
    if (takes_receive(work) && !claim_receive(qp, peer, flight))
        return true;
    if (is_send(work)) {
        fabric->counts.sends++;
        destination = peer->receive.elements[0].addr;
        if (!fits_receive(qp, peer, work->bytes))
            return false;
    } else if (is_write(work)) {
        const struct region *target =
            &peer->object.context->regions[work->remote_key % REGIONS_MAX];
        fabric->counts.writes++;
        flight->is_relaxed = target->access & IBV_ACCESS_RELAXED_ORDERING;
    } else {
        fabric->counts.reads++;
        destination = work->elements[0].addr;
    }
    flight->phase = work->bytes ? PLACING : PLACED;
    if (work->bytes)
        plan_pieces(flight, destination, &fabric->random);
    return true;
}

/* The source is read only now, long after it was posted. */
static bool place_piece(const struct qp *qp, const struct qp *peer, struct flight *flight)
{
    const struct work *work = &flight->work;
    const uint64_t edge = flight->next * flight->piece_bytes;
    const uint64_t offset = max_size(edge, flight->skew) - flight->skew;
    const size_t bytes = min_size(edge + flight->piece_bytes - flight->skew, work->bytes) - offset;
    char piece[PIECE_MAX];

    flight->next = (flight->next + flight->stride) % flight->pieces;
    if (--flight->left == 0)
        flight->phase = PLACED;
    if (work->opcode == IBV_WR_RDMA_READ)
        return dma_remote(qp, peer, work, offset, piece, bytes, LOAD) &&
               dma_local(qp, work, offset, piece, bytes, STORE);
    return dma_local(qp, work, offset, piece, bytes, LOAD) &&
           (is_send(work) ? dma_local(peer, &peer->receive, offset, piece, bytes, STORE)
                          : dma_remote(qp, peer, work, offset, piece, bytes, STORE));
}

/* The read and the write are apart in time: only the rail's other atomics keep out between. */
static bool start_atomic(const struct qp *qp, const struct qp *peer, struct flight *flight)
{
    struct context *context = qp->object.context;
    const struct qp **holder = &context->fabric->in_atomic[context->rail];

    if (*holder) {
        flight->not_before_ns = context->fabric->now_ns + 20 * NS_PER_US;
        return true;
    }
    *holder = qp;
    context->fabric->counts.atomics++;
    flight->phase = PLACING;
    return check_connection(qp, peer, &flight->work) &&
           dma_remote(qp, peer, &flight->work, 0, &flight->old_word, 8, LOAD);
}

static bool finish_atomic(const struct qp *qp, const struct qp *peer, struct flight *flight)
{
    const struct context *context = qp->object.context;
    const struct work *work = &flight->work;
    uint64_t word = flight->old_word;

    if (work->opcode == IBV_WR_ATOMIC_FETCH_AND_ADD)
        word += work->compare_add;
    else if (word == work->compare_add)
        word = work->swap;
    context->fabric->in_atomic[context->rail] = NULL;
    flight->phase = PLACED;
    return dma_remote(qp, peer, work, 0, &word, 8, STORE) &&
           dma_local(qp, work, 0, &flight->old_word, 8, STORE);
}

/* A datagram that cannot be delivered is dropped without a word. */
static bool send_datagram(const struct qp *qp, struct flight *flight)
{
    struct context *context = qp->object.context;
    struct fabric *fabric = context->fabric;
    const struct work *work = &flight->work;
    struct qp *peer = qp_find(fabric, work->remote_qp);
    struct {
        struct ibv_grh header;
        char payload[MTU_MAX];
    } packet = {
        .header = {.sgid = context->description.gids[work->path.grh.sgid_index % GID_COUNT].gid,
                   .dgid = work->path.grh.dgid}};

    fabric->counts.datagrams++;
    flight->phase = DELIVERED;
    if (!dma_local(qp, work, 0, packet.payload, work->bytes, LOAD))
        return false;
    if (!peer || peer->attributes.qp_state < IBV_QPS_RTR || peer->attributes.qp_state > IBV_QPS_RTS)
        return true;
    if (peer->shape.type != IBV_QPT_UD || !leads_to(context, &work->path, peer->object.context))
        return violation(context, "a datagram's path does not lead to its QP");
    if (work->remote_key != peer->attributes.qkey ||
        work->bytes > 128U << peer->object.context->description.port.active_mtu ||
        (fabric->profile->drops_datagrams && random_below(&fabric->random, 8) == 0) ||
        !receive_take(peer))
        return true;
    /* On RoCE the space holds an IP header, which portable code cannot read. */
    if (!work->path.is_global || !fabric->profile->infiniband)
        pattern_fill(&packet.header, GRH_BYTES, fabric->random);
    if (!fits_receive(qp, peer, GRH_BYTES + work->bytes) ||
        !dma_local(peer, &peer->receive, 0, &packet, GRH_BYTES + work->bytes, STORE))
        return false;
    receive_complete(peer, qp, work);
    return true;
}

static uint64_t retry_span_ns(const struct ibv_qp_attr *attributes)
{
    return min_size((UINT64_C(4096) << attributes->timeout) * (attributes->retry_cnt + 1U),
                    NS_PER_S);
}

/* False after a violation. */
static bool step(const struct qp *qp, struct flight *flight)
{
    const struct work *work = &flight->work;
    struct qp *peer = qp_find(qp->object.context->fabric, qp->attributes.dest_qp_num);

    if (qp->shape.type == IBV_QPT_UD)
        return send_datagram(qp, flight);
    if (!peer || peer->attributes.qp_state == IBV_QPS_ERR) {
        fail(qp, flight, IBV_WC_RETRY_EXC_ERR, retry_span_ns(&qp->attributes));
        return true;
    }
    if (flight->phase == QUEUED)
        return is_atomic(work) ? start_atomic(qp, peer, flight) : start(qp, peer, flight);
    if (flight->phase == PLACING)
        return is_atomic(work) ? finish_atomic(qp, peer, flight) : place_piece(qp, peer, flight);
    if (takes_receive(work))
        receive_complete(peer, qp, work);
    flight->phase = DELIVERED;
    return true;
}

void flight_advance(struct qp *qp, struct flight *flight)
{
    /* The culprit is being aborted. The delay keeps its own report from hiding the cause. */
    if (!step(qp, flight))
        fail(qp, flight, IBV_WC_GENERAL_ERR, NS_PER_S);
}
