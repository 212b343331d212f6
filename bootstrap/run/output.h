/* Passes the ranks' output on in whole lines, on a thread of its own: the reader may be slow. */
#pragma once

#include "adverb/types.h"

struct output;

/* Makes the pipes for a rank's stdout and stderr; `ends` are the rank's. */
adv_result output_add(struct output *output, int rank, int ends[2]);

struct output *output_create(int ranks, bool tagged);

/* After the last fork. */
adv_result output_start(struct output *output);

/* Passes on what is left; output may be null. With `more_follows`, stderr ends at a new line.
 * False, after saying why, if some output could not be written. */
bool output_close(struct output *output, bool more_follows);
