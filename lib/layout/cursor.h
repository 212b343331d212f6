/* A user's buffer, seen as the stream of bytes that its layout packs into. */
#pragma once

#include "layout.h"

#include <string.h>
#include <sys/uio.h>

struct cursor {
    char *base;
    size_t bytes;             /* The length of the stream. */
    const adv_layout *layout; /* Null: the stream is the bytes at base. */
};

static inline struct cursor cursor_of_bytes(const void *base, size_t bytes)
{
    return (struct cursor){.base = (char *)(uintptr_t)base, .bytes = bytes};
}

/* Offsets may be whole addresses from a null base, which pointer arithmetic does not allow. */
static inline char *address_at(const void *base, ptrdiff_t offset)
{
    return (char *)((uintptr_t)base + (uintptr_t)offset);
}

/* Data without gaps gives a null layout. False if the length overflows. */
static inline bool cursor_open(struct cursor *cursor, adv_data data)
{
    const adv_layout *layout = data.layout;

    *cursor = cursor_of_bytes(data.base, data.count);
    if (!layout)
        return true;
    if (unlikely(__builtin_mul_overflow(data.count, layout->size, &cursor->bytes)))
        return false;
    if (likely(layout->dense) || data.count <= (size_t)layout->solid) {
        cursor->base = address_at(data.base, layout->true_lower);
        return true;
    }
    ptrdiff_t span;
    cursor->layout = layout;
    return !__builtin_mul_overflow(data.count, layout->extent, &span);
}

/* The same as below, for a layout that is not null. */
void layout_pack(const struct cursor *from, size_t offset, char *to, size_t bytes);
void layout_unpack(const struct cursor *to, size_t offset, const char *from, size_t bytes);
void layout_pack_shared(const struct cursor *from, size_t offset, char *to, size_t bytes);
void layout_unpack_shared(const struct cursor *to, size_t offset, const char *from, size_t bytes);

/* Copies stream bytes [offset, offset + bytes) out of the buffer. */
static inline void cursor_pack(const struct cursor *from, size_t offset, char *to, size_t bytes)
{
    if (from->layout)
        layout_pack(from, offset, to, bytes);
    else if (bytes)
        memcpy(to, from->base + offset, bytes);
}

/* Copies stream bytes [offset, offset + bytes) into the buffer. */
static inline void cursor_unpack(const struct cursor *to, size_t offset, const char *from,
                                 size_t bytes)
{
    if (to->layout)
        layout_unpack(to, offset, from, bytes);
    else if (bytes)
        memcpy(to->base + offset, from, bytes);
}

/* The same two, faster where another core uses the packed bytes too: in a ring or a slot. */
static inline void cursor_pack_shared(const struct cursor *from, size_t offset, char *to,
                                      size_t bytes)
{
    if (from->layout)
        layout_pack_shared(from, offset, to, bytes);
    else
        cursor_pack(from, offset, to, bytes);
}

static inline void cursor_unpack_shared(const struct cursor *to, size_t offset, const char *from,
                                        size_t bytes)
{
    if (to->layout)
        layout_unpack_shared(to, offset, from, bytes);
    else
        cursor_unpack(to, offset, from, bytes);
}

/* Copies `bytes` of one stream to another. The buffers do not overlap. */
void cursor_copy(const struct cursor *to, size_t to_offset, const struct cursor *from,
                 size_t from_offset, size_t bytes);

/* The memory from the lowest byte of the stream to the highest. */
struct iovec cursor_span(const struct cursor *cursor);

/*
 * Lists the contiguous runs that hold stream bytes [offset, offset + bytes), in order, until all
 * are listed or capacity is reached. Returns their number; *covered is the sum of their lengths.
 * Touches no data, so base may be an address in another process.
 */
size_t cursor_runs(const struct cursor *cursor, size_t offset, size_t bytes, struct iovec *runs,
                   size_t capacity, size_t *covered);
