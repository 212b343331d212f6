/*
 * The contract between the protocol engine and a transport. A transport moves bytes, and knows
 * nothing of tags or collectives. It offers an ordered packet channel with back-pressure,
 * registration, remote transfers, and a way to sleep. The engine makes one call at a time, not
 * always from the same thread. A fault that a transport cannot repair ends the job (job_fail).
 *
 * Besides the table below, each transport exports three functions that the engine calls directly,
 * so that they can be inlined:
 *
 *   bool X_send(struct link *, unsigned kind, struct header, const void *payload, size_t bytes)
 *       Copies and sends one packet. False: no room or not connected yet, and nothing was sent.
 *   bool X_peek(struct link *, struct packet *)
 *       Shows the link's next packet if that is cheap to find. False promises nothing.
 *   void X_release(the packet, or its link)
 *       Consumes the packet last shown by peek or poll. The engine may send in between, but it
 *       does not peek or poll again. A packet that was not released is shown again later.
 */
#pragma once

#include "adverb/context.h"
#include "bell.h"
#include "directory.h"
#include "list.h"

enum transport_kind { TRANSPORT_SHM, TRANSPORT_VERBS, TRANSPORT_KINDS };

/* Packet kinds are below this. */
enum { PACKET_KINDS = 32 };

/* Carried with every packet; its meaning is the engine's. */
struct header {
    uint64_t scope, label;
};

struct peer;

/* A transport's state for one other rank starts with this. */
struct link {
    struct transport *transport;
    struct peer *peer; /* The engine's; starts null. */
    int rank;
    uint32_t packet_max; /* The longest payload; at least 512, and the same for the link's life. */
};

struct packet {
    struct link *link;
    unsigned kind;
    struct header header;
    const char *payload; /* Aligned to 8. Valid until released. */
    size_t bytes;
};

/* Lets a peer reach pinned memory. Adding to `address` moves within the pinned range. */
struct remote_key {
    uint64_t address;
    uint64_t opaque[2];
};

struct pin {
    struct remote_key key;
    struct registration *registration; /* The transport's. */
};

/* PIN_READ memory is only ever a source, and may be read-only. */
enum pin_access { PIN_READ, PIN_WRITE };

enum transfer_kind { TRANSFER_READ, TRANSFER_WRITE, TRANSFER_FETCH_ADD, TRANSFER_COMPARE_SWAP };
enum transfer_state { TRANSFER_DONE, TRANSFER_STARTED, TRANSFER_REFUSED };

/* A transfer this short needs no local pin: the transport stages it. */
enum { TRANSFER_UNPINNED_MAX = 512 };

/*
 * One remote access of any length. It is done when the bytes are in place at their destination.
 * Transfers are not ordered with each other or with packets. Atomics work on an aligned 64-bit
 * word, and are atomic only against other atomics through the same transport.
 */
struct transfer {
    enum transfer_kind kind;
    bool peer_waits; /* A hint: the peer is likely to be polling, and could copy a share. */
    char *local;     /* For an atomic, where the old value goes. */
    size_t bytes;
    const struct pin *pin; /* Covers local; may be null up to TRANSFER_UNPINNED_MAX. */
    struct remote_key remote;
    uint64_t operand, compare;
    void (*done)(struct transfer *transfer); /* Called from poll; may send and start transfers. */

    /* The transport's, while the transfer runs. */
    struct list node;
    struct link *link;
    size_t issued, pending;
};

struct transport;

/* Collects counters, of which there may be more than fit. */
struct counter_list {
    adv_counter *items;
    size_t capacity, count;
};

ADV_PRINTF(3, 4)
void counter_add(struct counter_list *list, uint64_t value, const char *name_format, ...);

struct transport_ops {
    /* The link to a rank, the same one each time. Connecting goes on in the background. */
    adv_result (*connect)(struct transport *transport, int rank, struct link **link);

    /* X_send in two steps, for a payload built in place; no other call comes between them.
     * Reserve gives null where X_send would give false. */
    char *(*reserve)(struct link *link, size_t bytes);
    void (*commit)(struct link *link, unsigned kind, struct header header, size_t bytes);

    /* A hint that the link will be busy, and deserves the fastest channel there is. */
    void (*favour)(struct link *link);

    /* Advances everything, and shows a packet if one has arrived, also on a link that the other
     * side opened. Takes links in turn. Its cost does not grow with the number of idle links. */
    bool (*poll)(struct transport *transport, struct packet *packet);

    /* Registers memory for as long as an operation uses it. False: it cannot be done now, and the
     * caller moves the bytes through packets. */
    bool (*pin)(struct transport *transport, void *memory, size_t bytes, enum pin_access access,
                struct pin *pin);
    void (*unpin)(struct transport *transport, const struct pin *pin);

    /* TRANSFER_DONE: finished already. TRANSFER_STARTED: `done` will be called; a transport queues
     * what it has no room for. TRANSFER_REFUSED: the link cannot do this, and nothing happened. */
    enum transfer_state (*transfer)(struct link *link, struct transfer *transfer);

    /* Asks for the bell to be rung when something arrives; the engine polls once more and then
     * sleeps. Returns the longest sleep that is safe, given what can arrive without ringing. */
    uint64_t (*arm)(struct transport *transport);

    /* Has everything sent reached the other side's memory, with no transfer or dial under way? */
    bool (*is_idle)(struct transport *transport);

    void (*count)(const struct transport *transport, struct counter_list *list);

    /* Every rank of the job is idle and has stopped sending. */
    void (*close)(struct transport *transport);
};

/* A transport's state starts with this. */
struct transport {
    const struct transport_ops *ops;
    enum transport_kind kind;
    const char *name;
    uint64_t events; /* Grows when poll gets something done other than showing a packet. */
};
