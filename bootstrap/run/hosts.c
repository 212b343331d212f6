#include "hosts.h"
#include "directory.h"
#include "errors.h"
#include "pmi_line.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

/* The name goes on ssh's command line, so it must not pass for an option or for shell syntax. */
static bool is_host_name(const char *name)
{
    if (!isalnum((unsigned char)*name))
        return false;
    while (isalnum((unsigned char)*name) || (*name && strchr("-._@", *name)))
        name++;
    return !*name;
}

/* Batch systems list a host once for each slot, in a row. */
static adv_result add_slots(struct hosts *hosts, const char *name, int slots)
{
    struct words *names = &hosts->names;

    if (!names->count || strcasecmp(names->items[names->count - 1], name) != 0) {
        words_add(names, "%s", name);
        hosts->slots = must_realloc(hosts->slots, names->count, sizeof *hosts->slots);
        hosts->slots[names->count - 1] = 0;
    }
    hosts->slots[names->count - 1] += slots;
    hosts->total_slots += slots;
    if (hosts->total_slots > JOB_RANKS_MAX)
        return error_set(ADV_ERR_ARGUMENT, "the hosts have more than %d slots", JOB_RANKS_MAX);
    return ADV_OK;
}

/* "HOST", "HOST:N" or "HOST slots=N"; a blank entry is skipped. */
static adv_result add_entry(struct hosts *hosts, char *entry)
{
    static const char separators[] = " \t\r\n:=";
    char *rest = NULL;
    const char *name = strtok_r(entry, separators, &rest);
    int slots = 1;

    if (!name)
        return ADV_OK;
    if (!is_host_name(name))
        return error_set(ADV_ERR_ARGUMENT, "'%.80s' is not a host name", name);
    for (const char *word; (word = strtok_r(NULL, separators, &rest));) {
        const bool is_limit = !strcasecmp(word, "max_slots") || !strcasecmp(word, "max-slots");
        int limit;
        if (is_limit || strcasecmp(word, "slots") == 0)
            word = strtok_r(NULL, separators, &rest);
        if (!parse_int(word, 1, JOB_RANKS_MAX, is_limit ? &limit : &slots))
            return error_set(ADV_ERR_ARGUMENT, "'%.80s' is not a number of slots for %.80s",
                             word ? word : "", name);
    }
    return add_slots(hosts, name, slots);
}

static adv_result read_file(struct hosts *hosts, const char *path)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    FILE *file = fopen(path, "re");
    adv_result result = ADV_OK;
    char line[KIB];

    if (!file)
        return error_set(ADV_ERR_ARGUMENT, "cannot read %s: %s", path, strerror(errno));
    for (int number = 1; result == ADV_OK && fgets(line, sizeof line, file); number++) {
        const bool is_whole = strchr(line, '\n') || feof(file);
        line[strcspn(line, "#")] = '\0';
        result = is_whole ? add_entry(hosts, line + (strncmp(line, byte_order_mark, 3) ? 0 : 3))
                          : error_set(ADV_ERR_ARGUMENT, "too long, or not plain text");
        if (result != ADV_OK)
            error_format("%s, line %d: %s", path, number, error_text());
    }
    fclose(file);
    return result;
}

adv_result hosts_read(struct hosts *hosts, const struct options *options)
{
    adv_result result = ADV_OK;
    char *lists = words_join(&options->host_lists, ',');
    char *rest = lists;

    *hosts = (struct hosts){0};
    while (rest && result == ADV_OK)
        result = add_entry(hosts, strsep(&rest, ","));
    free(lists);
    if (result == ADV_OK && options->host_file)
        result = read_file(hosts, options->host_file);
    if (result == ADV_OK && !hosts->names.count &&
        (options->host_file || options->host_lists.count))
        return error_set(ADV_ERR_ARGUMENT, "the list of hosts is empty");
    return result;
}

void hosts_destroy(struct hosts *hosts)
{
    words_destroy(&hosts->names);
    free(hosts->slots);
}

bool hosts_are_local(const struct hosts *hosts)
{
    char own[256] = "";

    gethostname(own, sizeof own - 1);
    const size_t short_length = strcspn(own, ".");
    for (size_t i = 0; i < hosts->names.count; i++) {
        const char *name = hosts->names.items[i];
        const bool is_own = strcasecmp(name, own) == 0 ||
                            (strlen(name) == short_length && !strncasecmp(name, own, short_length));
        if (!is_own && strcasecmp(name, "localhost") != 0 && strcmp(name, "127.0.0.1") != 0)
            return false;
    }
    return true;
}
