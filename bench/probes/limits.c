/*
 * usage: limits MILLISECONDS METHOD/NUMBER...
 * What two cores allow with no library in the way. NUMBER is bytes, or for "crowd" processes.
 */
#include "../matrix/sample.h"

#include <sched.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#ifdef __AVX__
#include <immintrin.h>
#endif

enum { BATCHES = 4, SLOTS = 256, WINDOW = 64, CHUNKS = 8, CHUNK = 16 << 10, CROWD_MAX = 64 };

struct slot {
    _Alignas(64) _Atomic uint64_t turn;
    uint64_t payload;
};

struct shared {
    struct line bounced, swapped[2], verdict, arrived[CROWD_MAX], filled[CHUNKS], emptied[CHUNKS];
    _Alignas(4096) struct slot ring[2][SLOTS];
    _Alignas(4096) char chunk[CHUNKS][CHUNK];
    pid_t pids[CROWD_MAX];
    _Alignas(4096) char mapped[]; /* Source, then destination. */
};

/* One process of a measurement. */
struct side {
    struct shared *shared;
    char *private; /* At one address in all of them. */
    size_t bytes;
    int me, count;
    uint64_t trips, sent, received, meetings, chunks, swaps;
};

static _Noreturn void die(const char *what)
{
    perror(what);
    exit(1);
}

/* Yields only while a process on its own core has yet to arrive. */
static void meet(struct side *s)
{
    line_post(&s->shared->arrived[s->me], ++s->meetings);
    for (int i = s->me % 2; i < s->count; i += 2)
        while (i != s->me && line_turn(&s->shared->arrived[i]) < s->meetings)
            sched_yield();
    for (int i = !(s->me % 2); i < s->count; i += 2)
        line_await(&s->shared->arrived[i], s->meetings);
}

static void one_line(struct side *s)
{
    line_bounce(&s->shared->bounced, s->me, &s->trips);
}

/* An exchange in which each side writes the line that it read last. */
static void two_lines(struct side *s)
{
    const uint64_t turn = ++s->swaps;

    line_post(&s->shared->swapped[(turn + (uint64_t)s->me) % 2], turn);
    line_await(&s->shared->swapped[(turn + (uint64_t)!s->me) % 2], turn);
}

static void ring_step(struct side *s, bool sends)
{
    const uint64_t turn = sends ? ++s->sent : ++s->received;
    struct slot *slot = &s->shared->ring[sends ? s->me : !s->me][turn % SLOTS];

    if (sends) {
        slot->payload = turn;
        atomic_store_explicit(&slot->turn, turn, memory_order_release);
    }
    while (!sends && atomic_load_explicit(&slot->turn, memory_order_acquire) < turn)
        continue;
}

static void ring_stream(struct side *s)
{
    for (int i = 0; i < WINDOW; i++)
        ring_step(s, s->me == 0);
    ring_step(s, s->me == 1);
}

/* From process 0's buffer to process 1's, each moving half. */
static void kernel_copy(struct side *s)
{
    const struct iovec half = {s->private + (size_t)s->me * s->bytes / 2, s->bytes / 2};
    const pid_t other = s->shared->pids[!s->me];

    if ((s->me ? process_vm_readv : process_vm_writev)(other, &half, 1, &half, 1, 0) < 0)
        die("limits: cross-process copy");
    meet(s);
}

static void mapped_copy(struct side *s)
{
    char *half = s->shared->mapped + (size_t)s->me * s->bytes / 2;

    memcpy(half + s->bytes, half, s->bytes / 2);
    meet(s);
}

/* Past the cache, where the processor can. */
static void *streaming_memcpy(void *to, const void *from, size_t bytes)
{
#ifdef __AVX__
    for (size_t i = 0; i < (bytes + 31) / 32; i++)
        _mm256_stream_si256((__m256i *)to + i, ((const __m256i *)from)[i]);
    _mm_sfence();
    return to;
#else
    return memcpy(to, from, bytes);
#endif
}

static void two_copies(struct side *s, void *(*copy_in)(void *, const void *, size_t))
{
    struct shared *shared = s->shared;

    for (size_t at = 0; at < s->bytes; at += CHUNK) {
        const size_t bytes = s->bytes - at < CHUNK ? s->bytes - at : CHUNK;
        const size_t k = s->chunks++ % CHUNKS;
        if (s->me == 0) {
            line_await(&shared->emptied[k], s->chunks > CHUNKS ? s->chunks - CHUNKS : 0);
            copy_in(shared->chunk[k], s->private + at, bytes);
            line_post(&shared->filled[k], s->chunks);
        } else {
            line_await(&shared->filled[k], s->chunks);
            memcpy(s->private + at, shared->chunk[k], bytes);
            line_post(&shared->emptied[k], s->chunks);
        }
    }
    meet(s);
}

static void cached_copies(struct side *s)
{
    two_copies(s, memcpy);
}

static void streaming_copies(struct side *s)
{
    two_copies(s, streaming_memcpy);
}

/* There and back through the same chunks, for a message that fits in them. */
static void returned_copies(struct side *s, bool rewrites)
{
    for (int from = 0; from < 2; from++) {
        if (rewrites && from == s->me)
            memset(s->private, (int)s->chunks, s->bytes);
        for (size_t at = 0; at < s->bytes; at += CHUNK) {
            const size_t bytes = s->bytes - at < CHUNK ? s->bytes - at : CHUNK;
            const size_t k = at / CHUNK % CHUNKS;
            if (from == s->me) {
                memcpy(s->shared->chunk[k], s->private + at, bytes);
                line_post(&s->shared->filled[k], ++s->chunks);
            } else {
                line_await(&s->shared->filled[k], ++s->chunks);
                memcpy(s->private + s->bytes + at, s->shared->chunk[k], bytes);
            }
        }
    }
}

