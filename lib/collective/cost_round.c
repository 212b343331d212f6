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

static enum distance distance_at(const struct shape *shape, int reach)
{
    int tier = 0;

    while (shape->in_order && tier < shape->tiers - 1 && reach < shape->tier[tier].width)
        tier++;
    return shape->tier[tier].distance;
}

double round_ns(const struct model *model, int reach, int spacing, struct traffic traffic)
{
    return transfer_ns(model, distance_at(&model->shape, reach), busy_per_host(model, spacing),
                       traffic);
}

double shift_ns(const struct model *model, int reach, struct traffic traffic)
{
    const struct shape *shape = &model->shape;
    const double near = round_ns(model, reach, 1, traffic);

    if (shape->tiers == 1)
        return near;
    return larger(near, transfer_ns(model, shape->tier[0].distance,
                                    smaller(reach, shape->host_ranks), traffic));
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
static struct model model_of_line(const struct model *model, int members, int reach)
{
    const enum distance distance = distance_at(&model->shape, reach);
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

    return (struct mesh_model){model_of_line(model, columns, columns - 1),
                               model_of_line(model, ranks / columns, ranks - 1)};
}

double lower_bound_ns(const struct model *model, enum collective_kind kind, size_t bytes)
{
    const struct shape *shape = &model->shape;
    const struct link_tuning *outer = &model->tuning->link[shape->tier[0].distance];
    const bool one_host = shape->host_ranks == shape->ranks;
    const double inside = one_host ? 1 : shape->host_ranks;
    double blocks = shape->ranks - inside;
    double total = 0;

    /* A round at most doubles the nodes that have heard, in each tier. */
    for (int tier = 0; tier < shape->tiers; tier++)
        total += floor_log2((uint64_t)shape->tier[tier].fan_out) *
                 (double)model->tuning->link[shape->tier[tier].distance].latency_ns;

    if (kind == COLLECTIVE_ALLTOALL || kind == COLLECTIVE_ALLTOALLV)
        blocks *= inside;
    else if (kind <= COLLECTIVE_BCAST || kind == COLLECTIVE_REDUCE ||
             kind == COLLECTIVE_ALLREDUCE || kind >= COLLECTIVE_SCAN)
        blocks = smaller(blocks, 1);
    return total + blocks * (double)bytes * ns_per_byte(outer->bandwidth_mb_s) /
                       (one_host ? 1 : outer->streams);
}
