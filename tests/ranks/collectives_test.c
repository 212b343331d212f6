/* Every native collective, in every form, with the algorithms that the library chooses. */
// ranks: 1 2 3 4 8
// crowd: 64
#include "collective_model.h"
#include "job.h"

#include <stdlib.h>
#include <time.h>

static adv_group *world;
static int rank, size;
static uint64_t common; /* Random numbers that are the same on all ranks. */

static struct trial draw(size_t count_max)
{
    const adv_collective_kind kind = (adv_collective_kind)random_below(&common, TRIAL_KINDS);

    return trial_draw(&common, kind, random_below(&common, count_max + 1), size);
}

static void dawdle(uint64_t *state)
{
    if (random_below(state, 4) == 0)
        nanosleep(&(struct timespec){.tv_nsec = (long)random_below(state, 200000)}, NULL);
}

static void test_every_variant_of_short_calls(void)
{
    for (adv_collective_kind kind = 0; kind <= ADV_EXSCAN; kind++) {
        for (unsigned variant = 0; variant < 8 * TRIAL_FORMS;
             variant += (unsigned)test_effort(7, 1, 1)) {
            struct trial trial = trial_draw(&common, kind, random_below(&common, 10), size);

            trial.form = variant / 8;
            trial.in_place = variant & 1;
            trial.gaps = variant & 2;
            trial.ordered = variant & 4;
            trial_run(world, &trial);
        }
    }
}

/* Lengths that take several chunks, or several times round an outbox. */
static void test_long_blocks(void)
{
    const size_t longest = test_effort(9000, 120000, 1200000) / (size_t)size;

    for (adv_collective_kind kind = ADV_BCAST; kind <= ADV_EXSCAN; kind++) {
        for (size_t count = longest; count > 40; count /= test_effort(50, 7, 2)) {
            const struct trial trial = trial_draw(&common, kind, count / 3 * 3, size);

            trial_run(world, &trial);
        }
    }
}

static void test_a_long_broadcast_and_sum(void)
{
    const size_t count = test_effort(5000, 170001, 2000001);

    trial_run(world, &(struct trial){.kind = ADV_BCAST, .count = count, .root = size - 1});
    trial_run(world, &(struct trial){.kind = ADV_ALLREDUCE, .count = count / 2, .in_place = true});
}

/* Enough for the tags and the rounds of the shared slots to wrap. */
static void test_a_root_may_run_ahead(void)
{
    for (size_t i = 0; i < test_effort(120, 1100, 100000); i++) {
        const size_t count = i % 50 ? random_below(&common, 30) : random_below(&common, 5000);

        trial_run(world, &(struct trial){.kind = i / 200 % 2 ? ADV_GATHER : ADV_BCAST,
                                         .count = count,
                                         .root = (int)(i / 100) % size,
                                         .seed = i});
    }
}

static void test_many_under_way_finish_in_any_order(void)
{
    enum { UNDER_WAY = 24 };
    struct attempt *attempts[UNDER_WAY];
    adv_group *fresh;

    /* The first calls on a group start before it has been surveyed. */
    CHECK_OK(adv_group_duplicate(world, &fresh));
    for (int i = 0; i < UNDER_WAY; i++) {
        struct trial trial = draw(i % 8 ? 20 : 12000 / (size_t)size);

        if (i < UNDER_WAY / 2)
            trial.form = TRIAL_NONBLOCKING;
        attempts[i] = trial_start(fresh, &trial);
    }
    CHECK_OK(adv_group_free(&fresh));
    for (int i = 0; i < UNDER_WAY; i++)
        trial_finish(attempts[(rank + 7 * i) % UNDER_WAY]);
}

static void test_starting_never_waits(void)
{
    adv_group *fresh;
    adv_request *request;

    CHECK_OK(adv_group_duplicate(world, &fresh));
    if (rank > 0)
        CHECK_OK(adv_recv(world, adv_bytes(NULL, 0), rank - 1, 0, NULL));
    CHECK_OK(adv_collective_start(fresh, &(adv_collective){.kind = ADV_BARRIER}, &request));
    if (rank < size - 1)
        CHECK_OK(adv_send(world, adv_bytes(NULL, 0), rank + 1, 0));
    CHECK_OK(adv_wait(&request, NULL));
    CHECK_OK(adv_group_free(&fresh));
}

static void test_a_barrier_holds_everyone(void)
{
    adv_request *request;
    bool done = false;

    if (size > 1 && rank == size - 1)
        CHECK_OK(adv_recv(world, adv_bytes(NULL, 0), 0, 1, NULL));
    CHECK_OK(adv_collective_start(world, &(adv_collective){.kind = ADV_BARRIER}, &request));
    for (int i = 0; size > 1 && rank == 0 && i < 20; i++)
        CHECK(!adv_test(&request, &done, NULL) && !done);
    if (size > 1 && rank == 0)
        CHECK_OK(adv_send(world, adv_bytes(NULL, 0), size - 1, 1));
    CHECK_OK(adv_wait(&request, NULL));
}

