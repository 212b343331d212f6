/* One formula per algorithm. Sums run over the log P rounds, so a million ranks cost no more. */
#include "cost_round.h"

#include <float.h>

static int halved(int size, int parts)
{
    return (size - 1) / parts + 1;
}

static int radix_of(const struct model *m, enum algorithm algorithm)
{
    return algorithm == ALGORITHM_LINEAR     ? m->shape.ranks
           : algorithm == ALGORITHM_BINOMIAL ? 2
                                             : KNOMIAL_RADIX;
}

/* A leader moves `whole` to each of its parts, and `block` for each rank in them. */
static double knomial_ns(const struct model *m, int radix, double whole, double block, bool reduces)
{
    double total = 0;

    for (int size = m->shape.ranks, deep = size; size > 1; size = halved(size, radix)) {
        const int others = min_int(radix, size) - 1;
        const struct traffic traffic = {others,
                                        others * whole + (size - halved(size, radix)) * block};

        /* Only a reduction waits between its stages. The others pay a latency per generation. */
        const int waits = reduces ? halved(others, LINEAR_WINDOW) : deep > 1;
        total += round_ns(m, size, size, traffic) + reduce_ns(m, size, reduces ? traffic.bytes : 0);
        if (waits != 1)
            total += (waits - 1) * round_ns(m, size, size, (struct traffic){0, 0});
        deep = deep > radix ? halved(2 * deep, radix) - halved(deep, radix) : 1;
    }
    return total;
}

/* The first segment crosses every level of the tree; each further one adds a round. */
static double kary_ns(const struct model *m, int fan_out, size_t bytes, bool reduces)
{
    const int ranks = m->shape.ranks;
    const double segments = (double)segment_count(bytes);
    const int widest = min_int(fan_out, ranks - 1);
    const struct traffic traffic = {widest, widest * (double)bytes / segments};
    const double work = reduces ? traffic.bytes : 0;
    double total = (segments - 1) * (shift_ns(m, 1, traffic) + reduce_ns(m, widest, work));

    if (fan_out == 1) {
        const int crossings = m->shape.in_order ? m->shape.tier[0].fan_out - 1 : ranks - 1;
        return total + crossings * round_ns(m, ranks, ranks, traffic) +
               (ranks - 1 - crossings) * round_ns(m, 1, ranks, traffic) +
               (ranks - 1) * reduce_ns(m, ranks, work);
    }
    for (int size = ranks; size > 1; size = halved(size - 1, fan_out)) {
        const int children = min_int(fan_out, size - 1);
        const struct traffic level = {children, children * (double)bytes / segments};
        total += round_ns(m, ranks, size, level) + reduce_ns(m, size, reduces ? level.bytes : 0);
    }
    return total;
}

static double tree_ns(const struct model *m, enum algorithm algorithm, size_t bytes, bool reduces)
{
    const double segments = reduces ? (double)segment_count(bytes) : 1;

    if (algorithm == ALGORITHM_KARY || algorithm == ALGORITHM_CHAIN)
        return kary_ns(m, kary_fan_out(algorithm, bytes), bytes, reduces);
    return segments * knomial_ns(m, radix_of(m, algorithm), (double)bytes / segments, 0, reduces);
}

static double scatter_ns(const struct model *m, enum algorithm algorithm, double block)
{
    return knomial_ns(m, radix_of(m, algorithm), 0, block, false);
}

/* Where a range is odd, one rank sends twice. */
static double doubling_ns(const struct model *m, double whole, double block)
{
    double total = 0;

    for (int size = m->shape.ranks; size > 1; size = halved(size, 2)) {
        const int copies = 1 + size % 2;
        const int half = size / 2;
        const struct traffic traffic = {copies, copies * (whole + half * block)};
        total += round_ns(m, size, 1, traffic) + reduce_ns(m, 1, whole);
    }
    return total;
}

/* Rounds at distances 1, 2, 4 and so on, below `ranks`. */
static double shifts_ns(const struct model *m, int ranks, double bytes)
{
    double total = 0;

    for (int reach = 1; reach < ranks; reach *= 2)
        total += shift_ns(m, reach, (struct traffic){1, bytes}) + reduce_ns(m, 1, bytes);
    return total;
}

static double ring_ns(const struct model *m, double block)
{
    return (m->shape.ranks - 1) * shift_ns(m, 1, (struct traffic){1, block});
}

