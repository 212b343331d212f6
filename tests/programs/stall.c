/* stall MODE: jobs that deadlock, and jobs that only look as if they did. See main(). */
#include "job.h"

#include <pthread.h>
#include <unistd.h>

enum { SLOW_S = 5, TAG = 7 };

static struct job job;
static char buffer[1 << 20];
static int next;

static void receive_first(void)
{
    adv_recv(job.world, adv_bytes(buffer, 1), next, TAG, NULL);
}

static void large_sends(void)
{
    adv_send(job.world, adv_bytes(buffer, sizeof buffer), next, TAG);
}

static void synchronous_sends(void)
{
    adv_ssend(job.world, adv_bytes(buffer, 4), next, TAG);
}

static void skipped_collective(void)
{
    CHECK_OK(adv_barrier(job.world));
    if (job.rank == 1)
        adv_recv(job.world, adv_bytes(buffer, 1), ADV_ANY_SOURCE, ADV_ANY_TAG, NULL);
    else
        adv_barrier(job.world);
}

static void finalized_peer(void)
{
    if (job.rank != 0)
        adv_recv(job.world, adv_bytes(buffer, 1), 0, TAG, NULL);
}

static void *send_late(void *unused)
{
    sleep(SLOW_S);
    CHECK_OK(adv_send(job.world, adv_bytes(buffer, 0), next, TAG));
    return unused;
}

static void slow_rank(void)
{
    if (job.rank == job.size - 1)
        send_late(NULL);
    if (job.rank == 0)
        CHECK_OK(adv_recv(job.world, adv_bytes(buffer, 0), job.size - 1, TAG, NULL));
}

static void slow_thread(void)
{
    pthread_t thread;

    CHECK(pthread_create(&thread, NULL, send_late, NULL) == 0);
    CHECK_OK(adv_recv(job.world, adv_bytes(buffer, 0), ADV_ANY_SOURCE, TAG, NULL));
    CHECK(pthread_join(thread, NULL) == 0);
}

static void polling(void)
{
    const double until = adv_time() + SLOW_S;
    bool found;

    while (job.rank == job.size - 1 && adv_time() < until)
        CHECK_OK(adv_iprobe(job.world, 0, TAG, &found, NULL));
    CHECK_OK(adv_barrier(job.world));
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
        bool threads;
    } modes[] = {
        {"receive-first", receive_first, false},
        {"lone-thread", receive_first, true},
        {"large-sends", large_sends, false},
        {"synchronous-sends", synchronous_sends, false},
        {"skipped-collective", skipped_collective, false},
        {"finalized-peer", finalized_peer, false},
        {"slow-rank", slow_rank, false},
        {"slow-thread", slow_thread, true},
        {"polling", polling, false},
    };
    size_t i = 0;

    while (argc != 2 || strcmp(modes[i].name, argv[1]) != 0)
        CHECK(++i < sizeof modes / sizeof *modes);
    job = job_join((adv_options){.threads = modes[i].threads});
    next = (job.rank + 1) % job.size;
    modes[i].run();
    CHECK_OK(adv_finalize(job.context));
    return 0;
}
