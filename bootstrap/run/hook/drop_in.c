/*
 * libadverb-dropin.so, a hook for the dynamic loader (rtld-audit(7)): whoever asks for an MPICH
 * library gets Adverb's, whatever the RPATH, and also through dlopen().
 *
 * Unlike LD_PRELOAD it loads nothing into programs that use no MPI, and leaves the order of
 * libraries alone, which sanitizers and PMPI tools rely on.
 */
#include "sonames.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define EXPORTED __attribute__((visibility("default")))

/* The loader calls with its lock held, and copies the answer. */
static char answer[PATH_MAX];

EXPORTED unsigned la_version(unsigned version)
{
    return version < LAV_CURRENT ? version : LAV_CURRENT;
}

EXPORTED char *la_objsearch(const char *name, uintptr_t *cookie, unsigned flag)
{
    const char *replacement = flag == LA_SER_ORIG ? replacement_for(name) : NULL;
    Dl_info self;

    (void)cookie;
    if (!replacement || !dladdr(answer, &self))
        return (char *)(uintptr_t)name;
    snprintf(answer, sizeof answer, "%.*s%s", (int)(file_name(self.dli_fname) - self.dli_fname),
             self.dli_fname, replacement);
    return answer;
}

/* Open MPI would find no launcher of its own, and run every rank as a job by itself. */
EXPORTED unsigned la_objopen(struct link_map *map, Lmid_t space, uintptr_t *cookie)
{
    const char *rank = getenv("PMI_RANK");

    (void)space;
    (void)cookie;
    if (!is_open_mpi(map->l_name))
        return 0;
    if (rank && strcmp(rank, "0") != 0)
        sleep(2); /* Rank 0 speaks for all, and its exit ends the job. */
    dprintf(STDERR_FILENO, "adverb: the program loads %s, so it " OPEN_MPI_TEXT "\n", map->l_name);
    _exit(1);
}
