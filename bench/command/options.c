#include "options.h"
#include "directory.h"
#include "errors.h"
#include "settings.h"

#include <getopt.h>
#include <stdlib.h>
#include <string.h>

static const char usage[] =
    "usage: adverb-run -n N adverb-bench TEST [OPTION...]\n"
    "       adverb-bench scaling --ranks LIST [--repeat N] [--json] -- COMMAND...\n"
    "\n"
    "Tests:\n"
    "  latency       one way, between the first and the last rank\n"
    "  bandwidth     from the first rank to the last, up to 64 messages at a time\n"
    "  bibandwidth   the same in both directions at once\n"
    "  rate          messages a second, from each rank of the first half to one of the second\n"
    "  COLLECTIVE    barrier, bcast, gather, scatter, allgather, alltoall, reduce, allreduce,\n"
    "                reduce_scatter, scan, exscan or a v form, beside the model's prediction\n"
    "  collectives   all of those\n"
    "  tune          measures the costs that choose algorithms, and prints a tuning file\n"
    "  fabric        latency and bandwidth of every pair of hosts; exits with 1 on an outlier\n"
    "  scaling       runs a command at several rank counts: speed-up, efficiency, waiting,\n"
    "                imbalance and serial fraction\n"
    "\n"
    "Options:\n"
    "  --sizes LIST    bytes, such as 8,1000,64k; 8:4M doubles from one to the other\n"
    "  --time MS       for each figure (default: 50)\n"
    "  --check         check the payloads before and after each timing\n"
    "  --alloc         use buffers from adv_alloc rather than malloc\n"
    "  --json          print JSON rather than a table\n"
    "  --nonblocking   collectives: start and wait, rather than block\n"
    "  --output FILE   tune: write the file there\n"
    "  --tolerance N   fabric: flag pairs N percent worse than the median (default: 50)\n"
    "  --every-rank    fabric: pair all ranks, not one of each host\n"
    "  --ranks LIST    scaling: the rank counts, such as 1,2,4 or 1:64\n"
    "  --repeat N      scaling: take the median of N runs (default: 1)\n"
    "  --help, --version\n";

static bool read_list(struct list_of_numbers *list, const char *text, uint64_t least, uint64_t most)
{
    char *copy = strdup(text);
    bool good = copy;

    list->count = 0;
    for (char *rest = copy; rest && good;) {
        char *last_text = strsep(&rest, ",");
        const char *first_text = strsep(&last_text, ":");
        uint64_t value = 0;
        uint64_t last = 0;

        first_text += strspn(first_text, " ");
        good = parse_bytes(first_text, &value) &&
               parse_bytes(last_text ? last_text : first_text, &last) && least <= value &&
               value <= last && last <= most;
        for (; good && value <= last; value = value ? 2 * value : 1) {
            good = list->count < LIST_MAX;
            if (good)
                list->values[list->count++] = value;
        }
    }
    free(copy);
    return good;
}

struct list_of_numbers options_sizes(const struct options *options, const char *fallback)
{
    struct list_of_numbers sizes = options->sizes;

    if (!sizes.count)
        read_list(&sizes, fallback, 0, UINT32_MAX);
    return sizes;
}

static adv_result list_option(struct list_of_numbers *list, const char *name, uint64_t least,
                              uint64_t most)
{
    if (read_list(list, optarg, least, most))
        return ADV_OK;
    return error_set(ADV_ERR_ARGUMENT,
                     "--%s is '%s'; use up to %d numbers from %ju to %ju, as in 2,3,16 or 2:64",
                     name, optarg, LIST_MAX, (uintmax_t)least, (uintmax_t)most);
}

static adv_result number_option(unsigned *value, const char *name, unsigned least)
{
    enum { NUMBER_MAX = 100000 };
    uint64_t number;

    if (!parse_bytes(optarg, &number) || number < least || number > NUMBER_MAX)
        return error_set(ADV_ERR_ARGUMENT, "--%s is '%s'; use a whole number from %u to %d", name,
                         optarg, least, NUMBER_MAX);
    *value = (unsigned)number;
    return ADV_OK;
}

static adv_result apply(struct options *options, int letter, const char *typed)
{
    unsigned milliseconds = 0;
    adv_result result;

    options->json |= letter == 'j';
    options->check |= letter == 'c';
    options->alloc |= letter == 'a';
    options->nonblocking |= letter == 'n';
    options->every_rank |= letter == 'e';
    switch (letter) {
    case 's':
        return list_option(&options->sizes, "sizes", 0, UINT64_C(1) << 36);
    case 'r':
        return list_option(&options->ranks, "ranks", 1, JOB_RANKS_MAX);
    case 't':
        result = number_option(&milliseconds, "time", 1);
        options->seconds = milliseconds / 1000.0;
        return result;
    case 'T':
        return number_option(&options->tolerance, "tolerance", 0);
    case 'R':
        return number_option(&options->repeat, "repeat", 1);
    case 'h':
    case 'V':
        options->reply = letter == 'h' ? usage : "adverb-bench " ADVERB_VERSION "\n";
        return ADV_OK;
    case 'o':
        options->output = optarg;
        return ADV_OK;
    case ':':
    case '?':
        return error_set(ADV_ERR_ARGUMENT, "'%s' %s; try --help", typed,
                         letter == ':' ? "needs a value" : "is not an option");
    default:
        return ADV_OK;
    }
}

adv_result options_read(struct options *options, int argc, char **argv)
{
    static const struct option known[] = {
        {"sizes", required_argument, NULL, 's'},  {"time", required_argument, NULL, 't'},
        {"check", no_argument, NULL, 'c'},        {"alloc", no_argument, NULL, 'a'},
        {"json", no_argument, NULL, 'j'},         {"nonblocking", no_argument, NULL, 'n'},
        {"output", required_argument, NULL, 'o'}, {"tolerance", required_argument, NULL, 'T'},
        {"every-rank", no_argument, NULL, 'e'},   {"ranks", required_argument, NULL, 'r'},
        {"repeat", required_argument, NULL, 'R'}, {"help", no_argument, NULL, 'h'},
        {"version", no_argument, NULL, 'V'},      {0},
    };

    *options = (struct options){.seconds = 0.05, .tolerance = 50, .repeat = 1};

    /* The second word that is no option starts a command, whose options are its own. */
    while (optind < argc) {
        const int letter = getopt_long(argc, argv, "+:h", known, NULL);
        if (letter == -1 && (options->test || optind == argc))
            break;
        if (letter == -1)
            options->test = argv[optind++];
        else if (apply(options, letter, argv[optind - 1]) != ADV_OK)
            return ADV_ERR_ARGUMENT;
    }
    options->command = argv + optind;
    return options->test ? ADV_OK
                         : error_set(ADV_ERR_ARGUMENT, "name a test, such as latency; try --help");
}
