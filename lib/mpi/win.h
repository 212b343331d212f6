/* An MPI_Win. */
#pragma once

#include "object.h"
#include "window.h"

struct win {
    struct object object;
    adv_window *window;
    struct info *hints;

    /* What MPI_Win_get_attr points to. */
    void *base;
    MPI_Aint size;
    int unit, flavor, model;
};

ADV_INLINE int win_get(MPI_Win handle, struct win **win)
{
    *win = handle_find(&window_table, handle);
    if (likely(*win))
        return MPI_SUCCESS;
    explain_bad_handle("window", handle, MPI_WIN_NULL);
    return MPI_ERR_WIN;
}

/* Finds the window and, if that succeeds, enters the engine. */
ADV_INLINE int win_enter(MPI_Win handle, const char *call, adv_window **window)
{
    struct win *win;
    const int error = win_get(handle, &win);

    *window = error ? NULL : win->window;
    if (likely(!error))
        engine_enter(process_engine(), call);
    return error;
}

/* Leaves the engine, and gives the class for a result of window.h. */
ADV_INLINE int win_leave(adv_result result)
{
    engine_leave(process_engine());
    if (likely(result == ADV_OK))
        return MPI_SUCCESS;
    return result == ADV_ERR_STATE ? MPI_ERR_RMA_SYNC : error_class_of(result);
}
