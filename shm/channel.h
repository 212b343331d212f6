/*
 * The packet channel between two ranks of a host.
 *
 * Each direction has a ring of slots, one cache line each, holding a header and a short payload.
 * Longer payloads lie in a ring of bytes beside it.
 *
 * A ring makes each line cross between the cores twice: to be written, and to be read. So there are
 * also two slots, the batons, that serve both directions as trays.h describes. A reply then travels
 * in the line that brought the question, and in an exchange the two lines change places. A sender
 * prefers them, but for a payload that is too long for a slot and at most PREFETCHED_MAX.
 */
#pragma once

#include "cpu.h"
#include "segment.h"
#include "transport.h"
#include "trays.h"

enum {
    SLOTS = 256,
    SLOT_PAYLOAD = 40,
    SLOTS_PER_REPORT = 32, /* How often the reader says how far it is. */
    SLOTS_READ_AHEAD = 32,
    BATONS = 2,
    PREFETCHED_MAX = KIB, /* Up to here a writer takes the ring's lines early, and needs no tray. */
    SPACED_MAX = 2 * KIB,
    SPACED_PER_RING = 128,
    OFFERS = 8,
    CHANNEL_DATA_OFFSET = PAGE_MAX,
};

struct __attribute__((aligned(CACHE_LINE))) slot {
    union {
        char payload[SLOT_PAYLOAD];
        unsigned tray; /* For more than PREFETCHED_MAX bytes; may be NO_TRAY. */
    };
    struct header header;
    _Atomic uint64_t word; /* Stored last: bytes << 40 | kind << 32 | stamp. */
};

/* One direction. Lines that different ranks write lie two apart, as cores fetch them in pairs. */
struct ring {
    _Alignas(2 * CACHE_LINE) struct slot slots[SLOTS];
    _Alignas(2 * CACHE_LINE) _Atomic uint32_t slots_read, data_read;
    _Alignas(2 * CACHE_LINE) atomic_bool watched; /* The reader is awake, and needs no knock. */
    atomic_bool starved;                          /* The writer waits for room. */
    _Alignas(2 * CACHE_LINE) _Atomic uint64_t offers[OFFERS];
};

/* A payload that starts near the end of its ring runs on into a margin, rather than wrap. */
static inline size_t packet_max_for(size_t data_bytes)
{
    return min_size(data_bytes / 4, 64 * KIB);
}

static inline size_t data_span(size_t data_bytes)
{
    return data_bytes + packet_max_for(data_bytes);
}

/* The two rings of bytes follow at CHANNEL_DATA_OFFSET, and then the trays. */
static inline size_t channel_bytes_for(size_t data_bytes)
{
    return CHANNEL_DATA_OFFSET + 2 * data_span(data_bytes) + TRAYS * packet_max_for(data_bytes);
}

struct channel {
    struct {
        _Alignas(2 * CACHE_LINE) struct slot slot;
    } batons[BATONS];
    struct ring rings[2];
};

enum copy_support { COPY_UNTRIED, COPY_WORKS, COPY_DENIED };

/* A packet's stamp starts as its writer's side, 1 or 2, grows by STEP after a slot of the ring and
 * by BATON_STEP after a baton, and wraps. So the reader knows the next stamp wherever its packet
 * lies, the low bits give the ring's next slot, and fresh memory holds no packet. */
enum { STEP = sizeof(struct slot), RING_BYTES = SLOTS * STEP, BATON_STEP = 1 << 30 };

struct shm_link {
    struct link link;
    struct ring *out, *in;
    struct bell *bell;      /* The peer's. */
    uint32_t written, read; /* The next stamps. */
    uint32_t room;          /* Packets that may be sent without a look at slots_read. */
    unsigned batons_away;   /* The first so many. The next is the one that was read last. */
    struct slot *batons[BATONS];
    struct slot *shown_baton; /* Null if shm_peek() showed a slot of the ring. */
    unsigned shown_tray;

