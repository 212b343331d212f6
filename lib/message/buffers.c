/* Memory that the library allocates, or that the user registers. */
#include "lifetime.h"
#include "protocol.h"

#include <stdlib.h>

/* Anything shorter travels in a packet, and would gain nothing from being registered. */
enum { REGISTERED_MIN = 4 * KIB };

struct registered {
    struct map_node node; /* First, for map_free_all(). */
    bool with_adapter;
};

static struct registered *registered_at(const struct engine *engine, const void *memory,
                                        bool by_user)
{
    struct map_node *node =
        map_find(&engine->registered, (struct map_key){by_user, (uintptr_t)memory});

    return node ? container_of(node, struct registered, node) : NULL;
}

static adv_result add(struct engine *engine, void *memory, size_t bytes, bool by_user)
{
    struct transport *verbs = engine->transports[TRANSPORT_VERBS];
    const bool with_adapter = verbs && bytes && !registered_at(engine, memory, !by_user);
    const adv_result result = with_adapter ? verbs_register(verbs, memory, bytes) : ADV_OK;

    if (result != ADV_OK)
        return result;
    struct registered *entry = must_alloc(sizeof *entry);
    *entry =
        (struct registered){.node.key = {by_user, (uintptr_t)memory}, .with_adapter = with_adapter};
    map_insert(&engine->registered, &entry->node);
    return ADV_OK;
}

static void drop(struct engine *engine, struct registered *entry, void *memory)
{
    if (entry->with_adapter)
        verbs_deregister(engine->transports[TRANSPORT_VERBS], memory);
    map_remove(&engine->registered, &entry->node);
    free(entry);
}

adv_result engine_register(struct engine *engine, void *memory, size_t bytes)
{
    if (registered_at(engine, memory, true))
        return error_set(ADV_ERR_STATE, "%p is registered already; deregister it first", memory);
    return add(engine, memory, bytes, true);
}

adv_result engine_deregister(struct engine *engine, void *memory)
{
    struct registered *entry = registered_at(engine, memory, true);

    if (!entry)
        return error_set(ADV_ERR_ARGUMENT, "%p is not the start of a registered buffer", memory);
    drop(engine, entry, memory);
    return ADV_OK;
}

void *engine_alloc(struct engine *engine, size_t bytes)
{
    void *memory = heap_alloc(&engine->shm->heap, bytes);

    /* If the limits forbid this, transfers pin or copy the memory as they would any other. */
    if (memory && engine->transports[TRANSPORT_VERBS] && bytes >= REGISTERED_MIN)
        add(engine, memory, bytes, false);
    return memory;
}

adv_result engine_free(struct engine *engine, void *memory)
{
    struct registered *entry = registered_at(engine, memory, false);

    if (!heap_free(&engine->shm->heap, memory))
        return error_set(ADV_ERR_ARGUMENT,
                         "%p was not allocated by this library, or has been freed already", memory);
    if (entry)
        drop(engine, entry, memory);
    return ADV_OK;
}

uint64_t engine_share(const struct engine *engine, const void *memory, size_t bytes)
{
    return heap_share(&engine->shm->heap, memory, bytes);
}

void *engine_map(struct engine *engine, uint64_t shared)
{
    void *memory = heap_map(&engine->shm->heap, shared);

    if (!memory)
        job_fail(engine->directory, "%s", error_text());
    return memory;
}
