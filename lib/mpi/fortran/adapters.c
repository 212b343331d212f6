#include "adapters.h"

#include <limits.h>
#include <stdlib.h>

static int fail(int error)
{
    PMPI_Comm_call_errhandler(MPI_COMM_SELF, error);
    return error;
}

int fortran_Init(void)
{
    return MPI_Init(NULL, NULL);
}

int fortran_Init_thread(int required, int *provided)
{
    return MPI_Init_thread(NULL, NULL, required, provided);
}

void fortran_Pcontrol(int level)
{
    MPI_Pcontrol(level);
}

/* The call itself is what makes the compiler store and reload the variable. */
void fortran_F_sync_reg(void *buf)
{
    (void)buf;
}

/* Fortran has no use for the address, and passes the buffer itself. */
int fortran_Buffer_detach(void *buffer_addr, int *size)
{
    return MPI_Buffer_detach(&buffer_addr, size);
}

int fortran_Comm_detach_buffer(MPI_Comm comm, void *buffer_addr, int *size)
{
    return MPI_Comm_detach_buffer(comm, &buffer_addr, size);
}

struct generalized {
    any_function *query, *free, *cancel;
    MPI_Aint
        *extra_state; /* The variable itself: programs expect to see what the functions store. */
};

static int query_generalized(void *state, MPI_Status *status)
{
    struct generalized *request = state;
    MPI_Fint error = MPI_SUCCESS;

    ((void (*)(MPI_Aint *, MPI_Status *, MPI_Fint *))request->query)(request->extra_state, status,
                                                                     &error);
    return error;
}

static int free_generalized(void *state)
{
    struct generalized *request = state;
    MPI_Fint error = MPI_SUCCESS;

    ((void (*)(MPI_Aint *, MPI_Fint *))request->free)(request->extra_state, &error);
    free(request);
    return error;
}

static int cancel_generalized(void *state, int complete)
{
    struct generalized *request = state;
    MPI_Fint error = MPI_SUCCESS;

    ((void (*)(MPI_Aint *, MPI_Fint *, MPI_Fint *))request->cancel)(request->extra_state, &complete,
                                                                    &error);
    return error;
}

int fortran_Grequest_start(any_function *query_fn, any_function *free_fn, any_function *cancel_fn,
                           MPI_Aint *extra_state, MPI_Request *request)
{
    struct generalized *state = malloc(sizeof *state);

    if (!state)
        return fail(MPI_ERR_NO_MEM);
    *state = (struct generalized){query_fn, free_fn, cancel_fn, extra_state};
    const int error =
        MPI_Grequest_start(query_generalized, free_generalized, cancel_generalized, state, request);
    if (error)
        free(state);
    return error;
}

int fortran_Info_create_env(MPI_Info *info)
{
    return MPI_Info_create_env(0, NULL, info);
}

int fortran_Info_get(MPI_Info info, const char *key, int valuelen, struct text value, int *flag)
{
    c_text found;
    const int room = valuelen < (int)sizeof found ? valuelen : (int)sizeof found - 1;
    const int error = MPI_Info_get(info, key, room, found, flag);

    if (!error && *flag)
        text_from_c(value, found);
    return error;
}

/* Unlike C's, these lengths leave out the terminator. */
int fortran_Info_get_string(MPI_Info info, const char *key, int *buflen, struct text value,
                            int *flag)
{
    c_text found;
    int room = *buflen >= (int)sizeof found ? (int)sizeof found : *buflen + (*buflen > 0);
    const int error = MPI_Info_get_string(info, key, &room, found, flag);

    if (error || !*flag)
        return error;
    if (*buflen)
        text_from_c(value, found);
    *buflen = room - 1;
    return MPI_SUCCESS;
}

/* Only the low half fits, which keeps the differences between addresses right. */
int fortran_Address(void *location, int *address)
{
    MPI_Aint whole = 0;
    const int error = MPI_Address(location, &whole);

    *address = (int)whole;
    return error;
}

int fortran_Type_hvector(int count, int blocklength, int stride, MPI_Datatype oldtype,
                         MPI_Datatype *newtype)
{
    return MPI_Type_hvector(count, blocklength, stride, oldtype, newtype);
}

/* The caller frees the result. Null if there is no memory. */
static MPI_Aint *widened(const int *values, int count)
{
    MPI_Aint *wide = calloc(count > 0 ? (size_t)count : 1, sizeof *wide);

    for (int i = 0; wide && i < count; i++)
        wide[i] = values[i];
    return wide;
}

int fortran_Type_hindexed(int count, const int blocklengths[], const int displacements[],
                          MPI_Datatype oldtype, MPI_Datatype *newtype)
{
    MPI_Aint *wide = widened(displacements, count);
    const int error = wide ? MPI_Type_create_hindexed(count, blocklengths, wide, oldtype, newtype)
                           : fail(MPI_ERR_NO_MEM);

    free(wide);
    return error;
}

int fortran_Type_struct(int count, const int blocklengths[], const int displacements[],
                        const MPI_Datatype types[], MPI_Datatype *newtype)
{
    MPI_Aint *wide = widened(displacements, count);
    const int error = wide ? MPI_Type_create_struct(count, blocklengths, wide, types, newtype)
                           : fail(MPI_ERR_NO_MEM);

    free(wide);
    return error;
}

static int get_narrowed(int (*get)(MPI_Datatype, MPI_Aint *), MPI_Datatype datatype, int *result)
{
    MPI_Aint wide;
    const int error = get(datatype, &wide);

    if (error)
        return error;
    if (wide < INT_MIN || wide > INT_MAX)
        return fail(MPI_ERR_VALUE_TOO_LARGE);
    *result = (int)wide;
    return MPI_SUCCESS;
}

int fortran_Type_extent(MPI_Datatype datatype, int *extent)
{
    return get_narrowed(MPI_Type_extent, datatype, extent);
}

int fortran_Type_lb(MPI_Datatype datatype, int *displacement)
{
    return get_narrowed(MPI_Type_lb, datatype, displacement);
}

int fortran_Type_ub(MPI_Datatype datatype, int *displacement)
{
    return get_narrowed(MPI_Type_ub, datatype, displacement);
}

/* The generic MPI_SIZEOF of the module chooses among these by the variable's type. */
#define SIZEOF(type, bytes)                                                              \
    FORTRAN(void, sizeof_##type, const void *variable, MPI_Fint *size, MPI_Fint *ierror) \
    {                                                                                    \
        (void)variable;                                                                  \
        *size = bytes;                                                                   \
        *ierror = MPI_SUCCESS;                                                           \
    }

SIZEOF(character, 1)
SIZEOF(logical, 4)
SIZEOF(int8, 1)
SIZEOF(int16, 2)
SIZEOF(int32, 4)
SIZEOF(int64, 8)
SIZEOF(real32, 4)
SIZEOF(real64, 8)
SIZEOF(real128, 16)
SIZEOF(complex32, 8)
SIZEOF(complex64, 16)
SIZEOF(complex128, 32)
