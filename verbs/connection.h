/*
 * The transport's state, and its state for one peer.
 *
 * Two threads share it. The service thread, under the loop's lock, makes connections and dials
 * them, so that a rank can be reached while it computes. It then posts them as news, and the engine
 * adopts them in its next poll. Everything that moves data is the engine's alone, and unlocked.
 */
#pragma once

#include "budget.h"
#include "errors.h"
#include "lane.h"
#include "registry.h"

/* The transport's own frames. Each is a bit in a connection's chores, and they go in this order. */
enum control {
    CONTROL_OFFER,  /* Here is a ring for you; the header holds its address, size and key. */
    CONTROL_REVOKE, /* Another peer needs that ring more. */
    CONTROL_RETURN, /* I have made my last write to your ring. */
    CONTROL_ASK,    /* I would like a ring. */
    CONTROL_CREDIT, /* Only carries ring units back. */
};

/* A ring in this rank's memory, which one peer writes. Positions are bytes since it was offered. */
struct ring_in {
    char *memory; /* Null: none. */
    uint32_t mask, position;
    uint32_t credit_threshold; /* Consumed units that are worth a frame of their own. */
    bool is_revoked;
    uint32_t seen_position; /* Where it stood at seen_ns, to tell whether it is idle. */
    uint64_t seen_ns;
    struct locked_block block;
};

/* The peer's ring that this rank writes. */
struct ring_out {
    uint64_t address;
    uint32_t key;
    uint32_t mask; /* 0: none. */
    uint32_t position;
    uint32_t room; /* In units. */
};

/*
 * Frames of one ring unit go out in runs. A run starts only if the ring has room in one piece for
 * all of the lane's open batch. So within it, a send only steps a ready-made request's address on,
 * and the books are done from that address when the run ends.
 */
struct run {
    size_t limit;   /* Shorter payloads may join; 0 if there is no run. */
    uint64_t start; /* The request's address when the run started: one unit before its first. */
    uint64_t payload_bytes; /* Of all runs so far. */
    struct ibv_sge buffer;
    struct ibv_send_wr request;
    struct ibv_send_wr *refused; /* Not on the stack, so that a send needs no frame. */
};

static inline uint32_t run_length(const struct run *run)
{
    return (uint32_t)((run->request.wr.rdma.remote_addr - run->start) / RING_UNIT);
}

struct connection {
    struct link link;
    uint32_t stamp; /* Of the next frame to go, with the credit that it will carry. */
    uint32_t due;   /* The stamp of the next frame to be shown, with no credit or kind. */
    struct ring_out out;
    struct ring_in in;
    struct receipt *receipts, *last_receipt; /* Completed receives, oldest first. */
    struct frame *shown;
    struct frame *building; /* Between reserve and commit. */

    struct run run;
    uint64_t run_frames; /* Of the runs that have ended. */
    _Alignas(struct frame) char inline_frame[INLINE_MAX + sizeof(uint64_t)];

    unsigned chores;
    unsigned ringless_packets;
    bool is_favoured, has_atomics;
    uint32_t probed_due;
    struct list transfers; /* Not yet posted in full. */
    uint8_t lane_count, next_lane;

    /* Each is null while it is not in the transport's list of that name. */
    struct list listening_node, stalled_node, adopted_node;

    /* Under the loop's lock. */
    struct list news_node;
    struct map_node node;
    char host_name[sizeof(struct hello){0}.host_name + 1];

    struct lane lanes[]; /* The first carries packets; the others only share long transfers. */
};

enum retry_cause {
    RETRY_CONNECTING,
    RETRY_SEND_QUEUE,
    RETRY_COMPLETION_QUEUE,
    RETRY_STAGING,
    RETRY_CAUSES,
};

struct verbs {
    struct transport transport;
    struct directory *directory;
    struct loop *loop;
    const struct settings *settings;
    struct bell *bell; /* Null until started. */
    struct rail_card card;
    struct budget budget;
    struct rail rails[RAILS_MAX];
    struct registry registry;

    /* The engine's. */
    struct list adopted;   /* All connections, the next to be probed first. */
    struct list listening; /* Those with a ring or with receipts. */
    struct list stalled;   /* Those with chores or transfers that found no room. */
    struct list batches;   /* Lanes with an open batch. */
    struct list finished;  /* Transfers whose callback is still to come. */
    struct pool works;
    size_t working; /* Signalled requests under way, probes aside. */
    uint32_t ring_count;
    struct {
        uint64_t requests[PURPOSES], bytes[PURPOSES], rail_bytes[RAILS_MAX];
        uint64_t retries[RETRY_CAUSES];
        uint64_t unsignalled, rings_offered, rings_revoked, ring_overflows;
    } counters;

    /* Under the loop's lock. */
    struct map connections; /* By rank. */
    struct list news;
    struct rdma_event_channel *cm_events;
    struct loop_source cm_source;
    struct loop_timer probe_timer, failure_timer;
    bool probe_is_due;
    char failure[ERROR_TEXT_MAX];

    /* Written under the loop's lock, and read without. */
    atomic_bool has_news;
    _Atomic size_t dials; /* Packet lanes that are being dialled. */
    _Atomic uint64_t lanes_by_cm, lanes_by_greeting, redials, strangers;
};

static inline struct verbs *verbs_of(struct transport *transport)
{
    return container_of(transport, struct verbs, transport);
}

static inline struct connection *connection_of(struct link *link)
{
    return container_of(link, struct connection, link);
}

/* For nodes that are null while they are in no list. */
static inline void list_join(struct list *head, struct list *node)
{
    if (!node->next)
        list_append(head, node);
}

static inline void list_leave(struct list *node)
{
    list_remove(node);
    node->next = NULL;
}

/* verbs.c: ends the job shortly, unless it is ending anyway. The first cause wins. Any thread. */
ADV_COLD ADV_PRINTF(2, 3) void verbs_fail(struct verbs *verbs, const char *format, ...);

/* packets.c */
void packet_end_run(struct connection *connection);
char *packet_reserve(struct link *link, size_t bytes);
void packet_commit(struct link *link, unsigned kind, struct header header, size_t bytes);
bool packet_send_control(struct connection *connection, enum control control, struct header header);
void packet_arrived(struct connection *connection, const struct ibv_wc *completion);

/* rings.c */
void ring_favour(struct link *link);
ADV_COLD void ring_consider(struct connection *connection);
ADV_COLD void ring_obey(struct connection *connection, enum control control, struct header header);
void ring_add_chore(struct connection *connection, enum control control);
void ring_do_chores(struct connection *connection);

/* transfers.c */
enum transfer_state transfer_start(struct link *link, struct transfer *transfer);
void transfer_resume(struct connection *connection);
void transfer_advance(const struct work *work);

/* progress.c. Reaping only notes what has completed, so it is safe in the middle of a send. It
 * returns whether anything had. */
bool rail_reap(struct rail *rail);
bool progress_poll(struct transport *transport, struct packet *packet);
uint64_t progress_arm(struct transport *transport);
bool progress_is_idle(struct transport *transport);
void progress_start_probes(struct verbs *verbs);
