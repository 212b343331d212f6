/* The names under which programs ask for an MPI library. */
#pragma once

#include "compiler.h"

#include <string.h>

#define OPEN_MPI_TEXT                                                                        \
    "was built for Open MPI, whose binary interface differs from Adverb's; rebuild it with " \
    "Adverb's mpicc, or use a build for MPICH"

static inline const char *file_name(const char *path)
{
    const char *slash = strrchr(path, '/');

    return slash ? slash + 1 : path;
}

/* The file of ours that stands in for a library, or null. */
static inline const char *replacement_for(const char *path)
{
    static const char *const names[] = {
        "libmpi.so.12",      "libmpich.so.12",   "libmpi.so.0",       "libmpicxx.so.12",
        "libmpichcxx.so.12", "libmpifort.so.12", "libmpichfort.so.12"};
    const char *name = file_name(path);

    for (size_t i = 0; i < count_of(names); i++)
        if (strcmp(name, names[i]) == 0)
            return names[i];
    /* Language bindings open these by hand. */
    return !strcmp(name, "libmpi.so") || !strcmp(name, "libmpich.so") ? names[0] : NULL;
}

static inline bool is_open_mpi(const char *path)
{
    static const char *const prefixes[] = {"libmpi.so.40", "libmpi.so.20", "libmpi_mpifh.so"};

    for (size_t i = 0; i < count_of(prefixes); i++)
        if (strncmp(file_name(path), prefixes[i], strlen(prefixes[i])) == 0)
            return true;
    return false;
}
