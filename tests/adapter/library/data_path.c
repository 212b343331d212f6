/* Posting work and polling for its completion. */
#include "adapter_library.h"

/* AddressSanitizer cannot see what the device touches, so it is asked when work is posted. */
__attribute__((weak)) void *__asan_region_is_poisoned(void *memory, size_t bytes);

static struct queue *lock(struct object *object)
{
    pthread_mutex_lock(&object->lock);
    if (!object->queue)
        violation("used a queue that was destroyed, or that the QP does not have");
    return object->queue;
}

static struct work *next_slot(struct object *object, const char *kind)
{
    struct queue *queue = object->queue;
    const uint64_t index = queue->produced;

    if (index - object->slots.freed >= queue->capacity)
        violation("a %s queue of %u slots overflowed: only a polled completion frees slots", kind,
                  queue->capacity);
    return queue_entry(queue, index);
}

static void publish(struct object *object, uint32_t qp_number)
{
    object->queue->produced++;
    if (atomic_exchange(&object->queue->wish, WISH_NOTHING) == WISH_NOTHING)
        return;
    struct command doorbell = {.operation = DOORBELL, .id = qp_number};
    if (!wire_send(object->context->verbs.cmd_fd, &doorbell, sizeof doorbell, -1))
        violation("outlived the adapter");
}

static void set_elements(struct work *work, const struct ibv_sge *elements, int count, uint32_t max)
{
    if ((uint32_t)count > max)
        violation("%d scatter-gather elements exceed the limit of %u", count, max);
    work->element_count = (uint32_t)count;
    for (int i = 0; i < count; i++) {
        if (elements[i].length == 0)
            violation("an element of length zero means 2 GiB on some adapters");
        if (__asan_region_is_poisoned &&
            __asan_region_is_poisoned((void *)(uintptr_t)elements[i].addr, elements[i].length))
            violation("posted memory that is freed or out of bounds");
        work->elements[i] = elements[i];
        work->bytes += elements[i].length;
    }
}

static void set_inline(struct work *work, const struct qp *qp, const struct ibv_send_wr *wr)
{
    char *to = work->data;

    if (work->bytes > qp->shape.cap.max_inline_data)
        violation("%ju inline bytes exceed the QP's limit of %u", (uintmax_t)work->bytes,
                  qp->shape.cap.max_inline_data);
    for (int i = 0; i < wr->num_sge; i++)
        to = mempcpy(to, (const void *)(uintptr_t)wr->sg_list[i].addr, wr->sg_list[i].length);
}

static void set_atomic(struct work *work, const struct description *description,
                       const struct ibv_send_wr *wr)
{
    if (description->device.atomic_cap == IBV_ATOMIC_NONE)
        violation("this device has no atomics");
    if (wr->wr.atomic.remote_addr % 8 || work->bytes != 8 || work->flags & IBV_SEND_INLINE)
        violation("an atomic needs one aligned word, and cannot be inline");
    work->remote_address = wr->wr.atomic.remote_addr;
    work->remote_key = wr->wr.atomic.rkey;
    work->compare_add = wr->wr.atomic.compare_add;
    work->swap = wr->wr.atomic.swap;
}

static void set_datagram(struct work *work, const struct description *description,
                         const struct ibv_send_wr *wr)
{
    if ((wr->opcode != IBV_WR_SEND && wr->opcode != IBV_WR_SEND_WITH_IMM) ||
        work->bytes > 128U << description->port.active_mtu)
        violation("a datagram is a send that fits the MTU");
    work->path = container_of(wr->wr.ud.ah, struct ah, verbs)->path;
    work->remote_qp = wr->wr.ud.remote_qpn;
    work->remote_key = wr->wr.ud.remote_qkey;
}