    char *data_out, *data_in;
    uint32_t data_mask, data_written, data_limit, data_read;
    bool data_is_reserved, trays_are_reserved;
    struct trays trays;

    struct channel *channel;
    uint32_t side, other_side; /* The lower rank's is 1. */
    struct shm *shm;
    struct member *member;
    struct list node; /* Among the unwatched links, if it is one. */
    bool is_watched, was_used;

    enum copy_support copy;
    bool offered[OFFERS];
    uint64_t offer_count;
};

static inline struct shm_link *shm_link_of(struct link *link)
{
    return container_of(link, struct shm_link, link);
}

/* How far a payload moves its ring's position. Short ones lie apart, up to a page: side by side,
 * the reader's hardware would prefetch the lines that the writer is about to fill. */
static inline uint32_t channel_stride(const struct shm_link *link, size_t bytes)
{
    const size_t apart = bytes <= SPACED_MAX ? (link->data_mask + 1) / SPACED_PER_RING : 0;

    return (uint32_t)round_up(bytes + apart, CACHE_LINE);
}

/* Maps the channel to a member of the roster; null, with error_text() set, on failure. */
struct shm_link *channel_open(struct shm *shm, int member);
void channel_close(struct shm_link *link);

/* The trays are for anyone who can tell the peer to read one. */
struct trays *channel_trays(struct link *link);

char *channel_reserve(struct link *link, size_t bytes);
void channel_commit(struct link *link, unsigned kind, struct header header, size_t bytes);

/* The rare halves of what follows. */
bool channel_find_slots(struct shm_link *link);
bool channel_send_long(struct shm_link *link, unsigned kind, struct header header,
                       const char *payload, size_t bytes);
ADV_COLD void channel_knock(struct shm_link *link);
void channel_report(struct shm_link *link);

ADV_INLINE struct slot *slot_at(struct ring *ring, uint32_t stamp)
{
    return (struct slot *)((char *)ring->slots + (stamp & (RING_BYTES - STEP)));
}

ADV_INLINE bool channel_has_slot(struct shm_link *link)
{
    return likely(link->room) || channel_find_slots(link);
}

ADV_INLINE bool channel_holds_baton(const struct shm_link *link)
{
    return link->batons_away < BATONS;
}

/* Takes a baton or the ring's next slot, and gives its stamp. */
ADV_INLINE struct slot *channel_take_slot(struct shm_link *link, bool by_baton, uint32_t *stamp)
{
    *stamp = link->written;
    if (unlikely(by_baton)) {
        link->written += BATON_STEP;
        return link->batons[link->batons_away++];
    }
    link->written += STEP;

    /* Half a ring ahead, so that a burst finds its lines here. */
    struct slot *slot = slot_at(link->out, *stamp);
    cpu_prefetch_to_write(slot_at(link->out, *stamp + RING_BYTES / 2));
    return slot;
}

ADV_INLINE void channel_publish(struct shm_link *link, struct slot *slot, uint32_t stamp,
                                unsigned kind, struct header header, size_t bytes)
{
    slot->header = header;
    /* Releases header and payload to the acquire in channel_next_packet(). */
    atomic_store_explicit(&slot->word, (uint64_t)bytes << 40 | (uint64_t)kind << 32 | stamp,
                          memory_order_release);

    /* The load may pass the store, and miss a reader that has just stopped watching. The reader
     * makes up for that by sweeping its unwatched links, and by looking again after a sleep. */
    atomic_signal_fence(memory_order_seq_cst);
    link->room--;
    if (unlikely(!atomic_load_explicit(&link->out->watched, memory_order_relaxed)))
        channel_knock(link);
}

ADV_INLINE bool shm_can_send_short(struct link *base, size_t bytes)
{
    const struct shm_link *link = shm_link_of(base);

    return bytes <= SLOT_PAYLOAD && link->room;
}

