/* The calls that exist only so that programs load. Their header is read a second time, with each
 * declaration turned into a definition. */
#include "errhandler.h"

#include <string.h>

static bool mentions(const char *call, const char *word)
{
    return strcasestr(call, word) != NULL;
}

/* The standard has file errors return by default, but a program that does not check them would then
 * lose its output in silence. So they are as fatal as others, unless it has chosen otherwise. */
static ADV_COLD int unsupported(MPI_Comm comm, const char *call)
{
    const char *what = "spawning or connecting processes; start all ranks together, with "
                       "'adverb-run -n 2 a : -n 4 b' for several programs";

    if (mentions(call, "file") || mentions(call, "datarep"))
        return file_raise(comm, call,
                          refuse(MPI_ERR_UNSUPPORTED_OPERATION,
                                 "Adverb does not support MPI file I/O; use the "
                                 "program's POSIX or serial I/O option"));
    if (mentions(call, "session"))
        what = "sessions; use MPI_Init and MPI_COMM_WORLD";
    else if (mentions(call, "08"))
        what = "the mpi_f08 module; use the mpi module or mpif.h";
    else if (mentions(call, "enqueue"))
        what = "GPU streams";
    else if (mentions(call, "MPI_P") && !mentions(call, "name"))
        what = "partitioned messages; use MPI_Send_init and MPI_Recv_init";
    return comm_raise(comm, call,
                      refuse(MPI_ERR_UNSUPPORTED_OPERATION, "Adverb does not support %s", what));
}

/* Where a call has a parameter of this name, that hides this one and its handler is used. */
static const MPI_Comm comm = MPI_COMM_NULL;

#pragma GCC diagnostic ignored "-Wshadow"
#pragma GCC diagnostic ignored "-Wunused-parameter"

#define LIST(...) __VA_ARGS__
#undef ADVERB_MPI
#define ADVERB_MPI(type, name, parameters) \
    ENTRY_OF(type, name, LIST parameters)  \
    {                                      \
        return unsupported(comm, CALL);    \
    }                                      \
    _Static_assert(true, "takes the semicolon")

#include "mpi/mpi_unsupported.h"
