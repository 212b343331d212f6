/* Making, measuring, decoding and freeing datatypes. */
// ranks: 1
// stages: shm asan
#include "mpi_world.h"

#include <limits.h>
#include <stddef.h>
#include <string.h>

enum { CELLS = 1000 };

static void check_bounds(MPI_Datatype type, MPI_Count size, MPI_Count lb, MPI_Count extent)
{
    MPI_Count actual[3];

    CHECK_MPI(MPI_Type_size_c(type, &actual[0]));
    CHECK_MPI(MPI_Type_get_extent_c(type, &actual[1], &actual[2]));
    CHECK_EQUAL(actual[0], size);
    CHECK_EQUAL(actual[1], lb);
    CHECK_EQUAL(actual[2], extent);
}

/* The datatype picks just these from an array of ints. Frees it. */
static void check_picks(MPI_Datatype type, const int *expected, size_t bytes)
{
    int cells[CELLS], packed[CELLS], position = 0;

    for (int i = 0; i < CELLS; i++)
        cells[i] = i;
    CHECK_MPI(MPI_Type_commit(&type));
    CHECK_MPI(MPI_Pack(cells, 1, type, packed, sizeof packed, &position, MPI_COMM_SELF));
    CHECK_EQUAL(position, bytes);
    CHECK(memcmp(packed, expected, bytes) == 0);
    CHECK_MPI(MPI_Type_free(&type));
}

#define CHECK_PICKS(type, ...) check_picks(type, (int[]){__VA_ARGS__}, sizeof((int[]){__VA_ARGS__}))

static void each_constructor_picks_its_elements(void)
{
    MPI_Datatype type;

    CHECK_MPI(MPI_Type_contiguous_c(3, MPI_INT, &type));
    CHECK_PICKS(type, 0, 1, 2);
    CHECK_MPI(MPI_Type_vector(2, 2, 5, MPI_INT, &type));
    CHECK_PICKS(type, 0, 1, 5, 6);
    CHECK_MPI(MPI_Type_create_hvector_c(3, 1, 8, MPI_INT, &type));
    CHECK_PICKS(type, 0, 2, 4);
    CHECK_MPI(MPI_Type_indexed(3, (int[]){2, 0, 1}, (int[]){7, 99, 1}, MPI_INT, &type));
    CHECK_PICKS(type, 7, 8, 1);
    CHECK_MPI(MPI_Type_create_hindexed(2, (int[]){1, 2}, (MPI_Aint[]){12, 0}, MPI_INT, &type));
    CHECK_PICKS(type, 3, 0, 1);
    CHECK_MPI(MPI_Type_create_indexed_block_c(2, 2, (MPI_Count[]){4, 1}, MPI_INT, &type));
    CHECK_PICKS(type, 4, 5, 1, 2);
    CHECK_MPI(MPI_Type_create_hindexed_block(2, 1, (MPI_Aint[]){16, 4}, MPI_INT, &type));
    CHECK_PICKS(type, 4, 1);
    CHECK_MPI(MPI_Type_create_subarray(2, (int[]){4, 10}, (int[]){2, 2}, (int[]){1, 3}, MPI_ORDER_C,
                                       MPI_INT, &type));
    check_bounds(type, 16, 0, 160);
    CHECK_PICKS(type, 13, 14, 23, 24);
    CHECK_MPI(MPI_Type_create_subarray(2, (int[]){4, 10}, (int[]){2, 2}, (int[]){1, 3},
                                       MPI_ORDER_FORTRAN, MPI_INT, &type));
    CHECK_PICKS(type, 13, 14, 17, 18);
}

