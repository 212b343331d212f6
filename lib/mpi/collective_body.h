/* The bodies that all forms of MPI's collectives share. Each returns the call's error code. */
#pragma once

#include "collective.h"
#include "entry.h"
#include "numbers.h"

enum form_kind { FORM_BLOCKING, FORM_NONBLOCKING, FORM_PERSISTENT };

/* The arguments that end every collective's list. */
struct form {
    const char *call;
    enum form_kind kind;
    MPI_Comm comm;
    MPI_Info info;
    MPI_Request *request;
};

/* An array of counts or displacements, whose length the communicator gives. */
#define NUMBERS(array) ((struct numbers)MANY(array, 0))

/* One buffer, or equal blocks one after the other. */
struct plain_buffer {
    const void *base;
    MPI_Count count; /* Of one block. */
    MPI_Datatype type;
};

/* The same, or blocks with counts, displacements and perhaps types of their own. */
struct any_buffer {
    struct plain_buffer plain;
    struct numbers counts, displacements; /* Without a name if the call has none. */
    bool has_types;                       /* Then displacements are in bytes. */
    const MPI_Datatype *types;
};

int barrier_body(const struct form *form);

/* The kinds that have one count for each direction. root and op are ignored where there is none. */
int plain_body(enum collective_kind kind, const struct plain_buffer *send,
               const struct plain_buffer *receive, MPI_Op op, int root, const struct form *form);

/* The kinds that have arrays of counts. */
int varying_body(enum collective_kind kind, const struct any_buffer *send,
                 const struct any_buffer *receive, int root, const struct form *form);

int reduce_scatter_body(const void *send, void *receive, struct numbers counts, MPI_Datatype type,
                        MPI_Op op, const struct form *form);

/* With same_to_all, every neighbour is sent the first block. */
int neighbor_body(const struct any_buffer *send, bool same_to_all, const struct any_buffer *receive,
                  const struct form *form);
