#include "connection.h"
#include "errors.h"

#include <errno.h>

enum {
    ACK_TIMEOUT = 18,    /* 4.096 us << 18: about a second. */
    RETRIES = 6,         /* Soft-RoCE takes 7 to mean for ever. */
    BUSY_RETRIES = 7,    /* For ever: a peer without receive buffers is merely computing. */
    BUSY_DELAY = 12,     /* 0.64 ms */
    PSN_MASK = 0xffffff, /* Packet sequence numbers have 24 bits. */
};

static struct verbs *verbs_of_lane(const struct lane *lane)
{
    return lane->rail->verbs;
}

static bool has_own_inbox(const struct lane *lane)
{
    return lane->index == 0 && !lane->rail->inbox.shared;
}

/* The inline limit cannot be queried, only asked for. */
static adv_result create_queue_pair(struct lane *lane)
{
    static const uint32_t inline_limits[] = {INLINE_MAX, 128, 96, 64, 48, 0};
    const struct rail *rail = lane->rail;
    struct ibv_srq *shared = lane->index == 0 ? rail->inbox.shared : NULL;

    for (size_t i = 0; i < count_of(inline_limits); i++) {
        struct ibv_qp_init_attr shape = {
            .qp_context = lane,
            .send_cq = rail->completions,
            .recv_cq = rail->completions,
            .srq = shared,
            .cap = {.max_send_wr = rail->queue_depth,
                    .max_recv_wr = shared ? 0 : rail->verbs->budget.own_receives,
                    .max_send_sge = 1,
                    .max_recv_sge = !shared,
                    .max_inline_data = inline_limits[i]},
            .qp_type = IBV_QPT_RC,
        };
        lane->qp = ibv_create_qp(rail->domain, &shape);
        if (lane->qp) {
            lane->inline_max = (uint32_t)min_size(shape.cap.max_inline_data, INLINE_MAX);
            return ADV_OK;
        }
    }
    return adapter_refused("create a queue pair");
}

static adv_result open_own_inbox(struct lane *lane)
{
    struct rail *rail = lane->rail;
    const struct budget *budget = &rail->verbs->budget;

    if (rail->receive_room < budget->own_receives)
        return error_set(ADV_ERR_DEVICE,
                         "%s has no shared receive queue, and its completion queue is too small "
                         "for more peers",
                         rail->port.report.name);
    rail->receive_room -= budget->own_receives;
    const adv_result result = inbox_open(&lane->inbox, rail->domain, budget->own_receives,
                                         budget_buffer_bytes(&budget->pools));
    lane->inbox.own = lane->qp;
    return result;
}

adv_result lane_open(struct lane *lane)
{
    adv_result result = lane->index == 0 ? rail_equip(lane->rail) : ADV_OK;

    if (result == ADV_OK)
        result = create_queue_pair(lane);
    return result == ADV_OK && has_own_inbox(lane) ? open_own_inbox(lane) : result;
}

/* Differs between jobs, so that stray packets of an earlier one do not fit. */
static uint32_t first_psn(const struct lane *lane)
{
    const uint32_t number = lane->qp->qp_num;

    return hash_bytes(verbs_of_lane(lane)->directory->job_id, &number, sizeof number) & PSN_MASK;
}

struct hello lane_hello(const struct lane *lane)
{
    const struct directory *directory = verbs_of_lane(lane)->directory;
    struct hello hello = {
        .rank = directory->rank,
        .qp_number = lane->qp->qp_num,
        .first_psn = first_psn(lane),
        .lane = lane->index,
        .flags = (uint8_t)((lane->dial.is_joined ? HELLO_JOINED : 0) |
                           (lane->dial.state == DIAL_DONE ? 0 : HELLO_ASKS)),
    };

    memcpy(hello.token, directory->secret, sizeof hello.token);
    memcpy(hello.host_name, directory->host_name,
           strnlen(directory->host_name, sizeof hello.host_name));
    return hello;
}