static void a_distributed_array_deals_blocks_in_turn(void)
{
    const int distributions[] = {MPI_DISTRIBUTE_BLOCK, MPI_DISTRIBUTE_CYCLIC};
    uint64_t seed = test_seed();

    for (int round = 0; round < 300; round++) {
        const int grid[] = {1 + (int)random_below(&seed, 4), 1 + (int)random_below(&seed, 4)};
        const int sizes[] = {1 + (int)random_below(&seed, 30), 1 + (int)random_below(&seed, 30)};
        const int arguments[] = {MPI_DISTRIBUTE_DFLT_DARG, 1 + (int)random_below(&seed, 5)};
        const int ranks = grid[0] * grid[1], rank = (int)random_below(&seed, (size_t)ranks);
        const int rows_each = (sizes[0] + grid[0] - 1) / grid[0];
        int expected[CELLS];
        size_t count = 0;
        MPI_Datatype type;

        for (int i = 0; i < sizes[0] * sizes[1]; i++)
            if (i / sizes[1] / rows_each * grid[1] + i % sizes[1] / arguments[1] % grid[1] == rank)
                expected[count++] = i;
        CHECK_MPI(MPI_Type_create_darray(ranks, rank, 2, sizes, distributions, arguments, grid,
                                         MPI_ORDER_C, MPI_INT, &type));
        check_bounds(type, 4 * (MPI_Count)count, 0, 4LL * sizes[0] * sizes[1]);
        check_picks(type, expected, count * sizeof(int));
    }
}

static MPI_Datatype pair_of(MPI_Datatype first, MPI_Aint at, MPI_Datatype second,
                            MPI_Aint second_at)
{
    MPI_Datatype type;

    CHECK_MPI(MPI_Type_create_struct(2, (int[]){1, 1}, (MPI_Aint[]){at, second_at},
                                     (MPI_Datatype[]){first, second}, &type));
    return type;
}

static void a_struct_is_padded_unless_its_bound_is_set(void)
{
    check_bounds(pair_of(MPI_DOUBLE, 0, MPI_CHAR, 8), 9, 0, 16);
    check_bounds(pair_of(MPI_DOUBLE, 0, MPI_UB, 9), 8, 0, 9);
    check_bounds(pair_of(MPI_LB, -4, MPI_INT, 8), 4, -4, 16);
    check_bounds(MPI_SHORT_INT, 6, 0, 8);
    check_bounds(MPI_LONG_DOUBLE_INT, 20, 0, 32);
}

static void a_size_beyond_an_int_is_undefined(void)
{
    MPI_Datatype type;
    int size;

    CHECK_MPI(MPI_Type_vector(INT_MAX, 2, -3, MPI_INT, &type));
    check_bounds(type, 8LL * INT_MAX, -12LL * (INT_MAX - 1), 12LL * (INT_MAX - 1) + 8);
    CHECK_MPI(MPI_Type_size(type, &size));
    CHECK_EQUAL(size, MPI_UNDEFINED);
}

static void decoding_gives_the_arguments_back(void)
{
    MPI_Datatype inner, outer, parts[2];
    MPI_Count counts[4], large[3];
    MPI_Aint addresses[2];
    int integers[3], combiner;

    CHECK_MPI(MPI_Type_vector_c(2, 3, 4, MPI_INT, &inner));
    outer = pair_of(inner, 8, MPI_CHAR, 1);
    CHECK_MPI(MPI_Type_free(&inner));
    CHECK_MPI(MPI_Type_get_contents(outer, 3, 2, 2, integers, addresses, parts));
    CHECK_MPI(MPI_Type_free(&outer));
    CHECK(integers[0] == 2 && integers[2] == 1 && addresses[0] == 8 && parts[1] == MPI_CHAR);

    CHECK_EQUAL(MPI_Type_get_envelope(parts[0], integers, integers + 1, integers + 2, &combiner),
                MPI_ERR_TYPE);
    CHECK_MPI(
        MPI_Type_get_envelope_c(parts[0], counts, counts + 1, counts + 2, counts + 3, &combiner));
    CHECK(combiner == MPI_COMBINER_VECTOR && !counts[0] && counts[2] == 3 && counts[3] == 1);
    CHECK_EQUAL(MPI_Type_get_contents_c(parts[0], 0, 0, 2, 1, NULL, NULL, large, &inner),
                MPI_ERR_ARG);
    CHECK_MPI(MPI_Type_get_contents_c(parts[0], 0, 0, 3, 1, NULL, NULL, large, &inner));
    CHECK(large[0] == 2 && large[1] == 3 && large[2] == 4 && inner == MPI_INT);
    CHECK_MPI(MPI_Type_free(&parts[0]));
}

