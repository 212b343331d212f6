/* Joining a job under any launcher, watching over it, and leaving it. */
#pragma once

#include "activity.h"
#include "adverb/context.h"
#include "bell.h"
#include "directory.h"
#include "loop.h"
#include "place.h"
#include "settings.h"

/* Finds the launcher, or uses options->allgather. The caller then publishes and fences. */
adv_result bootstrap_open(const adv_options *options, struct loop *loop,
                          const struct settings *settings, struct directory **directory);

/* After the fence: joins the tree of service threads that carries liveness, abort and deadlock
 * checks. Does not wait for other ranks. */
adv_result bootstrap_watch(struct directory *directory, struct activity_source *activity);

/* Announces that this rank is finalizing. The bell rings when all are. */
void bootstrap_leave(struct directory *directory, struct bell *bell);
bool bootstrap_all_left(const struct directory *directory);

/* Stops reading activity and ringing the bell, signs off with the launcher, and frees. */
void bootstrap_close(struct directory *directory);

/* How many threads the launcher's client library has started. None of them can send a message. */
int bootstrap_thread_count(const struct directory *directory);

/* Fills every level but the host. Without `within_host` only the switch, which costs nothing. */
void bootstrap_place(struct place *place, bool within_host);
