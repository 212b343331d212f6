/* What a call would use and cost, shared slots included: for the tools that explain the choice. */
#pragma once

#include "cost.h"

struct forecast {
    enum algorithm algorithm;
    double ns;
};

/* For a call on doubles. bytes is as for algorithm_cost_ns(). */
struct forecast forecast_call(const struct model *model, enum collective_kind kind, size_t bytes,
                              bool blocking);
