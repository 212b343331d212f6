/* The predefined datatypes. */
#include "datatype_record.h"

#include <limits.h>
#include <pthread.h>

/* Which operations MPI allows. The kernels narrow that further, by element. */
enum {
    ANY = UINT16_MAX,
    COPYING = 1 << ADV_OP_REPLACE | 1 << ADV_OP_KEEP,
    TRUTH = COPYING | 1 << ADV_OP_LOGICAL_AND | 1 << ADV_OP_LOGICAL_OR | 1 << ADV_OP_LOGICAL_XOR,
};

enum { ADV_ELEMENT_CHAR = CHAR_MIN < 0 ? ADV_ELEMENT_INT8 : ADV_ELEMENT_UINT8 };

/* X(name, element, bytes in external32, operations) */
#define BASIC_DATATYPES(X)                                   \
    X(CHAR, CHAR, 1, ANY)                                    \
    X(SIGNED_CHAR, INT8, 1, ANY)                             \
    X(UNSIGNED_CHAR, UINT8, 1, ANY)                          \
    X(SHORT, INT16, 2, ANY)                                  \
    X(UNSIGNED_SHORT, UINT16, 2, ANY)                        \
    X(INT, INT32, 4, ANY)                                    \
    X(UNSIGNED, UINT32, 4, ANY)                              \
    X(LONG, INT64, 4, ANY)                                   \
    X(UNSIGNED_LONG, UINT64, 4, ANY)                         \
    X(LONG_LONG_INT, INT64, 8, ANY)                          \
    X(UNSIGNED_LONG_LONG, UINT64, 8, ANY)                    \
    X(FLOAT, FLOAT, 4, ANY)                                  \
    X(DOUBLE, DOUBLE, 8, ANY)                                \
    X(LONG_DOUBLE, LONG_DOUBLE, 16, ANY)                     \
    X(BYTE, BYTE, 1, ANY)                                    \
    X(PACKED, BYTE, 1, COPYING)                              \
    X(WCHAR, UINT32, 2, COPYING)                             \
    X(INT8_T, INT8, 1, ANY)                                  \
    X(INT16_T, INT16, 2, ANY)                                \
    X(INT32_T, INT32, 4, ANY)                                \
    X(INT64_T, INT64, 8, ANY)                                \
    X(UINT8_T, UINT8, 1, ANY)                                \
    X(UINT16_T, UINT16, 2, ANY)                              \
    X(UINT32_T, UINT32, 4, ANY)                              \
    X(UINT64_T, UINT64, 8, ANY)                              \
    X(C_BOOL, BOOL, 1, ANY)                                  \
    X(C_COMPLEX, FLOAT_COMPLEX, 8, ANY)                      \
    X(C_DOUBLE_COMPLEX, DOUBLE_COMPLEX, 16, ANY)             \
    X(C_LONG_DOUBLE_COMPLEX, LONG_DOUBLE_COMPLEX, 32, ANY)   \
    X(AINT, INT64, 8, ANY)                                   \
    X(OFFSET, INT64, 8, ANY)                                 \
    X(COUNT, INT64, 8, ANY)                                  \
    X(CXX_BOOL, BOOL, 1, ANY)                                \
    X(CXX_FLOAT_COMPLEX, FLOAT_COMPLEX, 8, ANY)              \
    X(CXX_DOUBLE_COMPLEX, DOUBLE_COMPLEX, 16, ANY)           \
    X(CXX_LONG_DOUBLE_COMPLEX, LONG_DOUBLE_COMPLEX, 32, ANY) \
    X(CHARACTER, CHAR, 1, ANY)                               \
    X(INTEGER, INT32, 4, ANY)                                \
    X(INTEGER1, INT8, 1, ANY)                                \
    X(INTEGER2, INT16, 2, ANY)                               \
    X(INTEGER4, INT32, 4, ANY)                               \
    X(INTEGER8, INT64, 8, ANY)                               \
    X(INTEGER16, INT128, 16, ANY)                            \
    X(LOGICAL, INT32, 4, TRUTH)                              \
    X(LOGICAL1, INT8, 1, TRUTH)                              \
    X(LOGICAL2, INT16, 2, TRUTH)                             \
    X(LOGICAL4, INT32, 4, TRUTH)                             \
    X(LOGICAL8, INT64, 8, TRUTH)                             \
    X(LOGICAL16, INT128, 16, TRUTH)                          \
    X(REAL, FLOAT, 4, ANY)                                   \
    X(DOUBLE_PRECISION, DOUBLE, 8, ANY)                      \
    X(REAL2, UINT16, 2, COPYING)                             \
    X(REAL4, FLOAT, 4, ANY)                                  \
    X(REAL8, DOUBLE, 8, ANY)                                 \
    X(REAL16, QUAD, 16, ANY)                                 \
    X(COMPLEX, FLOAT_COMPLEX, 8, ANY)                        \
    X(DOUBLE_COMPLEX, DOUBLE_COMPLEX, 16, ANY)               \
    X(COMPLEX4, UINT32, 4, COPYING)                          \
    X(COMPLEX8, FLOAT_COMPLEX, 8, ANY)                       \
    X(COMPLEX16, DOUBLE_COMPLEX, 16, ANY)                    \
    X(COMPLEX32, QUAD_COMPLEX, 32, ANY)

