/* Several threads of a rank send, receive and sleep at once. */
// ranks: 2
// stages: shm asan tsan strict rxe
#include "job.h"

#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

enum { THREADS = 3, LONGEST = 70000 };

static struct job job;

static void *bounce(void *argument)
{
    const int tag = *(const int *)argument;
    uint64_t random = test_seed() + (uint64_t)tag;
    char *buffer = malloc(LONGEST);

    for (size_t round = 0; round < test_effort(20, 400, 20000); round++) {
        const size_t bytes = random_below(&random, round % 8 ? 100 : LONGEST);
        const uint64_t seed = random_next(&random);

        if ((int)(round % 2) == job.rank) {
            if (round % 100 == 1)
                usleep(4000); /* Lets the other side fall asleep. */
            pattern_fill(buffer, bytes, seed);
            CHECK_OK(adv_send(job.world, adv_bytes(buffer, bytes), 1 - job.rank, tag));
        } else {
            CHECK_OK(adv_recv(job.world, adv_bytes(buffer, bytes), 1 - job.rank, tag, NULL));
            CHECK(pattern_matches(buffer, bytes, seed));
        }
    }
    free(buffer);
    return NULL;
}

int main(void)
{
    pthread_t threads[THREADS];
    int tags[THREADS];

    job = job_join((adv_options){.threads = true});
    for (int i = 0; i < THREADS; i++) {
        tags[i] = i;
        CHECK(pthread_create(&threads[i], NULL, bounce, &tags[i]) == 0);
    }
    for (int i = 0; i < THREADS; i++)
        CHECK(pthread_join(threads[i], NULL) == 0);
    CHECK_OK(adv_finalize(job.context));
    return 0;
}
