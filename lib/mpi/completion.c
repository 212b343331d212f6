/* Waiting for requests, testing them and asking for their statuses: for one, all, any or some. */
#include "compound.h"

#include <stdio.h>

/* One call's view of the user's requests. */
struct sweep {
    const char *call;
    int count;
    const MPI_Request *handles;
    MPI_Request *completed; /* The same array; null if the requests are only looked at. */
    MPI_Status *statuses;
    int *flag;            /* Null if the call waits. */
    struct comm *culprit; /* Retained: the communicator of the latest request that failed. */
};

/* A round of progress costs about as much as looking at this many requests. */
enum { LOOKS_PER_ROUND = 8 };

/* Where the last search of an array stopped. The next goes on from there, so that draining an array
 * call by call takes linear time, and no request is starved. Used inside the engine. */
static int search_from, blocked_at;

static const adv_status no_message = {.source = MPI_ANY_SOURCE, .tag = MPI_ANY_TAG};

static MPI_Status *status_at(const struct sweep *sweep, int position)
{
    return sweep->statuses == MPI_STATUSES_IGNORE ? MPI_STATUS_IGNORE : &sweep->statuses[position];
}

/* Gives null for a request that is null or inactive. */
ADV_INLINE int find_active(MPI_Request handle, struct pending **pending)
{
    *pending = handle_find(&pendings.table, handle);
    if (likely(*pending && (*pending)->state == PENDING_ACTIVE))
        return MPI_SUCCESS;

    struct pending *inactive;
    *pending = NULL;
    return handle == MPI_REQUEST_NULL ? MPI_SUCCESS : pending_get(handle, &inactive);
}

static ADV_COLD void blame(struct sweep *sweep, struct comm *comm)
{
    if (comm)
        comm_retain(comm);
    if (sweep->culprit)
        comm_release(sweep->culprit);
    sweep->culprit = comm;
}

static int read_outcome(struct sweep *sweep, const struct pending *pending, MPI_Status *status)
{
    adv_request *operation = pending->operation;

    if (pending->kind == PENDING_GENERALIZED)
        return generalized_query(operation, status, sweep->call);
    if (pending->kind == PENDING_OTHER)
        status_store(status, &no_message);
    else
        status_store(status, &operation->status);
    if (likely(operation->result == ADV_OK))
        return MPI_SUCCESS;
    blame(sweep, pending->comm);
    if (pending->kind == PENDING_COMPOUND)
        operation = &container_of(operation, struct compound, request)->first.request;
    return error_from(request_result(operation));
}

static int finish_any_kind(struct sweep *sweep, struct pending *pending, int index,
                           MPI_Status *status)
{
    int error = read_outcome(sweep, pending, status);

    if (!sweep->completed)
        return error;
    if (pending->operation->ops->start) {
        pending->state = PENDING_INACTIVE;
        return error;
    }
    sweep->completed[index] = MPI_REQUEST_NULL;
    if (pending->kind == PENDING_GENERALIZED)
        error = UNTIL_ERROR(generalized_free(pending, sweep->call), error);
    else if (pending->kind != PENDING_SHARED)
        pending_release(pending);
    return error;
}

/* Reports on a request that is done, and completes it unless the sweep only looks. */
ADV_INLINE int finish(struct sweep *sweep, struct pending *pending, int index, MPI_Status *status)
{
    const adv_request *operation = &pending->message.request;

    if (unlikely(pending->kind != PENDING_MESSAGE || operation->result != ADV_OK ||
                 !sweep->completed))
        return finish_any_kind(sweep, pending, index, status);
    status_store(status, &operation->status);
    sweep->completed[index] = MPI_REQUEST_NULL;
    pending_recycle(pending);
    return MPI_SUCCESS;
}

/* Moves about as much traffic as a pass over the array costs, so that passes stay few. */
static void catch_up(const struct sweep *sweep)
{
    for (int rounds = sweep->count / LOOKS_PER_ROUND; rounds > 0; rounds--)
        if (!engine_progress(process_engine()))
            break;
}

/* The standard has MPI_ERROR set in every status once one request has failed, and in
 * none before. */
