#include "handle.h"

#include <stdlib.h>

enum { FIRST_CAPACITY = 16, HANDLES_MAX = 1 << 26 };

/* A reader may still be in an array that has been outgrown, so each one keeps its predecessor alive
 * in the slot before its first. Together they are smaller than the newest. */
static void grow(struct handle_table *table)
{
    const unsigned capacity = table->capacity ? 2 * table->capacity : FIRST_CAPACITY;
    void *_Atomic *old = atomic_load_explicit(&table->slots, memory_order_relaxed);

    if (capacity > HANDLES_MAX) {
        error_format("%d objects of one kind are alive; free those that are no longer needed",
                     HANDLES_MAX);
        process_fail("MPI", MPI_ERR_NO_MEM);
    }
    void *_Atomic *slots = (void *_Atomic *)must_calloc(capacity + 1, sizeof *slots) + 1;
    atomic_init(&slots[-1], old ? (void *)(uintptr_t)(old - 1) : NULL);
    for (unsigned i = 0; old && i < table->capacity; i++)
        atomic_init(&slots[i], atomic_load_explicit(&old[i], memory_order_relaxed));
    atomic_store_explicit(&table->slots, slots, memory_order_release);
    table->free = must_realloc(table->free, capacity, sizeof *table->free);
    table->capacity = capacity;
}

static void store(struct handle_table *table, unsigned index, void *object)
{
    void *_Atomic *slots = atomic_load_explicit(&table->slots, memory_order_relaxed);

    atomic_store_explicit(&slots[index], object, memory_order_release);
}

int handle_add(struct handle_table *table, void *object)
{
    unsigned index;

    process_lock();
    if (table->free_count) {
        index = table->free[--table->free_count];
    } else {
        index = atomic_load_explicit(&table->count, memory_order_relaxed);
        if (index == table->capacity)
            grow(table);
        atomic_store_explicit(&table->count, index + 1, memory_order_release);
    }
    store(table, index, object);
    process_unlock();
    return (int)((unsigned)table->first + index);
}

void handle_remove(struct handle_table *table, int handle)
{
    const unsigned index = (unsigned)handle - (unsigned)table->first;

    process_lock();
    store(table, index, NULL);
    table->free[table->free_count++] = index;
    process_unlock();
}

void handle_clear(struct handle_table *table, void (*destroy)(void *object))
{
    const unsigned count = atomic_load_explicit(&table->count, memory_order_relaxed);
    void *_Atomic *slots = atomic_load_explicit(&table->slots, memory_order_relaxed);

    for (unsigned i = 0; destroy && i < count; i++) {
        void *object = atomic_load_explicit(&slots[i], memory_order_relaxed);
        if (object)
            destroy(object);
    }
    for (void *array = slots ? (void *)(uintptr_t)(slots - 1) : NULL; array;) {
        void *older = *(void **)array;
        free(array);
        array = older;
    }
    free(table->free);
    *table = (struct handle_table){.first = table->first};
}

void explain_bad_handle(const char *kind, int handle, int null)
{
    if (check_running())
        return;
    if (handle == null)
        error_format("the %s is the null handle", kind);
    else
        error_format("the %s 0x%x is not valid; was it freed, or never set?", kind,
                     (unsigned)handle);
}
