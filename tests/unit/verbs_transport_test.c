/* The verbs transport's side of transport.h, with several ranks in one process. Needs
 * an adapter. */
// stages: strict rxe
// timeout: 120
#include "clock.h"
#include "connection.h"
#include "unit.h"

#include <stdlib.h>
#include <unistd.h>

enum { RANKS = 4, KIND = PACKET_KINDS - 1 };

struct rank {
    struct directory directory; /* First, so that the callbacks find the rest. */
    struct settings settings;
    struct loop *loop;
    struct bell bell;
    struct transport *transport;
    char card[CARD_MAX];
    size_t card_bytes;
    uint64_t sent[RANKS], received[RANKS];
};

static struct rank *ranks;
static uint64_t connect_choice;
static uint64_t deadline_ns;

static adv_result publish(struct directory *directory, enum card card, const void *bytes,
                          size_t count)
{
    (void)card;
    memcpy(((struct rank *)directory)->card, bytes, count);
    ((struct rank *)directory)->card_bytes = count;
    return ADV_OK;
}

static adv_result lookup(struct directory *directory, int rank, enum card card, void *bytes,
                         size_t *count)
{
    (void)directory;
    (void)card;
    memcpy(bytes, ranks[rank].card, CARD_MAX);
    *count = ranks[rank].card_bytes;
    return ADV_OK;
}

static void end_test(struct directory *directory, int status, const char *message)
{
    (void)directory;
    check_failed(__FILE__, status, message);
}

static int open_ranks(void **state)
{
    static const struct directory_ops ops = {
        .publish = publish, .lookup = lookup, .fail = end_test};

    (void)state;
    ranks = must_calloc(RANKS, sizeof *ranks);
    for (int i = 0; i < RANKS; i++) {
        struct rank *rank = &ranks[i];
        rank->directory = (struct directory){&ops, i, RANKS, .host_name = "here", .secret = {7}};
        rank->settings.connect = connect_choice;
        assert_int_equal(loop_open(&rank->loop), ADV_OK);
        if (verbs_open(&rank->directory, rank->loop, &rank->settings, &rank->transport) != ADV_OK ||
            verbs_start(rank->transport, &rank->bell) != ADV_OK)
            fail_msg("%s", error_text());
    }
    deadline_ns = clock_ns() + test_effort(100, 100, 2000) * NS_PER_S;
    return 0;
}

static int close_ranks(void **state)
{
    (void)state;
    for (int i = 0; i < RANKS; i++) {
        ranks[i].transport->ops->close(ranks[i].transport);
        loop_close(ranks[i].loop);
    }
    free(ranks);
    return 0;
}

static struct verbs *verbs_at(int rank)
{
    return verbs_of(ranks[rank].transport);
}

static struct link *link_of(int from, int to)
{
    struct link *link;

    assert_int_equal(ranks[from].transport->ops->connect(ranks[from].transport, to, &link), ADV_OK);
    return link;
}

static void pause_briefly(void)
{
    assert_true(clock_ns() < deadline_ns);
    usleep(20);
}

/* Checks the order and every byte of what has come. */
static void poll_rank(int index)
{
    struct rank *rank = &ranks[index];
    struct packet packet;

    while (rank->transport->ops->poll(rank->transport, &packet)) {
        const uint64_t number = rank->received[packet.link->rank]++;
        assert_int_equal(packet.header.scope, number);
        assert_int_equal(packet.header.label, packet.bytes);
        assert_int_equal(packet.kind, KIND);
        assert_true(pattern_matches(packet.payload, packet.bytes, number));
        verbs_release(packet.link);
    }
}

static void poll_all(void)
{
    for (int i = 0; i < RANKS; i++)
        poll_rank(i);
    pause_briefly();
}

static bool try_send(int from, int to, size_t bytes)
{
    char payload[PACKET_MAX];
    const uint64_t number = ranks[from].sent[to];

    pattern_fill(payload, bytes, number);
    if (!verbs_send(link_of(from, to), KIND, (struct header){number, bytes}, payload, bytes))
        return false;
    ranks[from].sent[to]++;
    return true;
}

