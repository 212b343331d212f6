/* Seeded rounds of messages of every size and kind. Every byte and the order are checked. */
// ranks: 2 3 8
// crowd: 64
#include "job.h"

#include <stdlib.h>

enum { MESSAGES = 40, TAGS = 3, GUARD = 16, GUARD_SEED = 99 };

struct plan {
    size_t bytes;
    uint64_t seed;
    int source, target, tag;
    bool is_taken;
};

struct buffer {
    char *block, *data;
    size_t bytes;
    bool is_shared;
    int source, tag; /* What a receive asked for. */
    adv_request *request;
};

static struct job job;

/* Close to a power of two or to a payload limit, with and without each packet prefix. */
static size_t random_size(uint64_t *random, unsigned most_log2)
{
    static const size_t limits[] = {0, 24, 40, 48, 200, 24 << 10};
    const size_t near = random_below(random, 3) ? (size_t)1 << random_below(random, most_log2 + 1)
                                                : limits[random_below(random, 6)];
    const size_t below = random_below(random, 6) * 8;

    if (random_below(random, 4) == 0)
        return random_below(random, near + 1);
    return (near > below ? near - below : near) + random_below(random, 3) - (near > 0);
}

static struct buffer buffer_new(uint64_t *random, size_t bytes)
{
    struct buffer buffer = {.bytes = bytes, .is_shared = random_below(random, 3) == 0};
    const size_t total = bytes + 64 + 2 * GUARD;
    void *block = NULL;

    if (buffer.is_shared)
        CHECK_OK(adv_alloc(job.context, total, &block));
    else
        CHECK((block = malloc(total)));
    buffer.block = block;
    buffer.data = buffer.block + GUARD + random_below(random, 64);
    pattern_fill(buffer.data - GUARD, GUARD, GUARD_SEED);
    pattern_fill(buffer.data + bytes, GUARD, GUARD_SEED);
    return buffer;
}

static void buffer_free(const struct buffer *buffer)
{
    CHECK(pattern_matches(buffer->data - GUARD, GUARD, GUARD_SEED));
    CHECK(pattern_matches(buffer->data + buffer->bytes, GUARD, GUARD_SEED));
    if (buffer->is_shared)
        CHECK_OK(adv_free(job.context, buffer->block));
    else
        free(buffer->block);
}

static bool admits(int source, int tag, const struct plan *plan)
{
    return plan->target == job.rank && (source == ADV_ANY_SOURCE || source == plan->source) &&
           (tag == ADV_ANY_TAG || tag == plan->tag);
}

static size_t start_sends(const struct plan *plans, struct buffer *sends, uint64_t *random)
{
    size_t count = 0;

    for (const struct plan *plan = plans; plan < plans + MESSAGES; plan++) {
        if (plan->source != job.rank)
            continue;
        struct buffer *send = &sends[count++];
        *send = buffer_new(random, plan->bytes);
        pattern_fill(send->data, plan->bytes, plan->seed);
        CHECK_OK((random_below(random, 4) ? adv_isend : adv_issend)(
            job.world, adv_bytes(send->data, send->bytes), plan->target, plan->tag,
            &send->request));
    }
    return count;
}

/* In a shuffled order, with one kind of wildcard. The last ones take anything, so none starves. */
static size_t start_receives(const struct plan *plans, struct buffer *receives, uint64_t *random)
{
    const size_t shape = random_below(random, 3);
    const size_t specific = random_below(random, MESSAGES + 10);
    const size_t first = random_below(random, MESSAGES);
    size_t count = 0;

    for (size_t i = 0; i < MESSAGES; i++) {
        const struct plan *plan = &plans[(first + 7 * i) % MESSAGES];
        const int source = shape == 1 || i >= specific ? ADV_ANY_SOURCE : plan->source;
        const int tag = shape == 2 || i >= specific ? ADV_ANY_TAG : plan->tag;
        size_t longest = 0;

        if (plan->target != job.rank)
            continue;
        for (size_t j = 0; j < MESSAGES; j++)
            if (admits(source, tag, &plans[j]) && plans[j].bytes > longest)
                longest = plans[j].bytes;
        struct buffer *receive = &receives[count++];
        *receive = buffer_new(random, longest);
        receive->source = source;
        receive->tag = tag;
        CHECK_OK(adv_irecv(job.world, adv_bytes(receive->data, longest), source, tag,
                           &receive->request));
    }
    return count;
}

/* Taken in the order of posting, each receive must hold its sender's oldest message that fits. */
static void finish_receive(struct plan *plans, struct buffer *receive)
{
    struct plan *plan = plans;
    adv_status status;

    CHECK_OK(adv_wait(&receive->request, &status));
    CHECK(receive->source == ADV_ANY_SOURCE || receive->source == status.source);
    while (plan->is_taken || !admits(status.source, receive->tag, plan))
        CHECK(++plan < plans + MESSAGES);
    plan->is_taken = true;
    CHECK_EQUAL(status.tag, plan->tag);
    CHECK_EQUAL(status.length, plan->bytes);
    CHECK(pattern_matches(receive->data, plan->bytes, plan->seed));
    buffer_free(receive);
}

static void run_round(uint64_t *shared, uint64_t *own, size_t first_bytes)
{
    struct plan plans[MESSAGES];
    struct buffer sends[MESSAGES];
    struct buffer receives[MESSAGES];

    for (size_t i = 0; i < MESSAGES; i++) {
        plans[i] = (struct plan){.source = (int)random_below(shared, (size_t)job.size)};
        plans[i].target = (int)random_below(shared, (size_t)job.size);
        plans[i].tag = (int)random_below(shared, TAGS);
        plans[i].bytes = random_size(shared, 17);
        plans[i].seed = random_next(shared);
    }
    plans[0].bytes = first_bytes;
    plans[0].target = (plans[0].source + 1) % job.size;

    /* Sometimes everything has arrived before it is asked for, and sometimes nothing has. */
    const size_t timing = random_below(shared, 3);
    size_t receive_count = timing == 0 ? start_receives(plans, receives, own) : 0;
    if (timing == 0)
        CHECK_OK(adv_barrier(job.world));
    const size_t send_count = start_sends(plans, sends, own);
    if (timing == 1)
        CHECK_OK(adv_barrier(job.world));
    if (timing != 0)
        receive_count = start_receives(plans, receives, own);

    for (size_t i = 0; i < receive_count; i++)
        finish_receive(plans, &receives[i]);
    for (size_t i = 0; i < send_count; i++) {
        CHECK_OK(adv_wait(&sends[i].request, NULL));
        buffer_free(&sends[i]);
    }
    CHECK_OK(adv_barrier(job.world));
}

int main(void)
{
    const size_t rounds = test_effort(10, 100, 400);
    const unsigned most_log2 = (unsigned)test_effort(20, 22, 25);
    uint64_t shared = test_seed();

    job = job_join((adv_options){0});
    uint64_t own = shared + 1000 * (uint64_t)(job.rank + 1);
    for (size_t round = 0; round < rounds; round++)
        run_round(&shared, &own, random_size(&shared, round % 4 ? 17 : most_log2));
    run_round(&shared, &own, test_effort(2 << 20, 8 << 20, 64 << 20));
    CHECK_OK(adv_finalize(job.context));
    return 0;
}
