/* An intrusive hash table with two-word keys. All zero is an empty table. */
#pragma once

#include "compiler.h"

struct map_key {
    uint64_t high, low;
};

struct map_node {
    struct map_node *next;
    struct map_key key;
};

struct map {
    struct map_node **buckets;
    size_t mask, count;
};

struct map_node *map_find(const struct map *map, struct map_key key);

/* node->key is set, and is not in the table yet. */
void map_insert(struct map *map, struct map_node *node);
void map_remove(struct map *map, const struct map_node *node);

/* The node after `node` in no particular order, the first for null, and null at the end. */
struct map_node *map_next(const struct map *map, const struct map_node *node);

/* Frees the table but not its nodes. */
void map_destroy(struct map *map);

/* Frees the table and its nodes, each of which starts a block from malloc. */
void map_free_all(struct map *map);

/* A well-mixed hash of some bytes; not for secrets. Chain calls through seed. */
uint64_t hash_bytes(uint64_t seed, const void *bytes, size_t count);
