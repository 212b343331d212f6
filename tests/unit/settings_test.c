#include "errors.h"
#include "settings.h"
#include "unit.h"

#include <stdio.h>
#include <string.h>

static struct settings settings;

static adv_result read_one(const char *entry)
{
    char copy[4096];
    char *const environment[] = {copy, NULL};

    snprintf(copy, sizeof copy, "%s", entry);
    return settings_read(&settings, environment);
}

static void assert_refused(const char *entry, const char *words)
{
    assert_int_equal(read_one(entry), ADV_ERR_SETTING);
    if (!strstr(error_text(), words))
        fail_msg("'%s' lacks '%s'", error_text(), words);
}

static void unset_and_empty_give_the_default(void **state)
{
    (void)state;
    assert_int_equal(read_one("ADVERB_UNEXPECTED_LIMIT="), ADV_OK);
    assert_int_equal(settings.unexpected_bytes, 32 << 20);
    assert_int_equal(settings.transport, CHOOSE_AUTO);
    assert_string_equal(settings.device, "");
}

static void sizes_are_read_as_people_type_them(void **state)
{
    static const char *const spellings[] = {"65536", "64k",    "64K",     "64kb",   "64KB",
                                            "64KiB", "64 kib", "65536 B", "0.0625M"};
    static const char *const wrong[] = {
        "", "k", "-1", "64x", "1.5", "64,000", "64kk", "99999999999999999999", "20000000T"};
    uint64_t bytes;

    (void)state;
    for (size_t i = 0; i < count_of(spellings); i++) {
        assert_true(parse_bytes(spellings[i], &bytes));
        assert_int_equal(bytes, 65536);
    }
    for (size_t i = 0; i < count_of(wrong); i++)
        assert_false(parse_bytes(wrong[i], &bytes));
}

static void case_and_blanks_do_not_matter(void **state)
{
    (void)state;
    assert_int_equal(read_one("adverb_transport= Verbs\r"), ADV_OK);
    assert_int_equal(settings.transport, CHOOSE_VERBS);
    assert_int_equal(read_one("ADVERB_STATS=TRUE"), ADV_OK);
    assert_true(settings.stats);
    assert_int_equal(read_one("ADVERB_STATS=off"), ADV_OK);
    assert_false(settings.stats);
}

static void a_bad_value_is_named_with_the_good_ones(void **state)
{
    (void)state;
    assert_refused("ADVERB_TRANSPORT=%s%n",
                   "ADVERB_TRANSPORT is '%s%n'; use one of auto|shm|verbs");
    assert_refused("ADVERB_SERVICE_LEVEL=16", "from 0 to 15");
    assert_refused("ADVERB_UNEXPECTED_LIMIT=lots", "such as 64k");
}

static void a_misspelt_name_gets_the_nearest(void **state)
{
    (void)state;
    assert_refused("ADVERB_TRANSPRT=shm", "ADVERB_TRANSPRT is not a setting; did you mean "
                                          "ADVERB_TRANSPORT?");
    assert_refused("ADVERB_STAT=1", "did you mean ADVERB_STATS?");
    assert_int_equal(read_one("ADVERB_ROOT=/opt/adverb"), ADV_OK);
}

/* Under the sanitizers, this is the parser's fuzz test. */
static void mangled_entries_are_refused_or_in_range(void **state)
{
    static const char alphabet[] = "0123456789kKmMiIbB.=| \r%-auto\xff";
    uint64_t random = test_seed();

    (void)state;
    for (size_t round = 0; round < test_effort(1000, 20000, 2000000); round++) {
        char entry[2048] = "";
        const struct setting *row = setting_table;

        while (row[1].name && random_below(&random, 5))
            row++;
        size_t length = (size_t)snprintf(entry, sizeof entry, "%s=", row->name);
        length -= random_below(&random, 8) ? 0 : random_below(&random, 6);
        for (size_t left = random_below(&random, round % 50 ? 6 : 1500); left > 0; left--)
            entry[length++] = alphabet[random_below(&random, sizeof alphabet - 1)];
        entry[length] = '\0';
        if (read_one(entry) != ADV_OK)
            assert_non_null(strstr(error_text(), "ADVERB_"));
        else
            assert_true(settings.transport <= CHOOSE_VERBS && settings.service_level <= 15 &&
                        settings.stats <= 1 && strlen(settings.device) < SETTING_TEXT_MAX);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(unset_and_empty_give_the_default),
        cmocka_unit_test(sizes_are_read_as_people_type_them),
        cmocka_unit_test(case_and_blanks_do_not_matter),
        cmocka_unit_test(a_bad_value_is_named_with_the_good_ones),
        cmocka_unit_test(a_misspelt_name_gets_the_nearest),
        cmocka_unit_test(mangled_entries_are_refused_or_in_range),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
