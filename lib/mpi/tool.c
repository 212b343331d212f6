/* The tool information interface. It lists no variables, categories or events, so every index, name
 * and handle is out of range. Its calls return their errors, and use no error handler. */
#include "entry.h"

#include <stdlib.h>

#pragma GCC diagnostic ignored "-Wunused-parameter"

struct adverb_pvar {
    char unused;
};

struct adverb_pvar_session {
    char unused;
};

static struct adverb_pvar all_handles;
struct adverb_pvar *const MPI_T_PVAR_ALL_HANDLES = &all_handles;

static atomic_int users;

static int outcome(int code)
{
    return atomic_load_explicit(&users, memory_order_relaxed) ? code : MPI_T_ERR_NOT_INITIALIZED;
}

static int answer_zero(int *number)
{
    const int error = outcome(number ? MPI_SUCCESS : MPI_T_ERR_INVALID);

    if (!error)
        *number = 0;
    return error;
}

/* Acting on all of a session's variables, which are none, succeeds. */
static int act_on(MPI_T_pvar_session session, MPI_T_pvar_handle handle)
{
    if (!session)
        return outcome(MPI_T_ERR_INVALID_SESSION);
    return outcome(handle == &all_handles ? MPI_SUCCESS : MPI_T_ERR_INVALID_HANDLE);
}

ENTRY(MPI_T_init_thread, int required, int *provided)
{
    if (required < MPI_THREAD_SINGLE || required > MPI_THREAD_MULTIPLE)
        return MPI_T_ERR_INVALID;
    atomic_fetch_add_explicit(&users, 1, memory_order_relaxed);
    if (provided)
        *provided = required;
    return MPI_SUCCESS;
}

ENTRY(MPI_T_finalize, void)
{
    const int error = outcome(MPI_SUCCESS);

    if (!error)
        atomic_fetch_sub_explicit(&users, 1, memory_order_relaxed);
    return error;
}

ENTRY(MPI_T_pvar_session_create, MPI_T_pvar_session *session)
{
    const int error = outcome(session ? MPI_SUCCESS : MPI_T_ERR_INVALID);

    if (!error)
        *session = must_alloc(sizeof **session);
    return error;
}

ENTRY(MPI_T_pvar_session_free, MPI_T_pvar_session *session)
{
    const int error = outcome(session && *session ? MPI_SUCCESS : MPI_T_ERR_INVALID_SESSION);

    if (!error) {
        free(*session);
        *session = MPI_T_PVAR_SESSION_NULL;
    }
    return error;
}

#define ANSWERS(result, name, ...) \
    ENTRY(name, __VA_ARGS__)       \
    {                              \
        return result;             \
    }
#define BAD_NAME outcome(MPI_T_ERR_INVALID_NAME)
#define BAD_INDEX outcome(MPI_T_ERR_INVALID_INDEX)
#define BAD_HANDLE outcome(MPI_T_ERR_INVALID_HANDLE)

ANSWERS(BAD_HANDLE, MPI_T_enum_get_info, MPI_T_enum enumtype, int *num, char *name, int *name_len)
ANSWERS(BAD_HANDLE, MPI_T_enum_get_item, MPI_T_enum enumtype, int index, int *value, char *name,
        int *name_len)
ANSWERS(BAD_HANDLE, MPI_T_cvar_handle_free, MPI_T_cvar_handle *handle)
ANSWERS(BAD_HANDLE, MPI_T_cvar_read, MPI_T_cvar_handle handle, void *buf)
ANSWERS(BAD_HANDLE, MPI_T_cvar_write, MPI_T_cvar_handle handle, const void *buf)
ANSWERS(BAD_HANDLE, MPI_T_pvar_handle_free, MPI_T_pvar_session session, MPI_T_pvar_handle *handle)
ANSWERS(BAD_HANDLE, MPI_T_pvar_read, MPI_T_pvar_session session, MPI_T_pvar_handle handle,
        void *buf)
ANSWERS(BAD_HANDLE, MPI_T_pvar_readreset, MPI_T_pvar_session session, MPI_T_pvar_handle handle,
        void *buf)
ANSWERS(BAD_HANDLE, MPI_T_pvar_write, MPI_T_pvar_session session, MPI_T_pvar_handle handle,
        const void *buf)
ANSWERS(BAD_HANDLE, MPI_T_event_handle_set_info, MPI_T_event_registration registration,
        MPI_Info info)
ANSWERS(BAD_HANDLE, MPI_T_event_handle_get_info, MPI_T_event_registration registration,
        MPI_Info *info_used)
ANSWERS(BAD_HANDLE, MPI_T_event_handle_free, MPI_T_event_registration registration, void *user_data,
        MPI_T_event_free_cb_function *function)
ANSWERS(BAD_HANDLE, MPI_T_event_register_callback, MPI_T_event_registration registration,
        MPI_T_cb_safety safety, MPI_Info info, void *user_data, MPI_T_event_cb_function *function)
