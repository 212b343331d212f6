/* Hello, with parallel print: equal lines are merged.
 *
 *   adverb-run -n 4 ./hello
 *
 * A call that fails prints why and ends the job, so these examples do not check results. */
#include <adverb.h>

int main(void)
{
    adv_context *context;
    adv_init(NULL, &context);
    adv_group *world = adv_world(context);
    const int rank = adv_rank(world);

    adv_printf(world, "Hello world\n");
    adv_printf(world, "Ranks %N are %s\n", rank % 2 ? "odd" : "even");

    /* Everyone is here if the ones add up to the size. */
    int present = 1;
    adv_allreduce(world, adv_in_place(), adv_array(&present, 1, ADV_INT), ADV_SUM);
    const bool right = present == adv_size(world);

    adv_finalize(context);
    return right ? 0 : 1;
}
