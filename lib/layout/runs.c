/* Where a stream lies in memory, for those who move it by other means. */
#include "piece.h"

struct iovec cursor_span(const struct cursor *cursor)
{
    const adv_layout *layout = cursor->layout;

    if (!layout || !cursor->bytes)
        return (struct iovec){cursor->base, cursor->bytes};
    const ptrdiff_t reach = (ptrdiff_t)((cursor->bytes - 1) / layout->size) * layout->extent;
    char *first = address_at(cursor->base, layout->true_lower);
    return (struct iovec){address_at(first, reach < 0 ? reach : 0),
                          (size_t)layout->true_extent +
                              (reach < 0 ? -(size_t)reach : (size_t)reach)};
}

struct run_list {
    struct iovec *runs;
    size_t count, capacity;
    const char *end; /* Of the last run. */
    size_t wanted;   /* Bytes that are still to be listed. */
};

/* This and the next give false once the list is complete or full. */
static bool list_run(struct run_list *list, char *address, size_t bytes)
{
    bytes = min_size(bytes, list->wanted);
    if (list->count && address == list->end)
        list->runs[list->count - 1].iov_len += bytes;
    else if (list->count < list->capacity)
        list->runs[list->count++] = (struct iovec){address, bytes};
    else
        return false;
    list->end = address_at(address, (ptrdiff_t)bytes);
    list->wanted -= bytes;
    return list->wanted > 0;
}

/* Lists the pieces [piece, end), less the first's first `offset` bytes. */
static bool list_pieces(struct run_list *list, const struct piece *piece, const struct piece *end,
                        const char *base, size_t offset)
{
    for (; piece < end; piece++) {
        const adv_layout *inner = piece->inner;
        size_t index = offset / piece->bytes;

        for (offset %= piece->bytes; index < piece->count; index++, offset = 0) {
            char *block = block_address(piece, base, index);
            const struct piece *first = inner ? piece_at(inner, offset) : NULL;
            const bool more =
                first ? list_pieces(list, first, inner->pieces + inner->piece_count, block,
                                    offset - first->start)
                      : list_run(list, address_at(block, (ptrdiff_t)offset), piece->bytes - offset);

            if (!more)
                return false;
        }
    }
    return true;
}

size_t cursor_runs(const struct cursor *cursor, size_t offset, size_t bytes, struct iovec *runs,
                   size_t capacity, size_t *covered)
{
    struct run_list list = {.runs = runs, .capacity = capacity, .wanted = bytes};

    if (bytes && cursor->layout) {
        const struct piece all = piece_of_cursor(cursor);

        list_pieces(&list, &all, &all + 1, cursor->base, offset);
    } else if (bytes) {
        list_run(&list, address_at(cursor->base, (ptrdiff_t)offset), bytes);
    }
    *covered = bytes - list.wanted;
    return list.count;
}
