/* Reduction operations, and datatypes in motion. */
// ranks: 2 3
#include "mpi_world.h"

enum { COUNT = 3000 };

static struct world world;

static void pairs_with_padding_reduce_locally(void)
{
    static struct {
        double value;
        int index, padding;
    } in[COUNT], inout[COUNT];

    for (int i = 0; i < COUNT; i++) {
        in[i].value = i % 3;
        in[i].index = 5;
        inout[i].value = 1;
        inout[i].index = inout[i].padding = 9;
    }
    CHECK_MPI(MPI_Reduce_local(in, inout, COUNT, MPI_DOUBLE_INT, MPI_MAXLOC));
    for (int i = 0; i < COUNT; i++)
        CHECK(inout[i].value == 1 + (i % 3 == 2) && inout[i].index == (i % 3 ? 5 : 9) &&
              inout[i].padding == 9);
}

/* Appends a decimal digit or more. It finds the elements by asking the datatype, as mpi4py does. */
static void append_digits(void *in, void *inout, MPI_Count *length, MPI_Datatype *type)
{
    MPI_Aint lb, extent;

    CHECK_MPI(MPI_Type_get_extent(*type, &lb, &extent));
    for (MPI_Count i = 0; i < *length; i++) {
        const MPI_Count at = i * extent / (MPI_Aint)sizeof(int);
        int left = ((int *)in)[at], *right = (int *)inout + at;

        for (int rest = *right; rest; rest /= 10)
            left *= 10;
        *right += left;
    }
}

static void handles_may_be_freed_while_a_reduction_is_pending(void)
{
    static int values[COUNT][2];
    MPI_Datatype type;
    MPI_Op op;
    MPI_Request request;
    int expected = 0;

    for (int rank = 0; rank < world.size; rank++)
        expected = 10 * expected + rank + 1;
    for (int i = 0; i < COUNT; i++)
        values[i][0] = values[i][1] = world.rank + 1;
    CHECK_MPI(MPI_Type_create_resized(MPI_INT, 0, sizeof *values, &type));
    CHECK_MPI(MPI_Type_commit(&type));
    CHECK_MPI(MPI_Op_create_c(append_digits, false, &op));
    CHECK_MPI(MPI_Allreduce_init(MPI_IN_PLACE, values, COUNT, type, op, MPI_COMM_WORLD,
                                 MPI_INFO_NULL, &request));
    CHECK_MPI(MPI_Type_free(&type));
    CHECK_MPI(MPI_Op_free(&op));
    CHECK_MPI(MPI_Type_contiguous(5, MPI_CHAR, &type)); /* It must not get the same handle. */
    CHECK_MPI(MPI_Start(&request));
    CHECK_MPI(MPI_Wait(&request, MPI_STATUS_IGNORE));
    CHECK_MPI(MPI_Request_free(&request));
    for (int i = 0; i < COUNT; i++)
        CHECK(values[i][0] == expected && values[i][1] == world.rank + 1);
}

static void a_matrix_is_transposed_on_arrival(void)
{
    enum { ROWS = 150, COLUMNS = 131 };
    static int matrix[ROWS][COLUMNS], transposed[COLUMNS][ROWS];
    MPI_Datatype column, columns;
    MPI_Request request;

    for (int i = 0; i < ROWS * COLUMNS; i++)
        matrix[i / COLUMNS][i % COLUMNS] = i + world.rank;
    CHECK_MPI(MPI_Type_vector(COLUMNS, 1, ROWS, MPI_INT, &column));
    CHECK_MPI(MPI_Type_create_resized(column, 0, sizeof(int), &columns));
    CHECK_MPI(MPI_Type_commit(&columns));
    CHECK_MPI(MPI_Irecv(transposed, ROWS, columns, world.previous, 0, MPI_COMM_WORLD, &request));
    CHECK_MPI(MPI_Type_free(&column));
    CHECK_MPI(MPI_Type_free(&columns));
    CHECK_MPI(MPI_Send(matrix, ROWS * COLUMNS, MPI_INT, world.next, 0, MPI_COMM_WORLD));
    CHECK_MPI(MPI_Wait(&request, MPI_STATUS_IGNORE));
    for (int i = 0; i < ROWS * COLUMNS; i++)
        CHECK_EQUAL(transposed[i % COLUMNS][i / COLUMNS], i + world.previous);
}

static void absolute_addresses_count_from_the_bottom(void)
{
    static int far;
    int near = world.rank;
    MPI_Aint addresses[2];
    MPI_Datatype type;

    far = -world.rank;
    CHECK_MPI(MPI_Get_address(&near, &addresses[0]));
    CHECK_MPI(MPI_Get_address(&far, &addresses[1]));
    CHECK_MPI(MPI_Type_create_hindexed_block(2, 1, addresses, MPI_INT, &type));
    CHECK_MPI(MPI_Type_commit(&type));
    CHECK_MPI(MPI_Bcast(MPI_BOTTOM, 1, type, 1, MPI_COMM_WORLD));
    CHECK(near == 1 && far == -1);
}

static void an_unfit_operation_is_refused(void)
{
    int in = 1, inout = 2;
    MPI_Op op = MPI_SUM;

    CHECK_MPI(MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN));
    CHECK_EQUAL(MPI_Reduce_local(&in, &inout, 1, MPI_FLOAT, MPI_BAND), MPI_ERR_OP);
    CHECK_EQUAL(MPI_Reduce_local(&in, &inout, 1, MPI_LOGICAL, MPI_SUM), MPI_ERR_OP);
    CHECK_EQUAL(MPI_Reduce_local(&in, &inout, 1, MPI_INT, MPI_MINLOC), MPI_ERR_OP);
    CHECK_EQUAL(MPI_Reduce_local(&in, &inout, 1, MPI_INT, MPI_REPLACE), MPI_ERR_OP);
    CHECK_EQUAL(MPI_Reduce_local(&in, &inout, 1, MPI_INT, MPI_OP_NULL), MPI_ERR_OP);
    CHECK_EQUAL(MPI_Reduce_local(MPI_IN_PLACE, &inout, 1, MPI_INT, MPI_SUM), MPI_ERR_BUFFER);
    CHECK_EQUAL(MPI_Op_free(&op), MPI_ERR_OP);
    CHECK_EQUAL(inout, 2);
}

int main(void)
{
    world = world_join(MPI_THREAD_SINGLE);
    pairs_with_padding_reduce_locally();
    handles_may_be_freed_while_a_reduction_is_pending();
    a_matrix_is_transposed_on_arrival();
    absolute_addresses_count_from_the_bottom();
    an_unfit_operation_is_refused();
    return MPI_Finalize();
}
