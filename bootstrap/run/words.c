#include "words.h"
#include "errors.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void words_add(struct words *words, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    const size_t bytes = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
    va_end(arguments);

    char *word = must_alloc(bytes);
    va_start(arguments, format);
    vsnprintf(word, bytes, format, arguments);
    va_end(arguments);

    /* The list doubles whenever its length is a power of two. */
    if ((words->count & (words->count - 1)) == 0)
        words->items = must_realloc(words->items, 2 * words->count + 2, sizeof *words->items);
    words->items[words->count++] = word;
    words->items[words->count] = NULL;
}

void words_destroy(struct words *words)
{
    for (size_t i = 0; i < words->count; i++)
        free(words->items[i]);
    free(words->items);
    *words = (struct words){0};
}

char *words_join(const struct words *words, char separator)
{
    size_t bytes = 1;

    for (size_t i = 0; i < words->count; i++)
        bytes += strlen(words->items[i]) + 1;
    char *joined = must_calloc(bytes, 1);
    char *end = joined;
    for (size_t i = 0; i < words->count; i++) {
        if (i)
            *end++ = separator;
        end = stpcpy(end, words->items[i]);
    }
    return joined;
}
