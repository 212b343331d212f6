/* usage: matrix MILLISECONDS CASE...   Times each case for about that long, and checks it. */
#include "board.h"
#include "matrix.h"

#include <stdlib.h>

enum { BATCHES = 4, PAGE = 4096, HOPELESS_US = 500000 };

static const char *const variant_names[] = {"fresh",   "alloc",    "nonblocking", "persistent",
                                            "created", "threaded", "native",      "fortran"};

static const struct pattern *const families[] = {
    message_patterns, collective_patterns, window_patterns,
#ifdef WITH_NATIVE
    native_patterns,
#endif
#ifdef WITH_FORTRAN
    fortran_patterns,
#endif
};

struct harness {
    int rank, size;
    bool threaded;
    double budget_us;
    struct board *board;
    uint64_t trips;
};

static _Noreturn void give_up(void)
{
    MPI_Abort(MPI_COMM_WORLD, 1);
    exit(1);
}

void wrong_result(const struct trial *t, size_t index, double found, double expected)
{
    printf("wrong %s rank %d has %.17g at %zu, not %.17g\n", t->name, t->rank, found, index,
           expected);
    fflush(stdout);
    give_up();
}

void expect_sum(const struct trial *t, int to, int first, int end, int from)
{
    const size_t count = (size_t)t->count;

    for (size_t i = 0; i < count; i++) {
        double sum = 0;
        for (int rank = first; rank < end; rank++)
            sum += payload(t, rank, (size_t)from * count + i);
        expect(t, (size_t)to * count + i, t->receive[(size_t)to * count + i], sum);
    }
}

static bool is_word(const char *text, size_t length, const char *word)
{
    return strlen(word) == length && strncmp(text, word, length) == 0;
}

static const struct pattern *find_pattern(const char *name, size_t length, unsigned variants)
{
    for (size_t i = 0; i < sizeof families / sizeof(struct pattern *); i++)
        for (const struct pattern *p = families[i]; p->name; p++)
            if (is_word(name, length, p->name) && (variants & p->required) == p->required &&
                !(variants & ~(p->variants | p->required | ALLOC | THREADED)))
                return p;
    return NULL;
}

/* False if this build or job cannot run the case. */
static bool parse_case(struct trial *t, const struct harness *h, const char *name)
{
    const size_t length = strcspn(name, "./");
    const char *rest = name + length;
    char *end;

    *t = (struct trial){.name = name, .rank = h->rank, .size = h->size, .peer = h->rank ^ 1};
    for (; *rest == '.'; rest += 1 + strcspn(rest + 1, "./")) {
        unsigned bit = 0;
        while (bit < sizeof variant_names / sizeof *variant_names &&
               !is_word(rest + 1, strcspn(rest + 1, "./"), variant_names[bit]))
            bit++;
        t->variants |= 1U << bit;
    }
    const long bytes = strtol(*rest ? rest + 1 : rest, &end, 10);
    t->pattern = find_pattern(name, length, t->variants);
    t->bytes = (int)bytes;
    t->count = (int)(bytes / 8);
    return t->pattern && !*end && bytes >= 0 && bytes <= 1 << 28 && bytes % 8 == 0 &&
           (!t->pattern->pair || h->size == 2) && (h->threaded || !(t->variants & THREADED));
}

static double *get_buffer(const struct trial *t)
{
    const size_t bytes = (t->doubles * sizeof(double) / PAGE + 1) * PAGE;
    void *buffer = NULL;

    if (t->variants & ALLOC)
        MPI_Alloc_mem((MPI_Aint)bytes, MPI_INFO_NULL, &buffer);
    else
        buffer = aligned_alloc(PAGE, bytes);
    if (!buffer)
        give_up();
    return buffer;
}

static void put_buffer(const struct trial *t, double *buffer)
{
    if (t->variants & ALLOC)
        MPI_Free_mem(buffer);
    else
        free(buffer);
}

static void open_trial(struct trial *t)
{
    const int blocks = t->pattern->blocks == BLOCK_PER_RANK ? t->size : t->pattern->blocks;

    t->doubles = (size_t)(blocks ? blocks : 1) * (size_t)t->count;
    t->send = get_buffer(t);
    t->receive = get_buffer(t);
    t->counts = calloc(2 * (size_t)t->size + 1, sizeof(int));
    if (!t->counts)
        give_up();
    t->offsets = t->counts + t->size;
    for (int rank = 0; rank < t->size; rank++) {
        t->counts[rank] = t->count;
        t->offsets[rank] = rank * t->count;
    }
    if (t->pattern->open)
        t->pattern->open(t);
}

static void close_trial(struct trial *t)
{
    if (t->pattern->close)
        t->pattern->close(t);
    put_buffer(t, t->send);
    put_buffer(t, t->receive);
    free(t->counts);
}

