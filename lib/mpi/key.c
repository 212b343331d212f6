/* The keys of attributes, for communicators, datatypes and windows, in C and Fortran. */
#include "key.h"
#include "errhandler.h"

#include <stdlib.h>

static struct handle_table keys = {.first = FIRST_KEYVAL};

int MPIR_Dup_fn(int handle, int keyval, void *extra_state, void *value_in, void *value_out,
                int *flag)
{
    (void)handle, (void)keyval, (void)extra_state;
    *(void **)value_out = value_in;
    *flag = 1;
    return MPI_SUCCESS;
}

bool key_is_predefined(enum object_kind kind, int keyval)
{
    if (kind == OBJECT_COMM)
        return keyval >= MPI_TAG_UB && keyval <= MPI_APPNUM && keyval % 2;
    return kind == OBJECT_WINDOW && keyval >= MPI_WIN_BASE && keyval <= MPI_WIN_MODEL && keyval % 2;
}

int key_get(enum object_kind kind, int keyval, struct key **key)
{
    static const char names[][16] = {[OBJECT_COMM] = "communicators",
                                     [OBJECT_DATATYPE] = "datatypes",
                                     [OBJECT_WINDOW] = "windows"};

    *key = handle_find(&keys, keyval);
    if (*key && (*key)->kind == kind)
        return MPI_SUCCESS;
    if (*key)
        error_format("the key was created for %s, not for %s", names[(*key)->kind], names[kind]);
    else if (key_is_predefined(kind, keyval))
        error_format("the key is predefined, so it can only be read");
    else
        explain_bad_handle("key", keyval, MPI_KEYVAL_INVALID);
    return MPI_ERR_KEYVAL;
}

struct key *key_retain(struct key *key)
{
    atomic_fetch_add_explicit(&key->references, 1, memory_order_relaxed);
    return key;
}

void key_release(struct key *key)
{
    if (atomic_fetch_sub_explicit(&key->references, 1, memory_order_acq_rel) == 1) {
        handle_remove(&keys, key->handle);
        free(key);
    }
}

static int add_key(const struct key *model, int *keyval)
{
    const int error = UNTIL_ERROR(check_running(), check_pointer(keyval, "keyval"));

    if (error)
        return error;
    struct key *key = must_alloc(sizeof *key);
    *key = *model;
    atomic_init(&key->references, 1);
    *keyval = key->handle = handle_add(&keys, key);
    return MPI_SUCCESS;
}

static int create_key(enum object_kind kind, MPI_Copy_function *copy, MPI_Delete_function *delete,
                      int *keyval, void *extra_state)
{
    const struct key key = {
        .kind = kind, .copy = copy, .delete = delete, .extra_state = (MPI_Aint)extra_state};

    return add_key(&key, keyval);
}

static int free_key(enum object_kind kind, int *keyval)
{
    struct key *key;
    const int error = UNTIL_ERROR(check_pointer(keyval, "keyval"), key_get(kind, *keyval, &key));

    if (error)
        return error;
    *keyval = MPI_KEYVAL_INVALID;
    if (!key->freed) {
        key->freed = true;
        key_release(key);
    }
    return MPI_SUCCESS;
}

void keys_close(void)
{
    handle_clear(&keys, free);
}

int MPIX_Adverb_keyval_create(const char *call, enum object_kind kind, enum attribute_form form,
                              fortran_copy_fn *copy, fortran_delete_fn *delete,
                              MPI_Aint extra_state, int *keyval)
{
    const struct key key = {.kind = kind,
                            .form = form,
                            .fortran_copy = copy,
                            .fortran_delete = delete,
                            .extra_state = extra_state};

    return self_return(call, add_key(&key, keyval));
}

ENTRY(MPI_Comm_create_keyval, MPI_Copy_function *copy_fn, MPI_Delete_function *delete_fn,
      int *keyval, void *extra_state)
{
    return self_return(CALL, create_key(OBJECT_COMM, copy_fn, delete_fn, keyval, extra_state));
}

ENTRY(MPI_Comm_free_keyval, int *keyval)
{
    return self_return(CALL, free_key(OBJECT_COMM, keyval));
}

ENTRY(MPI_Type_create_keyval, MPI_Copy_function *copy_fn, MPI_Delete_function *delete_fn,
      int *keyval, void *extra_state)
{
    return self_return(CALL, create_key(OBJECT_DATATYPE, copy_fn, delete_fn, keyval, extra_state));
}

ENTRY(MPI_Type_free_keyval, int *keyval)
{
    return self_return(CALL, free_key(OBJECT_DATATYPE, keyval));
}

ENTRY(MPI_Win_create_keyval, MPI_Copy_function *copy_fn, MPI_Delete_function *delete_fn,
      int *keyval, void *extra_state)
{
    return self_return(CALL, create_key(OBJECT_WINDOW, copy_fn, delete_fn, keyval, extra_state));
}

ENTRY(MPI_Win_free_keyval, int *keyval)
{
    return self_return(CALL, free_key(OBJECT_WINDOW, keyval));
}

ENTRY(MPI_Keyval_create, MPI_Copy_function *copy_fn, MPI_Delete_function *delete_fn, int *keyval,
      void *extra_state)
{
    return self_return(CALL, create_key(OBJECT_COMM, copy_fn, delete_fn, keyval, extra_state));
}

ENTRY(MPI_Keyval_free, int *keyval)
{
    return self_return(CALL, free_key(OBJECT_COMM, keyval));
}
