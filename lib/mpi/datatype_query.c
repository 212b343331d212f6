/* What a program may ask about a datatype, and the arithmetic of addresses. */
#include "datatype_record.h"

enum measure { SIZE, LOWER, UPPER, EXTENT, TRUE_LOWER, TRUE_EXTENT };

static int get_one(MPI_Datatype handle, enum measure measure, struct answer answer)
{
    struct datatype *type;
    const int error = datatype_get(handle, &type);

    if (error)
        return error;
    const adv_layout *layout = type->layout;
    const ptrdiff_t values[] = {
        [SIZE] = (ptrdiff_t)layout->size,         [LOWER] = layout->lower,
        [UPPER] = layout->lower + layout->extent, [EXTENT] = layout->extent,
        [TRUE_LOWER] = layout->true_lower,        [TRUE_EXTENT] = layout->true_extent};
    return store(answer, values[measure]);
}

static int get_two(MPI_Datatype handle, enum measure first, struct answer to_first,
                   enum measure second, struct answer to_second)
{
    const int error = get_one(handle, first, to_first);

    return error ? error : get_one(handle, second, to_second);
}

/* The datatypes that MPI_Type_get_contents gives. A predefined pair has terms, but no contents. */
static size_t part_count(const struct datatype *type)
{
    return type->combiner == MPI_COMBINER_NAMED ? 0 : type->term_count;
}

static int get_decodable(MPI_Datatype handle, bool large, struct datatype **type)
{
    const int error = datatype_get(handle, type);

    if (error || large || !(*type)->number_counts[NUMBER_COUNT])
        return error;
    return refuse(MPI_ERR_TYPE, "a large-count call made this datatype; decode it with "
                                "MPI_Type_get_envelope_c and MPI_Type_get_contents_c");
}

/* Has an answer for the first `kinds` kinds of number. */
static int get_envelope(MPI_Datatype handle, const struct answer *numbers, size_t kinds,
                        struct answer types, int *combiner)
{
    struct datatype *type;
    int error = get_decodable(handle, kinds == NUMBER_KINDS, &type);

    for (size_t kind = 0; kind < kinds && !error; kind++)
        error = store(numbers[kind], (MPI_Count)type->number_counts[kind]);
    if (error || (error = store(types, (MPI_Count)part_count(type))))
        return error;
    return answer(combiner, "combiner", type->combiner);
}

struct room {
    void *array;
    MPI_Count length;
    const char *name;
};

#define ROOM(array) ((struct room){array, max_##array, #array})

static int check_room(struct room room, size_t needed)
{
    if (room.length < (MPI_Count)needed)
        return refuse(MPI_ERR_ARG, "max_%s is %lld, but the datatype has %zu", room.name,
                      room.length, needed);
    return check_array(room.array, (MPI_Count)needed, room.name);
}

static int get_contents(MPI_Datatype handle, const struct room *numbers, size_t kinds,
                        struct room types)
{
    struct datatype *type;
    int error = get_decodable(handle, kinds == NUMBER_KINDS, &type);

    if (!error && type->combiner == MPI_COMBINER_NAMED)
        return refuse(MPI_ERR_TYPE, "%s is predefined and has no contents",
                      predefined_datatype_name(type));
    for (size_t kind = 0; kind < kinds && !error; kind++)
        error = check_room(numbers[kind], type->number_counts[kind]);
    if (error || (error = check_room(types, type->term_count)))
        return error;

    for (enum number_kind kind = 0; kind < kinds; kind++)
        if (type->number_counts[kind])
            memcpy(numbers[kind].array, type->numbers[kind],
                   type->number_counts[kind] * number_bytes(kind));
    for (size_t i = 0; i < type->term_count; i++)
        ((MPI_Datatype *)types.array)[i] = datatype_share(type->terms[i].type);
    return MPI_SUCCESS;
}

ENTRY(MPI_Type_size, MPI_Datatype datatype, int *size)
{
    return self_return(CALL, get_one(datatype, SIZE, TO(size)));
}

ENTRY(MPI_Type_size_c, MPI_Datatype datatype, MPI_Count *size)
{
    return self_return(CALL, get_one(datatype, SIZE, TO(size)));
}

ENTRY(MPI_Type_size_x, MPI_Datatype datatype, MPI_Count *size)
{
    return self_return(CALL, get_one(datatype, SIZE, TO(size)));
}

ENTRY(MPI_Type_get_extent, MPI_Datatype datatype, MPI_Aint *lb, MPI_Aint *extent)
{
    return self_return(CALL, get_two(datatype, LOWER, TO(lb), EXTENT, TO(extent)));
}

