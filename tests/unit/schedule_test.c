/* Proves every algorithm right and free of deadlock, on symbolic data. */
#include "check.h"
#include "cost.h"
#include "symbolic_proof.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum placement { ONE_HOST, BLOCK, CYCLIC, SCATTERED, PLACEMENTS };

static uint64_t seed;

static int random_int(int limit)
{
    return (int)random_below(&seed, (size_t)limit);
}

/* Hosts of 2 to 9 ranks, the last maybe short, with 2 NUMA nodes each and 3 under a switch. */
static void place_ranks(struct topology *topology, int ranks, enum placement placement)
{
    struct place *places = must_calloc((size_t)ranks, sizeof *places);
    const int each = 2 + random_int(8);
    const int hosts = (ranks - 1) / each + 1;

    for (int rank = 0; rank < ranks && placement != ONE_HOST; rank++) {
        const int host = placement == BLOCK    ? rank / each
                         : placement == CYCLIC ? rank % hosts
                                               : random_int(hosts);
        const int slot = placement == BLOCK ? rank % each : random_int(each);
        places[rank] = (struct place){
            {(uint32_t)(99 - host / 3), (uint32_t)host, (uint32_t)slot / 4, (uint32_t)slot / 2}};
    }
    topology_build(topology, ranks, places, random_int(3));
    free(places);
}

static void require(const struct claim *claim)
{
    const struct verdict verdict = prove(claim);

    if (verdict.fault)
        fail_msg("%s by %s, %d + %d ranks in %d tiers%s, root %d, %zu x %zu bytes%s%s: rank %d: %s",
                 collective_name(claim->kind), algorithm_name(claim->algorithm),
                 claim->topology->shape.ranks, claim->second ? claim->second->shape.ranks : 0,
                 claim->topology->shape.tiers, claim->topology->shape.in_order ? "" : ", shuffled",
                 claim->root, claim->units, claim->unit, claim->in_place ? ", in place" : "",
                 claim->commutative ? "" : ", in order", verdict.rank, verdict.fault);
}

/* Nothing, fewer elements than ranks, a few each, and several segments of odd elements. */
static void pick_size(struct claim *claim, int size_class)
{
    const size_t units[] = {0, 1, 3 * (size_t)claim->topology->shape.ranks + 1,
                            3 * SEGMENT_BYTES / 12 + 5};

    claim->unit = 12;
    claim->units = units[size_class % (int)count_of(units)];
}

enum { SIZE_CLASSES = 4, FORMS = 4 };

/* Form 0 to 3 picks in place or not, and commutative or not. False if there is no such form. */
static bool pick_form(struct claim *claim, int form)
{
    claim->in_place = form & 1;
    claim->commutative = !(form & 2);

    const struct model model = {claim->topology->shape, claim->tuning,
                                .commutative = claim->commutative};
    return algorithm_can(&model, claim->kind, claim->algorithm) &&
           (claim->commutative || kind_has(claim->kind, HAS_OP)) &&
           (!claim->in_place || claim->kind > COLLECTIVE_BCAST);
}

/* The work of proving it grows with the square of the ranks. */
static bool is_quadratic(const struct claim *claim)
{
    if (claim->kind == COLLECTIVE_ALLTOALL || claim->kind == COLLECTIVE_ALLTOALLV ||
        claim->kind == COLLECTIVE_ALLGATHERV)
        return true;
    return claim->algorithm == ALGORITHM_RING || claim->algorithm == ALGORITHM_PAIRWISE ||
           claim->algorithm == ALGORITHM_MESH || claim->algorithm == ALGORITHM_SCATTER_ALLGATHER ||
           (claim->algorithm == ALGORITHM_LINEAR && !kind_has(claim->kind, HAS_ROOT)) ||
           (claim->algorithm == ALGORITHM_LEVELS && claim->kind == COLLECTIVE_ALLGATHER);
}

static void for_each_algorithm(int ranks, enum placement placement, void (*test)(struct claim *))
{
    struct topology topology;

    place_ranks(&topology, ranks, placement);
    for (enum collective_kind kind = 0; kind < COLLECTIVE_NEIGHBOR; kind++)
        for (enum algorithm algorithm = 0; algorithm < ALGORITHMS; algorithm++) {
            struct claim claim = {kind, algorithm, &topology, .tuning = &tuning_defaults};
            if (algorithm_exists(kind, algorithm))
                test(&claim);
        }
    topology_free(&topology);
}

