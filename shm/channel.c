#include "channel.h"
#include "errors.h"
#include "shm.h"

#include <stdlib.h>
#include <sys/mman.h>

_Static_assert(sizeof(struct slot) == CACHE_LINE, "a slot is one line");
_Static_assert(sizeof(struct channel) <= CHANNEL_DATA_OFFSET, "the data rings follow the slots");

enum { PREFETCHED_MAX = KIB };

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

    /* A rank's channel to itself has one lane, and a baton that nobody ever holds. */
    const uint32_t side = member < segment->me;
    const uint32_t other = member == segment->me ? side : side ^ 1;
    const uint32_t data_bytes = segment->roster->data_bytes;
    char *data = (char *)channel + CHANNEL_DATA_OFFSET;
    struct shm_link *link = must_alloc(sizeof *link);

    *link = (struct shm_link){
        .link = {.transport = &shm->transport,
                 .rank = peer->identity.rank,
                 .packet_max = (uint32_t)packet_max_for(data_bytes)},
        .out = &channel->lanes[side],
        .in = &channel->lanes[other],
        .baton = &channel->baton,
        .bell = &peer->bell,
        .side = 1 + side,
        .other_side = 2 - side,
        .holds_baton = side == 0 && other != side,
        .data_out = data + side * data_span(data_bytes),
        .data_in = data + other * data_span(data_bytes),
        .data_mask = data_bytes - 1,
        .shm = shm,
        .member = peer,
    };
    return link;
}

void channel_close(struct shm_link *link)
{
    munmap(link->baton, link->shm->segment.roster->channel_bytes);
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
    link->write_limit =
        atomic_load_explicit(&link->out->slots_read, memory_order_acquire) + SLOTS * STEP;
    if (link->written == link->write_limit)
        starve(link);
    return link->written != link->write_limit;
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

static ADV_NOINLINE bool find_data_room(struct shm_link *link, uint32_t end)
{
    const struct segment *segment = &link->shm->segment;

    if (unlikely(!link->data_is_reserved)) {
        const uint64_t offset = channel_offset(segment, link->member) +
                                (uint64_t)(link->data_out - (char *)link->baton);
        if (segment_reserve(segment, offset, data_span(link->data_mask + 1)) != ADV_OK)
            job_fail(link->shm->directory, "%s", error_text());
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
    const uint32_t end = link->data_written + channel_stride(link, bytes);

    if ((int32_t)(link->data_limit - end) < 0 && !find_data_room(link, end))
        return NULL;
    return link->data_out + (link->data_written & link->data_mask);
}

char *channel_reserve(struct link *base, size_t bytes)
{
    struct shm_link *link = shm_link_of(base);

    if (!channel_has_slot(link))
        return NULL;
    return bytes <= SLOT_PAYLOAD ? slot_at(link->out, link->written)->payload
                                 : reserve_data(link, bytes);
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
    uint64_t stamp;
    struct slot *slot = channel_take_slot(link, false, &stamp);

    channel_publish(link, slot, stamp, kind, header, bytes);
    if (bytes > SLOT_PAYLOAD) {
        link->data_written += channel_stride(link, bytes);
        take_next_lines(link, bytes);
    }
}

ADV_NOINLINE bool channel_send_long(struct shm_link *link, unsigned kind, struct header header,
                                    const char *payload, size_t bytes)
{
    char *room = channel_has_slot(link) ? reserve_data(link, bytes) : NULL;

    if (!room)
        return false;
    copy_to_other_core(room, payload, bytes);
    channel_commit(&link->link, kind, header, bytes);
    return true;
}
