/* Copies between a user's buffer and a payload on a board. */
#pragma once

#include "cpu.h"
#include "fold.h"

ADV_INLINE void payload_put(char *payload, struct position from, size_t bytes)
{
    if (unlikely(from.stream->layout))
        layout_pack_shared(from.stream, from.offset, payload, bytes);
    else
        copy_payload(payload, position_address(from), bytes);
}

ADV_INLINE void payload_get(struct position to, const char *payload, size_t bytes)
{
    if (unlikely(to.stream->layout))
        layout_unpack_shared(to.stream, to.offset, payload, bytes);
    else
        copy_payload(position_address(to), payload, bytes);
}
