#include "cpu.h"

#if defined(__x86_64__)
#include <immintrin.h>

__attribute__((target("avx"))) static void stream_lines(char *to, const char *from, size_t bytes)
{
    for (size_t at = 0; at < bytes; at += sizeof(__m256i))
        _mm256_stream_si256((__m256i *)(to + at), _mm256_loadu_si256((const __m256i *)(from + at)));
    _mm_sfence();
}
#endif

void copy_streaming(char *to, const char *from, size_t bytes)
{
    size_t streamed = 0;

#if defined(__x86_64__)
    if (__builtin_cpu_supports("avx")) {
        streamed = bytes - bytes % CACHE_LINE;
        stream_lines(to, from, streamed);
    }
#endif
    memcpy(to + streamed, from + streamed, bytes - streamed);
}
