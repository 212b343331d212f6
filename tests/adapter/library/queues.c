/* Creating and destroying queues, and the events that name them. */
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "adapter_library.h"

static void object_create(struct object *object, struct context *context, struct command command,
                          int descriptor)
{
    command.slots = &object->slots;
    object->context = context;
    object->id = call(context, command, &descriptor).id;
    object->queue = queue_map(descriptor);
    if (!object->queue)
        violation("no descriptor or address space is left for a queue");
    close(descriptor);
    pthread_mutex_init(&object->lock, NULL);
}

static void object_keep(struct object *object)
{
    struct context *context = object->context;

    pthread_mutex_lock(&context->verbs.mutex);
    list_append(&context->objects, &object->node);
    pthread_mutex_unlock(&context->verbs.mutex);
}

/* Another thread may be about to acknowledge, so only a long wait counts as for ever. */
static void object_destroy(struct object *object)
{
    if (!object->queue || object->users)
        violation("destroyed a queue twice, or one that a QP still uses");
    call(object->context, (struct command){.operation = DESTROY, .id = object->id}, NULL);
    pthread_mutex_lock(&object->lock);
    queue_unmap(object->queue);
    object->queue = NULL;
    pthread_mutex_unlock(&object->lock);
    for (int waited_ms = 0; object->unacknowledged > 0; waited_ms++) {
        if (waited_ms == 1000)
            violation("destroying a queue blocks: an event was not acknowledged");
        usleep(1000);
    }
}

/* False: the event is dropped, as the kernel drops those of a destroyed queue. */
static bool object_take_event(struct object *object)
{
    pthread_mutex_lock(&object->lock);
    const bool alive = object->queue != NULL;
    object->unacknowledged += alive;
    pthread_mutex_unlock(&object->lock);
    return alive;
}

static bool within(uint32_t value, int limit)
{
    return value <= (uint32_t)limit;
}

struct ibv_comp_channel *ibv_create_comp_channel(struct ibv_context *context)
{
    int ends[2];

    if (pipe2(ends, O_CLOEXEC) != 0)
        return NULL;
    struct channel *channel = allocate(sizeof *channel);
    *channel = (struct channel){{.context = context, .fd = ends[0]}, ends[1]};
    return &channel->verbs;
}

int ibv_destroy_comp_channel(struct ibv_comp_channel *verbs)
{
    struct channel *channel = container_of(verbs, struct channel, verbs);

    if (verbs->refcnt)
        violation("destroyed a completion channel that a CQ still uses");
    close(verbs->fd);
    close(channel->events_in);
    free(channel);
    return 0;
}

struct ibv_cq *ibv_create_cq(struct ibv_context *verbs, int entries, void *cq_context,
                             struct ibv_comp_channel *channel, int vector)
{
    struct context *context = context_of(verbs);

    if (entries < 1 || entries > context->description.device.max_cqe || vector != 0 ||
        (channel && channel->context != verbs))
        return refuse(EINVAL);
    struct cq *cq = allocate(sizeof *cq);
    cq->verbs = (struct ibv_cq){
        .context = verbs, .channel = channel, .cq_context = cq_context, .cqe = entries};
    object_create(
        &cq->object, context,
        (struct command){.operation = CREATE_CQ, .number = (uint32_t)entries, .handle = &cq->verbs},
        channel ? container_of(channel, struct channel, verbs)->events_in : -1);
    object_keep(&cq->object);
    if (channel)
        channel->refcnt++;
    return &cq->verbs;
}

int ibv_destroy_cq(struct ibv_cq *cq)
{
    object_destroy(&cq_of(cq)->object);
    if (cq->channel)
        cq->channel->refcnt--;
    return 0;
}

int ibv_get_cq_event(struct ibv_comp_channel *channel, struct ibv_cq **cq, void **cq_context)
{
    struct ibv_async_event event;

    do {
        if (read(channel->fd, &event, sizeof event) != sizeof event)
            return -1;
    } while (!object_take_event(&cq_of(event.element.cq)->object));
    *cq = event.element.cq;
    *cq_context = event.element.cq->cq_context;
    return 0;
}

void ibv_ack_cq_events(struct ibv_cq *cq, unsigned count)
{
    if (atomic_fetch_sub(&cq_of(cq)->object.unacknowledged, (int)count) < (int)count)
        violation("acknowledged more events than were taken");
}

struct ibv_srq *ibv_create_srq(struct ibv_pd *pd, struct ibv_srq_init_attr *shape)
{
    struct context *context = context_of(pd->context);
    const struct ibv_device_attr *device = &context->description.device;

