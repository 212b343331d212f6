/* The state of a send or receive. Include message.h rather than this file. */
#pragma once

/* A message that has arrived, or been announced, before its receive. */
struct arrival;

struct message {
    adv_request request;
    uint64_t signature;
    size_t full_bytes; /* A receive's: how long the message was, truncated or not. */
};
