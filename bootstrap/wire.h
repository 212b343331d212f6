/* A connection between two service threads: whole frames over a stream socket, never blocking. */
#pragma once

#include "list.h"
#include "loop.h"

/* In groups, in the order that watch.c sorts them by. */
enum frame_kind {
    FRAME_HELLO,     /* Both ways, first: struct hello. */
    FRAME_KEEP,      /* To a rank on this host: brings a loan for it to hold open. */
    FRAME_LEAVING,   /* Up: the whole subtree is in finalize. */
    FRAME_ALL_LEFT,  /* Down. */
    FRAME_WAVE,      /* Down. */
    FRAME_TALLY,     /* Up: struct wave_tally, the answer to a wave. */
    FRAME_STALLED,   /* Up: somebody wants a stall report. */
    FRAME_CENSUS,    /* Down: the number of the census. */
    FRAME_WAITERS,   /* Up: struct waiters, the answer to a census. */
    FRAME_COMPLAINT, /* Up: struct ending, for the root to print. */
    FRAME_END,       /* Away from whoever printed: the exit status. */
    FRAME_END_ECHO,  /* Back: whether every rank beyond has been told. */
};

enum { FRAME_MAX = 16 * KIB };

struct frame {
    uint32_t kind, count;
    const void *bytes; /* Not aligned. */
};

/* Descriptors that one process holds open for another, beyond that one's death. */
struct loan {
    size_t count;
    int fds[3];
};

struct wire {
    struct loop_source source;
    struct loop *loop;
    struct list node;
    int rank;      /* The other end, as far as it is known. */
    bool dialed;   /* By this end. */
    bool attached; /* The other end has shown that it is that rank. */
    bool is_tcp;   /* Known only at the end that accepted. */
    int failure;   /* The errno that broke the wire; 0 after an orderly close. */
    struct loan kept;
    uint32_t events; /* What the socket is watched for. */
    struct wire_buffer {
        uint8_t *bytes;
        size_t count;
    } in, out;
    size_t taken; /* Bytes of `in` that wire_receive() has handed out. */
    void *owner;
};

/* Takes over the socket, which may still be connecting. Null if it cannot be watched. */
struct wire *wire_open(struct loop *loop, int fd, void (*ready)(struct loop_source *, uint32_t));
void wire_close(struct wire *wire);

/* A broken wire drops the frame; wire_pump() reports that. */
void wire_send(struct wire *wire, enum frame_kind kind, const void *bytes, size_t count);

/* Fills the other end's `kept`, which closes with its wire. Does nothing over TCP. */
void wire_lend(struct wire *wire, const struct loan *loan);
void loan_close(struct loan *loan);

/* Writes and reads what the socket allows. False once the wire is broken and drained. */
bool wire_pump(struct wire *wire);

/* Takes the next whole frame, which stays valid until the next pump. */
bool wire_receive(struct wire *wire, struct frame *frame);

/* Copies a frame's bytes, and zeroes what is missing. */
void frame_read(const struct frame *frame, void *bytes, size_t capacity);
