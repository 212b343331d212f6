/* adverb-bench's command line. */
#pragma once

#include "adverb.h"
#include "compiler.h"

enum { LIST_MAX = 64 };

struct list_of_numbers {
    size_t values[LIST_MAX];
    size_t count; /* 0: not given. */
};

struct options {
    const char *reply; /* For --help and --version: all there is to do is print this. */
    const char *test;
    struct list_of_numbers sizes, ranks;
    double seconds; /* For each figure. */
    bool json, check, alloc, nonblocking, every_rank;
    unsigned tolerance, repeat;
    const char *output;
    char **command; /* What follows the test's name; ends with null. */
};

/* ADV_ERR_ARGUMENT, with error_text(). */
adv_result options_read(struct options *options, int argc, char **argv);

/* The sizes that were given, or else these, written as for --sizes. */
struct list_of_numbers options_sizes(const struct options *options, const char *fallback);
