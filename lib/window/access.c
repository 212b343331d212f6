/*
 * Checks an access, and chooses its way: loads and stores where the memory is mapped here, a
 * transfer for a put or get where the transport can do one, and otherwise a command for the target.
 */
#include "window_inside.h"

enum {
    /* A shorter put or get to a neighbour is quicker as a command than as a system call. */
    COPY_MIN = 8 * KIB,

    /* Shorter runs of a layout are not worth an RDMA operation each. */
    RUN_MIN = 4 * KIB,
};

static bool has_source(const struct access *access)
{
    return access->kind == ACCESS_PUT ||
           (access->kind != ACCESS_GET && access->reduction->op.kind != ADV_OP_KEEP);
}

static bool has_result(const struct access *access)
{
    return access->kind != ACCESS_PUT && access->kind != ACCESS_ACCUMULATE;
}

/* As with a message, the side that receives may be the longer one. */
static adv_result check_lengths(const struct access *access)
{
    const size_t bytes = access->place.bytes;

    if (has_result(access) && access->result.bytes < bytes)
        return error_set(ADV_ERR_TRUNCATED,
                         "the target's data has %zu bytes, but the buffer for it only %zu", bytes,
                         access->result.bytes);
    if (has_source(access) &&
        (access->source.bytes > bytes || (has_result(access) && access->source.bytes < bytes)))
        return error_set(ADV_ERR_TRUNCATED,
                         "the origin's data has %zu bytes, but its place at the target %zu",
                         access->source.bytes, bytes);
    if (access->reduction && access->source.bytes < bytes &&
        access->source.bytes % access->reduction->unit)
        return error_set(ADV_ERR_TRUNCATED,
                         "the origin's %zu bytes end within one of the target's elements",
                         access->source.bytes);
    return ADV_OK;
}

adv_result window_check_elements(const struct reduction *reduction, const adv_layout *buffer)
{
    const adv_layout *place = reduction->layout;
    const bool only_copies = reduction->op.kind >= ADV_OP_REPLACE;

    if (place->size && place->element == ADV_ELEMENT_MIXED)
        return error_set(ADV_ERR_ARGUMENT,
                         "the target's data must be made of one kind of basic element");
    if (!only_copies && place->size && buffer->size && buffer->element != place->element)
        return error_set(ADV_ERR_ARGUMENT,
                         "the origin's data is made of %s, but the target's of %s",
                         element_name(buffer->element), element_name(place->element));
    return ADV_OK;
}

static struct iovec span_of(const struct cursor *cursor)
{
    return cursor->layout ? cursor_span(cursor) : (struct iovec){cursor->base, cursor->bytes};
}

static bool holds(const struct area *area, struct iovec span)
{
    const uint64_t offset = (uintptr_t)span.iov_base - area->address;

    return offset <= area->bytes && span.iov_len <= area->bytes - offset;
}

/* The first run of what is left of the place. */
static struct iovec next_run(const struct cursor *place, size_t offset)
{
    struct iovec run = {address_at(place->base, (ptrdiff_t)offset), place->bytes - offset};
    size_t covered;

    if (place->layout)
        cursor_runs(place, offset, place->bytes - offset, &run, 1, &covered);
    return run;
}

static adv_result locate_in_part(struct errand *errand, struct area *area)
{
    struct target *target = errand->target;
    struct cursor *place = &errand->access->place;
    const struct iovec span = span_of(place);
    ptrdiff_t start, lowest;

    if (unlikely(!target->unit))
        target_learn(target);
    *area = target->part;
    if (__builtin_mul_overflow(errand->access->displacement, target->unit, &start) ||
        __builtin_add_overflow(start, (intptr_t)span.iov_base, &lowest) ||
        !holds(area, (struct iovec){(char *)(area->address + (size_t)lowest), span.iov_len}))
        return error_set(ADV_ERR_RANGE,
                         "%zu bytes at displacement %td, in units of %zu, do not lie within the "
                         "%zu bytes that rank %d has in the window",
                         span.iov_len, errand->access->displacement, target->unit, area->bytes,
                         target->rank);
    place->base = address_at(place->base, (ptrdiff_t)(area->address + (size_t)start));
    return ADV_OK;
}

/* A place that is spread over several areas gives an empty one. */
static adv_result locate_in_attached(struct errand *errand, struct area *area)
{
    struct cursor *place = &errand->access->place;

    place->base = address_at(place->base, errand->access->displacement);

    const struct iovec span = span_of(place);
    if (target_find_area(errand->target, (uintptr_t)span.iov_base, area) && holds(area, span))
        return ADV_OK;
    for (size_t offset = 0; offset < place->bytes;) {
        const struct iovec run = next_run(place, offset);
        const uint64_t address = (uintptr_t)run.iov_base;

        if (!target_find_area(errand->target, address, area))
            return error_set(ADV_ERR_RANGE,
                             "rank %d has attached no memory at %p to the window; a displacement "
                             "into a dynamic window is an address in the target",
                             errand->target->rank, run.iov_base);
        offset += min_size(run.iov_len, area->address + area->bytes - address);
    }
    *area = (struct area){0};
    return ADV_OK;
}

/* Where this rank sees the area, or null. */
static char *mapping_of(const struct target *target, const struct area *area)
{
    const adv_window *window = target->window;

    if (window->flavour != WINDOW_DYNAMIC || !target->control)
        return target->memory;
    if (target->control == window->control)
        return (char *)(uintptr_t)area->address;
    return area->shared ? engine_map(window->engine, area->shared) : NULL;
}

