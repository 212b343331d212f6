/* Puts, gets and accumulates, with and without requests. */
#include "op.h"
#include "pending.h"
#include "win.h"

/* Stands for the request argument of a call that has none. */
static MPI_Request no_request;

struct buffer {
    const void *address;
    MPI_Count count;
    MPI_Datatype type;
};

struct destination {
    int rank;
    MPI_Aint displacement;
    MPI_Count count;
    MPI_Datatype type;
};

/* A call's arguments; a buffer that it does not have is ignored. */
struct arguments {
    enum access_kind kind;
    struct buffer source, result;
    struct destination place;
    MPI_Op op;
    const void *expected;
};

/* The row of a compare-and-swap in `kernels`. */
enum { COMPARING = ADV_OP_USER };

/* The kernels of the operations that have been found valid on plain datatypes, by the operation's
 * kind and the handle's low byte. */
static reduce_kernel *_Atomic kernels[COMPARING + 1][UINT8_MAX + 1];

static int open_place(struct access *access, const struct destination *place,
                      const adv_window *window)
{
    const adv_layout *layout;
    int error = check_count(place->count, "target_count");

    if (error || (error = datatype_layout(place->type, &layout)))
        return error;
    if (!cursor_open(&access->place, adv_array(NULL, (size_t)place->count, layout)) ||
        access->place.bytes > PTRDIFF_MAX)
        return refuse(MPI_ERR_COUNT, "%lld elements of the target's datatype do not fit in memory",
                      place->count);
    if (place->displacement < 0 && window->flavour != WINDOW_DYNAMIC &&
        place->rank != MPI_PROC_NULL)
        return refuse(MPI_ERR_DISP, "target_disp is %ld; it must not be negative",
                      place->displacement);
    access->rank = place->rank;
    access->displacement = place->displacement;
    return MPI_SUCCESS;
}

static int open_buffer(struct cursor *cursor, const struct buffer *buffer,
                       const struct reduction *reduction)
{
    const adv_layout *layout;
    int error = datatype_open(cursor, buffer->address, buffer->count, buffer->type);

    if (error || !reduction || !cursor->bytes || (error = datatype_layout(buffer->type, &layout)))
        return error;
    return window_check_elements(reduction, layout) == ADV_OK ? MPI_SUCCESS : MPI_ERR_TYPE;
}

static int open_reduction(struct reduction *reduction, const struct arguments *call)
{
    const MPI_Datatype type = call->place.type;
    const bool compares = call->kind == ACCESS_COMPARE_SWAP;
    int error = op_open_accumulate(reduction, call->op, type);

    if (error || (compares && (error = check_pointer(call->expected, "compare_addr"))))
        return error;
    if (compares && !(datatype_is_plain(type) && layout_is_integer(reduction->layout)))
        return refuse(MPI_ERR_TYPE, "the datatype must be a predefined integer, logical or byte");
    if (datatype_is_plain(type))
        atomic_store_explicit(&kernels[compares ? COMPARING : reduction->op.kind][(uint8_t)type],
                              reduction->kernel, memory_order_relaxed);
    return MPI_SUCCESS;
}

static int open_access(struct access *access, struct reduction *reduction,
                       const struct arguments *call)
{
    const enum access_kind kind = call->kind;
    int error = MPI_SUCCESS;

    /* Field by field: compilers clear the whole with an instruction that is slow to start. */
    access->kind = kind;
    access->source = access->result = cursor_of_bytes(NULL, 0);
    access->expected = call->expected;
    access->reduction = NULL;
    if (kind != ACCESS_PUT && kind != ACCESS_GET) {
        error = open_reduction(reduction, call);
        access->reduction = reduction;
    }
    if (!error && call->op != MPI_NO_OP)
        error = open_buffer(&access->source, &call->source, access->reduction);
    if (!error && kind != ACCESS_PUT && kind != ACCESS_ACCUMULATE)
        error = open_buffer(&access->result, &call->result, access->reduction);
    return error;
}

