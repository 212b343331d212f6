#include "fold.h"
#include "errors.h"

#include <stdlib.h>

/* A partial result this long stays in the first cache while every operand is added. */
enum { PIECE_BYTES = 4 * KIB };

/* The packed bytes, where they lie or else copied to room. */
static const char *view(struct position position, size_t bytes, char *room)
{
    if (likely(!position.stream->layout))
        return position_address(position);
    layout_pack(position.stream, position.offset, room, bytes);
    return room;
}

/* Folds the operands' bytes from `at` on. room holds twice the bytes. */
ADV_INLINE void fold_piece(const struct reduction *reduction, struct position to,
                           const struct position *operands, int count, size_t at, size_t bytes,
                           char *room)
{
    const bool direct = !to.stream->layout;
    const char *left = view(position_after(operands[0], at), bytes, room);

    for (int i = 1; i < count; i++) {
        /* Only the last step may write the result, since an operand may lie there. */
        char *out = i == count - 1 && direct ? position_address(to) : room;
        const char *right = view(position_after(operands[i], at), bytes, room + bytes);

        reduce(reduction, out, left, right, bytes);
        left = out;
    }
    if (!direct)
        layout_unpack(to.stream, to.offset, left, bytes);
    else if (left != position_address(to))
        memcpy(position_address(to), left, bytes);
}

static ADV_NOINLINE void fold_in_pieces(const struct reduction *reduction, struct position to,
                                        const struct position *operands, int count, size_t bytes)
{
    _Alignas(CACHE_LINE) char stack[2 * PIECE_BYTES];
    const size_t piece =
        bytes <= PIECE_BYTES
            ? bytes
            : max_size(reduction->unit, PIECE_BYTES - PIECE_BYTES % reduction->unit);
    char *room = piece <= PIECE_BYTES ? stack : must_alloc(2 * piece);

    for (size_t at = 0; at < bytes; at += piece)
        fold_piece(reduction, position_after(to, at), operands, count, at,
                   min_size(piece, bytes - at), room);
    if (room != stack)
        free(room);
}

void fold(const struct reduction *reduction, struct position to, const struct position *operands,
          int count, size_t bytes)
{
    if (count == 2 && bytes && !to.stream->layout && !operands[0].stream->layout &&
        !operands[1].stream->layout)
        reduce(reduction, position_address(to), position_address(operands[0]),
               position_address(operands[1]), bytes);
    else if (count == 1 && bytes && !to.stream->layout && !operands[0].stream->layout)
        memmove(position_address(to), position_address(operands[0]), bytes);
    else
        fold_in_pieces(reduction, to, operands, count, bytes);
}
