/* Bad arguments to groups, collectives and distributions are refused by name, and start nothing. */
// ranks: 2
// stages: shm asan
#include "collective_model.h"
#include "job.h"

static struct job job;
static int mine[4], all[8];

static adv_data ints(const int *base, size_t count)
{
    return adv_array(base, count, ADV_INT);
}

static void bad_groups(void)
{
    adv_group *group = job.world;

    CHECK_REFUSED(adv_group_free(&group), ADV_ERR_ARGUMENT, "frees the world");
    CHECK_REFUSED(adv_group_free(NULL), ADV_ERR_ARGUMENT, "adv_group_free");
    CHECK_REFUSED(adv_group_split(NULL, 0, 0, &group), ADV_ERR_ARGUMENT, "'parent' is null");
    CHECK_REFUSED(adv_group_split_host(job.world, NULL), ADV_ERR_ARGUMENT, "'group' is null");
    CHECK_REFUSED(adv_group_duplicate(job.world, NULL), ADV_ERR_ARGUMENT, "adv_group_duplicate");
    CHECK_REFUSED(adv_group_subset(job.world, (int[]){1, 1}, 2, &group), ADV_ERR_RANK, "twice");
    CHECK_REFUSED(adv_group_subset(job.world, (int[]){2}, 1, &group), ADV_ERR_RANK, "no rank 2");
    CHECK_REFUSED(adv_group_subset(job.world, NULL, 1, &group), ADV_ERR_ARGUMENT, "'ranks'");
    CHECK_REFUSED(adv_group_subset(job.world, mine, -1, &group), ADV_ERR_ARGUMENT, "negative");
}

static void bad_buffers(void)
{
    adv_group *world = job.world;

    CHECK_REFUSED(adv_barrier(NULL), ADV_ERR_ARGUMENT, "adv_barrier: 'group' is null");
    CHECK_REFUSED(adv_bcast(world, ints(mine, 1), 2), ADV_ERR_RANK, "no rank 2");
    CHECK_REFUSED(adv_bcast(world, ints(NULL, 1), 0), ADV_ERR_ARGUMENT, "buffer is null");
    CHECK_REFUSED(adv_bcast(world, adv_in_place(), 0), ADV_ERR_ARGUMENT, "only for the argument");
    CHECK_REFUSED(adv_gather(world, adv_in_place(), ints(all, 2), 1 - job.rank), ADV_ERR_ARGUMENT,
                  "only the root");
    CHECK_REFUSED(adv_allgather(world, ints(mine, 2), ints(all, 2)), ADV_ERR_TRUNCATED,
                  "describe 8 bytes where the receive arguments describe 4");
    CHECK_REFUSED(adv_alltoall(world, adv_bytes(mine, 3), adv_bytes(all, 3)), ADV_ERR_ARGUMENT,
                  "cannot be 2 equal blocks");
    CHECK_REFUSED(adv_allgatherv(world, ints(mine, 1), NULL), ADV_ERR_ARGUMENT, "'each' is null");
}

static void bad_reductions(void)
{
    adv_group *world = job.world;

    CHECK_REFUSED(adv_allreduce(world, ints(mine, 1), ints(all, 1), NULL), ADV_ERR_ARGUMENT,
                  "adv_allreduce");
    CHECK_REFUSED(adv_scan(world, ints(mine, 1), ints(all, 1), ADV_MIN_LOC), ADV_ERR_ARGUMENT,
                  "adv_scan");
    CHECK_REFUSED(adv_allreduce(world, ints(mine, 1), ints(mine, 1), ADV_SUM), ADV_ERR_ARGUMENT,
                  "in-place");
    CHECK_REFUSED(adv_reduce_scatter(world, adv_in_place(), ints(all, 3), ADV_SUM),
                  ADV_ERR_ARGUMENT, "3 elements cannot be 2 equal blocks");
    CHECK_REFUSED(adv_reduce_scatterv(world, ints(mine, 2), ints(all, 1), NULL, ADV_SUM),
                  ADV_ERR_ARGUMENT, "'counts' is null");
}

static void bad_requests(void)
{
    const adv_collective barrier = {.kind = ADV_BARRIER};
    adv_request *request;

    CHECK_REFUSED(adv_collective_start(job.world, &barrier, NULL), ADV_ERR_ARGUMENT, "'request'");
    CHECK_REFUSED(adv_collective_prepare(job.world, NULL, &request), ADV_ERR_ARGUMENT,
                  "'collective'");
    CHECK_REFUSED(adv_collective_start(job.world, &(adv_collective){.kind = 99}, &request),
                  ADV_ERR_ARGUMENT, "99 is not a kind");
    CHECK_OK(adv_collective_start(job.world, &barrier, &request));
    CHECK_REFUSED(adv_cancel(request), ADV_ERR_UNSUPPORTED, "adv_cancel");
    CHECK_OK(adv_wait(&request, NULL));
}

static void bad_arrays_and_texts(void)
{
    const adv_grid good = adv_vector((adv_distribution){4, 1, 2});
    const adv_grid huge = {{INT64_MAX, 0, 1}, {INT64_MAX, 0, 2}};
    adv_group *world = job.world;

    CHECK_REFUSED(
        adv_scatter_array(world, adv_vector((adv_distribution){4, 1, 3}), ADV_INT, all, mine, 0),
        ADV_ERR_ARGUMENT, "the grid has 1 x 3 ranks");
    CHECK_REFUSED(
        adv_gather_array(world, adv_vector((adv_distribution){-4, 1, 2}), ADV_INT, mine, all, 0),
        ADV_ERR_ARGUMENT, "not negative");
    CHECK_REFUSED(adv_scatter_array(world, huge, ADV_INT, all, mine, 0), ADV_ERR_ARGUMENT, "large");
    CHECK_REFUSED(adv_gather_array(world, good, ADV_INT, mine, NULL, job.rank), ADV_ERR_ARGUMENT,
                  "'whole' is null");
    CHECK_REFUSED(adv_gather_array(world, good, ADV_INT, mine, all, -1), ADV_ERR_RANK, "no rank");
    CHECK_REFUSED(adv_printf(world, NULL), ADV_ERR_ARGUMENT, "'format' is null");
}

int main(void)
{
    job = job_join((adv_options){.errors_return = true});
    bad_groups();
    /* On one rank only: a refused call must not count as a collective. */
    if (job.rank == 0) {
        bad_buffers();
        bad_reductions();
        bad_arrays_and_texts();
    }
    bad_requests();
    trial_run(job.world, &(struct trial){.kind = ADV_ALLREDUCE, .count = 3});
    CHECK_OK(adv_finalize(job.context));
    return 0;
}
