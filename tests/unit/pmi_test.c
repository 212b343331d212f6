/* PMI's lines, and its client against a stand-in server. */
#include "lifetime.h"
#include "pmi_line.h"
#include "unit.h"

#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

static void fields_are_found_in_any_order(void **state)
{
    struct pmi_reader reader = {0};
    struct pmi_line line;
    int ends[2];

    (void)state;
    assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
    assert_true(pmi_send(ends[0], "rc=0  value=%s cmd=get_result", "a=b%s"));
    assert_true(pmi_reader_fill(&reader, ends[1]) > 0);
    assert_true(pmi_reader_next(&reader, &line) && pmi_is(&line, "get_result"));
    assert_string_equal(pmi_text(&line, "value"), "a=b%s");
    assert_string_equal(pmi_text(&line, "absent"), "");
    assert_false(pmi_reader_next(&reader, &line));
    pmi_reader_destroy(&reader);
    close(ends[0]);
    close(ends[1]);
}

/* Under the sanitizers, this is the parser's fuzz test. */
static void noise_is_cut_at_every_newline(void **state)
{
    static const char alphabet[] = "cmd=  \n\n=\r0a9fF\xff"; /* And a zero byte. */
    uint64_t random = test_seed();
    struct pmi_reader reader = {0};
    size_t lines = 0;
    int ends[2];

    (void)state;
    assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
    for (size_t round = 0; round < test_effort(500, 10000, 1000000); round++) {
        const size_t count = 1 + random_below(&random, 200);
        char noise[200];
        struct pmi_line line;

        for (size_t i = 0; i < count; i++) {
            noise[i] = alphabet[random_below(&random, round % 9 ? sizeof alphabet : 6)];
            lines += noise[i] == '\n';
        }
        assert_int_equal(write(ends[0], noise, count), count);
        while (pmi_reader_fill(&reader, ends[1]) > 0)
            for (; pmi_reader_next(&reader, &line); lines--) {
                uint8_t bytes[2];
                size_t decoded = 0;
                int number = 0;
                hex_decode(pmi_text(&line, "d"), bytes, sizeof bytes, &decoded);
                parse_int(pmi_text(&line, ""), 0, 9, &number);
                assert_true(line.count <= PMI_FIELDS_MAX && number >= 0 && number <= 9);
            }
        assert_int_equal(lines, 0);
    }
    pmi_reader_destroy(&reader);
    close(ends[0]);
    close(ends[1]);
}

/* Rank 0 of a job whose other ranks never answer. It has no adapter to reach them by, so init fails
 * at its very last step. Sends what init took from the heap, and exits. */
static void be_rank_zero(int fd, int size, int report)
{
    static struct engine engine;
    char text[16];

    snprintf(text, sizeof text, "%d", fd);
    setenv("PMI_FD", text, 1);
    snprintf(text, sizeof text, "%d", size);
    setenv("PMI_SIZE", text, 1);
    setenv("PMI_RANK", "0", 1);
    setenv("ADVERB_TRANSPORT", "shm", 1);

    const struct mallinfo2 before = mallinfo2();
    CHECK_EQUAL(engine_open(&engine, &(adv_options){0}), ADV_ERR_DEVICE);
    const struct mallinfo2 after = mallinfo2();
    const size_t taken = after.uordblks + after.hblkhd - before.uordblks - before.hblkhd;
    CHECK(write(report, &taken, sizeof taken) == sizeof taken);
    _exit(0);
}

static const char *answer_to(const struct pmi_line *line)
{
    static const char *const answers[][2] = {
        {"init", "response_to_init"},      {"get_my_kvsname", "my_kvsname kvsname=stand-in"},
        {"get_appnum", "appnum appnum=0"}, {"put", "put_result rc=0"},
        {"barrier_in", "barrier_out"},
    };

    for (size_t i = 0; i < count_of(answers); i++)
        if (pmi_is(line, answers[i][0]))
            return answers[i][1];
    return "unexpected";
}

static size_t count_requests(int size, size_t *heap_bytes)
{
    struct pmi_reader reader = {0};
    struct pmi_line line;
    size_t requests = 0;
    int ends[2];
    int report[2];
    char byte;

    CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0 && pipe(report) == 0);
    const pid_t rank = fork();
    if (rank == 0)
        be_rank_zero(ends[1], size, report[1]);
    close(ends[1]);
    close(report[1]);
    while (recv(ends[0], &byte, 1, MSG_PEEK) == 1 && pmi_reader_fill(&reader, ends[0]) > 0)
        for (; pmi_reader_next(&reader, &line); requests++)
            pmi_send(ends[0], "cmd=%s", answer_to(&line));
    assert_int_equal(read(report[0], heap_bytes, sizeof *heap_bytes), sizeof *heap_bytes);
    assert_int_equal(waitpid(rank, NULL, 0), rank);
    pmi_reader_destroy(&reader);
    close(ends[0]);
    close(report[0]);
    return requests;
}

static void init_costs_a_huge_job_no_more_requests_and_16_bytes_a_peer(void **state)
{
    size_t small_bytes;
    size_t huge_bytes;

    (void)state;
    assert_int_equal(count_requests(2, &small_bytes), 5);
    assert_int_equal(count_requests(100000, &huge_bytes), 5);
    assert_true(huge_bytes <= small_bytes + (size_t)16 * 100000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(fields_are_found_in_any_order),
        cmocka_unit_test(noise_is_cut_at_every_newline),
        cmocka_unit_test(init_costs_a_huge_job_no_more_requests_and_16_bytes_a_peer),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
