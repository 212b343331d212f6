/* Each algorithm, forced in turn, on groups of every size up to the job's. */
// ranks: 4 9
#include "collective_model.h"
#include "job.h"

#include <stdlib.h>

static const char *const algorithms[] = {
    "shared", "linear",        "binomial",          "knomial", "kary",
    "chain",  "dissemination", "doubling",          "halving", "bruck",
    "ring",   "pairwise",      "scatter_allgather", "mesh",    "levels"};

static int allgather(const void *mine, void *all, size_t bytes, void *world)
{
    return (int)adv_allgather(world, adv_bytes(mine, bytes),
                              adv_bytes(all, bytes * (size_t)adv_size(world)));
}

/* The ranks come from alternate halves of the job, so that two hosts hold them in turn. */
static adv_group *interleaved_subset(adv_group *world, int size)
{
    const int rank = adv_rank(world), half = (adv_size(world) + 1) / 2;
    const int position = rank < half ? 2 * rank : 2 * (rank - half) + 1;
    adv_group *group;

    CHECK_OK(adv_group_split(world, position < size ? 0 : -1, size % 2 ? position : rank, &group));
    return group;
}

static void try_every_kind(adv_group *group, uint64_t state)
{
    const size_t size = (size_t)adv_size(group);

    for (adv_collective_kind kind = 0; kind <= ADV_EXSCAN; kind++) {
        for (size_t i = 0; i < test_effort(1, 1, 30); i++) {
            const bool is_long = random_below(&state, test_effort(32, 16, 3)) == 0;
            const size_t most = is_long ? test_effort(20000, 40000, 200000) / size : 4 * size;
            const struct trial trial =
                trial_draw(&state, kind, random_below(&state, most), adv_size(group));

            trial_run(group, &trial);
        }
    }
}

/* Settings are read when a context opens, and a group follows its rank 0's. */
static void test_algorithm(adv_group *outer, const char *name, uint64_t seed)
{
    const adv_options options = {
        .allgather = allgather, .user = outer, .rank = adv_rank(outer), .size = adv_size(outer)};
    adv_context *context;

    CHECK(!setenv("ADVERB_ALGORITHM", options.rank == 0 ? name : "linear", 1));
    CHECK_OK(adv_init(&options, &context));
    for (int size = 1; size <= options.size; size++) {
        adv_group *group = interleaved_subset(adv_world(context), size);

        if (group)
            try_every_kind(group, seed + (uint64_t)size);
        CHECK_OK(adv_group_free(&group));
    }
    CHECK_OK(adv_finalize(context));
}

int main(void)
{
    adv_context *context;
    uint64_t state = test_seed();

    CHECK_OK(adv_init(NULL, &context));
    for (size_t i = 0; i < sizeof algorithms / sizeof *algorithms; i++)
        test_algorithm(adv_world(context), algorithms[i], random_next(&state));
    return (int)adv_finalize(context);
}
