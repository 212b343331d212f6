/* Persistent sends and receives. */
#include "compound.h"
#include "send_buffer.h"

#include <stdlib.h>

struct plan {
    struct compound compound;
    struct posting posting;
    enum mode mode;
};

static struct plan *plan_of(adv_request *request)
{
    return container_of(request, struct plan, compound.request);
}

static adv_result start(adv_request *request)
{
    struct plan *plan = plan_of(request);

    request->status.cancelled = false;
    if (plan->mode == MODE_STANDARD && posting_try_send(&plan->posting))
        return ADV_OK;
    if (plan->mode == MODE_BUFFERED && plan->posting.job_rank != MPI_PROC_NULL)
        return send_buffered(&plan->posting) ? ADV_ERR_MEMORY : ADV_OK;
    compound_start(&plan->compound, &plan->compound.first, plan->mode, &plan->posting);
    return ADV_OK;
}

static void destroy(adv_request *request)
{
    layout_release(plan_of(request)->posting.data.layout);
    free(plan_of(request));
}

static const struct request_ops plan_ops = {
    .describe = compound_describe, .destroy = destroy, .cancel = compound_cancel, .start = start};

static int plan(const char *call, enum mode mode, ISEND_PARAMETERS(MPI_Count))
{
    struct posting posting;
    const int error =
        UNTIL_ERROR(posting_open(&posting, mode, buf, count, datatype, dest, tag, comm),
                    check_pointer(request, "request"));

    if (error)
        return comm_raise(comm, call, error);
    struct plan *plan = must_alloc(sizeof *plan);
    plan->posting = posting;
    plan->mode = mode;
    layout_retain(posting.data.layout);
    engine_enter(process_engine(), call);
    compound_init(&plan->compound, &plan_ops);
    *request = pending_for(PENDING_COMPOUND, posting.comm, &plan->compound.request)->handle;
    engine_leave(process_engine());
    return MPI_SUCCESS;
}

#define ARGUMENTS(rank) buf, count, datatype, rank, tag, comm, request

ENTRY_WITH_COUNT(MPI_Send_init, ISEND_PARAMETERS, plan(CALL, MODE_STANDARD, ARGUMENTS(dest)))
ENTRY_WITH_COUNT(MPI_Rsend_init, ISEND_PARAMETERS, plan(CALL, MODE_STANDARD, ARGUMENTS(dest)))
ENTRY_WITH_COUNT(MPI_Ssend_init, ISEND_PARAMETERS, plan(CALL, MODE_SYNCHRONOUS, ARGUMENTS(dest)))
ENTRY_WITH_COUNT(MPI_Bsend_init, ISEND_PARAMETERS, plan(CALL, MODE_BUFFERED, ARGUMENTS(dest)))
ENTRY_WITH_COUNT(MPI_Recv_init, IRECV_PARAMETERS, plan(CALL, MODE_RECEIVE, ARGUMENTS(source)))
