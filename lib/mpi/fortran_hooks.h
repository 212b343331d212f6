/* What the Fortran library needs beyond the C interface: attributes, whose values and functions
 * differ between the languages. Each raises its errors as the call of that name would. */
#pragma once

#include "object.h"

enum attribute_form {
    ATTRIBUTE_POINTER, /* C. */
    ATTRIBUTE_ADDRESS, /* INTEGER(KIND=MPI_ADDRESS_KIND). */
    ATTRIBUTE_INTEGER, /* INTEGER, in MPI_ATTR_PUT and the other deprecated calls. */
};

/* Values and extra_state point to integers of the key's form; flag is a LOGICAL. */
typedef void fortran_copy_fn(MPI_Fint *handle, MPI_Fint *keyval, void *extra_state, void *value_in,
                             void *value_out, MPI_Fint *flag, MPI_Fint *error);
typedef void fortran_delete_fn(MPI_Fint *handle, MPI_Fint *keyval, void *value, void *extra_state,
                               MPI_Fint *error);

#pragma GCC visibility push(default)

int MPIX_Adverb_keyval_create(const char *call, enum object_kind kind, enum attribute_form form,
                              fortran_copy_fn *copy, fortran_delete_fn *delete,
                              MPI_Aint extra_state, int *keyval);
int MPIX_Adverb_attr_set(const char *call, enum object_kind kind, int handle, int keyval,
                         enum attribute_form form, MPI_Aint value);

/* A predefined key is taken both as C has it and as MPICH's mpif.h does, which is one higher. */
int MPIX_Adverb_attr_get(const char *call, enum object_kind kind, int handle, int keyval,
                         MPI_Aint *value, int *flag);

#pragma GCC visibility pop
