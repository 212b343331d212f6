/* Explains the choice of a collective's algorithm, on this host or an imagined machine. */
#include "cost_forecast.h"
#include "directory.h"
#include "errors.h"
#include "info.h"
#include "segment.h"

#include <getopt.h>

/* The options; those up to CORES take a number. */
enum {
    BYTES,
    RANKS,
    PER_HOST,
    PER_SWITCH,
    PER_NUMA,
    PER_CACHE,
    CORES,
    CYCLIC,
    NONCOMMUTATIVE,
    NONBLOCKING,
    OPTIONS
};

static const struct option options[OPTIONS + 1] = {
    {"bytes", required_argument, NULL, BYTES},
    {"ranks", required_argument, NULL, RANKS},
    {"per-host", required_argument, NULL, PER_HOST},
    {"per-switch", required_argument, NULL, PER_SWITCH},
    {"per-numa", required_argument, NULL, PER_NUMA},
    {"per-cache", required_argument, NULL, PER_CACHE},
    {"cores", required_argument, NULL, CORES},
    {"cyclic", no_argument, NULL, CYCLIC},
    {"noncommutative", no_argument, NULL, NONCOMMUTATIVE},
    {"nonblocking", no_argument, NULL, NONBLOCKING},
};

struct question {
    enum collective_kind kind;
    uint64_t value[OPTIONS]; /* 0 if not given. */
};

static adv_result read_number(int option, const char *text, uint64_t *value)
{
    const uint64_t least = option != BYTES;
    const uint64_t most = option == BYTES ? UINT64_C(1) << 40 : JOB_RANKS_MAX;

    if (parse_bytes(text, value) && *value >= least && *value <= most)
        return ADV_OK;
    return error_set(ADV_ERR_ARGUMENT, "--%s is '%s'; use a number from %ju to %ju",
                     options[option].name, text, (uintmax_t)least, (uintmax_t)most);
}

static adv_result read_question(struct question *question, int argc, char **argv)
{
    *question = (struct question){.value[BYTES] = sizeof(double)};
    for (int option; (option = getopt_long(argc, argv, ":", options, NULL)) != -1;) {
        if (option >= OPTIONS)
            return error_set(ADV_ERR_ARGUMENT, "'%s' %s; try --help", argv[optind - 1],
                             option == ':' ? "needs a value" : "is not an option");
        question->value[option] = 1;
        if (option <= CORES && read_number(option, optarg, &question->value[option]) != ADV_OK)
            return ADV_ERR_ARGUMENT;
    }
    if (optind != argc - 1)
        return error_set(ADV_ERR_ARGUMENT, "name one collective, as in '%s allreduce'", argv[0]);

    const int kind = collective_find(argv[optind]);
    question->kind = (enum collective_kind)kind;
    if (kind == COLLECTIVE_BARRIER)
        question->value[BYTES] = 0;
    return kind < 0 ? ADV_ERR_ARGUMENT : ADV_OK;
}

static struct model model_of(const struct question *question, int ranks,
                             const struct tuning *tuning)
{
    const uint64_t *value = question->value;
    const int ranks_in[LEVELS] = {(int)min_size(value[PER_SWITCH] * value[PER_HOST], (size_t)ranks),
                                  (int)value[PER_HOST], (int)value[PER_NUMA],
                                  (int)value[PER_CACHE]};
    struct shape shape = shape_imagine(ranks, ranks_in, (int)value[CORES]);

    if (value[CYCLIC] && shape.host_ranks > 1 && shape.host_ranks < ranks)
        shape.in_order = false;
    return model_of_call(question->kind, !value[NONCOMMUTATIVE], &shape, tuning);
}

/* Fills in what was not given. Like the library, it ignores levels for a pair or a crowd. */
static adv_result assume_this_host(uint64_t value[OPTIONS])
{
    const struct host_size host = measure_host();

    if (value[RANKS] > HOST_RANKS_MAX)
        return error_set(ADV_ERR_ARGUMENT, "a host holds at most %d ranks; add --per-host",
                         HOST_RANKS_MAX);
    if (!value[CORES])
        value[CORES] = (uint64_t)host.cores;
    if (!value[RANKS])
        value[RANKS] = value[CORES];
    if (value[RANKS] > 2 && value[RANKS] <= value[CORES] && !value[PER_NUMA] && !value[PER_CACHE]) {
        value[PER_NUMA] = (uint64_t)host.per_numa;
        value[PER_CACHE] = (uint64_t)host.per_cache;
    }
    return ADV_OK;
}

