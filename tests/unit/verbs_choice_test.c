/* The choices that the verbs transport makes without an adapter: GID, ports, pairs and pools. */
#include "budget.h"
#include "errors.h"
#include "ports.h"
#include "unit.h"

#include <arpa/inet.h>
#include <stdio.h>
#include <string.h>

static struct port ports[8];
static struct survey survey;

static int reset(void **state)
{
    (void)state;
    survey = (struct survey){.ports = ports};
    return 0;
}

static struct port *add_port(const char *name, unsigned gigabits, bool is_near, uint16_t network)
{
    struct port *port = &ports[survey.count++];

    *port =
        (struct port){.megabits = gigabits * 1000, .is_near = is_near, .address.network = network};
    snprintf(port->report.name, sizeof port->report.name, "%s", name);
    return port;
}

static void assert_chosen(const char *wanted, const char *expected)
{
    char names[256] = "";

    assert_int_equal(survey_choose(&survey, wanted), ADV_OK);
    for (size_t i = 0; i < survey.count; i++) {
        assert_int_equal(ports[i].report.chosen, i < survey.chosen);
        assert_true(ports[i].report.reason[0]);
        if (ports[i].report.chosen)
            snprintf(names + strlen(names), sizeof names - strlen(names), "%s%s", i ? " " : "",
                     ports[i].report.name);
    }
    assert_string_equal(names, expected);
}

static void assert_error_says(const char *words)
{
    if (!strstr(error_text(), words))
        fail_msg("'%s' lacks '%s'", error_text(), words);
}

static void gids_rank_by_address_and_version(void **state)
{
    static const struct {
        const char *address;
        enum ibv_gid_type type;
    } worst_first[] = {
        {"::", IBV_GID_TYPE_ROCE_V2},
        {"fe80::1", IBV_GID_TYPE_ROCE_V1},
        {"fe80::1", IBV_GID_TYPE_ROCE_V2},
        {"::ffff:169.254.0.1", IBV_GID_TYPE_ROCE_V2},
        {"::ffff:192.0.2.1", IBV_GID_TYPE_ROCE_V1},
        {"2001:db8::1", IBV_GID_TYPE_ROCE_V2},
        {"::ffff:192.0.2.1", IBV_GID_TYPE_ROCE_V2},
    };
    unsigned before = 0;

    (void)state;
    for (size_t i = 0; i < count_of(worst_first); i++) {
        struct ibv_gid_entry entry = {.gid_type = worst_first[i].type};
        assert_int_equal(inet_pton(AF_INET6, worst_first[i].address, entry.gid.raw), 1);
        assert_true(i == 0 ? gid_merit(&entry) == 0 : gid_merit(&entry) > before);
        before = gid_merit(&entry);
    }
}

static void the_fastest_near_ports_win(void **state)
{
    (void)state;
    add_port("slow:1", 25, true, 1);
    add_port("far:1", 200, false, 2);
    add_port("a:1", 200, true, 2);
    add_port("b:1", 200, true, 2);
    assert_chosen("", "a:1 b:1");
}

static void a_far_port_is_kept_for_its_network(void **state)
{
    (void)state;
    add_port("far:1", 100, false, 1);
    add_port("near:1", 100, true, 2);
    assert_chosen("", "near:1 far:1");
}

static void infiniband_beats_faster_ethernet(void **state)
{
    (void)state;
    add_port("roce:1", 400, true, 1);
    add_port("ib:1", 100, false, 2)->address.is_infiniband = true;
    assert_chosen("", "ib:1");
}

static void at_most_four_ports_are_used(void **state)
{
    static const char *const names[] = {"a:1", "a:2", "b:1", "b:2", "c:1"};

    (void)state;
    for (size_t i = 0; i < count_of(names); i++)
        add_port(names[i], 100, true, 1);
    assert_chosen("", "a:1 a:2 b:1 b:2");
}

static void named_ports_come_in_the_order_typed(void **state)
{
    (void)state;
    add_port("mlx5_1:1", 25, false, 1);
    add_port("mlx5_1:2", 25, false, 1);
    add_port("mlx5_10:1", 400, true, 1);
    add_port("mlx5_2:1", 100, true, 1);
    assert_chosen(" MLX5_2:1, mlx5_1,mlx5_2,", "mlx5_2:1 mlx5_1:1 mlx5_1:2");
}

