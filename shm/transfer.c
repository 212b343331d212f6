/*
 * Single-copy reads and writes of another rank's memory: memcpy where it lies in a heap, and
 * otherwise the kernel's cross-process copy.
 *
 * One core cannot saturate the memory system, so a rank whose peer is waiting offers it half of a
 * long copy. Whoever claims that half first does it, so a busy peer holds nothing up.
 */
#include "errors.h"
#include "shm.h"

#include <errno.h>
#include <sys/uio.h>

/* From here on, half a copy takes longer than the offer's round trip. */
enum { SHARE_MIN = 24 * KIB };

/* An offer's word is its number times OFFER_STATES, plus one of these. */
enum { OFFER_OPEN, OFFER_CLAIMED, OFFER_DONE, OFFER_FAILED, OFFER_STATES };

/* A copy between this rank's memory and the peer's. */
struct copy {
    char *local;
    struct remote_key remote;
    size_t bytes : 63;
    size_t is_write : 1;
};

_Static_assert(sizeof(struct copy) <= SLOT_PAYLOAD, "an offer is one line");

/* Tries it, which also proves that the member's process id means the same here. */
static bool kernel_can_copy(const struct member *member)
{
    uint64_t cookie = 0;
    const struct iovec local = {&cookie, sizeof cookie};
    const struct iovec remote = {(void *)(uintptr_t)member->identity.cookie_address, sizeof cookie};

    return process_vm_readv(member->identity.pid, &local, 1, &remote, 1, 0) == sizeof cookie &&
           cookie == member->identity.cookie;
}

/* Where this rank sees the peer's memory, or null. */
static char *mapped(const struct shm_link *link, const struct remote_key *key)
{
    if (link->member == link->shm->own)
        return (char *)(uintptr_t)key->address;
    return shm_key_is_shared(key) ? heap_map(&link->shm->heap, key->address + key->opaque[1])
                                  : NULL;
}

static bool can_reach(struct shm_link *link, const struct remote_key *key)
{
    if (mapped(link, key))
        return true;
    if (unlikely(link->copy == COPY_UNTRIED))
        link->copy = kernel_can_copy(link->member) ? COPY_WORKS : COPY_DENIED;
    return link->copy == COPY_WORKS;
}

static bool copy_through_kernel(struct shm_link *link, const struct copy *copy)
{
    const pid_t pid = link->member->identity.pid;

    /* One call moves at most 2 GiB. */
    for (size_t at = 0; at < copy->bytes;) {
        const struct iovec local = {copy->local + at, copy->bytes - at};
        const struct iovec remote = {(void *)(uintptr_t)(copy->remote.address + at), local.iov_len};
        const ssize_t moved = copy->is_write ? process_vm_writev(pid, &local, 1, &remote, 1, 0)
                                             : process_vm_readv(pid, &local, 1, &remote, 1, 0);
        if (moved <= 0) {
            /* EFAULT concerns one buffer, such as device memory, which the kernel cannot pin. */
            if (errno != EFAULT)
                link->copy = COPY_DENIED;
            return false;
        }
        at += (size_t)moved;
    }
    link->shm->counts.kernel_bytes += copy->bytes;
    return true;
}

static bool run(struct shm_link *link, const struct copy *copy)
{
    char *remote = mapped(link, &copy->remote);

    if (!remote)
        return copy_through_kernel(link, copy);
    if (copy->is_write)
        memmove(remote, copy->local, copy->bytes);
    else
        memmove(copy->local, remote, copy->bytes);
    link->shm->counts.mapped_bytes += copy->bytes;
    return true;
}

static struct copy whole_of(const struct transfer *transfer)
{
    return (struct copy){transfer->local, transfer->remote, transfer->bytes & INT64_MAX,
                         transfer->kind == TRANSFER_WRITE};
}

/* The lower rank always takes the first half, which so tends to stay in its cache. */
static struct copy half_of(const struct transfer *transfer, uint32_t side)
{
    const size_t first = round_up(transfer->bytes / 2, CACHE_LINE);
    struct copy copy = whole_of(transfer);

    copy.bytes = (side == 1 ? first : transfer->bytes - first) & INT64_MAX;
    copy.local += side == 1 ? 0 : first;
    copy.remote.address += side == 1 ? 0 : first;
    return copy;
}

static bool claim(_Atomic uint64_t *word, uint64_t number)
{
    uint64_t open = number * OFFER_STATES + OFFER_OPEN;

    return atomic_compare_exchange_strong_explicit(word, &open, open + OFFER_CLAIMED,
                                                   memory_order_acquire, memory_order_acquire);
}