/* Without the copy of the rank's own block. */
static double allgather_ns(const struct model *m, enum algorithm algorithm, double block)
{
    const int ranks = m->shape.ranks;
    double total = 0;

    switch (algorithm) {
    case ALGORITHM_LINEAR:
        return all_pairs_ns(m, ranks, block);
    case ALGORITHM_RING:
        return ring_ns(m, block);
    case ALGORITHM_DOUBLING:
        return doubling_ns(m, 0, block);
    case ALGORITHM_BRUCK:
        for (int held = 1; held < ranks; held *= 2) {
            const int count = min_int(held, ranks - held);
            total += shift_ns(m, held, (struct traffic){count > 1 ? 2 : 1, count * block});
        }
        return total;
    default:
        return scatter_ns(m, ALGORITHM_BINOMIAL, block) + knomial_ns(m, 2, ranks * block, 0, false);
    }
}

static double bcast_ns(const struct model *m, enum algorithm algorithm, size_t bytes)
{
    const double block = (double)bytes / m->shape.ranks;

    if (algorithm != ALGORITHM_SCATTER_ALLGATHER)
        return tree_ns(m, algorithm, bytes, false);
    return scatter_ns(m, ALGORITHM_BINOMIAL, block) +
           allgather_ns(m, allgather_after_scatter(m->shape.ranks, bytes), block);
}

/* Pairs fold first, and a reduce does not unfold them. Only a reduce_scatter starts far apart. */
static double halving_ns(const struct model *m, enum collective_kind kind, double bytes)
{
    const int ranks = m->shape.ranks;
    const int corners = 1 << floor_log2((uint64_t)ranks);
    const bool scatters = kind != COLLECTIVE_REDUCE && kind != COLLECTIVE_ALLREDUCE;
    const int pair_spacing = corners < ranks ? ranks / (ranks - corners) : 0;
    double total = scatters ? copy_ns(m, 1, bytes / ranks) : 0;

    if (pair_spacing)
        total += round_ns(m, 2, pair_spacing, (struct traffic){1, bytes}) +
                 reduce_ns(m, pair_spacing, bytes);
    if (pair_spacing && kind != COLLECTIVE_REDUCE)
        total += round_ns(m, 2, pair_spacing, (struct traffic){1, bytes / (scatters ? ranks : 1)});
    for (int parts = 2; parts <= corners; parts *= 2) {
        const struct traffic traffic = {1, bytes / parts};
        const int range = pair_spacing ? ranks : scatters ? 2 * corners / parts : parts;
        total += round_ns(m, range, 1, traffic) + reduce_ns(m, 1, traffic.bytes);
        if (!scatters)
            total +=
                round_ns(m, range, kind == COLLECTIVE_REDUCE ? 2 * corners / parts : 1, traffic);
    }
    return total;
}

static double reduce_scatter_ns(const struct model *m, enum algorithm algorithm, double block)
{
    const int ranks = m->shape.ranks;
    const double work = reduce_ns(m, 1, (ranks - 1) * block);

    switch (algorithm) {
    case ALGORITHM_LINEAR:
        return all_pairs_ns(m, ranks, block) + work;
    case ALGORITHM_PAIRWISE:
        return all_pairs_ns(m, 1, block) + work + reduce_ns(m, 1, ranks > 2 ? block : 0);
    case ALGORITHM_RING:
        return ring_ns(m, block) + work;
    case ALGORITHM_HALVING:
        return halving_ns(m, COLLECTIVE_REDUCE_SCATTER, ranks * block);
    default:
        return tree_ns(m, algorithm, (size_t)(ranks * block), true) +
               scatter_ns(m, ALGORITHM_BINOMIAL, block) + copy_ns(m, 1, block);
    }
}

static double allreduce_ns(const struct model *m, enum algorithm algorithm, size_t bytes)
{
    const double block = (double)bytes / m->shape.ranks;

    switch (algorithm) {
    case ALGORITHM_LINEAR:
        return reduce_scatter_ns(m, algorithm, (double)bytes);
    case ALGORITHM_DISSEMINATION:
        return shifts_ns(m, m->shape.ranks, 0);
    case ALGORITHM_DOUBLING:
        return doubling_ns(m, (double)bytes, 0);
    case ALGORITHM_HALVING:
        return halving_ns(m, COLLECTIVE_ALLREDUCE, (double)bytes);
    case ALGORITHM_RING:
    case ALGORITHM_PAIRWISE:
        return reduce_scatter_ns(m, algorithm, block) + ring_ns(m, block);
    default:
        return tree_ns(m, algorithm, bytes, true) + tree_ns(m, algorithm, bytes, false);
    }
}