static ADV_COLD int note_failure(const struct sweep *sweep, int position, int error, int so_far)
{
    if (sweep->statuses != MPI_STATUSES_IGNORE) {
        for (int i = 0; !so_far && i < position; i++)
            sweep->statuses[i].MPI_ERROR = MPI_SUCCESS;
        sweep->statuses[position].MPI_ERROR = error;
    }
    return MPI_ERR_IN_STATUS;
}

/* Completes requests for as long as they are plain messages that succeed, and gives how many. */
ADV_INLINE int wait_for_messages(int count, MPI_Request *handles, MPI_Status *statuses)
{
    for (int i = 0; i < count; i++) {
        MPI_Status *status = statuses == MPI_STATUSES_IGNORE ? MPI_STATUS_IGNORE : &statuses[i];

        if (handles[i] == REQUEST_FINISHED) {
            status_store(status, &no_message);
        } else {
            struct pending *pending = handle_find(&pendings.table, handles[i]);
            if (unlikely(!pending || pending->state != PENDING_ACTIVE ||
                         pending->kind != PENDING_MESSAGE))
                return i;
            adv_request *operation = &pending->message.request;
            if (!operation->done)
                request_wait(operation);
            if (unlikely(operation->result != ADV_OK))
                return i;
            status_store(status, &operation->status);
            pending_recycle(pending);
        }
        handles[i] = MPI_REQUEST_NULL;
    }
    return count;
}

/* After a failure nothing more is waited for: what is missing may never come. */
static int wait_all(struct sweep *sweep, int first)
{
    int failed = MPI_SUCCESS;

    for (int i = first; i < sweep->count; i++) {
        MPI_Status *status = status_at(sweep, i);
        struct pending *pending;

        int error = find_active(sweep->handles[i], &pending);
        if (unlikely(error))
            return error;
        if (!pending) {
            status_store_empty(status);
        } else if (unlikely(failed) && !pending->operation->done) {
            error = MPI_ERR_PENDING;
        } else {
            if (!pending->operation->done)
                request_wait(pending->operation);
            error = finish(sweep, pending, i, status);
        }
        if (unlikely(error || failed))
            failed = note_failure(sweep, i, error, failed);
    }
    return failed;
}

static int next_index(const struct sweep *sweep, int index)
{
    return index + 1 < sweep->count ? index + 1 : 0;
}

static int all_done(const struct sweep *sweep, bool *done)
{
    int index = blocked_at < sweep->count ? blocked_at : 0;

    *done = false;
    for (int i = 0; i < sweep->count; i++, index = next_index(sweep, index)) {
        struct pending *pending;
        const int error = find_active(sweep->handles[index], &pending);
        if (error || (pending && !pending->operation->done)) {
            blocked_at = index;
            return error;
        }
    }
    *done = true;
    return MPI_SUCCESS;
}

static int test_all(struct sweep *sweep)
{
    bool done;
    int error = all_done(sweep, &done);

    if (!error && !done) {
        engine_poll(process_engine());
        catch_up(sweep);
        error = all_done(sweep, &done);
    }
    *sweep->flag = done;
    return done ? wait_all(sweep, 0) : error;
}

/* What a search of the array found. */
struct finding {
    struct pending *done; /* At `index`. */
    int index;
    const adv_request *running; /* One of those that were passed over, */
    int running_count;          /* and how many they were. */
};

static int search(const struct sweep *sweep, struct finding *finding)
{
    int index = search_from < sweep->count ? search_from : 0;

    *finding = (struct finding){.index = MPI_UNDEFINED};
    for (int i = 0; i < sweep->count; i++, index = next_index(sweep, index)) {
        struct pending *pending;
        const int error = find_active(sweep->handles[index], &pending);
        if (error)
            return error;
        if (pending && pending->operation->done) {
            finding->done = pending;
            finding->index = index;
            break;
        }
        if (pending && !finding->running_count++)
            finding->running = pending->operation;
    }
    return MPI_SUCCESS;
}

static void describe_any(const void *subject, char *text, size_t capacity)
{
    const struct finding *finding = subject;
    char first[ERROR_TEXT_MAX / 4];

    finding->running->ops->describe(finding->running, first, sizeof first);
    if (finding->running_count > 1)
        snprintf(text, capacity, "%s, or %d more", first, finding->running_count - 1);
    else
        snprintf(text, capacity, "%s", first);
}

