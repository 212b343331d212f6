/* Takes a run through its steps. Each transfer that finishes moves it on. */
#include "fold.h"
#include "run.h"
#include "signature.h"
#include "traits.h"

#include <stdlib.h>

static struct position position_at(const struct run *run, const struct span *span)
{
    if (span->block == WHOLE_STREAM)
        return (struct position){&run->streams[span->stream], span->offset};
    const size_t first = span->stream == STREAM_INPUT ? 0 : run->input_blocks;

    return (struct position){&run->blocks[first + (size_t)span->block], span->offset};
}

/* A message's data starts at an element, so other pieces of a layout pass through a buffer. */
static struct cursor leg_data(struct leg *leg, struct position at)
{
    const adv_layout *layout = at.stream->layout;
    const size_t bytes = leg->step->bytes;

    leg->bounce = NULL;
    if (likely(!layout || !bytes))
        return cursor_of_bytes(position_address(at), bytes);
    if (at.offset % layout->size == 0) {
        const ptrdiff_t skipped = (ptrdiff_t)(at.offset / layout->size) * layout->extent;

        return (struct cursor){address_at(at.stream->base, skipped), bytes, layout};
    }
    leg->bounce = must_alloc(bytes);
    if (leg->step->kind == STEP_SEND)
        layout_pack(at.stream, at.offset, leg->bounce, bytes);
    return cursor_of_bytes(leg->bounce, bytes);
}

static void check_arrival(const struct run *run, const struct leg *leg)
{
    const struct message *message = &leg->message;

    if (unlikely(message->signature != run->signature))
        report_mismatch(run->group, run->number, run->signature, run_peer(run, leg->step),
                        message->signature);
    if (unlikely(message->full_bytes != leg->step->bytes))
        report_wrong_length(run->group, run->number, run->signature, run_peer(run, leg->step),
                            message->full_bytes, leg->step->bytes);
}

static void advance(struct run *run);

static void leg_done(adv_request *request)
{
    struct leg *leg = container_of(request, struct leg, message.request);
    struct run *run = request->owner;
    const struct step *step = leg->step;

    if (step->kind == STEP_RECEIVE)
        check_arrival(run, leg);
    if (unlikely(leg->bounce)) {
        if (step->kind == STEP_RECEIVE) {
            const struct position to = position_at(run, &step->to);

            layout_unpack(to.stream, to.offset, leg->bounce, step->bytes);
        }
        free(leg->bounce);
    }
    if (--run->pending == 0)
        advance(run);
}

static void start_leg(struct run *run, const struct step *step)
{
    const adv_group *group = run->group;
    const bool sends = step->kind == STEP_SEND;
    const int peer = run_peer(run, step), job_rank = group_job_rank(group, peer);
    const struct envelope envelope = {group->scope + SCOPE_COLLECTIVE, run->tag,
                                      sends ? group->rank : peer};
    const struct position at = position_at(run, sends ? &step->from : &step->to);
    struct leg *leg = &run->legs[run->legs_used++];

    leg->step = step;
    const struct cursor data = leg_data(leg, at);

    message_init(&leg->message, group->engine);
    leg->message.request.on_done = leg_done;
    leg->message.request.owner = run;
    leg->message.signature = sends ? run->signature : 0;
    run->pending++;
    if (sends)
        message_start_send(&leg->message, job_rank, envelope, &data, SEND_BY_WRITE);
    else
        message_start_recv(&leg->message, job_rank, envelope, &data);
}

static void take_step(struct run *run, const struct step *step)
{
    if (step->kind == STEP_SEND || step->kind == STEP_RECEIVE) {
        start_leg(run, step);
        return;
    }
    const struct position to = position_at(run, &step->to), from = position_at(run, &step->from);

    if (step->kind == STEP_COPY) {
        cursor_copy(to.stream, to.offset, from.stream, from.offset, step->bytes);
    } else {
        const struct position operands[] = {from, position_at(run, &step->right)};

        fold(&run->reduction, to, operands, 2, step->bytes);
    }
}

static bool resume(struct task *task)
{
    struct run *run = container_of(task, struct run, resumption);

    if (run->group->engine->is_borrowed)
        return false;
    engine_remove_task(task);
    advance(run);
    return true;
}

/* Nothing is pending on entry. */
static void advance(struct run *run)
{
    const struct schedule *schedule = &run->schedule;

    /* A user's operation, and the rounding mode, belong to the application's threads. */
    if (unlikely(run->group->engine->is_borrowed) && kind_has(run->arguments.kind, HAS_OP)) {
        run->resumption.advance = resume;
        engine_add_task(run->group->engine, &run->resumption);
        return;
    }
    while (run->next_step < schedule->count) {
        /* Counting this call as pending keeps a transfer that finishes at once from entering it. */
        run->pending = 1;
        run->legs_used = 0;
        do
            take_step(run, &schedule->steps[run->next_step++]);
        while (run->next_step < schedule->count && !schedule->steps[run->next_step].wait);
        if (--run->pending)
            return;
    }
    request_complete(&run->request);
}

void run_start(struct run *run)
{
    run->request.done = false;
    run->next_step = 0;
    advance(run);
}

void run_describe(const void *subject, char *text, size_t capacity)
{
    const struct run *run = subject;
    const struct run *survey = run->group->state->surveyor;
    const struct run *moving = survey && !run->legs_used ? survey : run;
    int rank = 0;

    for (size_t i = moving->legs_used; i-- > 0;) {
        if (!moving->legs[i].message.request.done)
            rank = run_peer(moving, moving->legs[i].step);
    }
    describe_collective_wait(run->group, run->number, run->signature, rank, text, capacity);
}
