/*
 * verbs_traffic LONGEST ROUNDS [COMMAND [wait]]: two ranks exchange checked messages, in each round
 * a burst of short ones and one of LONGEST bytes each way. Then, if there is a command, rank 0 runs
 * it and they go on for as many rounds; or, with "wait", rank 0 only waits while rank 1 computes.
 */
#include "job.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { BURST = 40, SHORT_MAX = 9000 };

static struct job job;
static uint64_t random_state;

static void pass(char *buffer, size_t bytes, int sender)
{
    const uint64_t seed = random_next(&random_state);
    adv_status status;

    if (job.rank == sender) {
        pattern_fill(buffer, bytes, seed);
        CHECK_OK(adv_send(job.world, adv_bytes(buffer, bytes), 1 - sender, 0));
    } else {
        CHECK_OK(adv_recv(job.world, adv_bytes(buffer, bytes), sender, 0, &status));
        CHECK(status.length == bytes && pattern_matches(buffer, bytes, seed));
    }
}

static void run_rounds(char *buffer, size_t longest, size_t rounds)
{
    for (size_t turn = 0; turn < 2 * rounds; turn++) {
        for (int i = 0; i < BURST; i++)
            pass(buffer, random_below(&random_state, i % 4 ? 200 : SHORT_MAX), (int)(turn % 2));
        pass(buffer, longest, (int)(turn % 2));
    }
}

int main(int argc, char **argv)
{
    CHECK(argc >= 3);
    const size_t longest = strtoul(argv[1], NULL, 10);
    const size_t rounds = strtoul(argv[2], NULL, 10);
    char *buffer = malloc(longest + SHORT_MAX);

    job = job_join((adv_options){0});
    random_state = test_seed();
    CHECK(buffer && job.size == 2 && strcmp(adv_transport(job.world, 1 - job.rank), "verbs") == 0);
    run_rounds(buffer, longest, rounds);
    if (argc > 3 && job.rank == 0)
        CHECK_EQUAL(system(argv[3]), 0);
    while (argc > 4 && job.rank == 1)
        pause();
    if (argc > 4)
        pass(buffer, 1, 1);
    if (argc > 3)
        run_rounds(buffer, longest, rounds);
    CHECK_OK(adv_finalize(job.context));
    free(buffer);
    if (job.rank == 0)
        puts("all bytes arrived");
    return 0;
}
