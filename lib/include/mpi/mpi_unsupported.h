/* Calls that only fail, with MPI_ERR_UNSUPPORTED_OPERATION. A part of <mpi.h>. */

/* Files */
ADVERB_MPI(int, MPI_File_open,
           (MPI_Comm comm, const char *filename, int amode, MPI_Info info, MPI_File *fh));
ADVERB_MPI(int, MPI_File_close, (MPI_File * fh));
ADVERB_MPI(int, MPI_File_delete, (const char *filename, MPI_Info info));
ADVERB_MPI(int, MPI_File_set_size, (MPI_File fh, MPI_Offset size));
ADVERB_MPI(int, MPI_File_preallocate, (MPI_File fh, MPI_Offset size));
ADVERB_MPI(int, MPI_File_get_size, (MPI_File fh, MPI_Offset *size));
ADVERB_MPI(int, MPI_File_get_group, (MPI_File fh, MPI_Group *group));
ADVERB_MPI(int, MPI_File_get_amode, (MPI_File fh, int *amode));
ADVERB_MPI(int, MPI_File_set_info, (MPI_File fh, MPI_Info info));
ADVERB_MPI(int, MPI_File_get_info, (MPI_File fh, MPI_Info *info_used));
ADVERB_MPI(int, MPI_File_set_view,
           (MPI_File fh, MPI_Offset disp, MPI_Datatype etype, MPI_Datatype filetype,
            const char *datarep, MPI_Info info));
ADVERB_MPI(int, MPI_File_get_view,
           (MPI_File fh, MPI_Offset *disp, MPI_Datatype *etype, MPI_Datatype *filetype,
            char *datarep));
ADVERB_MPI(int, MPI_File_seek, (MPI_File fh, MPI_Offset offset, int whence));
ADVERB_MPI(int, MPI_File_seek_shared, (MPI_File fh, MPI_Offset offset, int whence));
ADVERB_MPI(int, MPI_File_get_position, (MPI_File fh, MPI_Offset *offset));
ADVERB_MPI(int, MPI_File_get_position_shared, (MPI_File fh, MPI_Offset *offset));
ADVERB_MPI(int, MPI_File_get_byte_offset, (MPI_File fh, MPI_Offset offset, MPI_Offset *disp));
ADVERB_MPI(int, MPI_File_get_type_extent, (MPI_File fh, MPI_Datatype datatype, MPI_Aint *extent));
ADVERB_MPI(int, MPI_File_get_type_extent_c,
           (MPI_File fh, MPI_Datatype datatype, MPI_Count *extent));
ADVERB_MPI(int, MPI_File_set_atomicity, (MPI_File fh, int flag));
ADVERB_MPI(int, MPI_File_get_atomicity, (MPI_File fh, int *flag));
ADVERB_MPI(int, MPI_File_sync, (MPI_File fh));
ADVERB_MPI(int, MPI_Register_datarep,
           (const char *datarep, MPI_Datarep_conversion_function *read_fn,
            MPI_Datarep_conversion_function *write_fn, MPI_Datarep_extent_function *extent_fn,
            void *extra_state));
ADVERB_MPI(int, MPI_Register_datarep_c,
           (const char *datarep, MPI_Datarep_conversion_function_c *read_fn,
            MPI_Datarep_conversion_function_c *write_fn, MPI_Datarep_extent_function *extent_fn,
            void *extra_state));
ADVERB_MPI(int, MPI_File_read,
           (MPI_File fh, void *buf, int count, MPI_Datatype datatype, MPI_Status *status));
ADVERB_MPI(int, MPI_File_read_c,
           (MPI_File fh, void *buf, MPI_Count count, MPI_Datatype datatype, MPI_Status *status));
ADVERB_MPI(int, MPI_File_read_all,
           (MPI_File fh, void *buf, int count, MPI_Datatype datatype, MPI_Status *status));
ADVERB_MPI(int, MPI_File_read_all_c,
           (MPI_File fh, void *buf, MPI_Count count, MPI_Datatype datatype, MPI_Status *status));
