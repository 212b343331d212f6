/*
 * The v forms, in one round. Only the two ranks of a pair know the length of their block, so a
 * payload starts with a table of its pieces, and a pair with a long block uses a message instead.
 */
#include "flat.h"
#include "flat_rule.h"
#include "payload.h"
#include "signature.h"

#include <stdlib.h>

struct entry {
    size_t bytes;
    size_t offset; /* In the payload, if the piece is there. */
};

/* A rank sends to [first_to, end_to), and receives from [first_from, end_from); not to itself. */
struct exchange {
    const struct collective *collective;
    int me, size;
    int first_to, end_to, first_from, end_from;
    bool personal; /* Otherwise one piece serves all readers. */
    size_t piece_max;
};

static const struct cursor *block_for(const struct exchange *exchange, int rank)
{
    const struct collective *c = exchange->collective;

    if (exchange->personal)
        return &c->inputs[rank];
    return c->in_place ? &c->outputs[exchange->me] : &c->input;
}

static const struct cursor *block_from(const struct exchange *exchange, int rank)
{
    const struct collective *c = exchange->collective;

    return c->outputs ? &c->outputs[rank] : &c->output;
}

static bool is_within(int rank, int first, int end)
{
    return first <= rank && rank < end;
}

static bool sends_message(const struct exchange *exchange, int rank)
{
    return rank != exchange->me && is_within(rank, exchange->first_to, exchange->end_to) &&
           block_for(exchange, rank)->bytes > exchange->piece_max;
}

static bool receives_message(const struct exchange *exchange, int rank)
{
    return rank != exchange->me && is_within(rank, exchange->first_from, exchange->end_from) &&
           block_from(exchange, rank)->bytes > exchange->piece_max;
}

/* Starts the long blocks, as a collective among those neighbours. */
static ADV_NOINLINE adv_request *start_messages(const struct exchange *exchange,
                                                const struct call *call)
{
    const size_t size = (size_t)exchange->size;
    struct cursor *inputs = must_alloc(2 * size * sizeof *inputs), *outputs = inputs + size;
    int *destinations = must_alloc(2 * size * sizeof *destinations), *sources = destinations + size;
    struct neighborhood neighbors = {.sources = sources, .destinations = destinations};

    /* Each rank starts with another peer, so that they do not all copy from one at a time. */
    for (int step = 1; step < exchange->size; step++) {
        const int to = (exchange->me + step) % exchange->size;
        const int from = (exchange->me + exchange->size - step) % exchange->size;

        if (sends_message(exchange, to)) {
            inputs[neighbors.destination_count] = *block_for(exchange, to);
            destinations[neighbors.destination_count++] = to;
        }
        if (receives_message(exchange, from)) {
            outputs[neighbors.source_count] = *block_from(exchange, from);
            sources[neighbors.source_count++] = from;
        }
    }
    const struct collective rest = {
        .kind = COLLECTIVE_NEIGHBOR, .inputs = inputs, .outputs = outputs, .neighbors = &neighbors};
    struct run *run =
        run_new(&(struct call){call->group, &rest, 0, call->number, call->signature}, false);

    run_plan_anywhere(run);
    free(inputs);
    free(destinations);
    run_start(run);
    return &run->request;
}

static bool has_messages(const struct exchange *exchange)
{
    for (int rank = 0; rank < exchange->size; rank++) {
        if (sends_message(exchange, rank) || receives_message(exchange, rank))
            return true;
    }
    return false;
}

/* Piece i is for the i-th of the other ranks. */
static const struct cursor *piece_of(const struct exchange *exchange, int index)
{
    return block_for(exchange, index + (index >= exchange->me));
}

static size_t bytes_on_board(const struct exchange *exchange, const struct cursor *block)
{
    return block->bytes <= exchange->piece_max ? block->bytes : 0;
}

static uint32_t offer(struct board *board, const struct exchange *exchange)
{
    const bool offers = exchange->end_to > exchange->first_to;
    const int pieces = !offers ? 0 : exchange->personal ? exchange->size - 1 : 1;
    size_t offset = (size_t)pieces * sizeof(struct entry), total = offset;

    for (int i = 0; i < pieces; i++)
        total += bytes_on_board(exchange, piece_of(exchange, i));
    char *payload = board_open_round(board, total, offers ? READ_BY_OTHERS : READ_BY_NONE);

    for (int i = 0; i < pieces; i++) {
        const struct cursor *block = piece_of(exchange, i);
        const struct entry entry = {block->bytes, offset};
        const size_t bytes = bytes_on_board(exchange, block);

        memcpy(payload + (size_t)i * sizeof entry, &entry, sizeof entry);
        payload_put(payload + offset, (struct position){block, 0}, bytes);
        offset += bytes;
    }
    return board_post(board);
}

