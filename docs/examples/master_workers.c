/* Self-scheduling: rank 0 hands the next range of numbers to whichever worker reports back, and
 * the workers count the primes in it.
 *
 *   adverb-run -n 4 ./master_workers
 */
#include <adverb.h>
#include <stdio.h>

enum { LIMIT = 100000, PRIMES_BELOW_LIMIT = 9592, CHUNK = 2000, MASTER = 0 };
enum { TAG_RESULT, TAG_WORK, TAG_STOP };

static bool is_prime(int number)
{
    for (int divisor = 2; divisor * divisor <= number; divisor++)
        if (number % divisor == 0)
            return false;
    return number > 1;
}

/* A worker's first result is zero, and only asks for work. */
static void work(adv_group *world)
{
    for (int primes = 0, first = 0;;) {
        adv_status status;
        adv_send(world, adv_array(&primes, 1, ADV_INT), MASTER, TAG_RESULT);
        adv_recv(world, adv_array(&first, 1, ADV_INT), MASTER, ADV_ANY_TAG, &status);
        if (status.tag == TAG_STOP)
            return;
        primes = 0;
        for (int number = first; number < first + CHUNK; number++)
            primes += is_prime(number);
    }
}

static bool direct(adv_group *world)
{
    int total = 0;

    for (int next = 0, workers = adv_size(world) - 1; workers > 0; next += CHUNK) {
        adv_status status;
        int primes = 0;
        adv_recv(world, adv_array(&primes, 1, ADV_INT), ADV_ANY_SOURCE, TAG_RESULT, &status);
        total += primes;
        adv_send(world, adv_array(&next, 1, ADV_INT), status.source,
                 next < LIMIT ? TAG_WORK : TAG_STOP);
        workers -= next >= LIMIT;
    }
    printf("There are %d primes below %d\n", total, LIMIT);
    return total == PRIMES_BELOW_LIMIT;
}

int main(void)
{
    adv_context *context;
    adv_init(NULL, &context);
    adv_group *world = adv_world(context);
    bool right = true;

    if (adv_rank(world) == MASTER)
        right = direct(world);
    else
        work(world);

    adv_finalize(context);
    return right ? 0 : 1;
}