    if (device->max_srq == 0)
        return refuse(EOPNOTSUPP);
    if (shape->attr.max_wr == 0 || !within(shape->attr.max_wr, device->max_srq_wr) ||
        !within(shape->attr.max_sge, device->max_srq_sge))
        return refuse(EINVAL);
    struct srq *srq = allocate(sizeof *srq);
    srq->verbs =
        (struct ibv_srq){.context = pd->context, .srq_context = shape->srq_context, .pd = pd};
    srq->object.element_max = shape->attr.max_sge;
    const struct command command = {
        .operation = CREATE_RECEIVES, .number = shape->attr.max_wr, .handle = &srq->verbs};
    object_create(&srq->object, context, command, -1);
    object_keep(&srq->object);
    pd_of(pd)->users++;
    return &srq->verbs;
}

int ibv_modify_srq(struct ibv_srq *srq, struct ibv_srq_attr *attributes, int mask)
{
    const struct object *object = &srq_of(srq)->object;

    if (mask != IBV_SRQ_LIMIT || attributes->srq_limit > object->queue->capacity)
        return EINVAL;
    const struct command command = {
        .operation = SET_LIMIT, .id = object->id, .number = attributes->srq_limit};
    call(object->context, command, NULL);
    return 0;
}

int ibv_destroy_srq(struct ibv_srq *srq)
{
    object_destroy(&srq_of(srq)->object);
    pd_of(srq->pd)->users--;
    return 0;
}

static bool qp_fits(const struct description *description, const struct ibv_qp_init_attr *shape)
{
    const struct ibv_device_attr *device = &description->device;
    const struct ibv_qp_cap *cap = &shape->cap;

    return within(cap->max_send_wr, device->max_qp_wr) &&
           within(cap->max_send_sge, device->max_sge) &&
           cap->max_inline_data <= description->inline_max &&
           (shape->srq || (within(cap->max_recv_wr, device->max_qp_wr) &&
                           within(cap->max_recv_sge, device->max_sge)));
}

static void qp_count_uses(const struct ibv_qp *qp, int change)
{
    pd_of(qp->pd)->users += change;
    cq_of(qp->send_cq)->object.users += change;
    cq_of(qp->recv_cq)->object.users += change;
    if (qp->srq)
        srq_of(qp->srq)->object.users += change;
}

struct ibv_qp *ibv_create_qp(struct ibv_pd *pd, struct ibv_qp_init_attr *shape)
{
    struct context *context = context_of(pd->context);

    if (shape->qp_type != IBV_QPT_RC && shape->qp_type != IBV_QPT_UD)
        return refuse(EOPNOTSUPP);
    if (!qp_fits(&context->description, shape) || shape->send_cq->context != pd->context ||
        shape->recv_cq->context != pd->context)
        return refuse(EINVAL);

    struct qp *qp = allocate(sizeof *qp);
    qp->shape = *shape;
    qp->object.element_max = shape->cap.max_send_sge;
    qp->receives.element_max = shape->cap.max_recv_sge;
    if (!shape->srq)
        object_create(
            &qp->receives, context,
            (struct command){.operation = CREATE_RECEIVES, .number = shape->cap.max_recv_wr}, -1);
    const struct command command = {
        .operation = CREATE_QP,
        .number = shape->cap.max_send_wr,
        .handle = &qp->verbs,
        .shape = {.pd = pd,
                  .type = shape->qp_type,
                  .send_cq = cq_of(shape->send_cq)->object.id,
                  .receive_cq = cq_of(shape->recv_cq)->object.id,
                  .receives = shape->srq ? srq_of(shape->srq)->object.id : qp->receives.id,
                  .shares_receives = shape->srq != NULL}};
    object_create(&qp->object, context, command, -1);
    object_keep(&qp->object);
    qp->verbs = (struct ibv_qp){.context = pd->context,
                                .qp_context = shape->qp_context,
                                .pd = pd,
                                .send_cq = shape->send_cq,
                                .recv_cq = shape->recv_cq,
                                .srq = shape->srq,
                                .qp_num = qp->object.id,
                                .qp_type = shape->qp_type};
    qp_count_uses(&qp->verbs, 1);
    return &qp->verbs;
}

int ibv_destroy_qp(struct ibv_qp *qp)
{
    object_destroy(&qp_of(qp)->object);
    if (!qp->srq)
        object_destroy(&qp_of(qp)->receives);
    qp_count_uses(qp, -1);
    return 0;
}

static struct object *subject_of(const struct ibv_async_event *event)
{
    if (event->event_type == IBV_EVENT_SRQ_LIMIT_REACHED)
        return &srq_of(event->element.srq)->object;
    return &qp_of(event->element.qp)->object;
}

int ibv_get_async_event(struct ibv_context *context, struct ibv_async_event *event)
{
    do {
        if (read(context->async_fd, event, sizeof *event) != sizeof *event)
            return -1;
    } while (!object_take_event(subject_of(event)));
    return 0;
}

void ibv_ack_async_event(struct ibv_async_event *event)
{
    subject_of(event)->unacknowledged--;
}
