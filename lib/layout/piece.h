/*
 * Inside a layout: a list of pieces, each a row of equal blocks. A block is a run of bytes, or one
 * element of another layout. So a layout takes memory in proportion to its description, and a
 * stream offset is found by one search and one division per level.
 */
#pragma once

#include "cursor.h"

struct piece {
    size_t start;             /* Where the piece begins in its element's stream. */
    size_t count, bytes;      /* Its blocks, and the data in each. Neither is 0. */
    ptrdiff_t offset, stride; /* Block i lies at offset + i * stride. */
    const adv_layout *inner;  /* What a block is; null for a run. */
};

/* Holds any product of a count and an offset. */
__extension__ typedef __int128 wide_int;

static inline bool within_limit(wide_int bytes)
{
    return bytes >= -LAYOUT_BYTES_MAX && bytes <= LAYOUT_BYTES_MAX;
}

/* Sets error_text() for a value that is not within_limit(). */
ADV_COLD adv_result layout_too_large(void);

static inline char *block_address(const struct piece *piece, const char *base, size_t index)
{
    return address_at(base, piece->offset + (ptrdiff_t)index * piece->stride);
}

/* count elements of a layout with data, stride apart, in the fewest levels. It borrows `inner`. */
static inline struct piece piece_of_array(const adv_layout *layout, size_t count, ptrdiff_t stride)
{
    if (layout->piece_count == 1) {
        struct piece piece = layout->pieces[0];

        if (piece.count == 1)
            piece.stride = stride;
        if (count == 1 || (wide_int)piece.count * piece.stride == stride) {
            piece.count *= count;
            return piece;
        }
    }
    return (struct piece){.count = count, .bytes = layout->size, .stride = stride, .inner = layout};
}

/* The whole stream of a cursor that has a layout. */
static inline struct piece piece_of_cursor(const struct cursor *cursor)
{
    const adv_layout *layout = cursor->layout;

    return piece_of_array(layout, cursor->bytes / layout->size, layout->extent);
}

/* The piece that holds a byte of one element's stream. */
static inline const struct piece *piece_at(const adv_layout *layout, size_t offset)
{
    const struct piece *first = layout->pieces;

    for (size_t count = offset ? layout->piece_count : 1; count > 1; count -= count / 2)
        if (first[count / 2].start <= offset)
            first += count / 2;
    return first;
}

/* Collects pieces into a layout, simplifying as it goes. Start from zero. */
struct layout_builder {
    struct piece *pieces;
    size_t count, capacity;
    size_t size;
    ptrdiff_t low, high; /* The bounds of the data. */
    adv_result result;   /* The first failure; later pieces are ignored. */
};

/* Appends a piece, whose start does not matter. The builder takes its own hold on `inner`. */
void builder_add(struct layout_builder *builder, struct piece piece);

/* Ends the builder, failed or not. The layout takes its bounds, element and alignment
 * from model. */
adv_result builder_finish(struct layout_builder *builder, const adv_layout *model,
                          const adv_layout **result);
