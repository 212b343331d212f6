/* The shared-memory transport between two ranks that live in this process. */
// stages: shm asan tsan
#include "clock.h"
#include "shm.h"
#include "unit.h"

#include <pthread.h>
#include <sched.h>
#include <unistd.h>

static struct directory directories[2];
static struct shm *ranks[2];

static void *join_second(void *unused)
{
    (void)unused;
    CHECK_EQUAL(shm_join(ranks[1]), ADV_OK);
    return NULL;
}

static void meet(void)
{
    for (int rank = 0; rank < 2; rank++) {
        directories[rank] =
            (struct directory){.rank = rank, .size = 2, .job_id = (uint64_t)getpid()};
        assert_int_equal(shm_meet(&directories[rank], &ranks[rank]), ADV_OK);
    }
}

static int set_up(void **state)
{
    pthread_t thread;

    (void)state;
    meet();
    pthread_create(&thread, NULL, join_second, NULL);
    assert_int_equal(shm_join(ranks[0]), ADV_OK);
    return pthread_join(thread, NULL);
}

static int tear_down(void **state)
{
    (void)state;
    for (int rank = 0; rank < 2; rank++)
        ranks[rank]->transport.ops->close(&ranks[rank]->transport);
    return 0;
}

static struct link *link_from(int rank)
{
    return &shm_link_to(ranks[rank], 1 - rank)->link;
}

static size_t length_of(uint64_t number)
{
    return random_below(&number, number % 5 ? SLOT_PAYLOAD + 2 : 9000);
}

static bool send_numbered(struct link *link, uint64_t number)
{
    char payload[9000];

    pattern_fill(payload, length_of(number), number);
    return shm_send(link, number % PACKET_KINDS, (struct header){number, ~number}, payload,
                    length_of(number));
}

static bool receive_numbered(struct shm *shm, uint64_t number)
{
    struct packet packet;

    if (!shm_poll(&shm->transport, &packet))
        return false;
    CHECK(packet.kind == number % PACKET_KINDS && packet.header.label == ~number);
    CHECK_EQUAL(packet.header.scope, number);
    CHECK_EQUAL(packet.bytes, length_of(number));
    CHECK(pattern_matches(packet.payload, packet.bytes, number));
    shm_release(&packet);
    return true;
}

/* Bursts in both directions, some longer than the ring, so batons, trays and rings mix. */
static void packets_keep_their_order(void **state)
{
    uint64_t random = test_seed();
    uint64_t sent[2] = {0, 0};
    uint64_t received[2] = {0, 0};

    (void)state;
    for (int step = 0; step < 4000; step++) {
        const int rank = (int)random_below(&random, 2);
        const bool sends = random_below(&random, 2);

        for (size_t left = 1 + random_below(&random, step % 16 ? 2 : 400); left > 0; left--) {
            const bool is_empty = received[rank] == sent[1 - rank];
            if (sends)
                sent[rank] += send_numbered(link_from(rank), sent[rank]);
            else
                assert_int_equal(receive_numbered(ranks[rank], received[rank]), !is_empty);
            received[rank] += !sends && !is_empty;
        }
    }
    assert_true(received[0] > SLOTS && ranks[0]->counts.full > 0);
}

static void positions_wrap(void **state)
{
    const uint32_t position = 0U - 3 * SLOTS_PER_REPORT * STEP;
    const uint32_t data_position = 0U - 8 * KIB;

    for (int rank = 0; rank < 2; rank++) {
        struct shm_link *link = shm_link_of(link_from(rank));
        link->written += position;
        link->read += position;
        link->out->slots_read = position;
        link->data_written = link->data_limit = link->data_read = data_position;
        link->out->data_read = data_position;
    }
    packets_keep_their_order(state);
    assert_true(shm_link_of(link_from(0))->written % BATON_STEP < position % BATON_STEP);
}

static void a_packet_whose_knock_was_missed_is_found(void **state)
{
    int polls = 0;

    (void)state;
    link_from(1);
    shm_link_of(link_from(0))->out->watched = true;
    assert_true(send_numbered(link_from(0), 0));
    while (!receive_numbered(ranks[1], 0))
        assert_true(++polls < 1000);
}

