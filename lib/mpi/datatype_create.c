/* The datatype constructors, but for those of multidimensional arrays. */
#include "datatype_record.h"

static int check_lengths(const struct numbers *lengths)
{
    for (size_t i = 0; i < (size_t)lengths->length; i++)
        if (number_at(lengths, i) < 0)
            return refuse(MPI_ERR_ARG, "a block has the length %lld; it must not be negative",
                          number_at(lengths, i));
    return MPI_SUCCESS;
}

static int make_contiguous(const struct recipe *recipe, const struct term *parts,
                           const adv_layout **layout)
{
    const MPI_Count count = number(&recipe->arguments[0]);
    const int error = check_count(count, "count");

    return error ? error
                 : error_from(layout_strided(1, (size_t)count, 0, parts->type->layout, layout));
}

static int make_vector(const struct recipe *recipe, const struct term *parts,
                       const adv_layout **layout)
{
    const struct numbers *count = &recipe->arguments[0], *length = count + 1, *stride = count + 2;
    const adv_layout *old = parts->type->layout;
    const ptrdiff_t unit = recipe->combiner == MPI_COMBINER_VECTOR ? old->extent : 1;
    int error = check_count(number(count), "count");

    if (error || (error = check_lengths(length)))
        return error;
    return error_from(layout_strided((size_t)number(count), (size_t)number(length),
                                     scaled(number(stride), unit), old, layout));
}

/* The blocks of any constructor that lists displacements. */
struct blocks {
    const struct numbers *lengths, *displacements;
    const struct term *parts;
    bool one_length, one_part;
    ptrdiff_t unit; /* Of the displacements. */
};

static adv_field read_block(const void *list, size_t index)
{
    const struct blocks *blocks = list;

    return (adv_field){scaled(number_at(blocks->displacements, index), blocks->unit),
                       (size_t)number_at(blocks->lengths, blocks->one_length ? 0 : index),
                       blocks->parts[blocks->one_part ? 0 : index].type->layout};
}

static int make_list(const struct recipe *recipe, const struct term *parts,
                     const adv_layout **layout)
{
    const int combiner = recipe->combiner;
    const bool in_elements =
        combiner == MPI_COMBINER_INDEXED || combiner == MPI_COMBINER_INDEXED_BLOCK;
    const struct blocks blocks = {.lengths = &recipe->arguments[1],
                                  .displacements = &recipe->arguments[2],
                                  .parts = parts,
                                  .one_length = recipe->arguments[1].length == 1,
                                  .one_part = combiner != MPI_COMBINER_STRUCT,
                                  .unit = in_elements ? parts->type->layout->extent : 1};
    const int error = check_lengths(blocks.lengths);

    return error ? error
                 : error_from(layout_listed((size_t)number(&recipe->arguments[0]), read_block,
                                            &blocks, combiner == MPI_COMBINER_STRUCT, layout));
}

static int make_resized(const struct recipe *recipe, const struct term *parts,
                        const adv_layout **layout)
{
    return error_from(layout_resized(parts->type->layout, number(&recipe->arguments[0]),
                                     number(&recipe->arguments[1]), layout));
}

/* These name the entry points' parameters, whose types tell the forms apart. */
#define CONTIGUOUS CREATE(MPI_COMBINER_CONTIGUOUS, make_contiguous, &oldtype, 1, ONE(count))

#define VECTOR(combiner) \
    CREATE(combiner, make_vector, &oldtype, 1, ONE(count), ONE(blocklength), ONE(stride))

#define INDEXED(combiner)                                                           \
    CREATE(combiner, make_list, &oldtype, 1, ONE(count), MANY(blocklengths, count), \
           MANY(displacements, count))

#define BLOCKS(combiner)                                                   \
    CREATE(combiner, make_list, &oldtype, 1, ONE(count), ONE(blocklength), \
           MANY(displacements, count))

#define STRUCT                                                                                  \
    CREATE(MPI_COMBINER_STRUCT, make_list, types, count, ONE(count), MANY(blocklengths, count), \
           MANY(displacements, count))

#define RESIZED CREATE(MPI_COMBINER_RESIZED, make_resized, &oldtype, 1, ONE(lb), ONE(extent))

ENTRY(MPI_Type_contiguous, int count, MPI_Datatype oldtype, MPI_Datatype *newtype)
{
    return CONTIGUOUS;
}

ENTRY(MPI_Type_contiguous_c, MPI_Count count, MPI_Datatype oldtype, MPI_Datatype *newtype)
{
    return CONTIGUOUS;
}

