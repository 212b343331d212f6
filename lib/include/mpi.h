/* Adverb's MPI: the C interface of MPI 4.1, with the binary interface of MPICH. */
#ifndef ADVERB_MPI_H
#define ADVERB_MPI_H

#include <stdint.h>

#define MPI_VERSION 4
#define MPI_SUBVERSION 1

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

typedef long MPI_Aint;
typedef long long MPI_Count;
typedef long long MPI_Offset;
typedef int MPI_Fint;

#define MPI_AINT_FMT_DEC_SPEC "%ld"
#define MPI_AINT_FMT_HEX_SPEC "%lx"

typedef int MPI_Comm;
typedef int MPI_Datatype;
typedef int MPI_Errhandler;
typedef int MPI_Group;
typedef int MPI_Info;
typedef int MPI_Message;
typedef int MPI_Op;
typedef int MPI_Request;
typedef int MPI_Session;
typedef int MPI_Win;

/* C++ puts a structure's tag into the names of functions that take it, so the tags that programs
 * are likely to pass around are part of the binary interface too. */
typedef struct ADIOI_FileD *MPI_File;

typedef struct MPI_Status {
    int count_lo, count_hi_and_cancelled; /* Private. */
    int MPI_SOURCE;
    int MPI_TAG;
    int MPI_ERROR;
} MPI_Status;

typedef struct MPI_F08_status {
    MPI_Fint count_lo, count_hi_and_cancelled; /* Private. */
    MPI_Fint MPI_SOURCE;
    MPI_Fint MPI_TAG;
    MPI_Fint MPI_ERROR;
} MPI_F08_status;

/* Reductions */
typedef void MPI_User_function(void *invec, void *inoutvec, int *len, MPI_Datatype *datatype);
typedef void MPI_User_function_c(void *invec, void *inoutvec, MPI_Count *len,
                                 MPI_Datatype *datatype);

/* Attributes. All handles are ints, so the three kinds of object share their function types. */
typedef int MPI_Copy_function(int handle, int keyval, void *extra_state, void *attribute_val_in,
                              void *attribute_val_out, int *flag);
typedef int MPI_Delete_function(int handle, int keyval, void *attribute_val, void *extra_state);
typedef MPI_Copy_function MPI_Comm_copy_attr_function;
typedef MPI_Copy_function MPI_Type_copy_attr_function;
typedef MPI_Copy_function MPI_Win_copy_attr_function;
typedef MPI_Delete_function MPI_Comm_delete_attr_function;
typedef MPI_Delete_function MPI_Type_delete_attr_function;
typedef MPI_Delete_function MPI_Win_delete_attr_function;

/* What MPI_COMM_DUP_FN and its kin stand for. */
MPI_Copy_function MPIR_Dup_fn;

/* Error handlers, with their older names */
typedef void MPI_Comm_errhandler_function(MPI_Comm *comm, int *errorcode, ...);
typedef void MPI_Win_errhandler_function(MPI_Win *win, int *errorcode, ...);
typedef void MPI_File_errhandler_function(MPI_File *file, int *errorcode, ...);
typedef void MPI_Session_errhandler_function(MPI_Session *session, int *errorcode, ...);
typedef MPI_Comm_errhandler_function MPI_Handler_function;
typedef MPI_Comm_errhandler_function MPI_Comm_errhandler_fn;
typedef MPI_Win_errhandler_function MPI_Win_errhandler_fn;
typedef MPI_File_errhandler_function MPI_File_errhandler_fn;

/* Generalised requests */
typedef int MPI_Grequest_query_function(void *extra_state, MPI_Status *status);
typedef int MPI_Grequest_free_function(void *extra_state);
typedef int MPI_Grequest_cancel_function(void *extra_state, int complete);

/* File representations */
typedef int MPI_Datarep_extent_function(MPI_Datatype datatype, MPI_Aint *extent, void *extra_state);
typedef int MPI_Datarep_conversion_function(void *userbuf, MPI_Datatype datatype, int count,
                                            void *filebuf, MPI_Offset position, void *extra_state);
typedef int MPI_Datarep_conversion_function_c(void *userbuf, MPI_Datatype datatype, MPI_Count count,
                                              void *filebuf, MPI_Offset position,
                                              void *extra_state);

/* The tool interface */
typedef struct adverb_enum *MPI_T_enum;
typedef struct adverb_cvar *MPI_T_cvar_handle;
typedef struct adverb_pvar *MPI_T_pvar_handle;
typedef struct adverb_pvar_session *MPI_T_pvar_session;
typedef struct adverb_event_registration *MPI_T_event_registration;
typedef struct adverb_event_instance *MPI_T_event_instance;

typedef enum MPI_T_cb_safety {
    MPI_T_CB_REQUIRE_NONE,
    MPI_T_CB_REQUIRE_MPI_RESTRICTED,
    MPI_T_CB_REQUIRE_THREAD_SAFE,
    MPI_T_CB_REQUIRE_ASYNC_SIGNAL_SAFE
} MPI_T_cb_safety;

typedef enum MPI_T_source_order { MPI_T_SOURCE_ORDERED, MPI_T_SOURCE_UNORDERED } MPI_T_source_order;

typedef void MPI_T_event_cb_function(MPI_T_event_instance instance,
                                     MPI_T_event_registration registration, MPI_T_cb_safety safety,
                                     void *user_data);
typedef void MPI_T_event_free_cb_function(MPI_T_event_registration registration,
                                          MPI_T_cb_safety safety, void *user_data);
typedef void MPI_T_event_dropped_cb_function(MPI_Count count, MPI_T_event_registration registration,
                                             int source_index, MPI_T_cb_safety safety,
                                             void *user_data);

/* The constants that the binary interface keeps in variables */
extern int *const MPI_UNWEIGHTED;
extern int *const MPI_WEIGHTS_EMPTY;
extern MPI_Fint *MPI_F_STATUS_IGNORE;
extern MPI_Fint *MPI_F_STATUSES_IGNORE;
extern MPI_F08_status *MPI_F08_STATUS_IGNORE;
extern MPI_F08_status *MPI_F08_STATUSES_IGNORE;
extern struct adverb_pvar *const MPI_T_PVAR_ALL_HANDLES;

/* Declares a call under both of its names: MPI_x, and PMPI_x for profiling tools. */
#define ADVERB_MPI(type, name, parameters) \
    type name parameters;                  \
    type P##name parameters

#include "mpi/mpi_collectives.h"
#include "mpi/mpi_communicators.h"
#include "mpi/mpi_constants.h"
#include "mpi/mpi_datatypes.h"
#include "mpi/mpi_environment.h"
#include "mpi/mpi_messages.h"
#include "mpi/mpi_tools.h"
#include "mpi/mpi_unsupported.h"
#include "mpi/mpi_windows.h"

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
