/* A list of strings that ends with a null, as exec() wants it. All zero is an empty list. */
#pragma once

#include "compiler.h"

struct words {
    char **items;
    size_t count;
};

ADV_PRINTF(2, 3) void words_add(struct words *words, const char *format, ...);
void words_destroy(struct words *words);

/* The words with a separator between them. The caller frees it. */
char *words_join(const struct words *words, char separator);