static adv_result move_to(struct lane *lane, struct ibv_qp_attr *attributes,
                          enum ibv_qp_state state, int mask)
{
    attributes->qp_state = state;
    errno = ibv_modify_qp(lane->qp, attributes, IBV_QP_STATE | mask);
    return errno ? error_system("connect a queue pair") : ADV_OK;
}

adv_result lane_join(struct lane *lane, const struct hello *theirs, struct ibv_ah_attr path,
                     uint16_t pkey_index, enum ibv_mtu path_mtu)
{
    const struct rail_address *mine = &lane->rail->port.address;
    const uint8_t reads = (uint8_t)min_size(mine->reads_max, lane->address.reads_max);
    struct ibv_qp_attr attributes = {
        .pkey_index = pkey_index,
        .port_num = lane->rail->port.number,
        .qp_access_flags = (unsigned)verbs_of_lane(lane)->registry.remote_access,
        .ah_attr = path,
        .path_mtu = (enum ibv_mtu)min_size(path_mtu, min_size(mine->mtu, lane->address.mtu)),
        .dest_qp_num = theirs->qp_number,
        .rq_psn = theirs->first_psn,
        .max_dest_rd_atomic = reads,
        .min_rnr_timer = BUSY_DELAY,
        .sq_psn = first_psn(lane),
        .max_rd_atomic = reads,
        .timeout = ACK_TIMEOUT,
        .retry_cnt = RETRIES,
        .rnr_retry = BUSY_RETRIES,
    };
    adv_result result = move_to(lane, &attributes, IBV_QPS_INIT,
                                IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS);

    if (result == ADV_OK && lane->inbox.spare)
        result = inbox_refill(&lane->inbox);
    if (result == ADV_OK)
        result = move_to(lane, &attributes, IBV_QPS_RTR,
                         IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN |
                             IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER);
    if (result == ADV_OK)
        result = move_to(lane, &attributes, IBV_QPS_RTS,
                         IBV_QP_SQ_PSN | IBV_QP_MAX_QP_RD_ATOMIC | IBV_QP_TIMEOUT |
                             IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY);
    return result;
}

void lane_quiesce(struct lane *lane)
{
    struct ibv_qp_attr attributes = {.qp_state = IBV_QPS_ERR};
    struct ibv_wc ignored;

    if (lane->qp && ibv_modify_qp(lane->qp, &attributes, IBV_QP_STATE) == 0)
        while (ibv_poll_cq(lane->rail->completions, 1, &ignored) > 0)
            continue;
}

void lane_close(struct lane *lane)
{
    if (lane->qp)
        ibv_destroy_qp(lane->qp);
    lane->qp = NULL;
    inbox_close(&lane->inbox);
}

void lane_fail(const struct lane *lane, const char *cause)
{
    const struct rail *rail = lane->rail;
    const bool is_down = atomic_load_explicit(&rail->down_since_ns, memory_order_relaxed) != 0;

    loop_lock(rail->verbs->loop);
    verbs_fail(rail->verbs, "lost the connection to rank %d on %s (%s) through %s%s: %s",
               lane->connection->link.rank, lane->connection->host_name,
               rail_address_text(&lane->address).text, rail->port.report.name,
               is_down ? ", which is down" : "", cause);
    loop_unlock(rail->verbs->loop);
}

void lane_post_failed(const struct lane *lane, int failure)
{
    /* A queue pair that has failed may refuse requests; its completions tell why. */
    rail_reap(lane->rail);
    errno = failure;
    error_format_errno("post a request");
    lane_fail(lane, error_text());
}

static bool has_places(const struct lane *lane, uint32_t requests)
{
    return lane->batch_left >= requests || (lane->room >= requests && lane->rail->room >= requests);
}

bool lane_has_room(struct lane *lane, uint32_t requests)
{
    if (likely(has_places(lane, requests)))
        return true;
    if (lane->is_usable)
        rail_reap(lane->rail);
    if (has_places(lane, requests))
        return true;
    verbs_of_lane(lane)->counters.retries[!lane->is_usable        ? RETRY_CONNECTING
                                          : lane->room < requests ? RETRY_SEND_QUEUE
                                                                  : RETRY_COMPLETION_QUEUE]++;
    return false;
}

