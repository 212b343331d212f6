/* Making, using and freeing windows again and again leaves memory, shared memory too, flat. */
// ranks: 2
// stages: shm strict
#include "windows.h"

#include <stdio.h>

/* AddressSanitizer would otherwise hold on to freed memory. */
__attribute__((visibility("default"))) const char *__asan_default_options(void);
const char *__asan_default_options(void)
{
    return "quarantine_size_mb=0:thread_local_quarantine_size_kb=0:detect_stack_use_after_return=0";
}

/* The slack is for the rings between the ranks, whose pages are touched as traffic goes round. */
enum { BYTES = 8192, SLACK_PAGES = 256 };

static long resident_pages(void)
{
    char line[128];
    FILE *file = fopen("/proc/self/statm", "r");

    CHECK(file && fgets(line, sizeof line, file));
    fclose(file);
    return strtol(line + strcspn(line, " "), NULL, 10);
}

static void cycle(size_t round)
{
    struct exposed window = expose((enum flavour)(round % FLAVOURS), BYTES);
    const int next = (window.rank + 1) % window.size;
    const int value = (int)round;
    int seen = -1;
    MPI_Request request;

    CHECK_MPI(MPI_Win_lock_all(0, window.win));
    CHECK_MPI(MPI_Accumulate(&value, 1, MPI_INT, next, window.starts[next], 1, MPI_INT, MPI_SUM,
                             window.win));
    CHECK_MPI(MPI_Win_flush(next, window.win));
    CHECK_MPI(
        MPI_Rget(&seen, 1, MPI_INT, next, window.starts[next], 1, MPI_INT, window.win, &request));
    CHECK_MPI(MPI_Wait(&request, MPI_STATUS_IGNORE));
    CHECK_MPI(MPI_Win_unlock_all(window.win));
    CHECK_EQUAL(seen, value);
    withdraw(&window);
}

int main(void)
{
    const bool emulated = getenv("ADVERB_TRANSPORT") != NULL;
    const size_t rounds = test_effort(600, 3000, 1000000) / (emulated ? 10 : 1);

    world_join(MPI_THREAD_SINGLE);
    for (size_t round = 0; round < 300; round++)
        cycle(round);

    const long pages = resident_pages();
    const int descriptors = descriptor_count();
    for (size_t round = 0; round < rounds; round++)
        cycle(round);
    CHECK(resident_pages() <= pages + SLACK_PAGES);
    CHECK(descriptor_count() <= descriptors);
    CHECK_MPI(MPI_Finalize());
    return 0;
}
