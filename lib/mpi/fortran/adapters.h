/*
 * The calls whose Fortran form differs from C's by more than the way each argument is passed.
 * bindings.awk reads this file: fortran_X takes the place of MPI_X.
 */
#pragma once

#include "arguments.h"

/* An EXTERNAL argument. */
typedef void any_function(void);

int fortran_Init(void);
int fortran_Init_thread(int required, int *provided);
void fortran_Pcontrol(int level);
void fortran_F_sync_reg(void *buf);

int fortran_Buffer_detach(void *buffer_addr, int *size);
int fortran_Comm_detach_buffer(MPI_Comm comm, void *buffer_addr, int *size);
int fortran_Grequest_start(any_function *query_fn, any_function *free_fn, any_function *cancel_fn,
                           MPI_Aint *extra_state, MPI_Request *request);

int fortran_Info_create_env(MPI_Info *info);
int fortran_Info_get(MPI_Info info, const char *key, int valuelen, struct text value, int *flag);
int fortran_Info_get_string(MPI_Info info, const char *key, int *buflen, struct text value,
                            int *flag);

/* Removed from the standard; their addresses are default INTEGERs. */
int fortran_Address(void *location, int *address);
int fortran_Type_hvector(int count, int blocklength, int stride, MPI_Datatype oldtype,
                         MPI_Datatype *newtype);
int fortran_Type_hindexed(int count, const int blocklengths[], const int displacements[],
                          MPI_Datatype oldtype, MPI_Datatype *newtype);
int fortran_Type_struct(int count, const int blocklengths[], const int displacements[],
                        const MPI_Datatype types[], MPI_Datatype *newtype);
int fortran_Type_extent(MPI_Datatype datatype, int *extent);
int fortran_Type_lb(MPI_Datatype datatype, int *displacement);
int fortran_Type_ub(MPI_Datatype datatype, int *displacement);

/* Attributes hold integers, and their functions are subroutines. */
int fortran_Keyval_create(any_function *copy_fn, any_function *delete_fn, int *keyval,
                          int extra_state);
int fortran_Attr_put(MPI_Comm comm, int keyval, int attribute_val);
int fortran_Attr_get(MPI_Comm comm, int keyval, int *attribute_val, int *flag);
int fortran_Comm_create_keyval(any_function *copy_fn, any_function *delete_fn, int *keyval,
                               MPI_Aint extra_state);
int fortran_Comm_set_attr(MPI_Comm comm, int keyval, MPI_Aint attribute_val);
int fortran_Comm_get_attr(MPI_Comm comm, int keyval, MPI_Aint *attribute_val, int *flag);
int fortran_Type_create_keyval(any_function *copy_fn, any_function *delete_fn, int *keyval,
                               MPI_Aint extra_state);
int fortran_Type_set_attr(MPI_Datatype datatype, int keyval, MPI_Aint attribute_val);
int fortran_Type_get_attr(MPI_Datatype datatype, int keyval, MPI_Aint *attribute_val, int *flag);
int fortran_Win_create_keyval(any_function *copy_fn, any_function *delete_fn, int *keyval,
                              MPI_Aint extra_state);
int fortran_Win_set_attr(MPI_Win win, int keyval, MPI_Aint attribute_val);
int fortran_Win_get_attr(MPI_Win win, int keyval, MPI_Aint *attribute_val, int *flag);