/* A peer that computes holds on to what was staged for it. So that it cannot starve the others,
 * the last quarter of the buffers goes only to lanes that have none. */
static bool may_stage(const struct lane *lane)
{
    const uint32_t reserve = verbs_of_lane(lane)->budget.pools.stages / 4;

    return lane->rail->stages_free > (lane->stages_held ? reserve : 0);
}

char *lane_take_stage(struct lane *lane)
{
    if (!may_stage(lane))
        rail_reap(lane->rail);
    if (!may_stage(lane)) {
        verbs_of_lane(lane)->counters.retries[RETRY_STAGING]++;
        return NULL;
    }
    lane->stages_held++;
    lane->rail->stages_free--;
    return pool_get(&lane->rail->stages);
}

void lane_open_batch(struct lane *lane)
{
    struct rail *rail = lane->rail;

    if (lane->room < rail->batch)
        rail_reap(rail);
    if (!rail->batches_left || lane->room < rail->batch || rail->room < rail->batch)
        return;
    rail->batches_left--;
    rail->room -= rail->batch;
    lane->room -= rail->batch;
    lane->batch_left = rail->batch;
    list_append(&rail->verbs->batches, &lane->batch_node);
}

/* Takes a signalled request's place, and returns how many its completion will free. */
static uint32_t take_place(struct lane *lane)
{
    struct rail *rail = lane->rail;
    const uint32_t unsignalled = lane->batch_left ? rail->batch - lane->batch_left : 0;

    if (lane->batch_left) {
        list_remove(&lane->batch_node);
        rail->batches_left++;
    }
    rail->room += lane->batch_left - 1;
    lane->room += lane->batch_left - 1;
    lane->batch_left = 0;
    return unsignalled + 1;
}

/* Only a request that holds nothing, and whose completion nobody awaits, can go without. */
static bool needs_signal(const struct lane *lane, const struct work *work)
{
    return lane->batch_left <= 1 || work->stage || work->transfer ||
           work->purpose == PURPOSE_FLUSH || work->purpose == PURPOSE_PROBE;
}

void lane_post(struct lane *lane, struct ibv_send_wr *request, struct work work)
{
    struct verbs *verbs = verbs_of_lane(lane);
    const uint32_t bytes = request->num_sge ? request->sg_list->length : 0;
    struct ibv_send_wr *refused;

    if (needs_signal(lane, &work)) {
        struct work *posted = pool_get(&verbs->works);

        work.lane = lane;
        work.places = take_place(lane);
        *posted = work;
        request->wr_id = (uintptr_t)posted;
        request->send_flags |= IBV_SEND_SIGNALED;
        verbs->working += work.purpose != PURPOSE_PROBE;
        lane->rail->working++;
    } else {
        lane->batch_left--;
        verbs->counters.unsignalled++;
    }
    const int failure = ibv_post_send(lane->qp, request, &refused);

    verbs->counters.requests[work.purpose]++;
    verbs->counters.bytes[work.purpose] += bytes;
    verbs->counters.rail_bytes[lane->rail->index] += bytes;
    if (unlikely(failure))
        lane_post_failed(lane, failure);
}

void lane_flush(struct lane *lane, enum purpose purpose)
{
    struct ibv_send_wr request = {.opcode = IBV_WR_RDMA_WRITE};

    lane_post(lane, &request, (struct work){.purpose = purpose});
}

void lane_retire(struct work *work)
{
    struct lane *lane = work->lane;
    struct rail *rail = lane->rail;

    lane->room += work->places;
    rail->room += work->places;
    rail->working--;
    rail->verbs->working -= work->purpose != PURPOSE_PROBE;
    if (work->stage) {
        pool_put(&rail->stages, work->stage);
        rail->stages_free++;
        lane->stages_held--;
    }
    pool_put(&rail->verbs->works, work);
}
