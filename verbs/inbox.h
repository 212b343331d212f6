/* The transport's own registered memory, and the receive buffers that are made of it. */
#pragma once

#include "frame.h"

#include <infiniband/verbs.h>

/* Zeroed pages that a forked child does not get. All zero is no block. */
struct locked_block {
    char *memory;
    size_t bytes;
    struct ibv_mr *region;
};

adv_result locked_block_open(struct locked_block *block, struct ibv_pd *domain, size_t bytes,
                             unsigned access);
void locked_block_close(struct locked_block *block);

/* One receive buffer. Its address is the work request's id. */
struct receipt {
    struct ibv_recv_wr request;
    struct ibv_sge buffer;
    struct inbox *inbox;
    struct frame *frame; /* In the buffer, or in a ring if it came as a write with immediate. */
    struct receipt *next;
};

/* The buffers of a shared receive queue, or of one queue pair. All zero is no inbox. */
struct inbox {
    struct ibv_srq *shared;
    struct ibv_qp *own;
    struct locked_block block;
    struct receipt *receipts;
    struct ibv_recv_wr *spare; /* Not posted: they go back a batch at a time. */
    uint32_t spare_count, batch;
};

/* All buffers start spare. The caller sets `shared` or `own`, and then refills. */
adv_result inbox_open(struct inbox *inbox, struct ibv_pd *domain, uint32_t count,
                      size_t buffer_bytes);
void inbox_close(struct inbox *inbox);

/* Posts the spare buffers. */
adv_result inbox_refill(struct inbox *inbox);

static inline adv_result inbox_recycle(struct receipt *receipt)
{
    struct inbox *inbox = receipt->inbox;

    receipt->request.next = inbox->spare;
    inbox->spare = &receipt->request;
    return ++inbox->spare_count < inbox->batch ? ADV_OK : inbox_refill(inbox);
}
