/*
 * Atomics by the RDMA adapter, for windows of counters that span hosts. They need nothing of the
 * target's CPU, but are atomic only against each other. So in such a window every member uses them
 * for every aligned 64-bit integer: neighbours and the owner too, through a loopback connection.
 */
#include "window_inside.h"

struct atomic {
    struct transfer transfer;
    uint64_t old;
    bool done;
};

static void note_done(struct transfer *transfer)
{
    container_of(transfer, struct atomic, transfer)->done = true;
}

/* Returns the word's old value. */
static uint64_t apply(struct target *target, uint64_t address, enum transfer_kind kind,
                      uint64_t operand, uint64_t compare)
{
    struct engine *engine = target->window->engine;
    struct transport *verbs = engine->transports[TRANSPORT_VERBS];
    const struct awaited awaited = {target->window, "an atomic on", target->rank};
    struct waiter waiter = awaiting(&awaited);
    struct atomic atomic = {.transfer = {.kind = kind,
                                         .local = (char *)&atomic.old,
                                         .bytes = sizeof atomic.old,
                                         .remote = target->part.key,
                                         .operand = operand,
                                         .compare = compare,
                                         .done = note_done}};

    atomic.transfer.remote.address += address - target->part.address;
    if (!target->atomic_link &&
        verbs->ops->connect(verbs, target->job_rank, &target->atomic_link) != ADV_OK)
        job_fail(engine->directory, "%s", error_text());

    const enum transfer_state state = verbs->ops->transfer(target->atomic_link, &atomic.transfer);
    if (state == TRANSFER_REFUSED)
        job_fail(engine->directory, "the adapter has atomics, but refuses one on rank %d",
                 target->job_rank);
    while (state == TRANSFER_STARTED && !atomic.done)
        waiter_step(&waiter);
    waiter_end(&waiter);
    return atomic.old;
}

/* Any operation, by guessing the old value until the guess is right. A wrong guess means that
 * another rank has succeeded. */
static uint64_t combine(struct target *target, uint64_t address, reduce_kernel *kernel,
                        uint64_t operand)
{
    for (uint64_t guess = 0;;) {
        uint64_t combined;

        kernel((char *)&combined, (const char *)&guess, (const char *)&operand, sizeof operand);

        const uint64_t old = apply(target, address, TRANSFER_COMPARE_SWAP, combined, guess);
        if (old == guess)
            return old;
        guess = old;
    }
}

void adapter_update(const struct errand *errand, size_t offset, uint64_t address)
{
    const struct access *access = errand->access;
    const adv_op_kind op = access->reduction->op.kind;
    uint64_t operand = 0, expected, old;

    if (op != ADV_OP_KEEP)
        cursor_pack(&access->source, offset, (char *)&operand, sizeof operand);
    if (access->kind == ACCESS_COMPARE_SWAP) {
        memcpy(&expected, access->expected, sizeof expected);
        old = apply(errand->target, address, TRANSFER_COMPARE_SWAP, operand, expected);
    } else if (op == ADV_OP_SUM || op == ADV_OP_KEEP) {
        old = apply(errand->target, address, TRANSFER_FETCH_ADD, operand, 0);
    } else {
        old = combine(errand->target, address, access->reduction->kernel, operand);
    }
    if (access->kind != ACCESS_ACCUMULATE)
        cursor_unpack(&access->result, offset, (const char *)&old, sizeof old);
}
