/* Datatypes chosen by a Fortran kind's size, or by its precision and range. */
#include "datatype_record.h"
#include "map.h"

#include <float.h>
#include <pthread.h>
#include <stdlib.h>

/* Fortran's kinds of number, smallest first within a class, with their decimal digits. */
static const struct kind {
    int typeclass, precision, range;
    MPI_Datatype type;
    bool sized; /* It is the class's TYPE*size. */
} kinds[] = {
    {MPI_TYPECLASS_INTEGER, 0, 2, MPI_INTEGER1, true},
    {MPI_TYPECLASS_INTEGER, 0, 4, MPI_INTEGER2, true},
    {MPI_TYPECLASS_INTEGER, 0, 9, MPI_INTEGER4, true},
    {MPI_TYPECLASS_INTEGER, 0, 18, MPI_INTEGER8, true},
    {MPI_TYPECLASS_INTEGER, 0, 38, MPI_INTEGER16, true},
    {MPI_TYPECLASS_REAL, 6, 37, MPI_REAL4, true},
    {MPI_TYPECLASS_REAL, 15, 307, MPI_REAL8, true},
    {MPI_TYPECLASS_REAL, LDBL_DIG, 4931, MPI_LONG_DOUBLE, false},
    {MPI_TYPECLASS_REAL, 33, 4931, MPI_REAL16, true},
    {MPI_TYPECLASS_COMPLEX, 6, 37, MPI_COMPLEX8, true},
    {MPI_TYPECLASS_COMPLEX, 15, 307, MPI_COMPLEX16, true},
    {MPI_TYPECLASS_COMPLEX, LDBL_DIG, 4931, MPI_C_LONG_DOUBLE_COMPLEX, false},
    {MPI_TYPECLASS_COMPLEX, 33, 4931, MPI_COMPLEX32, true},
};

static int match_size(int typeclass, int size, MPI_Datatype *type)
{
    const int error = check_running();

    if (error)
        return error;
    for (const struct kind *kind = kinds; kind < kinds + count_of(kinds); kind++)
        if (kind->typeclass == typeclass && kind->sized &&
            (int)datatype_plain_size(kind->type) == size)
            return answer(type, "datatype", kind->type);
    return refuse(MPI_ERR_ARG, "no datatype of the class %d has %d bytes", typeclass, size);
}

ENTRY(MPI_Type_match_size, int typeclass, int size, MPI_Datatype *datatype)
{
    return self_return(CALL, match_size(typeclass, size, datatype));
}

/* The datatypes made by MPI_Type_create_f90_x: equal arguments must give the same handle. */
struct selected {
    struct map_node node; /* Keyed by the class, the precision and the range. */
    MPI_Datatype type;
};

static struct map selections;
static pthread_mutex_t selections_lock = PTHREAD_MUTEX_INITIALIZER;

static int make_nothing(const struct recipe *recipe, const struct term *parts,
                        const adv_layout **layout)
{
    (void)recipe;
    (void)parts;
    *layout = NULL;
    return MPI_SUCCESS;
}

static int add_selection(const struct recipe *recipe, const struct datatype *like,
                         struct map_key key, MPI_Datatype *handle)
{
    struct datatype *type;
    int error = datatype_create(recipe, make_nothing, handle);

    if (error || (error = datatype_get(*handle, &type)))
        return error;
    type->layout = like->layout;
    type->basic_count = 1;
    type->external_size = like->external_size;
    type->permanent = true;
    atomic_init(&type->committed, true);

    struct selected *selected = must_alloc(sizeof *selected);
    *selected = (struct selected){.node.key = key, .type = *handle};
    map_insert(&selections, &selected->node);
    return MPI_SUCCESS;
}

static int select_kind(const struct recipe *recipe, int typeclass, int precision, int range,
                       MPI_Datatype *handle)
{
    const struct kind *kind = kinds;

    if (range == MPI_UNDEFINED && precision == MPI_UNDEFINED)
        return refuse(MPI_ERR_ARG, "neither a precision nor a range is given");
    while (kind->typeclass != typeclass || kind->precision < precision || kind->range < range)
        if (++kind == kinds + count_of(kinds))
            return refuse(MPI_ERR_ARG, "no Fortran kind has so large a precision or range");

    const struct map_key key = {(uint64_t)typeclass, (uint64_t)precision << 32 | (uint32_t)range};
    pthread_mutex_lock(&selections_lock);
    struct map_node *node = map_find(&selections, key);
    const int error =
        node ? answer(handle, "newtype", container_of(node, struct selected, node)->type)
             : add_selection(recipe, predefined_datatype(kind->type), key, handle);
    pthread_mutex_unlock(&selections_lock);
    return error;
}

ENTRY(MPI_Type_create_f90_integer, int r, MPI_Datatype *newtype)
{
    const struct recipe recipe = {MPI_COMBINER_F90_INTEGER, .arguments = {ONE(r)}};

    return self_return(CALL,
                       select_kind(&recipe, MPI_TYPECLASS_INTEGER, MPI_UNDEFINED, r, newtype));
}

ENTRY(MPI_Type_create_f90_real, int p, int r, MPI_Datatype *newtype)
{
    const struct recipe recipe = {MPI_COMBINER_F90_REAL, .arguments = {ONE(p), ONE(r)}};

    return self_return(CALL, select_kind(&recipe, MPI_TYPECLASS_REAL, p, r, newtype));
}

ENTRY(MPI_Type_create_f90_complex, int p, int r, MPI_Datatype *newtype)
{
    const struct recipe recipe = {MPI_COMBINER_F90_COMPLEX, .arguments = {ONE(p), ONE(r)}};

    return self_return(CALL, select_kind(&recipe, MPI_TYPECLASS_COMPLEX, p, r, newtype));
}

void selected_datatypes_finalize(void)
{
    for (struct map_node *node = map_next(&selections, NULL), *next; node; node = next) {
        next = map_next(&selections, node);
        free(container_of(node, struct selected, node));
    }
    map_destroy(&selections);
    selections = (struct map){0};
}
