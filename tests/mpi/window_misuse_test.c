/* Bad arguments and calls out of turn get the right error class, and leave the window usable. */
// ranks: 2
#include "windows.h"

#define CHECK_CLASS(call, expected) CHECK_EQUAL(class_of(call), expected)

enum { BYTES = 32 };

static int other;
static int words[BYTES];

static int class_of(int code)
{
    int class;

    CHECK_MPI(MPI_Error_class(code, &class));
    return class;
}

static int put(MPI_Win win, int rank, MPI_Aint at)
{
    return MPI_Put(words, 1, MPI_INT, rank, at, 1, MPI_INT, win);
}

static void bad_windows_are_not_made(void)
{
    const MPI_Comm comm = MPI_COMM_WORLD;
    MPI_Win win = MPI_WIN_NULL;
    void *memory;

    CHECK_CLASS(MPI_Win_create(words, -1, 1, MPI_INFO_NULL, comm, &win), MPI_ERR_SIZE);
    CHECK_CLASS(MPI_Win_create(words, 4, 0, MPI_INFO_NULL, comm, &win), MPI_ERR_DISP);
    CHECK_CLASS(MPI_Win_create(NULL, 4, 1, MPI_INFO_NULL, comm, &win), MPI_ERR_ARG);
    CHECK_CLASS(MPI_Win_create(words, 4, 1, comm, comm, &win), MPI_ERR_INFO);
    CHECK_CLASS(MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_NULL, &win), MPI_ERR_COMM);
    CHECK_CLASS(MPI_Win_create_dynamic(MPI_INFO_NULL, comm, NULL), MPI_ERR_ARG);
    CHECK_CLASS(MPI_Win_allocate(-4, 1, MPI_INFO_NULL, comm, &memory, &win), MPI_ERR_SIZE);
    CHECK_CLASS(MPI_Win_allocate(4, 1, MPI_INFO_NULL, comm, NULL, &win), MPI_ERR_ARG);

    /* Only one rank asks too much, or makes another call, and both learn of it. */
    CHECK_CLASS(MPI_Win_allocate(other ? 4 : 1L << 60, 1, MPI_INFO_NULL, comm, &memory, &win),
                MPI_ERR_NO_MEM);
    CHECK_CLASS(other ? MPI_Win_create_dynamic(MPI_INFO_NULL, comm, &win)
                      : MPI_Win_create(words, 4, 1, MPI_INFO_NULL, comm, &win),
                MPI_ERR_ARG);
    CHECK_CLASS(MPI_Win_free(&win), MPI_ERR_WIN);
    CHECK_CLASS(put(win, 0, 0), MPI_ERR_WIN);
    CHECK_CLASS(MPI_Win_flush(0, comm), MPI_ERR_WIN);
}

static void add_nothing(void *left, void *right, int *count, MPI_Datatype *type)
{
    (void)left, (void)right, (void)count, (void)type;
}

