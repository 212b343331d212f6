/* Starting and ending MPI in this process. */
#include "comm.h"

#include "op.h"
#include "pending.h"
#include "send_buffer.h"

#include <stdio.h>
#include <string.h>

struct process process;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_bool
    one_at_a_time; /* The program has promised not to call from two threads at once. */
static pthread_t main_thread;

void process_lock(void)
{
    if (!atomic_load_explicit(&one_at_a_time, memory_order_relaxed))
        pthread_mutex_lock(&lock);
}

void process_unlock(void)
{
    if (!atomic_load_explicit(&one_at_a_time, memory_order_relaxed))
        pthread_mutex_unlock(&lock);
}

static enum phase current_phase(void)
{
    return atomic_load_explicit(&process.phase, memory_order_acquire);
}

void explain_not_running(void)
{
    if (current_phase() == PHASE_NEW)
        error_format("MPI is not running yet; call MPI_Init first");
    else
        error_format("MPI is no longer running; MPI_Finalize must be the last call");
}

void process_fail(const char *call, int status)
{
    fflush(stdout);
    context_fail(current_phase() == PHASE_RUNNING ? &process.context : NULL, call, status);
}

int answer_text(char *to, size_t capacity, const char *text)
{
    const size_t length = min_size(strlen(text), capacity - 1);

    memcpy(to, text, length);
    to[length] = '\0';
    return (int)length;
}

char *copy_text(const char *text, size_t limit)
{
    const size_t capacity = min_size(strlen(text), limit) + 1;
    char *copy = must_alloc(capacity);

    answer_text(copy, capacity, text);
    return copy;
}

static int start(const char *call, int level)
{
    if (current_phase() != PHASE_NEW)
        return refuse(MPI_ERR_OTHER,
                      "MPI has been initialised before; a process can do that only once");
    if (level < MPI_THREAD_SINGLE || level > MPI_THREAD_MULTIPLE)
        return refuse(MPI_ERR_ARG, "%d is not a thread level", level);

    const adv_options options = {.threads = level == MPI_THREAD_MULTIPLE};
    if (context_open(&process.context, &options) != ADV_OK)
        context_fail(&process.context, call, 1);
    process.thread_level = level;
    main_thread = pthread_self();
    atomic_store_explicit(&one_at_a_time, !options.threads, memory_order_relaxed);
    members_open();
    comms_open();
    pendings_open();
    atomic_store_explicit(&process.phase, PHASE_RUNNING, memory_order_release);
    return MPI_SUCCESS;
}

/* Libraries clean up in the delete functions of MPI_COMM_SELF, and may use all of MPI for that. */
static int delete_attributes(MPI_Comm handle)
{
    struct comm *comm;

    return UNTIL_ERROR(comm_get(handle, &comm), attributes_delete_all(&comm->object));
}

static int finish(const char *call)
{
    const int error =
        UNTIL_ERROR(delete_attributes(MPI_COMM_SELF), delete_attributes(MPI_COMM_WORLD));

    if (error)
        return error;
    pendings_finalize(call);
    windows_finalize();
    ops_finalize();
    datatypes_finalize();
    atomic_store_explicit(&process.phase, PHASE_CLOSING, memory_order_relaxed);
    /* Buffered sends and freed requests go on until every rank has arrived here. */
    context_close(&process.context, call);
    atomic_store_explicit(&process.phase, PHASE_FINALIZED, memory_order_release);
    send_buffers_close();
    pendings_close();
    comms_close();
    members_close();
    keys_close();
    atomic_store_explicit(&one_at_a_time, false, memory_order_relaxed);
    return MPI_SUCCESS;
}

ENTRY(MPI_Init, int *argc, char ***argv)
{
    (void)argc, (void)argv;
    return self_return(CALL, start(CALL, MPI_THREAD_SINGLE));
}

ENTRY(MPI_Init_thread, int *argc, char ***argv, int required, int *provided)
{
    (void)argc, (void)argv;
    return self_return(CALL,
                       UNTIL_ERROR(answer(provided, "provided", required), start(CALL, required)));
}

ENTRY(MPI_Finalize, void)
{
    return self_return(CALL, finish(CALL));
}

ENTRY(MPI_Abort, MPI_Comm comm, int errorcode)
{
    const int status = errorcode & 0xff;

    (void)comm;
    error_format("the program aborted with code %d", errorcode);
    /* An exit status has eight bits, and a failure must not turn into success. */
    process_fail(CALL, errorcode && !status ? 1 : status);
}

ENTRY(MPI_Initialized, int *flag)
{
    return self_return(CALL, answer(flag, "flag", current_phase() != PHASE_NEW));
}

ENTRY(MPI_Finalized, int *flag)
{
    return self_return(CALL, answer(flag, "flag", current_phase() == PHASE_FINALIZED));
}

ENTRY(MPI_Query_thread, int *provided)
{
    return self_return(
        CALL, UNTIL_ERROR(check_running(), answer(provided, "provided", process.thread_level)));
}

ENTRY(MPI_Is_thread_main, int *flag)
{
    return self_return(
        CALL, UNTIL_ERROR(check_running(),
                          answer(flag, "flag", pthread_equal(pthread_self(), main_thread) != 0)));
}