/* X(name, element, bytes in external32, value, index) */
#define PLAIN_PAIRS(X)                        \
    X(2INT, INT_INT, 8, INT, INT)             \
    X(2INTEGER, INT_INT, 8, INTEGER, INTEGER) \
    X(2REAL, FLOAT_FLOAT, 8, REAL, REAL)      \
    X(2DOUBLE_PRECISION, DOUBLE_DOUBLE, 16, DOUBLE_PRECISION, DOUBLE_PRECISION)

/* The handles of these hold no size. */
#define OTHER_PAIRS(X)                         \
    X(FLOAT_INT, FLOAT_INT, 8, FLOAT, INT)     \
    X(DOUBLE_INT, DOUBLE_INT, 12, DOUBLE, INT) \
    X(LONG_INT, LONG_INT, 8, LONG, INT)        \
    X(SHORT_INT, SHORT_INT, 6, SHORT, INT)     \
    X(LONG_DOUBLE_INT, LONG_DOUBLE_INT, 20, LONG_DOUBLE, INT)

#define PLAIN(name, ...) [MPI_##name & 0xff] = MPI_##name,

/* An unused entry matches no handle: its own low byte differs from its index. */
const MPI_Datatype plain_datatypes[256] = {[0] = -1, BASIC_DATATYPES(PLAIN) PLAIN_PAIRS(PLAIN)};

/* The handles that hold no size come after the others. */
enum { PLAIN_COUNT = (MPI_LOGICAL16 & 0xff) + 1, RECORD_COUNT = PLAIN_COUNT + 5 };
#define SLOT(handle) (((handle)&0xff) + ((handle) < 0 ? PLAIN_COUNT : 0))

#define RECORD(name, ...)                                                            \
    [SLOT(MPI_##name)] = {.object = {.kind = OBJECT_DATATYPE, .handle = MPI_##name}, \
                          .committed = true,                                         \
                          .permanent = true,                                         \
                          .combiner = MPI_COMBINER_NAMED,                            \
                          __VA_ARGS__},

#define BASIC(name, element, external, allowed)                                            \
    RECORD(name, .layout = &layout_elements[ADV_ELEMENT_##element], .operations = allowed, \
           .basic_count = 1, .external_size = external)

#define PAIR(name, element, external, value, index)                                    \
    RECORD(name, .layout = &layout_elements[ADV_ELEMENT_##element], .operations = ANY, \
           .basic_count = 2, .external_size = external, .depth = 1, .term_count = 2,   \
           .terms = (struct term[]){{&records[SLOT(MPI_##value)], 1},                  \
                                    {&records[SLOT(MPI_##index)], 1}})

#define NAME(name, ...) [SLOT(MPI_##name)] = "MPI_" #name,

// clang-format off
static struct datatype records[RECORD_COUNT] = {
    BASIC_DATATYPES(BASIC) PLAIN_PAIRS(PAIR) OTHER_PAIRS(PAIR)
    RECORD(LB, .layout = &layout_lower_marker)
    RECORD(UB, .layout = &layout_upper_marker)
};

static const char *const names[RECORD_COUNT] = {
    BASIC_DATATYPES(NAME) PLAIN_PAIRS(NAME) OTHER_PAIRS(NAME) NAME(LB, 0) NAME(UB, 0)
};
// clang-format on

struct datatype *predefined_datatype(MPI_Datatype handle)
{
    const int slot = SLOT(handle);

    return slot < RECORD_COUNT && handle && records[slot].object.handle == handle ? &records[slot]
                                                                                  : NULL;
}

const struct datatype *plain_datatype(MPI_Datatype handle)
{
    return &records[(uint8_t)handle];
}

const char *predefined_datatype_name(const struct datatype *type)
{
    return type->combiner == MPI_COMBINER_NAMED ? names[type - records] : "this datatype";
}

static void name_all(void)
{
    for (size_t i = 0; i < RECORD_COUNT; i++)
        if (names[i])
            object_set_name(&records[i].object, names[i]);
}

void predefined_datatypes_name(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, name_all);
}

static int find_pair(MPI_Datatype value_type, MPI_Datatype index_type, MPI_Datatype *pair)
{
    struct datatype *value, *index;
    int error = datatype_get(value_type, &value);

    if (error || (error = datatype_get(index_type, &index)))
        return error;
    for (const struct datatype *type = records; type < records + RECORD_COUNT; type++)
        if (type->terms && type->terms[0].type == value && type->terms[1].type == index)
            return answer(pair, "pair_type", type->object.handle);
    return answer(pair, "pair_type", MPI_DATATYPE_NULL);
}

ENTRY(MPI_Type_get_value_index, MPI_Datatype value_type, MPI_Datatype index_type,
      MPI_Datatype *pair_type)
{
    return self_return(CALL, find_pair(value_type, index_type, pair_type));
}

void predefined_datatypes_finalize(void)
{
    for (size_t i = 0; i < RECORD_COUNT; i++)
        if (records[i].object.name || records[i].object.attributes)
            object_destroy(&records[i].object);
}
