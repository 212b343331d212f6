#include "inbox.h"
#include "budget.h"
#include "errors.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/mman.h>

enum { REFILL_BATCH_MAX = 16 };

adv_result locked_block_open(struct locked_block *block, struct ibv_pd *domain, size_t bytes,
                             unsigned access)
{
    char *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    if (memory == MAP_FAILED)
        return error_system("allocate the adapter's buffers");
    madvise(memory, bytes, MADV_DONTFORK);
    *block = (struct locked_block){memory, bytes, ibv_reg_mr(domain, memory, bytes, access)};
    if (block->region)
        return ADV_OK;
    const adv_result result = adapter_refused("register the adapter's buffers");
    locked_block_close(block);
    return result;
}

void locked_block_close(struct locked_block *block)
{
    if (block->region)
        ibv_dereg_mr(block->region);
    if (block->memory)
        munmap(block->memory, block->bytes);
    *block = (struct locked_block){0};
}

adv_result inbox_open(struct inbox *inbox, struct ibv_pd *domain, uint32_t count,
                      size_t buffer_bytes)
{
    const adv_result result =
        locked_block_open(&inbox->block, domain, count * buffer_bytes, IBV_ACCESS_LOCAL_WRITE);

    if (result != ADV_OK)
        return result;
    inbox->receipts = must_calloc(count, sizeof *inbox->receipts);
    inbox->batch = (uint32_t)min_size(count / 4, REFILL_BATCH_MAX);
    inbox->spare_count = count;
    for (uint32_t i = count; i-- > 0;) {
        struct receipt *receipt = &inbox->receipts[i];
        *receipt = (struct receipt){
            .request = {(uintptr_t)receipt, inbox->spare, &receipt->buffer, .num_sge = 1},
            .buffer = {(uintptr_t)inbox->block.memory + i * buffer_bytes, (uint32_t)buffer_bytes,
                       inbox->block.region->lkey},
            .inbox = inbox,
        };
        inbox->spare = &receipt->request;
    }
    return ADV_OK;
}

void inbox_close(struct inbox *inbox)
{
    if (inbox->shared)
        ibv_destroy_srq(inbox->shared);
    locked_block_close(&inbox->block);
    free(inbox->receipts);
    *inbox = (struct inbox){0};
}

adv_result inbox_refill(struct inbox *inbox)
{
    struct ibv_recv_wr *refused;
    const int failure = inbox->shared ? ibv_post_srq_recv(inbox->shared, inbox->spare, &refused)
                                      : ibv_post_recv(inbox->own, inbox->spare, &refused);

    inbox->spare = NULL;
    inbox->spare_count = 0;
    if (likely(!failure))
        return ADV_OK;
    errno = failure;
    return error_system("post receive buffers");
}
