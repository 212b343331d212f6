/* The buffer that a program attaches only sets how much may be pending; its pages are never
 * touched. The copies come from the heap, so no send fails for fragmentation. */
#include "send_buffer.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

struct send_buffer {
    void *address; /* May be MPI_BUFFER_AUTOMATIC. */
    size_t bytes, used;
    bool attached;
    struct list
        queue; /* Copies and flushes, oldest first. A flush is done when it is the oldest. */
};

/* A copy, or a flush if comm is null. A flush uses only the message's request. */
struct entry {
    struct message message;
    struct list node, among_all;
    struct send_buffer *buffer;
    struct comm *comm;
    size_t charge;
    char bytes[];
};

static struct send_buffer *process_buffer;
static struct list all_copies = {&all_copies, &all_copies};

static struct entry *oldest(const struct send_buffer *buffer)
{
    return container_of(buffer->queue.next, struct entry, node);
}

static void copy_sent(adv_request *request)
{
    struct entry *copy = container_of(request, struct entry, message.request);
    struct send_buffer *buffer = copy->buffer;

    buffer->used -= copy->charge;
    list_remove(&copy->node);
    list_remove(&copy->among_all);
    while (!list_is_empty(&buffer->queue) && !oldest(buffer)->comm) {
        struct entry *flush = oldest(buffer);
        list_remove(&flush->node);
        request_complete(&flush->message.request);
    }
    comm_release(copy->comm);
    free(copy);
}

static bool is_attached(const struct send_buffer *buffer)
{
    return buffer && buffer->attached;
}

static int make_room(const struct send_buffer *buffer, size_t charge)
{
    if (!is_attached(buffer))
        return refuse(MPI_ERR_BUFFER, "no buffer is attached; call MPI_Buffer_attach first");
    if (buffer->address == MPI_BUFFER_AUTOMATIC)
        return MPI_SUCCESS;
    while (charge > buffer->bytes - buffer->used)
        if (!engine_progress(process_engine()))
            return refuse(MPI_ERR_BUFFER,
                          "the message needs %zu bytes with MPI_BSEND_OVERHEAD, but %zu of the "
                          "buffer's %zu are free; attach a larger one, or MPI_BUFFER_AUTOMATIC",
                          charge, buffer->bytes - buffer->used, buffer->bytes);
    return MPI_SUCCESS;
}

int send_buffered(const struct posting *send)
{
    struct send_buffer *buffer =
        is_attached(send->comm->send_buffer) ? send->comm->send_buffer : process_buffer;
    const size_t bytes = send->data.bytes;
    const int error = make_room(buffer, bytes + MPI_BSEND_OVERHEAD);

    if (error || posting_try_send(send))
        return error;
    struct entry *copy = malloc(sizeof *copy + bytes);
    if (!copy)
        return refuse(MPI_ERR_BUFFER, "cannot allocate %zu bytes for a copy of the message", bytes);
    *copy =
        (struct entry){.buffer = buffer, .comm = send->comm, .charge = bytes + MPI_BSEND_OVERHEAD};
    cursor_pack(&send->data, 0, copy->bytes, bytes);
    comm_retain(copy->comm);
    buffer->used += copy->charge;
    list_append(&buffer->queue, &copy->node);
    list_append(&all_copies, &copy->among_all);

    const struct cursor data = cursor_of_bytes(copy->bytes, bytes);
    message_init(&copy->message, process_engine());
    copy->message.request.on_done = copy_sent;
    message_start_send(&copy->message, send->job_rank, send->envelope, &data, 0);
    return MPI_SUCCESS;
}

void send_buffer_free(struct send_buffer *buffer)
{
    free(buffer);
}

void send_buffers_close(void)
{
    list_for_each (node, &all_copies)
        copy_sent(&container_of(node, struct entry, among_all)->message.request);
    free(process_buffer);
    process_buffer = NULL;
}

static void describe_flush(const void *subject, char *text, size_t capacity)
{
    const struct entry *flush = subject;
    const adv_request *send = &oldest(flush->buffer)->message.request;

    send->ops->describe(send, text, capacity);
}

static void destroy_flush(adv_request *request)
{
    free(container_of(request, struct entry, message.request));
}

static const struct request_ops flush_ops = {.describe = describe_flush, .destroy = destroy_flush};

/* Null if there is nothing to wait for. */
static adv_request *flush_start(struct send_buffer *buffer)
{
    if (!buffer || list_is_empty(&buffer->queue))
        return NULL;
    struct entry *flush = must_alloc(sizeof *flush);
    *flush = (struct entry){.message.request = {.ops = &flush_ops, .engine = process_engine()},
                            .buffer = buffer};
    list_append(&buffer->queue, &flush->node);
    return &flush->message.request;
}

static void flush_now(struct send_buffer *buffer)
{
    adv_request *request = flush_start(buffer);

    if (request) {
        request_wait(request);
        destroy_flush(request);
    }
}

