/* Runs a command at several rank counts, and reads each rank's times from ADVERB_STATS. */
#include "benchmark.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <math.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

struct rank_times {
    double total, waiting;
};

struct outcome {
    double seconds;   /* Of the slowest rank, from init to finalize. */
    double waiting;   /* The share of all ranks' time. */
    double imbalance; /* How much longer than the mean the busiest rank worked. */
};

/* Takes a line such as "adverb: rank 3: time.total_ns 1234". False if it is the program's own. */
static bool take_counter(const char *line, struct rank_times *times, size_t ranks)
{
    static const char prefix[] = "adverb: rank ";
    const char *start = strstr(line, prefix);
    char *name;
    char *end;

    if (!start)
        return false;

    const size_t rank = strtoul(start + sizeof prefix - 1, &name, 10);
    const char *blank = strncmp(name, ": ", 2) == 0 ? strchr(name + 2, ' ') : NULL;
    if (!blank || rank >= ranks)
        return false;

    const double seconds = (double)strtoull(blank, &end, 10) / 1e9;
    if (end == blank || *end != '\n')
        return false;
    if (strncmp(name, ": time.total_ns ", (size_t)(blank - name) + 1) == 0)
        times[rank].total = seconds;
    if (strncmp(name, ": time.waiting_ns ", (size_t)(blank - name) + 1) == 0)
        times[rank].waiting = seconds;
    fwrite(line, 1, (size_t)(start - line), stderr);
    return true;
}

static void read_counters(FILE *errors, struct rank_times *times, size_t ranks)
{
    char *line = NULL;
    size_t capacity = 0;

    for (ssize_t length; (length = getline(&line, &capacity, errors)) > 0;)
        if (!take_counter(line, times, ranks))
            fwrite(line, 1, (size_t)length, stderr);
    free(line);
}

/* The adverb-run beside this program. The job's output joins our errors, to keep the
 * table clean. */
static adv_result start_job(char **command, size_t ranks, int errors, pid_t *job)
{
    static char flag[] = "-n";
    char self[PATH_MAX] = "";
    char launcher[PATH_MAX + 16];
    char count[24];
    size_t words = 0;
    posix_spawn_file_actions_t actions;

    if (readlink("/proc/self/exe", self, sizeof self - 1) < 0)
        return error_system("find adverb-run");
    snprintf(launcher, sizeof launcher, "%.*s/adverb-run", (int)(strrchr(self, '/') - self), self);
    snprintf(count, sizeof count, "%zu", ranks);
    while (command[words])
        words++;

    char **arguments = must_calloc(words + 4, sizeof *arguments);
    memcpy(arguments, (char *[]){launcher, flag, count}, 3 * sizeof *arguments);
    memcpy(arguments + 3, command, words * sizeof *arguments);
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, errors, STDERR_FILENO);

    const int cause = posix_spawn(job, launcher, &actions, NULL, arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    free(arguments);
    return cause ? error_set(ADV_ERR_SYSTEM, "cannot start %s: %s", launcher, strerror(cause))
                 : ADV_OK;
}

static adv_result run_job(char **command, struct rank_times *times, size_t ranks)
{
    int ends[2];
    int status;
    pid_t job;

    if (pipe2(ends, O_CLOEXEC) != 0)
        return error_system("make a pipe");

    FILE *errors = fdopen(ends[0], "r");
    const adv_result result =
        errors ? start_job(command, ranks, ends[1], &job) : error_system("read a pipe");
    close(ends[1]);
    if (!errors)
        return result;
    read_counters(errors, times, ranks);
    fclose(errors);
    if (result == ADV_OK && (waitpid(job, &status, 0) < 0 || status != 0))
        return error_set(ADV_ERR_STATE, "'%s' failed at %zu ranks", *command, ranks);
    return result;
}

static adv_result measure(char **command, size_t ranks, struct outcome *outcome)
{
    struct rank_times *times = must_calloc(ranks, sizeof *times);
    struct rank_times sum = {0};
    double busiest = 0;
    adv_result result = run_job(command, times, ranks);

    *outcome = (struct outcome){0};
    for (size_t rank = 0; rank < ranks && result == ADV_OK; rank++) {
        if (times[rank].total <= 0)
            result =
                error_set(ADV_ERR_STATE,
                          "rank %zu of '%s' printed no times; it must run on Adverb, finalize, "
                          "and leave its standard error alone",
                          rank, *command);
        outcome->seconds = fmax(outcome->seconds, times[rank].total);
        busiest = fmax(busiest, times[rank].total - times[rank].waiting);
        sum.total += times[rank].total;
        sum.waiting += times[rank].waiting;
    }
    free(times);
    outcome->waiting = sum.waiting / sum.total;
    outcome->imbalance = busiest * (double)ranks / (sum.total - sum.waiting) - 1;
    return result;
}

static int compare_outcomes(const void *left, const void *right)
{
    const struct outcome *a = left;
    const struct outcome *b = right;

    return (a->seconds > b->seconds) - (a->seconds < b->seconds);
}

static adv_result measure_median(const struct options *options, size_t ranks,
                                 struct outcome *median)
{
    struct outcome *outcomes = must_calloc(options->repeat, sizeof *outcomes);
    adv_result result = ADV_OK;

    for (unsigned i = 0; i < options->repeat && result == ADV_OK; i++)
        result = measure(options->command, ranks, &outcomes[i]);
    qsort(outcomes, options->repeat, sizeof *outcomes, compare_outcomes);
    *median = outcomes[(options->repeat - 1) / 2];
    free(outcomes);
    return result;
}

/* Amdahl's law, time ~ f + (1 - f) / ranks, solved for f from two runs. */
static double serial_fraction(double base_ranks, double ranks, double speedup)
{
    const double lost = speedup / ranks - 1 / base_ranks;

    return ranks == base_ranks ? NAN : lost / (lost + 1 - speedup);
}

adv_result run_scaling(const struct options *options)
{
    static const struct column columns[] = {
        {"ranks", 7, 0},   {"seconds", 10, 3},  {"speedup", 8, 2},          {"efficiency", 10, 2},
        {"waiting", 8, 2}, {"imbalance", 9, 2}, {"serial_fraction", 15, 3}, {0}};
    const struct list_of_numbers *counts = &options->ranks;
    struct outcome outcomes[LIST_MAX];
    adv_result result = ADV_OK;
    size_t done = 0;

    if (!counts->count || !*options->command)
        return error_set(ADV_ERR_ARGUMENT, "give the rank counts and a command, as in "
                                           "'adverb-bench scaling --ranks 1,2,4 -- ./app'");
    if (setenv("ADVERB_STATS", "yes", 1) != 0)
        return error_system("set ADVERB_STATS");
    while (done < counts->count && result == ADV_OK) {
        result = measure_median(options, counts->values[done], &outcomes[done]);
        done += result == ADV_OK;
    }

    /* What was measured before a failure is still printed. */
    struct table table = table_open("scaling", columns, options->json, !done);
    table_note(&table, "command", text_cell(*options->command));
    for (size_t i = 0; i < done; i++) {
        const double base = (double)counts->values[0];
        const double ranks = (double)counts->values[i];
        const double speedup = outcomes[0].seconds / outcomes[i].seconds;
        table_row(&table, (struct cell[]){number_cell(ranks), number_cell(outcomes[i].seconds),
                                          number_cell(speedup), number_cell(speedup * base / ranks),
                                          number_cell(outcomes[i].waiting),
                                          number_cell(outcomes[i].imbalance),
                                          number_cell(serial_fraction(base, ranks, speedup))});
    }
    table_close(&table);
    return result;
}
