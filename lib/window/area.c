/*
 * What memory a member exposes, and how the others find out. A neighbour reads the control block;
 * any other member asks, once. Both remember a dynamic window's areas until the owner detaches
 * one: neighbours see a counter change, and the others are told before the detach returns.
 */
#include "window_inside.h"

#include <stdlib.h>

struct answer {
    struct area area; /* Empty if there is none. */
    size_t unit;
};

struct question {
    struct list node;
    struct answer answer;
    bool answered;
};

struct area area_expose(const adv_window *window, void *memory, size_t bytes, struct pin *pin)
{
    struct transport *verbs = window->engine->transports[TRANSPORT_VERBS];
    struct area area = {.address = (uintptr_t)memory, .bytes = bytes};

    if (!bytes)
        return area;
    area.shared = engine_share(window->engine, memory, bytes);
    area.pinned = window->neighbour_count < window->size &&
                  verbs->ops->pin(verbs, memory, bytes, PIN_WRITE, pin);
    if (area.pinned)
        area.key = pin->key;
    return area;
}

void area_withdraw(const adv_window *window, const struct area *area, const struct pin *pin)
{
    struct transport *verbs = window->engine->transports[TRANSPORT_VERBS];

    if (area->pinned)
        verbs->ops->unpin(verbs, pin);
}

