/*
 * shm/channel.h: a ring each way and the baton. Each rank sends and receives in any order it likes.
 * Every load and store of shared memory is a step of its own. The claims: packets arrive once, in
 * order and whole, also when positions wrap, and nobody gets stuck.
 */
#define SLOTS 2
#define WRAP 4 /* Positions count modulo this. */
#define PACKETS 5

byte stamp[2 * SLOTS]; /* Position + 1; 0 in fresh memory. */
byte payload[2 * SLOTS];
byte slots_read[2];
byte baton_stamp, baton_side = 2, baton_payload;

#define RING_IS_NEXT (stamp[other * SLOTS + read % SLOTS] == read + 1)
#define BATON_IS_NEXT (!holds_baton && baton_side == other && baton_stamp == read)

active [2] proctype rank()
{
    byte me = _pid, other = 1 - _pid;
    byte written, limit, read, sent, received;
    bool holds_baton = (_pid == 0), in_baton, in_ring;

    do
    :: sent < PACKETS && holds_baton ->
        baton_payload = sent;
        d_step { baton_stamp = written; baton_side = me; holds_baton = false; sent++ }
    :: d_step { sent < PACKETS && written == limit &&
                written != (slots_read[me] + SLOTS) % WRAP ->
                limit = (slots_read[me] + SLOTS) % WRAP }
    :: sent < PACKETS && written != limit ->
        payload[me * SLOTS + written % SLOTS] = sent;
        d_step { stamp[me * SLOTS + written % SLOTS] = written + 1;
                 written = (written + 1) % WRAP; sent++ }

    :: received < PACKETS ->
#ifdef BROKEN /* The wrong order of loads, which the checker must catch. */
        in_baton = BATON_IS_NEXT;
        in_ring = RING_IS_NEXT;
#else
        in_ring = RING_IS_NEXT;
        in_baton = BATON_IS_NEXT;
#endif
        if
        :: in_baton ->
            d_step { assert(baton_payload == received); received++; holds_baton = true }
        :: !in_baton && in_ring ->
            d_step { assert(payload[other * SLOTS + read % SLOTS] == received); received++ }
            d_step { read = (read + 1) % WRAP; slots_read[other] = read }
        :: else -> /* Polls until there is something to do. */
            BATON_IS_NEXT || RING_IS_NEXT ||
                (sent < PACKETS && (holds_baton || written != (slots_read[me] + SLOTS) % WRAP))
        fi;
        d_step { in_baton = false; in_ring = false }
    :: sent == PACKETS && received == PACKETS -> break
    od
}
