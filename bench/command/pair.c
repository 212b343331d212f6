/* Latency, bandwidth and message rate between pairs of ranks. */
#include "benchmark.h"

#include <string.h>

enum { WINDOW = 64, TAG_DATA = 0, TAG_DONE };

const char *const pair_test_names[PAIR_TESTS] = {"latency", "bandwidth", "bibandwidth", "rate"};

struct traffic_test {
    struct workload workload;
    const struct bench *bench;
    struct pairing pairing;
    enum pair_test test;
    adv_data outgoing, incoming;
    int window;
    unsigned seed;
};

static void ping_pong(struct workload *workload)
{
    const struct traffic_test *t = container_of(workload, struct traffic_test, workload);
    const struct pairing *p = &t->pairing;

    if (!p->leads)
        adv_recv(p->group, t->incoming, p->partner, TAG_DATA, NULL);
    adv_send(p->group, t->outgoing, p->partner, TAG_DATA);
    if (p->leads)
        adv_recv(p->group, t->incoming, p->partner, TAG_DATA, NULL);
}

/* As in OSU's tests, a window's messages all use one buffer. */
static void stream(struct workload *workload)
{
    const struct traffic_test *t = container_of(workload, struct traffic_test, workload);
    const struct pairing *p = &t->pairing;
    const bool both = t->test == BIBANDWIDTH;
    adv_request *requests[2 * WINDOW];
    size_t count = 0;

    for (int i = 0; i < t->window && (both || !p->leads); i++)
        adv_irecv(p->group, t->incoming, p->partner, TAG_DATA, &requests[count++]);
    for (int i = 0; i < t->window && (both || p->leads); i++)
        adv_isend(p->group, t->outgoing, p->partner, TAG_DATA, &requests[count++]);
    adv_wait_all(requests, count, NULL);
    if (p->leads)
        adv_recv(p->group, adv_bytes(NULL, 0), p->partner, TAG_DONE, NULL);
    else
        adv_send(p->group, adv_bytes(NULL, 0), p->partner, TAG_DONE);
}

static uint8_t payload(const struct traffic_test *t, int sender, size_t index)
{
    return (uint8_t)(((unsigned)index + t->seed + 977 * (unsigned)sender) * 2654435761U >> 24);
}

static void checked_step(struct workload *workload)
{
    struct traffic_test *t = container_of(workload, struct traffic_test, workload);
    const bool receives = !t->pairing.leads || t->test == LATENCY || t->test == BIBANDWIDTH;
    const int rank = adv_rank(t->pairing.group);
    uint8_t *outgoing = t->outgoing.base;
    uint8_t *incoming = t->incoming.base;

    t->seed += 1000003;
    for (size_t i = 0; i < t->outgoing.count; i++) {
        outgoing[i] = payload(t, rank, i);
        incoming[i] = (uint8_t)~payload(t, t->pairing.partner, i);
    }
    workload->step(workload);
    for (size_t i = 0; receives && i < t->incoming.count; i++)
        if (incoming[i] != payload(t, t->pairing.partner, i))
            wrong_payload(t->bench, pair_test_names[t->test], t->incoming.count, i);
}

double time_pairs(const struct bench *bench, struct pairing pairing, enum pair_test test,
                  size_t bytes, bool check)
{
    /* A window of 4 MiB fills any link, and keeps a slow one from taking minutes. */
    const size_t window = min_size(WINDOW, max_size(4 * MIB / max_size(bytes, 1), 2));
    struct traffic_test t = {
        .workload = {test == LATENCY ? ping_pong : stream, check ? checked_step : NULL},
        .bench = bench,
        .pairing = pairing,
        .test = test,
        .outgoing = adv_bytes(buffer_get(bench, bytes), bytes),
        .incoming = adv_bytes(buffer_get(bench, bytes), bytes),
        .window = (int)window};
    const double seconds = seconds_per_step(pairing.group, bench->options->seconds, &t.workload);

    buffer_put(bench, t.outgoing.base);
    buffer_put(bench, t.incoming.base);
    return seconds / (test == LATENCY ? 2 : t.window);
}

struct pairing pair_up(const struct bench *bench, int partner, bool apart)
{
    struct pairing pairing = {.leads = bench->rank < partner};
    const int leader = pairing.leads ? bench->rank : partner;

    /* Sorted by leader, partners are neighbours. */
    adv_group_split(bench->world, partner < 0 ? -1 : apart ? leader : 0, leader, &pairing.group);
    pairing.partner = adv_rank(pairing.group) ^ 1;
    return pairing;
}

static int partner_for(const struct bench *bench, enum pair_test test)
{
    const int half = bench->size / 2;
    const int last = bench->size - 1;

    if (test == RATE)
        return bench->rank < half       ? bench->rank + half
               : bench->rank < 2 * half ? bench->rank - half
                                        : -1;
    return bench->rank == 0 ? last : bench->rank == last ? 0 : -1;
}

adv_result run_pair_test(const struct bench *bench, enum pair_test test)
{
    static const struct column times[] = {{"bytes", 10, 0}, {"latency_us", 12, 3}, {0}};
    static const struct column rates[] = {
        {"bytes", 10, 0}, {"mb_per_s", 12, 2}, {"messages_per_s", 14, 0}, {0}};
    const struct options *options = bench->options;
    const struct list_of_numbers sizes = options_sizes(options, test == RATE ? "1:4k" : "1:4M");
    const int streams = test == RATE ? bench->size / 2 : test == BIBANDWIDTH ? 2 : 1;
    struct pairing pairing = pair_up(bench, partner_for(bench, test), false);

    if (!pairing.group)
        return ADV_OK;

    struct table table = table_open(pair_test_names[test], test == LATENCY ? times : rates,
                                    options->json, bench->rank);
    table_note(&table, "transport", text_cell(adv_transport(pairing.group, pairing.partner)));
    table_note(&table, "ranks", number_cell(adv_size(pairing.group)));
    table_note(&table, "buffers", text_cell(options->alloc ? "adv_alloc" : "malloc"));
    table_note(&table, "payloads", text_cell(options->check ? "checked" : "not checked"));
    for (const size_t *size = sizes.values; size < sizes.values + sizes.count; size++) {
        const double bytes = (double)*size;
        const double seconds = time_pairs(bench, pairing, test, *size, options->check);
        const double figure = test == LATENCY ? seconds * 1e6 : streams * bytes / seconds / 1e6;
        table_row(&table, (struct cell[]){number_cell(bytes), number_cell(figure),
                                          number_cell(streams / seconds)});
    }
    table_close(&table);
    return adv_group_free(&pairing.group);
}
