#include "heap.h"
#include "errors.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/sysinfo.h>
#include <unistd.h>

/* Free blocks keep their pages up to IDLE_MAX, so that allocating in a loop makes no
 * system call. */
enum { FIRST_ARENA = 2 * MIB, SMALL_MAX = 2 * KIB, IDLE_MAX = 64 * MIB };

struct block {
    struct map_node node; /* First, for map_free_all(). */
    struct block *next_free;
    char *memory;
    uint64_t shared;
    size_t capacity, reserved;
    bool in_use;
};

static size_t arena_bytes(unsigned arena)
{
    return (size_t)FIRST_ARENA << arena;
}

static size_t arena_start(unsigned arena)
{
    return arena_bytes(arena) - FIRST_ARENA;
}

static uint64_t own_arena_offset(const struct heap *heap, unsigned arena)
{
    const struct roster *roster = heap->segment->roster;

    return roster->heaps_offset + (uint64_t)heap->segment->me * roster->heap_bytes +
           arena_start(arena);
}

void heap_open(struct heap *heap, struct segment *segment)
{
    *heap = (struct heap){
        .segment = segment,
        .mapped = must_calloc((size_t)segment->roster->count, sizeof(struct arenas *)),
    };
}

char *heap_map(struct heap *heap, uint64_t shared)
{
    const struct roster *roster = heap->segment->roster;
    const uint64_t member = (shared - roster->heaps_offset) / roster->heap_bytes;
    const uint64_t offset = (shared - roster->heaps_offset) % roster->heap_bytes;
    const unsigned arena = floor_log2(offset / FIRST_ARENA + 1);
    const size_t within = offset - arena_start(arena);

    if (unlikely(!heap->mapped[member]))
        heap->mapped[member] = must_calloc(1, sizeof(struct arenas));
    char **base = &heap->mapped[member]->base[arena];
    if (unlikely(!*base))
        *base = segment_map(heap->segment, shared - within, arena_bytes(arena));
    return *base ? *base + within : NULL;
}

uint64_t heap_share(const struct heap *heap, const void *memory, size_t bytes)
{
    for (unsigned arena = 0; arena < heap->arena_count; arena++) {
        const size_t within =
            (uintptr_t)memory - (uintptr_t)heap->mapped[heap->segment->me]->base[arena];
        if (within < heap->used[arena] && bytes <= heap->used[arena] - within)
            return own_arena_offset(heap, arena) + within;
    }
    return 0;
}

/* Small blocks are powers of two. Others are whole pages, in four sizes for each doubling. */
static size_t capacity_for(size_t bytes)
{
    if (bytes <= SMALL_MAX)
        return (size_t)2 << floor_log2(max_size(bytes, CACHE_LINE) - 1);
    return round_up(bytes, max_size((size_t)getpagesize(), (size_t)1 << (floor_log2(bytes) - 2)));
}

static struct block **free_list(struct heap *heap, size_t capacity)
{
    const unsigned order = floor_log2(capacity);

    return &heap->free[4 * order + (capacity >> (order - 2) & 3)];
}

static struct block *carve(struct heap *heap, size_t capacity)
{
    const size_t alignment = min_size(capacity, (size_t)getpagesize());

    for (unsigned arena = 0; arena < ARENAS; arena++) {
        const size_t start = round_up(heap->used[arena], alignment);
        if (start + capacity > arena_bytes(arena))
            continue;
        if (arena_start(arena) + start + capacity > heap->segment->roster->heap_bytes)
            break;

        const uint64_t shared = own_arena_offset(heap, arena) + start;
        char *memory = heap_map(heap, shared);
        if (!memory)
            return NULL;
        heap->used[arena] = start + capacity;
        heap->arena_count = (unsigned)max_size(heap->arena_count, arena + 1);

        struct block *block = must_alloc(sizeof *block);
        *block = (struct block){.node.key.low = (uintptr_t)memory,
                                .memory = memory,
                                .shared = shared,
                                .capacity = capacity};
        map_insert(&heap->blocks, &block->node);
        return block;
    }
    error_format("no room for %zu more bytes of shared memory; raise 'ulimit -f'", capacity);
    return NULL;
}

/* Reserving more than there is would wake the out-of-memory killer rather than fail. */
static bool fits_the_host(size_t bytes)
{
    struct sysinfo host;

    if (bytes <= IDLE_MAX || sysinfo(&host) != 0 ||
        bytes / host.mem_unit < host.totalram + host.totalswap)
        return true;
    error_format("cannot allocate %zu bytes: this host has %lu MiB of memory", bytes,
                 host.totalram * host.mem_unit / MIB);
    return false;
}

static void retire(struct heap *heap, struct block *block, bool keep_pages)
{
    struct block **list = free_list(heap, block->capacity);

    if (block->capacity > SMALL_MAX && !keep_pages) {
        fallocate(heap->segment->file, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
                  (off_t)block->shared, (off_t)block->capacity);
        block->reserved = 0;
    }
    heap->idle_bytes += block->reserved;
    block->in_use = false;
    block->next_free = *list;
    *list = block;
}

void *heap_alloc(struct heap *heap, size_t bytes)
{
    if (!fits_the_host(bytes))
        return NULL;
    const size_t capacity = capacity_for(bytes);
    struct block **list = free_list(heap, capacity);
    struct block *block = *list ? *list : carve(heap, capacity);

    if (!block)
        return NULL;
    *list = block == *list ? block->next_free : NULL;
    heap->idle_bytes -= block->reserved;
    if (block->reserved < bytes) {
        if (segment_reserve(heap->segment, block->shared, bytes) != ADV_OK) {
            retire(heap, block, false);
            return NULL;
        }
        block->reserved = bytes;
    }
    block->in_use = true;
    return block->memory;
}

bool heap_free(struct heap *heap, void *memory)
{
    struct map_node *node = map_find(&heap->blocks, (struct map_key){.low = (uintptr_t)memory});
    struct block *block = node ? container_of(node, struct block, node) : NULL;

    if (!block || !block->in_use)
        return false;
    retire(heap, block, heap->idle_bytes + block->reserved <= IDLE_MAX);
    return true;
}

void heap_close(struct heap *heap)
{
    if (!heap->mapped)
        return;
    map_free_all(&heap->blocks);
    for (int member = 0; member < heap->segment->roster->count; member++) {
        for (unsigned arena = 0; heap->mapped[member] && arena < ARENAS; arena++)
            if (heap->mapped[member]->base[arena])
                munmap(heap->mapped[member]->base[arena], arena_bytes(arena));
        free(heap->mapped[member]);
    }
    free(heap->mapped);
}
