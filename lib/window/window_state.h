/* The state of a window. Include window.h rather than this file. */
#pragma once

enum window_flavour { WINDOW_CREATED, WINDOW_ALLOCATED, WINDOW_SHARED, WINDOW_DYNAMIC };

/* A range of a member's memory, and the ways to it. */
struct area {
    uint64_t address; /* In its owner's process. */
    size_t bytes;
    uint64_t shared;       /* For engine_map(); 0 if it cannot be mapped. */
    struct remote_key key; /* The adapter's, if pinned. */
    bool pinned;
};

/* Areas that do not overlap, by address. */
struct area_list {
    struct area *items;
    size_t count, capacity;
};

/* A fair reader-writer lock; see lock.c. */
struct fair_lock {
    _Atomic uint32_t holders;
    _Atomic uint32_t next_ticket, serving;
    _Atomic uint64_t watchers; /* Bit (job rank % 64) is set by a rank that awaits a change. */
};

/* What each member keeps where the others on its host can load and store it. */
struct window_control {
    /* Held, never across a wait, to accumulate into the member's memory or use `attached`. */
    _Alignas(CACHE_LINE) atomic_bool guard;

    _Alignas(CACHE_LINE) struct fair_lock lock;

    _Alignas(CACHE_LINE) struct area part;
    size_t unit;
    uint64_t probe;    /* The address of a private word, on which to try cross-process copy. */
    uint64_t attached; /* For engine_map(): a dynamic window's areas. */
    size_t attached_count;
    _Atomic uint64_t detachments;

    /* For each member on this host, the number of its last batch that someone has set out
     * to run. */
    _Alignas(CACHE_LINE) _Atomic uint32_t claims[];
};

/* An overtaking lock is a shared one that does not queue. An assumed one is not taken at all. */
enum lock_mode { LOCK_NONE, LOCK_SHARED, LOCK_OVERTAKING, LOCK_EXCLUSIVE, LOCK_ASSUMED };
enum lock_stage { LOCK_WANTED, LOCK_QUEUED, LOCK_COUNTED, LOCK_HELD };

struct lock_attempt {
    enum lock_mode mode;
    enum lock_stage stage;
    uint32_t ticket;
    bool overtook; /* It went past ranks that were queueing. */
};

/* What this rank knows of a member. It is made on first use. */
struct target {
    /* While this is the window's epoch, accesses are loads and stores at `memory`. */
    _Atomic uint64_t direct_epoch;
    char *memory;                   /* Null unless the member's part is mapped here. */
    size_t unit;                    /* 0 until the part is known. */
    struct window_control *control; /* Null unless the member is a neighbour. */
    struct area part;

    adv_window *window;
    int rank, job_rank;
    struct list node;         /* Among the window's. */
    struct link *atomic_link; /* Through the adapter, even to a neighbour. */

    uint64_t admitted_epoch;     /* The last in which it was cleared for access. */
    uint64_t started_epoch;      /* The last that window_start() opened with it. */
    unsigned posts, completions; /* Notices that have come and are not used up. */
    struct lock_attempt lock;
    struct target *next_locked; /* In the window's `locked` or `overtaken`. */

    struct list questions;  /* About its memory, oldest first. */
    struct area_list known; /* What it has attached, as far as this rank has asked. */
    uint64_t detachments;   /* The control block's, when `known` was last valid. */
    bool knows_ours;        /* It has asked about memory that this rank attached. */

    struct batch *open_batch;
    struct list sent_batches; /* Oldest first. */
    struct list batching;     /* In the context's list, while it has batches of either kind. */
    unsigned sent_count, revoked_count;
    uint32_t last_batch;
};

/* A member that is reached through shared memory, or this rank itself. */
struct neighbour {
    int rank;
    uint64_t control; /* For engine_map(). */
};

enum epoch_kind { EPOCH_NONE, EPOCH_FENCE, EPOCH_START, EPOCH_LOCKS, EPOCH_LOCK_ALL };

/* This bit of an epoch's number marks one that is made of locks. */
enum { EPOCH_PASSIVE = 1 };

struct adv_window {
    /* The first four are also read outside the engine. */
    struct target *_Atomic *targets; /* By rank; only the pages in use cost memory. */
    int size;
    atomic_uint unpolled; /* Synchronisations since the last poll. */
    _Atomic uint64_t epoch;

    struct engine *engine;
    adv_group *group;   /* The window's own. */
    struct map_node id; /* By the group's scope. */
    enum window_flavour flavour;
    char *memory; /* This rank's part. */
    void *block;  /* What it allocated, for one part or for all. */
    struct pin pin;
    struct window_control *control;
    struct neighbour *neighbours; /* By rank. */
    int neighbour_count, own_index;
    struct list known_targets;
    uint64_t probe;

    bool copies;          /* Neighbours can use cross-process copy. */
    bool adapter_atomics; /* Aligned 64-bit integers are updated by the adapter alone. */
    bool serves;          /* It has asked for the service thread. */
    bool parts_visible;   /* The program may load and store its neighbours' parts. */

    enum epoch_kind epoch_kind;
    bool fence_used, unchecked, exposed;
    unsigned lock_count;
    struct target *locked;    /* By window_lock_all(). */
    struct target *overtaken; /* By the last window_lock_all(). */
    struct target_set {
        struct target **items;
        size_t count, capacity;
    } started, posted;

    struct list remote_queue, remote_counted; /* Other hosts' attempts on this rank's lock. */
    struct list proxying;                     /* In the context's list, while there are any. */

    struct area_list attached; /* Its items are where neighbours can read them. */
    struct pin *attached_pins;
    size_t empty_attachments;
    unsigned forgetting; /* Members that have yet to confirm a detach. */

    struct list operations; /* Batches and transfers under way, oldest first. */
    unsigned operation_count;
    uint64_t last_serial;
};
