#include "pool.h"
#include "errors.h"

#include <stdlib.h>

enum { SLAB_ITEMS = 32, ITEM_ALIGNMENT = _Alignof(max_align_t) };

void pool_init(struct pool *pool, size_t item_bytes)
{
    *pool = (struct pool){.item_bytes = round_up(item_bytes, ITEM_ALIGNMENT)};
}

void pool_grow(struct pool *pool)
{
    struct pool_item *slab = must_alloc(ITEM_ALIGNMENT + SLAB_ITEMS * pool->item_bytes);

    slab->next = pool->slabs;
    pool->slabs = slab;
    for (size_t i = SLAB_ITEMS; i-- > 0;)
        pool_put(pool, (char *)slab + ITEM_ALIGNMENT + i * pool->item_bytes);
}

void pool_destroy(struct pool *pool)
{
    while (pool->slabs) {
        struct pool_item *slab = pool->slabs;
        pool->slabs = slab->next;
        free(slab);
    }
    pool->free = NULL;
}
