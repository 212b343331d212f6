/* The engine's state. Include engine.h rather than this file. */
#pragma once

#include "activity.h"
#include "match.h"

#include <pthread.h>

/* protocol.h describes the first ones. */
enum packet_kind {
    PACKET_EAGER,
    PACKET_EAGER_PREFIXED,
    PACKET_ANNOUNCE,
    PACKET_INVITE,
    PACKET_DATA,
    PACKET_WRITTEN,
    PACKET_RECEIVED,
    PACKET_CANCEL,
    PACKET_CANCELLED,
    PACKET_CREDIT,
    PACKET_ASK_CREDIT,
    PACKET_WINDOW, /* This and the next three are lib/window's. */
    PACKET_WINDOW_LAST = PACKET_WINDOW + 3,
};

struct handler {
    void (*receive)(struct handler *handler, struct peer *peer, const struct packet *packet);
};

struct task {
    bool (*advance)(struct task *task); /* Returns whether anything happened. */
    struct list node;
};

/* Something that waits for room on a link. `push` sends it and returns true, or returns false. */
struct parcel {
    struct list node;
    bool (*push)(struct parcel *parcel, struct peer *peer);
};

enum credit_request { CREDIT_NOT_ASKED, CREDIT_ASKED, CREDIT_REFUSED };

/* A rank that this one has had contact with. */
struct peer {
    struct link *link;
    enum transport_kind route;
    uint8_t open_route; /* The same; TRANSPORT_KINDS while the peer is busy. */
    uint32_t eager_max;
    int64_t credit;     /* What we may still send eagerly; see credit.c. */
    int64_t unreturned; /* Credit that the peer has spent on matched messages, less a threshold. */
    uint64_t eager_sent, others_sent, received; /* Packets. */

    struct list backlog; /* Parcels that keep their order. */
    struct list streams; /* Long messages' data, which any other packet may pass. */
    struct list busy;    /* In the engine's list while either holds something. */

    struct engine *engine;
    int64_t credited; /* All the credit that we have ever had. */
    int64_t window;   /* The credit that the peer has in all. */
    int64_t given;    /* All that it has ever had. */
    enum credit_request credit_request;
    unsigned announced;       /* Our buffers that it may be reading. */
    unsigned invited;         /* Its messages that are streaming to us. */
    uint64_t without_tray_ns; /* Since when a stream to it has found none; or 0. */
    struct strategies *strategies;
    struct list node;
};

enum protocol { PROTOCOL_READ, PROTOCOL_WRITE, PROTOCOL_STREAM, PROTOCOLS };

struct tally {
    uint64_t messages, bytes;
};

/* What the service thread knows of the application, and does for it. */
struct service {
    struct loop *loop;
    struct loop_timer timer;
    bool is_ticking;
    size_t announced; /* Sends that have been, and are not done. */
    int requests;
    atomic_bool is_serving; /* Whether there are any; read outside the gate. */
    uint64_t tick_ns, rounds_seen;

    struct activity_source source;
    pthread_mutex_t lock; /* Guards `activity`. */
    struct activity activity;
    bool is_polling;
    uint64_t since_ns, noted_ns;
};

struct collectives;
struct windows;

struct engine {
    struct gate gate;
    struct peer **peers; /* By job rank; null before first contact. */
    int rank, size;
    int host_size; /* Ranks on this host. */
    bool crowded;  /* This host has more ranks than CPUs for them; the same on all of them. */
    bool threads;  /* Several application threads may call. */
    unsigned direct_looks; /* How long a receive watches its sender's link before it is posted. */
    unsigned yield_first;  /* Not 0 while something else seems to want this core. */
    unsigned switches;     /* Yields that did let it run. */
    unsigned hasty_sleeps; /* Not 0 while yielding seems not to let it run. */
    bool is_borrowed;      /* The service thread is inside, and must not run the user's code. */
    struct bell *bell;
    atomic_bool *is_waiting; /* For the other ranks of the host. */
    struct matcher matcher;
    struct pool messages;

    struct transport *transports[TRANSPORT_KINDS]; /* Verbs is null unless some peer needs it. */
    struct list busy_peers, tasks;
    _Atomic uint64_t rounds; /* Of progress, by the application. */
    uint64_t idle_polls;
    struct handler *handlers[PACKET_KINDS];

    struct list contacted, arrivals;
    struct map announced; /* Arrivals that their sender may still cancel. */
    int64_t spare_credit;
    uint64_t scopes_made;
    struct tally tallies[TRANSPORT_KINDS][PROTOCOLS];
    uint64_t started_ns, waiting_ns, sleeps, early_bytes, early_bytes_peak;

    struct shm *shm;
    struct map registered; /* Buffers, by who registered them and their address. */
    char *no_verbs;        /* Why there is no adapter. */
    struct directory *directory;
    struct service service;
    struct place place;
    bool knows_place;
    struct settings settings;
    struct collectives *collectives; /* The layers above keep their state here. */
    struct windows *windows;
};
