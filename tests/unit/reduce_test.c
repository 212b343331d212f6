/* The kernels against scalar definitions, and user operations on every form of operand. */
#include "element.h"
#include "errors.h"
#include "kernels.h"
#include "unit.h"

#include <complex.h>
#include <math.h>
#include <stdlib.h>

static uint64_t seed;

static uint64_t integer_result(adv_op_kind kind, uint64_t a, uint64_t b, size_t size,
                               bool is_signed)
{
    const uint64_t sign = (uint64_t)is_signed << (8 * size - 1);
    const uint64_t results[] = {
        [ADV_OP_MAX] = (b ^ sign) > (a ^ sign) ? b : a,
        [ADV_OP_MIN] = (b ^ sign) < (a ^ sign) ? b : a,
        [ADV_OP_SUM] = a + b,
        [ADV_OP_PRODUCT] = a * b,
        [ADV_OP_LOGICAL_AND] = a && b,
        [ADV_OP_BIT_AND] = a & b,
        [ADV_OP_LOGICAL_OR] = a || b,
        [ADV_OP_BIT_OR] = a | b,
        [ADV_OP_LOGICAL_XOR] = !a != !b,
        [ADV_OP_BIT_XOR] = a ^ b,
    };

    return results[kind];
}

/* If both are NaNs, a sum or product is the left one. */
#define REAL_RESULT(type)                                                                       \
    static void type##_result(adv_op_kind kind, void *out, const void *left, const void *right) \
    {                                                                                           \
        type a, b;                                                                              \
                                                                                                \
        memcpy(&a, left, sizeof a);                                                             \
        memcpy(&b, right, sizeof b);                                                            \
        if (kind == ADV_OP_MAX || kind == ADV_OP_MIN) {                                         \
            memcpy(out, (kind == ADV_OP_MAX ? b > a : b < a) ? right : left, sizeof a);         \
            return;                                                                             \
        }                                                                                       \
        const type result = isnan(a) ? a + a : kind == ADV_OP_SUM ? a + b : a * b;              \
        memcpy(out, &result, sizeof result);                                                    \
    }

REAL_RESULT(float)
REAL_RESULT(double)

static void scalar_result(adv_op_kind kind, adv_element element, char *out, const char *left,
                          const char *right)
{
    const size_t size = layout_of(element)->size;
    uint64_t a = 0, b = 0;

    memcpy(&a, left, size);
    memcpy(&b, right, size);
    if (element == ADV_ELEMENT_FLOAT)
        float_result(kind, &a, left, right);
    else if (element == ADV_ELEMENT_DOUBLE)
        double_result(kind, &a, left, right);
    else
        a = integer_result(kind, a, b, size,
                           element >= ADV_ELEMENT_INT8 && element <= ADV_ELEMENT_INT64);
    memcpy(out, &a, size);
}

/* Mostly the awkward values: zeros, extremes, infinities, subnormals, and NaNs with payloads. */
static void fill_awkwardly(char *values, size_t bytes, size_t size)
{
    const uint64_t sign = (uint64_t)1 << (8 * size - 1);
    const uint64_t infinity = size == 4 ? 0x7f800000 : 0x7ff0000000000000;

    for (size_t at = 0; at < bytes; at += size) {
        const uint64_t any = random_next(&seed);
        const uint64_t choices[] = {
            0, 1, sign, sign - 1, UINT64_MAX, infinity, infinity | sign, infinity | any, any, any};

        memcpy(values + at, &choices[random_below(&seed, count_of(choices))], size);
    }
}

static void check_kernel(reduce_kernel *kernel, adv_op_kind kind, adv_element element)
{
    enum { ROOM = 256 };
    const size_t size = layout_of(element)->size, bytes = random_below(&seed, 200 / size) * size;
    char memory[3][ROOM] = {{0}}, expected[ROOM], *operands[3];

    for (size_t i = 0; i < 3; i++) {
        operands[i] = memory[i] + random_below(&seed, 32);
        fill_awkwardly(operands[i], bytes + size, size);
    }
    char *out = operands[random_below(&seed, 3)];
    memcpy(expected, out, bytes + size);
    for (size_t at = 0; at < bytes; at += size)
        scalar_result(kind, element, expected + at, operands[0] + at, operands[1] + at);
    kernel(out, operands[0], operands[1], bytes);
    if (memcmp(out, expected, bytes + size) != 0)
        fail_msg("%s of %s is wrong", op_name(kind), element_name(element));
}

