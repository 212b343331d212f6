/* Makes and frees layouts. However one was described, it is stored in the same few pieces. */
#include "errors.h"
#include "piece.h"

#include <limits.h>
#include <stdlib.h>

/* A lone element with no more pieces than this is copied into its parent, which saves a level. */
enum { INLINED_PIECES_MAX = 8 };

/* Beyond this, going through the pieces is as fast as going through places. */
enum { PLACES_PER_PIECE_MAX = 8 };

adv_result layout_too_large(void)
{
    return error_set(ADV_ERR_ARGUMENT, "a size, offset or extent would exceed 2^60 bytes");
}

static bool is_run(const struct piece *piece)
{
    return piece->count == 1 && !piece->inner;
}

/* Extends a row by the next piece, if its blocks are alike and keep the step. */
static bool continue_row(struct piece *row, const struct piece *next)
{
    const ptrdiff_t stride = row->count == 1 ? next->offset - row->offset : row->stride;

    if (next->inner != row->inner || next->bytes != row->bytes ||
        (next->count > 1 && next->stride != stride) ||
        next->offset != row->offset + (wide_int)row->count * stride)
        return false;
    row->stride = stride;
    row->count += next->count;
    return true;
}

/* The last piece stays apart while it can still grow as a run; then it may join the one before. */
static void settle_last(struct layout_builder *builder)
{
    if (builder->count < 2)
        return;
    struct piece *last = &builder->pieces[builder->count - 1];
    if (continue_row(last - 1, last)) {
        layout_release(last->inner);
        builder->count--;
    }
}

static bool make_room(struct layout_builder *builder)
{
    if (builder->count < builder->capacity)
        return true;
    const size_t capacity = max_size(2, 2 * builder->capacity);
    struct piece *pieces = reallocarray(builder->pieces, capacity, sizeof *pieces);
    if (!pieces) {
        builder->result =
            error_set(ADV_ERR_MEMORY, "no memory for a layout of %zu pieces", capacity);
        return false;
    }
    builder->pieces = pieces;
    builder->capacity = capacity;
    return true;
}

/* Extends a run by the next piece, if that is a run which touches it. */
static bool continue_run(struct piece *run, const struct piece *next)
{
    if (!is_run(run) || !is_run(next) || next->offset != run->offset + (ptrdiff_t)run->bytes)
        return false;
    run->bytes += next->bytes;
    return true;
}

static void append(struct layout_builder *builder, struct piece piece)
{
    if (!piece.inner && piece.stride == (ptrdiff_t)piece.bytes) {
        piece.bytes *= piece.count;
        piece.count = 1;
    }
    if (builder->count && continue_run(&builder->pieces[builder->count - 1], &piece))
        return;
    settle_last(builder);
    if (!make_room(builder))
        return;
    layout_retain(piece.inner);
    builder->pieces[builder->count++] = piece;
}

/* Counts the piece towards the size and the bounds. False if they pass the limit. */
static bool measure(struct layout_builder *builder, const struct piece *piece)
{
    if (!within_limit(piece->count) || !within_limit(piece->bytes))
        return false;

    const adv_layout *inner = piece->inner;
    const wide_int size = builder->size + (wide_int)piece->count * piece->bytes;
    const wide_int reach = (wide_int)(piece->count - 1) * piece->stride;
    const wide_int first = (wide_int)piece->offset + (inner ? inner->true_lower : 0);
    const wide_int low = first + (reach < 0 ? reach : 0);
    const wide_int high =
        first + (reach > 0 ? reach : 0) + (inner ? inner->true_extent : (ptrdiff_t)piece->bytes);

    if (!within_limit(size) || !within_limit(low) || !within_limit(high))
        return false;
    if (!builder->size || low < builder->low)
        builder->low = (ptrdiff_t)low;
    if (!builder->size || high > builder->high)
        builder->high = (ptrdiff_t)high;
    builder->size = (size_t)size;
    return true;
}

void builder_add(struct layout_builder *builder, struct piece piece)
{
    if (builder->result)
        return;
    if (!measure(builder, &piece)) {
        builder->result = layout_too_large();
        return;
    }
    if (piece.count == 1)
        piece.stride = 0;
    if (piece.count > 1 || !piece.inner || piece.inner->piece_count > INLINED_PIECES_MAX) {
        append(builder, piece);
        return;
    }
    for (size_t i = 0; i < piece.inner->piece_count; i++) {
        struct piece part = piece.inner->pieces[i];

        part.offset += piece.offset;
        append(builder, part);
    }
}

