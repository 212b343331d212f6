#include "waiters.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int by_first_rank(const void *left, const void *right)
{
    const struct rank_range *a = left;
    const struct rank_range *b = right;

    return a->first - b->first;
}

static void merge_ranges(struct waiter_row *row, const struct waiter_row *more)
{
    struct rank_range all[2 * WAITER_RANGES];
    const int count = row->range_count + more->range_count;

    memcpy(all, row->ranges, sizeof row->ranges);
    memcpy(all + row->range_count, more->ranges, sizeof more->ranges);
    qsort(all, (size_t)count, sizeof *all, by_first_rank);
    row->range_count = 0;
    for (int i = 0; i < count; i++) {
        if (row->range_count && row->ranges[row->range_count - 1].end == all[i].first)
            row->ranges[row->range_count - 1].end = all[i].end;
        else if (row->range_count < WAITER_RANGES)
            row->ranges[row->range_count++] = all[i];
    }
    row->count += more->count;
}

static void add_row(struct waiters *waiters, const struct waiter_row *added)
{
    for (struct waiter_row *row = waiters->rows; row < waiters->rows + waiters->row_count; row++) {
        const int peer = row->peer == added->peer ? row->peer : NO_PEER;
        const int distance = row->distance == added->distance ? row->distance : NO_PEER;

        if (strcmp(row->text, added->text) != 0 ||
            (row->cut && peer == NO_PEER && distance == NO_PEER))
            continue;
        row->peer = peer;
        row->distance = distance;
        merge_ranges(row, added);
        return;
    }
    if (waiters->row_count < WAITER_ROWS)
        waiters->rows[waiters->row_count++] = *added;
    else
        waiters->unlisted += added->count;
}

void waiters_add(struct waiters *waiters, int first, int end, const char *text)
{
    static const char word[] = " rank ";
    struct waiter_row row = {.count = end - first, .range_count = 1, .ranges = {{first, end}}};
    const char *found = strstr(text, word);
    const char *number = found ? found + strlen(word) : "";
    char *rest = NULL;

    if (isdigit((unsigned char)*number)) {
        row.cut = (int)(number - text);
        row.peer = (int)strtol(number, &rest, 10);
        row.distance = (row.peer - first + waiters->size) % waiters->size;
    }
    snprintf(row.text, sizeof row.text, "%.*s%s", row.cut, text, rest ? rest : text);
    add_row(waiters, &row);
}

void waiters_merge(struct waiters *waiters, const struct waiters *more)
{
    for (int i = 0; i < more->row_count; i++)
        add_row(waiters, &more->rows[i]);
    waiters->unlisted += more->unlisted;
}

static void print_row(FILE *out, const struct waiter_row *row, int size)
{
    int listed = 0;

    fputs(row->count == 1 ? "\n  rank " : "\n  ranks ", out);
    for (const struct rank_range *at = row->ranges; at < row->ranges + row->range_count; at++) {
        fprintf(out, "%s%d", listed ? "," : "", at->first);
        if (at->end > at->first + 1)
            fprintf(out, "-%d", at->end - 1);
        listed += at->end - at->first;
    }
    if (listed < row->count)
        fprintf(out, " and %d more", row->count - listed);
    fprintf(out, ": %.*s", row->cut, row->text);
    if (row->cut && row->peer != NO_PEER)
        fprintf(out, "%d", row->peer);
    else if (row->cut)
        fprintf(out, "(self%+d) mod %d", row->distance - (row->distance > size / 2 ? size : 0),
                size);
    fputs(row->text + row->cut, out);
}

static int by_lowest_rank(const void *left, const void *right)
{
    const struct waiter_row *a = left;
    const struct waiter_row *b = right;

    return by_first_rank(a->ranges, b->ranges);
}

void waiters_format(struct waiters *waiters, char *text, size_t capacity)
{
    FILE *out = fmemopen(text, capacity, "w");

    text[0] = '\0';
    if (!out)
        return;
    qsort(waiters->rows, (size_t)waiters->row_count, sizeof *waiters->rows, by_lowest_rank);
    for (int i = 0; i < waiters->row_count; i++)
        print_row(out, &waiters->rows[i], waiters->size);
    if (waiters->unlisted)
        fprintf(out, "\n  and %d more ranks, each waiting for something else", waiters->unlisted);
    fclose(out);
}
