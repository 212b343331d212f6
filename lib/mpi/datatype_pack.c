/* Packing by the program. The native form is the stream itself, without a header. */
#include "comm.h"
#include "external32.h"

enum direction { PACK, UNPACK };
enum representation { NATIVE, EXTERNAL32 };

/* The program's packed buffer, and how far into it the program is. */
struct packed {
    const void *base;
    MPI_Count size;
    struct answer position;
};

static int packed_size(enum representation representation, MPI_Count count, MPI_Datatype handle,
                       MPI_Count *bytes)
{
    struct datatype *type;
    int error = check_count(count, "the count");

    if (error || (error = datatype_get(handle, &type)))
        return error;
    if (__builtin_mul_overflow(
            count, representation == NATIVE ? type->layout->size : type->external_size, bytes))
        return refuse(MPI_ERR_COUNT, "%lld elements of this datatype do not fit in memory", count);
    return MPI_SUCCESS;
}

/* Checks that the packed buffer has room, and gives the position. */
static int find_room(const struct packed *packed, MPI_Count bytes, MPI_Count *position)
{
    const int error = check_pointer(packed->position.to, "position");

    if (error)
        return error;
    *position =
        number(&(struct numbers){.kind = packed->position.kind, .values = packed->position.to});
    if (*position < 0 || *position > packed->size)
        return refuse(MPI_ERR_ARG, "position is %lld, in a buffer of %lld bytes", *position,
                      packed->size);
    if (bytes > packed->size - *position)
        return refuse(
            MPI_ERR_TRUNCATE,
            "the data takes %lld bytes, but the packed buffer has only %lld after the position",
            bytes, packed->size - *position);
    if (bytes && !packed->base)
        return refuse(MPI_ERR_BUFFER, "the packed buffer is a null pointer");
    return MPI_SUCCESS;
}

static int transfer(enum direction direction, enum representation representation,
                    const void *buffer, MPI_Count count, MPI_Datatype handle,
                    const struct packed *packed)
{
    struct cursor cursor;
    struct datatype *type;
    MPI_Count bytes, position;
    int error = packed_size(representation, count, handle, &bytes);

    if (error || (error = datatype_open(&cursor, buffer, count, handle)) ||
        (error = find_room(packed, bytes, &position)))
        return error;

    char *at = address_at(packed->base, position);
    if (representation == NATIVE && direction == PACK)
        cursor_pack(&cursor, 0, at, cursor.bytes);
    else if (representation == NATIVE)
        cursor_unpack(&cursor, 0, at, cursor.bytes);
    else if ((error = datatype_get(handle, &type)))
        return error;
    else if (direction == PACK)
        error = external32_pack(type, &cursor, at);
    else
        external32_unpack(type, &cursor, at);
    return error ? error : store(packed->position, position + bytes);
}

static int get_size(enum representation representation, MPI_Count count, MPI_Datatype type,
                    struct answer size)
{
    MPI_Count bytes;
    const int error = packed_size(representation, count, type, &bytes);

    return error ? error : store(size, bytes);
}

static int check_comm(MPI_Comm handle)
{
    struct comm *comm;

    return comm_get(handle, &comm);
}

static int check_datarep(const char *datarep)
{
    const int error = check_pointer(datarep, "datarep");

    if (error || strcmp(datarep, "external32") == 0)
        return error;
    return refuse(MPI_ERR_UNSUPPORTED_DATAREP,
                  "the data representation '%.64s' is not known; the only one is 'external32'",
                  datarep);
}

/* The bodies name the entry points' parameters, whose types tell the forms apart. */
#define PACK_AS(representation)                              \
    transfer(PACK, representation, inbuf, incount, datatype, \
             &(struct packed){outbuf, outsize, TO(position)})
#define UNPACK_AS(representation)                                \
    transfer(UNPACK, representation, outbuf, outcount, datatype, \
             &(struct packed){inbuf, insize, TO(position)})

ENTRY(MPI_Pack, const void *inbuf, int incount, MPI_Datatype datatype, void *outbuf, int outsize,
      int *position, MPI_Comm comm)
{
    const int error = check_comm(comm);

    return comm_return(comm, CALL, error ? error : PACK_AS(NATIVE));
}

ENTRY(MPI_Pack_c, const void *inbuf, MPI_Count incount, MPI_Datatype datatype, void *outbuf,
      MPI_Count outsize, MPI_Count *position, MPI_Comm comm)
{
    const int error = check_comm(comm);

    return comm_return(comm, CALL, error ? error : PACK_AS(NATIVE));
}

ENTRY(MPI_Unpack, const void *inbuf, int insize, int *position, void *outbuf, int outcount,
      MPI_Datatype datatype, MPI_Comm comm)
{
    const int error = check_comm(comm);

    return comm_return(comm, CALL, error ? error : UNPACK_AS(NATIVE));
}

ENTRY(MPI_Unpack_c, const void *inbuf, MPI_Count insize, MPI_Count *position, void *outbuf,
      MPI_Count outcount, MPI_Datatype datatype, MPI_Comm comm)
{
    const int error = check_comm(comm);

    return comm_return(comm, CALL, error ? error : UNPACK_AS(NATIVE));
}

ENTRY(MPI_Pack_size, int incount, MPI_Datatype datatype, MPI_Comm comm, int *size)
{
    const int error = check_comm(comm);

    return comm_return(comm, CALL, error ? error : get_size(NATIVE, incount, datatype, TO(size)));
}

ENTRY(MPI_Pack_size_c, MPI_Count incount, MPI_Datatype datatype, MPI_Comm comm, MPI_Count *size)
{
    const int error = check_comm(comm);

    return comm_return(comm, CALL, error ? error : get_size(NATIVE, incount, datatype, TO(size)));
}

ENTRY(MPI_Pack_external, const char *datarep, const void *inbuf, int incount, MPI_Datatype datatype,
      void *outbuf, MPI_Aint outsize, MPI_Aint *position)
{
    const int error = check_datarep(datarep);

    return self_return(CALL, error ? error : PACK_AS(EXTERNAL32));
}

ENTRY(MPI_Pack_external_c, const char *datarep, const void *inbuf, MPI_Count incount,
      MPI_Datatype datatype, void *outbuf, MPI_Count outsize, MPI_Count *position)
{
    const int error = check_datarep(datarep);

    return self_return(CALL, error ? error : PACK_AS(EXTERNAL32));
}

ENTRY(MPI_Unpack_external, const char *datarep, const void *inbuf, MPI_Aint insize,
      MPI_Aint *position, void *outbuf, int outcount, MPI_Datatype datatype)
{
    const int error = check_datarep(datarep);

    return self_return(CALL, error ? error : UNPACK_AS(EXTERNAL32));
}

ENTRY(MPI_Unpack_external_c, const char *datarep, const void *inbuf, MPI_Count insize,
      MPI_Count *position, void *outbuf, MPI_Count outcount, MPI_Datatype datatype)
{
    const int error = check_datarep(datarep);

    return self_return(CALL, error ? error : UNPACK_AS(EXTERNAL32));
}

ENTRY(MPI_Pack_external_size, const char *datarep, int incount, MPI_Datatype datatype,
      MPI_Aint *size)
{
    const int error = check_datarep(datarep);

    return self_return(CALL, error ? error : get_size(EXTERNAL32, incount, datatype, TO(size)));
}

ENTRY(MPI_Pack_external_size_c, const char *datarep, MPI_Count incount, MPI_Datatype datatype,
      MPI_Count *size)
{
    const int error = check_datarep(datarep);

    return self_return(CALL, error ? error : get_size(EXTERNAL32, incount, datatype, TO(size)));
}
