/* The native one-sided calls. */
// ranks: 1 2 4
// crowd: 64
#include "job.h"

#include <stdlib.h>

enum { WORDS = 4096 };

static struct job job;
static int next, previous;

static void fences_separate_puts_from_gets(void)
{
    static char out[WORDS], in[WORDS];
    adv_window *window;
    void *memory;

    CHECK_OK(adv_window_allocate(job.world, WORDS, 0, &memory, &window));
    pattern_fill(out, WORDS, (uint64_t)job.rank);
    CHECK_OK(adv_window_fence(window));
    CHECK_OK(adv_put(window, adv_bytes(out, 10), adv_at(next, 0)));
    CHECK_OK(adv_put(window, adv_bytes(out + 10, WORDS - 10), adv_at(next, 10)));
    CHECK_OK(adv_window_fence(window));
    CHECK(pattern_matches(memory, WORDS, (uint64_t)previous));
    CHECK_OK(adv_get(window, adv_bytes(in, 1), adv_at(next, 0)));
    CHECK_OK(adv_get(window, adv_bytes(in + 1, WORDS - 1), adv_at(next, 1)));
    CHECK_OK(adv_window_fence(window));
    CHECK(pattern_matches(in, WORDS, (uint64_t)job.rank));
    CHECK_OK(adv_window_free(&window));
    CHECK(!window);
}

static void a_row_becomes_a_column(void)
{
    enum { SIDE = 8 };
    double matrix[SIDE][SIDE] = {0}, row[SIDE];
    const adv_layout *column;
    adv_window *window;

    for (int i = 0; i < SIDE; i++)
        row[i] = job.rank + i;
    CHECK_OK(adv_layout_strided(SIDE, 1, SIDE, ADV_DOUBLE, &column));
    CHECK_OK(adv_window_create(job.world, matrix, sizeof matrix, 0, &window));
    CHECK_OK(adv_window_post(window, &previous, 1));
    CHECK_OK(adv_window_start(window, &next, 1));
    for (int i = 0; i < 2; i++)
        CHECK_OK(adv_accumulate(window, adv_array(row, SIDE, ADV_DOUBLE),
                                (adv_place){next, 3 * sizeof(double), 1, column}, ADV_SUM));
    CHECK_OK(adv_layout_free(&column));
    CHECK_OK(adv_window_complete(window));
    CHECK_OK(adv_window_wait(window));
    for (int i = 0; i < SIDE; i++)
        CHECK(matrix[i][3] == 2 * (previous + i) && matrix[i][2] == 0 && matrix[i][4] == 0);
    CHECK_OK(adv_window_free(&window));
}

/* One word counts by atomics, a second is a lock made of them, and a third counts under that. */
static void all_ranks_count_on_one(size_t bytes, unsigned flags)
{
    const int64_t zero = 0, one = 1, rounds = (int64_t)test_effort(2, 20, 2000);
    int64_t *words = calloc(1, bytes), old = 0, count = 0;
    adv_window *window;

    CHECK(words);
    CHECK_OK(adv_window_create(job.world, words, bytes, flags, &window));
    CHECK_OK(adv_window_lock_all(window));
    for (int64_t i = 0; i < rounds; i++) {
        CHECK_OK(adv_accumulate(window, adv_array(&one, 1, ADV_INT64), adv_at(0, 0), ADV_SUM));
        do {
            CHECK_OK(adv_compare_swap(window, ADV_INT64, &one, &zero, &old, 0, 8));
            CHECK_OK(adv_window_flush(window, 0));
        } while (old);
        CHECK_OK(adv_get(window, adv_bytes(&count, 8), adv_at(0, 16)));
        CHECK_OK(adv_window_flush(window, 0));
        count++;
        CHECK_OK(adv_put(window, adv_bytes(&count, 8), adv_at(0, 16)));
        CHECK_OK(adv_window_flush_all(window));
        CHECK_OK(adv_fetch_accumulate(window, adv_array(&zero, 1, ADV_INT64), &old, adv_at(0, 8),
                                      ADV_REPLACE));
        CHECK_OK(adv_window_flush(window, 0));
        CHECK_EQUAL(old, 1);
    }
    CHECK_OK(adv_barrier(job.world));

    int64_t all[3];
    CHECK_OK(
        adv_fetch_accumulate(window, adv_array(NULL, 3, ADV_INT64), all, adv_at(0, 0), ADV_KEEP));
    CHECK_OK(adv_window_unlock_all(window));
    CHECK(all[0] == rounds * job.size && all[1] == 0 && all[2] == all[0]);
    CHECK_OK(adv_window_free(&window));
    free(words);
}