static void bad_accesses_are_refused(MPI_Win win, MPI_Aint at)
{
    MPI_Datatype loose;
    MPI_Op user;

    CHECK_MPI(MPI_Win_lock_all(0, win));
    CHECK_MPI(put(win, other, at + BYTES - 4));
    CHECK_CLASS(put(win, other, at + BYTES - 3), MPI_ERR_RMA_RANGE);
    CHECK_CLASS(put(win, other, INT64_MAX), MPI_ERR_RMA_RANGE);
    CHECK_CLASS(put(win, other, -4), at ? MPI_ERR_RMA_RANGE : MPI_ERR_DISP);
    CHECK_CLASS(put(win, 2, at), MPI_ERR_RANK);
    CHECK_CLASS(put(win, MPI_ANY_SOURCE, at), MPI_ERR_RANK);
    CHECK_CLASS(MPI_Put(NULL, 1, MPI_INT, other, at, 1, MPI_INT, win), MPI_ERR_BUFFER);
    CHECK_CLASS(MPI_Put(words, -1, MPI_INT, other, at, -1, MPI_INT, win), MPI_ERR_COUNT);
    CHECK_CLASS(MPI_Put(words, 2, MPI_INT, other, at, 1, MPI_INT, win), MPI_ERR_TRUNCATE);
    CHECK_CLASS(MPI_Get(words, 1, MPI_INT, other, at, 2, MPI_INT, win), MPI_ERR_TRUNCATE);
    CHECK_CLASS(MPI_Get(words, 1, MPI_INT, other, at, 1, MPI_DATATYPE_NULL, win), MPI_ERR_TYPE);
    CHECK_CLASS(MPI_Rput(words, 1, MPI_INT, other, at, 1, MPI_INT, win, NULL), MPI_ERR_ARG);

    CHECK_MPI(MPI_Type_vector(2, 1, -2, MPI_INT, &loose));
    CHECK_CLASS(MPI_Put(words, 2, MPI_INT, other, at + 8, 1, loose, win), MPI_ERR_TYPE);
    CHECK_MPI(MPI_Type_commit(&loose));
    CHECK_MPI(MPI_Put(words, 2, MPI_INT, other, at + 8, 1, loose, win));
    CHECK_CLASS(MPI_Put(words, 2, MPI_INT, other, at + 4, 1, loose, win), MPI_ERR_RMA_RANGE);
    CHECK_CLASS(MPI_Accumulate(words, 3, MPI_BYTE, other, at + 8, 1, loose, MPI_REPLACE, win),
                MPI_ERR_TRUNCATE);
    CHECK_MPI(MPI_Type_free(&loose));

    CHECK_MPI(MPI_Op_create(add_nothing, 1, &user));
    CHECK_CLASS(MPI_Accumulate(words, 1, MPI_INT, other, at, 1, MPI_INT, user, win), MPI_ERR_OP);
    CHECK_MPI(MPI_Op_free(&user));
    CHECK_CLASS(MPI_Accumulate(words, 1, MPI_FLOAT, other, at, 1, MPI_FLOAT, MPI_BOR, win),
                MPI_ERR_OP);
    CHECK_CLASS(MPI_Accumulate(words, 1, MPI_INT, other, at, 1, MPI_FLOAT, MPI_SUM, win),
                MPI_ERR_TYPE);
    CHECK_CLASS(MPI_Fetch_and_op(words, NULL, MPI_INT, other, at, MPI_SUM, win), MPI_ERR_BUFFER);
    CHECK_CLASS(MPI_Compare_and_swap(words, words, &words[1], MPI_FLOAT, other, at, win),
                MPI_ERR_TYPE);
    CHECK_CLASS(MPI_Compare_and_swap(words, NULL, &words[1], MPI_INT, other, at, win), MPI_ERR_ARG);
    CHECK_MPI(MPI_Win_unlock_all(win));
}

static void nothing_works_outside_an_epoch(MPI_Win win, MPI_Aint at)
{
    int flag;

    CHECK_CLASS(put(win, other, at), MPI_ERR_RMA_SYNC);
    CHECK_CLASS(MPI_Win_unlock(other, win), MPI_ERR_RMA_SYNC);
    CHECK_CLASS(MPI_Win_unlock_all(win), MPI_ERR_RMA_SYNC);
    CHECK_CLASS(MPI_Win_flush(other, win), MPI_ERR_RMA_SYNC);
    CHECK_CLASS(MPI_Win_flush_local_all(win), MPI_ERR_RMA_SYNC);
    CHECK_CLASS(MPI_Win_complete(win), MPI_ERR_RMA_SYNC);
    CHECK_CLASS(MPI_Win_wait(win), MPI_ERR_RMA_SYNC);
    CHECK_CLASS(MPI_Win_test(win, &flag), MPI_ERR_RMA_SYNC);
    CHECK_CLASS(MPI_Win_lock(0, other, 0, win), MPI_ERR_LOCKTYPE);
    CHECK_CLASS(MPI_Win_lock(MPI_LOCK_SHARED, 2, 0, win), MPI_ERR_RANK);
    CHECK_CLASS(MPI_Win_lock_all(MPI_MODE_NOPUT, win), MPI_ERR_ASSERT);
    CHECK_CLASS(MPI_Win_fence(MPI_MODE_NOCHECK, win), MPI_ERR_ASSERT);
    CHECK_CLASS(MPI_Win_start(MPI_GROUP_NULL, 0, win), MPI_ERR_GROUP);
}

