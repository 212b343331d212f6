/* A set of address ranges that may overlap: an intrusive treap. All zero is an empty set. */
#pragma once

#include "compiler.h"

/* The addresses [start, end). */
struct extent {
    uintptr_t start, end;
};

struct interval {
    struct extent extent;
    struct interval *left, *right;
    uintptr_t reach; /* The highest end in this subtree. */
};

struct intervals {
    struct interval *root;
};

void intervals_insert(struct intervals *set, struct interval *member);
void intervals_remove(struct intervals *set, const struct interval *member);

/* Each gives some member that fits, or null, in logarithmic time. */
struct interval *intervals_covering(const struct intervals *set, struct extent extent);
struct interval *intervals_overlapping(const struct intervals *set, struct extent extent);
struct interval *intervals_starting_at(const struct intervals *set, uintptr_t start);
