/* What is kept of a datatype beside its layout. For the files that implement datatypes. */
#pragma once

#include "datatype.h"
#include "numbers.h"
#include "object.h"

/* count elements of a datatype in a row, within another's type signature. */
struct term {
    struct datatype *type;
    size_t count;
};

/* A call of a constructor. */
struct recipe {
    int combiner;
    struct numbers arguments[9]; /* In the order of the call; the first without a name ends them. */
    const MPI_Datatype *types;
    MPI_Count type_count;
};

struct datatype {
    struct object object;
    const adv_layout *layout;
    int combiner;
    atomic_bool committed;
    atomic_bool lent;    /* A user's operation may be called with its handle. */
    bool permanent;      /* Predefined, or made by MPI_Type_create_f90_x: it cannot be freed. */
    uint16_t operations; /* The predefined ones that MPI allows on it, as bits by adv_op_kind. */

    /* The type signature. A basic datatype has no terms. */
    struct term *terms;
    size_t term_count, depth;
    size_t basic_count;   /* Basic elements in all. */
    size_t external_size; /* In external32. */

    /* Its constructor's arguments. The datatypes among them are those of its terms. */
    size_t number_counts[NUMBER_KINDS];
    void *numbers[NUMBER_KINDS];

    atomic_size_t handles;    /* How often the program may still free it. */
    atomic_size_t references; /* Those, and the terms that name it. */
    struct datatype *next;    /* In a list of those that are to be freed. */
};

/* Null unless the handle is a predefined one. */
struct datatype *predefined_datatype(MPI_Datatype handle);
const struct datatype *plain_datatype(MPI_Datatype handle); /* If datatype_is_plain(). */
const char *predefined_datatype_name(const struct datatype *type);

/* Their objects get their names only once a program asks for one of them. */
void predefined_datatypes_name(void);

void predefined_datatypes_finalize(void);
void selected_datatypes_finalize(void);

/* Any datatype, committed or not. */
int datatype_get(MPI_Datatype handle, struct datatype **type);
int datatype_get_committed(MPI_Datatype handle, struct datatype **type);

/* Makes the layout that a recipe's arguments describe. parts are its datatypes, all valid. */
typedef int layout_maker(const struct recipe *recipe, const struct term *parts,
                         const adv_layout **layout);

/* Checks a recipe's pointers and datatypes, and gives a new datatype. */
int datatype_create(const struct recipe *recipe, layout_maker *make, MPI_Datatype *handle);

/* The body of a constructor whose result is `newtype`. */
#define CREATE(combiner, make, types, type_count, ...)                                        \
    self_return(CALL,                                                                         \
                datatype_create(&(struct recipe){combiner, {__VA_ARGS__}, types, type_count}, \
                                make, newtype))

/* One more handle for the program, which it must free unless the datatype is permanent. */
MPI_Datatype datatype_share(struct datatype *type);
