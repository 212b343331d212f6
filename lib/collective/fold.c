#include "fold.h"
#include "errors.h"

#include <stdlib.h>

/* A partial result this long stays in the first cache while every operand is added. */
enum { PIECE_BYTES = 4 * KIB };

static char *address_of(const struct position *position, size_t at)
{
    return position->stream.base + position->offset + at;
}

/* The packed bytes, where they lie or else copied to room. */
static const char *view(const struct position *position, size_t at, size_t bytes, char *room)
{
    if (likely(!position->stream.layout))
        return address_of(position, at);
    layout_pack(&position->stream, position->offset + at, room, bytes);
    return room;
}

/* room holds twice the bytes. */
ADV_INLINE void fold_piece(const struct reduction *reduction, const struct position *to,
                           const struct position *operands, int count, size_t at, size_t bytes,
                           char *room)
{
    char *const direct = to->stream.layout ? NULL : address_of(to, at);
    const char *left = view(&operands[0], at, bytes, room);

    for (int i = 1; i < count; i++) {
        /* Only the last step may write the result, since an operand may lie there. */
        char *out = i == count - 1 && direct ? direct : room;

        reduce(reduction, out, left, view(&operands[i], at, bytes, room + bytes), bytes);
        left = out;
    }
    if (left != direct)
        cursor_unpack(&to->stream, to->offset + at, left, bytes);
}

void fold(const struct reduction *reduction, const struct position *to,
          const struct position *operands, int count, size_t bytes)
{
    _Alignas(CACHE_LINE) char stack[2 * PIECE_BYTES];

    if (bytes <= PIECE_BYTES) {
        if (bytes)
            fold_piece(reduction, to, operands, count, 0, bytes, stack);
        return;
    }
    const size_t piece = max_size(reduction->unit, PIECE_BYTES - PIECE_BYTES % reduction->unit);
    char *room = piece <= PIECE_BYTES ? stack : must_alloc(2 * piece);

    for (size_t at = 0; at < bytes; at += piece)
        fold_piece(reduction, to, operands, count, at, min_size(piece, bytes - at), room);
    if (room != stack)
        free(room);
}
