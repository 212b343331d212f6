/* Finding the next packet at a cost that follows the busy peers, however many there are in all. */
#include "errors.h"
#include "shm.h"

enum {
    POLLS_PER_SWEEP = 64,  /* Between two looks at an unwatched link. */
    POLLS_PER_TRIM = 4096, /* After which a quiet link is no longer watched, */
    WATCHED_MIN = 4,       /* unless there are this few. */
};

static bool has_packet(const struct shm_link *link)
{
    struct slot *slot;
    uint64_t word;
    bool is_baton;

    return channel_next_packet(link, &slot, &word, &is_baton);
}

static void unwatch(struct shm *shm, unsigned index)
{
    struct shm_link *link = shm->watched[index];

    shm->watched[index] = shm->watched[--shm->watched_count];
    shm->turn = 0;
    link->is_watched = false;
    list_append(&shm->unwatched, &link->node);
    atomic_store_explicit(&link->in->watched, false, memory_order_seq_cst);

    /* Packets that are there already will not knock, so do it for them. */
    if (has_packet(link))
        member_knock(shm->own, (unsigned)(link->member - shm->segment.roster->members));
}

/* Prefers a link that is empty and was not used lately. */
static unsigned least_busy(const struct shm *shm)
{
    unsigned choice = shm->turn;

    for (unsigned i = 0; i < shm->watched_count; i++) {
        if (has_packet(shm->watched[i]))
            continue;
        if (!shm->watched[i]->was_used)
            return i;
        choice = i;
    }
    return choice;
}

static void watch(struct shm *shm, struct shm_link *link)
{
    if (link->is_watched)
        return;
    if (shm->watched_count == WATCHED_MAX)
        unwatch(shm, least_busy(shm));
    list_remove(&link->node);
    link->is_watched = link->was_used = true;
    shm->turn = shm->watched_count;
    shm->watched[shm->watched_count++] = link;
}

/* One for each poll, and its link goes first: it gets a turn even if the next knock evicts it. */
static ADV_NOINLINE void answer_knock(struct shm *shm)
{
    const int member = knocks_next(&shm->knocks, shm->own);

    if (member < 0)
        return;
    struct shm_link *link = shm_link_to(shm, member);
    if (!link)
        job_fail(shm->directory, "%s", error_text());
    watch(shm, link);
    shm->transport.events++;
}

static ADV_NOINLINE void tidy(struct shm *shm)
{
    if (!list_is_empty(&shm->unwatched)) {
        struct shm_link *link = container_of(shm->unwatched.next, struct shm_link, node);
        list_remove(&link->node);
        list_append(&shm->unwatched, &link->node);
        if (has_packet(link))
            watch(shm, link);
    }
    if (shm->polls % POLLS_PER_TRIM != 0)
        return;
    for (unsigned i = shm->watched_count; i-- > 0;) {
        struct shm_link *link = shm->watched[i];
        if (!link->was_used && shm->watched_count > WATCHED_MIN)
            unwatch(shm, i);
        link->was_used = false;
    }
}

bool shm_poll(struct transport *transport, struct packet *packet)
{
    struct shm *shm = shm_of(transport);

    if (unlikely(!list_is_empty(&shm->shared_transfers)))
        shm_finish_transfers(shm);
    if (unlikely(++shm->polls % POLLS_PER_SWEEP == 0))
        tidy(shm);
    if (unlikely(knocks_are_waiting(&shm->knocks, shm->own)))
        answer_knock(shm);

    for (unsigned left = shm->watched_count; left > 0; left--) {
        struct shm_link *link = shm->watched[shm->turn];

        shm->turn = shm->turn + 1 < shm->watched_count ? shm->turn + 1 : 0;
        if (!shm_peek(&link->link, packet))
            continue;
        link->was_used = true;
        if (likely(packet->kind != PACKET_OFFER))
            return true;
        shm_take_offer(link, packet);
    }
    return false;
}

/* A sender rings the bell when it knocks. Before a sleep there is time to finish the sweep. */
uint64_t shm_arm(struct transport *transport)
{
    struct shm *shm = shm_of(transport);

    for (unsigned i = 0; i < shm->watched_count; i++)
        atomic_store_explicit(&shm->watched[i]->in->watched, false, memory_order_seq_cst);
    list_for_each (node, &shm->unwatched) {
        struct shm_link *link = container_of(node, struct shm_link, node);
        if (has_packet(link)) {
            watch(shm, link);
            bell_ring(&shm->own->bell);
            break;
        }
    }
    return UINT64_MAX;
}
