/*
 * shm/channel.h: a ring each way and two batons. Each rank sends and receives in any order it likes.
 * Every load and store of shared memory is a step of its own. The claims: packets arrive once, in
 * order and whole, also when stamps wrap, and nobody gets stuck.
 */
#define SLOTS 2
#define PLACES 4 /* A stamp's place in the ring counts modulo this, */
#ifdef BROKEN    /* and its batons modulo this. Too few, which the checker must catch. */
#define BATON_COUNTS 2
#else
#define BATON_COUNTS 4
#endif
#define PACKETS 5

/* Stamps count from 0 here. In a slot, each side has its own range, and fresh memory is 0. */
#define STAMPS (PLACES * BATON_COUNTS)
#define MARKED(side, stamp) (1 + (side) * STAMPS + (stamp))
#define RING(side, stamp) (2 + (side) * SLOTS + (stamp) % SLOTS)

byte word[2 + 2 * SLOTS], payload[2 + 2 * SLOTS]; /* The batons, and then the rings. */
byte slots_read[2];

#define IS_NEXT(slot) (word[slot] == MARKED(other, read))
#define BATON_IS_NEXT(baton) (!holds[baton] && IS_NEXT(baton))
#define HAS_ROOM ((written + STAMPS - slots_read[me]) % PLACES < SLOTS)

inline send_by(slot, step)
{
    payload[slot] = sent;
    d_step { word[slot] = MARKED(me, written); written = (written + step) % STAMPS; sent++ }
}

inline send_by_baton(baton)
{
    send_by(baton, PLACES);
    holds[baton] = false
}

inline receive_from(slot, step)
{
    d_step { assert(payload[slot] == received); received++; read = (read + step) % STAMPS }
}

inline receive_baton(baton)
{
    receive_from(baton, PLACES);
    holds[baton] = true
}

active [2] proctype rank()
{
    byte me = _pid, other = 1 - _pid;
    byte written, read, sent, received;
    bool holds[2];

    holds[me] = true;
    do
    :: sent < PACKETS && holds[0] -> send_by_baton(0)
    :: sent < PACKETS && holds[1] -> send_by_baton(1)
    :: sent < PACKETS && HAS_ROOM -> send_by(RING(me, written), 1)

    /* Any of these may be looked at first. */
    :: BATON_IS_NEXT(0) -> receive_baton(0)
    :: BATON_IS_NEXT(1) -> receive_baton(1)
    :: IS_NEXT(RING(other, read)) -> receive_from(RING(other, read), 1); slots_read[other] = read
    :: sent == PACKETS && received == PACKETS -> break
    od
}