static void a_bad_name_and_an_unusable_port_are_explained(void **state)
{
    (void)state;
    assert_int_equal(survey_choose(&survey, "a"), ADV_ERR_DEVICE);
    strcpy(add_port("a:1", 100, true, 1)->report.reason, "it is down");
    assert_int_equal(survey_choose(&survey, "%s"), ADV_ERR_SETTING);
    assert_error_says("'%s', which this host does not have");
    assert_int_equal(survey_choose(&survey, "a"), ADV_ERR_SETTING);
    assert_error_says("a:1, but it is down");
    assert_int_equal(survey_choose(&survey, ""), ADV_ERR_DEVICE);
    assert_error_says("a:1: it is down");
}

static struct rail_card random_card(uint64_t *random)
{
    struct rail_card card = {.rail_count = (uint8_t)(1 + random_below(random, RAILS_MAX))};

    for (unsigned i = 0; i < card.rail_count; i++) {
        card.rails[i].network = (uint16_t)random_below(random, 4);
        card.rails[i].is_infiniband = random_below(random, 8) == 0;
    }
    return card;
}

static void both_ends_find_the_same_pairs(void **state)
{
    uint64_t random = test_seed();

    (void)state;
    for (int round = 0; round < 10000; round++) {
        const struct rail_card a = random_card(&random);
        const struct rail_card b = random_card(&random);
        struct rail_pair from_a[RAILS_MAX];
        struct rail_pair from_b[RAILS_MAX];
        const unsigned count = rail_card_pair(&a, &b, true, from_a);

        assert_int_equal(rail_card_pair(&b, &a, false, from_b), count);
        for (unsigned i = 0; i < count; i++) {
            assert_int_equal(from_a[i].mine, from_b[i].theirs);
            assert_int_equal(from_a[i].theirs, from_b[i].mine);
            assert_int_equal(a.rails[from_a[i].mine].is_infiniband,
                             b.rails[from_a[i].theirs].is_infiniband);
        }
    }
}

static void a_shared_subnet_beats_a_route(void **state)
{
    const struct rail_card a = {.rail_count = 2, .rails = {{.network = 1}, {.network = 2}}};
    struct rail_card b = {.rail_count = 2, .rails = {{.network = 2}, {.network = 3}}};
    struct rail_pair pairs[RAILS_MAX];

    (void)state;
    assert_int_equal(rail_card_pair(&a, &b, true, pairs), 1);
    assert_true(pairs[0].mine == 1 && pairs[0].theirs == 0);
    b.rails[0].network = 4;
    assert_int_equal(rail_card_pair(&a, &b, true, pairs), 2);
}

static void pools_and_pins_fit_any_limit_or_say_what_is_needed(void **state)
{
    (void)state;
    for (size_t limit = 0; limit < (size_t)1024 * MIB; limit = limit * 5 / 4 + 4096)
        for (unsigned shape = 0; shape < 4 * RAILS_MAX; shape++) {
            const struct demand demand = {limit, shape & 1 ? 2 : 100000, 1 + shape / 4, shape & 2};
            struct budget budget;

            if (budget_plan(&demand, &budget) == ADV_OK) {
                assert_true(budget.pool_bytes + budget.pin_bytes <= limit);
                assert_true(budget.pools.packet_max >= TRANSFER_UNPINNED_MAX);
            } else {
                assert_true(budget.pool_bytes > limit);
                assert_error_says("KiB of locked memory");
            }
        }
}

static void shared_pools_do_not_grow_with_the_job(void **state)
{
    struct demand demand = {.limit = SIZE_MAX, .ranks = 2, .rails = 1, .shares_receives = true};
    struct budget small;
    struct budget large;

    (void)state;
    assert_int_equal(budget_plan(&demand, &small), ADV_OK);
    demand.ranks = 100000;
    assert_int_equal(budget_plan(&demand, &large), ADV_OK);
    assert_int_equal(large.pool_bytes, small.pool_bytes);
    assert_true(large.pool_bytes < (size_t)8 * MIB && large.pools.packet_max >= 8 * KIB);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gids_rank_by_address_and_version),
        cmocka_unit_test_setup(the_fastest_near_ports_win, reset),
        cmocka_unit_test_setup(a_far_port_is_kept_for_its_network, reset),
        cmocka_unit_test_setup(infiniband_beats_faster_ethernet, reset),
        cmocka_unit_test_setup(at_most_four_ports_are_used, reset),
        cmocka_unit_test_setup(named_ports_come_in_the_order_typed, reset),
        cmocka_unit_test_setup(a_bad_name_and_an_unusable_port_are_explained, reset),
        cmocka_unit_test(both_ends_find_the_same_pairs),
        cmocka_unit_test(a_shared_subnet_beats_a_route),
        cmocka_unit_test(pools_and_pins_fit_any_limit_or_say_what_is_needed),
        cmocka_unit_test(shared_pools_do_not_grow_with_the_job),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
