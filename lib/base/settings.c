#include "settings.h"
#include "errors.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#define FIELD(member) offsetof(struct settings, member)

const struct setting setting_table[] = {
    {"ADVERB_TRANSPORT", SETTING_CHOICE, FIELD(transport), "auto", .choices = "auto|shm|verbs",
     .help = "What carries messages. auto uses shared memory within a host and verbs between "
             "hosts; verbs sends same-host traffic through the adapter too."},
    {"ADVERB_DEVICE", SETTING_TEXT, FIELD(device), "",
     .help = "The adapters to use, such as mlx5_0:1,mlx5_1. Empty picks the nearest active ports."},
    {"ADVERB_CONNECT", SETTING_CHOICE, FIELD(connect), "auto", .choices = "auto|cm|direct",
     .help = "How verbs connections are made. auto uses rdma_cm where the port has an IP address, "
             "and a direct handshake elsewhere."},
    {"ADVERB_SERVICE_LEVEL", SETTING_NUMBER, FIELD(service_level), "0", .max = 15,
     .help = "The InfiniBand service level."},
    {"ADVERB_TRAFFIC_CLASS", SETTING_NUMBER, FIELD(traffic_class), "0", .max = 255,
     .help = "The RoCE traffic class (DSCP times 4, plus ECN bits)."},
    {"ADVERB_UNEXPECTED_LIMIT", SETTING_BYTES, FIELD(unexpected_bytes), "32M",
     .max = UINT64_C(1) << 40,
     .help = "The most payload that a rank holds for messages it has not asked for yet. Give all "
             "ranks the same value."},
    {"ADVERB_TUNING_FILE", SETTING_TEXT, FIELD(tuning_file), "",
     .help = "A file from 'adverb-bench tune', with the costs that choose collective algorithms."},
    {"ADVERB_ALGORITHM", SETTING_TEXT, FIELD(algorithm), "",
     .help = "Forces collective algorithms, such as allreduce=ring,bcast=binomial."},
    {"ADVERB_STALL_REPORT", SETTING_NUMBER, FIELD(stall_report_s), "0", .max = 1000000,
     .help = "Prints who waits for whom once a rank has waited this many seconds; 0 never does."},
    {"ADVERB_STATS", SETTING_FLAG, FIELD(stats), "no",
     .help = "Prints each rank's traffic, waiting time and cache hits at finalize."},
    {0},
};

static const struct setting *const table_end = setting_table + count_of(setting_table) - 1;

size_t edit_distance(const char *a, const char *b)
{
    enum { COMPARED_MAX = 64 };
    const size_t width = strnlen(b, COMPARED_MAX);
    size_t row[COMPARED_MAX + 1];

    for (size_t j = 0; j <= width; j++)
        row[j] = j;
    for (; *a; a++) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= width; j++) {
            const bool same = tolower((unsigned char)*a) == tolower((unsigned char)b[j - 1]);
            const size_t replaced = diagonal + !same;
            diagonal = row[j];
            row[j] = min_size(replaced, min_size(row[j], row[j - 1]) + 1);
        }
    }
    return row[width];
}

/* Reads digits, and returns what follows them; null if there are none or too many. */
static const char *parse_digits(const char *text, uint64_t *value)
{
    if (!isdigit((unsigned char)*text))
        return NULL;
    for (*value = 0; isdigit((unsigned char)*text); text++)
        if (__builtin_mul_overflow(*value, 10U, value) ||
            __builtin_add_overflow(*value, (unsigned)(*text - '0'), value))
            return NULL;
    return text;
}

/* Not strtod(), which would follow the application's locale. */
bool parse_bytes(const char *text, uint64_t *bytes)
{
    static const char units[] = "kmgt";
    uint64_t whole;
    double fraction = 0;
    double weight = 1;

    text = parse_digits(text, &whole);
    if (!text)
        return false;
    if (*text == '.')
        for (text++; isdigit((unsigned char)*text); text++)
            fraction += (*text - '0') * (weight /= 10);
    text += strspn(text, " ");

    const char *unit = *text ? strchr(units, tolower((unsigned char)*text)) : NULL;
    const uint64_t scale = unit ? UINT64_C(1) << 10 * (unit - units + 1) : 1;
    if (unit)
        text += tolower((unsigned char)text[1]) == 'i' ? 2 : 1;
    if ((*text && strcasecmp(text, "b") != 0) || (!unit && fraction > 0))
        return false;
    return !__builtin_mul_overflow(whole, scale, bytes) &&
           !__builtin_add_overflow(*bytes, (uint64_t)(fraction * (double)scale), bytes);
}