/* The second rank's view of the very same addresses, so that ThreadSanitizer can follow both. */
static void *echo(void *argument)
{
    struct shm_link *link = argument;
    struct packet packet;

    for (uint64_t number = 0; number < 20000; number++) {
        struct bell *bell = &link->shm->segment.roster->members[1].bell;

        while (!shm_peek(&link->link, &packet)) {
            bell_arm(bell);
            if (!shm_peek(&link->link, &packet))
                bell_sleep(bell, NS_PER_MS);
        }
        CHECK(pattern_matches(packet.payload, length_of(number), number));
        shm_release(&packet);
        if (number % 3 == 0)
            while (!send_numbered(&link->link, number / 3))
                sched_yield();
    }
    return NULL;
}

static void two_threads_share_a_channel_and_a_bell(void **state)
{
    struct shm_link *near = shm_link_of(link_from(0));
    struct shm_link far = *shm_link_of(link_from(1));
    struct shm far_shm = *ranks[1];
    pthread_t thread;

    (void)state;
    far_shm.segment.roster = ranks[0]->segment.roster;
    far.shm = &far_shm;
    far.member = ranks[0]->own;
    far.bell = &far.member->bell;
    far.batons[0] = near->batons[1], far.batons[1] = near->batons[0];
    far.trays.memory = near->trays.memory;
    far.channel = near->channel;
    far.in = near->out, far.out = near->in;
    far.data_in = near->data_out, far.data_out = near->data_in;
    pthread_create(&thread, NULL, echo, &far);
    for (uint64_t sent = 0, received = 0; sent < 20000 || received <= 19999 / 3;) {
        const bool moved = sent < 20000 && send_numbered(&near->link, sent);
        sent += moved;
        if (receive_numbered(ranks[0], received))
            received++;
        else if (!moved)
            sched_yield();
    }
    pthread_join(thread, NULL);
}

static void peers_see_each_others_blocks(void **state)
{
    uint64_t random = test_seed();
    struct heap *heap = &ranks[0]->heap;
    char *blocks[40] = {0};
    size_t sizes[40] = {0};

    (void)state;
    for (int step = 0; step < 400; step++) {
        const size_t i = random_below(&random, count_of(blocks));

        if (blocks[i]) {
            const uint64_t shared = heap_share(heap, blocks[i], sizes[i]);
            assert_true(pattern_matches(heap_map(&ranks[1]->heap, shared), sizes[i], i));
            assert_true(heap_free(heap, blocks[i]));
        }
        sizes[i] = random_below(&random, (size_t)1 << random_below(&random, 23));
        blocks[i] = heap_alloc(heap, sizes[i]);
        assert_int_equal((uintptr_t)blocks[i] % (sizes[i] >= 4096 ? 4096 : CACHE_LINE), 0);
        pattern_fill(blocks[i], sizes[i], i);
    }
    assert_int_equal(heap_share(heap, sizes, 1), 0);
}

static void *intrude(void *unused)
{
    (void)unused;
    CHECK_EQUAL(shm_join(ranks[1]), ADV_ERR_LAUNCHER);
    return NULL;
}

static void a_process_without_the_secret_gets_no_memory(void **state)
{
    pthread_t thread;

    meet();
    directories[1].secret[7] = 1;
    pthread_create(&thread, NULL, intrude, NULL);
    assert_int_equal(shm_join(ranks[0]), ADV_OK);
    pthread_join(thread, NULL);
    assert_int_equal(ranks[0]->segment.roster->count, 1);
    assert_int_equal(ranks[1]->segment.file, -1);
    tear_down(state);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(packets_keep_their_order, set_up, tear_down),
        cmocka_unit_test_setup_teardown(positions_wrap, set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_packet_whose_knock_was_missed_is_found, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(two_threads_share_a_channel_and_a_bell, set_up, tear_down),
        cmocka_unit_test_setup_teardown(peers_see_each_others_blocks, set_up, tear_down),
        cmocka_unit_test(a_process_without_the_secret_gets_no_memory),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
