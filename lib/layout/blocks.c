#include "blocks.h"

typedef uint32_t four_words __attribute__((vector_size(16)));
typedef uint64_t two_longs __attribute__((vector_size(16)));

ADV_INLINE char *block(struct row row, size_t index)
{
    return address_at(row.first, (ptrdiff_t)index * row.stride);
}

ADV_INLINE void advance(struct row *row, size_t count)
{
    row->first = block(*row, count);
}

ADV_INLINE uint32_t word_at(struct row row, size_t index)
{
    uint32_t value;

    memcpy(&value, block(row, index), sizeof value);
    return value;
}

ADV_INLINE uint64_t long_at(struct row row, size_t index)
{
    uint64_t value;

    memcpy(&value, block(row, index), sizeof value);
    return value;
}

/*
 * Four blocks of a constant size. Packed ones are joined into wide stores: their target is often a
 * line that another core holds, and the store queue then covers more lines while it waits.
 */
ADV_INLINE void copy_four(struct row to, struct row from, size_t bytes, bool packing)
{
    if (packing && bytes == 4) {
        const four_words all = {word_at(from, 0), word_at(from, 1), word_at(from, 2),
                                word_at(from, 3)};
        memcpy(to.first, &all, 16);
    } else if (packing && bytes == 8) {
        const two_longs low = {long_at(from, 0), long_at(from, 1)};
        const two_longs high = {long_at(from, 2), long_at(from, 3)};
        memcpy(to.first, &low, 16);
        memcpy(to.first + 16, &high, 16);
    } else {
        memcpy(block(to, 0), block(from, 0), bytes);
        memcpy(block(to, 1), block(from, 1), bytes);
        memcpy(block(to, 2), block(from, 2), bytes);
        memcpy(block(to, 3), block(from, 3), bytes);
    }
}

ADV_INLINE void copy_exact(struct row to, struct row from, size_t count, size_t bytes, bool packing)
{
    for (; count >= 4; count -= 4, advance(&to, 4), advance(&from, 4))
        copy_four(to, from, bytes, packing);
    for (; count; count--, advance(&to, 1), advance(&from, 1))
        memcpy(to.first, from.first, bytes);
}

ADV_INLINE void copy_numbers(struct row to, struct row from, size_t count, size_t bytes)
{
    if (to.stride == (ptrdiff_t)bytes)
        copy_exact(to, from, count, bytes, true);
    else
        copy_exact(to, from, count, bytes, false);
}

ADV_INLINE void copy_inexact(struct row to, struct row from, size_t count, size_t bytes,
                             size_t part)
{
    for (; count; count--, advance(&to, 1), advance(&from, 1))
        copy_ends(to.first, from.first, bytes, part);
}

void copy_blocks(struct row to, struct row from, size_t count, size_t bytes)
{
    if (bytes == 8)
        copy_numbers(to, from, count, 8);
    else if (bytes == 4)
        copy_numbers(to, from, count, 4);
    else if (bytes == 16)
        copy_exact(to, from, count, 16, false);
    else if (bytes > 128)
        for (size_t i = 0; i < count; i++)
            memcpy(block(to, i), block(from, i), bytes);
    else if (bytes > 64)
        copy_inexact(to, from, count, bytes, 64);
    else if (bytes > 32)
        copy_inexact(to, from, count, bytes, 32);
    else if (bytes > 16)
        copy_inexact(to, from, count, bytes, 16);
    else if (bytes > 8)
        copy_inexact(to, from, count, bytes, 8);
    else if (bytes > 4)
        copy_inexact(to, from, count, bytes, 4);
    else if (bytes > 1)
        copy_inexact(to, from, count, bytes, 2);
    else
        copy_exact(to, from, count, 1, false);
}

ADV_INLINE void copy_places(char *to, const char *from, const uint32_t *places, size_t count,
                            size_t bytes, bool gathering)
{
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++)
        memcpy(to + (gathering ? i * bytes : places[i]), from + (gathering ? places[i] : i * bytes),
               bytes);
}

ADV_INLINE void copy_places_sized(char *to, const char *from, const uint32_t *places, size_t count,
                                  size_t bytes, bool gathering)
{
    if (bytes == 4)
        copy_places(to, from, places, count, 4, gathering);
    else if (bytes == 8)
        copy_places(to, from, places, count, 8, gathering);
    else
        copy_places(to, from, places, count, 16, gathering);
}

void gather_blocks(char *to, const char *base, const uint32_t *places, size_t count, size_t bytes)
{
    copy_places_sized(to, base, places, count, bytes, true);
}

void scatter_blocks(char *base, const uint32_t *places, const char *from, size_t count,
                    size_t bytes)
{
    copy_places_sized(base, from, places, count, bytes, false);
}