ADV_INLINE void shm_send_short(struct link *base, unsigned kind, struct header header,
                               const void *payload, size_t bytes)
{
    struct shm_link *link = shm_link_of(base);
    uint32_t stamp;
    struct slot *slot = channel_take_slot(link, channel_holds_baton(link), &stamp);

    copy_short(slot->payload, payload, bytes);
    channel_publish(link, slot, stamp, kind, header, bytes);
}

ADV_INLINE bool shm_send(struct link *link, unsigned kind, struct header header,
                         const void *payload, size_t bytes)
{
    if (bytes > SLOT_PAYLOAD)
        return channel_send_long(shm_link_of(link), kind, header, payload, bytes);
    if (unlikely(!channel_has_slot(shm_link_of(link))))
        return false;
    shm_send_short(link, kind, header, payload, bytes);
    return true;
}

ADV_INLINE bool slot_is_next(const struct shm_link *link, const struct slot *slot, uint64_t *word)
{
    *word = atomic_load_explicit(&slot->word, memory_order_acquire);
    return (uint32_t)*word == link->read;
}

/* Finds the next packet's slot and word, and whether that is a baton. */
ADV_INLINE bool channel_next_packet(const struct shm_link *link, struct slot **slot, uint64_t *word,
                                    bool *is_baton)
{
    *is_baton = false;
    if (slot_is_next(link, *slot = slot_at(link->in, link->read), word))
        return true;
    *is_baton = true;
    return (link->batons_away > 1 && slot_is_next(link, *slot = link->batons[1], word)) ||
           (link->batons_away > 0 && slot_is_next(link, *slot = link->batons[0], word));
}

ADV_INLINE bool shm_peek(struct link *base, struct packet *packet)
{
    struct shm_link *link = shm_link_of(base);
    struct slot *slot;
    uint64_t word;
    bool is_baton;

    if (!channel_next_packet(link, &slot, &word, &is_baton))
        return false;
    link->shown_baton = is_baton ? slot : NULL;
    packet->link = base;
    packet->kind = (uint8_t)(word >> 32);
    packet->header = slot->header;
    packet->bytes = word >> 40;
    packet->payload = slot->payload;
    if (likely(packet->bytes <= SLOT_PAYLOAD))
        return true;
    /* In the ring the address does not depend on the slot, so the core can fetch both at once. */
    link->shown_tray = packet->bytes > PREFETCHED_MAX ? slot->tray : NO_TRAY;
    packet->payload = link->shown_tray == NO_TRAY
                          ? link->data_in + (link->data_read & link->data_mask)
                          : tray_memory(&link->trays, link->shown_tray);
    return true;
}

/* Lets the misses on the slots of a burst overlap, as far as packets are expected: any further,
 * and it would take lines from the writer. `fetched` is how far that has come, and starts as 0. */
ADV_INLINE void shm_read_ahead(struct link *base, size_t taken, size_t expected, size_t *fetched)
{
    const struct shm_link *link = shm_link_of(base);

    for (; *fetched < taken + min_size(expected, SLOTS_READ_AHEAD); ++*fetched)
        __builtin_prefetch(slot_at(link->in, link->read + (uint32_t)(*fetched - taken) * STEP));
}

ADV_INLINE void channel_gain_baton(struct shm_link *link, struct slot *baton)
{
    const unsigned last = --link->batons_away;

    if (link->batons[last] != baton) {
        link->batons[0] = link->batons[last];
        link->batons[last] = baton;
    }
    link->read += BATON_STEP;
}

ADV_INLINE void shm_release(const struct packet *packet)
{
    struct shm_link *link = shm_link_of(packet->link);

    if (link->shown_baton)
        channel_gain_baton(link, link->shown_baton);
    else if (unlikely((link->read += STEP) / STEP % SLOTS_PER_REPORT == 0))
        channel_report(link);
    if (packet->bytes <= SLOT_PAYLOAD)
        return;
    if (link->shown_tray != NO_TRAY) {
        trays_gain(&link->trays, link->shown_tray);
    } else {
        link->data_read += channel_stride(link, packet->bytes);
        channel_report(link);
    }
}
