/* The calls of adverb/window.h. */
#include "context.h"
#include "window.h"

static ADV_COLD adv_result refused(const adv_window *window, const char *call, adv_result result)
{
    api_failed(window ? window->engine : NULL, call, result);
    return result;
}

/* Enters the engine, unless there is no window. */
static adv_result enter(const adv_window *window, const char *call)
{
    const adv_result result = api_check_pointer(window, "window");

    if (unlikely(result != ADV_OK))
        return refused(NULL, call, result);
    engine_enter(window->engine, call);
    return ADV_OK;
}

/* The whole of a call that is `action` inside the engine. */
#define INSIDE(window, action) \
    (enter(window, __func__) == ADV_OK ? api_leave((window)->engine, action) : ADV_ERR_ARGUMENT)

static adv_result check_plan(const struct window_plan *plan, unsigned flags, unsigned known_flags)
{
    struct cursor cursor;

    if (flags & ~known_flags)
        return error_set(ADV_ERR_ARGUMENT, "the flags %#x are not for this call",
                         flags & ~known_flags);
    if (plan->flavour != WINDOW_CREATED)
        return ADV_OK;
    return api_open_data(&cursor, adv_bytes(plan->memory, plan->bytes));
}

/* `result` is that of the caller's own checks. */
static adv_result open_window(adv_group *group, struct window_plan plan, unsigned flags,
                              adv_window **window, adv_result result, const char *call)
{
    if (result == ADV_OK)
        result = api_check_group(group);
    if (result == ADV_OK)
        result = api_check_pointer(window, "window");
    if (result != ADV_OK) {
        api_failed(group ? group->engine : NULL, call, result);
        return result;
    }
    plan.unit = 1;
    plan.word_atomics = flags & ADV_WINDOW_WORD_ATOMICS;
    engine_enter(group->engine, call);
    return api_leave(group->engine, window_open(group, &plan, window));
}

adv_result adv_window_allocate(adv_group *group, size_t bytes, unsigned flags, void **memory,
                               adv_window **window)
{
    const struct window_plan plan = {
        .flavour = flags & ADV_WINDOW_SHARED ? WINDOW_SHARED : WINDOW_ALLOCATED, .bytes = bytes};
    adv_result result = api_check_pointer(memory, "memory");

    if (result == ADV_OK)
        result = check_plan(&plan, flags, ADV_WINDOW_WORD_ATOMICS | ADV_WINDOW_SHARED);
    result = open_window(group, plan, flags, window, result, __func__);
    if (result == ADV_OK)
        *memory = (*window)->memory;
    return result;
}

adv_result adv_window_create(adv_group *group, void *memory, size_t bytes, unsigned flags,
                             adv_window **window)
{
    const struct window_plan plan = {.flavour = WINDOW_CREATED, .memory = memory, .bytes = bytes};

    return open_window(group, plan, flags, window,
                       check_plan(&plan, flags, ADV_WINDOW_WORD_ATOMICS), __func__);
}

adv_result adv_window_create_dynamic(adv_group *group, adv_window **window)
{
    return open_window(group, (struct window_plan){.flavour = WINDOW_DYNAMIC}, 0, window, ADV_OK,
                       __func__);
}

adv_result adv_window_free(adv_window **window)
{
    if (enter(window ? *window : NULL, __func__) != ADV_OK)
        return ADV_ERR_ARGUMENT;

    struct engine *engine = (*window)->engine;
    const adv_result result = window_check_idle(*window);
    if (result == ADV_OK) {
        window_free(*window);
        *window = NULL;
    }
    return api_leave(engine, result);
}

static adv_result attach(adv_window *window, void *memory, size_t bytes)
{
    struct cursor cursor;
    const adv_result result = api_open_data(&cursor, adv_bytes(memory, bytes));

    return result != ADV_OK ? result : window_attach(window, memory, bytes);
}

adv_result adv_window_attach(adv_window *window, void *memory, size_t bytes)
{
    return INSIDE(window, attach(window, memory, bytes));
}