static void vector_kernels_match_the_scalar_definition(void **state)
{
    kernel_table *tables[] = {&narrow_kernels, widest_kernels()};
    size_t checked = 0;

    (void)state;
    for (size_t t = 0; t < count_of(tables); t++) {
        for (adv_element element = 0; element <= ADV_ELEMENT_DOUBLE; element++) {
            for (adv_op_kind kind = 0; kind < ADV_OP_REPLACE; kind++) {
                reduce_kernel *kernel = (*tables[t])[element][kind];

                if (!kernel || element == ADV_ELEMENT_INT128)
                    continue;
                for (size_t round = test_effort(10, 100, 10000); round; round--)
                    check_kernel(kernel, kind, element);
                checked++;
            }
        }
    }
    assert_int_equal(checked, 2 * (3 + 3 + 8 * 10 + 2 * 4));
}

/* Runs a kernel on one pair of values at an odd address. */
static void combine(adv_op_kind kind, adv_element element, void *left, const void *right)
{
    const size_t size = layout_of(element)->size;
    char a[40], b[40];

    memcpy(a + 1, left, size);
    memcpy(b + 1, right, size);
    reduce_kernel_for(kind, element)(a + 1, a + 1, b + 1, size);
    memcpy(left, a + 1, size);
}

#define CHECK_RESULT(kind, element, type, left, right, result)                 \
    do {                                                                       \
        type value = left;                                                     \
        combine(ADV_OP_##kind, ADV_ELEMENT_##element, &value, &(type){right}); \
        assert_true(value == (result));                                        \
    } while (0)

static void wide_and_complex_numbers_combine(void **state)
{
    const int128 big = (int128)1 << 100;
    quad z[2] = {1, 2};

    (void)state;
    CHECK_RESULT(SUM, INT128, int128, big, -1, big - 1);
    CHECK_RESULT(MIN, INT128, int128, 1, -big, -big);
    CHECK_RESULT(PRODUCT, INT128, int128, big, big, 0);
    CHECK_RESULT(LOGICAL_AND, INT128, int128, big, 2, 1);
    CHECK_RESULT(MAX, LONG_DOUBLE, long double, -2, 0.1L, 0.1L);
    CHECK_RESULT(SUM, QUAD, quad, 1, 0x1p-100, 1 + (quad)0x1p-100);
    CHECK_RESULT(SUM, FLOAT_COMPLEX, float complex, 1 + 2 * I, 3 + 4 * I, 4 + 6 * I);
    CHECK_RESULT(PRODUCT, DOUBLE_COMPLEX, double complex, 1 + 2 * I, 3 + 4 * I, -5 + 10 * I);
    CHECK_RESULT(SUM, LONG_DOUBLE_COMPLEX, long double complex, 1 + 2 * I, 3 + 4 * I, 4 + 6 * I);
    combine(ADV_OP_PRODUCT, ADV_ELEMENT_QUAD_COMPLEX, z, (quad[]){3, 4});
    assert_true(z[0] == -5 && z[1] == 10);
}

static void a_tie_goes_to_the_lower_index(void **state)
{
    struct pair {
        double value;
        int index;
    } best = {2, 7};

    (void)state;
    combine(ADV_OP_MAX_LOC, ADV_ELEMENT_DOUBLE_INT, &best, &(struct pair){2, 9});
    assert_int_equal(best.index, 7);
    combine(ADV_OP_MIN_LOC, ADV_ELEMENT_DOUBLE_INT, &best, &(struct pair){2, 3});
    assert_int_equal(best.index, 3);
    combine(ADV_OP_MAX_LOC, ADV_ELEMENT_DOUBLE_INT, &best, &(struct pair){1, 0});
    assert_int_equal(best.index, 3);
    combine(ADV_OP_MIN_LOC, ADV_ELEMENT_DOUBLE_INT, &best, &(struct pair){1, 8});
    assert_true(best.value == 1 && best.index == 8);
}

static void an_undefined_operation_is_refused(void **state)
{
    struct reduction reduction;

    (void)state;
    assert_int_equal(reduction_open(&reduction, op_of(ADV_OP_BIT_OR), layout_of(ADV_ELEMENT_FLOAT)),
                     ADV_ERR_ARGUMENT);
    assert_string_equal(error_text(), "the operation 'bitwise or' is not defined on float");
    assert_int_equal(reduction_open(&reduction, op_of(ADV_OP_SUM), NULL), ADV_ERR_ARGUMENT);
    assert_int_equal(reduction_open(&reduction, NULL, NULL), ADV_ERR_ARGUMENT);
}

/* right = 3 * left + right, on one int in every `step`. */
static void weigh(const void *left, void *right, size_t count, void *step)
{
    const ptrdiff_t stride = *(const ptrdiff_t *)step;

    CHECK((uintptr_t)left % sizeof(int) == 0 && (uintptr_t)right % sizeof(int) == 0);
    for (ptrdiff_t i = 0; i < (ptrdiff_t)count; i++)
        ((int *)right)[i * stride] += 3 * ((const int *)left)[i * stride];
}

enum { COUNT = 5000 };

static void check_user_operation(const struct reduction *reduction, size_t target, size_t shift)
{
    static _Alignas(int) char memory[3][COUNT * sizeof(int) + 1];
    char *left = memory[0] + shift, *right = memory[1] + shift, *out = memory[target] + shift;

    for (int i = 0; i < COUNT; i++) {
        memcpy(left + i * (int)sizeof i, &i, sizeof i);
        memcpy(right + i * (int)sizeof i, &(int){7}, sizeof i);
    }
    reduce(reduction, out, left, right, COUNT * sizeof(int));
    for (int i = 0; i < COUNT; i++)
        assert_memory_equal(out + i * (int)sizeof i, &(int){3 * i + 7}, sizeof i);
}

static void a_user_operation_sees_its_own_layout(void **state)
{
    ptrdiff_t steps[] = {1, 3, -2};

    (void)state;
    for (size_t i = 0; i < count_of(steps); i++) {
        const adv_layout *layout;
        const adv_op *op;
        struct reduction reduction;

        assert_int_equal(layout_resized(ADV_INT, 0, steps[i] * 4, &layout), ADV_OK);
        assert_int_equal(adv_op_create(weigh, &steps[i], false, &op), ADV_OK);
        assert_int_equal(reduction_open(&reduction, op, layout), ADV_OK);
        assert_int_equal(adv_op_free(&op), ADV_OK);
        for (size_t form = 0; form < 6; form++)
            check_user_operation(&reduction, form / 2, form % 2);
        layout_release(layout);
    }
}

static void reducing_into_a_buffer_keeps_gaps_and_order(void **state)
{
    static int buffer[COUNT][2], operand[COUNT];
    ptrdiff_t step = 2;
    const adv_layout *layout;
    const adv_op *op;
    struct reduction reduction;
    struct cursor cursor;

    (void)state;
    for (int i = 0; i < COUNT; i++)
        buffer[i][0] = buffer[i][1] = operand[i] = i;
    assert_int_equal(layout_resized(ADV_INT, 0, sizeof *buffer, &layout), ADV_OK);
    assert_int_equal(adv_op_create(weigh, &step, false, &op), ADV_OK);
    assert_int_equal(reduction_open(&reduction, op, layout), ADV_OK);
    assert_true(cursor_open(&cursor, adv_array(buffer, COUNT, layout)));
    reduce_into(&reduction, &cursor, 0, (char *)operand, OPERAND_LEFT, sizeof operand);
    reduce_into(&reduction, &cursor, 0, (char *)operand, OPERAND_RIGHT, sizeof operand);
    for (int i = 0; i < COUNT; i++)
        assert_true(buffer[i][0] == 13 * i && buffer[i][1] == i);
    adv_op_free(&op);
    layout_release(layout);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(vector_kernels_match_the_scalar_definition),
        cmocka_unit_test(wide_and_complex_numbers_combine),
        cmocka_unit_test(a_tie_goes_to_the_lower_index),
        cmocka_unit_test(an_undefined_operation_is_refused),
        cmocka_unit_test(a_user_operation_sees_its_own_layout),
        cmocka_unit_test(reducing_into_a_buffer_keeps_gaps_and_order),
    };

    seed = test_seed();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