/* The position of the first area that ends after an address. */
static size_t position_of(const struct area_list *list, uint64_t address)
{
    size_t low = 0, high = list->count;

    while (low < high) {
        const size_t middle = low + (high - low) / 2;

        if (list->items[middle].address + list->items[middle].bytes <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* The area that holds an address, or an empty one. */
static struct area area_at(const struct area_list *list, uint64_t address)
{
    const size_t at = position_of(list, address);

    return at < list->count && list->items[at].address <= address ? list->items[at]
                                                                  : (struct area){0};
}

static size_t next_capacity(const struct area_list *list)
{
    return max_size(2 * list->capacity, 8);
}

static void insert(struct area_list *list, size_t at, const struct area *area)
{
    memmove(&list->items[at + 1], &list->items[at], (list->count++ - at) * sizeof *area);
    list->items[at] = *area;
}

static void remember(struct target *target, const struct area *area)
{
    struct area_list *known = &target->known;

    if (!area->bytes || area_at(known, area->address).bytes)
        return;
    if (known->count == known->capacity) {
        known->capacity = next_capacity(known);
        known->items = must_realloc(known->items, known->capacity, sizeof *area);
    }
    insert(known, position_of(known, area->address), area);
}

void area_take_question(adv_window *window, int rank, uint64_t address)
{
    struct answer answer;

    memset(&answer, 0, sizeof answer); /* The padding travels too. */
    answer.unit = window->control->unit;
    answer.area = window->control->part;
    if (window->flavour == WINDOW_DYNAMIC) {
        answer.area = area_at(&window->attached, address);
        window_target(window, rank)->knows_ours = true;
    }
    window_send(window, rank, PACKET_NOTICE, NOTICE_ANSWER, &answer, sizeof answer);
}

void area_take_answer(struct target *target, const char *payload)
{
    struct question *question = container_of(target->questions.next, struct question, node);

    memcpy(&question->answer, payload, sizeof question->answer);
    question->answered = true;
    list_remove(&question->node);

    /* Here rather than in the asker, which may run only after the next notice to forget. */
    if (target->window->flavour == WINDOW_DYNAMIC)
        remember(target, &question->answer.area);
}

static struct answer ask(struct target *target, uint64_t address)
{
    const struct awaited awaited = {target->window, "the address of", target->rank};
    struct waiter waiter = awaiting(&awaited);
    struct question *question = must_calloc(1, sizeof *question);

    list_append(&target->questions, &question->node);
    window_notify(target->window, target->rank, NOTICE_QUESTION, address);
    while (!question->answered)
        waiter_step(&waiter);
    waiter_end(&waiter);

    const struct answer answer = question->answer;
    free(question);
    return answer;
}

void target_learn(struct target *target)
{
    const struct answer answer = ask(target, 0);

    target->part = answer.area;
    target->unit = answer.unit;
}

static struct area read_attached(struct target *target, uint64_t address)
{
    struct window_control *control = target->control;
    struct area area = {0};

    guard_take(control);
    if (control->attached_count) {
        const struct area_list attached = {engine_map(target->window->engine, control->attached),
                                           control->attached_count, 0};
        area = area_at(&attached, address);
    }
    guard_drop(control);
    remember(target, &area);
    return area;
}

bool target_find_area(struct target *target, uint64_t address, struct area *area)
{
    if (target->control) {
        /* The program has ordered any detach that matters before this access. */
        const uint64_t detachments =
            atomic_load_explicit(&target->control->detachments, memory_order_acquire);

        if (detachments != target->detachments)
            target->known.count = 0;
        target->detachments = detachments;
    }
    *area = area_at(&target->known, address);
    if (!area->bytes)
        *area = target->control ? read_attached(target, address) : ask(target, address).area;
    return area->bytes > 0;
}

static adv_result grow_attached(adv_window *window)
{
    struct area_list *attached = &window->attached;
    const size_t capacity = next_capacity(attached);
    struct area *old = attached->items;
    struct area *items = engine_alloc(window->engine, capacity * sizeof *items);

    if (!items)
        return ADV_ERR_MEMORY;
    if (old)
        memcpy(items, old, attached->count * sizeof *items);
    *attached = (struct area_list){items, attached->count, capacity};
    window->attached_pins = must_realloc(window->attached_pins, capacity, sizeof(struct pin));
    guard_take(window->control);
    window->control->attached = engine_share(window->engine, items, capacity * sizeof *items);
    guard_drop(window->control);
    if (old)
        engine_free(window->engine, old);
    return ADV_OK;
}

static ADV_COLD adv_result refuse_not_dynamic(void)
{
    return error_set(ADV_ERR_UNSUPPORTED, "only a dynamic window has memory attached and detached");
}

adv_result window_attach(adv_window *window, void *memory, size_t bytes)
{
    struct area_list *attached = &window->attached;
    const uint64_t address = (uintptr_t)memory;
    const size_t at = position_of(attached, address);

    if (window->flavour != WINDOW_DYNAMIC)
        return refuse_not_dynamic();
    if (!bytes) {
        window->empty_attachments++;
        return ADV_OK;
    }
    if (bytes > UINT64_MAX - address)
        return error_set(ADV_ERR_RANGE, "%zu bytes at %p pass the end of memory", bytes, memory);
    if (at < attached->count && attached->items[at].address < address + bytes)
        return error_set(ADV_ERR_RANGE,
                         "the %zu bytes at %p overlap the %zu at %p, which are attached already",
                         bytes, memory, attached->items[at].bytes,
                         (void *)(uintptr_t)attached->items[at].address);
    if (attached->count == attached->capacity && grow_attached(window) != ADV_OK)
        return ADV_ERR_MEMORY;

    struct pin *pin = &window->attached_pins[at];
    memmove(pin + 1, pin, (attached->count - at) * sizeof *pin);
    const struct area area = area_expose(window, memory, bytes, pin);
    guard_take(window->control);
    insert(attached, at, &area);
    window->control->attached_count = attached->count;
    guard_drop(window->control);
    return ADV_OK;
}

/* A remembered key would reach the old pages, if other memory is attached at the same address. */
static void make_others_forget(adv_window *window)
{
    const struct awaited awaited = {window, "other hosts to forget memory of", -1};
    struct waiter waiter = awaiting(&awaited);

    list_for_each (node, &window->known_targets) {
        struct target *target = container_of(node, struct target, node);

        if (!target->knows_ours)
            continue;
        target->knows_ours = false;
        window->forgetting++;
        window_notify(window, target->rank, NOTICE_FORGET, 0);
    }
    while (window->forgetting)
        waiter_step(&waiter);
    waiter_end(&waiter);
}

adv_result window_detach(adv_window *window, const void *memory)
{
    struct area_list *attached = &window->attached;
    const size_t at = position_of(attached, (uintptr_t)memory);

    if (window->flavour != WINDOW_DYNAMIC)
        return refuse_not_dynamic();
    if (at == attached->count || attached->items[at].address != (uintptr_t)memory) {
        if (!window->empty_attachments)
            return error_set(ADV_ERR_RANGE, "no memory that starts at %p is attached to the window",
                             memory);
        window->empty_attachments--;
        return ADV_OK;
    }

    struct area *area = &attached->items[at];
    struct pin *pin = &window->attached_pins[at];
    const size_t after = --attached->count - at;
    area_withdraw(window, area, pin);
    memmove(pin, pin + 1, after * sizeof *pin);
    guard_take(window->control);
    memmove(area, area + 1, after * sizeof *area);
    window->control->attached_count = attached->count;
    atomic_fetch_add_explicit(&window->control->detachments, 1, memory_order_release);
    guard_drop(window->control);
    make_others_forget(window);
    return ADV_OK;
}

void areas_detach_all(adv_window *window)
{
    for (size_t i = 0; i < window->attached.count; i++)
        area_withdraw(window, &window->attached.items[i], &window->attached_pins[i]);
    if (window->attached.items)
        engine_free(window->engine, window->attached.items);
    free(window->attached_pins);
}
