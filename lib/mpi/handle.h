/* Handles are indices into tables, one for each kind of object. Any thread may use a table, inside
 * the engine or outside; looking up takes no lock. */
#pragma once

#include "entry.h"

/* Each kind's first handle. The predefined handles of MPICH's binary interface follow from it,
 * but for datatypes and operations, whose tables hold only the user's. */
enum {
    FIRST_COMM = MPI_COMM_WORLD,
    FIRST_GROUP = MPI_GROUP_EMPTY,
    FIRST_ERRHANDLER = MPI_ERRORS_ABORT + 1,
    FIRST_INFO = MPI_INFO_ENV + 1,
    FIRST_WINDOW = 0x60000000,
    FIRST_MESSAGE = MPI_MESSAGE_NO_PROC + 1,
    FIRST_OP = (int)0x98000000U,
    FIRST_KEYVAL = (int)0xa4000000U,
    FIRST_REQUEST = (int)0xac000000U,
    FIRST_DATATYPE = (int)0xcc000000U,
};

/* Define one as {.first = FIRST_x}. */
struct handle_table {
    void *_Atomic *_Atomic slots; /* Null where a handle is free. */
    atomic_uint count;
    int first;
    unsigned capacity, free_count;
    unsigned *free;
};

/* The object, or null if the handle is not in use. */
ADV_INLINE void *handle_find(const struct handle_table *table, int handle)
{
    const unsigned index = (unsigned)handle - (unsigned)table->first;

    /* Pairs with handle_add(): an array that is long enough was published before the count. */
    if (unlikely(index >= atomic_load_explicit(&table->count, memory_order_acquire)))
        return NULL;
    void *_Atomic *slots = atomic_load_explicit(&table->slots, memory_order_acquire);
    return atomic_load_explicit(&slots[index], memory_order_acquire);
}

/* These take process_lock(). A table that is full, at 2^26 objects, ends the job. */
int handle_add(struct handle_table *table, void *object);
void handle_remove(struct handle_table *table, int handle);

/* At finalize: empties the table, after giving each object to `destroy`, which may be null. */
void handle_clear(struct handle_table *table, void (*destroy)(void *object));

/* Says why a handle was not found. kind is "communicator"; null is the kind's null handle. */
ADV_COLD void explain_bad_handle(const char *kind, int handle, int null);
