/* Which CPUs each rank runs on. */
#pragma once

#include "options.h"

struct binding;

/* Null if the ranks stay unbound. Other jobs keep off the chosen cores until binding_destroy(). */
struct binding *binding_plan(const struct options *options);
void binding_destroy(struct binding *binding);

/* Binds the calling process. */
void binding_apply(const struct binding *binding, int rank, bool report);

/* Prints the CPUs that another launcher has given the calling process. */
void binding_report_inherited(int rank);
