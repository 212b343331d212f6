/* The constructors, and the rules by which bounds pass from parts to the whole. */
#include "errors.h"
#include "piece.h"

/* One bound of a layout under construction. One that was set outweighs any that is only found. */
struct bound {
    enum { BOUND_NONE, BOUND_FOUND, BOUND_FIXED } weight;
    wide_int outward; /* The upper bound, or the lower one negated. */
};

struct draft {
    struct layout_builder data;
    struct bound lower, upper;
    adv_element element;
    unsigned alignment;
};

static void widen(struct bound *bound, bool fixed, wide_int outward)
{
    const struct bound offered = {fixed ? BOUND_FIXED : BOUND_FOUND, outward};

    if (offered.weight > bound->weight ||
        (offered.weight == bound->weight && outward > bound->outward))
        *bound = offered;
}

static void add_data(struct draft *draft, ptrdiff_t offset, size_t count, ptrdiff_t stride,
                     const adv_layout *part)
{
    struct piece piece = piece_of_array(part, count, stride);

    draft->element =
        !draft->data.size || draft->element == part->element ? part->element : ADV_ELEMENT_MIXED;
    if (part->alignment > draft->alignment)
        draft->alignment = part->alignment;
    piece.offset += offset;
    builder_add(&draft->data, piece);
}

/* Adds count elements of part, stride bytes apart. */
static void add(struct draft *draft, ptrdiff_t offset, size_t count, ptrdiff_t stride,
                const adv_layout *part)
{
    if (!count || !(part->size || part->lower_fixed || part->upper_fixed))
        return;
    if (!within_limit(offset) || !within_limit(count) ||
        !within_limit((wide_int)count * part->size)) {
        draft->data.result = layout_too_large();
        return;
    }
    const wide_int first = (wide_int)offset + part->lower;
    const wide_int reach = (wide_int)(count - 1) * stride;

    widen(&draft->lower, part->lower_fixed, -(first + (reach < 0 ? reach : 0)));
    widen(&draft->upper, part->upper_fixed, first + (reach > 0 ? reach : 0) + part->extent);
    if (part->size)
        add_data(draft, offset, count, stride, part);
}

static adv_result finish(struct draft *draft, bool padded, const adv_layout **result)
{
    const unsigned alignment = draft->alignment ? draft->alignment : 1;
    wide_int extent = draft->upper.outward + draft->lower.outward;

    if (padded && draft->upper.weight != BOUND_FIXED && extent > 0)
        extent += -extent & (alignment - 1);
    if (!within_limit(draft->lower.outward) || !within_limit(extent))
        draft->data.result = layout_too_large();

    const adv_layout model = {.lower = (ptrdiff_t)-draft->lower.outward,
                              .extent = (ptrdiff_t)extent,
                              .lower_fixed = draft->lower.weight == BOUND_FIXED,
                              .upper_fixed = draft->upper.weight == BOUND_FIXED,
                              .element = draft->data.size ? draft->element : ADV_ELEMENT_MIXED,
                              .alignment = alignment};
    return builder_finish(&draft->data, &model, result);
}

static adv_result repeated(size_t count, ptrdiff_t stride, const adv_layout *part,
                           const adv_layout **result)
{
    struct draft draft = {0};

    add(&draft, 0, count, stride, part);
    return finish(&draft, false, result);
}

adv_result layout_strided(size_t count, size_t length, ptrdiff_t stride_bytes,
                          const adv_layout *element, const adv_layout **result)
{
    const adv_layout *block = NULL;

    if (count == 1)
        return repeated(length, element->extent, element, result);
    if (length == 1)
        return repeated(count, stride_bytes, element, result);
    adv_result outcome = repeated(length, element->extent, element, &block);
    if (!outcome)
        outcome = repeated(count, stride_bytes, block, result);
    layout_release(block);
    return outcome;
}

adv_result layout_listed(size_t count, field_reader *read, const void *list, bool padded,
                         const adv_layout **result)
{
    struct draft draft = {0};

    for (size_t i = 0; i < count && !draft.data.result; i++) {
        const adv_field field = read(list, i);

        add(&draft, field.offset, field.count, field.layout->extent, field.layout);
    }
    return finish(&draft, padded, result);
}

adv_result layout_resized(const adv_layout *old, ptrdiff_t lower, ptrdiff_t extent,
                          const adv_layout **result)
{
    struct draft draft = {0};

    add(&draft, 0, 1, 0, old);
    draft.lower = (struct bound){BOUND_FIXED, -(wide_int)lower};
    draft.upper = (struct bound){BOUND_FIXED, (wide_int)lower + extent};
    return finish(&draft, false, result);
}
