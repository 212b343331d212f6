#include "cost_forecast.h"
#include "cost_round.h"
#include "flat_rule.h"

/* The slots cost what the linear form does, except that all readers of one slot read at once. No
 * choice rests on this estimate. */
static double shared_ns(const struct model *model, enum collective_kind kind, size_t bytes)
{
    const int ranks = model->shape.ranks;

    if (kind == COLLECTIVE_BCAST)
        return round_ns(model, ranks, 1, (struct traffic){1, (double)bytes});
    if (kind == COLLECTIVE_SCAN || kind == COLLECTIVE_EXSCAN)
        kind = COLLECTIVE_REDUCE;

    const double whole = algorithm_cost_ns(model, kind, ALGORITHM_LINEAR, bytes);
    if (kind != COLLECTIVE_ALLREDUCE && kind != COLLECTIVE_REDUCE)
        return whole;

    /* A long vector is cut into a share for each rank. */
    const double share = (double)bytes / ranks;
    const double cut =
        2 * all_pairs_ns(model, ranks, share) + reduce_ns(model, 1, (ranks - 1) * share);
    return cut < whole ? cut : whole;
}

struct forecast forecast_call(const struct model *model, enum collective_kind kind, size_t bytes,
                              bool blocking)
{
    const struct shape *shape = &model->shape;
    const bool crowded = shape->cores < shape->host_ranks;
    enum algorithm algorithm = model->tuning->forced[kind];

    if (blocking && shape->host_ranks == shape->ranks &&
        tuning_allows_shared(model->tuning, kind) &&
        flat_serves(kind, shape->ranks, crowded, bytes, sizeof(double)))
        return (struct forecast){ALGORITHM_SHARED, shared_ns(model, kind, bytes)};
    if (!algorithm_can(model, kind, algorithm))
        algorithm = cheapest_algorithm(model, kind, kind == COLLECTIVE_ALLTOALLV ? 0 : bytes);
    return (struct forecast){algorithm, algorithm_cost_ns(model, kind, algorithm, bytes)};
}
