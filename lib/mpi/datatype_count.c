/* A status holds a number of bytes; these calls see it as elements of a datatype. */
#include "datatype_record.h"
#include "element.h"
#include "status.h"

/* The two measures of a type signature. */
enum unit { BYTES, BASIC_ELEMENTS };

static size_t length_in(const struct datatype *type, enum unit unit)
{
    return unit == BYTES ? type->layout->size : type->basic_count;
}

/*
 * Takes the start of an array's signature, of a length in one unit, and gives its length in the
 * other. MPI_UNDEFINED if it ends within a basic element, or is too long to count.
 */
static MPI_Count convert(const struct datatype *type, size_t length, enum unit from, enum unit to)
{
    uint128 result = 0;

    if (!type->layout->size)
        return length ? MPI_UNDEFINED : 0;
    for (;;) {
        result += (uint128)(length / length_in(type, from)) * length_in(type, to);
        length %= length_in(type, from);
        if (!length)
            return result <= INT64_MAX ? (MPI_Count)result : MPI_UNDEFINED;
        if (!type->term_count)
            return MPI_UNDEFINED;

        const struct term *term = type->terms;
        for (; length >= term->count * length_in(term->type, from); term++) {
            length -= term->count * length_in(term->type, from);
            result += (uint128)term->count * length_in(term->type, to);
        }
        type = term->type;
    }
}

static int get_type(const MPI_Status *status, MPI_Datatype handle, struct datatype **type)
{
    const int error = check_status(status);

    return error ? error : datatype_get(handle, type);
}

static int get_count(const MPI_Status *status, MPI_Datatype handle, struct answer count)
{
    struct datatype *type;
    const int error = get_type(status, handle, &type);

    if (error)
        return error;
    const size_t bytes = status_bytes(status), size = type->layout->size;
    if (!size)
        return store(count, bytes ? MPI_UNDEFINED : 0);
    return store(count, bytes % size ? MPI_UNDEFINED : (MPI_Count)(bytes / size));
}

static int get_elements(const MPI_Status *status, MPI_Datatype handle, struct answer count)
{
    struct datatype *type;
    const int error = get_type(status, handle, &type);

    return error ? error : store(count, convert(type, status_bytes(status), BYTES, BASIC_ELEMENTS));
}

static int set_elements(MPI_Status *status, MPI_Datatype handle, MPI_Count count)
{
    struct datatype *type;
    int error = get_type(status, handle, &type);

    if (error || (error = check_count(count, "count")))
        return error;
    const MPI_Count bytes = convert(type, (size_t)count, BASIC_ELEMENTS, BYTES);
    if (bytes == MPI_UNDEFINED)
        return refuse(MPI_ERR_COUNT, "a status cannot hold %lld elements of this datatype", count);
    status_set_private(status, (size_t)bytes, status_cancelled(status));
    return MPI_SUCCESS;
}

ENTRY(MPI_Get_count, const MPI_Status *status, MPI_Datatype datatype, int *count)
{
    return self_return(CALL, get_count(status, datatype, TO(count)));
}

ENTRY(MPI_Get_count_c, const MPI_Status *status, MPI_Datatype datatype, MPI_Count *count)
{
    return self_return(CALL, get_count(status, datatype, TO(count)));
}

ENTRY(MPI_Get_elements, const MPI_Status *status, MPI_Datatype datatype, int *count)
{
    return self_return(CALL, get_elements(status, datatype, TO(count)));
}

ENTRY(MPI_Get_elements_c, const MPI_Status *status, MPI_Datatype datatype, MPI_Count *count)
{
    return self_return(CALL, get_elements(status, datatype, TO(count)));
}

ENTRY(MPI_Get_elements_x, const MPI_Status *status, MPI_Datatype datatype, MPI_Count *count)
{
    return self_return(CALL, get_elements(status, datatype, TO(count)));
}

ENTRY(MPI_Status_set_elements, MPI_Status *status, MPI_Datatype datatype, int count)
{
    return self_return(CALL, set_elements(status, datatype, count));
}

ENTRY(MPI_Status_set_elements_c, MPI_Status *status, MPI_Datatype datatype, MPI_Count count)
{
    return self_return(CALL, set_elements(status, datatype, count));
}

ENTRY(MPI_Status_set_elements_x, MPI_Status *status, MPI_Datatype datatype, MPI_Count count)
{
    return self_return(CALL, set_elements(status, datatype, count));
}