static void prove_every_case(struct claim *claim)
{
    const bool rooted = kind_has(claim->kind, HAS_ROOT) || claim->kind == COLLECTIVE_BARRIER;

    for (claim->root = 0; claim->root < (rooted ? claim->topology->shape.ranks : 1); claim->root++)
        for (int form = 0; form < FORMS; form++)
            for (int size = 0; size < SIZE_CLASSES && pick_form(claim, form); size++) {
                pick_size(claim, size);
                require(claim);
            }
}

static void prove_form(struct claim *claim, int form)
{
    claim->root = random_int(claim->topology->shape.ranks);
    pick_size(claim, 1 + random_int(SIZE_CLASSES - 1));
    if (pick_form(claim, form) || (form == 2 && pick_form(claim, 0)))
        require(claim);
}

static void prove_every_form(struct claim *claim)
{
    for (int form = 0; form < FORMS; form++)
        prove_form(claim, form);
}

static void prove_one_form(struct claim *claim)
{
    if (!is_quadratic(claim) || claim->topology->shape.ranks <= (int)test_effort(40, 130, 1000))
        prove_form(claim, 2);
}

static void prove_composed(struct claim *claim)
{
    if (claim->algorithm == ALGORITHM_LEVELS || claim->algorithm == ALGORITHM_MESH)
        prove_every_case(claim);
    else
        prove_every_form(claim);
}

static void small_groups_are_right_for_every_root(void **state)
{
    (void)state;
    for (int ranks = 1; ranks <= (int)test_effort(4, 9, 33); ranks++)
        for_each_algorithm(ranks, ONE_HOST, prove_every_case);
}

static void composition_is_right_on_every_placement(void **state)
{
    (void)state;
    for (int ranks = 2; ranks <= (int)test_effort(6, 14, 40); ranks++)
        for (enum placement placement = BLOCK; placement < PLACEMENTS; placement++)
            for_each_algorithm(ranks, placement, prove_composed);
}

static void groups_of_up_to_130_are_right(void **state)
{
    const int step = (int)test_effort(130, 25, 1);

    (void)state;
    for (int ranks = 10 + random_int(step < 20 ? step : 20); ranks <= 130; ranks += step)
        for_each_algorithm(ranks, (enum placement)random_int(PLACEMENTS),
                           step == 1 ? prove_every_form : prove_one_form);
}

static void large_groups_are_right(void **state)
{
    static const int samples[] = {257, 1025, 384, 600, 1000, 2047, 4095, 4096};

    (void)state;
    for (size_t i = 0; i < test_effort(1, 2, count_of(samples)); i++)
        for_each_algorithm(samples[i], (enum placement)(i % PLACEMENTS), prove_one_form);
}

static void prove_between(const struct topology *first, const struct topology *second)
{
    for (enum collective_kind kind = 0; kind < COLLECTIVE_SCAN; kind++) {
        struct claim claim = {kind, ALGORITHM_LINEAR, first, second, .tuning = &tuning_defaults};
        for (claim.root = 0; claim.root < first->shape.ranks + second->shape.ranks; claim.root++) {
            claim.commutative = !kind_has(kind, HAS_OP) || claim.root % 2;
            pick_size(&claim, random_int(SIZE_CLASSES));
            require(&claim);
        }
    }
}

static void collectives_between_two_groups_are_right(void **state)
{
    const int most = (int)test_effort(3, 6, 17);

    (void)state;
    for (int pair = 0; pair < most * most; pair++) {
        struct topology first;
        struct topology second;
        place_ranks(&first, pair / most + 1, BLOCK);
        place_ranks(&second, pair % most + 1, CYCLIC);
        prove_between(&first, &second);
        topology_free(&first);
        topology_free(&second);
    }
}

