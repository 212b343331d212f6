/* What the files of lib/window call in each other. All of it runs inside the engine. */
#pragma once

#include "window.h"

/* How many blocks a context may have for packing buffers with gaps. */
enum { STAGING_BLOCKS = 32 };

/* A context's state. */
struct windows {
    struct engine *engine;
    struct map by_scope;
    struct handler handler;
    struct task task;
    bool task_runs;
    struct list batching; /* Targets. */
    struct list proxying; /* Windows. */
    struct pool batches, moves, requests, remote_attempts;
    char *inbox, *reply; /* For commands and what they fetch; BATCH_BYTES each. */
    char *scratch;       /* GUARDED_MAX bytes. */

    /* Kept, since each costs a registration. */
    char *idle_staging[STAGING_BLOCKS];
    unsigned idle_staging_count, busy_staging_count;
};

/* window.c */

/* Frees a window without a word to the other members. */
void window_destroy(adv_window *window);

/* target.c */

ADV_COLD struct target *target_new(adv_window *window, int rank);
void target_free(struct target *target);

/* Makes no contact, and never waits. */
static inline struct target *window_target(adv_window *window, int rank)
{
    struct target *target = atomic_load_explicit(&window->targets[rank], memory_order_relaxed);

    return likely(target) ? target : target_new(window, rank);
}

static inline struct peer *target_peer(const struct target *target)
{
    return engine_peer(target->window->engine, target->job_rank);
}

static inline adv_result window_check_rank(const adv_window *window, int rank)
{
    if (likely((unsigned)rank < (unsigned)window->size))
        return ADV_OK;
    return error_set(ADV_ERR_RANK, "rank %d is not in the window, whose ranks are 0 to %d", rank,
                     window->size - 1);
}

/* A member's position among the neighbours, or -1. */
int neighbour_index(const adv_window *window, int rank);

/* Reads or writes a neighbour's memory by cross-process copy. False if that is refused. */
bool neighbour_copy(const struct target *target, enum transfer_kind kind, void *local,
                    uint64_t address, size_t bytes);

/* For a deadlock report: "for <what> rank 3 of window 0.5". A negative rank is left out. */
struct awaited {
    const adv_window *window;
    const char *what;
    int rank;
};

void describe_awaited(const void *awaited, char *text, size_t capacity);

static inline struct waiter awaiting(const struct awaited *awaited)
{
    return waiter_begin(awaited->window->engine, describe_awaited, awaited);
}

/* notice.c: packets between members. */

enum { PACKET_BATCH = PACKET_WINDOW, PACKET_BATCH_REPLY, PACKET_NOTICE };

enum notice {
    NOTICE_POST,
    NOTICE_COMPLETE,
    NOTICE_LOCK, /* With an enum lock_mode, as is the next. */
    NOTICE_UNLOCK,
    NOTICE_GRANT,    /* With whether it overtook. */
    NOTICE_QUESTION, /* With an address. */
    NOTICE_ANSWER,   /* With a struct answer. */
    NOTICE_FORGET,
    NOTICE_FORGOTTEN,
};

/* engine->windows, made on first use. */
struct windows *windows_of(struct engine *engine);

/* Runs the context's task until its lists are empty. */
void windows_activate(struct windows *windows);

/* `number` travels in the header. */
void window_send(const adv_window *window, int rank, unsigned kind, uint32_t number,
                 const void *payload, size_t bytes);

static inline void window_notify(const adv_window *window, int rank, enum notice notice,
                                 uint64_t value)
{
    window_send(window, rank, PACKET_NOTICE, notice, &value, sizeof value);
}

/* area.c: what memory a member exposes. */

/* Describes memory of this rank, and pins it if some member needs that. */
struct area area_expose(const adv_window *window, void *memory, size_t bytes, struct pin *pin);
void area_withdraw(const adv_window *window, const struct area *area, const struct pin *pin);
void areas_detach_all(adv_window *window);

/* Fills in target->part and target->unit, for a member that is no neighbour. */
void target_learn(struct target *target);

/* The attached area that holds an address; false if none does. */
bool target_find_area(struct target *target, uint64_t address, struct area *area);

void area_take_question(adv_window *window, int rank, uint64_t address);
void area_take_answer(struct target *target, const char *payload);

/* lock.c */

/* Waits until this rank holds the target's lock in target->lock.mode; it may be asked
 * for already. */
void lock_acquire(struct target *target);
void lock_release(struct target *target);

/* This rank takes its own lock on behalf of members that cannot reach it. */
void lock_take_request(adv_window *window, int rank, enum lock_mode mode);
void lock_take_release(adv_window *window, enum lock_mode mode);
bool locks_advance(struct windows *windows);
size_t lock_attempt_bytes(void);

/* epoch.c */

/* Checks that the epoch allows access to a target, and waits for its post or lock. */
adv_result epoch_admit(struct target *target);

/* Lets traffic move, and other ranks on this core run, in a loop that spins on the window. */
void window_poll_if_due(adv_window *window);

/* operation.c: accesses that are under way. */

struct operation {
    struct list node;
    struct target *target;
    uint64_t serial;
    bool borrows; /* It uses the caller's buffers. */
};

/* What an access with a request waits for. */
struct access_request {
    adv_request request;
    size_t pending;
    struct awaited awaited;
};

/* Waits until the window has room for one more. */
void operations_make_room(adv_window *window);
void operation_begin(struct operation *operation, struct target *target);
void operation_end(struct operation *operation);

/* Waits for those begun so far, to one target or for null to all. */
void operations_await_any(adv_window *window, struct target *target, enum completion completion);

static inline void operations_await(adv_window *window, struct target *target,
                                    enum completion completion)
{
    if (window->operation_count)
        operations_await_any(window, target, completion);
}

/* It starts with one hold. The other two accept null. */
struct access_request *access_request_new(const struct target *target);
void access_request_hold(struct access_request *request);
void access_request_drop(struct access_request *request);

/* An access that has been checked. Its place has the target's own addresses. */
struct errand {
    struct target *target;
    struct access *access;
    struct access_request *request;
};

/* move.c: puts and gets as transfers. */

/* Starts to move stream bytes from offset on, which lie in one run of the area at `address`.
 * Returns how many it has taken on; 0 if the transport refuses. */
size_t move_start(const struct errand *errand, const struct area *area, size_t offset,
                  uint64_t address, size_t bytes);
size_t move_bytes(void);

/* adapter.c: atomics by the adapter. */

/* Does an accumulate, fetch or compare-and-swap on the aligned word at a stream offset. */
void adapter_update(const struct errand *errand, size_t offset, uint64_t address);

/* batch.c: accesses as commands for the target. */

/* Takes on some of the stream bytes [offset, offset + bytes), and returns how many. */
size_t batch_add(const struct errand *errand, size_t offset, size_t bytes);

/* Sends what has been collected for a target, or for null for all of the window's. */
void batches_send(adv_window *window, struct target *target);
bool batches_advance(struct windows *windows);
void batch_serve(adv_window *window, int rank, uint32_t number, const struct packet *packet);
void batch_take_reply(struct target *target, bool was_run, const char *reply);
size_t batch_bytes(void);
