/* Error handlers, and the raising of errors. */
#include "errhandler.h"
#include "comm.h"

#include <stdlib.h>

enum handler_kind { FOR_COMM, FOR_WINDOW, FOR_FILE };

struct errhandler {
    enum handler_kind kind;
    MPI_Comm_errhandler_function *function; /* Also a window's, whose type is the same. */
    MPI_File_errhandler_function *file_function;
    size_t user_handles, holds;
};

/* The service thread may drop a hold, so process_lock() would not do. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct handle_table handlers = {.first = FIRST_ERRHANDLER};
static MPI_Errhandler file_handler; /* That of MPI_FILE_NULL; 0 if never set. */

static bool is_predefined(MPI_Errhandler handle)
{
    return handle == MPI_ERRORS_ARE_FATAL || handle == MPI_ERRORS_RETURN ||
           handle == MPI_ERRORS_ABORT;
}

static int bad_handler(MPI_Errhandler handle)
{
    explain_bad_handle("error handler", handle, MPI_ERRHANDLER_NULL);
    return MPI_ERR_ERRHANDLER;
}

static int check_handler(MPI_Errhandler handle, enum handler_kind kind)
{
    static const char names[][16] = {"communicators", "windows", "files"};
    const struct errhandler *handler = handle_find(&handlers, handle);

    if (!handler)
        return is_predefined(handle) ? MPI_SUCCESS : bad_handler(handle);
    if (handler->kind != kind)
        return refuse(MPI_ERR_ARG, "the error handler was created for %s, not for %s",
                      names[handler->kind], names[kind]);
    return MPI_SUCCESS;
}

int errhandler_check_for_comm(MPI_Errhandler handle)
{
    return check_handler(handle, FOR_COMM);
}

static void count_uses(MPI_Errhandler handle, int user_handles, int holds)
{
    struct errhandler *handler = handle_find(&handlers, handle);

    if (!handler)
        return;
    pthread_mutex_lock(&lock);
    handler->user_handles += (size_t)user_handles;
    handler->holds += (size_t)holds;
    if (!handler->user_handles && !handler->holds) {
        handle_remove(&handlers, handle);
        free(handler);
    }
    pthread_mutex_unlock(&lock);
}

void errhandler_retain(MPI_Errhandler handle)
{
    count_uses(handle, 0, 1);
}

void errhandler_release(MPI_Errhandler handle)
{
    count_uses(handle, 0, -1);
}

static int invoke(MPI_Errhandler handle, int culprit, const char *call, int error)
{
    const struct errhandler *handler = handle_find(&handlers, handle);
    MPI_File file = MPI_FILE_NULL;
    int code = error;

    if (!handler && handle != MPI_ERRORS_RETURN)
        process_fail(call, 1);
    error_code_remember(call, error);
    if (handler && handler->kind == FOR_FILE)
        handler->file_function(&file, &code);
    else if (handler)
        handler->function(&culprit, &code);
    return error;
}

/* MPI 4 moved errors without an object from MPI_COMM_WORLD to MPI_COMM_SELF. Older programs set
 * only the former's handler, so that one serves until the latter has its own. */
static const struct object *default_object(void)
{
    const struct comm *self = handle_find(&comm_table, MPI_COMM_SELF);

    return handle_find(&comm_table,
                       self && self->object.errhandler ? MPI_COMM_SELF : MPI_COMM_WORLD);
}

int object_raise(const struct object *object, const char *call, int error)
{
    if (!object)
        object = default_object();
    if (!object)
        process_fail(call, 1);
    return invoke(object->errhandler, object->handle, call, error);
}

int comm_raise(MPI_Comm comm, const char *call, int error)
{
    return object_raise(handle_find(&comm_table, comm), call, error);
}

int window_raise(MPI_Win window, const char *call, int error)
{
    return object_raise(handle_find(&window_table, window), call, error);
}

int file_raise(MPI_Comm comm, const char *call, int error)
{
    return file_handler ? invoke(file_handler, 0, call, error) : comm_raise(comm, call, error);
}

static int create(struct errhandler handler, MPI_Errhandler *handle)
{
    const int error = check_pointer(handle, "errhandler");

    if (error)
        return error;
    if (!handler.function && !handler.file_function)
        return refuse(MPI_ERR_ARG, "function is a null pointer");
    struct errhandler *copy = must_alloc(sizeof *copy);
    *copy = handler;
    copy->user_handles = 1;
    pthread_mutex_lock(&lock);
    *handle = handle_add(&handlers, copy);
    pthread_mutex_unlock(&lock);
    return MPI_SUCCESS;
}

static int replace(MPI_Errhandler *slot, enum handler_kind kind, MPI_Errhandler handle)
{
    const int error = check_handler(handle, kind);

    if (error)
        return error;
    errhandler_retain(handle);
    process_lock();
    const MPI_Errhandler old = *slot;
    *slot = handle;
    process_unlock();
    errhandler_release(old);
    return MPI_SUCCESS;
}

static int hand_out(MPI_Errhandler current, MPI_Errhandler *handle)
{
    const int error = answer(handle, "errhandler", current ? current : MPI_ERRORS_ARE_FATAL);

    if (!error)
        count_uses(current, 1, 0);
    return error;
}

