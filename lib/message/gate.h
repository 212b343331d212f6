/*
 * Admits one thread at a time to the engine, and costs a lone application thread no atomic
 * instruction: it notes that it is inside, and then checks the lock. The service thread, which
 * comes seldom, takes the lock and pays for both sides' fences with membarrier(2). With several
 * application threads, everyone takes the lock.
 */
#pragma once

#include "compiler.h"

#include <stdatomic.h>

struct gate {
    const char *_Atomic call; /* The public call that holds the gate; null if none does. */
    atomic_bool locked;
    bool shared;        /* Everyone locks. */
    atomic_uint queued; /* Threads that wait for the lock. */
};

/* Much quicker while the process has one thread. */
void gate_init(struct gate *gate, bool threads);
void gate_enter_guarded(struct gate *gate, const char *call);

/* For the service thread. Fails if an application thread is inside. */
bool gate_try_borrow(struct gate *gate);
void gate_return(struct gate *gate);

/* The lone thread's way in. After a failure only gate_enter() may follow. */
ADV_INLINE bool gate_try_enter(struct gate *gate, const char *call)
{
    if (unlikely(gate->shared))
        return false;
    atomic_store_explicit(&gate->call, call, memory_order_relaxed);
    /* Orders the store before the load, with the membarrier in gate_try_borrow(). */
    atomic_signal_fence(memory_order_seq_cst);
    return likely(!atomic_load_explicit(&gate->locked, memory_order_acquire));
}

ADV_INLINE void gate_enter(struct gate *gate, const char *call)
{
    if (!gate_try_enter(gate, call))
        gate_enter_guarded(gate, call);
}

/* After gate_try_enter(). Releases the engine's state to the service thread. */
ADV_INLINE void gate_leave_alone(struct gate *gate)
{
    atomic_store_explicit(&gate->call, NULL, memory_order_release);
}

ADV_INLINE void gate_leave(struct gate *gate)
{
    gate_leave_alone(gate);
    if (unlikely(gate->shared))
        atomic_store_explicit(&gate->locked, false, memory_order_release);
}

static inline const char *gate_call(const struct gate *gate)
{
    return atomic_load_explicit(&gate->call, memory_order_relaxed);
}
