/* What the test programs share: assertions that end a job, seeded numbers, and payloads. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* In a multi-rank test the first failure exits, which ends the whole job. */
#define CHECK(condition) ((condition) ? (void)0 : check_failed(__FILE__, __LINE__, #condition))
#define CHECK_EQUAL(actual, expected) \
    check_equal(__FILE__, __LINE__, #actual, (intmax_t)(actual), (intmax_t)(expected))

_Noreturn void check_failed(const char *file, int line, const char *condition);
void check_equal(const char *file, int line, const char *what, intmax_t actual, intmax_t expected);

/* How much to do: `quick` on a slow machine such as a guest (TEST_EFFORT=quick), `full` under
 * "tests/run --full" (TEST_EFFORT=full), and otherwise `usual`. */
size_t test_effort(size_t quick, size_t usual, size_t full);

/* TEST_SEED, or 1. */
uint64_t test_seed(void);

uint64_t random_next(uint64_t *state);
size_t random_below(uint64_t *state, size_t limit);

/* Every byte depends on the seed and its position. */
void pattern_fill(void *memory, size_t bytes, uint64_t seed);
bool pattern_matches(const void *memory, size_t bytes, uint64_t seed);

/* Open file descriptors, plus a constant: compare two counts to find a leak. The count may fall,
 * since the service thread closes its listening sockets some time after init. */
int descriptor_count(void);
