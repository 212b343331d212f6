/* Hints to the compiler, and the few macros that cannot be functions. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define likely(x) __builtin_expect(!!(x), 1)
#define unlikely(x) __builtin_expect(!!(x), 0)
#define ADV_COLD __attribute__((cold, noinline))
#define ADV_NOINLINE __attribute__((noinline))
#define ADV_INLINE static inline __attribute__((always_inline))
#define ADV_PRINTF(text, first) __attribute__((format(printf, text, first)))

#define container_of(pointer, type, member) \
    ((type *)(void *)((char *)(pointer)-offsetof(type, member)))
#define count_of(array) (sizeof(array) / sizeof((array)[0]))

enum { CACHE_LINE = 64, KIB = 1 << 10, MIB = 1 << 20 };

static inline size_t min_size(size_t a, size_t b)
{
    return a < b ? a : b;
}

static inline size_t max_size(size_t a, size_t b)
{
    return a > b ? a : b;
}

static inline int min_int(int a, int b)
{
    return a < b ? a : b;
}

/* unit is a power of two. */
static inline size_t round_up(size_t value, size_t unit)
{
    return (value + unit - 1) & ~(unit - 1);
}

/* The position of the highest bit of a value that is not zero. */
static inline unsigned floor_log2(uint64_t value)
{
    return 63U - (unsigned)__builtin_clzll(value);
}
