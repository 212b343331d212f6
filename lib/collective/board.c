/* A board's life, and waiting on one. */
#include "board.h"
#include "cpu.h"
#include "signature.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    SEATS_OWNED_MAX = 4096,    /* Bounds what one rank allocates, at 9 MiB. */
    QUICK_LOOKS = 24,          /* For a post, before a wait moves any other traffic. */
    ROUNDS_BEFORE_WRAP = 1000, /* Few, so that every test covers the wrap. */
};

#define FIRST_HORIZON ((uint32_t)-ROUNDS_BEFORE_WRAP)

static uint32_t finished_by(const struct board *board, int rank)
{
    return atomic_load_explicit(&board->memory->seats[rank].finished, memory_order_acquire);
}

/* The signature that a rank posted in a round, if the slot still holds it. */
static uint64_t signature_in(const struct board *board, int rank, uint32_t round)
{
    if (board_has_posted(board, rank, round))
        return board_slot(board, rank, round)->signature;
    return round_reached(finished_by(board, rank), round) ? SIGNATURE_UNKNOWN : 0;
}

/* Ranks that read nothing of each other, as two roots do, differ in a round before this one. */
static _Noreturn void board_mismatch(const struct board *board, int rank, uint32_t round)
{
    const adv_group *group = &board->group;
    char name[SCOPE_NAME_MAX], call[SIGNATURE_TEXT_MAX];

    for (uint32_t past = round - BOARD_DEPTH + 1; past != round + 1; past++) {
        const uint64_t mine = signature_in(board, group->rank, past);
        const uint64_t theirs = signature_in(board, rank, past);

        if (mine != theirs && mine != SIGNATURE_UNKNOWN && theirs != SIGNATURE_UNKNOWN)
            report_mismatch(group, mine ? board->numbers[past % BOARD_DEPTH] : board->number + 1,
                            mine, rank, theirs);
    }
    job_fail(group->engine->directory,
             "ranks disagree in or before collective %" PRIu64 " of group %s, %s: ranks %d and %d "
             "gave different counts or types, or have not made the same calls",
             board->number, scope_name(group->scope, name), signature_text(board->signature, call),
             group->rank, rank);
}

void board_reject_post(const struct board *board, int rank, uint32_t round)
{
    while (!board_has_posted(board, rank, round)) /* Its copy in the relay comes first. */
        cpu_relax();
    board_mismatch(board, rank, round);
}

/* Once no rank will post again: whatever nobody has read must agree too. */
static void check_last_round(const struct board *board)
{
    const uint32_t round = board->round;

    for (int rank = 1; rank < board->group.size; rank++) {
        if (round_reached(finished_by(board, rank), round + 1))
            board_mismatch(board, rank, round + 1);
        if (finished_by(board, rank) != round ||
            board_slot(board, rank, round)->history != board->history)
            board_mismatch(board, rank, round);
    }
}

static void board_free(struct board *board)
{
    if (board->group.rank == 0) {
        check_last_round(board);
        engine_free(board->group.engine, board->memory);
    }
    list_remove(&board->node);
    free(board->neighbours);
    free(board->mates);
    free(board->operands);
    free(board);
}

/* A rank stays until its outbox has been read, and rank 0 until all others have gone. */
static bool try_to_go(struct board *board)
{
    atomic_int *present = &board->memory->present;

    if (!outbox_try_release(board))
        return false;
    /* Orders each rank's last accesses before rank 0's reuse of the memory. */
    if (board->group.rank == 0)
        return atomic_load_explicit(present, memory_order_acquire) == 1;
    atomic_fetch_sub_explicit(present, 1, memory_order_release);
    return true;
}

static void free_closed_boards(struct collectives *all)
{
    list_for_each (node, &all->closing_boards) {
        struct board *board = container_of(node, struct board, node);

        if (try_to_go(board))
            board_free(board);
    }
}

uint64_t board_create(struct engine *engine, int size)
{
    struct collectives *all = engine->collectives;
    const size_t bytes = sizeof(struct board_memory) + (size_t)size * sizeof(struct seat);

    /* Closing boards do not count: the answer, and so a sum's bits, would depend on timing. */
    if (all->seats_owned + (size_t)size > SEATS_OWNED_MAX)
        return 0;
    free_closed_boards(all);
    struct board_memory *memory = engine_alloc(engine, bytes);

    if (!memory)
        return 0;
    memset(memory, 0, bytes);
    atomic_init(&memory->present, size);
    for (int rank = 0; rank < size; rank++)
        atomic_init(&memory->seats[rank].finished, FIRST_HORIZON);
    all->seats_owned += (size_t)size;
    return engine_share(engine, memory, bytes);
}

/* Not yielding is safe only if all that could run on this core is in sight. */
static void meet_neighbours(struct board *board, const adv_group *group)
{
    const struct engine *engine = group->engine;
    const int own_cpu = engine_cpu(engine, engine->rank);
    const bool sees_all = own_cpu >= 0 && group->size == engine->host_size;

    for (int rank = 0; rank < group->size; rank++) {
        const int job_rank = group_job_rank(group, rank), cpu = engine_cpu(engine, job_rank);
        const bool apart = cpu >= 0 && cpu != own_cpu;

        board->neighbours[rank] = (struct neighbour){.bell = engine_bell(engine, job_rank),
                                                     .on_other_core = sees_all && apart};
        if (sees_all && !apart && rank != group->rank)
            board->mates[board->mate_count++] = rank;
    }
}

