/* MPI_Status's private fields: a count of bytes, 63 bits wide, and the cancelled flag. */
#pragma once

#include "entry.h"

static inline size_t status_bytes(const MPI_Status *status)
{
    return (size_t)((unsigned)status->count_hi_and_cancelled >> 1) << 32 |
           (unsigned)status->count_lo;
}

static inline bool status_cancelled(const MPI_Status *status)
{
    return status->count_hi_and_cancelled & 1;
}

static inline void status_set_private(MPI_Status *status, size_t bytes, bool cancelled)
{
    status->count_lo = (int)(uint32_t)bytes;
    status->count_hi_and_cancelled = (int)(uint32_t)(bytes >> 32 << 1 | cancelled);
}

/* For a call that needs a real status. */
static inline int check_status(const MPI_Status *status)
{
    if (unlikely(status == MPI_STATUS_IGNORE))
        return refuse(MPI_ERR_ARG, "status is MPI_STATUS_IGNORE, but this call needs a real one");
    return check_pointer(status, "status");
}
