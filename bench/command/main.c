/* adverb-bench: measures Adverb through its native API. */
#include "benchmark.h"
#include "catalog.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static bool is_test(const struct options *options, const char *name)
{
    return strcasecmp(options->test, name) == 0;
}

static adv_result run_test(const struct bench *bench)
{
    const struct options *options = bench->options;
    const int kind = collective_find(options->test);
    int pair_test = PAIR_TESTS - 1;

    while (pair_test >= 0 && !is_test(options, pair_test_names[pair_test]))
        pair_test--;
    if (*options->command)
        return error_set(ADV_ERR_ARGUMENT, "'%s' is one word too many; run one test at a time",
                         *options->command);
    if (is_test(options, "collectives") || (kind >= 0 && kind <= COLLECTIVE_EXSCAN))
        return run_collectives(bench, kind);
    if (pair_test < 0 && !is_test(options, "tune") && !is_test(options, "fabric"))
        return error_set(ADV_ERR_ARGUMENT, "'%s' is not a test; --help lists them", options->test);
    if (bench->size < 2)
        return error_set(ADV_ERR_ARGUMENT, "this needs two ranks: adverb-run -n 2 adverb-bench %s",
                         options->test);
    if (pair_test >= 0)
        return run_pair_test(bench, (enum pair_test)pair_test);
    return is_test(options, "tune") ? run_tune(bench) : run_fabric(bench);
}

static int exit_status(adv_result result)
{
    if (result == ADV_OK && (fflush(stdout) != 0 || ferror(stdout)))
        result = error_system("write the results");
    if (result == ADV_OK)
        return EXIT_SUCCESS;
    fprintf(stderr, "adverb-bench: %s\n", error_text());
    return result == ADV_ERR_ARGUMENT ? 2 : EXIT_FAILURE;
}

int main(int argc, char **argv)
{
    struct options options;
    struct bench bench = {.options = &options};
    adv_result result = options_read(&options, argc, argv);

    if (options.reply) {
        fputs(options.reply, stdout);
        return exit_status(ADV_OK);
    }
    if (options.test && is_test(&options, "scaling"))
        return exit_status(result == ADV_OK ? run_scaling(&options) : result);

    /* Even a bad command line joins the job, so that only one rank complains. */
    adv_init(NULL, &bench.context);
    bench.world = adv_world(bench.context);
    bench.rank = adv_rank(bench.world);
    bench.size = adv_size(bench.world);
    if (result == ADV_OK)
        result = run_test(&bench);

    const int status = bench.rank == 0 ? exit_status(result) : EXIT_SUCCESS;
    adv_finalize(bench.context);
    return status;
}