/* Accumulates into stream bytes [offset, end) of a place that is mapped here. */
static void update_mapped(const struct errand *errand, const struct cursor *place, size_t offset,
                          size_t end)
{
    const struct access *access = errand->access;
    const size_t step = GUARDED_MAX - GUARDED_MAX % access->reduction->unit;
    char *scratch = errand->target->window->engine->windows->scratch;

    for (size_t bytes; offset < end; offset += bytes) {
        const char *operand = address_at(access->source.base, (ptrdiff_t)offset);

        bytes = min_size(step, end - offset);
        if (has_source(access) &&
            (access->source.layout || access->source.base == access->result.base)) {
            cursor_pack(&access->source, offset, scratch, bytes);
            operand = scratch;
        }
        guard_take(errand->target->control);
        if (access->kind == ACCESS_COMPARE_SWAP) {
            compare_and_swap(place->base, operand, access->expected, access->result.base, bytes);
        } else {
            if (has_result(access))
                cursor_copy(&access->result, offset, place, offset, bytes);
            if (has_source(access))
                reduce_into(access->reduction, place, offset, operand, OPERAND_RIGHT, bytes);
        }
        guard_drop(errand->target->control);
    }
}

/* Does the access to stream bytes [offset, end), without the adapter's atomics or a transfer. */
static void deliver(const struct errand *errand, const struct area *area, size_t offset, size_t end)
{
    const struct access *access = errand->access;
    struct target *target = errand->target;
    char *mapping = mapping_of(target, area);

    if (!mapping) {
        while (offset < end)
            offset += batch_add(errand, offset, end - offset);
        return;
    }

    const struct cursor place = {
        address_at(mapping, (ptrdiff_t)((uintptr_t)access->place.base - area->address)),
        access->place.bytes, access->place.layout};
    if (access->reduction) {
        /* Accumulates keep their order, also after one that was spread over several areas. */
        if (target->open_batch || target->sent_count)
            operations_await(target->window, target, COMPLETE_THERE);
        update_mapped(errand, &place, offset, end);
    } else if (access->kind == ACCESS_PUT) {
        cursor_copy(&place, offset, &access->source, offset, end - offset);
    } else {
        cursor_copy(&access->result, offset, &place, offset, end - offset);
    }
}

static void transfer_runs(const struct errand *errand, const struct area *area)
{
    const struct cursor *place = &errand->access->place;
    const size_t shortest = errand->target->control ? COPY_MIN : place->layout ? RUN_MIN : 0;

    for (size_t offset = 0, taken; offset < place->bytes; offset += taken) {
        const struct iovec run = next_run(place, offset);

        if (run.iov_len < shortest) {
            taken = batch_add(errand, offset, place->bytes - offset);
            continue;
        }
        taken = move_start(errand, area, offset, (uintptr_t)run.iov_base, run.iov_len);
        if (!taken) {
            deliver(errand, area, offset, place->bytes);
            return;
        }
    }
}

/* Whether a word is aligned is the same for every rank, so each word has one mechanism. */
static void update_words(const struct errand *errand, const struct area *area)
{
    const struct cursor *place = &errand->access->place;

    operations_await(errand->target->window, errand->target, COMPLETE_THERE);
    for (size_t offset = 0; offset < place->bytes; offset += sizeof(uint64_t)) {
        const uint64_t address = (uintptr_t)next_run(place, offset).iov_base;

        if (address % sizeof(uint64_t))
            deliver(errand, area, offset, offset + sizeof(uint64_t));
        else
            adapter_update(errand, offset, address);
    }
}

static void dispatch(const struct errand *errand, const struct area *area)
{
    const struct target *target = errand->target;
    const struct reduction *reduction = errand->access->reduction;

    if (reduction && target->window->adapter_atomics &&
        (reduction->layout->element == ADV_ELEMENT_INT64 ||
         reduction->layout->element == ADV_ELEMENT_UINT64))
        update_words(errand, area);
    else if (!reduction && area->bytes && !mapping_of(target, area) &&
             (target->control ? target->window->copies : area->pinned))
        transfer_runs(errand, area);
    else
        deliver(errand, area, 0, errand->access->place.bytes);
}

static void dispatch_with_request(struct errand *errand, const struct area *area,
                                  adv_request **request)
{
    errand->request = access_request_new(errand->target);
    dispatch(errand, area);
    access_request_drop(errand->request);
    batches_send(errand->target->window, errand->target);
    window_poll_if_due(errand->target->window);

    adv_request *made = &errand->request->request;
    if (made->done)
        made->ops->destroy(made);
    else
        *request = made;
}

adv_result window_access(adv_window *window, struct access *access, adv_request **request)
{
    adv_result result = window_check_rank(window, access->rank);

    if (likely(result == ADV_OK))
        result = check_lengths(access);
    if (unlikely(result != ADV_OK))
        return result;

    struct errand errand = {.target = window_target(window, access->rank), .access = access};
    const size_t bytes = has_source(access) ? access->source.bytes : access->place.bytes;
    struct area area;

    if (errand.target->admitted_epoch != window_epoch(window))
        result = epoch_admit(errand.target);
    if (result == ADV_OK && bytes)
        result = window->flavour == WINDOW_DYNAMIC ? locate_in_attached(&errand, &area)
                                                   : locate_in_part(&errand, &area);
    if (unlikely(result != ADV_OK))
        return result;
    if (request)
        *request = NULL;
    if (!bytes)
        return ADV_OK;
    access->place.bytes = bytes;
    if (request)
        dispatch_with_request(&errand, &area, request);
    else
        dispatch(&errand, &area);
    return ADV_OK;
}
