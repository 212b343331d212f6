/*
 * A packet as it crosses the fabric.
 *
 * The bytes of an RDMA write may land in any order, so a frame in a ring proves its own
 * completeness. The ring starts zeroed, and the frame carries the complement of the exact sum of
 * its other words (a Berger code). A missing byte can only lower the sum that the reader finds, or
 * the length that it sums over, or the check. So the two agree only once every byte is in place:
 * unlike with a hash, there is no chance of a false match.
 */
#pragma once

#include "transport.h"

#include <endian.h>
#include <string.h>

/* A stamp is a sequence number, then the ring units that its sender hands back, then a kind. */
enum {
    STAMP_KIND_MASK = PACKET_KINDS - 1,
    STAMP_CREDIT_SHIFT = 5,
    STAMP_SEQUENCE_SHIFT = 16,
    STAMP_REST_MASK = (1 << STAMP_SEQUENCE_SHIFT) - 1,
    STAMP_CREDIT_MAX = STAMP_REST_MASK >> STAMP_CREDIT_SHIFT,
};
_Static_assert(PACKET_KINDS == 1 << STAMP_CREDIT_SHIFT, "a kind fills the stamp's low bits");

/* In place of a length: the frame is the transport's own, and its kind is an enum control. */
enum { FRAME_CONTROL = UINT16_MAX };

struct frame {
    uint16_t check_high; /* Never zero in a sealed frame. */
    uint16_t bytes;
    uint32_t stamp;
    uint64_t check_low;
    struct header header;
    uint64_t payload[];
};

/* Frames in a ring start on cache lines. */
enum { RING_UNIT = CACHE_LINE };

static inline uint32_t frame_units(size_t bytes)
{
    return (uint32_t)((sizeof(struct frame) + bytes + RING_UNIT - 1) / RING_UNIT);
}

static inline uint32_t stamp_credit(uint32_t stamp)
{
    return (stamp & STAMP_REST_MASK) >> STAMP_CREDIT_SHIFT;
}

/* The next sequence number, with no credit and no kind. */
static inline uint32_t stamp_next(uint32_t stamp)
{
    return (stamp | STAMP_REST_MASK) + 1;
}

static inline bool stamp_is_due(uint32_t stamp, uint32_t due)
{
    return (stamp ^ due) <= STAMP_REST_MASK;
}

struct frame_sum {
    uint64_t low, high;
};

ADV_INLINE void frame_sum_add(struct frame_sum *sum, uint64_t word)
{
    sum->high += __builtin_add_overflow(sum->low, word, &sum->low);
}

/* The last one to seven bytes of a payload, as the word that they make in zeroed memory. */
ADV_INLINE uint64_t frame_tail(const char *from, size_t bytes)
{
    uint64_t word = 0;

    if (bytes & 1)
        word = (uint8_t)from[bytes - 1];
    if (bytes & 2) {
        uint16_t two;
        memcpy(&two, from + (bytes & 4), sizeof two);
        word = word << 16 | le16toh(two);
    }
    if (bytes & 4) {
        uint32_t four;
        memcpy(&four, from, sizeof four);
        word = word << 32 | le32toh(four);
    }
    return htole64(word);
}

/* For a frame whose arrival a completion proves. A reader of the ring never takes it for whole. */
ADV_INLINE void frame_label(struct frame *frame, uint32_t stamp, struct header header, size_t bytes)
{
    *frame = (struct frame){.bytes = (uint16_t)bytes, .stamp = stamp, .header = header};
}

ADV_INLINE void frame_put(struct frame *frame, struct frame_sum *sum, size_t offset, uint64_t word)
{
    memcpy((char *)frame->payload + offset, &word, sizeof word);
    frame_sum_add(sum, word);
}

/* Builds a frame that proves itself. The payload may be in place already. */
ADV_INLINE void frame_seal(struct frame *frame, uint32_t stamp, struct header header,
                           const char *payload, size_t bytes)
{
    struct frame_sum sum = {.low = stamp + bytes};
    size_t at = bytes;

    frame->bytes = (uint16_t)bytes;
    frame->stamp = stamp;
    frame->header.scope = header.scope;
    frame->header.label = header.label;
    frame_sum_add(&sum, header.scope);
    frame_sum_add(&sum, header.label);
    if (at % sizeof(uint64_t)) {
        at -= at % sizeof(uint64_t);
        frame_put(frame, &sum, at, frame_tail(payload + at, bytes - at));
    }
    for (uint64_t word; at; at -= sizeof word) {
        memcpy(&word, payload + at - sizeof word, sizeof word);
        frame_put(frame, &sum, at - sizeof word, word);
    }
    frame->check_low = ~sum.low;
    frame->check_high = (uint16_t)~sum.high;
}

/* Orders loads of what an adapter wrote before later loads; its partner is the adapter. */
ADV_INLINE void load_barrier(void)
{
#if defined(__x86_64__)
    atomic_signal_fence(memory_order_acquire);
#elif defined(__aarch64__)
    __asm__ volatile("dmb oshld" ::: "memory");
#else
    atomic_thread_fence(memory_order_seq_cst);
#endif
}

/* The adapter may be writing the frame meanwhile, so each field is read once. */
ADV_INLINE bool frame_is_whole(const volatile struct frame *frame)
{
    const uint16_t check_high = frame->check_high;

    if (!check_high)
        return false;
    const size_t bytes = frame->bytes;
    struct frame_sum sum = {.low = frame->stamp + bytes};

    frame_sum_add(&sum, frame->header.scope);
    frame_sum_add(&sum, frame->header.label);
    for (size_t i = 0; i * sizeof(uint64_t) < bytes; i++)
        frame_sum_add(&sum, frame->payload[i]);
    if (frame->check_low != ~sum.low || check_high != (uint16_t)~sum.high)
        return false;
    load_barrier();
    return true;
}
