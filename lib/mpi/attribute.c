/* Attributes of communicators, datatypes and windows, in C and Fortran. */
#include "directory.h"
#include "errhandler.h"
#include "key.h"

#include <limits.h>
#include <stdlib.h>

/* An integer in both widths, so that C or Fortran can be given the address of either. */
struct value {
    MPI_Aint wide;
    MPI_Fint narrow;
};

/* The lists change under process_lock(), which is let go while the user's functions run. */
struct attribute {
    struct attribute *next;
    struct key *key;
    enum attribute_form form; /* How it was set. */
    struct value value;
    bool deleting; /* Its delete function is running, and may call back. */
};

static struct value value_of(MPI_Aint wide)
{
    return (struct value){.wide = wide, .narrow = (MPI_Fint)wide};
}

static void *address_as(struct value *value, enum attribute_form form)
{
    return form == ATTRIBUTE_INTEGER ? (void *)&value->narrow : (void *)&value->wide;
}

/* C sees a pointer that C set, and the address of an integer that Fortran set. */
static void *seen_from_c(struct attribute *attribute)
{
    if (attribute->form == ATTRIBUTE_POINTER)
        return (void *)attribute->value.wide;
    return address_as(&attribute->value, attribute->form);
}

static void *predefined(struct object *object, int keyval)
{
    static int tag_limit = INT_MAX, host = MPI_PROC_NULL, io = MPI_ANY_SOURCE, clock_is_global;

    switch (keyval) {
    case MPI_TAG_UB:
        return &tag_limit;
    case MPI_HOST:
        return &host;
    case MPI_IO:
        return &io;
    case MPI_WTIME_IS_GLOBAL:
        return &clock_is_global;
    case MPI_UNIVERSE_SIZE:
        return &process_engine()->size;
    case MPI_LASTUSEDCODE:
        return &last_used_code;
    case MPI_APPNUM:
        return &process_engine()->directory->app;
    default:
        return window_attribute(object, keyval);
    }
}

/* The link that points to the key's attribute, or to null at the end of the list. */
static struct attribute **link_to(struct object *object, const struct key *key)
{
    struct attribute **link = &object->attributes;

    while (*link && (*link)->key != key)
        link = &(*link)->next;
    return link;
}

static void push(struct attribute **list, struct key *key, enum attribute_form form, MPI_Aint value)
{
    struct attribute *attribute = must_alloc(sizeof *attribute);

    *attribute = (struct attribute){
        .next = *list, .key = key_retain(key), .form = form, .value = value_of(value)};
    *list = attribute;
}

static void discard(struct attribute *attribute)
{
    key_release(attribute->key);
    free(attribute);
}

static void discard_list(struct attribute **list)
{
    while (*list) {
        struct attribute *first = *list;
        *list = first->next;
        discard(first);
    }
}

static int user_result(const char *function, int code)
{
    return code ? refuse(code, "an attribute's %s function returned %d", function, code)
                : MPI_SUCCESS;
}

static int call_delete(int handle, struct attribute *attribute)
{
    const struct key *key = attribute->key;
    struct value value = attribute->value;
    struct value state = value_of(key->extra_state);
    int keyval = key->handle;
    int code = MPI_SUCCESS;

    if (key->delete)
        code = key->delete (handle, keyval, seen_from_c(attribute), (void *)key->extra_state);
    else if (key->fortran_delete)
        key->fortran_delete(&handle, &keyval, address_as(&value, key->form),
                            address_as(&state, key->form), &code);
    return user_result("delete", code);
}

