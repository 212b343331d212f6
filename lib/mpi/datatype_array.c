/* Datatypes for a part of a multidimensional array. */
#include "datatype_record.h"

/* The part of one dimension: blocks of `length` every `period` from `first` on, cut off
 * at `end`. */
struct selection {
    MPI_Count size; /* Of the whole dimension. */
    MPI_Count first, length, period, end;
};

typedef int dimension_reader(const struct numbers *arguments, size_t dimension,
                             struct selection *selection);

static adv_field read_field(const void *list, size_t index)
{
    return ((const adv_field *)list)[index];
}

/* Selects from a row of elements. The result's extent is that of the whole row. */
static adv_result select_from(const struct selection *part, const adv_layout *element,
                              const adv_layout **result)
{
    const MPI_Count reach = part->first < part->end ? part->end - part->first : 0;
    const MPI_Count whole = reach / part->period + (reach % part->period >= part->length);
    const MPI_Count rest = reach % part->period < part->length ? reach % part->period : 0;
    const adv_layout *blocks = NULL, *both = NULL;
    adv_result outcome = layout_strided((size_t)whole, (size_t)part->length,
                                        scaled(part->period, element->extent), element, &blocks);

    if (!outcome) {
        const adv_field fields[] = {
            {scaled(part->first, element->extent), 1, blocks},
            {scaled(part->end - rest, element->extent), (size_t)rest, element},
        };
        outcome = layout_listed(count_of(fields), read_field, fields, false, &both);
    }
    if (!outcome)
        outcome = layout_resized(both, 0, scaled(part->size, element->extent), result);
    layout_release(blocks);
    layout_release(both);
    return outcome;
}

/* Nests the dimensions, from the one that varies fastest. */
static int make_array(const struct numbers *arguments, dimension_reader *read, MPI_Count dimensions,
                      MPI_Count order, const adv_layout *element, const adv_layout **layout)
{
    if (dimensions < 1)
        return refuse(MPI_ERR_ARG, "ndims is %lld; it must be positive", dimensions);
    if (order != MPI_ORDER_C && order != MPI_ORDER_FORTRAN)
        return refuse(MPI_ERR_ARG, "order is %lld, not MPI_ORDER_C or MPI_ORDER_FORTRAN", order);

    layout_retain(element);
    for (MPI_Count i = 0; i < dimensions; i++) {
        struct selection part;
        const adv_layout *row = NULL;
        int error = read(arguments, (size_t)(order == MPI_ORDER_C ? dimensions - 1 - i : i), &part);

        if (!error)
            error = error_from(select_from(&part, element, &row));
        layout_release(element);
        if (!row)
            return error;
        element = row;
    }
    *layout = element;
    return MPI_SUCCESS;
}

enum { SUB_NDIMS, SUB_SIZES, SUB_SUBSIZES, SUB_STARTS, SUB_ORDER };

static int read_subarray(const struct numbers *arguments, size_t dimension, struct selection *part)
{
    const MPI_Count size = number_at(&arguments[SUB_SIZES], dimension);
    const MPI_Count length = number_at(&arguments[SUB_SUBSIZES], dimension);
    const MPI_Count first = number_at(&arguments[SUB_STARTS], dimension);

    if (length < 0 || length > size || first < 0 || first > size - length)
        return refuse(MPI_ERR_ARG,
                      "in dimension %zu, %lld elements from %lld on do not lie within %lld",
                      dimension, length, first, size);
    *part = (struct selection){size, first, length, length ? length : 1, first + length};
    return MPI_SUCCESS;
}

static int make_subarray(const struct recipe *recipe, const struct term *parts,
                         const adv_layout **layout)
{
    const struct numbers *arguments = recipe->arguments;

    return make_array(arguments, read_subarray, number(&arguments[SUB_NDIMS]),
                      number(&arguments[SUB_ORDER]), parts->type->layout, layout);
}

enum {
    GRID_SIZE,
    GRID_RANK,
    GRID_NDIMS,
    GRID_GSIZES,
    GRID_DISTRIBS,
    GRID_DARGS,
    GRID_PSIZES,
    GRID_ORDER
};

/* The grid of processes is in row-major order, whatever the array's is. */
static MPI_Count grid_coordinate(const struct numbers *arguments, size_t dimension)
{
    const struct numbers *shape = &arguments[GRID_PSIZES];
    MPI_Count rank = number(&arguments[GRID_RANK]);

    for (size_t later = dimension + 1; later < (size_t)shape->length; later++)
        rank /= number_at(shape, later);
    return rank % number_at(shape, dimension);
}

