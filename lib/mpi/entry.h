/*
 * What every MPI entry point is made of. A body returns an MPI error class, having said why with
 * refuse(), and the entry point hands that to the right error handler, outside the engine:
 *
 *     ENTRY(MPI_Comm_rank, MPI_Comm comm, int *rank)
 *     {
 *         return comm_return(comm, CALL, get_rank(comm, rank));
 *     }
 */
#pragma once

#include "context.h"
#include "mpi.h"

/* Begins the definition of PMPI_x, with MPI_x as a weak alias that a profiling tool may replace. */
#define ENTRY(name, ...) ENTRY_OF(int, name, __VA_ARGS__)
#define ENTRY_OF(type, name, ...)                                          \
    extern type name(__VA_ARGS__) __attribute__((weak, alias("P" #name))); \
    type P##name(__VA_ARGS__)

/* One that takes in, at link time, every function that is not marked to stay out. */
#define ENTRY_FLATTENED(name, ...)                     \
    __attribute__((flatten)) int P##name(__VA_ARGS__); \
    ENTRY(name, __VA_ARGS__)

/* In an entry point, its name: "MPI_Send". */
#define CALL (&__func__[1])

#define ADV_HIDDEN __attribute__((visibility("hidden")))

enum phase { PHASE_NEW, PHASE_RUNNING, PHASE_CLOSING, PHASE_FINALIZED };

/* MPI has one context per process. */
struct process {
    adv_context context;
    _Atomic enum phase phase;
    int thread_level;
};

extern ADV_HIDDEN struct process process;

ADV_INLINE struct engine *process_engine(void)
{
    return &process.context.engine;
}

/* Keeps the cause and remedy for this thread, and gives the error class. The rank and the call are
 * added when the error is raised. */
#define refuse(error_class, ...) (error_format(__VA_ARGS__), (int)(error_class))

/* Takes up to eight steps in turn, each of which gives an error class, and stops at the first that
 * fails. So a step may use what an earlier one has checked or found. */
#define UNTIL_ERROR(...) UNTIL_ERROR_IN(__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)
// clang-format off
#define UNTIL_ERROR_IN(a, b, c, d, e, f, g, h, ...) \
    ((a) ?: (b) ?: (c) ?: (d) ?: (e) ?: (f) ?: (g) ?: (h))
// clang-format on

/* The class for a failure of the core, whose cause is in error_text() already. */
ADV_COLD int error_class_of(adv_result result);

static inline int error_from(adv_result result)
{
    return likely(result == ADV_OK) ? MPI_SUCCESS : error_class_of(result);
}

/* Calls the error handler of a communicator or window, or for a handle that is not valid that of
 * MPI_COMM_SELF, and gives the code to return. */
ADV_COLD int comm_raise(MPI_Comm comm, const char *call, int error);
ADV_COLD int window_raise(MPI_Win window, const char *call, int error);

ADV_INLINE int comm_return(MPI_Comm comm, const char *call, int error)
{
    return likely(!error) ? MPI_SUCCESS : comm_raise(comm, call, error);
}

ADV_INLINE int window_return(MPI_Win window, const char *call, int error)
{
    return likely(!error) ? MPI_SUCCESS : window_raise(window, call, error);
}

/* For a call that concerns no communicator or window. */
ADV_INLINE int self_return(const char *call, int error)
{
    return comm_return(MPI_COMM_NULL, call, error);
}

/* Ends the job with the status and error_text(), whatever the error handlers are. */
ADV_COLD _Noreturn void process_fail(const char *call, int status);

/* Says that MPI_Init has not been called, or that MPI_Finalize has. */
ADV_COLD void explain_not_running(void);

/* A call that looks up a communicator or window does not need this: none exists at other times. */
static inline int check_running(void)
{
    if (likely(atomic_load_explicit(&process.phase, memory_order_acquire) == PHASE_RUNNING))
        return MPI_SUCCESS;
    explain_not_running();
    return MPI_ERR_OTHER;
}

/* name is the argument's name in mpi.h. */
ADV_INLINE int check_pointer(const void *pointer, const char *name)
{
    return likely(pointer) ? MPI_SUCCESS : refuse(MPI_ERR_ARG, "%s is a null pointer", name);
}

ADV_INLINE int check_count(MPI_Count count, const char *name)
{
    if (likely(count >= 0))
        return MPI_SUCCESS;
    return refuse(MPI_ERR_COUNT, "%s is %lld; it must not be negative", name, count);
}

/* An array may be null only if it is empty. */
static inline int check_array(const void *array, MPI_Count count, const char *name)
{
    if (unlikely(count < 0))
        return refuse(MPI_ERR_ARG, "%s has the length %lld; it must not be negative", name, count);
    return count ? check_pointer(array, name) : MPI_SUCCESS;
}

/* Stores a query's answer. */
static inline int answer(int *to, const char *name, int value)
{
    const int error = check_pointer(to, name);

    if (!error)
        *to = value;
    return error;
}

/* Copies text into a user's buffer, cut to fit, and gives the length of the copy. */
int answer_text(char *to, size_t capacity, const char *text);

/* A copy to free, of at most `limit` characters. */
char *copy_text(const char *text, size_t limit);

/* Guards the rarely changed state of lib/mpi, such as the handle tables, between application
 * threads. It is free below MPI_THREAD_MULTIPLE. It does not nest, and may be taken inside the
 * engine; so neither enter the engine nor call the user while holding it. */
void process_lock(void);
void process_unlock(void);
