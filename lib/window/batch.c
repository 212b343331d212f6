/*
 * Accesses that the target runs. They are collected into batches, each of which is one packet and
 * gets one reply, and they run in order.
 *
 * A neighbour that is inside the library answers sooner than a system call would return, but one
 * that computes does not answer at all. So an origin waits about as long as cross-process copy
 * would take, and then revokes its batches and runs them itself. A word in the target's control
 * block decides who runs each. Until the target has seen the revoked ones, it is sent no more.
 */
#include "clock.h"
#include "command.h"

enum {
    SENT_MAX = 32, /* Batches on their way to one target. */
    FETCHES_MAX = 64,
    RUNS_MAX = UINT8_MAX, /* In one command. */

    /* A longer batch is copied out first: one memcpy() fetches another core's lines faster than
     * the commands would, one by one. */
    IN_PLACE_MAX = 256,

    /* How long a neighbour has to start on a batch, and how much longer for its runs and bytes. */
    PATIENCE_NS = 2000,
    RUN_PATIENCE_NS = 400,
    BYTES_PER_NS = 4,

    /* Up to this many runs, copying them is quicker than waiting for a neighbour to get a core. */
    CROWDED_RUNS_MAX = 16,
};

/* Where fetched bytes go. */
struct fetch {
    struct cursor to;
    size_t offset, bytes;
    struct access_request *request;
};

struct batch {
    struct operation operation;
    struct list node;
    uint32_t number;
    uint64_t deadline_ns; /* 0 until it is the oldest that was sent. */
    size_t bytes, fetched_bytes, fetch_count, run_count;
    struct fetch fetches[FETCHES_MAX];
    _Alignas(uint64_t) char commands[BATCH_BYTES];
};

size_t batch_bytes(void)
{
    return sizeof(struct batch);
}

static struct batch *oldest_sent(const struct target *target)
{
    return container_of(target->sent_batches.next, struct batch, node);
}

static void finish(struct batch *batch, const char *reply)
{
    struct target *target = batch->operation.target;

    for (size_t i = 0; i < batch->fetch_count; i++) {
        const struct fetch *fetch = &batch->fetches[i];

        cursor_unpack(&fetch->to, fetch->offset, reply, fetch->bytes);
        reply += fetch->bytes;
        layout_release(fetch->to.layout);
        access_request_drop(fetch->request);
    }
    operation_end(&batch->operation);
    pool_put(&target->window->engine->windows->batches, batch);
}

static struct batch *take_oldest(struct target *target)
{
    struct batch *batch = oldest_sent(target);

    list_remove(&batch->node);
    target->sent_count--;
    return batch;
}

static void run_here(struct batch *batch)
{
    const struct target *target = batch->operation.target;
    const struct runner runner = {target->window, target->rank, false};

    commands_run(&runner, batch->commands, batch->bytes);
    finish(batch, target->window->engine->windows->reply);
}

static bool can_run_here(const struct target *target)
{
    return target->control && target->window->copies;
}

static void send_open(struct target *target)
{
    struct batch *batch = target->open_batch;
    const adv_window *window = target->window;

    if (!batch)
        return;
    target->open_batch = NULL;
    if (can_run_here(target) && !target->sent_count &&
        (target->revoked_count ||
         (window->engine->crowded && batch->run_count <= CROWDED_RUNS_MAX))) {
        run_here(batch);
        return;
    }
    batch->number = ++target->last_batch;
    list_append(&target->sent_batches, &batch->node);
    target->sent_count++;
    window_send(window, target->rank, PACKET_BATCH, batch->number, batch->commands, batch->bytes);
}

void batches_send(adv_window *window, struct target *target)
{
    if (target) {
        send_open(target);
        return;
    }
    list_for_each (node, &window->engine->windows->batching) {
        target = container_of(node, struct target, batching);
        if (target->window == window)
            send_open(target);
    }
}

/* Claims the batches from `first` to `last`, if nobody has claimed the first. The guard orders the
 * accesses that need it, and a reply comes between one runner's batches and the other's. */
