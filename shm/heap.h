/*
 * Memory that every rank of the host can map. A rank's heap is a row of arenas, each twice as large
 * as the one before and mapped whole on first use, so a few mappings serve any number of blocks.
 * A place in any heap is named by its offset in the segment, which is never 0.
 */
#pragma once

#include "map.h"
#include "segment.h"

enum { ARENAS = 23, SIZE_CLASSES = 4 * 48 };

struct arenas {
    char *base[ARENAS];
};

struct heap {
    struct segment *segment;
    struct arenas **mapped; /* By member; null until needed. */
    size_t used[ARENAS];    /* Of this rank's arenas. */
    unsigned arena_count;   /* Those above are unused. */
    struct map blocks;      /* All, by address. */
    struct block *free[SIZE_CLASSES];
    size_t idle_bytes; /* Reserved by free blocks. */
};

void heap_open(struct heap *heap, struct segment *segment);
void heap_close(struct heap *heap);

/* Null, with error_text() set, on failure. */
void *heap_alloc(struct heap *heap, size_t bytes);

/* False if this is not a block in use. */
bool heap_free(struct heap *heap, void *memory);

/* The name of a range of this rank's heap; 0 for other memory. */
uint64_t heap_share(const struct heap *heap, const void *memory, size_t bytes);

/* The address here of a place in any rank's heap; null, with error_text() set, on failure. */
char *heap_map(struct heap *heap, uint64_t shared);
