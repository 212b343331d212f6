#include "shm.h"
#include "errors.h"

#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

struct shm_link *shm_link_to(struct shm *shm, int member)
{
    if (!shm->links[member]) {
        shm->links[member] = channel_open(shm, member);
        if (shm->links[member])
            list_append(&shm->unwatched, &shm->links[member]->node);
    }
    return shm->links[member];
}

static adv_result connect_rank(struct transport *transport, int rank, struct link **opened)
{
    struct shm *shm = shm_of(transport);
    struct shm_link *link = shm_link_to(shm, segment_find(&shm->segment, rank));

    if (!link)
        return ADV_ERR_MEMORY;
    *opened = &link->link;
    return ADV_OK;
}

/* Every channel is as fast as any other, and nothing needs registering. */
static void favour(struct link *link)
{
    (void)link;
}

static void unpin(struct transport *transport, const struct pin *pin)
{
    (void)transport, (void)pin;
}

/* A key holds the buffer's address and, if it lies in the heap, its name there less that address:
 * so adding to the address moves both. */
static bool pin_memory(struct transport *transport, void *memory, size_t bytes,
                       enum pin_access access, struct pin *pin)
{
    const uint64_t shared = heap_share(&shm_of(transport)->heap, memory, bytes);
    const uint64_t address = (uintptr_t)memory;

    (void)access;
    *pin = (struct pin){.key = {.address = address, .opaque = {shared != 0, shared - address}}};
    return true;
}

static bool is_idle(struct transport *transport)
{
    return list_is_empty(&shm_of(transport)->shared_transfers);
}

static void count(const struct transport *transport, struct counter_list *list)
{
    const struct shm *shm = (const struct shm *)transport;

    counter_add(list, shm->counts.mapped_bytes, "shm.mapped_copy.bytes");
    counter_add(list, shm->counts.kernel_bytes, "shm.kernel_copy.bytes");
    counter_add(list, shm->counts.helped_bytes, "shm.copied_for_peer.bytes");
    counter_add(list, shm->counts.full, "shm.ring_full");
    counter_add(list, shm->counts.knocks, "shm.knocks");
    counter_add(list, shm->watched_count, "shm.watched_links");
}

static void close_shm(struct transport *transport)
{
    struct shm *shm = shm_of(transport);

    for (int member = 0; shm->links && member < shm->segment.roster->count; member++)
        if (shm->links[member])
            channel_close(shm->links[member]);
    free(shm->links);
    heap_close(&shm->heap);
    segment_close(&shm->segment);
    free(shm);
}

static const struct transport_ops ops = {
    .connect = connect_rank,
    .reserve = channel_reserve,
    .commit = channel_commit,
    .favour = favour,
    .poll = shm_poll,
    .pin = pin_memory,
    .unpin = unpin,
    .transfer = shm_transfer,
    .arm = shm_arm,
    .is_idle = is_idle,
    .count = count,
    .close = close_shm,
};

adv_result shm_meet(struct directory *directory, struct shm **opened)
{
    struct shm *shm = must_calloc(1, sizeof *shm);

    shm->transport = (struct transport){.ops = &ops, .kind = TRANSPORT_SHM, .name = "shm"};
    shm->directory = directory;
    list_init(&shm->unwatched);
    list_init(&shm->shared_transfers);
    *opened = shm;

    /* Under Yama only ancestors may read a process; this admits the launcher's descendants too. */
    if (directory->size > 1)
        prctl(PR_SET_PTRACER, (unsigned long)getppid(), 0UL, 0UL, 0UL);
    return segment_meet(&shm->segment, directory);
}

adv_result shm_join(struct shm *shm)
{
    const adv_result result = segment_join(&shm->segment, shm->directory);

    if (result != ADV_OK)
        return result;
    shm->own = &shm->segment.roster->members[shm->segment.me];
    shm->links = must_calloc((size_t)shm->segment.roster->count, sizeof(struct shm_link *));
    heap_open(&shm->heap, &shm->segment);
    return ADV_OK;
}
