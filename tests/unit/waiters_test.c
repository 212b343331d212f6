#include "unit.h"
#include "waiters.h"

#include <stdio.h>
#include <string.h>

static struct waiters waiters;

static void assert_report(int size, void (*describe)(int rank, char *text), const char *expected)
{
    char text[ACTIVITY_TEXT_MAX];
    char report[8192];

    waiters = (struct waiters){.size = size};
    for (int rank = 0; rank < size; rank++) {
        describe(rank, text);
        waiters_add(&waiters, rank, rank + 1, text);
    }
    waiters_format(&waiters, report, sizeof report);
    if (!strstr(report, expected))
        fail_msg("'%s' lacks '%s'", report, expected);
}

static void ring(int rank, char *text)
{
    sprintf(text, "Recv for rank %d, tag 1", (rank + 99999) % 100000);
}

static void star(int rank, char *text)
{
    sprintf(text, "%s", rank ? "Send to rank 0, tag %s" : "Barrier");
}

static void pairs(int rank, char *text)
{
    sprintf(text, "Recv for rank %d", rank ^ 1);
}

static void all_different(int rank, char *text)
{
    sprintf(text, "Recv for any rank, tag %d", rank);
}

static void alike_ranks_share_a_line(void **state)
{
    (void)state;
    assert_report(100000, ring, "\n  ranks 0-99999: Recv for rank (self-1) mod 100000, tag 1");
    assert_report(50, star, "\n  rank 0: Barrier\n  ranks 1-49: Send to rank 0, tag %s");
}

static void a_report_stays_short(void **state)
{
    (void)state;
    assert_report(100, pairs, "\n  ranks 1,3,5,7,9,11 and 44 more: Recv for rank (self-1) mod 100");
    assert_report(1000, all_different, "tag 15\n  and 984 more ranks");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(alike_ranks_share_a_line),
        cmocka_unit_test(a_report_stays_short),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
