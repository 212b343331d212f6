/* What each collective means, written without the algorithms' help, and the proof of one case. */
#pragma once

#include "symbolic_job.h"
#include "traits.h"

struct claim {
    enum collective_kind kind;
    enum algorithm algorithm;
    const struct topology *topology;
    const struct topology *second; /* The other group, or null. Its ranks follow the first's. */
    const struct tuning *tuning;
    int root;
    bool in_place, commutative;
    size_t unit, units;

    void (*sabotage)(struct job *job); /* Or null. */
};

struct verdict {
    const char *fault; /* Null: proven. */
    int rank;
    double time_ns;
};

/* A claim being proven. Ranks are numbered over both groups. */
struct proof {
    const struct claim *claim;
    struct job job;
    size_t *before; /* The sum of the blocks of all lower ranks. */
    size_t *sent, *received;
};

static inline bool is_kind(const struct proof *p, enum collective_kind plain)
{
    return p->claim->kind == plain || p->claim->kind == plain + 1;
}

static inline bool is_variable(enum collective_kind kind)
{
    return kind == COLLECTIVE_GATHERV || kind == COLLECTIVE_SCATTERV ||
           kind == COLLECTIVE_ALLGATHERV || kind == COLLECTIVE_ALLTOALLV ||
           kind == COLLECTIVE_REDUCE_SCATTERV;
}

/* The ranks that a rank's data comes from or goes to. */
static inline int first_partner(const struct proof *p, int rank)
{
    return p->claim->second ? p->job.actors[rank].remote_first : 0;
}

static inline int partner_count(const struct proof *p, int rank)
{
    return p->job.count - (p->claim->second ? p->job.actors[rank].local_size : 0);
}

/* The block that belongs to a rank. Variable ones are often empty. */
static inline size_t block_of(const struct proof *p, int rank)
{
    const struct claim *claim = p->claim;
    const size_t bytes = claim->unit * claim->units;

    if (claim->second && is_kind(p, COLLECTIVE_REDUCE_SCATTER))
        return bytes * (size_t)partner_count(p, rank); /* Both groups' vectors are alike. */
    if (is_variable(claim->kind))
        return bytes * (mix((uint64_t)rank) % 4);
    return claim->kind == COLLECTIVE_ALLGATHER && p->job.actors[rank].local_first ? 2 * bytes
                                                                                  : bytes;
}

static inline size_t pair_block(const struct proof *p, int from, int to)
{
    if (p->claim->kind == COLLECTIVE_ALLTOALL)
        return p->claim->unit * p->claim->units * (p->job.actors[from].local_first ? 2 : 1);
    return block_of(p, from + (p->claim->in_place ? to : 7 * to));
}

/* Block i of a rank's buffer of all blocks, which starts `offset` bytes into it. */
static inline struct span block_span(const struct proof *p, enum stream stream, int i,
                                     size_t offset)
{
    return is_variable(p->claim->kind) ? (struct span){stream, i, 0}
                                       : (struct span){stream, WHOLE_STREAM, offset};
}

static inline struct span whole(enum stream stream)
{
    return (struct span){stream, WHOLE_STREAM, 0};
}

static inline void allow(struct actor *actor, struct span span, size_t bytes)
{
    const uint64_t address = address_of(span);

    memory_write(&actor->bounds[span.stream], (struct run){address, bytes, value_of(0, address)});
}

/* The same description serves twice: before the run it lays out buffers, and after it checks. */
enum phase { BEFORE, AFTER };

static inline void holds(struct proof *p, enum phase phase, int rank, struct span span,
                         size_t bytes, struct value value)
{
    struct actor *actor = &p->job.actors[rank];

    if (phase == AFTER)
        return;
    allow(actor, span, bytes);
    memory_write(&actor->memory[span.stream], (struct run){address_of(span), bytes, value});
}

static inline void gets(struct proof *p, enum phase phase, int rank, struct span span, size_t bytes,
                        struct value value)
{
    struct actor *actor = &p->job.actors[rank];

    if (phase == BEFORE)
        allow(actor, span, bytes);
    for (size_t at = 0; phase == AFTER && at < bytes && !p->job.fault;) {
        const struct run run =
            memory_read(&actor->memory[span.stream], address_of(span) + at, bytes - at);
        if (!run.bytes || run.value.source != value.source + at ||
            run.value.members != value.members)
            job_fault(&p->job, actor, "the result is wrong");
        if (!p->claim->commutative && !run.value.in_order)
            job_fault(&p->job, actor, "the operands are out of order");
        at += run.bytes;
    }
}

static inline enum stream input_of(const struct proof *p, int rank)
{
    const bool may = !kind_has(p->claim->kind, HAS_ROOT) || rank == p->claim->root;

    return p->claim->in_place && may ? STREAM_OUTPUT : STREAM_INPUT;
}

static inline bool is_partner(const struct proof *p, int rank, int other)
{
    return other >= first_partner(p, rank) &&
           other < first_partner(p, rank) + partner_count(p, rank);
}