/* Where the buffer of a communicator is kept, or that of the process if handle is null. */
static int slot_of(const MPI_Comm *handle, struct send_buffer ***slot)
{
    struct comm *comm = NULL;
    const int error = handle ? comm_get(*handle, &comm) : check_running();

    *slot = comm ? &comm->send_buffer : &process_buffer;
    return error;
}

static int attach_to(struct send_buffer **slot, void *address, size_t bytes)
{
    if (is_attached(*slot))
        return refuse(MPI_ERR_BUFFER, "a buffer is attached already; detach it first");
    if (!*slot) {
        *slot = must_calloc(1, sizeof **slot);
        list_init(&(*slot)->queue);
    }
    (*slot)->address = address;
    (*slot)->bytes = bytes;
    (*slot)->attached = true;
    return MPI_SUCCESS;
}

static int raise_for(const MPI_Comm *handle, const char *call, int error)
{
    return comm_return(handle ? *handle : MPI_COMM_NULL, call, error);
}

static int attach(const char *call, const MPI_Comm *handle, void *address, MPI_Count size)
{
    struct send_buffer **slot;

    if (address == MPI_BUFFER_AUTOMATIC)
        size = 0;
    int error = UNTIL_ERROR(slot_of(handle, &slot), check_array(address, size, "buffer"));
    if (!error) {
        engine_enter(process_engine(), call);
        error = attach_to(slot, address, (size_t)size);
        engine_leave(process_engine());
    }
    return raise_for(handle, call, error);
}

/* Either size or large_size is given. With no buffer attached it gives null and 0, as programs that
 * save and restore their caller's buffer expect. */
static int detach(const char *call, const MPI_Comm *handle, void **address, int *size,
                  MPI_Count *large_size)
{
    struct send_buffer **slot;
    const int error = UNTIL_ERROR(slot_of(handle, &slot), check_pointer(address, "buffer_addr"),
                                  check_pointer(size ? (void *)size : large_size, "size"));

    if (error)
        return raise_for(handle, call, error);
    engine_enter(process_engine(), call);
    flush_now(*slot);
    const size_t bytes = is_attached(*slot) ? (*slot)->bytes : 0;
    *address = is_attached(*slot) ? (*slot)->address : NULL;
    if (*slot)
        (*slot)->attached = false;
    engine_leave(process_engine());
    if (size)
        *size = bytes > INT_MAX ? MPI_UNDEFINED : (int)bytes;
    else
        *large_size = (MPI_Count)bytes;
    return MPI_SUCCESS;
}

static int flush_later(const char *call, const MPI_Comm *handle, MPI_Request *request)
{
    struct send_buffer **slot;
    const int error = UNTIL_ERROR(slot_of(handle, &slot), check_pointer(request, "request"));

    if (error)
        return raise_for(handle, call, error);
    engine_enter(process_engine(), call);
    adv_request *operation = flush_start(*slot);
    engine_leave(process_engine());
    *request = request_publish(NULL, operation);
    return MPI_SUCCESS;
}

static int flush(const char *call, const MPI_Comm *handle)
{
    MPI_Request request = MPI_REQUEST_NULL;

    return UNTIL_ERROR(flush_later(call, handle, &request),
                       request_await(call, &request, MPI_STATUS_IGNORE));
}

#define BUFFER(count_type) void *buffer, count_type size
#define COMM_BUFFER(count_type) MPI_Comm comm, BUFFER(count_type)

ENTRY_WITH_COUNT(MPI_Buffer_attach, BUFFER, attach(CALL, NULL, buffer, size))
ENTRY_WITH_COUNT(MPI_Comm_attach_buffer, COMM_BUFFER, attach(CALL, &comm, buffer, size))

ENTRY(MPI_Buffer_detach, void *buffer_addr, int *size)
{
    return detach(CALL, NULL, buffer_addr, size, NULL);
}

ENTRY(MPI_Buffer_detach_c, void *buffer_addr, MPI_Count *size)
{
    return detach(CALL, NULL, buffer_addr, NULL, size);
}

ENTRY(MPI_Comm_detach_buffer, MPI_Comm comm, void *buffer_addr, int *size)
{
    return detach(CALL, &comm, buffer_addr, size, NULL);
}

ENTRY(MPI_Comm_detach_buffer_c, MPI_Comm comm, void *buffer_addr, MPI_Count *size)
{
    return detach(CALL, &comm, buffer_addr, NULL, size);
}

ENTRY(MPI_Buffer_flush, void)
{
    return flush(CALL, NULL);
}

ENTRY(MPI_Comm_flush_buffer, MPI_Comm comm)
{
    return flush(CALL, &comm);
}

ENTRY(MPI_Buffer_iflush, MPI_Request *request)
{
    return flush_later(CALL, NULL, request);
}

ENTRY(MPI_Comm_iflush_buffer, MPI_Comm comm, MPI_Request *request)
{
    return flush_later(CALL, &comm, request);
}