static void set_target(struct work *work, const struct description *description,
                       const struct ibv_send_wr *wr)
{
    switch (wr->opcode) {
    case IBV_WR_SEND:
    case IBV_WR_SEND_WITH_IMM:
        break;
    case IBV_WR_RDMA_READ:
        if (wr->num_sge > description->device.max_sge_rd || work->flags & IBV_SEND_INLINE)
            violation("a read has more elements than max_sge_rd, or is inline");
        /* fall through */
    case IBV_WR_RDMA_WRITE:
    case IBV_WR_RDMA_WRITE_WITH_IMM:
        work->remote_address = wr->wr.rdma.remote_addr;
        work->remote_key = wr->wr.rdma.rkey;
        break;
    case IBV_WR_ATOMIC_CMP_AND_SWP:
    case IBV_WR_ATOMIC_FETCH_AND_ADD:
        set_atomic(work, description, wr);
        break;
    default:
        violation("this device lacks opcode %d", wr->opcode);
    }
}

static int post_send(struct ibv_qp *verbs, struct ibv_send_wr *wr, struct ibv_send_wr **refused)
{
    struct qp *qp = qp_of(verbs);
    const struct description *description = &qp->object.context->description;

    (void)refused;
    lock(&qp->object);
    if (verbs->state < IBV_QPS_RTS)
        violation("posted a send before the QP was ready to send");
    for (; wr; wr = wr->next) {
        struct work *work = next_slot(&qp->object, "send");
        *work =
            (struct work){.id = wr->wr_id,
                          .opcode = wr->opcode,
                          .flags = wr->send_flags | (qp->shape.sq_sig_all ? IBV_SEND_SIGNALED : 0),
                          .immediate = wr->imm_data};
        set_elements(work, wr->sg_list, wr->num_sge, qp->object.element_max);
        if (work->bytes > description->port.max_msg_sz)
            violation("%ju bytes exceed max_msg_sz", (uintmax_t)work->bytes);
        if (verbs->qp_type == IBV_QPT_UD)
            set_datagram(work, description, wr);
        else
            set_target(work, description, wr);
        if (work->flags & IBV_SEND_INLINE)
            set_inline(work, qp, wr);
        publish(&qp->object, verbs->qp_num);
    }
    pthread_mutex_unlock(&qp->object.lock);
    return 0;
}

static int post_receives(struct object *object, uint32_t qp_number, const struct ibv_recv_wr *wr)
{
    lock(object);
    for (; wr; wr = wr->next) {
        struct work *work = next_slot(object, "receive");
        *work = (struct work){.id = wr->wr_id};
        set_elements(work, wr->sg_list, wr->num_sge, object->element_max);
        publish(object, qp_number);
    }
    pthread_mutex_unlock(&object->lock);
    return 0;
}

static int post_recv(struct ibv_qp *qp, struct ibv_recv_wr *wr, struct ibv_recv_wr **refused)
{
    (void)refused;
    if (qp->state == IBV_QPS_RESET)
        violation("posted a receive before the QP was initialised");
    return post_receives(&qp_of(qp)->receives, qp->qp_num, wr);
}

static int post_srq_recv(struct ibv_srq *srq, struct ibv_recv_wr *wr, struct ibv_recv_wr **refused)
{
    (void)refused;
    return post_receives(&srq_of(srq)->object, 0, wr);
}

static int poll_cq(struct ibv_cq *cq, int capacity, struct ibv_wc *wc)
{
    struct object *object = &cq_of(cq)->object;
    struct queue *queue = lock(object);
    int count = 0;

    for (; count < capacity && queue->consumed != queue->produced; queue->consumed++) {
        const struct completion *completion = queue_entry(queue, queue->consumed);
        completion->slots->freed += completion->count;
        wc[count++] = completion->wc;
    }
    pthread_mutex_unlock(&object->lock);
    return count;
}

static int req_notify_cq(struct ibv_cq *cq, int solicited_only)
{
    struct object *object = &cq_of(cq)->object;
    struct queue *queue = lock(object);
    unsigned nothing = WISH_NOTHING;

    if (solicited_only)
        atomic_compare_exchange_strong(&queue->wish, &nothing, WISH_SOLICITED);
    else
        queue->wish = WISH_ANY;
    pthread_mutex_unlock(&object->lock);
    return 0;
}

const struct ibv_context_ops data_path = {.poll_cq = poll_cq,
                                          .req_notify_cq = req_notify_cq,
                                          .post_srq_recv = post_srq_recv,
                                          .post_send = post_send,
                                          .post_recv = post_recv};
