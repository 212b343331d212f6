/* Layouts against a naive model: the list of every byte's offset. */
#include "errors.h"
#include "piece.h"
#include "unit.h"

#include <stdlib.h>

enum { MODEL_BYTES_MAX = 6000 };

struct model {
    const adv_layout *layout;
    size_t size;
    ptrdiff_t *offsets;
    ptrdiff_t lower, upper;
    bool fixed; /* The bounds were set by resizing. */
    size_t capacity;
};

static uint64_t seed;

static ptrdiff_t between(ptrdiff_t low, ptrdiff_t high)
{
    return low + (ptrdiff_t)random_below(&seed, (size_t)(high - low + 1));
}

static void model_free(struct model *model)
{
    layout_release(model->layout);
    free(model->offsets);
}

static void model_append(struct model *model, const struct model *part, ptrdiff_t offset)
{
    const bool first = !model->size && !model->fixed;

    if (!part->size && !part->fixed)
        return;
    if (first || part->fixed > model->fixed) {
        model->lower = part->lower + offset;
        model->upper = part->upper + offset;
    } else if (part->fixed == model->fixed) {
        model->lower = part->lower + offset < model->lower ? part->lower + offset : model->lower;
        model->upper = part->upper + offset > model->upper ? part->upper + offset : model->upper;
    }
    model->fixed |= part->fixed;
    if (!model->offsets || model->size + part->size > model->capacity) {
        model->capacity = 2 * (model->size + part->size) + 1;
        model->offsets = must_realloc(model->offsets, model->capacity, sizeof(ptrdiff_t));
    }
    for (size_t i = 0; i < part->size; i++)
        model->offsets[model->size++] = part->offsets[i] + offset;
}

static void model_append_array(struct model *model, const struct model *part, ptrdiff_t offset,
                               size_t count)
{
    for (size_t i = 0; i < count; i++)
        model_append(model, part, offset + (ptrdiff_t)i * (part->upper - part->lower));
}

static struct model random_element(void)
{
    const adv_element element = (adv_element)random_below(&seed, ADV_ELEMENT_MIXED);
    const adv_layout *layout = layout_of(element);
    struct model model = {.layout = layout,
                          .size = layout->size,
                          .offsets = must_calloc(layout->size, sizeof(ptrdiff_t)),
                          .upper = layout->extent};

    for (size_t i = 0; i < model.size; i++)
        model.offsets[i] = (ptrdiff_t)i + (element == ADV_ELEMENT_SHORT_INT && i >= 2 ? 2 : 0);
    return model;
}

static struct model random_strided(const struct model *part)
{
    const size_t length = (size_t)between(between(0, 9) > 0, 4);
    const size_t most = MODEL_BYTES_MAX / (length * part->size + 1);
    const size_t count = min_size(most, (size_t)between(0, between(0, 3) ? 6 : 70));
    const ptrdiff_t extent = part->upper - part->lower;
    const ptrdiff_t stride = between(0, 2) ? between(-2, 6) * extent : between(-100, 300);
    struct model model = {0};

    for (size_t i = 0; i < count; i++)
        model_append_array(&model, part, (ptrdiff_t)i * stride, length);
    assert_int_equal(layout_strided(count, length, stride, part->layout, &model.layout), ADV_OK);
    return model;
}

static adv_field read_field(const void *list, size_t index)
{
    return ((const adv_field *)list)[index];
}

/* Fields often touch or keep a step, so that the builder has something to merge. */
static struct model random_listed(const struct model parts[2])
{
    adv_field fields[40];
    const size_t wanted = (size_t)between(0, between(0, 1) ? 4 : count_of(fields));
    const ptrdiff_t gap = between(0, 2) * 8;
    struct model model = {0};
    size_t count = 0;

    for (ptrdiff_t offset = between(-50, 50); count < wanted && model.size < MODEL_BYTES_MAX;
         count++) {
        const struct model *part = &parts[!between(0, 3)];
        const size_t length = between(0, 2) ? 1 : (size_t)between(0, 3);

        fields[count] = (adv_field){offset, length, part->layout};
        model_append_array(&model, part, offset, length);
        offset += (ptrdiff_t)length * (part->upper - part->lower) +
                  (between(0, 3) ? gap : between(-200, 200));
    }
    assert_int_equal(layout_listed(count, read_field, fields, false, &model.layout), ADV_OK);
    return model;
}

static struct model random_resized(const struct model *part)
{
    struct model model = {0};

    model_append(&model, part, 0);
    model.lower = between(-20, 20);
    model.upper = model.lower +
                  (between(0, 1) ? between(-16, 16) : (ptrdiff_t)part->size + between(0, 1) * 24);
    model.fixed = true;
    assert_int_equal(
        layout_resized(part->layout, model.lower, model.upper - model.lower, &model.layout),
        ADV_OK);
    return model;
}

static struct model random_model(int depth)
{
    if (!depth)
        return random_element();

