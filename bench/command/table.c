#include "table.h"

#include <math.h>
#include <stdio.h>

static void print_json(struct cell cell)
{
    if (!cell.text) {
        if (isfinite(cell.number))
            printf("%.*g", cell.number == floor(cell.number) ? 15 : 6, cell.number);
        else
            fputs("null", stdout);
        return;
    }
    putchar('"');
    for (const unsigned char *c = (const unsigned char *)cell.text; *c; c++)
        if (*c < ' ' || *c == '"' || *c == '\\')
            printf("\\u%04x", *c);
        else
            putchar(*c);
    putchar('"');
}

struct table table_open(const char *test, const struct column *columns, bool json, bool silent)
{
    if (!silent && json)
        printf("{\"version\": \"%s\", \"test\": \"%s\"", ADVERB_VERSION, test);
    else if (!silent)
        printf("# Adverb %s %s\n", ADVERB_VERSION, test);
    return (struct table){columns, json, silent, 0};
}

void table_note(const struct table *table, const char *name, struct cell value)
{
    if (table->silent)
        return;
    if (table->json) {
        printf(", \"%s\": ", name);
        print_json(value);
    } else if (value.text) {
        printf("# %s: %s\n", name, value.text);
    } else {
        printf("# %s: %.*f\n", name, value.number == floor(value.number) ? 0 : 2, value.number);
    }
}

/* The last column of text needs no padding. */
static void print_aligned(const struct column *column, struct cell cell)
{
    const int width = column->width < 0 && !column[1].name ? 0 : column->width;

    if (cell.text || !isfinite(cell.number))
        printf("%*s", width, cell.text ? cell.text : "-");
    else
        printf("%*.*f", width, column->decimals, cell.number);
    fputs(column[1].name ? "  " : "\n", stdout);
}

void table_row(struct table *table, const struct cell *cells)
{
    const struct column *columns = table->columns;

    if (table->silent)
        return;
    if (table->json) {
        fputs(table->rows ? ",\n  {" : ", \"rows\": [\n  {", stdout);
        for (size_t i = 0; columns[i].name; i++) {
            printf("\"%s\": ", columns[i].name);
            print_json(cells[i]);
            fputs(columns[i + 1].name ? ", " : "}", stdout);
        }
    } else {
        for (size_t i = 0; !table->rows && columns[i].name; i++)
            print_aligned(&columns[i], text_cell(columns[i].name));
        for (size_t i = 0; columns[i].name; i++)
            print_aligned(&columns[i], cells[i]);
    }
    table->rows++;
    fflush(stdout);
}

void table_close(struct table *table)
{
    if (!table->silent && table->json)
        puts(table->rows ? "\n]}" : ", \"rows\": []}");
    fflush(stdout);
}
