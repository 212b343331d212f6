/* All ranks, the owner among them, contend for the same words and locks. */
// ranks: 2 5
#include "windows.h"

/* A window of just this is one of counters, which the adapter updates where it can. */
struct words {
    int64_t counter, swapped, maximum;
    double real;
    int32_t narrow;
    int8_t neighbours[4];
    struct {
        short value;
        int index;
    } pair;
    char misaligned[1 + sizeof(int64_t)];
};

static int rounds;

#define AT(window, member) ((window)->starts[0] + (MPI_Aint)offsetof(struct words, member))

/* Every ticket is drawn exactly once. */
static void check_tickets(const struct exposed *window, const int64_t *tickets)
{
    const size_t total = (size_t)rounds * (size_t)window->size;
    int64_t *all = calloc(total, sizeof *all);
    bool *seen = calloc(total, sizeof *seen);

    CHECK(all && seen);
    CHECK_MPI(MPI_Allgather(tickets, rounds, MPI_INT64_T, all, rounds, MPI_INT64_T, window->comm));
    for (size_t i = 0; i < total; i++) {
        CHECK((uint64_t)all[i] < total && !seen[all[i]]);
        seen[all[i]] = true;
    }
    free(all);
    free(seen);
}

static void fetch_and_add_gives_unique_tickets(const struct exposed *window, MPI_Aint at)
{
    int64_t *tickets = calloc((size_t)rounds, sizeof *tickets);
    const int64_t one = 1;

    CHECK(tickets);
    for (int i = 0; i < rounds; i++) {
        CHECK_MPI(MPI_Fetch_and_op(&one, &tickets[i], MPI_INT64_T, 0, at, MPI_SUM, window->win));
        if (i % 3 == 0)
            CHECK_MPI(MPI_Win_flush(0, window->win));
    }
    CHECK_MPI(MPI_Win_flush_all(window->win));
    for (int i = 1; i < rounds; i++)
        CHECK(tickets[i] > tickets[i - 1]);
    check_tickets(window, tickets);
    free(tickets);
}

static void compare_and_swap_gives_unique_tickets(const struct exposed *window)
{
    int64_t *tickets = calloc((size_t)rounds, sizeof *tickets);
    int64_t guess = 0;

    CHECK(tickets);
    for (int drawn = 0; drawn < rounds;) {
        const int64_t next = guess + 1;
        int64_t old;

        CHECK_MPI(MPI_Compare_and_swap(&next, &guess, &old, MPI_INT64_T, 0, AT(window, swapped),
                                       window->win));
        CHECK_MPI(MPI_Win_flush_local(0, window->win));
        if (old == guess)
            tickets[drawn++] = old;
        guess = old == guess ? next : old;
    }
    check_tickets(window, tickets);
    free(tickets);
}

static void accumulate(const struct exposed *window, const void *values, int count,
                       MPI_Datatype type, int rank, MPI_Aint at, MPI_Op op)
{
    CHECK_MPI(MPI_Accumulate_c(values, count, type, rank, at, count, type, op, window->win));
}

