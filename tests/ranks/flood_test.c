/* Senders that outrun their receiver: its memory stays capped, and everything still arrives. */
// ranks: 2 4
#include "job.h"

#include <stdlib.h>

enum { LIMIT = 1 << 20 };

static struct job job;

/* Every sender starts all its sends, and only then does rank 0 ask for them, last first. */
static void pending_sends_are_received_last_first(size_t count, size_t bytes)
{
    char *data = malloc(count * bytes);
    adv_request **requests = calloc(count, sizeof(adv_request *));

    CHECK(data && requests);
    for (size_t i = 0; job.rank != 0 && i < count; i++) {
        pattern_fill(data + i * bytes, bytes, i + (uint64_t)job.rank);
        CHECK_OK(adv_isend(job.world, adv_bytes(data + i * bytes, bytes), 0, (int)i, &requests[i]));
    }
    for (int source = 1; job.rank == 0 && source < job.size; source++)
        CHECK_OK(adv_probe(job.world, source, (int)count - 1, NULL));
    for (int source = 1; job.rank == 0 && source < job.size; source++) {
        for (size_t i = count; i-- > 0;)
            CHECK_OK(adv_irecv(job.world, adv_bytes(data + i * bytes, bytes), source, (int)i,
                               &requests[i]));
        CHECK_OK(adv_wait_all(requests, count, NULL));
        for (size_t i = 0; i < count; i++)
            CHECK(pattern_matches(data + i * bytes, bytes, i + (uint64_t)source));
    }
    CHECK_OK(adv_wait_all(requests, count, NULL));
    CHECK(job_counter(&job, "unexpected.peak_bytes") <= LIMIT);
    CHECK_OK(adv_barrier(job.world));
    free(requests);
    free(data);
}

/* The senders never wait, and so never look for returned credit until they have none. */
static void short_sends_stay_buffered_for_ever(void)
{
    char data[500];

    for (size_t i = 0; i < test_effort(1500, 5000, 100000); i++) {
        for (int tag = 0; job.rank == 1 && tag < 2; tag++) {
            pattern_fill(data, sizeof data, i + (size_t)tag);
            CHECK_OK(adv_send(job.world, adv_bytes(data, sizeof data), 0, tag));
        }
        for (int tag = 2; job.rank == 0 && tag-- > 0;) {
            CHECK_OK(adv_recv(job.world, adv_bytes(data, sizeof data), 1, tag, NULL));
            CHECK(pattern_matches(data, sizeof data, i + (size_t)tag));
        }
    }
    CHECK_OK(adv_barrier(job.world));
}

/* Neither has credit left, and each answer has to pass the messages that wait for the other. */
static void two_ranks_flood_each_other(void)
{
    enum { COUNT = 400, BYTES = 4000 };
    static char data[COUNT][BYTES];
    static adv_request *requests[COUNT];
    const int other = job.rank ^ 1;
    char received[BYTES];

    for (int i = 0; i < COUNT; i++) {
        pattern_fill(data[i], BYTES, (uint64_t)i);
        CHECK_OK(adv_isend(job.world, adv_bytes(data[i], BYTES), other, i, &requests[i]));
    }
    for (int i = COUNT; i-- > 0;) {
        CHECK_OK(adv_recv(job.world, adv_bytes(received, BYTES), other, i, NULL));
        CHECK(pattern_matches(received, BYTES, (uint64_t)i));
    }
    CHECK_OK(adv_wait_all(requests, COUNT, NULL));
    CHECK_OK(adv_barrier(job.world));
}

/* All send until rank 0 has heard from each, which it never would if one could crowd
 * out another. */
static void no_sender_starves_under_any_source(void)
{
    enum { TAG_MORE, TAG_LAST, TAG_STOP, WANTED = 300 };
    const adv_data nothing = adv_bytes(NULL, 0);
    adv_status status;

    if (job.rank != 0) {
        for (bool stop = false; !stop;) {
            CHECK_OK(adv_iprobe(job.world, 0, TAG_STOP, &stop, NULL));
            CHECK_OK(adv_send(job.world, nothing, 0, stop ? TAG_LAST : TAG_MORE));
        }
        CHECK_OK(adv_recv(job.world, nothing, 0, TAG_STOP, NULL));
        return;
    }
    int *heard = calloc((size_t)job.size, sizeof *heard);
    for (int satisfied = 1, finished = 1; finished < job.size;) {
        CHECK_OK(adv_recv(job.world, nothing, ADV_ANY_SOURCE, ADV_ANY_TAG, &status));
        finished += status.tag == TAG_LAST;
        if (++heard[status.source] == WANTED && ++satisfied == job.size)
            for (int rank = 1; rank < job.size; rank++)
                CHECK_OK(adv_send(job.world, nothing, rank, TAG_STOP));
    }
    free(heard);
}

int main(void)
{
    setenv("ADVERB_UNEXPECTED_LIMIT", "1 MiB", 1);
    job = job_join((adv_options){0});
    short_sends_stay_buffered_for_ever();
    two_ranks_flood_each_other();
    pending_sends_are_received_last_first(test_effort(1000, 20000, 100000), 100);
    pending_sends_are_received_last_first(test_effort(500, 2000, 20000), 3000);
    CHECK(job.rank != 0 || job_counter(&job, "unexpected.peak_bytes") > 0);
    no_sender_starves_under_any_source();
    CHECK_OK(adv_finalize(job.context));
    return 0;
}