static bool claim(_Atomic uint32_t *word, uint32_t first, uint32_t last)
{
    uint32_t previous = first - 1;

    return atomic_compare_exchange_strong_explicit(word, &previous, last, memory_order_acq_rel,
                                                   memory_order_acquire);
}

static bool revoke_if_late(struct target *target)
{
    struct batch *oldest = oldest_sent(target);
    const uint64_t now_ns = clock_ns();
    const bool late = oldest->deadline_ns && now_ns > oldest->deadline_ns;

    if (late || !oldest->deadline_ns)
        oldest->deadline_ns = now_ns + PATIENCE_NS + oldest->run_count * RUN_PATIENCE_NS +
                              (oldest->bytes + oldest->fetched_bytes) / BYTES_PER_NS;
    if (!late || !claim(&target->control->claims[target->window->own_index], oldest->number,
                        target->last_batch))
        return false;
    target->revoked_count += target->sent_count;
    while (target->sent_count)
        run_here(take_oldest(target));
    return true;
}

bool batches_advance(struct windows *windows)
{
    bool moved = false;

    list_for_each (node, &windows->batching) {
        struct target *target = container_of(node, struct target, batching);

        moved |= target->open_batch != NULL;
        send_open(target);
        if (target->sent_count && can_run_here(target))
            moved |= revoke_if_late(target);
        if (!target->sent_count) {
            list_remove(node);
            list_init(node);
        }
    }
    return moved;
}

void batch_serve(adv_window *window, int rank, uint32_t number, const struct packet *packet)
{
    const struct runner runner = {window, rank, true};
    const int index = neighbour_index(window, rank);
    const bool runs = index < 0 || claim(&window->control->claims[index], number, number);
    const char *commands = packet->payload;

    if (packet->bytes > IN_PLACE_MAX)
        commands = memcpy(window->engine->windows->inbox, commands, packet->bytes);

    const size_t fetched = runs ? commands_run(&runner, commands, packet->bytes) : 0;

    window_send(window, rank, PACKET_BATCH_REPLY, runs, window->engine->windows->reply, fetched);
}

void batch_take_reply(struct target *target, bool was_run, const char *reply)
{
    if (was_run)
        finish(take_oldest(target), reply);
    else
        target->revoked_count--;
}

static bool has_room(const struct batch *batch, const struct command *command, size_t capacity)
{
    const size_t fetched = command->flags & COMMAND_FETCHES ? command->bytes : 0;

    return batch->bytes + command_size(command) <= capacity &&
           batch->fetched_bytes + fetched <= capacity && batch->fetch_count < FETCHES_MAX;
}

static struct batch *open_batch(struct target *target)
{
    struct windows *windows = target->window->engine->windows;
    struct batch *batch = pool_get(&windows->batches);

    batch->deadline_ns = batch->bytes = batch->fetched_bytes = 0;
    batch->fetch_count = batch->run_count = 0;
    operation_begin(&batch->operation, target);
    if (list_is_empty(&target->batching))
        list_append(&windows->batching, &target->batching);
    windows_activate(windows);
    target->open_batch = batch;
    return batch;
}

static bool is_congested(const struct target *target)
{
    return target->sent_count >= SENT_MAX ||
           (target->sent_count && peer_has_backlog(target_peer(target)));
}

static ADV_NOINLINE void await_replies(const struct target *target)
{
    const struct awaited awaited = {target->window, "earlier accesses to", target->rank};
    struct waiter waiter = awaiting(&awaited);

    while (is_congested(target))
        waiter_step(&waiter);
    waiter_end(&waiter);
}

/* While it waits, another thread may open a batch and fill it. */
static struct batch *batch_for(struct target *target, const struct command *command,
                               size_t capacity)
{
    while (!target->open_batch || !has_room(target->open_batch, command, capacity)) {
        send_open(target);
        if (is_congested(target))
            await_replies(target);
        operations_make_room(target->window);
        if (!target->open_batch)
            return open_batch(target);
    }
    return target->open_batch;
}

