#include "tuning.h"
#include "errors.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { TUNING_VERSION = 1, TUNING_BYTES_MAX = 64 * KIB, LINE_MAX_BYTES = 256, KEY_MAX = 48 };

/* Typical of a server with a 100 Gbit/s adapter. */
const struct tuning tuning_defaults = {
    .link = {[DISTANCE_FABRIC] = {1800, 150, 11000, 1},
             [DISTANCE_SWITCH] = {1300, 150, 12000, 1},
             [DISTANCE_HOST] = {450, 90, 8000, 16},
             [DISTANCE_NUMA] = {300, 70, 10000, 16},
             [DISTANCE_CACHE] = {200, 60, 12000, 16}},
    .copy_mb_s = 20000,
    .reduce_mb_s = 12000,
    .yield_ns = 1500,
};

/* One line of a tuning file. */
struct entry {
    char key[KEY_MAX];
    size_t offset;
};

enum { LINK_FIELDS = 4, LINK_ENTRIES = DISTANCES * LINK_FIELDS, ENTRIES = LINK_ENTRIES + 3 };

static struct entry entry_at(size_t index)
{
    static const struct entry link_fields[LINK_FIELDS] = {
        {"latency_ns", offsetof(struct link_tuning, latency_ns)},
        {"gap_ns", offsetof(struct link_tuning, gap_ns)},
        {"bandwidth_mb_s", offsetof(struct link_tuning, bandwidth_mb_s)},
        {"streams", offsetof(struct link_tuning, streams)},
    };
    static const struct entry others[ENTRIES - LINK_ENTRIES] = {
        {"copy_mb_s", offsetof(struct tuning, copy_mb_s)},
        {"reduce_mb_s", offsetof(struct tuning, reduce_mb_s)},
        {"yield_ns", offsetof(struct tuning, yield_ns)},
    };
    if (index >= LINK_ENTRIES)
        return others[index - LINK_ENTRIES];

    const size_t distance = index / LINK_FIELDS;
    const struct entry *field = &link_fields[index % LINK_FIELDS];
    struct entry entry = {.offset = offsetof(struct tuning, link) +
                                    distance * sizeof(struct link_tuning) + field->offset};
    snprintf(entry.key, sizeof entry.key, "%s.%.32s", distance_name((enum distance)distance),
             field->key);
    return entry;
}

void tuning_print(const struct tuning *tuning, FILE *file)
{
    fprintf(file, "version = %d\n", TUNING_VERSION);
    for (size_t i = 0; i < ENTRIES; i++) {
        const struct entry entry = entry_at(i);
        uint32_t value;
        memcpy(&value, (const char *)tuning + entry.offset, sizeof value);
        fprintf(file, "%s%s = %u\n", i % LINK_FIELDS ? "" : "\n", entry.key, value);
    }
}

static char *trim(char *text)
{
    size_t length = strlen(text);

    while (length && isspace((unsigned char)text[length - 1]))
        text[--length] = '\0';
    while (isspace((unsigned char)*text))
        text++;
    return text;
}

static adv_result parse_value(const char *key, const char *text, uint32_t *value)
{
    enum { VALUE_MAX = 1000000000 };
    uint64_t number;

    if (text[strspn(text, "0123456789")] || !parse_bytes(text, &number) || number < 1 ||
        number > VALUE_MAX)
        return error_set(ADV_ERR_SETTING, "%s is '%s'; use a whole number from 1 to %d", key, text,
                         VALUE_MAX);
    *value = (uint32_t)number;
    return ADV_OK;
}

struct reading {
    struct tuning tuning;
    bool has_version;
    bool seen[ENTRIES];
};

static adv_result read_version(struct reading *reading, const char *key, const char *text)
{
    uint32_t version;

    if (strcasecmp(key, "version") != 0)
        return error_set(ADV_ERR_SETTING,
                         "a tuning file starts with 'version = %d'; "
                         "'adverb-bench tune' writes one",
                         TUNING_VERSION);
    if (parse_value(key, text, &version) != ADV_OK || version != TUNING_VERSION)
        return error_set(ADV_ERR_SETTING,
                         "the version is '%s', and this library reads version %d; "
                         "run 'adverb-bench tune' again",
                         text, TUNING_VERSION);
    reading->has_version = true;
    return ADV_OK;
}

static adv_result read_entry(struct reading *reading, const char *key, const char *text)
{
    size_t nearest = 0;
    uint32_t value;

    while (nearest < ENTRIES && strcasecmp(key, entry_at(nearest).key) != 0)
        nearest++;
    if (nearest == ENTRIES) {
        for (size_t i = nearest = 0; i < ENTRIES; i++)
            if (edit_distance(key, entry_at(i).key) < edit_distance(key, entry_at(nearest).key))
                nearest = i;
        return error_set(ADV_ERR_SETTING, "'%s' is not a cost; did you mean %s?", key,
                         entry_at(nearest).key);
    }
    if (reading->seen[nearest])
        return error_set(ADV_ERR_SETTING, "%s is given twice; remove one", key);
    reading->seen[nearest] = true;

    const adv_result result = parse_value(key, text, &value);
    if (result == ADV_OK)
        memcpy((char *)&reading->tuning + entry_at(nearest).offset, &value, sizeof value);
    return result;
}

