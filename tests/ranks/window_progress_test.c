/* Accesses finish while their target makes no call, and where they can, while it is stopped. */
// ranks: 2
#include "deny.h"
#include "job.h"

#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { BYTES = 96 << 10, WORDS = BYTES / 8, STRIDED = 500 };

struct part {
    _Atomic int32_t done;
    _Alignas(8) char data[BYTES];
};

static struct job job;
static bool over_verbs;

static void put_and_get(adv_window *window, size_t at, size_t bytes)
{
    static char out[BYTES], in[BYTES];

    pattern_fill(out, bytes, bytes);
    CHECK_OK(adv_put(window, adv_bytes(out, bytes), adv_at(1, at)));
    CHECK_OK(adv_window_flush(window, 1));
    CHECK_OK(adv_get(window, adv_bytes(in, bytes), adv_at(1, at)));
    CHECK_OK(adv_window_flush(window, 1));
    CHECK(pattern_matches(in, bytes, bytes));
}

/* Sets all words to their index, and adds to every second of the first ones. */
static void accumulate(adv_window *window, size_t at)
{
    static double out[WORDS], in[WORDS];
    const adv_layout *alternate;

    for (int i = 0; i < WORDS; i++)
        out[i] = i;
    CHECK_OK(adv_layout_strided(STRIDED, 1, 2, ADV_DOUBLE, &alternate));
    CHECK_OK(adv_accumulate(window, adv_array(out, WORDS, ADV_DOUBLE), adv_at(1, at), ADV_REPLACE));
    CHECK_OK(adv_accumulate(window, adv_array(out, STRIDED, ADV_DOUBLE),
                            (adv_place){1, at, 1, alternate}, ADV_SUM));
    CHECK_OK(adv_fetch_accumulate(window, adv_array(out, WORDS, ADV_DOUBLE), in, adv_at(1, at),
                                  ADV_MAX));
    CHECK_OK(adv_window_flush(window, 1));
    for (int i = 0; i < WORDS; i++)
        CHECK_EQUAL(in[i], i % 2 == 0 && i < 2 * STRIDED ? i + i / 2 : i);
    CHECK_OK(adv_layout_free(&alternate));
}

/* Rank 1 makes no call until rank 0 has done everything. */
static void finishes_while_target_computes(adv_window *window, struct part *part, size_t start)
{
    const size_t data = start + offsetof(struct part, data);
    const int32_t done = 1;

    atomic_store(&part->done, 0);
    CHECK_OK(adv_barrier(job.world));
    if (job.rank == 0) {
        CHECK_OK(adv_window_lock(window, 1, true));
        for (size_t bytes = 3; bytes <= BYTES; bytes *= 32)
            put_and_get(window, data, bytes);
        accumulate(window, data);
        CHECK_OK(adv_put(window, adv_bytes(&done, sizeof done), adv_at(1, start)));
        CHECK_OK(adv_window_unlock(window, 1));
    }
    while (job.rank == 1 && !atomic_load(&part->done))
        usleep(200);
    CHECK_OK(adv_window_free(&window));
}

static void every_flavour_finishes(void)
{
    static struct part part;
    uint64_t address = (uintptr_t)&part;
    adv_window *window;
    void *memory;

    CHECK_OK(adv_window_allocate(job.world, sizeof part, 0, &memory, &window));
    finishes_while_target_computes(window, memory, 0);

    CHECK_OK(adv_window_create(job.world, &part, sizeof part, 0, &window));
    finishes_while_target_computes(window, &part, 0);

    CHECK_OK(adv_window_create_dynamic(job.world, &window));
    CHECK_OK(adv_window_attach(window, &part, sizeof part));
    CHECK_OK(adv_bcast(job.world, adv_bytes(&address, sizeof address), 1));
    finishes_while_target_computes(window, &part, address);
}

static bool is_stopped(pid_t pid)
{
    char path[64], line[512];

    snprintf(path, sizeof path, "/proc/%d/stat", pid);
    FILE *file = fopen(path, "r");
    CHECK(file && fgets(line, sizeof line, file));
    fclose(file);
    return strstr(line, ") T ") != NULL;
}

static void count_up(adv_window *counter, int64_t expected)
{
    const int64_t one = 1;
    int64_t old;

    CHECK_OK(
        adv_fetch_accumulate(counter, adv_array(&one, 1, ADV_INT64), &old, adv_at(1, 0), ADV_SUM));
    CHECK_OK(adv_window_flush(counter, 1));
    CHECK_EQUAL(old, expected);
}

/* Not even the service thread runs, so this takes RDMA or cross-process copy. */
static void finishes_while_target_is_stopped(void)
{
    static char data[BYTES];
    int64_t count = 0;
    pid_t pid = getpid();
    adv_window *window, *counter;

    CHECK_OK(adv_window_create(job.world, data, sizeof data, 0, &window));
    CHECK_OK(adv_window_create(job.world, &count, sizeof count, 0, &counter));
    CHECK_OK(adv_bcast(job.world, adv_bytes(&pid, sizeof pid), 1));
    if (job.rank == 0) {
        CHECK_OK(adv_window_lock(window, 1, false));
        CHECK_OK(adv_window_lock(counter, 1, false));
        put_and_get(window, 0, BYTES);
        count_up(counter, 0);
    }
    CHECK_OK(adv_barrier(job.world));
    job_meet(&job, 1 - job.rank);
    if (job.rank == 1) {
        CHECK(raise(SIGSTOP) == 0);
    } else {
        while (!is_stopped(pid))
            usleep(200);
        for (size_t bytes = 3; bytes <= BYTES; bytes *= 32)
            put_and_get(window, 0, bytes);
        if (!over_verbs)
            accumulate(window, 0);
        if (!over_verbs || job_counter(&job, "verbs.wr.atomic"))
            count_up(counter, 1);
        CHECK(kill(pid, SIGCONT) == 0);
        CHECK_OK(adv_window_unlock(window, 1));
        CHECK_OK(adv_window_unlock(counter, 1));
    }
    CHECK_OK(adv_window_free(&window));
    CHECK_OK(adv_window_free(&counter));
}

int main(void)
{
    adv_group *host;

    job = job_join((adv_options){0});
    over_verbs = strcmp(adv_transport(job.world, 1 - job.rank), "verbs") == 0;
    every_flavour_finishes();

    CHECK_OK(adv_group_split_host(job.world, &host));
    if (adv_size(host) == 2)
        finishes_while_target_is_stopped();
    CHECK_OK(adv_group_free(&host));

    deny_cross_process_copy();
    every_flavour_finishes();
    CHECK_OK(adv_finalize(job.context));
    return 0;
}
