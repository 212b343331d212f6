#include "options.h"
#include "directory.h"
#include "errors.h"
#include "pmi_line.h"
#include "settings.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum flag_id {
    FLAG_COUNT,
    FLAG_EXPORT,
    FLAG_GLOBAL_VARIABLE,
    FLAG_VARIABLE,
    FLAG_DIRECTORY,
    FLAG_HOSTS,
    FLAG_HOST_FILE,
    FLAG_PER_HOST,
    FLAG_BIND,
    FLAG_CORES,
    FLAG_OVERSUBSCRIBE,
    FLAG_REPORT,
    FLAG_TAG,
    FLAG_NO_DROP_IN,
    FLAG_HELP,
    FLAG_VERSION,
    FLAG_IGNORED,
    FLAG_AS_RANK,
    FLAGS
};

/* Any name may be typed with one dash or two. */
static const struct flag {
    const char *names[6];
    const char *value; /* Null if it takes none. */
    const char *help;
} flags[FLAGS] = {
    [FLAG_COUNT] = {{"-n", "-np"}, "RANKS", "how many ranks run this program"},
    [FLAG_EXPORT] = {{"-x"}, "NAME[=VALUE]", "set a variable for all ranks"},
    [FLAG_GLOBAL_VARIABLE] = {{"-genv"}, "NAME VALUE", "set a variable for all ranks"},
    [FLAG_VARIABLE] = {{"-env"}, "NAME VALUE", "set a variable for this program's ranks"},
    [FLAG_DIRECTORY] = {{"-wdir", "-wd"}, "DIRECTORY", "where this program's ranks start"},
    [FLAG_HOSTS] = {{"-host", "-hosts", "-H"}, "HOST[:SLOTS],...", "the hosts to run on"},
    [FLAG_HOST_FILE] = {{"-hostfile", "-machinefile", "-f"},
                        "FILE",
                        "the hosts to run on: 'HOST', 'HOST:N' or 'HOST slots=N' on each line"},
    [FLAG_PER_HOST] = {{"-ppn", "-npernode", "-N"}, "RANKS", "how many ranks run on each host"},
    [FLAG_BIND] = {{"--bind-to"},
                   "LEVEL",
                   "none, hwthread, core, l3cache, numa or socket; by default, cores that no "
                   "other job holds"},
    [FLAG_CORES] = {{"--cores-per-rank", "--cpus-per-rank", "--cpus-per-proc"},
                    "CORES",
                    "how many cores a rank gets; by default OMP_NUM_THREADS, or 1"},
    [FLAG_OVERSUBSCRIBE] =
        {{"--oversubscribe"},
         NULL,
         "allow more ranks than Slurm granted; on one host that is always allowed"},
    [FLAG_REPORT] = {{"--report-bindings"}, NULL, "print each rank's CPUs"},
    [FLAG_TAG] = {{"--tag-output", "-prepend-rank", "-l"},
                  NULL,
                  "start each line of output with its rank"},
    [FLAG_NO_DROP_IN] = {{"--no-drop-in"}, NULL, "leave the programs' library search alone"},
    [FLAG_HELP] = {{"--help", "-h"}, NULL, "print this text"},
    [FLAG_VERSION] = {{"--version", "-V"}, NULL, "print the version"},
    [FLAG_IGNORED] = {{"--allow-run-as-root", "-genvall", "-envall"},
                      NULL,
                      "accepted, and always so"},
    [FLAG_AS_RANK] = {{AS_RANK_FLAG}, NULL, NULL},
};

void options_print_help(void)
{
    puts("usage: adverb-run [OPTION...] PROGRAM [ARGUMENT...] [: [OPTION...] PROGRAM ...]\n\n"
         "Starts a job on this host. For other hosts it hands over to srun or Hydra.\n");
    for (const struct flag *flag = flags; flag->help; flag++) {
        for (const char *const *name = flag->names; *name; name++)
            printf("%s%s", name == flag->names ? "  " : ", ", *name);
        printf("%s%s\n      %s\n", flag->value ? " " : "", flag->value ? flag->value : "",
               flag->help);
    }
    puts("\nThe exit status is that of the first failure. SIGQUIT (Ctrl-\\) prints who waits for "
         "whom.");
}

static adv_result find_flag(const char *word, enum flag_id *id)
{
    const char *nearest = NULL;
    size_t least_edits = 3;
    char name[64];

    word += strspn(word, "-");
    snprintf(name, sizeof name, "%.*s", (int)strcspn(word, "="), word);
    for (*id = 0; *id < FLAGS; (*id)++)
        for (const char *const *known = flags[*id].names; *known; known++) {
            const char *bare = *known + strspn(*known, "-");
            if (strcmp(name, bare) == 0)
                return ADV_OK;
            const size_t edits = edit_distance(name, bare);
            if (edits < least_edits && 2 * edits < strlen(name)) {
                least_edits = edits;
                nearest = *known;
            }
        }
    if (nearest)
        return error_set(ADV_ERR_ARGUMENT, "unknown option; did you mean %s?", nearest);
    return error_set(ADV_ERR_ARGUMENT, "unknown option; see --help");
}

static adv_result read_count(const char *text, int *count)
{
    if (parse_int(text, 1, JOB_RANKS_MAX, count))
        return ADV_OK;
    return error_set(ADV_ERR_ARGUMENT, "'%s' is not a number from 1 to %d", text, JOB_RANKS_MAX);
}

