/* What it takes to make a program load Adverb's MPI, read from its ELF headers. */
#pragma once

#include "sonames.h"

enum needs {
    NEEDS_SEARCH_PATH, /* It names Adverb or MPICH itself, and heeds LD_LIBRARY_PATH. */
    NEEDS_HOOK,
    NEEDS_OPEN_MPI,
};

/* libraries is the directory of ours. */
enum needs needs_of(const char *path, const char *libraries);
