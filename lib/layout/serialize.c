/*
 * A layout without pointers: each layout inside it once, parts before the whole, as a header and
 * then its pieces.
 */
#include "errors.h"
#include "map.h"
#include "piece.h"

#include <stdlib.h>

struct flat_header {
    int64_t lower, extent;
    uint64_t piece_count;
    uint32_t element, alignment;
};

struct flat_piece {
    uint64_t count, bytes;
    int64_t offset, stride;
    uint64_t inner; /* 0 for a run; otherwise which earlier layout, from 1. */
};

struct written {
    struct map_node node; /* Keyed by the layout's address. */
    uint64_t number;
    struct written *previous;
};

struct writer {
    char *form;
    size_t bytes, capacity;
    struct map written; /* The inner layouts so far. */
    struct written *last;
};

static void put(struct writer *writer, const void *item, size_t bytes)
{
    if (writer->bytes + bytes > writer->capacity) {
        writer->capacity = max_size(256, 2 * writer->capacity);
        writer->form = must_realloc(writer->form, writer->capacity, 1);
    }
    memcpy(writer->form + writer->bytes, item, bytes);
    writer->bytes += bytes;
}

static uint64_t number_of(const struct writer *writer, const adv_layout *inner)
{
    const struct map_key key = {.low = (uintptr_t)inner};
    struct map_node *node = inner ? map_find(&writer->written, key) : NULL;

    return node ? container_of(node, struct written, node)->number : 0;
}

static void remember(struct writer *writer, const adv_layout *inner)
{
    struct written *entry = must_alloc(sizeof *entry);

    *entry = (struct written){.node.key.low = (uintptr_t)inner,
                              .number = writer->written.count + 1,
                              .previous = writer->last};
    map_insert(&writer->written, &entry->node);
    writer->last = entry;
}

static void write_layout(struct writer *writer, const adv_layout *layout)
{
    const struct flat_header header = {layout->lower, layout->extent, layout->piece_count,
                                       layout->element, layout->alignment};

    for (size_t i = 0; i < layout->piece_count; i++) {
        const adv_layout *inner = layout->pieces[i].inner;

        if (inner && !number_of(writer, inner)) {
            write_layout(writer, inner);
            remember(writer, inner);
        }
    }
    put(writer, &header, sizeof header);
    for (size_t i = 0; i < layout->piece_count; i++) {
        const struct piece *piece = &layout->pieces[i];
        const struct flat_piece flat = {piece->count, piece->bytes, piece->offset, piece->stride,
                                        number_of(writer, piece->inner)};

        put(writer, &flat, sizeof flat);
    }
}

void *layout_serialize(const adv_layout *layout, size_t *bytes)
{
    struct writer writer = {0};

    write_layout(&writer, layout);
    map_destroy(&writer.written);
    while (writer.last) {
        struct written *entry = writer.last;

        writer.last = entry->previous;
        free(entry);
    }
    *bytes = writer.bytes;
    return writer.form;
}

struct reader {
    const char *form;
    size_t bytes;
    const adv_layout **layouts;
    size_t layout_count;
};

static bool take(struct reader *reader, void *item, size_t bytes)
{
    if (bytes > reader->bytes)
        return false;
    memcpy(item, reader->form, bytes);
    reader->form += bytes;
    reader->bytes -= bytes;
    return true;
}

static adv_result malformed(void)
{
    return error_set(ADV_ERR_ARGUMENT, "the description of a layout is malformed");
}

static bool read_piece(struct reader *reader, struct piece *piece)
{
    struct flat_piece flat;

    if (!take(reader, &flat, sizeof flat) || flat.inner > reader->layout_count)
        return false;
    *piece = (struct piece){.count = flat.count,
                            .bytes = flat.bytes,
                            .offset = flat.offset,
                            .stride = flat.stride,
                            .inner = flat.inner ? reader->layouts[flat.inner - 1] : NULL};
    return piece->count && piece->bytes && (!piece->inner || piece->inner->size == piece->bytes);
}

static adv_result read_layout(struct reader *reader, const adv_layout **result)
{
    struct flat_header header;
    struct builder builder = {0};

    if (!take(reader, &header, sizeof header) || header.element > ADV_ELEMENT_MIXED ||
        !header.alignment || !within_limit(header.lower) || !within_limit(header.extent))
        return malformed();
    for (size_t i = 0; i < header.piece_count && !builder.result; i++) {
        struct piece piece;

        if (read_piece(reader, &piece))
            builder_add(&builder, piece);
        else
            builder.result = malformed();
    }
    const adv_layout model = {.lower = header.lower,
                              .extent = header.extent,
                              .element = (adv_element)header.element,
                              .alignment = header.alignment};
    return builder_finish(&builder, &model, result);
}

adv_result layout_deserialize(const void *form, size_t bytes, const adv_layout **result)
{
    const size_t most = bytes / sizeof(struct flat_header) + 1;
    struct reader reader = {form, bytes, must_calloc(most, sizeof(const adv_layout *)), 0};
    adv_result outcome;

    do {
        outcome = read_layout(&reader, &reader.layouts[reader.layout_count]);
        reader.layout_count += !outcome;
    } while (!outcome && reader.bytes);
    if (!outcome)
        *result = reader.layouts[--reader.layout_count];
    while (reader.layout_count)
        layout_release(reader.layouts[--reader.layout_count]);
    free(reader.layouts);
    return outcome;
}
