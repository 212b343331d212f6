#include "wire.h"
#include "errors.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <unistd.h>

struct frame_header {
    uint32_t kind, count;
};

struct rights_space {
    _Alignas(struct cmsghdr) uint8_t bytes[CMSG_SPACE(sizeof(struct loan))];
};

static adv_result watch_for(struct wire *wire, uint32_t events)
{
    if (wire->events == events)
        return ADV_OK;
    wire->events = events;
    return loop_add(wire->loop, &wire->source, events);
}

struct wire *wire_open(struct loop *loop, int fd, void (*ready)(struct loop_source *, uint32_t))
{
    struct wire *wire = must_alloc(sizeof *wire);

    *wire = (struct wire){.source = {fd, ready}, .loop = loop};
    list_init(&wire->node);
    if (watch_for(wire, EPOLLIN) == ADV_OK)
        return wire;
    wire_close(wire);
    return NULL;
}

void wire_close(struct wire *wire)
{
    loop_remove(wire->loop, &wire->source);
    close(wire->source.fd);
    loan_close(&wire->kept);
    list_remove(&wire->node);
    free(wire->in.bytes);
    free(wire->out.bytes);
    free(wire);
}

static void append(struct wire_buffer *buffer, const void *bytes, size_t count)
{
    if (!count)
        return;
    buffer->bytes = must_realloc(buffer->bytes, buffer->count + count, 1);
    memcpy(buffer->bytes + buffer->count, bytes, count);
    buffer->count += count;
}

static void consume(struct wire_buffer *buffer, size_t count)
{
    if (!count)
        return;
    buffer->count -= count;
    memmove(buffer->bytes, buffer->bytes + count, buffer->count);
}

static void flush(struct wire *wire)
{
    if (!wire->out.count)
        return;
    const ssize_t sent =
        send(wire->source.fd, wire->out.bytes, wire->out.count, MSG_NOSIGNAL | MSG_DONTWAIT);

    if (sent >= 0) {
        consume(&wire->out, (size_t)sent);
    } else if (errno != EAGAIN) {
        wire->failure = wire->failure ? wire->failure : errno;
        wire->out.count = 0;
    }
    watch_for(wire, wire->out.count ? EPOLLIN | EPOLLOUT : EPOLLIN);
}

void wire_send(struct wire *wire, enum frame_kind kind, const void *bytes, size_t count)
{
    const struct frame_header header = {kind, (uint32_t)count};

    append(&wire->out, &header, sizeof header);
    append(&wire->out, bytes, count);
    flush(wire);
}

void wire_lend(struct wire *wire, const struct loan *loan)
{
    struct frame_header header = {FRAME_KEEP, 0};
    const size_t bytes = loan->count * sizeof loan->fds[0];
    struct rights_space control = {0};
    const struct msghdr message = {.msg_iov = &(struct iovec){&header, sizeof header},
                                   .msg_iovlen = 1,
                                   .msg_control = &control,
                                   .msg_controllen = CMSG_SPACE(bytes)};
    struct cmsghdr *rights = CMSG_FIRSTHDR(&message);

    *rights = (struct cmsghdr){
        .cmsg_len = CMSG_LEN(bytes), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
    memcpy(CMSG_DATA(rights), loan->fds, bytes);
    if (!wire->out.count)
        sendmsg(wire->source.fd, &message, MSG_NOSIGNAL | MSG_DONTWAIT);
}

void loan_close(struct loan *loan)
{
    while (loan->count)
        close(loan->fds[--loan->count]);
}

/* There is room for one loan in all; the kernel closes any further descriptors. */
static ssize_t receive(struct wire *wire, struct iovec bytes)
{
    struct rights_space control;
    struct msghdr message = {.msg_iov = &bytes,
                             .msg_iovlen = 1,
                             .msg_control = &control,
                             .msg_controllen =
                                 wire->kept.count ? 0 : CMSG_LEN(sizeof wire->kept.fds)};
    const ssize_t count = recvmsg(wire->source.fd, &message, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);
    const struct cmsghdr *rights = count > 0 ? CMSG_FIRSTHDR(&message) : NULL;

    if (rights && rights->cmsg_type == SCM_RIGHTS) {
        wire->kept.count = (rights->cmsg_len - CMSG_LEN(0)) / sizeof wire->kept.fds[0];
        memcpy(wire->kept.fds, control.bytes + CMSG_LEN(0), rights->cmsg_len - CMSG_LEN(0));
    }
    return count;
}

bool wire_pump(struct wire *wire)
{
    uint8_t bytes[KIB];

    flush(wire);
    consume(&wire->in, wire->taken);
    wire->taken = 0;
    if (wire->in.count > FRAME_MAX) {
        wire->failure = EPROTO;
        return false;
    }
    const ssize_t count = receive(wire, (struct iovec){bytes, sizeof bytes});
    if (count > 0)
        append(&wire->in, bytes, (size_t)count);
    else if (count < 0 && errno != EAGAIN && !wire->failure)
        wire->failure = errno;
    return count > 0 || (count < 0 && errno == EAGAIN);
}

bool wire_receive(struct wire *wire, struct frame *frame)
{
    struct frame_header header;
    const size_t available = wire->in.count - wire->taken;

    if (available < sizeof header)
        return false;
    memcpy(&header, wire->in.bytes + wire->taken, sizeof header);
    if (available - sizeof header < header.count)
        return false;
    *frame =
        (struct frame){header.kind, header.count, wire->in.bytes + wire->taken + sizeof header};
    wire->taken += sizeof header + header.count;
    return true;
}

void frame_read(const struct frame *frame, void *bytes, size_t capacity)
{
    const size_t count = min_size(frame->count, capacity);

    memcpy(bytes, frame->bytes, count);
    memset((uint8_t *)bytes + count, 0, capacity - count);
}
