/*
 * Ending a job with one message, whatever the launcher does.
 *
 * adverb-run prints the first message that it is handed. Elsewhere a complaint travels up the tree,
 * the root prints the first, and the exit status spreads back out. A rank that hears nothing, since
 * its way to the root is cut, prints after a while unless the launcher has killed it by then.
 */
#include "clock.h"
#include "watch.h"

#include <errno.h>
#include <poll.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum {
    VERDICT_MS = 1300, /* Longer than the root needs to spread the news and call the launcher. */
    ECHO_MS = 500,
    LINGER_MS = 700,
    TRIPPED_MS = 100,
    SERVE_MS = 10,
    NOBODY = -1,
};

static uint64_t after_ms(unsigned ms)
{
    return clock_ns() + ms * NS_PER_MS;
}

/* A launcher that is told to abort drops what it has not read yet. */
static void print(const struct ending *ending)
{
    const uint64_t deadline_ns = after_ms(100);
    int unread = 0;

    dprintf(STDERR_FILENO, "adverb: %s\n", ending->text);
    while (!isatty(STDERR_FILENO) && ioctl(STDERR_FILENO, FIONREAD, &unread) == 0 && unread > 0 &&
           clock_ns() < deadline_ns)
        poll(NULL, 0, 1);
}

static void spread(struct watch *watch, int teller, int status)
{
    const neighbour_set others = teller == NOBODY ? UINT64_MAX : ~neighbour_bit(teller);

    loan_close(&watch->tree.kept_for_lost);
    watch->ending.is_told = watch->ending.all_told = true;
    watch->ending.status = status;
    watch->ending.teller = teller;
    watch->ending.unanswered =
        watch->tree.missing | tree_send(&watch->tree, others, FRAME_END, &status, sizeof status);
}

/* Rank 1 stands in for a root that has gone. */
static bool is_root(const struct watch *watch)
{
    return watch_rank(watch) == 0 ||
           (watch_rank(watch) == 1 && watch->ending.lost & neighbour_bit(PARENT));
}

static void complain(struct watch *watch, const struct ending *ending)
{
    const size_t bytes = offsetof(struct ending, text) + strlen(ending->text);
    const uint64_t deadline_ns = after_ms(VERDICT_MS);
    bool is_sent = false;

    while (!watch->ending.is_told && !is_root(watch) && clock_ns() < deadline_ns) {
        is_sent = is_sent ||
                  tree_send(&watch->tree, neighbour_bit(PARENT), FRAME_COMPLAINT, ending, bytes);
        tree_serve(&watch->tree, SERVE_MS);
    }
    if (!watch->ending.is_told) {
        print(ending);
        spread(watch, NOBODY, ending->status);
    }
}

static _Noreturn void abort_job(struct launcher *launcher, int status, bool all_told)
{
    if (launcher->ops->abort)
        launcher->ops->abort(launcher, status, all_told);
    if (launcher->arbitrates)
        poll(NULL, 0, LINGER_MS);
    _exit(status);
}

/* The rank that printed goes first, so that the launcher takes no other exit for the cause. */
static _Noreturn void finish(struct watch *watch)
{
    const int teller = watch->ending.teller;

    for (const uint64_t until = after_ms(ECHO_MS); watch->ending.unanswered && clock_ns() < until;)
        tree_serve(&watch->tree, SERVE_MS);

    const bool all_told =
        watch->ending.all_told && !watch->ending.unanswered && !watch->ending.lost;
    /* Hydra knows by which signal the rank died, and says so if it ends the job itself. */
    if (teller == NOBODY && !all_told && watch->launcher->tripwire)
        poll(NULL, 0, TRIPPED_MS);
    if (teller == NOBODY)
        abort_job(watch->launcher, watch->ending.status, all_told);
    tree_send(&watch->tree, neighbour_bit(teller), FRAME_END_ECHO, &all_told, sizeof all_told);
    for (const uint64_t until = after_ms(LINGER_MS);
         watch->tree.attached[teller] && clock_ns() < until;)
        tree_serve(&watch->tree, SERVE_MS);
    _exit(watch->ending.status);
}

static void flush_output(void)
{
    /* The application may be stopped in the middle of a printf. */
    if (ftrylockfile(stdout) == 0) {
        fflush_unlocked(stdout);
        funlockfile(stdout);
    }
}

static _Noreturn void end(struct watch *watch, const struct ending *ending)
{
    struct launcher *launcher = watch->launcher;

    watch->ending.has_begun = true;
    flush_output();
    if (launcher->arbitrates) {
        launcher->ops->announce(launcher, ending);
        abort_job(launcher, ending->status, false);
    }
    if (!watch->activity) {
        /* There is no tree yet. What fails this early mostly fails at rank 0 too, which speaks. */
        if (watch_rank(watch) != 0)
            poll(NULL, 0, VERDICT_MS);
        print(ending);
        abort_job(launcher, ending->status, false);
    }
    complain(watch, ending);
    finish(watch);
}

void ending_begin(struct watch *watch, int status, int lost_rank, const char *format, ...)
{
    struct ending ending = {.status = status, .lost_rank = lost_rank};
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(ending.text, sizeof ending.text, format, arguments);
    va_end(arguments);
    loop_lock(watch->tree.loop);
    end(watch, &ending);
}

static void on_end(struct watch *watch, int neighbour, const struct frame *frame)
{
    static const bool yes = true;
    int status;

    /* Two ranks have printed, and their news has met. */
    if (watch->ending.is_told) {
        tree_send(&watch->tree, neighbour_bit(neighbour), FRAME_END_ECHO, &yes, sizeof yes);
        return;
    }
    frame_read(frame, &status, sizeof status);
    flush_output();
    spread(watch, neighbour, status);
    if (!watch->ending.has_begun) {
        watch->ending.has_begun = true;
        finish(watch);
    }
}

void ending_on_frame(struct watch *watch, int neighbour, const struct frame *frame)
{
    if (frame->kind == FRAME_END) {
        on_end(watch, neighbour, frame);
    } else if (frame->kind == FRAME_END_ECHO) {
        bool all_told;
        frame_read(frame, &all_told, sizeof all_told);
        watch->ending.all_told &= all_told;
        watch->ending.unanswered &= ~neighbour_bit(neighbour);
    } else if (!watch->ending.has_begun) {
        struct ending ending;
        frame_read(frame, &ending, sizeof ending);
        ending.text[sizeof ending.text - 1] = '\0';
        end(watch, &ending);
    }
}

void ending_on_attached(struct watch *watch, int neighbour)
{
    if (watch->ending.is_told)
        tree_send(&watch->tree, neighbour_bit(neighbour), FRAME_END, &watch->ending.status,
                  sizeof watch->ending.status);
}

void ending_on_lost(struct watch *watch, int neighbour, int cause)
{
    const struct directory *directory = watch->tree.directory;
    const int rank = watch->tree.ranks[neighbour];
    const char *host_name = watch->tree.host_names[neighbour];

    watch->ending.lost |= neighbour_bit(neighbour);
    watch->ending.unanswered &= ~neighbour_bit(neighbour);
    if (watch->ending.has_begun)
        return;

    if (cause == 0 || cause == ECONNRESET || cause == ECONNREFUSED || cause == EPIPE)
        ending_begin(watch, 1, rank, "rank %d on %s was killed, or exited without finalizing", rank,
                     host_name);
    ending_begin(watch, 1, rank,
                 "rank %d on %s cannot reach rank %d on %s: %s; that host or the network between "
                 "them is down, or a firewall blocks TCP",
                 directory->rank, directory->host_name, rank, host_name, strerror(cause));
}
