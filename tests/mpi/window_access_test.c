/* Random accesses with random datatypes on both sides, against a model: on every flavour of window,
 * under every kind of epoch, and with cross-process copy denied. */
// ranks: 1 2 4
#include "deny.h"
#include "windows.h"

#include <unistd.h>

/* Each origin has two lanes in each target, so that no two accesses of an epoch meet. */
enum { LANES = 2, BUFFERS_MAX = 64 * LANES };

enum epoch { FENCE, START, LOCK, LOCK_ALL, REQUESTS, EPOCHS };
enum call { PUT, GET, ACCUMULATE, REPLACE, FETCH, READ, CALLS };

/* Where some words lie, as a datatype and as a list of positions. */
struct shape {
    MPI_Datatype type;
    int type_count;
    int *at;
};

/* An access under way, and what it must fetch. */
struct pending {
    uint32_t *source, *result, *expected;
    size_t bytes;
    MPI_Request request;
};

static uint64_t state;
static int lane_words;

static int below(int limit)
{
    return (int)random_below(&state, (size_t)limit);
}

/* Lies within 3 * count words. */
static struct shape random_shape(int count)
{
    int *at = calloc((size_t)count + 1, sizeof *at);
    MPI_Datatype type = MPI_UINT32_T;
    const int block = count % 2 == 0 && below(2) ? count / 2 : 1;
    const int kind = count ? below(5) : 0;

    CHECK(at);
    for (int i = 0; i < count; i++) {
        if (kind <= 1)
            at[i] = i;
        else if (kind == 2)
            at[i] = i / block * 2 * block + i % block;
        else if (kind == 3)
            at[i] = 3 * (count - 1 - i) + below(3);
        else
            at[i] = 2 * i;
    }
    if (kind <= 1)
        return (struct shape){type, count, at};
    if (kind == 2)
        CHECK_MPI(MPI_Type_vector(count / block, block, 2 * block, MPI_UINT32_T, &type));
    else if (kind == 3)
        CHECK_MPI(MPI_Type_create_indexed_block(count, 1, at, MPI_UINT32_T, &type));
    else
        CHECK_MPI(MPI_Type_create_resized(MPI_UINT32_T, 0, 8, &type));
    CHECK_MPI(MPI_Type_commit(&type));
    return (struct shape){type, kind == 4 ? count : 1, at};
}

static void free_shape(struct shape *shape)
{
    if (shape->type != MPI_UINT32_T)
        CHECK_MPI(MPI_Type_free(&shape->type));
    free(shape->at);
}

static uint32_t *random_words(size_t bytes)
{
    uint32_t *words = malloc(bytes + sizeof *words);

    CHECK(words);
    pattern_fill(words, bytes, random_next(&state));
    return words;
}

static int call_mpi(enum call call, struct pending *access, const struct shape *own,
                    const struct shape *place, int rank, MPI_Aint at, MPI_Win win, bool request)
{
    const MPI_Op op = call == REPLACE ? MPI_REPLACE : call == READ ? MPI_NO_OP : MPI_SUM;
    const int n = own->type_count, m = place->type_count;
    MPI_Request *r = &access->request;

    switch (call) {
    case PUT:
        return request ? MPI_Rput(access->source, n, own->type, rank, at, m, place->type, win, r)
                       : MPI_Put_c(access->source, n, own->type, rank, at, m, place->type, win);
    case GET:
        return request ? MPI_Rget_c(access->result, n, own->type, rank, at, m, place->type, win, r)
                       : MPI_Get(access->result, n, own->type, rank, at, m, place->type, win);
    case ACCUMULATE:
    case REPLACE:
        if (request)
            return MPI_Raccumulate(access->source, n, own->type, rank, at, m, place->type, op, win,
                                   r);
        return MPI_Accumulate(access->source, n, own->type, rank, at, m, place->type, op, win);
    default:
        if (request)
            return MPI_Rget_accumulate(access->source, n, own->type, access->result, n, own->type,
                                       rank, at, m, place->type, op, win, r);
        return MPI_Get_accumulate_c(access->source, n, own->type, access->result, n, own->type,
                                    rank, at, m, place->type, op, win);
    }
}

/* Starts an access to one lane, and does the same to the lane's model. */
static void start_access(struct pending *access, uint32_t *model, int rank, MPI_Aint lane,
                         MPI_Win win, bool request)
{
    const enum call call = (enum call)below(CALLS);
    const int count = below((lane_words / 3 >> below(14)) + 1);
    const int first = below(lane_words - 3 * count + 1);
    const size_t bytes = 3 * (size_t)count * sizeof(uint32_t);
    struct shape own = random_shape(count), place = random_shape(count);

    *access = (struct pending){random_words(bytes), random_words(bytes), random_words(bytes), bytes,
                               MPI_REQUEST_NULL};
    memcpy(access->expected, access->result, bytes);
    for (int i = 0; i < count; i++) {
        uint32_t *word = &model[first + place.at[i]];

        if (call == GET || call == FETCH || call == READ)
            access->expected[own.at[i]] = *word;
        if (call == PUT || call == REPLACE)
            *word = access->source[own.at[i]];
        if (call == ACCUMULATE || call == FETCH)
            *word += access->source[own.at[i]];
    }
    CHECK_MPI(call_mpi(call, access, &own, &place, rank, lane + first * (MPI_Aint)sizeof(uint32_t),
                       win, request));
    free_shape(&own);
    free_shape(&place);
}