static void take(struct board *board, const struct exchange *exchange, int rank, uint32_t round)
{
    const char *payload = board_read(board, rank, round);
    const int index = exchange->personal ? exchange->me - (exchange->me > rank) : 0;
    const struct cursor *block = block_from(exchange, rank);
    struct entry entry;

    memcpy(&entry, payload + (size_t)index * sizeof entry, sizeof entry);
    if (unlikely(entry.bytes != block->bytes))
        report_wrong_length(&board->group, board->number, board->signature, rank, entry.bytes,
                            block->bytes);
    payload_get((struct position){block, 0}, payload + entry.offset,
                bytes_on_board(exchange, block));
}

static struct exchange exchange_of(const struct board *board, const struct collective *c)
{
    const int me = board->group.rank, size = board->group.size;
    struct exchange exchange = {.collective = c,
                                .me = me,
                                .size = size,
                                .end_to = size,
                                .end_from = size,
                                .personal = kind_has(c->kind, INPUT_BY_BLOCK),
                                .piece_max = FLAT_VARYING_MAX};

    if (exchange.personal && (size_t)size * FLAT_VARYING_MAX > BOARD_PAYLOAD_MAX)
        exchange.piece_max = BOARD_PAYLOAD_MAX / (size_t)size - sizeof(struct entry);
    if (kind_has(c->kind, FROM_ROOT)) {
        exchange.first_from = c->root;
        exchange.end_from = c->root + 1;
        exchange.end_to = me == c->root ? size : 0;
    } else if (kind_has(c->kind, TO_ROOT)) {
        exchange.first_to = c->root;
        exchange.end_to = c->root + (me != c->root);
        exchange.end_from = me == c->root ? size : 0;
    }
    return exchange;
}

static void move_blocks(struct board *board, const struct call *call)
{
    const struct exchange exchange = exchange_of(board, call->collective);
    const int me = exchange.me;
    const uint32_t round = offer(board, &exchange);
    adv_request *messages = has_messages(&exchange) ? start_messages(&exchange, call) : NULL;

    if (is_within(me, exchange.first_from, exchange.end_from) && !call->collective->in_place) {
        const struct cursor *own = block_from(&exchange, me);

        cursor_copy(own, 0, block_for(&exchange, me), 0, own->bytes);
    }
    for (int rank = exchange.first_from; rank < exchange.end_from; rank++) {
        if (rank != me)
            take(board, &exchange, rank, round);
    }
    board_finish(board, round);
    if (messages)
        run_finish(messages);
}

/* Every rank offers its whole vector. In place the result may overlap its own piece of that. */
static void reduce_blocks(struct board *board, const struct call *call)
{
    const struct collective *c = call->collective;
    const int me = board->group.rank;
    char *own = board_open_round(board, call->bytes, READ_BY_ALL);
    size_t start = 0;

    payload_put(own, (struct position){c->in_place ? &c->output : &c->input, 0}, call->bytes);
    const uint32_t round = board_post(board);

    for (int rank = 0; rank < me; rank++)
        start += c->outputs[rank].bytes;
    for (int rank = 0; rank < board->group.size; rank++)
        board->operands[rank] =
            position_of((rank == me ? own : board_read(board, rank, round)) + start);
    fold(c->reduction, (struct position){&c->output, 0}, board->operands, board->group.size,
         c->outputs[me].bytes);
    board_finish(board, round);
}

void flat_run_varying(struct board *board, const struct call *call)
{
    const struct collective *c = call->collective;
    uint64_t lengths = 0;

    for (int rank = 0; c->reduction && rank < board->group.size; rank++)
        lengths = lengths * UINT32_MAX + c->outputs[rank].bytes;
    board_open_call(board, call->number, call->signature, lengths);
    if (c->reduction)
        reduce_blocks(board, call);
    else
        move_blocks(board, call);
}
