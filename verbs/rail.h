/* A rail: one port, with the queues and buffers that all connections through it share. */
#pragma once

#include "inbox.h"
#include "map.h"
#include "pool.h"
#include "ports.h"

struct verbs;

struct rail {
    struct verbs *verbs;
    unsigned index;
    struct port port;
    struct ibv_pd *domain;
    struct ibv_comp_channel *wakeups;
    struct ibv_cq *completions;
    uint32_t queue_depth; /* Of each send queue. */
    uint32_t batch;       /* Requests per completion on a busy lane. */

    /* The engine's. A request takes a place in the completion queue even if it is unsignalled,
     * since it completes on error. */
    uint32_t room;
    uint32_t batches_left; /* Open batches hold room, so together they get only half of it. */
    uint32_t working;      /* Signalled requests under way. */
    bool carries_packets;
    struct map lanes;         /* By queue pair number. */
    struct locked_block sink; /* Where reads land that are made only for their ordering. */

    /* Made under the loop's lock before the rail's first packet lane, and then the engine's. */
    struct inbox inbox;
    struct locked_block staging;
    struct pool stages;
    uint32_t stages_free;

    /* Under the loop's lock. */
    uint32_t receive_room; /* Places in the completion queue for lanes' own receives. */
    struct loop_source wakeup_source, event_source;
    struct greeter *greeter;
    struct rdma_cm_id *listener;

    _Atomic uint64_t down_since_ns; /* 0 while the port is up. */
};

/* Takes over the port's context. Close the rail even if a step fails. */
adv_result rail_open(struct rail *rail, struct verbs *verbs, unsigned index, struct port *port);

/* Makes the completion queue, and starts to follow the adapter's events. */
adv_result rail_start(struct rail *rail);

/* Makes what packets need, unless it is there. */
adv_result rail_equip(struct rail *rail);

/* Stops the service thread's work for the rail. */
void rail_stop(struct rail *rail);
void rail_close(struct rail *rail);

/* A path from this port to a peer's, as far as the two addresses and the settings define it. */
struct ibv_ah_attr rail_path(const struct rail *rail, const struct rail_address *to);

/* A completion channel that can go in the loop. Null on failure. */
struct ibv_comp_channel *rail_open_channel(const struct rail *rail);

/* Reads and acknowledges the channel's events. */
void drain_channel(struct ibv_comp_channel *channel);

void set_nonblocking(int fd);
