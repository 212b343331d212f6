/*
 * Adverb's native API: messages, collectives and one-sided access over RDMA and shared memory.
 * C11, usable from C++. Link with -ladverb.
 *
 * Errors. By default a failing call prints the rank, call, cause and remedy, and ends the job.
 * With adv_options.errors_return it returns a code instead, changes nothing, and leaves the text
 * in adv_error_message().
 *
 * Threads. Unless a call says otherwise, one thread at a time may be inside the calls of one
 * context, or any number if it was opened with adv_options.threads. A request belongs to one
 * thread at a time.
 */
#ifndef ADVERB_H
#define ADVERB_H

#include "adverb/context.h"
#include "adverb/message.h"
#include "adverb/types.h"

#include "adverb/collective.h"
#include "adverb/layout.h"
#include "adverb/window.h"

#endif
