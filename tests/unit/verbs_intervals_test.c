/* The set of address ranges, against a plain array. */
#include "intervals.h"
#include "unit.h"

#include <stdlib.h>

enum { MEMBERS = 200, ADDRESSES = 2000 };

static struct extent random_extent(uint64_t *random)
{
    const uintptr_t start = random_below(random, ADDRESSES);

    return (struct extent){start, start + 1 + random_below(random, start % 8 ? 10 : 200)};
}

static bool covers(struct extent a, struct extent b)
{
    return a.start <= b.start && b.end <= a.end;
}

static bool overlaps(struct extent a, struct extent b)
{
    return a.start < b.end && b.start < a.end;
}

static bool starts_with(struct extent a, struct extent b)
{
    return a.start == b.start;
}

static void assert_answer(const struct interval *members, const struct interval *answer,
                          bool (*fits)(struct extent, struct extent), struct extent query)
{
    if (answer)
        assert_true(answer->extent.end && fits(answer->extent, query));
    for (size_t i = 0; i < MEMBERS && !answer; i++)
        assert_false(members[i].extent.end && fits(members[i].extent, query));
}

static void queries_agree_with_a_search_of_all_members(void **state)
{
    struct interval members[MEMBERS] = {0};
    struct intervals set = {0};
    uint64_t random = test_seed();

    (void)state;
    for (size_t round = 0; round < test_effort(5000, 30000, 1000000); round++) {
        struct interval *member = &members[random_below(&random, MEMBERS)];
        const struct extent query = random_extent(&random);

        if (member->extent.end) {
            intervals_remove(&set, member);
            member->extent.end = 0;
        } else {
            member->extent = random_extent(&random);
            intervals_insert(&set, member);
        }
        assert_answer(members, intervals_covering(&set, query), covers, query);
        assert_answer(members, intervals_overlapping(&set, query), overlaps, query);
        assert_answer(members, intervals_starting_at(&set, query.start), starts_with, query);
    }
}

static size_t depth_of(const struct interval *tree)
{
    return tree ? 1 + max_size(depth_of(tree->left), depth_of(tree->right)) : 0;
}

static void rising_addresses_keep_the_tree_shallow(void **state)
{
    enum { COUNT = 100000 };
    struct interval *members = calloc(COUNT, sizeof *members);
    struct intervals set = {0};

    (void)state;
    for (size_t i = 0; i < COUNT; i++) {
        members[i].extent = (struct extent){i * 4096, (i + 1) * 4096};
        intervals_insert(&set, &members[i]);
    }
    assert_in_range(depth_of(set.root), 17, 70);
    free(members);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(queries_agree_with_a_search_of_all_members),
        cmocka_unit_test(rising_addresses_keep_the_tree_shallow),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
