/*
 * Polite waiting: spin briefly, yield when ranks share a core, then sleep.
 *
 *     struct waiter waiter = waiter_begin(engine, describe, subject);
 *     while (!condition)
 *         waiter_step(&waiter);
 *     waiter_end(&waiter);
 *
 * The condition may depend on packets, transfers, or stores that are followed by bell_ring().
 * A step lets other threads into the engine. End one waiter before beginning the next.
 */
#pragma once

#include "engine.h"

/* Writes what is awaited, to follow the call's name: "for rank 1, tag 7, group world". */
typedef void describe_fn(const void *subject, char *text, size_t capacity);

struct waiter {
    struct engine *engine;
    describe_fn *describe;
    const void *subject;
    bool awaits_other_core; /* The caller knows that yielding would not help, for now. */
    bool is_past_spinning, has_dozed;
    unsigned idle_steps, yields;
    uint64_t since_ns, until_ns, sleep_ns;
};

static inline struct waiter waiter_begin(struct engine *engine, describe_fn *describe,
                                         const void *subject)
{
    return (struct waiter){.engine = engine, .describe = describe, .subject = subject};
}

void waiter_step(struct waiter *waiter);
void waiter_finish(struct waiter *waiter);

static inline void waiter_restart(struct waiter *waiter)
{
    waiter->idle_steps = 0;
    if (unlikely(waiter->since_ns))
        waiter_finish(waiter);
}

/* Also call it when the awaited thing has partly happened; the waiter can be used again. */
static inline void waiter_end(struct waiter *waiter)
{
    atomic_store_explicit(waiter->engine->is_waiting, false, memory_order_relaxed);
    waiter_restart(waiter);
}
