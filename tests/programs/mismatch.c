/*
 * Rank 1 makes a different collective call from the others, for mismatch_test.sh.
 * Usage: mismatch HOW CALLS, where CALLS good ones come first.
 */
#include "job.h"

#include <stdlib.h>

static struct job job;
static int mine[4], result[4];

static adv_data ints(const int *base, size_t count)
{
    return adv_array(base, count, ADV_INT);
}

static void gather_a_wrong_count(bool differs)
{
    adv_data each[4];

    for (int rank = 0; rank < job.size; rank++)
        each[rank] = ints(&result[rank], 1);
    adv_gatherv(job.world, ints(mine, differs ? 2 : 1), each, 0);
}

static void start_another_operation(bool differs)
{
    const adv_collective call = {ADV_ALLREDUCE, ints(mine, 1), ints(result, 1),
                                 .op = differs ? ADV_MAX : ADV_SUM};
    adv_request *request;

    adv_collective_start(job.world, &call, &request);
    adv_wait(&request, NULL);
}

static void disagree(const char *how, bool differs)
{
    const size_t count = strcmp(how, "size") == 0 && differs ? 2 : 1;

    if (strcmp(how, "kind") == 0 && differs)
        adv_barrier(job.world);
    else if (strncmp(how, "two-roots", strlen("two-roots")) == 0)
        adv_bcast(job.world, ints(mine, 1), differs);
    else if (strcmp(how, "no-root") == 0)
        adv_bcast(job.world, ints(mine, 1), !differs);
    else if (strcmp(how, "skipped") == 0)
        CHECK(differs || !adv_bcast(job.world, ints(mine, 1), 0));
    else if (strcmp(how, "counts") == 0)
        gather_a_wrong_count(differs);
    else if (strcmp(how, "started") == 0)
        start_another_operation(differs);
    else
        adv_allreduce(job.world, ints(mine, count), ints(result, count),
                      strcmp(how, "operation") == 0 && differs ? ADV_MAX : ADV_SUM);
    if (strcmp(how, "two-roots-and-barrier") == 0)
        adv_barrier(job.world);
}

int main(int argc, char **argv)
{
    job = job_join((adv_options){0});
    CHECK(argc == 3 && job.size <= 4);
    for (long i = strtol(argv[2], NULL, 10); i > 0; i--)
        adv_barrier(job.world);
    disagree(argv[1], job.rank == 1);
    return (int)adv_finalize(job.context);
}