static bool parse_choice(const char *choices, const char *text, uint64_t *index)
{
    for (*index = 0;; ++*index) {
        const size_t length = strcspn(choices, "|");
        if (strlen(text) == length && strncasecmp(choices, text, length) == 0)
            return true;
        if (!choices[length])
            return false;
        choices += length + 1;
    }
}

static adv_result parse_value(const struct setting *row, const char *text, uint64_t *value)
{
    if (row->type == SETTING_CHOICE) {
        if (parse_choice(row->choices, text, value))
            return ADV_OK;
        return error_set(ADV_ERR_SETTING, "%s is '%s'; use one of %s", row->name, text,
                         row->choices);
    }
    if (row->type == SETTING_FLAG) {
        if (!parse_choice("0|1|no|yes|n|y|off|on|false|true", text, value))
            return error_set(ADV_ERR_SETTING, "%s is '%s'; use yes or no", row->name, text);
        *value %= 2;
        return ADV_OK;
    }
    const bool is_size = row->type == SETTING_BYTES;
    const char *rest = is_size ? NULL : parse_digits(text, value);
    if ((is_size ? parse_bytes(text, value) : rest && !*rest) && *value >= row->min &&
        *value <= row->max)
        return ADV_OK;
    return error_set(ADV_ERR_SETTING, "%s is '%s'; use %s from %ju to %ju", row->name, text,
                     is_size ? "a size such as 64k or 32MiB," : "a whole number",
                     (uintmax_t)row->min, (uintmax_t)row->max);
}

/* Blanks around a value, such as the CR of a script saved on Windows, are not part of it. */
static adv_result apply(struct settings *settings, const struct setting *row, const char *value)
{
    char text[SETTING_TEXT_MAX];
    void *field = (char *)settings + row->offset;

    while (isspace((unsigned char)*value))
        value++;
    size_t length = strlen(value);
    while (length && isspace((unsigned char)value[length - 1]))
        length--;
    if (length >= sizeof text)
        return error_set(ADV_ERR_SETTING, "%s has %zu characters; the limit is %zu", row->name,
                         length, sizeof text - 1);
    memcpy(text, value, length);
    text[length] = '\0';
    if (row->type != SETTING_TEXT)
        return parse_value(row, length ? text : row->fallback, field);
    memcpy(field, text, length + 1);
    return ADV_OK;
}

static adv_result apply_entry(struct settings *settings, const char *entry)
{
    char name[64] = "";
    const size_t length = strcspn(entry, "=");
    const struct setting *nearest = setting_table;

    memcpy(name, entry, min_size(length, sizeof name - 1));
    for (const struct setting *row = setting_table; row < table_end; row++)
        if (edit_distance(name, row->name) < edit_distance(name, nearest->name))
            nearest = row;
    if (strcasecmp(name, nearest->name) != 0)
        return error_set(ADV_ERR_SETTING,
                         "%s is not a setting; did you mean %s? 'adverb-info' lists them all", name,
                         nearest->name);
    return apply(settings, nearest, entry[length] ? entry + length + 1 : "");
}

/* Module files and build systems say where a package is installed under names like these. */
static bool names_a_location(const char *entry)
{
    char suffix[16] = "";
    uint64_t index;

    memcpy(suffix, entry, min_size(strcspn(entry, "="), sizeof suffix - 1));
    return parse_choice("ROOT|DIR|HOME|PREFIX|VERSION", suffix, &index);
}

adv_result settings_read(struct settings *settings, char *const *environment)
{
    static const char prefix[] = "ADVERB_";
    const size_t length = sizeof prefix - 1;
    adv_result result = ADV_OK;

    for (const struct setting *row = setting_table; row < table_end; row++)
        apply(settings, row, "");
    for (; environment && *environment && result == ADV_OK; environment++)
        if (strncasecmp(*environment, prefix, length) == 0 &&
            !names_a_location(*environment + length))
            result = apply_entry(settings, *environment);
    return result;
}