ENTRY(MPI_Type_get_extent_c, MPI_Datatype datatype, MPI_Count *lb, MPI_Count *extent)
{
    return self_return(CALL, get_two(datatype, LOWER, TO(lb), EXTENT, TO(extent)));
}

ENTRY(MPI_Type_get_extent_x, MPI_Datatype datatype, MPI_Count *lb, MPI_Count *extent)
{
    return self_return(CALL, get_two(datatype, LOWER, TO(lb), EXTENT, TO(extent)));
}

ENTRY(MPI_Type_get_true_extent, MPI_Datatype datatype, MPI_Aint *true_lb, MPI_Aint *true_extent)
{
    return self_return(CALL,
                       get_two(datatype, TRUE_LOWER, TO(true_lb), TRUE_EXTENT, TO(true_extent)));
}

ENTRY(MPI_Type_get_true_extent_c, MPI_Datatype datatype, MPI_Count *true_lb, MPI_Count *true_extent)
{
    return self_return(CALL,
                       get_two(datatype, TRUE_LOWER, TO(true_lb), TRUE_EXTENT, TO(true_extent)));
}

ENTRY(MPI_Type_get_true_extent_x, MPI_Datatype datatype, MPI_Count *true_lb, MPI_Count *true_extent)
{
    return self_return(CALL,
                       get_two(datatype, TRUE_LOWER, TO(true_lb), TRUE_EXTENT, TO(true_extent)));
}

ENTRY(MPI_Type_extent, MPI_Datatype datatype, MPI_Aint *extent)
{
    return self_return(CALL, get_one(datatype, EXTENT, TO(extent)));
}

ENTRY(MPI_Type_lb, MPI_Datatype datatype, MPI_Aint *displacement)
{
    return self_return(CALL, get_one(datatype, LOWER, TO(displacement)));
}

ENTRY(MPI_Type_ub, MPI_Datatype datatype, MPI_Aint *displacement)
{
    return self_return(CALL, get_one(datatype, UPPER, TO(displacement)));
}

ENTRY(MPI_Type_get_envelope, MPI_Datatype datatype, int *num_integers, int *num_addresses,
      int *num_datatypes, int *combiner)
{
    const struct answer numbers[] = {TO(num_integers), TO(num_addresses)};

    return self_return(
        CALL, get_envelope(datatype, numbers, count_of(numbers), TO(num_datatypes), combiner));
}

ENTRY(MPI_Type_get_envelope_c, MPI_Datatype datatype, MPI_Count *num_integers,
      MPI_Count *num_addresses, MPI_Count *num_large_counts, MPI_Count *num_datatypes,
      int *combiner)
{
    const struct answer numbers[] = {TO(num_integers), TO(num_addresses), TO(num_large_counts)};

    return self_return(
        CALL, get_envelope(datatype, numbers, count_of(numbers), TO(num_datatypes), combiner));
}

ENTRY(MPI_Type_get_contents, MPI_Datatype datatype, int max_integers, int max_addresses,
      int max_datatypes, int integers[], MPI_Aint addresses[], MPI_Datatype datatypes[])
{
    const struct room numbers[] = {ROOM(integers), ROOM(addresses)};

    return self_return(CALL, get_contents(datatype, numbers, count_of(numbers), ROOM(datatypes)));
}

ENTRY(MPI_Type_get_contents_c, MPI_Datatype datatype, MPI_Count max_integers,
      MPI_Count max_addresses, MPI_Count max_large_counts, MPI_Count max_datatypes, int integers[],
      MPI_Aint addresses[], MPI_Count large_counts[], MPI_Datatype datatypes[])
{
    const struct room numbers[] = {ROOM(integers), ROOM(addresses), ROOM(large_counts)};

    return self_return(CALL, get_contents(datatype, numbers, count_of(numbers), ROOM(datatypes)));
}

ENTRY(MPI_Get_address, const void *location, MPI_Aint *address)
{
    return self_return(CALL, store(TO(address), (MPI_Aint)location));
}

ENTRY(MPI_Address, void *location, MPI_Aint *address)
{
    return self_return(CALL, store(TO(address), (MPI_Aint)location));
}

ENTRY_OF(MPI_Aint, MPI_Aint_add, MPI_Aint base, MPI_Aint disp)
{
    return (MPI_Aint)((uintptr_t)base + (uintptr_t)disp);
}

ENTRY_OF(MPI_Aint, MPI_Aint_diff, MPI_Aint addr1, MPI_Aint addr2)
{
    return (MPI_Aint)((uintptr_t)addr1 - (uintptr_t)addr2);
}