/* Searches until one request is done or none is active; a test gives up after moving
 * traffic once. */
static int await_any(const struct sweep *sweep, struct finding *finding)
{
    int error = search(sweep, finding);

    if (error || finding->done || !finding->running)
        return error;
    if (sweep->flag) {
        engine_poll(process_engine());
        catch_up(sweep);
        return search(sweep, finding);
    }
    const struct finding awaited = *finding;
    struct waiter waiter = waiter_begin(process_engine(), describe_any, &awaited);
    while (!error && !finding->done && finding->running) {
        waiter_step(&waiter);
        catch_up(sweep);
        error = search(sweep, finding);
    }
    waiter_end(&waiter);
    return error;
}

static int finish_any(struct sweep *sweep, int *index)
{
    struct finding finding;
    const int error = await_any(sweep, &finding);

    if (error)
        return error;
    *index = finding.index;
    if (sweep->flag)
        *sweep->flag = finding.done || !finding.running;
    if (finding.done) {
        search_from = finding.index + 1;
        return finish(sweep, finding.done, finding.index, sweep->statuses);
    }
    if (!finding.running)
        status_store_empty(sweep->statuses);
    return MPI_SUCCESS;
}

static int finish_some(struct sweep *sweep, int *finished, int *indices)
{
    struct finding finding;
    int failed = MPI_SUCCESS;

    /* Requests that are done at once must not keep the others from moving. */
    engine_progress(process_engine());
    catch_up(sweep);
    int error = await_any(sweep, &finding);
    *finished = error || finding.done || finding.running ? 0 : MPI_UNDEFINED;
    for (int i = 0; finding.done && i < sweep->count; i++) {
        struct pending *pending;
        error = find_active(sweep->handles[i], &pending);
        if (error)
            return error;
        if (!pending || !pending->operation->done)
            continue;
        const int outcome = finish(sweep, pending, i, status_at(sweep, *finished));
        if (outcome || failed)
            failed = note_failure(sweep, *finished, outcome, failed);
        indices[(*finished)++] = i;
    }
    return UNTIL_ERROR(error, failed);
}

ADV_INLINE int finish_one(struct sweep *sweep)
{
    struct pending *pending;
    const int error = find_active(*sweep->handles, &pending);

    if (unlikely(error))
        return error;
    if (pending && !pending->operation->done) {
        if (sweep->flag)
            engine_poll(process_engine());
        else
            request_wait(pending->operation);
    }
    if (sweep->flag)
        *sweep->flag = !pending || pending->operation->done;
    if (!pending)
        status_store_empty(sweep->statuses);
    else if (pending->operation->done)
        return finish(sweep, pending, 0, sweep->statuses);
    return MPI_SUCCESS;
}

/* Checks the arguments that all the calls share, and enters the engine if they are good. */
ADV_INLINE int sweep_begin(const struct sweep *sweep, int error)
{
    if (!error && sweep->count < 0)
        error = check_count(sweep->count, "the number of requests");
    error = UNTIL_ERROR(error, check_running(),
                        check_array(sweep->handles, sweep->count, "the request"));
    if (!error && sweep->count)
        error = check_status_or_ignore(sweep->statuses);
    if (likely(!error))
        engine_enter(process_engine(), sweep->call);
    return self_return(sweep->call, error);
}

ADV_INLINE int sweep_end(const struct sweep *sweep, int error)
{
    engine_leave(process_engine());
    return likely(!error) ? MPI_SUCCESS : pending_raise(sweep->culprit, sweep->call, error);
}

ADV_INLINE struct sweep completing(const char *call, int count, MPI_Request *handles,
                                   MPI_Status *statuses)
{
    return (struct sweep){.call = call,
                          .count = count,
                          .handles = handles,
                          .completed = handles,
                          .statuses = statuses};
}

static struct sweep looking(const char *call, int count, const MPI_Request *handles,
                            MPI_Status *statuses)
{
    return (struct sweep){.call = call, .count = count, .handles = handles, .statuses = statuses};
}

ADV_INLINE int test_one(struct sweep sweep, int *flag)
{
    sweep.flag = flag;
    return UNTIL_ERROR(sweep_begin(&sweep, check_pointer(flag, "flag")),
                       sweep_end(&sweep, finish_one(&sweep)));
}

