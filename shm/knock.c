/* The two-level bitmap in which ranks ask a member to look at their channels. */
#include "segment.h"

void member_knock(struct member *member, unsigned from)
{
    /* Both release the knocker's packet to knocks_next(). */
    atomic_fetch_or_explicit(&member->knocks[from / 64], UINT64_C(1) << from % 64,
                             memory_order_release);
    atomic_fetch_or_explicit(&member->knocked_words, UINT64_C(1) << from / 64,
                             memory_order_release);
}

int knocks_next(struct knocks *taken, struct member *own)
{
    while (!taken->bits) {
        if (!taken->words)
            taken->words = atomic_exchange_explicit(&own->knocked_words, 0, memory_order_acquire);
        if (!taken->words)
            return -1;
        taken->word = (unsigned)__builtin_ctzll(taken->words);
        taken->words &= taken->words - 1;
        taken->bits = atomic_exchange_explicit(&own->knocks[taken->word], 0, memory_order_acquire);
    }
    const unsigned bit = (unsigned)__builtin_ctzll(taken->bits);
    taken->bits &= taken->bits - 1;
    return (int)(taken->word * 64 + bit);
}
