/* Times the collectives on doubles, beside the model's prediction. The root moves with
 * each call. */
#include "benchmark.h"
#include "cost_forecast.h"

#include <stdlib.h>
#include <unistd.h>

_Static_assert((int)ADV_EXSCAN == COLLECTIVE_EXSCAN, "the public kinds are in the same order");

/* Default sizes stop where a rank's buffer of all blocks would be larger. */
enum { DEFAULT_BUFFER_MAX = 64 * MIB };

struct collective_test {
    struct workload workload;
    const struct bench *bench;
    enum collective_kind kind;
    adv_collective call;
    size_t count; /* Doubles in a block. */
    double *input, *output;
    adv_data *each; /* Every block of the input, and then of the output. */
    size_t *counts;
    unsigned seed;
};

static void call_blocking(adv_group *g, const adv_collective *c)
{
    switch (c->kind) {
    case ADV_BARRIER:
        adv_barrier(g);
        break;
    case ADV_BCAST:
        adv_bcast(g, c->recv, c->root);
        break;
    case ADV_GATHER:
        adv_gather(g, c->send, c->recv, c->root);
        break;
    case ADV_GATHERV:
        adv_gatherv(g, c->send, c->recv_each, c->root);
        break;
    case ADV_SCATTER:
        adv_scatter(g, c->send, c->recv, c->root);
        break;
    case ADV_SCATTERV:
        adv_scatterv(g, c->send_each, c->recv, c->root);
        break;
    case ADV_ALLGATHER:
        adv_allgather(g, c->send, c->recv);
        break;
    case ADV_ALLGATHERV:
        adv_allgatherv(g, c->send, c->recv_each);
        break;
    case ADV_ALLTOALL:
        adv_alltoall(g, c->send, c->recv);
        break;
    case ADV_ALLTOALLV:
        adv_alltoallv(g, c->send_each, c->recv_each);
        break;
    case ADV_REDUCE:
        adv_reduce(g, c->send, c->recv, c->op, c->root);
        break;
    case ADV_ALLREDUCE:
        adv_allreduce(g, c->send, c->recv, c->op);
        break;
    case ADV_REDUCE_SCATTER:
        adv_reduce_scatter(g, c->send, c->recv, c->op);
        break;
    case ADV_REDUCE_SCATTERV:
        adv_reduce_scatterv(g, c->send, c->recv, c->counts, c->op);
        break;
    case ADV_SCAN:
        adv_scan(g, c->send, c->recv, c->op);
        break;
    case ADV_EXSCAN:
        adv_exscan(g, c->send, c->recv, c->op);
        break;
    }
}

static void step(struct workload *workload)
{
    struct collective_test *t = container_of(workload, struct collective_test, workload);
    const struct bench *bench = t->bench;
    adv_request *request;

    t->call.root = t->call.root + 1 < bench->size ? t->call.root + 1 : 0;
    if (t->kind == COLLECTIVE_BCAST)
        t->call.recv.base = t->call.root == bench->rank ? t->input : t->output;
    if (bench->options->nonblocking) {
        adv_collective_start(bench->world, &t->call, &request);
        adv_wait(&request, NULL);
    } else {
        call_blocking(bench->world, &t->call);
    }
}

static size_t input_blocks(enum collective_kind kind, int ranks)
{
    const bool all =
        kind_has(kind, INPUT_FOR_ALL | INPUT_BY_BLOCK) || kind == COLLECTIVE_REDUCE_SCATTERV;

    return all ? (size_t)ranks : 1;
}

static size_t output_blocks(enum collective_kind kind, int ranks)
{
    return kind_has(kind, OUTPUT_FOR_ALL | OUTPUT_BY_BLOCK) ? (size_t)ranks : 1;
}

/* Whole numbers, so that sums are exact in any order. */
static double payload(const struct collective_test *t, int rank, size_t index)
{
    return (double)(((unsigned)index + t->seed + 7919 * (unsigned)rank) * 2654435761U >> 12);
}

static double expected_at(const struct collective_test *t, size_t index)
{
    const int rank = t->bench->rank;
    const size_t own_block = input_blocks(t->kind, t->bench->size) > 1 ? (size_t)rank : 0;
    const size_t source_index = own_block * t->count + index % t->count;
    const int summed = t->kind == COLLECTIVE_SCAN     ? rank + 1
                       : t->kind == COLLECTIVE_EXSCAN ? rank
                                                      : t->bench->size;
    double sum = 0;

    if (!kind_has(t->kind, HAS_OP))
        return payload(t, kind_has(t->kind, FROM_ROOT) ? t->call.root : (int)(index / t->count),
                       source_index);
    for (int source = 0; source < summed; source++)
        sum += payload(t, source, source_index);
    return sum;
}

