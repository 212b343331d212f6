/* Finding, opening and describing adapters. */
#include <fcntl.h>
#include <rdma/rdma_cma.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "adapter_library.h"

static struct ibv_device devices[RAILS_MAX] = {
    {.node_type = IBV_NODE_CA, .transport_type = IBV_TRANSPORT_IB, .name = "strict0"},
    {.node_type = IBV_NODE_CA, .transport_type = IBV_TRANSPORT_IB, .name = "strict1"},
};

void violation(const char *format, ...)
{
    char text[256];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    fprintf(stderr, "strict adapter: process %d: %s\n", getpid(), text);
    abort();
}

void *refuse(int cause)
{
    errno = cause;
    return NULL;
}

void *allocate(size_t bytes)
{
    void *memory = calloc(1, bytes);

    if (!memory)
        violation("out of memory");
    return memory;
}

struct reply call(struct context *context, struct command command, int *descriptor)
{
    const int socket = context->verbs.cmd_fd;
    struct reply reply;
    int none = -1;

    if (!descriptor)
        descriptor = &none;
    pthread_mutex_lock(&context->verbs.mutex);
    if (!wire_send(socket, &command, sizeof command, *descriptor) ||
        !wire_receive(socket, &reply, sizeof reply, descriptor))
        violation("outlived the adapter");
    pthread_mutex_unlock(&context->verbs.mutex);
    return reply;
}

static int number_from(const char *variable)
{
    const char *text = getenv(variable);

    return text ? (int)strtol(text, NULL, 10) : 0;
}

struct ibv_device **ibv_get_device_list(int *count)
{
    const int rails = number_from("TEST_ADAPTER_RAILS");
    struct ibv_device **list = allocate(sizeof(struct ibv_device * [RAILS_MAX + 1]));

    for (int rail = 0; rail < rails; rail++)
        list[rail] = &devices[rail];
    if (count)
        *count = rails;
    return list;
}

void ibv_free_device_list(struct ibv_device **list)
{
    free(list);
}

__be64 ibv_get_device_guid(struct ibv_device *device)
{
    return htobe64((uint64_t)(device - devices) + 1);
}

struct ibv_context *ibv_open_device(struct ibv_device *device)
{
    struct sockaddr_un address;
    const socklen_t length = wire_address(&address, number_from("TEST_ADAPTER_PID"));
    const int line = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    int events[2];

    if (line < 0)
        return NULL;
    if (TEMP_FAILURE_RETRY(connect(line, (struct sockaddr *)&address, length)) != 0 ||
        pipe2(events, O_CLOEXEC) != 0) {
        close(line);
        return NULL;
    }
    struct context *context = allocate(sizeof *context);
    context->verbs = (struct ibv_context){.device = device,
                                          .ops = data_path,
                                          .cmd_fd = line,
                                          .async_fd = events[0],
                                          .num_comp_vectors = 1,
                                          .mutex = PTHREAD_MUTEX_INITIALIZER};
    list_init(&context->objects);
    struct command open = {.operation = OPEN, .number = (uint32_t)(device - devices), .ring = {0}};
    context->pin_ring = (int)syscall(SYS_io_uring_setup, 1, &open.ring);
    open.id = (uint32_t)context->pin_ring;
    context->events_in = events[1];
    context->description = call(context, open, &events[1]).description;
    return &context->verbs;
}

int ibv_close_device(struct ibv_context *verbs)
{
    struct context *context = context_of(verbs);

    list_for_each (node, &context->objects) {
        struct object *object = container_of(node, struct object, node);
        if (object->queue)
            violation("closed a device that still has queues");
        free(object);
    }
    close(verbs->cmd_fd);
    close(verbs->async_fd);
    close(context->events_in);
    if (context->pin_ring >= 0)
        close(context->pin_ring);
    free(context);
    return 0;
}

int ibv_query_device(struct ibv_context *context, struct ibv_device_attr *attributes)
{
    *attributes = context_of(context)->description.device;
    return 0;
}

int(ibv_query_port)(struct ibv_context *context, uint8_t port,
                    struct _compat_ibv_port_attr *attributes)
{
    if (port != 1)
        return EINVAL;
    memcpy(attributes, &context_of(context)->description.port,
           offsetof(struct ibv_port_attr, port_cap_flags2));
    return 0;
}

int _ibv_query_gid_ex(struct ibv_context *context, uint32_t port, uint32_t index,
                      struct ibv_gid_entry *entry, uint32_t flags, size_t entry_bytes)
{
    if (port != 1 || index >= GID_COUNT || flags || entry_bytes != sizeof *entry)
        return EINVAL;
    *entry = context_of(context)->description.gids[index];
    return entry->port_num ? 0 : ENODATA;
}

ssize_t _ibv_query_gid_table(struct ibv_context *context, struct ibv_gid_entry *entries,
                             size_t capacity, uint32_t flags, size_t entry_bytes)
{
    size_t count = 0;

    for (uint32_t index = 0; index < GID_COUNT; index++) {
        struct ibv_gid_entry entry;
        if (_ibv_query_gid_ex(context, 1, index, &entry, flags, entry_bytes) != 0)
            continue;
        if (count == capacity)
            return -EINVAL;
        entries[count++] = entry;
    }
    return (ssize_t)count;
}

int ibv_query_gid(struct ibv_context *context, uint8_t port, int index, union ibv_gid *gid)
{
    if (port != 1 || (unsigned)index >= GID_COUNT)
        return -1;
    *gid = context_of(context)->description.gids[index].gid;
    return 0;
}

int ibv_query_pkey(struct ibv_context *context, uint8_t port, int index, __be16 *pkey)
{
    const struct description *description = &context_of(context)->description;

    if (port != 1 || (unsigned)index >= description->port.pkey_tbl_len)
        return -1;
    *pkey = htobe16(description->pkeys[index]);
    return 0;
}

int ibv_fork_init(void)
{
    return 0;
}

enum ibv_fork_status ibv_is_fork_initialized(void)
{
    return IBV_FORK_UNNEEDED;
}

/* There is no connection manager, as on InfiniBand without IPoIB. Soft-RoCE tests that path. */
struct rdma_event_channel *rdma_create_event_channel(void)
{
    return refuse(ENODEV);
}
