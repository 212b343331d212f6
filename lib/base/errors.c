#include "errors.h"
#include "directory.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static _Thread_local char latest[ERROR_TEXT_MAX];

void error_format(const char *format, ...)
{
    char text[ERROR_TEXT_MAX];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    memcpy(latest, text, strlen(text) + 1);
}

void error_format_errno(const char *action)
{
    const char *remedy = "";

    if (errno == EMFILE)
        remedy = "; raise 'ulimit -n'";
    else if (errno == ENOMEM)
        remedy = "; check 'ulimit -v' and the job's memory limit";
    error_format("cannot %s: %s%s", action, strerror(errno), remedy);
}

const char *error_text(void)
{
    return latest;
}

void job_fail(struct directory *directory, const char *format, ...)
{
    char text[2 * ERROR_TEXT_MAX];
    const size_t used = (size_t)snprintf(text, sizeof text, "rank %d on %s: ", directory->rank,
                                         directory->host_name);
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(text + used, sizeof text - used, format, arguments);
    va_end(arguments);
    directory->ops->fail(directory, 1, text);
    _exit(1);
}

/* The other ranks notice the exit, and name this one. */
static void *or_exit(void *memory, size_t count, size_t bytes)
{
    if (memory)
        return memory;
    fprintf(stderr,
            "adverb: out of memory for %zu x %zu bytes; check 'ulimit -v' and the job's memory "
            "limit\n",
            count, bytes);
    _exit(1);
}

void *must_alloc(size_t bytes)
{
    return or_exit(malloc(max_size(bytes, 1)), 1, bytes);
}

void *must_calloc(size_t count, size_t bytes)
{
    return or_exit(calloc(max_size(count, 1), max_size(bytes, 1)), count, bytes);
}

void *must_realloc(void *memory, size_t count, size_t bytes)
{
    return or_exit(reallocarray(memory, max_size(count, 1), max_size(bytes, 1)), count, bytes);
}