static void print_machine(const struct model *model)
{
    static const char *const children[DISTANCES] = {"switches", "hosts", "NUMA nodes", "caches",
                                                    "ranks"};
    const struct shape *shape = &model->shape;

    printf("%d ranks%s, %d to a host on %d cores\n", shape->ranks,
           shape->in_order ? "" : " not in host order", shape->host_ranks, shape->cores);
    for (const struct tier *tier = shape->tier; tier < shape->tier + shape->tiers; tier++) {
        const struct link_tuning *link = &model->tuning->link[tier->distance];
        printf("  %7d %-10s  %s: latency %u ns, gap %u ns, %u MB/s\n", tier->fan_out,
               children[tier->distance], distance_name(tier->distance), link->latency_ns,
               link->gap_ns, link->bandwidth_mb_s);
    }
}

static const char *why_chosen(const struct model *model, enum collective_kind kind,
                              enum algorithm chosen)
{
    if (model->tuning->forced[kind] == chosen)
        return "chosen: ADVERB_ALGORITHM forces it";
    if (chosen == ALGORITHM_SHARED)
        return "chosen: a blocking call within one host";
    return "chosen: the cheapest";
}

static void print_candidates(const struct model *model, enum collective_kind kind, size_t bytes,
                             struct forecast choice)
{
    for (enum algorithm algorithm = 0; algorithm < ALGORITHMS; algorithm++) {
        const char *name = algorithm_name(algorithm);
        if (algorithm == choice.algorithm)
            printf("%-18s %14.2f  %s\n", name, choice.ns / 1000,
                   why_chosen(model, kind, algorithm));
        else if (algorithm_can(model, kind, algorithm))
            printf("%-18s %14.2f\n", name, algorithm_cost_ns(model, kind, algorithm, bytes) / 1000);
        else if (algorithm_exists(kind, algorithm))
            printf("%-18s %14s  rejected: %s\n", name, "-",
                   model->shape.ranks == 1 ? "one rank" : "it would reorder the operands");
    }
}

adv_result explain(const struct tuning *tuning, int argc, char **argv)
{
    struct question question;
    uint64_t *value = question.value;
    adv_result result = read_question(&question, argc, argv);

    if (result == ADV_OK && !value[PER_HOST])
        result = assume_this_host(value);
    if (result != ADV_OK)
        return result;

    const struct model model =
        model_of(&question, (int)(value[RANKS] ? value[RANKS] : value[PER_HOST]), tuning);
    printf("%s of %ju bytes on ", collective_name(question.kind), (uintmax_t)value[BYTES]);
    print_machine(&model);
    printf("\n%-18s %14s\n", "algorithm", "predicted us");
    print_candidates(&model, question.kind, value[BYTES],
                     forecast_call(&model, question.kind, value[BYTES], !value[NONBLOCKING]));
    printf("%-18s %14.2f\n", "lower bound",
           lower_bound_ns(&model, question.kind, value[BYTES]) / 1000);
    return ADV_OK;
}

adv_result predict(const struct tuning *tuning, int argc, char **argv)
{
    struct question question;
    uint64_t *value = question.value;
    const adv_result result = read_question(&question, argc, argv);

    if (result != ADV_OK)
        return result;
    if (value[RANKS])
        return error_set(ADV_ERR_ARGUMENT,
                         "predict varies the ranks itself; use explain for one count");
    if (!value[PER_HOST])
        value[PER_HOST] = 128;
    printf("# %s of %ju bytes, %ju ranks to a host: a prediction, not a measurement\n",
           collective_name(question.kind), (uintmax_t)value[BYTES], (uintmax_t)value[PER_HOST]);
    printf("%8s  %-18s %14s %14s %7s\n", "ranks", "algorithm", "predicted_us", "lower_bound_us",
           "ratio");
    for (int ranks = 1 << 8; ranks <= 1 << 20; ranks *= 8) {
        const struct model model = model_of(&question, ranks, tuning);
        const struct forecast choice =
            forecast_call(&model, question.kind, value[BYTES], !value[NONBLOCKING]);
        const double bound_ns = lower_bound_ns(&model, question.kind, value[BYTES]);
        printf("%8d  %-18s %14.1f %14.1f %7.2f\n", ranks, algorithm_name(choice.algorithm),
               choice.ns / 1000, bound_ns / 1000, choice.ns / bound_ns);
    }
    return ADV_OK;
}