static int call_copy(int handle, struct attribute *snapshot, struct object *to)
{
    struct key *key = snapshot->key;
    struct value state = value_of(key->extra_state);
    struct value copy = {0};
    int keyval = key->handle;
    int flag = 0;
    int code = MPI_SUCCESS;

    /* A pointer into the old attribute would not outlive it. */
    if (key->copy == MPIR_Dup_fn) {
        push(&to->attributes, key, snapshot->form, snapshot->value.wide);
        return MPI_SUCCESS;
    }
    if (key->copy)
        code = key->copy(handle, keyval, (void *)key->extra_state, seen_from_c(snapshot),
                         &copy.wide, &flag);
    else if (key->fortran_copy)
        key->fortran_copy(&handle, &keyval, address_as(&state, key->form),
                          address_as(&snapshot->value, key->form), address_as(&copy, key->form),
                          &flag, &code);
    if (!code && flag)
        push(&to->attributes, key, key->form,
             key->form == ATTRIBUTE_INTEGER ? copy.narrow : copy.wide);
    return user_result("copy", code);
}

/* A null key means the latest attribute. *found is false if there is none to delete. */
static int delete_one(struct object *object, const struct key *key, bool *found)
{
    process_lock();
    struct attribute *attribute = object->attributes;
    while (attribute && (attribute->deleting || (key && attribute->key != key)))
        attribute = attribute->next;
    if (attribute)
        attribute->deleting = true;
    process_unlock();
    *found = attribute != NULL;
    if (!attribute)
        return MPI_SUCCESS;

    const int error = call_delete(object->handle, attribute);
    process_lock();
    attribute->deleting = false;
    for (struct attribute **link = &object->attributes; !error && *link; link = &(*link)->next)
        if (*link == attribute) {
            *link = attribute->next;
            break;
        }
    process_unlock();
    if (!error)
        discard(attribute);
    return error;
}

int attributes_delete_all(struct object *object)
{
    int error = MPI_SUCCESS;

    for (bool found = object->attributes != NULL; found && !error;)
        error = delete_one(object, NULL, &found);
    return error;
}

int attributes_copy(const struct object *from, struct object *to)
{
    struct attribute *oldest_first = NULL;
    int error = MPI_SUCCESS;

    process_lock();
    for (const struct attribute *each = from->attributes; each; each = each->next)
        push(&oldest_first, each->key, each->form, each->value.wide);
    process_unlock();
    for (struct attribute *each = oldest_first; each && !error; each = each->next)
        error = call_copy(from->handle, each, to);
    discard_list(&oldest_first);
    if (error && attributes_delete_all(to))
        attributes_discard(to);
    return error;
}

void attributes_discard(struct object *object)
{
    discard_list(&object->attributes);
}

static int set(enum object_kind kind, int handle, int keyval, enum attribute_form form,
               MPI_Aint value)
{
    struct object *object;
    struct key *key;
    bool found;
    int error = UNTIL_ERROR(object_get(kind, handle, &object), key_get(kind, keyval, &key));

    if (error)
        return error;
    key_retain(key);
    error = delete_one(object, key, &found);
    if (!error) {
        process_lock();
        push(&object->attributes, key, form, value);
        process_unlock();
    }
    key_release(key);
    return error;
}

/* Gives the attribute as C sees it, and as Fortran does, if *flag says that there is one. */
static int get(enum object_kind kind, int handle, int keyval, void **pointer, MPI_Aint *integer,
               int *flag)
{
    struct object *object;
    struct key *key;
    int error = UNTIL_ERROR(object_get(kind, handle, &object),
                            check_pointer(pointer, "attribute_val"), check_pointer(flag, "flag"));

    if (!error && key_is_predefined(kind, keyval)) {
        *pointer = predefined(object, keyval);
        if (keyval == MPI_WIN_BASE)
            *integer = (MPI_Aint)*pointer;
        else
            *integer =
                keyval == MPI_WIN_SIZE ? *(const MPI_Aint *)*pointer : *(const int *)*pointer;
        *flag = 1;
        return MPI_SUCCESS;
    }
    error = UNTIL_ERROR(error, key_get(kind, keyval, &key));
    if (error)
        return error;
    process_lock();
    struct attribute *attribute = *link_to(object, key);
    *flag = attribute != NULL;
    if (attribute) {
        *pointer = seen_from_c(attribute);
        *integer = attribute->value.wide;
    }
    process_unlock();
    return MPI_SUCCESS;
}

