/* The engine's state. Include engine.h rather than this file. */
#pragma once

enum packet_kind {
    PACKET_EAGER,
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

/* A rank that this one has had contact with. */
struct peer {
    struct link *link;
    struct list backlog;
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
    struct transport *transports[TRANSPORT_KINDS]; /* Verbs is null unless some peer needs it. */
    struct directory *directory;
    struct settings settings;
    struct collectives *collectives; /* The layers above keep their state here. */
    struct windows *windows;
};
