/* Several threads of each rank run collectives at once, each on a group of its own. */
// ranks: 2 3
// stages: shm asan tsan strict rxe
#include "collective_model.h"
#include "job.h"

#include <pthread.h>

enum { THREADS = 6 }; /* More than a rank keeps outboxes for. */

struct worker {
    pthread_t thread;
    adv_group *group;
    uint64_t random;
};

static void *work(void *argument)
{
    struct worker *worker = argument;

    for (size_t i = 0; i < test_effort(5, 60, 3000); i++) {
        const size_t kind = random_below(&worker->random, TRIAL_KINDS);
        const size_t count = random_below(&worker->random, i % 10 ? 40 : 9000);
        const struct trial trial =
            trial_draw(&worker->random, (adv_collective_kind)kind, count, adv_size(worker->group));
        adv_group *next;

        trial_run(worker->group, &trial);
        if (i % 20 == 4) {
            CHECK_OK(adv_group_duplicate(worker->group, &next));
            CHECK_OK(adv_group_free(&worker->group));
            worker->group = next;
        }
    }
    CHECK_OK(adv_group_free(&worker->group));
    return NULL;
}

static void *count_ranks(void *argument)
{
    adv_group *group = argument;

    for (int i = 0; i < 20; i++) {
        int count = 1;
        CHECK_OK(adv_allreduce(group, adv_in_place(), adv_array(&count, 1, ADV_INT), ADV_SUM));
        CHECK_EQUAL(count, adv_size(group));
    }
    return NULL;
}

static void threads_take_turns_on_one_group(adv_group *group)
{
    pthread_t thread;

    CHECK(!pthread_create(&thread, NULL, count_ranks, group));
    count_ranks(group);
    CHECK(!pthread_join(thread, NULL));
}

int main(void)
{
    const struct job job = job_join((adv_options){.threads = true});
    struct worker workers[THREADS];

    for (int i = 0; i < THREADS; i++) {
        workers[i].random = test_seed() + (uint64_t)i;
        CHECK_OK(adv_group_duplicate(job.world, &workers[i].group));
    }
    /* Rank 0 takes them one at a time, last first, while the others are inside all of them. */
    for (int i = THREADS - 1; i >= 0; i--) {
        CHECK(!pthread_create(&workers[i].thread, NULL, work, &workers[i]));
        if (job.rank == 0 && i >= THREADS - 2)
            CHECK(!pthread_join(workers[i].thread, NULL));
    }
    for (int i = 0; i < THREADS - (job.rank == 0 ? 2 : 0); i++)
        CHECK(!pthread_join(workers[i].thread, NULL));
    threads_take_turns_on_one_group(job.world);
    CHECK_OK(adv_finalize(job.context));
    return 0;
}