static int set(enum object_kind kind, int owner, MPI_Errhandler handle)
{
    struct object *object;

    return UNTIL_ERROR(
        object_get(kind, owner, &object),
        replace(&object->errhandler, kind == OBJECT_COMM ? FOR_COMM : FOR_WINDOW, handle));
}

static int get(enum object_kind kind, int owner, MPI_Errhandler *handle)
{
    struct object *object;

    return UNTIL_ERROR(object_get(kind, owner, &object), hand_out(object->errhandler, handle));
}

static void explain_code(int code)
{
    char text[MPI_MAX_ERROR_STRING];

    error_code_describe(code, text);
    error_format("the program raised error %d%s%s", code, *text ? ": " : "", text);
}

static int call_handler(enum object_kind kind, int owner, const char *call, int code)
{
    struct object *object;
    const int error = object_get(kind, owner, &object);

    if (error)
        return self_return(call, error);
    explain_code(code);
    object_raise(object, call, code);
    error_code_remember(call, MPI_SUCCESS);
    return MPI_SUCCESS;
}

static int check_no_file(MPI_File file)
{
    if (file == MPI_FILE_NULL)
        return MPI_SUCCESS;
    return refuse(MPI_ERR_FILE, "the file is not valid; Adverb has no MPI file I/O");
}

static int free_handle(MPI_Errhandler *handle)
{
    const int error = check_pointer(handle, "errhandler");

    if (error)
        return error;
    const struct errhandler *handler = handle_find(&handlers, *handle);
    if (handler ? !handler->user_handles : !is_predefined(*handle))
        return bad_handler(*handle);
    count_uses(*handle, -1, 0);
    *handle = MPI_ERRHANDLER_NULL;
    return MPI_SUCCESS;
}

ENTRY(MPI_Comm_create_errhandler, MPI_Comm_errhandler_function *function,
      MPI_Errhandler *errhandler)
{
    return self_return(
        CALL, create((struct errhandler){.kind = FOR_COMM, .function = function}, errhandler));
}

ENTRY(MPI_Win_create_errhandler, MPI_Win_errhandler_function *function, MPI_Errhandler *errhandler)
{
    return self_return(
        CALL, create((struct errhandler){.kind = FOR_WINDOW, .function = function}, errhandler));
}

ENTRY(MPI_File_create_errhandler, MPI_File_errhandler_function *function,
      MPI_Errhandler *errhandler)
{
    return self_return(
        CALL, create((struct errhandler){.kind = FOR_FILE, .file_function = function}, errhandler));
}

ENTRY(MPI_Comm_set_errhandler, MPI_Comm comm, MPI_Errhandler errhandler)
{
    return comm_return(comm, CALL, set(OBJECT_COMM, comm, errhandler));
}

ENTRY(MPI_Win_set_errhandler, MPI_Win win, MPI_Errhandler errhandler)
{
    return window_return(win, CALL, set(OBJECT_WINDOW, win, errhandler));
}

ENTRY(MPI_File_set_errhandler, MPI_File fh, MPI_Errhandler errhandler)
{
    return self_return(
        CALL, UNTIL_ERROR(check_no_file(fh), replace(&file_handler, FOR_FILE, errhandler)));
}

ENTRY(MPI_Comm_get_errhandler, MPI_Comm comm, MPI_Errhandler *errhandler)
{
    return comm_return(comm, CALL, get(OBJECT_COMM, comm, errhandler));
}

ENTRY(MPI_Win_get_errhandler, MPI_Win win, MPI_Errhandler *errhandler)
{
    return window_return(win, CALL, get(OBJECT_WINDOW, win, errhandler));
}

ENTRY(MPI_File_get_errhandler, MPI_File fh, MPI_Errhandler *errhandler)
{
    return self_return(
        CALL, UNTIL_ERROR(check_no_file(fh),
                          hand_out(file_handler ? file_handler : MPI_ERRORS_RETURN, errhandler)));
}

ENTRY(MPI_Comm_call_errhandler, MPI_Comm comm, int errorcode)
{
    return call_handler(OBJECT_COMM, comm, CALL, errorcode);
}

ENTRY(MPI_Win_call_errhandler, MPI_Win win, int errorcode)
{
    return call_handler(OBJECT_WINDOW, win, CALL, errorcode);
}

ENTRY(MPI_File_call_errhandler, MPI_File fh, int errorcode)
{
    const int error = check_no_file(fh);

    if (!error) {
        explain_code(errorcode);
        invoke(file_handler ? file_handler : MPI_ERRORS_RETURN, 0, CALL, errorcode);
    }
    return self_return(CALL, error);
}

ENTRY(MPI_Errhandler_free, MPI_Errhandler *errhandler)
{
    return self_return(CALL, free_handle(errhandler));
}

ENTRY(MPI_Errhandler_create, MPI_Comm_errhandler_function *function, MPI_Errhandler *errhandler)
{
    return PMPI_Comm_create_errhandler(function, errhandler);
}

ENTRY(MPI_Errhandler_set, MPI_Comm comm, MPI_Errhandler errhandler)
{
    return PMPI_Comm_set_errhandler(comm, errhandler);
}

ENTRY(MPI_Errhandler_get, MPI_Comm comm, MPI_Errhandler *errhandler)
{
    return PMPI_Comm_get_errhandler(comm, errhandler);
}
