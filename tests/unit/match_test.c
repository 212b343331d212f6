#include "match.h"
#include "unit.h"

#include <stdlib.h>

enum { ITEMS = 60 };

/* The model: an array in order of age, searched from the front. */
struct model {
    struct match_item *items[ITEMS];
    size_t count;
};

static struct match_item *model_take(struct model *model, size_t index)
{
    if (index >= model->count)
        return NULL;
    struct match_item *item = model->items[index];
    for (model->count--; index < model->count; index++)
        model->items[index] = model->items[index + 1];
    return item;
}

static struct header random_header(uint64_t *random, bool wildcards)
{
    const int source =
        wildcards && !random_below(random, 3) ? ADV_ANY_SOURCE : (int)random_below(random, 3);
    const int tag =
        wildcards && !random_below(random, 3) ? ADV_ANY_TAG : (int)random_below(random, 4);

    return (struct header){random_below(random, 2), label_of(source, tag)};
}

static void add(struct matcher *matcher, struct match_side *side, struct model *model,
                struct header header)
{
    struct match_item *item = malloc(sizeof *item);

    item->header = header;
    match_add(matcher, side, item);
    model->items[model->count++] = item;
}

static void a_message_takes_the_oldest_receive(void **state)
{
    struct matcher matcher;
    struct model model = {0};
    uint64_t random = test_seed();

    (void)state;
    matcher_init(&matcher);
    for (int step = 0; step < 100000 || model.count; step++) {
        const size_t action = random_below(&random, 10);
        struct match_item *item = NULL;

        if (action < 5 && model.count < ITEMS && step < 100000) {
            add(&matcher, &matcher.posted, &model, random_header(&random, true));
        } else if (action == 5 && (item = model_take(&model, random_below(&random, ITEMS)))) {
            match_remove_posted(&matcher, item);
        } else {
            const struct header header = random_header(&random, false);
            size_t i = 0;
            while (i < model.count && !header_admits(model.items[i]->header, header))
                i++;
            item = model_take(&model, i);
            assert_ptr_equal(match_take_posted(&matcher, header), item);
        }
        free(item);
        assert_int_equal(matcher.count, model.count);
    }
    matcher_destroy(&matcher);
}

static void a_receive_finds_the_oldest_message(void **state)
{
    struct matcher matcher;
    struct model model = {0};
    uint64_t random = test_seed();

    (void)state;
    matcher_init(&matcher);
    for (int step = 0; step < 100000 || model.count; step++) {
        if (random_below(&random, 2) && model.count < ITEMS && step < 100000) {
            add(&matcher, &matcher.early, &model, random_header(&random, false));
            continue;
        }
        const struct header pattern = random_header(&random, true);
        size_t i = 0;
        while (i < model.count && !header_admits(pattern, model.items[i]->header))
            i++;
        struct match_item *item = model_take(&model, i);
        assert_ptr_equal(match_find_early(&matcher, pattern), item);
        if (item)
            match_remove_early(&matcher, item);
        free(item);
    }
    matcher_destroy(&matcher);
}

/* A search from the front would take 10^11 steps. */
static void deep_queues_are_matched_last_first(void **state)
{
    enum { DEPTH = 500000 };
    struct match_item *items = calloc(DEPTH, sizeof *items);
    struct matcher matcher;

    (void)state;
    matcher_init(&matcher);
    for (int i = 0; i < DEPTH; i++) {
        items[i].header.label = label_of(i % 2 ? ADV_ANY_SOURCE : 1, i);
        match_add(&matcher, &matcher.posted, &items[i]);
    }
    for (int i = DEPTH; i-- > 0;)
        assert_ptr_equal(match_take_posted(&matcher, (struct header){0, label_of(1, i)}),
                         &items[i]);
    matcher_destroy(&matcher);
    free(items);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_message_takes_the_oldest_receive),
        cmocka_unit_test(a_receive_finds_the_oldest_message),
        cmocka_unit_test(deep_queues_are_matched_last_first),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
