/*
 * Learns from the kernel, through userfaultfd, when private anonymous memory loses its pages.
 *
 * A thread that unmaps watched memory is held until the monitor's own thread has read the event.
 * So that thread never allocates, frees or calls verbs, and nor does anyone who holds its lock.
 * One thread at a time may call these functions.
 */
#pragma once

#include "intervals.h"

enum { CHANGES_MAX = 64, PIECES_MAX = 12 };

/* Ranges whose pages may have been replaced. */
struct changes {
    size_t count;
    struct extent extents[CHANGES_MAX];
};

/* Where a range passes from one of the kernel's mappings to the next; the last is its end. */
struct pieces {
    size_t count;
    uintptr_t ends[PIECES_MAX];
};

enum verdict {
    VERDICT_WATCHED, /* No event is on its way: page_monitor_take() gives every change so far. */
    VERDICT_BUSY,    /* Some watched memory is changing right now. */
    VERDICT_UNWATCHED,
};

struct page_monitor;

/* Null where the kernel cannot or may not do this. */
struct page_monitor *page_monitor_open(void);
void page_monitor_close(struct page_monitor *monitor);

/* Readable while there are changes to take. */
int page_monitor_fd(const struct page_monitor *monitor);
void page_monitor_take(struct page_monitor *monitor, struct changes *changes);

/* Starts to watch whole pages. False if the kernel cannot vouch for them. */
bool page_monitor_watch(struct page_monitor *monitor, struct extent pages, struct pieces *pieces);

/* Checks some of the pages of a range that was watched, in constant time per piece. */
enum verdict page_monitor_check(const struct page_monitor *monitor, struct extent pages,
                                const struct pieces *pieces);