static adv_result read_binding(const char *text, enum bind_choice *choice)
{
    static const struct {
        const char *name;
        enum bind_choice choice;
    } levels[] = {{"none", BIND_NONE},       {"hwthread", BIND_HWTHREAD}, {"core", BIND_CORE},
                  {"l3cache", BIND_L3CACHE}, {"numa", BIND_NUMA},         {"socket", BIND_PACKAGE},
                  {"package", BIND_PACKAGE}};

    for (size_t i = 0; i < count_of(levels); i++)
        if (strcasecmp(text, levels[i].name) == 0) {
            *choice = levels[i].choice;
            return ADV_OK;
        }
    return error_set(ADV_ERR_ARGUMENT, "'%s' is not none, hwthread, core, l3cache, numa or socket",
                     text);
}

/* "NAME=value", or "NAME" with the value in the next word. */
static adv_result read_variable(const char *text, char *const **next, struct words *environment)
{
    if (!*text || *text == '=')
        return error_set(ADV_ERR_ARGUMENT, "the variable has no name");
    if (strchr(text, '='))
        words_add(environment, "%s", text);
    else if (**next)
        words_add(environment, "%s=%s", text, *(*next)++);
    else
        return error_set(ADV_ERR_ARGUMENT, "%s has no value", text);
    return ADV_OK;
}

static adv_result apply_value(struct options *options, enum flag_id id, const char *value,
                              char *const **next)
{
    struct program *program = &options->programs[options->program_count - 1];

    switch (id) {
    case FLAG_COUNT:
        return read_count(value, &program->count);
    case FLAG_EXPORT: /* The whole environment is passed on anyway. */
        return strchr(value, '=') ? read_variable(value, next, &options->environment) : ADV_OK;
    case FLAG_GLOBAL_VARIABLE:
        return read_variable(value, next, &options->environment);
    case FLAG_VARIABLE:
        return read_variable(value, next, &program->environment);
    case FLAG_PER_HOST:
        return read_count(value, &options->ranks_per_host);
    case FLAG_CORES:
        return read_count(value, &options->cores_per_rank);
    case FLAG_BIND:
        return read_binding(value, &options->bind);
    case FLAG_DIRECTORY:
        program->directory = value;
        return ADV_OK;
    case FLAG_HOST_FILE:
        options->host_file = value;
        return ADV_OK;
    default:
        words_add(&options->host_lists, "%s", value);
        return ADV_OK;
    }
}

static adv_result read_flag(struct options *options, char *const **next)
{
    const char *word = *(*next)++;
    const char *equals = strchr(word, '=');
    enum flag_id id;
    const adv_result result = find_flag(word, &id);

    if (result != ADV_OK)
        return result;
    if (flags[id].value && !equals && !**next)
        return error_set(ADV_ERR_ARGUMENT, "needs %s", flags[id].value);
    if (flags[id].value)
        return apply_value(options, id, equals ? equals + 1 : *(*next)++, next);
    if (equals)
        return error_set(ADV_ERR_ARGUMENT, "takes no value");
    options->oversubscribe |= id == FLAG_OVERSUBSCRIBE;
    options->report_bindings |= id == FLAG_REPORT;
    options->tag_output |= id == FLAG_TAG;
    options->no_drop_in |= id == FLAG_NO_DROP_IN;
    options->help |= id == FLAG_HELP;
    options->version |= id == FLAG_VERSION;
    options->as_rank |= id == FLAG_AS_RANK;
    return ADV_OK;
}

static bool is_separator(const struct options *options, const char *word)
{
    return strcmp(word, options->as_rank ? NEXT_PROGRAM_WORD : ":") == 0;
}

static adv_result read_program(struct options *options, char *const **next)
{
    options->programs = must_realloc(options->programs, (size_t)++options->program_count,
                                     sizeof *options->programs);
    struct program *program = &options->programs[options->program_count - 1];

    *program = (struct program){0};
    while (**next && ***next == '-' && strcmp(**next, "--") != 0) {
        const char *word = **next;
        if (read_flag(options, next) != ADV_OK)
            return error_set(ADV_ERR_ARGUMENT, "%s: %s", word, error_text());
    }
    if (**next && strcmp(**next, "--") == 0)
        (*next)++;
    for (; **next && !is_separator(options, **next); (*next)++)
        words_add(&program->arguments, "%s", **next);
    if (!program->arguments.count && !options->help && !options->version)
        return error_set(ADV_ERR_ARGUMENT, "no program to run; try 'adverb-run -n 4 ./program'");
    return ADV_OK;
}

adv_result options_parse(struct options *options, char *const *arguments)
{
    adv_result result;

    *options = (struct options){0};
    do
        result = read_program(options, &arguments);
    while (result == ADV_OK && *arguments++);
    return result;
}

adv_result options_set_size(struct options *options, int slots)
{
    options->size = 0;
    for (int i = 0; i < options->program_count; i++) {
        struct program *program = &options->programs[i];
        if (!program->count)
            program->count = options->program_count == 1 ? slots : 1;
        options->size += program->count;
        if (options->size > JOB_RANKS_MAX)
            return error_set(ADV_ERR_ARGUMENT, "a job has at most %d ranks", JOB_RANKS_MAX);
    }
    return ADV_OK;
}

const struct program *options_program_of(const struct options *options, int rank)
{
    const struct program *program = options->programs;

    for (; rank >= program->count; program++)
        rank -= program->count;
    return program;
}

void options_destroy(struct options *options)
{
    for (int i = 0; i < options->program_count; i++) {
        words_destroy(&options->programs[i].environment);
        words_destroy(&options->programs[i].arguments);
    }
    free(options->programs);
    words_destroy(&options->environment);
    words_destroy(&options->host_lists);
}
