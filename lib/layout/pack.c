/* Moves any range of a stream between a user's buffer and packed bytes. */
#include "blocks.h"
#include "piece.h"

enum direction { PACK, UNPACK };

/* An array of elements with few runs is copied a field at a time across a tile of elements, so that
 * the size of a run is looked at once per tile. */
enum { FEW_RUNS = 16, TILE_BYTES = 8 * KIB, TILE_MIN = 4 };

ADV_INLINE void move_run(enum direction direction, char *memory, char *stream, size_t bytes)
{
    if (direction == PACK)
        copy_run(stream, memory, bytes);
    else
        copy_run(memory, stream, bytes);
}

static void move_runs(enum direction direction, struct row memory, struct row stream, size_t count,
                      size_t bytes)
{
    if (direction == PACK)
        copy_blocks(stream, memory, count, bytes);
    else
        copy_blocks(memory, stream, count, bytes);
}

/* count whole elements, a field at a time. */
static void move_tile(enum direction direction, const adv_layout *layout, struct row memory,
                      struct row stream, size_t count)
{
    const char *base = memory.first;

    for (size_t p = 0; p < layout->piece_count; p++) {
        const struct piece *piece = &layout->pieces[p];

        for (size_t i = 0; i < piece->count; i++, stream.first += piece->bytes) {
            memory.first = block_address(piece, base, i);
            if (piece->inner)
                move_tile(direction, piece->inner, memory, stream, count);
            else
                move_runs(direction, memory, stream, count, piece->bytes);
        }
    }
}

/* How many of a row's elements to take at once. */
static size_t tile_length(const struct piece *piece)
{
    const size_t distance = (size_t)(piece->stride < 0 ? -piece->stride : piece->stride);

    return TILE_BYTES / max_size(piece->bytes, min_size(distance, 2 * (size_t)CACHE_LINE));
}

static void move_element(enum direction direction, const adv_layout *layout, const char *base,
                         size_t offset, char *stream, size_t bytes);

/* count whole blocks of a piece, from the one at `memory` on. */
static void move_blocks(enum direction direction, const struct piece *piece, char *memory,
                        char *stream, size_t count)
{
    struct row in_memory = {memory, piece->stride};
    struct row in_stream = {stream, (ptrdiff_t)piece->bytes};

    if (!piece->inner) {
        move_runs(direction, in_memory, in_stream, count, piece->bytes);
        return;
    }
    const size_t tile = count < TILE_MIN || piece->inner->runs > FEW_RUNS ? 1 : tile_length(piece);
    while (count) {
        size_t taken = min_size(tile, count);

        if (taken >= TILE_MIN) {
            move_tile(direction, piece->inner, in_memory, in_stream, taken);
        } else {
            move_element(direction, piece->inner, in_memory.first, 0, in_stream.first,
                         piece->bytes);
            taken = 1;
        }
        in_memory.first = address_at(in_memory.first, (ptrdiff_t)taken * piece->stride);
        in_stream.first += taken * piece->bytes;
        count -= taken;
    }
}

static void move_within_block(enum direction direction, const struct piece *piece, char *block,
                              size_t offset, char *stream, size_t bytes)
{
    if (piece->inner)
        move_element(direction, piece->inner, block, offset, stream, bytes);
    else
        move_run(direction, block + offset, stream, bytes);
}

/* Bytes [offset, offset + bytes) of one piece's stream. */
static void move_piece(enum direction direction, const struct piece *piece, const char *base,
                       size_t offset, char *stream, size_t bytes)
{
    size_t index = offset / piece->bytes;
    const size_t skipped = offset % piece->bytes;

    if (skipped) {
        const size_t head = min_size(bytes, piece->bytes - skipped);

        move_within_block(direction, piece, block_address(piece, base, index++), skipped, stream,
                          head);
        stream += head;
        bytes -= head;
    }
    const size_t whole = bytes / piece->bytes, tail = bytes % piece->bytes;
    if (whole)
        move_blocks(direction, piece, block_address(piece, base, index), stream, whole);
    if (tail)
        move_within_block(direction, piece, block_address(piece, base, index + whole), 0,
                          stream + bytes - tail, tail);
}

/* An irregular list spends its time here, in pieces of one or two runs. */
ADV_INLINE void move_whole_piece(enum direction direction, const struct piece *piece,
                                 const char *base, char *stream)
{
    char *memory = address_at(base, piece->offset);

    if (piece->inner || piece->count > 2) {
        move_blocks(direction, piece, memory, stream, piece->count);
        return;
    }
    const size_t bytes = piece->bytes;
    char *second = piece->count == 2 ? address_at(memory, piece->stride) : NULL;
    move_run(direction, memory, stream, bytes);
    if (second)
        move_run(direction, second, stream + bytes, bytes);
}