static void accumulates_lose_nothing(const struct exposed *window)
{
    MPI_Win win = window->win;
    struct words mine = {.real = 0.5, .narrow = 3, .neighbours = {1, 0, 1, 0}};

    for (int i = 0; i < rounds; i++) {
        mine.maximum = i * window->size + window->rank;
        mine.pair.value = (short)(i % 7);
        mine.pair.index = window->rank + 1;
        accumulate(window, &mine.maximum, 1, MPI_INT64_T, 0, AT(window, maximum), MPI_MAX);
        accumulate(window, &mine.real, 1, MPI_DOUBLE, 0, AT(window, real), MPI_SUM);
        accumulate(window, &mine.narrow, 1, MPI_INT, 0, AT(window, narrow), MPI_SUM);
        accumulate(window, mine.neighbours, 4, MPI_INT8_T, 0, AT(window, neighbours), MPI_SUM);
        accumulate(window, &mine.pair, 1, MPI_SHORT_INT, 0, AT(window, pair), MPI_MAXLOC);
        CHECK_MPI(MPI_Win_flush_local(0, win));
    }
    CHECK_MPI(MPI_Win_flush(0, win));
    CHECK_MPI(MPI_Barrier(window->comm));

    const int total = rounds * window->size;
    CHECK_MPI(
        MPI_Get(&mine, sizeof mine, MPI_BYTE, 0, window->starts[0], sizeof mine, MPI_BYTE, win));
    CHECK_MPI(MPI_Win_flush(0, win));
    CHECK_EQUAL(mine.maximum, total - 1);
    CHECK(mine.real == 0.5 * total);
    CHECK_EQUAL(mine.narrow, 3 * total);
    CHECK(mine.neighbours[0] == (int8_t)total && mine.neighbours[1] == 0);
    CHECK(mine.pair.value == 6 && mine.pair.index == 1);
    CHECK_MPI(MPI_Barrier(window->comm));
}

/* Without a flush between them, one rank's accumulates still take effect in order. */
static void accumulates_keep_their_order(const struct exposed *window)
{
    const int target = (window->rank + 1) % window->size;
    const MPI_Aint at = window->starts[target];
    const int64_t values[] = {5, 3, 100};
    int64_t seen[2];

    accumulate(window, &values[0], 1, MPI_INT64_T, target, at, MPI_REPLACE);
    accumulate(window, &values[1], 1, MPI_INT64_T, target, at, MPI_PROD);
    CHECK_MPI(
        MPI_Fetch_and_op(&values[2], &seen[0], MPI_INT64_T, target, at, MPI_REPLACE, window->win));
    CHECK_MPI(MPI_Fetch_and_op(NULL, &seen[1], MPI_INT64_T, target, at, MPI_NO_OP, window->win));
    CHECK_MPI(MPI_Win_flush(target, window->win));
    CHECK(seen[0] == 15 && seen[1] == 100);
}

static void words_are_atomic(enum flavour flavour, size_t bytes)
{
    struct exposed window = expose(flavour, bytes);

    CHECK_MPI(MPI_Win_lock_all(0, window.win));
    fetch_and_add_gives_unique_tickets(&window, AT(&window, counter));
    fetch_and_add_gives_unique_tickets(&window, AT(&window, misaligned) + 1);
    compare_and_swap_gives_unique_tickets(&window);
    accumulates_lose_nothing(&window);
    accumulates_keep_their_order(&window);
    CHECK_MPI(MPI_Win_unlock_all(window.win));
    withdraw(&window);
}

static void read_word(const struct exposed *window, int rank, int index, int *word)
{
    CHECK_MPI(MPI_Get(word, 1, MPI_INT, rank, window->starts[rank] + index * (MPI_Aint)sizeof *word,
                      1, MPI_INT, window->win));
    CHECK_MPI(MPI_Win_flush(rank, window->win));
}

static void write_word(const struct exposed *window, int rank, int index, int word)
{
    CHECK_MPI(MPI_Put(&word, 1, MPI_INT, rank, window->starts[rank] + index * (MPI_Aint)sizeof word,
                      1, MPI_INT, window->win));
    CHECK_MPI(MPI_Win_flush(rank, window->win));
}

enum lock { EXCLUSIVE_LOCK, SHARED_LOCK, ALL_LOCKS, LOCK_KINDS };

static void lock(const struct exposed *window, enum lock kind, int rank)
{
    if (kind == ALL_LOCKS)
        CHECK_MPI(MPI_Win_lock_all(0, window->win));
    else
        CHECK_MPI(MPI_Win_lock(kind == SHARED_LOCK ? MPI_LOCK_SHARED : MPI_LOCK_EXCLUSIVE, rank, 0,
                               window->win));
}

static void unlock(const struct exposed *window, enum lock kind, int rank)
{
    CHECK_MPI(kind == ALL_LOCKS ? MPI_Win_unlock_all(window->win)
                                : MPI_Win_unlock(rank, window->win));
}

