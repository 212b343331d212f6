/* From the ranks' places to a tree. */
#include "topology.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static void assert_same_shape(const struct shape *a, const struct shape *b)
{
    assert_int_equal(a->ranks, b->ranks);
    assert_int_equal(a->host_ranks, b->host_ranks);
    assert_int_equal(a->cores, b->cores);
    assert_int_equal(a->in_order, b->in_order);
    assert_int_equal(a->even, b->even);
    assert_int_equal(a->tiers, b->tiers);
    assert_memory_equal(a->tier, b->tier, (size_t)a->tiers * sizeof(struct tier));
}

static void a_real_machine_has_the_shape_of_its_imagined_twin(void **state)
{
    enum { RANKS_MAX = 80 };
    static const int ranks_in[LEVELS] = {24, 12, 6, 2};
    struct place places[RANKS_MAX];

    (void)state;
    for (int rank = 0; rank < RANKS_MAX; rank++)
        for (int level = 0; level < LEVELS; level++)
            places[rank].id[level] = (uint32_t)(1000 - rank / ranks_in[level]);
    for (int ranks = 1; ranks <= RANKS_MAX; ranks++) {
        const struct shape imagined = shape_imagine(ranks, ranks_in, 4);
        struct topology topology;
        topology_build(&topology, ranks, places, 4);
        assert_same_shape(&topology.shape, &imagined);
        assert_null(topology.order);
        topology_free(&topology);
    }
}

static void a_cyclic_placement_is_sorted_host_by_host(void **state)
{
    static const int order[] = {0, 3, 6, 1, 4, 2, 5};
    static const int starts[] = {0, 3, 5, 7};
    struct place places[7];
    struct topology topology;

    (void)state;
    for (uint32_t rank = 0; rank < 7; rank++)
        places[rank] = (struct place){.id[LEVEL_HOST] = 9 - rank % 3};
    topology_build(&topology, 7, places, 0);

    const struct shape expected = {.ranks = 7,
                                   .host_ranks = 3,
                                   .cores = 3,
                                   .tiers = 2,
                                   .tier = {{DISTANCE_SWITCH, 3, 3}, {DISTANCE_CACHE, 3, 1}}};
    assert_same_shape(&topology.shape, &expected);
    assert_memory_equal(topology.order, order, sizeof order);
    assert_memory_equal(topology.starts[0], starts, sizeof starts);
    for (int i = 0; i < 7; i++)
        assert_int_equal(topology.position[order[i]], i);
    topology_free(&topology);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_real_machine_has_the_shape_of_its_imagined_twin),
        cmocka_unit_test(a_cyclic_placement_is_sorted_host_by_host),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
