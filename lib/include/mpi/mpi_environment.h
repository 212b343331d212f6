/* Starting and ending, errors, info objects and handle conversion. A part of <mpi.h>. */

/* Starting and ending */
ADVERB_MPI(int, MPI_Init, (int *argc, char ***argv));
ADVERB_MPI(int, MPI_Init_thread, (int *argc, char ***argv, int required, int *provided));
ADVERB_MPI(int, MPI_Finalize, (void));
ADVERB_MPI(int, MPI_Abort, (MPI_Comm comm, int errorcode));
ADVERB_MPI(int, MPI_Initialized, (int *flag));
ADVERB_MPI(int, MPI_Finalized, (int *flag));
ADVERB_MPI(int, MPI_Query_thread, (int *provided));
ADVERB_MPI(int, MPI_Is_thread_main, (int *flag));

/* The surroundings */
ADVERB_MPI(int, MPI_Get_version, (int *version, int *subversion));
ADVERB_MPI(int, MPI_Get_library_version, (char *version, int *resultlen));
ADVERB_MPI(int, MPI_Get_processor_name, (char *name, int *resultlen));
ADVERB_MPI(int, MPI_Get_hw_resource_info, (MPI_Info * hw_info));
ADVERB_MPI(double, MPI_Wtime, (void));
ADVERB_MPI(double, MPI_Wtick, (void));
ADVERB_MPI(int, MPI_Alloc_mem, (MPI_Aint size, MPI_Info info, void *baseptr));
ADVERB_MPI(int, MPI_Free_mem, (void *base));
ADVERB_MPI(int, MPI_Pcontrol, (int level, ...));

/* Error codes */
ADVERB_MPI(int, MPI_Error_class, (int errorcode, int *errorclass));
ADVERB_MPI(int, MPI_Error_string, (int errorcode, char *string, int *resultlen));
ADVERB_MPI(int, MPI_Add_error_class, (int *errorclass));
ADVERB_MPI(int, MPI_Add_error_code, (int errorclass, int *errorcode));
ADVERB_MPI(int, MPI_Add_error_string, (int errorcode, const char *string));
ADVERB_MPI(int, MPI_Remove_error_class, (int errorclass));
ADVERB_MPI(int, MPI_Remove_error_code, (int errorcode));
ADVERB_MPI(int, MPI_Remove_error_string, (int errorcode));

/* Error handlers */
ADVERB_MPI(int, MPI_Comm_create_errhandler,
           (MPI_Comm_errhandler_function * function, MPI_Errhandler *errhandler));
ADVERB_MPI(int, MPI_Comm_set_errhandler, (MPI_Comm comm, MPI_Errhandler errhandler));
ADVERB_MPI(int, MPI_Comm_get_errhandler, (MPI_Comm comm, MPI_Errhandler *errhandler));
ADVERB_MPI(int, MPI_Comm_call_errhandler, (MPI_Comm comm, int errorcode));
ADVERB_MPI(int, MPI_Win_create_errhandler,
           (MPI_Win_errhandler_function * function, MPI_Errhandler *errhandler));
ADVERB_MPI(int, MPI_Win_set_errhandler, (MPI_Win win, MPI_Errhandler errhandler));
ADVERB_MPI(int, MPI_Win_get_errhandler, (MPI_Win win, MPI_Errhandler *errhandler));
ADVERB_MPI(int, MPI_Win_call_errhandler, (MPI_Win win, int errorcode));
ADVERB_MPI(int, MPI_File_create_errhandler,
           (MPI_File_errhandler_function * function, MPI_Errhandler *errhandler));
ADVERB_MPI(int, MPI_File_set_errhandler, (MPI_File fh, MPI_Errhandler errhandler));
ADVERB_MPI(int, MPI_File_get_errhandler, (MPI_File fh, MPI_Errhandler *errhandler));
ADVERB_MPI(int, MPI_File_call_errhandler, (MPI_File fh, int errorcode));
ADVERB_MPI(int, MPI_Errhandler_free, (MPI_Errhandler * errhandler));

