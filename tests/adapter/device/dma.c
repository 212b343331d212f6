/* Reaching a process's memory through its keys. */
#include <sys/uio.h>
#include <unistd.h>

#include "adapter_device.h"

/* The region that a key opens for this access, or null after a violation by `culprit`. */
static const struct region *region_find(const struct qp *owner, struct context *culprit,
                                        struct ibv_sge range, bool is_remote, unsigned access)
{
    const struct region *region = &owner->object.context->regions[range.lkey % REGIONS_MAX];
    const char *side = is_remote ? "remote" : "local";
    const uint64_t offset = range.addr - region->address;

    if (region->pd != owner->shape.pd || range.lkey != (region->key | (is_remote ? KEY_REMOTE : 0)))
        violation(culprit, "%s key %#x is not registered, or not any more", side, range.lkey);
    else if (offset > region->bytes || range.length > region->bytes - offset)
        violation(culprit, "%u bytes at %#jx lie outside their %s region", range.length,
                  (uintmax_t)range.addr, side);
    else if (access & ~region->access || (is_remote && access & ~owner->attributes.qp_access_flags))
        violation(culprit, "a %s region or its QP does not allow access %#x", side, access);
    else
        return region;
    return NULL;
}

static void move_pinned(struct context *context, int slot, struct iovec memory, void *buffer,
                        enum direction direction)
{
    const int *bus = context->fabric->bus;
    const unsigned bytes = (unsigned)memory.iov_len;
    struct io_uring_sqe *request = io_uring_get_sqe(&context->ring);
    struct io_uring_cqe *result;

    if (direction == STORE) {
        require(write(bus[1], buffer, bytes) == bytes, "fill the bus");
        io_uring_prep_read_fixed(request, bus[0], memory.iov_base, bytes, UINT64_MAX, slot);
    } else {
        io_uring_prep_write_fixed(request, bus[1], memory.iov_base, bytes, UINT64_MAX, slot);
    }
    io_uring_submit(&context->ring);
    while (io_uring_wait_cqe(&context->ring, &result) != 0)
        continue;
    errno = -result->res;
    require(result->res == (int)bytes, "reach pinned pages");
    io_uring_cqe_seen(&context->ring, result);
    if (direction == LOAD)
        require(read(bus[0], buffer, bytes) == bytes, "drain the bus");
}

static bool move(struct context *context, const struct region *region, struct ibv_sge range,
                 void *buffer, enum direction direction)
{
    const struct iovec here = {buffer, range.length};
    const struct iovec there = {(void *)(uintptr_t)range.addr, range.length};

    if (!region)
        return false;
    /* Hardware would not notice that unpinned memory has gone, so neither does this. */
    if (region->pinned)
        move_pinned(context, (int)(region - context->regions), there, buffer, direction);
    else if (direction == STORE)
        process_vm_writev(context->pid, &here, 1, &there, 1, 0);
    else
        process_vm_readv(context->pid, &here, 1, &there, 1, 0);
    return true;
}

bool dma_local(const struct qp *qp, const struct work *work, uint64_t offset, void *buffer,
               size_t bytes, enum direction direction)
{
    struct context *context = qp->object.context;
    const unsigned access = direction == STORE ? IBV_ACCESS_LOCAL_WRITE : 0;
    char *position = buffer;

    if (work->flags & IBV_SEND_INLINE) {
        memcpy(buffer, work->data + offset, bytes);
        return true;
    }
    for (const struct ibv_sge *element = work->elements; bytes > 0; element++) {
        if (offset >= element->length) {
            offset -= element->length;
            continue;
        }
        const struct ibv_sge part = {element->addr + offset,
                                     (uint32_t)min_size(bytes, element->length - offset), 0};
        if (!move(context, region_find(qp, context, *element, false, access), part, position,
                  direction))
            return false;
        position += part.length;
        bytes -= part.length;
        offset = 0;
    }
    return true;
}

bool dma_remote(const struct qp *qp, const struct qp *peer, const struct work *work,
                uint64_t offset, void *buffer, size_t bytes, enum direction direction)
{
    const struct ibv_sge part = {work->remote_address + offset, (uint32_t)bytes, work->remote_key};
    const unsigned access = is_atomic(work)      ? IBV_ACCESS_REMOTE_ATOMIC
                            : direction == STORE ? IBV_ACCESS_REMOTE_WRITE
                                                 : IBV_ACCESS_REMOTE_READ;

    return move(peer->object.context, region_find(peer, qp->object.context, part, true, access),
                part, buffer, direction);
}
