/* Memory that holds no data, only where each range of bytes came from. */
#pragma once

#include "errors.h"

#include <stdlib.h>
#include <string.h>

/* The bytes from `source` on, of one imagined array, combined over some ranks. */
struct value {
    uint64_t source;
    uint64_t members; /* The sum of their keys, so that a rank missed or doubled shows. */
    uint64_t formula; /* A hash of the expression, brackets included. */
    int first, last;  /* The leftmost and rightmost operands. */
    bool in_order;    /* Every operand's left neighbour was the rank before it. */
};

struct run {
    uint64_t start, bytes;
    struct value value;
};

/* Sorted runs. What they leave out was never written. */
struct memory {
    struct run *runs;
    size_t count, capacity;
};

static inline uint64_t mix(uint64_t x)
{
    x = (x + 1) * UINT64_C(0x9e3779b97f4a7c15);
    x = (x ^ x >> 31) * UINT64_C(0xbf58476d1ce4e5b9);
    return x ^ x >> 29;
}

static inline struct value value_of(int rank, uint64_t source)
{
    return (struct value){source, mix((uint64_t)rank), mix((uint64_t)rank), rank, rank, true};
}

static inline struct value value_combined(struct value left, struct value right)
{
    return (struct value){.source = left.source,
                          .members = left.members + right.members,
                          .formula = mix(mix(left.formula) ^ right.formula),
                          .first = left.first,
                          .last = right.last,
                          .in_order =
                              left.in_order && right.in_order && left.last + 1 == right.first};
}

/* The first run that ends after the address. */
static inline size_t run_after(const struct memory *memory, uint64_t address)
{
    size_t lo = 0;

    for (size_t hi = memory->count; lo < hi;) {
        const size_t middle = (lo + hi) / 2;
        if (memory->runs[middle].start + memory->runs[middle].bytes > address)
            hi = middle;
        else
            lo = middle + 1;
    }
    return lo;
}

static inline struct run run_from(struct run run, uint64_t address)
{
    run.value.source += address - run.start;
    run.bytes -= address - run.start;
    run.start = address;
    return run;
}

/* Up to `bytes` that have one value; none if the address was never written. */
static inline struct run memory_read(const struct memory *memory, uint64_t address, uint64_t bytes)
{
    const size_t i = run_after(memory, address);

    if (i == memory->count || memory->runs[i].start > address)
        return (struct run){0};

    struct run run = run_from(memory->runs[i], address);
    run.bytes = min_size(run.bytes, bytes);
    return run;
}

/* Joins a run to a list, as part of the last one if it continues that. */
static inline void run_append(struct run *runs, size_t *count, struct run run)
{
    struct run *last = *count ? &runs[*count - 1] : NULL;

    if (last && last->start + last->bytes == run.start &&
        last->value.formula == run.value.formula &&
        last->value.source + last->bytes == run.value.source)
        last->bytes += run.bytes;
    else if (run.bytes)
        runs[(*count)++] = run;
}

static inline void memory_write(struct memory *memory, struct run run)
{
    const uint64_t end = run.start + run.bytes;
    const size_t lo = run_after(memory, run.start ? run.start - 1 : 0);
    size_t hi = run_after(memory, end);
    struct run fresh[3];
    size_t count = 0;

    if (!run.bytes)
        return;
    if (memory->count + 2 > memory->capacity) {
        memory->capacity = 2 * memory->capacity + 4;
        memory->runs = must_realloc(memory->runs, memory->capacity, sizeof run);
    }
    if (lo < memory->count && memory->runs[lo].start < run.start) {
        const struct run *cut = &memory->runs[lo];
        run_append(fresh, &count, (struct run){cut->start, run.start - cut->start, cut->value});
    }
    run_append(fresh, &count, run);
    if (hi < memory->count && memory->runs[hi].start <= end)
        run_append(fresh, &count, run_from(memory->runs[hi++], end));
    memmove(memory->runs + lo + count, memory->runs + hi, (memory->count - hi) * sizeof run);
    memcpy(memory->runs + lo, fresh, count * sizeof run);
    memory->count += count - (hi - lo);
}
