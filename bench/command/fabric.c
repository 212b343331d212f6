/* Checks a cluster's network: every host meets every other, as in a round-robin tournament. */
#include "benchmark.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { NAME_MAX_BYTES = 80, LISTED_MAX = 32 };

struct link_figures {
    double latency_us, mb_per_s;
};

struct tournament {
    int count;
    int *ranks;                    /* The rank that stands for each host. */
    char (*names)[NAME_MAX_BYTES]; /* These two are complete at rank 0 only. */
    struct link_figures *figures;  /* For hosts a < b, at a * count + b. */
};

/* Over the rounds 0 to count - 1 each meets every other once, and sits out at most one round. */
static int opponent_in(int round, int me, int count)
{
    return (round + count - me) % count;
}

static void play(const struct bench *bench, const struct tournament *t, int me,
                 struct link_figures *own)
{
    const size_t bytes = options_sizes(bench->options, "1M").values[0];

    for (int round = 0; round < t->count; round++) {
        const int other = me < 0 ? me : opponent_in(round, me, t->count);
        struct pairing pairing = pair_up(bench, other == me ? -1 : t->ranks[other], true);

        if (!pairing.group)
            continue;
        own[other].latency_us = 1e6 * time_pairs(bench, pairing, LATENCY, 8, true);
        own[other].mb_per_s =
            (double)bytes / time_pairs(bench, pairing, BIBANDWIDTH, bytes, true) / 1e6;
        adv_group_free(&pairing.group);
    }
}

static void collect(const struct bench *bench, struct tournament *t, int me,
                    const struct link_figures *own)
{
    const size_t count = (size_t)t->count;
    const size_t rows = bench->rank == 0 ? count : 0;
    char host[NAME_MAX_BYTES - 12] = "";
    char name[NAME_MAX_BYTES] = "";
    adv_group *players;

    adv_group_split(bench->world, me < 0 ? -1 : 0, me, &players);
    t->names = must_calloc(rows, sizeof *t->names);
    t->figures = must_calloc(rows * count, sizeof *t->figures);
    if (!players)
        return;
    gethostname(host, sizeof host - 1);
    if (bench->options->every_rank)
        snprintf(name, sizeof name, "%s/%d", host, bench->rank);
    else
        snprintf(name, sizeof name, "%s", host);
    adv_gather(players, adv_bytes(name, sizeof name), adv_bytes(t->names, rows * sizeof name), 0);
    adv_gather(players, adv_bytes(own, count * sizeof *own),
               adv_bytes(t->figures, rows * count * sizeof *own), 0);
    adv_group_free(&players);
}

/* Of two middle values the better counts, so that the worse can be flagged. */
static struct link_figures typical_link(const struct tournament *t)
{
    const size_t pairs = (size_t)t->count * (size_t)(t->count - 1) / 2;
    double *latencies = must_calloc(2 * pairs, sizeof(double));
    double *paces = latencies + pairs;
    size_t used = 0;

    for (int a = 0; a < t->count; a++)
        for (int b = a + 1; b < t->count; b++, used++) {
            const struct link_figures *link = &t->figures[(size_t)a * (size_t)t->count + (size_t)b];
            latencies[used] = link->latency_us;
            paces[used] = -link->mb_per_s;
        }

    const struct link_figures typical = {median_of(latencies, pairs), -median_of(paces, pairs)};
    free(latencies);
    return typical;
}

static const char *flaw_of(struct link_figures link, struct link_figures typical, double factor)
{
    const bool late = link.latency_us > factor * typical.latency_us;
    const bool narrow = factor * link.mb_per_s < typical.mb_per_s;

    return late && narrow ? "both" : late ? "latency" : narrow ? "bandwidth" : NULL;
}

static adv_result report(const struct bench *bench, const struct tournament *t)
{
    static const struct column columns[] = {{"first", -20, 0},     {"second", -20, 0},
                                            {"latency_us", 10, 2}, {"mb_per_s", 10, 1},
                                            {"outlier", -9, 0},    {0}};
    const struct options *options = bench->options;
    const struct link_figures typical = typical_link(t);
    const bool lists_all = options->json || t->count <= LISTED_MAX;
    struct table table = table_open("fabric", columns, options->json, false);
    size_t *flaws = must_calloc((size_t)t->count, sizeof *flaws);
    size_t outliers = 0;
    int worst = 0;

    table_note(&table, "transport", text_cell(adv_transport(bench->world, t->ranks[t->count - 1])));
    table_note(&table, "listed", text_cell(lists_all ? "all pairs" : "outliers only"));
    table_note(&table, "median_latency_us", number_cell(typical.latency_us));
    table_note(&table, "median_mb_per_s", number_cell(typical.mb_per_s));
    for (int a = 0; a < t->count; a++)
        for (int b = a + 1; b < t->count; b++) {
            const struct link_figures link = t->figures[(size_t)a * (size_t)t->count + (size_t)b];
            const char *flaw = flaw_of(link, typical, 1 + options->tolerance / 100.0);
            if (flaw || lists_all)
                table_row(&table,
                          (struct cell[]){text_cell(t->names[a]), text_cell(t->names[b]),
                                          number_cell(link.latency_us), number_cell(link.mb_per_s),
                                          text_cell(flaw ? flaw : "no")});
            outliers += flaw != NULL;
            flaws[a] += flaw != NULL;
            flaws[b] += flaw != NULL;
        }
    table_close(&table);
    for (int a = 0; a < t->count; a++)
        worst = flaws[a] > flaws[worst] ? a : worst;
    if (outliers)
        error_format("pairs over %u%% worse than the median: %zu; %s is in %zu of them",
                     options->tolerance, outliers, t->names[worst], flaws[worst]);
    free(flaws);
    return outliers ? ADV_ERR_DEVICE : ADV_OK;
}

adv_result run_fabric(const struct bench *bench)
{
    const struct machine machine = survey_machine(bench);
    struct tournament t = {.ranks = must_calloc((size_t)bench->size, sizeof(int))};
    adv_result result = ADV_OK;
    int me = -1;

    for (int rank = 0; rank < bench->size; rank++)
        if (bench->options->every_rank || machine.places[rank].id[LEVEL_HOST] == (uint32_t)rank) {
            me = rank == bench->rank ? t.count : me;
            t.ranks[t.count++] = rank;
        }
    free(machine.places);

    struct link_figures *own = must_calloc((size_t)t.count, sizeof *own);
    if (t.count < 2) {
        result =
            error_set(ADV_ERR_STATE, "fabric needs ranks on two hosts or more, or --every-rank");
    } else {
        play(bench, &t, me, own);
        collect(bench, &t, me, own);
        if (bench->rank == 0)
            result = report(bench, &t);
    }
    free(own);
    free(t.ranks);
    free(t.names);
    free(t.figures);
    return result;
}