static adv_result read_line(struct reading *reading, const char *start, size_t length)
{
    const char *comment = memchr(start, '#', length);
    char line[LINE_MAX_BYTES];

    length = comment ? (size_t)(comment - start) : length;
    for (size_t i = 0; i < length; i++)
        if ((unsigned char)start[i] < ' ' && !isspace((unsigned char)start[i]))
            return error_set(ADV_ERR_SETTING,
                             "there is a control character; save the file as plain UTF-8 text");
    if (length >= sizeof line)
        return error_set(ADV_ERR_SETTING, "the line is longer than %zu bytes", sizeof line - 1);
    memcpy(line, start, length);
    line[length] = '\0';

    char *value = line;
    const char *key = trim(strsep(&value, "="));
    if (!value && !*key)
        return ADV_OK;
    if (!reading->has_version)
        return read_version(reading, key, value ? trim(value) : "");
    if (!value)
        return error_set(ADV_ERR_SETTING, "'%s' is not of the form 'name = number'", key);
    return read_entry(reading, key, trim(value));
}

adv_result tuning_parse(struct tuning *tuning, const char *name, const char *text, size_t bytes)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    struct reading reading = {.tuning = *tuning};
    size_t at = bytes >= 3 && memcmp(text, byte_order_mark, 3) == 0 ? 3 : 0;

    for (size_t number = 1, end; at < bytes; number++, at = end + 1) {
        for (end = at; end < bytes && text[end] != '\n' && text[end] != '\r';)
            end++;
        if (read_line(&reading, text + at, end - at) != ADV_OK)
            return error_set(ADV_ERR_SETTING, "%s, line %zu: %s", name, number, error_text());
        end += end + 1 < bytes && text[end] == '\r' && text[end + 1] == '\n';
    }
    if (!reading.has_version)
        return error_set(ADV_ERR_SETTING, "%s is empty; 'adverb-bench tune' writes a tuning file",
                         name);
    *tuning = reading.tuning;
    return ADV_OK;
}

static adv_result read_file(struct tuning *tuning, const char *path)
{
    char *text = must_alloc(TUNING_BYTES_MAX + 1);
    FILE *file = fopen(path, "re");
    const size_t bytes = file ? fread(text, 1, TUNING_BYTES_MAX + 1, file) : 0;
    adv_result result;

    if (!file || ferror(file))
        result = error_set(ADV_ERR_SETTING, "cannot read ADVERB_TUNING_FILE '%s': %s", path,
                           strerror(errno));
    else if (bytes > TUNING_BYTES_MAX)
        result = error_set(ADV_ERR_SETTING, "%s is over %d KiB, so it is no tuning file", path,
                           TUNING_BYTES_MAX / KIB);
    else
        result = tuning_parse(tuning, path, text, bytes);
    if (file)
        fclose(file);
    free(text);
    return result;
}

static bool can_force(enum collective_kind kind, enum algorithm algorithm)
{
    return algorithm <= ALGORITHM_SHARED || algorithm_exists(kind, algorithm);
}

static adv_result no_such_algorithm(enum collective_kind kind, enum algorithm asked)
{
    char names[256] = "auto, shared";

    for (enum algorithm algorithm = 0; algorithm < ALGORITHMS; algorithm++)
        if (algorithm_exists(kind, algorithm))
            snprintf(names + strlen(names), sizeof names - strlen(names), ", %s",
                     algorithm_name(algorithm));
    return error_set(ADV_ERR_SETTING, "%s has no algorithm '%s'; use one of %s",
                     collective_name(kind), algorithm_name(asked), names);
}

static adv_result force_one(struct tuning *tuning, char *item)
{
    const char *first = trim(strsep(&item, "="));
    const int only = item ? collective_find(first) : 0;

    if (only < 0)
        return ADV_ERR_SETTING;

    const int algorithm = algorithm_find(item ? trim(item) : first);
    if (algorithm < 0)
        return ADV_ERR_SETTING;
    if (item && !can_force((enum collective_kind)only, (enum algorithm)algorithm))
        return no_such_algorithm((enum collective_kind)only, (enum algorithm)algorithm);
    for (int kind = 0; kind < COLLECTIVE_KINDS; kind++)
        if (item ? kind == only : can_force((enum collective_kind)kind, (enum algorithm)algorithm))
            tuning->forced[kind] = (uint8_t)algorithm;
    return ADV_OK;
}

adv_result tuning_force(struct tuning *tuning, const char *text)
{
    struct tuning forced = *tuning;
    char copy[SETTING_TEXT_MAX];

    snprintf(copy, sizeof copy, "%s", text);
    for (char *rest = copy; rest;) {
        char *item = trim(strsep(&rest, ",;"));
        if (*item && force_one(&forced, item) != ADV_OK)
            return error_set(ADV_ERR_SETTING, "ADVERB_ALGORITHM: %s", error_text());
    }
    *tuning = forced;
    return ADV_OK;
}

adv_result tuning_load(struct tuning *tuning, const struct settings *settings)
{
    *tuning = tuning_defaults;

    const adv_result result =
        *settings->tuning_file ? read_file(tuning, settings->tuning_file) : ADV_OK;
    return result == ADV_OK ? tuning_force(tuning, settings->algorithm) : result;
}
