/* One-sided patterns: rank 0 acts on rank 1's window. */
#include "matrix.h"

#define WORLD MPI_COMM_WORLD

static void open_window(struct trial *t)
{
    if (t->variants & CREATED) {
        t->exposed = t->receive;
        MPI_Win_create(t->exposed, t->bytes, 1, MPI_INFO_NULL, WORLD, &t->window);
    } else {
        /* MPICH 4.0 misplaces a window whose length is not a multiple of 16. */
        MPI_Win_allocate((t->bytes + 63) / 64 * 64, 1, MPI_INFO_NULL, WORLD, &t->exposed,
                         &t->window);
    }
}

static void close_window(struct trial *t)
{
    MPI_Win_free(&t->window);
}

static void open_locked(struct trial *t)
{
    open_window(t);
    if (t->rank == 0)
        MPI_Win_lock(MPI_LOCK_SHARED, 1, 0, t->window);
}

static void close_locked(struct trial *t)
{
    if (t->rank == 0)
        MPI_Win_unlock(1, t->window);
    close_window(t);
}

/* Rank 1 reads or writes its own window, between barriers. */
static void copy_at_target(struct trial *t, double *to, const double *from, bool passive)
{
    MPI_Barrier(WORLD);
    if (t->rank == 1) {
        if (passive)
            MPI_Win_lock(MPI_LOCK_SHARED, 1, 0, t->window);
        memmove(to, from, (size_t)t->bytes);
        if (passive)
            MPI_Win_unlock(1, t->window);
    }
    MPI_Barrier(WORLD);
}

static void put_fenced(struct trial *t)
{
    MPI_Win_fence(0, t->window);
    if (t->rank == 0)
        MPI_Put(t->send, t->bytes, MPI_BYTE, 1, 0, t->bytes, MPI_BYTE, t->window);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, t->window);
}

static void fill_window(struct trial *t)
{
    copy_at_target(t, t->exposed, t->send, t->pattern->step != put_fenced);
}

static void read_window(struct trial *t)
{
    copy_at_target(t, t->receive, t->exposed, t->pattern->step != put_fenced);
}

static void put(struct trial *t)
{
    if (t->rank == 0) {
        MPI_Put(t->send, t->bytes, MPI_BYTE, 1, 0, t->bytes, MPI_BYTE, t->window);
        MPI_Win_flush(1, t->window);
    }
}

static void put_locked(struct trial *t)
{
    if (t->rank == 0) {
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 1, 0, t->window);
        MPI_Put(t->send, t->bytes, MPI_BYTE, 1, 0, t->bytes, MPI_BYTE, t->window);
        MPI_Win_unlock(1, t->window);
    }
}

static void get(struct trial *t)
{
    if (t->rank == 0) {
        MPI_Get(t->receive, t->bytes, MPI_BYTE, 1, 0, t->bytes, MPI_BYTE, t->window);
        MPI_Win_flush(1, t->window);
    }
}

static void accumulate(struct trial *t)
{
    if (t->rank == 0) {
        MPI_Accumulate(t->send, t->count, MPI_DOUBLE, 1, 0, t->count, MPI_DOUBLE, MPI_SUM,
                       t->window);
        MPI_Win_flush(1, t->window);
    }
}

static void fetch_add(struct trial *t)
{
    if (t->rank == 0) {
        MPI_Fetch_and_op(t->send, t->receive, MPI_INT64_T, 1, 0, MPI_SUM, t->window);
        MPI_Win_flush(1, t->window);
    }
}

static void check_put(struct trial *t)
{
    read_window(t);
    check_at_rank_1(t);
}

static void check_get(struct trial *t)
{
    if (t->rank == 0)
        check_from_peer(t);
}

static void check_accumulate(struct trial *t)
{
    read_window(t);
    if (t->rank == 1)
        check_allreduce(t);
}

#define IN_WINDOW CREATED, .pair = true, .prepare = fill_window
#define LOCKED IN_WINDOW, .open = open_locked, .close = close_locked

const struct pattern window_patterns[] = {
    {"put", put, check_put, LOCKED},
    {"get", get, check_get, LOCKED},
    {"accumulate", accumulate, check_accumulate, LOCKED},
    {"fetch_add", fetch_add, check_get, LOCKED},
    {"put_locked", put_locked, check_put, IN_WINDOW, .open = open_window, .close = close_window},
    {"put_fenced", put_fenced, check_put, IN_WINDOW, .open = open_window, .close = close_window},
    {0},
};
