/*
 * Credit caps the memory that early messages take. An eager message spends its sender's credit,
 * which comes back once the message is matched; a sender that runs short asks for more, and
 * announces its messages if it is refused.
 *
 * Half of the cap is divided among all ranks from the start. The other half goes to senders that
 * ask, and a part of it only to those with little, so that no flood leaves the others without.
 */
#pragma once

#include "engine.h"

/* Charged on top of the payload, so that a flood of empty messages is capped too. */
enum { CREDIT_PER_MESSAGE = 64 };

void credit_open(struct engine *engine);
void credit_first_contact(struct peer *peer);

/* For a message that has too little: whether it should wait for the peer's answer. */
bool credit_is_coming(struct peer *peer, size_t bytes);
void credit_on_ask(struct peer *peer, const struct packet *packet);
void credit_on_credit(struct peer *peer, const struct packet *packet);
ADV_COLD void credit_return(struct peer *peer);

ADV_INLINE int64_t credit_cost(size_t bytes)
{
    return (int64_t)bytes + CREDIT_PER_MESSAGE;
}

/* An eager message from the peer no longer takes memory here. */
ADV_INLINE void credit_earn(struct peer *peer, size_t bytes)
{
    peer->unreturned += credit_cost(bytes);
    if (unlikely(peer->unreturned >= 0))
        credit_return(peer);
}
