#include "command.h"

#include <errno.h>

size_t stripes_from_runs(struct stripe *stripes, const struct iovec *runs, size_t count)
{
    size_t made = 0;

    for (size_t first = 0, end; first < count; first = end) {
        const uintptr_t address = (uintptr_t)runs[first].iov_base;
        const size_t length = runs[first].iov_len;
        const int32_t stride =
            first + 1 < count ? (int32_t)((uintptr_t)runs[first + 1].iov_base - address) : 0;
        uintptr_t next = address + (uintptr_t)(intptr_t)stride;

        for (end = first + 1;
             end < count && runs[end].iov_len == length && (uintptr_t)runs[end].iov_base == next;
             end++)
            next += (uintptr_t)(intptr_t)stride;
        stripes[made++] =
            (struct stripe){address, stride, (uint16_t)length, (uint16_t)(end - first)};
    }
    return made;
}

static const struct stripe *stripes_of(const struct command *command)
{
    return (const struct stripe *)(const void *)(command + 1);
}

static void copy_across(const struct runner *runner, enum transfer_kind kind, char *local,
                        uint64_t address, size_t bytes)
{
    const struct target *other = window_target(runner->window, runner->other_rank);

    if (!neighbour_copy(other, kind, local, address, bytes))
        job_fail(runner->window->engine->directory,
                 "a one-sided access cannot reach the %zu bytes at %p in rank %d: %s; check that "
                 "the memory is still allocated",
                 bytes, (void *)(uintptr_t)address, other->job_rank, strerror(errno));
}

/* Reads the command's place into packed bytes, or writes it from them. */
ADV_INLINE void exchange(const struct runner *runner, const struct command *command,
                         enum transfer_kind kind, char *packed)
{
    const bool is_target = runner->is_target;

    for (size_t i = 0; i < command->stripe_count; i++) {
        const struct stripe stripe = stripes_of(command)[i];
        const size_t length = stripe.length;
        char *place = (char *)(uintptr_t)stripe.address;

        for (size_t run = 0; run < stripe.count; run++) {
            if (unlikely(!is_target))
                copy_across(runner, kind, packed, (uintptr_t)place, length);
            else if (kind == TRANSFER_READ)
                direct_copy(packed, place, length);
            else
                direct_copy(place, packed, length);
            packed += length;
            place = address_at(place, stripe.stride);
        }
    }
}

static void gather(const struct runner *runner, const struct command *command, char *to)
{
    exchange(runner, command, TRANSFER_READ, to);
}

static void scatter(const struct runner *runner, const struct command *command, const char *from)
{
    exchange(runner, command, TRANSFER_WRITE, (char *)(uintptr_t)from);
}

/* `old` is what the command has fetched, or null. */
static void combine(const struct runner *runner, const struct command *command, const char *old,
                    const char *operand)
{
    reduce_kernel *kernel = reduce_kernel_for(command->op, command->element);
    char *scratch = runner->window->engine->windows->scratch;

    if (runner->is_target && command->stripe_count == 1 && stripes_of(command)->count == 1) {
        char *place = (char *)(uintptr_t)stripes_of(command)->address;

        kernel(place, place, operand, command->bytes);
        return;
    }
    if (!old)
        gather(runner, command, scratch);
    kernel(scratch, old ? old : scratch, operand, command->bytes);
    scatter(runner, command, scratch);
}

static void run(const struct runner *runner, const struct command *command, const char *operand,
                char *old)
{
    if (old)
        gather(runner, command, old);
    if (command->op == ADV_OP_KEEP)
        return;
    if (command->op != ADV_OP_REPLACE)
        combine(runner, command, old, operand);
    else if (!old || !(command->flags & COMMAND_COMPARES) ||
             !memcmp(old, operand + command->bytes, command->bytes))
        scatter(runner, command, operand);
}

size_t commands_run(const struct runner *runner, const char *commands, size_t bytes)
{
    adv_window *window = runner->window;
    struct window_control *control =
        runner->is_target ? window->control : window_target(window, runner->other_rank)->control;
    char *reply = window->engine->windows->reply;
    size_t fetched = 0;

    for (size_t at = 0; at < bytes;) {
        const struct command *command = (const struct command *)(const void *)(commands + at);
        const char *operand = (const char *)(stripes_of(command) + command->stripe_count);
        const bool fetches = command->flags & COMMAND_FETCHES;

        if (command->flags & COMMAND_GUARDED)
            guard_take(control);
        run(runner, command, operand, fetches ? reply + fetched : NULL);
        if (command->flags & COMMAND_GUARDED)
            guard_drop(control);
        fetched += fetches ? command->bytes : 0;
        at += command_size(command);
    }
    return fetched;
}
