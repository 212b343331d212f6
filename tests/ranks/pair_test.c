/* Two ranks that hand batons, trays and relay slots back and forth, in every mixture of calls. */
// ranks: 2
// stages: shm asan
#include "collective_model.h"
#include "job.h"

#include <stdlib.h>
#include <unistd.h>

enum { LONGEST = 600000, SPREAD = 100000 };

static struct job job;
static int other;
static uint64_t common; /* Random numbers that are the same on both ranks. */
static char sent[LONGEST], received[LONGEST];
static const adv_layout *every_other; /* Only its sender can move such a message. */

static size_t random_length(size_t longest)
{
    return random_below(&common, 1 + (longest >> random_below(&common, 17)));
}

/* Either direction may be left out, which leaves all batons and trays on one side. */
static void exchange(uint64_t number)
{
    const size_t lengths[2] = {random_length(LONGEST), random_length(LONGEST)};
    const size_t senders = 1 + random_below(&common, 3);
    adv_request *requests[2] = {NULL, NULL};

    pattern_fill(sent, lengths[job.rank], number + (uint64_t)job.rank);
    if (senders >> job.rank & 1)
        CHECK_OK(adv_isend(job.world, adv_bytes(sent, lengths[job.rank]), other, 0, &requests[0]));
    if (senders >> other & 1)
        CHECK_OK(adv_irecv(job.world, adv_bytes(received, LONGEST), other, 0, &requests[1]));
    CHECK_OK(adv_wait_all(requests, 2, NULL));
    if (senders >> other & 1)
        CHECK(pattern_matches(received, lengths[other], number + (uint64_t)other));
}

static void messages_and_collectives_mix(void)
{
    adv_group *groups[2] = {job.world, NULL};
    uint64_t own = test_seed() + (uint64_t)job.rank + 1;

    CHECK_OK(adv_group_duplicate(job.world, &groups[1]));
    for (uint64_t step = 0; step < test_effort(1000, 6000, 200000); step++) {
        const adv_collective_kind kind = (adv_collective_kind)random_below(&common, TRIAL_KINDS);
        struct trial trial = trial_draw(&common, kind, random_length(30000), 2);

        trial.form = TRIAL_BLOCKING;
        if (random_below(&own, 50) == 0)
            usleep(20);
        if (random_below(&common, 3) == 0)
            exchange(2 * step);
        else
            trial_run(groups[random_below(&common, 8) == 0], &trial);
    }
    CHECK_OK(adv_group_free(&groups[1]));
}

static void broadcast_four(adv_group *group, int root)
{
    for (int i = 0; i < 4; i++)
        trial_run(group, &(struct trial){.kind = ADV_BCAST, .count = 1000, .root = root});
}

/* Each rank posts its trays in broadcasts that the other will read only after the exchange. */
static void an_exchange_finishes_while_all_trays_are_away(void)
{
    adv_group *groups[2];
    adv_request *requests[2];

    for (int i = 0; i < 2; i++) {
        CHECK_OK(adv_group_duplicate(job.world, &groups[i]));
        CHECK_OK(adv_barrier(groups[i]));
    }
    memset(sent, 'a' + job.rank, LONGEST);
    broadcast_four(groups[job.rank], job.rank);
    CHECK_OK(adv_isend(job.world, adv_array(sent, 1, every_other), other, 0, &requests[0]));
    CHECK_OK(adv_irecv(job.world, adv_bytes(received, SPREAD), other, 0, &requests[1]));
    CHECK_OK(adv_wait_all(requests, 2, NULL));
    CHECK(received[0] == 'a' + other && memcmp(received, received + 1, SPREAD - 1) == 0);
    broadcast_four(groups[other], other);
    for (int i = 0; i < 2; i++)
        CHECK_OK(adv_group_free(&groups[i]));
}

int main(void)
{
    job = job_join((adv_options){0});
    other = 1 - job.rank;
    common = test_seed();
    CHECK_OK(adv_layout_strided(SPREAD, 1, 2, ADV_UINT8, &every_other));
    messages_and_collectives_mix();
    an_exchange_finishes_while_all_trays_are_away();
    CHECK_OK(adv_layout_free(&every_other));
    CHECK_OK(adv_finalize(job.context));
    return 0;
}
