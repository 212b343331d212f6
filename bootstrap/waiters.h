/* What a set of ranks wait for, with alike ranks merged, in the same space for any job. */
#pragma once

#include "activity.h"

enum { WAITER_ROWS = 16, WAITER_RANGES = 6, NO_PEER = -1 };

/* Ranks whose texts agree but for the first rank that they name, which is either the same for all
 * or equally far ahead of each. */
struct waiter_row {
    char text[ACTIVITY_TEXT_MAX]; /* Without that rank's number, */
    int cut;                      /* which stood here. */
    int peer, distance;           /* NO_PEER if they differ in that. */
    int count, range_count;
    struct rank_range {
        int first, end;
    } ranges[WAITER_RANGES]; /* The lowest of the ranks, in order. */
};

/* Starts zeroed but for `size`. */
struct waiters {
    uint64_t census;
    int size; /* Of the job. */
    int row_count, unlisted;
    struct waiter_row rows[WAITER_ROWS];
};

/* Ranks [first, end) all wait for this. */
void waiters_add(struct waiters *waiters, int first, int end, const char *text);
void waiters_merge(struct waiters *waiters, const struct waiters *more);

/* A line for each row, each beginning with a newline. */
void waiters_format(struct waiters *waiters, char *text, size_t capacity);
