/* Reduces pieces of streams, whatever their layouts. */
#pragma once

#include "reduce.h"

struct position {
    const struct cursor *stream;
    size_t offset;
};

/* Plain memory, as a place in the stream of the whole address space. */
static inline struct position position_of(const char *memory)
{
    static const struct cursor address_space = {.bytes = SIZE_MAX};

    return (struct position){&address_space, (uintptr_t)memory};
}

/* Where the bytes lie, if the stream has no layout. */
static inline char *position_address(struct position position)
{
    return address_at(position.stream->base, (ptrdiff_t)position.offset);
}

static inline struct position position_after(struct position position, size_t bytes)
{
    return (struct position){position.stream, position.offset + bytes};
}

/*
 * to = (operands[0] OP operands[1]) OP ..., for a count of at least one. `to` may be any one of the
 * operands, and otherwise overlaps none.
 */
void fold(const struct reduction *reduction, struct position to, const struct position *operands,
          int count, size_t bytes);
