/* A user's buffer, seen as the stream of bytes that its layout packs into. */
#pragma once

#include "adverb/types.h"
#include "compiler.h"

#include <string.h>

struct cursor {
    char *base;
    size_t bytes;             /* The length of the stream. */
    const adv_layout *layout; /* Null: the stream is the bytes at base. */
};

static inline struct cursor cursor_of_bytes(const void *base, size_t bytes)
{
    return (struct cursor){.base = (char *)(uintptr_t)base, .bytes = bytes};
}

/* Data without gaps gives a null layout. False if the length overflows. */
bool cursor_open(struct cursor *cursor, adv_data data);

/* Keep a layout alive while an operation uses it. Any thread. */
void layout_retain(const adv_layout *layout);
void layout_release(const adv_layout *layout);

/* The same as below, for a layout that is not null. */
void layout_pack(const struct cursor *from, size_t offset, char *to, size_t bytes);
void layout_unpack(const struct cursor *to, size_t offset, const char *from, size_t bytes);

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

/* Copies `bytes` of one stream to another. The buffers do not overlap. */
void cursor_copy(const struct cursor *to, size_t to_offset, const struct cursor *from,
                 size_t from_offset, size_t bytes);
