/* Finding an object of any kind, and its name. */
#include "comm.h"
#include "errhandler.h"

#include <stdlib.h>

struct handle_table window_table = {.first = FIRST_WINDOW};

int object_get(enum object_kind kind, int handle, struct object **object)
{
    if (kind == OBJECT_DATATYPE)
        return UNTIL_ERROR(check_running(), datatype_object(handle, object));
    *object = handle_find(kind == OBJECT_COMM ? &comm_table : &window_table, handle);
    if (*object)
        return MPI_SUCCESS;
    if (kind == OBJECT_COMM) {
        explain_bad_handle("communicator", handle, MPI_COMM_NULL);
        return MPI_ERR_COMM;
    }
    explain_bad_handle("window", handle, MPI_WIN_NULL);
    return MPI_ERR_WIN;
}

void object_destroy(struct object *object)
{
    attributes_discard(object);
    errhandler_release(object->errhandler);
    free(object->name);
    object->errhandler = 0;
    object->name = NULL;
}

void object_set_name(struct object *object, const char *name)
{
    char *old = object->name;

    object->name = copy_text(name, MPI_MAX_OBJECT_NAME - 1);
    free(old);
}

static int set_name(enum object_kind kind, int handle, const char *name)
{
    struct object *object;
    const int error = UNTIL_ERROR(object_get(kind, handle, &object), check_pointer(name, "name"));

    if (error)
        return error;
    process_lock();
    object_set_name(object, name);
    process_unlock();
    return MPI_SUCCESS;
}

static int get_name(enum object_kind kind, int handle, char *name, int *length)
{
    static const struct {
        int handle;
        char name[20];
    } nulls[] = {[OBJECT_COMM] = {MPI_COMM_NULL, "MPI_COMM_NULL"},
                 [OBJECT_DATATYPE] = {MPI_DATATYPE_NULL, "MPI_DATATYPE_NULL"},
                 [OBJECT_WINDOW] = {MPI_WIN_NULL, "MPI_WIN_NULL"}};
    struct object *object = NULL;
    const int error = UNTIL_ERROR(
        (handle == nulls[kind].handle ? MPI_SUCCESS : object_get(kind, handle, &object)),
        check_pointer(name, "name"), check_pointer(length, "resultlen"));

    if (error)
        return error;
    process_lock();
    const char *text = object ? object->name : nulls[kind].name;
    *length = answer_text(name, MPI_MAX_OBJECT_NAME, text ? text : "");
    process_unlock();
    return MPI_SUCCESS;
}

ENTRY(MPI_Comm_set_name, MPI_Comm comm, const char *name)
{
    return comm_return(comm, CALL, set_name(OBJECT_COMM, comm, name));
}

ENTRY(MPI_Type_set_name, MPI_Datatype datatype, const char *name)
{
    return self_return(CALL, set_name(OBJECT_DATATYPE, datatype, name));
}

ENTRY(MPI_Win_set_name, MPI_Win win, const char *name)
{
    return window_return(win, CALL, set_name(OBJECT_WINDOW, win, name));
}

ENTRY(MPI_Comm_get_name, MPI_Comm comm, char *name, int *resultlen)
{
    return comm_return(comm, CALL, get_name(OBJECT_COMM, comm, name, resultlen));
}

ENTRY(MPI_Type_get_name, MPI_Datatype datatype, char *name, int *resultlen)
{
    return self_return(CALL, get_name(OBJECT_DATATYPE, datatype, name, resultlen));
}

ENTRY(MPI_Win_get_name, MPI_Win win, char *name, int *resultlen)
{
    return window_return(win, CALL, get_name(OBJECT_WINDOW, win, name, resultlen));
}
