#include "topology.h"
#include "errors.h"

#include <stdlib.h>

/* The distance between two objects of a level that share the next outer one is that level's own
 * number; ranks under one cache come last. */
_Static_assert((int)LEVEL_HOST == DISTANCE_SWITCH && (int)LEVELS == DISTANCE_CACHE, "levels");

struct placed_rank {
    struct place place;
    int rank;
};

const char *distance_name(enum distance distance)
{
    static const char *const names[DISTANCES] = {"fabric", "switch", "host", "numa", "cache"};

    return names[distance];
}

enum distance distance_between(const struct place *a, const struct place *b)
{
    int level = 0;

    while (level < LEVELS && a->id[level] == b->id[level])
        level++;
    return (enum distance)level;
}

static int compare_seats(const void *left, const void *right)
{
    const struct placed_rank *a = left;
    const struct placed_rank *b = right;
    const int level = (int)distance_between(&a->place, &b->place);

    if (level == LEVELS)
        return a->rank - b->rank;
    return a->place.id[level] < b->place.id[level] ? -1 : 1;
}

/* The end of the run of seats from `start` that are nearer than the distance. */
static int node_end(const struct placed_rank *seats, int ranks, int start, enum distance distance)
{
    int end = start + 1;

    while (end < ranks && distance_between(&seats[start].place, &seats[end].place) > distance)
        end++;
    return end;
}

/* Sorts node by node, and nodes by their lowest rank, so that consecutive ranks stay in order. */
static struct placed_rank *sort_seats(int ranks, const struct place *places)
{
    struct placed_rank *seats = must_calloc((size_t)ranks, sizeof *seats);

    for (int rank = 0; rank < ranks; rank++)
        seats[rank] = (struct placed_rank){places[rank], rank};
    qsort(seats, (size_t)ranks, sizeof *seats, compare_seats);

    for (int level = 0; level < LEVELS; level++)
        for (int start = 0, end; start < ranks; start = end) {
            int lowest = seats[start].rank;
            end = node_end(seats, ranks, start, (enum distance)level);
            for (int i = start; i < end; i++)
                lowest = seats[i].rank < lowest ? seats[i].rank : lowest;
            for (int i = start; i < end; i++)
                seats[i].place.id[level] = (uint32_t)lowest;
        }
    qsort(seats, (size_t)ranks, sizeof *seats, compare_seats);
    return seats;
}

/* Describes the children that lie a distance apart, and lists their starts if asked. */
static int measure_tier(const struct placed_rank *seats, int ranks, struct tier *tier, int *starts)
{
    int children = 0;
    int siblings = 0;

    for (int start = 0, end; start < ranks; start = end, children++) {
        end = node_end(seats, ranks, start, tier->distance);
        if (start &&
            distance_between(&seats[start - 1].place, &seats[start].place) < tier->distance)
            siblings = 0;
        if (++siblings > tier->fan_out)
            tier->fan_out = siblings;
        if (end - start > tier->width)
            tier->width = end - start;
        if (starts)
            starts[children] = start;
    }
    if (starts)
        starts[children] = ranks;
    return children;
}

static void add_tiers(struct topology *topology, const struct placed_rank *seats)
{
    struct shape *shape = &topology->shape;

    for (enum distance distance = 0; distance < DISTANCES; distance++) {
        struct tier tier = {.distance = distance};
        const int children = measure_tier(seats, shape->ranks, &tier, NULL);

        if (distance == DISTANCE_SWITCH) {
            shape->host_ranks = tier.width;
            shape->even = (int64_t)children * tier.width == shape->ranks;
        }
        if (tier.fan_out == 1)
            continue;
        if (tier.width > 1) {
            topology->starts[shape->tiers] = must_calloc((size_t)children + 1, sizeof(int));
            measure_tier(seats, shape->ranks, &tier, topology->starts[shape->tiers]);
        }
        topology->children[shape->tiers] = children;
        shape->tier[shape->tiers++] = tier;
    }
}

static void keep_order(struct topology *topology, const struct placed_rank *seats)
{
    const int ranks = topology->shape.ranks;

    topology->order = must_calloc((size_t)ranks, sizeof(int));
    topology->position = must_calloc((size_t)ranks, sizeof(int));
    for (int i = 0; i < ranks; i++) {
        topology->order[i] = seats[i].rank;
        topology->position[seats[i].rank] = i;
    }
}

static int usable_cores(int cores, int host_ranks)
{
    return cores > 0 && cores < host_ranks ? cores : host_ranks;
}

void topology_build(struct topology *topology, int ranks, const struct place *places, int cores)
{
    if (ranks == 1) {
        topology_flat(topology, 1, DISTANCE_CACHE, cores);
        return;
    }
    struct placed_rank *seats = sort_seats(ranks, places);

    *topology = (struct topology){.shape = {.ranks = ranks, .in_order = true}};
    for (int i = 0; i < ranks; i++)
        topology->shape.in_order &= seats[i].rank == i;
    if (!topology->shape.in_order)
        keep_order(topology, seats);
    add_tiers(topology, seats);
    topology->shape.cores = usable_cores(cores, topology->shape.host_ranks);
    free(seats);
}

struct shape shape_flat(int ranks, enum distance distance, int cores)
{
    const int host_ranks = distance >= DISTANCE_HOST ? ranks : 1;

    return (struct shape){.ranks = ranks,
                          .host_ranks = host_ranks,
                          .cores = usable_cores(cores, host_ranks),
                          .in_order = true,
                          .even = true,
                          .tiers = 1,
                          .tier = {{distance, ranks, 1}}};
}

void topology_flat(struct topology *topology, int ranks, enum distance distance, int cores)
{
    *topology = (struct topology){.shape = shape_flat(ranks, distance, cores), .children = {ranks}};
}

void topology_free(struct topology *topology)
{
    free(topology->order);
    free(topology->position);
    for (int tier = 0; tier < DISTANCES; tier++)
        free(topology->starts[tier]);
    *topology = (struct topology){0};
}

struct shape shape_imagine(int ranks, const int ranks_in[LEVELS], int cores)
{
    struct shape shape = {.ranks = ranks, .in_order = true};
    int node = ranks;

    if (ranks == 1)
        return shape_flat(1, DISTANCE_CACHE, cores);
    for (int level = 0; level <= LEVELS; level++) {
        const int width = level < LEVELS ? ranks_in[level] : 1;
        if (width > 0 && width < node) {
            shape.tier[shape.tiers++] =
                (struct tier){(enum distance)level, (node - 1) / width + 1, width};
            node = width;
        }
        if (level == LEVEL_HOST)
            shape.host_ranks = node;
    }
    shape.even = ranks % shape.host_ranks == 0;
    shape.cores = usable_cores(cores, shape.host_ranks);
    return shape;
}
