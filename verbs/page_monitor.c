#include "page_monitor.h"
#include "budget.h"
#include "errors.h"
#include "thread.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/userfaultfd.h>
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Reading the list of mappings is slow, so one that cannot be watched is remembered a while. */
enum { SHUNNED_MAX = 8, SHUNNED_USES = 256 };

struct page_monitor {
    int events, news, stop; /* A userfaultfd and two eventfds. */
    pthread_t thread;
    pthread_mutex_t lock; /* Held from reading an event until it is among the changes. */
    struct changes changes;
    struct {
        struct extent extent;
        unsigned uses_left;
    } shunned[SHUNNED_MAX];
    size_t shunned_count;
};

struct mapping {
    struct extent extent;
    bool is_private_anonymous;
};

/*
 * Asks the kernel to resolve a minor fault, which it never does in anonymous memory. But first it
 * checks that no event is unread (EAGAIN) and that the range lies in one watched mapping (ENOENT).
 * The latter catches shmat(SHM_REMAP), which replaces pages without an event.
 */
static enum verdict probe(const struct page_monitor *monitor, struct extent pages)
{
    struct uffdio_continue request = {.range = {pages.start, pages.end - pages.start}};

    if (ioctl(monitor->events, UFFDIO_CONTINUE, &request) == 0)
        return VERDICT_UNWATCHED;
    if (errno == EAGAIN)
        return VERDICT_BUSY;
    return errno == EINVAL ? VERDICT_WATCHED : VERDICT_UNWATCHED;
}

/* Nothing is ever write-protected, so no access faults. Fails on another monitor's memory. */
static bool enrol(const struct page_monitor *monitor, struct extent pages)
{
    struct uffdio_register request = {.range = {pages.start, pages.end - pages.start},
                                      .mode = UFFDIO_REGISTER_MODE_WP};

    return ioctl(monitor->events, UFFDIO_REGISTER, &request) == 0;
}

static void withdraw(const struct page_monitor *monitor, struct extent pages)
{
    const struct uffdio_range range = {pages.start, pages.end - pages.start};

    ioctl(monitor->events, UFFDIO_UNREGISTER, &range);
}

/* With the lock held. When the list is full, its last range grows. */
static void note_change(struct page_monitor *monitor, uintptr_t start, uintptr_t end)
{
    struct changes *changes = &monitor->changes;

    if (start >= end)
        return;
    if (changes->count == 0)
        eventfd_write(monitor->news, 1);
    if (changes->count == CHANGES_MAX) {
        changes->count--;
        start = min_size(start, changes->extents[changes->count].start);
        end = max_size(end, changes->extents[changes->count].end);
    }
    changes->extents[changes->count++] = (struct extent){start, end};
}

static void read_event(struct page_monitor *monitor)
{
    struct uffd_msg event;

    if (read(monitor->events, &event, sizeof event) != sizeof event)
        return;
    if (event.event == UFFD_EVENT_REMAP) {
        note_change(monitor, event.arg.remap.from, event.arg.remap.from + event.arg.remap.len);
        note_change(monitor, event.arg.remap.to, event.arg.remap.to + event.arg.remap.len);
    } else if (event.event == UFFD_EVENT_UNMAP || event.event == UFFD_EVENT_REMOVE) {
        note_change(monitor, event.arg.remove.start, event.arg.remove.end);
    }
}

static void *read_events(void *argument)
{
    struct page_monitor *monitor = argument;
    struct pollfd sources[] = {{monitor->events, POLLIN, 0}, {monitor->stop, POLLIN, 0}};

    while (!sources[1].revents) {
        poll(sources, count_of(sources), -1);
        pthread_mutex_lock(&monitor->lock);
        read_event(monitor);
        pthread_mutex_unlock(&monitor->lock);
    }
    return NULL;
}

int page_monitor_fd(const struct page_monitor *monitor)
{
    return monitor->news;
}

void page_monitor_take(struct page_monitor *monitor, struct changes *changes)
{
    eventfd_t ignored;

    pthread_mutex_lock(&monitor->lock);
    changes->count = monitor->changes.count;
    if (unlikely(changes->count)) {
        *changes = monitor->changes;
        monitor->changes.count = 0;
        eventfd_read(monitor->news, &ignored);
    }
    pthread_mutex_unlock(&monitor->lock);
}

/* A line is "start-end rw-p offset major:minor inode name". */
static bool next_mapping(FILE *maps, struct mapping *mapping)
{
    static const char anonymous[] = " 00:00 0 ";
    char line[128];
    char *rest;

    if (!fgets(line, sizeof line, maps))
        return false;
    for (int c = (unsigned char)line[strlen(line) - 1]; c != '\n' && c != EOF;)
        c = getc(maps);
    mapping->extent.start = strtoul(line, &rest, 16);
    mapping->extent.end = strtoul(rest + 1, &rest, 16);
    const char *device = strchr(rest + strlen(" rw-p "), ' ');
    mapping->is_private_anonymous =
        rest[4] == 'p' && device && strncmp(device, anonymous, strlen(anonymous)) == 0;
    return true;
}

static bool is_shunned(struct page_monitor *monitor, uintptr_t address)
{
    for (size_t i = 0; i < SHUNNED_MAX; i++)
        if (monitor->shunned[i].uses_left && monitor->shunned[i].extent.start <= address &&
            address < monitor->shunned[i].extent.end) {
            monitor->shunned[i].uses_left--;
            return true;
        }
    return false;
}

