/*
 * A board: shared slots through which the ranks of a group on one host exchange data, without
 * messages. Time passes in rounds. In each round every rank posts one slot of its own, reads those
 * that it needs, and says when it has finished reading. A slot holds a short payload itself, and
 * points into the rank's outbox for a longer one.
 *
 *     char *payload = board_open_round(board, bytes, READ_BY_OTHERS);
 *     const uint32_t round = board_post(board);
 *     ... = board_read(board, rank, round);
 *     board_finish(board, round);
 *
 * A rank waits for readers only when it needs a slot or outbox space again, so a root runs ahead.
 * It may have two rounds unfinished.
 *
 * In a group of two, each post has one reader, who can answer in the memory that it has just read
 * and so has in its cache. Long payloads go on the two ranks' trays (trays.h). And a rank that has
 * read the last round's post also leaves a copy of its own in a relay slot, which changes hands.
 */
#pragma once

#include "cpu.h"
#include "fold.h"
#include "group_state.h"
#include "trays.h"

enum {
    BOARD_DEPTH = 32,
    BOARD_STREAK = 6,
    BOARD_CALLS_PER_PROGRESS = 256,
    BOARD_SLOT_PAYLOAD = 48,
    OUTBOX_BYTES = 1 * MIB,
    BOARD_PAYLOAD_MAX = OUTBOX_BYTES / 4, /* So that two in a row never overlap. */
    LINE_PAIR = 2 * CACHE_LINE,           /* Processors fetch lines in pairs. */
};

enum payload_place { IN_SLOT, IN_OUTBOX, ON_TRAY };

/* Who reads a post. Its writer may do so only if it says so. */
enum readers { READ_BY_NONE, READ_BY_OTHERS, READ_BY_ALL };

struct board_slot {
    _Alignas(CACHE_LINE) _Atomic uint16_t round; /* Its low bits. */
    uint8_t place;
    uint32_t history; /* A hash of all the rank's calls on the board, up to this one. */
    uint64_t signature;
    union {
        char payload[BOARD_SLOT_PAYLOAD];
        struct {
            uint64_t outbox; /* From engine_share(). */
            size_t offset;
        };
        unsigned tray;
    };
};

/* One rank's part of the shared memory. */
struct seat {
    _Alignas(LINE_PAIR) _Atomic uint32_t finished; /* The last round that it has done reading. */
    _Alignas(LINE_PAIR) atomic_bool wanted; /* Some rank may be asleep, waiting for this one. */
    _Alignas(LINE_PAIR) struct board_slot slots[BOARD_DEPTH];
};

struct board_memory {
    _Alignas(LINE_PAIR) atomic_int present; /* Ranks that have not left. */
    struct {
        _Alignas(LINE_PAIR) struct board_slot slot;
    } relays[2];
    struct seat seats[];
};

/* What this rank knows of another. */
struct neighbour {
    struct bell *bell;
    uint64_t outbox;
    const char *outbox_memory;
    bool on_other_core;
};

/* One rank's view. Rounds wrap, and are compared by their difference. */
struct board {
    adv_group group; /* A copy of the scalars, for the board outlives its group. */
    struct board_memory *memory;
    struct seat *own;
    uint32_t round;   /* The last that was opened. */
    uint32_t horizon; /* All other ranks are known to have finished this one. */
    uint32_t history;
    uint32_t unhindered;        /* Rounds since this rank last waited for a post. */
    uint64_t signature, number; /* The current call's. */
    enum payload_place place;   /* Of the open round's payload. */
    enum readers readers;
    bool crowded;

    struct {
        int rank;           /* The other's in the job, or -1 if the group is larger. */
        bool has_read;      /* Its post of this rank's last round. */
        bool has_relayed;   /* In this rank's last round. */
        bool expects_relay; /* This rank wrote the slot a round ago, so it holds nothing older. */
        unsigned tray;      /* That is being read. */
    } partner;

    struct outbox *outbox; /* Null until needed, and after another board has taken it. */
    struct neighbour *neighbours;
    int *mates; /* The other ranks on this rank's core. */
    int mate_count;
    struct position *operands;     /* Room for one from each rank. */
    uint64_t numbers[BOARD_DEPTH]; /* Of the call that each slot was posted for. */
    struct list node;
};

/* On rank 0: memory for a group's board, named for the others. 0 if its pool is used up. */
uint64_t board_create(struct engine *engine, int size);

/* On every rank. Leaving is local; the memory is freed once all have left. */
struct board *board_join(const adv_group *group, uint64_t shared);
void board_leave(struct board *board);
void boards_close(struct engine *engine);

/* Has `round` reached `goal`? */
static inline bool round_reached(uint32_t round, uint32_t goal)
{
    return (int32_t)(round - goal) >= 0;
}

static inline struct board_slot *board_slot(const struct board *board, int rank, uint32_t round)
{
    return &board->memory->seats[rank].slots[round % BOARD_DEPTH];
}

/* Whether a round is the last that this rank has finished. */
static inline bool board_is_done_with(const struct board *board, uint32_t round)
{
    return atomic_load_explicit(&board->own->finished, memory_order_relaxed) == round;
}

/* Whether all other ranks have finished a round, and the same with waiting. */
bool board_is_past(struct board *board, uint32_t round);
void board_await_horizon(struct board *board, uint32_t round);

const struct board_slot *board_await_post(struct board *board, int rank, uint32_t round);
ADV_COLD void board_wake(struct board *board);
ADV_COLD _Noreturn void board_reject_post(const struct board *board, int rank, uint32_t round);

/* outbox.c: space for the open round's payload, which the slot and `place` are made to point to. */
char *outbox_reserve(struct board *board, struct board_slot *slot, size_t bytes);
ADV_COLD void outbox_map(struct board *board, int rank, uint64_t outbox);