ADVERB_MPI(int, MPI_File_read_at,
           (MPI_File fh, MPI_Offset offset, void *buf, int count, MPI_Datatype datatype,
            MPI_Status *status));
ADVERB_MPI(int, MPI_File_read_at_c,
           (MPI_File fh, MPI_Offset offset, void *buf, MPI_Count count, MPI_Datatype datatype,
            MPI_Status *status));
ADVERB_MPI(int, MPI_File_read_at_all,
           (MPI_File fh, MPI_Offset offset, void *buf, int count, MPI_Datatype datatype,
            MPI_Status *status));
ADVERB_MPI(int, MPI_File_read_at_all_c,
           (MPI_File fh, MPI_Offset offset, void *buf, MPI_Count count, MPI_Datatype datatype,
            MPI_Status *status));
ADVERB_MPI(int, MPI_File_read_shared,
           (MPI_File fh, void *buf, int count, MPI_Datatype datatype, MPI_Status *status));
ADVERB_MPI(int, MPI_File_read_shared_c,
           (MPI_File fh, void *buf, MPI_Count count, MPI_Datatype datatype, MPI_Status *status));
ADVERB_MPI(int, MPI_File_read_ordered,
           (MPI_File fh, void *buf, int count, MPI_Datatype datatype, MPI_Status *status));
ADVERB_MPI(int, MPI_File_read_ordered_c,
           (MPI_File fh, void *buf, MPI_Count count, MPI_Datatype datatype, MPI_Status *status));
ADVERB_MPI(int, MPI_File_iread,
           (MPI_File fh, void *buf, int count, MPI_Datatype datatype, MPI_Request *request));
ADVERB_MPI(int, MPI_File_iread_c,
           (MPI_File fh, void *buf, MPI_Count count, MPI_Datatype datatype, MPI_Request *request));
ADVERB_MPI(int, MPI_File_iread_all,
           (MPI_File fh, void *buf, int count, MPI_Datatype datatype, MPI_Request *request));
ADVERB_MPI(int, MPI_File_iread_all_c,
           (MPI_File fh, void *buf, MPI_Count count, MPI_Datatype datatype, MPI_Request *request));
ADVERB_MPI(int, MPI_File_iread_at,
           (MPI_File fh, MPI_Offset offset, void *buf, int count, MPI_Datatype datatype,
            MPI_Request *request));
ADVERB_MPI(int, MPI_File_iread_at_c,
           (MPI_File fh, MPI_Offset offset, void *buf, MPI_Count count, MPI_Datatype datatype,
            MPI_Request *request));
ADVERB_MPI(int, MPI_File_iread_at_all,
           (MPI_File fh, MPI_Offset offset, void *buf, int count, MPI_Datatype datatype,
            MPI_Request *request));
ADVERB_MPI(int, MPI_File_iread_at_all_c,
           (MPI_File fh, MPI_Offset offset, void *buf, MPI_Count count, MPI_Datatype datatype,
            MPI_Request *request));
ADVERB_MPI(int, MPI_File_iread_shared,
           (MPI_File fh, void *buf, int count, MPI_Datatype datatype, MPI_Request *request));
ADVERB_MPI(int, MPI_File_iread_shared_c,
           (MPI_File fh, void *buf, MPI_Count count, MPI_Datatype datatype, MPI_Request *request));
ADVERB_MPI(int, MPI_File_read_all_begin,
           (MPI_File fh, void *buf, int count, MPI_Datatype datatype));
ADVERB_MPI(int, MPI_File_read_all_begin_c,
           (MPI_File fh, void *buf, MPI_Count count, MPI_Datatype datatype));
ADVERB_MPI(int, MPI_File_read_at_all_begin,
           (MPI_File fh, MPI_Offset offset, void *buf, int count, MPI_Datatype datatype));
ADVERB_MPI(int, MPI_File_read_at_all_begin_c,
           (MPI_File fh, MPI_Offset offset, void *buf, MPI_Count count, MPI_Datatype datatype));
