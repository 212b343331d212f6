/* A test's results on standard output, row by row: an aligned table, or one JSON object. */
#pragma once

#include "compiler.h"

/* A list of them ends with a null name. */
struct column {
    const char *name;
    int width;    /* Negative for text, which is aligned left. */
    int decimals; /* Of a number. */
};

/* Text if that is not null. A number that is NaN is unknown. */
struct cell {
    double number;
    const char *text;
};

struct table {
    const struct column *columns;
    bool json, silent;
    size_t rows;
};

/* A silent table prints nothing, so that all ranks can run the same code. */
struct table table_open(const char *test, const struct column *columns, bool json, bool silent);

/* A fact about the whole table, before its first row. */
void table_note(const struct table *table, const char *name, struct cell value);

void table_row(struct table *table, const struct cell *cells);
void table_close(struct table *table);

static inline struct cell number_cell(double number)
{
    return (struct cell){.number = number};
}

static inline struct cell text_cell(const char *text)
{
    return (struct cell){.text = text};
}
