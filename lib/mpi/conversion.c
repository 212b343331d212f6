/* Handles and statuses between C and Fortran, which represent them alike, and a status's fields. */
#include "status.h"

#include <string.h>

/* The Fortran library points these at its own variables. */
MPI_Fint *MPI_F_STATUS_IGNORE, *MPI_F_STATUSES_IGNORE;
MPI_F08_status *MPI_F08_STATUS_IGNORE, *MPI_F08_STATUSES_IGNORE;

#define CONVERSIONS(type, to_fortran, to_c)     \
    ENTRY_OF(MPI_Fint, to_fortran, type handle) \
    {                                           \
        return (MPI_Fint)(intptr_t)handle;      \
    }                                           \
    ENTRY_OF(type, to_c, MPI_Fint handle)       \
    {                                           \
        return (type)(intptr_t)handle;          \
    }

CONVERSIONS(MPI_Comm, MPI_Comm_c2f, MPI_Comm_f2c)
CONVERSIONS(MPI_Datatype, MPI_Type_c2f, MPI_Type_f2c)
CONVERSIONS(MPI_Errhandler, MPI_Errhandler_c2f, MPI_Errhandler_f2c)
CONVERSIONS(MPI_File, MPI_File_c2f, MPI_File_f2c)
CONVERSIONS(MPI_Group, MPI_Group_c2f, MPI_Group_f2c)
CONVERSIONS(MPI_Info, MPI_Info_c2f, MPI_Info_f2c)
CONVERSIONS(MPI_Message, MPI_Message_c2f, MPI_Message_f2c)
CONVERSIONS(MPI_Op, MPI_Op_c2f, MPI_Op_f2c)
CONVERSIONS(MPI_Request, MPI_Request_c2f, MPI_Request_f2c)
CONVERSIONS(MPI_Session, MPI_Session_c2f, MPI_Session_f2c)
CONVERSIONS(MPI_Win, MPI_Win_c2f, MPI_Win_f2c)

static int check_both(const MPI_Status *c_status, const MPI_Fint *f_status)
{
    if (f_status && (f_status == MPI_F_STATUS_IGNORE || f_status == MPI_F_STATUSES_IGNORE))
        return check_status(MPI_STATUS_IGNORE);
    return UNTIL_ERROR(check_status(c_status), check_pointer(f_status, "f_status"));
}

ENTRY(MPI_Status_c2f, const MPI_Status *c_status, MPI_Fint *f_status)
{
    const int error = check_both(c_status, f_status);

    if (!error)
        memmove(f_status, c_status, sizeof *c_status);
    return self_return(CALL, error);
}

ENTRY(MPI_Status_f2c, const MPI_Fint *f_status, MPI_Status *c_status)
{
    const int error = check_both(c_status, f_status);

    if (!error)
        memmove(c_status, f_status, sizeof *c_status);
    return self_return(CALL, error);
}

ENTRY(MPI_Test_cancelled, const MPI_Status *status, int *flag)
{
    return self_return(
        CALL, UNTIL_ERROR(check_status(status), answer(flag, "flag", status_cancelled(status))));
}

ENTRY(MPI_Status_set_cancelled, MPI_Status *status, int flag)
{
    const int error = check_status(status);

    if (!error)
        status_set_private(status, status_bytes(status), flag);
    return self_return(CALL, error);
}

ENTRY(MPI_Status_get_source, const MPI_Status *status, int *source)
{
    return self_return(
        CALL, UNTIL_ERROR(check_status(status), answer(source, "source", status->MPI_SOURCE)));
}

ENTRY(MPI_Status_set_source, MPI_Status *status, int source)
{
    return self_return(
        CALL, UNTIL_ERROR(check_status(status), answer(&status->MPI_SOURCE, "status", source)));
}

ENTRY(MPI_Status_get_tag, const MPI_Status *status, int *tag)
{
    return self_return(CALL,
                       UNTIL_ERROR(check_status(status), answer(tag, "tag", status->MPI_TAG)));
}

ENTRY(MPI_Status_set_tag, MPI_Status *status, int tag)
{
    return self_return(CALL,
                       UNTIL_ERROR(check_status(status), answer(&status->MPI_TAG, "status", tag)));
}

ENTRY(MPI_Status_get_error, const MPI_Status *status, int *error)
{
    return self_return(
        CALL, UNTIL_ERROR(check_status(status), answer(error, "error", status->MPI_ERROR)));
}

ENTRY(MPI_Status_set_error, MPI_Status *status, int error)
{
    return self_return(
        CALL, UNTIL_ERROR(check_status(status), answer(&status->MPI_ERROR, "status", error)));
}
