#include "pmi_line.h"
#include "errors.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

ssize_t pmi_reader_fill(struct pmi_reader *reader, int fd)
{
    if (reader->start) {
        reader->end -= reader->start;
        memmove(reader->bytes, reader->bytes + reader->start, reader->end);
        reader->start = 0;
    }
    if (reader->end == PMI_LINE_MAX) {
        errno = EMSGSIZE;
        return -1;
    }
    if (reader->end == reader->capacity) {
        reader->capacity = max_size(KIB, 2 * reader->capacity);
        reader->bytes = must_realloc(reader->bytes, reader->capacity, 1);
    }
    const ssize_t count =
        recv(fd, reader->bytes + reader->end, reader->capacity - reader->end, MSG_DONTWAIT);
    if (count > 0)
        reader->end += (size_t)count;
    return count;
}

/* A word without '=' is the rest of a free-text field, which nobody reads. */
static void split(char *text, struct pmi_line *line)
{
    static const char blanks[] = " \t\r";
    char *rest = NULL;

    line->count = 0;
    for (char *word = strtok_r(text, blanks, &rest); word && line->count < PMI_FIELDS_MAX;
         word = strtok_r(NULL, blanks, &rest)) {
        char *equals = strchr(word, '=');
        if (!equals)
            continue;
        *equals = '\0';
        line->fields[line->count].name = word;
        line->fields[line->count++].value = equals + 1;
    }
}

bool pmi_reader_next(struct pmi_reader *reader, struct pmi_line *line)
{
    if (reader->start == reader->end)
        return false;
    char *text = reader->bytes + reader->start;
    char *newline = memchr(text, '\n', reader->end - reader->start);

    if (!newline)
        return false;
    *newline = '\0';
    reader->start += (size_t)(newline - text) + 1;
    split(text, line);
    return true;
}

void pmi_reader_destroy(struct pmi_reader *reader)
{
    free(reader->bytes);
    *reader = (struct pmi_reader){0};
}

const char *pmi_text(const struct pmi_line *line, const char *name)
{
    for (size_t i = 0; i < line->count; i++)
        if (strcmp(line->fields[i].name, name) == 0)
            return line->fields[i].value;
    return "";
}

bool pmi_is(const struct pmi_line *line, const char *command)
{
    return strcmp(pmi_text(line, "cmd"), command) == 0;
}

bool pmi_send(int fd, const char *format, ...)
{
    char *text = NULL;
    va_list arguments;
    ssize_t sent;

    va_start(arguments, format);
    const int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (length < 0)
        return false;
    text[length] = '\n';
    do
        sent = send(fd, text, (size_t)length + 1, MSG_NOSIGNAL);
    while (sent < 0 && errno == EINTR);
    free(text);
    return sent == length + 1;
}

bool parse_int(const char *text, int min, int max, int *value)
{
    char *end = NULL;

    if (!text)
        return false;
    const long long number = strtoll(text, &end, 10);
    if (end == text || *end || number < min || number > max)
        return false;
    *value = (int)number;
    return true;
}

static const char hex_digits[] = "0123456789abcdef";

void hex_encode(char *text, const void *bytes, size_t count)
{
    const uint8_t *byte = bytes;

    for (size_t i = 0; i < count; i++) {
        *text++ = hex_digits[byte[i] >> 4];
        *text++ = hex_digits[byte[i] & 15];
    }
    *text = '\0';
}

static int hex_value(char digit)
{
    return (int)(strchr(hex_digits, digit) - hex_digits);
}

bool hex_decode(const char *text, void *bytes, size_t capacity, size_t *count)
{
    const size_t digits = strspn(text, hex_digits);
    uint8_t *byte = bytes;

    if (text[digits] || digits % 2 || digits / 2 > capacity)
        return false;
    *count = digits / 2;
    for (size_t i = 0; i < *count; i++)
        byte[i] = (uint8_t)(hex_value(text[2 * i]) * 16 + hex_value(text[2 * i + 1]));
    return true;
}
