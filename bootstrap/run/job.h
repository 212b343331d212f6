/* A job on this host: its processes, and how they end. */
#pragma once

#include "binding.h"
#include "launcher.h"
#include "options.h"
#include "orphans.h"
#include "pmi_line.h"

#include <signal.h>
#include <sys/resource.h>

enum rank_stage { RANK_STARTED, RANK_JOINED, RANK_FINALIZED };

struct rank {
    pid_t pid; /* 0 once it has ended. */
    int wait_status;
    int pmi; /* -1 once closed. */
    struct pmi_reader reader;
    enum rank_stage stage;
    bool in_barrier;
};

/* After a failure: the ranks may flush their output, then get SIGTERM, then SIGKILL. */
enum job_stage { JOB_RUNNING, JOB_FLUSHING, JOB_TERMINATING, JOB_KILLING };

struct job {
    const struct options *options;
    int size, alive;
    struct rank *ranks;
    struct binding *binding;
    struct orphanage orphanage;
    char name[32], host_name[72];

    void *pairs; /* What the ranks have put: a tsearch() tree. */
    int in_barrier;
    bool fenced;

    int epoll, signals;
    sigset_t inherited_mask;
    struct rlimit inherited_files;

    enum job_stage stage;
    uint64_t stage_ends_ns;
    bool failed, failure_is_announced;
    struct ending failure;     /* The first. */
    const struct rank *absent; /* The first to exit with status 0 before the fence. */
    int signal_passed;         /* The last one that asked the job to end. */
};

/* Runs the job to its end, and returns adverb-run's exit status. */
int job_run(const struct options *options);

/* Each of these ends the job, and counts only if it is the first failure. */
ADV_PRINTF(4, 5)
void job_blame(struct job *job, const struct rank *rank, int status, const char *format, ...);
void job_announced(struct job *job, const struct ending *ending);
void job_aborted(struct job *job, const struct rank *rank, int status);

void job_hang_up(const struct job *job, struct rank *rank);
