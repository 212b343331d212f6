/* The cost of one round of messages or local work: the terms of the formulas in cost.c. */
#pragma once

#include "cost.h"

/* What each busy rank sends, or receives if that is more. */
struct traffic {
    double messages, bytes;
};

/* One rank in `spacing` is busy, with partners in its own range of `range` ranks. */
double round_ns(const struct model *model, int range, int spacing, struct traffic traffic);

/* Every rank sends `reach` ranks on, so that some always cross the outermost boundary. */
double shift_ns(const struct model *model, int reach, struct traffic traffic);

/* Every rank sends `block` bytes to every other, `window` of them at a time. */
double all_pairs_ns(const struct model *model, int window, double block);

double copy_ns(const struct model *model, int spacing, double bytes);
double reduce_ns(const struct model *model, int spacing, double bytes);
