/*
 * Nearly every collective is one pass: some ranks offer their data, and some take from a range of
 * ranks, side by side or reduced in rank order. Long blocks go a chunk a round, and a rank offers
 * the next chunk before it takes this one.
 */
#include "flat.h"
#include "cpu.h"
#include "flat_rule.h"

enum {
    CHUNK_BYTES = 32 * KIB, /* Crowded ranks pay for each round with a switch, and take the most. */
    SHARE_BYTES_MIN = 2 * KIB,
    REDUCE_ALONE_MAX = 16 * KIB, /* Operands that a rank reads before it pays to share the work. */
};

struct pass {
    size_t bytes; /* A block. */

    /* This rank's data: one block, or if `personal` one for each rank. */
    struct position from;
    bool offers, personal;

    /* Rank r's block goes to the offset r * stride, or all are reduced. */
    int first, end;
    const struct cursor *to;
    size_t stride;
    bool own_in_place;
    const struct reduction *reduction;
};

ADV_INLINE void put(char *payload, const struct cursor *from, size_t offset, size_t bytes)
{
    if (bytes <= COPY_SHORT_MAX && !from->layout)
        copy_short(payload, address_at(from->base, (ptrdiff_t)offset), bytes);
    else
        cursor_pack(from, offset, payload, bytes);
}

ADV_INLINE void get(const struct cursor *to, size_t offset, const char *payload, size_t bytes)
{
    if (bytes <= COPY_SHORT_MAX && !to->layout)
        copy_short(address_at(to->base, (ptrdiff_t)offset), payload, bytes);
    else
        cursor_unpack(to, offset, payload, bytes);
}

/* A personal payload has a piece for each rank but its writer. */
ADV_INLINE size_t payload_bytes(const struct board *board, const struct pass *pass, size_t bytes)
{
    return pass->personal ? (size_t)(board->group.size - 1) * bytes : bytes;
}

ADV_INLINE uint32_t offer(struct board *board, const struct pass *pass, size_t at, size_t bytes)
{
    char *payload = board_open_round(board, pass->offers ? payload_bytes(board, pass, bytes) : 0);

    if (pass->offers && !pass->personal) {
        put(payload, &pass->from.stream, pass->from.offset + at, bytes);
    } else if (pass->offers) {
        for (int rank = 0; rank < board->group.size; rank++) {
            if (rank != board->group.rank) {
                put(payload, &pass->from.stream, (size_t)rank * pass->bytes + at, bytes);
                payload += bytes;
            }
        }
    }
    return board_post(board);
}

/* What another rank has offered to this one. */
ADV_INLINE const char *piece_from(struct board *board, const struct pass *pass, int rank,
                                  uint32_t round, size_t bytes)
{
    const char *payload = board_read(board, rank, round, payload_bytes(board, pass, bytes));
    const int me = board->group.rank;

    return pass->personal ? payload + (size_t)(me - (me > rank)) * bytes : payload;
}

ADV_INLINE struct position own_piece(const struct board *board, const struct pass *pass, size_t at)
{
    const size_t block = pass->personal ? (size_t)board->group.rank * pass->bytes : 0;

    return (struct position){pass->from.stream, pass->from.offset + block + at};
}

/* Asks for all slots at once, so that their cache misses overlap. */
ADV_INLINE void prefetch_slots(const struct board *board, int first, int end, uint32_t round)
{
    for (int rank = first + 1; rank < end; rank++)
        __builtin_prefetch(board_slot(board, rank, round));
}

ADV_INLINE void take_copies(struct board *board, const struct pass *pass, uint32_t round, size_t at,
                            size_t bytes)
{
    const int me = board->group.rank;

    if (pass->first <= me && me < pass->end && !pass->own_in_place) {
        const struct position own = own_piece(board, pass, at);
        const size_t offset = (size_t)me * pass->stride + at;

        if (own.stream.layout)
            cursor_copy(pass->to, offset, &own.stream, own.offset, bytes);
        else
            get(pass->to, offset, address_at(own.stream.base, (ptrdiff_t)own.offset), bytes);
    }
    for (int rank = pass->first; rank < pass->end; rank++) {
        if (rank != me)
            get(pass->to, (size_t)rank * pass->stride + at,
                piece_from(board, pass, rank, round, bytes), bytes);
    }
}

