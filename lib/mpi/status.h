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

/* For a call that takes MPI_STATUS_IGNORE too. */
ADV_INLINE int check_status_or_ignore(const MPI_Status *status)
{
    if (likely(status))
        return MPI_SUCCESS;
    return refuse(MPI_ERR_ARG,
                  "status is a null pointer; to go without one, pass MPI_STATUS_IGNORE");
}

/* Leaves MPI_ERROR alone, as the standard asks. */
ADV_INLINE void status_store(MPI_Status *status, const adv_status *found)
{
    if (status == MPI_STATUS_IGNORE)
        return;
    status_set_private(status, found->length, found->cancelled);
    status->MPI_SOURCE = found->source;
    status->MPI_TAG = found->tag;
}

/* What a receive from MPI_PROC_NULL finds. */
static inline adv_status status_from_nobody(void)
{
    return (adv_status){.source = MPI_PROC_NULL, .tag = MPI_ANY_TAG};
}

static inline void status_store_from_nobody(MPI_Status *status)
{
    const adv_status nothing = status_from_nobody();

    status_store(status, &nothing);
}

static inline void status_store_empty(MPI_Status *status)
{
    if (status != MPI_STATUS_IGNORE)
        *status = (MPI_Status){.MPI_SOURCE = MPI_ANY_SOURCE, .MPI_TAG = MPI_ANY_TAG};
}