static void send_packet(int from, int to, size_t bytes)
{
    while (!try_send(from, to, bytes))
        poll_all();
}

static bool is_settled(void)
{
    for (int i = 0; i < RANKS; i++) {
        if (!ranks[i].transport->ops->is_idle(ranks[i].transport))
            return false;
        for (int j = 0; j < RANKS; j++)
            if (ranks[i].received[j] != ranks[j].sent[i])
                return false;
    }
    return true;
}

static void settle(void)
{
    do
        poll_all();
    while (!is_settled());
}

static void everyone_may_dial_everyone_at_once(void **state)
{
    (void)state;
    for (int i = 0; i < RANKS * RANKS; i++)
        link_of(i / RANKS, i % RANKS);
    for (int i = 0; i < RANKS * RANKS; i++)
        send_packet(i / RANKS, i % RANKS, 100);
    settle();
    for (int i = 0; i < RANKS; i++)
        assert_int_equal(verbs_at(i)->lanes_by_cm + verbs_at(i)->lanes_by_greeting, RANKS);
}

static void a_rank_that_never_polls_is_reached(void **state)
{
    (void)state;
    while (!try_send(0, 1, 8)) {
        poll_rank(0);
        pause_briefly();
    }
    while (!ranks[0].transport->ops->is_idle(ranks[0].transport)) {
        poll_rank(0);
        pause_briefly();
    }
    settle();
}

static void a_rank_of_another_job_is_turned_away(void **state)
{
    (void)state;
    ranks[0].directory.secret[HELLO_TOKEN_BYTES - 1] = 1;
    link_of(0, 1);
    while (verbs_at(1)->strangers < 2)
        poll_all();
    assert_false(try_send(0, 1, 8));
    assert_int_equal(verbs_at(1)->connections.count, 0);
}

static size_t random_size(uint64_t *random, size_t limit)
{
    static const size_t scales[] = {40, 40, 300, 2000, PACKET_MAX};

    return min_size(random_below(random, scales[random_below(random, count_of(scales))] + 1),
                    limit);
}

static void packets_keep_their_order_by_every_way(void **state)
{
    uint64_t random = test_seed();

    (void)state;
    link_of(0, 1)->transport->ops->favour(link_of(0, 1));
    for (size_t i = 0; i < test_effort(600, 3000, 200000); i++) {
        const int from = random_below(&random, 4) == 0;
        send_packet(from, !from, random_size(&random, link_of(0, 1)->packet_max));
    }
    settle();
    assert_true(verbs_at(0)->counters.requests[PURPOSE_WRITE_IMMEDIATE] > 0);
    assert_true(verbs_at(0)->counters.ring_overflows > 0);
}

/* Whether the ring has room for a run depends on how far the reader is, so it may take a few. */
static void short_packets_in_a_row_form_a_run(void **state)
{
    (void)state;
    link_of(0, 1)->transport->ops->favour(link_of(0, 1));
    for (int burst = 0; !connection_of(link_of(0, 1))->run_frames; burst++) {
        assert_true(burst < 100);
        for (int i = 0; i < 40; i++)
            send_packet(0, 1, 8);
        settle();
    }
}

static void ends_with_different_limits_agree_on_the_smaller(void **state)
{
    const uint32_t limit = 1000;

    (void)state;
    verbs_at(1)->card.packet_max = verbs_at(1)->budget.pools.packet_max = limit;
    verbs_at(1)->budget.pools.ring_bytes = 4 * KIB;
    publish(&ranks[1].directory, CARD_VERBS, &verbs_at(1)->card, ranks[1].card_bytes);
    assert_int_equal(link_of(0, 1)->packet_max, limit);
    assert_int_equal(link_of(1, 0)->packet_max, limit);
    for (int i = 0; i < 200; i++)
        send_packet(i % 2, 1 - i % 2, limit);
    settle();
}

