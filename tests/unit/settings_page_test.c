/* docs/settings.md says what the table says. On a failure, paste the rows that are printed. */
#include <stdio.h>
#include <string.h>

#include "settings.h"
#include "unit.h"

enum { TEXT_MAX = 16384 };

static void print_values(FILE *out, const struct setting *row)
{
    if (row->type == SETTING_CHOICE) {
        for (const char *c = row->choices; *c; c++)
            *c == '|' ? fputs(", ", out) : fputc(*c, out);
    } else if (row->type == SETTING_NUMBER) {
        fprintf(out, "%ju to %ju", (uintmax_t)row->min, (uintmax_t)row->max);
    } else {
        fputs(row->type == SETTING_FLAG    ? "yes, no"
              : row->type == SETTING_BYTES ? "a size"
                                           : "text",
              out);
    }
}

static void the_page_has_every_row_and_no_other(void **state)
{
    char expected[TEXT_MAX] = "", found[TEXT_MAX] = "", line[1024];
    FILE *out = fmemopen(expected, sizeof expected, "w");
    FILE *page = fopen(TEST_ROOT "/docs/settings.md", "r");

    (void)state;
    assert_non_null(page);
    for (const struct setting *row = setting_table; row->name; row++) {
        fprintf(out, "| `%s` | ", row->name);
        print_values(out, row);
        fprintf(out, " | %s | %s |\n", row->fallback, row->help);
    }
    fclose(out);
    out = fmemopen(found, sizeof found, "w");
    while (fgets(line, sizeof line, page))
        if (strstr(line, "| `ADVERB_") == line)
            fputs(line, out);
    fclose(out);
    fclose(page);
    if (strcmp(found, expected) != 0)
        fputs(expected, stdout);
    assert_true(strcmp(found, expected) == 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_page_has_every_row_and_no_other)};

    return cmocka_run_group_tests(tests, NULL, NULL);
}