adv_result adv_window_detach(adv_window *window, const void *memory)
{
    return INSIDE(window, window_detach(window, memory));
}

static adv_result find_part(adv_window *window, int rank, void **memory, size_t *bytes)
{
    struct window_part part;
    adv_result result = api_check_pointer(memory, "memory");

    if (result == ADV_OK)
        result = api_check_pointer(bytes, "bytes");
    if (result == ADV_OK)
        result = window_part(window, rank, &part);
    if (result == ADV_OK) {
        *memory = part.memory;
        *bytes = part.bytes;
    }
    return result;
}

adv_result adv_window_part(adv_window *window, int rank, void **memory, size_t *bytes)
{
    return INSIDE(window, find_part(window, rank, memory, bytes));
}

/* Whether a buffer, and the place shaped like it, are just bytes; the cursor then has them. */
ADV_INLINE bool is_plain(const adv_window *window, adv_data data, adv_place place,
                         struct cursor *cursor)
{
    return window && data.base && !place.layout && cursor_open(cursor, data) && !cursor->layout &&
           cursor->base == data.base;
}

static adv_result open_place(struct access *access, adv_data like, adv_place place)
{
    const adv_data shape = place.layout ? adv_array(NULL, place.count, place.layout)
                                        : adv_array(NULL, like.count, like.layout);

    access->rank = place.rank;
    access->displacement = (ptrdiff_t)place.offset;
    if (likely(cursor_open(&access->place, shape) && access->place.bytes <= BUFFER_BYTES_MAX))
        return ADV_OK;
    return error_set(ADV_ERR_ARGUMENT, "the place's count of %zu is too large", shape.count);
}

static adv_result copy(adv_window *window, enum access_kind kind, adv_data data, adv_place place)
{
    struct access access = {.kind = kind};
    adv_result result = api_open_data(kind == ACCESS_PUT ? &access.source : &access.result, data);

    if (result == ADV_OK)
        result = open_place(&access, data, place);
    return result != ADV_OK ? result : window_access(window, &access, NULL);
}

adv_result adv_put(adv_window *window, adv_data from, adv_place to)
{
    struct cursor data;

    if (is_plain(window, from, to, &data) &&
        window_try_put(window, to.rank, (ptrdiff_t)to.offset, data.base, data.bytes))
        return ADV_OK;
    return INSIDE(window, copy(window, ACCESS_PUT, from, to));
}

adv_result adv_get(adv_window *window, adv_data to, adv_place from)
{
    struct cursor data;

    if (is_plain(window, to, from, &data) &&
        window_try_get(window, from.rank, (ptrdiff_t)from.offset, data.base, data.bytes))
        return ADV_OK;
    return INSIDE(window, copy(window, ACCESS_GET, to, from));
}

static adv_result open_reduction(struct reduction *reduction, const adv_op *op, adv_data operand,
                                 adv_place place)
{
    const adv_layout *own = operand.layout ? operand.layout : layout_of(ADV_ELEMENT_BYTE);
    const adv_result result = reduction_open(reduction, op, place.layout ? place.layout : own);

    if (result != ADV_OK)
        return result;
    if (op->kind == ADV_OP_USER)
        return error_set(ADV_ERR_ARGUMENT, "an accumulate takes only predefined operations");
    return window_check_elements(reduction, own);
}

static adv_result update(adv_window *window, struct access access, adv_data operand, void *old,
                         adv_place place, const adv_op *op)
{
    struct reduction reduction;
    adv_result result = open_reduction(&reduction, op, operand, place);

    access.reduction = &reduction;
    if (result == ADV_OK && op->kind != ADV_OP_KEEP)
        result = api_open_data(&access.source, operand);
    if (result == ADV_OK && access.kind != ACCESS_ACCUMULATE)
        result = api_open_data(&access.result, adv_array(old, operand.count, operand.layout));
    if (result == ADV_OK)
        result = open_place(&access, operand, place);
    return result != ADV_OK ? result : window_access(window, &access, NULL);
}

