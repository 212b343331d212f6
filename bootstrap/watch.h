/*
 * What the service threads of a job do together over their tree: the barrier of finalize, ending
 * the job with one message, proving deadlocks, and telling who waits for whom.
 *
 * Everything here runs with the loop's lock held.
 */
#pragma once

#include "activity.h"
#include "bell.h"
#include "launcher.h"
#include "tree.h"
#include "waiters.h"

/* A subtree's answer to a wave. The sums count only if all are stuck. */
struct wave_tally {
    bool all_stuck, all_looked;
    uint64_t epochs, sent, received;
};

struct watch {
    struct tree tree;
    struct launcher *launcher;
    struct launcher_listener listener;
    struct activity_source *activity; /* Null until the tree is joined. */

    struct {
        struct bell *bell; /* Not null: this rank is finalizing. */
        neighbour_set children;
        bool is_reported;
        atomic_bool is_over;
    } leaving;

    struct {
        bool has_begun, is_told, all_told;
        int status, teller; /* A neighbour, or -1 at the rank that printed. */
        neighbour_set unanswered, lost;
    } ending;

    struct {
        struct loop_timer timer;
        neighbour_set unanswered;
        struct wave_tally tally, previous;
        uint64_t looks;
        int alike; /* Waves in a row. */
    } waves;

    struct {
        struct loop_timer patience, stall_timer;
        neighbour_set unanswered;
        uint64_t number, stall_ns, stalled_epoch, printed_ns;
        struct waiters *waiters; /* Not null: one is being taken. */
        bool ends_job;
    } census;
};

static inline int watch_rank(const struct watch *watch)
{
    return watch->tree.directory->rank;
}

static inline struct activity watch_activity(const struct watch *watch)
{
    struct activity activity;

    watch->activity->read(watch->activity, &activity);
    return activity;
}

/* watch.c */
adv_result watch_open(struct watch *watch, struct launcher *launcher, struct directory *directory,
                      struct loop *loop);
adv_result watch_start(struct watch *watch, struct activity_source *activity);
void watch_leave(struct watch *watch, struct bell *bell);
void watch_close(struct watch *watch);

/* ending.c */

/* Any thread; takes the loop's lock for good. */
ADV_PRINTF(4, 5)
_Noreturn void ending_begin(struct watch *watch, int status, int lost_rank, const char *format,
                            ...);
void ending_on_frame(struct watch *watch, int neighbour, const struct frame *frame);
void ending_on_attached(struct watch *watch, int neighbour);
void ending_on_lost(struct watch *watch, int neighbour, int cause);

/* deadlock.c */
void deadlock_start(struct watch *watch);
void deadlock_on_frame(struct watch *watch, int neighbour, const struct frame *frame);

/* census.c */
void census_start(struct watch *watch);
void census_stop(struct watch *watch);

/* Has the root print who waits for whom. With ends_job, only at the root. */
void census_request(struct watch *watch, bool ends_job);
void census_on_frame(struct watch *watch, int neighbour, const struct frame *frame);
