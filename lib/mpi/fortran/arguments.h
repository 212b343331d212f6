/*
 * How Fortran's arguments become C's. Everything comes by reference, and the lengths of strings
 * follow the last argument. Handles, statuses and LOGICALs look the same in both languages.
 */
#pragma once

#include "mpi.h"

#include <stddef.h>

#pragma GCC visibility push(default)

/* mpif.h's common blocks, which are part of MPICH's binary interface. Only addresses matter. */
extern struct common_1 {
    MPI_Fint bottom, in_place;
    MPI_Status status_ignore;
} mpipriv1_;
extern struct common_2 {
    MPI_Status statuses_ignore;
    MPI_Fint errcodes_ignore;
} mpipriv2_;
extern char mpiprivc_[2];
extern MPI_Fint mpifcmb5_; /* MPI_UNWEIGHTED */
extern MPI_Fint mpifcmb9_; /* MPI_WEIGHTS_EMPTY */
extern MPI_Fint mpifcmba_; /* MPI_BUFFER_AUTOMATIC */

#pragma GCC visibility pop

/* Begins the definition of pmpi_name_. A profiling tool may replace the weak mpi_name_. The names
 * with two underscores are for -fsecond-underscore. */
#define FORTRAN(type, name, ...)                                             \
    __attribute__((visibility("default"))) type pmpi_##name##_(__VA_ARGS__); \
    FORTRAN_ALIAS(mpi_##name##_, name);                                      \
    FORTRAN_ALIAS(mpi_##name##__, name);                                     \
    FORTRAN_ALIAS(pmpi_##name##__, name);                                    \
    type pmpi_##name##_(__VA_ARGS__)

#define FORTRAN_ALIAS(symbol, name)          \
    extern __typeof__(pmpi_##name##_) symbol \
        __attribute__((weak, alias("pmpi_" #name "_"), visibility("default")))

static inline void *c_buffer(void *buffer)
{
    if (buffer == &mpipriv1_.bottom)
        return MPI_BOTTOM;
    if (buffer == &mpipriv1_.in_place)
        return MPI_IN_PLACE;
    return buffer == &mpifcmba_ ? MPI_BUFFER_AUTOMATIC : buffer;
}

static inline MPI_Status *c_status(MPI_Status *status)
{
    return status == &mpipriv1_.status_ignore || status == &mpipriv2_.statuses_ignore
               ? MPI_STATUS_IGNORE
               : status;
}

static inline int *c_weights(int *weights)
{
    if (weights == &mpifcmb5_)
        return MPI_UNWEIGHTED;
    return weights == &mpifcmb9_ ? MPI_WEIGHTS_EMPTY : weights;
}

/* A CHARACTER argument: padded with blanks, and not terminated. */
struct text {
    char *characters;
    size_t length;
};

/* Longer than any string that MPI takes or gives, so C still refuses one that was cut to fit. */
typedef char c_text[MPI_MAX_LIBRARY_VERSION_STRING];

/* Copies without the trailing blanks, and gives `to`. */
char *text_to_c(c_text to, struct text from);

/* The same without the leading blanks too, as for the keys and values of an info object. */
char *word_to_c(c_text to, struct text from);

void text_from_c(struct text to, const char *from);

/* After a call that gave `error`: makes positions in an array of requests count from 1. */
void count_from_one(int *indices, int count, int error);
