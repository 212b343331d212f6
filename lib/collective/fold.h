/* Reduces pieces of streams, whatever their layouts. */
#pragma once

#include "reduce.h"

struct position {
    struct cursor stream;
    size_t offset;
};

static inline struct position position_of(const char *memory, size_t bytes)
{
    return (struct position){.stream = cursor_of_bytes(memory, bytes)};
}

/*
 * to = (operands[0] OP operands[1]) OP ..., for a count of at least one. `to` may be any one of the
 * operands, and otherwise overlaps none.
 */
void fold(const struct reduction *reduction, const struct position *to,
          const struct position *operands, int count, size_t bytes);
