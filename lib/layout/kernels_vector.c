/*
 * Each operation is one expression on vectors, and the last few elements go through the same one,
 * a lane at a time. So a result does not depend on the width, the alignment or the position.
 */
#include "kernels.h"

/* A comparison gives a mask of integer lanes. */
#define CHOOSE(mask, yes, no) \
    (((mask) & (__typeof__(mask))(yes)) | (~(mask) & (__typeof__(mask))(no)))

/* Of two NaNs a processor keeps the first operand, and a compiler may swap the operands. Putting
 * zero in place of the right one makes it the left NaN that survives. */
#define UNLESS_NAN(a, b) ((__typeof__(b))((a == a) & (__typeof__(a == a))(b)))

#define KERNEL(width, name, type, expression)                                                 \
    TARGET_##width static void name##_##width(char *out, const char *left, const char *right, \
                                              size_t bytes)                                   \
    {                                                                                         \
        typedef type lane __attribute__((aligned(1), may_alias));                             \
        typedef type vector __attribute__((vector_size(width), aligned(1), may_alias));       \
        size_t at = 0;                                                                        \
                                                                                              \
        for (; at + width <= bytes; at += width) {                                            \
            const vector a = *(const vector *)(left + at), b = *(const vector *)(right + at); \
            *(vector *)(out + at) = (vector)(expression);                                     \
        }                                                                                     \
        for (; at < bytes; at += sizeof(type)) {                                              \
            const vector a = {*(const lane *)(left + at)}, b = {*(const lane *)(right + at)}; \
            *(lane *)(out + at) = ((vector)(expression))[0];                                  \
        }                                                                                     \
    }

#define ORDER_KERNELS(width, name, type)                 \
    KERNEL(width, max_##name, type, CHOOSE(b > a, b, a)) \
    KERNEL(width, min_##name, type, CHOOSE(b < a, b, a))

/* Signed integers wrap around to the same bits as unsigned ones. */
#define INTEGER_KERNELS(width, bits)                                     \
    ORDER_KERNELS(width, int##bits, int##bits##_t)                       \
    ORDER_KERNELS(width, uint##bits, uint##bits##_t)                     \
    KERNEL(width, sum##bits, uint##bits##_t, (a + b))                    \
    KERNEL(width, product##bits, uint##bits##_t, (a * b))                \
    KERNEL(width, both##bits, uint##bits##_t, ((a != 0) & (b != 0) & 1)) \
    KERNEL(width, either##bits, uint##bits##_t, (((a | b) != 0) & 1))    \
    KERNEL(width, one_of##bits, uint##bits##_t, (((a != 0) ^ (b != 0)) & 1))

#define REAL_KERNELS(width, type)                           \
    ORDER_KERNELS(width, type, type)                        \
    KERNEL(width, sum_##type, type, (a + UNLESS_NAN(a, b))) \
    KERNEL(width, product_##type, type, (a * UNLESS_NAN(a, b)))

#define BITWISE(width)                                                    \
    [ADV_OP_BIT_AND] = bit_and_##width, [ADV_OP_BIT_OR] = bit_or_##width, \
    [ADV_OP_BIT_XOR] = bit_xor_##width

#define LOGICAL(width, bits)                                                                   \
    [ADV_OP_LOGICAL_AND] = both##bits##_##width, [ADV_OP_LOGICAL_OR] = either##bits##_##width, \
    [ADV_OP_LOGICAL_XOR] = one_of##bits##_##width

#define ARITHMETIC(width, name, suffix)                                       \
    [ADV_OP_MAX] = max_##name##_##width, [ADV_OP_MIN] = min_##name##_##width, \
    [ADV_OP_SUM] = sum##suffix##_##width, [ADV_OP_PRODUCT] = product##suffix##_##width

#define INTEGER(width, name, bits) \
    ARITHMETIC(width, name, bits), LOGICAL(width, bits), BITWISE(width)

#define ALL_KERNELS(width)                   \
    INTEGER_KERNELS(width, 8)                \
    INTEGER_KERNELS(width, 16)               \
    INTEGER_KERNELS(width, 32)               \
    INTEGER_KERNELS(width, 64)               \
    REAL_KERNELS(width, float)               \
    REAL_KERNELS(width, double)              \
    KERNEL(width, bit_and, uint8_t, (a & b)) \
    KERNEL(width, bit_or, uint8_t, (a | b))  \
    KERNEL(width, bit_xor, uint8_t, (a ^ b))

#define TABLE(width)                                                                              \
    [ADV_ELEMENT_BYTE] = {BITWISE(width)}, [ADV_ELEMENT_BOOL] = {LOGICAL(width, 8)},              \
    [ADV_ELEMENT_INT8] = {INTEGER(width, int8, 8)},                                               \
    [ADV_ELEMENT_INT16] = {INTEGER(width, int16, 16)},                                            \
    [ADV_ELEMENT_INT32] = {INTEGER(width, int32, 32)},                                            \
    [ADV_ELEMENT_INT64] = {INTEGER(width, int64, 64)},                                            \
    [ADV_ELEMENT_UINT8] = {INTEGER(width, uint8, 8)},                                             \
    [ADV_ELEMENT_UINT16] = {INTEGER(width, uint16, 16)},                                          \
    [ADV_ELEMENT_UINT32] = {INTEGER(width, uint32, 32)},                                          \
    [ADV_ELEMENT_UINT64] = {INTEGER(width, uint64, 64)}, [ADV_ELEMENT_INT128] = {BITWISE(width)}, \
    [ADV_ELEMENT_FLOAT] = {ARITHMETIC(width, float, _float)},                                     \
    [ADV_ELEMENT_DOUBLE] = {ARITHMETIC(width, double, _double)},                                  \
    [ADV_ELEMENT_FLOAT_COMPLEX] = {[ADV_OP_SUM] = sum_float_##width},                             \
    [ADV_ELEMENT_DOUBLE_COMPLEX] = {[ADV_OP_SUM] = sum_double_##width}

#define TARGET_16
ALL_KERNELS(16)
kernel_table narrow_kernels = {TABLE(16)};

#ifdef __x86_64__
/* Not AVX-512: these loops wait for memory already, and it lowers the clock of some processors. */
#define TARGET_32 __attribute__((target("avx2")))
ALL_KERNELS(32)
static kernel_table avx2_kernels = {TABLE(32)};
#endif

kernel_table *widest_kernels(void)
{
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2"))
        return &avx2_kernels;
#endif
    return &narrow_kernels;
}