/* A rank's buffer of its partners' blocks, which it either holds or gets. */
static inline void all_blocks(struct proof *p, enum phase phase, int rank, enum stream stream)
{
    const int first = first_partner(p, rank);
    const int count = partner_count(p, rank);
    const int step = is_variable(p->claim->kind) ? 1 : count;

    for (int i = 0; i < count; i += step)
        (stream == STREAM_INPUT ? holds : gets)(p, phase, rank, block_span(p, stream, i, 0),
                                                p->before[first + i + step] - p->before[first + i],
                                                value_of(0, p->before[first + i]));
}

static inline void describe_gather(struct proof *p, enum phase phase, int rank)
{
    const bool everywhere = is_kind(p, COLLECTIVE_ALLGATHER);
    const struct span own = input_of(p, rank) == STREAM_OUTPUT
                                ? block_span(p, STREAM_OUTPUT, rank, p->before[rank])
                                : whole(STREAM_INPUT);

    if (everywhere || is_partner(p, rank, p->claim->root))
        holds(p, phase, rank, own, block_of(p, rank), value_of(0, p->before[rank]));
    if (everywhere || rank == p->claim->root)
        all_blocks(p, phase, rank, STREAM_OUTPUT);
}

static inline void describe_scatter(struct proof *p, enum phase phase, int rank)
{
    if (rank == p->claim->root)
        all_blocks(p, phase, rank, STREAM_INPUT);
    if (is_partner(p, rank, p->claim->root) && input_of(p, rank) == STREAM_INPUT)
        gets(p, phase, rank, whole(STREAM_OUTPUT), block_of(p, rank), value_of(0, p->before[rank]));
}

static inline void describe_alltoall(struct proof *p, enum phase phase, int rank)
{
    const uint64_t me = (uint64_t)(rank - p->job.actors[rank].local_first);
    const size_t widest = 4 * p->claim->unit * p->claim->units;

    for (int i = 0; i < partner_count(p, rank); i++) {
        const int other = first_partner(p, rank) + i;
        const size_t out = pair_block(p, rank, other);
        const size_t in = pair_block(p, other, rank);
        holds(p, phase, rank, block_span(p, input_of(p, rank), i, (size_t)i * out), out,
              value_of(rank, (uint64_t)i * widest));
        gets(p, phase, rank, block_span(p, STREAM_OUTPUT, i, (size_t)i * in), in,
             value_of(other, me * widest));
    }
}

static inline void describe_reduction(struct proof *p, enum phase phase, int rank)
{
    const enum collective_kind kind = p->claim->kind;
    const struct actor *actor = &p->job.actors[rank];
    const size_t *before = p->before + actor->local_first;
    const bool scatters = is_kind(p, COLLECTIVE_REDUCE_SCATTER);
    const int count = kind == COLLECTIVE_SCAN     ? rank + 1
                      : kind == COLLECTIVE_EXSCAN ? rank
                                                  : partner_count(p, rank);
    struct value sum = {.source = scatters ? p->before[rank] - before[0] : 0};

    if (kind != COLLECTIVE_REDUCE || is_partner(p, rank, p->claim->root))
        holds(p, phase, rank, whole(input_of(p, rank)),
              scatters ? before[actor->local_size] - before[0] : block_of(p, rank),
              value_of(rank, 0));
    if (!count || (kind == COLLECTIVE_REDUCE && rank != p->claim->root))
        return;
    for (int i = 0; phase == AFTER && i < count; i++)
        sum.members += value_of(first_partner(p, rank) + i, 0).members;
    gets(p, phase, rank, whole(STREAM_OUTPUT), block_of(p, rank), sum);
}

static inline void describe(struct proof *p, enum phase phase, int rank)
{
    const enum collective_kind kind = p->claim->kind;

    p->job.actors[rank].output_is_read_only =
        (kind == COLLECTIVE_BCAST && rank == p->claim->root) ||
        (kind == COLLECTIVE_EXSCAN && !rank);
    if (kind == COLLECTIVE_BCAST && (rank == p->claim->root || is_partner(p, rank, p->claim->root)))
        (rank == p->claim->root ? holds : gets)(p, phase, rank, whole(STREAM_OUTPUT),
                                                block_of(p, rank), value_of(0, 0));
    else if (is_kind(p, COLLECTIVE_GATHER) || is_kind(p, COLLECTIVE_ALLGATHER))
        describe_gather(p, phase, rank);
    else if (is_kind(p, COLLECTIVE_SCATTER))
        describe_scatter(p, phase, rank);
    else if (is_kind(p, COLLECTIVE_ALLTOALL))
        describe_alltoall(p, phase, rank);
    else if (kind_has(kind, HAS_OP))
        describe_reduction(p, phase, rank);
}

static inline int root_seen_by(const struct proof *p, int rank)
{
    const int root = p->claim->root;

    if (is_partner(p, rank, root))
        return root - first_partner(p, rank);
    return rank == root ? ROOT_SELF : ROOT_OTHER;
}

