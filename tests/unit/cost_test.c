/* Checks the closed-form costs against the steps, and the choices that follow from them. */
#include "check.h"
#include "cost.h"
#include "symbolic_proof.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum { FREE = 1000000000 }; /* A rate at which bytes cost nothing. */

/* Machines on which one term is all that counts, so that no error hides behind another. */
static const struct term {
    const char *name;
    struct link_tuning link;
    uint32_t reduce_mb_s;
} terms[] = {
    {"latency", {1000000, 0, FREE, 1}, FREE},
    {"gap", {1000000, 1000000, FREE, 1}, FREE},
    {"bandwidth", {0, 0, 1000, 1}, FREE},
    {"reduction", {0, 0, FREE, 1}, 1000},
};

static double formula_over_steps(struct claim *claim, const struct term *term)
{
    struct tuning tuning = {.copy_mb_s = FREE, .reduce_mb_s = term->reduce_mb_s};
    const struct model model = {claim->topology->shape, &tuning, .commutative = true};

    tuning.link[DISTANCE_SWITCH] = tuning.link[DISTANCE_HOST] = term->link;
    claim->tuning = &tuning;

    const size_t bytes = claim->kind == COLLECTIVE_BARRIER ? 0 : claim->units * claim->unit;
    const double formula = algorithm_cost_ns(&model, claim->kind, claim->algorithm, bytes);
    const struct verdict verdict = prove(claim);
    claim->tuning = NULL;
    assert_null(verdict.fault);
    return verdict.time_ns > 0 ? formula / verdict.time_ns : 1;
}

static void compare_algorithm(struct claim *claim, double slack)
{
    for (const struct term *term = terms; term < terms + count_of(terms); term++) {
        if (term->reduce_mb_s != FREE && !kind_has(claim->kind, HAS_OP))
            continue;
        for (claim->units = 1024; claim->units <= MIB / 8; claim->units *= 128) {
            const double ratio = formula_over_steps(claim, term);
            if (ratio > slack || ratio < 1 / slack)
                fail_msg("%s by %s at %d ranks and %zu bytes: the %s term is %.2f times the steps'",
                         collective_name(claim->kind), algorithm_name(claim->algorithm),
                         claim->topology->shape.ranks, claim->units * claim->unit, term->name,
                         ratio);
        }
    }
}

static void compare_all(int ranks, double slack)
{
    struct topology topology;

    topology_flat(&topology, ranks, DISTANCE_SWITCH, 0);
    for (enum collective_kind kind = 0; kind < COLLECTIVE_NEIGHBOR; kind++)
        for (enum algorithm algorithm = 0; algorithm < ALGORITHMS; algorithm++) {
            struct claim claim = {kind, algorithm, &topology, .commutative = true, .unit = 8};
            if (algorithm_exists(kind, algorithm) && !is_variable(kind))
                compare_algorithm(&claim, slack);
        }
}

static void formulas_match_the_steps_at_powers_of_four(void **state)
{
    (void)state;
    for (int ranks = 4; ranks <= (int)test_effort(4, 64, 256); ranks *= 4)
        compare_all(ranks, 1.2);
}

static void formulas_stay_near_the_steps_at_other_counts(void **state)
{
    (void)state;
    for (int ranks = 2; ranks <= (int)test_effort(3, 24, 130); ranks++)
        compare_all(ranks, 2);
}

static struct model cluster(int ranks, int host_ranks, const struct tuning *tuning)
{
    const int ranks_in[LEVELS] = {32 * host_ranks, host_ranks, host_ranks / 2};

    return (struct model){shape_imagine(ranks, ranks_in, 0), tuning, .commutative = true};
}

static void no_cost_is_below_the_lower_bound(void **state)
{
    struct tuning one_at_a_time = tuning_defaults;

    (void)state;
    for (int distance = 0; distance < DISTANCES; distance++)
        one_at_a_time.link[distance].gap_ns = one_at_a_time.link[distance].latency_ns;
    for (int ranks = 2; ranks <= 1 << 22; ranks += ranks / 2 + 1)
        for (enum collective_kind kind = 0; kind < COLLECTIVE_NEIGHBOR; kind++)
            for (size_t bytes = 8; bytes <= 1 << 30 && kind != COLLECTIVE_EXSCAN; bytes *= 64) {
                const struct model model = cluster(ranks, 64, &one_at_a_time);
                const size_t used = kind == COLLECTIVE_BARRIER ? 0 : bytes;
                const enum algorithm best = cheapest_algorithm(&model, kind, used);
                assert_true(algorithm_can(&model, kind, best));
                assert_true(algorithm_cost_ns(&model, kind, best, used) * 1.001 >=
                            lower_bound_ns(&model, kind, used));
            }
}

