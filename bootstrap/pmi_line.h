/* The text of PMI-1, for both its client and its server: one line of "name=value" fields. */
#pragma once

#include "compiler.h"

#include <sys/types.h>

/* Slurm loses a line over 1024 bytes. Only adverb-run is ever sent a longer one. */
enum { PMI_LINE_MAX = 16 * KIB, PMI_FIELDS_MAX = 16, PMI_KEY_MAX = 64, PMI_VALUE_MAX = 1024 };

/* Cuts a byte stream into lines. All zero is an empty reader. */
struct pmi_reader {
    char *bytes;
    size_t start, end, capacity;
};

/* Points into the reader, until its next fill. */
struct pmi_line {
    size_t count;
    struct {
        const char *name, *value;
    } fields[PMI_FIELDS_MAX];
};

/* One recv() that does not wait, with its result. A line that is too long gives EMSGSIZE. */
ssize_t pmi_reader_fill(struct pmi_reader *reader, int fd);

/* Takes the next whole line, if there is one. */
bool pmi_reader_next(struct pmi_reader *reader, struct pmi_line *line);
void pmi_reader_destroy(struct pmi_reader *reader);

/* The field's value; empty if there is no such field. */
const char *pmi_text(const struct pmi_line *line, const char *name);
bool pmi_is(const struct pmi_line *line, const char *command);

/* Adds the newline. Slurm takes one read as one request, so the line goes in one write. */
ADV_PRINTF(2, 3) bool pmi_send(int fd, const char *format, ...);

/* A whole decimal number within bounds. text may be null. */
bool parse_int(const char *text, int min, int max, int *value);

/* Values cannot hold spaces or newlines. text has room for 2 * count + 1 characters. */
void hex_encode(char *text, const void *bytes, size_t count);
bool hex_decode(const char *text, void *bytes, size_t capacity, size_t *count);
