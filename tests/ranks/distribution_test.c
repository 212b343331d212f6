/* Index maps, and arrays that are dealt out by them. */
// ranks: 1 4 6
#include "job.h"

#include <stdlib.h>

static struct job job;

/* Deals the indices out one by one. */
static void check_map(adv_distribution d)
{
    int64_t held[8] = {0};
    int owner = 0;

    for (int64_t global = 0; global < d.length; global++) {
        if (d.block)
            owner = (int)(global / d.block) % d.ranks;
        else if (held[owner] == (d.length + d.ranks - 1 - owner) / d.ranks)
            owner++;
        CHECK_EQUAL(adv_index_owner(d, global), owner);
        CHECK_EQUAL(adv_index_local(d, global), held[owner]);
        CHECK_EQUAL(adv_index_global(d, owner, held[owner]++), global);
    }
    for (int rank = 0; rank < d.ranks; rank++) {
        CHECK_EQUAL(adv_index_count(d, rank), held[rank]);
        CHECK_EQUAL(adv_index_global(d, rank, held[rank]), -1);
    }
    CHECK(adv_index_owner(d, d.length) == -1 && adv_index_local(d, -1) == -1);
    CHECK_EQUAL(adv_index_count(d, d.ranks), -1);
}

static void maps_match_dealing_by_hand(void)
{
    for (int ranks = 1; ranks <= 7; ranks++)
        for (int64_t block = 0; block <= 6; block++)
            for (int64_t length = 0; length <= 45; length++)
                check_map((adv_distribution){length, block, ranks});
    CHECK_EQUAL(adv_index_owner((adv_distribution){5, 1, 0}, 0), -1);
}

static void maps_do_not_overflow(void)
{
    const int64_t blocks[] = {0, 1, 1000003, INT64_MAX / 2, INT64_MAX}, last = INT64_MAX - 1;

    for (size_t i = 0; i < sizeof blocks / sizeof *blocks; i++) {
        const adv_distribution d = {INT64_MAX, blocks[i], 1000};

        CHECK_EQUAL(adv_index_global(d, adv_index_owner(d, last), adv_index_local(d, last)), last);
        CHECK(adv_index_count(d, 999) >= 0);
    }
}

static void check_array(adv_grid grid, int root)
{
    const int row = job.rank / grid.columns.ranks, column = job.rank % grid.columns.ranks;
    const int64_t width = adv_index_count(grid.columns, column);
    const int64_t held = adv_index_count(grid.rows, row) * width;
    const int64_t count = grid.rows.length * grid.columns.length;
    int64_t *whole = calloc((size_t)count + 1, sizeof *whole);
    int64_t *part = calloc((size_t)held + 1, sizeof *part);

    CHECK(whole && part);
    for (int64_t i = 0; job.rank == root && i < count; i++)
        whole[i] = i + 1;
    CHECK_OK(adv_scatter_array(job.world, grid, ADV_INT64, whole, part, root));
    for (int64_t i = 0; i < held; i++) {
        CHECK_EQUAL(part[i], adv_index_global(grid.rows, row, i / width) * grid.columns.length +
                                 adv_index_global(grid.columns, column, i % width) + 1);
        part[i] = -part[i];
    }
    CHECK_OK(adv_gather_array(job.world, grid, ADV_INT64, part, whole, root));
    for (int64_t i = 0; job.rank == root && i < count; i++)
        CHECK_EQUAL(whole[i], -(i + 1));
    CHECK(whole[count] == 0 && part[held] == 0);
    free(whole);
    free(part);
}

static adv_distribution draw(uint64_t *random, int ranks)
{
    const int64_t length = (int64_t)random_below(random, 40);

    return (adv_distribution){length, (int64_t)random_below(random, 5), ranks};
}

static void arrays_go_out_and_come_back(void)
{
    uint64_t random = test_seed();

    for (size_t i = 0; i < test_effort(3, 30, 1000); i++) {
        check_array(adv_vector(draw(&random, job.size)), (int)i % job.size);
        for (int rows = 1; rows <= job.size; rows++) {
            if (job.size % rows == 0) {
                const adv_distribution down = draw(&random, rows);

                check_array((adv_grid){down, draw(&random, job.size / rows)}, (int)i % job.size);
            }
        }
    }
}

int main(void)
{
    job = job_join((adv_options){0});
    if (job.rank == 0) {
        maps_match_dealing_by_hand();
        maps_do_not_overflow();
    }
    arrays_go_out_and_come_back();
    CHECK_OK(adv_finalize(job.context));
    return 0;
}
