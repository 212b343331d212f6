/* Making, describing and freeing windows. */
#include "win.h"
#include "comm.h"
#include "info.h"

#include <limits.h>
#include <stdlib.h>

/* The hints that MPI defines for windows, and their defaults. None of them changes a result. */
static const struct hint {
    const char *key, *fallback;
    bool fixed; /* It takes effect when the window is made, or not at all. */
} hints[] = {
    {"no_locks", "false", false},
    {"accumulate_ordering", "rar,raw,war,waw", false},
    {"accumulate_ops", "same_op_no_op", false},
    {"same_size", "false", false},
    {"same_disp_unit", "false", false},
    {"mpi_accumulate_granularity", "0", true},
    {"alloc_shared_noncontig", "false", true},
};

static struct info *first_hints(const struct info *given)
{
    struct info *kept = info_copy(NULL);

    for (size_t i = 0; i < count_of(hints); i++) {
        const char *value = info_value(given, hints[i].key);

        info_put(kept, hints[i].key, value ? value : hints[i].fallback);
    }
    info_put(kept, "mpi_memory_alloc_kinds", "mpi,system");
    return kept;
}

static bool wants_word_atomics(const struct info *info)
{
    const char *text = info_value(info, "mpi_accumulate_granularity");
    const long bytes = text ? strtol(text, NULL, 10) : 0;

    return bytes > 0 && bytes <= (long)sizeof(uint64_t);
}

/* A call that makes a window. */
struct order {
    enum window_flavour flavour;
    void
        *base; /* The memory of a created window; where to store the address of an allocated one. */
    MPI_Aint size, unit;
    MPI_Info info;
    MPI_Comm comm;
};

static int check_size(MPI_Aint size)
{
    return size >= 0 ? MPI_SUCCESS
                     : refuse(MPI_ERR_SIZE, "size is %ld; it must not be negative", size);
}

static int check_memory(const void *base, MPI_Aint size)
{
    if (!base && size > 0)
        return refuse(MPI_ERR_ARG, "base is a null pointer, but size is %ld", size);
    return check_size(size);
}

static int check_order(const struct order *order, const MPI_Win *handle)
{
    const int error = order->flavour == WINDOW_ALLOCATED || order->flavour == WINDOW_SHARED
                          ? check_pointer(order->base, "baseptr")
                          : check_memory(order->base, order->size);

    if (error)
        return error;
    if (order->unit <= 0)
        return refuse(MPI_ERR_DISP, "disp_unit is %ld; it must be positive", order->unit);
    return check_size(order->size) ? MPI_ERR_SIZE : check_pointer(handle, "win");
}

static MPI_Win publish(adv_window *window, const struct order *order, const struct info *info)
{
    static const int flavors[] = {
        [WINDOW_CREATED] = MPI_WIN_FLAVOR_CREATE,
        [WINDOW_ALLOCATED] = MPI_WIN_FLAVOR_ALLOCATE,
        [WINDOW_SHARED] = MPI_WIN_FLAVOR_SHARED,
        [WINDOW_DYNAMIC] = MPI_WIN_FLAVOR_DYNAMIC,
    };
    struct win *win = must_alloc(sizeof *win);

    *win = (struct win){.object.kind = OBJECT_WINDOW,
                        .window = window,
                        .hints = first_hints(info),
                        .base = window->memory,
                        .size = order->size,
                        .unit = order->unit <= INT_MAX ? (int)order->unit : MPI_UNDEFINED,
                        .flavor = flavors[order->flavour],
                        .model = MPI_WIN_UNIFIED};
    return win->object.handle = handle_add(&window_table, win);
}

static int open_window(const struct order *order, MPI_Win *handle, const char *call)
{
    struct comm *comm;
    const struct info *info;
    adv_window *window;
    int error = comm_get_intra(order->comm, &comm);

    if (error || (error = info_get(order->info, &info)) || (error = check_order(order, handle)))
        return error;

    const struct window_plan plan = {.flavour = order->flavour,
                                     .memory = order->base,
                                     .bytes = (size_t)order->size,
                                     .unit = (size_t)order->unit,
                                     .word_atomics = wants_word_atomics(info),
                                     .apart = info_is_true(info, "alloc_shared_noncontig")};
    engine_enter(process_engine(), call);
    const adv_result result = window_open(comm->group, &plan, &window);
    if ((error = win_leave(result)))
        return result == ADV_ERR_UNSUPPORTED ? MPI_ERR_RMA_SHARED : error;
    *handle = publish(window, order, info);
    if (order->flavour == WINDOW_ALLOCATED || order->flavour == WINDOW_SHARED)
        memcpy(order->base, &window->memory, sizeof window->memory);
    return MPI_SUCCESS;
}