ANSWERS(BAD_HANDLE, MPI_T_event_callback_set_info, MPI_T_event_registration registration,
        MPI_T_cb_safety safety, MPI_Info info)
ANSWERS(BAD_HANDLE, MPI_T_event_callback_get_info, MPI_T_event_registration registration,
        MPI_T_cb_safety safety, MPI_Info *info_used)
ANSWERS(BAD_HANDLE, MPI_T_event_set_dropped_handler, MPI_T_event_registration registration,
        MPI_T_event_dropped_cb_function *function)
ANSWERS(BAD_HANDLE, MPI_T_event_read, MPI_T_event_instance instance, int element_index,
        void *buffer)
ANSWERS(BAD_HANDLE, MPI_T_event_copy, MPI_T_event_instance instance, void *buffer)
ANSWERS(BAD_HANDLE, MPI_T_event_get_timestamp, MPI_T_event_instance instance, MPI_Count *timestamp)
ANSWERS(BAD_HANDLE, MPI_T_event_get_source, MPI_T_event_instance instance, int *source_index)

ANSWERS(answer_zero(num), MPI_T_cvar_get_num, int *num)
ANSWERS(answer_zero(num), MPI_T_pvar_get_num, int *num)
ANSWERS(answer_zero(num), MPI_T_category_get_num, int *num)
ANSWERS(answer_zero(update_number), MPI_T_category_changed, int *update_number)
ANSWERS(answer_zero(num), MPI_T_source_get_num, int *num)
ANSWERS(answer_zero(num), MPI_T_event_get_num, int *num)

ANSWERS(BAD_NAME, MPI_T_cvar_get_index, const char *name, int *index)
ANSWERS(BAD_NAME, MPI_T_pvar_get_index, const char *name, int var_class, int *index)
ANSWERS(BAD_NAME, MPI_T_category_get_index, const char *name, int *index)
ANSWERS(BAD_NAME, MPI_T_event_get_index, const char *name, int *index)

ANSWERS(BAD_INDEX, MPI_T_cvar_get_info, int index, char *name, int *name_len, int *verbosity,
        MPI_Datatype *datatype, MPI_T_enum *enumtype, char *desc, int *desc_len, int *bind,
        int *scope)
ANSWERS(BAD_INDEX, MPI_T_cvar_handle_alloc, int index, void *obj_handle, MPI_T_cvar_handle *handle,
        int *count)
ANSWERS(BAD_INDEX, MPI_T_pvar_get_info, int index, char *name, int *name_len, int *verbosity,
        int *var_class, MPI_Datatype *datatype, MPI_T_enum *enumtype, char *desc, int *desc_len,
        int *bind, int *readonly, int *continuous, int *atomic)
ANSWERS(BAD_INDEX, MPI_T_pvar_handle_alloc, MPI_T_pvar_session session, int index, void *obj_handle,
        MPI_T_pvar_handle *handle, int *count)
ANSWERS(BAD_INDEX, MPI_T_category_get_info, int index, char *name, int *name_len, char *desc,
        int *desc_len, int *num_cvars, int *num_pvars, int *num_categories)
ANSWERS(BAD_INDEX, MPI_T_category_get_num_events, int index, int *num)
ANSWERS(BAD_INDEX, MPI_T_category_get_cvars, int index, int len, int indices[])
ANSWERS(BAD_INDEX, MPI_T_category_get_pvars, int index, int len, int indices[])
ANSWERS(BAD_INDEX, MPI_T_category_get_events, int index, int len, int indices[])
ANSWERS(BAD_INDEX, MPI_T_category_get_categories, int index, int len, int indices[])
ANSWERS(BAD_INDEX, MPI_T_source_get_info, int index, char *name, int *name_len, char *desc,
        int *desc_len, MPI_T_source_order *ordering, MPI_Count *ticks_per_second,
        MPI_Count *max_ticks, MPI_Info *info)
ANSWERS(BAD_INDEX, MPI_T_source_get_timestamp, int index, MPI_Count *timestamp)
ANSWERS(BAD_INDEX, MPI_T_event_get_info, int index, char *name, int *name_len, int *verbosity,
        MPI_Datatype datatypes[], MPI_Aint displacements[], int *num_elements, MPI_T_enum *enumtype,
        MPI_Info *info, char *desc, int *desc_len, int *bind)
ANSWERS(BAD_INDEX, MPI_T_event_handle_alloc, int index, void *obj_handle, MPI_Info info,
        MPI_T_event_registration *registration)

ANSWERS(act_on(session, handle), MPI_T_pvar_start, MPI_T_pvar_session session,
        MPI_T_pvar_handle handle)
ANSWERS(act_on(session, handle), MPI_T_pvar_stop, MPI_T_pvar_session session,
        MPI_T_pvar_handle handle)
ANSWERS(act_on(session, handle), MPI_T_pvar_reset, MPI_T_pvar_session session,
        MPI_T_pvar_handle handle)
