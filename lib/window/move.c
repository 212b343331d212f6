/* Puts and gets as the transport's transfers: RDMA writes and reads, or cross-process copies. */
#include "window_inside.h"

/* A buffer with gaps is packed and moved in pieces of this size. */
enum { STAGED_MAX = 64 * KIB };

struct move {
    struct operation operation;
    struct transfer transfer;
    struct transport *transport;
    struct pin pin;
    char *staging;        /* Null if the caller's buffer or `small` is used. */
    struct cursor result; /* Where a staged get goes; without a layout otherwise. */
    size_t offset;
    struct access_request *request;
    char small[2 * CACHE_LINE]; /* Holds a short put, so that its buffer is free at once. */
};

size_t move_bytes(void)
{
    return sizeof(struct move);
}

/* Null if there is no memory for it. */
static char *take_staging(struct windows *windows)
{
    char *block = windows->idle_staging_count ? windows->idle_staging[--windows->idle_staging_count]
                                              : engine_alloc(windows->engine, STAGED_MAX);

    windows->busy_staging_count += block != NULL;
    return block;
}

static void return_staging(struct windows *windows, char *block)
{
    windows->busy_staging_count--;
    windows->idle_staging[windows->idle_staging_count++] = block;
}

/* Afterwards a move can begin and take a staging block. */
static void make_room(adv_window *window)
{
    const struct awaited awaited = {window, "earlier accesses to", -1};
    struct waiter waiter = awaiting(&awaited);

    operations_make_room(window);
    while (window->engine->windows->busy_staging_count == STAGING_BLOCKS)
        waiter_step(&waiter);
    waiter_end(&waiter);
}

static void release(struct move *move)
{
    struct engine *engine = move->operation.target->window->engine;

    if (move->transfer.pin)
        move->transport->ops->unpin(move->transport, &move->pin);
    if (move->staging)
        return_staging(engine->windows, move->staging);
    layout_release(move->result.layout);
    operation_end(&move->operation);
    access_request_drop(move->request);
    pool_put(&engine->windows->moves, move);
}

static void finish(struct transfer *transfer)
{
    struct move *move = container_of(transfer, struct move, transfer);

    if (move->result.layout)
        cursor_unpack(&move->result, move->offset, transfer->local, transfer->bytes);
    release(move);
}

/* Chooses the transfer's local memory, and may shorten it. False if there is none to be had. */
static bool prepare(struct move *move, const struct errand *errand)
{
    struct transfer *transfer = &move->transfer;
    const bool puts = transfer->kind == TRANSFER_WRITE;
    const struct cursor *buffer = puts ? &errand->access->source : &errand->access->result;
    const bool small = transfer->bytes <= sizeof move->small;
    const bool in_place = !buffer->layout && !(puts && small);

    if (in_place) {
        transfer->local = buffer->base + move->offset;
    } else if (small) {
        transfer->local = move->small;
    } else {
        transfer->bytes = min_size(transfer->bytes, STAGED_MAX);
        transfer->local = move->staging = take_staging(errand->target->window->engine->windows);
        if (!move->staging)
            return false;
    }
    if (!in_place && puts) {
        cursor_pack(buffer, move->offset, transfer->local, transfer->bytes);
    } else {
        move->operation.borrows = true;
        move->request = errand->request;
        access_request_hold(move->request);
        move->result = *buffer;
        layout_retain(buffer->layout);
    }
    if (transfer->bytes <= TRANSFER_UNPINNED_MAX)
        return true;
    if (move->transport->ops->pin(move->transport, transfer->local, transfer->bytes,
                                  puts ? PIN_READ : PIN_WRITE, &move->pin))
        transfer->pin = &move->pin;
    return transfer->pin != NULL;
}

size_t move_start(const struct errand *errand, const struct area *area, size_t offset,
                  uint64_t address, size_t bytes)
{
    struct target *target = errand->target;
    struct link *link = target_peer(target)->link;

    make_room(target->window);

    struct move *move = pool_get(&target->window->engine->windows->moves);
    memset(move, 0, offsetof(struct move, small));
    operation_begin(&move->operation, target);
    move->transport = link->transport;
    move->offset = offset;
    move->transfer = (struct transfer){
        .kind = errand->access->kind == ACCESS_PUT ? TRANSFER_WRITE : TRANSFER_READ,
        .peer_waits = true, /* Offering it a share costs little if it does not. */
        .bytes = bytes,
        .remote = target->control ? (struct remote_key){.address = area->address} : area->key,
        .done = finish};
    move->transfer.remote.address += address - area->address;

    const enum transfer_state state = prepare(move, errand)
                                          ? link->transport->ops->transfer(link, &move->transfer)
                                          : TRANSFER_REFUSED;
    const size_t taken = state == TRANSFER_REFUSED ? 0 : move->transfer.bytes;
    if (state == TRANSFER_DONE)
        finish(&move->transfer);
    else if (state == TRANSFER_REFUSED)
        release(move);
    return taken;
}
