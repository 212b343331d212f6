/* MPI_Dims_create: the factors of a number that lie closest together. */
#include "entry.h"

#include <limits.h>
#include <string.h>

/* An int has at most 30 factors above 1, and at most 1,600 divisors. */
enum { FACTORS_MAX = 31, DIVISORS_MAX = 1600 };

struct factoring {
    int count; /* Of factors; any beyond FACTORS_MAX are 1. */
    int divisor_count;
    int divisors[DIVISORS_MAX];                /* Rising. */
    int trial[FACTORS_MAX], best[FACTORS_MAX]; /* Falling. */
    int best_spread;
};

static void list_divisors(struct factoring *factoring, int number)
{
    int count = 0;

    for (int divisor = 1; divisor <= number / divisor; divisor++)
        if (number % divisor == 0)
            factoring->divisors[count++] = divisor;
    for (int i = count - 1; i >= 0; i--)
        if (number / factoring->divisors[i] != factoring->divisors[i])
            factoring->divisors[count++] = number / factoring->divisors[i];
    factoring->divisor_count = count;
}

static bool power_reaches(int base, int exponent, int target)
{
    long power = 1;

    while (exponent-- > 0 && power < target)
        power *= base;
    return power >= target;
}

/* Of two results with the same spread, the one whose small factors are larger wins, as in MPICH. */
static bool trial_is_better(const struct factoring *factoring, int spread)
{
    int i = factoring->count - 1;

    if (spread != factoring->best_spread)
        return spread < factoring->best_spread;
    while (i > 0 && factoring->trial[i] == factoring->best[i])
        i--;
    return factoring->trial[i] > factoring->best[i];
}

/* Tries each way to spread `rest` over the factors from `position` on. */
static void search(struct factoring *factoring, int position, int rest)
{
    const int left = factoring->count - position;

    if (!left) {
        const int spread = factoring->trial[0] - factoring->trial[position - 1];
        if (trial_is_better(factoring, spread)) {
            factoring->best_spread = spread;
            memcpy(factoring->best, factoring->trial, sizeof factoring->best);
        }
        return;
    }
    for (int i = 0; i < factoring->divisor_count; i++) {
        const int factor = factoring->divisors[i];
        if (factor > rest || (position && factor > factoring->trial[position - 1]))
            break;
        if (rest % factor || !power_reaches(factor, left, rest))
            continue;
        /* To do as well, no factor may be below this. */
        const long floor = (long)(position ? factoring->trial[0] : factor) - factoring->best_spread;
        if (floor > factor ||
            (floor > 0 && left > 1 && power_reaches((int)floor, left - 1, rest / factor + 1)))
            continue;
        factoring->trial[position] = factor;
        search(factoring, position + 1, rest / factor);
    }
}

static int fill_dimensions(int nodes, int count, int *dims)
{
    int rest = nodes;
    int unset = 0;

    if (count < 0)
        return refuse(MPI_ERR_DIMS, "ndims is %d; it must not be negative", count);
    if (nodes <= 0)
        return refuse(MPI_ERR_ARG, "nnodes is %d; it must be positive", nodes);
    const int error = check_array(dims, count, "dims");
    if (error)
        return error;
    for (int i = 0; i < count; i++) {
        if (dims[i] < 0 || (dims[i] && rest % dims[i]))
            return refuse(MPI_ERR_DIMS, "with dims[%d] = %d, no grid has %d places", i, dims[i],
                          nodes);
        rest /= dims[i] ? dims[i] : 1;
        unset += !dims[i];
    }
    if (!unset)
        return rest == 1 ? MPI_SUCCESS
                         : refuse(MPI_ERR_DIMS, "the given dims make %d places, not %d",
                                  nodes / rest, nodes);

    struct factoring factoring = {.count = unset < FACTORS_MAX ? unset : FACTORS_MAX,
                                  .best_spread = INT_MAX};
    list_divisors(&factoring, rest);
    search(&factoring, 0, rest);
    for (int i = 0, used = 0; i < count; i++)
        if (!dims[i])
            dims[i] = used < factoring.count ? factoring.best[used++] : 1;
    return MPI_SUCCESS;
}

ENTRY(MPI_Dims_create, int nnodes, int ndims, int dims[])
{
    return self_return(CALL, fill_dimensions(nnodes, ndims, dims));
}