static inline void build_rank(struct proof *p, int rank)
{
    const struct claim *claim = p->claim;
    struct actor *actor = &p->job.actors[rank];
    const bool pairs = is_kind(p, COLLECTIVE_ALLTOALL);
    const bool local = is_kind(p, COLLECTIVE_REDUCE_SCATTER);
    const int first = local ? actor->local_first : first_partner(p, rank);
    const int count = local ? actor->local_size : partner_count(p, rank);
    const bool has_sizes =
        is_variable(claim->kind) && (!kind_has(claim->kind, HAS_ROOT) || rank == claim->root);
    const struct collective_call call = {
        .kind = claim->kind,
        .rank = rank - actor->local_first,
        .root = root_seen_by(p, rank),
        .in_place = input_of(p, rank) == STREAM_OUTPUT,
        .commutative = claim->commutative,
        .unit = claim->unit,
        .bytes = pairs ? pair_block(p, rank, first) : block_of(p, rank),
        .sent = has_sizes ? p->sent : NULL,
        .received = has_sizes ? p->received : NULL,
        .remote_size = claim->second ? partner_count(p, rank) : 0,
        .remote_bytes = pairs ? pair_block(p, first, rank) : block_of(p, first)};

    for (int i = 0; has_sizes && i < count; i++) {
        p->sent[i] = pairs ? pair_block(p, rank, first + i) : block_of(p, first + i);
        p->received[i] = pairs ? pair_block(p, first + i, rank) : block_of(p, first + i);
    }
    schedule_build(&actor->schedule, claim->algorithm, &call,
                   actor->local_first ? claim->second : claim->topology, claim->tuning);
}

static inline void check_same_bits(struct job *job, const struct actor *actor)
{
    const struct memory *own = &actor->memory[STREAM_OUTPUT];
    const struct memory *model = &job->actors[actor->local_first].memory[STREAM_OUTPUT];

    for (size_t i = 0; i < own->count; i++) {
        const struct run *run = &own->runs[i];
        const struct run expected = memory_read(model, run->start, run->bytes);
        if (expected.bytes != run->bytes || expected.value.formula != run->value.formula)
            job_fault(job, actor, "ranks bracket the operands differently");
    }
}

/* While one rank stays away, none of its partners may leave. */
static inline void check_barrier_holds(struct proof *p, int absent)
{
    job_run(&p->job, absent);
    for (int rank = 0; rank < p->job.count; rank++)
        if (rank != absent && is_partner(p, rank, absent) && has_finished(&p->job.actors[rank]))
            job_fault(&p->job, &p->job.actors[rank], "a rank leaves the barrier early");
}

static inline void proof_open(struct proof *p, const struct claim *claim)
{
    const int first_size = claim->topology->shape.ranks;
    const int count = first_size + (claim->second ? claim->second->shape.ranks : 0);

    *p = (struct proof){claim,
                        {must_calloc((size_t)count, sizeof(struct actor)), count, claim->unit,
                         claim->tuning, NULL, 0},
                        must_calloc((size_t)count + 1, sizeof(size_t)),
                        must_calloc((size_t)count, sizeof(size_t)),
                        must_calloc((size_t)count, sizeof(size_t))};
    for (int rank = 0; rank < count; rank++) {
        struct actor *actor = &p->job.actors[rank];
        actor->local_first = rank < first_size ? 0 : first_size;
        actor->local_size = rank < first_size ? first_size : count - first_size;
        actor->remote_first = rank < first_size ? first_size : 0;
        p->before[rank + 1] = p->before[rank] + block_of(p, rank);
    }
}

static inline void proof_close(struct proof *p)
{
    job_free(&p->job);
    free(p->before);
    free(p->sent);
    free(p->received);
}

/* For a barrier, `root` is the rank that comes late. */
static inline struct verdict prove(const struct claim *claim)
{
    struct proof p;
    double time_ns = 0;

    proof_open(&p, claim);
    for (int rank = 0; rank < p.job.count; rank++) {
        describe(&p, BEFORE, rank);
        build_rank(&p, rank);
    }
    if (claim->sabotage)
        claim->sabotage(&p.job);
    if (claim->kind == COLLECTIVE_BARRIER)
        check_barrier_holds(&p, claim->root);
    job_run(&p.job, -1);
    for (int rank = 0; rank < p.job.count; rank++)
        if (!has_finished(&p.job.actors[rank]))
            job_fault(&p.job, &p.job.actors[rank], "deadlock");
    for (int rank = 0; rank < p.job.count && !p.job.fault; rank++) {
        const struct actor *actor = &p.job.actors[rank];
        describe(&p, AFTER, rank);
        if (claim->kind == COLLECTIVE_ALLREDUCE)
            check_same_bits(&p.job, actor);
        time_ns = later(time_ns, finish_ns(&p.job, actor));
    }
    proof_close(&p);
    return (struct verdict){p.job.fault, p.job.culprit, time_ns};
}
