/* Joining and leaving a job, memory, and counters. Include <adverb.h> rather than this file. */
#ifndef ADVERB_CONTEXT_H
#define ADVERB_CONTEXT_H

#include "types.h"

/** Stores every rank's `bytes` at all, in rank order. Returns 0 on success. */
typedef int adv_allgather_fn(const void *mine, void *all, size_t bytes, void *user);

/** All zero gives the defaults. */
typedef struct adv_options {
    bool threads;       /**< Several threads may be inside calls at once. */
    bool errors_return; /**< Failing calls return a code instead of ending the job. */

    /** To live beside another MPI, set these and Adverb leaves the launcher alone. */
    adv_allgather_fn *allgather; /**< Called only during adv_init(). */
    void *user;                  /**< Passed to allgather. */
    int rank, size;
} adv_options;

/**
 * Join the job. Every rank calls this. A program started without a launcher is a job of one rank.
 * Ownership: options may be null and is not kept. The context is yours until adv_finalize().
 * Threads: any one. A launcher admits one context per process, once.
 */
ADV_API adv_result adv_init(const adv_options *options, adv_context **context);

/**
 * Leave the job; returns when every rank has called it. Reports messages never received.
 * Ownership: frees the context, its world group and what adv_alloc() still holds.
 * Threads: no other thread may use the context during or after the call.
 */
ADV_API adv_result adv_finalize(adv_context *context);

/** End every rank of the job with an exit status. Threads: any, at any time. */
ADV_API __attribute__((noreturn)) void adv_abort(adv_context *context, int status);

/** The group of all ranks. Ownership: the context's. Threads: any. */
ADV_API adv_group *adv_world(adv_context *context);

/** The caller's rank in the group, from 0; -1 for a null group. Threads: any. */
ADV_API int adv_rank(const adv_group *group);

/** The number of ranks in the group; 0 for a null group. Threads: any. */
ADV_API int adv_size(const adv_group *group);

/**
 * Allocate the fastest kind of buffer: ranks on this host map it, and it stays registered with
 * the adapter. It is aligned to 64 bytes, and from 4 KiB on to a page. A forked child shares it.
 * Ownership: yours until adv_free().
 */
ADV_API adv_result adv_alloc(adv_context *context, size_t bytes, void **memory);

/** Free what adv_alloc() gave; null is allowed. Ownership: no operation may still use it. */
ADV_API adv_result adv_free(adv_context *context, void *memory);

/**
 * Register a buffer with the adapter now, so that no transfer within it pays for that.
 * Ownership: the memory stays yours, and must stay mapped until adv_deregister().
 */
ADV_API adv_result adv_register(adv_context *context, void *memory, size_t bytes);

/** Undo adv_register() of the same address. Ownership: no operation may still use the buffer. */
ADV_API adv_result adv_deregister(adv_context *context, void *memory);

/** "shm" or "verbs": what carries messages to a rank; null for a bad rank. Ownership: static. */
ADV_API const char *adv_transport(const adv_group *group, int rank);

/** One of the figures that ADVERB_STATS prints, such as "verbs.read.bytes". */
typedef struct adv_counter {
    char name[48];
    uint64_t value;
} adv_counter;

/** Copy up to capacity counters and return how many there are. Ownership: counters is yours. */
ADV_API size_t adv_counters(adv_context *context, adv_counter *counters, size_t capacity);

/** Why this thread's last call failed. Ownership: valid until its next failure. Threads: any. */
ADV_API const char *adv_error_message(void);

/** The library's version, such as "0.1.0". Ownership: static. Threads: any, at any time. */
ADV_API const char *adv_version(void);

/** Seconds on this host's monotonic clock. Threads: any, at any time. */
ADV_API double adv_time(void);

#endif
