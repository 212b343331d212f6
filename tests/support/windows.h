/* What the MPI window tests share: a window of each flavour behind one interface. */
#pragma once

#include "mpi_world.h"

#include <stdlib.h>
#include <string.h>

enum flavour { CREATED, CREATED_MAPPED, ALLOCATED, SHARED, DYNAMIC, DYNAMIC_MAPPED, FLAVOURS };

struct exposed {
    enum flavour flavour;
    MPI_Win win;
    MPI_Comm comm; /* The ranks on this host for a shared window, and otherwise all. */
    int rank, size;
    char *memory;     /* This rank's part, which starts as zeros. */
    MPI_Aint *starts; /* The displacement of each rank's part; the unit is a byte. */
};

static inline struct exposed expose_with(enum flavour flavour, size_t size, MPI_Info info)
{
    const MPI_Aint bytes = (MPI_Aint)size;
    struct exposed made = {.flavour = flavour};
    MPI_Aint start = 0;

    if (flavour == SHARED)
        CHECK_MPI(MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, info, &made.comm));
    else
        CHECK_MPI(MPI_Comm_dup(MPI_COMM_WORLD, &made.comm));
    made.rank = rank_in(made.comm);
    made.size = size_of(made.comm);

    if (flavour == CREATED || flavour == DYNAMIC)
        made.memory = malloc(size);
    else if (flavour == CREATED_MAPPED || flavour == DYNAMIC_MAPPED)
        CHECK_MPI(MPI_Alloc_mem(bytes, MPI_INFO_NULL, &made.memory));

    if (flavour == ALLOCATED) {
        CHECK_MPI(MPI_Win_allocate(bytes, 1, info, made.comm, &made.memory, &made.win));
    } else if (flavour == SHARED) {
        CHECK_MPI(MPI_Win_allocate_shared(bytes, 1, info, made.comm, &made.memory, &made.win));
    } else if (flavour < ALLOCATED) {
        CHECK_MPI(MPI_Win_create(made.memory, bytes, 1, info, made.comm, &made.win));
    } else {
        CHECK_MPI(MPI_Win_create_dynamic(info, made.comm, &made.win));
        CHECK_MPI(MPI_Win_attach(made.win, made.memory, bytes));
        CHECK_MPI(MPI_Get_address(made.memory, &start));
    }
    made.starts = calloc((size_t)made.size, sizeof start);
    CHECK(made.memory && made.starts);
    memset(made.memory, 0, size);
    CHECK_MPI(MPI_Allgather(&start, 1, MPI_AINT, made.starts, 1, MPI_AINT, made.comm));
    return made;
}

static inline struct exposed expose(enum flavour flavour, size_t bytes)
{
    return expose_with(flavour, bytes, MPI_INFO_NULL);
}

static inline void withdraw(struct exposed *exposed)
{
    CHECK_MPI(MPI_Win_free(&exposed->win));
    CHECK_EQUAL(exposed->win, MPI_WIN_NULL);
    if (exposed->flavour == CREATED || exposed->flavour == DYNAMIC)
        free(exposed->memory);
    else if (exposed->flavour == CREATED_MAPPED || exposed->flavour == DYNAMIC_MAPPED)
        CHECK_MPI(MPI_Free_mem(exposed->memory));
    free(exposed->starts);
    CHECK_MPI(MPI_Comm_free(&exposed->comm));
}
