/* Adding single steps to a schedule, and cutting buffers. */
#include "algorithm.h"
#include "errors.h"

static struct step *add_step(struct builder *b, enum step_kind kind, size_t bytes)
{
    struct schedule *schedule = b->schedule;

    if (unlikely(schedule->count == schedule->capacity)) {
        schedule->capacity = max_size(2 * schedule->capacity, 8);
        schedule->steps = must_realloc(schedule->steps, schedule->capacity, sizeof(struct step));
    }
    struct step *step = &schedule->steps[schedule->count++];
    *step = (struct step){.kind = (uint8_t)kind, .wait = b->wait, .bytes = bytes};
    b->wait = false;
    return step;
}

static int member_rank(const struct builder *b, const struct team *team, int member)
{
    const int position = team->starts ? team->starts[member] : team->first + member * team->stride;

    if (member == team->deputy)
        return b->call->root;
    return team->order ? team->order[position] : position;
}

static struct step *add_transfer(struct builder *b, enum step_kind kind, int peer, size_t bytes)
{
    struct step *step = add_step(b, kind, bytes);

    step->peer = peer;
    b->schedule->transfers_max = max_size(b->schedule->transfers_max, ++b->transfers);
    return step;
}

void add_send(struct builder *b, const struct team *team, int member, struct span from,
              size_t bytes)
{
    if (member != team->sated)
        add_transfer(b, STEP_SEND, member_rank(b, team, member), bytes)->from = from;
}

void add_receive(struct builder *b, const struct team *team, int member, struct span to,
                 size_t bytes)
{
    if (team->sated == NOBODY || team->me != team->sated)
        add_transfer(b, STEP_RECEIVE, member_rank(b, team, member), bytes)->to = to;
}

/* Whether one longer copy would do for the last step and this one. */
static bool continues(const struct step *last, struct span to, struct span from, size_t bytes)
{
    const size_t apart = max_size(to.offset, from.offset) - min_size(to.offset, from.offset);

    return last->kind == STEP_COPY && span_same(span_plus(last->to, last->bytes), to) &&
           span_same(span_plus(last->from, last->bytes), from) &&
           (to.stream != from.stream || apart >= last->bytes + bytes);
}

void add_copy(struct builder *b, struct span to, struct span from, size_t bytes)
{
    struct schedule *schedule = b->schedule;

    if (!bytes || span_same(to, from))
        return;
    if (schedule->count && !b->wait &&
        continues(&schedule->steps[schedule->count - 1], to, from, bytes)) {
        schedule->steps[schedule->count - 1].bytes += bytes;
        return;
    }
    struct step *step = add_step(b, STEP_COPY, bytes);
    step->to = to;
    step->from = from;
}

void add_reduce(struct builder *b, struct span to, struct span left, struct span right,
                size_t bytes)
{
    if (!bytes)
        return;
    struct step *step = add_step(b, STEP_REDUCE, bytes);
    step->to = to;
    step->from = left;
    step->right = right;
}

void add_wait(struct builder *b)
{
    b->wait |= b->transfers > 0;
    b->transfers = 0;
}

struct span take_scratch(struct builder *b, size_t bytes)
{
    const size_t start = round_up(b->scratch, CACHE_LINE);

    if (!bytes)
        return span_of(STREAM_SCRATCH);
    b->scratch = start + bytes;
    b->schedule->scratch_bytes = max_size(b->schedule->scratch_bytes, b->scratch);
    return span_plus(span_of(STREAM_SCRATCH), start);
}

struct pieces pieces_split(const struct builder *b, struct span base, size_t bytes, int count)
{
    const size_t units = bytes / b->unit;

    return (struct pieces){.base = base,
                           .unit = b->unit,
                           .units = units / (size_t)count,
                           .longer = (int)(units % (size_t)count)};
}

struct pieces pieces_of_sizes(struct builder *b, struct span base, const size_t *sizes, int count)
{
    b->offsets = must_alloc(((size_t)count + 1) * sizeof *b->offsets);
    b->offsets[0] = 0;
    for (int i = 0; i < count; i++)
        b->offsets[i + 1] = b->offsets[i] + sizes[i];
    return (struct pieces){.base = base, .offsets = b->offsets};
}

struct pieces pieces_in_scratch(struct builder *b, const struct pieces *pieces, int lo, int hi)
{
    struct pieces moved = *pieces;

    /* The base may wrap below zero; adding a piece's offset brings it back. */
    moved.base = take_scratch(b, pieces_bytes(pieces, lo, hi));
    moved.base.offset -= piece_offset(pieces, lo);
    moved.absent = false;
    return moved;
}

struct segments segments_of(const struct builder *b, size_t bytes)
{
    if (bytes <= SEGMENT_BYTES)
        return (struct segments){1, bytes, bytes};

    const size_t units = (bytes / b->unit - 1) / segment_count(bytes) + 1;
    const size_t length = units * b->unit;
    return (struct segments){(bytes - 1) / length + 1, length, bytes};
}
