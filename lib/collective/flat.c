/*
 * Nearly every collective is one pass: some ranks offer their data, and some take from a range of
 * ranks, side by side or reduced in rank order. Long blocks go a chunk a round, and a rank offers
 * the next chunk before it takes this one.
 */
#include "flat.h"

#include "flat_rule.h"
#include "payload.h"

enum {
    CHUNK_BYTES_MIN = 32 * KIB,
    CHUNK_BYTES_MAX = 128 * KIB,
    ONE_WAY_CHUNKS = 4,

    /* How many bytes of operands a rank reads before it pays a round to share the work. */
    REDUCE_ALONE_MAX = 16 * KIB,
    REDUCE_ALONE_CROWDED_MAX = 64 * KIB,
    OPERAND_BYTES_MIN = 512, /* What a shorter one counts as: its cache miss takes as long. */
    SHARE_BYTES_MIN = 2 * KIB,

    /* Outputs this long, on each rank and on all together, would only flush the caches. */
    UNCACHED_OUTPUT_MIN = 4 * MIB,
    UNCACHED_TOTAL_MIN = 48 * MIB,
};

struct pass {
    size_t bytes; /* A block. */

    /* This rank's data: one block, or if `personal` one for each rank. */
    struct position from;
    bool offers, personal;
    bool one_way; /* No rank both offers and takes, or few do. */

    /* This rank takes from [first, end). Rank r's block goes to r * stride, or all are reduced. */
    int first, end;
    struct position to;
    size_t stride;
    bool own_in_place, bypasses_cache, reduces;
    const struct reduction *reduction;
};

static void copy_uncached(char *to, const char *from, size_t bytes)
{
    const size_t head = min_size(-(uintptr_t)to % CACHE_LINE, bytes);

    memcpy(to, from, head);
    copy_streaming(to + head, from + head, bytes - head);
}

ADV_INLINE void get(const struct pass *pass, struct position to, const char *payload, size_t bytes)
{
    if (pass->bypasses_cache && !to.stream->layout)
        copy_uncached(position_address(to), payload, bytes);
    else
        payload_get(to, payload, bytes);
}

/* A personal payload has a piece for each rank but its writer. */
ADV_INLINE size_t payload_bytes(const struct board *board, const struct pass *pass, size_t bytes)
{
    return pass->personal ? (size_t)(board->group.size - 1) * bytes : bytes;
}

/* Where this rank's piece for a rank starts. */
ADV_INLINE struct position piece_for(const struct pass *pass, int rank, size_t at)
{
    return position_after(pass->from, (pass->personal ? (size_t)rank * pass->bytes : 0) + at);
}

/* Waits for what another rank has offered to this one. */
ADV_INLINE const char *piece_from(struct board *board, const struct pass *pass, int rank,
                                  uint32_t round, size_t bytes)
{
    const char *payload = board_read(board, rank, round);
    const int me = board->group.rank;

    return pass->personal ? payload + (size_t)(me - (me > rank)) * bytes : payload;
}

ADV_INLINE uint32_t offer(struct board *board, const struct pass *pass, size_t at, size_t bytes)
{
    char *payload = pass->offers
                        ? board_open_round(board, payload_bytes(board, pass, bytes), READ_BY_OTHERS)
                        : board_open_round(board, 0, READ_BY_NONE);
    const int me = board->group.rank, pieces = pass->personal ? board->group.size - 1 : 1;

    for (int i = 0; pass->offers && i < pieces; i++)
        payload_put(payload + (size_t)i * bytes, piece_for(pass, i + (i >= me), at), bytes);
    return board_post(board);
}

/* Asks for all slots at once, so that their cache misses overlap. */
ADV_INLINE void prefetch_slots(const struct board *board, int first, int end, uint32_t round)
{
    for (int rank = first + 1; end - first > 2 && rank < end; rank++)
        __builtin_prefetch(board_slot(board, rank, round));
}