static struct command command_for(const struct access *access)
{
    static const uint8_t flags[] = {
        [ACCESS_ACCUMULATE] = COMMAND_GUARDED,
        [ACCESS_FETCH] = COMMAND_GUARDED | COMMAND_FETCHES,
        [ACCESS_COMPARE_SWAP] = COMMAND_GUARDED | COMMAND_FETCHES | COMMAND_COMPARES,
    };

    if (access->kind == ACCESS_PUT)
        return (struct command){.op = ADV_OP_REPLACE};
    if (access->kind == ACCESS_GET)
        return (struct command){.op = ADV_OP_KEEP, .flags = COMMAND_FETCHES};
    return (struct command){.flags = flags[access->kind],
                            .op = (uint8_t)access->reduction->op.kind,
                            .element = (uint8_t)access->reduction->layout->element};
}

/* Cuts a piece of whole elements that fits an empty batch. Returns the number of its runs. */
static size_t cut(const struct errand *errand, size_t offset, size_t bytes, size_t capacity,
                  struct command *command, struct stripe *stripes)
{
    const struct access *access = errand->access;
    const size_t unit = access->reduction ? access->reduction->unit : 1;
    const size_t limit =
        access->place.layout ? capacity / 2 : capacity - sizeof *command - sizeof *stripes;

    if (bytes > limit)
        bytes = limit - limit % unit;
    if (!access->place.layout) {
        *stripes = (struct stripe){.address = (uintptr_t)access->place.base + offset,
                                   .length = (uint16_t)bytes,
                                   .count = 1};
        command->stripe_count = 1;
        command->bytes = (uint32_t)bytes;
        return 1;
    }

    struct iovec runs[RUNS_MAX];
    const size_t runs_max = min_size(RUNS_MAX, capacity / 2 / sizeof *stripes - 1);
    size_t count = cursor_runs(&access->place, offset, bytes, runs, runs_max, &bytes);
    if (bytes % unit) /* A pair with a gap takes two runs. */
        count = cursor_runs(&access->place, offset, bytes - bytes % unit, runs, runs_max, &bytes);
    command->stripe_count = (uint8_t)stripes_from_runs(stripes, runs, count);
    command->bytes = (uint32_t)bytes;
    return count;
}

static void write_operand(const struct access *access, size_t offset, const struct command *command,
                          char *to)
{
    const size_t bytes = command_operand_bytes(command);

    if (bytes % 8)
        memset(to + bytes - bytes % 8, 0, 8);
    if (bytes)
        cursor_pack(&access->source, offset, to, command->bytes);
    if (command->flags & COMMAND_COMPARES)
        memcpy(to + command->bytes, access->expected, command->bytes);
}

static void note_fetch(struct batch *batch, const struct errand *errand, size_t offset,
                       size_t bytes)
{
    batch->fetches[batch->fetch_count++] =
        (struct fetch){errand->access->result, offset, bytes, errand->request};
    batch->fetched_bytes += bytes;
    batch->operation.borrows = true;
    layout_retain(errand->access->result.layout);
    access_request_hold(errand->request);
}

size_t batch_add(const struct errand *errand, size_t offset, size_t bytes)
{
    struct target *target = errand->target;
    const size_t capacity = min_size(BATCH_BYTES, target_peer(target)->link->packet_max) & ~7U;
    struct command command = command_for(errand->access);
    struct stripe stripes[RUNS_MAX];
    const size_t run_count = cut(errand, offset, bytes, capacity, &command, stripes);
    const size_t stripe_bytes = command.stripe_count * sizeof stripes[0];

    struct batch *batch = batch_for(target, &command, capacity);
    char *to = batch->commands + batch->bytes;
    memcpy(to, &command, sizeof command);
    direct_copy(to + sizeof command, (const char *)stripes, stripe_bytes);
    write_operand(errand->access, offset, &command, to + sizeof command + stripe_bytes);
    batch->bytes += command_size(&command);
    batch->run_count += run_count;
    if (command.flags & COMMAND_FETCHES)
        note_fetch(batch, errand, offset, command.bytes);
    return command.bytes;
}
