/* What depends on the instruction set, outside the reduction kernels. */
#pragma once

#include "compiler.h"

#include <string.h>

/* Tells the core that this is a spin loop, so that its other hardware thread may run. */
static inline void cpu_relax(void)
{
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("yield");
#endif
}

/* Starts to take a line away from other cores, ahead of a store to it. */
static inline void cpu_prefetch_to_write(const void *line)
{
#if defined(__x86_64__)
    __asm__("prefetchw %0" : : "m"(*(const char *)line));
#else
    __builtin_prefetch(line, 1);
#endif
}

enum { COPY_SHORT_MAX = 48 };

/* memcpy() of at most COPY_SHORT_MAX bytes, as a few moves that may overlap each other. */
ADV_INLINE void copy_short(char *to, const char *from, size_t bytes)
{
    if (likely(bytes - 8 <= 8)) {
        memcpy(to, from, 8);
        memcpy(to + bytes - 8, from + bytes - 8, 8);
    } else if (bytes > 16) {
        memcpy(to, from, 16);
        memcpy(to + bytes / 2 - 8, from + bytes / 2 - 8, 16);
        memcpy(to + bytes - 16, from + bytes - 16, 16);
    } else if (bytes >= 4) {
        memcpy(to, from, 4);
        memcpy(to + bytes - 4, from + bytes - 4, 4);
    } else if (bytes) {
        to[0] = from[0];
        to[bytes / 2] = from[bytes / 2];
        to[bytes - 1] = from[bytes - 1];
    }
}

/* memcpy(), without the call for a short payload. */
ADV_INLINE void copy_payload(char *to, const char *from, size_t bytes)
{
    if (likely(bytes <= COPY_SHORT_MAX))
        copy_short(to, from, bytes);
    else
        memcpy(to, from, bytes);
}

/* memcpy() into lines that another core has read. On x86 a string move takes such lines without
 * fetching them, but glibc uses one only from a few KiB on. */
ADV_INLINE void copy_to_other_core(char *to, const char *from, size_t bytes)
{
#if defined(__x86_64__) && !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
    if (bytes >= 512 && bytes <= 4 * KIB) {
        __asm__ volatile("rep movsb" : "+D"(to), "+S"(from), "+c"(bytes) : : "memory");
        return;
    }
#endif
    memcpy(to, from, bytes);
}

/* memcpy() to the start of a cache line, with stores that bypass the cache where the machine has
 * them. They are ordered before any later store. */
void copy_streaming(char *to, const char *from, size_t bytes);