static void attached_memory_is_reached_by_address(void)
{
    uint64_t word = 0, address = (uintptr_t)&word, *addresses = calloc((size_t)job.size, 8);
    adv_window *window;

    CHECK(addresses);
    CHECK_OK(adv_window_create_dynamic(job.world, &window));
    CHECK_OK(adv_window_attach(window, &word, sizeof word));
    CHECK_OK(adv_allgather(job.world, adv_bytes(&address, 8),
                           adv_bytes(addresses, 8 * (size_t)job.size)));
    CHECK_OK(adv_window_lock(window, next, true));
    CHECK_OK(adv_put(window, adv_bytes(&address, 8), adv_at(next, addresses[next])));
    CHECK_OK(adv_window_unlock(window, next));
    CHECK_OK(adv_barrier(job.world));
    CHECK_EQUAL(word, addresses[previous]);
    CHECK_OK(adv_window_detach(window, &word));
    CHECK_OK(adv_window_free(&window));
    free(addresses);
}

static void shared_parts_follow_each_other(void)
{
    adv_group *host;
    adv_window *window;
    void *own, *first;
    size_t bytes;

    CHECK_OK(adv_group_split_host(job.world, &host));
    CHECK_OK(adv_window_allocate(host, 1, ADV_WINDOW_SHARED, &own, &window));
    *(char *)own = (char)adv_rank(host);
    CHECK_OK(adv_window_fence(window));
    CHECK_OK(adv_window_part(window, 0, &first, &bytes));
    CHECK_EQUAL(bytes, 1);
    for (int rank = 0; rank < adv_size(host); rank++)
        CHECK_EQUAL(((const char *)first)[rank], rank);
    CHECK_OK(adv_window_free(&window));
    if (adv_size(host) < job.size)
        CHECK_REFUSED(adv_window_allocate(job.world, 1, ADV_WINDOW_SHARED, &own, &window),
                      ADV_ERR_UNSUPPORTED, "on one host");
    CHECK_OK(adv_group_free(&host));
}

static void misuse_is_refused(void)
{
    int64_t word = 0, operand = 1;
    const adv_data data = adv_array(&operand, 1, ADV_INT64);
    adv_window *window = NULL;

    CHECK_REFUSED(adv_window_create(NULL, &word, 8, 0, &window), ADV_ERR_ARGUMENT, "'group'");
    CHECK_REFUSED(adv_window_create(job.world, NULL, 8, 0, &window), ADV_ERR_ARGUMENT, "null");
    CHECK_REFUSED(adv_window_create(job.world, &word, 8, ADV_WINDOW_SHARED, &window),
                  ADV_ERR_ARGUMENT, "flags");
    CHECK_REFUSED(adv_put(window, data, adv_at(0, 0)), ADV_ERR_ARGUMENT, "adv_put: 'window'");
    CHECK_REFUSED(adv_window_free(&window), ADV_ERR_ARGUMENT, "'window'");

    CHECK_OK(adv_window_create(job.world, &word, 8, 0, &window));
    CHECK_REFUSED(adv_put(window, data, adv_at(next, 0)), ADV_ERR_STATE, "no access epoch");
    CHECK_REFUSED(adv_window_attach(window, &operand, 8), ADV_ERR_UNSUPPORTED, "dynamic");
    CHECK_REFUSED(adv_window_post(window, &job.size, 1), ADV_ERR_RANK, "not in the window");
    CHECK_REFUSED(adv_window_start(window, NULL, 1), ADV_ERR_ARGUMENT, "'targets'");
    CHECK_OK(adv_window_lock(window, next, false));
    CHECK_REFUSED(adv_put(window, data, adv_at(next, 1)), ADV_ERR_RANGE, "within the 8 bytes");
    CHECK_REFUSED(adv_get(window, data, adv_at(next, SIZE_MAX)), ADV_ERR_RANGE, "within");
    CHECK_REFUSED(adv_get(window, data, adv_at(-1, 0)), ADV_ERR_RANK, "rank -1");
    CHECK_REFUSED(adv_accumulate(window, data, adv_at(next, 0), NULL), ADV_ERR_ARGUMENT, "null");
    CHECK_REFUSED(adv_accumulate(window, data, (adv_place){next, 0, 1, ADV_DOUBLE}, ADV_SUM),
                  ADV_ERR_ARGUMENT, "made of int64");
    CHECK_REFUSED(adv_compare_swap(window, ADV_DOUBLE, &operand, &operand, &operand, next, 0),
                  ADV_ERR_ARGUMENT, "integer");
    CHECK_REFUSED(adv_window_free(&window), ADV_ERR_STATE, "holds locks");
    CHECK_OK(adv_window_unlock(window, next));
    CHECK_OK(adv_window_free(&window));
    CHECK_EQUAL(word, 0);
}

int main(void)
{
    job = job_join((adv_options){.errors_return = true});
    next = (job.rank + 1) % job.size;
    previous = (job.rank + job.size - 1) % job.size;
    fences_separate_puts_from_gets();
    a_row_becomes_a_column();
    all_ranks_count_on_one(WORDS, 0);
    all_ranks_count_on_one(WORDS, ADV_WINDOW_WORD_ATOMICS);
    attached_memory_is_reached_by_address();
    shared_parts_follow_each_other();
    misuse_is_refused();
    CHECK_OK(adv_finalize(job.context));
    return 0;
}
