/* More peers than a rank watches at once: contact is made on first use, and nobody
 * is overlooked. */
// ranks: 24
// stages: shm asan strict
#include "job.h"

#include <stdlib.h>

int main(void)
{
    const struct job job = job_join((adv_options){0});
    const size_t rounds = test_effort(3, 20, 500);

    CHECK_EQUAL(job_counter(&job, "peers.contacted"), 0);
    for (size_t round = 0; round < rounds; round++) {
        for (int step = 1; step < job.size; step++) {
            const int target = (job.rank + step) % job.size;
            const size_t value = round * 1000 + (size_t)job.rank;
            CHECK_OK(adv_send(job.world, adv_bytes(&value, sizeof value), target, (int)round));
        }
        for (int step = 1; step < job.size; step++) {
            adv_status status;
            size_t value = 0;
            CHECK_OK(adv_recv(job.world, adv_bytes(&value, sizeof value), ADV_ANY_SOURCE,
                              (int)round, &status));
            CHECK_EQUAL(value, round * 1000 + (size_t)status.source);
        }
    }
    CHECK_EQUAL(job_counter(&job, "peers.contacted"), job.size - 1);
    CHECK(job_counter(&job, "shm.watched_links") <= 16);
    CHECK_OK(adv_finalize(job.context));
    return 0;
}
