#include "orphans.h"
#include "errors.h"
#include "pmi_line.h"

#include <dirent.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>

static bool has_child(idtype_t kind, int id)
{
    siginfo_t info;

    return waitid(kind, (id_t)id, &info, WEXITED | WNOHANG | WNOWAIT) == 0;
}

/* The caller frees the list. */
static size_t list_children(pid_t **children)
{
    DIR *processes = has_child(P_ALL, 0) ? opendir("/proc") : NULL;
    size_t count = 0;
    int pid;

    *children = NULL;
    if (!processes)
        return 0;
    for (const struct dirent *entry; (entry = readdir(processes));) {
        if (!parse_int(entry->d_name, 1, INT_MAX, &pid) || !has_child(P_PID, pid))
            continue;
        *children = must_realloc(*children, count + 1, sizeof **children);
        (*children)[count++] = pid;
    }
    closedir(processes);
    return count;
}

void orphanage_open(struct orphanage *orphanage)
{
    orphanage->spared_count = list_children(&orphanage->spared);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
}

void orphanage_close(struct orphanage *orphanage)
{
    free(orphanage->spared);
}

static bool is_spared(const struct orphanage *orphanage, pid_t pid)
{
    for (size_t i = 0; i < orphanage->spared_count; i++)
        if (orphanage->spared[i] == pid)
            return true;
    return false;
}

bool orphanage_kill(const struct orphanage *orphanage)
{
    pid_t *children;
    const size_t count = list_children(&children);
    bool killed = false;

    for (size_t i = 0; i < count; i++)
        killed |= !is_spared(orphanage, children[i]) && kill(children[i], SIGKILL) == 0;
    free(children);
    return killed;
}