static void check_nothing_else_opens(MPI_Win win)
{
    CHECK_CLASS(MPI_Win_lock(MPI_LOCK_SHARED, other, 0, win), MPI_ERR_RMA_SYNC);
    CHECK_CLASS(MPI_Win_lock_all(0, win), MPI_ERR_RMA_SYNC);
    CHECK_CLASS(MPI_Win_start(MPI_GROUP_EMPTY, 0, win), MPI_ERR_RMA_SYNC);
    CHECK_CLASS(MPI_Win_free(&win), MPI_ERR_RMA_SYNC);
}

static void epochs_do_not_mix(MPI_Win win, MPI_Aint at)
{
    CHECK_MPI(MPI_Win_lock(MPI_LOCK_EXCLUSIVE, other, 0, win));
    check_nothing_else_opens(win);
    CHECK_CLASS(put(win, 1 - other, 0), MPI_ERR_RMA_SYNC);
    CHECK_CLASS(MPI_Win_flush(1 - other, win), MPI_ERR_RMA_SYNC);
    CHECK_CLASS(MPI_Win_fence(0, win), MPI_ERR_RMA_SYNC);
    CHECK_MPI(MPI_Win_lock(MPI_LOCK_SHARED, 1 - other, MPI_MODE_NOCHECK, win));
    CHECK_MPI(MPI_Win_unlock(other, win));
    CHECK_CLASS(put(win, other, at), MPI_ERR_RMA_SYNC);
    CHECK_MPI(MPI_Win_unlock(1 - other, win));

    CHECK_MPI(MPI_Win_lock_all(0, win));
    check_nothing_else_opens(win);
    CHECK_CLASS(MPI_Win_unlock(other, win), MPI_ERR_RMA_SYNC);
    CHECK_MPI(MPI_Win_unlock_all(win));

    CHECK_MPI(MPI_Win_start(MPI_GROUP_EMPTY, 0, win));
    check_nothing_else_opens(win);
    CHECK_CLASS(put(win, other, at), MPI_ERR_RMA_SYNC);
    CHECK_MPI(MPI_Win_complete(win));

    CHECK_MPI(MPI_Win_post(MPI_GROUP_EMPTY, 0, win));
    CHECK_CLASS(MPI_Win_post(MPI_GROUP_EMPTY, 0, win), MPI_ERR_RMA_SYNC);
    CHECK_CLASS(MPI_Win_free(&win), MPI_ERR_RMA_SYNC);
    CHECK_MPI(MPI_Win_wait(win));

    CHECK_MPI(MPI_Win_fence(0, win));
    CHECK_MPI(put(win, other, at));
    check_nothing_else_opens(win);
    CHECK_CLASS(MPI_Win_flush(other, win), MPI_ERR_RMA_SYNC);
    CHECK_MPI(MPI_Win_fence(MPI_MODE_NOSUCCEED, win));
    CHECK_CLASS(put(win, other, at), MPI_ERR_RMA_SYNC);
}

static void bad_attachments_are_refused(const struct exposed *window)
{
    const int class = window->flavour == DYNAMIC ? MPI_ERR_RMA_ATTACH : MPI_ERR_RMA_FLAVOR;

    CHECK_CLASS(MPI_Win_attach(window->win, window->memory + 1, 1), class);
    CHECK_CLASS(MPI_Win_detach(window->win, window->memory + 1), class);
    CHECK_CLASS(MPI_Win_attach(window->win, words, -1), MPI_ERR_SIZE);
}

int main(void)
{
    const enum flavour flavours[] = {CREATED, ALLOCATED, DYNAMIC};

    other = world_join(MPI_THREAD_SINGLE).next;
    CHECK_MPI(MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN));
    bad_windows_are_not_made();
    for (size_t i = 0; i < sizeof flavours / sizeof *flavours; i++) {
        struct exposed window = expose(flavours[i], BYTES);

        CHECK_MPI(MPI_Win_set_errhandler(window.win, MPI_ERRORS_RETURN));
        nothing_works_outside_an_epoch(window.win, window.starts[other]);
        bad_accesses_are_refused(window.win, window.starts[other]);
        bad_attachments_are_refused(&window);
        CHECK_MPI(MPI_Barrier(MPI_COMM_WORLD));
        epochs_do_not_mix(window.win, window.starts[other]);
        withdraw(&window);
    }
    CHECK_MPI(MPI_Finalize());
    return 0;
}
