/* The RDMA transport: reliable connections over libibverbs and librdmacm. See transport.h. */
#pragma once

#include "loop.h"
#include "settings.h"
#include "transport.h"

/* Before the fence: picks adapters and publishes CARD_VERBS. ADV_ERR_DEVICE says that the host has
 * no usable adapter, which matters only if some rank needs one; other errors end the start-up. */
adv_result verbs_open(struct directory *directory, struct loop *loop,
                      const struct settings *settings, struct transport **transport);

/* After the fence, and only if some peer needs the adapter: allocates pools and admits peers. */
adv_result verbs_start(struct transport *transport, struct bell *bell);

bool verbs_send(struct link *link, unsigned kind, struct header header, const void *payload,
                size_t bytes);
bool verbs_peek(struct link *link, struct packet *packet);
void verbs_release(struct link *link);

/* verbs_peek(), after up to `looks` looks of about a nanosecond at the ring of a busy link. It
 * gives up as soon as the adapter reports anything else. */
bool verbs_await(struct link *link, struct packet *packet, unsigned looks);

/* verbs_send()'s fast path, for a caller that wants to know before it commits itself. */
bool verbs_can_send_short(struct link *link, size_t bytes);
void verbs_send_short(struct link *link, unsigned kind, struct header header, const void *payload,
                      size_t bytes);

/* Keeps memory registered until verbs_deregister(), so that pins within it cost a look-up.
 * The caller vouches that it stays mapped. */
adv_result verbs_register(struct transport *transport, void *memory, size_t bytes);
void verbs_deregister(struct transport *transport, void *memory);

/* How many threads the transport has started. None of them can send a message. */
int verbs_thread_count(const struct transport *transport);

/* May peers, and this rank through connect(own rank), use atomics on this rank's memory? An atomic
 * transfer is refused unless both ends say so. */
bool verbs_has_atomics(const struct transport *transport);

/* One port of one adapter, for people to read. */
struct verbs_port {
    char name[72];    /* "mlx5_0:1" */
    bool chosen;      /* This process would use it. */
    char facts[192];  /* "InfiniBand, 200 Gb/s, MTU 4096, LID 7, ..."; may be empty. */
    char reason[160]; /* Why it was chosen or rejected. */
};

/* Lists every port of this host, chosen ones first, in an array that the caller frees. Fails as
 * verbs_open() would, with error_text() set; the list is good even then. */
adv_result verbs_list_ports(const struct settings *settings, struct verbs_port **ports,
                            size_t *count);
