/* adverb-info: what Adverb sees on this host, and what it would choose. */
#include "info.h"
#include "errors.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

static const char usage[] =
    "usage: adverb-info [topology|devices|limits|settings|tuning]...\n"
    "       adverb-info explain COLLECTIVE [--bytes SIZE] [--ranks N] [MACHINE] [CALL]\n"
    "       adverb-info predict COLLECTIVE [--bytes SIZE] [MACHINE] [CALL]\n"
    "\n"
    "Prints what Adverb sees on this host; by default all but the tuning.\n"
    "explain gives each algorithm's cost for one call, and says which is chosen and why.\n"
    "predict gives the choice, its cost and the lower bound up to a million ranks.\n"
    "Both follow ADVERB_TUNING_FILE and ADVERB_ALGORITHM.\n"
    "\n"
    "  --bytes SIZE      of the vector or of one block, such as 64k (default: 8)\n"
    "  --ranks N         (default: one for each core of this host)\n"
    "MACHINE; without --per-host, explain puts all ranks on this host:\n"
    "  --per-host N      ranks on each host (predict's default: 128)\n"
    "  --per-switch N    hosts under each switch\n"
    "  --per-numa N      ranks in each NUMA node\n"
    "  --per-cache N     ranks that share a last-level cache\n"
    "  --cores N         of each host, if fewer than its ranks\n"
    "  --cyclic          ranks are dealt to the hosts in turn\n"
    "CALL:\n"
    "  --noncommutative  the operation is not commutative\n"
    "  --nonblocking     the call is non-blocking or persistent\n"
    "\n"
    "  --help, --version\n";

enum section { TOPOLOGY, DEVICES, LIMITS, SETTINGS, TUNING, SECTIONS };

static const char *const section_names[SECTIONS] = {"topology", "devices", "limits", "settings",
                                                    "tuning"};

/* Names in any letter case count, as they do for the library. */
static const char *typed_value(const char *name)
{
    const size_t length = strlen(name);
    const char *value = NULL;

    for (char **entry = environ; *entry; entry++)
        if (strncasecmp(*entry, name, length) == 0 && (*entry)[length] == '=')
            value = *entry + length + 1;
    return value && *value ? value : NULL;
}

static void print_settings(void)
{
    puts("Settings");
    for (const struct setting *row = setting_table; row->name; row++) {
        const char *value = typed_value(row->name);
        printf("  %s=%s%s\n      %s\n", row->name, value ? value : row->fallback,
               value ? "" : " (default)", row->help);
    }
}

static adv_result print_section(enum section section, const struct settings *settings,
                                const struct tuning *tuning)
{
    if (section == TOPOLOGY)
        print_topology();
    else if (section == DEVICES)
        return print_devices(settings);
    else if (section == LIMITS)
        print_limits();
    else if (section == SETTINGS)
        print_settings();
    else
        tuning_print(tuning, stdout);
    return ADV_OK;
}

static adv_result print_sections(int count, char **names, const struct settings *settings,
                                 const struct tuning *tuning)
{
    unsigned wanted = count ? 0 : (1U << TUNING) - 1;
    adv_result result = ADV_OK;

    for (int i = 0; i < count; i++) {
        enum section section = 0;
        while (section < SECTIONS && strcasecmp(names[i], section_names[section]) != 0)
            section++;
        if (section == SECTIONS)
            return error_set(ADV_ERR_ARGUMENT, "'%s' is not a section; try --help", names[i]);
        wanted |= 1U << section;
    }
    if (!count)
        puts("Adverb " ADVERB_VERSION "\n");
    for (enum section section = 0; section < SECTIONS && result == ADV_OK; section++) {
        if (!(wanted >> section & 1))
            continue;
        result = print_section(section, settings, tuning);
        if (wanted >> section > 1)
            putchar('\n');
    }
    return result;
}

static adv_result run(int argc, char **argv)
{
    struct settings settings;
    struct tuning tuning;

    for (int i = 1; i < argc; i++) {
        const bool help = strcmp(argv[i], "--help") == 0 || strcmp(argv[i], "-h") == 0;
        if (help || strcmp(argv[i], "--version") == 0) {
            fputs(help ? usage : "adverb-info " ADVERB_VERSION "\n", stdout);
            return ADV_OK;
        }
    }
    /* The message for a misspelt setting sends people here for the list. */
    if (settings_read(&settings, environ) != ADV_OK || tuning_load(&tuning, &settings) != ADV_OK) {
        if (argc == 1 || strcasecmp(argv[1], section_names[SETTINGS]) == 0)
            print_settings();
        return ADV_ERR_SETTING;
    }
    if (argc > 1 && strcasecmp(argv[1], "explain") == 0)
        return explain(&tuning, argc - 1, argv + 1);
    if (argc > 1 && strcasecmp(argv[1], "predict") == 0)
        return predict(&tuning, argc - 1, argv + 1);
    return print_sections(argc - 1, argv + 1, &settings, &tuning);
}

int main(int argc, char **argv)
{
    adv_result result = run(argc, argv);

    if (fflush(stdout) != 0 && result == ADV_OK)
        result = error_system("write the output");
    if (result == ADV_OK)
        return EXIT_SUCCESS;
    fprintf(stderr, "adverb-info: %s\n", error_text());
    return result == ADV_ERR_ARGUMENT ? 2 : EXIT_FAILURE;
}
