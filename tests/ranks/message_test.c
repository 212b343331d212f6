/* What adverb/message.h promises, one behaviour at a time, for short and long messages. */
// ranks: 2
#include "job.h"

#include <limits.h>
#include <stdlib.h>
#include <sys/mman.h>

enum { LONGEST = 300000 };

static struct job job;
static int other;
static char buffer[2 * LONGEST];

static void send_pattern(size_t bytes, int tag)
{
    pattern_fill(buffer, bytes, (uint64_t)tag);
    CHECK_OK(adv_send(job.world, adv_bytes(buffer, bytes), other, tag));
}

static void receive_pattern(size_t bytes, int tag)
{
    adv_status status;

    memset(buffer, 0, bytes);
    CHECK_OK(adv_recv(job.world, adv_bytes(buffer, sizeof buffer), other, tag, &status));
    CHECK(status.source == other && status.tag == tag && !status.cancelled);
    CHECK_EQUAL(status.length, bytes);
    CHECK(pattern_matches(buffer, bytes, (uint64_t)tag));
}

/* Often enough for the library to have tried each of its ways to copy. */
static void replies_arrive_whole(size_t bytes)
{
    for (int tag = INT_MAX - (int)test_effort(2, 20, 400); tag < INT_MAX;) {
        (job.rank ? receive_pattern : send_pattern)(bytes, ++tag);
        (job.rank ? send_pattern : receive_pattern)(bytes, tag);
    }
}

static void a_short_buffer_is_filled_and_no_more(size_t bytes)
{
    for (size_t room = 0; room < bytes; room += bytes - 1) {
        adv_status status;

        if (job.rank == 0) {
            send_pattern(bytes, 1);
            continue;
        }
        memset(buffer, 'x', bytes);
        CHECK_REFUSED(adv_recv(job.world, adv_bytes(buffer, room), other, 1, &status),
                      ADV_ERR_TRUNCATED, "rank 1: adv_recv: the message from rank 0 with tag 1");
        CHECK_EQUAL(status.length, room);
        CHECK(pattern_matches(buffer, room, 1) && buffer[room] == 'x' && buffer[bytes - 1] == 'x');
    }
}

static void a_synchronous_send_waits_for_its_receive(size_t bytes)
{
    adv_request *request;
    bool done;

    if (job.rank == 1) {
        job_meet(&job, other);
        job_meet(&job, other);
        job_meet(&job, other);
        receive_pattern(bytes, 2);
        return;
    }
    pattern_fill(buffer, bytes, 2);
    CHECK_OK(adv_issend(job.world, adv_bytes(buffer, bytes), other, 2, &request));
    job_meet(&job, other);
    job_meet(&job, other);
    CHECK_OK(adv_test(&request, &done, NULL));
    CHECK(!done);
    job_meet(&job, other);
    CHECK_OK(adv_wait(&request, NULL));
    CHECK(!request);
}

static void a_probe_leaves_the_message(size_t bytes)
{
    adv_status status;
    bool found;

    if (job.rank == 0) {
        send_pattern(bytes, 3);
        return;
    }
    CHECK_OK(adv_probe(job.world, ADV_ANY_SOURCE, ADV_ANY_TAG, &status));
    CHECK(status.source == 0 && status.tag == 3 && status.length == bytes);
    CHECK_OK(adv_iprobe(job.world, 0, 4, &found, NULL));
    CHECK(!found);
    CHECK_OK(adv_iprobe(job.world, 0, 3, &found, &status));
    CHECK(found && status.length == bytes);
    receive_pattern(bytes, 3);
}

static void what_is_cancelled_takes_no_part(size_t bytes)
{
    const adv_data data = adv_bytes(buffer + LONGEST, bytes);
    adv_request *request;
    adv_status status;

    CHECK_OK(job.rank ? adv_irecv(job.world, data, other, 6, &request)
                      : adv_issend(job.world, data, other, 5, &request));
    CHECK_OK(adv_cancel(request));
    CHECK_OK(adv_wait(&request, &status));
    CHECK(status.cancelled);
    job_meet(&job, other);
    for (int tag = 5; tag <= 6; tag++)
        (job.rank ? receive_pattern : send_pattern)(bytes, tag);
}

static void cancelling_too_late_loses_nothing(size_t bytes)
{
    const adv_data data = adv_bytes(buffer, bytes);
    adv_request *request = NULL;
    adv_status status;

    pattern_fill(buffer, bytes, 7 + (uint64_t)job.rank);
    if (job.rank == 1)
        CHECK_OK(adv_irecv(job.world, data, other, 7, &request));
    job_meet(&job, other);
    if (job.rank == 0)
        CHECK_OK(adv_issend(job.world, data, other, 7, &request));
    job_meet(&job, other);
    CHECK_OK(adv_cancel(request));
    CHECK_OK(adv_wait(&request, &status));
    CHECK(!status.cancelled && pattern_matches(buffer, bytes, 7));
}

static void the_two_sides_may_lay_data_out_differently(size_t bytes)
{
    const adv_layout *every_other;

    CHECK_OK(adv_layout_strided(bytes, 1, 2, ADV_UINT8, &every_other));
    const adv_data spread = adv_array(buffer, 1, every_other);
    if (job.rank == 0) {
        send_pattern(bytes, 8);
        receive_pattern(bytes, 8);
    } else {
        memset(buffer, 'x', 2 * bytes);
        CHECK_OK(adv_recv(job.world, spread, other, 8, NULL));
        for (size_t i = 0; i < bytes; i++)
            CHECK(buffer[2 * i + 1] == 'x');
        CHECK_OK(adv_send(job.world, spread, other, 8));
    }
    adv_layout_free(&every_other);
}

static void read_only_memory_can_be_sent(size_t bytes)
{
    if (job.rank == 1) {
        receive_pattern(bytes, 9);
        return;
    }
    char *pages = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(pages != MAP_FAILED);
    pattern_fill(pages, bytes, 9);
    CHECK(mprotect(pages, bytes, PROT_READ) == 0);
    CHECK_OK(adv_send(job.world, adv_bytes(pages, bytes), other, 9));
    munmap(pages, bytes);
}

int main(void)
{
    static void (*const cases[])(size_t bytes) = {
        replies_arrive_whole,
        a_short_buffer_is_filled_and_no_more,
        a_synchronous_send_waits_for_its_receive,
        a_probe_leaves_the_message,
        what_is_cancelled_takes_no_part,
        cancelling_too_late_loses_nothing,
        the_two_sides_may_lay_data_out_differently,
        read_only_memory_can_be_sent,
    };
    static const size_t sizes[] = {8, 1001, LONGEST};

    job = job_join((adv_options){.errors_return = true});
    other = 1 - job.rank;
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        for (size_t j = 0; j < sizeof sizes / sizeof *sizes; j++) {
            cases[i](sizes[j]);
            job_meet(&job, other);
        }
    CHECK_OK(adv_finalize(job.context));
    return 0;
}
