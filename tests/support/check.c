#include "check.h"

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void check_failed(const char *file, int line, const char *condition)
{
    fflush(stdout);
    fprintf(stderr, "%s:%d: failed with seed %ju: %s\n", file, line, (uintmax_t)test_seed(),
            condition);
    _exit(1);
}

void check_equal(const char *file, int line, const char *what, intmax_t actual, intmax_t expected)
{
    char text[256];

    if (actual == expected)
        return;
    snprintf(text, sizeof text, "%s is %jd, not %jd", what, actual, expected);
    check_failed(file, line, text);
}

size_t test_effort(size_t quick, size_t usual, size_t full)
{
    const char *effort = getenv("TEST_EFFORT");

    if (effort && strcmp(effort, "quick") == 0)
        return quick;
    return effort && strcmp(effort, "full") == 0 ? full : usual;
}

uint64_t test_seed(void)
{
    const char *seed = getenv("TEST_SEED");

    return seed ? strtoull(seed, NULL, 10) : 1;
}

/* SplitMix64. */
uint64_t random_next(uint64_t *state)
{
    uint64_t value = *state += 0x9e3779b97f4a7c15U;

    value = (value ^ value >> 30) * 0xbf58476d1ce4e5b9U;
    value = (value ^ value >> 27) * 0x94d049bb133111ebU;
    return value ^ value >> 31;
}

size_t random_below(uint64_t *state, size_t limit)
{
    return random_next(state) % limit;
}

void pattern_fill(void *memory, size_t bytes, uint64_t seed)
{
    char *to = memory;
    uint64_t state = random_next(&seed);

    for (; bytes >= 8; to += 8, bytes -= 8) {
        const uint64_t word = random_next(&state);
        memcpy(to, &word, 8);
    }
    const uint64_t last = random_next(&state);
    if (bytes)
        memcpy(to, &last, bytes);
}

bool pattern_matches(const void *memory, size_t bytes, uint64_t seed)
{
    const char *from = memory;
    uint64_t state = random_next(&seed);

    for (; bytes >= 8; from += 8, bytes -= 8) {
        uint64_t word;
        memcpy(&word, from, 8);
        if (word != random_next(&state))
            return false;
    }
    const uint64_t last = random_next(&state);
    return !bytes || memcmp(from, &last, bytes) == 0;
}

int descriptor_count(void)
{
    DIR *directory = opendir("/proc/self/fd");
    int count = 0;

    CHECK(directory);
    while (readdir(directory))
        count++;
    closedir(directory);
    return count;
}
