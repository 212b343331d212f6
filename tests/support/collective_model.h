/* Runs one native collective, and compares every element and gap with a naive model. */
#pragma once

#include "adverb.h"

enum trial_form { TRIAL_BLOCKING, TRIAL_NONBLOCKING, TRIAL_PERSISTENT, TRIAL_FORMS };

/* The same on all ranks. */
struct trial {
    adv_collective_kind kind;
    enum trial_form form;
    size_t count; /* Of 8-byte elements in a block; the most, where blocks vary. */
    int root;
    bool in_place;
    bool gaps;    /* Each rank picks its own layouts. */
    bool ordered; /* The operation is not commutative. */
    uint64_t seed;
};

enum { TRIAL_KINDS = ADV_EXSCAN + 1 };

/* A trial of that kind and count, with everything else drawn from the state. */
struct trial trial_draw(uint64_t *state, adv_collective_kind kind, size_t count, int ranks);

void trial_run(adv_group *group, const struct trial *trial);

/* The same in two halves, so that several can be under way. A blocking one runs in the first. */
struct attempt *trial_start(adv_group *group, const struct trial *trial);
void trial_finish(struct attempt *attempt);
