/* How a rank divides the memory that it may lock between its pools and the user's buffers. */
#pragma once

#include "adverb/types.h"
#include "compiler.h"

/* An 8 KiB message fits one packet together with what the engine puts before it. */
enum { PACKET_MAX = 8 * KIB + 64, RINGS_MAX = 32, RING_BYTES_MAX = 64 * KIB };

struct pool_sizes {
    uint32_t packet_max;
    uint32_t receives;  /* Buffers in a rail's shared receive queue. */
    uint32_t stages;    /* A rail's buffers for what cannot be sent inline. */
    uint32_t greetings; /* A rail's buffers for the direct handshake. */
    uint32_t rings, ring_bytes;
};

struct demand {
    size_t limit; /* SIZE_MAX: none */
    size_t ranks;
    unsigned rails;
    bool shares_receives; /* Every rail has a shared receive queue. */
};

struct budget {
    struct pool_sizes pools;
    uint32_t own_receives; /* Buffers per connection where no queue is shared. */
    size_t pool_bytes;     /* The most that the pools can come to. */
    size_t pin_bytes;      /* What is left for the user's buffers. */
};

/* Raises the soft limit on locked memory as far as it goes. SIZE_MAX if none applies. */
size_t memlock_raise(void);

/* Picks the largest pools that leave most of the limit free. Fails if the smallest do not fit. */
adv_result budget_plan(const struct demand *demand, struct budget *budget);

/* ADV_ERR_MEMORY or ADV_ERR_DEVICE, with a text that suits errno after a failed verbs call. */
ADV_COLD adv_result adapter_refused(const char *action);

size_t page_bytes(void);

/* What one receive or staging buffer, and one ring, take up. */
size_t budget_buffer_bytes(const struct pool_sizes *pools);
size_t budget_ring_bytes(const struct pool_sizes *pools);
