/* The state of a send or receive. Include message.h rather than this file. */
#pragma once

/* A message that has arrived, or been announced, before its receive. */
struct arrival;

enum message_stage {
    STAGE_POSTED,    /* A receive that nothing has matched. */
    STAGE_QUEUED,    /* A send that waits for room. */
    STAGE_ANNOUNCED, /* A send that waits for its receive. */
    STAGE_MOVING,    /* Matched, or being cancelled. */
};

/* How a long message's bytes move. */
enum strategy {
    STRATEGY_STREAM,
    STRATEGY_DIRECT,
    STRATEGY_UNCACHED_STREAM, /* The sender's stores bypass its cache. */
    STRATEGIES
};

struct message {
    adv_request request;
    uint64_t signature;
    size_t full_bytes; /* A receive's: how long the message was, truncated or not. */

    struct match_item item;
    struct cursor data;
    int rank;
    uint8_t stage; /* enum message_stage */
    bool is_send;

    /* From here on, only for a send that has to wait and for a rendezvous. */
    bool is_pinned, is_announced;
    bool is_exchange; /* A timed receive began beside a send to the same peer. */
    unsigned flags;
    struct peer *peer;
    struct parcel parcel;
    uint64_t partner;              /* The other side's message. */
    size_t moved, bytes;           /* Of the part that the receive has room for. */
    uint64_t matched_ns;           /* If this message times its strategy. */
    enum strategy strategy, trial; /* They differ if a direct copy was refused. */
    struct pin pin;
    struct transfer transfer;
};