/* Every rank of a ring sends block 0 down and block 1 up. Without `periodic` the ends are open. */
static void prove_neighbors(int ranks, bool periodic)
{
    static const size_t sizes[] = {8, 8};
    struct topology topology;
    struct proof p;

    place_ranks(&topology, ranks, ONE_HOST);

    const struct claim claim = {COLLECTIVE_NEIGHBOR, .topology = &topology,
                                .tuning = &tuning_defaults, .unit = 1};
    proof_open(&p, &claim);
    for (enum phase phase = BEFORE; phase <= AFTER; phase++) {
        for (int rank = 0; rank < ranks; rank++) {
            const int near[] = {rank || periodic ? (rank + ranks - 1) % ranks : -1,
                                rank < ranks - 1 || periodic ? (rank + 1) % ranks : -1};
            const struct collective_call call = {COLLECTIVE_NEIGHBOR, rank,
                                                 .sent = sizes,       .received = sizes,
                                                 .sources = near,     .destinations = near,
                                                 .source_count = 2,   .destination_count = 2,
                                                 .cartesian = true};
            for (int i = 0; i < 2; i++) {
                holds(&p, phase, rank, (struct span){STREAM_INPUT, i, 0}, 8,
                      value_of(rank, 8 * (uint64_t)i));
                gets(&p, phase, rank, (struct span){STREAM_OUTPUT, i, 0}, near[i] < 0 ? 0 : 8,
                     value_of(near[i], 8 * (uint64_t)(i ^ 1)));
            }
            if (phase == BEFORE)
                schedule_build(&p.job.actors[rank].schedule, ALGORITHM_LINEAR, &call, &topology,
                               &tuning_defaults);
            else
                assert_true(has_finished(&p.job.actors[rank]));
        }
        job_run(&p.job, -1);
    }
    assert_null(p.job.fault);
    proof_close(&p);
    topology_free(&topology);
}

static void neighbors_keep_their_directions_on_the_narrowest_torus(void **state)
{
    (void)state;
    for (int ranks = 1; ranks <= 4; ranks++) {
        prove_neighbors(ranks, true);
        prove_neighbors(ranks, false);
    }
}

/* Doubling among 4 ranks is receive, send, reduce, twice over. */
static void swap_operands(struct job *job)
{
    for (int rank = 0; rank < job->count; rank++) {
        struct step *step = &job->actors[rank].schedule.steps[5];
        const struct span left = step->from;
        step->from = step->right;
        step->right = left;
    }
}

static void wait_before_sending(struct job *job)
{
    for (int rank = 0; rank < job->count; rank++)
        job->actors[rank].schedule.steps[1].wait = true;
}

static void forget_a_wait(struct job *job)
{
    job->actors[1].schedule.steps[2].wait = false;
}

static void forget_a_reduction(struct job *job)
{
    job->actors[3].schedule.count--;
}

static void the_checker_finds_planted_faults(void **state)
{
    static const struct {
        void (*sabotage)(struct job *);
        const char *fault;
    } cases[] = {{swap_operands, "the operands are out of order"},
                 {wait_before_sending, "deadlock"},
                 {forget_a_wait, "a step touches a transfer under way"},
                 {forget_a_reduction, "the result is wrong"}};
    struct topology topology;

    (void)state;
    topology_flat(&topology, 4, DISTANCE_HOST, 0);
    for (size_t i = 0; i < count_of(cases); i++) {
        const struct claim claim = {COLLECTIVE_ALLREDUCE,         ALGORITHM_DOUBLING, &topology,
                                    .tuning = &tuning_defaults,   .unit = 8,          .units = 5,
                                    .sabotage = cases[i].sabotage};
        const struct verdict verdict = prove(&claim);
        assert_non_null(verdict.fault);
        assert_string_equal(verdict.fault, cases[i].fault);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_checker_finds_planted_faults),
        cmocka_unit_test(small_groups_are_right_for_every_root),
        cmocka_unit_test(composition_is_right_on_every_placement),
        cmocka_unit_test(collectives_between_two_groups_are_right),
        cmocka_unit_test(neighbors_keep_their_directions_on_the_narrowest_torus),
        cmocka_unit_test(groups_of_up_to_130_are_right),
        cmocka_unit_test(large_groups_are_right),
    };

    seed = test_seed();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
