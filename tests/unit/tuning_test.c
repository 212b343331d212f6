/* The tuning file and ADVERB_ALGORITHM. */
#include "check.h"
#include "errors.h"
#include "tuning.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

static adv_result parse(struct tuning *tuning, const char *text)
{
    *tuning = tuning_defaults;
    return tuning_parse(tuning, "file", text, strlen(text));
}

static void assert_says(const char *words)
{
    if (!strstr(error_text(), words))
        fail_msg("'%s' lacks '%s'", error_text(), words);
}

static char *printed(const struct tuning *tuning)
{
    char *text = NULL;
    size_t bytes;
    FILE *file = open_memstream(&text, &bytes);

    tuning_print(tuning, file);
    fclose(file);
    return text;
}

static void assert_same_costs(const struct tuning *a, const struct tuning *b)
{
    assert_memory_equal(a, b, offsetof(struct tuning, forced));
}

static void a_version_1_file_keeps_its_meaning(void **state)
{
    struct settings settings = {0};
    struct tuning expected = tuning_defaults;
    struct tuning tuning;

    (void)state;
    snprintf(settings.tuning_file, sizeof settings.tuning_file, "%.*s/../data/tuning-version-1.txt",
             (int)(strrchr(__FILE__, '/') - __FILE__), __FILE__);
    expected.link[DISTANCE_SWITCH] = (struct link_tuning){1450, 180, 23000, 2};
    expected.link[DISTANCE_CACHE] = (struct link_tuning){95, 31, 14200, 8};
    expected.copy_mb_s = 18400;
    expected.reduce_mb_s = 9100;
    expected.yield_ns = 2100;
    assert_int_equal(tuning_load(&tuning, &settings), ADV_OK);
    assert_same_costs(&tuning, &expected);
}

static void what_is_printed_reads_back(void **state)
{
    struct tuning written = {.copy_mb_s = 1, .reduce_mb_s = 2, .yield_ns = 1000000000};
    struct tuning read;

    (void)state;
    for (uint32_t i = 0; i < DISTANCES; i++)
        written.link[i] = (struct link_tuning){10 + i, 20 + i, 30 + i, 40 + i};

    char *text = printed(&written);
    assert_int_equal(parse(&read, text), ADV_OK);
    assert_same_costs(&read, &written);
    free(text);
}

static void a_file_as_people_save_it_works(void **state)
{
    struct tuning tuning;

    (void)state;
    assert_int_equal(parse(&tuning, "\xef\xbb\xbf# caf\xc3\xa9\r\n\r\n Version=1 \r\n"
                                    "\tHOST.Gap_ns\t=\t7 # measured\rcopy_mb_s = 009"),
                     ADV_OK);
    assert_int_equal(tuning.link[DISTANCE_HOST].gap_ns, 7);
    assert_int_equal(tuning.copy_mb_s, 9);
}

static void a_bad_file_names_the_line_and_changes_nothing(void **state)
{
    static const char *const cases[][2] = {
        {"", "file is empty"},
        {"copy_mb_s = 5", "line 1: a tuning file starts with 'version = 1'"},
        {"\033[1mversion = 1", "line 1: there is a control character"},
        {"version = 2", "the version is '2'"},
        {"version = 1\r\ncopy_mb_s = 5\r\ncopy_mb_s = 6", "line 3: copy_mb_s is given twice"},
        {"version = 1\nhost.latancy_ns = 5", "did you mean host.latency_ns?"},
        {"version = 1\nyield_ns = 0", "from 1 to 1000000000"},
        {"version = 1\nyield_ns = 1,500", "yield_ns is '1,500'"},
        {"version = 1\nyield_ns = 2k", "yield_ns is '2k'"},
        {"version = 1\nyield_ns = 99999999999999999999999", "from 1 to"},
        {"version = 1\nyield_ns 5", "'name = number'"},
    };
    struct tuning tuning;

    (void)state;
    for (size_t i = 0; i < count_of(cases); i++) {
        assert_int_equal(parse(&tuning, cases[i][0]), ADV_ERR_SETTING);
        assert_says(cases[i][1]);
        assert_same_costs(&tuning, &tuning_defaults);
    }
}

static void a_missing_or_endless_file_is_refused(void **state)
{
    static const char *const cases[][2] = {{"/nonexistent/tuning", "No such file"},
                                           {"/", "Is a directory"},
                                           {"/dev/zero", "over 64 KiB"}};
    struct settings settings = {0};
    struct tuning tuning;

    (void)state;
    for (size_t i = 0; i < count_of(cases); i++) {
        snprintf(settings.tuning_file, sizeof settings.tuning_file, "%s", cases[i][0]);
        assert_int_equal(tuning_load(&tuning, &settings), ADV_ERR_SETTING);
        assert_says(cases[i][1]);
    }
}

