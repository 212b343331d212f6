/*
 * Runs every rank's schedule on symbolic memory, with synchronous sends. Matching is in order and
 * no step may touch a range that a transfer still uses, so one run stands for every interleaving.
 * It also keeps a clock, under the model of cost.h.
 */
#pragma once

#include "schedule.h"
#include "symbolic_memory.h"

enum { STREAMS = STREAM_SCRATCH + 1, BLOCK_SHIFT = 44 };

struct transfer {
    const struct step *step;
    double ready_ns; /* When this side's port is free for it; once matched, both sides'. */
    bool matched;
};

struct actor {
    struct schedule schedule;
    struct memory memory[STREAMS];
    struct memory bounds[STREAMS]; /* What the caller's buffers cover. */
    bool output_is_read_only;
    int local_first, local_size, remote_first; /* The groups, as ranges of actors. */

    size_t next;
    struct transfer *open;
    size_t open_count, unmatched;
    double now_ns, port_ns[2];
};

struct job {
    struct actor *actors;
    int count;
    size_t unit;
    const struct tuning *tuning;
    const char *fault; /* The first. */
    int culprit;
};

static inline bool job_fault(struct job *job, const struct actor *actor, const char *fault)
{
    if (!job->fault) {
        job->fault = fault;
        job->culprit = (int)(actor - job->actors);
    }
    return false;
}

static inline uint64_t address_of(struct span span)
{
    return ((uint64_t)(span.block + 1) << BLOCK_SHIFT) + span.offset;
}

static inline bool spans_overlap(struct span a, size_t a_bytes, struct span b, size_t b_bytes)
{
    return a.stream == b.stream && a_bytes && b_bytes && address_of(a) < address_of(b) + b_bytes &&
           address_of(b) < address_of(a) + a_bytes;
}

static inline bool check_access(struct job *job, const struct actor *actor, struct span span,
                                size_t bytes, bool writes)
{
    if (span.stream == STREAM_SCRATCH
            ? span.offset > actor->schedule.scratch_bytes - bytes ||
                  bytes > actor->schedule.scratch_bytes
            : memory_read(&actor->bounds[span.stream], address_of(span), bytes).bytes != bytes)
        return job_fault(job, actor, "a step goes outside its buffer");
    if (writes && bytes &&
        (span.stream == STREAM_INPUT ||
         (span.stream == STREAM_OUTPUT && actor->output_is_read_only)))
        return job_fault(job, actor, "a step writes what it may only read");
    for (size_t i = 0; i < actor->open_count; i++) {
        const struct step *open = actor->open[i].step;
        if (open->kind == STEP_RECEIVE
                ? spans_overlap(span, bytes, open->to, open->bytes)
                : writes && spans_overlap(span, bytes, open->from, open->bytes))
            return job_fault(job, actor, "a step touches a transfer under way");
    }
    return true;
}

static inline void move_bytes(struct job *job, struct actor *target, struct span to,
                              const struct actor *source, struct span from, size_t bytes)
{
    for (size_t at = 0; at < bytes && !job->fault;) {
        struct run run =
            memory_read(&source->memory[from.stream], address_of(from) + at, bytes - at);
        if (!run.bytes)
            job_fault(job, source, "a step reads bytes that were never written");
        run.start = address_of(to) + at;
        memory_write(&target->memory[to.stream], run);
        at += run.bytes;
    }
}

static inline void reduce_bytes(struct job *job, struct actor *actor, const struct step *step)
{
    for (size_t at = 0; at < step->bytes && !job->fault;) {
        const struct run left = memory_read(&actor->memory[step->from.stream],
                                            address_of(step->from) + at, step->bytes - at);
        const struct run right = memory_read(&actor->memory[step->right.stream],
                                             address_of(step->right) + at, left.bytes);
        if (!right.bytes || left.value.source != right.value.source)
            job_fault(job, actor, "a reduction combines different elements");
        if (left.value.source % job->unit || right.bytes % job->unit)
            job_fault(job, actor, "a reduction cuts an element");
        memory_write(&actor->memory[step->to.stream],
                     (struct run){address_of(step->to) + at, right.bytes,
                                  value_combined(left.value, right.value)});
        at += right.bytes;
    }
}

static inline bool overlaps_badly(const struct step *step, struct span operand)
{
    const bool same = address_of(step->to) == address_of(operand);

    return spans_overlap(step->to, step->bytes, operand, step->bytes) &&
           !(same && step->kind == STEP_REDUCE);
}

static inline void do_local_step(struct job *job, struct actor *actor, const struct step *step)
{
    const bool reduces = step->kind == STEP_REDUCE;

    if (overlaps_badly(step, step->from) || (reduces && overlaps_badly(step, step->right)))
        job_fault(job, actor, "a step's operands overlap");
    check_access(job, actor, step->to, step->bytes, true);
    check_access(job, actor, step->from, step->bytes, false);
    if (reduces && check_access(job, actor, step->right, step->bytes, false))
        reduce_bytes(job, actor, step);
    if (!reduces)
        move_bytes(job, actor, step->to, actor, step->from, step->bytes);
    actor->now_ns +=
        (double)step->bytes * 1000 / (reduces ? job->tuning->reduce_mb_s : job->tuning->copy_mb_s);
}

