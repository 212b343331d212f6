/* The directory: every rank's cards in one record with the launcher. */
#include "bootstrap.h"
#include "clock.h"
#include "errors.h"
#include "identity.h"
#include "map.h"
#include "watch.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { LATE_AFTER_S = 30, RANKS_THAT_TELL = 4 };

/* A record is the secret at rank 0, and then each card after its length in one byte. */
_Static_assert(SECRET_BYTES + CARD_KINDS * (1 + CARD_MAX) <= RECORD_MAX, "the cards fit");

struct membership {
    struct directory directory;
    struct watch watch;
    struct launcher *launcher;
    struct loop *loop;
    struct loop_timer late;
    uint8_t cards[CARD_KINDS][1 + CARD_MAX];
};

/* A process has one launcher, and fork and exit are the process's affairs. */
static struct {
    struct membership *membership;
    pid_t pid;
    int status;
} process_job;

static struct membership *membership_of(struct directory *directory)
{
    return container_of(directory, struct membership, directory);
}

static adv_result publish(struct directory *directory, enum card card, const void *bytes,
                          size_t count)
{
    uint8_t *kept = membership_of(directory)->cards[card];

    kept[0] = (uint8_t)count;
    memcpy(kept + 1, bytes, count);
    return ADV_OK;
}

static adv_result fetch(struct membership *membership, int rank, struct record *record)
{
    memset(record, 0, sizeof *record);
    loop_lock(membership->loop);
    const adv_result result = membership->launcher->ops->fetch(membership->launcher, rank, record);
    loop_unlock(membership->loop);
    return result;
}

static adv_result lookup(struct directory *directory, int rank, enum card card, void *bytes,
                         size_t *count)
{
    struct record record;
    const adv_result result = fetch(membership_of(directory), rank, &record);
    const uint8_t *at = record.bytes + (rank == 0 ? SECRET_BYTES : 0);

    for (enum card earlier = 0; earlier < card; earlier++)
        at += 1 + min_size(*at, CARD_MAX);
    *count = min_size(*at, CARD_MAX);
    memset(bytes, 0, CARD_MAX);
    memcpy(bytes, at + 1, *count);
    return result;
}

static void tell_of_latecomers(struct loop_timer *timer)
{
    const struct directory *directory = &container_of(timer, struct membership, late)->directory;

    dprintf(STDERR_FILENO,
            "adverb: rank %d on %s: still waiting for all %d ranks to start; if one has exited "
            "before init, this job will never begin (under srun, -K or -W 10 would end it)\n",
            directory->rank, directory->host_name, directory->size);
}

static adv_result exchange(struct membership *membership, const struct record *mine)
{
    const uint64_t stall_ns = membership->watch.census.stall_ns;

    if (membership->directory.rank < RANKS_THAT_TELL)
        loop_timer_start(membership->loop, &membership->late,
                         stall_ns ? stall_ns : LATE_AFTER_S * NS_PER_S);
    const adv_result result = membership->launcher->ops->exchange(membership->launcher, mine);
    loop_timer_stop(membership->loop, &membership->late);
    return result;
}

static adv_result fence(struct directory *directory)
{
    struct membership *membership = membership_of(directory);
    struct record record = {.count = directory->rank == 0 ? SECRET_BYTES : 0};
    adv_result result = record.count ? random_fill(record.bytes, SECRET_BYTES) : ADV_OK;

    for (enum card card = 0; card < CARD_KINDS; card++) {
        const size_t count = 1 + (size_t)membership->cards[card][0];
        memcpy(record.bytes + record.count, membership->cards[card], count);
        record.count += count;
    }
    if (result == ADV_OK)
        result = exchange(membership, &record);
    if (result == ADV_OK && directory->rank != 0)
        result = fetch(membership, 0, &record);
    memcpy(directory->secret, record.bytes, SECRET_BYTES);
    return result;
}

static void fail(struct directory *directory, int status, const char *message)
{
    ending_begin(&membership_of(directory)->watch, status, NO_RANK, "%s", message);
}

static void note_exit_status(int status, void *unused)
{
    (void)unused;
    process_job.status = status;
}

/* A destructor, since exit handlers may still finalize. Other launchers would not name the rank,
 * or not even end the job. */
__attribute__((destructor)) static void check_finalized(void)
{
    struct membership *membership = process_job.membership;

    if (!membership || process_job.pid != getpid() || membership->launcher->arbitrates)
        return;
    fflush(NULL);
    ending_begin(&membership->watch, process_job.status & 0xff ? process_job.status : 1, NO_RANK,
                 "rank %d on %s exited with status %d without finalizing",
                 membership->directory.rank, membership->directory.host_name, process_job.status);
}

static void forget_job_in_child(void)
{
    if (process_job.membership)
        tree_disown(&process_job.membership->watch.tree);
    process_job.membership = NULL;
}

adv_result bootstrap_open(const adv_options *options, struct loop *loop,
                          const struct settings *settings, struct directory **opened)
{
    static const struct directory_ops ops = {publish, fence, lookup, fail};
    struct launcher *launcher;
    const adv_result result = launcher_open(options, loop, &launcher);

    if (result != ADV_OK)
        return result;
    struct membership *membership = must_calloc(1, sizeof *membership);
    struct directory *directory = &membership->directory;
    *directory = (struct directory){.ops = &ops,
                                    .rank = launcher->rank,
                                    .size = launcher->size,
                                    .app = launcher->app,
                                    .job_id = launcher->job_id};
    gethostname(directory->host_name, sizeof directory->host_name - 1);
    directory->host_id =
        hash_bytes(network_id(), directory->host_name, strlen(directory->host_name));
    membership->launcher = launcher;
    membership->loop = loop;
    membership->late.fire = tell_of_latecomers;
    membership->watch.census.stall_ns = settings->stall_report_s * NS_PER_S;
    *opened = directory;
    return watch_open(&membership->watch, launcher, directory, loop);
}

adv_result bootstrap_watch(struct directory *directory, struct activity_source *activity)
{
    struct membership *membership = membership_of(directory);

    if (directory->size > 1 && membership->launcher->ops->abort) {
        process_job.membership = membership;
        process_job.pid = getpid();
        on_exit(note_exit_status, NULL);
        pthread_atfork(NULL, NULL, forget_job_in_child);
    }
    loop_lock(membership->loop);
    const adv_result result = watch_start(&membership->watch, activity);
    loop_unlock(membership->loop);
    return result;
}

void bootstrap_leave(struct directory *directory, struct bell *bell)
{
    struct membership *membership = membership_of(directory);

    loop_lock(membership->loop);
    watch_leave(&membership->watch, bell);
    loop_unlock(membership->loop);
}

bool bootstrap_all_left(const struct directory *directory)
{
    const struct membership *membership = (const struct membership *)directory;

    return atomic_load_explicit(&membership->watch.leaving.is_over, memory_order_acquire);
}

void bootstrap_close(struct directory *directory)
{
    struct membership *membership = membership_of(directory);

    if (process_job.membership == membership)
        process_job.membership = NULL;
    loop_lock(membership->loop);
    watch_close(&membership->watch);
    loop_unlock(membership->loop);
    membership->launcher->ops->close(membership->launcher);
    free(membership);
}

int bootstrap_thread_count(const struct directory *directory)
{
    return ((const struct membership *)directory)->launcher->thread_count;
}
