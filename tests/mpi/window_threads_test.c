/* Several threads of each rank access, flush and lock one window at once. */
// ranks: 3
#include "windows.h"

#include <pthread.h>
#include <string.h>

enum { THREADS = 3, SLOT_BYTES = 6000, HEAD_BYTES = 8 };

static struct exposed window;
static int rounds;

/* Each thread has a slot of its own in every rank, after a counter that all share. */
static void *access_under_lock_all(void *argument)
{
    const int slot = window.rank * THREADS + *(const int *)argument;
    char out[SLOT_BYTES], in[SLOT_BYTES];
    uint64_t state = test_seed() + (uint64_t)slot;
    const int64_t one = 1;

    for (int i = 0; i < rounds * window.size; i++) {
        const int rank = i % window.size, bytes = 1 + (int)random_below(&state, SLOT_BYTES);
        const MPI_Aint at = window.starts[rank] + HEAD_BYTES + slot * SLOT_BYTES;
        MPI_Request request;

        pattern_fill(out, (size_t)bytes, state);
        CHECK_MPI(MPI_Put(out, bytes, MPI_BYTE, rank, at, bytes, MPI_BYTE, window.win));
        CHECK_MPI(MPI_Accumulate(&one, 1, MPI_INT64_T, rank, window.starts[rank], 1, MPI_INT64_T,
                                 MPI_SUM, window.win));
        CHECK_MPI(i % 2 ? MPI_Win_flush(rank, window.win) : MPI_Win_flush_all(window.win));
        CHECK_MPI(MPI_Rget(in, bytes, MPI_BYTE, rank, at, bytes, MPI_BYTE, window.win, &request));
        CHECK_MPI(MPI_Wait(&request, MPI_STATUS_IGNORE));
        CHECK(pattern_matches(in, (size_t)bytes, state));
    }
    return NULL;
}

/* Each rank is locked by one thread of every rank, which adds to its counter without atomics. */
static void *lock_own_targets(void *argument)
{
    for (int rank = *(const int *)argument; rank < window.size; rank += THREADS) {
        const MPI_Aint at = window.starts[rank];

        for (int i = 0; i < rounds; i++) {
            int64_t count;

            CHECK_MPI(MPI_Win_lock(MPI_LOCK_EXCLUSIVE, rank, 0, window.win));
            CHECK_MPI(MPI_Get(&count, 8, MPI_BYTE, rank, at, 8, MPI_BYTE, window.win));
            CHECK_MPI(MPI_Win_flush(rank, window.win));
            count++;
            CHECK_MPI(MPI_Put(&count, 8, MPI_BYTE, rank, at, 8, MPI_BYTE, window.win));
            CHECK_MPI(MPI_Win_unlock(rank, window.win));
        }
    }
    return NULL;
}

static void *change_hints(void *argument)
{
    const char *own = *(const int *)argument % 2 ? "true" : "false";

    for (int i = 0; i < 100 * rounds; i++) {
        char value[8];
        MPI_Info info;
        int length = sizeof value, found;

        CHECK_MPI(MPI_Win_get_info(window.win, &info));
        CHECK_MPI(MPI_Info_get_string(info, "same_size", &length, value, &found));
        CHECK(found && (strcmp(value, "true") == 0 || strcmp(value, "false") == 0));
        CHECK_MPI(MPI_Info_set(info, "same_size", own));
        CHECK_MPI(MPI_Win_set_info(window.win, info));
        CHECK_MPI(MPI_Info_free(&info));
    }
    return NULL;
}

static void run_threads(void *(*body)(void *))
{
    pthread_t threads[THREADS];
    int numbers[THREADS];

    for (int i = 0; i < THREADS; i++) {
        numbers[i] = i;
        CHECK(pthread_create(&threads[i], NULL, body, &numbers[i]) == 0);
    }
    for (int i = 0; i < THREADS; i++)
        CHECK(pthread_join(threads[i], NULL) == 0);
}

int main(void)
{
    const struct world world = world_join(MPI_THREAD_MULTIPLE);
    const enum flavour flavours[] = {CREATED, ALLOCATED, DYNAMIC};

    rounds = (int)test_effort(3, 20, 2000);
    for (size_t i = 0; i < sizeof flavours / sizeof *flavours; i++) {
        int64_t count;

        window = expose(flavours[i], HEAD_BYTES + (size_t)world.size * THREADS * SLOT_BYTES);
        CHECK_MPI(MPI_Win_lock_all(0, window.win));
        run_threads(access_under_lock_all);
        CHECK_MPI(MPI_Win_unlock_all(window.win));
        CHECK_MPI(MPI_Barrier(window.comm));
        run_threads(lock_own_targets);
        CHECK_MPI(MPI_Win_fence(0, window.win));
        memcpy(&count, window.memory, sizeof count);
        CHECK_EQUAL(count, rounds * world.size * (THREADS + 1));
        run_threads(change_hints);
        withdraw(&window);
    }
    CHECK_MPI(MPI_Finalize());
    return 0;
}