static double alltoall_ns(const struct model *m, enum algorithm algorithm, double block)
{
    const int ranks = m->shape.ranks;
    double total = copy_ns(m, 1, ranks * block);

    if (algorithm != ALGORITHM_BRUCK)
        return all_pairs_ns(m, algorithm == ALGORITHM_LINEAR ? LINEAR_WINDOW : 1, block) +
               copy_ns(m, 1, block);
    for (int bit = 1; bit < ranks; bit *= 2) {
        const int rest = ranks % (2 * bit);
        const int moved = (ranks - rest) / 2 + (rest > bit ? rest - bit : 0);
        total +=
            shift_ns(m, bit, (struct traffic){1, moved * block}) + copy_ns(m, 1, moved * block);
    }
    return total;
}

static double scan_ns(const struct model *m, enum collective_kind kind, enum algorithm algorithm,
                      size_t bytes)
{
    /* The last rank of an exclusive chain reduces nothing. */
    const bool reduces = kind == COLLECTIVE_SCAN || m->shape.ranks > 2;
    const double spared = kind == COLLECTIVE_EXSCAN && reduces ? (double)bytes : 0;

    if (algorithm == ALGORITHM_CHAIN)
        return kary_ns(m, 1, bytes, reduces) -
               reduce_ns(m, m->shape.ranks, spared / (double)segment_count(bytes));
    if (kind == COLLECTIVE_SCAN)
        return shifts_ns(m, m->shape.ranks, (double)bytes);
    return shift_ns(m, 1, (struct traffic){1, (double)bytes}) +
           shifts_ns(m, m->shape.ranks - 1, (double)bytes);
}

static double one_team_ns(const struct model *m, enum collective_kind kind,
                          enum algorithm algorithm, size_t bytes)
{
    const double block = (double)bytes;
    const int ranks = m->shape.ranks;

    if (ranks == 1)
        return 0;
    switch (kind) {
    case COLLECTIVE_BARRIER:
    case COLLECTIVE_ALLREDUCE:
        return allreduce_ns(m, algorithm, bytes);
    case COLLECTIVE_BCAST:
        return bcast_ns(m, algorithm, bytes);
    case COLLECTIVE_ALLGATHER:
    case COLLECTIVE_ALLGATHERV: {
        const bool staged = kind == COLLECTIVE_ALLGATHERV && algorithm != ALGORITHM_LINEAR &&
                            algorithm != ALGORITHM_RING;
        return allgather_ns(m, algorithm, block) + copy_ns(m, 1, (staged ? ranks + 1 : 1) * block);
    }
    case COLLECTIVE_ALLTOALL:
    case COLLECTIVE_ALLTOALLV:
        return alltoall_ns(m, algorithm, block);
    case COLLECTIVE_REDUCE:
        return algorithm == ALGORITHM_HALVING ? halving_ns(m, kind, block)
                                              : tree_ns(m, algorithm, bytes, true);
    case COLLECTIVE_REDUCE_SCATTER:
    case COLLECTIVE_REDUCE_SCATTERV:
        return reduce_scatter_ns(m, algorithm, block);
    case COLLECTIVE_SCAN:
    case COLLECTIVE_EXSCAN:
        return scan_ns(m, kind, algorithm, bytes);
    case COLLECTIVE_NEIGHBOR:
        return shift_ns(m, 1, (struct traffic){2, 2 * block});
    default:
        return scatter_ns(m, algorithm, block) + copy_ns(m, ranks, block);
    }
}

static bool is_composed(enum algorithm algorithm)
{
    return algorithm == ALGORITHM_MESH || algorithm == ALGORITHM_LEVELS;
}

/* A later algorithm must win by a margin that no rounding mode of the application can decide. */
static bool beats(double cost, double best)
{
    return cost * 1.000001 < best;
}

struct offer {
    enum algorithm algorithm;
    double cost_ns;
};

static struct offer best_in_one_team(const struct model *m, enum collective_kind kind, size_t bytes)
{
    struct offer best = {ALGORITHM_AUTO, DBL_MAX};

    for (enum algorithm algorithm = ALGORITHM_LINEAR; !is_composed(algorithm); algorithm++) {
        if (!algorithm_can(m, kind, algorithm))
            continue;
        const double cost = one_team_ns(m, kind, algorithm, bytes);
        if (beats(cost, best.cost_ns))
            best = (struct offer){algorithm, cost};
    }
    return best;
}

static double best_ns(const struct model *m, enum collective_kind kind, size_t bytes)
{
    return best_in_one_team(m, kind, bytes).cost_ns;
}