ADVERB_MPI(int, MPI_File_read_ordered_begin,
           (MPI_File fh, void *buf, int count, MPI_Datatype datatype));
ADVERB_MPI(int, MPI_File_read_ordered_begin_c,
           (MPI_File fh, void *buf, MPI_Count count, MPI_Datatype datatype));
ADVERB_MPI(int, MPI_File_read_all_end, (MPI_File fh, void *buf, MPI_Status *status));
ADVERB_MPI(int, MPI_File_read_at_all_end, (MPI_File fh, void *buf, MPI_Status *status));
ADVERB_MPI(int, MPI_File_read_ordered_end, (MPI_File fh, void *buf, MPI_Status *status));
ADVERB_MPI(int, MPI_File_write,
           (MPI_File fh, const void *buf, int count, MPI_Datatype datatype, MPI_Status *status));
ADVERB_MPI(int, MPI_File_write_c,
           (MPI_File fh, const void *buf, MPI_Count count, MPI_Datatype datatype,
            MPI_Status *status));
ADVERB_MPI(int, MPI_File_write_all,
           (MPI_File fh, const void *buf, int count, MPI_Datatype datatype, MPI_Status *status));
ADVERB_MPI(int, MPI_File_write_all_c,
           (MPI_File fh, const void *buf, MPI_Count count, MPI_Datatype datatype,
            MPI_Status *status));
ADVERB_MPI(int, MPI_File_write_at,
           (MPI_File fh, MPI_Offset offset, const void *buf, int count, MPI_Datatype datatype,
            MPI_Status *status));
ADVERB_MPI(int, MPI_File_write_at_c,
           (MPI_File fh, MPI_Offset offset, const void *buf, MPI_Count count, MPI_Datatype datatype,
            MPI_Status *status));
ADVERB_MPI(int, MPI_File_write_at_all,
           (MPI_File fh, MPI_Offset offset, const void *buf, int count, MPI_Datatype datatype,
            MPI_Status *status));
ADVERB_MPI(int, MPI_File_write_at_all_c,
           (MPI_File fh, MPI_Offset offset, const void *buf, MPI_Count count, MPI_Datatype datatype,
            MPI_Status *status));
ADVERB_MPI(int, MPI_File_write_shared,
           (MPI_File fh, const void *buf, int count, MPI_Datatype datatype, MPI_Status *status));
ADVERB_MPI(int, MPI_File_write_shared_c,
           (MPI_File fh, const void *buf, MPI_Count count, MPI_Datatype datatype,
            MPI_Status *status));
ADVERB_MPI(int, MPI_File_write_ordered,
           (MPI_File fh, const void *buf, int count, MPI_Datatype datatype, MPI_Status *status));
ADVERB_MPI(int, MPI_File_write_ordered_c,
           (MPI_File fh, const void *buf, MPI_Count count, MPI_Datatype datatype,
            MPI_Status *status));
ADVERB_MPI(int, MPI_File_iwrite,
           (MPI_File fh, const void *buf, int count, MPI_Datatype datatype, MPI_Request *request));
ADVERB_MPI(int, MPI_File_iwrite_c,
           (MPI_File fh, const void *buf, MPI_Count count, MPI_Datatype datatype,
            MPI_Request *request));
ADVERB_MPI(int, MPI_File_iwrite_all,
           (MPI_File fh, const void *buf, int count, MPI_Datatype datatype, MPI_Request *request));
ADVERB_MPI(int, MPI_File_iwrite_all_c,
           (MPI_File fh, const void *buf, MPI_Count count, MPI_Datatype datatype,
            MPI_Request *request));
ADVERB_MPI(int, MPI_File_iwrite_at,
           (MPI_File fh, MPI_Offset offset, const void *buf, int count, MPI_Datatype datatype,
            MPI_Request *request));