static void test_persistent_calls_start_in_any_order(void)
{
    int mine[2] = {rank, 10 * rank}, sums[2] = {0};
    adv_request *requests[2];

    for (int i = 0; i < 2; i++) {
        const adv_collective sum = {ADV_ALLREDUCE, adv_array(&mine[i], 1, ADV_INT),
                                    adv_array(&sums[i], 1, ADV_INT), .op = ADV_SUM};

        CHECK_OK(adv_collective_prepare(world, &sum, &requests[i]));
    }
    for (int round = 0; round < 3; round++, mine[0]++, mine[1]++) {
        CHECK_OK(adv_start(requests[rank % 2]));
        CHECK_OK(adv_start(requests[1 - rank % 2]));
        CHECK_OK(adv_wait_all(requests, 2, NULL));
        CHECK_EQUAL(sums[0], size * (size - 1) / 2 + round * size);
        CHECK_EQUAL(sums[1], 5 * size * (size - 1) + round * size);
    }
    CHECK_OK(adv_request_free(&requests[0]));
    CHECK_OK(adv_request_free(&requests[1]));
}

/* Rank 1 enters the barrier only after rank 0, which is inside it, has taken a long message. */
static void test_messages_move_inside_a_collective(void)
{
    enum { BYTES = 300000 };
    char *data = malloc(BYTES);
    adv_request *request = NULL;

    CHECK(data);
    pattern_fill(data, BYTES, (uint64_t)rank);
    if (rank == 0 && size > 1)
        CHECK_OK(adv_irecv(world, adv_bytes(data, BYTES), 1, 2, &request));
    if (rank == 1)
        CHECK_OK(adv_ssend(world, adv_bytes(data, BYTES), 0, 2));
    CHECK_OK(adv_barrier(world));
    CHECK_OK(adv_wait(&request, NULL));
    CHECK(pattern_matches(data, BYTES, rank == 0 && size > 1 ? 1 : (uint64_t)rank));
    free(data);
}

/* Terms of very different sizes, whose sum depends on the order. */
static void test_sums_have_the_same_bits_under_delays(size_t count)
{
    const size_t bytes = count * sizeof(double);
    double *mine = malloc(bytes), *sum = malloc(bytes);
    unsigned char *first = malloc(bytes);
    uint64_t own = test_seed() + (uint64_t)rank;

    CHECK(mine && sum && first);
    for (size_t i = 0; i < count; i++)
        mine[i] =
            (double)(int64_t)random_next(&own) / (double)(UINT64_C(3) << random_below(&own, 60));
    for (size_t round = 0; round < test_effort(2, 10, 1000); round++) {
        dawdle(&own);
        CHECK_OK(adv_allreduce(world, adv_array(mine, count, ADV_DOUBLE),
                               adv_array(sum, count, ADV_DOUBLE), ADV_SUM));
        if (round == 0) {
            CHECK_OK(adv_pack(adv_bytes(sum, bytes), 0, first, bytes));
            CHECK_OK(adv_bcast(world, adv_bytes(first, bytes), 0));
        }
        for (size_t i = 0; i < bytes; i++)
            CHECK(first[i] == ((const unsigned char *)sum)[i]);
    }
    free(mine);
    free(sum);
    free(first);
}

/* Long enough for the others to fall asleep, both on a late post and on a late reader. */
static void test_sleepers_are_woken(void)
{
    for (int i = 0; i < 80; i++) {
        if (i % 40 == 0 && rank == size - 1)
            nanosleep(&(struct timespec){.tv_nsec = 10000000}, NULL);
        trial_run(world, &(struct trial){.kind = i ? ADV_BCAST : ADV_ALLGATHER, .count = 1});
    }
}

int main(void)
{
    adv_context *context;

    CHECK_OK(adv_init(NULL, &context));
    world = adv_world(context);
    rank = adv_rank(world);
    size = adv_size(world);
    common = test_seed();

    test_every_variant_of_short_calls();
    test_long_blocks();
    test_a_long_broadcast_and_sum();
    test_a_root_may_run_ahead();
    test_many_under_way_finish_in_any_order();
    test_starting_never_waits();
    test_a_barrier_holds_everyone();
    test_persistent_calls_start_in_any_order();
    test_messages_move_inside_a_collective();
    test_sums_have_the_same_bits_under_delays(5);
    test_sums_have_the_same_bits_under_delays(test_effort(1000, 9000, 90000));
    test_sleepers_are_woken();
    return (int)adv_finalize(context);
}
