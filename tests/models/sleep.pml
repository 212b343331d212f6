/*
 * lib/base/bell.h, the knock of shm/channel.h, and lib/message/waiter.c. The sender has no fence:
 * its packet may sit in its store buffer while it checks the flag. The receiver may stop watching
 * the link at any time.
 *
 * A sleep's first time-out is short, and outlasts a store buffer. The later ones are long, and here
 * they never fire. The claim: every packet is received all the same.
 */
#define PACKETS 3

byte buffered, visible, received;
bool watched, knocked, armed;

active proctype store_buffer()
{
end:
    do
    :: d_step { buffered > 0 -> buffered--; visible++ }
    od
}

/* An atomic instruction waits for the store buffer. */
active proctype sender()
{
    byte sent;

    do
    :: sent < PACKETS ->
        d_step { buffered++; sent++ }
        if
        :: !watched -> buffered == 0; watched = true; knocked = true; armed = false
        :: else
        fi
    :: else -> break
    od
}

active proctype receiver()
{
    bool watching, is_first;
    byte stage; /* 0: spinning; 1: armed, and looking once more */

    do
    :: received == PACKETS -> break
    :: received < PACKETS && watching && stage == 0 ->
        watching = false; watched = false;
        if :: visible > received -> knocked = true :: else fi
    :: received < PACKETS ->
        if
        :: d_step { knocked -> knocked = false } watching = true; stage = 0
        :: else
        fi;
        if
        :: watching && visible > received -> received++; stage = 0
        :: else ->
            if
            :: stage == 0 -> armed = true; is_first = true; stage = 1
            :: else ->
                if
                :: !armed -> stage = 0
#ifndef BROKEN /* Without the short time-out a wake-up is lost, which the checker must catch. */
                :: is_first && buffered == 0 -> is_first = false
#endif
                fi
            fi;
            /* shm_arm() asks the watched links to knock, and sweeps the others. */
            if :: stage == 1 && watching -> watched = false :: else fi;
            if :: stage == 1 && visible > received -> watching = true :: else fi
        fi
    od
}
