/* How an operation in progress becomes an MPI_Request. */
#pragma once

#include "comm.h"

/*
 * Wraps an operation, running or done; null stands for one that has finished well. Call it outside
 * the engine, having checked the user's pointer before the operation started.
 *
 * The request owns the operation, and calls its ops inside the engine: `destroy` once it is done
 * and the user has completed or freed it, and `start` for MPI_Start. An operation that has `start`
 * is persistent, and begins inactive. Its status is not read; a failed result is raised on comm,
 * which may be null. Leave on_done and owner unset: MPI_Request_free uses them.
 */
MPI_Request request_publish(struct comm *comm, adv_request *operation);

/* MPI_Wait, for the blocking form of a call. It raises its errors itself. */
int request_await(const char *call, MPI_Request *request, MPI_Status *status);

void pendings_open(void);

/* Destroys the operations that are done. The others may go on until the engine closes. */
void pendings_finalize(const char *call);
void pendings_close(void);
