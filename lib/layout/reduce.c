/* Resolves operations, and brings operands into the form that each kind needs. */
#include "errors.h"
#include "kernels.h"

#include <stdlib.h>

/* Operands that must be copied go through scratch space of about this size. */
enum { SCRATCH_BYTES = 8 * KIB };

#define COMMUTATIVE(name) [ADV_OP_##name] = {.kind = ADV_OP_##name, .commutative = true}

const adv_op predefined_ops[ADV_OP_USER] = {
    COMMUTATIVE(MAX),
    COMMUTATIVE(MIN),
    COMMUTATIVE(SUM),
    COMMUTATIVE(PRODUCT),
    COMMUTATIVE(LOGICAL_AND),
    COMMUTATIVE(BIT_AND),
    COMMUTATIVE(LOGICAL_OR),
    COMMUTATIVE(BIT_OR),
    COMMUTATIVE(LOGICAL_XOR),
    COMMUTATIVE(BIT_XOR),
    COMMUTATIVE(MIN_LOC),
    COMMUTATIVE(MAX_LOC),
    [ADV_OP_REPLACE] = {.kind = ADV_OP_REPLACE},
    [ADV_OP_KEEP] = {.kind = ADV_OP_KEEP},
};

const char *op_name(adv_op_kind kind)
{
    static const char *const names[] = {
        [ADV_OP_MAX] = "maximum",
        [ADV_OP_MIN] = "minimum",
        [ADV_OP_SUM] = "sum",
        [ADV_OP_PRODUCT] = "product",
        [ADV_OP_LOGICAL_AND] = "logical and",
        [ADV_OP_BIT_AND] = "bitwise and",
        [ADV_OP_LOGICAL_OR] = "logical or",
        [ADV_OP_BIT_OR] = "bitwise or",
        [ADV_OP_LOGICAL_XOR] = "logical xor",
        [ADV_OP_BIT_XOR] = "bitwise xor",
        [ADV_OP_MIN_LOC] = "min-loc",
        [ADV_OP_MAX_LOC] = "max-loc",
        [ADV_OP_REPLACE] = "replace",
        [ADV_OP_KEEP] = "no-op",
    };

    return (size_t)kind < count_of(names) ? names[kind] : "user operation";
}

static void take_right(char *out, const char *left, const char *right, size_t bytes)
{
    (void)left;
    if (out != right && bytes)
        memcpy(out, right, bytes);
}

static void take_left(char *out, const char *left, const char *right, size_t bytes)
{
    (void)right;
    take_right(out, NULL, left, bytes);
}

reduce_kernel *reduce_kernel_for(adv_op_kind kind, adv_element element)
{
    if (likely((unsigned)kind < ADV_OP_REPLACE && (unsigned)element < ADV_ELEMENT_MIXED)) {
        reduce_kernel *kernel = (*widest_kernels())[element][kind];

        return kernel ? kernel : scalar_kernels[element][kind];
    }
    if (kind == ADV_OP_REPLACE)
        return take_right;
    return kind == ADV_OP_KEEP ? take_left : NULL;
}

adv_result reduction_open(struct reduction *reduction, const adv_op *op, const adv_layout *layout)
{
    if (unlikely(!op))
        return error_set(ADV_ERR_ARGUMENT, "the operation is null");
    if (!layout)
        layout = layout_of(ADV_ELEMENT_BYTE);

    /* Without data there is nothing to combine, so any operation will do. */
    reduce_kernel *kernel = layout->size ? reduce_kernel_for(op->kind, layout->element) : take_left;
    if (unlikely(!kernel && op->kind != ADV_OP_USER))
        return error_set(ADV_ERR_ARGUMENT, "the operation '%s' is not defined on %s",
                         op_name(op->kind), element_name(layout->element));

    const bool by_element = kernel && layout->element != ADV_ELEMENT_MIXED;
    *reduction = (struct reduction){.kernel = kernel,
                                    .unit = by_element ? layout_of(layout->element)->size
                                                       : max_size(layout->size, 1),
                                    .layout = layout,
                                    .op = *op};
    return ADV_OK;
}

