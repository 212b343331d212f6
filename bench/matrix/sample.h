/*
 * What the programs of bench/compare share: the clock, the line that reports a timing, and a bare
 * cache line between two processes. A hypervisor moves CPUs between cache domains as it likes, so
 * the line is bounced around every timing, and only timings with like bounces are compared.
 */
#pragma once

#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <time.h>

struct line {
    _Alignas(128) _Atomic uint64_t turn;
    uint64_t payload;
};

static inline double now_us(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

static inline void line_post(struct line *line, uint64_t turn)
{
    atomic_store_explicit(&line->turn, turn, memory_order_release);
}

static inline uint64_t line_turn(struct line *line)
{
    return atomic_load_explicit(&line->turn, memory_order_acquire);
}

static inline void line_await(struct line *line, uint64_t turn)
{
    while (line_turn(line) < turn)
        continue;
}

/* There and back. side is 0 or 1, and each side counts its own trips. */
static inline void line_bounce(struct line *line, int side, uint64_t *trips)
{
    const uint64_t mine = 2 * (*trips)++ + (uint64_t)side;

    line_await(line, mine);
    line_post(line, mine + 1);
}

/* One way. The least of a few bursts, since an interrupt can only add time. */
static inline double bounce_us(struct line *line, int side, uint64_t *trips)
{
    enum { BURSTS = 3, BURST = 40 };
    double least = 0;

    line_bounce(line, side, trips);
    line_bounce(line, side, trips);
    for (int burst = 0; burst < BURSTS; burst++) {
        const double start = now_us();
        for (int i = 0; i < BURST; i++)
            line_bounce(line, side, trips);

        const double each = (now_us() - start) / (2 * BURST);
        least = burst == 0 || each < least ? each : least;
    }
    return least;
}

/* The bounces are 0 if unknown. */
static inline void print_sample(const char *name, double value, double before_us, double after_us)
{
    printf("sample %s %.6g %.3g %.3g\n", name, value, before_us, after_us);
    fflush(stdout);
}