static inline int peer_actor(const struct actor *actor, int peer)
{
    return peer < actor->local_size ? actor->local_first + peer
                                    : actor->remote_first + peer - actor->local_size;
}

static inline double later(double a, double b)
{
    return a > b ? a : b;
}

static inline double wire_ns(const struct job *job, size_t bytes)
{
    return (double)bytes * 1000 / job->tuning->link[DISTANCE_SWITCH].bandwidth_mb_s;
}

static inline void deliver(struct job *job, struct actor *sender, struct transfer *send,
                           struct actor *receiver, struct transfer *receive)
{
    if (send->step->bytes != receive->step->bytes)
        job_fault(job, receiver, "a receive's length is not its send's");
    move_bytes(job, receiver, receive->step->to, sender, send->step->from, send->step->bytes);
    send->matched = receive->matched = true;
    sender->unmatched--;
    receiver->unmatched--;
    send->ready_ns = receive->ready_ns = later(send->ready_ns, receive->ready_ns);
}

/* When all that is under way has finished. Messages enter a rank one after another. */
static inline double finish_ns(const struct job *job, const struct actor *actor)
{
    const struct link_tuning *link = &job->tuning->link[DISTANCE_SWITCH];
    double finish = actor->now_ns;
    double port_ns = 0;

    for (const struct transfer *t = actor->open; t < actor->open + actor->open_count; t++) {
        const bool receives = t->step->kind == STEP_RECEIVE;
        const double end =
            later(t->ready_ns, receives ? port_ns : 0) + wire_ns(job, t->step->bytes);
        if (receives)
            port_ns = end + link->gap_ns;
        finish = later(finish, end + link->latency_ns);
    }
    return finish;
}

static inline void start_transfer(struct job *job, struct actor *actor, const struct step *step)
{
    const bool sends = step->kind == STEP_SEND;
    const int peer = peer_actor(actor, step->peer);

    if (step->peer < 0 || peer >= job->count)
        job_fault(job, actor, "a peer is not a rank");
    if (actor->open_count == actor->schedule.transfers_max)
        job_fault(job, actor, "more transfers are under way than the schedule says");
    if (!check_access(job, actor, sends ? step->from : step->to, step->bytes, !sends) || job->fault)
        return;

    struct transfer *mine = &actor->open[actor->open_count++];
    *mine = (struct transfer){step, later(actor->now_ns, actor->port_ns[sends]), false};
    actor->port_ns[sends] =
        mine->ready_ns + job->tuning->link[DISTANCE_SWITCH].gap_ns + wire_ns(job, step->bytes);
    actor->unmatched++;

    struct actor *other = &job->actors[peer];
    for (size_t i = 0; i < other->open_count && !mine->matched; i++) {
        struct transfer *theirs = &other->open[i];
        if (theirs->matched || theirs->step->kind == step->kind ||
            &job->actors[peer_actor(other, theirs->step->peer)] != actor)
            continue;
        if (sends)
            deliver(job, actor, mine, other, theirs);
        else
            deliver(job, other, theirs, actor, mine);
    }
}

/* Takes steps until it must wait, and tells whether it took any. */
static inline bool advance(struct job *job, struct actor *actor)
{
    const size_t before = actor->next;

    for (; actor->next < actor->schedule.count && !job->fault; actor->next++) {
        const struct step *step = &actor->schedule.steps[actor->next];
        if (step->wait && actor->unmatched)
            break;
        if (step->wait) {
            actor->now_ns = finish_ns(job, actor);
            actor->open_count = 0;
        }
        if (step->kind == STEP_SEND || step->kind == STEP_RECEIVE)
            start_transfer(job, actor, step);
        else
            do_local_step(job, actor, step);
    }
    return actor->next > before;
}

/* Runs all but the actor `absent`, if any, as far as they can go. */
static inline void job_run(struct job *job, int absent)
{
    for (int i = 0; i < job->count; i++)
        if (!job->actors[i].open)
            job->actors[i].open =
                must_calloc(job->actors[i].schedule.transfers_max, sizeof(struct transfer));
    for (bool moved = true, upwards = true; moved; upwards = !upwards) {
        moved = false;
        for (int turn = 0; turn < job->count; turn++) {
            const int i = upwards ? turn : job->count - 1 - turn;
            moved |= i != absent && advance(job, &job->actors[i]);
        }
    }
}

static inline bool has_finished(const struct actor *actor)
{
    return actor->next == actor->schedule.count && !actor->unmatched;
}

static inline void job_free(struct job *job)
{
    for (struct actor *actor = job->actors; actor < job->actors + job->count; actor++) {
        schedule_free(&actor->schedule);
        free(actor->open);
        for (int stream = 0; stream < STREAMS; stream++) {
            free(actor->memory[stream].runs);
            free(actor->bounds[stream].runs);
        }
    }
    free(job->actors);
}
