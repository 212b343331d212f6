/* Uses adv_printf() in each of its ways, for parallel_print_test.sh. */
#include "job.h"

int main(void)
{
    const struct job job = job_join((adv_options){0});
    const int rank = job.rank;

    CHECK_OK(adv_printf(job.world, "Hello world\n"));
    CHECK_OK(adv_printf(job.world, "%N are %s", rank % 2 ? "odd" : "even"));
    CHECK_OK(adv_printf(job.world, "same\n%d squared is %.1f\n", rank == 2, 1.0 * (rank == 2)));
    CHECK_OK(adv_printf(job.world, "%s", rank == 1 ? "100%N of this is text" : ""));
    CHECK_OK(adv_printf(job.world, "%N: 50%%N of %N\n"));
    CHECK_OK(adv_finalize(job.context));
    return 0;
}