ADV_INLINE void take_copies(struct board *board, const struct pass *pass, uint32_t round, size_t at,
                            size_t bytes)
{
    const int me = board->group.rank;

    if (pass->first <= me && me < pass->end && !pass->own_in_place) {
        const struct position from = piece_for(pass, me, at);
        const struct position to = position_after(pass->to, (size_t)me * pass->stride + at);

        if (unlikely(from.stream->layout))
            cursor_copy(to.stream, to.offset, from.stream, from.offset, bytes);
        else
            get(pass, to, position_address(from), bytes);
    }
    for (int rank = pass->first; rank < pass->end; rank++) {
        if (rank != me)
            get(pass, position_after(pass->to, (size_t)rank * pass->stride + at),
                piece_from(board, pass, rank, round, bytes), bytes);
    }
}

ADV_INLINE void take_reduced(struct board *board, const struct pass *pass, uint32_t round,
                             size_t at, size_t bytes)
{
    for (int rank = 0; rank < pass->end; rank++)
        board->operands[rank] = rank == board->group.rank
                                    ? piece_for(pass, rank, at)
                                    : position_of(piece_from(board, pass, rank, round, bytes));
    fold(pass->reduction, position_after(pass->to, at), board->operands, pass->end, bytes);
}

ADV_INLINE void take(struct board *board, const struct pass *pass, uint32_t round, size_t at,
                     size_t bytes)
{
    prefetch_slots(board, pass->first, pass->end, round);
    if (!pass->reduces)
        take_copies(board, pass, round, at, bytes);
    else if (pass->end)
        take_reduced(board, pass, round, at, bytes);
    board_finish(board, round);
}

/* Rounds down to whole elements, and to whole cache lines if that leaves any. */
static size_t whole_units(size_t bytes, size_t unit)
{
    const size_t step = unit * CACHE_LINE <= bytes ? unit * CACHE_LINE : unit;

    return bytes - bytes % step;
}

/*
 * A round costs about a microsecond, and a crowded rank a turn on its core. But where data flows
 * one way, the first chunk is pure delay.
 */
static size_t chunk_bytes(const struct board *board, const struct pass *pass)
{
    if (board->crowded)
        return BOARD_PAYLOAD_MAX;
    if (!pass->one_way && board->partner.rank >= 0)
        return engine_trays(board->group.engine, board->partner.rank)->bytes;
    if (!pass->one_way)
        return CHUNK_BYTES_MAX;
    return max_size(CHUNK_BYTES_MIN, min_size(pass->bytes / ONE_WAY_CHUNKS, CHUNK_BYTES_MAX));
}

static void run_in_chunks(struct board *board, const struct pass *pass)
{
    const size_t piece_max = BOARD_PAYLOAD_MAX / payload_bytes(board, pass, 1);
    const size_t chunk = whole_units(min_size(piece_max, chunk_bytes(board, pass)),
                                     pass->reduces ? pass->reduction->unit : 1);
    uint32_t round = offer(board, pass, 0, min_size(chunk, pass->bytes));

    for (size_t at = 0; at < pass->bytes; at += chunk, round++) {
        const size_t next = at + chunk;

        if (next < pass->bytes)
            offer(board, pass, next, min_size(chunk, pass->bytes - next));
        take(board, pass, round, at, min_size(chunk, pass->bytes - at));
    }
}

/* One chunk of a reduction whose work is shared: rank r reduces bytes [r * share, ...) of it. */
struct chunk {
    size_t at, bytes, share;
};

static size_t share_start(const struct chunk *chunk, int rank)
{
    return min_size((size_t)rank * chunk->share, chunk->bytes);
}

static size_t share_bytes(const struct chunk *chunk, int rank)
{
    return share_start(chunk, rank + 1) - share_start(chunk, rank);
}

