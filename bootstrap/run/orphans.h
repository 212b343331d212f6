/* Processes that the ranks leave behind, such as a program whose wrapper script has been killed. */
#pragma once

#include "compiler.h"

#include <sys/types.h>

struct orphanage {
    pid_t *spared; /* Children from before the exec, such as the tee of "> >(tee log)". */
    size_t spared_count;
};

/* Before the first fork: from now on, orphans become children of this process. */
void orphanage_open(struct orphanage *orphanage);
void orphanage_close(struct orphanage *orphanage);

/* Kills every child, ranks included. Returns whether there was any. */
bool orphanage_kill(const struct orphanage *orphanage);