ADVERB_MPI(int, MPI_File_iwrite_at_c,
           (MPI_File fh, MPI_Offset offset, const void *buf, MPI_Count count, MPI_Datatype datatype,
            MPI_Request *request));
ADVERB_MPI(int, MPI_File_iwrite_at_all,
           (MPI_File fh, MPI_Offset offset, const void *buf, int count, MPI_Datatype datatype,
            MPI_Request *request));
ADVERB_MPI(int, MPI_File_iwrite_at_all_c,
           (MPI_File fh, MPI_Offset offset, const void *buf, MPI_Count count, MPI_Datatype datatype,
            MPI_Request *request));
ADVERB_MPI(int, MPI_File_iwrite_shared,
           (MPI_File fh, const void *buf, int count, MPI_Datatype datatype, MPI_Request *request));
ADVERB_MPI(int, MPI_File_iwrite_shared_c,
           (MPI_File fh, const void *buf, MPI_Count count, MPI_Datatype datatype,
            MPI_Request *request));
ADVERB_MPI(int, MPI_File_write_all_begin,
           (MPI_File fh, const void *buf, int count, MPI_Datatype datatype));
ADVERB_MPI(int, MPI_File_write_all_begin_c,
           (MPI_File fh, const void *buf, MPI_Count count, MPI_Datatype datatype));
ADVERB_MPI(int, MPI_File_write_at_all_begin,
           (MPI_File fh, MPI_Offset offset, const void *buf, int count, MPI_Datatype datatype));
ADVERB_MPI(int, MPI_File_write_at_all_begin_c,
           (MPI_File fh, MPI_Offset offset, const void *buf, MPI_Count count,
            MPI_Datatype datatype));
ADVERB_MPI(int, MPI_File_write_ordered_begin,
           (MPI_File fh, const void *buf, int count, MPI_Datatype datatype));
ADVERB_MPI(int, MPI_File_write_ordered_begin_c,
           (MPI_File fh, const void *buf, MPI_Count count, MPI_Datatype datatype));
ADVERB_MPI(int, MPI_File_write_all_end, (MPI_File fh, const void *buf, MPI_Status *status));
ADVERB_MPI(int, MPI_File_write_at_all_end, (MPI_File fh, const void *buf, MPI_Status *status));
ADVERB_MPI(int, MPI_File_write_ordered_end, (MPI_File fh, const void *buf, MPI_Status *status));

/* Spawning and connecting */
ADVERB_MPI(int, MPI_Comm_spawn,
           (const char *command, char *argv[], int maxprocs, MPI_Info info, int root, MPI_Comm comm,
            MPI_Comm *intercomm, int errcodes[]));
ADVERB_MPI(int, MPI_Comm_spawn_multiple,
           (int count, char *commands[], char **argvs[], const int maxprocs[],
            const MPI_Info infos[], int root, MPI_Comm comm, MPI_Comm *intercomm, int errcodes[]));
ADVERB_MPI(int, MPI_Open_port, (MPI_Info info, char *port_name));
ADVERB_MPI(int, MPI_Close_port, (const char *port_name));
ADVERB_MPI(int, MPI_Comm_accept,
           (const char *port_name, MPI_Info info, int root, MPI_Comm comm, MPI_Comm *newcomm));
ADVERB_MPI(int, MPI_Comm_connect,
           (const char *port_name, MPI_Info info, int root, MPI_Comm comm, MPI_Comm *newcomm));
ADVERB_MPI(int, MPI_Comm_join, (int fd, MPI_Comm *intercomm));
ADVERB_MPI(int, MPI_Publish_name, (const char *service_name, MPI_Info info, const char *port_name));
ADVERB_MPI(int, MPI_Unpublish_name,
           (const char *service_name, MPI_Info info, const char *port_name));
ADVERB_MPI(int, MPI_Lookup_name, (const char *service_name, MPI_Info info, char *port_name));

