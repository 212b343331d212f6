#include "job.h"
#include "clock.h"
#include "errors.h"
#include "identity.h"
#include "output.h"
#include "ranks.h"
#include "server.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#define FLUSH_NS (300 * NS_PER_MS)
#define TERMINATE_NS (700 * NS_PER_MS)
#define KILL_AGAIN_NS (20 * NS_PER_MS)

enum { STATUS_SIGNALLED = 128 };

static int number_of(const struct job *job, const struct rank *rank)
{
    return (int)(rank - job->ranks);
}

static void enter(struct job *job, enum job_stage stage, uint64_t longest_ns)
{
    job->stage = stage;
    job->stage_ends_ns = clock_ns() + longest_ns;
}

/* Only ranks that have met can tell each other to flush. */
static void start_ending(struct job *job)
{
    if (job->stage == JOB_RUNNING)
        enter(job, JOB_FLUSHING, job->fenced ? FLUSH_NS : 0);
}

static void record(struct job *job, const struct ending *ending)
{
    if (!job->failed)
        job->failure = *ending;
    job->failed = true;
}

void job_announced(struct job *job, const struct ending *ending)
{
    job->failure_is_announced |= !job->failed;
    record(job, ending);
    start_ending(job);
}

void job_blame(struct job *job, const struct rank *rank, int status, const char *format, ...)
{
    struct ending ending = {.status = status, .lost_rank = NO_RANK};
    const size_t used = (size_t)snprintf(ending.text, sizeof ending.text, "rank %d on %s ",
                                         number_of(job, rank), job->host_name);
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(ending.text + used, sizeof ending.text - used, format, arguments);
    va_end(arguments);

    /* Its neighbours saw only that it had gone. */
    if (job->failed && job->failure.lost_rank == number_of(job, rank))
        job->failed = job->failure_is_announced = false;
    record(job, &ending);
    /* After finalize the others need nothing more of it, and may still be writing results. */
    if (rank->stage != RANK_FINALIZED || !job->fenced)
        start_ending(job);
}

void job_aborted(struct job *job, const struct rank *rank, int status)
{
    if (!job->failed)
        job_blame(job, rank, status, "aborted the job with status %d", status);
    start_ending(job);
    if (job->stage == JOB_FLUSHING && job->failure.lost_rank == NO_RANK)
        job->stage_ends_ns = 0;
}

void job_hang_up(const struct job *job, struct rank *rank)
{
    if (rank->pmi < 0)
        return;
    epoll_ctl(job->epoll, EPOLL_CTL_DEL, rank->pmi, NULL);
    close(rank->pmi);
    rank->pmi = -1;
}

static void judge_exit(struct job *job, const struct rank *rank)
{
    const int status = rank->wait_status;

    if (WIFSIGNALED(status) && WTERMSIG(status) == job->signal_passed)
        job_blame(job, rank, STATUS_SIGNALLED + WTERMSIG(status),
                  "was ended by signal %d (%s), which was sent to adverb-run", WTERMSIG(status),
                  strsignal(WTERMSIG(status)));
    else if (WIFSIGNALED(status))
        job_blame(job, rank, STATUS_SIGNALLED + WTERMSIG(status), "was killed by signal %d (%s)",
                  WTERMSIG(status), strsignal(WTERMSIG(status)));
    else if (rank->stage == RANK_JOINED)
        job_blame(job, rank, WEXITSTATUS(status) ? WEXITSTATUS(status) : 1,
                  "exited with status %d without finalizing", WEXITSTATUS(status));
    else if (WEXITSTATUS(status))
        job_blame(job, rank, WEXITSTATUS(status), "exited with status %d", WEXITSTATUS(status));
    else if (!job->fenced && !job->absent)
        job->absent = rank;
}

static void rank_ended(struct job *job, struct rank *rank, int wait_status)
{
    rank->pid = 0;
    rank->wait_status = wait_status;
    job->alive--;
    server_serve(job, rank); /* Its last words come first. */
    if (job->stage == JOB_FLUSHING && job->failure.lost_rank == number_of(job, rank))
        job->stage_ends_ns = 0;

    /* Others may stumble over a killed rank, and complain, before its SIGCHLD has come. */
    const bool is_cause = job->failure_is_announced && job->stage != JOB_KILLING &&
                          WIFSIGNALED(wait_status) && WTERMSIG(wait_status) == SIGKILL;
    if (is_cause)
        job->failed = job->failure_is_announced = false;
    if (is_cause || job->stage <= JOB_FLUSHING)
        judge_exit(job, rank);
}

static void reap(struct job *job)
{
    int wait_status;
    pid_t pid;

    while ((pid = waitpid(-1, &wait_status, WNOHANG)) > 0)
        for (int i = 0; i < job->size; i++)
            if (job->ranks[i].pid == pid)
                rank_ended(job, &job->ranks[i], wait_status);
}

static void signal_ranks(const struct job *job, int signal)
{
    for (int i = 0; i < job->size; i++)
        if (job->ranks[i].pid)
            kill(job->ranks[i].pid, signal);
}

static void report_stall(struct job *job)
{
    if (server_ask_report(job))
        return;
    if (job->in_barrier) {
        const struct rank *late = job->ranks;
        while (late->in_barrier)
            late++;
        fprintf(stderr, "adverb: %d of %d ranks wait in init; the first one missing is rank %d\n",
                job->in_barrier, job->size, number_of(job, late));
    } else {
        fprintf(stderr, "adverb: no rank is between init and finalize\n");
    }
}