ADV_INLINE bool try_accumulate(const adv_window *window, adv_data operand, void *old,
                               adv_place place, const adv_op *op)
{
    struct cursor data;

    if (!op || !operand.layout || !operand.layout->predefined ||
        !is_plain(window, operand, place, &data))
        return false;

    reduce_kernel *kernel = reduce_kernel_for(op->kind, operand.layout->element);
    return kernel && window_try_accumulate(window, place.rank, (ptrdiff_t)place.offset, data.base,
                                           old, data.bytes, kernel);
}

adv_result adv_accumulate(adv_window *window, adv_data operand, adv_place place, const adv_op *op)
{
    if (try_accumulate(window, operand, NULL, place, op))
        return ADV_OK;
    return INSIDE(window, update(window, (struct access){.kind = ACCESS_ACCUMULATE}, operand, NULL,
                                 place, op));
}

adv_result adv_fetch_accumulate(adv_window *window, adv_data operand, void *old, adv_place place,
                                const adv_op *op)
{
    if (old && try_accumulate(window, operand, old, place, op))
        return ADV_OK;
    return INSIDE(window,
                  update(window, (struct access){.kind = ACCESS_FETCH}, operand, old, place, op));
}

adv_result adv_compare_swap(adv_window *window, const adv_layout *element, const void *value,
                            const void *expected, void *old, int rank, size_t offset)
{
    adv_result result = api_check_pointer(expected, "expected");

    if (result == ADV_OK && !(element && element->predefined && layout_is_integer(element)))
        result = error_set(ADV_ERR_ARGUMENT, "the element must be a basic integer, byte or bool");
    if (unlikely(result != ADV_OK))
        return refused(window, __func__, result);
    if (window && value && old &&
        window_try_compare_swap(window, rank, (ptrdiff_t)offset, value, expected, old,
                                element->size))
        return ADV_OK;

    const struct access access = {.kind = ACCESS_COMPARE_SWAP, .expected = expected};
    return INSIDE(window, update(window, access, adv_array(value, 1, element), old,
                                 adv_at(rank, offset), op_of(ADV_OP_REPLACE)));
}

adv_result adv_window_fence(adv_window *window)
{
    return INSIDE(window, window_fence(window, false, false));
}

adv_result adv_window_post(adv_window *window, const int *origins, size_t count)
{
    if (count && api_check_pointer(origins, "origins") != ADV_OK)
        return refused(window, __func__, ADV_ERR_ARGUMENT);
    return INSIDE(window, window_post(window, origins, count, false));
}

adv_result adv_window_start(adv_window *window, const int *targets, size_t count)
{
    if (count && api_check_pointer(targets, "targets") != ADV_OK)
        return refused(window, __func__, ADV_ERR_ARGUMENT);
    return INSIDE(window, window_start(window, targets, count, false));
}

adv_result adv_window_complete(adv_window *window)
{
    return INSIDE(window, window_complete(window));
}

adv_result adv_window_wait(adv_window *window)
{
    return INSIDE(window, window_wait(window));
}

adv_result adv_window_lock(adv_window *window, int rank, bool exclusive)
{
    return INSIDE(window, window_lock(window, rank, exclusive, false));
}

adv_result adv_window_unlock(adv_window *window, int rank)
{
    return INSIDE(window, window_unlock(window, rank));
}

adv_result adv_window_lock_all(adv_window *window)
{
    return INSIDE(window, window_lock_all(window, false));
}

adv_result adv_window_unlock_all(adv_window *window)
{
    return INSIDE(window, window_unlock_all(window));
}

adv_result adv_window_flush(adv_window *window, int rank)
{
    if (window && window_try_flush(window, rank, COMPLETE_THERE))
        return ADV_OK;
    return INSIDE(window, window_flush(window, rank, COMPLETE_THERE));
}

adv_result adv_window_flush_all(adv_window *window)
{
    return INSIDE(window, window_flush_all(window, COMPLETE_THERE));
}

adv_result adv_window_sync(adv_window *window)
{
    return INSIDE(window, window_sync(window));
}