static double mesh_ns(const struct model *m, enum collective_kind kind, size_t bytes)
{
    const struct mesh_model mesh = model_of_mesh(m);
    const int columns = mesh.row.shape.ranks;
    const int rows = mesh.column.shape.ranks;
    const size_t each = bytes / (size_t)columns;

    if (kind == COLLECTIVE_BCAST)
        return one_team_ns(&mesh.row, kind, ALGORITHM_SCATTER_ALLGATHER, bytes) +
               best_ns(&mesh.column, kind, each);
    if (kind == COLLECTIVE_ALLGATHER)
        return best_ns(&mesh.row, kind, bytes) +
               best_ns(&mesh.column, kind, (size_t)columns * bytes);
    if (kind == COLLECTIVE_ALLREDUCE)
        return best_ns(&mesh.row, COLLECTIVE_REDUCE_SCATTER, each) +
               best_ns(&mesh.column, kind, each) + best_ns(&mesh.row, COLLECTIVE_ALLGATHER, each);
    return copy_ns(m, 1, 2.0 * m->shape.ranks * (double)bytes) +
           one_team_ns(&mesh.row, kind, ALGORITHM_LINEAR, (size_t)rows * bytes) +
           one_team_ns(&mesh.column, kind, ALGORITHM_LINEAR, (size_t)columns * bytes);
}

static double levels_ns(const struct model *m, enum collective_kind kind, size_t bytes)
{
    const struct shape *shape = &m->shape;
    const bool by_block =
        kind == COLLECTIVE_GATHER || kind == COLLECTIVE_SCATTER || kind == COLLECTIVE_ALLGATHER;
    const size_t all = by_block ? (size_t)shape->ranks * bytes : bytes;
    double total = by_block && !shape->in_order ? copy_ns(m, 1, (double)all) : 0;

    for (int tier = 0; tier < shape->tiers; tier++) {
        const struct model team = model_of_tier(m, tier, shape->tier[tier].fan_out);
        const size_t each = by_block ? (size_t)shape->tier[tier].width * bytes : bytes;

        if (tier == 0 || kind_has(kind, HAS_ROOT))
            total += best_ns(&team, kind, each);
        else
            total += best_ns(&team, by_block ? COLLECTIVE_GATHER : COLLECTIVE_REDUCE, each) +
                     best_ns(&team, COLLECTIVE_BCAST, all);
    }
    return total;
}

bool algorithm_can(const struct model *model, enum collective_kind kind, enum algorithm algorithm)
{
    const bool scatters = kind == COLLECTIVE_REDUCE_SCATTER || kind == COLLECTIVE_REDUCE_SCATTERV;

    if (!algorithm_exists(kind, algorithm))
        return false;
    if (is_composed(algorithm) && (model->nested || model->shape.ranks == 1))
        return false;
    if (model->commutative)
        return true;
    return algorithm != ALGORITHM_RING && !(algorithm == ALGORITHM_HALVING && scatters) &&
           !(algorithm == ALGORITHM_LEVELS && !model->shape.in_order);
}

double algorithm_cost_ns(const struct model *model, enum collective_kind kind,
                         enum algorithm algorithm, size_t bytes)
{
    if (algorithm == ALGORITHM_MESH)
        return mesh_ns(model, kind, bytes);
    if (algorithm == ALGORITHM_LEVELS)
        return levels_ns(model, kind, bytes);
    return one_team_ns(model, kind, algorithm, bytes);
}

enum algorithm cheapest_algorithm(const struct model *model, enum collective_kind kind,
                                  size_t bytes)
{
    /* With so little to do all take one message each way, and comparing them would take as long. */
    if (model->shape.ranks <= 2 && bytes <= KIB)
        return algorithm_exists(kind, ALGORITHM_LINEAR) ? ALGORITHM_LINEAR : ALGORITHM_CHAIN;

    struct offer best = best_in_one_team(model, kind, bytes);

    for (enum algorithm algorithm = ALGORITHM_MESH; algorithm < ALGORITHMS; algorithm++) {
        const bool trivial =
            algorithm == ALGORITHM_MESH ? model->shape.ranks < 4 : model->shape.tiers == 1;
        if (trivial || !algorithm_can(model, kind, algorithm))
            continue;
        const double cost = algorithm_cost_ns(model, kind, algorithm, bytes);
        if (beats(cost, best.cost_ns))
            best = (struct offer){algorithm, cost};
    }
    return best.algorithm;
}
