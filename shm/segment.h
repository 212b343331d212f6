/*
 * The memory that a host's ranks share: one sparse file without a name, which holds
 *
 *     the roster | a channel for each pair of ranks | a heap for each rank
 *
 * A part is reserved before its first use, so that a lack of memory is an error and not SIGBUS.
 */
#pragma once

#include "bell.h"
#include "directory.h"

enum { HOST_RANKS_MAX = 4096, PAGE_MAX = 64 * KIB };

/* What a rank tells the others about itself. */
struct identity {
    int rank;
    int cpu; /* The one CPU that it is bound to, or -1. */
    int pid; /* In its own namespace; reading the cookie proves that it means the same in ours. */
    uint64_t cookie, cookie_address;
};

struct member {
    _Alignas(2 * CACHE_LINE) struct bell bell;
    struct identity identity;

    /* A hint: it is in a call that waits, and will answer promptly. */
    _Alignas(2 * CACHE_LINE) atomic_bool is_waiting;

    /* Bit i: member i has written to a channel that this rank is not watching. */
    _Alignas(2 * CACHE_LINE) _Atomic uint64_t knocked_words;
    _Atomic uint64_t knocks[HOST_RANKS_MAX / 64];
};

void member_knock(struct member *member, unsigned from);

/* Knocks taken off the bitmap but not answered yet. They go before new ones, so nobody starves. */
struct knocks {
    uint64_t words, bits;
    unsigned word;
};

static inline bool knocks_are_waiting(const struct knocks *taken, const struct member *own)
{
    return taken->bits | taken->words |
           atomic_load_explicit(&own->knocked_words, memory_order_relaxed);
}

/* The next member that has knocked, or -1. */
int knocks_next(struct knocks *taken, struct member *own);

struct roster {
    struct bell unfinished; /* Armed until the rest is written. */
    int count;
    bool crowded;
    uint32_t data_bytes; /* In each direction of a channel; a power of two. */
    uint64_t channels_offset, channel_bytes;
    uint64_t heaps_offset, heap_bytes;
    struct member members[]; /* In the order of their job ranks. */
};

struct segment {
    int file;
    int socket; /* Until the roster is complete. */
    bool leads;
    struct roster *roster;
    size_t roster_bytes;
    int me; /* This rank's index in the roster. */
    uint64_t cookie;
};

/* Before the job's fence: the first rank on the host starts to listen, and the others dial it. */
adv_result segment_meet(struct segment *segment, const struct directory *directory);

/* After the fence, when all have dialled: the listener makes the file and hands it round. */
adv_result segment_join(struct segment *segment, const struct directory *directory);

void segment_close(struct segment *segment);

/* The index of a job rank in the roster, or -1. */
int segment_find(const struct segment *segment, int rank);

/* Both set error_text() on failure. */
void *segment_map(const struct segment *segment, uint64_t offset, size_t bytes);
adv_result segment_reserve(const struct segment *segment, uint64_t offset, size_t bytes);

/* For segment_join(): makes the file, with a roster that is still unfinished. */
adv_result segment_create(struct segment *segment);

/* For segment_join(): lays out the file for these ranks, and finishes the roster. */
adv_result segment_publish(struct segment *segment, struct identity *ranks, int count, int cpus);

/* For segment_join(): waits for the roster, and maps it. */
adv_result segment_attach(struct segment *segment, int rank);
