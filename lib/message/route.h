/* The one branch that picks a transport, for the calls that every message makes. */
#pragma once

#include "engine.h"
#include "shm.h"
#include "verbs.h"

ADV_INLINE bool peer_send(const struct peer *peer, enum packet_kind kind, struct header header,
                          const void *payload, size_t bytes)
{
    if (peer->route == TRANSPORT_VERBS)
        return verbs_send(peer->link, kind, header, payload, bytes);
    return shm_send(peer->link, kind, header, payload, bytes);
}

ADV_INLINE void peer_release(struct peer *peer, enum transport_kind route,
                             const struct packet *packet)
{
    peer->received++;
    if (route == TRANSPORT_SHM)
        shm_release(packet);
    else
        verbs_release(packet->link);
}
