/*
 * exchange [MODE]: every rank passes checked messages of all protocols round a ring.
 *   deny-copy   first forbids cross-process copy and membarrier, as a container may
 *   unreceived  also sends two messages that nobody receives
 *   bad-rank    also sends to a rank that does not exist
 */
#include "deny.h"
#include "job.h"

#include <sys/syscall.h>

enum { LONGEST = 1 << 20 };

static void pass_round(const struct job *job, char *out, char *in)
{
    const int next = (job->rank + 1) % job->size;
    const int previous = (job->rank + job->size - 1) % job->size;

    for (size_t bytes = 1; bytes <= LONGEST; bytes *= 16) {
        adv_request *request;

        pattern_fill(out, bytes, bytes + (size_t)job->rank);
        CHECK_OK(adv_isend(job->world, adv_bytes(out, bytes), next, 0, &request));
        CHECK_OK(adv_recv(job->world, adv_bytes(in, bytes), previous, 0, NULL));
        CHECK_OK(adv_wait(&request, NULL));
        CHECK(pattern_matches(in, bytes, bytes + (size_t)previous));
    }
}

int main(int argc, char **argv)
{
    static char out[LONGEST];
    static char in[LONGEST];
    const char *mode = argc > 1 ? argv[1] : "";
    void *shared;

    if (strcmp(mode, "deny-copy") == 0) {
        deny_cross_process_copy();
        deny_call(SYS_membarrier);
    }
    const struct job job = job_join((adv_options){0});
    pass_round(&job, out, in);
    CHECK_OK(adv_alloc(job.context, LONGEST, &shared));
    pass_round(&job, shared, in);
    pass_round(&job, out, shared);

    for (int tag = 7; strcmp(mode, "unreceived") == 0 && job.rank == 0 && tag < 9; tag++)
        CHECK_OK(adv_send(job.world, adv_bytes(out, 12), 1, tag));
    if (strcmp(mode, "bad-rank") == 0)
        adv_send(job.world, adv_bytes(out, 1), job.size, 0);
    CHECK_OK(adv_finalize(job.context));
    return 0;
}