/* Every distribution deals out blocks in turn. Gives their length, or less than 1 if none fits. */
static MPI_Count block_length(MPI_Count distribution, MPI_Count given, MPI_Count size,
                              MPI_Count processes)
{
    const MPI_Count share = size ? (size - 1) / processes + 1 : 1;
    const bool by_default = given == MPI_DISTRIBUTE_DFLT_DARG;

    if (distribution == MPI_DISTRIBUTE_NONE)
        return processes == 1 ? share : 0;
    if (distribution == MPI_DISTRIBUTE_CYCLIC)
        return by_default ? 1 : given;
    if (distribution == MPI_DISTRIBUTE_BLOCK)
        return by_default ? share : given < share ? 0 : given;
    return 0;
}

static int read_darray(const struct numbers *arguments, size_t dimension, struct selection *part)
{
    const MPI_Count size = number_at(&arguments[GRID_GSIZES], dimension);
    const MPI_Count processes = number_at(&arguments[GRID_PSIZES], dimension);
    const MPI_Count distribution = number_at(&arguments[GRID_DISTRIBS], dimension);
    const MPI_Count given = number_at(&arguments[GRID_DARGS], dimension);
    const MPI_Count length = size < 0 || size > LAYOUT_BYTES_MAX
                                 ? 0
                                 : block_length(distribution, given, size, processes);

    if (length < 1)
        return refuse(MPI_ERR_ARG,
                      "in dimension %zu, the distribution %lld with the argument %lld cannot deal "
                      "%lld elements to %lld processes",
                      dimension, distribution, given, size, processes);
    *part = (struct selection){size, grid_coordinate(arguments, dimension) * length, length,
                               processes * length, size};
    return MPI_SUCCESS;
}

static int make_darray(const struct recipe *recipe, const struct term *parts,
                       const adv_layout **layout)
{
    const struct numbers *arguments = recipe->arguments, *shape = &arguments[GRID_PSIZES];
    const MPI_Count size = number(&arguments[GRID_SIZE]), rank = number(&arguments[GRID_RANK]);
    MPI_Count product = 1;

    if (rank < 0 || rank >= size)
        return refuse(MPI_ERR_RANK, "rank %lld is not one of %lld processes", rank, size);
    for (size_t i = 0; i < (size_t)shape->length && product > 0 && product <= size; i++)
        product *= number_at(shape, i);
    if (product != size)
        return refuse(MPI_ERR_ARG, "psizes does not describe a grid of %lld processes", size);
    return make_array(arguments, read_darray, number(&arguments[GRID_NDIMS]),
                      number(&arguments[GRID_ORDER]), parts->type->layout, layout);
}

#define SUBARRAY                                                                              \
    CREATE(MPI_COMBINER_SUBARRAY, make_subarray, &oldtype, 1, ONE(ndims), MANY(sizes, ndims), \
           MANY(subsizes, ndims), MANY(starts, ndims), ONE(order))

#define DARRAY                                                                                  \
    CREATE(MPI_COMBINER_DARRAY, make_darray, &oldtype, 1, ONE(size), ONE(rank), ONE(ndims),     \
           MANY(gsizes, ndims), MANY(distribs, ndims), MANY(dargs, ndims), MANY(psizes, ndims), \
           ONE(order))

ENTRY(MPI_Type_create_subarray, int ndims, const int sizes[], const int subsizes[],
      const int starts[], int order, MPI_Datatype oldtype, MPI_Datatype *newtype)
{
    return SUBARRAY;
}

ENTRY(MPI_Type_create_subarray_c, int ndims, const MPI_Count sizes[], const MPI_Count subsizes[],
      const MPI_Count starts[], int order, MPI_Datatype oldtype, MPI_Datatype *newtype)
{
    return SUBARRAY;
}

ENTRY(MPI_Type_create_darray, int size, int rank, int ndims, const int gsizes[],
      const int distribs[], const int dargs[], const int psizes[], int order, MPI_Datatype oldtype,
      MPI_Datatype *newtype)
{
    return DARRAY;
}

ENTRY(MPI_Type_create_darray_c, int size, int rank, int ndims, const MPI_Count gsizes[],
      const int distribs[], const int dargs[], const int psizes[], int order, MPI_Datatype oldtype,
      MPI_Datatype *newtype)
{
    return DARRAY;
}
