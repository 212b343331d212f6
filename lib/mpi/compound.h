/* An operation made of at most two messages: a persistent send or receive, or an exchange.
 * Its status and result are those of the first. Everything here is used inside the engine. */
#pragma once

#include "posting.h"

struct compound {
    adv_request request;
    struct message first, second;
    unsigned running; /* Parts that are not done. */
};

/* It begins done, and with the status of a receive from MPI_PROC_NULL. */
void compound_init(struct compound *compound, const struct request_ops *ops);

/* Starts a part. Until the last has been started, hold the compound, so that it is not
 * done early. */
void compound_start(struct compound *compound, struct message *part, enum mode mode,
                    const struct posting *posting);
void compound_hold(struct compound *compound);
void compound_let_go(struct compound *compound);

/* For its request_ops. */
void compound_describe(const void *subject, char *text, size_t capacity);
void compound_cancel(adv_request *request);
