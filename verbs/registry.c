#include "registry.h"
#include "budget.h"
#include "clock.h"
#include "errors.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <unistd.h>

enum { IDLE_COUNT_MAX = 4096 };

struct registration {
    struct interval interval;
    struct intervals *set; /* Where a pin can find it; null if none may. */
    struct list node;
    size_t users; /* Being kept counts as one. */
    size_t bytes; /* What it takes of the budget. */
    bool is_writable;
    struct pieces pieces;
    struct ibv_mr *regions[RAILS_MAX];
};

static void count(_Atomic uint64_t *counter)
{
    /* The lock admits one writer; only registry_count() reads without it. */
    atomic_store_explicit(counter, atomic_load_explicit(counter, memory_order_relaxed) + 1,
                          memory_order_relaxed);
}

static struct registration *registration_of(struct interval *interval)
{
    return interval ? container_of(interval, struct registration, interval) : NULL;
}

static struct extent pages_of(const struct registry *registry, struct extent extent)
{
    return (struct extent){extent.start & ~(registry->page_bytes - 1),
                           round_up(extent.end, registry->page_bytes)};
}

static void list_in(struct registration *registration, struct intervals *set)
{
    if (registration->set)
        intervals_remove(registration->set, &registration->interval);
    registration->set = set;
    if (set)
        intervals_insert(set, &registration->interval);
}

static void destroy(struct registry *registry, struct registration *registration)
{
    for (unsigned i = 0; i < RAILS_MAX && registration->regions[i]; i++)
        ibv_dereg_mr(registration->regions[i]);
    list_remove(&registration->node);
    registry->bytes -= registration->bytes;
    registry->count--;
    free(registration);
}

static void hold(struct registry *registry, struct registration *registration)
{
    if (registration->users++)
        return;
    list_remove(&registration->node);
    list_append(&registry->busy, &registration->node);
    registry->idle_bytes -= registration->bytes;
    registry->idle_count--;
}

static void let_go(struct registry *registry, struct registration *registration)
{
    if (--registration->users)
        return;
    if (!registration->set) {
        destroy(registry, registration);
        return;
    }
    list_remove(&registration->node);
    list_append(&registry->idle, &registration->node);
    registry->idle_bytes += registration->bytes;
    registry->idle_count++;
}

/* No pin finds it again, and it goes with its last user. */
static void forget(struct registry *registry, struct registration *registration)
{
    hold(registry, registration);
    list_in(registration, NULL);
    let_go(registry, registration);
}

static bool evict_oldest(struct registry *registry)
{
    if (list_is_empty(&registry->idle))
        return false;
    forget(registry, container_of(registry->idle.next, struct registration, node));
    count(&registry->counters.evictions);
    return true;
}

static void forget_changed(struct registry *registry)
{
    struct changes changes;
    struct interval *stale;

    page_monitor_take(registry->monitor, &changes);
    for (size_t i = 0; i < changes.count; i++)
        while ((stale = intervals_overlapping(&registry->cached, changes.extents[i]))) {
            forget(registry, registration_of(stale));
            count(&registry->counters.invalidations);
        }
}

/* The lock may be held for as long as registering gigabytes takes, so this does not wait. */
static void take_news(struct loop_source *source, uint32_t events)
{
    struct registry *registry = container_of(source, struct registry, news);

    (void)events;
    if (pthread_mutex_trylock(&registry->lock) == 0) {
        forget_changed(registry);
        pthread_mutex_unlock(&registry->lock);
    } else {
        loop_remove(registry->loop, source);
        loop_timer_start(registry->loop, &registry->retry, 10 * NS_PER_MS);
    }
}

/* If this fails, the next pin still takes the news. */
static void await_news(struct loop_timer *timer)
{
    struct registry *registry = container_of(timer, struct registry, retry);

    loop_add(registry->loop, &registry->news, EPOLLIN);
}

static bool has_monitor(struct registry *registry)
{
    if (!registry->monitor && registry->may_cache) {
        registry->monitor = page_monitor_open();
        registry->may_cache = registry->monitor != NULL;
        if (registry->monitor) {
            registry->news = (struct loop_source){page_monitor_fd(registry->monitor), take_news};
            await_news(&registry->retry);
        }
    }
    return registry->may_cache;
}

static bool make_room(struct registry *registry, size_t bytes)
{
    if (bytes > registry->limits.bytes - (registry->bytes - registry->idle_bytes))
        return false;
    while (bytes > registry->limits.bytes - registry->bytes ||
           registry->count >= registry->limits.count)
        if (!evict_oldest(registry))
            return false;
    return true;
}

