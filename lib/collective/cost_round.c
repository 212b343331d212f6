#include "cost_round.h"

static double larger(double a, double b)
{
    return a > b ? a : b;
}

static double smaller(double a, double b)
{
    return a < b ? a : b;
}

static double ns_per_byte(uint32_t mb_s)
{
    return 1000.0 / mb_s;
}

static double busy_per_host(const struct model *model, int spacing)
{
    return larger(1, (double)model->shape.host_ranks / spacing) * (1 + model->rivals);
}

/* `senders` ranks of a host move this traffic at once. */
static double transfer_ns(const struct model *model, enum distance distance, double senders,
                          struct traffic traffic)
{
    const struct shape *shape = &model->shape;
    const struct link_tuning *link = &model->tuning->link[distance];
    const double turns = larger(1, senders / shape->cores);
    const double sharing = larger(distance >= DISTANCE_HOST ? turns : 1, senders / link->streams);

    /* Ranks that only wait take their turns on a core too. */
    const double yields = larger(0, busy_per_host(model, 1) / shape->cores - 1);

    return link->latency_ns + (traffic.messages * turns - 1) * link->gap_ns +
           yields * model->tuning->yield_ns +
           traffic.bytes * sharing * ns_per_byte(link->bandwidth_mb_s);
}

/* Ranges that do not line up with the nodes cross the outermost boundary somewhere. */
static enum distance distance_within(const struct shape *shape, int range)
{
    const bool aligned = shape->in_order && shape->even && shape->ranks % range == 0;
    int tier = 0;

    while ((aligned || range == 1) && tier < shape->tiers - 1 &&
           shape->tier[tier].width % range == 0)
        tier++;
    return shape->tier[tier].distance;
}

double round_ns(const struct model *model, int range, int spacing, struct traffic traffic)
{
    return transfer_ns(model, distance_within(&model->shape, range), busy_per_host(model, spacing),
                       traffic);
}

double shift_ns(const struct model *model, int reach, struct traffic traffic)
{
    const struct shape *shape = &model->shape;
    const double all = busy_per_host(model, 1);
    double slowest = 0;

    for (int tier = 0; tier < shape->tiers; tier++) {
        const bool few_cross = shape->in_order && reach < shape->tier[tier].width;
        slowest = larger(slowest, transfer_ns(model, shape->tier[tier].distance,
                                              few_cross ? smaller(reach, all) : all, traffic));
        if (!few_cross)
            break;
    }
    return slowest;
}

double all_pairs_ns(const struct model *model, int window, double block)
{
    const struct shape *shape = &model->shape;
    const int rounds = (shape->ranks - 2) / window + 1;
    const double senders = busy_per_host(model, 1);
    double total = 0;

    /* A rank meets the partners of each tier in turn, but its rounds wait for the farthest. */
    for (int tier = 0, node = shape->ranks; tier < shape->tiers; tier++) {
        const enum distance distance = shape->tier[tier].distance;
        const double partners = node - shape->tier[tier].width;
        const struct traffic traffic = {partners, partners * block};

        total += transfer_ns(model, distance, senders, traffic) -
                 transfer_ns(model, distance, senders, (struct traffic){0, 0});
        node = shape->tier[tier].width;
    }
    return total +
           rounds * transfer_ns(model, shape->tier[0].distance, senders, (struct traffic){0, 0});
}

static double local_ns(const struct model *model, int spacing, double bytes, uint32_t mb_s)
{
    const double lanes = smaller(model->shape.cores, model->tuning->link[DISTANCE_HOST].streams);

    return bytes * ns_per_byte(mb_s) * larger(1, busy_per_host(model, spacing) / lanes);
}

double copy_ns(const struct model *model, int spacing, double bytes)
{
    return local_ns(model, spacing, bytes, model->tuning->copy_mb_s);
}

double reduce_ns(const struct model *model, int spacing, double bytes)
{
    return local_ns(model, spacing, bytes, model->tuning->reduce_mb_s);
}

struct model model_of_call(enum collective_kind kind, bool commutative, const struct shape *shape,
                           const struct tuning *tuning)
{
    struct model model = {*shape, tuning, .commutative = commutative || !kind_has(kind, HAS_OP)};

    if (kind == COLLECTIVE_BARRIER || kind == COLLECTIVE_BCAST || kind == COLLECTIVE_REDUCE ||
        kind == COLLECTIVE_ALLREDUCE)
        model.shape.in_order |= model.commutative;
    return model;
}

struct model model_of_tier(const struct model *model, int tier, int members)
{
    const struct shape *shape = &model->shape;
    const struct tier *level = &shape->tier[tier];

    /* A node's share of the host's cores. */
    const int64_t cores = (int64_t)shape->cores * members * level->width / shape->host_ranks;
    struct model team = *model;

    team.shape =
        shape_flat(members, level->distance, cores > 1 ? (int)smaller(members, (double)cores) : 1);
    team.nested = true;
    return team;
}

/* A row is a host if hosts are alike. Otherwise the grid is as square as the ranks allow. */
static int mesh_columns(const struct shape *shape)
{
    int columns = 1;

    if (shape->in_order && shape->even && shape->host_ranks > 1 && shape->host_ranks < shape->ranks)
        return shape->host_ranks;
    for (int divisor = 2; divisor * divisor <= shape->ranks; divisor++)
        if (shape->ranks % divisor == 0)
            columns = divisor;
    return columns;
}

/* All rows run at once, and so do all columns, so each line gets a share of the host. */
static struct model model_of_line(const struct model *model, int members, int range)
{
    const enum distance distance = distance_within(&model->shape, range);
    struct model line = *model;

    line.shape = shape_flat(members, distance, 0);
    line.rivals = (int)larger(0, (double)model->shape.host_ranks / line.shape.host_ranks - 1);
    line.shape.cores = model->shape.cores;
    line.nested = true;
    return line;
}

struct mesh_model model_of_mesh(const struct model *model)
{
    const int ranks = model->shape.ranks;
    const int columns = mesh_columns(&model->shape);

    return (struct mesh_model){model_of_line(model, columns, columns),
                               model_of_line(model, ranks / columns, ranks)};
}

double lower_bound_ns(const struct model *model, enum collective_kind kind, size_t bytes)
{
    const struct shape *shape = &model->shape;
    const bool one_host = shape->host_ranks == shape->ranks;
    const double inside = one_host ? 1 : shape->host_ranks;
    double blocks = shape->ranks - inside;
    double mb_s = 0;
    double total = 0;

    /* With one message a round, the nodes that have heard at most double, in each tier. */
    for (int tier = 0; tier < shape->tiers; tier++) {
        const struct link_tuning *link = &model->tuning->link[shape->tier[tier].distance];
        total += floor_log2((uint64_t)shape->tier[tier].fan_out) * (double)link->latency_ns;
        if (one_host || shape->tier[tier].distance < DISTANCE_HOST)
            mb_s = larger(mb_s, (double)link->bandwidth_mb_s * (one_host ? 1 : link->streams));
    }

    if (kind == COLLECTIVE_ALLTOALL || kind == COLLECTIVE_ALLTOALLV)
        blocks *= inside;
    else if (kind <= COLLECTIVE_BCAST || kind == COLLECTIVE_REDUCE ||
             kind == COLLECTIVE_ALLREDUCE || kind >= COLLECTIVE_SCAN)
        blocks = smaller(blocks, 1);
    return total + blocks * (double)bytes * 1000 / mb_s;
}