/* The source is spoilt, so an access that still needs it is found out. */
static void check_access(struct pending *access)
{
    CHECK(memcmp(access->result, access->expected, access->bytes) == 0);
    pattern_fill(access->source, access->bytes, 0);
    free(access->source);
    free(access->result);
    free(access->expected);
}

static void open_epoch(const struct exposed *window, enum epoch epoch)
{
    MPI_Group all;

    if (epoch == FENCE) {
        CHECK_MPI(MPI_Win_fence(MPI_MODE_NOPRECEDE, window->win));
    } else if (epoch == START) {
        CHECK_MPI(MPI_Win_get_group(window->win, &all));
        CHECK_MPI(MPI_Win_post(all, 0, window->win));
        CHECK_MPI(MPI_Win_start(all, 0, window->win));
        CHECK_MPI(MPI_Group_free(&all));
    } else if (epoch == LOCK) {
        for (int rank = 0; rank < window->size; rank++)
            CHECK_MPI(MPI_Win_lock(below(2) ? MPI_LOCK_SHARED : MPI_LOCK_EXCLUSIVE, rank, 0,
                                   window->win));
    } else {
        CHECK_MPI(MPI_Win_lock_all(below(2) ? MPI_MODE_NOCHECK : 0, window->win));
    }
}

/* Under lock_all, frees the buffers but leaves the epoch open. */
static void complete_accesses(const struct exposed *window, enum epoch epoch)
{
    if (epoch == FENCE) {
        CHECK_MPI(MPI_Win_fence(MPI_MODE_NOSUCCEED, window->win));
    } else if (epoch == START) {
        CHECK_MPI(MPI_Win_complete(window->win));
        CHECK_MPI(MPI_Win_wait(window->win));
    } else if (epoch == LOCK) {
        for (int rank = 0; rank < window->size; rank++)
            CHECK_MPI(MPI_Win_unlock(rank, window->win));
    } else if (epoch == LOCK_ALL && below(2)) {
        CHECK_MPI(MPI_Win_flush_local_all(window->win));
    } else if (epoch == LOCK_ALL) {
        for (int rank = 0; rank < window->size; rank++)
            CHECK_MPI((below(2) ? MPI_Win_flush : MPI_Win_flush_local)(rank, window->win));
    }
}

static void run_epoch(const struct exposed *window, enum epoch epoch, uint32_t *models)
{
    const int count = window->size * LANES;
    const MPI_Aint lane_bytes = lane_words * (MPI_Aint)sizeof(uint32_t);
    struct pending accesses[BUFFERS_MAX];

    open_epoch(window, epoch);
    for (int i = 0; i < count; i++)
        start_access(&accesses[i], models + i * lane_words, i / LANES,
                     window->starts[i / LANES] + (window->rank * LANES + i % LANES) * lane_bytes,
                     window->win, epoch == REQUESTS);
    if (below(16) == 0)
        usleep(300); /* Others find this target busy. */
    complete_accesses(window, epoch);
    for (int i = 0; i < count; i++) {
        if (epoch == REQUESTS)
            CHECK_MPI(MPI_Wait(&accesses[i].request, MPI_STATUS_IGNORE));
        check_access(&accesses[i]);
    }
    if (epoch >= LOCK_ALL)
        CHECK_MPI(MPI_Win_unlock_all(window->win));
}

static void check_memory(const struct exposed *window, const uint32_t *models, size_t bytes)
{
    uint32_t *expected = malloc(bytes);

    CHECK(expected);
    CHECK_MPI(MPI_Alltoall(models, LANES * lane_words, MPI_UINT32_T, expected, LANES * lane_words,
                           MPI_UINT32_T, window->comm));
    CHECK_MPI(MPI_Win_lock(MPI_LOCK_SHARED, window->rank, 0, window->win));
    CHECK(memcmp(window->memory, expected, bytes) == 0);
    CHECK_MPI(MPI_Win_unlock(window->rank, window->win));
    CHECK_MPI(MPI_Barrier(window->comm));
    free(expected);
}

static void run_flavour(enum flavour flavour, int world_size)
{
    const size_t rank_bytes = (size_t)(LANES * lane_words) * sizeof(uint32_t);
    struct exposed window = expose(flavour, (size_t)world_size * rank_bytes);
    uint32_t *models = calloc((size_t)window.size, rank_bytes);

    CHECK(models && window.size * LANES <= BUFFERS_MAX);
    for (enum epoch epoch = 0; epoch < EPOCHS; epoch++) {
        for (size_t i = 0; i <= test_effort(4, 48, 2000) / (size_t)(world_size * world_size); i++)
            run_epoch(&window, epoch, models);
        check_memory(&window, models, (size_t)window.size * rank_bytes);
    }
    free(models);
    withdraw(&window);
}

int main(void)
{
    const struct world world = world_join(MPI_THREAD_SINGLE);

    state = test_seed() * 1000 + (uint64_t)world.rank;
    lane_words = (int)test_effort(16000, 160000, 400000) / world.size;
    for (enum flavour flavour = 0; flavour < FLAVOURS; flavour++)
        run_flavour(flavour, world.size);

    if (world.rank == 0)
        deny_cross_process_copy();
    run_flavour(CREATED, world.size);
    run_flavour(DYNAMIC, world.size);
    CHECK_MPI(MPI_Finalize());
    return 0;
}