/* Takes the operands of this rank's share, and leaves their reduction in `result` too. */
static void fold_share(struct board *board, const struct pass *pass, const struct chunk *chunk,
                       uint32_t round, char *result)
{
    const int me = board->group.rank, size = board->group.size;
    const size_t start = share_start(chunk, me), bytes = share_bytes(chunk, me);
    const struct position own = position_after(pass->to, chunk->at + start);

    prefetch_slots(board, 0, size, round);
    for (int rank = 0; rank < size; rank++)
        board->operands[rank] = rank == me ? position_after(pass->from, chunk->at + start)
                                           : position_of(board_read(board, rank, round) + start);
    /* A copy takes over the readers' cache lines much faster than a kernel's stores do. */
    fold(pass->reduction, pass->end ? own : position_of(result), board->operands, size, bytes);
    if (pass->end)
        payload_put(result, own, bytes);
}

/* Offers all but this rank's share in one round, and the reduced share in the next. */
static uint32_t reduce_share(struct board *board, const struct pass *pass,
                             const struct chunk *chunk)
{
    const size_t start = share_start(chunk, board->group.rank);
    const size_t end = share_start(chunk, board->group.rank + 1);
    char *payload = board_open_round(board, chunk->bytes, READ_BY_OTHERS);

    payload_put(payload, position_after(pass->from, chunk->at), start);
    payload_put(payload + end, position_after(pass->from, chunk->at + end), chunk->bytes - end);
    const uint32_t round = board_post(board);
    char *result = board_open_round(board, end - start, READ_BY_OTHERS);

    if (end > start)
        fold_share(board, pass, chunk, round, result);
    board_finish(board, round);
    return board_post(board);
}

static void reduce_chunk(struct board *board, const struct pass *pass, const struct chunk *chunk)
{
    const int me = board->group.rank;
    const uint32_t round = reduce_share(board, pass, chunk);

    for (int rank = 0; rank < pass->end && share_bytes(chunk, rank); rank++) {
        const size_t bytes = share_bytes(chunk, rank);

        if (rank != me)
            get(pass, position_after(pass->to, chunk->at + share_start(chunk, rank)),
                board_read(board, rank, round), bytes);
    }
    board_finish(board, round);
}

/* Gives the same bits as one pass, for a reduction over all ranks. */
static void reduce_in_shares(struct board *board, const struct pass *pass)
{
    const size_t size = (size_t)board->group.size, unit = pass->reduction->unit;
    const size_t most =
        board->crowded ? BOARD_PAYLOAD_MAX : min_size(size * CHUNK_BYTES_MIN, BOARD_PAYLOAD_MAX);
    const size_t step = whole_units(most, unit);

    for (size_t at = 0; at == 0 || at < pass->bytes; at += step) {
        const size_t bytes = min_size(step, pass->bytes - at);
        const size_t units = (max_size(bytes / size, SHARE_BYTES_MIN) + unit) / unit;

        reduce_chunk(board, pass, &(struct chunk){at, bytes, round_up(units, 8) * unit});
    }
}

/* Among many ranks even one element is reduced by one of them, lest all read from all. */
ADV_INLINE bool shares_work(const struct board *board, enum collective_kind kind, size_t bytes)
{
    const size_t operands = (size_t)(board->group.size - 1) * max_size(bytes, OPERAND_BYTES_MIN);

    return (kind == COLLECTIVE_ALLREDUCE || kind == COLLECTIVE_REDUCE) && board->group.size > 2 &&
           operands > (board->crowded ? REDUCE_ALONE_CROWDED_MAX : REDUCE_ALONE_MAX);
}

/* What a rank offers and takes.  */
ADV_INLINE struct pass pass_of(const struct board *board, const struct call *call,
                               enum collective_kind kind)
{
    const struct collective *c = call->collective;
    const int me = board->group.rank, size = board->group.size;
    const bool has_own_input = kind_has(kind, FROM_ROOT) ? kind != COLLECTIVE_BCAST : !c->in_place;
    struct pass pass = {.bytes = call->bytes,
                        .from = {has_own_input ? &c->input : &c->output, 0},
                        .offers = true,
                        .personal = kind_has(kind, INPUT_FOR_ALL),
                        .one_way = kind_has(kind, HAS_ROOT),
                        .end = size,
                        .to = {&c->output, 0},
                        .stride = kind_has(kind, OUTPUT_FOR_ALL) ? call->bytes : 0,
                        .own_in_place = c->in_place || kind == COLLECTIVE_BCAST,
                        .reduces = kind_has(kind, HAS_OP),
                        .reduction = c->reduction};