ADV_INLINE void take_reduced(struct board *board, const struct pass *pass, uint32_t round,
                             size_t at, size_t bytes)
{
    for (int rank = 0; rank < pass->end; rank++)
        board->operands[rank] =
            rank == board->group.rank
                ? own_piece(board, pass, at)
                : position_of(piece_from(board, pass, rank, round, bytes), bytes);
    fold(pass->reduction, &(struct position){*pass->to, at}, board->operands, pass->end, bytes);
}

ADV_INLINE void take(struct board *board, const struct pass *pass, uint32_t round, size_t at,
                     size_t bytes)
{
    prefetch_slots(board, pass->first, pass->end, round);
    if (!pass->reduction)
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

static ADV_NOINLINE void run_in_chunks(struct board *board, const struct pass *pass)
{
    const size_t piece_max = BOARD_PAYLOAD_MAX / payload_bytes(board, pass, 1);
    const size_t chunk = whole_units(board->crowded ? piece_max : min_size(piece_max, CHUNK_BYTES),
                                     pass->reduction ? pass->reduction->unit : 1);
    uint32_t round = offer(board, pass, 0, min_size(chunk, pass->bytes));

    for (size_t at = 0; at < pass->bytes; at += chunk, round++) {
        const size_t next = at + chunk;

        if (next < pass->bytes)
            offer(board, pass, next, min_size(chunk, pass->bytes - next));
        take(board, pass, round, at, min_size(chunk, pass->bytes - at));
    }
}

ADV_INLINE void run_pass(struct board *board, struct pass pass)
{
    if (likely(payload_bytes(board, &pass, pass.bytes) <= CHUNK_BYTES)) {
        take(board, &pass, offer(board, &pass, 0, pass.bytes), 0, pass.bytes);
    } else {
        /* A copy, so that the short way can keep the original in registers. */
        const struct pass copy = pass;

        run_in_chunks(board, &copy);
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

/* The first round: offers all but this rank's share, and reduces that into the second's payload. */
static const char *reduce_share(struct board *board, const struct pass *pass,
                                const struct chunk *chunk)
{
    const int me = board->group.rank, size = board->group.size;
    const size_t start = share_start(chunk, me), bytes = share_bytes(chunk, me),
                 end = start + bytes;
    char *payload = board_open_round(board, chunk->bytes);

    put(payload, &pass->from.stream, chunk->at, start);
    put(payload + end, &pass->from.stream, chunk->at + end, chunk->bytes - end);
    const uint32_t round = board_post(board);
    char *result = board_open_round(board, bytes);

    if (bytes) {
        prefetch_slots(board, 0, size, round);
        for (int rank = 0; rank < size; rank++)
            board->operands[rank] =
                rank == me
                    ? own_piece(board, pass, chunk->at + start)
                    : position_of(board_read(board, rank, round, chunk->bytes) + start, bytes);
        const struct position to = position_of(result, bytes);

        fold(pass->reduction, &to, board->operands, size, bytes);
    }
    board_finish(board, round);
    return result;
}

static void reduce_chunk(struct board *board, const struct pass *pass, const struct chunk *chunk)
{
    const int me = board->group.rank;
    const char *result = reduce_share(board, pass, chunk);
    const uint32_t round = board_post(board);

    if (pass->end)
        get(pass->to, chunk->at + share_start(chunk, me), result, share_bytes(chunk, me));
    for (int rank = 0; rank < pass->end && share_bytes(chunk, rank); rank++) {
        const size_t bytes = share_bytes(chunk, rank);

        if (rank != me)
            get(pass->to, chunk->at + share_start(chunk, rank),
                board_read(board, rank, round, bytes), bytes);
    }
    board_finish(board, round);
}

/* Gives the same bits as one pass, for a reduction over all ranks. */
static ADV_NOINLINE void reduce_in_shares(struct board *board, struct pass pass)
{
    const size_t size = (size_t)board->group.size, unit = pass.reduction->unit;
    const size_t most =
        board->crowded ? BOARD_PAYLOAD_MAX : min_size(size * CHUNK_BYTES, BOARD_PAYLOAD_MAX);
    const size_t step = whole_units(most, unit);

    for (size_t at = 0; at < pass.bytes; at += step) {
        const size_t bytes = min_size(step, pass.bytes - at);
        const size_t units = (max_size(bytes / size, SHARE_BYTES_MIN) + unit) / unit;

        reduce_chunk(board, &pass, &(struct chunk){at, bytes, round_up(units, 8) * unit});
    }
}

static bool pays_to_share(const struct board *board, size_t bytes)
{
    const size_t operands = (size_t)(board->group.size - 1) * bytes;

    return board->group.size > 2 &&
           operands > (board->crowded ? FLAT_SERIAL_MAX : REDUCE_ALONE_MAX);
}

/* This rank takes from ranks [0, end). */
ADV_INLINE struct pass reducing_pass(const struct call *call, bool offers, int end)
{
    const struct collective *c = call->collective;

    return (struct pass){.bytes = call->bytes,
                         .from = {c->in_place ? c->output : c->input, 0},
                         .offers = offers,
                         .personal = c->kind == COLLECTIVE_REDUCE_SCATTER,
                         .end = end,
                         .to = &c->output,
                         .reduction = c->reduction};
}

static void run_reduction(struct board *board, const struct call *call)
{
    const struct collective *c = call->collective;
    const int me = board->group.rank, size = board->group.size;
    bool offers = true, over_all = true;
    int end = size;

    if (c->kind == COLLECTIVE_REDUCE) {
        offers = me != c->root;
        end = offers ? 0 : size;
    } else if (c->kind == COLLECTIVE_SCAN || c->kind == COLLECTIVE_EXSCAN) {
        offers = me < size - 1;
        end = me + (c->kind == COLLECTIVE_SCAN);
        over_all = false;
    }
    const struct pass pass = reducing_pass(call, offers, end);

    if (over_all && !pass.personal && pays_to_share(board, call->bytes))
        reduce_in_shares(board, pass);
    else
        run_pass(board, pass);
}

static void run_barrier(struct board *board)
{
    board_open_round(board, 0);
    const uint32_t round = board_post(board);

    prefetch_slots(board, 0, board->group.size, round);
    for (int rank = 0; rank < board->group.size; rank++) {
        if (rank != board->group.rank)
            board_read(board, rank, round, 0);
    }
    board_finish(board, round);
}

/* A broadcast or a scatter. */
static void run_from_root(struct board *board, const struct call *call)
{
    const struct collective *c = call->collective;
    const bool scatters = c->kind == COLLECTIVE_SCATTER;

    run_pass(board, (struct pass){.bytes = call->bytes,
                                  .from = {scatters ? c->input : c->output, 0},
                                  .offers = board->group.rank == c->root,
                                  .personal = scatters,
                                  .first = c->root,
                                  .end = c->root + 1,
                                  .to = &c->output,
                                  .own_in_place = !scatters || c->in_place});
}

/* A gather, allgather or alltoall. */
static void run_from_all(struct board *board, const struct call *call)
{
    const struct collective *c = call->collective;
    const int me = board->group.rank;
    const bool rooted = c->kind == COLLECTIVE_GATHER, personal = c->kind == COLLECTIVE_ALLTOALL;
    const size_t own_offset = c->in_place && !personal ? (size_t)me * call->bytes : 0;

    run_pass(board, (struct pass){.bytes = call->bytes,
                                  .from = {c->in_place ? c->output : c->input, own_offset},
                                  .offers = !rooted || me != c->root,
                                  .personal = personal,
                                  .end = !rooted || me == c->root ? board->group.size : 0,
                                  .to = &c->output,
                                  .stride = call->bytes,
                                  .own_in_place = c->in_place});
}

bool flat_run(struct board *board, const struct call *call)
{
    const struct collective *c = call->collective;
    const size_t unit = c->reduction ? c->reduction->unit : 1;

    if (!flat_serves(c->kind, board->group.size, board->crowded, call->bytes, unit))
        return false;
    board_open_call(board, call->number, call->signature, unit);
    if (c->kind == COLLECTIVE_BARRIER)
        run_barrier(board);
    else if (c->reduction)
        run_reduction(board, call);
    else if (c->kind == COLLECTIVE_BCAST || c->kind == COLLECTIVE_SCATTER)
        run_from_root(board, call);
    else
        run_from_all(board, call);
    return true;
}
