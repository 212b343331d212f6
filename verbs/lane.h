/*
 * A lane: one reliable queue pair to a peer, over one pair of rails.
 *
 * A place in the send queue is free again only once a later signalled request has completed. So a
 * busy lane opens a batch: it takes several places at once, fills all but the last with unsignalled
 * requests at no further cost, and the next signalled request closes the batch.
 */
#pragma once

#include "hello.h"
#include "rail.h"

/* What is asked for first; it fills a 256-byte request on ConnectX. */
enum { INLINE_MAX = 220 };

enum dial_state { DIAL_NOT_YET, DIAL_UNDER_WAY, DIAL_DONE, DIAL_GIVEN_UP };

/* How far a lane is from being connected. Under the loop's lock. */
struct dial {
    enum dial_state state;
    bool is_joined; /* The queue pair knows its partner, and can receive. */
    bool is_caller; /* rdma_cm: this side made `call`. */
    struct rdma_cm_id *call;
    struct loop_timer timer;
    unsigned attempts;
    uint64_t waited_ns, obstructed_ns;
    const char *obstacle; /* Why the last attempt failed, if that is known. */
};

struct lane {
    /* Made under the loop's lock. The engine may read them once it has adopted the lane. */
    struct ibv_qp *qp;
    uint32_t inline_max;

    /* The engine's. */
    uint32_t batch_left; /* Places in the open batch; 0 if none is open. */
    uint32_t room;       /* Other free places; 0 until connected. */
    uint32_t stages_held;
    bool is_wanted, is_adopted, is_usable;
    struct list batch_node;
    struct map_node node;

    struct connection *connection;
    struct rail *rail;
    uint8_t index, their_rail;
    struct rail_address address; /* The peer's. */
    struct inbox inbox;          /* Where the rail has no shared one. */
    struct dial dial;
};

/* What a request is for, as far as the counters tell. */
enum purpose {
    PURPOSE_SEND,
    PURPOSE_WRITE,
    PURPOSE_WRITE_IMMEDIATE,
    PURPOSE_READ,
    PURPOSE_ATOMIC,
    PURPOSE_CONTROL,
    PURPOSE_FLUSH,
    PURPOSE_PROBE,
    PURPOSES,
};

/* A signalled request under way. Its address is the request's id. */
struct work {
    enum purpose purpose;
    char *stage;               /* A staging buffer to give back, or null. */
    struct transfer *transfer; /* What it is a piece of, or null. */
    struct lane *lane;
    uint32_t places; /* Its own, and those of the unsignalled requests before it. */
};

/* Under the loop's lock: makes the queue pair, and later connects it to the peer's. */
adv_result lane_open(struct lane *lane);
adv_result lane_join(struct lane *lane, const struct hello *theirs, struct ibv_ah_attr path,
                     uint16_t pkey_index, enum ibv_mtu path_mtu);
struct hello lane_hello(const struct lane *lane);

/* At the very end: stops a lane, and discards all of its rail's completions. */
void lane_quiesce(struct lane *lane);
void lane_close(struct lane *lane);

/* Ends the job, naming both ends and the cause. Any thread. */
ADV_COLD void lane_fail(const struct lane *lane, const char *cause);

/* Is there room for this many requests? If not, counts why. */
bool lane_has_room(struct lane *lane, uint32_t requests);

/* Null, and counted, if the rail has none left or the lane has had its share. */
char *lane_take_stage(struct lane *lane);

/* Posts a request, for which there is room. Of `work`, the first three fields count. */
void lane_post(struct lane *lane, struct ibv_send_wr *request, struct work work);

/* Posts a write of no bytes, whose completion shows that all before it has arrived. */
void lane_flush(struct lane *lane, enum purpose purpose);

ADV_COLD void lane_post_failed(const struct lane *lane, int failure);

/* Opens a batch if there is room for one. None is open. */
void lane_open_batch(struct lane *lane);

/* Frees what a completed request held, and the work itself. */
void lane_retire(struct work *work);