/* Writers add to two words in turn; nobody who holds a lock sees them differ. */
static void locks_exclude(enum flavour flavour)
{
    struct exposed window = expose(flavour, 2 * sizeof(int));
    const int last = window.size - 1;
    int first, second;

    for (int i = 0; i < rounds - rounds % LOCK_KINDS; i++) {
        const enum lock kind = (enum lock)((i + window.rank) % LOCK_KINDS);

        lock(&window, kind, last);
        read_word(&window, last, 0, &first);
        if (kind == EXCLUSIVE_LOCK)
            write_word(&window, last, 0, first + 1);
        read_word(&window, last, 1, &second);
        CHECK_EQUAL(second, first);
        if (kind == EXCLUSIVE_LOCK)
            write_word(&window, last, 1, second + 1);
        unlock(&window, kind, last);
    }
    CHECK_MPI(MPI_Win_fence(0, window.win));
    CHECK_MPI(MPI_Get(&first, 1, MPI_INT, last, window.starts[last], 1, MPI_INT, window.win));
    CHECK_MPI(MPI_Win_fence(0, window.win));
    CHECK_EQUAL(first, rounds / LOCK_KINDS * window.size);
    withdraw(&window);
}

/* Readers stop only when the writer has got in, and each dwells so that their turns overlap. */
static void readers_do_not_starve_a_writer(enum lock readers)
{
    struct exposed window = expose(ALLOCATED, sizeof(int));
    const int last = window.size - 1;

    for (int stop = 0, turn = 0; !stop; turn++) {
        const enum lock kind = window.rank == 0 && turn == 3 ? EXCLUSIVE_LOCK : readers;

        lock(&window, kind, last);
        if (kind == EXCLUSIVE_LOCK)
            write_word(&window, last, 0, 1);
        for (size_t i = 0; i < test_effort(4, 40, 40); i++)
            read_word(&window, last, 0, &stop);
        unlock(&window, kind, last);
    }
    withdraw(&window);
}

/* Ranks under lock_all reach their targets in different orders, while others queue to write. */
static void lock_all_does_not_deadlock_with_writers(void)
{
    struct exposed window = expose(ALLOCATED, sizeof(int));
    uint64_t state = test_seed() + (uint64_t)window.rank;
    int written = 0, word, sums[2];

    for (int i = 0; i < rounds; i++) {
        const int rank = (int)random_below(&state, (size_t)window.size);
        const enum lock kind = random_below(&state, 2) ? EXCLUSIVE_LOCK : ALL_LOCKS;

        lock(&window, kind, rank);
        for (int step = 0; step < (kind == ALL_LOCKS ? 3 : 1); step++)
            read_word(&window, (rank + step) % window.size, 0, &word);
        if (kind == EXCLUSIVE_LOCK) {
            write_word(&window, rank, 0, word + 1);
            written++;
        }
        unlock(&window, kind, rank);
    }
    CHECK_MPI(MPI_Win_fence(0, window.win));
    memcpy(&word, window.memory, sizeof word);
    CHECK_MPI(MPI_Allreduce((int[]){word, written}, sums, 2, MPI_INT, MPI_SUM, window.comm));
    CHECK_EQUAL(sums[0], sums[1]);
    withdraw(&window);
}

int main(void)
{
    const struct world world = world_join(MPI_THREAD_SINGLE);

    rounds = (int)test_effort(0, 200, 20000) / world.size + 7;
    for (enum flavour flavour = 0; flavour < FLAVOURS; flavour++) {
        words_are_atomic(flavour, sizeof(struct words));
        words_are_atomic(flavour, 4096);
        locks_exclude(flavour);
    }
    readers_do_not_starve_a_writer(SHARED_LOCK);
    readers_do_not_starve_a_writer(ALL_LOCKS);
    lock_all_does_not_deadlock_with_writers();
    CHECK_MPI(MPI_Finalize());
    return 0;
}
