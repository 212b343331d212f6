/*
 * Registrations of the user's memory, on every rail at once, within a budget.
 *
 * A registration pins pages, not addresses. So one outlives its use only if the user vouches for
 * the memory (it is kept), or for as long as the kernel does (it is cached).
 * One thread at a time may call these functions.
 */
#pragma once

#include "loop.h"
#include "page_monitor.h"
#include "rail_card.h"
#include "transport.h"

#include <pthread.h>

struct registry_limits {
    size_t bytes; /* Summed over the rails, as the kernel counts. */
    size_t count;
};

struct registry {
    struct ibv_pd *domains[RAILS_MAX];
    unsigned rail_count;
    int remote_access; /* What peers may do to writable memory. */
    struct registry_limits limits;
    size_t page_bytes, idle_bytes_max;
    bool may_pin, may_cache;
    size_t pins; /* Not yet unpinned. */

    /* The service thread drops what has been unmapped, so that its pages go back to the system
     * even while the application computes. The lock guards all that follows. */
    pthread_mutex_t lock;
    struct loop *loop;
    struct loop_source news;
    struct loop_timer retry;
    struct page_monitor *_Atomic monitor; /* Started at the first miss. */
    struct intervals kept, cached;
    struct list idle, busy; /* All registrations; the idle ones are cached, oldest use first. */
    size_t bytes, count, idle_bytes, idle_count;
    struct {
        _Atomic uint64_t registrations, hits, misses, invalidations, evictions, refusals;
    } counters;
};

/* Takes a zeroed registry, before any memory is registered with any adapter. The caller then fills
 * domains, rail_count, remote_access and limits. */
void registry_init(struct registry *registry, struct loop *loop);
void registry_destroy(struct registry *registry);

/* As transport_ops' pin and unpin. */
bool registry_pin(struct registry *registry, void *memory, size_t bytes, enum pin_access access,
                  struct pin *pin);
void registry_unpin(struct registry *registry, const struct pin *pin);

/* As verbs_register() and verbs_deregister(). */
adv_result registry_keep(struct registry *registry, void *memory, size_t bytes);
void registry_release(struct registry *registry, void *memory);

uint32_t pin_local_key(const struct pin *pin, unsigned rail);
uint32_t remote_key_on(const struct remote_key *key, unsigned rail);

void registry_count(const struct registry *registry, struct counter_list *list);