/* Fills in what follows from the pieces. */
static void summarize(adv_layout *layout, struct piece *pieces)
{
    size_t start = 0;
    wide_int runs = 0;

    for (struct piece *piece = pieces; start < layout->size; piece++) {
        piece->start = start;
        start += piece->count * piece->bytes;
        runs += (wide_int)piece->count * (piece->inner ? piece->inner->runs : 1);
        if (piece->inner && piece->inner->depth >= layout->depth)
            layout->depth = piece->inner->depth + 1;
    }
    layout->runs = runs < UINT_MAX ? (unsigned)runs : UINT_MAX;
    layout->solid = runs <= 1;
    layout->dense = !runs || (layout->solid && layout->extent == (ptrdiff_t)layout->size);
}

/* The size of the blocks that a layout's places would stand for, or 0 if it should have none. */
static size_t place_bytes(const adv_layout *layout)
{
    size_t lengths = 16;

    if (layout->piece_count <= INLINED_PIECES_MAX || layout->depth ||
        layout->true_extent > UINT32_MAX)
        return 0;
    for (size_t i = 0; i < layout->piece_count; i++)
        lengths |= layout->pieces[i].bytes;
    const size_t bytes = lengths & -lengths;
    return bytes >= 4 && layout->size / bytes <= PLACES_PER_PIECE_MAX * layout->piece_count ? bytes
                                                                                            : 0;
}

/* They only save time, so a layout does without them if memory is short. */
static void list_places(adv_layout *layout)
{
    const size_t bytes = layout->place_bytes = place_bytes(layout);
    uint32_t *place = layout->places = bytes ? calloc(layout->size / bytes, sizeof *place) : NULL;

    for (size_t p = 0; place && p < layout->piece_count; p++) {
        const struct piece *piece = &layout->pieces[p];

        for (size_t i = 0; i < piece->count; i++)
            for (size_t at = 0; at < piece->bytes; at += bytes)
                *place++ = (uint32_t)(piece->offset + (ptrdiff_t)i * piece->stride -
                                      layout->true_lower + (ptrdiff_t)at);
    }
}

adv_result builder_finish(struct layout_builder *builder, const adv_layout *model,
                          const adv_layout **result)
{
    adv_layout *layout = must_alloc(sizeof *layout);

    settle_last(builder);
    *layout = (adv_layout){.size = builder->size,
                           .lower = model->lower,
                           .extent = model->extent,
                           .true_lower = builder->low,
                           .true_extent = builder->high - builder->low,
                           .element = model->element,
                           .lower_fixed = model->lower_fixed,
                           .upper_fixed = model->upper_fixed,
                           .alignment = model->alignment,
                           .references = 1,
                           .piece_count = builder->count,
                           .pieces = builder->pieces};
    if (!builder->result)
        summarize(layout, builder->pieces);
    if (layout->depth > LAYOUT_DEPTH_MAX)
        builder->result =
            error_set(ADV_ERR_ARGUMENT, "the nesting would be more than %d deep", LAYOUT_DEPTH_MAX);
    if (builder->result) {
        layout_release(layout);
        return builder->result;
    }
    list_places(layout);
    *result = layout;
    return ADV_OK;
}

/* Holders see a layout as constant; its count of references is the one thing that changes. */
static adv_layout *counted(const adv_layout *layout)
{
    return layout && !layout->predefined ? (adv_layout *)(uintptr_t)layout : NULL;
}

void layout_retain(const adv_layout *layout)
{
    adv_layout *own = counted(layout);

    if (own)
        atomic_fetch_add_explicit(&own->references, 1, memory_order_relaxed);
}

void layout_release(const adv_layout *layout)
{
    adv_layout *own = counted(layout);

    /* Orders every holder's reads before the last holder's free. */
    if (!own || atomic_fetch_sub_explicit(&own->references, 1, memory_order_acq_rel) > 1)
        return;
    for (size_t i = 0; i < own->piece_count; i++)
        layout_release(own->pieces[i].inner);
    free((void *)(uintptr_t)own->pieces);
    free(own->places);
    free(own);
}