    const ptrdiff_t kind = between(0, 4);
    struct model parts[2] = {random_model(depth - 1), random_model((int)between(0, depth - 1))};
    const struct model model = kind < 2   ? random_strided(parts)
                               : kind < 4 ? random_listed(parts)
                                          : random_resized(parts);

    model_free(&parts[0]);
    model_free(&parts[1]);
    return model;
}

/* An array of a random layout in random memory, and a random range of its stream. */
struct sample {
    struct model element, array;
    struct cursor cursor;
    char *memory, *base;
    size_t memory_bytes, offset, bytes;
};

static bool sample_open(struct sample *sample)
{
    *sample = (struct sample){.element = random_model((int)between(0, 4))};
    const size_t count = (size_t)between(0, sample->element.size < 200 ? 300 : 9);
    ptrdiff_t low = 0, high = 0;

    model_append_array(&sample->array, &sample->element, 0, count);
    for (size_t i = 0; i < sample->array.size; i++) {
        const ptrdiff_t offset = sample->array.offsets[i];

        low = !i || offset < low ? offset : low;
        high = !i || offset >= high ? offset + 1 : high;
    }
    if (high - low > MIB)
        return false;
    sample->memory_bytes = (size_t)(high - low);
    sample->memory = must_alloc(max_size(sample->memory_bytes, 1));
    sample->base = address_at(sample->memory, -low);
    pattern_fill(sample->memory, sample->memory_bytes, random_next(&seed));
    assert_true(
        cursor_open(&sample->cursor, adv_array(sample->base, count, sample->element.layout)));
    assert_int_equal(sample->cursor.bytes, sample->array.size);
    sample->offset = between(0, 2) ? random_below(&seed, sample->array.size + 1) : 0;
    sample->bytes = sample->array.size - sample->offset;
    if (between(0, 1))
        sample->bytes = random_below(&seed, sample->bytes + 1);
    return true;
}

static char *byte_of(const struct sample *sample, size_t index)
{
    return address_at(sample->base, sample->array.offsets[sample->offset + index]);
}

static void for_samples(void (*check)(const struct sample *))
{
    seed = test_seed();
    for (size_t round = test_effort(100, 1000, 30000); round; round--) {
        struct sample sample;

        if (sample_open(&sample))
            check(&sample);
        free(sample.memory);
        model_free(&sample.element);
        model_free(&sample.array);
    }
}

static void check_bounds(const struct sample *sample)
{
    const struct model *model = &sample->element;
    const struct iovec span = cursor_span(&sample->cursor);

    assert_int_equal(model->layout->size, model->size);
    assert_int_equal(model->layout->lower, model->lower);
    assert_int_equal(model->layout->extent, model->upper - model->lower);
    assert_int_equal(span.iov_len, sample->memory_bytes);
    assert_true(!span.iov_len || span.iov_base == sample->memory);
}

static void check_packed(const struct sample *sample, const struct cursor *cursor)
{
    char *packed = must_alloc(sample->bytes + 1);

    packed[sample->bytes] = '#';
    (between(0, 1) ? cursor_pack : cursor_pack_shared)(cursor, sample->offset, packed,
                                                       sample->bytes);
    for (size_t i = 0; i < sample->bytes; i++)
        CHECK(packed[i] == *byte_of(sample, i));
    assert_int_equal(packed[sample->bytes], '#');
    free(packed);
}

static void check_pack(const struct sample *sample)
{
    check_packed(sample, &sample->cursor);
}

/* Each byte gets a value that depends on its address, so the order of overlapping stores
 * is free. */
static void check_unpack(const struct sample *sample)
{
    char *packed = must_alloc(sample->bytes + 1), *expected = must_alloc(sample->memory_bytes + 1);

    memcpy(expected, sample->memory, sample->memory_bytes);
    for (size_t i = 0; i < sample->bytes; i++)
        packed[i] = expected[byte_of(sample, i) - sample->memory] = (char)~*byte_of(sample, i);
    (between(0, 1) ? cursor_unpack : cursor_unpack_shared)(&sample->cursor, sample->offset, packed,
                                                           sample->bytes);
    assert_memory_equal(sample->memory, expected, sample->memory_bytes);
    free(packed);
    free(expected);
}

static void check_copy(const struct sample *sample)
{
    const adv_layout *every_other;
    struct cursor to;
    char *spread = must_calloc(sample->bytes + 3, 2);

    assert_int_equal(layout_resized(layout_of(ADV_ELEMENT_BYTE), 0, 2, &every_other), ADV_OK);
    assert_true(cursor_open(&to, adv_array(spread, sample->bytes + 3, every_other)));
    cursor_copy(&to, 3, &sample->cursor, sample->offset, sample->bytes);
    for (size_t i = 0; i < sample->bytes; i++)
        CHECK(spread[2 * i + 6] == *byte_of(sample, i) && !spread[2 * i + 7]);
    layout_release(every_other);
    free(spread);
}