static void returned_unchanged(struct side *s)
{
    returned_copies(s, false);
}

static void returned_rewritten(struct side *s)
{
    returned_copies(s, true);
}

static const struct method {
    const char *name;
    void (*step)(struct side *);
    int share;  /* A step is this many operations. */
    bool fresh; /* The source is rewritten first. */
} methods[] = {
    {"line", one_line, 2, false},
    {"lines", two_lines, 1, false},
    {"returned", returned_unchanged, 2, false},
    {"returned.fresh", returned_rewritten, 2, false},
    {"ring", ring_stream, WINDOW, false},
    {"crowd", meet, 1, false},
    {"kernel", kernel_copy, 1, false},
    {"mapped", mapped_copy, 1, false},
    {"cached", cached_copies, 1, false},
    {"streaming", streaming_copies, 1, false},
    {"kernel.fresh", kernel_copy, 1, true},
    {"cached.fresh", cached_copies, 1, true},
    {"streaming.fresh", streaming_copies, 1, true},
};

static double placement_us(struct side *s)
{
    return s->count == 2 ? bounce_us(&s->shared->bounced, s->me, &s->trips) : 0;
}

/* Process 0's time, in nanoseconds, on all of them. */
static uint64_t time_steps(struct side *s, const struct method *method, uint64_t steps)
{
    meet(s);

    const double start = now_us();
    for (uint64_t i = 0; i < steps; i++) {
        if (method->fresh && s->me == 0)
            memset(s->private, (int)i, s->bytes);
        if (method->fresh)
            meet(s);
        method->step(s);
    }
    if (s->me == 0)
        s->shared->verdict.payload = (uint64_t)(1000 * (now_us() - start)) + 1;
    meet(s);
    return s->shared->verdict.payload;
}

static void measure(struct side *s, const struct method *method, const char *name, double budget_ms)
{
    const uint64_t aim_ns = (uint64_t)(1e6 * budget_ms / (BATCHES + 1));
    uint64_t steps = 1;
    uint64_t ns;

    time_steps(s, method, 1);
    while ((ns = time_steps(s, method, steps)) < aim_ns / 4)
        steps *= 4;
    steps = steps * aim_ns / ns + 1;
    for (int batch = 0; batch < BATCHES; batch++) {
        const double before_us = placement_us(s);
        const double us = (double)time_steps(s, method, steps) / 1000;
        const double after_us = placement_us(s);
        if (s->me == 0)
            print_sample(name, us / (double)steps / method->share, before_us, after_us);
    }
}

static void bind_to_nth_cpu(int n)
{
    cpu_set_t cpus;

    if (sched_getaffinity(0, sizeof cpus, &cpus) != 0 || CPU_COUNT(&cpus) < 2)
        die("limits: two CPUs");
    for (size_t cpu = 0; cpu < CPU_SETSIZE; cpu++)
        if (CPU_ISSET(cpu, &cpus) && n-- != 0)
            CPU_CLR(cpu, &cpus);
    if (sched_setaffinity(0, sizeof cpus, &cpus) != 0)
        die("limits: binding");
}

static _Noreturn void play(struct side *s, const struct method *method, const char *name,
                           double budget_ms)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    prctl(PR_SET_PTRACER, getppid());
    bind_to_nth_cpu(s->me % 2);
    s->shared->pids[s->me] = getpid();
    memset(s->private, 1, 2 * s->bytes);
    memset(s->shared->mapped + (size_t)(s->me % 2) * s->bytes, 1, s->bytes);
    measure(s, method, name, budget_ms);
    exit(0);
}

/* If one process fails, this one's exit ends the others. */
static void run(const struct method *method, const char *name, size_t number, double budget_ms)
{
    const bool crowd = method->step == meet;
    struct side side = {.bytes = crowd ? 0 : number, .count = crowd ? (int)number : 2};
    const size_t shared_bytes = sizeof(struct shared) + 2 * side.bytes;
    int status;

    side.shared =
        mmap(NULL, shared_bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    side.private = aligned_alloc(4096, (2 * side.bytes / 4096 + 1) * 4096);
    if (side.shared == MAP_FAILED || !side.private || side.count < 2 || side.count > CROWD_MAX)
        die(name);
    for (; side.me < side.count; side.me++) {
        const pid_t child = fork();
        if (child < 0)
            die("limits: fork");
        if (child == 0)
            play(&side, method, name, budget_ms);
    }
    while (wait(&status) > 0)
        if (status != 0)
            exit(1);
    munmap(side.shared, shared_bytes);
    free(side.private);
}

int main(int argc, char **argv)
{
    for (int i = 2; i < argc; i++) {
        const size_t length = strcspn(argv[i], "/");
        for (size_t m = 0; m < sizeof methods / sizeof *methods; m++)
            if (argv[i][length] && strlen(methods[m].name) == length &&
                strncmp(argv[i], methods[m].name, length) == 0)
                run(&methods[m], argv[i], strtoul(argv[i] + length + 1, NULL, 10),
                    strtod(argv[1], NULL));
    }
    return 0;
}
