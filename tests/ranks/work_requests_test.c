/* What messages cost the adapter, by the transport's counters. */
// ranks: 2
// stages: strict rxe
#include "job.h"

#include <linux/userfaultfd.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Longer than a packet, but neither striped nor more than any adapter moves at once. */
enum { LONG_BYTES = 100000, ROUNDS = 48 };

static struct job job;

struct cost {
    uint64_t packets, sends, reads, unsignalled, registrations;
};

static struct cost cost_since(struct cost start)
{
    const uint64_t sends = job_counter(&job, "verbs.wr.send");

    return (struct cost){
        .packets = sends + job_counter(&job, "verbs.wr.write") - start.packets,
        .sends = sends - start.sends,
        .reads = job_counter(&job, "verbs.wr.read") - start.reads,
        .unsignalled = job_counter(&job, "verbs.wr.unsignalled") - start.unsignalled,
        .registrations = job_counter(&job, "verbs.registrations") - start.registrations,
    };
}

static void pass(char *buffer, size_t bytes, int sender, uint64_t seed)
{
    if (job.rank == sender) {
        pattern_fill(buffer, bytes, seed);
        CHECK_OK(adv_send(job.world, adv_bytes(buffer, bytes), 1 - sender, 0));
    } else {
        CHECK_OK(adv_recv(job.world, adv_bytes(buffer, bytes), sender, 0, NULL));
        CHECK(pattern_matches(buffer, bytes, seed));
    }
}

static struct cost ping_pong(char *buffer, size_t bytes, int rounds)
{
    const struct cost start = cost_since((struct cost){0});

    for (int i = 0; i < 2 * rounds; i++)
        pass(buffer, bytes, i % 2, (uint64_t)i);
    return cost_since(start);
}

static void a_small_message_to_a_busy_peer_is_one_write(void)
{
    char word[8];

    ping_pong(word, sizeof word, ROUNDS);
    const uint64_t control = job_counter(&job, "verbs.wr.control");
    const struct cost cost = ping_pong(word, sizeof word, ROUNDS);

    CHECK_EQUAL(cost.packets, ROUNDS);
    CHECK_EQUAL(cost.sends, 0);
    CHECK_EQUAL(job_counter(&job, "verbs.wr.control"), control);
    CHECK(cost.unsignalled > 0);
}

/* Per round, each rank announces one message, and reads and acknowledges the other. */
static void a_rendezvous_is_one_transfer_and_two_packets(void)
{
    void *buffer;

    CHECK_OK(adv_alloc(job.context, LONG_BYTES, &buffer));
    const struct cost cost = ping_pong(buffer, LONG_BYTES, 4);
    CHECK_EQUAL(cost.reads, 4);
    CHECK_EQUAL(cost.packets, 2 * 4);
    CHECK_EQUAL(cost.registrations, 0);
    CHECK_OK(adv_free(job.context, buffer));
}

static void a_reused_malloc_buffer_is_registered_once(void)
{
    const int monitor = (int)syscall(SYS_userfaultfd, UFFD_USER_MODE_ONLY);
    char *buffer = malloc(LONG_BYTES);
    const struct cost cost = ping_pong(buffer, LONG_BYTES, 4);

    CHECK_EQUAL(cost.registrations, monitor >= 0 ? 1 : 2 * 4);
    free(buffer);
}

int main(void)
{
    job = job_join((adv_options){0});
    a_small_message_to_a_busy_peer_is_one_write();
    a_rendezvous_is_one_transfer_and_two_packets();
    a_reused_malloc_buffer_is_registered_once();
    CHECK_OK(adv_finalize(job.context));
    return 0;
}