/* A copy in memory of its exact size, so that the sanitizer sees any overrun. */
static char *mutated(const char *original, size_t *bytes, uint64_t *seed)
{
    static const char telling[] = "\0\n\r#=,;. 09-k%";

    *bytes = 1 + random_below(seed, strlen(original));

    char *text = memcpy(must_alloc(*bytes), original, *bytes);
    for (size_t edits = random_below(seed, 4); edits > 0; edits--) {
        const size_t at = random_below(seed, *bytes);
        const size_t run = random_below(seed, 8) ? 1 : random_below(seed, *bytes - at);
        memset(text + at,
               random_below(seed, 2) ? telling[random_below(seed, sizeof telling)]
                                     : (int)random_below(seed, 256),
               run);
    }
    return text;
}

static void fuzzed_files_are_refused_or_give_usable_costs(void **state)
{
    char *original = printed(&tuning_defaults);
    uint64_t seed = test_seed();

    (void)state;
    for (size_t round = test_effort(200, 4000, 300000); round > 0; round--) {
        struct tuning tuning = tuning_defaults;
        struct tuning again;
        size_t bytes;
        char *text = mutated(original, &bytes, &seed);

        if (tuning_parse(&tuning, "file", text, bytes) != ADV_OK)
            assert_same_costs(&tuning, &tuning_defaults);

        char *written = printed(&tuning);
        assert_int_equal(parse(&again, written), ADV_OK);
        free(written);
        free(text);
    }
    free(original);
}

static void fuzzed_choices_force_only_what_exists(void **state)
{
    uint64_t seed = test_seed();

    (void)state;
    for (size_t round = test_effort(200, 4000, 300000); round > 0; round--) {
        struct tuning tuning = tuning_defaults;
        size_t bytes;
        char *text = mutated("ring,bcast=mesh, reduce-scatter = halving;scan=auto", &bytes, &seed);

        text[bytes - 1] = '\0';
        tuning_force(&tuning, text);
        for (enum collective_kind kind = 0; kind < COLLECTIVE_KINDS; kind++)
            assert_true(tuning_allows_shared(&tuning, kind) ||
                        algorithm_exists(kind, tuning.forced[kind]));
        free(text);
    }
}

static void a_bare_name_forces_every_collective_that_has_it(void **state)
{
    struct tuning tuning = tuning_defaults;

    (void)state;
    assert_int_equal(tuning_force(&tuning, " Ring, Reduce-Scatter = HALVING,allgather=shared,"),
                     ADV_OK);
    assert_int_equal(tuning.forced[COLLECTIVE_ALLREDUCE], ALGORITHM_RING);
    assert_int_equal(tuning.forced[COLLECTIVE_REDUCE_SCATTER], ALGORITHM_HALVING);
    assert_int_equal(tuning.forced[COLLECTIVE_BCAST], ALGORITHM_AUTO);
    assert_true(tuning_allows_shared(&tuning, COLLECTIVE_ALLGATHER));
    assert_false(tuning_allows_shared(&tuning, COLLECTIVE_ALLREDUCE));
}

static void a_bad_choice_names_the_good_ones(void **state)
{
    static const char *const cases[][2] = {{"alreduce=ring", "did you mean allreduce?"},
                                           {"binominal", "did you mean binomial?"},
                                           {"scan=ring", "auto, shared, chain, doubling"}};
    struct tuning tuning = tuning_defaults;

    (void)state;
    for (size_t i = 0; i < count_of(cases); i++) {
        assert_int_equal(tuning_force(&tuning, cases[i][0]), ADV_ERR_SETTING);
        assert_says(cases[i][1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_version_1_file_keeps_its_meaning),
        cmocka_unit_test(what_is_printed_reads_back),
        cmocka_unit_test(a_file_as_people_save_it_works),
        cmocka_unit_test(a_bad_file_names_the_line_and_changes_nothing),
        cmocka_unit_test(a_missing_or_endless_file_is_refused),
        cmocka_unit_test(fuzzed_files_are_refused_or_give_usable_costs),
        cmocka_unit_test(fuzzed_choices_force_only_what_exists),
        cmocka_unit_test(a_bare_name_forces_every_collective_that_has_it),
        cmocka_unit_test(a_bad_choice_names_the_good_ones),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