static int test_every(struct sweep sweep, int *flag)
{
    sweep.flag = flag;
    return UNTIL_ERROR(sweep_begin(&sweep, check_pointer(flag, "flag")),
                       sweep_end(&sweep, test_all(&sweep)));
}

static int take_any(struct sweep sweep, int *index, int *flag, int error)
{
    sweep.flag = flag;
    error =
        UNTIL_ERROR(error, check_pointer(index, "index"), check_status_or_ignore(sweep.statuses));
    return UNTIL_ERROR(sweep_begin(&sweep, error), sweep_end(&sweep, finish_any(&sweep, index)));
}

static int take_some(struct sweep sweep, bool waits, int *finished, int *indices)
{
    int flag;
    const int error = UNTIL_ERROR(check_pointer(finished, "outcount"),
                                  check_array(indices, sweep.count > 0, "indices"));

    sweep.flag = waits ? NULL : &flag;
    return UNTIL_ERROR(sweep_begin(&sweep, error),
                       sweep_end(&sweep, finish_some(&sweep, finished, indices)));
}

int request_await(const char *call, MPI_Request *request, MPI_Status *status)
{
    struct sweep sweep = completing(call, 1, request, status);

    return UNTIL_ERROR(sweep_begin(&sweep, MPI_SUCCESS), sweep_end(&sweep, finish_one(&sweep)));
}

ENTRY(MPI_Wait, MPI_Request *request, MPI_Status *status)
{
    return request_await(CALL, request, status);
}

ENTRY(MPI_Test, MPI_Request *request, int *flag, MPI_Status *status)
{
    return test_one(completing(CALL, 1, request, status), flag);
}

ENTRY(MPI_Request_get_status, MPI_Request request, int *flag, MPI_Status *status)
{
    return test_one(looking(CALL, 1, &request, status), flag);
}

ENTRY(MPI_Waitall, int count, MPI_Request requests[], MPI_Status *statuses)
{
    struct sweep sweep = completing(CALL, count, requests, statuses);
    const int error = sweep_begin(&sweep, MPI_SUCCESS);

    if (unlikely(error))
        return error;
    const int done = statuses == MPI_STATUSES_IGNORE
                         ? wait_for_messages(count, requests, MPI_STATUSES_IGNORE)
                         : wait_for_messages(count, requests, statuses);
    return sweep_end(&sweep, done == count ? MPI_SUCCESS : wait_all(&sweep, done));
}

ENTRY(MPI_Testall, int count, MPI_Request requests[], int *flag, MPI_Status *statuses)
{
    return test_every(completing(CALL, count, requests, statuses), flag);
}

ENTRY(MPI_Request_get_status_all, int count, const MPI_Request requests[], int *flag,
      MPI_Status *statuses)
{
    return test_every(looking(CALL, count, requests, statuses), flag);
}

ENTRY(MPI_Waitany, int count, MPI_Request requests[], int *index, MPI_Status *status)
{
    return take_any(completing(CALL, count, requests, status), index, NULL, MPI_SUCCESS);
}

ENTRY(MPI_Testany, int count, MPI_Request requests[], int *index, int *flag, MPI_Status *status)
{
    return take_any(completing(CALL, count, requests, status), index, flag,
                    check_pointer(flag, "flag"));
}

ENTRY(MPI_Request_get_status_any, int count, const MPI_Request requests[], int *index, int *flag,
      MPI_Status *status)
{
    return take_any(looking(CALL, count, requests, status), index, flag,
                    check_pointer(flag, "flag"));
}

ENTRY(MPI_Waitsome, int incount, MPI_Request requests[], int *outcount, int indices[],
      MPI_Status *statuses)
{
    return take_some(completing(CALL, incount, requests, statuses), true, outcount, indices);
}

ENTRY(MPI_Testsome, int incount, MPI_Request requests[], int *outcount, int indices[],
      MPI_Status *statuses)
{
    return take_some(completing(CALL, incount, requests, statuses), false, outcount, indices);
}

ENTRY(MPI_Request_get_status_some, int incount, const MPI_Request requests[], int *outcount,
      int indices[], MPI_Status *statuses)
{
    return take_some(looking(CALL, incount, requests, statuses), false, outcount, indices);
}
