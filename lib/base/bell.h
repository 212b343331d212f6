/* What a waiting rank sleeps on. It lies in shared memory, so any local rank or thread rings it. */
#pragma once

#include "compiler.h"

#include <stdatomic.h>

struct bell {
    _Atomic uint32_t armed;
    atomic_int ringer_cpu; /* Of the latest ring that found it armed. */
};

/* The sleeper arms, looks for work once more, and then sleeps or disarms. */
void bell_arm(struct bell *bell);
void bell_disarm(struct bell *bell);

/* Returns once rung, true then, or after the time-out. The bell stays armed after a time-out. */
bool bell_sleep(struct bell *bell, uint64_t timeout_ns);

ADV_COLD void bell_wake(struct bell *bell);

/*
 * Call after publishing work. There is no fence, which would stall every send for a cache miss:
 * the load may pass the caller's store and miss a sleeper that is just arming. So a sleeper's
 * first time-out is short, and it looks again after every one.
 */
static inline void bell_ring(struct bell *bell)
{
    atomic_signal_fence(memory_order_seq_cst);
    if (unlikely(atomic_load_explicit(&bell->armed, memory_order_relaxed)))
        bell_wake(bell);
}
