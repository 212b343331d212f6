/*
 * The short way into memory that is mapped here: any thread, outside the engine. Each call declines
 * where there is more to do, be it an error, and the caller then takes the general way.
 * Include window.h rather than this file.
 */
#pragma once

#include "cpu.h"

/* A loop that spins on a window moves traffic, and yields, after this many synchronisations. */
enum { POLL_INTERVAL = 32 };

ADV_COLD void guard_await(struct window_control *control);

ADV_INLINE void guard_take(struct window_control *control)
{
    if (unlikely(atomic_exchange_explicit(&control->guard, true, memory_order_acquire)))
        guard_await(control);
}

ADV_INLINE void guard_drop(struct window_control *control)
{
    atomic_store_explicit(&control->guard, false, memory_order_release);
}

ADV_INLINE uint64_t window_epoch(const adv_window *window)
{
    return atomic_load_explicit(&window->epoch, memory_order_relaxed);
}

/* A member that may be accessed by loads and stores now, or null. */
ADV_INLINE const struct target *direct_target(const adv_window *window, int rank)
{
    if (unlikely((unsigned)rank >= (unsigned)window->size))
        return NULL;

    /* Both loads pair with stores that follow the filling in of the target. */
    const struct target *target =
        atomic_load_explicit(&window->targets[rank], memory_order_acquire);
    if (likely(target && atomic_load_explicit(&target->direct_epoch, memory_order_acquire) ==
                             window_epoch(window)))
        return target;
    return NULL;
}

/* Where a range lies, or null. The target may be null. */
ADV_INLINE char *direct_address(const struct target *target, ptrdiff_t displacement, size_t bytes)
{
    size_t start, end;

    if (unlikely(!target || __builtin_mul_overflow((size_t)displacement, target->unit, &start) ||
                 __builtin_add_overflow(start, bytes, &end) || end > target->part.bytes))
        return NULL;
    return target->memory + start;
}

ADV_INLINE void direct_copy(char *to, const char *from, size_t bytes)
{
    if (likely(bytes <= COPY_SHORT_MAX))
        copy_short(to, from, bytes);
    else
        memmove(to, from, bytes);
}

ADV_INLINE bool window_try_put(const adv_window *window, int rank, ptrdiff_t displacement,
                               const void *source, size_t bytes)
{
    char *place = direct_address(direct_target(window, rank), displacement, bytes);

    if (likely(place))
        direct_copy(place, source, bytes);
    return place != NULL;
}

ADV_INLINE bool window_try_get(const adv_window *window, int rank, ptrdiff_t displacement,
                               void *result, size_t bytes)
{
    const char *place = direct_address(direct_target(window, rank), displacement, bytes);

    if (likely(place))
        direct_copy(result, place, bytes);
    return place != NULL;
}

/* How many bytes are accumulated under one hold of the guard, at most. */
enum { GUARDED_MAX = 64 * KIB };

/* result may be null, and source too for a kernel that keeps. */
ADV_INLINE bool window_try_accumulate(const adv_window *window, int rank, ptrdiff_t displacement,
                                      const void *source, void *result, size_t bytes,
                                      reduce_kernel *kernel)
{
    const struct target *target = direct_target(window, rank);
    char *place = direct_address(target, displacement, bytes);

    if (unlikely(!place || bytes > GUARDED_MAX || source == result))
        return false;
    guard_take(target->control);
    if (result)
        direct_copy(result, place, bytes);
    if (source)
        kernel(place, place, source, bytes);
    guard_drop(target->control);
    return true;
}

/* The caller holds the guard. The result may be one of the operands. */
ADV_INLINE void compare_and_swap(char *place, const char *value, const char *expected, char *result,
                                 size_t bytes)
{
    char old[COPY_SHORT_MAX];

    copy_short(old, place, bytes);
    if (bytes == 8 ? !memcmp(old, expected, 8) : !memcmp(old, expected, bytes))
        copy_short(place, value, bytes);
    copy_short(result, old, bytes);
}

/* Equal values have equal bits only in these. */
static inline bool layout_is_integer(const adv_layout *layout)
{
    return layout->dense && layout->element <= ADV_ELEMENT_UINT64 &&
           layout->size == layout_of(layout->element)->size;
}

/* For one integer. */
ADV_INLINE bool window_try_compare_swap(const adv_window *window, int rank, ptrdiff_t displacement,
                                        const void *value, const void *expected, void *result,
                                        size_t bytes)
{
    const struct target *target = direct_target(window, rank);
    char *place = direct_address(target, displacement, bytes);

    if (unlikely(!place))
        return false;
    guard_take(target->control);
    compare_and_swap(place, value, expected, result, bytes);
    guard_drop(target->control);
    return true;
}

/* Counts a synchronisation, unless a poll is due. Threads may lose each other's counts. */
ADV_INLINE bool window_skip_poll(adv_window *window)
{
    const unsigned count = atomic_load_explicit(&window->unpolled, memory_order_relaxed);

    if (unlikely(count >= POLL_INTERVAL))
        return false;
    atomic_store_explicit(&window->unpolled, count + 1, memory_order_relaxed);
    return true;
}

/* Orders the loads of earlier gets, or the stores of earlier puts too, before all that follows. */
ADV_INLINE void direct_complete(enum completion completion)
{
    if (completion == COMPLETE_THERE)
        atomic_thread_fence(memory_order_seq_cst);
    else
        atomic_thread_fence(memory_order_acquire);
}

ADV_INLINE bool window_try_flush(adv_window *window, int rank, enum completion completion)
{
    if (unlikely(!direct_target(window, rank) || !(window_epoch(window) & EPOCH_PASSIVE) ||
                 !window_skip_poll(window)))
        return false;
    direct_complete(completion);
    return true;
}
