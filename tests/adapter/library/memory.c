/* Protection domains and memory regions. */
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "adapter_library.h"

struct ibv_pd *ibv_alloc_pd(struct ibv_context *context)
{
    struct pd *pd = allocate(sizeof *pd);

    pd->verbs.context = context;
    return &pd->verbs;
}

int ibv_dealloc_pd(struct ibv_pd *pd)
{
    if (pd_of(pd)->users)
        violation("freed a protection domain that is in use");
    free(pd_of(pd));
    return 0;
}

/* An io_uring fixed buffer holds on to pages just as a registration does, whatever is mapped at
 * the address later. It refuses read-only and file pages, which the device then finds by address.
 */
static bool pin(const struct context *context, uint32_t slot, void *memory, size_t bytes)
{
    const struct iovec range = {memory, bytes};
    struct io_uring_rsrc_update2 update = {.offset = slot, .data = (uintptr_t)&range, .nr = 1};

    return syscall(SYS_io_uring_register, context->pin_ring, IORING_REGISTER_BUFFERS_UPDATE,
                   &update, sizeof update) == 1;
}

static bool is_accessible(char *memory, size_t bytes, unsigned access)
{
    const size_t offset = (uintptr_t)memory % (size_t)getpagesize();

    return madvise(memory - offset, offset + bytes,
                   access & IBV_ACCESS_LOCAL_WRITE ? MADV_POPULATE_WRITE : MADV_POPULATE_READ) == 0;
}

static bool take_slot(struct context *context, uint32_t *slot)
{
    const uint32_t count = (uint32_t)context->description.device.max_mr;

    pthread_mutex_lock(&context->verbs.mutex);
    for (*slot = 0; *slot < count && context->slot_used[*slot];)
        ++*slot;
    if (*slot < count)
        context->slot_used[*slot] = true;
    pthread_mutex_unlock(&context->verbs.mutex);
    return *slot < count;
}

struct ibv_mr *ibv_reg_mr_iova2(struct ibv_pd *pd, void *memory, size_t bytes, uint64_t iova,
                                unsigned access)
{
    struct context *context = context_of(pd->context);
    const unsigned remote_changes = IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_ATOMIC;
    uint32_t slot;

    if (iova != (uintptr_t)memory || access & IBV_ACCESS_ON_DEMAND)
        return refuse(EOPNOTSUPP);
    if (bytes == 0 || (access & remote_changes && !(access & IBV_ACCESS_LOCAL_WRITE)))
        return refuse(EINVAL);
    if (!is_accessible(memory, bytes, access))
        return refuse(EFAULT);
    if (!take_slot(context, &slot))
        return refuse(ENOMEM);

    const struct command command = {
        .operation = REGISTER,
        .id = slot,
        .region = {pd, iova, bytes, .access = access, .pinned = pin(context, slot, memory, bytes)}};
    const uint32_t key = call(context, command, NULL).id;
    struct ibv_mr *mr = allocate(sizeof *mr);
    *mr = (struct ibv_mr){pd->context, pd, memory, bytes, slot, key, key | KEY_REMOTE};
    pd_of(pd)->users++;
    return mr;
}

struct ibv_mr *(ibv_reg_mr)(struct ibv_pd *pd, void *memory, size_t bytes, int access)
{
    return ibv_reg_mr_iova2(pd, memory, bytes, (uintptr_t)memory, (unsigned)access);
}

int ibv_dereg_mr(struct ibv_mr *mr)
{
    struct context *context = context_of(mr->context);

    call(context, (struct command){.operation = DEREGISTER, .id = mr->handle}, NULL);
    pin(context, mr->handle, NULL, 0);
    pthread_mutex_lock(&context->verbs.mutex);
    context->slot_used[mr->handle] = false;
    pthread_mutex_unlock(&context->verbs.mutex);
    pd_of(mr->pd)->users--;
    free(mr);
    return 0;
}
