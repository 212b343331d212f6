/* The commands of the library, and the objects that they make. */
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/pidfd.h>
#include <unistd.h>

#include "adapter_device.h"

bool violation(struct context *context, const char *format, ...)
{
    char text[256];
    va_list arguments;

    if (context->violated)
        return false;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    fprintf(stderr, "strict adapter: process %d: %s\n", context->pid, text);
    context->violated = context->fabric->violated = true;
    kill(context->pid, SIGABRT);
    return false;
}

static void *resize(void *array, size_t count, size_t item_bytes)
{
    array = reallocarray(array, count, item_bytes);
    require(array, "allocate memory");
    return array;
}

struct context *context_create(struct fabric *fabric, int socket, pid_t pid)
{
    struct context *context = calloc(1, sizeof *context);

    require(context, "allocate memory");
    context->fabric = fabric;
    context->socket = socket;
    context->events = -1;
    context->pid = pid;
    list_init(&context->objects);
    return context;
}

static unsigned host_of(struct fabric *fabric, pid_t pid)
{
    for (unsigned host = 0; host < fabric->host_count; host++)
        if (fabric->hosts[host] == pid)
            return host;
    fabric->hosts = resize(fabric->hosts, fabric->host_count + 1, sizeof pid);
    fabric->hosts[fabric->host_count] = pid;
    return fabric->host_count++;
}

/* Without io_uring there is no ring, and all memory is found by address. */
static bool share_ring(struct context *context, int theirs, struct io_uring_params shape)
{
    const int process = pidfd_open(context->pid, 0);
    const int ring = pidfd_getfd(process, theirs, 0);

    close(process);
    if (ring < 0)
        return false;
    require(io_uring_queue_mmap(ring, &shape, &context->ring) == 0, "map a ring");
    context->ring.features = shape.features;
    io_uring_register_buffers_sparse(&context->ring, (unsigned)context->description.device.max_mr);
    return true;
}

static void context_open(struct context *context, const struct command *command, int events)
{
    struct fabric *fabric = context->fabric;

    context->rail = command->number;
    context->events = events;
    profile_describe(fabric->profile, host_of(fabric, context->pid), context->rail,
                     &context->description);
    context->has_ring = share_ring(context, (int)command->id, command->ring);
}

static uint32_t region_add(struct context *context, uint32_t slot, struct region region)
{
    region.key = slot + REGIONS_MAX * (1 + (uint32_t)random_below(&context->fabric->random, 65535));
    context->regions[slot] = region;
    context->fabric->counts.registrations++;
    return region.key;
}

/* Returns a descriptor for the library to map. */
static int queue_create(struct object *object, uint32_t capacity, size_t entry_bytes)
{
    const int file = memfd_create("strict-adapter", MFD_CLOEXEC);

    require(ftruncate(file, (off_t)(sizeof(struct queue) + capacity * entry_bytes)) == 0,
            "make a queue");
    object->queue = queue_map(file);
    require(object->queue, "map a queue");
    object->queue->capacity = capacity;
    object->queue->entry_bytes = entry_bytes;
    return file;
}

static void qp_init(struct qp *qp, const struct qp_shape *shape)
{
    struct object *const *objects = qp->object.context->fabric->objects;

    qp->shape = *shape;
    qp->send_cq = objects[shape->send_cq];
    qp->receive_cq = objects[shape->receive_cq];
    qp->receives = objects[shape->receives];
    qp->object.queue->wish = WISH_ANY;
}

static struct object *object_create(struct context *context, const struct command *command,
                                    int events, int *file)
{
    struct fabric *fabric = context->fabric;
    const bool is_qp = command->operation == CREATE_QP;
    struct object *object = calloc(1, is_qp ? sizeof(struct qp) : sizeof(struct object));

    require(object, "allocate memory");
    *object = (struct object){.context = context,
                              .handle = command->handle,
                              .slots = command->slots,
                              .id = fabric->object_count++,
                              .is_qp = is_qp,
                              .events = events};
    fabric->objects = resize(fabric->objects, fabric->object_count, sizeof(struct object *));
    fabric->objects[object->id] = object;
    list_append(&context->objects, &object->node);
    *file = queue_create(object, command->number,
                         command->operation == CREATE_CQ ? sizeof(struct completion)
                                                         : sizeof(struct work));
    if (is_qp)
        qp_init(container_of(object, struct qp, object), &command->shape);
    return object;
}

static void object_destroy(struct object *object)
{
    if (object->is_qp)
        qp_rest(container_of(object, struct qp, object));
    if (object->events >= 0)
        close(object->events);
    object->context->fabric->objects[object->id] = NULL;
    list_remove(&object->node);
    queue_unmap(object->queue);
    free(object);
}

struct qp *qp_find(const struct fabric *fabric, uint32_t number)
{
    struct object *object = number < fabric->object_count ? fabric->objects[number] : NULL;

    return object && object->is_qp ? container_of(object, struct qp, object) : NULL;
}

static void qp_modify(struct qp *qp, const struct ibv_qp_attr *attributes)
{
    if (attributes->qp_state == IBV_QPS_ERR)
        qp_fail(qp);
    else if (qp->attributes.qp_state != IBV_QPS_ERR)
        qp->attributes = *attributes;
}

static void context_destroy(struct context *context)
{
    list_for_each (node, &context->objects)
        object_destroy(container_of(node, struct object, node));
    if (context->has_ring)
        io_uring_queue_exit(&context->ring);
    if (context->events >= 0)
        close(context->events);
    close(context->socket);
    free(context);
}

/* Returns a descriptor to pass with the reply and then close, or -1. */
static int run(struct context *context, const struct command *command, int passed,
               struct reply *reply)
{
    struct fabric *fabric = context->fabric;
    int returned = -1;

    switch (command->operation) {
    case OPEN:
        context_open(context, command, passed);
        reply->description = context->description;
        break;
    case REGISTER:
        reply->id = region_add(context, command->id, command->region);
        break;
    case DEREGISTER:
        context->regions[command->id].pd = NULL;
        break;
    case CREATE_CQ:
    case CREATE_RECEIVES:
    case CREATE_QP:
        reply->id = object_create(context, command, passed, &returned)->id;
        break;
    case SET_LIMIT:
        fabric->objects[command->id]->limit = command->number;
        break;
    case MODIFY_QP:
        qp_modify(qp_find(fabric, command->id), &command->attributes);
        break;
    case QUERY_QP:
        reply->attributes = qp_find(fabric, command->id)->attributes;
        break;
    case DESTROY:
        object_destroy(fabric->objects[command->id]);
        break;
    case DOORBELL:
        qp_wake(qp_find(fabric, command->id));
        break;
    }
    return returned;
}

void context_serve(struct context *context)
{
    struct command command;
    struct reply reply = {0};
    int passed;

    if (!wire_receive(context->socket, &command, sizeof command, &passed)) {
        context_destroy(context);
        return;
    }
    const int returned = run(context, &command, passed, &reply);
    if (command.operation != DOORBELL)
        wire_send(context->socket, &reply, sizeof reply, returned);
    if (returned >= 0)
        close(returned);
}