static int raise_on(enum object_kind kind, int handle, const char *call, int error)
{
    if (kind == OBJECT_WINDOW)
        return window_return(handle, call, error);
    return comm_return(kind == OBJECT_COMM ? handle : MPI_COMM_NULL, call, error);
}

static int set_pointer(const char *call, enum object_kind kind, int handle, int keyval, void *value)
{
    return raise_on(kind, handle, call,
                    set(kind, handle, keyval, ATTRIBUTE_POINTER, (MPI_Aint)value));
}

static int get_pointer(const char *call, enum object_kind kind, int handle, int keyval, void *value,
                       int *flag)
{
    MPI_Aint unused;

    return raise_on(kind, handle, call, get(kind, handle, keyval, value, &unused, flag));
}

static int delete_attribute(const char *call, enum object_kind kind, int handle, int keyval)
{
    struct object *object;
    struct key *key;
    bool found;

    return raise_on(kind, handle, call,
                    UNTIL_ERROR(object_get(kind, handle, &object), key_get(kind, keyval, &key),
                                delete_one(object, key, &found)));
}

int MPIX_Adverb_attr_set(const char *call, enum object_kind kind, int handle, int keyval,
                         enum attribute_form form, MPI_Aint value)
{
    return raise_on(kind, handle, call, set(kind, handle, keyval, form, value));
}

int MPIX_Adverb_attr_get(const char *call, enum object_kind kind, int handle, int keyval,
                         MPI_Aint *value, int *flag)
{
    void *unused;

    if (keyval > 0 && key_is_predefined(kind, keyval - 1))
        keyval--;
    return raise_on(kind, handle, call, get(kind, handle, keyval, &unused, value, flag));
}

ENTRY(MPI_Comm_set_attr, MPI_Comm comm, int keyval, void *attribute_val)
{
    return set_pointer(CALL, OBJECT_COMM, comm, keyval, attribute_val);
}

ENTRY(MPI_Comm_get_attr, MPI_Comm comm, int keyval, void *attribute_val, int *flag)
{
    return get_pointer(CALL, OBJECT_COMM, comm, keyval, attribute_val, flag);
}

ENTRY(MPI_Comm_delete_attr, MPI_Comm comm, int keyval)
{
    return delete_attribute(CALL, OBJECT_COMM, comm, keyval);
}

ENTRY(MPI_Type_set_attr, MPI_Datatype datatype, int keyval, void *attribute_val)
{
    return set_pointer(CALL, OBJECT_DATATYPE, datatype, keyval, attribute_val);
}

ENTRY(MPI_Type_get_attr, MPI_Datatype datatype, int keyval, void *attribute_val, int *flag)
{
    return get_pointer(CALL, OBJECT_DATATYPE, datatype, keyval, attribute_val, flag);
}

ENTRY(MPI_Type_delete_attr, MPI_Datatype datatype, int keyval)
{
    return delete_attribute(CALL, OBJECT_DATATYPE, datatype, keyval);
}

ENTRY(MPI_Win_set_attr, MPI_Win win, int keyval, void *attribute_val)
{
    return set_pointer(CALL, OBJECT_WINDOW, win, keyval, attribute_val);
}

ENTRY(MPI_Win_get_attr, MPI_Win win, int keyval, void *attribute_val, int *flag)
{
    return get_pointer(CALL, OBJECT_WINDOW, win, keyval, attribute_val, flag);
}

ENTRY(MPI_Win_delete_attr, MPI_Win win, int keyval)
{
    return delete_attribute(CALL, OBJECT_WINDOW, win, keyval);
}

ENTRY(MPI_Attr_put, MPI_Comm comm, int keyval, void *attribute_val)
{
    return set_pointer(CALL, OBJECT_COMM, comm, keyval, attribute_val);
}

ENTRY(MPI_Attr_get, MPI_Comm comm, int keyval, void *attribute_val, int *flag)
{
    return get_pointer(CALL, OBJECT_COMM, comm, keyval, attribute_val, flag);
}

ENTRY(MPI_Attr_delete, MPI_Comm comm, int keyval)
{
    return delete_attribute(CALL, OBJECT_COMM, comm, keyval);
}