/* Something else in the process may have used up the limit, and then the cache gives way. */
static struct ibv_mr *register_on(struct registry *registry, unsigned rail, struct extent extent,
                                  int access)
{
    for (;;) {
        struct ibv_mr *region = ibv_reg_mr(registry->domains[rail], (void *)extent.start,
                                           extent.end - extent.start, (unsigned)access);
        if (region || errno != ENOMEM || list_is_empty(&registry->idle))
            return region;
        while (evict_oldest(registry))
            continue;
    }
}

/* Has one user. Null, with errno set, on failure. */
static struct registration *create(struct registry *registry, struct extent extent, bool writable)
{
    const struct extent pages = pages_of(registry, extent);
    const size_t bytes = (pages.end - pages.start) * registry->rail_count;
    const int access =
        writable ? IBV_ACCESS_LOCAL_WRITE | registry->remote_access : IBV_ACCESS_REMOTE_READ;

    if (!make_room(registry, bytes)) {
        errno = ENOMEM;
        return NULL;
    }
    struct registration *registration = must_alloc(sizeof *registration);
    *registration = (struct registration){
        .interval.extent = extent, .users = 1, .bytes = bytes, .is_writable = writable};
    list_append(&registry->busy, &registration->node);
    registry->bytes += bytes;
    registry->count++;
    for (unsigned rail = 0; rail < registry->rail_count; rail++) {
        registration->regions[rail] = register_on(registry, rail, extent, access);
        if (!registration->regions[rail]) {
            const int cause = errno;
            destroy(registry, registration);
            errno = cause;
            return NULL;
        }
    }
    count(&registry->counters.registrations);
    return registration;
}

static struct registration *find_kept(struct registry *registry, struct extent extent,
                                      enum pin_access access)
{
    struct registration *kept = registration_of(intervals_covering(&registry->kept, extent));

    if (!kept || (access == PIN_WRITE && !kept->is_writable))
        return NULL;
    hold(registry, kept);
    return kept;
}

/*
 * Another thread's munmap() returns as soon as its event has been read, and the range can be
 * mapped again even before that. The check rules out an unread event, and taking the changes
 * afterwards waits for one that has been read but not yet noted.
 */
static struct registration *find_cached(struct registry *registry, struct extent pages)
{
    struct registration *cached = registration_of(intervals_covering(&registry->cached, pages));

    if (!cached)
        return NULL;
    const enum verdict verdict = page_monitor_check(registry->monitor, pages, &cached->pieces);
    hold(registry, cached);
    forget_changed(registry);
    if (verdict == VERDICT_UNWATCHED && cached->set) {
        list_in(cached, NULL);
        count(&registry->counters.invalidations);
    }
    if (verdict == VERDICT_WATCHED && cached->set)
        return cached;
    let_go(registry, cached);
    return NULL;
}

/* Lets a registration that has just been made replace the idle ones that it makes needless. */
static void forget_within(struct registry *registry, struct extent pages)
{
    struct interval *other;

    while ((other = intervals_overlapping(&registry->cached, pages)) &&
           other->extent.start >= pages.start && other->extent.end <= pages.end)
        forget(registry, registration_of(other));
}

/*
 * Covers the buffer's own pages and no more, since a neighbour's may be about to go. It is always
 * writable: a page pinned for reading can be swapped for a copy at the next store, with no event.
 */
static struct registration *create_cached(struct registry *registry, struct extent pages)
{
    struct pieces pieces;

    if (!has_monitor(registry) || !page_monitor_watch(registry->monitor, pages, &pieces))
        return NULL;
    forget_changed(registry);
    forget_within(registry, pages);

    struct registration *registration = create(registry, pages, true);
    if (registration) {
        registration->pieces = pieces;
        list_in(registration, &registry->cached);
    }
    return registration;
}

static struct registration *find_or_create(struct registry *registry, struct extent extent,
                                           enum pin_access access)
{
    const struct extent pages = pages_of(registry, extent);
    struct registration *found = find_kept(registry, extent, access);

    if (!found)
        found = find_cached(registry, pages);
    count(found ? &registry->counters.hits : &registry->counters.misses);
    if (found || !registry->may_pin || pages.end - pages.start > registry->limits.bytes)
        return found;
    found = create_cached(registry, pages);
    return found ? found : create(registry, extent, access == PIN_WRITE);
}

bool registry_pin(struct registry *registry, void *memory, size_t bytes, enum pin_access access,
                  struct pin *pin)
{
    const struct extent extent = {(uintptr_t)memory, (uintptr_t)memory + bytes};