/* Whether packed elements already lie as the user's function expects them. */
static bool usable_as_is(const adv_layout *layout, const char *packed)
{
    return layout->dense &&
           !((uintptr_t)address_at(packed, -layout->true_lower) & (layout->alignment - 1));
}

/* Room for count elements in the user's layout. A function may touch their padding too. */
static void *scratch_array(const adv_layout *layout, size_t count, struct cursor *array)
{
    ptrdiff_t low = layout->true_lower, high = low + layout->true_extent;

    if (layout->lower < low)
        low = layout->lower;
    if (layout->lower + layout->extent > high)
        high = layout->lower + layout->extent;
    high += (ptrdiff_t)(count - 1) * layout->extent;

    char *memory = must_alloc((size_t)(high - low) + CACHE_LINE);
    *array = (struct cursor){(char *)round_up((uintptr_t)address_at(memory, -low), CACHE_LINE),
                             count * layout->size, layout};
    return memory;
}

static void reduce_unpacked(const struct reduction *reduction, char *out, const char *left,
                            const char *right, size_t bytes)
{
    const adv_layout *layout = reduction->layout;
    const bool apart = layout->extent >= layout->true_extent;
    const size_t batch =
        apart ? min_size(bytes / layout->size, SCRATCH_BYTES / (size_t)layout->extent + 1) : 1;
    struct cursor lefts, rights;
    void *left_memory = scratch_array(layout, batch, &lefts);
    void *right_memory = scratch_array(layout, batch, &rights);

    for (size_t done = 0; done < bytes; done += lefts.bytes) {
        const size_t length = min_size(lefts.bytes, bytes - done);

        layout_unpack(&lefts, 0, left + done, length);
        layout_unpack(&rights, 0, right + done, length);
        reduction->op.call(reduction, lefts.base, rights.base, length / layout->size);
        layout_pack(&rights, 0, out + done, length);
    }
    free(left_memory);
    free(right_memory);
}

void reduce_by_user(const struct reduction *reduction, char *out, const char *left,
                    const char *right, size_t bytes)
{
    const adv_layout *layout = reduction->layout;

    if (!bytes)
        return;
    if (out == left || !usable_as_is(layout, left) || !usable_as_is(layout, out)) {
        reduce_unpacked(reduction, out, left, right, bytes);
        return;
    }
    take_right(out, left, right, bytes);
    reduction->op.call(reduction, address_at(left, -layout->true_lower),
                       address_at(out, -layout->true_lower), bytes / layout->size);
}

static void reduce_in_place(const struct reduction *reduction, char *own, const char *operand,
                            enum operand_side side, size_t bytes)
{
    if (side == OPERAND_LEFT)
        reduce(reduction, own, operand, own, bytes);
    else
        reduce(reduction, own, own, operand, bytes);
}

void reduce_into(const struct reduction *reduction, const struct cursor *buffer, size_t offset,
                 const char *operand, enum operand_side side, size_t bytes)
{
    _Alignas(CACHE_LINE) char scratch[SCRATCH_BYTES];

    if (!bytes || reduction->kernel == (side == OPERAND_LEFT ? take_right : take_left))
        return;
    if (!buffer->layout) {
        reduce_in_place(reduction, buffer->base + offset, operand, side, bytes);
        return;
    }
    const size_t batch = max_size(sizeof scratch / reduction->unit, 1) * reduction->unit;
    char *packed = batch <= sizeof scratch ? scratch : must_alloc(batch);
    for (size_t done = 0; done < bytes; done += batch) {
        const size_t length = min_size(batch, bytes - done);

        layout_pack(buffer, offset + done, packed, length);
        reduce_in_place(reduction, packed, operand + done, side, length);
        layout_unpack(buffer, offset + done, packed, length);
    }
    if (packed != scratch)
        free(packed);
}