static int make(struct order order, MPI_Win *handle, const char *call)
{
    return comm_return(order.comm, call, open_window(&order, handle, call));
}

ENTRY(MPI_Win_create, void *base, MPI_Aint size, int disp_unit, MPI_Info info, MPI_Comm comm,
      MPI_Win *win)
{
    return make((struct order){WINDOW_CREATED, base, size, disp_unit, info, comm}, win, CALL);
}

ENTRY(MPI_Win_create_c, void *base, MPI_Aint size, MPI_Aint disp_unit, MPI_Info info, MPI_Comm comm,
      MPI_Win *win)
{
    return make((struct order){WINDOW_CREATED, base, size, disp_unit, info, comm}, win, CALL);
}

ENTRY(MPI_Win_allocate, MPI_Aint size, int disp_unit, MPI_Info info, MPI_Comm comm, void *baseptr,
      MPI_Win *win)
{
    return make((struct order){WINDOW_ALLOCATED, baseptr, size, disp_unit, info, comm}, win, CALL);
}

ENTRY(MPI_Win_allocate_c, MPI_Aint size, MPI_Aint disp_unit, MPI_Info info, MPI_Comm comm,
      void *baseptr, MPI_Win *win)
{
    return make((struct order){WINDOW_ALLOCATED, baseptr, size, disp_unit, info, comm}, win, CALL);
}

ENTRY(MPI_Win_allocate_shared, MPI_Aint size, int disp_unit, MPI_Info info, MPI_Comm comm,
      void *baseptr, MPI_Win *win)
{
    return make((struct order){WINDOW_SHARED, baseptr, size, disp_unit, info, comm}, win, CALL);
}

ENTRY(MPI_Win_allocate_shared_c, MPI_Aint size, MPI_Aint disp_unit, MPI_Info info, MPI_Comm comm,
      void *baseptr, MPI_Win *win)
{
    return make((struct order){WINDOW_SHARED, baseptr, size, disp_unit, info, comm}, win, CALL);
}

ENTRY(MPI_Win_create_dynamic, MPI_Info info, MPI_Comm comm, MPI_Win *win)
{
    return make((struct order){WINDOW_DYNAMIC, NULL, 0, 1, info, comm}, win, CALL);
}

static void destroy(void *object)
{
    struct win *win = object;

    object_destroy(&win->object);
    info_free(win->hints);
    free(win);
}

static int free_window(MPI_Win *handle, const char *call)
{
    struct win *win;
    int error = check_pointer(handle, "win");

    if (error || (error = win_get(*handle, &win)))
        return error;
    engine_enter(process_engine(), call);
    if ((error = win_leave(window_check_idle(win->window))) ||
        (error = attributes_delete_all(&win->object)))
        return error;
    engine_enter(process_engine(), call);
    window_free(win->window);
    engine_leave(process_engine());
    handle_remove(&window_table, *handle);
    destroy(win);
    *handle = MPI_WIN_NULL;
    return MPI_SUCCESS;
}

ENTRY(MPI_Win_free, MPI_Win *win)
{
    const MPI_Win handle = win ? *win : MPI_WIN_NULL;

    return window_return(handle, CALL, free_window(win, CALL));
}

/* The windows themselves go with the context. */
void windows_finalize(void)
{
    handle_clear(&window_table, destroy);
}

static int attachment_error(adv_result result)
{
    const int error = win_leave(result);

    if (result == ADV_ERR_UNSUPPORTED)
        return MPI_ERR_RMA_FLAVOR;
    return error ? MPI_ERR_RMA_ATTACH : MPI_SUCCESS;
}

ENTRY(MPI_Win_attach, MPI_Win win, void *base, MPI_Aint size)
{
    adv_window *window;
    int error = check_memory(base, size);

    if (!error && !(error = win_enter(win, CALL, &window)))
        error = attachment_error(window_attach(window, base, (size_t)size));
    return window_return(win, CALL, error);
}