ENTRY(MPI_Type_vector, int count, int blocklength, int stride, MPI_Datatype oldtype,
      MPI_Datatype *newtype)
{
    return VECTOR(MPI_COMBINER_VECTOR);
}

ENTRY(MPI_Type_vector_c, MPI_Count count, MPI_Count blocklength, MPI_Count stride,
      MPI_Datatype oldtype, MPI_Datatype *newtype)
{
    return VECTOR(MPI_COMBINER_VECTOR);
}

ENTRY(MPI_Type_create_hvector, int count, int blocklength, MPI_Aint stride, MPI_Datatype oldtype,
      MPI_Datatype *newtype)
{
    return VECTOR(MPI_COMBINER_HVECTOR);
}

ENTRY(MPI_Type_create_hvector_c, MPI_Count count, MPI_Count blocklength, MPI_Count stride,
      MPI_Datatype oldtype, MPI_Datatype *newtype)
{
    return VECTOR(MPI_COMBINER_HVECTOR);
}

ENTRY(MPI_Type_hvector, int count, int blocklength, MPI_Aint stride, MPI_Datatype oldtype,
      MPI_Datatype *newtype)
{
    return VECTOR(MPI_COMBINER_HVECTOR);
}

ENTRY(MPI_Type_indexed, int count, const int blocklengths[], const int displacements[],
      MPI_Datatype oldtype, MPI_Datatype *newtype)
{
    return INDEXED(MPI_COMBINER_INDEXED);
}

ENTRY(MPI_Type_indexed_c, MPI_Count count, const MPI_Count blocklengths[],
      const MPI_Count displacements[], MPI_Datatype oldtype, MPI_Datatype *newtype)
{
    return INDEXED(MPI_COMBINER_INDEXED);
}

ENTRY(MPI_Type_create_hindexed, int count, const int blocklengths[], const MPI_Aint displacements[],
      MPI_Datatype oldtype, MPI_Datatype *newtype)
{
    return INDEXED(MPI_COMBINER_HINDEXED);
}

ENTRY(MPI_Type_create_hindexed_c, MPI_Count count, const MPI_Count blocklengths[],
      const MPI_Count displacements[], MPI_Datatype oldtype, MPI_Datatype *newtype)
{
    return INDEXED(MPI_COMBINER_HINDEXED);
}

ENTRY(MPI_Type_hindexed, int count, int blocklengths[], MPI_Aint displacements[],
      MPI_Datatype oldtype, MPI_Datatype *newtype)
{
    return INDEXED(MPI_COMBINER_HINDEXED);
}

ENTRY(MPI_Type_create_indexed_block, int count, int blocklength, const int displacements[],
      MPI_Datatype oldtype, MPI_Datatype *newtype)
{
    return BLOCKS(MPI_COMBINER_INDEXED_BLOCK);
}

ENTRY(MPI_Type_create_indexed_block_c, MPI_Count count, MPI_Count blocklength,
      const MPI_Count displacements[], MPI_Datatype oldtype, MPI_Datatype *newtype)
{
    return BLOCKS(MPI_COMBINER_INDEXED_BLOCK);
}

ENTRY(MPI_Type_create_hindexed_block, int count, int blocklength, const MPI_Aint displacements[],
      MPI_Datatype oldtype, MPI_Datatype *newtype)
{
    return BLOCKS(MPI_COMBINER_HINDEXED_BLOCK);
}

ENTRY(MPI_Type_create_hindexed_block_c, MPI_Count count, MPI_Count blocklength,
      const MPI_Count displacements[], MPI_Datatype oldtype, MPI_Datatype *newtype)
{
    return BLOCKS(MPI_COMBINER_HINDEXED_BLOCK);
}

ENTRY(MPI_Type_create_struct, int count, const int blocklengths[], const MPI_Aint displacements[],
      const MPI_Datatype types[], MPI_Datatype *newtype)
{
    return STRUCT;
}

ENTRY(MPI_Type_create_struct_c, MPI_Count count, const MPI_Count blocklengths[],
      const MPI_Count displacements[], const MPI_Datatype types[], MPI_Datatype *newtype)
{
    return STRUCT;
}

ENTRY(MPI_Type_struct, int count, int blocklengths[], MPI_Aint displacements[],
      MPI_Datatype types[], MPI_Datatype *newtype)
{
    return STRUCT;
}

ENTRY(MPI_Type_create_resized, MPI_Datatype oldtype, MPI_Aint lb, MPI_Aint extent,
      MPI_Datatype *newtype)
{
    return RESIZED;
}

ENTRY(MPI_Type_create_resized_c, MPI_Datatype oldtype, MPI_Count lb, MPI_Count extent,
      MPI_Datatype *newtype)
{
    return RESIZED;
}