void shm_take_offer(struct shm_link *link, const struct packet *packet)
{
    const uint64_t number = packet->header.scope;
    _Atomic uint64_t *word = &link->in->offers[number % OFFERS];
    struct copy copy;

    memcpy(&copy, packet->payload, sizeof copy);
    shm_release(packet);
    link->shm->transport.events++;
    if (!can_reach(link, &copy.remote) || !claim(word, number))
        return;

    const bool done = run(link, &copy);
    link->shm->counts.helped_bytes += copy.bytes;
    /* Releases the copied bytes to offer_state(). */
    atomic_store_explicit(word, number * OFFER_STATES + (done ? OFFER_DONE : OFFER_FAILED),
                          memory_order_release);
    bell_ring(link->bell);
}

/* Offers the peer its half, under the number that is then in transfer->issued. */
static bool offer(struct shm_link *link, struct transfer *transfer)
{
    const uint64_t number = ++link->offer_count;
    const struct copy half = half_of(transfer, link->other_side);
    struct copy mirrored = {(char *)(uintptr_t)half.remote.address, transfer->pin->key, half.bytes,
                            !half.is_write};

    if (link->offered[number % OFFERS])
        return false;
    mirrored.remote.address = (uintptr_t)half.local;
    transfer->issued = number;
    atomic_store_explicit(&link->out->offers[number % OFFERS], number * OFFER_STATES + OFFER_OPEN,
                          memory_order_relaxed);
    return shm_send(&link->link, PACKET_OFFER, (struct header){.scope = number}, &mirrored,
                    sizeof mirrored);
}

static uint64_t offer_state(const struct shm_link *link, uint64_t number)
{
    return atomic_load_explicit(&link->out->offers[number % OFFERS], memory_order_acquire) %
           OFFER_STATES;
}

static bool run_half(struct shm_link *link, const struct transfer *transfer, uint32_t side)
{
    const struct copy half = half_of(transfer, side);

    return run(link, &half);
}

static enum transfer_state share(struct shm_link *link, struct transfer *transfer)
{
    const uint64_t number = transfer->issued;
    const bool copied = run_half(link, transfer, link->side);

    if (claim(&link->out->offers[number % OFFERS], number))
        return copied && run_half(link, transfer, link->other_side) ? TRANSFER_DONE
                                                                    : TRANSFER_REFUSED;
    if (unlikely(!copied)) {
        /* The caller may try another way only once the peer has let go of the buffer. */
        while (offer_state(link, number) == OFFER_CLAIMED)
            cpu_relax();
        return TRANSFER_REFUSED;
    }
    transfer->link = &link->link;
    link->offered[number % OFFERS] = true;
    list_append(&link->shm->shared_transfers, &transfer->node);
    return TRANSFER_STARTED;
}

void shm_finish_transfers(struct shm *shm)
{
    list_for_each (node, &shm->shared_transfers) {
        struct transfer *transfer = container_of(node, struct transfer, node);
        struct shm_link *link = shm_link_of(transfer->link);
        const uint64_t state = offer_state(link, transfer->issued);

        if (state == OFFER_CLAIMED)
            continue;
        if (state == OFFER_FAILED && !run_half(link, transfer, link->other_side))
            job_fail(shm->directory,
                     "cannot copy a message of %zu bytes to or from rank %d: %s; check that both "
                     "buffers are as long as the calls say",
                     transfer->bytes, link->link.rank, strerror(errno));
        link->offered[transfer->issued % OFFERS] = false;
        list_remove(node);
        shm->transport.events++;
        transfer->done(transfer);
    }
}

static bool peer_could_help(const struct shm_link *link, const struct transfer *transfer)
{
    return transfer->peer_waits && transfer->bytes >= SHARE_MIN && transfer->pin &&
           link->member != link->shm->own && !link->shm->segment.roster->crowded;
}

enum transfer_state shm_transfer(struct link *base, struct transfer *transfer)
{
    struct shm_link *link = shm_link_of(base);

    if ((transfer->kind != TRANSFER_READ && transfer->kind != TRANSFER_WRITE) ||
        !can_reach(link, &transfer->remote))
        return TRANSFER_REFUSED;
    if (peer_could_help(link, transfer) && offer(link, transfer))
        return share(link, transfer);

    const struct copy whole = whole_of(transfer);
    return run(link, &whole) ? TRANSFER_DONE : TRANSFER_REFUSED;
}
