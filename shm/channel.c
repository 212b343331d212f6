#include "channel.h"
#include "errors.h"
#include "shm.h"

#include <stdlib.h>
#include <sys/mman.h>

_Static_assert(sizeof(struct slot) == CACHE_LINE, "a slot is one line");
_Static_assert(sizeof(struct channel) <= CHANNEL_DATA_OFFSET, "the data rings follow the slots");

static uint64_t channel_offset(const struct segment *segment, const struct member *peer)
{
    const struct roster *roster = segment->roster;
    const size_t low = min_size((size_t)segment->me, (size_t)(peer - roster->members));
    const size_t high = max_size((size_t)segment->me, (size_t)(peer - roster->members));

    return roster->channels_offset + (high * (high + 1) / 2 + low) * roster->channel_bytes;
}

struct shm_link *channel_open(struct shm *shm, int member)
{
    const struct segment *segment = &shm->segment;
    struct member *peer = &segment->roster->members[member];
    const uint64_t offset = channel_offset(segment, peer);

    if (segment_reserve(segment, offset, sizeof(struct channel)) != ADV_OK)
        return NULL;
    struct channel *channel = segment_map(segment, offset, segment->roster->channel_bytes);
    if (!channel)
        return NULL;

    /* A rank's channel to itself has one ring, which it reads as a peer would. */
    const uint32_t side = member < segment->me;
    const uint32_t other = member == segment->me ? side : side ^ 1;
    const uint32_t data_bytes = segment->roster->data_bytes;
    char *data = (char *)channel + CHANNEL_DATA_OFFSET;
    struct shm_link *link = must_alloc(sizeof *link);

    *link = (struct shm_link){
        .link = {.transport = &shm->transport,
                 .rank = peer->identity.rank,
                 .packet_max = (uint32_t)packet_max_for(data_bytes)},
        .out = &channel->rings[side],
        .in = &channel->rings[other],
        .bell = &peer->bell,
        .written = 1 + side,
        .read = 1 + other,
        .batons_away = 1,
        .batons = {&channel->batons[!side].slot, &channel->batons[side].slot},
        .data_out = data + side * data_span(data_bytes),
        .data_in = data + other * data_span(data_bytes),
        .data_mask = data_bytes - 1,
        .trays = {.memory = data + 2 * data_span(data_bytes), .bytes = packet_max_for(data_bytes)},
        .channel = channel,
        .side = 1 + side,
        .other_side = 2 - side,
        .shm = shm,
        .member = peer,
    };
    return link;
}

void channel_close(struct shm_link *link)
{
    munmap(link->channel, link->shm->segment.roster->channel_bytes);
    free(link);
}

static ADV_COLD void starve(struct shm_link *link)
{
    link->shm->counts.full++;
    if (!atomic_load_explicit(&link->out->starved, memory_order_relaxed))
        atomic_store_explicit(&link->out->starved, true, memory_order_relaxed);
}

ADV_NOINLINE bool channel_find_slots(struct shm_link *link)
{
    /* Acquires the reader's use of the slots from channel_report(). */
    const uint32_t read = atomic_load_explicit(&link->out->slots_read, memory_order_acquire);

    link->room = SLOTS - (link->written - read) % BATON_STEP / STEP;
    if (!link->room)
        starve(link);
    return link->room;
}

ADV_NOINLINE void channel_report(struct shm_link *link)
{
    /* Both release our reads to the writer, who will then write over them. */
    atomic_store_explicit(&link->in->slots_read, link->read, memory_order_release);
    atomic_store_explicit(&link->in->data_read, link->data_read, memory_order_release);
    if (unlikely(atomic_load_explicit(&link->in->starved, memory_order_relaxed))) {
        atomic_store_explicit(&link->in->starved, false, memory_order_relaxed);
        bell_ring(link->bell);
    }
}

