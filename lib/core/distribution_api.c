/* Index maps, and arrays that are dealt out by them. */
#include "collective.h"
#include "context.h"

#include <inttypes.h>
#include <stdlib.h>

/* A rank's indices: `blocks` whole blocks from `first` on, `stride` apart, and then a
 * shorter one. */
struct share {
    int64_t first, blocks, block, stride, tail;
};

static bool is_valid(adv_distribution d)
{
    return d.length >= 0 && d.block >= 0 && d.ranks > 0;
}

static int64_t min_index(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

/* The first length % ranks ranks of an even distribution have one index more. */
static struct share share_of(adv_distribution d, int rank)
{
    if (d.block == 0) {
        const int64_t each = d.length / d.ranks, longer = d.length % d.ranks;

        return (struct share){.first = rank * each + min_index(rank, longer),
                              .block = 1,
                              .tail = each + (rank < longer)};
    }
    const int64_t whole = d.length / d.block;

    if (rank > whole)
        return (struct share){.block = 1};
    const int64_t blocks = whole / d.ranks + (rank < whole % d.ranks);

    /* Where the stride could overflow, no rank has a second block. */
    return (struct share){.first = rank * d.block,
                          .blocks = blocks,
                          .block = d.block,
                          .stride = whole >= d.ranks ? d.ranks * d.block : 0,
                          .tail = rank == whole % d.ranks ? d.length % d.block : 0};
}

int adv_index_owner(adv_distribution d, int64_t global)
{
    if (!is_valid(d) || global < 0 || global >= d.length)
        return -1;
    if (d.block)
        return (int)(global / d.block % d.ranks);
    const int64_t each = d.length / d.ranks, longer = d.length % d.ranks;

    if (global < longer * each + longer)
        return (int)(global / (each + 1));
    return (int)((global - longer) / each);
}

int64_t adv_index_local(adv_distribution d, int64_t global)
{
    const int owner = adv_index_owner(d, global);

    if (owner < 0)
        return -1;
    if (d.block)
        return global / d.block / d.ranks * d.block + global % d.block;
    return global - share_of(d, owner).first;
}

int64_t adv_index_count(adv_distribution d, int rank)
{
    if (!is_valid(d) || rank < 0 || rank >= d.ranks)
        return -1;
    const struct share share = share_of(d, rank);

    return share.blocks * share.block + share.tail;
}

int64_t adv_index_global(adv_distribution d, int rank, int64_t local)
{
    if (local < 0 || local >= adv_index_count(d, rank))
        return -1;
    const struct share share = share_of(d, rank);

    return share.first + (d.block ? local / d.block * share.stride + local % d.block : local);
}

static adv_field read_field(const void *fields, size_t index)
{
    return ((const adv_field *)fields)[index];
}

/* Picks a rank's share out of a row of elements. The layout's extent is the whole row's. */
static adv_result layout_of_share(adv_distribution d, int rank, const adv_layout *element,
                                  const adv_layout **layout)
{
    const struct share share = share_of(d, rank);
    const ptrdiff_t extent = element->extent;
    const int64_t tail_start = share.tail ? share.first + share.blocks * share.stride : 0;
    const adv_layout *blocks = NULL, *both = NULL;
    adv_result result = layout_strided((size_t)share.blocks, share.blocks ? (size_t)share.block : 0,
                                       share.stride * extent, element, &blocks);
    const adv_field fields[] = {{share.first * extent, 1, blocks},
                                {tail_start * extent, (size_t)share.tail, element}};

    if (!result)
        result = layout_listed(count_of(fields), read_field, fields, false, &both);
    if (!result)
        result = layout_resized(both, 0, d.length * extent, layout);
    layout_release(blocks);
    layout_release(both);
    return result;
}

struct dealing {
    adv_grid grid;
    const adv_layout *element;
    const void *whole, *part;
    int root;
};

/* The cursor holds a reference to its layout, if it has one. */
static adv_result open_part_of_whole(const struct dealing *dealing, int rank, struct cursor *cursor)
{
    const adv_grid *grid = &dealing->grid;
    const adv_layout *row = NULL, *part = NULL;
    adv_result result =
        layout_of_share(grid->columns, rank % grid->columns.ranks, dealing->element, &row);

    if (!result)
        result = layout_of_share(grid->rows, rank / grid->columns.ranks, row, &part);
    if (!result)
        result = api_open_data(cursor, adv_array(dealing->whole, 1, part));
    layout_retain(cursor->layout);
    layout_release(row);
    layout_release(part);
    return result;
}

static adv_result check_dealing(const adv_group *group, const struct dealing *dealing)
{
    const adv_distribution rows = dealing->grid.rows, columns = dealing->grid.columns;
    int64_t bytes = 0;

    if (!is_valid(rows) || !is_valid(columns))
        return error_set(ADV_ERR_ARGUMENT, "a distribution needs at least one rank, and a length "
                                           "and a block that are not negative");
    if ((int64_t)rows.ranks * columns.ranks != group->size)
        return error_set(ADV_ERR_ARGUMENT, "the grid has %d x %d ranks, but the group has %d",
                         rows.ranks, columns.ranks, group->size);
    if (__builtin_mul_overflow(columns.length, dealing->element->extent, &bytes) ||
        __builtin_mul_overflow(bytes, rows.length, &bytes))
        return error_set(ADV_ERR_ARGUMENT, "an array of %" PRId64 " x %" PRId64 " is too large",
                         rows.length, columns.length);
    if (group->rank == dealing->root && bytes && !dealing->whole)
        return api_check_pointer(dealing->whole, "whole");
    return api_check_rank(group, dealing->root);
}

static adv_result open_own_part(const adv_group *group, const struct dealing *dealing,
                                struct cursor *cursor)
{
    const adv_grid *grid = &dealing->grid;
    const int64_t rows = adv_index_count(grid->rows, group->rank / grid->columns.ranks);
    const int64_t columns = adv_index_count(grid->columns, group->rank % grid->columns.ranks);

    return api_open_data(
        cursor, adv_array(dealing->part, (size_t)rows * (size_t)columns, dealing->element));
}

static adv_result deal(adv_group *group, enum collective_kind kind, struct dealing dealing,
                       const char *call)
{
    if (!group)
        return api_null_argument(call, "group");
    if (!dealing.element)
        dealing.element = layout_of(ADV_ELEMENT_BYTE);
    const bool scatters = kind == COLLECTIVE_SCATTERV;
    const int part_count = group->rank == dealing.root ? group->size : 0;
    struct cursor *parts = part_count ? must_calloc((size_t)part_count, sizeof *parts) : NULL;
    struct collective collective = {.kind = kind,
                                    .root = dealing.root,
                                    .inputs = scatters ? parts : NULL,
                                    .outputs = scatters ? NULL : parts};
    adv_result result = check_dealing(group, &dealing);

    if (!result)
        result = open_own_part(group, &dealing, scatters ? &collective.output : &collective.input);
    for (int rank = 0; rank < part_count && !result; rank++)
        result = open_part_of_whole(&dealing, rank, &parts[rank]);
    engine_enter(group->engine, call);
    if (!result)
        result = collective_run(group, &collective);
    for (int rank = 0; rank < part_count; rank++)
        layout_release(parts[rank].layout);
    free(parts);
    return api_leave(group->engine, result);
}

adv_result adv_scatter_array(adv_group *group, adv_grid grid, const adv_layout *element,
                             const void *whole, void *part, int root)
{
    return deal(group, COLLECTIVE_SCATTERV, (struct dealing){grid, element, whole, part, root},
                __func__);
}

adv_result adv_gather_array(adv_group *group, adv_grid grid, const adv_layout *element,
                            const void *part, void *whole, int root)
{
    return deal(group, COLLECTIVE_GATHERV, (struct dealing){grid, element, whole, part, root},
                __func__);
}
