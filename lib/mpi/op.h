/* From an operation's handle to a reduction. Each call returns an MPI error class. Any thread. */
#pragma once

#include "datatype.h"
#include "reduce.h"

/* For a collective: a predefined operation that is defined on the datatype, or a user's. Neither
 * handle needs to outlive the call, if reduction->layout is retained. */
int op_open(struct reduction *reduction, MPI_Op op, MPI_Datatype type);

/* For an accumulate: no user's operation, but MPI_REPLACE and MPI_NO_OP too. */
int op_open_accumulate(struct reduction *reduction, MPI_Op op, MPI_Datatype type);

/* Frees the operations that the program has left. */
void ops_finalize(void);
