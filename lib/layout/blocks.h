/* The innermost loops of packing: equal runs of bytes. */
#pragma once

#include "cursor.h"

/* Where the blocks are: the first, and the distance to each next. */
struct row {
    char *first;
    ptrdiff_t stride;
};

void copy_blocks(struct row to, struct row from, size_t count, size_t bytes);

/* Between packed blocks of 4, 8 or 16 bytes and their places, which count from base. */
void gather_blocks(char *to, const char *base, const uint32_t *places, size_t count, size_t bytes);
void scatter_blocks(char *base, const uint32_t *places, const char *from, size_t count,
                    size_t bytes);

/* A run of between `part` and twice as many bytes, as two moves that may overlap. */
ADV_INLINE void copy_ends(char *to, const char *from, size_t bytes, size_t part)
{
    memcpy(to, from, part);
    memcpy(to + bytes - part, from + bytes - part, part);
}

/* memcpy() of at least one byte, without the call for a short run. */
ADV_INLINE void copy_run(char *to, const char *from, size_t bytes)
{
    if (bytes > 64)
        memcpy(to, from, bytes);
    else if (bytes > 32)
        copy_ends(to, from, bytes, 32);
    else if (bytes > 16)
        copy_ends(to, from, bytes, 16);
    else if (bytes >= 8)
        copy_ends(to, from, bytes, 8);
    else if (bytes >= 4)
        copy_ends(to, from, bytes, 4);
    else if (bytes >= 2)
        copy_ends(to, from, bytes, 2);
    else
        *to = *from;
}
