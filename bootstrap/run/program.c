#include "program.h"
#include "errors.h"
#include "needs.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { STATUS_NOT_RUNNABLE = 126, STATUS_NOT_FOUND = 127 };

adv_result own_path(char path[PATH_MAX])
{
    return realpath("/proc/self/exe", path) ? ADV_OK : error_system("find adverb-run's own path");
}

void set_variable(const char *name, int value)
{
    char text[16];

    snprintf(text, sizeof text, "%d", value);
    setenv(name, text, 1);
}

void put_variables(const struct words *environment)
{
    for (size_t i = 0; i < environment->count; i++) {
        const char *equals = strchr(environment->items[i], '=');
        char name[KIB];
        snprintf(name, sizeof name, "%.*s", (int)(equals - environment->items[i]),
                 environment->items[i]);
        setenv(name, equals + 1, 1);
    }
}

static void prepend(const char *variable, const char *first)
{
    const char *rest = getenv(variable);
    struct words value = {0};

    if (rest && *rest)
        words_add(&value, "%s:%s", first, rest);
    else
        words_add(&value, "%s", first);
    setenv(variable, value.items[0], 1);
    words_destroy(&value);
}

static bool is_runnable(const char *path)
{
    struct stat status;

    return stat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, X_OK) == 0;
}

/* As in a shell, and then, as with other MPI launchers, in the current directory. */
static bool find_program(const char *name, char path[PATH_MAX])
{
    const char *search_path = getenv("PATH");
    const char *directories = search_path ? search_path : "/usr/bin:/bin";
    const bool is_bare = !strchr(name, '/');

    while (is_bare && *directories) {
        const int length = (int)strcspn(directories, ":");
        snprintf(path, PATH_MAX, "%.*s/%s", length ? length : 1, length ? directories : ".", name);
        if (is_runnable(path))
            return true;
        directories += length + (directories[length] == ':');
    }
    snprintf(path, PATH_MAX, "%s%s", is_bare ? "./" : "", name);
    return access(path, F_OK) == 0;
}

/* The installed tree may have been moved, so its libraries are found from this executable. */
static adv_result find_libraries(char directory[PATH_MAX])
{
    char self[PATH_MAX];
    char relative[2 * PATH_MAX];
    const adv_result result = own_path(self);

    if (result != ADV_OK)
        return result;
    *strrchr(self, '/') = '\0';
    snprintf(relative, sizeof relative, "%s/" BIN_TO_LIB "/" DROP_IN_FILE, self);
    if (access(relative, F_OK) != 0) /* A build tree. */
        snprintf(relative, sizeof relative, "%s/../lib/" DROP_IN_FILE, self);
    if (!realpath(relative, directory))
        return error_set(ADV_ERR_SYSTEM, "cannot find Adverb's libraries: %.800s: %s", relative,
                         strerror(errno));
    *strrchr(directory, '/') = '\0';
    return ADV_OK;
}

/* The search path is enough for most programs. The loader's hook is for those that overrule it,
 * and for scripts and interpreters, of which nothing is known. */
static adv_result drop_in(const char *path)
{
    char directory[PATH_MAX];
    char hook[2 * PATH_MAX];
    const char *hooks = getenv("LD_AUDIT");
    const adv_result result = find_libraries(directory);

    if (result != ADV_OK)
        return result;
    const enum needs needs = needs_of(path, directory);
    if (needs == NEEDS_OPEN_MPI)
        return error_set(ADV_ERR_UNSUPPORTED, "'%.800s' " OPEN_MPI_TEXT, path);
    prepend("LD_LIBRARY_PATH", directory);

    snprintf(hook, sizeof hook, "%s/" DROP_IN_FILE, directory);
    if (needs == NEEDS_HOOK && !(hooks && strstr(hooks, hook))) {
        prepend("LD_AUDIT", hook);
        /* With a hook, glibc sizes thread-local storage before it has seen the libraries, and its
         * usual reserve is too small for allocators such as jemalloc. */
        prepend("GLIBC_TUNABLES", "glibc.rtld.optional_static_tls=8192");
    }
    return ADV_OK;
}

int program_exec(const struct options *options, int rank)
{
    const struct program *program = options_program_of(options, rank);
    const char *name = program->arguments.items[0];
    char path[PATH_MAX];
    char before[PATH_MAX];

    put_variables(&program->environment);
    /* A relative name is looked for in the new directory, and then where it was typed. */
    const bool found_before = program->directory && realpath(name, before);
    if (program->directory && chdir(program->directory) != 0) {
        error_format("cannot start in '%s': %s", program->directory, strerror(errno));
        return STATUS_NOT_RUNNABLE;
    }
    if (program->directory && getcwd(path, sizeof path))
        setenv("PWD", path, 1);
    const char *found = find_program(name, path) || !found_before ? path : before;

    if (!options->no_drop_in && drop_in(found) != ADV_OK)
        return STATUS_NOT_RUNNABLE;
    execvp(found, program->arguments.items);

    const int cause = errno;
    const bool lacks_interpreter = cause == ENOENT && access(found, F_OK) == 0;
    error_format("cannot run '%s': %s", name,
                 lacks_interpreter ? "its interpreter is missing; does its first line end in CRLF?"
                                   : strerror(cause));
    return cause == ENOENT ? STATUS_NOT_FOUND : STATUS_NOT_RUNNABLE;
}