static void take_signal(struct job *job, const struct signalfd_siginfo *info)
{
    const int signal = (int)info->ssi_signo;
    const bool asks_to_end = signal == SIGINT || signal == SIGTERM || signal == SIGHUP;

    if (signal == SIGCHLD)
        return;
    if (signal == SIGQUIT) {
        report_stall(job);
        return;
    }
    /* The ranks share this process group, so Ctrl-C has reached them already. */
    if (signal != SIGINT || info->ssi_code != SI_KERNEL)
        signal_ranks(job, signal);
    /* Ranks may catch it and take their time, but a second Ctrl-C is final. */
    if (signal == SIGINT && job->signal_passed == SIGINT && job->stage == JOB_RUNNING) {
        job_announced(job, &(struct ending){STATUS_SIGNALLED + SIGINT, NO_RANK, "interrupted"});
        job->stage_ends_ns = 0;
    }
    if (asks_to_end)
        job->signal_passed = signal;
}

static void advance_ending(struct job *job)
{
    if (job->stage == JOB_RUNNING || clock_ns() < job->stage_ends_ns)
        return;
    if (job->stage == JOB_FLUSHING) {
        signal_ranks(job, SIGTERM);
        signal_ranks(job, SIGCONT);
        enter(job, JOB_TERMINATING, TERMINATE_NS);
    } else {
        signal_ranks(job, SIGKILL);
        enter(job, JOB_KILLING, KILL_AGAIN_NS);
    }
}

static int timeout_ms(const struct job *job)
{
    const uint64_t now = clock_ns();

    if (job->stage == JOB_RUNNING)
        return -1;
    return job->stage_ends_ns > now ? (int)((job->stage_ends_ns - now) / NS_PER_MS) + 1 : 0;
}

static void serve_events(struct job *job)
{
    struct epoll_event events[64];
    struct signalfd_siginfo info;
    const int count = epoll_wait(job->epoll, events, count_of(events), timeout_ms(job));

    for (int i = 0; i < count; i++) {
        if (events[i].data.ptr)
            server_serve(job, events[i].data.ptr);
        else if (read(job->signals, &info, sizeof info) == sizeof info)
            take_signal(job, &info);
    }
}

static void supervise(struct job *job)
{
    for (reap(job); job->alive; reap(job)) {
        if (job->absent && job->in_barrier && job->stage == JOB_RUNNING)
            job_blame(job, job->absent, 1, "exited without joining the others, who wait in init");
        advance_ending(job);
        serve_events(job);
    }
    /* Each death may bring more orphans. */
    for (; job->stage != JOB_RUNNING && orphanage_kill(&job->orphanage); reap(job)) {
        enter(job, JOB_KILLING, KILL_AGAIN_NS);
        serve_events(job);
    }
}

static adv_result catch_signals(struct job *job)
{
    static const int caught[] = {SIGCHLD, SIGHUP,  SIGINT,  SIGQUIT,
                                 SIGTERM, SIGUSR1, SIGUSR2, SIGALRM};
    struct epoll_event event = {.events = EPOLLIN};
    sigset_t set;

    sigemptyset(&set);
    for (size_t i = 0; i < count_of(caught); i++) {
        struct sigaction action;
        sigaction(caught[i], NULL, &action);
        /* Honour nohup. A shell ignores SIGQUIT in any background job, so that says nothing. */
        if (action.sa_handler != SIG_IGN || caught[i] == SIGCHLD || caught[i] == SIGQUIT)
            sigaddset(&set, caught[i]);
    }
    signal(SIGCHLD, SIG_DFL);
    sigprocmask(SIG_BLOCK, &set, &job->inherited_mask);
    job->signals = signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK);
    job->epoll = epoll_create1(EPOLL_CLOEXEC);
    if (epoll_ctl(job->epoll, EPOLL_CTL_ADD, job->signals, &event) != 0)
        return error_system("watch for signals");
    return ADV_OK;
}

static adv_result prepare(struct job *job)
{
    uint64_t id = 0;
    const adv_result result = random_fill(&id, sizeof id);

    snprintf(job->name, sizeof job->name, "adverb_%016" PRIx64, id);
    gethostname(job->host_name, sizeof job->host_name - 1);
    orphanage_open(&job->orphanage);
    for (int i = 0; i < job->size; i++)
        job->ranks[i].pmi = -1;
    return result == ADV_OK ? catch_signals(job) : result;
}

/* An abort with a multiple of 256 must not look like success. */
static int exit_status(const struct job *job)
{
    if (!job->failed || job->failure.status == 0)
        return 0;
    return job->failure.status & 0xff ? job->failure.status & 0xff : 1;
}

int job_run(const struct options *options)
{
    struct job job = {.options = options, .size = options->size};
    struct output *output = NULL;

    job.ranks = must_calloc((size_t)job.size, sizeof *job.ranks);
    adv_result result = prepare(&job);
    if (result == ADV_OK)
        result = spawn_ranks(&job, &output);
    if (result != ADV_OK) {
        struct ending ending = {.status = 1, .lost_rank = NO_RANK};
        snprintf(ending.text, sizeof ending.text, "%s", error_text());
        job_announced(&job, &ending);
    }
    supervise(&job);

    /* The reader of our output may be slow, and from here on a signal should end the wait. */
    signal(SIGQUIT, SIG_IGN);
    sigprocmask(SIG_SETMASK, &job.inherited_mask, NULL);
    const bool delivered = output_close(output, job.failed);
    if (job.failed)
        fprintf(stderr, "adverb: %s\n", job.failure.text);
    server_destroy(&job);
    binding_destroy(job.binding);
    orphanage_close(&job.orphanage);
    free(job.ranks);
    return job.failed || delivered ? exit_status(&job) : 1;
}