    *pin = (struct pin){.key.address = extent.start};
    if (bytes == 0)
        return true;
    pthread_mutex_lock(&registry->lock);
    pin->registration = find_or_create(registry, extent, access);
    if (!pin->registration)
        count(&registry->counters.refusals);
    pthread_mutex_unlock(&registry->lock);
    if (!pin->registration)
        return false;
    for (unsigned rail = 0; rail < registry->rail_count; rail++)
        pin->key.opaque[rail / 2] |= (uint64_t)pin->registration->regions[rail]->rkey
                                     << rail % 2 * 32;
    registry->pins++;
    return true;
}

void registry_unpin(struct registry *registry, const struct pin *pin)
{
    if (!pin->registration)
        return;
    registry->pins--;
    pthread_mutex_lock(&registry->lock);
    let_go(registry, pin->registration);
    while (registry->idle_count > IDLE_COUNT_MAX || registry->idle_bytes > registry->idle_bytes_max)
        evict_oldest(registry);
    pthread_mutex_unlock(&registry->lock);
}

uint32_t pin_local_key(const struct pin *pin, unsigned rail)
{
    return pin->registration->regions[rail]->lkey;
}

uint32_t remote_key_on(const struct remote_key *key, unsigned rail)
{
    return (uint32_t)(key->opaque[rail / 2] >> rail % 2 * 32);
}

adv_result registry_keep(struct registry *registry, void *memory, size_t bytes)
{
    const struct extent extent = {(uintptr_t)memory, (uintptr_t)memory + bytes};
    char action[64];

    if (bytes == 0 || !registry->may_pin)
        return ADV_OK;
    pthread_mutex_lock(&registry->lock);
    struct registration *registration = create(registry, extent, true);
    if (!registration && errno != ENOMEM)
        registration = create(registry, extent, false);
    const int cause = errno;
    if (registration)
        list_in(registration, &registry->kept);
    pthread_mutex_unlock(&registry->lock);
    if (registration)
        return ADV_OK;
    snprintf(action, sizeof action, "register %zu bytes with the adapter", bytes);
    errno = cause;
    return adapter_refused(action);
}

void registry_release(struct registry *registry, void *memory)
{
    pthread_mutex_lock(&registry->lock);
    struct registration *kept =
        registration_of(intervals_starting_at(&registry->kept, (uintptr_t)memory));
    if (kept) {
        list_in(kept, NULL);
        let_go(registry, kept);
    }
    pthread_mutex_unlock(&registry->lock);
}

void registry_init(struct registry *registry, struct loop *loop)
{
    registry->page_bytes = page_bytes();
    /* Pinned pages cannot be swapped, migrated or reclaimed. */
    registry->idle_bytes_max = (size_t)sysconf(_SC_PHYS_PAGES) / 4 * registry->page_bytes;
    /* Since Linux 5.12 a forked child gets its own copy of pinned pages. Before, ibv_fork_init()
     * must withhold them, and then a late deregistration would mark whatever is mapped there. */
    registry->may_pin = ibv_is_fork_initialized() != IBV_FORK_DISABLED || ibv_fork_init() == 0;
    registry->may_cache = ibv_is_fork_initialized() == IBV_FORK_UNNEEDED;
    registry->loop = loop;
    registry->retry.fire = await_news;
    pthread_mutex_init(&registry->lock, NULL);
    list_init(&registry->idle);
    list_init(&registry->busy);
}

void registry_destroy(struct registry *registry)
{
    if (registry->monitor) {
        loop_lock(registry->loop);
        loop_remove(registry->loop, &registry->news);
        loop_timer_stop(registry->loop, &registry->retry);
        loop_unlock(registry->loop);
        page_monitor_close(registry->monitor);
    }
    list_for_each (node, &registry->idle)
        destroy(registry, container_of(node, struct registration, node));
    list_for_each (node, &registry->busy)
        destroy(registry, container_of(node, struct registration, node));
    pthread_mutex_destroy(&registry->lock);
}

void registry_count(const struct registry *registry, struct counter_list *list)
{
    counter_add(list, registry->counters.registrations, "verbs.registrations");
    counter_add(list, registry->counters.hits, "verbs.cache.hits");
    counter_add(list, registry->counters.misses, "verbs.cache.misses");
    counter_add(list, registry->counters.invalidations, "verbs.cache.invalidations");
    counter_add(list, registry->counters.evictions, "verbs.cache.evictions");
    counter_add(list, registry->counters.refusals, "verbs.pins.refused");
}
