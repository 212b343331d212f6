/* Reductions on wide numbers, complex products, and pairs of a value and an index. */
#include "element.h"
#include "kernels.h"

#define KERNEL(name, type, expression)                                             \
    static void name(char *out, const char *left, const char *right, size_t bytes) \
    {                                                                              \
        typedef type unaligned __attribute__((aligned(1), may_alias));             \
                                                                                   \
        for (size_t at = 0; at < bytes; at += sizeof(type)) {                      \
            const type a = *(const unaligned *)(left + at);                        \
            const type b = *(const unaligned *)(right + at);                       \
            *(unaligned *)(out + at) = (expression);                               \
        }                                                                          \
    }

#define ARITHMETIC_KERNELS(name, type, wrapping) \
    KERNEL(max_##name, type, b > a ? b : a)      \
    KERNEL(min_##name, type, b < a ? b : a)      \
    KERNEL(sum_##name, wrapping, (a + b))        \
    KERNEL(product_##name, wrapping, (a * b))

#define ARITHMETIC(name)                                                             \
    [ADV_OP_MAX] = max_##name, [ADV_OP_MIN] = min_##name, [ADV_OP_SUM] = sum_##name, \
    [ADV_OP_PRODUCT] = product_##name

#define LOGICAL_KERNELS(name, type)                       \
    KERNEL(both_##name, type, (type)(a != 0 && b != 0))   \
    KERNEL(either_##name, type, (type)(a != 0 || b != 0)) \
    KERNEL(one_of_##name, type, (type)((a != 0) != (b != 0)))

#define LOGICAL(name)                                                        \
    [ADV_OP_LOGICAL_AND] = both_##name, [ADV_OP_LOGICAL_OR] = either_##name, \
    [ADV_OP_LOGICAL_XOR] = one_of_##name

#define RIGHT_WINS(beats) (b.value beats a.value || (b.value == a.value && b.index < a.index))

#define PAIR_KERNELS(name, value_type, index_type)      \
    typedef struct __attribute__((packed, may_alias)) { \
        value_type value;                               \
        index_type index;                               \
    } name;                                             \
    KERNEL(min_##name, name, RIGHT_WINS(<) ? b : a)     \
    KERNEL(max_##name, name, RIGHT_WINS(>) ? b : a)

#define PAIR(name)                                                   \
    {                                                                \
        [ADV_OP_MIN_LOC] = min_##name, [ADV_OP_MAX_LOC] = max_##name \
    }

/* Not every compiler has a complex type for it. */
typedef struct __attribute__((packed, may_alias)) {
    quad re, im;
} quad_complex;

ARITHMETIC_KERNELS(int128, int128, uint128)
ARITHMETIC_KERNELS(long_double, long double, long double)
ARITHMETIC_KERNELS(quad, quad, quad)
LOGICAL_KERNELS(int128, int128)
KERNEL(product_float_complex, float _Complex, (a * b))
KERNEL(product_double_complex, double _Complex, (a * b))
KERNEL(product_long_double_complex, long double _Complex, (a * b))
KERNEL(product_quad_complex, quad_complex,
       ((quad_complex){a.re * b.re - a.im * b.im, a.re *b.im + a.im *b.re}))
PAIR_KERNELS(short_int, short, int)
PAIR_KERNELS(int_int, int, int)
PAIR_KERNELS(long_int, long, int)
PAIR_KERNELS(float_int, float, int)
PAIR_KERNELS(double_int, double, int)
PAIR_KERNELS(long_double_int, long double, int)
PAIR_KERNELS(float_float, float, float)
PAIR_KERNELS(double_double, double, double)

kernel_table scalar_kernels = {
    [ADV_ELEMENT_INT128] = {ARITHMETIC(int128), LOGICAL(int128)},
    [ADV_ELEMENT_LONG_DOUBLE] = {ARITHMETIC(long_double)},
    [ADV_ELEMENT_QUAD] = {ARITHMETIC(quad)},
    [ADV_ELEMENT_FLOAT_COMPLEX] = {[ADV_OP_PRODUCT] = product_float_complex},
    [ADV_ELEMENT_DOUBLE_COMPLEX] = {[ADV_OP_PRODUCT] = product_double_complex},
    [ADV_ELEMENT_LONG_DOUBLE_COMPLEX] =
        {[ADV_OP_SUM] = sum_long_double, [ADV_OP_PRODUCT] = product_long_double_complex},
    [ADV_ELEMENT_QUAD_COMPLEX] = {[ADV_OP_SUM] = sum_quad, [ADV_OP_PRODUCT] = product_quad_complex},
    [ADV_ELEMENT_SHORT_INT] = PAIR(short_int),
    [ADV_ELEMENT_INT_INT] = PAIR(int_int),
    [ADV_ELEMENT_LONG_INT] = PAIR(long_int),
    [ADV_ELEMENT_FLOAT_INT] = PAIR(float_int),
    [ADV_ELEMENT_DOUBLE_INT] = PAIR(double_int),
    [ADV_ELEMENT_LONG_DOUBLE_INT] = PAIR(long_double_int),
    [ADV_ELEMENT_FLOAT_FLOAT] = PAIR(float_float),
    [ADV_ELEMENT_DOUBLE_DOUBLE] = PAIR(double_double),
};