/* Sessions */
ADVERB_MPI(int, MPI_Session_init, (MPI_Info info, MPI_Errhandler errhandler, MPI_Session *session));
ADVERB_MPI(int, MPI_Session_finalize, (MPI_Session * session));
ADVERB_MPI(int, MPI_Session_get_info, (MPI_Session session, MPI_Info *info_used));
ADVERB_MPI(int, MPI_Session_get_num_psets, (MPI_Session session, MPI_Info info, int *npset_names));
ADVERB_MPI(int, MPI_Session_get_nth_pset,
           (MPI_Session session, MPI_Info info, int n, int *pset_len, char *pset_name));
ADVERB_MPI(int, MPI_Session_get_pset_info,
           (MPI_Session session, const char *pset_name, MPI_Info *info));
ADVERB_MPI(int, MPI_Group_from_session_pset,
           (MPI_Session session, const char *pset_name, MPI_Group *newgroup));
ADVERB_MPI(int, MPI_Session_attach_buffer, (MPI_Session session, void *buffer, int size));
ADVERB_MPI(int, MPI_Session_attach_buffer_c, (MPI_Session session, void *buffer, MPI_Count size));
ADVERB_MPI(int, MPI_Session_detach_buffer, (MPI_Session session, void *buffer_addr, int *size));
ADVERB_MPI(int, MPI_Session_detach_buffer_c,
           (MPI_Session session, void *buffer_addr, MPI_Count *size));
ADVERB_MPI(int, MPI_Session_flush_buffer, (MPI_Session session));
ADVERB_MPI(int, MPI_Session_iflush_buffer, (MPI_Session session, MPI_Request *request));
ADVERB_MPI(int, MPI_Session_create_errhandler,
           (MPI_Session_errhandler_function * function, MPI_Errhandler *errhandler));
ADVERB_MPI(int, MPI_Session_set_errhandler, (MPI_Session session, MPI_Errhandler errhandler));
ADVERB_MPI(int, MPI_Session_get_errhandler, (MPI_Session session, MPI_Errhandler *errhandler));
ADVERB_MPI(int, MPI_Session_call_errhandler, (MPI_Session session, int errorcode));

/* Partitioned messages */
ADVERB_MPI(int, MPI_Psend_init,
           (const void *buf, int partitions, MPI_Count count, MPI_Datatype datatype, int dest,
            int tag, MPI_Comm comm, MPI_Info info, MPI_Request *request));
ADVERB_MPI(int, MPI_Precv_init,
           (void *buf, int partitions, MPI_Count count, MPI_Datatype datatype, int source, int tag,
            MPI_Comm comm, MPI_Info info, MPI_Request *request));
ADVERB_MPI(int, MPI_Pready, (int partition, MPI_Request request));
ADVERB_MPI(int, MPI_Pready_range, (int low, int high, MPI_Request request));
ADVERB_MPI(int, MPI_Pready_list, (int length, const int partitions[], MPI_Request request));
ADVERB_MPI(int, MPI_Parrived, (MPI_Request request, int partition, int *flag));

/* The statuses of the mpi_f08 module */
ADVERB_MPI(int, MPI_Status_c2f08, (const MPI_Status *c_status, MPI_F08_status *f08_status));
ADVERB_MPI(int, MPI_Status_f082c, (const MPI_F08_status *f08_status, MPI_Status *c_status));
ADVERB_MPI(int, MPI_Status_f2f08, (const MPI_Fint *f_status, MPI_F08_status *f08_status));
ADVERB_MPI(int, MPI_Status_f082f, (const MPI_F08_status *f08_status, MPI_Fint *f_status));

/* MPICH's GPU streams, which prebuilt copies of PETSc refer to */
ADVERB_MPI(int, MPIX_Isend_enqueue,
           (const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm,
            MPI_Request *request));
ADVERB_MPI(int, MPIX_Irecv_enqueue,
           (void *buf, int count, MPI_Datatype datatype, int source, int tag, MPI_Comm comm,
            MPI_Request *request));
ADVERB_MPI(int, MPIX_Waitall_enqueue, (int count, MPI_Request requests[], MPI_Status *statuses));