ADV_COLD void channel_knock(struct shm_link *link)
{
    link->shm->counts.knocks++;
    /* A fence, with bell_arm(): a reader that misses this store is seen to be asleep. */
    atomic_store_explicit(&link->out->watched, true, memory_order_relaxed);
    atomic_thread_fence(memory_order_seq_cst);
    member_knock(link->member, (unsigned)link->shm->segment.me);
    bell_ring(link->bell);
}

static ADV_COLD void reserve_part(const struct shm_link *link, const char *part, size_t bytes)
{
    const struct segment *segment = &link->shm->segment;
    const uint64_t offset =
        channel_offset(segment, link->member) + (uint64_t)(part - (const char *)link->channel);

    if (segment_reserve(segment, offset, bytes) != ADV_OK)
        job_fail(link->shm->directory, "%s", error_text());
}

struct trays *channel_trays(struct link *base)
{
    struct shm_link *link = shm_link_of(base);

    if (unlikely(!link->trays_are_reserved)) {
        reserve_part(link, link->trays.memory, TRAYS * link->trays.bytes);
        link->trays_are_reserved = true;
        for (unsigned tray = link->side - 1; tray < TRAYS; tray += 2)
            trays_gain(&link->trays, tray);
    }
    return &link->trays;
}

static ADV_NOINLINE bool find_data_room(struct shm_link *link, uint32_t end)
{
    if (unlikely(!link->data_is_reserved)) {
        reserve_part(link, link->data_out, data_span(link->data_mask + 1));
        link->data_is_reserved = true;
    }
    link->data_limit =
        atomic_load_explicit(&link->out->data_read, memory_order_acquire) + link->data_mask + 1;
    if ((int32_t)(link->data_limit - end) >= 0)
        return true;
    starve(link);
    return false;
}

static char *reserve_data(struct shm_link *link, size_t bytes)
{
    const unsigned tray = bytes > PREFETCHED_MAX ? trays_next(channel_trays(&link->link)) : NO_TRAY;
    const uint32_t end = link->data_written + channel_stride(link, bytes);

    if (tray != NO_TRAY)
        return tray_memory(&link->trays, tray);
    if ((int32_t)(link->data_limit - end) < 0 && !find_data_room(link, end))
        return NULL;
    return link->data_out + (link->data_written & link->data_mask);
}

char *channel_reserve(struct link *base, size_t bytes)
{
    struct shm_link *link = shm_link_of(base);

    if (!channel_has_slot(link))
        return NULL;
    if (bytes > SLOT_PAYLOAD)
        return reserve_data(link, bytes);
    return channel_holds_baton(link) ? link->batons[link->batons_away]->payload
                                     : slot_at(link->out, link->written)->payload;
}

/* A payload is often followed by one like it, whose stores would each wait for their line. */
static void take_next_lines(const struct shm_link *link, size_t bytes)
{
    for (uint32_t at = 0; bytes <= PREFETCHED_MAX && at < bytes; at += CACHE_LINE)
        cpu_prefetch_to_write(link->data_out + ((link->data_written + at) & link->data_mask));
}

void channel_commit(struct link *base, unsigned kind, struct header header, size_t bytes)
{
    struct shm_link *link = shm_link_of(base);
    const unsigned tray = bytes > PREFETCHED_MAX ? trays_take(&link->trays) : NO_TRAY;
    const bool in_ring = bytes > SLOT_PAYLOAD && tray == NO_TRAY;
    uint32_t stamp;
    struct slot *slot = channel_take_slot(link, !in_ring && channel_holds_baton(link), &stamp);

    if (bytes > PREFETCHED_MAX)
        slot->tray = tray;
    channel_publish(link, slot, stamp, kind, header, bytes);
    if (in_ring) {
        link->data_written += channel_stride(link, bytes);
        take_next_lines(link, bytes);
    }
}

ADV_NOINLINE bool channel_send_long(struct shm_link *link, unsigned kind, struct header header,
                                    const char *payload, size_t bytes)
{
    char *room = channel_reserve(&link->link, bytes);

    if (!room)
        return false;
    copy_to_other_core(room, payload, bytes);
    channel_commit(&link->link, kind, header, bytes);
    return true;
}