static void sequence_numbers_wrap(void **state)
{
    struct connection *sender = connection_of(link_of(0, 1));
    struct connection *receiver = connection_of(link_of(1, 0));

    (void)state;
    sender->stamp = receiver->due = (UINT16_MAX - 50U) << STAMP_SEQUENCE_SHIFT;
    for (size_t i = 0; i < 150; i++) {
        send_packet(0, 1, i % 2 ? 8 : 2000);
        poll_all();
    }
    settle();
}

static void an_idle_ring_goes_to_a_busy_peer(void **state)
{
    (void)state;
    verbs_at(0)->budget.pools.rings = 1;
    for (int turn = 0; turn < 4; turn++) {
        const int busy = 1 + turn % 2;
        while (!connection_of(link_of(busy, 0))->out.mask) {
            send_packet(busy, 0, 8);
            usleep(1000);
            poll_all();
        }
        for (int i = 0; i < 20; i++)
            send_packet(busy, 0, 8);
        assert_int_equal(verbs_at(0)->ring_count, 1);
    }
    settle();
    assert_int_equal(verbs_at(0)->counters.rings_revoked, 3);
}

static void nothing_happens_once_all_is_idle(void **state)
{
    (void)state;
    for (int i = 0; i < 100; i++) {
        send_packet(0, 1, 8);
        poll_all();
    }
    settle();
    settle();
    const uint64_t events = ranks[0].transport->events;
    while (verbs_at(0)->counters.requests[PURPOSE_PROBE] == 0 || verbs_at(0)->rails[0].working) {
        poll_rank(0);
        assert_true(ranks[0].transport->ops->is_idle(ranks[0].transport));
        usleep(10000);
    }
    assert_int_equal(ranks[0].transport->events, events);
}

static void an_armed_rank_is_woken(void **state)
{
    (void)state;
    send_packet(0, 1, 8);
    settle();
    bell_arm(&ranks[1].bell);
    assert_true(ranks[1].transport->ops->arm(ranks[1].transport) > NS_PER_MS);
    send_packet(0, 1, 8);
    assert_true(bell_sleep(&ranks[1].bell, 30 * NS_PER_S));
    settle();
}

static size_t transfers_done;

static void note_done(struct transfer *transfer)
{
    (void)transfer;
    transfers_done++;
}

/* The target never polls. */
static void run_transfers(int from, int to, struct transfer *transfers, size_t count)
{
    transfers_done = 0;
    for (size_t i = 0; i < count; i++) {
        transfers[i].done = note_done;
        assert_int_equal(ranks[from].transport->ops->transfer(link_of(from, to), &transfers[i]),
                         TRANSFER_STARTED);
    }
    while (transfers_done < count) {
        poll_rank(from);
        pause_briefly();
    }
}

static struct pin pin_at(int rank, void *memory, size_t bytes)
{
    struct pin pin;

    assert_true(
        ranks[rank].transport->ops->pin(ranks[rank].transport, memory, bytes, PIN_WRITE, &pin));
    return pin;
}

static void more_transfers_than_any_queue_holds_need_no_pin(void **state)
{
    enum { COUNT = 200 };
    static char remote[COUNT][TRANSFER_UNPINNED_MAX];
    static char local[COUNT][TRANSFER_UNPINNED_MAX];
    static struct transfer transfers[COUNT];
    const struct pin pin = pin_at(1, remote, sizeof remote);

    (void)state;
    for (size_t i = 0; i < COUNT; i++) {
        transfers[i] = (struct transfer){.kind = i % 2 ? TRANSFER_READ : TRANSFER_WRITE,
                                         .local = local[i],
                                         .bytes = 1 + i * 37 % TRANSFER_UNPINNED_MAX,
                                         .remote = pin.key};
        transfers[i].remote.address += i * TRANSFER_UNPINNED_MAX;
        memset(i % 2 ? local[i] : remote[i], 0, TRANSFER_UNPINNED_MAX);
        pattern_fill(i % 2 ? remote[i] : local[i], transfers[i].bytes, i);
    }
    run_transfers(0, 1, transfers, COUNT);
    for (size_t i = 0; i < COUNT; i++)
        assert_true(pattern_matches(i % 2 ? local[i] : remote[i], transfers[i].bytes, i));
}

