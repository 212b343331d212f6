/* The calls that open and close a window's epochs. */
#include "members.h"
#include "win.h"

#include <stdlib.h>

/* Enters the engine if the assertion has only allowed modes. */
static int enter_asserting(MPI_Win handle, int assertion, int allowed, const char *call,
                           adv_window **window)
{
    if (unlikely(assertion & ~allowed))
        return refuse(MPI_ERR_ASSERT, "assert is %d, which has modes that are not for this call",
                      assertion);
    return win_enter(handle, call, window);
}

ENTRY(MPI_Win_fence, int assertion, MPI_Win win)
{
    const int allowed = MPI_MODE_NOSTORE | MPI_MODE_NOPUT | MPI_MODE_NOPRECEDE | MPI_MODE_NOSUCCEED;
    adv_window *window;
    int error = enter_asserting(win, assertion, allowed, CALL, &window);

    if (!error)
        error = win_leave(
            window_fence(window, assertion & MPI_MODE_NOPRECEDE, assertion & MPI_MODE_NOSUCCEED));
    return window_return(win, CALL, error);
}

static int translate(const struct members *members, const adv_window *window, int *ranks)
{
    const struct members all = members_of(window->group);

    members_translate(members, &all, ranks);
    for (int i = 0; i < members->size; i++)
        if (ranks[i] == MPI_UNDEFINED)
            return refuse(MPI_ERR_GROUP, "rank %d of the group is not a member of the window", i);
    return MPI_SUCCESS;
}

typedef adv_result epoch_opener(adv_window *window, const int *ranks, size_t count, bool unchecked);

static int open_with_group(epoch_opener *open, MPI_Group group, int assertion, int allowed,
                           MPI_Win handle, const char *call)
{
    struct win *win;
    const struct members *members;
    adv_window *window;
    int few[32];
    int error = win_get(handle, &win);

    if (error || (error = members_get(group, &members)))
        return error;

    const size_t count = (size_t)members->size;
    int *ranks = count <= count_of(few) ? few : must_calloc(count, sizeof *ranks);
    if (!(error = translate(members, win->window, ranks)) &&
        !(error = enter_asserting(handle, assertion, allowed, call, &window)))
        error = win_leave(open(window, ranks, count, assertion & MPI_MODE_NOCHECK));
    if (ranks != few)
        free(ranks);
    return error;
}

ENTRY(MPI_Win_post, MPI_Group group, int assertion, MPI_Win win)
{
    const int allowed = MPI_MODE_NOCHECK | MPI_MODE_NOSTORE | MPI_MODE_NOPUT;

    return window_return(win, CALL,
                         open_with_group(window_post, group, assertion, allowed, win, CALL));
}

ENTRY(MPI_Win_start, MPI_Group group, int assertion, MPI_Win win)
{
    return window_return(
        win, CALL, open_with_group(window_start, group, assertion, MPI_MODE_NOCHECK, win, CALL));
}

/* The whole of a call that takes only a window. */
static int run(adv_result (*action)(adv_window *window), MPI_Win handle, const char *call)
{
    adv_window *window;
    int error = win_enter(handle, call, &window);

    if (!error)
        error = win_leave(action(window));
    return window_return(handle, call, error);
}

ENTRY(MPI_Win_complete, MPI_Win win)
{
    return run(window_complete, win, CALL);
}

ENTRY(MPI_Win_wait, MPI_Win win)
{
    return run(window_wait, win, CALL);
}

ENTRY(MPI_Win_test, MPI_Win win, int *flag)
{
    adv_window *window;
    bool done = false;
    int error = check_pointer(flag, "flag");

    if (!error && !(error = win_enter(win, CALL, &window)) &&
        !(error = win_leave(window_test(window, &done))))
        *flag = done;
    return window_return(win, CALL, error);
}

static int lock(int type, int rank, int assertion, MPI_Win handle, const char *call)
{
    adv_window *window;

    if (unlikely(type != MPI_LOCK_SHARED && type != MPI_LOCK_EXCLUSIVE))
        return refuse(MPI_ERR_LOCKTYPE,
                      "lock_type is %d; it must be MPI_LOCK_SHARED or MPI_LOCK_EXCLUSIVE", type);

    const int error = enter_asserting(handle, assertion, MPI_MODE_NOCHECK, call, &window);
    if (unlikely(error))
        return error;
    return win_leave(rank == MPI_PROC_NULL
                         ? ADV_OK
                         : window_lock(window, rank, type == MPI_LOCK_EXCLUSIVE, assertion));
}

ENTRY(MPI_Win_lock, int lock_type, int rank, int assertion, MPI_Win win)
{
    return window_return(win, CALL, lock(lock_type, rank, assertion, win, CALL));
}

ENTRY(MPI_Win_unlock, int rank, MPI_Win win)
{
    adv_window *window;
    int error = win_enter(win, CALL, &window);

    if (likely(!error))
        error = win_leave(rank == MPI_PROC_NULL ? ADV_OK : window_unlock(window, rank));
    return window_return(win, CALL, error);
}

ENTRY(MPI_Win_lock_all, int assertion, MPI_Win win)
{
    adv_window *window;
    int error = enter_asserting(win, assertion, MPI_MODE_NOCHECK, CALL, &window);

    if (likely(!error))
        error = win_leave(window_lock_all(window, assertion));
    return window_return(win, CALL, error);
}

ENTRY(MPI_Win_unlock_all, MPI_Win win)
{
    return run(window_unlock_all, win, CALL);
}

static ADV_NOINLINE int flush_any(int rank, MPI_Win handle, enum completion completion,
                                  const char *call)
{
    adv_window *window;
    int error = win_enter(handle, call, &window);

    if (likely(!error))
        error = win_leave(rank == MPI_PROC_NULL ? ADV_OK : window_flush(window, rank, completion));
    return window_return(handle, call, error);
}

ADV_INLINE int flush(int rank, MPI_Win handle, enum completion completion, const char *call)
{
    const struct win *win = handle_find(&window_table, handle);

    if (likely(win && window_try_flush(win->window, rank, completion)))
        return MPI_SUCCESS;
    return flush_any(rank, handle, completion, call);
}

ENTRY(MPI_Win_flush, int rank, MPI_Win win)
{
    return flush(rank, win, COMPLETE_THERE, CALL);
}

ENTRY(MPI_Win_flush_local, int rank, MPI_Win win)
{
    return flush(rank, win, COMPLETE_HERE, CALL);
}

static int flush_all(MPI_Win handle, enum completion completion, const char *call)
{
    adv_window *window;
    int error = win_enter(handle, call, &window);

    if (likely(!error))
        error = win_leave(window_flush_all(window, completion));
    return window_return(handle, call, error);
}

ENTRY(MPI_Win_flush_all, MPI_Win win)
{
    return flush_all(win, COMPLETE_THERE, CALL);
}

ENTRY(MPI_Win_flush_local_all, MPI_Win win)
{
    return flush_all(win, COMPLETE_HERE, CALL);
}

ENTRY(MPI_Win_sync, MPI_Win win)
{
    return run(window_sync, win, CALL);
}
