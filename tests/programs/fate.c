/*
 * fate MODE: what becomes of rank TEST_VICTIM (1 unless set) while the others wait for it.
 *   none             nothing; every rank prints "rank R of N"
 *   kill, exit0, exit3, abort7
 *   stop             it is stopped for three seconds, and the job then ends well
 *   linger           nobody ever finishes; every rank prints "pid P"
 */
#include "job.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static void stop_for_a_while(void)
{
    const pid_t self = getpid();
    const pid_t waker = fork();

    if (waker == 0) {
        sleep(5);
        kill(self, SIGCONT);
        exit(0);
    }
    raise(SIGSTOP);
    CHECK(waitpid(waker, NULL, 0) == waker);
}

static void meet_fate(const struct job *job, const char *mode)
{
    if (strcmp(mode, "kill") == 0)
        raise(SIGKILL);
    if (strncmp(mode, "exit", 4) == 0)
        exit(mode[4] - '0');
    if (strcmp(mode, "abort7") == 0)
        adv_abort(job->context, 7);
    if (strcmp(mode, "stop") == 0)
        stop_for_a_while();
    while (strcmp(mode, "linger") == 0)
        pause();
}

int main(int argc, char **argv)
{
    const char *chosen = getenv("TEST_VICTIM");
    const int victim = chosen ? (int)strtol(chosen, NULL, 10) : 1;
    const struct job job = job_join((adv_options){0});
    const char *mode = argc > 1 ? argv[1] : "none";

    if (strcmp(mode, "none") == 0) {
        printf("rank %d of %d\n", job.rank, job.size);
    } else {
        if (strcmp(mode, "linger") == 0)
            printf("pid %d\n", getpid());
        CHECK_OK(adv_barrier(job.world));
        if (job.rank == victim)
            meet_fate(&job, mode);
    }
    CHECK_OK(adv_barrier(job.world));
    CHECK_OK(adv_finalize(job.context));
    return 0;
}
