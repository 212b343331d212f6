/* A key names an attribute, and holds the user's functions that copy and delete it. */
#pragma once

#include "fortran_hooks.h"

struct key {
    enum object_kind kind;
    enum attribute_form form; /* Which functions it has. */
    MPI_Copy_function *copy;
    MPI_Delete_function *delete;
    fortran_copy_fn *fortran_copy;
    fortran_delete_fn *fortran_delete;
    MPI_Aint extra_state;

    int handle;
    bool freed;
    atomic_size_t references; /* The user's until it is freed, and one for each attribute. */
};

/* A predefined key has no struct key, and its attribute can only be read. */
bool key_is_predefined(enum object_kind kind, int keyval);

/* MPI_ERR_KEYVAL unless the program created it for objects of this kind. Takes no reference. */
int key_get(enum object_kind kind, int keyval, struct key **key);

struct key *key_retain(struct key *key);
void key_release(struct key *key);
