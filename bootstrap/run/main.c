/* adverb-run: starts a job here, has another launcher start it, or is one of that one's ranks. */
#include "errors.h"
#include "handover.h"
#include "job.h"
#include "program.h"
#include "settings.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { STATUS_USAGE = 2 };

static int refuse(int status)
{
    fprintf(stderr, "adverb-run: %s\n", error_text());
    return status;
}

/* Once here, rather than by every rank. */
static adv_result check_settings(const struct options *options)
{
    struct settings settings;
    adv_result result = settings_read(&settings, environ);

    for (int i = 0; i < options->program_count && result == ADV_OK; i++)
        if (options->programs[i].environment.count)
            result = settings_read(&settings, options->programs[i].environment.items);
    return result;
}

static int run_as_rank(struct options *options)
{
    int size;
    int rank;

    if (!parse_int(getenv("PMI_SIZE"), 1, JOB_RANKS_MAX, &size) ||
        options_set_size(options, size) != ADV_OK ||
        !parse_int(getenv("PMI_RANK"), 0, options->size - 1, &rank)) {
        error_format("the launcher gave this process no valid PMI_RANK and PMI_SIZE");
        return refuse(1);
    }
    set_variable("PMI_APPNUM", (int)(options_program_of(options, rank) - options->programs));
    if (options->report_bindings)
        binding_report_inherited(rank);
    return refuse(program_exec(options, rank));
}

static int launch(struct options *options, char *const *arguments)
{
    struct hosts hosts;
    adv_result result = hosts_read(&hosts, options);

    if (result == ADV_OK)
        result = options_set_size(options, handover_slots(options, &hosts));
    if (result == ADV_OK)
        result = check_settings(options);
    if (result == ADV_OK && handover_is_needed(&hosts))
        result = handover(options, &hosts, arguments);
    hosts_destroy(&hosts);
    return result == ADV_OK ? job_run(options) : refuse(STATUS_USAGE);
}

static int run(struct options *options, char *const *arguments)
{
    if (options->help)
        options_print_help();
    else if (options->version)
        puts("adverb-run " ADVERB_VERSION);
    if (options->help || options->version)
        return 0;
    put_variables(&options->environment);
    return options->as_rank ? run_as_rank(options) : launch(options, arguments);
}

/* Otherwise a socket of ours would become a rank's standard stream. */
static void fill_standard_streams(void)
{
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0)
            open("/dev/null", O_RDWR);
}

int main(int argc, char **argv)
{
    char *const *arguments = argv + (argc > 0);
    struct options options;

    fill_standard_streams();
    const int status = options_parse(&options, arguments) == ADV_OK ? run(&options, arguments)
                                                                    : refuse(STATUS_USAGE);
    options_destroy(&options);
    return status;
}