/* The same as below, for a layout that has places. */
static void move_places(enum direction direction, const adv_layout *layout, const char *base,
                        size_t offset, char *stream, size_t bytes)
{
    const size_t unit = layout->place_bytes, skipped = offset % unit;
    const uint32_t *places = layout->places + offset / unit;
    char *lowest = address_at(base, layout->true_lower);

    if (skipped) {
        const size_t head = min_size(bytes, unit - skipped);

        move_run(direction, lowest + *places++ + skipped, stream, head);
        stream += head;
        bytes -= head;
    }
    const size_t whole = bytes / unit, tail = bytes % unit;
    if (direction == PACK)
        gather_blocks(stream, lowest, places, whole, unit);
    else
        scatter_blocks(lowest, places, stream, whole, unit);
    if (tail)
        move_run(direction, lowest + places[whole], stream + bytes - tail, tail);
}

/* Bytes [offset, offset + bytes) of one element's stream. */
static void move_element(enum direction direction, const adv_layout *layout, const char *base,
                         size_t offset, char *stream, size_t bytes)
{
    if (layout->places) {
        move_places(direction, layout, base, offset, stream, bytes);
        return;
    }
    const struct piece *piece = piece_at(layout, offset);
    for (size_t skipped = offset - piece->start; bytes; piece++, skipped = 0) {
        size_t length = piece->count * piece->bytes - skipped;

        if (likely(!skipped && length <= bytes)) {
            move_whole_piece(direction, piece, base, stream);
        } else {
            length = min_size(length, bytes);
            move_piece(direction, piece, base, skipped, stream, length);
        }
        stream += length;
        bytes -= length;
    }
}

static void move(enum direction direction, const struct cursor *cursor, size_t offset, char *stream,
                 size_t bytes)
{
    if (bytes) {
        const struct piece all = piece_of_cursor(cursor);

        move_piece(direction, &all, cursor->base, offset, stream, bytes);
    }
}

void layout_pack(const struct cursor *from, size_t offset, char *to, size_t bytes)
{
    move(PACK, from, offset, to, bytes);
}

void layout_unpack(const struct cursor *to, size_t offset, const char *from, size_t bytes)
{
    move(UNPACK, to, offset, address_at(from, 0), bytes);
}

void cursor_copy(const struct cursor *to, size_t to_offset, const struct cursor *from,
                 size_t from_offset, size_t bytes)
{
    char packed[TILE_BYTES];

    if (!bytes)
        return;
    if (!to->layout) {
        cursor_pack(from, from_offset, to->base + to_offset, bytes);
        return;
    }
    if (!from->layout) {
        layout_unpack(to, to_offset, from->base + from_offset, bytes);
        return;
    }
    for (size_t done = 0; done < bytes; done += sizeof packed) {
        const size_t length = min_size(sizeof packed, bytes - done);

        layout_pack(from, from_offset + done, packed, length);
        layout_unpack(to, to_offset + done, packed, length);
    }
}

/*
 * A block copy takes another core's lines without fetching them, and reads them in bulk; short
 * loads and stores wait for each line. So short runs go through a stage in this core's cache.
 */
enum { STAGE_BYTES = 32 * KIB, BLOCK_COPY_MIN = 2 * KIB };

static bool needs_stage(const adv_layout *layout, size_t bytes)
{
    return bytes >= BLOCK_COPY_MIN && layout->size / layout->runs < BLOCK_COPY_MIN;
}

static ADV_NOINLINE void move_staged(enum direction direction, const struct cursor *cursor,
                                     size_t offset, char *stream, size_t bytes)
{
    _Alignas(CACHE_LINE) char stage[STAGE_BYTES];

    for (size_t done = 0; done < bytes; done += sizeof stage) {
        size_t length = min_size(sizeof stage, bytes - done);

        /* Hides the bound, from which a compiler would make a copy loop of its own. */
        __asm__("" : "+r"(length));
        if (direction == UNPACK)
            memcpy(stage, stream + done, length);
        move(direction, cursor, offset + done, stage, length);
        if (direction == PACK)
            memcpy(stream + done, stage, length);
    }
}

void layout_pack_shared(const struct cursor *from, size_t offset, char *to, size_t bytes)
{
    (needs_stage(from->layout, bytes) ? move_staged : move)(PACK, from, offset, to, bytes);
}

void layout_unpack_shared(const struct cursor *to, size_t offset, const char *from, size_t bytes)
{
    (needs_stage(to->layout, bytes) ? move_staged : move)(UNPACK, to, offset, address_at(from, 0),
                                                          bytes);
}