static int start(const struct arguments *call, MPI_Win handle, MPI_Request *request,
                 const char *name)
{
    struct access access;
    struct reduction reduction;
    struct win *win;
    adv_request *operation = NULL;
    int error = win_get(handle, &win);

    if (error || (error = check_pointer(request, "request")) ||
        (error = open_place(&access, &call->place, win->window)) ||
        (error = open_access(&access, &reduction, call)))
        return error;
    if (access.rank != MPI_PROC_NULL) {
        engine_enter(process_engine(), name);
        error = win_leave(
            window_access(win->window, &access, request == &no_request ? NULL : &operation));
    }
    if (!error && request != &no_request)
        *request = request_publish(NULL, operation);
    return error;
}

static ADV_NOINLINE int access_any(const struct arguments *call, MPI_Win handle,
                                   MPI_Request *request, const char *name)
{
    return window_return(handle, name, start(call, handle, request, name));
}

/*
 * The short way: plain data of the same shape on both sides, into memory that is mapped here.
 */

ADV_INLINE bool is_like(struct buffer buffer, struct destination place)
{
    return buffer.type == place.type && buffer.count == place.count &&
           datatype_is_plain_buffer(buffer.address, buffer.count, buffer.type);
}

ADV_INLINE size_t bytes_of(struct destination place)
{
    return (size_t)place.count * datatype_plain_size(place.type);
}

/* A program may spin on requests rather than flushes, so these count towards a poll. */
ADV_INLINE const adv_window *direct_window(MPI_Win handle, const MPI_Request *request)
{
    const struct win *win = handle_find(&window_table, handle);

    if (likely(win && (request == &no_request || (request && window_skip_poll(win->window)))))
        return win->window;
    return NULL;
}

ADV_INLINE int finished(MPI_Request *request)
{
    if (request != &no_request) {
        direct_complete(COMPLETE_HERE);
        *request = request_publish(NULL, NULL);
    }
    return MPI_SUCCESS;
}

/* Null if the pair has not been checked yet. */
ADV_INLINE reduce_kernel *known_kernel(unsigned row, MPI_Datatype plain_type)
{
    return atomic_load_explicit(&kernels[row][(uint8_t)plain_type], memory_order_relaxed);
}

ADV_INLINE int put(struct buffer source, struct destination place, MPI_Win handle,
                   MPI_Request *request, const char *name)
{
    const adv_window *window = direct_window(handle, request);

    if (likely(window && is_like(source, place) &&
               window_try_put(window, place.rank, place.displacement, source.address,
                              bytes_of(place))))
        return finished(request);
    return access_any(&(struct arguments){ACCESS_PUT, source, source, place, .op = MPI_REPLACE},
                      handle, request, name);
}

ADV_INLINE int get(struct buffer result, struct destination place, MPI_Win handle,
                   MPI_Request *request, const char *name)
{
    const adv_window *window = direct_window(handle, request);

    if (likely(window && is_like(result, place) &&
               window_try_get(window, place.rank, place.displacement, address_at(result.address, 0),
                              bytes_of(place))))
        return finished(request);
    return access_any(&(struct arguments){ACCESS_GET, result, result, place, .op = MPI_NO_OP},
                      handle, request, name);
}

ADV_INLINE int update(enum access_kind kind, struct buffer source, struct buffer result,
                      struct destination place, MPI_Op op, MPI_Win handle, MPI_Request *request,
                      const char *name)
{
    const adv_window *window = direct_window(handle, request);
    const unsigned row = (unsigned)op - MPI_MAX;
    const bool only_reads = kind == ACCESS_FETCH && op == MPI_NO_OP;

    if (likely(window && row < ADV_OP_USER && (only_reads || is_like(source, place)) &&
               (kind == ACCESS_ACCUMULATE || is_like(result, place)))) {
        reduce_kernel *kernel = known_kernel(row, place.type);

        if (likely(kernel &&
                   window_try_accumulate(window, place.rank, place.displacement,
                                         only_reads ? NULL : source.address,
                                         address_at(result.address, 0), bytes_of(place), kernel)))
            return finished(request);
    }
    return access_any(&(struct arguments){kind, source, result, place, .op = op}, handle, request,
                      name);
}

