/* The native calls of adverb/layout.h. */
#include "context.h"
#include "errors.h"
#include "reduce.h"

#include <stdlib.h>

static const adv_layout *or_bytes(const adv_layout *layout)
{
    return layout ? layout : layout_of(ADV_ELEMENT_BYTE);
}

const adv_layout *adv_layout_of(adv_element element)
{
    if (likely((unsigned)element < ADV_ELEMENT_MIXED))
        return layout_of(element);
    api_failed(NULL, __func__, error_set(ADV_ERR_ARGUMENT, "%d is not an element", (int)element));
    return NULL;
}

adv_result adv_layout_strided(size_t count, size_t length, ptrdiff_t stride,
                              const adv_layout *element, const adv_layout **result)
{
    if (!result)
        return api_null_argument(__func__, "result");
    element = or_bytes(element);
    return api_return(
        NULL, __func__,
        layout_strided(count, length, scaled(stride, element->extent), element, result));
}

struct blocks {
    const size_t *lengths;
    const ptrdiff_t *starts;
    const adv_layout *element;
};

static adv_field read_block(const void *list, size_t index)
{
    const struct blocks *blocks = list;

    return (adv_field){scaled(blocks->starts[index], blocks->element->extent),
                       blocks->lengths ? blocks->lengths[index] : 1, blocks->element};
}

adv_result adv_layout_indexed(size_t count, const size_t *lengths, const ptrdiff_t *starts,
                              const adv_layout *element, const adv_layout **result)
{
    const struct blocks blocks = {lengths, starts, or_bytes(element)};

    if (!result || (count && !starts))
        return api_null_argument(__func__, result ? "starts" : "result");
    return api_return(NULL, __func__, layout_listed(count, read_block, &blocks, false, result));
}

static adv_field read_field(const void *list, size_t index)
{
    const adv_field *field = (const adv_field *)list + index;

    return (adv_field){field->offset, field->count, or_bytes(field->layout)};
}

adv_result adv_layout_record(size_t count, const adv_field *fields, ptrdiff_t extent,
                             const adv_layout **result)
{
    const adv_layout *listed = NULL;

    if (!result || (count && !fields))
        return api_null_argument(__func__, result ? "fields" : "result");
    adv_result outcome = layout_listed(count, read_field, fields, false, &listed);
    if (!outcome)
        outcome = layout_resized(listed, 0, extent, result);
    layout_release(listed);
    return api_return(NULL, __func__, outcome);
}

adv_result adv_layout_free(const adv_layout **layout)
{
    if (!layout)
        return api_null_argument(__func__, "layout");
    layout_release(*layout);
    *layout = NULL;
    return ADV_OK;
}

size_t adv_layout_size(const adv_layout *layout)
{
    return or_bytes(layout)->size;
}

ptrdiff_t adv_layout_extent(const adv_layout *layout)
{
    return or_bytes(layout)->extent;
}

static adv_result open_range(struct cursor *cursor, adv_data data, size_t offset,
                             const void *packed, size_t length)
{
    const adv_result result = api_open_data(cursor, data);

    if (result)
        return result;
    if (offset > cursor->bytes || length > cursor->bytes - offset)
        return error_set(ADV_ERR_ARGUMENT, "%zu bytes at offset %zu lie outside the data's %zu",
                         length, offset, cursor->bytes);
    if (length && !packed)
        return error_set(ADV_ERR_ARGUMENT, "the packed buffer is a null pointer");
    return ADV_OK;
}

adv_result adv_pack(adv_data from, size_t offset, void *to, size_t length)
{
    struct cursor cursor;
    const adv_result result = open_range(&cursor, from, offset, to, length);

    if (!result)
        cursor_pack(&cursor, offset, to, length);
    return api_return(NULL, __func__, result);
}

adv_result adv_unpack(adv_data to, size_t offset, const void *from, size_t length)
{
    struct cursor cursor;
    const adv_result result = open_range(&cursor, to, offset, from, length);

    if (!result)
        cursor_unpack(&cursor, offset, from, length);
    return api_return(NULL, __func__, result);
}

const adv_op *adv_op_of(adv_op_kind kind)
{
    if (likely((unsigned)kind < ADV_OP_USER))
        return op_of(kind);
    api_failed(NULL, __func__,
               error_set(ADV_ERR_ARGUMENT, "%d is not a predefined operation", (int)kind));
    return NULL;
}

static void call_native(const struct reduction *reduction, const void *left, void *right,
                        size_t count)
{
    ((adv_op_function *)reduction->op.function)(left, right, count, reduction->op.argument);
}

adv_result adv_op_create(adv_op_function *function, void *argument, bool commutative,
                         const adv_op **result)
{
    if (!function || !result)
        return api_null_argument(__func__, result ? "function" : "result");

    adv_op *op = must_alloc(sizeof *op);
    *op = (adv_op){.kind = ADV_OP_USER,
                   .commutative = commutative,
                   .call = call_native,
                   .function = (void (*)(void))function,
                   .argument = argument};
    *result = op;
    return ADV_OK;
}

adv_result adv_op_free(const adv_op **op)
{
    if (!op)
        return api_null_argument(__func__, "op");
    if (*op && (*op)->kind == ADV_OP_USER)
        free((void *)(uintptr_t)*op);
    *op = NULL;
    return ADV_OK;
}
