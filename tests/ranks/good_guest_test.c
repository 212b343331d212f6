/* The library leaves the process as it found it, and takes little while it waits. */
// ranks: 2
// stages: shm strict
#include "job.h"

#include <malloc.h>
#include <sched.h>
#include <signal.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

struct surroundings {
    void (*handlers[32])(int);
    bool blocked[32];
    cpu_set_t cpus;
};

static struct job job;

static void check_same(const struct surroundings *a, const struct surroundings *b)
{
    for (int number = 1; number < 32; number++)
        CHECK(a->handlers[number] == b->handlers[number] &&
              a->blocked[number] == b->blocked[number]);
    CHECK(CPU_EQUAL(&a->cpus, &b->cpus));
}

static struct surroundings look_around(void)
{
    struct surroundings seen = {0};
    sigset_t blocked;

    CHECK(sigprocmask(SIG_BLOCK, NULL, &blocked) == 0);
    CHECK(sched_getaffinity(0, sizeof seen.cpus, &seen.cpus) == 0);
    for (int number = 1; number < 32; number++) {
        struct sigaction action;
        CHECK(sigaction(number, NULL, &action) == 0);
        seen.handlers[number] = action.sa_handler;
        seen.blocked[number] = sigismember(&blocked, number);
    }
    return seen;
}

static void a_long_wait_uses_under_two_percent_of_a_core(void)
{
    const unsigned seconds = (unsigned)test_effort(2, 2, 5);

    job_meet(&job, 1 - job.rank);
    if (job.rank == 0)
        sleep(seconds);
    const clock_t before = clock();
    job_meet(&job, 1 - job.rank);
    CHECK((double)(clock() - before) / CLOCKS_PER_SEC < 0.02 * seconds);
}

/* The sender leaves the library with more than a ring holds, and comes back only when told. */
static void queued_sends_leave_while_the_sender_computes(void)
{
    enum { COUNT = 2000 };
    static adv_request *requests[COUNT];
    static int values[COUNT];
    pid_t sender = getpid();
    sigset_t wanted;
    int number = -1;

    sigemptyset(&wanted);
    sigaddset(&wanted, SIGUSR1);
    sigprocmask(SIG_BLOCK, &wanted, NULL);
    if (job.rank == 1) {
        CHECK_OK(adv_recv(job.world, adv_bytes(&sender, sizeof sender), 0, 0, NULL));
        usleep(20000);
        for (int i = 0; i < COUNT; i++) {
            CHECK_OK(adv_recv(job.world, adv_bytes(&number, sizeof number), 0, 0, NULL));
            CHECK_EQUAL(number, i);
        }
        CHECK(kill(sender, SIGUSR1) == 0);
    } else {
        CHECK_OK(adv_send(job.world, adv_bytes(&sender, sizeof sender), 1, 0));
        for (int i = 0; i < COUNT; i++) {
            values[i] = i;
            CHECK_OK(adv_isend(job.world, adv_bytes(&values[i], sizeof(int)), 1, 0, &requests[i]));
        }
        CHECK(sigwait(&wanted, &number) == 0);
        CHECK_OK(adv_wait_all(requests, COUNT, NULL));
    }
    sigprocmask(SIG_UNBLOCK, &wanted, NULL);
}

static void cycle(size_t count)
{
    for (size_t i = 0; i < count; i++) {
        adv_request *request;
        void *memory;

        CHECK_OK(adv_alloc(job.context, i % 3000, &memory));
        CHECK_OK(adv_irecv(job.world, adv_bytes(memory, 0), job.rank, 0, &request));
        CHECK_OK(adv_ssend(job.world, adv_bytes(NULL, 0), job.rank, 0));
        CHECK_OK(adv_wait(&request, NULL));
        CHECK_OK(adv_free(job.context, memory));
    }
}

static void cycles_leave_memory_and_descriptors_flat(void)
{
    cycle(3000);
    const size_t heap = mallinfo2().uordblks;
    const int descriptors = descriptor_count();
    cycle(test_effort(10000, 100000, 1000000));
    CHECK(mallinfo2().uordblks <= heap + 16384);
    CHECK(descriptor_count() <= descriptors);
}

int main(void)
{
    const struct surroundings before = look_around();
    const int descriptors = descriptor_count();

    job = job_join((adv_options){0});
    const struct surroundings during = look_around();
    check_same(&before, &during);
    a_long_wait_uses_under_two_percent_of_a_core();
    queued_sends_leave_while_the_sender_computes();
    cycles_leave_memory_and_descriptors_flat();
    CHECK_OK(adv_finalize(job.context));
    const struct surroundings after = look_around();
    check_same(&before, &after);
    CHECK(descriptor_count() <= descriptors);
    return 0;
}