ENTRY(MPI_Win_detach, MPI_Win win, const void *base)
{
    adv_window *window;
    int error = win_enter(win, CALL, &window);

    if (!error)
        error = attachment_error(window_detach(window, base));
    return window_return(win, CALL, error);
}

/* MPI_PROC_NULL stands for the first rank whose part is not empty. */
static adv_result find_part(adv_window *window, int rank, struct window_part *part)
{
    if (rank != MPI_PROC_NULL)
        return window_part(window, rank, part);
    for (int i = 0; i < window->neighbour_count; i++)
        if (window_part(window, window->neighbours[i].rank, part) == ADV_OK && part->bytes)
            return ADV_OK;
    *part = (struct window_part){.unit = 1};
    return ADV_OK;
}

static int query(MPI_Win handle, int rank, MPI_Aint *size, MPI_Aint *unit, void *baseptr,
                 const char *call)
{
    adv_window *window;
    struct window_part part;
    int error = check_pointer(size, "size");

    if (error || (error = check_pointer(unit, "disp_unit")) ||
        (error = check_pointer(baseptr, "baseptr")) || (error = win_enter(handle, call, &window)) ||
        (error = win_leave(find_part(window, rank, &part))))
        return error;
    *size = (MPI_Aint)part.bytes;
    *unit = (MPI_Aint)part.unit;
    memcpy(baseptr, &part.memory, sizeof part.memory);
    return MPI_SUCCESS;
}

ENTRY(MPI_Win_shared_query, MPI_Win win, int rank, MPI_Aint *size, int *disp_unit, void *baseptr)
{
    MPI_Aint unit = 0;
    int error = query(win, rank, size, disp_unit ? &unit : NULL, baseptr, CALL);

    if (!error)
        error = answer(disp_unit, "disp_unit", unit <= INT_MAX ? (int)unit : MPI_UNDEFINED);
    return window_return(win, CALL, error);
}

ENTRY(MPI_Win_shared_query_c, MPI_Win win, int rank, MPI_Aint *size, MPI_Aint *disp_unit,
      void *baseptr)
{
    return window_return(win, CALL, query(win, rank, size, disp_unit, baseptr, CALL));
}

ENTRY(MPI_Win_get_group, MPI_Win win, MPI_Group *group)
{
    struct win *found;
    int error = win_get(win, &found);

    if (!error && !(error = check_pointer(group, "group"))) {
        const struct members members = members_of(found->window->group);

        *group = members_publish(&members);
    }
    return window_return(win, CALL, error);
}

static int set_hints(MPI_Win handle, MPI_Info info)
{
    struct win *win;
    const struct info *given;
    const int error = UNTIL_ERROR(win_get(handle, &win), info_get(info, &given));

    if (error)
        return error;
    process_lock();
    for (size_t i = 0; i < count_of(hints); i++) {
        const char *value = info_value(given, hints[i].key);

        if (value && !hints[i].fixed)
            info_put(win->hints, hints[i].key, value);
    }
    process_unlock();
    return MPI_SUCCESS;
}

static MPI_Info hints_in_use(const struct win *win)
{
    process_lock();
    struct info *copy = info_copy(win->hints);
    process_unlock();
    return info_publish(copy);
}

ENTRY(MPI_Win_set_info, MPI_Win win, MPI_Info info)
{
    return window_return(win, CALL, set_hints(win, info));
}

ENTRY(MPI_Win_get_info, MPI_Win win, MPI_Info *info_used)
{
    struct win *found;

    return window_return(win, CALL,
                         UNTIL_ERROR(win_get(win, &found), check_pointer(info_used, "info_used"),
                                     answer(info_used, "info_used", hints_in_use(found))));
}

void *window_attribute(struct object *window, int keyval)
{
    struct win *win = container_of(window, struct win, object);

    switch (keyval) {
    case MPI_WIN_BASE:
        return win->base;
    case MPI_WIN_SIZE:
        return &win->size;
    case MPI_WIN_DISP_UNIT:
        return &win->unit;
    case MPI_WIN_CREATE_FLAVOR:
        return &win->flavor;
    default:
        return &win->model;
    }
}
