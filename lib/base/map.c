#include "map.h"
#include "errors.h"

#include <stdlib.h>

enum { FIRST_BUCKETS = 16 };

static uint64_t mix(uint64_t value)
{
    value *= 0x9e3779b97f4a7c15U;
    return value ^ value >> 32;
}

static size_t bucket_of(const struct map *map, struct map_key key)
{
    return mix(mix(key.high) ^ key.low ^ key.low >> 29) & map->mask;
}

struct map_node *map_find(const struct map *map, struct map_key key)
{
    struct map_node *node = map->count ? map->buckets[bucket_of(map, key)] : NULL;

    while (node && (node->key.high != key.high || node->key.low != key.low))
        node = node->next;
    return node;
}

static void push(const struct map *map, struct map_node *node)
{
    struct map_node **bucket = &map->buckets[bucket_of(map, node->key)];

    node->next = *bucket;
    *bucket = node;
}

static ADV_COLD void grow(struct map *map)
{
    struct map_node **old = map->buckets;
    const size_t old_count = old ? map->mask + 1 : 0;

    map->mask = max_size(2 * old_count, FIRST_BUCKETS) - 1;
    map->buckets = must_calloc(map->mask + 1, sizeof(struct map_node *));
    for (size_t i = 0; i < old_count; i++)
        for (struct map_node *node = old[i], *next; node; node = next) {
            next = node->next;
            push(map, node);
        }
    free(old);
}

void map_insert(struct map *map, struct map_node *node)
{
    if (2 * map->count >= map->mask)
        grow(map);
    push(map, node);
    map->count++;
}

void map_remove(struct map *map, const struct map_node *node)
{
    struct map_node **at = &map->buckets[bucket_of(map, node->key)];

    while (*at != node)
        at = &(*at)->next;
    *at = node->next;
    map->count--;
}

struct map_node *map_next(const struct map *map, const struct map_node *node)
{
    if (node && node->next)
        return node->next;
    for (size_t i = node ? bucket_of(map, node->key) + 1 : 0; map->count && i <= map->mask; i++)
        if (map->buckets[i])
            return map->buckets[i];
    return NULL;
}

void map_destroy(struct map *map)
{
    free(map->buckets);
    *map = (struct map){0};
}

void map_free_all(struct map *map)
{
    for (struct map_node *node = map_next(map, NULL), *next; node; node = next) {
        next = map_next(map, node);
        free(node);
    }
    map_destroy(map);
}

uint64_t hash_bytes(uint64_t seed, const void *bytes, size_t count)
{
    const unsigned char *byte = bytes;

    for (size_t i = 0; i < count; i++)
        seed = mix(seed + byte[i] + 1);
    return mix(seed);
}
