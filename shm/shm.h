/* The shared-memory transport, between the ranks of one host. See transport.h. The functions that
 * the engine calls directly are inline, in channel.h. */
#pragma once

#include "channel.h"
#include "heap.h"

enum { WATCHED_MAX = 16 };

struct shm {
    struct transport transport;

    /* Only these links are polled. A rank that writes to another one knocks. */
    struct shm_link *watched[WATCHED_MAX];
    unsigned watched_count, turn, polls;
    struct list unwatched;
    struct member *own;
    struct knocks knocks;

    struct list shared_transfers; /* Waiting for the peer's share. */
    struct shm_link **links;      /* By member; null before first contact. */
    struct segment segment;
    struct heap heap;
    struct directory *directory;

    struct {
        uint64_t full, knocks, mapped_bytes, kernel_bytes, helped_bytes;
    } counts;
};

static inline struct shm *shm_of(struct transport *transport)
{
    return container_of(transport, struct shm, transport);
}

/* Does the key name heap memory, which the peer can map? */
static inline bool shm_key_is_shared(const struct remote_key *key)
{
    return key->opaque[0];
}

/* Before and after the job's fence. After a failure of either, close the transport. */
adv_result shm_meet(struct directory *directory, struct shm **shm);
adv_result shm_join(struct shm *shm);

/* The link to a member of the roster, opened if need be; null, with error_text() set,
 * on failure. */
struct shm_link *shm_link_to(struct shm *shm, int member);

/* poll.c */
bool shm_poll(struct transport *transport, struct packet *packet);
uint64_t shm_arm(struct transport *transport);

/* transfer.c */
enum { PACKET_OFFER = PACKET_KINDS };
enum transfer_state shm_transfer(struct link *link, struct transfer *transfer);
void shm_take_offer(struct shm_link *link, const struct packet *packet);
void shm_finish_transfers(struct shm *shm);
