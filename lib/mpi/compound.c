#include "compound.h"

static void part_done(adv_request *part)
{
    struct compound *compound = part->owner;

    if (part == &compound->first.request) {
        compound->request.status = part->status;
        compound->request.result = part->result;
    }
    compound_let_go(compound);
}

static void init_part(struct compound *compound, struct message *part)
{
    message_init(part, process_engine());
    part->request.on_done = part_done;
    part->request.owner = compound;
}

void compound_init(struct compound *compound, const struct request_ops *ops)
{
    compound->request = (adv_request){
        .ops = ops, .engine = process_engine(), .status = status_from_nobody(), .done = true};
    compound->running = 0;
    init_part(compound, &compound->first);
    init_part(compound, &compound->second);
}

void compound_hold(struct compound *compound)
{
    compound->request.done = false;
    compound->running++;
}

void compound_let_go(struct compound *compound)
{
    if (--compound->running == 0)
        request_complete(&compound->request);
}

void compound_start(struct compound *compound, struct message *part, enum mode mode,
                    const struct posting *posting)
{
    if (posting->job_rank == MPI_PROC_NULL)
        return;
    compound_hold(compound);
    if (mode == MODE_RECEIVE)
        message_start_recv(part, posting->job_rank, posting->envelope, &posting->data);
    else
        message_start_send(part, posting->job_rank, posting->envelope, &posting->data,
                           flags_of(mode));
}

void compound_describe(const void *subject, char *text, size_t capacity)
{
    const struct compound *compound = subject;
    const adv_request *part =
        compound->first.request.done ? &compound->second.request : &compound->first.request;

    part->ops->describe(part, text, capacity);
}

void compound_cancel(adv_request *request)
{
    adv_request *first = &container_of(request, struct compound, request)->first.request;

    if (!first->done)
        first->ops->cancel(first);
}