static void take_steps(struct trial *t, long steps)
{
    void (*const step)(struct trial *) = t->pattern->step;

    if (t->pattern->repeat) {
        t->pattern->repeat(t, steps);
        return;
    }
    for (const long end = t->calls + steps; t->calls < end; t->calls++) {
        t->root = t->root + 1 < t->size ? t->root + 1 : 0;
        step(t);
    }
}

/* Gives the step's time. */
static double checked_step(struct trial *t)
{
    t->seed += 1000003;
    for (size_t i = 0; i < t->doubles; i++) {
        t->send[i] = payload(t, t->rank, i);
        t->receive[i] = -1;
    }
    if (t->pattern->prepare)
        t->pattern->prepare(t);
    t->checking = true;

    double us = -now_us();
    take_steps(t, 1);
    us += now_us();
    t->checking = false;
    if (t->pattern->check)
        t->pattern->check(t);
    return us;
}

/* Also lines the two ranks up. A library may need to be called until the other gets here. */
static double placement_us(struct harness *h)
{
    int found;

    if (!h->board)
        return 0;
    for (const uint64_t turn = board_arrive(h->board, h->rank);
         line_turn(&h->board->arrived[!h->rank]) < turn;)
        MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
    return bounce_us(&h->board->bounced, h->rank, &h->trips);
}

struct batch {
    long steps;
    double us, before_us, after_us;
};

/* The slowest rank's time. Agreeing on it lines the ranks up for the next batch. */
static struct batch time_batch(struct harness *h, struct trial *t, long steps)
{
    struct batch batch = {.steps = steps, .before_us = placement_us(h)};
    const double start = now_us();

    take_steps(t, steps);

    const double own = now_us() - start;
    MPI_Allreduce(&own, &batch.us, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    batch.after_us = placement_us(h);
    return batch;
}

static void report(const struct trial *t, struct batch batch)
{
    const int share = t->pattern->share ? t->pattern->share : 1;

    if (t->rank == 0)
        print_sample(t->name, batch.us / (double)batch.steps / share, batch.before_us,
                     batch.after_us);
}

static void time_case(struct harness *h, struct trial *t)
{
    const double aim_us = h->budget_us / (BATCHES + 1);
    const double first_us = checked_step(t);
    struct batch batch = {.steps = 1};

    /* Crowded, a library that never yields can need seconds for one call. */
    MPI_Allreduce(&first_us, &batch.us, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    if (h->size > 2 && batch.us > HOPELESS_US) {
        report(t, batch);
        return;
    }
    /* One that needs milliseconds gets a second try, in case that was a hiccup. */
    batch = time_batch(h, t, 1);
    if (batch.us > h->budget_us) {
        const struct batch again = batch.us < 4 * h->budget_us ? time_batch(h, t, 1) : batch;
        if (again.us > h->budget_us) {
            report(t, again.us < batch.us ? again : batch);
            return;
        }
        batch = again;
    }
    /* A batch that seems long enough is timed again: it may have paid some cost of first use. */
    while (batch.us < aim_us / 4) {
        batch = time_batch(h, t, 4 * batch.steps);
        if (batch.us >= aim_us / 4)
            batch = time_batch(h, t, batch.steps);
    }

    /* A multiple of the ranks, where that is affordable, so that each is the root equally often. */
    long steps = (long)((double)batch.steps * aim_us / batch.us) + 1;
    steps += 2 * steps >= t->size ? (t->size - steps % t->size) % t->size : 0;
    for (double spent_us = 0, i = 0; i < BATCHES && spent_us < 2 * h->budget_us; i++) {
        batch = time_batch(h, t, steps);
        report(t, batch);
        spent_us += batch.us;
    }
    checked_step(t);
}

int main(int argc, char **argv)
{
    static struct trial trial;
    struct harness h = {.budget_us = argc > 2 ? 1000 * strtod(argv[1], NULL) : 0};
    int level = MPI_THREAD_SINGLE;

    if (!(h.budget_us > 0)) {
        fputs("usage: matrix MILLISECONDS PATTERN[.VARIANT...]/BYTES...\n", stderr);
        return 2;
    }
    if (strstr(argv[2], ".threaded"))
        MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &level);
    else
        MPI_Init(&argc, &argv);
    h.threaded = level == MPI_THREAD_MULTIPLE;
    MPI_Comm_rank(MPI_COMM_WORLD, &h.rank);
    MPI_Comm_size(MPI_COMM_WORLD, &h.size);
    h.board = board_open(h.rank, h.size);
    for (int i = 2; i < argc; i++) {
        const bool can = parse_case(&trial, &h, argv[i]);
        if (can) {
            open_trial(&trial);
            time_case(&h, &trial);
            close_trial(&trial);
        }
        if (h.rank == 0)
            printf("%s %s\n", can ? "done" : "unsupported", argv[i]);
        fflush(stdout);
    }
#ifdef WITH_NATIVE
    native_close();
#endif
    MPI_Finalize();
    return 0;
}