static void long_transfers_use_every_rail(void **state)
{
    enum { BYTES = 300 * KIB + 3 };
    static char remote[BYTES];
    static char local[BYTES];
    const struct pin theirs = pin_at(1, remote, BYTES);
    const struct pin mine = pin_at(0, local, BYTES);

    (void)state;
    for (uint64_t round = 0; round < 4; round++) {
        struct transfer transfer = {.kind = round % 2 ? TRANSFER_READ : TRANSFER_WRITE,
                                    .local = local,
                                    .bytes = BYTES,
                                    .pin = &mine,
                                    .remote = theirs.key};
        pattern_fill(round % 2 ? remote : local, BYTES, round);
        run_transfers(0, 1, &transfer, 1);
        assert_true(pattern_matches(round % 2 ? local : remote, BYTES, round));
        for (unsigned i = 0; i < verbs_at(0)->card.rail_count; i++)
            while (!connection_of(link_of(0, 1))->lanes[i].is_usable)
                poll_all();
    }
    for (unsigned i = 0; i < verbs_at(0)->card.rail_count; i++)
        assert_true(verbs_at(0)->counters.rail_bytes[i] >= BYTES / 2);
}

static void atomics_work_from_a_peer_and_by_loopback_or_are_refused(void **state)
{
    static uint64_t word;
    uint64_t old = 0;
    struct transfer add = {.kind = TRANSFER_FETCH_ADD,
                           .local = (char *)&old,
                           .bytes = sizeof word,
                           .remote = pin_at(1, &word, sizeof word).key,
                           .operand = 5};
    struct transfer swap = add;

    (void)state;
    if (!verbs_has_atomics(ranks[1].transport)) {
        assert_int_equal(ranks[0].transport->ops->transfer(link_of(0, 1), &add), TRANSFER_REFUSED);
        return;
    }
    word = 10;
    run_transfers(0, 1, &add, 1);
    assert_true(old == 10 && word == 15);
    swap.kind = TRANSFER_COMPARE_SWAP;
    swap.compare = 15;
    run_transfers(1, 1, &swap, 1);
    assert_true(old == 15 && word == 5);
}

#define CASE(name) cmocka_unit_test_setup_teardown(name, open_ranks, close_ranks)

int main(void)
{
    const struct CMUnitTest dialling[] = {
        CASE(everyone_may_dial_everyone_at_once),
        CASE(a_rank_that_never_polls_is_reached),
        CASE(a_rank_of_another_job_is_turned_away),
    };
    const struct CMUnitTest traffic[] = {
        CASE(packets_keep_their_order_by_every_way),
        CASE(short_packets_in_a_row_form_a_run),
        CASE(ends_with_different_limits_agree_on_the_smaller),
        CASE(sequence_numbers_wrap),
        CASE(an_idle_ring_goes_to_a_busy_peer),
        CASE(nothing_happens_once_all_is_idle),
        CASE(an_armed_rank_is_woken),
        CASE(more_transfers_than_any_queue_holds_need_no_pin),
        CASE(long_transfers_use_every_rail),
        CASE(atomics_work_from_a_peer_and_by_loopback_or_are_refused),
    };

    connect_choice = CONNECT_DIRECT;
    int failed = cmocka_run_group_tests(dialling, NULL, NULL);
    connect_choice = CONNECT_AUTO;
    failed += cmocka_run_group_tests(dialling, NULL, NULL);
    return failed + cmocka_run_group_tests(traffic, NULL, NULL);
}
