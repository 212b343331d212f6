/* A free list of equal objects. It grows on demand and gives memory back when destroyed. */
#pragma once

#include "compiler.h"

struct pool_item {
    struct pool_item *next;
};

struct pool {
    struct pool_item *free, *slabs;
    size_t item_bytes;
};

void pool_init(struct pool *pool, size_t item_bytes);
void pool_destroy(struct pool *pool);
ADV_COLD void pool_grow(struct pool *pool);

/* The object is not cleared. */
static inline void *pool_get(struct pool *pool)
{
    if (unlikely(!pool->free))
        pool_grow(pool);
    struct pool_item *item = pool->free;
    pool->free = item->next;
    return item;
}

static inline void pool_put(struct pool *pool, void *object)
{
    struct pool_item *item = object;

    item->next = pool->free;
    pool->free = item;
}