static void check_runs(const struct sample *sample)
{
    for (size_t done = 0, covered; done < sample->bytes;) {
        struct iovec runs[5];
        const size_t start = done;
        const size_t count = cursor_runs(&sample->cursor, sample->offset + done,
                                         sample->bytes - done, runs, count_of(runs), &covered);

        for (size_t run = 0; run < count; run++)
            for (size_t i = 0; i < runs[run].iov_len; i++)
                CHECK(done < sample->bytes &&
                      (char *)runs[run].iov_base + i == byte_of(sample, done++));
        CHECK(covered && covered == done - start);
    }
}

#define PROPERTY(name, check)      \
    static void name(void **state) \
    {                              \
        (void)state;               \
        for_samples(check);        \
    }

PROPERTY(bounds_follow_the_rules, check_bounds)
PROPERTY(any_range_packs, check_pack)
PROPERTY(unpacking_touches_only_the_range, check_unpack)
PROPERTY(a_range_is_copied_between_layouts, check_copy)
PROPERTY(runs_list_the_range, check_runs)

static adv_field read_every_third(const void *list, size_t index)
{
    return (adv_field){(ptrdiff_t)index * 24, 1, list};
}

static void a_regular_list_is_one_piece(void **state)
{
    const adv_layout *layout;

    (void)state;
    assert_int_equal(
        layout_listed(100000, read_every_third, layout_of(ADV_ELEMENT_DOUBLE), false, &layout),
        ADV_OK);
    assert_int_equal(layout->piece_count, 1);
    assert_int_equal(layout->pieces->stride, 24);
    layout_release(layout);
}

/* Wraps a layout in two copies of itself, with a gap that differs from level to level. */
static adv_result double_up(const adv_layout **layout, ptrdiff_t stride)
{
    const adv_layout *inner = *layout;
    const adv_result result = layout_strided(2, 1, stride, inner, layout);

    if (!result)
        layout_release(inner);
    return result;
}

static void a_vast_layout_is_seekable(void **state)
{
    const adv_layout *layout = layout_of(ADV_ELEMENT_BYTE);
    struct iovec last;
    size_t bytes;

    (void)state;
    for (int level = 0; level < 50; level++)
        assert_int_equal(double_up(&layout, layout->extent + 1), ADV_OK);

    const struct cursor cursor = {NULL, layout->size, layout};
    assert_int_equal(layout->size, (size_t)1 << 50);
    assert_int_equal(cursor_runs(&cursor, layout->size - 1, 1, &last, 1, &bytes), 1);
    assert_int_equal((uintptr_t)last.iov_base, layout->extent - 1);
    layout_release(layout);
}

static void overflow_is_refused(void **state)
{
    const adv_layout *element = layout_of(ADV_ELEMENT_DOUBLE), *layout;
    struct cursor cursor;

    (void)state;
    assert_int_equal(layout_strided(SIZE_MAX, 1, 8, element, &layout), ADV_ERR_ARGUMENT);
    assert_int_equal(layout_strided((size_t)1 << 32, (size_t)1 << 32, 0, element, &layout),
                     ADV_ERR_ARGUMENT);
    assert_int_equal(layout_strided(3, 1, PTRDIFF_MIN, element, &layout), ADV_ERR_ARGUMENT);
    assert_int_equal(layout_resized(element, PTRDIFF_MAX, PTRDIFF_MAX, &layout), ADV_ERR_ARGUMENT);
    assert_false(cursor_open(&cursor, adv_array(NULL, SIZE_MAX / 4, element)));
}

static void nesting_has_a_limit(void **state)
{
    const adv_layout *layout = layout_of(ADV_ELEMENT_BYTE), *outer;
    adv_field fields[10];
    int depth = 0;

    (void)state;
    for (size_t i = 1; i < count_of(fields); i++)
        fields[i] = (adv_field){(ptrdiff_t)i * 100, i, layout};
    for (;; depth++, layout = outer) {
        fields[0] = (adv_field){0, 1, layout};
        const adv_result result =
            layout_listed(count_of(fields), read_field, fields, false, &outer);
        layout_release(layout);
        if (result)
            break;
    }
    assert_in_range(depth, LAYOUT_DEPTH_MAX, LAYOUT_DEPTH_MAX + 2);
    assert_non_null(strstr(error_text(), "nesting"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bounds_follow_the_rules),
        cmocka_unit_test(any_range_packs),
        cmocka_unit_test(unpacking_touches_only_the_range),
        cmocka_unit_test(a_range_is_copied_between_layouts),
        cmocka_unit_test(runs_list_the_range),
        cmocka_unit_test(a_regular_list_is_one_piece),
        cmocka_unit_test(a_vast_layout_is_seekable),
        cmocka_unit_test(overflow_is_refused),
        cmocka_unit_test(nesting_has_a_limit),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
