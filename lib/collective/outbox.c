/*
 * An outbox is a ring of shared memory for the payloads that are too long for a slot. A rank has a
 * few, and lends each to one board at a time, so their memory does not grow with its groups.
 * A group of two uses its ranks' trays first.
 */
#include "board.h"

#include <stdlib.h>

enum {
    OUTBOXES_KEPT = 4, /* There are more only while all of those hold unread payloads. */
    RING_BYTES_MIN = 32 * KIB,
    RING_PAYLOADS = 8, /* Short payloads use only the start of the ring, which stays in cache. */
};

struct stretch {
    uint32_t round, start, end;
};

struct outbox {
    struct list node;
    struct board *board; /* Null if it is free. */
    char *memory;
    uint64_t shared;

    struct stretch stretches[BOARD_DEPTH]; /* By round. */
    struct stretch last;
};

bool outbox_try_release(struct board *board)
{
    struct outbox *outbox = board->outbox;

    if (!outbox)
        return true;
    /* Another thread is inside a collective on the board. */
    if (!board_is_done_with(board, board->round))
        return false;
    if (board->round - outbox->last.round < BOARD_DEPTH &&
        !board_is_past(board, outbox->last.round))
        return false;
    outbox->board = NULL;
    board->outbox = NULL;
    return true;
}

static struct outbox *outbox_new(struct engine *engine)
{
    struct collectives *all = engine->collectives;
    struct outbox *outbox = must_calloc(1, sizeof *outbox);

    outbox->memory = engine_alloc(engine, OUTBOX_BYTES);
    if (!outbox->memory)
        job_fail(engine->directory, "no shared memory for a collective: %s", error_text());
    outbox->shared = engine_share(engine, outbox->memory, OUTBOX_BYTES);
    list_append(&all->outboxes, &outbox->node);
    all->outbox_count++;
    return outbox;
}

/* Never waits: the readers of another group may be waiting for this one. */
static struct outbox *find_outbox(struct engine *engine)
{
    struct collectives *all = engine->collectives;

    list_for_each (node, &all->outboxes) {
        struct outbox *outbox = container_of(node, struct outbox, node);

        if (!outbox->board)
            return outbox;
    }
    if (all->outbox_count >= OUTBOXES_KEPT) {
        list_for_each (node, &all->outboxes) {
            struct outbox *outbox = container_of(node, struct outbox, node);

            if (outbox_try_release(outbox->board))
                return outbox;
        }
    }
    return outbox_new(engine);
}

static ADV_COLD struct outbox *borrow_outbox(struct board *board)
{
    struct outbox *outbox = find_outbox(board->group.engine);

    /* The one that was borrowed longest ago is the first to be taken back. */
    list_remove(&outbox->node);
    list_append(&board->group.engine->collectives->outboxes, &outbox->node);
    memset(outbox->stretches, 0, sizeof outbox->stretches);
    outbox->last = (struct stretch){0};
    outbox->board = board;
    board->outbox = outbox;
    return outbox;
}

/* Waits for the readers of the newest payload that lies in the way. */
static void await_space(struct board *board, const struct stretch *wanted)
{
    for (uint32_t round = wanted->round - 1; !round_reached(board->horizon, round); round--) {
        const struct stretch *used = &board->outbox->stretches[round % BOARD_DEPTH];

        if (used->round == round && used->start < wanted->end && wanted->start < used->end) {
            board_await_horizon(board, round);
            return;
        }
    }
}

static char *take_tray(struct board *board, struct board_slot *slot, size_t bytes)
{
    struct trays *trays = engine_trays(board->group.engine, board->partner.rank);

    if (bytes > trays->bytes || !trays->count)
        return NULL;
    board->place = ON_TRAY;
    slot->tray = trays_take(trays);
    return tray_memory(trays, slot->tray);
}

static char *take_stretch(struct board *board, struct board_slot *slot, size_t bytes)
{
    struct outbox *outbox = likely(board->outbox) ? board->outbox : borrow_outbox(board);
    const size_t length = round_up(bytes, LINE_PAIR);
    const size_t wanted = (board->crowded ? BOARD_DEPTH : RING_PAYLOADS) * length;
    const size_t ring_bytes = min_size(max_size(wanted, RING_BYTES_MIN), OUTBOX_BYTES);
    /* The last payload may belong to an unfinished round, so going back must not reach it. */
    const bool wraps = outbox->last.end + length > ring_bytes && length <= outbox->last.start;
    const uint32_t start = wraps ? 0 : outbox->last.end;
    const struct stretch stretch = {board->round, start, start + (uint32_t)length};

    await_space(board, &stretch);
    outbox->stretches[board->round % BOARD_DEPTH] = stretch;
    outbox->last = stretch;
    board->place = IN_OUTBOX;
    slot->outbox = outbox->shared;
    slot->offset = start;
    return outbox->memory + start;
}

char *outbox_reserve(struct board *board, struct board_slot *slot, size_t bytes)
{
    char *tray = board->partner.rank >= 0 && board->readers == READ_BY_OTHERS
                     ? take_tray(board, slot, bytes)
                     : NULL;

    return tray ? tray : take_stretch(board, slot, bytes);
}

void outbox_map(struct board *board, int rank, uint64_t outbox)
{
    board->neighbours[rank].outbox = outbox;
    board->neighbours[rank].outbox_memory = engine_map(board->group.engine, outbox);
}

void outboxes_close(struct engine *engine)
{
    list_for_each (node, &engine->collectives->outboxes) {
        struct outbox *outbox = container_of(node, struct outbox, node);

        engine_free(engine, outbox->memory);
        free(outbox);
    }
}
