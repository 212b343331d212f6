/*
 * Trays: buffers that two ranks hand back and forth. Whoever read a tray last holds it, and may
 * write it. A core has the lines that it has just read, so it fills such a tray without first
 * taking each line from the other core, as it must in a ring.
 */
#pragma once

#include "compiler.h"

enum { TRAYS = 4, NO_TRAY = TRAYS };

/* One rank's view. */
struct trays {
    char *memory;
    size_t bytes; /* Of each. */
    unsigned count;
    uint8_t held[TRAYS]; /* The last is the one that was read last. */
};

static inline char *tray_memory(const struct trays *trays, unsigned tray)
{
    return trays->memory + tray * trays->bytes;
}

/* The tray that trays_take() would give, or NO_TRAY. */
static inline unsigned trays_next(const struct trays *trays)
{
    return trays->count ? trays->held[trays->count - 1] : NO_TRAY;
}

/* The tray passes to the other rank, which must be told, with a release, to read and gain it. */
static inline unsigned trays_take(struct trays *trays)
{
    return trays->count ? trays->held[--trays->count] : NO_TRAY;
}

/* Once it has been read. */
static inline void trays_gain(struct trays *trays, unsigned tray)
{
    trays->held[trays->count++] = (uint8_t)tray;
}
