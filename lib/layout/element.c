/* The predefined layouts. */
#include "element.h"
#include "piece.h"
#include "reduce.h"

#define RUN(at, from, length) .offset = (at), .start = (from), .count = 1, .bytes = (length)

/* One run of data, then perhaps padding. */
#define SOLID(name, type, data_bytes, padded_bytes)    \
    [name] = {.size = (data_bytes),                    \
              .extent = (padded_bytes),                \
              .true_extent = (data_bytes),             \
              .element = (name),                       \
              .solid = true,                           \
              .dense = (data_bytes) == (padded_bytes), \
              .predefined = true,                      \
              .alignment = _Alignof(type),             \
              .runs = 1,                               \
              .piece_count = 1,                        \
              .pieces = (const struct piece[]){{RUN(0, 0, data_bytes)}}}

#define BASIC(type, parts, name) \
    SOLID(ADV_ELEMENT_##name, type, sizeof(type[parts]), sizeof(type[parts]))

/* A value no smaller than an int, then the int, then padding to the value's size. */
#define WITH_INDEX(type, name) \
    SOLID(ADV_ELEMENT_##name, type, sizeof(type) + sizeof(int), 2 * sizeof(type))

const adv_layout layout_elements[ADV_ELEMENT_MIXED] = {
    BASIC(char, 1, BYTE),
    BASIC(bool, 1, BOOL),
    BASIC(int8_t, 1, INT8),
    BASIC(int16_t, 1, INT16),
    BASIC(int32_t, 1, INT32),
    BASIC(int64_t, 1, INT64),
    BASIC(int128, 1, INT128),
    BASIC(uint8_t, 1, UINT8),
    BASIC(uint16_t, 1, UINT16),
    BASIC(uint32_t, 1, UINT32),
    BASIC(uint64_t, 1, UINT64),
    BASIC(float, 1, FLOAT),
    BASIC(double, 1, DOUBLE),
    BASIC(long double, 1, LONG_DOUBLE),
    BASIC(quad, 1, QUAD),
    BASIC(float, 2, FLOAT_COMPLEX),
    BASIC(double, 2, DOUBLE_COMPLEX),
    BASIC(long double, 2, LONG_DOUBLE_COMPLEX),
    BASIC(quad, 2, QUAD_COMPLEX),
    BASIC(int, 2, INT_INT),
    BASIC(float, 2, FLOAT_FLOAT),
    BASIC(double, 2, DOUBLE_DOUBLE),
    WITH_INDEX(long, LONG_INT),
    WITH_INDEX(float, FLOAT_INT),
    WITH_INDEX(double, DOUBLE_INT),
    WITH_INDEX(long double, LONG_DOUBLE_INT),
    [ADV_ELEMENT_SHORT_INT] = {.size = 6,
                               .extent = 8,
                               .true_extent = 8,
                               .element = ADV_ELEMENT_SHORT_INT,
                               .predefined = true,
                               .alignment = 4,
                               .runs = 2,
                               .piece_count = 2,
                               .pieces = (const struct piece[]){{RUN(0, 0, 2)}, {RUN(4, 2, 4)}}},
};

#define MARKER(bound)                                                              \
    {                                                                              \
        .bound = true, .element = ADV_ELEMENT_MIXED, .solid = true, .dense = true, \
        .predefined = true, .alignment = 1                                         \
    }

const adv_layout layout_lower_marker = MARKER(lower_fixed);
const adv_layout layout_upper_marker = MARKER(upper_fixed);

const char *element_name(adv_element element)
{
    static const char *const names[] = {
        [ADV_ELEMENT_BYTE] = "byte",
        [ADV_ELEMENT_BOOL] = "bool",
        [ADV_ELEMENT_INT8] = "int8",
        [ADV_ELEMENT_INT16] = "int16",
        [ADV_ELEMENT_INT32] = "int32",
        [ADV_ELEMENT_INT64] = "int64",
        [ADV_ELEMENT_INT128] = "int128",
        [ADV_ELEMENT_UINT8] = "uint8",
        [ADV_ELEMENT_UINT16] = "uint16",
        [ADV_ELEMENT_UINT32] = "uint32",
        [ADV_ELEMENT_UINT64] = "uint64",
        [ADV_ELEMENT_FLOAT] = "float",
        [ADV_ELEMENT_DOUBLE] = "double",
        [ADV_ELEMENT_LONG_DOUBLE] = "long double",
        [ADV_ELEMENT_QUAD] = "quad",
        [ADV_ELEMENT_FLOAT_COMPLEX] = "float complex",
        [ADV_ELEMENT_DOUBLE_COMPLEX] = "double complex",
        [ADV_ELEMENT_LONG_DOUBLE_COMPLEX] = "long double complex",
        [ADV_ELEMENT_QUAD_COMPLEX] = "quad complex",
        [ADV_ELEMENT_SHORT_INT] = "short with int",
        [ADV_ELEMENT_INT_INT] = "int with int",
        [ADV_ELEMENT_LONG_INT] = "long with int",
        [ADV_ELEMENT_FLOAT_INT] = "float with int",
        [ADV_ELEMENT_DOUBLE_INT] = "double with int",
        [ADV_ELEMENT_LONG_DOUBLE_INT] = "long double with int",
        [ADV_ELEMENT_FLOAT_FLOAT] = "float with float",
        [ADV_ELEMENT_DOUBLE_DOUBLE] = "double with double",
    };

    return (size_t)element < count_of(names) ? names[element] : "mixed elements";
}
