/*
 * One-sided access. Include <adverb.h> rather than this file.
 *
 * Each rank of a group puts some memory into a window. The others read, write and update it while
 * its owner does something else. An access needs an open epoch, and is complete when that ends or
 * after a flush. Only accumulates and compare-and-swaps of the same basic element may meet on one
 * location; they are atomic by element, and those of one rank take effect in order.
 *
 * Ownership: an access borrows its buffers until it is complete. Layouts may be freed at once.
 * Threads: accesses, flushes, and locks of different ranks may run at the same time. Calls that
 * open or close one epoch may not.
 */
#ifndef ADVERB_WINDOW_H
#define ADVERB_WINDOW_H

#include "layout.h"
#include "types.h"

typedef struct adv_window adv_window;

enum adv_window_flags {
    /** Accumulates on 64-bit integers are a few words long, so the adapter should do them. */
    ADV_WINDOW_WORD_ATOMICS = 1,

    /** For adv_window_allocate() on one host: each rank's part follows the previous rank's. */
    ADV_WINDOW_SHARED = 2,
};

/* Making and freeing a window are collectives. Ownership: yours until adv_window_free(). */

/** The fastest kind: the window allocates each rank's part. Ownership: *memory is the window's. */
ADV_API adv_result adv_window_allocate(adv_group *group, size_t bytes, unsigned flags,
                                       void **memory, adv_window **window);

/** A window over memory that exists. Ownership: it must stay mapped while the window lives. */
ADV_API adv_result adv_window_create(adv_group *group, void *memory, size_t bytes, unsigned flags,
                                     adv_window **window);

/** A window to which ranks attach memory later. An offset into it is an address in the target. */
ADV_API adv_result adv_window_create_dynamic(adv_group *group, adv_window **window);

/** No epoch may be open. Ownership: clears *window, and frees what it allocated. */
ADV_API adv_result adv_window_free(adv_window **window);

/** Add memory to a dynamic window. Ownership: it must stay mapped until it is detached. */
ADV_API adv_result adv_window_attach(adv_window *window, void *memory, size_t bytes);

/** Undo adv_window_attach() of the same address. Ownership: no access may still use the memory. */
ADV_API adv_result adv_window_detach(adv_window *window, const void *memory);

/** Where to load and store a rank's part; null and 0 if nowhere. Ownership: the window's. */
ADV_API adv_result adv_window_part(adv_window *window, int rank, void **memory, size_t *bytes);

/**
 * Where an access goes: count elements of a layout, offset bytes into a rank's part. With a null
 * layout, the count and layout are those of the caller's buffer.
 */
typedef struct adv_place {
    int rank;
    size_t offset;
    size_t count;
    const adv_layout *layout;
} adv_place;

/** A place that is shaped like the caller's buffer. */
static inline adv_place adv_at(int rank, size_t offset)
{
    const adv_place place = {rank, offset, 0, NULL};
    return place;
}

/** Write to a place. */
ADV_API adv_result adv_put(adv_window *window, adv_data from, adv_place to);

/** Read from a place. */
ADV_API adv_result adv_get(adv_window *window, adv_data to, adv_place from);

/** Set each element of a place to itself combined with the operand's, by a predefined op. */
ADV_API adv_result adv_accumulate(adv_window *window, adv_data operand, adv_place place,
                                  const adv_op *op);

/**
 * adv_accumulate() that also fetches the old values into a buffer shaped like the operand.
 * With ADV_KEEP it is an atomic read, and the operand's base may be null.
 */
ADV_API adv_result adv_fetch_accumulate(adv_window *window, adv_data operand, void *old,
                                        adv_place place, const adv_op *op);

/** Fetch one integer of the given basic element, and replace it by *value if it was *expected. */
ADV_API adv_result adv_compare_swap(adv_window *window, const adv_layout *element,
                                    const void *value, const void *expected, void *old, int rank,
                                    size_t offset);

/** Collective: complete all ranks' accesses, and open an epoch to every rank. */
ADV_API adv_result adv_window_fence(adv_window *window);

/** Let the listed ranks access this one. Waits for nobody. Ownership: the array is not kept. */
ADV_API adv_result adv_window_post(adv_window *window, const int *origins, size_t count);

/** Open an epoch to the listed ranks, which must post. Ownership: the array is not kept. */
ADV_API adv_result adv_window_start(adv_window *window, const int *targets, size_t count);

/** End the epoch of adv_window_start(). */
ADV_API adv_result adv_window_complete(adv_window *window);

/** Wait until every rank listed in adv_window_post() has completed. */
ADV_API adv_result adv_window_wait(adv_window *window);

/** Open an epoch to one rank, which need do nothing. Locks are granted in the order of asking. */
ADV_API adv_result adv_window_lock(adv_window *window, int rank, bool exclusive);

/** End the epoch of adv_window_lock(). */
ADV_API adv_result adv_window_unlock(adv_window *window, int rank);

/** Open an epoch with a shared lock on every rank. Each is taken when it is first needed. */
ADV_API adv_result adv_window_lock_all(adv_window *window);

/** End the epoch of adv_window_lock_all(). */
ADV_API adv_result adv_window_unlock_all(adv_window *window);

/** Under a lock, complete this rank's accesses to one rank. */
ADV_API adv_result adv_window_flush(adv_window *window, int rank);

/** Under a lock, complete all of this rank's accesses. */
ADV_API adv_result adv_window_flush_all(adv_window *window);

/** Order this rank's loads and stores against accesses. Call it in a loop that awaits a put. */
ADV_API adv_result adv_window_sync(adv_window *window);

#endif