static void checked_step(struct workload *workload)
{
    struct collective_test *t = container_of(workload, struct collective_test, workload);
    const struct bench *bench = t->bench;
    const size_t outputs = output_blocks(t->kind, bench->size) * t->count;

    t->seed += 1000003;
    for (size_t i = 0; i < input_blocks(t->kind, bench->size) * t->count; i++)
        t->input[i] = payload(t, bench->rank, i);
    for (size_t i = 0; i < outputs; i++)
        t->output[i] = -1;
    step(workload);

    const bool is_root = bench->rank == t->call.root;
    if (!kind_writes_output(t->kind, is_root) || (t->kind == COLLECTIVE_BCAST && is_root) ||
        (t->kind == COLLECTIVE_EXSCAN && bench->rank == 0))
        return;
    for (size_t i = 0; i < outputs; i++)
        if (t->output[i] != expected_at(t, i))
            wrong_payload(bench, collective_name(t->kind), t->count * sizeof(double),
                          i * sizeof(double));
}

static double time_collective(const struct bench *bench, enum collective_kind kind, size_t count)
{
    const size_t ranks = (size_t)bench->size;
    const size_t inputs = input_blocks(kind, bench->size);
    const size_t outputs = output_blocks(kind, bench->size);
    struct collective_test t = {.workload = {step, bench->options->check ? checked_step : NULL},
                                .bench = bench,
                                .kind = kind,
                                .count = count,
                                .input = buffer_get(bench, inputs * count * sizeof(double)),
                                .output = buffer_get(bench, outputs * count * sizeof(double)),
                                .each = must_calloc(2 * ranks, sizeof(adv_data)),
                                .counts = must_calloc(ranks, sizeof(size_t))};

    for (size_t i = 0; i < ranks; i++) {
        t.each[i] = adv_array(t.input + i % inputs * count, count, ADV_DOUBLE);
        t.each[ranks + i] = adv_array(t.output + i % outputs * count, count, ADV_DOUBLE);
        t.counts[i] = count;
    }
    t.call = (adv_collective){.kind = (adv_collective_kind)kind,
                              .send = adv_array(t.input, inputs * count, ADV_DOUBLE),
                              .recv = adv_array(t.output, outputs * count, ADV_DOUBLE),
                              .send_each = t.each,
                              .recv_each = t.each + ranks,
                              .counts = t.counts,
                              .op = ADV_SUM};

    const double seconds = seconds_per_step(bench->world, bench->options->seconds, &t.workload);
    buffer_put(bench, t.input);
    buffer_put(bench, t.output);
    free(t.each);
    free(t.counts);
    return seconds;
}

static void add_row(const struct bench *bench, struct table *table, const struct model *model,
                    enum collective_kind kind, size_t bytes)
{
    const struct forecast forecast =
        forecast_call(model, kind, bytes, !bench->options->nonblocking);
    const double seconds = time_collective(bench, kind, bytes / sizeof(double));

    table_row(table, (struct cell[]){text_cell(collective_name(kind)), number_cell((double)bytes),
                                     number_cell(seconds * 1e6), number_cell(forecast.ns / 1000),
                                     text_cell(algorithm_name(forecast.algorithm))});
}

static void add_rows(const struct bench *bench, struct table *table, const struct model *model,
                     enum collective_kind kind, const struct list_of_numbers *sizes)
{
    const size_t blocks =
        max_size(input_blocks(kind, bench->size), output_blocks(kind, bench->size));

    if (kind == COLLECTIVE_BARRIER)
        add_row(bench, table, model, kind, 0);
    for (size_t i = 0; i < sizes->count && kind != COLLECTIVE_BARRIER; i++)
        if (bench->options->sizes.count || sizes->values[i] * blocks <= DEFAULT_BUFFER_MAX)
            add_row(bench, table, model, kind, round_up(sizes->values[i], sizeof(double)));
}

static const char *transports_of(const struct bench *bench)
{
    const char *near = adv_transport(bench->world, bench->size > 1);

    for (int rank = 2; rank < bench->size; rank++)
        if (*adv_transport(bench->world, rank) != *near)
            return "shm and verbs";
    return near;
}

adv_result run_collectives(const struct bench *bench, int kind)
{
    static const struct column columns[] = {{"collective", -15, 0}, {"bytes", 9, 0},
                                            {"measured_us", 11, 2}, {"predicted_us", 12, 2},
                                            {"algorithm", -17, 0},  {0}};
    const struct options *options = bench->options;
    const struct list_of_numbers sizes = options_sizes(options, kind < 0 ? "8,4k,1M" : "8:1M");
    const struct machine machine = survey_machine(bench);
    struct tuning tuning;
    struct settings settings;

    /* adv_init() has accepted both. */
    settings_read(&settings, environ);
    tuning_load(&tuning, &settings);

    struct table table = table_open(kind < 0 ? "collectives" : collective_name((unsigned)kind),
                                    columns, options->json, bench->rank);
    table_note(&table, "transport", text_cell(transports_of(bench)));
    table_note(&table, "ranks", number_cell(bench->size));
    table_note(&table, "payloads", text_cell(options->check ? "checked" : "not checked"));
    for (enum collective_kind each = 0; each <= COLLECTIVE_EXSCAN; each++) {
        const struct model model = model_of_call(each, true, &machine.shape, &tuning);
        if (kind < 0 || (int)each == kind)
            add_rows(bench, &table, &model, each, &sizes);
    }
    table_close(&table);
    free(machine.places);
    return ADV_OK;
}