static void a_status_counts_basic_elements(void)
{
    const MPI_Datatype type = pair_of(MPI_SHORT, 0, MPI_DOUBLE_INT, 8);
    MPI_Status status = {0};
    int count;

    CHECK_MPI(MPI_Status_set_elements(&status, type, 5));
    CHECK_MPI(MPI_Get_count(&status, MPI_BYTE, &count));
    CHECK_EQUAL(count, 14 + 2 + 8);
    CHECK_MPI(MPI_Get_count(&status, type, &count));
    CHECK_EQUAL(count, MPI_UNDEFINED);
    CHECK_MPI(MPI_Get_elements(&status, type, &count));
    CHECK_EQUAL(count, 5);
    CHECK_MPI(MPI_Status_set_elements(&status, MPI_BYTE, 15));
    CHECK_MPI(MPI_Get_elements(&status, type, &count));
    CHECK_EQUAL(count, MPI_UNDEFINED);
}

static void a_status_holds_63_bits(void)
{
    MPI_Status status = {0};
    MPI_Count count;

    CHECK_MPI(MPI_Status_set_elements_x(&status, MPI_BYTE, LLONG_MAX));
    CHECK_MPI(MPI_Get_elements_x(&status, MPI_BYTE, &count));
    CHECK_EQUAL(count, LLONG_MAX);
    CHECK_EQUAL(MPI_Status_set_elements_x(&status, MPI_SHORT, LLONG_MAX), MPI_ERR_COUNT);
}

static void fortran_kinds_are_found_once(void)
{
    MPI_Datatype type, again;

    CHECK_MPI(MPI_Type_create_f90_complex(7, MPI_UNDEFINED, &type));
    CHECK_MPI(MPI_Type_create_f90_complex(7, MPI_UNDEFINED, &again));
    CHECK_EQUAL(type, again);
    check_bounds(type, 16, 0, 16);
    CHECK_EQUAL(MPI_Type_free(&type), MPI_ERR_TYPE);
    CHECK_EQUAL(MPI_Type_create_f90_integer(39, &type), MPI_ERR_ARG);
    CHECK_MPI(MPI_Type_match_size(MPI_TYPECLASS_REAL, 16, &type));
    CHECK_EQUAL(type, MPI_REAL16);
    CHECK_MPI(MPI_Type_get_value_index(MPI_DOUBLE, MPI_INT, &type));
    CHECK_EQUAL(type, MPI_DOUBLE_INT);
}

static void a_long_chain_is_used_and_freed(void)
{
    MPI_Datatype type;
    MPI_Aint position = 0;
    unsigned char external[4];

    CHECK_MPI(MPI_Type_dup(MPI_INT, &type));
    for (size_t i = test_effort(1000, 100000, 1000000); i; i--) {
        MPI_Datatype inner = type;

        type = pair_of(inner, 0, MPI_LB, 0);
        CHECK_MPI(MPI_Type_free(&inner));
    }
    CHECK_MPI(MPI_Type_commit(&type));
    CHECK_MPI(MPI_Pack_external("external32", &(int){7}, 1, type, external, 4, &position));
    CHECK_EQUAL(external[3], 7);
    CHECK_PICKS(type, 0);
}