struct board *board_join(const adv_group *group, uint64_t shared)
{
    struct engine *engine = group->engine;
    struct board *board = must_alloc(sizeof *board);
    struct board_memory *memory = engine_map(engine, shared);
    const size_t size = (size_t)group->size;

    *board = (struct board){
        .group = {.engine = engine,
                  .scope = group->scope,
                  .rank = group->rank,
                  .size = group->size},
        .memory = memory,
        .own = &memory->seats[group->rank],
        .round = FIRST_HORIZON,
        .horizon = FIRST_HORIZON,
        .crowded = group->state->terms.cores != 0,
        .partner = {.rank = size == 2 ? group_job_rank(group, !group->rank) : -1, .tray = NO_TRAY},
        .neighbours = must_alloc(size * sizeof *board->neighbours),
        .mates = must_alloc(size * sizeof *board->mates),
        .operands = must_alloc(size * sizeof *board->operands),
    };
    meet_neighbours(board, group);
    return board;
}

void board_leave(struct board *board)
{
    struct collectives *all = board->group.engine->collectives;

    if (board->group.rank == 0)
        all->seats_owned -= (size_t)board->group.size;
    list_append(&all->closing_boards, &board->node);
    free_closed_boards(all);
}

void boards_close(struct engine *engine)
{
    list_for_each (node, &engine->collectives->closing_boards)
        board_free(container_of(node, struct board, node));
    outboxes_close(engine);
}

void board_wake(struct board *board)
{
    /* Pairs with the store in wait_step(), so that the sleeper's bell is seen to be armed. */
    atomic_exchange_explicit(&board->own->wanted, false, memory_order_acquire);
    for (int rank = 0; rank < board->group.size; rank++)
        bell_ring(board->neighbours[rank].bell);
}

struct board_wait {
    const struct board *board;
    int rank;
};

static void describe_wait(const void *subject, char *text, size_t capacity)
{
    const struct board_wait *wait = subject;
    const struct board *board = wait->board;

    describe_collective_wait(&board->group, board->number, board->signature, wait->rank, text,
                             capacity);
}

/* If so, handing one of them the core would only make it wait for the same thing. */
static bool mates_have_caught_up(const struct board *board)
{
    const uint32_t finished = finished_by(board, board->group.rank);

    for (int i = 0; i < board->mate_count; i++) {
        const uint32_t theirs = finished_by(board, board->mates[i]);

        if (theirs != finished || !board_has_posted(board, board->mates[i], finished + 1))
            return false;
    }
    return true;
}

static void wait_step(const struct board *board, struct waiter *waiter, int rank)
{
    const struct bell *bell = board->neighbours[board->group.rank].bell;

    if (board->crowded)
        waiter->awaits_other_core =
            board->neighbours[rank].on_other_core && mates_have_caught_up(board);
    waiter_step(waiter);
    /* A waiter arms its bell one step before it sleeps. */
    if (unlikely(atomic_load_explicit(&bell->armed, memory_order_relaxed)))
        atomic_store_explicit(&board->memory->seats[rank].wanted, true, memory_order_seq_cst);
}

const struct board_slot *board_await_post(struct board *board, int rank, uint32_t round)
{
    const struct board_slot *watched = board_watched_slot(board, rank, round);
    const struct board_wait wait = {board, rank};
    struct waiter waiter = waiter_begin(board->group.engine, describe_wait, &wait);

    board->unhindered = 0;
    for (int i = 0; i < QUICK_LOOKS && !board->crowded; i++) {
        cpu_relax();
        if (slot_holds(watched, round))
            return watched;
    }
    while (!board_has_posted(board, rank, round))
        wait_step(board, &waiter, rank);
    waiter_end(&waiter);
    return board_slot(board, rank, round);
}

/* Moves the horizon as far as it goes, and gives a rank that holds it there. */
static int refresh_horizon(struct board *board)
{
    uint32_t horizon = board->round;
    int slowest = 0;

    for (int rank = 0; rank < board->group.size; rank++) {
        const uint32_t finished = finished_by(board, rank);

        if (rank != board->group.rank && !round_reached(finished, horizon)) {
            horizon = finished;
            slowest = rank;
        }
    }
    board->horizon = horizon;
    return slowest;
}

bool board_is_past(struct board *board, uint32_t round)
{
    if (!round_reached(board->horizon, round))
        refresh_horizon(board);
    return round_reached(board->horizon, round);
}

void board_await_horizon(struct board *board, uint32_t round)
{
    for (;;) {
        const struct board_wait wait = {board, refresh_horizon(board)};
        struct waiter waiter = waiter_begin(board->group.engine, describe_wait, &wait);

        if (round_reached(board->horizon, round))
            return;
        while (!round_reached(finished_by(board, wait.rank), round))
            wait_step(board, &waiter, wait.rank);
        waiter_end(&waiter);
    }
}