/* Removed from the standard, and kept for old programs */
ADVERB_MPI(int, MPI_Errhandler_create,
           (MPI_Comm_errhandler_function * function, MPI_Errhandler *errhandler));
ADVERB_MPI(int, MPI_Errhandler_set, (MPI_Comm comm, MPI_Errhandler errhandler));
ADVERB_MPI(int, MPI_Errhandler_get, (MPI_Comm comm, MPI_Errhandler *errhandler));

/* Info objects */
ADVERB_MPI(int, MPI_Info_create, (MPI_Info * info));
ADVERB_MPI(int, MPI_Info_create_env, (int argc, char *argv[], MPI_Info *info));
ADVERB_MPI(int, MPI_Info_dup, (MPI_Info info, MPI_Info *newinfo));
ADVERB_MPI(int, MPI_Info_free, (MPI_Info * info));
ADVERB_MPI(int, MPI_Info_set, (MPI_Info info, const char *key, const char *value));
ADVERB_MPI(int, MPI_Info_delete, (MPI_Info info, const char *key));
ADVERB_MPI(int, MPI_Info_get_string,
           (MPI_Info info, const char *key, int *buflen, char *value, int *flag));
ADVERB_MPI(int, MPI_Info_get,
           (MPI_Info info, const char *key, int valuelen, char *value, int *flag));
ADVERB_MPI(int, MPI_Info_get_valuelen, (MPI_Info info, const char *key, int *valuelen, int *flag));
ADVERB_MPI(int, MPI_Info_get_nkeys, (MPI_Info info, int *nkeys));
ADVERB_MPI(int, MPI_Info_get_nthkey, (MPI_Info info, int n, char *key));

/* Between C and Fortran */
ADVERB_MPI(MPI_Fint, MPI_Comm_c2f, (MPI_Comm handle));
ADVERB_MPI(MPI_Comm, MPI_Comm_f2c, (MPI_Fint handle));
ADVERB_MPI(MPI_Fint, MPI_Type_c2f, (MPI_Datatype handle));
ADVERB_MPI(MPI_Datatype, MPI_Type_f2c, (MPI_Fint handle));
ADVERB_MPI(MPI_Fint, MPI_Group_c2f, (MPI_Group handle));
ADVERB_MPI(MPI_Group, MPI_Group_f2c, (MPI_Fint handle));
ADVERB_MPI(MPI_Fint, MPI_Op_c2f, (MPI_Op handle));
ADVERB_MPI(MPI_Op, MPI_Op_f2c, (MPI_Fint handle));
ADVERB_MPI(MPI_Fint, MPI_Request_c2f, (MPI_Request handle));
ADVERB_MPI(MPI_Request, MPI_Request_f2c, (MPI_Fint handle));
ADVERB_MPI(MPI_Fint, MPI_Message_c2f, (MPI_Message handle));
ADVERB_MPI(MPI_Message, MPI_Message_f2c, (MPI_Fint handle));
ADVERB_MPI(MPI_Fint, MPI_Win_c2f, (MPI_Win handle));
ADVERB_MPI(MPI_Win, MPI_Win_f2c, (MPI_Fint handle));
ADVERB_MPI(MPI_Fint, MPI_Info_c2f, (MPI_Info handle));
ADVERB_MPI(MPI_Info, MPI_Info_f2c, (MPI_Fint handle));
ADVERB_MPI(MPI_Fint, MPI_Errhandler_c2f, (MPI_Errhandler handle));
ADVERB_MPI(MPI_Errhandler, MPI_Errhandler_f2c, (MPI_Fint handle));
ADVERB_MPI(MPI_Fint, MPI_Session_c2f, (MPI_Session handle));
ADVERB_MPI(MPI_Session, MPI_Session_f2c, (MPI_Fint handle));
ADVERB_MPI(MPI_Fint, MPI_File_c2f, (MPI_File handle));
ADVERB_MPI(MPI_File, MPI_File_f2c, (MPI_Fint handle));
ADVERB_MPI(int, MPI_Status_c2f, (const MPI_Status *c_status, MPI_Fint *f_status));
ADVERB_MPI(int, MPI_Status_f2c, (const MPI_Fint *f_status, MPI_Status *c_status));