/* Each call has a form with int counts and one with MPI_Count, and both have one with a request. */
#define FOUR_FORMS(blocking, with_request, PARAMETERS, BODY)                          \
    ENTRY(blocking, PARAMETERS(int), MPI_Win win)                                     \
    {                                                                                 \
        return BODY(&no_request);                                                     \
    }                                                                                 \
    ENTRY(blocking##_c, PARAMETERS(MPI_Count), MPI_Win win)                           \
    {                                                                                 \
        return BODY(&no_request);                                                     \
    }                                                                                 \
    ENTRY(with_request, PARAMETERS(int), MPI_Win win, MPI_Request *request)           \
    {                                                                                 \
        return BODY(request);                                                         \
    }                                                                                 \
    ENTRY(with_request##_c, PARAMETERS(MPI_Count), MPI_Win win, MPI_Request *request) \
    {                                                                                 \
        return BODY(request);                                                         \
    }

#define ORIGIN_PARAMETERS(COUNT) COUNT origin_count, MPI_Datatype origin_datatype
#define TARGET_PARAMETERS(COUNT) \
    int target_rank, MPI_Aint target_disp, COUNT target_count, MPI_Datatype target_datatype
#define ORIGIN ((struct buffer){origin_addr, origin_count, origin_datatype})
#define RESULT ((struct buffer){result_addr, result_count, result_datatype})
#define TARGET ((struct destination){target_rank, target_disp, target_count, target_datatype})

#define PUT_PARAMETERS(COUNT) \
    const void *origin_addr, ORIGIN_PARAMETERS(COUNT), TARGET_PARAMETERS(COUNT)
#define PUT(request) put(ORIGIN, TARGET, win, request, CALL)
FOUR_FORMS(MPI_Put, MPI_Rput, PUT_PARAMETERS, PUT)

#define GET_PARAMETERS(COUNT) void *origin_addr, ORIGIN_PARAMETERS(COUNT), TARGET_PARAMETERS(COUNT)
#define GET(request) get(ORIGIN, TARGET, win, request, CALL)
FOUR_FORMS(MPI_Get, MPI_Rget, GET_PARAMETERS, GET)

#define ACCUMULATE_PARAMETERS(COUNT) PUT_PARAMETERS(COUNT), MPI_Op op
#define ACCUMULATE(request) \
    update(ACCESS_ACCUMULATE, ORIGIN, (struct buffer){0}, TARGET, op, win, request, CALL)
FOUR_FORMS(MPI_Accumulate, MPI_Raccumulate, ACCUMULATE_PARAMETERS, ACCUMULATE)

#define FETCH_PARAMETERS(COUNT)                                                               \
    const void *origin_addr, ORIGIN_PARAMETERS(COUNT), void *result_addr, COUNT result_count, \
        MPI_Datatype result_datatype, TARGET_PARAMETERS(COUNT), MPI_Op op
#define FETCH(request) update(ACCESS_FETCH, ORIGIN, RESULT, TARGET, op, win, request, CALL)
FOUR_FORMS(MPI_Get_accumulate, MPI_Rget_accumulate, FETCH_PARAMETERS, FETCH)

ENTRY(MPI_Fetch_and_op, const void *origin_addr, void *result_addr, MPI_Datatype datatype,
      int target_rank, MPI_Aint target_disp, MPI_Op op, MPI_Win win)
{
    return update(ACCESS_FETCH, (struct buffer){origin_addr, 1, datatype},
                  (struct buffer){result_addr, 1, datatype},
                  (struct destination){target_rank, target_disp, 1, datatype}, op, win, &no_request,
                  CALL);
}

ENTRY(MPI_Compare_and_swap, const void *origin_addr, const void *compare_addr, void *result_addr,
      MPI_Datatype datatype, int target_rank, MPI_Aint target_disp, MPI_Win win)
{
    const adv_window *window = direct_window(win, &no_request);
    const struct buffer source = {origin_addr, 1, datatype}, result = {result_addr, 1, datatype};
    const struct destination place = {target_rank, target_disp, 1, datatype};

    if (likely(window && compare_addr && is_like(source, place) && is_like(result, place) &&
               known_kernel(COMPARING, datatype) &&
               window_try_compare_swap(window, target_rank, target_disp, origin_addr, compare_addr,
                                       result_addr, bytes_of(place))))
        return MPI_SUCCESS;
    return access_any(
        &(struct arguments){ACCESS_COMPARE_SWAP, source, result, place, MPI_REPLACE, compare_addr},
        win, &no_request, CALL);
}
