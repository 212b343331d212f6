/* From a datatype's handle to its layout. Each call returns an MPI error class. Any thread. */
#pragma once

#include "cursor.h"
#include "handle.h"

/* The predefined datatypes without gaps, each at the index in its handle's low byte. The next byte
 * of such a handle is its size. */
extern ADV_HIDDEN const MPI_Datatype plain_datatypes[256];

ADV_INLINE bool datatype_is_plain(MPI_Datatype type)
{
    return plain_datatypes[(uint8_t)type] == type;
}

ADV_INLINE size_t datatype_plain_size(MPI_Datatype type)
{
    return (size_t)(unsigned)type >> 8 & 0xff;
}

/* The layout of a committed datatype. Retain it to keep it beyond this call. */
int datatype_layout(MPI_Datatype type, const adv_layout **layout);

/* Checks the count, the datatype and the buffer, and describes the three in the core's terms. The
 * layout is never null, and cursor_open() will accept the result. */
int datatype_data(adv_data *data, const void *buffer, MPI_Count count, MPI_Datatype type);

/* datatype_open() in every case but the common one. */
int datatype_open_any(struct cursor *cursor, const void *buffer, MPI_Count count,
                      MPI_Datatype type);

/* Whether the buffer is valid, and just count * datatype_plain_size() bytes. It may say no. */
ADV_INLINE bool datatype_is_plain_buffer(const void *buffer, MPI_Count count, MPI_Datatype type)
{
    /* One comparison rules out both a null buffer and MPI_IN_PLACE. */
    return likely(datatype_is_plain(type)) && count == (int)count && (int)count >= 0 &&
           (intptr_t)buffer > 0;
}

/* The same checks as datatype_data(), giving a cursor. */
ADV_INLINE int datatype_open(struct cursor *cursor, const void *buffer, MPI_Count count,
                             MPI_Datatype type)
{
    if (unlikely(!datatype_is_plain_buffer(buffer, count, type)))
        return datatype_open_any(cursor, buffer, count, type);

    /* Field by field: a compiler copies a whole cursor with a wide load, which has to wait until
     * the narrow stores before it, and all earlier ones, have left the core. */
    cursor->base = address_at(buffer, 0);
    cursor->bytes = (size_t)count * datatype_plain_size(type);
    cursor->layout = NULL;
    return MPI_SUCCESS;
}
