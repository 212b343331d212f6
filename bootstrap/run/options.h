/* adverb-run's command line. */
#pragma once

#include "adverb/types.h"
#include "words.h"

/* How another launcher calls adverb-run back on each host, and what stands for ':' there. */
#define AS_RANK_FLAG "--as-rank"
#define NEXT_PROGRAM_WORD "--next-program"

enum bind_choice {
    BIND_AUTO,
    BIND_NONE,
    BIND_HWTHREAD,
    BIND_CORE,
    BIND_L3CACHE,
    BIND_NUMA,
    BIND_PACKAGE,
};

struct program {
    int count; /* 0: not given */
    const char *directory;
    struct words environment; /* NAME=value */
    struct words arguments;
};

struct options {
    struct program *programs;
    int program_count;
    int size; /* Known after options_set_size(). */
    struct words environment;
    struct words host_lists;
    const char *host_file;
    int ranks_per_host, cores_per_rank; /* 0: not given */
    enum bind_choice bind;
    bool oversubscribe, report_bindings, tag_output, no_drop_in, as_rank, help, version;
};

/* arguments ends with a null, and outlives the options. Destroy them after a failure too. */
adv_result options_parse(struct options *options, char *const *arguments);
void options_destroy(struct options *options);
void options_print_help(void);

/* A lone program without -n gets `slots` ranks. */
adv_result options_set_size(struct options *options, int slots);
const struct program *options_program_of(const struct options *options, int rank);
