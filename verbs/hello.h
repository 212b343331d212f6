/* What two ranks tell each other to connect a pair of queue pairs, by either kind of handshake. */
#pragma once

#include "compiler.h"

enum { HELLO_TOKEN_BYTES = 16 };

enum hello_flag {
    HELLO_JOINED = 1, /* The sender's queue pair can receive. */
    HELLO_ASKS = 2,   /* The sender has not yet heard that of the other side's. */
};

struct hello {
    uint8_t token[HELLO_TOKEN_BYTES]; /* Part of the job's secret. */
    int32_t rank;
    uint32_t qp_number, first_psn;
    uint8_t lane, flags;
    char host_name[26]; /* For error messages; cut short, and then not terminated. */
};
_Static_assert(sizeof(struct hello) == 56, "a connection request carries 56 bytes");

/* A hello as a datagram queue pair receives it. */
struct greeting {
    uint8_t route_header[40];
    struct hello hello;
};