/* Gives the board's outbox back, unless some rank may still read from it. */
bool outbox_try_release(struct board *board);
void outboxes_close(struct engine *engine);

/* detail stands for whatever else the ranks must agree on. */
static inline void board_open_call(struct board *board, uint64_t number, uint64_t signature,
                                   uint64_t detail)
{
    const uint64_t golden_ratio = 0x9e3779b97f4a7c15;
    const uint64_t mixed = (signature + detail * golden_ratio + number) * golden_ratio;

    /* A rank that never has to wait must keep its messages moving too. */
    if (unlikely(number % BOARD_CALLS_PER_PROGRESS == 0))
        engine_progress(board->group.engine);
    board->number = number;
    board->signature = signature;
    board->history = board->history * (uint32_t)golden_ratio + (uint32_t)(mixed >> 32);
}

/* Gives room for a payload of at most BOARD_PAYLOAD_MAX. */
static inline char *board_open_round(struct board *board, size_t bytes, enum readers readers)
{
    const uint32_t round = ++board->round;
    struct board_slot *slot = &board->own->slots[round % BOARD_DEPTH];

    /* Waiting for half the slots at once keeps this rank out of its readers' way for longer. */
    if (unlikely(!round_reached(board->horizon, round - BOARD_DEPTH)))
        board_await_horizon(board, round - BOARD_DEPTH / 2);
    board->place = IN_SLOT;
    board->readers = readers;
    return bytes > BOARD_SLOT_PAYLOAD ? outbox_reserve(board, slot, bytes) : slot->payload;
}

/* As bell_ring(), with one load for all ranks. */
static inline void board_ring(struct board *board)
{
    atomic_signal_fence(memory_order_seq_cst);
    if (unlikely(atomic_load_explicit(&board->own->wanted, memory_order_relaxed)))
        board_wake(board);
}

/* A rank writes the slot in one round, and its partner in the next. */
static inline struct board_slot *board_relay(const struct board *board, int rank, uint32_t round)
{
    return &board->memory->relays[((uint32_t)rank + round) % 2].slot;
}

static inline void board_seal(const struct board *board, struct board_slot *slot)
{
    slot->place = (uint8_t)board->place;
    slot->history = board->history;
    slot->signature = board->signature;
    /* Releases the payload to the acquire in slot_holds(). */
    atomic_store_explicit(&slot->round, (uint16_t)board->round, memory_order_release);
}

static inline uint32_t board_post(struct board *board)
{
    const uint32_t round = board->round;
    struct board_slot *slot = &board->own->slots[round % BOARD_DEPTH];

    board->partner.expects_relay =
        board->partner.has_relayed && board_is_done_with(board, round - 1);
    board->partner.has_relayed = board->partner.has_read && board->readers != READ_BY_NONE;
    board->partner.has_read = false;
    if (board->partner.has_relayed) {
        struct board_slot *relay = board_relay(board, board->group.rank, round);

        memcpy(relay->payload, slot->payload, BOARD_SLOT_PAYLOAD);
        board_seal(board, relay);
    }
    board_seal(board, slot);
    /* A rank that keeps running ahead of its readers would wait for each line in turn. */
    if (++board->unhindered > BOARD_STREAK && !board->crowded)
        cpu_prefetch_to_write(&board->own->slots[(round + BOARD_DEPTH / 2 - 1) % BOARD_DEPTH]);
    board->numbers[round % BOARD_DEPTH] = board->number;
    board_ring(board);
    return round;
}

static inline bool slot_holds(const struct board_slot *slot, uint32_t round)
{
    return atomic_load_explicit(&slot->round, memory_order_acquire) == (uint16_t)round;
}

static inline bool board_has_posted(const struct board *board, int rank, uint32_t round)
{
    return slot_holds(board_slot(board, rank, round), round);
}

/* Where a post is likely to be seen first. Once this rank has posted a later round, its partner may
 * write the relay again, so then it is not read. */
static inline const struct board_slot *board_watched_slot(const struct board *board, int rank,
                                                          uint32_t round)
{
    return board->partner.expects_relay && round == board->round ? board_relay(board, rank, round)
                                                                 : board_slot(board, rank, round);
}

/* Waits for another rank's payload. It lasts until the round is finished. */
static inline const char *board_read(struct board *board, int rank, uint32_t round)
{
    const struct board_slot *slot = board_watched_slot(board, rank, round);

    if (!slot_holds(slot, round))
        slot = board_await_post(board, rank, round);
    if (unlikely(slot->history != board->history || slot->signature != board->signature))
        board_reject_post(board, rank, round);
    if (board->partner.rank >= 0) {
        board->partner.has_read = round == board->round;
        if (!round_reached(board->horizon, round - 2)) /* It has at most two unfinished. */
            board->horizon = round - 2;
    }
    if (slot->place == IN_SLOT)
        return slot->payload;
    if (slot->place == ON_TRAY) {
        board->partner.tray = slot->tray;
        return tray_memory(engine_trays(board->group.engine, board->partner.rank), slot->tray);
    }
    if (unlikely(board->neighbours[rank].outbox != slot->outbox))
        outbox_map(board, rank, slot->outbox);
    return board->neighbours[rank].outbox_memory + slot->offset;
}

static inline void board_finish(struct board *board, uint32_t round)
{
    if (board->partner.tray != NO_TRAY) {
        trays_gain(engine_trays(board->group.engine, board->partner.rank), board->partner.tray);
        board->partner.tray = NO_TRAY;
    }
    /* Orders this rank's reads before the writes that follow the acquire in board_is_past(). */
    atomic_store_explicit(&board->own->finished, round, memory_order_release);
    board_ring(board);
}
