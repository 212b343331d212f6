/*
 * Accesses as commands that someone else can run. A command is followed by its stripes, which say
 * where the data lies at the target, and then by its operand, padded to a multiple of 8 bytes.
 */
#pragma once

#include "window_inside.h"

/* The most that a batch of commands, or what they fetch, may take. */
enum { BATCH_BYTES = 32 * KIB };

enum command_flags {
    COMMAND_FETCHES = 1,  /* The old bytes are appended to the reply. */
    COMMAND_GUARDED = 2,  /* It is atomic against other guarded ones. */
    COMMAND_COMPARES = 4, /* The operand is followed by the value that it may replace. */
};

/* A put replaces, and a get keeps and fetches. */
struct command {
    uint8_t flags;
    uint8_t op, element; /* adv_op_kind, adv_element */
    uint8_t stripe_count;
    uint32_t bytes;
};

/* `count` runs of equal length at equal distances. */
struct stripe {
    uint64_t address;
    int32_t stride;
    uint16_t length, count;
};

_Static_assert(BATCH_BYTES <= UINT16_MAX, "a stripe can say the length of any run");

/* Describes runs in as few stripes, at most one each, and returns their number. */
size_t stripes_from_runs(struct stripe *stripes, const struct iovec *runs, size_t count);

static inline size_t command_operand_bytes(const struct command *command)
{
    if (command->op == ADV_OP_KEEP)
        return 0;
    return command->flags & COMMAND_COMPARES ? 2 * command->bytes : command->bytes;
}

/* With all that follows it. */
static inline size_t command_size(const struct command *command)
{
    return sizeof *command + command->stripe_count * sizeof(struct stripe) +
           round_up(command_operand_bytes(command), 8);
}

/* Who runs commands: their target, or else their origin by cross-process copy. */
struct runner {
    adv_window *window;
    int other_rank;
    bool is_target;
};

/* Returns how many bytes were fetched, into the context's `reply`. */
size_t commands_run(const struct runner *runner, const char *commands, size_t bytes);
