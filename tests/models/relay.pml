/*
 * lib/collective/board.h in a group of two: posts, and their copies in the relay slots. In each round
 * either rank or both offer, and either may post the next round before it reads. The claim: what a
 * rank takes for a round's post is that post, for as long as it reads it.
 */
#define ROUNDS 5

byte offers[ROUNDS + 1]; /* By round, a bit for each rank. */
byte posted[2];          /* A rank's own slots are never reused here. */
byte relay_round[2], relay_payload[2];

inline post()
{
    d_step {
        round++;
        expects_relay = has_relayed && finished == round - 1;
        has_relayed = has_read && (offers[round] >> me & 1);
        has_read = false
    }
    if
    :: has_relayed -> relay_payload[(me + round) % 2] = round; relay_round[(me + round) % 2] = round
    :: else
    fi;
    posted[me] = round
}

#define READING (finished + 1)
#define RELAY ((1 - me + READING) % 2)

proctype rank(byte me)
{
    byte round, finished;
    bool has_read, has_relayed, expects_relay;

    do
    :: round < ROUNDS && round < finished + 2 -> post()
    :: finished < round && !(offers[READING] >> (1 - me) & 1) -> finished++
    :: finished < round && (offers[READING] >> (1 - me) & 1) && posted[1 - me] >= READING ->
        d_step { has_read = READING == round; finished++ }
#ifdef BROKEN /* It reads the relay although it has posted a later round. */
    :: finished < round && relay_round[RELAY] == READING ->
#else
    :: READING == round && expects_relay && relay_round[RELAY] == READING ->
#endif
        assert(relay_payload[RELAY] == READING);
        d_step { has_read = READING == round; finished++ }
    :: finished == ROUNDS -> break
    od
}

init
{
    byte round;

    atomic {
        for (round : 1 .. ROUNDS) {
            if
            :: offers[round] = 1
            :: offers[round] = 2
            :: offers[round] = 3
            fi
        }
        run rank(0);
        run rank(1)
    }
}
