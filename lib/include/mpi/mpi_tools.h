/* The tool information interface. A part of <mpi.h>. */

/* Starting and ending */
ADVERB_MPI(int, MPI_T_init_thread, (int required, int *provided));
ADVERB_MPI(int, MPI_T_finalize, (void));

/* Enumerations */
ADVERB_MPI(int, MPI_T_enum_get_info, (MPI_T_enum enumtype, int *num, char *name, int *name_len));
ADVERB_MPI(int, MPI_T_enum_get_item,
           (MPI_T_enum enumtype, int index, int *value, char *name, int *name_len));

/* Control variables */
ADVERB_MPI(int, MPI_T_cvar_get_num, (int *num));
ADVERB_MPI(int, MPI_T_cvar_get_index, (const char *name, int *index));
ADVERB_MPI(int, MPI_T_cvar_get_info,
           (int index, char *name, int *name_len, int *verbosity, MPI_Datatype *datatype,
            MPI_T_enum *enumtype, char *desc, int *desc_len, int *bind, int *scope));
ADVERB_MPI(int, MPI_T_cvar_handle_alloc,
           (int index, void *obj_handle, MPI_T_cvar_handle *handle, int *count));
ADVERB_MPI(int, MPI_T_cvar_handle_free, (MPI_T_cvar_handle * handle));
ADVERB_MPI(int, MPI_T_cvar_read, (MPI_T_cvar_handle handle, void *buf));
ADVERB_MPI(int, MPI_T_cvar_write, (MPI_T_cvar_handle handle, const void *buf));

/* Performance variables */
ADVERB_MPI(int, MPI_T_pvar_get_num, (int *num));
ADVERB_MPI(int, MPI_T_pvar_get_index, (const char *name, int var_class, int *index));
ADVERB_MPI(int, MPI_T_pvar_get_info,
           (int index, char *name, int *name_len, int *verbosity, int *var_class,
            MPI_Datatype *datatype, MPI_T_enum *enumtype, char *desc, int *desc_len, int *bind,
            int *readonly, int *continuous, int *atomic));
ADVERB_MPI(int, MPI_T_pvar_session_create, (MPI_T_pvar_session * session));
ADVERB_MPI(int, MPI_T_pvar_session_free, (MPI_T_pvar_session * session));
ADVERB_MPI(int, MPI_T_pvar_handle_alloc,
           (MPI_T_pvar_session session, int index, void *obj_handle, MPI_T_pvar_handle *handle,
            int *count));
ADVERB_MPI(int, MPI_T_pvar_handle_free, (MPI_T_pvar_session session, MPI_T_pvar_handle *handle));
ADVERB_MPI(int, MPI_T_pvar_start, (MPI_T_pvar_session session, MPI_T_pvar_handle handle));
ADVERB_MPI(int, MPI_T_pvar_stop, (MPI_T_pvar_session session, MPI_T_pvar_handle handle));
ADVERB_MPI(int, MPI_T_pvar_reset, (MPI_T_pvar_session session, MPI_T_pvar_handle handle));
ADVERB_MPI(int, MPI_T_pvar_read, (MPI_T_pvar_session session, MPI_T_pvar_handle handle, void *buf));
ADVERB_MPI(int, MPI_T_pvar_readreset,
           (MPI_T_pvar_session session, MPI_T_pvar_handle handle, void *buf));
ADVERB_MPI(int, MPI_T_pvar_write,
           (MPI_T_pvar_session session, MPI_T_pvar_handle handle, const void *buf));

/* Categories */
ADVERB_MPI(int, MPI_T_category_get_num, (int *num));
ADVERB_MPI(int, MPI_T_category_get_index, (const char *name, int *index));
ADVERB_MPI(int, MPI_T_category_get_info,
           (int index, char *name, int *name_len, char *desc, int *desc_len, int *num_cvars,
            int *num_pvars, int *num_categories));
ADVERB_MPI(int, MPI_T_category_get_num_events, (int index, int *num));
ADVERB_MPI(int, MPI_T_category_get_cvars, (int index, int len, int indices[]));
ADVERB_MPI(int, MPI_T_category_get_pvars, (int index, int len, int indices[]));
ADVERB_MPI(int, MPI_T_category_get_events, (int index, int len, int indices[]));
ADVERB_MPI(int, MPI_T_category_get_categories, (int index, int len, int indices[]));
ADVERB_MPI(int, MPI_T_category_changed, (int *update_number));

/* Events and their sources */
ADVERB_MPI(int, MPI_T_source_get_num, (int *num));
ADVERB_MPI(int, MPI_T_source_get_info,
           (int index, char *name, int *name_len, char *desc, int *desc_len,
            MPI_T_source_order *ordering, MPI_Count *ticks_per_second, MPI_Count *max_ticks,
            MPI_Info *info));
ADVERB_MPI(int, MPI_T_source_get_timestamp, (int index, MPI_Count *timestamp));
ADVERB_MPI(int, MPI_T_event_get_num, (int *num));
ADVERB_MPI(int, MPI_T_event_get_index, (const char *name, int *index));
ADVERB_MPI(int, MPI_T_event_get_info,
           (int index, char *name, int *name_len, int *verbosity, MPI_Datatype datatypes[],
            MPI_Aint displacements[], int *num_elements, MPI_T_enum *enumtype, MPI_Info *info,
            char *desc, int *desc_len, int *bind));
ADVERB_MPI(int, MPI_T_event_handle_alloc,
           (int index, void *obj_handle, MPI_Info info, MPI_T_event_registration *registration));
ADVERB_MPI(int, MPI_T_event_handle_set_info,
           (MPI_T_event_registration registration, MPI_Info info));
ADVERB_MPI(int, MPI_T_event_handle_get_info,
           (MPI_T_event_registration registration, MPI_Info *info_used));
ADVERB_MPI(int, MPI_T_event_handle_free,
           (MPI_T_event_registration registration, void *user_data,
            MPI_T_event_free_cb_function *function));
ADVERB_MPI(int, MPI_T_event_register_callback,
           (MPI_T_event_registration registration, MPI_T_cb_safety safety, MPI_Info info,
            void *user_data, MPI_T_event_cb_function *function));
ADVERB_MPI(int, MPI_T_event_callback_set_info,
           (MPI_T_event_registration registration, MPI_T_cb_safety safety, MPI_Info info));
ADVERB_MPI(int, MPI_T_event_callback_get_info,
           (MPI_T_event_registration registration, MPI_T_cb_safety safety, MPI_Info *info_used));
ADVERB_MPI(int, MPI_T_event_set_dropped_handler,
           (MPI_T_event_registration registration, MPI_T_event_dropped_cb_function *function));
ADVERB_MPI(int, MPI_T_event_read, (MPI_T_event_instance instance, int element_index, void *buffer));
ADVERB_MPI(int, MPI_T_event_copy, (MPI_T_event_instance instance, void *buffer));
ADVERB_MPI(int, MPI_T_event_get_timestamp, (MPI_T_event_instance instance, MPI_Count *timestamp));
ADVERB_MPI(int, MPI_T_event_get_source, (MPI_T_event_instance instance, int *source_index));
