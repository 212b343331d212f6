/* Error handlers and error codes. Any thread, inside the engine or outside, at any time. */
#pragma once

#include "object.h"

/* MPI_ERR_ERRHANDLER or MPI_ERR_ARG unless it is valid for communicators. */
int errhandler_check_for_comm(MPI_Errhandler handle);

/* An object's hold on its handler. Predefined handlers and 0 need none, and are ignored. */
void errhandler_retain(MPI_Errhandler handle);
void errhandler_release(MPI_Errhandler handle);

/* Raises on the handler of MPI_FILE_NULL if the program has set one, and otherwise on comm. */
ADV_COLD int file_raise(MPI_Comm comm, const char *call, int error);

/* Keeps the call and error_text(), for MPI_Error_string to add to this thread's latest error. */
void error_code_remember(const char *call, int code);

/* What a code means in general; empty if it has no text. */
void error_code_describe(int code, char text[MPI_MAX_ERROR_STRING]);

/* The value of the attribute MPI_LASTUSEDCODE. */
extern ADV_HIDDEN int last_used_code;
