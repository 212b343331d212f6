/*
 * The packet channel between two ranks of a host.
 *
 * Each direction has a ring of slots, one cache line each, holding a header and a short payload.
 * Longer payloads lie in a ring of bytes beside it. One more slot, the baton, serves both
 * directions: whoever read it last may write it. A reply then travels in the line that brought the
 * question, which the replying core holds already. Messages that
 * cross would fight over that line, so only a sender that is likely to be replying uses it,
 * and only for a packet that fits in it.
 */
#pragma once

#include "cpu.h"
#include "segment.h"
#include "transport.h"

enum {
    SLOTS = 256,
    SLOT_PAYLOAD = 40,
    SLOTS_PER_REPORT = 32, /* How often the reader says how far it is. */
    SLOTS_READ_AHEAD = 32,
    SPACED_MAX = 512,
    SPACED_PER_RING = 128,
    OFFERS = 8,
    CHANNEL_DATA_OFFSET = PAGE_MAX,
};

struct slot {
    /* Stored last: bytes << 40 | kind << 32 | stamp. */
    _Alignas(CACHE_LINE) _Atomic uint64_t word;
    struct header header;
    char payload[SLOT_PAYLOAD];
};

/* One direction. Lines that different ranks write lie two apart, as cores fetch them in pairs. */
struct lane {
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

struct channel {
    struct slot baton;
    struct lane lanes[2];
};

enum copy_support { COPY_UNTRIED, COPY_WORKS, COPY_DENIED };

/* Positions count a ring's bytes from 0, and wrap. A ring slot's stamp is its position plus 1. The
 * baton's is the position of the ring slot that follows it, plus its writer's side: 1 or 2. So
 * fresh memory holds no packet. */
enum { STEP = sizeof(struct slot), RING_BYTES = SLOTS * STEP };

struct shm_link {
    struct link link;
    struct lane *out, *in;
    struct slot *baton;
    struct bell *bell; /* The peer's. */
    uint32_t written, write_limit, read;
    uint32_t side, other_side; /* The lower rank's is 1. */
    bool holds_baton;
    const struct slot *shown;

    char *data_out, *data_in;
    uint32_t data_mask, data_written, data_limit, data_read;
    bool data_is_reserved;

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

char *channel_reserve(struct link *link, size_t bytes);
void channel_commit(struct link *link, unsigned kind, struct header header, size_t bytes);

/* The rare halves of what follows. */
bool channel_find_slots(struct shm_link *link);
bool channel_send_long(struct shm_link *link, unsigned kind, struct header header,
                       const char *payload, size_t bytes);
ADV_COLD void channel_knock(struct shm_link *link);
void channel_report(struct shm_link *link);

ADV_INLINE struct slot *slot_at(struct lane *lane, uint32_t position)
{
    return (struct slot *)((char *)lane->slots + position % RING_BYTES);
}

ADV_INLINE bool channel_has_slot(struct shm_link *link)
{
    return likely(link->written != link->write_limit) || channel_find_slots(link);
}

/* Takes the baton or the ring's next slot, and gives its stamp. */
ADV_INLINE struct slot *channel_take_slot(struct shm_link *link, bool by_baton, uint64_t *stamp)
{
    const uint32_t position = link->written;

    if (by_baton) {
        link->holds_baton = false;
        *stamp = position + link->side;
        return link->baton;
    }
    link->written = position + STEP;
    *stamp = position + 1;

    /* Half a ring ahead, so that a burst finds its lines here. */
    char *ring = (char *)link->out->slots;
    const size_t offset = position % RING_BYTES;
    cpu_prefetch_to_write(ring + (offset ^ RING_BYTES / 2));
    return (struct slot *)(ring + offset);
}

ADV_INLINE void channel_publish(struct shm_link *link, struct slot *slot, uint64_t stamp,
                                unsigned kind, struct header header, size_t bytes)
{
    slot->header = header;
    /* Releases header and payload to the acquire in channel_next_packet(). */
    atomic_store_explicit(&slot->word, (uint64_t)bytes << 40 | (uint64_t)kind << 32 | stamp,
                          memory_order_release);

    /* This load may pass the store, and miss a reader that has just stopped watching. The reader
     * makes up for that by sweeping its unwatched links, and by looking again after a short sleep.
     */
    atomic_signal_fence(memory_order_seq_cst);
    if (unlikely(!atomic_load_explicit(&link->out->watched, memory_order_relaxed)))
        channel_knock(link);
}

/* A flag in a packet's kind. */
enum { SHM_REPLY = 128 };

ADV_INLINE bool shm_can_send_short(struct link *base, size_t bytes)
{
    const struct shm_link *link = shm_link_of(base);

    return bytes <= SLOT_PAYLOAD && link->written != link->write_limit;
}

ADV_INLINE bool shm_holds_baton(struct link *link)
{
    return shm_link_of(link)->holds_baton;
}

ADV_INLINE void shm_send_short(struct link *base, bool by_baton, unsigned kind,
                               struct header header, const void *payload, size_t bytes)
{
    struct shm_link *link = shm_link_of(base);
    uint64_t stamp;
    struct slot *slot = channel_take_slot(link, by_baton, &stamp);

    copy_short(slot->payload, payload, bytes);
    channel_publish(link, slot, stamp, kind, header, bytes);
}

ADV_INLINE bool shm_send(struct link *link, unsigned kind, struct header header,
                         const void *payload, size_t bytes)
{
    if (bytes > SLOT_PAYLOAD)
        return channel_send_long(shm_link_of(link), kind % SHM_REPLY, header, payload, bytes);
    if (unlikely(!channel_has_slot(shm_link_of(link))))
        return false;
    shm_send_short(link, kind & SHM_REPLY && shm_holds_baton(link), kind % SHM_REPLY, header,
                   payload, bytes);
    return true;
}

/* Finds the slot of the next packet, and its word. */
ADV_INLINE bool channel_next_packet(const struct shm_link *link, const struct slot **slot,
                                    uint64_t *word)
{
    /* The ring comes first: once its packet is visible, so is a baton that was written before. */
    *slot = slot_at(link->in, link->read);
    *word = atomic_load_explicit(&(*slot)->word, memory_order_acquire);
    if (!link->holds_baton) {
        const uint64_t baton = atomic_load_explicit(&link->baton->word, memory_order_acquire);
        if ((uint32_t)baton == link->read + link->other_side) {
            *slot = link->baton;
            *word = baton;
            return true;
        }
    }
    return (uint32_t)*word == link->read + 1;
}

ADV_INLINE bool shm_peek(struct link *base, struct packet *packet)
{
    struct shm_link *link = shm_link_of(base);
    const struct slot *slot;
    uint64_t word;

    if (!channel_next_packet(link, &slot, &word))
        return false;
    link->shown = slot;
    packet->link = base;
    packet->kind = (uint8_t)(word >> 32);
    packet->header = slot->header;
    packet->bytes = word >> 40;
    /* The address does not depend on the slot, so the core can fetch both at once. */
    packet->payload = slot->payload;
    if (unlikely(packet->bytes > SLOT_PAYLOAD))
        packet->payload = link->data_in + (link->data_read & link->data_mask);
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

ADV_INLINE void shm_release(const struct packet *packet)
{
    struct shm_link *link = shm_link_of(packet->link);

    if (link->shown == link->baton)
        link->holds_baton = true;
    else if (unlikely((link->read += STEP) % (SLOTS_PER_REPORT * STEP) == 0))
        channel_report(link);
    if (packet->bytes > SLOT_PAYLOAD) {
        link->data_read += channel_stride(link, packet->bytes);
        channel_report(link);
    }
}
