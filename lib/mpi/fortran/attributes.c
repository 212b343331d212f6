/* Fortran's attribute calls, and the predefined copy and delete functions. */
#include "adapters.h"
#include "fortran_hooks.h"

/* The predefined functions for keys whose values are of the type. */
#define KEY_FUNCTIONS(prefix, type)                                                               \
    FORTRAN(void, prefix##dup_fn, const MPI_Fint *handle, const MPI_Fint *keyval,                 \
            const type *extra_state, const type *in, type *out, MPI_Fint *flag, MPI_Fint *ierror) \
    {                                                                                             \
        (void)handle, (void)keyval, (void)extra_state;                                            \
        *out = *in;                                                                               \
        *flag = true;                                                                             \
        *ierror = MPI_SUCCESS;                                                                    \
    }                                                                                             \
    FORTRAN(void, prefix##null_copy_fn, const MPI_Fint *handle, const MPI_Fint *keyval,           \
            const type *extra_state, const type *in, const type *out, MPI_Fint *flag,             \
            MPI_Fint *ierror)                                                                     \
    {                                                                                             \
        (void)handle, (void)keyval, (void)extra_state, (void)in, (void)out;                       \
        *flag = false;                                                                            \
        *ierror = MPI_SUCCESS;                                                                    \
    }                                                                                             \
    FORTRAN(void, prefix##null_delete_fn, const MPI_Fint *handle, const MPI_Fint *keyval,         \
            const type *value, const type *extra_state, MPI_Fint *ierror)                         \
    {                                                                                             \
        (void)handle, (void)keyval, (void)value, (void)extra_state;                               \
        *ierror = MPI_SUCCESS;                                                                    \
    }

KEY_FUNCTIONS(, MPI_Fint)
KEY_FUNCTIONS(comm_, MPI_Aint)
KEY_FUNCTIONS(type_, MPI_Aint)
KEY_FUNCTIONS(win_, MPI_Aint)

/* Stands for no function in MPI_REGISTER_DATAREP, and is never called. */
FORTRAN(void, conversion_fn_null, void)
{
}

#define ATTRIBUTE_CALLS(Kind, kind, handle)                                                        \
    int fortran_##Kind##_create_keyval(any_function *copy_fn, any_function *delete_fn,             \
                                       int *keyval, MPI_Aint extra_state)                          \
    {                                                                                              \
        return MPIX_Adverb_keyval_create("MPI_" #Kind "_create_keyval", kind, ATTRIBUTE_ADDRESS,   \
                                         (fortran_copy_fn *)copy_fn,                               \
                                         (fortran_delete_fn *)delete_fn, extra_state, keyval);     \
    }                                                                                              \
    int fortran_##Kind##_set_attr(int handle, int keyval, MPI_Aint attribute_val)                  \
    {                                                                                              \
        return MPIX_Adverb_attr_set("MPI_" #Kind "_set_attr", kind, handle, keyval,                \
                                    ATTRIBUTE_ADDRESS, attribute_val);                             \
    }                                                                                              \
    int fortran_##Kind##_get_attr(int handle, int keyval, MPI_Aint *attribute_val, int *flag)      \
    {                                                                                              \
        return MPIX_Adverb_attr_get("MPI_" #Kind "_get_attr", kind, handle, keyval, attribute_val, \
                                    flag);                                                         \
    }

ATTRIBUTE_CALLS(Comm, OBJECT_COMM, comm)
ATTRIBUTE_CALLS(Type, OBJECT_DATATYPE, datatype)
ATTRIBUTE_CALLS(Win, OBJECT_WINDOW, win)

int fortran_Keyval_create(any_function *copy_fn, any_function *delete_fn, int *keyval,
                          int extra_state)
{
    return MPIX_Adverb_keyval_create("MPI_Keyval_create", OBJECT_COMM, ATTRIBUTE_INTEGER,
                                     (fortran_copy_fn *)copy_fn, (fortran_delete_fn *)delete_fn,
                                     extra_state, keyval);
}

int fortran_Attr_put(MPI_Comm comm, int keyval, int attribute_val)
{
    return MPIX_Adverb_attr_set("MPI_Attr_put", OBJECT_COMM, comm, keyval, ATTRIBUTE_INTEGER,
                                attribute_val);
}

int fortran_Attr_get(MPI_Comm comm, int keyval, int *attribute_val, int *flag)
{
    MPI_Aint value;
    const int error = MPIX_Adverb_attr_get("MPI_Attr_get", OBJECT_COMM, comm, keyval, &value, flag);

    if (!error && *flag)
        *attribute_val = (int)value;
    return error;
}