static void short_sums_over_a_million_ranks_stay_near_the_lower_bound(void **state)
{
    const struct model model = cluster(1 << 20, 128, &tuning_defaults);

    (void)state;
    for (size_t bytes = 8; bytes <= 4 * KIB; bytes *= 8) {
        const enum algorithm best = cheapest_algorithm(&model, COLLECTIVE_ALLREDUCE, bytes);
        assert_true(algorithm_cost_ns(&model, COLLECTIVE_ALLREDUCE, best, bytes) <
                    3 * lower_bound_ns(&model, COLLECTIVE_ALLREDUCE, bytes));
    }
}

static void a_sum_crosses_between_hosts_as_little_on_a_cyclic_placement(void **state)
{
    enum { HOSTS = 4, RANKS = 16 };
    struct schedule schedule = {0};
    struct place places[RANKS];
    struct topology topology;
    int crossings = 0;

    (void)state;
    for (uint32_t rank = 0; rank < RANKS; rank++)
        places[rank] = (struct place){.id[LEVEL_HOST] = rank % HOSTS};
    topology_build(&topology, RANKS, places, 0);
    for (int rank = 0; rank < RANKS; rank++) {
        const struct collective_call call = {COLLECTIVE_ALLREDUCE, rank, .commutative = true,
                                             .unit = 8, .bytes = MIB};
        schedule_build(&schedule, ALGORITHM_RING, &call, &topology, &tuning_defaults);
        crossings += schedule.steps[0].peer % HOSTS != rank % HOSTS;
    }
    assert_int_equal(crossings, HOSTS);
    schedule_free(&schedule);
    topology_free(&topology);
}

static void a_forced_algorithm_yields_only_if_it_would_be_wrong(void **state)
{
    const struct shape shape = shape_flat(6, DISTANCE_HOST, 0);
    struct collective_call call = {COLLECTIVE_ALLREDUCE, .commutative = true, .bytes = 8};
    struct tuning tuning = tuning_defaults;

    (void)state;
    assert_int_equal(tuning_force(&tuning, "allreduce=ring"), ADV_OK);
    assert_int_equal(schedule_choose(&call, &shape, &tuning), ALGORITHM_RING);
    call.commutative = false;
    assert_int_equal(schedule_choose(&call, &shape, &tuning),
                     schedule_choose(&call, &shape, &tuning_defaults));
}

static void the_choice_for_variable_blocks_ignores_the_own_one(void **state)
{
    static const size_t sizes[] = {0, 64 * MIB, 8, 8, 8, 8, 8, 8};
    const struct shape shape = shape_flat(8, DISTANCE_SWITCH, 0);

    (void)state;
    for (enum collective_kind kind = 0; kind < COLLECTIVE_KINDS; kind++) {
        const struct collective_call small = {kind, 0, .bytes = sizes[0], .received = sizes};
        const struct collective_call large = {kind, 1, .bytes = sizes[1], .received = sizes};
        if (is_variable(kind))
            assert_int_equal(schedule_choose(&small, &shape, &tuning_defaults),
                             schedule_choose(&large, &shape, &tuning_defaults));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(formulas_match_the_steps_at_powers_of_four),
        cmocka_unit_test(formulas_stay_near_the_steps_at_other_counts),
        cmocka_unit_test(no_cost_is_below_the_lower_bound),
        cmocka_unit_test(short_sums_over_a_million_ranks_stay_near_the_lower_bound),
        cmocka_unit_test(a_sum_crosses_between_hosts_as_little_on_a_cyclic_placement),
        cmocka_unit_test(a_forced_algorithm_yields_only_if_it_would_be_wrong),
        cmocka_unit_test(the_choice_for_variable_blocks_ignores_the_own_one),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
