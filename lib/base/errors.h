/* An error gives what failed, why, and what to do, once, where the cause is known. */
#pragma once

#include "adverb/types.h"
#include "compiler.h"

enum { ERROR_TEXT_MAX = 1024 };

/* Keeps the text for this thread, whose old text may be an argument. */
ADV_COLD ADV_PRINTF(1, 2) void error_format(const char *format, ...);

/* Keeps the text and gives code, which callers pass up unchanged. A macro, so that compilers and
 * analysers see the value. */
#define error_set(code, ...) (error_format(__VA_ARGS__), (adv_result)(code))

/* ADV_ERR_SYSTEM with "cannot <action>: <errno's text>", and a remedy if errno names a limit. */
#define error_system(action) (error_format_errno(action), (adv_result)ADV_ERR_SYSTEM)
ADV_COLD void error_format_errno(const char *action);

const char *error_text(void);

/* For bookkeeping that no caller could do without: these end the process with a message rather
 * than return null. Memory whose size a user chose goes through malloc and an error instead. */
__attribute__((malloc, returns_nonnull)) void *must_alloc(size_t bytes);
__attribute__((malloc, returns_nonnull)) void *must_calloc(size_t count, size_t bytes);
__attribute__((returns_nonnull)) void *must_realloc(void *memory, size_t count, size_t bytes);
