/* adv_printf(): rank 0 gathers every rank's text, and prints each distinct line once. */
#include "collective.h"
#include "context.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

/* Where the format had %N, a text has this. */
enum { RANKS_MARK = '\0' };

struct line {
    const char *text;
    size_t length, number; /* Only lines at the same place in their texts are merged. */
    int rank;
    int first_rank; /* The lowest that gave this line. */
};

/* The format, with a character in place of each %N. The caller frees it. */
static char *replace_ranks(const char *format, char replacement)
{
    char *copy = must_alloc(strlen(format) + 1), *to = copy;

    while (*format) {
        if (format[0] == '%' && format[1] == 'N') {
            *to++ = replacement;
            format += 2;
            continue;
        }
        if (format[0] == '%' && format[1] == '%')
            *to++ = *format++;
        *to++ = *format++;
    }
    *to = '\0';
    return copy;
}

/* The length, or -1. */
static int render(char **text, const char *format, char replacement, va_list arguments)
{
    char *plain = replace_ranks(format, replacement);
    va_list copy;

    va_copy(copy, arguments);
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wformat-nonliteral" /* It is the caller's format. */
    const int length = vasprintf(text, plain, copy);
#pragma GCC diagnostic pop
    va_end(copy);
    free(plain);
    if (length < 0)
        *text = NULL;
    return length;
}

/* Two renderings differ exactly at each %N, so no argument's text is taken for one. */
static adv_result make_text(struct cursor *text, const char *format, va_list arguments)
{
    char *other = NULL;
    const int length = render(&text->base, format, 'a', arguments);

    if (length < 0 || render(&other, format, 'b', arguments) != length) {
        free(other);
        return error_set(ADV_ERR_ARGUMENT, "the text cannot be formatted");
    }
    for (int i = 0; i < length; i++) {
        if (text->base[i] != other[i])
            text->base[text->bytes++] = RANKS_MARK;
        else if (other[i] != RANKS_MARK)
            text->base[text->bytes++] = other[i];
    }
    free(other);
    return ADV_OK;
}

/* Counts the lines, and lists them unless lines is null. */
static size_t find_lines(const struct cursor *texts, int ranks, struct line *lines)
{
    size_t count = 0;

    for (int rank = 0; rank < ranks; rank++) {
        for (size_t at = 0, number = 0; at < texts[rank].bytes; number++, count++) {
            const char *start = texts[rank].base + at;
            const char *end = memchr(start, '\n', texts[rank].bytes - at);
            const size_t length = end ? (size_t)(end - start) : texts[rank].bytes - at;

            if (lines)
                lines[count] = (struct line){start, length, number, rank, rank};
            at += length + 1;
        }
    }
    return count;
}

static int compare_sizes(size_t a, size_t b)
{
    return (a > b) - (a < b);
}

static int compare_texts(const struct line *a, const struct line *b)
{
    if (a->number != b->number)
        return compare_sizes(a->number, b->number);
    return a->length != b->length ? compare_sizes(a->length, b->length)
                                  : memcmp(a->text, b->text, a->length);
}

static int by_text(const void *left, const void *right)
{
    const struct line *a = left, *b = right;
    const int order = compare_texts(a, b);

    return order ? order : a->rank - b->rank;
}

static int by_first_rank(const void *left, const void *right)
{
    const struct line *a = left, *b = right;

    if (a->number != b->number)
        return compare_sizes(a->number, b->number);
    return a->first_rank != b->first_rank ? a->first_rank - b->first_rank : a->rank - b->rank;
}

/* "0-3,5" */
static void print_ranks(const struct line *lines, size_t count)
{
    for (size_t first = 0, last = 0; first < count; first = ++last) {
        while (last + 1 < count && lines[last + 1].rank == lines[last].rank + 1)
            last++;
        printf("%s%d", first ? "," : "", lines[first].rank);
        if (last > first)
            printf("-%d", lines[last].rank);
    }
}

static void print_equal_lines(const struct line *lines, size_t count)
{
    if (!memchr(lines->text, RANKS_MARK, lines->length)) {
        print_ranks(lines, count);
        fputs(": ", stdout);
    }
    for (size_t i = 0; i < lines->length; i++) {
        if (lines->text[i] == RANKS_MARK) {
            putchar('[');
            print_ranks(lines, count);
            putchar(']');
        } else {
            putchar(lines->text[i]);
        }
    }
    putchar('\n');
}

static adv_result print_merged(const struct cursor *texts, int ranks)
{
    const size_t count = find_lines(texts, ranks, NULL);
    struct line *lines = must_calloc(count + 1, sizeof *lines);

    find_lines(texts, ranks, lines);
    qsort(lines, count, sizeof *lines, by_text);
    for (size_t i = 1; i < count; i++) {
        if (compare_texts(&lines[i - 1], &lines[i]) == 0)
            lines[i].first_rank = lines[i - 1].first_rank;
    }
    qsort(lines, count, sizeof *lines, by_first_rank);

    flockfile(stdout);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && compare_texts(&lines[first], &lines[end]) == 0)
            end++;
        print_equal_lines(&lines[first], end - first);
    }
    funlockfile(stdout);
    free(lines);
    return fflush(stdout) ? error_system("write to standard output") : ADV_OK;
}

/* On rank 0, every rank's text in one allocation; null on the others. */
static struct cursor *gather_texts(adv_group *group, const struct cursor *text)
{
    const size_t ranks = group->rank == 0 ? (size_t)group->size : 0;
    size_t *lengths = ranks ? must_calloc(ranks, sizeof *lengths) : NULL;
    size_t bytes = ranks * sizeof(struct cursor);

    collective_run(
        group, &(struct collective){.kind = COLLECTIVE_GATHER,
                                    .input = cursor_of_bytes(&text->bytes, sizeof *lengths),
                                    .output = cursor_of_bytes(lengths, ranks * sizeof *lengths)});
    for (size_t i = 0; i < ranks; i++)
        bytes += lengths[i];
    struct cursor *texts = ranks ? must_alloc(bytes) : NULL;

    for (size_t i = 0; i < ranks; i++)
        texts[i] = cursor_of_bytes(i ? texts[i - 1].base + lengths[i - 1] : (char *)(texts + ranks),
                                   lengths[i]);
    free(lengths);
    collective_run(
        group, &(struct collective){.kind = COLLECTIVE_GATHERV, .input = *text, .outputs = texts});
    return texts;
}

static adv_result print_text(adv_group *group, const struct cursor *text, const char *call)
{
    engine_enter(group->engine, call);
    struct cursor *texts = gather_texts(group, text);

    engine_leave(group->engine);
    const adv_result result = texts ? print_merged(texts, group->size) : ADV_OK;

    free(texts);
    return result;
}

adv_result adv_printf(adv_group *group, const char *format, ...)
{
    struct cursor text = {0};
    va_list arguments;

    if (!group || !format)
        return api_failed(group ? group->engine : NULL, __func__,
                          api_check_pointer(NULL, group ? "format" : "group"));
    va_start(arguments, format);
    adv_result result = make_text(&text, format, arguments);
    va_end(arguments);
    if (!result)
        result = print_text(group, &text, __func__);
    free(text.base);
    return api_return(group->engine, __func__, result);
}