/* Watching only part of a mapping would split it, and mremap() could no longer grow it. */
static bool watch_mapping(struct page_monitor *monitor, const struct mapping *mapping,
                          struct extent wanted)
{
    if (probe(monitor, wanted) != VERDICT_WATCHED) {
        /* Whatever was known about these addresses dates from another mapping. */
        pthread_mutex_lock(&monitor->lock);
        note_change(monitor, mapping->extent.start, mapping->extent.end);
        pthread_mutex_unlock(&monitor->lock);
    }
    return mapping->is_private_anonymous && enrol(monitor, mapping->extent);
}

static bool watch_mappings(struct page_monitor *monitor, struct extent pages, struct pieces *pieces)
{
    FILE *maps = fopen("/proc/self/maps", "re");
    struct mapping mapping;

    if (!maps)
        return false;
    pieces->count = 0;
    while (pages.start < pages.end && next_mapping(maps, &mapping)) {
        if (mapping.extent.end <= pages.start)
            continue;
        const struct extent piece = {pages.start, min_size(mapping.extent.end, pages.end)};
        if (mapping.extent.start > pages.start || pieces->count == PIECES_MAX)
            break;
        if (!watch_mapping(monitor, &mapping, piece)) {
            const size_t slot = monitor->shunned_count++ % SHUNNED_MAX;
            monitor->shunned[slot].extent = mapping.extent;
            monitor->shunned[slot].uses_left = SHUNNED_USES;
            break;
        }
        pages.start = pieces->ends[pieces->count++] = piece.end;
    }
    fclose(maps);
    return pages.start == pages.end;
}

bool page_monitor_watch(struct page_monitor *monitor, struct extent pages, struct pieces *pieces)
{
    const enum verdict verdict = probe(monitor, pages);

    *pieces = (struct pieces){.count = 1, .ends = {pages.end}};
    if (verdict == VERDICT_WATCHED)
        return enrol(monitor, pages); /* Changes nothing, but tells whose watch it is. */
    if (verdict == VERDICT_BUSY)
        return false;
    return !is_shunned(monitor, pages.start) && watch_mappings(monitor, pages, pieces) &&
           page_monitor_check(monitor, pages, pieces) == VERDICT_WATCHED;
}

enum verdict page_monitor_check(const struct page_monitor *monitor, struct extent pages,
                                const struct pieces *pieces)
{
    enum verdict verdict = VERDICT_WATCHED;

    for (size_t i = 0; pages.start < pages.end && verdict == VERDICT_WATCHED; i++)
        if (pieces->ends[i] > pages.start) {
            const struct extent piece = {pages.start, min_size(pieces->ends[i], pages.end)};
            verdict = probe(monitor, piece);
            pages.start = piece.end;
        }
    return verdict;
}

/* Nothing promises the order of the kernel's checks, so the probe is tried on a spare page. */
static bool probe_works(const struct page_monitor *monitor)
{
    const size_t bytes = page_bytes();
    char *page = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    if (page == MAP_FAILED)
        return false;
    const struct extent pages = {(uintptr_t)page, (uintptr_t)page + bytes};
    const bool works = probe(monitor, pages) == VERDICT_UNWATCHED && enrol(monitor, pages) &&
                       probe(monitor, pages) == VERDICT_WATCHED;
    withdraw(monitor, pages);
    munmap(page, bytes);
    return works;
}

static void destroy(struct page_monitor *monitor)
{
    const int descriptors[] = {monitor->events, monitor->news, monitor->stop};

    for (size_t i = 0; i < count_of(descriptors); i++)
        if (descriptors[i] >= 0)
            close(descriptors[i]);
    free(monitor);
}

struct page_monitor *page_monitor_open(void)
{
    struct page_monitor *monitor = must_alloc(sizeof *monitor);
    struct uffdio_api api = {
        .api = UFFD_API,
        .features = UFFD_FEATURE_EVENT_UNMAP | UFFD_FEATURE_EVENT_REMAP | UFFD_FEATURE_EVENT_REMOVE,
    };

    *monitor = (struct page_monitor){
        .events = (int)syscall(SYS_userfaultfd, O_CLOEXEC | O_NONBLOCK | UFFD_USER_MODE_ONLY),
        .news = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK),
        .stop = eventfd(0, EFD_CLOEXEC),
        .lock = PTHREAD_MUTEX_INITIALIZER,
    };
    if (monitor->events >= 0 && monitor->news >= 0 && monitor->stop >= 0 &&
        ioctl(monitor->events, UFFDIO_API, &api) == 0 && probe_works(monitor) &&
        thread_start(&monitor->thread, read_events, monitor))
        return monitor;
    destroy(monitor);
    return NULL;
}

/* Closing the descriptor is not enough: a forked child may hold it open, and then munmap() would
 * wait for a reader for ever. */
static void withdraw_everything(const struct page_monitor *monitor)
{
    FILE *maps = fopen("/proc/self/maps", "re");
    struct mapping mapping;

    if (!maps)
        return;
    while (next_mapping(maps, &mapping))
        if (mapping.is_private_anonymous && probe(monitor, mapping.extent) != VERDICT_UNWATCHED &&
            enrol(monitor, mapping.extent))
            withdraw(monitor, mapping.extent);
    fclose(maps);
}

void page_monitor_close(struct page_monitor *monitor)
{
    withdraw_everything(monitor);
    eventfd_write(monitor->stop, 1);
    pthread_join(monitor->thread, NULL);
    destroy(monitor);
}