static void external32_is_portable(void)
{
    struct record {
        long number;
        long double real;
    } record = {-2, 1.5L}, back = {0};
    const unsigned char expected[20] = {0xff, 0xff, 0xff, 0xfe, 0x3f, 0xff, 0x80};
    MPI_Datatype type = pair_of(MPI_LONG, 0, MPI_LONG_DOUBLE, offsetof(struct record, real));
    unsigned char external[20];
    MPI_Aint size, out = 0, in = 0;

    CHECK_MPI(MPI_Type_commit(&type));
    CHECK_MPI(MPI_Pack_external_size("external32", 1, type, &size));
    CHECK_MPI(MPI_Pack_external("external32", &record, 1, type, external, size, &out));
    CHECK(size == 20 && out == 20 && memcmp(external, expected, 20) == 0);
    CHECK_MPI(MPI_Unpack_external("external32", external, size, &in, &back, 1, type));
    CHECK(back.number == -2 && back.real == 1.5L);

    record.number = 1L << 31;
    out = 0;
    CHECK_EQUAL(MPI_Pack_external("external32", &record, 1, type, external, size, &out),
                MPI_ERR_CONVERSION);
    CHECK_EQUAL(MPI_Pack_external_size("native", 1, type, &size), MPI_ERR_UNSUPPORTED_DATAREP);
}

static void misuse_is_refused(void)
{
    MPI_Datatype type = MPI_INT, freed;
    int data[4] = {0}, packed[4], position = 4;

    CHECK_EQUAL(MPI_Type_free(&type), MPI_ERR_TYPE);
    CHECK_EQUAL(MPI_Type_contiguous(-1, MPI_INT, &type), MPI_ERR_COUNT);
    CHECK_EQUAL(MPI_Type_contiguous(1, MPI_INT + 0x100, &type), MPI_ERR_TYPE);
    CHECK_EQUAL(MPI_Type_contiguous(1, 0, &type), MPI_ERR_TYPE);
    CHECK_EQUAL(MPI_Type_contiguous(1, MPI_INT, NULL), MPI_ERR_ARG);
    CHECK_EQUAL(MPI_Type_vector(1, -1, 1, MPI_INT, &type), MPI_ERR_ARG);
    CHECK_EQUAL(MPI_Type_vector_c(2, 1, LLONG_MAX, MPI_INT, &type), MPI_ERR_ARG);
    CHECK_EQUAL(MPI_Type_indexed(1, NULL, data, MPI_INT, &type), MPI_ERR_ARG);
    CHECK_EQUAL(MPI_Type_create_subarray(1, (int[]){4}, (int[]){2}, (int[]){3}, MPI_ORDER_C,
                                         MPI_INT, &type),
                MPI_ERR_ARG);

    CHECK_MPI(MPI_Type_contiguous(1, MPI_INT, &type));
    CHECK_EQUAL(MPI_Pack(data, 1, type, packed, 16, &position, MPI_COMM_SELF), MPI_ERR_TYPE);
    CHECK_EQUAL(MPI_Pack(data, 4, MPI_INT, packed, 16, &position, MPI_COMM_SELF), MPI_ERR_TRUNCATE);
    CHECK_EQUAL(MPI_Pack(NULL, 1, MPI_INT, packed, 16, &position, MPI_COMM_SELF), MPI_ERR_BUFFER);
    CHECK_EQUAL(position, 4);
    freed = type;
    CHECK_MPI(MPI_Type_free(&type));
    CHECK_EQUAL(MPI_Type_commit(&freed), MPI_ERR_TYPE);
}

int main(void)
{
    world_join(MPI_THREAD_SINGLE);
    CHECK_MPI(MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN));
    each_constructor_picks_its_elements();
    a_distributed_array_deals_blocks_in_turn();
    a_struct_is_padded_unless_its_bound_is_set();
    a_size_beyond_an_int_is_undefined();
    decoding_gives_the_arguments_back();
    a_status_counts_basic_elements();
    a_status_holds_63_bits();
    fortran_kinds_are_found_once();
    a_long_chain_is_used_and_freed();
    external32_is_portable();
    misuse_is_refused();
    return MPI_Finalize();
}