    if (c->in_place && !pass.personal)
        pass.from.offset = (size_t)me * pass.stride;
    if (kind_has(kind, FROM_ROOT)) {
        pass.offers = me == c->root;
        pass.first = c->root;
        pass.end = c->root + 1;
    } else if (kind_has(kind, TO_ROOT)) {
        pass.offers = me != c->root;
        pass.end = pass.offers ? 0 : size;
    } else if (kind == COLLECTIVE_SCAN || kind == COLLECTIVE_EXSCAN) {
        pass.offers = me < size - 1;
        pass.one_way = true;
        pass.end = me + (kind == COLLECTIVE_SCAN);
    }
    return pass;
}

/* A round without data, in which this rank waits for ranks [0, end). */
ADV_INLINE void meet(struct board *board, int end)
{
    board_open_round(board, 0, READ_BY_OTHERS);
    const uint32_t round = board_post(board);

    prefetch_slots(board, 0, end, round);
    for (int rank = 0; rank < end; rank++) {
        if (rank != board->group.rank)
            board_read(board, rank, round);
    }
    board_finish(board, round);
}

static void run_barrier(struct board *board)
{
    const bool through_first = shares_work(board, COLLECTIVE_ALLREDUCE, 0);

    meet(board, through_first && board->group.rank != 0 ? 0 : board->group.size);
    if (through_first)
        meet(board, 1);
}

static ADV_NOINLINE void run_long(struct board *board, const struct call *call)
{
    const enum collective_kind kind = call->collective->kind;
    struct pass pass = pass_of(board, call, kind);
    const size_t output_bytes = pass.to.stream->bytes;

    pass.bypasses_cache = output_bytes >= UNCACHED_OUTPUT_MIN &&
                          output_bytes >= UNCACHED_TOTAL_MIN / (size_t)board->group.size &&
                          (kind == COLLECTIVE_ALLGATHER || kind == COLLECTIVE_ALLTOALL);
    if (shares_work(board, kind, pass.bytes))
        reduce_in_shares(board, &pass);
    else
        run_in_chunks(board, &pass);
}

ADV_INLINE bool run_kind(struct board *board, const struct call *call, enum collective_kind kind)
{
    const size_t unit = kind_has(kind, HAS_OP) ? call->collective->reduction->unit : 1;
    const size_t bytes = call->bytes;

    if (!flat_serves(kind, board->group.size, board->crowded, bytes, unit) ||
        (kind == COLLECTIVE_ALLTOALLV && call->collective->in_place))
        return false;
    if (kind_varies(kind)) {
        flat_run_varying(board, call);
        return true;
    }
    board_open_call(board, call->number, call->signature, unit);
    const struct pass pass = pass_of(board, call, kind);

    if (kind == COLLECTIVE_BARRIER)
        run_barrier(board);
    else if (payload_bytes(board, &pass, bytes) > CHUNK_BYTES_MIN ||
             shares_work(board, kind, bytes))
        run_long(board, call);
    else
        take(board, &pass, offer(board, &pass, 0, bytes), 0, bytes);
    return true;
}

/* The commonest kinds are compiled on their own, which halves a short call's instructions. */
bool flat_run(struct board *board, const struct call *call)
{
    switch (call->collective->kind) {
    case COLLECTIVE_BARRIER:
        return run_kind(board, call, COLLECTIVE_BARRIER);
    case COLLECTIVE_BCAST:
        return run_kind(board, call, COLLECTIVE_BCAST);
    case COLLECTIVE_ALLGATHER:
        return run_kind(board, call, COLLECTIVE_ALLGATHER);
    case COLLECTIVE_ALLTOALL:
        return run_kind(board, call, COLLECTIVE_ALLTOALL);
    case COLLECTIVE_ALLREDUCE:
        return run_kind(board, call, COLLECTIVE_ALLREDUCE);
    default:
        return run_kind(board, call, call->collective->kind);
    }
}
