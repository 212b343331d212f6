/* The ADVERB_* settings. One table drives parsing, range checks, help and typo detection. */
#pragma once

#include "adverb/types.h"

enum transport_choice { CHOOSE_AUTO, CHOOSE_SHM, CHOOSE_VERBS };
enum connect_choice { CONNECT_AUTO, CONNECT_CM, CONNECT_DIRECT };

enum { SETTING_TEXT_MAX = 1024 };

struct settings {
    uint64_t transport; /* enum transport_choice */
    uint64_t connect;   /* enum connect_choice */
    uint64_t service_level, traffic_class;
    uint64_t unexpected_bytes;
    uint64_t stall_report_s; /* 0: never */
    uint64_t stats;
    char device[SETTING_TEXT_MAX], tuning_file[SETTING_TEXT_MAX], algorithm[SETTING_TEXT_MAX];
};

enum setting_type { SETTING_CHOICE, SETTING_FLAG, SETTING_NUMBER, SETTING_BYTES, SETTING_TEXT };

struct setting {
    const char *name;
    enum setting_type type;
    size_t offset;
    const char *fallback;
    const char *choices; /* "auto|shm|verbs" */
    uint64_t min, max;
    const char *help;
};

/* Ends with a row whose name is null. */
extern const struct setting setting_table[];

/* Reads "NAME=value" strings such as environ. An unknown ADVERB_ name is an error. */
adv_result settings_read(struct settings *settings, char *const *environment);

/* Reads a size as people type it: "4096", "64k", "64 KiB", "1.5M". Units are powers of 1024. */
bool parse_bytes(const char *text, uint64_t *bytes);

/* How many edits turn one word into the other, ignoring case: for "did you mean". */
size_t edit_distance(const char *a, const char *b);
